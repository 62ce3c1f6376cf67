"""Arms are measured here against the ellipsoids themselves, and not as the solver sees them."""

from dataclasses import replace

import numpy as np
import pytest
from poses import stepping
from shapes import STOUT, depths, skin

from bodydouble.backend.pin.arms import Arms, cleared_take
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.pin.head import head_up
from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import smoothstep
from bodydouble.rigs.ik import reach
from bodydouble.rigs.motion import concatenate
from bodydouble.rigs.shape import Shape

FRAMES = 72
RISING = smoothstep(np.arange(FRAMES) / 30)[:, None]


def hands_to(places, weights=RISING):
    """Standing, while the left wrist goes to a place and the right one mirrors it."""
    motion = smpl.standing(STOUT, FRAMES)
    for wrist, side in zip(smpl.WRISTS, (1, -1), strict=True):
        start = motion.positions[:, wrist]
        motion = reach(motion, wrist, start + weights * (np.multiply(places, (side, 1, 1)) - start))
    return motion


def in_plans(motion, goals=(), kept=24):
    arms, past, pieces = Arms(motion.skeleton), motion.sample(np.zeros(4)), []
    arms.lead_in(past, is_made_up=True)
    for now in range(0, len(motion), kept):
        plan, asked = motion.sample(np.arange(now, now + 32)), [g.shifted(-now) for g in goals]
        pieces.append(arms.cleared(plan, now, asked)[:kept])
        past = concatenate([past, arms.undone(pieces[-1], now)])
    np.testing.assert_allclose(past.rotations[4:], motion.rotations, atol=1e-9)
    return concatenate(pieces)


def sharpest(motion):
    """The largest acceleration of an elbow or a wrist, in m/s2."""
    points = motion.positions[:, smpl.ELBOWS + smpl.WRISTS]
    return np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).max() * motion.fps**2


@pytest.mark.parametrize(
    "place", [(0.2, 0, 1.0), (0.1, -0.2, 1.72), (0.15, -0.1, 1.85)], ids=["hips", "face", "crown"]
)
def test_a_hand_that_would_go_in_comes_smoothly_to_rest_on_the_skin(place):
    motion = hands_to(place)
    cleared = in_plans(motion)

    assert depths(motion)[-1] > 0.05 and depths(cleared).max() < 0.015
    assert depths(cleared, ["left_wrist"])[-1] > -0.04
    assert sharpest(cleared) < sharpest(motion) + 10
    others = np.delete(np.arange(24), smpl.SHOULDERS + smpl.ELBOWS)
    np.testing.assert_array_equal(cleared.rotations[:, others], motion.rotations[:, others])


def test_hands_still_meet_in_a_clap():
    apart = 0.12 - 0.08 * np.cos(np.arange(FRAMES) * np.pi / 8)
    motion = hands_to(np.c_[apart, np.tile((-0.3, 1.2), (FRAMES, 1))])
    cleared = in_plans(motion)

    planned, made = (
        np.linalg.norm(np.subtract(*each.positions[32:, smpl.HANDS].swapaxes(0, 1)), axis=-1)
        for each in (motion, cleared)
    )
    assert depths(motion)[32:].max() > 0.05 and depths(cleared).max() < 0.015
    np.testing.assert_allclose(made[planned < 0.12], planned[planned < 0.12], atol=0.025)
    assert np.ptp(made) > 0.9 * np.ptp(planned)


@pytest.mark.parametrize("frame", [24, 40])
def test_a_wrist_stays_on_its_target(frame):
    motion, wrist = hands_to((0.3, -0.3, 1.2)), smpl.WRISTS[0]
    cleared = in_plans(motion, [Goal(wrist, frame, motion.positions[frame, wrist])])

    left, right = np.linalg.norm(cleared.positions - motion.positions, axis=-1)[frame, smpl.WRISTS]
    assert left < 0.001 and right > 0.03 and sharpest(cleared) < sharpest(motion) + 10


def test_spread_takes_hanging_arms_out_by_about_its_angle():
    def angle(spread):
        character = replace(smpl.SKELETON, shape=Shape(spread=spread))
        at = in_plans(smpl.standing(character, 24)).positions[-1]
        x, _, z = (at[smpl.ELBOWS] - at[smpl.SHOULDERS]).T
        return np.degrees(np.arctan2(x * [1, -1], -z))

    assert angle(0) == pytest.approx([10, 10], abs=0.1)
    assert angle(20) == pytest.approx([30, 30], abs=1.5)


def test_keys_and_targets_stay_and_only_what_lies_between_them_is_cleared():
    motion = hands_to((0.1, -0.1, 1.1), np.sin(np.linspace(0, np.pi, FRAMES))[:, None] ** 2)
    motion = replace(motion, rotations=motion.rotations.copy())
    motion.rotations[:, smpl.SHOULDERS] = (
        rot.about("Y", [-0.45, 0.45]) @ motion.rotations[:, smpl.SHOULDERS]
    )
    keys = tuple(Key(frame, motion[frame - 1 : frame]) for frame in (1, FRAMES))
    target = Target("right_wrist", 36, tuple(motion.positions[35, smpl.WRISTS[1]]))
    cleared = cleared_take(Shot((1, FRAMES), character=STOUT, keys=keys, targets=(target,)), motion)

    left = ["left_elbow", "left_wrist"]
    assert depths(motion, left).max() > 0.05 and depths(cleared, left).max() < 0.015
    np.testing.assert_allclose(cleared.rotations[[0, -1]], motion.rotations[[0, -1]], atol=1e-9)
    assert cleared.positions[35, smpl.WRISTS[1]] == pytest.approx(target.position, abs=0.001)


def test_a_hold_between_keys_that_have_the_hands_inside_is_left_alone():
    motion = hands_to((0.1, -0.1, 1.1))[-1:].sample(np.zeros(20))
    keys = tuple(Key(frame, motion[:1]) for frame in (1, 20))
    assert cleared_take(Shot((1, 20), character=STOUT, keys=keys), motion) is motion


def test_a_loop_still_closes():
    motion = stepping(31, 0, STOUT)
    cleared = cleared_take(Shot((1, 31), character=STOUT, loop=True), motion)
    assert depths(cleared).max() < 0.015 < depths(motion).max()
    np.testing.assert_allclose(cleared.rotations[0], cleared.rotations[-1], atol=1e-6)


def test_a_bow_stops_short_of_the_floor_and_lying_down_is_left_alone():
    standing = smpl.standing(STOUT, FRAMES)
    rotations = standing.rotations.copy()
    rotations[:, smpl.SPINE1] = rot.about("X", 2.9 * RISING[:, 0])
    bow = replace(standing, rotations=rotations)
    assert skin(bow, "head")[..., 2].min() < 0 < 0.15 < skin(head_up(bow), "head")[..., 2].min()
    np.testing.assert_allclose(head_up(bow).rotations[:5], bow.rotations[:5], atol=1e-9)

    rotations = standing.rotations.copy()
    rotations[:, smpl.PELVIS] = rot.about("X", -np.pi / 2)
    lying = replace(standing, root=standing.root * 0.1, rotations=rotations)
    np.testing.assert_allclose(head_up(lying).rotations, lying.rotations, atol=1e-9)
