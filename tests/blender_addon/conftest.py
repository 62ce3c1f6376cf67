import shlex
import sys
from pathlib import Path

import bpy
import pytest

import bodydouble
from bodydouble.blender_addon.install.settings import PYTHON_VARIABLE
from bodydouble.bridge.shot_json import load_shot


@pytest.fixture(scope="module")
def addon():
    bodydouble.register()
    yield
    bodydouble.unregister()


@pytest.fixture
def scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def rig(scene):
    bpy.ops.bodydouble.add_character()
    return scene.bodydouble.character


@pytest.fixture(scope="session")
def puppet_python(tmp_path_factory):
    """An executable that the add-on takes for a Python, and that serves the puppet."""
    if sys.platform == "win32":
        pytest.skip("the puppet starts from a shell script")
    script = tmp_path_factory.mktemp("puppet") / "python"
    server = Path(__file__).with_name("puppet_backend.py")
    command = shlex.join([sys.executable, str(server), str(script.with_name("shot.json"))])
    script.write_text(f"#!/bin/sh\nexec {command}\n")
    script.chmod(0o755)
    return script


@pytest.fixture
def sent_shot(puppet_python, monkeypatch):
    """Make the puppet the backend. Calling this gives the last shot sent, or the one before."""
    monkeypatch.setenv(PYTHON_VARIABLE, str(puppet_python))
    return lambda before=False: load_shot(puppet_python.with_name("shot.json" + ".before" * before))


@pytest.fixture
def real_backend(scene, monkeypatch):
    """The shipped models, in one process that lasts as long as the add-on is registered."""
    monkeypatch.delenv(PYTHON_VARIABLE, raising=False)
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", True)
