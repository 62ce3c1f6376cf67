"""Keeping some parts of existing motion, and making the others again."""

from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.evaluation.benches.layers import arm_swing
from bodydouble.bridge.locks import Lock
from bodydouble.bridge.looks import Look
from bodydouble.bridge.parts import joints_of
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

FRAMES = (11, 106)


def doing(text, **settings):
    beats = (Beat(text, FRAMES),) if text else ()
    return Shot(FRAMES, 24, physics="off", beats=beats, **settings)


def moved(one, other):
    return np.linalg.norm(one.positions - other.positions, axis=-1).max(axis=0)


@pytest.fixture(scope="module")
def walk(backend):
    return backend.make_take(doing("walk forward")).motion


def test_a_gesture_goes_over_locked_legs_and_a_locked_arm(backend, walk):
    parts = ("legs", "left_arm")
    take = backend.make_take(doing("raise the right hand", lock=Lock(parts, walk)))
    assert moved(take.motion, walk)[joints_of(parts)].max() < 1e-6
    assert take.motion.positions[-1, smpl.WRISTS[1], 2] > 1.5 and take.report.warnings == ()
    assert take.report.understood[0].action == "raise hand"


def test_the_old_gesture_is_gone_and_new_arms_swing_against_the_legs(backend, walk):
    old = backend.make_take(doing("raise arms", lock=Lock(("legs",), walk))).motion
    new = backend.make_take(doing("", seed=5, lock=Lock(("legs",), old))).motion
    assert old.positions[-1, smpl.WRISTS, 2].min() > 1.3 > new.positions[:, smpl.WRISTS, 2].max()
    assert arm_swing(new[24:]) > 0.6


def test_a_locked_upper_body_rides_on_new_legs(backend):
    lock = Lock(("upper_body",), backend.make_take(doing("clap")).motion)
    motion = backend.make_take(doing("walk forward", lock=lock)).motion
    assert np.array_equal(motion.rotations[:, lock.joints], lock.motion.rotations[:, lock.joints])
    assert motion.root[-1, 1] < -3


def test_a_free_hand_meets_its_target_and_what_is_locked_is_reported(backend, walk):
    place = walk.positions[50, smpl.SHOULDERS[1]] + (0, -0.4, 0)
    asked = {"targets": (Target("right_wrist", 61, place),), "looks": (Look((50, 70), (5, 0, 1)),)}
    take = backend.make_take(doing("", lock=Lock(("legs", "head"), walk), **asked))
    assert take.report.targets[0].error < 0.02 and "are locked" in take.report.warnings[0]
    assert moved(take.motion, walk)[joints_of(["legs", "head"])].max() < 1e-6


def test_physics_says_how_far_it_moved_them_unless_the_take_is_snapped(backend, walk):
    shot = replace(doing("", lock=Lock(("legs",), walk)).within(range(11, 23)), physics="preview")
    assert "Physics moved the locked parts" in backend.make_take(shot).report.warnings[-1]
    take = backend.make_take(replace(shot, snap=True))
    assert moved(take.motion, walk[:12])[joints_of(["legs"])].max() < 1e-6
    assert not take.report.physical


def test_a_shot_file_holds_a_lock(walk):
    lock = shot_from_dict(shot_to_dict(doing("wave", lock=Lock(("legs", "head"), walk)))).lock
    assert lock.parts == ("legs", "head") and moved(lock.motion, walk).max() < 1e-9


@pytest.mark.parametrize(
    ("parts", "frames", "settings", "said"),
    [
        ((), 96, {}, "names no part"),
        (("tail",), 96, {}, "left_arm"),
        (("legs",), 95, {}, "95 poses"),
        (("legs",), 96, {"loop": True}, "loop"),
        (("legs",), 96, {"engine": "cloc"}, "cannot keep locked parts"),
    ],
)
def test_a_lock_that_cannot_be_kept_is_refused(backend, walk, parts, frames, settings, said):
    with pytest.raises(InputError, match=said):
        shot = doing("wave", lock=Lock(parts, walk[:frames]), **settings)
        backend.make_take(replace(shot, physics="preview"))
