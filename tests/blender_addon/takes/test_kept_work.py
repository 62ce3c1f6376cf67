"""Nothing that the animator has worked on goes with a draft or a list's entry."""

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_prop,
    bone_matrices,
    generate,
    inbetween,
    joints,
    key,
    select,
    set_beats,
    vertices,
)
from posing import assert_same_poses, block, key_bones, pose_over, stance

from bodydouble.blender_addon.blender.curves import action_of, own_curves

FRAMES = range(1, 7)
BUTTONS = bpy.ops.bodydouble


@pytest.fixture
def short(rig, sent_shot):
    set_beats(rig, ("spin", 1, 6))
    return rig


def use_in_a_constraint(rig):
    add_empty().constraints.new("ACTION").action = action_of(rig)


def use_in_a_strip(rig):
    add_empty().animation_data_create().nla_tracks.new().strips.new("Used", 1, action_of(rig))


WORK = {
    "baked": lambda rig: BUTTONS.bake_take(),
    "renamed": lambda rig: setattr(action_of(rig), "name", "Final"),
    "polished": lambda rig: pose_over(rig, 3),
    "its prop polished": lambda rig: key(bpy.data.objects["Cube"], "scale", {3: (1, 1, 1)}),
    "given a modifier": lambda rig: own_curves(rig)[0].modifiers.new("NOISE"),
    "an asset": lambda rig: action_of(rig).asset_mark(),
    "in a constraint": use_in_a_constraint,
    "in a strip": use_in_a_strip,
}


@pytest.mark.parametrize("work", WORK)
def test_discard_others_takes_only_drafts_that_nothing_uses(short, tmp_path, work):
    add_prop(short, mass=5)
    short.bodydouble.variations = 2
    generate()
    WORK[work](short)
    action_of(short).update_tag()
    name, played = action_of(short).name, joints(short, FRAMES)
    tumbling = vertices(bpy.data.objects["Cube"], FRAMES)
    short.bodydouble.seed, short.bodydouble.variations = 5, 1
    generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    BUTTONS.discard_others()

    rig = bpy.context.scene.bodydouble.character
    assert [entry.action.name for entry in rig.bodydouble.takes] == [name, action_of(rig).name]
    assert len(bpy.data.actions) == 4
    BUTTONS.flip_take()
    np.testing.assert_array_equal(joints(rig, FRAMES), played)
    np.testing.assert_array_equal(vertices(bpy.data.objects["Cube"], FRAMES), tumbling)


@pytest.mark.parametrize("kind", ["target", "path", "push"])
def test_an_empty_with_keys_outlasts_its_entry(short, kind):
    getattr(BUTTONS, f"add_{kind}")()
    item = bpy.context.object
    key(item, "location", {1: (0, 0, 0), 6: (1, 2, 3)})
    getattr(BUTTONS, f"remove_{kind}")()

    bpy.context.scene.frame_set(6)
    assert item.users_scene and tuple(item.matrix_world.translation) == (1, 2, 3)


def test_a_prop_goes_back_to_the_other_characters_take(scene, short):
    crate = add_prop(short, mass=5)
    generate()
    first = vertices(crate, FRAMES)
    BUTTONS.add_character()
    other = scene.bodydouble.character
    set_beats(other, ("spin", 1, 6))
    select(crate)
    BUTTONS.add_prop()
    other.bodydouble.props[0].use_mass, other.bodydouble.seed = True, 3
    generate()
    assert np.abs(vertices(crate, FRAMES) - first).max() > 0.1

    BUTTONS.discard_take()
    np.testing.assert_array_equal(vertices(crate, FRAMES), first)


def test_a_prop_keeps_its_motion_in_a_take_that_was_made_from_the_discarded_one(short):
    crate = add_prop(short, mass=5)
    generate()
    first = vertices(crate, FRAMES)
    inbetween()
    BUTTONS.flip_take()
    BUTTONS.discard_take()

    assert action_of(short).name.endswith("(in-betweens)")
    np.testing.assert_array_equal(vertices(crate, FRAMES), first)


@pytest.mark.parametrize("how", ["script", "window"])
def test_a_generated_pose_that_is_keyed_unchanged_stays(rig, sent_shot, how):
    block(rig, {1: stance(), 20: stance(0.5, -0.5, 40)})
    inbetween()
    seen = bone_matrices(rig, [7, 14])
    for frame in (7, 14):
        bpy.context.scene.frame_set(frame)
        if how == "window":
            # There, keying deselects all other keys, and a redraw comes after each.
            for point in (point for curve in own_curves(rig) for point in curve.keyframe_points):
                point.select_control_point = False
        key_bones(rig, frame, ["head"])
        if how == "window":
            bpy.context.view_layer.update()
    bpy.context.scene.frame_set(1)
    rig.bodydouble.seed = 5
    inbetween()

    assert [each.frame for each in sent_shot().keys] == [1, 7, 14, 20]
    assert_same_poses(bone_matrices(rig, [7, 14]), seen)


@pytest.mark.parametrize(
    "leave",
    [lambda rig: BUTTONS.flip_take(), lambda rig: setattr(rig.bodydouble, "active_take", 0)],
)
def test_an_action_that_is_left_for_a_take_is_still_saved(short, leave, tmp_path):
    generate()
    short.animation_data.action = None
    key(short.pose.bones["head"], "location", {3: (0, 0, 0.1)})
    action_of(short).name = "Mine"
    leave(short)
    assert action_of(short).name != "Mine"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "left.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "left.blend"))
    assert "Mine" in bpy.data.actions


def test_the_keys_on_either_side_of_a_take_stay_as_they_are(short):
    def own_keys():
        curve = next(each for each in own_curves(short) if "head" in each.data_path)
        points = (point for point in curve.keyframe_points if point.type == "EXTREME")
        return [(*point.co, point.interpolation) for point in points]

    head = short.pose.bones["head"]
    for frame in (-10, 0, 30, 45):
        head.rotation_quaternion.x = frame / 200
        head.keyframe_insert("rotation_quaternion", frame=frame, keytype="EXTREME")
    before = own_keys()
    generate()
    assert own_keys() == before and len(before) == 4


@pytest.mark.parametrize("reopened", [False, True])
def test_deleting_the_action_that_a_take_came_from_leaves_nothing_dangling(
    short, reopened, tmp_path
):
    generate()
    generate()
    if reopened:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "takes.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "takes.blend"))
    take = action_of(bpy.context.scene.bodydouble.character)
    bpy.data.actions.remove(take.bodydouble.previous)
    is_cleared = take.bodydouble.previous is None
    assert is_cleared
    generate()
