"""The built zip, installed in a clean profile by a Blender that has neither us nor pyzmq."""

import os
import runpy
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest

import bodydouble

ROOT = Path(__file__).resolve().parents[2]

INSTALL_AND_GENERATE = """
import importlib, os, sys, time
import bpy

archive, python = sys.argv[1:]
bpy.ops.extensions.package_install_files(
    filepath=archive, repo="user_default", enable_on_install=True
)
package = "bl_ext.user_default.bodydouble"
session = importlib.import_module(package + ".blender_addon.session")
assert sys.modules["zmq"].__file__.startswith(os.environ["BLENDER_USER_RESOURCES"])

bpy.context.preferences.system.use_online_access = True
bpy.ops.bodydouble.add_character()
bpy.ops.bodydouble.add_target()
try:
    bpy.ops.bodydouble.generate()
except RuntimeError as error:
    print(error)
bpy.context.preferences.addons[package].preferences.python = python
bpy.ops.bodydouble.generate()
while session.tick():
    time.sleep(0.01)
assert session.state.notice is None, session.state.notice
rig = bpy.context.scene.bodydouble.character
bpy.context.scene.frame_set(96)
print("Travelled:", rig.pose.bones["pelvis"].head.xy.length > 2)
bpy.ops.preferences.addon_disable(module=package)
print("Disabled:", not hasattr(rig, "bodydouble"), flush=True)
os._exit(0)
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
    assert "backend/_launcher.py" in names
    assert any(name.endswith(".safetensors") for name in names)
    assert {wheel.removeprefix("./") for wheel in manifest["wheels"]} <= set(names)


def test_the_zip_installs_and_generates_with_the_real_backend(archive, tmp_path):
    packages = tmp_path / "packages"
    packages.mkdir()
    for entry in Path(sysconfig.get_path("platlib")).iterdir():
        if not entry.name.startswith(("zmq", "pyzmq", "torch", "bodydouble")):
            (packages / entry.name).symlink_to(entry)
    profile = tmp_path / "用户 profile"
    profile.mkdir()
    environment = {
        **os.environ,
        "PYTHONPATH": str(packages),
        "BLENDER_USER_RESOURCES": str(profile),
    }
    environment.pop("BODYDOUBLE_PYTHON", None)
    result = subprocess.run(
        [sys.executable, "-S", "-c", INSTALL_AND_GENERATE, archive, sys.executable],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert "No backend is set up" in result.stdout
    assert "Travelled: True" in result.stdout
    assert "Disabled: True" in result.stdout
