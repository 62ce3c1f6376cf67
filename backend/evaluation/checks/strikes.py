"""Checks of blows, throws, swings and weapons. A side is 0 for the left and 1 for the right."""

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import runs
from .observed import AHEAD, UP, Observed, either, length


def punches(body: Observed, side: int | None = None) -> bool:
    """A fist at shoulder height shoots 0.4 m out at 1 m/s, or swings at 3 m/s as the other guards.

    With a side, that fist does so more often than the other.
    """
    reach = length(body.arms)
    level = np.abs(body.arms[..., UP]) < 0.2
    alone = body.arms[..., AHEAD] > body.arms[:, ::-1, AHEAD] + 0.1
    straight = alone & (body.arms[..., AHEAD] > 0.2) & (reach > 0.4) & (body.rate(reach) > 1)
    guarded = (body.to_mouth[:, ::-1] < 0.35) & (body.hand_speeds > 2 * body.hand_speeds[:, ::-1])
    swung = guarded & (body.hand_speeds > 3) & (body.arms[..., AHEAD] > 0.1)
    blows = [len(runs(fist)) for fist in (level & (straight | swung)).T]
    landed = sum(blows) > 0 if side is None else blows[side] > blows[1 - side]
    return landed and body.settled.upright and bool(length(body.velocity) < 0.7)


def throws(body: Observed, side: int | None = None) -> bool:
    """A hand is drawn up and back, then passes 3.5 m/s above the shoulder and ends in front."""
    soon = round(0.5 * body.fps)
    speed = length(body.rate(body.motion.positions[:, smpl.HANDS]))
    high = body.arms[..., UP] > 0
    for frame, own in np.argwhere(high & (speed > 3.5) & (speed > speed[:, ::-1] + 1.5)).tolist():
        before, after = body.arms[max(frame - soon, 0) : frame + 1], body.arms[frame : frame + soon]
        drawn = (before[:, own, AHEAD] < 0.05) & (before[:, own, UP] > 0)
        if own in either(side) and drawn.any() and after[:, own, AHEAD].max() > 0.3:
            return not body.flights(0.1)
    return False


def swings_a_club(body: Observed) -> bool:
    """The hands, together, go from over one shoulder past the hips and up on the other side."""
    together = length(body.span(smpl.WRISTS[:1], smpl.WRISTS[1:])[:, 0]) < 0.25
    grip = body.motion.positions[:, smpl.WRISTS].mean(axis=1)
    aside = (grip - body.motion.root) @ rot.rotate(
        rot.about("Z", body.motion.headings[0]), (1, 0, 0)
    )
    high = together & (body.arms[..., UP].mean(axis=1) > -0.05)
    through = together & (grip[:, UP] < 1.05) & (length(body.rate(grip)) > 2)
    return any(
        (high & (way * aside > 0.1))[:frame].any() and (high & (way * aside < -0.1))[frame:].any()
        for frame in np.flatnonzero(through)
        for way in (1, -1)
    )


def guards(body: Observed) -> bool:
    """For 0.5 s both fists are in front at shoulder height, apart, within 0.45 m of the mouth."""
    level = (body.hands[..., UP] > -0.15) & (body.hands[..., UP] < 0.25)
    up = level & (body.to_mouth < 0.45) & (body.arms[..., AHEAD] > 0.1)
    return body.longest(up.all(axis=1) & (body.hand_gap > 0.15)) >= 0.5 and body.stays


def aims(body: Observed) -> bool:
    """For 0.7 s a wrist is steady, level with its shoulder and 0.4 m out in front."""
    out = (body.arms[..., AHEAD] > 0.4) & (np.abs(body.arms[..., UP]) < 0.15)
    return body.longest(out & (body.hand_speeds < 0.8)) >= 0.7 and body.stays


def draws_a_bow(body: Observed) -> bool:
    """At shoulder height, one wrist is 0.42 m out while the other is drawn in to 0.35 m."""
    out = (length(body.arms) > 0.42) & (body.arms[..., UP] > -0.15)
    drawn = (length(body.arms) < 0.35) & (body.arms[..., UP] > -0.1)
    return (out & drawn[:, ::-1] & (body.hand_gap > 0.5)[:, None]).any() and body.strays < 0.6


def slashes(body: Observed) -> bool:
    """A hand falls 0.3 m from above its shoulder, and sweeps at 1.5 m/s at arm's length."""
    height = body.hands[..., UP]
    fallen = np.maximum.accumulate(height) - height
    cuts = (length(body.hands) > 0.45) & (body.hands[..., AHEAD] > 0.3) & (body.hand_speeds > 1.5)
    swept = (fallen.max(axis=0) > 0.3) & (height.max(axis=0) > -0.02) & cuts.any(axis=0)
    return swept.any() and body.strays < 2 and body.head.min() > 1


def casts(body: Observed) -> bool:
    """A hand is thrust at 1.5 m/s to 0.45 m out at shoulder height, within 0.7 m of its start."""
    level = (np.abs(body.hands[..., UP]) < 0.25) & (body.hands[..., AHEAD] > 0.2)
    out = level & (length(body.hands[..., :UP]) > 0.45)
    thrust = out.any(axis=0) & (body.hand_speeds.max(axis=0) > 1.5)
    return thrust.any() and body.strays < 0.7 and not body.flights(0.1)


def swings_a_bat(body: Observed) -> bool:
    """The hands, within 0.25 m and above the hips, sweep level at 3.5 m/s as the hips turn 50."""
    grip = body.motion.positions[:, smpl.HANDS].mean(axis=1)
    swept = (body.hand_gap < 0.25) & (grip[:, UP] > 0.9) & (length(body.rate(grip)[:, :UP]) > 3.5)
    return swept.any() and np.ptp(body.turn) > 50 and body.strays < 1 and body.upright
