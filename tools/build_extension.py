"""Build and validate the Blender extension: dist/bodydouble-VERSION.zip, and dist/index.json.

The zip is also a pip source archive, so the same file installs the backend's packages. With
the index, the folder is a repository that Blender can install and update from.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

_FOLDERS = ("backend", "blender_addon", "bridge", "rigs")
_FILES = ("__init__.py", "LICENSE", "*.md", "pyproject.toml")
# Later pyzmq has abi3 wheels, which Blender 5.2 refuses in a zip that also has cp311 ones.
_PYZMQ = "26.4.0"
_PYTHONS = ("3.11", "3.13")
# Blender's name for each platform, and the wheel tag that serves it.
_PLATFORMS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "macos-arm64": "macosx_10_15_universal2",
    "macos-x64": "macosx_10_15_universal2",
    "windows-x64": "win_amd64",
}


def download_wheels(cache: Path = ROOT / "build" / "wheels") -> list[Path]:
    """pyzmq for each platform and each Python that Blender ships."""
    wheels = []
    for tag in dict.fromkeys(_PLATFORMS.values()):
        for python in _PYTHONS:
            pattern = f"pyzmq-{_PYZMQ}-cp{python.replace('.', '')}-*{tag}*.whl"
            if not any(cache.glob(pattern)):
                pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
                options = ["--no-deps", "--platform", tag, "--python-version", python]
                wanted = ["--dest", str(cache), f"pyzmq=={_PYZMQ}"]
                subprocess.run([*pip, "download", *options, *wanted], check=True)
            wheels.append(next(cache.glob(pattern)))
    return wheels


def build(wheels: list[Path], output: Path) -> Path:
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        _gather(source, wheels)
        _blender_ext("build", "--source-dir", str(source), "--output-dir", scratch)
        (built,) = Path(scratch).glob("*.zip")
        _blender_ext("validate", str(built))
        # The index lists this version alone, though the folder may hold earlier ones.
        _blender_ext("server-generate", "--repo-dir", scratch)
        archive = Path(shutil.move(built, output / built.name))
        shutil.move(Path(scratch, "index.json"), output / "index.json")
    return archive


def _gather(source: Path, wheels: list[Path]) -> None:
    for folder in _FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for pattern in _FILES:
        for file in ROOT.glob(pattern):
            shutil.copy(file, source)
    (source / "wheels").mkdir()
    for wheel in wheels:
        shutil.copy(wheel, source / "wheels")
    manifest = (
        f"platforms = {json.dumps(list(_PLATFORMS))}\n"
        f"wheels = {json.dumps([f'./wheels/{wheel.name}' for wheel in wheels])}\n"
        f"{(ROOT / 'blender_manifest.toml').read_text(encoding='utf-8')}"
    )
    (source / "blender_manifest.toml").write_text(manifest, encoding="utf-8")


def _blender_ext(*arguments: str) -> None:
    """Run Blender's own extension tool, which comes inside the bpy wheel."""
    spec = find_spec("bpy")
    if spec is None or spec.origin is None:
        sys.exit("Building the extension needs the bpy package. Run `make extension`.")
    (tool,) = Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py")
    subprocess.run([sys.executable, str(tool), *arguments], check=True)


if __name__ == "__main__":
    print(build(download_wheels(), ROOT / "dist"))
