"""Whatever else acts on the rig, Blender plays the take, or the bake is refused by its cause."""

from contextlib import suppress

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_prop,
    bake_physics,
    generate,
    key,
    scene_state,
    set_beats,
    tick_until,
    vertices,
)
from posing import block, stance
from puppet_backend import puppet_motion, puppet_prop

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

FRAMES = range(1, 13)


@pytest.fixture
def foreign(scene, sent_shot):
    rig = humanoids.build("smplx")
    set_beats(rig, ("spin", 1, 12))
    return rig


def constrain(owner, kind):
    constraint = owner.constraints.new(kind)
    constraint.target = add_empty()
    key(constraint.target, "location", {-5: (0, -1, 1.3), 12: (0.6, -1, 1.6)})
    return constraint


def fade_in(rig):
    key(constrain(rig.pose.bones["pelvis"], "COPY_LOCATION"), "influence", {1: 0, 12: 1})


CONSTRAINTS = {
    "a look": lambda rig: constrain(rig.pose.bones["head"], "DAMPED_TRACK"),
    "a reach": lambda rig: setattr(constrain(rig.pose.bones["left_elbow"], "IK"), "chain_count", 2),
    "a carried root": lambda rig: constrain(rig.pose.bones["root"], "COPY_LOCATION"),
    "one that fades in": fade_in,
}


@pytest.mark.parametrize("press", [generate, bake_physics])
@pytest.mark.parametrize("kind", CONSTRAINTS)
def test_constraints_do_not_act_on_a_take_and_act_again_without_it(
    scene, foreign, sent_shot, kind, press
):
    scene.frame_end = 12
    CONSTRAINTS[kind](foreign)
    before = humanoids.matrices(foreign, range(13))
    press()

    motion = puppet_motion(sent_shot()).moved((0, 0, action_of(foreign).bodydouble.floor))
    assert humanoids.misses(foreign, motion).max() < 0.002
    head = humanoids.matrices(foreign, FRAMES)[:, smpl.HEAD, :3, 1]
    np.testing.assert_allclose(head, motion.world_rotations[:, smpl.HEAD, :, 2], atol=0.01)
    assert stored_report(action_of(foreign)).warnings == ()
    np.testing.assert_allclose(humanoids.matrices(foreign, [0]), before[:1], atol=1e-4)
    humanoids.matrices(foreign, [6])
    bpy.ops.bodydouble.show_original()
    np.testing.assert_allclose(humanoids.matrices(foreign, range(13)), before, atol=1e-4)


def test_a_props_constraint_does_not_act_on_its_part(rig, sent_shot):
    set_beats(rig, ("spin", 1, 12))
    crate = add_prop(rig, mass=5)
    constrain(crate, "COPY_LOCATION")
    before = vertices(crate, FRAMES)
    generate()

    made = puppet_prop(sent_shot(), sent_shot().props[0])
    np.testing.assert_allclose(vertices(crate, FRAMES).mean(axis=1), made.positions, atol=1e-4)
    bpy.ops.bodydouble.reset_props()
    np.testing.assert_allclose(vertices(crate, FRAMES), before, atol=1e-5)


def drive(owner, name, expression="0.0"):
    owner.rotation_mode = "XYZ"
    for curve in owner.driver_add(name):
        curve.driver.expression = expression


def solo(rig):
    key(rig.pose.bones["head"], "rotation_quaternion", {0: (1, 0, 0, 0)})
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("Nod", 1, action_of(rig))
    rig.animation_data.action, track.name, track.is_solo = None, "Nod", True


OVERRIDES = {
    'Drivers override the keys on "left_knee"': lambda rig: drive(
        rig.pose.bones["left_knee"], "rotation_euler"
    ),
    'Drivers override the keys on "head"': lambda rig: drive(
        rig.pose.bones["head"], "rotation_euler"
    ),
    'Drivers override the keys on "root"': lambda rig: drive(
        rig.pose.bones["root"], "location", "frame / 9"
    ),
    'Drivers override the keys on "Cube"': lambda rig: drive(add_prop(rig, mass=5), "location"),
    'solo NLA track "Nod"': solo,
}


@pytest.mark.parametrize("cause", OVERRIDES)
def test_a_take_that_would_not_play_is_refused_by_its_cause(foreign, cause):
    OVERRIDES[cause](foreign)
    before = scene_state(foreign)
    with suppress(RuntimeError):
        bpy.ops.bodydouble.generate()
    tick_until()

    assert session.state.notice.is_error and cause in session.state.notice.text
    assert scene_state(foreign) == before and not foreign.bodydouble.takes


def test_in_betweens_are_checked_too(rig, sent_shot):
    block(rig, {1: stance(), 12: stance(0.5)})
    drive(rig.pose.bones["pelvis"], "location", "0.3 * (frame == 6)")
    before = scene_state(rig)
    bpy.ops.bodydouble.inbetween()
    tick_until()
    assert "on frame 6" in session.state.notice.text and scene_state(rig) == before


def test_a_take_is_baked_while_another_scene_is_shown(scene, foreign, sent_shot):
    bpy.ops.bodydouble.generate()
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    tick_until()
    bpy.context.window.scene = scene

    assert session.state.notice is None
    assert humanoids.misses(foreign, puppet_motion(sent_shot())).max() < 0.002


def test_an_ik_limb_that_is_locked_is_refused_by_its_constraint(scene):
    rig = humanoids.build("ik")
    shin = rig.pose.bones["shin.L"]
    shin.use_ik_limit_x, shin.ik_min_x, shin.ik_max_x = True, 0, 0
    with pytest.raises(InputError, match=r'"IK" on "shin.L"'):
        humanoids.perform(rig)
    assert not bpy.data.actions
