"""Parting the ways of walkers."""

import numpy as np
import pytest

from bodydouble.backend.steering.crowd import FRAMES, crowd_of
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


def ways(starts, ends, floors=(0, 0, 0, 0, 0, 0)):
    """What each takes, once all have said twice that they will go straight there in 4 s."""
    bodies = [smpl.standing().moved((*at, z)) for at, z in zip(starts, floors, strict=False)]
    crowd = list(crowd_of(dict(zip("abcdef", bodies, strict=False))).values())
    meant = np.linspace(starts, ends, len(FRAMES), axis=1)
    for _ in range(2):
        taken = [c.round(0, b, m, [119]) for c, b, m in zip(crowd, bodies, meant, strict=True)]
    return taken


def test_walkers_who_meet_head_on_each_keep_right():
    south, north = ways([(0, 2), (0, -2)], [(0, -2), (0, 2)])
    assert np.linalg.norm(south - north, axis=1).min() > 1
    # One who faces -Y has -X on the right.
    assert [south[60, 0], north[60, 0]] == pytest.approx([-0.56, 0.56], abs=0.1)
    assert south[-1] == pytest.approx([0, -2], abs=0.15)


def test_six_who_would_meet_in_the_middle_all_keep_apart():
    starts = 2.5 * rot.forward(np.arange(6) * np.pi / 3)[:, :2]
    taken = np.array(ways(starts, -starts))
    apart = np.linalg.norm(taken[:, None] - taken, axis=-1).min(axis=-1)
    assert apart[~np.eye(6, dtype=bool)].min() > 0.9


def test_no_one_veers_beside_a_companion_on_the_way_up_to_someone_or_on_another_storey():
    assert ways([(0, 0), (0.7, 0)], [(0, -4), (0.7, -4)]) == [None, None]
    assert ways([(0, 0), (0, -4)], [(0, -3.4), (0, -4)]) == [None, None]
    assert ways([(0, 2), (0, -2)], [(0, -2), (0, 2)], (0, 3)) == [None, None]
