"""Checks of what the legs and the whole body do on the spot. A side is 0 for the left."""

from collections.abc import Iterator

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import BoolArray, runs
from ....rigs.contacts import speeds
from .body import AHEAD, LEFT, UP, Body, length, swings


def _leaps(body: Body) -> Iterator[Body]:
    """Each flight that clears 10 cm from both feet together and lands, with its ends."""
    for start, stop in body.flights(0.02):
        if start > 2 and stop < len(body.lowest) and body.lowest[start:stop].max() > 0.1:
            leap = Body(body.motion[start - 3 : stop + 3])
            if abs(leap.stance[0, AHEAD]) < 0.3 and leap.soles[0].max() < 0.08:
                yield leap


def jumps_up(body: Body) -> bool:
    """A leap that lifts the pelvis over 1.05 m, and lands within 0.4 m facing the same way."""
    return any(
        leap.pelvis.max() > 1.05 and leap.strays < 0.4 and abs(leap.turn[-1]) < 60
        for leap in _leaps(body)
    )


def jumps_forward(body: Body) -> bool:
    """A leap that goes 0.5 m ahead."""
    return any(leap.velocity[AHEAD] * leap.seconds > 0.5 for leap in _leaps(body))


def jumps_turning(body: Body) -> bool:
    """A leap that turns 70 degrees."""
    return any(abs(leap.turn[-1]) > 70 for leap in _leaps(body))


def hops(body: Body) -> bool:
    """It leaves the ground twice from one foot, while the other stays up."""
    held = [spell for foot in body.soles.T for spell in runs(foot > 0.06)]
    below = (body.lowest[start:stop] for start, stop in held if stop - start > 0.8 * body.fps)
    return any(len(runs(foot > 0.025)) >= 2 and (foot < 0.02).mean() > 0.2 for foot in below)


def does_jumping_jacks(body: Body) -> bool:
    """Twice the arms go above the shoulders and come down, as the feet part and close."""
    raised = len(runs((body.arms[..., UP] > 0.15).all(axis=1)))
    return raised >= 2 and swings(body.stance[:, LEFT], 0.25) >= 3 and len(body.flights(0.02)) >= 2


def kicks(body: Body, side: int | None = None) -> bool:
    """A foot is over 0.5 m high with the leg out and not behind, just after moving at 2.5 m/s."""
    fast = speeds(body.motion.positions[:, smpl.ANKLES], body.fps) > 2.5
    thrown = np.any([np.roll(fast, frames, axis=0) for frames in range(6)], axis=0)
    out = (length(body.legs) > 0.65) & (body.legs[..., AHEAD] > -0.1)
    high = (body.heights[:, smpl.ANKLES] > 0.5) & (body.soles[:, ::-1] < 0.3)
    kicked = (thrown & out & high & (body.head > 1)[:, None]).any(axis=0)
    return kicked.any() if side is None else kicked[side] and not kicked[1 - side]


def _seated(body: Body) -> BoolArray:
    """At seat height with the knees and feet in front, and too upright to balance unaided."""
    knees = body.span(smpl.HIPS, smpl.KNEES)[..., AHEAD].mean(axis=1)
    in_front = (knees > 0.25) & (body.legs[..., AHEAD].mean(axis=1) > 0.17)
    return (body.pelvis > 0.35) & (body.pelvis < 0.75) & in_front & (np.abs(body.lean) < 35)


def _squatting(body: Body) -> BoolArray:
    """The pelvis is under 0.65 m and over the feet, which are down and side by side."""
    over = (np.abs(body.legs[..., AHEAD].mean(axis=1)) < 0.28) & (length(body.stance) < 0.8)
    level = (np.abs(body.stance[:, AHEAD]) < 0.5) & (body.soles.max(axis=1) < 0.06)
    return (body.pelvis < 0.65) & over & level & (body.head > body.pelvis + 0.15) & ~_seated(body)


def _recovers(body: Body, down: BoolArray) -> bool:
    """After the first of these frames, it is at some time standing tall."""
    tall = (body.pelvis > 0.85) & (body.head > 1.4)
    return bool(down.any() and tall[down.argmax() :].any())


def squats(body: Body) -> bool:
    """It squats and rises, without leaving the ground or the spot."""
    return _recovers(body, _squatting(body)) and not body.flights(0.05) and body.strays < 0.6


def crouches(body: Body) -> bool:
    """It squats for a second or more."""
    return body.longest(_squatting(body)) >= 1


def lunges(body: Body) -> bool:
    """For 0.3 s the feet are down and 0.65 m apart, and the pelvis is under 0.75 m."""
    wide = (length(body.stance) > 0.65) & (body.soles.max(axis=1) < 0.08)
    return body.longest(wide & (body.pelvis < 0.75) & (body.head > body.pelvis + 0.3)) >= 0.3


def sits(body: Body) -> bool:
    """It ends seated."""
    return bool(_seated(body.ending).all())


def rises(body: Body) -> bool:
    """It starts with the pelvis under 0.75 m, and ends standing tall."""
    end = body.ending
    return body.pelvis[0] < 0.75 and end.pelvis.min() > 0.85 and end.head.min() > 1.4


def picks_up(body: Body) -> bool:
    """A hand comes within 0.45 m of the floor, and the body straightens again."""
    return _recovers(body, body.heights[:, smpl.HANDS].min(axis=1) < 0.45)


def bows(body: Body) -> bool:
    """On the spot and with the hands off the floor, the trunk dips 35 degrees and comes back."""
    dipped = (body.lean > 35) & (body.pelvis > 0.78)
    clear = body.heights[:, smpl.HANDS].min() > 0.45 and not body.flights(0.04)
    return _recovers(body, dipped) and clear and body.strays < 0.6


def balances(body: Body) -> bool:
    """One foot is 10 cm up for 1.5 s, and the other is down."""
    sides = (body.soles.T, body.soles.T[::-1])
    return any(body.longest((up > 0.1) & (down < 0.03)) >= 1.5 for up, down in sides)


def lies(body: Body) -> bool:
    """It ends with the pelvis under 0.3 m and the head under 0.45 m."""
    return body.ending.pelvis.max() < 0.3 and body.ending.head.max() < 0.45


def dances(body: Body) -> bool:
    """Going nowhere, it keeps its feet busy, swings its hips, and moves its arms up and about."""
    going = body.settled
    feet = speeds(going.motion.positions[:, smpl.ANKLES], body.fps).max(axis=1) > 0.4
    arms = length(going.rate(going.arms)).max(axis=1).mean() > 0.5
    raised = np.percentile(going.arms[..., UP].max(axis=1), 75) > -0.3
    stays = bool(length(going.velocity) < 0.5 and np.median(going.head) > 1.2)
    return feet.mean() > 0.5 and arms and raised and stays and swings(going.turn, 20) >= 2
