"""Checks of what the arms signal. A side is 0 for the left and 1 for the right."""

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import FloatArray
from .observed import AHEAD, LEFT, UP, Observed, either, length, swings


def waves(body: Observed, side: int | None = None) -> bool:
    """One hand is up by its shoulder for 0.6 s and swings 3 cm 3 times; the other stays low."""
    low = np.percentile(body.hands[..., UP], 85, axis=0) < -0.2
    return any(_waving(body, own) and low[1 - own] for own in either(side)) and body.stays


def _strokes(path: FloatArray, least: float) -> int:
    """The swings of a path along the line on which it moves most."""
    along = np.linalg.svd(np.diff(path, axis=0), full_matrices=False)[2][0]
    return swings(path @ along, least)


def _waving(body: Observed, side: int) -> bool:
    raised = body.hands[body.hands[:, side, UP] > -0.05, side]
    return len(raised) >= 0.6 * body.fps and _strokes(raised[:, :UP], 0.03) >= 3


def waves_both_arms(body: Observed) -> bool:
    """While both hands are above the shoulders, the gap between them swings 0.15 m 3 times."""
    raised = (body.hands[..., UP] > 0).all(axis=1)
    sways = raised.any() and swings(body.hand_gap[raised], 0.15) >= 3
    return sways and _waving(body, 0) and _waving(body, 1) and body.stays


def claps(body: Observed) -> bool:
    """Held up in front, the hands meet within 0.15 m and their gap swings 5 cm 5 times."""
    gap = body.hand_gap[((body.hands[..., AHEAD] > 0.1) & (body.hands[..., UP] > -0.4)).all(axis=1)]
    meet = len(gap) > 0 and np.percentile(gap, 10) < 0.15
    return meet and swings(gap, 0.05) >= 5 and body.stays


def points(body: Observed, side: int | None = None) -> bool:
    """For 0.2 s one wrist is calm and 0.42 m out, near level, while the other is 0.15 m lower."""
    height = body.arms[..., UP]
    out = (length(body.arms[..., :UP]) > 0.42) & (height > height[:, ::-1] + 0.15)
    held = out & (body.hand_speeds < 1)
    return body.longest(held[:, either(side)]) >= 0.2 and body.stays


def offers_a_hand(body: Observed) -> bool:
    """For 0.3 s one wrist is 0.3 m ahead, 0.1 m past the other and at chest or waist height."""
    ahead, height = body.arms[..., AHEAD], body.arms[..., UP]
    out = (ahead > 0.28) & (ahead > ahead[:, ::-1] + 0.1) & (height < 0.05) & (height > -0.42)
    calm = body.hand_speeds.max() < 3.5 and height.max() < 0.1
    return body.longest(out) >= 0.3 and calm and body.strays < 1.2 and body.upright


def beckons(body: Observed) -> bool:
    """A hand that is held up in front goes to and fro by 8 cm, 4 times."""
    for hand in body.hands.swapaxes(0, 1):
        ahead = hand[(hand[:, UP] > -0.25) & (hand[:, AHEAD] > 0), AHEAD]
        if len(ahead) and swings(ahead, 0.08) >= 4:
            return body.stays and body.hand_speeds.max() < 3 and body.soles.max() < 0.1
    return False


def raises_a_hand(body: Observed, side: int | None = None) -> bool:
    """For 0.7 s one wrist is 0.2 m above its shoulder and the other is below."""
    height = body.arms[..., UP]
    alone = (height > 0.2) & (height[:, ::-1] < -0.1)
    return body.longest(alone[:, either(side)]) >= 0.7 and body.stays


def raises_arms(body: Observed) -> bool:
    """For 0.2 s both wrists are 0.1 m above the shoulders."""
    return (
        body.longest((body.arms[..., UP] > 0.1).all(axis=1)) >= 0.2
        and body.strays < 1
        and body.ending.upright
    )


def reaches_high(body: Observed) -> bool:
    """For 0.2 s a hand is 0.25 m above its shoulder, in front, and moves at under 1.2 m/s."""
    high = (body.hands[..., UP] > 0.25) & (body.hands[..., AHEAD] > 0.1)
    return body.longest(high & (body.hand_speeds < 1.2)) >= 0.2 and body.stays


def cheers(body: Observed) -> bool:
    """A hand is flung at 1.5 m/s to 0.2 m above its shoulder."""
    flung = (body.hands[..., UP].max(axis=0) > 0.2) & (
        body.rate(body.hands)[..., UP].max(axis=0) > 1.5
    )
    return flung.any() and body.stays


def flaps(body: Observed) -> bool:
    """Both elbows beat up and down together by 0.1 m, 3 times."""
    elbows = body.span(smpl.SHOULDERS, smpl.ELBOWS)
    wings = (np.median(elbows[..., AHEAD], axis=0) < 0.12).all()
    return (
        wings
        and min(swings(edge(elbows[..., UP], axis=1), 0.1) for edge in (np.min, np.max)) >= 3
        and body.settled.upright
    )


def shrugs(body: Observed) -> bool:
    """On the spot, with the wrists below them, both shoulders lift 1.5 cm and drop."""
    chest = body.motion.world_rotations[:, smpl.SPINE3, :, UP]
    at = body.motion.positions
    lift = np.einsum("fsi,fi->fs", at[:, smpl.SHOULDERS] - at[:, [smpl.SPINE3]], chest).min(axis=1)
    low = body.arms[..., UP].max() < 0.05
    return bool(swings(lift, 0.015) >= 2 and low and body.strays < 0.2 and np.ptp(body.lean) < 20)


def crosses_arms(body: Observed) -> bool:
    """For 1 s the hands rest below the shoulders, each past the other."""
    crossed = body.span(smpl.HANDS[1:], smpl.HANDS[:1])[:, 0, LEFT] < -0.05
    resting = (
        (body.hands[..., UP] > -0.38) & (body.hands[..., UP] < 0) & (body.hand_speeds < 0.4)
    ).all(axis=1)
    return body.longest(crossed & resting) >= 1 and body.stays


def has_hands_on_hips(body: Observed) -> bool:
    """For 1 s both wrists are by the waist, with the elbows 8 cm farther out."""
    wrists = body.span(smpl.HIPS, smpl.WRISTS)
    winged = body.span(smpl.WRISTS, smpl.ELBOWS)[..., LEFT] * (1, -1) > 0.08
    placed = (
        (wrists[..., UP] > 0.05) & (length(wrists) < 0.33) & (np.abs(wrists[..., AHEAD]) < 0.16)
    )
    return body.longest((placed & winged).all(axis=1)) >= 1 and body.stays


def gesticulates(body: Observed) -> bool:
    """Within 0.6 m, a hand is off the lap and moving, at over 0.15 m/s, for 40% of the time."""
    going = body.settled
    busy = ((going.hands[..., UP] > -0.42) & (going.hand_speeds > 0.15)).any(axis=1)
    below = np.median(going.hands[..., UP]) < 0.1 and np.median(going.to_mouth.max(axis=1)) > 0.3
    steady = np.ptp(going.head) < 0.12 and np.ptp(going.turn) < 60
    return busy.mean() > 0.4 and below and steady and going.strays < 0.6


def argues(body: Observed) -> bool:
    """Over quiet feet, a hand is at chest height and over 0.6 m/s for 30% of the time."""
    going = body.settled
    heated = ((np.abs(going.hands[..., UP]) < 0.3) & (going.hand_speeds > 0.6)).any(axis=1)
    steady = np.ptp(going.head) < 0.12 and going.soles.max() < 0.15
    return heated.mean() > 0.3 and steady and body.stays
