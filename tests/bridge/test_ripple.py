"""Retiming one beat of a shot."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from bodydouble.bridge.directions import Push
from bodydouble.bridge.looks import Look
from bodydouble.bridge.ripple import retimed
from bodydouble.bridge.shot import Beat, Shot, Target

SHOT = Shot(
    (1, 90),
    beats=(
        *(Beat("walk", (first, first + 29)) for first in (1, 31, 61)),
        Beat("wave", (31, 60), parts=("left_arm",)),
    ),
    targets=tuple(Target("pelvis", frame, (frame, 0, None)) for frame in (30, 60, 75)),
    looks=(Look((46, 70), (0, 0, 1)),),
    pushes=(Push("pelvis", 80, (1, 0, 0)),),
)


def test_a_longer_beat_moves_what_follows_and_spreads_what_is_within_it():
    shot = retimed(SHOT, 1, 60)
    assert [beat.frames for beat in shot.beats] == [(1, 30), (31, 90), (91, 120), (31, 90)]
    assert [each.frame for each in (*shot.targets, *shot.pushes)] == [30, 90, 105, 110]
    assert (shot.looks[0].frames, shot.frames) == ((61, 100), (1, 120))


def test_a_layer_moves_nothing():
    shot = retimed(SHOT, 3, 70)
    assert (shot.beats[:3], shot.targets) == (SHOT.beats[:3], SHOT.targets)
    assert (shot.beats[3].frames, shot.frames) == ((31, 100), (1, 100))


@given(st.integers(0, 2), st.integers(1, 200))
def test_beats_that_touched_still_do(beat, frames):
    shot = retimed(SHOT, beat, frames)
    assert shot.frame_count == 60 + frames
    assert all(a.frames[1] + 1 == b.frames[0] for a, b in pairwise(shot.beats[:3]))
