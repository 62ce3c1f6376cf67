"""Beats on some parts of the body, over what the rest is doing."""

from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.evaluation.benches.layers import on_the_spot
from bodydouble.backend.evaluation.checks import CHECKS
from bodydouble.backend.evaluation.measures import travel
from bodydouble.backend.inbetween.loops import mismatch
from bodydouble.backend.physics.conditions import conditions_of
from bodydouble.backend.physics.simulate import simulate
from bodydouble.bridge.keys import Key
from bodydouble.bridge.parts import joints_of
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

FRAMES, UPPER = (1, 120), ("upper_body",)
WALK = Shot(FRAMES, physics="off", beats=(Beat("walk forward", FRAMES),))


def with_layer(shot, text, parts=UPPER, frames=(16, 95)):
    return replace(shot, beats=(*shot.beats, Beat(text, frames, parts=parts)))


def raised(motion):
    """How far each wrist is over its shoulder."""
    return (motion.positions[:, smpl.WRISTS] - motion.positions[:, smpl.SHOULDERS])[..., 2]


def turns(one, other):
    return np.degrees(rot.angle_between(one.rotations, other.rotations))


@pytest.fixture(scope="module")
def walk(backend):
    return backend.make_take(WALK).motion


@pytest.mark.parametrize("side", [0, 1])
def test_the_named_arm_acts_with_the_trunk_while_the_rest_walks_as_ever(backend, walk, side):
    arms = ("left_arm", "right_arm")
    take = backend.make_take(with_layer(WALK, "raise hand", arms[side : side + 1]))
    changed = turns(take.motion, walk)
    assert raised(take.motion)[60:95, side].min() > 0.1
    assert changed[:, joints_of(["legs", "head"])].max() < 1e-3
    assert changed[:, joints_of([arms[1 - side]])].max() < 20
    assert np.abs(take.motion.root - walk.root).max() < 1e-6
    assert changed[60:100, smpl.SPINE2].mean() > 0.3
    assert changed[:15].max() < 1e-3 and changed[-1].max() < 1e-3
    assert np.linalg.norm(np.diff(take.motion.positions, 2, axis=0), axis=-1)[:, 20:].max() < 0.08
    assert [each.action for each in take.report.understood] == ["walk", "raise hand"]
    assert take.report.warnings == ()


def test_the_arm_that_a_gesture_leaves_hanging_goes_on_swinging(backend):
    motion = backend.make_take(with_layer(WALK, "raise the right hand")).motion[50:100]
    assert np.ptp((motion.positions[:, smpl.WRISTS[0]] - motion.root)[:, 1]) > 0.2


def test_two_layers_ride_on_a_sit_at_another_rate(backend):
    sitting = Shot((1, 168), 24, physics="off", beats=(Beat("sit down", (1, 168)),))
    shot = with_layer(sitting, "raise hand", ("left_arm",), (90, 168))
    take = backend.make_take(with_layer(shot, "shake head", ("head",), (100, 168)))
    seated = take.motion[100:]
    assert seated.root[:, 2].max() < 0.7 and raised(seated)[-20:, 0].min() > 0.1
    assert np.ptp(rot.heading(seated.world_rotations[:, smpl.HEAD])) > np.radians(15)
    assert len(take.report.understood) == 3


def test_physics_performs_the_gesture_and_the_gait(backend, walk):
    short = with_layer(WALK, "raise arms", frames=(5, 120)).within(range(1, 61))
    take = backend.make_take(replace(short, physics="preview"))
    assert not take.report.fell and travel(take.motion) > 0.7 * travel(walk[:60])
    assert CHECKS["raise arms"](on_the_spot(take.motion))


def test_a_target_and_a_key_have_the_last_word(backend):
    still = Shot(FRAMES, physics="off", beats=(Beat("raise arms", FRAMES, parts=UPPER),))
    target = Target("right_wrist", 80, (-0.25, -0.3, 1.1))
    take = backend.make_take(replace(still, targets=(target,)))
    assert take.report.targets[0].error < 0.02 and raised(take.motion)[79, 0] > 0
    keys = tuple(Key(frame, smpl.standing()) for frame in FRAMES)
    take = backend.make_take(replace(still, keys=keys))
    assert all(key.met for key in take.report.keys) and raised(take.motion)[80].min() > 0
    assert take.report.understood[0].action == "raise arms"


def test_arms_that_carry_the_body_are_left_to_it(backend):
    shot = Shot((1, 240), physics="off", beats=(Beat("crawl", (1, 240)),))
    plain = backend.make_take(shot).motion
    motion = backend.make_take(with_layer(shot, "raise arms", frames=(180, 240))).motion
    assert plain.positions[180:, smpl.WRISTS, 2].min(axis=1).max() < 0.2
    assert np.abs(motion.positions - plain.positions)[:, smpl.WRISTS].max() < 0.03


def test_a_layer_goes_on_through_a_loop(backend):
    loop = replace(WALK.within(range(1, 37)), loop=True)
    motion = backend.make_take(with_layer(loop, "raise hand", ("left_arm",), (1, 36))).motion
    assert raised(motion)[:, 0].min() > 0.1 and mismatch(motion) < 0.001


def test_a_layer_that_is_unknown_or_needs_other_parts_is_reported(backend):
    report = backend.make_take(with_layer(WALK, "xyzzy the frobnicator")).report
    assert report.understood[1].action is None and [s.kind for s in report.spans] == ["prompt"]
    report = backend.make_take(with_layer(WALK, "raise arms", ("head",))).report
    assert len(report.warnings) == 1 and "more of the body" in report.warnings[0]


@pytest.mark.parametrize("seed", range(3))
def test_hands_on_the_hips_stay_there_at_a_run_with_the_chest_to_the_front(backend, seed):
    run = Shot(FRAMES, seed=seed, physics="off", beats=(Beat("run", FRAMES),))
    motion = backend.make_take(with_layer(run, "put hands on hips", frames=(5, 120))).motion[70:]
    assert np.ptp(raised(motion), axis=0).max() < 0.1
    twist = rot.wrap(rot.heading(motion.world_rotations[:, smpl.SPINE3]) - motion.headings)
    assert abs(twist.mean()) < np.radians(20)


def test_the_tracker_shakes_a_gesture_less_than_the_same_motion_unasked(backend):
    frames = (1, 40)
    asked = conditions_of(with_layer(Shot(frames), "text on phone", frames=frames))

    def shaking(plan, conditions):
        *_, done = simulate(plan, quality="final", conditions=conditions)
        return turns(done.motion, plan)[:, [*smpl.SHOULDERS, *smpl.ELBOWS]].mean()

    ratios = []
    for seed in range(3):
        run = Shot(FRAMES, seed=seed, physics="off", beats=(Beat("run", FRAMES),))
        plan = backend.make_take(with_layer(run, "text on phone", frames=(5, 120))).motion[80:]
        ratios.append(shaking(plan, asked) / shaking(plan, replace(asked, gestures=())))
    assert np.median(ratios) < 0.8
