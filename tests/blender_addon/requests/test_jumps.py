"""Fix This Jump, from a report that the real backend wrote."""

import bpy
import numpy as np
import pytest
from blender_steps import bake_physics, inbetween, joints, key, scene_state, tick_until
from mathutils import Vector
from sidebar import sidebar

from bodydouble.blender_addon.blender.curves import action_of, fingerprint
from bodydouble.blender_addon.properties.take import reported_action, stored_report

pytestmark = pytest.mark.usefixtures("real_backend")


def key_jump(rig, heights):
    """At 24 frames a second. The policy is the cheapest body that gets a report written."""
    rig.bodydouble.physics, rig.bodydouble.tracker = "final", "policy"
    rig.bodydouble.inbetween.physics = "final"
    pelvis = rig.pose.bones["pelvis"]
    up = pelvis.bone.matrix_local.to_3x3().inverted() @ Vector((0, 0, 1))
    key(pelvis, "location", {frame: up * height for frame, height in heights.items()})
    key(pelvis, "rotation_quaternion", dict.fromkeys(heights, (1, 0, 0, 0)))
    return action_of(rig)


def impossible(rig):
    return [s for s in stored_report(reported_action(rig)).spans if s.kind == "impossible"]


def fix(rig):
    """Gives the changed copy of the keys."""
    (span,) = impossible(rig)
    assert "Fix This Jump" in sidebar()
    assert bpy.ops.bodydouble.fix_jump(frame=span.frames[0]) == {"FINISHED"}
    fixed = action_of(rig)
    tick_until()
    assert reported_action(rig).bodydouble.previous == fixed and not impossible(rig)
    assert "Fix This Jump" not in sidebar()
    rig.animation_data.action = fixed
    return fixed


def test_a_low_jump_is_raised_into_free_fall_in_a_copy(rig):
    original = key_jump(rig, {1: 0, 6: 0, 8: 0.11, 13: 0.2, 18: 0.11, 20: 0, 26: 0})
    digest, before = fingerprint(original), joints(rig, range(1, 27))
    bake_physics()
    first, last = impossible(rig)[0].frames
    fix(rig)

    after = joints(rig, range(1, 27))
    flight, others = slice(first - 1, last), np.r_[:first, last - 1 : 26]
    assert np.diff(after[flight, 0, 2], 2).mean() * 24**2 == pytest.approx(-9.81, rel=0.25)
    assert after[12, 0, 2] - before[0, 0, 2] > 0.3
    assert after[others] == pytest.approx(before[others], abs=1e-5)
    assert fingerprint(original) == digest


@pytest.mark.parametrize("make", [bake_physics, inbetween])
def test_a_jump_that_hangs_too_long_is_retimed_with_all_that_follows(rig, make):
    original = key_jump(rig, {1: 0, 4: 0, 10: 0.25, 16: 0.3, 22: 0.25, 28: 0, 32: 0})
    digest = fingerprint(original)
    make()
    fixed = fix(rig)

    # A rise of 0.3 m takes 12 frames, and the keys gave it 24.
    assert fixed.frame_range[1] == pytest.approx(20, abs=2)
    assert np.ptp(joints(rig, range(1, 21))[:, 0, 2]) == pytest.approx(0.3, abs=0.05)
    assert fingerprint(original) == digest


def test_with_no_such_jump_nothing_changes(rig):
    key_jump(rig, {1: 0, 4: 0})
    before = scene_state(rig)
    with pytest.raises(RuntimeError, match="no keyed jump"):
        bpy.ops.bodydouble.fix_jump(frame=1)
    assert scene_state(rig) == before
