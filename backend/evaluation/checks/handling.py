"""Checks of what the hands do with props, tools and the face."""

import numpy as np

from ....rigs import smpl
from .observed import AHEAD, LEFT, UP, Observed, length, swings


def touches_head(body: Observed) -> bool:
    """For 0.7 s a hand is slow and within 0.25 m of the mouth or the middle of the head."""
    to_head = length(body.span([smpl.HEAD], smpl.HANDS) - (0, 0, 0.06))
    near = (np.minimum(body.to_mouth, to_head) < 0.25) & (body.hand_speeds < 1)
    return body.longest(near) >= 0.7 and body.strays < 0.6


def drinks(body: Observed) -> bool:
    """One hand rests within 0.25 m of the mouth for half a second, while the other is low."""
    held = (body.to_mouth < 0.25) & (body.hand_speeds < 0.5) & (body.arms[:, ::-1, UP] < -0.2)
    return body.longest(held) >= 0.5 and body.stays


def takes_a_photo(body: Observed) -> bool:
    """For 1 s both hands are calm, up to 0.3 m above the shoulders and 0.4 m from the mouth."""
    up = (body.hands[..., UP] > 0) & (body.hands[..., UP] < 0.3)
    held = up & (body.to_mouth < 0.4) & (body.hand_speeds < 0.5)
    return body.longest(held.all(axis=1)) >= 1 and body.stays


def _studies(body: Observed, seconds: float) -> bool:
    """With the face 10 degrees down, a wrist is held up in front, below the shoulder."""
    height = body.arms[..., UP]
    held = (
        (body.arms[..., AHEAD] > 0.15) & (height > -0.3) & (height < 0) & (body.hand_speeds < 0.6)
    )
    return body.longest(held & (body.pitch < -10)[:, None]) >= seconds and body.stays


def checks_a_watch(body: Observed) -> bool:
    """It looks down at one raised wrist for 0.3 s, while the other hangs."""
    return _studies(body, 0.3) and body.arms[..., UP].max(axis=0).min() < -0.35


def uses_a_phone(body: Observed) -> bool:
    """It looks down at a raised wrist for 1.5 s."""
    return _studies(body, 1.5)


def holds_hands_out(body: Observed) -> bool:
    """For 1.5 s both hands are 0.2 m ahead, no higher than the shoulders, and off the lap."""
    over_hips = body.span(smpl.HIPS, smpl.HANDS)[..., UP]
    raised = (over_hips.min(axis=1) > 0.12) & (over_hips.max(axis=1) > 0.25)
    out = (body.hands[..., AHEAD] > 0.2) & (body.hands[..., UP] < 0.1) & (body.hand_speeds < 1.5)
    return body.longest(raised & out.all(axis=1)) >= 1.5 and body.strays < 0.3


def hugs_itself(body: Observed) -> bool:
    """For 1 s both wrists are drawn 0.1 m in, close before the chest."""
    arms = body.arms
    drawn = (arms[..., LEFT] * (1, -1) < -0.1) & (arms[..., AHEAD] < 0.2) & (arms[..., UP] > -0.3)
    return body.longest(drawn.all(axis=1)) >= 1 and body.stays


def knocks(body: Observed) -> bool:
    """One raised hand reverses 3 times at 0.25 m/s or more, while the other stays low."""
    for side in (0, 1):
        raised = (body.hands[:, side, UP] > -0.2) & (body.hands[:, 1 - side, UP] < -0.2)
        strokes = body.rate(body.hands[:, side])[raised & (body.hands[:, side, AHEAD] > 0.05)]
        if len(strokes) and max(swings(strokes[:, way], 0.5) for way in (AHEAD, UP)) >= 4:
            return body.stays
    return False


def works_a_handle(body: Observed) -> bool:
    """Facing 12 degrees down, with the hands low, both make 3 strokes of 0.1 m."""
    going = body.settled
    hands = body.span([smpl.PELVIS], smpl.HANDS)
    strokes = min(max(swings(way, 0.1) for way in hand.T) for hand in hands.swapaxes(0, 1))
    low = np.median(going.pitch) < -12 and np.median(going.arms[..., UP]) < -0.1
    return bool(strokes >= 3 and low and length(going.velocity) < 0.4 and going.pelvis.min() > 0.65)


def chops(body: Observed) -> bool:
    """A hand comes from 0.15 m above its shoulder to 0.25 m below, at 2.5 m/s, facing one way."""
    height = body.hands[..., UP]
    fell = (
        (np.maximum.accumulate(height) > 0.15) & (height < -0.25) & (body.hands[..., AHEAD] > 0.1)
    )
    struck = fell.any(axis=0) & (body.rate(height).min(axis=0) < -2.5)
    return bool(struck.any() and np.ptp(body.lean) > 20 and np.ptp(body.turn) < 60 and body.stays)


def drums(body: Observed) -> bool:
    """Held out in front, each hand beats up and down by 3 cm, 6 times."""
    hands = body.settled.hands
    out = (np.median(hands[..., AHEAD], axis=0) > 0.15).all() and np.median(hands[..., UP]) > -0.35
    return out and min(swings(hand, 0.03) for hand in hands[..., UP].T) >= 6 and body.strays < 0.3


def plays_a_violin(body: Observed) -> bool:
    """For 1.5 s both wrists are near shoulder height; one is steady as the other bows by 6 cm."""
    up = ((np.abs(body.arms[..., UP] + 0.03) < 0.17) & (body.arms[..., AHEAD] > 0.05)).all(axis=1)
    if body.longest(up) < 1.5:
        return False
    slow, fast = np.sort(np.median(body.hand_speeds[up], axis=0))
    return fast > max(0.12, 2 * slow) and swings(body.hand_gap[up], 0.04) >= 2 and body.stays
