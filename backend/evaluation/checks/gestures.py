"""Checks of what the arms, trunk and head do. A side is 0 for the left and 1 for the right."""

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, runs
from .body import AHEAD, LEFT, UP, Body, length, swings


def _stays(body: Body) -> bool:
    return body.settled.strays < 0.6 and body.settled.upright


def punches(body: Body, side: int | None = None) -> bool:
    """One fist goes from near the shoulder to 0.4 m out at its height, at over 1 m/s.

    With a side, that fist does so more often than the other.
    """
    reach = length(body.arms)
    level = (np.abs(body.arms[..., UP]) < 0.2) & (body.arms[..., AHEAD] > 0.2)
    alone = body.arms[..., AHEAD] > body.arms[:, ::-1, AHEAD] + 0.1
    thrown = level & alone & (reach > 0.4) & (body.rate(reach) > 1)
    blows = [len(runs(fist)) for fist in thrown.T]
    landed = sum(blows) > 0 if side is None else blows[side] > blows[1 - side]
    return landed and body.settled.upright and bool(length(body.velocity) < 0.7)


def waves(body: Body, side: int | None = None) -> bool:
    """One hand is above its shoulder for a second and swings 4 times; the other stays low."""
    hands = body.span(smpl.SHOULDERS, smpl.HANDS)
    for own in (0, 1) if side is None else (side,):
        raised = hands[hands[:, own, UP] > 0, own, :UP]
        if len(raised) >= body.fps and np.median(hands[:, 1 - own, UP]) < -0.2:
            along = np.linalg.svd(np.diff(raised, axis=0), full_matrices=False)[2][0]
            if swings(raised @ along, 0.05) >= 4:
                return _stays(body)
    return False


def reaches_up(body: Body) -> bool:
    """Both wrists are above the head for half a second, with the feet down."""
    above = (body.heights[:, smpl.WRISTS] > body.head[:, None]).all(axis=1)
    return body.longest(above & (body.lowest < 0.03)) >= 0.5 and _stays(body)


def drinks(body: Body) -> bool:
    """One hand rests within 0.25 m of the mouth for half a second, while the other is low."""
    mouth = body.motion.positions[:, smpl.HEAD] + 0.1 * body.gaze
    near = length(body.motion.positions[:, smpl.HANDS] - mouth[:, None]) < 0.25
    held = near & (length(body.rate(body.arms)) < 0.5) & (body.arms[:, ::-1, UP] < -0.2)
    return max(map(body.longest, held.T)) >= 0.5 and _stays(body)


def throws(body: Body) -> bool:
    """A hand is drawn up and back, then passes 3.5 m/s above the shoulder and ends in front."""
    soon = round(0.5 * body.fps)
    speed = length(body.rate(body.motion.positions[:, smpl.HANDS]))
    high = body.arms[..., UP] > 0
    for frame, side in np.argwhere(high & (speed > 3.5) & (speed > speed[:, ::-1] + 1.5)).tolist():
        before, after = body.arms[max(frame - soon, 0) : frame + 1], body.arms[frame : frame + soon]
        drawn = (before[:, side, AHEAD] < 0.05) & (before[:, side, UP] > 0)
        if drawn.any() and after[:, side, AHEAD].max() > 0.3:
            return not body.flights(0.1)
    return False


def swings_a_club(body: Body) -> bool:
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


def dribbles(body: Body) -> bool:
    """A hand on a bent arm, below the shoulder, pumps by 8 cm 6 times, twice the other's."""
    pumps = [swings(arm[:, UP], 0.08) for arm in body.arms.swapaxes(0, 1)]
    arm = body.arms[:, int(np.argmax(pumps))]
    placed = np.percentile(arm[:, UP], 90) < -0.08 and np.median(arm[:, UP]) > -0.44
    return max(pumps) >= max(6, 2 * min(pumps)) and placed


def _both_ways(vectors: FloatArray, degrees: float) -> bool:
    """World vectors swing this far over the ground, and as far back."""
    return swings(np.degrees(np.unwrap(rot.bearing(vectors))), degrees) >= 2


def twists(body: Body) -> bool:
    """The shoulders swing through 70 degrees and back, over feet that stay put."""
    at = body.settled.motion.positions
    planted = length(at[:, smpl.TOES] - at[0, smpl.TOES]).max() < 0.25
    across = (
        body.motion.positions[:, smpl.SHOULDERS[0]] - body.motion.positions[:, smpl.SHOULDERS[1]]
    )
    return _both_ways(across, 70) and planted and _stays(body)


def looks_around(body: Body) -> bool:
    """The face swings through 50 degrees and back, and by 30 of them against the hips."""
    own = body.own(body.gaze[:, None])[:, 0]
    neck = np.degrees(np.arctan2(own[:, LEFT], own[:, AHEAD]))
    return _both_ways(body.gaze, 50) and swings(neck, 30) >= 2 and body.upright
