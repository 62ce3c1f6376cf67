"""Checks of how low the body is, and of keeping still."""

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import BoolArray
from ....rigs.contacts import speeds
from .observed import AHEAD, UP, Observed, length, swings


def _seated(body: Observed) -> BoolArray:
    """At seat height with the knees and feet in front, and too upright to balance unaided."""
    knees = body.span(smpl.HIPS, smpl.KNEES)[..., AHEAD].mean(axis=1)
    in_front = (knees > 0.25) & (body.legs[..., AHEAD].mean(axis=1) > 0.17)
    return (body.pelvis > 0.35) & (body.pelvis < 0.75) & in_front & (np.abs(body.lean) < 35)


def _squatting(body: Observed) -> BoolArray:
    """The pelvis is under 0.65 m and over the feet, which are down and side by side."""
    over = (np.abs(body.legs[..., AHEAD].mean(axis=1)) < 0.28) & (length(body.stance) < 0.8)
    level = (np.abs(body.stance[:, AHEAD]) < 0.5) & (body.soles.max(axis=1) < 0.06)
    return (body.pelvis < 0.65) & over & level & (body.head > body.pelvis + 0.15) & ~_seated(body)


def _recovers(body: Observed, down: BoolArray) -> bool:
    """After the first of these frames, it is at some time standing tall."""
    tall = (body.pelvis > 0.85) & (body.head > 1.4)
    return bool(down.any() and tall[down.argmax() :].any())


def _still(body: Observed) -> bool:
    """Once settled it keeps within 20 cm, and no joint is usually over 0.25 m/s."""
    still = body.settled
    fastest = np.median(speeds(still.motion.positions, body.fps).max(axis=1))
    return still.strays < 0.2 and fastest < 0.25


def stands(body: Observed) -> bool:
    """It is still and tall, and its wrists stay 0.25 m below the shoulders."""
    still = body.settled
    hanging = still.arms[..., UP].max() < -0.25
    return _still(body) and hanging and still.pelvis.min() > 0.85 and still.upright


def sits_still(body: Observed) -> bool:
    """It is still, and seated throughout."""
    return bool(_still(body) and _seated(body).all())


def lies_still(body: Observed) -> bool:
    """It is still, and ends lying."""
    return _still(body) and lies(body)


def sits(body: Observed) -> bool:
    """It ends seated."""
    return bool(_seated(body.ending).all())


def crosses_legs(body: Observed) -> bool:
    """For 1 s at seat height, one knee is 6 cm above the other."""
    knees = body.span(smpl.KNEES[1:], smpl.KNEES[:1])[:, 0]
    crossed = np.abs(knees[:, UP]) > 0.06
    return body.longest(crossed & _seated(body)) >= 1


def rises(body: Observed) -> bool:
    """It starts with the pelvis under 0.75 m, and ends standing tall."""
    end = body.ending
    return body.pelvis[0] < 0.75 and end.pelvis.min() > 0.85 and end.head.min() > 1.4


def lies(body: Observed) -> bool:
    """It ends with the pelvis under 0.3 m and the head under 0.45 m."""
    return body.ending.pelvis.max() < 0.3 and body.ending.head.max() < 0.45


def squats(body: Observed) -> bool:
    """It squats and rises, without leaving the ground or the spot."""
    return _recovers(body, _squatting(body)) and not body.flights(0.05) and body.strays < 0.6


def crouches(body: Observed) -> bool:
    """It squats for a second or more."""
    return body.longest(_squatting(body)) >= 1


def kneels(body: Observed) -> bool:
    """For 1 s a knee is within 0.15 m of the floor, with the head over 0.75 m."""
    down = body.heights[:, smpl.KNEES].min(axis=1) < 0.15
    return body.longest(down & (body.head > 0.75) & (body.pelvis > 0.3)) >= 1


def picks_up(body: Observed) -> bool:
    """A hand comes within 0.45 m of the floor, and the body straightens again."""
    return _recovers(body, body.heights[:, smpl.HANDS].min(axis=1) < 0.45)


def bows(body: Observed) -> bool:
    """On the spot and with the hands off the floor, the trunk dips 35 degrees and comes back."""
    dipped = (body.lean > 35) & (body.pelvis > 0.78)
    clear = body.heights[:, smpl.HANDS].min() > 0.45 and not body.flights(0.04)
    return _recovers(body, dipped) and clear and body.strays < 0.6


def folds(body: Observed) -> bool:
    """On the spot, with the pelvis over 0.75 m, the trunk bends 70 degrees for 0.3 s."""
    folded = (body.lean > 70) & (body.pelvis > 0.75) & (body.soles.max(axis=1) < 0.08)
    return body.longest(folded) >= 0.3 and body.strays < 0.6


def ducks(body: Observed) -> bool:
    """On its feet and within 1 m, the head drops 0.18 m, at 0.6 m/s or more."""
    drop = (np.maximum.accumulate(body.head) - body.head).max()
    quick = body.rate(body.head).min() < -0.6
    clear = body.head.min() > 0.6 and body.heights[:, smpl.HANDS].min() > 0.3
    grounded = body.soles.max() < 0.25 and not body.flights(0.05)
    return drop > 0.18 and quick and clear and grounded and body.strays < 1


def doubles_over(body: Observed) -> bool:
    """Within 1 m, the trunk snaps 12 degrees forward at 80 degrees a second, and the head drops."""
    bent = (body.lean - np.minimum.accumulate(body.lean)).max() > 12 and np.ptp(body.head) > 0.05
    low = body.arms[..., UP].max() < -0.05 and body.soles.max() < 0.2
    return (
        bent
        and low
        and body.rate(body.lean).max() > 80
        and body.strays < 1
        and body.pelvis.min() > 0.6
    )


def cowers(body: Observed) -> bool:
    """For 1 s it hunches 8 degrees with both hands within 0.35 m of the mouth."""
    covered = (body.to_mouth < 0.35).all(axis=1)
    return body.longest(covered & (body.lean > 8) & (body.head > 0.6)) >= 1 and body.strays < 1


def laughs(body: Observed) -> bool:
    """On the spot, the trunk rocks 4 degrees 3 times and the face tips through 20."""
    rocks = swings(body.lean, 4) >= 3 and np.ptp(body.pitch) > 20
    return bool(rocks and body.strays < 0.6 and body.pelvis.min() > 0.8 and body.soles.max() < 0.15)
