"""A new user, run by a Blender with a clean profile: install the zip, get a backend, make a take.

Its arguments are the zip and, to name one in place of setting one up, a backend's Python.
"""

import importlib
import os
import sys
import time
import traceback

import bpy

PACKAGE = "bl_ext.user_default.bodydouble"


def generate(session):
    bpy.ops.bodydouble.generate()
    while session.tick():
        time.sleep(0.02)
    assert session.state.notice is None, session.state.notice


def main(archive, python=None):
    bpy.ops.extensions.package_install_files(
        filepath=archive, repo="user_default", enable_on_install=True
    )
    session = importlib.import_module(f"{PACKAGE}.blender_addon.session")
    link = importlib.import_module(f"{PACKAGE}.blender_addon.install.link")
    assert sys.modules["zmq"].__file__.startswith(os.environ["BLENDER_USER_RESOURCES"])

    bpy.ops.bodydouble.add_character()
    bpy.ops.bodydouble.add_target()
    try:
        bpy.ops.bodydouble.generate()
    except RuntimeError as error:
        print(error)

    bpy.context.preferences.system.use_online_access = True
    if python:
        bpy.context.preferences.addons[PACKAGE].preferences.python = python
    else:
        bpy.ops.bodydouble.set_up_backend()
        while link.tick():
            time.sleep(0.05)
        assert not link.state.ended.failed, link.state.ended.outcome
        bpy.context.preferences.system.use_online_access = False
    generate(session)
    rig = bpy.context.scene.bodydouble.character
    bpy.context.scene.frame_set(96)
    print("Travelled:", rig.pose.bones["pelvis"].head.xy.length > 2)

    backend = link.state.process
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    print("Disabled:", not hasattr(rig, "bodydouble") and not backend.running)


# Blender 4.2 and 4.5 crash or hang at a normal exit.
try:
    main(*sys.argv[1:])
except BaseException:
    traceback.print_exc()
    os._exit(1)
sys.stdout.flush()
os._exit(0)
