import os
import shlex
import sys
from pathlib import Path

import bpy
import pytest

import bodydouble
from bodydouble.blender_addon.install import link
from bodydouble.blender_addon.install.settings import PYTHON_VARIABLE
from bodydouble.bridge.process import BackendProcess
from bodydouble.bridge.shot_json import load_shot

_USUAL = {"model": None, "device": "auto", "text_encoder": None, "environment": {}}


@pytest.fixture(scope="module")
def addon():
    bodydouble.register()
    yield
    bodydouble.unregister()


@pytest.fixture
def scene(addon, request, tmp_path_factory):
    """Empty, but for the character of a test that asks for `rig`. That is built once, and saved."""
    saved = tmp_path_factory.getbasetemp() / "character.blend"
    has_rig = "_saved_character" in request.fixturenames
    if not (has_rig and saved.exists()):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        if has_rig:
            bpy.ops.bodydouble.add_character()
            bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True, compress=False)
    if has_rig:
        bpy.ops.wm.read_homefile(filepath=str(saved))
    return bpy.context.scene


@pytest.fixture
def _saved_character():
    """Asks `scene` for the character."""


@pytest.fixture
def rig(scene, _saved_character):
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


class _Lasting(BackendProcess):
    def stop(self):
        if not self.running:
            super().stop()


@pytest.fixture(scope="session")
def usual_backend(_nothing_taught):
    """What the add-on would start with no preference set, and the folder of taught actions."""
    process = _Lasting(sys.executable)
    yield process, os.environ["BODYDOUBLE_ACTIONS"]
    BackendProcess.stop(process)


@pytest.fixture
def real_backend(scene, usual_backend, monkeypatch):
    """The shipped models. They take seconds to load, so tests that change no option share them."""
    monkeypatch.delenv(PYTHON_VARIABLE, raising=False)
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", True)
    usual, actions = usual_backend

    def process(python, **options):
        is_usual = python == sys.executable and options == _USUAL
        is_shared = is_usual and os.environ["BODYDOUBLE_ACTIONS"] == actions
        return usual if is_shared else BackendProcess(python, **options)

    monkeypatch.setattr(link, "BackendProcess", process)
