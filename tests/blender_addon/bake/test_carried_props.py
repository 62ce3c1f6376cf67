"""What a character carries stays in its hand as Blender plays it, and after export."""

import bpy
import humanoids
import pytest
from blender_steps import add_prop, export_fbx, generate, imported, select, set_beats
from handling_steps import add_mug, character, during, report_of, set_tasks, slip
from mathutils import Matrix
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report

PLACE = (0.25, -0.55, 0.8)


def move_the_mug(rig, physics):
    mug = add_mug(rig)
    set_tasks(rig, ("pick_up", mug, 95), ("put_down", mug, PLACE, 190), physics=physics)
    generate()
    return mug, during(report_of(rig).holds[0])


@pytest.mark.parametrize(
    ("kind", "physics", "form"),
    [("smpl", "auto", "gltf"), ("rigify", "off", "fbx"), ("imported", "off", "gltf")],
)
def test_a_mug_stays_in_the_hand_in_blender_and_after_export(
    real_backend, tmp_path, tmp_path_factory, kind, physics, form
):
    rig, (_, hand) = character(kind, tmp_path_factory.getbasetemp())
    mug, frames = move_the_mug(rig, physics)
    slipped, away = slip(rig, hand, mug, frames)
    assert slipped < 0.01 and away < 0.15
    bpy.context.scene.frame_set(190)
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
    set_beats(rig, ("open the door", 1, 180))
    (beat,), rig.bodydouble.physics = rig.bodydouble.beats, "off"
    beat.task, beat.prop = "open", door
    assert "handled" in sidebar()
    generate()
    bpy.context.scene.frame_set(180)
    assert door.location[:] == pytest.approx((0.45, -1, 0), abs=1e-4)
    assert door.rotation_euler.z > 1.3
    assert humanoids.joints(rig, [180], ["pelvis"])[0, 0, 1] < -1.8

    beat.frame_start = stored_report(action_of(rig)).holds[0].frames[0] + 5
    with pytest.raises(RuntimeError, match='is holding "Cube"'):
        bpy.ops.bodydouble.generate()
    assert session.state.job is None
