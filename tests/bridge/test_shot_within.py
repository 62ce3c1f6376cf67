"""Cutting a shot to a range of its frames."""

from dataclasses import replace

import numpy as np

from bodydouble.bridge.directions import Push
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.shot import Actor, Beat, Shot, Target
from bodydouble.rigs import smpl

POSE = smpl.standing()
SHOT = Shot(
    (1, 41),
    beats=(Beat("walk", (1, 20)), Beat("run", (21, 41))),
    targets=(Target("head", 5, heading=0), Target("head", 25, heading=0)),
    paths=(JointPath("left_wrist", (1, 41), ((0, 0, None), (4, 0, None))),),
    velocities=(Velocity((1, 8), 1), Velocity((9, 41), 2)),
    pushes=(Push("head", 31, (1, 0, 0)),),
    assist=((1, 12),),
    keys=(Key(11, POSE), Key(41, POSE)),
    history=POSE,
    future=POSE,
)


def test_what_reaches_past_an_end_is_cut_there_and_the_rest_is_left_out():
    part = SHOT.within(range(11, 31))

    assert [beat.frames for beat in part.beats] == [(11, 20), (21, 30)]
    assert [each.frame for each in (*part.targets, *part.keys, *part.pushes)] == [25, 11]
    assert (part.velocities, part.assist) == ((Velocity((11, 30), 2),), ((11, 12),))
    np.testing.assert_allclose(part.paths[0].at([11, 30]), [(1, 0, np.nan), (2.9, 0, np.nan)])


def test_the_joins_stay_only_with_their_ends():
    start, end = SHOT.within(range(-9, 11)), SHOT.within(range(11, 99))

    assert (start.frames, start.history, start.future) == ((1, 10), POSE, None)
    assert (end.frames, end.history, end.future) == ((11, 41), None, POSE)
    loop = replace(SHOT, future=None, loop=True)
    assert loop.within(range(1, 42)).loop and not loop.within(range(1, 41)).loop


def test_a_motion_and_the_other_characters_are_cut_too():
    motion = POSE.sample(np.zeros(9)).moved(np.arange(9)[:, None] * (0.01, 0, 0))
    part = Shot((1, 9), motion=motion).within(range(3, 6))
    np.testing.assert_array_equal(part.motion.root, motion.root[2:5])

    other = Actor("Bo", history=POSE.moved((2, 0, 0)), beats=(Beat("wave", (1, 9)),))
    assert Shot((1, 9), others=(other,)).within(range(1, 5)).others[0].beats[0].frames == (1, 4)
