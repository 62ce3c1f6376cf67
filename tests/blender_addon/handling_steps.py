"""What the tests of handling set up in Blender, and how they measure it."""

import bpy
import humanoids
import numpy as np
from blender_steps import add_empty, add_prop, set_beats, skinned
from families import add_skin

from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl


def character(kind, folder):
    """With the names of its left and right hands' bones. An imported one has been through glTF.

    It is built once, and saved in the folder.
    """
    saved = folder / f"handler_{kind}.blend"
    if not saved.exists():
        rig = humanoids.build("mixamo" if kind == "imported" else kind)
        skin = rig["skin"]
        if kind != "smpl":
            add_skin(rig, [bone.name for bone in rig.data.bones if bone.use_deform])
        if kind == "imported":
            bpy.ops.export_scene.gltf(filepath=str(folder / "rig.glb"), use_visible=True)
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            bpy.ops.import_scene.gltf(filepath=str(folder / "rig.glb"))
            (rig,) = (item for item in bpy.data.objects if item.type == "ARMATURE")
            bpy.context.scene.bodydouble.character, rig["skin"] = rig, skin
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True, compress=False)
    bpy.ops.wm.read_homefile(filepath=str(saved))
    rig = bpy.context.scene.bodydouble.character
    return rig, [humanoids.skin_bones(rig)[wrist] for wrist in smpl.WRISTS]


def add_mug(rig):
    """On a table, within reach."""
    add_prop(rig, size=0.8, location=(0, -0.85, 0.4))
    mug = add_prop(rig, "cylinder", radius=0.04, depth=0.1, location=(-0.1, -0.55, 0.85))
    mug.name = "Mug"
    return mug


def set_tasks(rig, *beats, physics="off"):
    """Each is a text, or a task with its prop and perhaps its place, and lastly its last frame."""
    firsts = [1, *(beat[-1] + 1 for beat in beats)]
    set_beats(rig, *((b[0], first, b[-1]) for b, first in zip(beats, firsts, strict=False)))
    for entry, (task, *rest, _) in zip(rig.bodydouble.beats, beats, strict=True):
        if rest:
            entry.task, entry.prop = task, rest[0]
        if rest[1:]:
            entry.empty = add_empty()
            entry.empty.location = rest[1]
    rig.bodydouble.physics = physics


def report_of(rig):
    """It has to say that every task was done."""
    report = stored_report(action_of(rig))
    assert all(task.done for task in report.tasks), report.warnings
    return report


def during(hold, step=3):
    return range(hold.frames[0] + 1, hold.frames[1], step)


def slip(rig, hand, item, frames):
    """How far an object moves in a hand, and how far from the wrist it is, in metres."""
    own = []
    for matrix, frame in zip(humanoids.matrices(rig, frames, [hand])[:, 0], frames, strict=True):
        (points,) = skinned(item, [frame])
        axes = matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0)
        own.append((points.mean(axis=0) - matrix[:3, 3]) @ axes)
    return np.ptp(own, axis=0).max(), np.linalg.norm(own[0])
