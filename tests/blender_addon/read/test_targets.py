"""Targets whose empties are turned, or are children of what a take moves."""

import bpy
import numpy as np
import pytest
from blender_steps import add_prop, add_target, generate, select, set_beats
from sidebar import sidebar


def test_a_turned_empty_on_a_movable_prop_is_sent_in_the_props_axes(rig, sent_shot):
    set_beats(rig, ("stand", 1, 20))
    box = add_prop(rig, mass=2, size=0.4, location=(1, -1, 0.2), rotation=(0, 0, np.pi / 2))
    target = add_target(rig, "left_wrist", use_rotation=True)
    target.empty.parent = box
    target.empty.location, target.empty.rotation_euler = (0.1, 0, 0.3), (0.5, 0, 0)
    target.is_moving, target.frame_start = True, 10
    generate()
    shot = sent_shot()
    assert [each.frame for each in shot.targets] == [10, 15, 20]
    assert not shot.paths
    assert shot.targets[-1].prop == box.name
    assert shot.targets[-1].position == pytest.approx((0.1, 0, 0.3), abs=1e-5)
    assert shot.targets[-1].rotation == pytest.approx((np.degrees(0.5), 0, 0), abs=1e-3)
    assert "Moves with Cube" in str(sidebar())


def test_an_empty_on_a_bone_of_the_group_sits_on_that_joint(scene, rig, sent_shot):
    scene.cursor.location.x = 1
    bpy.ops.bodydouble.add_character()
    other = scene.bodydouble.character
    select(rig, other)
    scene.bodydouble.character = rig
    bpy.ops.bodydouble.group_selected()
    settings = rig.bodydouble.guided
    settings.use_range, settings.frame_end = True, 12
    empty = add_target(rig, "left_wrist", frame=12).empty
    empty.parent, empty.parent_type, empty.parent_bone = other, "BONE", "head"
    empty.location = (0, 0, 0)
    generate()
    (target,) = sent_shot().targets
    assert (target.character, target.on) == (other.name, "head")
    assert target.position == pytest.approx((0, 0, 0.18), abs=0.02)
