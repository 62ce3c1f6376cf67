"""The built zip, installed in a clean profile by a Blender that has neither us nor pyzmq.

`make test-blenders` names other releases of Blender in BODYDOUBLE_TEST_BLENDERS.
"""

import os
import runpy
import shutil
import subprocess
import sys
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from tiny_wheels import only_from, write_others, write_torch

import bodydouble
from bodydouble.backend.physics.kernels.jit import cache_folder
from bodydouble.blender_addon.install.builds import BUILDS

ROOT = Path(__file__).resolve().parents[2]
BLENDERS = os.environ.get("BODYDOUBLE_TEST_BLENDERS", "").split() or [sys.executable]
UPDATE = """
import bpy, pathlib, sys, tomllib
bpy.context.preferences.system.use_online_access = True
repos = bpy.context.preferences.extensions.repos
for other in list(repos):
    repos.remove(other)
repo = repos.new(name="Studio", module="studio", remote_url=sys.argv[1])
manifest = pathlib.Path(repo.directory, "bodydouble", "blender_manifest.toml")
bpy.ops.extensions.package_install_files(filepath=sys.argv[2], repo="studio")
print("Before:", tomllib.loads(manifest.read_text())["version"])
bpy.ops.extensions.repo_sync_all()
bpy.ops.extensions.package_upgrade_all()
if hasattr(bpy.types, "BODYDOUBLE_PT_character"):
    print("After:", tomllib.loads(manifest.read_text())["version"])
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    tool = runpy.run_path(str(ROOT / "tools" / "build_extension.py"))
    try:
        wheels = tool["download_wheels"]()
    except subprocess.CalledProcessError:
        pytest.skip("pyzmq's wheels cannot be downloaded")
    return tool["build"](wheels, tmp_path_factory.mktemp("dist"))


def test_the_zip_holds_the_backend_its_weights_and_the_packages_version(archive):
    with zipfile.ZipFile(archive) as contents:
        names = contents.namelist()
        manifest = tomllib.loads(contents.read("blender_manifest.toml").decode())

    assert manifest["version"] == bodydouble.__version__
    assert "backend/server/launcher.py" in names
    assert any(name.endswith(".safetensors") for name in names)
    assert {wheel.removeprefix("./") for wheel in manifest["wheels"]} <= set(names)


def test_blender_updates_an_earlier_release_from_the_hosted_folder(archive, tmp_path):
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    with zipfile.ZipFile(earlier := tmp_path / "earlier.zip", "w") as contents:
        contents.writestr(
            "blender_manifest.toml", manifest.replace(bodydouble.__version__, "0.0.1")
        )
        contents.writestr("__init__.py", "def register(): pass\ndef unregister(): pass")
    handler = partial(SimpleHTTPRequestHandler, directory=archive.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        index = f"http://127.0.0.1:{server.server_port}/index.json"
        variables = {"BLENDER_USER_RESOURCES": str(tmp_path), "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-c", UPDATE, index, earlier]
        result = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, timeout=600
        )
        server.shutdown()
    assert "Before: 0.0.1" in result.stdout, result.stdout + result.stderr
    assert f"After: {bodydouble.__version__}" in result.stdout, result.stdout + result.stderr


def packages_of(python):
    script = "import sysconfig; print(sysconfig.get_path('platlib'))"
    return Path(subprocess.check_output([python, "-c", script], text=True).strip())


def read_only_blender(python, folder):
    """A Python that has this one's bpy and nothing of ours, in a folder that cannot be written."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    packages = packages_of(folder / "bin" / "python")
    for entry in packages_of(python).iterdir():
        if not entry.name.startswith(
            ("zmq", "pyzmq", "torch", "bodydouble", "__editable__", "pip")
        ):
            (packages / entry.name).symlink_to(entry)
    for path, _, _ in os.walk(folder):
        os.chmod(path, 0o555)
    return folder / "bin" / "python"


def contents_of(folder):
    """Without Python's own cache, which it writes only where it can."""
    paths = (Path(at, name) for at, folders, files in os.walk(folder) for name in folders + files)
    return {path for path in paths if "__pycache__" not in path.parts}


def latin_locale(folder):
    """Variables for a locale that cannot spell Chinese. Python treats plain C as UTF-8."""
    if shutil.which("localedef"):
        command = ["localedef", "-c", "-i", "POSIX", "-f", "ISO-8859-1", folder / "latin"]
        subprocess.run(command, capture_output=True)
    return {"LOCPATH": str(folder), "LC_ALL": "latin" if (folder / "latin").exists() else "C"}


@pytest.mark.skipif(os.name != "posix" or not BUILDS, reason="links packages, and needs a build")
@pytest.mark.parametrize("python", BLENDERS, ids=lambda python: Path(python).parents[1].name)
def test_a_new_user_installs_the_zip_sets_up_and_generates(python, archive, tmp_path):
    program, profile = tmp_path / "程序 Blender", tmp_path / "用户 profile"
    blender = read_only_blender(python, program)
    # Permissions do not stop root, so the folder's contents are compared as well.
    before = contents_of(program)
    profile.mkdir()
    write_others(tmp_path / "index")
    write_torch(tmp_path / "index", BUILDS[0])
    # Compiling the tracker again would take most of the test's time.
    compiled = tmp_path / "缓存"
    shutil.copytree(cache_folder(), compiled / "bodydouble" / cache_folder().name)
    variables = {
        **only_from((tmp_path / "index").as_uri()),
        **latin_locale(tmp_path),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": " ".join(folder.as_uri() for folder in (tmp_path / "index").iterdir()),
        "BLENDER_USER_RESOURCES": str(profile),
        "HF_HUB_CACHE": HF_HUB_CACHE,
        "BODYDOUBLE_PYTHON": "",
        "NUMBA_CACHE_DIR": str(compiled),
    }
    # The tiny wheels lend this environment's packages, which suit only its own version of Python.
    same_python = packages_of(python).parent.name == packages_of(sys.executable).parent.name
    arguments = [archive] if same_python else [archive, sys.executable]
    # Blender runs its own Python in UTF-8 mode, whatever the locale.
    command = [blender, "-X", "utf8", "-P", Path(__file__).with_name("zip_user.py"), *arguments]
    result = subprocess.run(
        command, env=variables, cwd=tmp_path, capture_output=True, errors="replace", timeout=600
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert "No backend is set up" in result.stdout
    assert "Travelled: True" in result.stdout
    assert "Disabled: True" in result.stdout
    assert contents_of(program) == before
