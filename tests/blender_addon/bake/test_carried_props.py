"""What a character carries stays in its hand as Blender plays it, and after export."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_prop,
    export_fbx,
    generate,
    imported,
    select,
    set_beats,
    skinned,
)
from families import add_skin
from mathutils import Matrix
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl

PLACE = (0.25, -0.55, 0.8)


def character(kind, folder):
    """With the name of its right hand's bone. An imported one has been through a glTF file."""
    rig = humanoids.build("mixamo" if kind == "imported" else kind)
    hand = humanoids.skin_bones(rig)[smpl.WRISTS[1]]
    if kind != "smpl":
        add_skin(rig, [bone.name for bone in rig.data.bones if bone.use_deform])
    if kind == "imported":
        bpy.ops.export_scene.gltf(filepath=str(folder / "rig.glb"), use_visible=True)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.import_scene.gltf(filepath=str(folder / "rig.glb"))
        (rig,) = (item for item in bpy.data.objects if item.type == "ARMATURE")
        bpy.context.scene.bodydouble.character = rig
    return rig, hand


def move_the_mug(rig, physics):
    add_prop(rig, size=0.8, location=(0, -0.85, 0.4))
    mug = add_prop(rig, "cylinder", radius=0.04, depth=0.1, location=(-0.1, -0.55, 0.85))
    mug.name, rig.bodydouble.physics = "Mug", physics
    set_beats(rig, ("pick it up", 1, 80), ("put it down", 81, 170))
    for beat, task in zip(rig.bodydouble.beats, ("pick_up", "put_down"), strict=True):
        beat.task, beat.prop = task, mug
    beat.empty = add_empty()
    beat.empty.location = PLACE
    generate()
    report = stored_report(action_of(rig))
    assert [task.done for task in report.tasks] == [True, True]
    return mug, range(report.holds[0].frames[0] + 1, report.holds[0].frames[1], 3)


def slip(rig, hand, item, frames):
    """How far an object moves in a hand, and how far from the wrist it is, in metres."""
    own = []
    for matrix, frame in zip(humanoids.matrices(rig, frames, [hand])[:, 0], frames, strict=True):
        (points,) = skinned(item, [frame])
        centre = points.mean(axis=0)
        axes = matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0)
        own.append((centre - matrix[:3, 3]) @ axes)
    return np.ptp(own, axis=0).max(), np.linalg.norm(own[0])


@pytest.mark.parametrize(
    ("kind", "physics", "form"),
    [("smpl", "auto", "gltf"), ("rigify", "off", "fbx"), ("imported", "off", "gltf")],
)
def test_a_mug_stays_in_the_hand_in_blender_and_after_export(
    real_backend, tmp_path, kind, physics, form
):
    rig, hand = character(kind, tmp_path)
    mug, frames = move_the_mug(rig, physics)
    slipped, away = slip(rig, hand, mug, frames)
    assert slipped < 0.01 and away < 0.15
    bpy.context.scene.frame_set(170)
    assert mug.matrix_world.translation[:] == pytest.approx((*PLACE[:2], 0.85), abs=0.05)

    bpy.ops.bodydouble.add_clip(source="action")
    bpy.ops.bodydouble.export_clips(filepath=str(tmp_path / "clip.glb"), both=True)
    path = str(tmp_path / ("take.glb" if form == "gltf" else "take.fbx"))
    select(rig, mug, *rig.children)
    if form == "gltf":
        mode = {"export_animation_mode": "ACTIVE_ACTIONS"}
        bpy.ops.export_scene.gltf(filepath=path, use_selection=True, export_def_bones=True, **mode)
    else:
        export_fbx(path)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    getattr(bpy.ops.import_scene, form)(
        filepath=path, **{"anim_offset": 0} if form == "fbx" else {}
    )
    (back,) = (item for item in bpy.data.objects if item.type == "ARMATURE")
    assert slip(back, hand, bpy.data.objects["Mug"], frames) == pytest.approx((0, away), abs=0.01)

    for suffix in (".glb", ".fbx"):
        back, actions = imported(tmp_path / f"clip{suffix}", 24)
        (action,) = actions.values()
        own = [frame - 1 + round(action.frame_range[0]) for frame in frames]
        assert slip(back, hand, bpy.data.objects["Mug"], own) == pytest.approx((0, away), abs=0.01)


def test_a_door_swings_about_its_origin_and_no_part_starts_with_it_in_hand(rig, real_backend):
    door = add_prop(rig, size=1, location=(0.45, -1, 0))
    door.data.transform(Matrix.LocRotScale((-0.45, 0, 1.02), None, (0.9, 0.04, 2)))
    door.data.update()
    set_beats(rig, ("open the door", 1, 160))
    (beat,), rig.bodydouble.physics = rig.bodydouble.beats, "off"
    beat.task, beat.prop = "open", door
    assert "handled" in sidebar()
    generate()
    bpy.context.scene.frame_set(160)
    assert door.location[:] == pytest.approx((0.45, -1, 0), abs=1e-4)
    assert door.rotation_euler.z > 1.3
    assert humanoids.joints(rig, [160], ["pelvis"])[0, 0, 1] < -1.8

    beat.frame_start = stored_report(action_of(rig)).holds[0].frames[0] + 5
    with pytest.raises(RuntimeError, match='is holding "Cube"'):
        bpy.ops.bodydouble.generate()
    assert session.state.job is None
