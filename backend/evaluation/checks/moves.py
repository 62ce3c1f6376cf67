"""Checks of what the legs and the whole body do on the spot. A side is 0 for the left."""

from collections.abc import Iterator

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import BoolArray, runs
from ....rigs.contacts import speeds
from .observed import AHEAD, LEFT, UP, Observed, length, swings


def _leaps(body: Observed) -> Iterator[Observed]:
    """Each flight that clears 10 cm from both feet together and lands, with its ends."""
    for start, stop in body.flights(0.02):
        if start > 2 and stop < len(body.lowest) and body.lowest[start:stop].max() > 0.1:
            leap = Observed(body.motion[start - 3 : stop + 3])
            if abs(leap.stance[0, AHEAD]) < 0.3 and leap.soles[0].max() < 0.08:
                yield leap


def jumps_up(body: Observed) -> bool:
    """A leap that lifts the pelvis over 1.05 m, and lands within 0.4 m facing the same way."""
    return any(
        leap.pelvis.max() > 1.05 and leap.strays < 0.4 and abs(leap.turn[-1]) < 60
        for leap in _leaps(body)
    )


def jumps_forward(body: Observed) -> bool:
    """A flight that clears 8 cm goes 0.35 m ahead, and the body does not run on."""
    flights = [Observed(body.motion[max(a - 3, 0) : b + 3]) for a, b in body.flights(0.02)]
    far = [
        leap.lowest.max() > 0.08 and leap.velocity[AHEAD] * leap.seconds > 0.35 for leap in flights
    ]
    return bool(any(far) and length(body.ending.velocity) < 1.5 and body.head.min() > 0.8)


def hops(body: Observed) -> bool:
    """It leaves the ground from one foot, while the other stays up for 0.8 s."""
    held = [spell for foot in body.soles.T for spell in runs(foot > 0.06)]
    below = (body.lowest[start:stop] for start, stop in held if stop - start > 0.8 * body.fps)
    return any(foot.max() > 0.04 and (foot < 0.02).mean() > 0.2 for foot in below) and body.upright


def does_jumping_jacks(body: Observed) -> bool:
    """Twice the arms go above the shoulders and come down, as the feet part and close."""
    raised = len(runs((body.arms[..., UP] > 0.15).all(axis=1)))
    return raised >= 2 and swings(body.stance[:, LEFT], 0.25) >= 3 and len(body.flights(0.02)) >= 2


def kicks(body: Observed, side: int | None = None) -> bool:
    """A foot is over 0.5 m high with the leg out and not behind, just after moving at 2.5 m/s."""
    fast = speeds(body.motion.positions[:, smpl.ANKLES], body.fps) > 2.5
    thrown = np.any([np.roll(fast, frames, axis=0) for frames in range(6)], axis=0)
    out = (length(body.legs) > 0.65) & (body.legs[..., AHEAD] > -0.1)
    high = (body.heights[:, smpl.ANKLES] > 0.5) & (body.soles[:, ::-1] < 0.3)
    kicked = (thrown & out & high & (body.head > 1)[:, None]).any(axis=0)
    return kicked.any() if side is None else kicked[side] and not kicked[1 - side]


def balances(body: Observed) -> bool:
    """One foot is 10 cm up for 1.5 s, and the other is down."""
    sides = (body.soles.T, body.soles.T[::-1])
    return any(body.longest((up > 0.1) & (down < 0.03)) >= 1.5 for up, down in sides)


def dances(body: Observed) -> bool:
    """Going nowhere, it keeps hips and arms moving, bobs 2 cm 3 times, and twists or steps."""
    going = body.settled
    feet = speeds(going.motion.positions[:, smpl.ANKLES], body.fps).max(axis=1) > 0.4
    hips = np.median(speeds(going.motion.root, body.fps)) > 0.1 and swings(going.pelvis, 0.02) >= 3
    arms = np.median(going.hand_speeds.max(axis=1)) > 0.25
    stays = length(going.velocity) < 0.4 and going.upright and np.median(going.lean) < 25
    return bool(hips and arms and stays and (swings(going.turn, 10) >= 3 or feet.mean() > 0.5))


def bounces(body: Observed) -> bool:
    """On the spot, both feet leave the ground together 3 times, by 3 cm."""
    level = np.abs(body.soles[:, 0] - body.soles[:, 1]) < 0.08
    jumps = sum(level[start:stop].all() for start, stop in body.flights(0.03))
    return bool(jumps >= 3 and body.stays)


def kicks_a_ball(body: Observed) -> bool:
    """One foot swings through at 5 m/s to 0.5 m ahead and 0.2 m high, and it does not run on."""
    fast = speeds(body.motion.positions[:, smpl.ANKLES], body.fps) > 5
    swung = np.any([np.roll(fast, frames, axis=0) for frames in range(8)], axis=0)
    through = (body.legs[..., AHEAD] > 0.5) & (body.heights[:, smpl.ANKLES] > 0.2)
    kicks = sum(len(runs(foot)) for foot in (swung & through).T)
    return 1 <= kicks <= 3 and body.upright


def spins(body: Observed) -> bool:
    """Upright and within 1.5 m, it turns 270 degrees in 1.5 s."""
    apart = round(1.5 * body.fps)
    turned = np.abs(body.turn[apart:] - body.turn[:-apart]) > 270
    return turned.any() and body.strays < 1.5 and body.upright


def _inverted(body: Observed) -> BoolArray:
    return body.head < body.pelvis - 0.25


def cartwheels(body: Observed) -> bool:
    """Upside down with a hand on the floor, the feet are over 1 m high and 0.6 m apart."""
    propped = body.heights[:, smpl.HANDS].min(axis=1) < 0.2
    wheeling = (body.heights[:, smpl.ANKLES].min(axis=1) > 1) & (length(body.stance) > 0.6)
    return (_inverted(body) & propped & wheeling).any() and body.ending.upright


def flips(body: Observed) -> bool:
    """It is upside down in the air with the pelvis over 0.9 m, and ends on its feet."""
    flying = _inverted(body) & (body.lowest > 0.05) & (body.pelvis > 0.9)
    return bool(flying.any() and body.ending.pelvis.min() > 0.6)


def rolls(body: Observed) -> bool:
    """It goes head over heels with the neck under 0.3 m, covers 0.8 m, and gets up."""
    over = (body.head < body.pelvis - 0.15) & (body.heights[:, smpl.NECK] < 0.3)
    return bool(over.any() and body.strays > 0.8 and body.ending.head.min() > 0.8)


def does_push_ups(body: Observed) -> bool:
    """Face down on its hands with the legs out, the shoulders travel 0.15 m 3 times."""
    hands_down = body.heights[:, smpl.WRISTS].max(axis=1) < 0.2
    plank = (
        hands_down & (length(body.legs).min(axis=1) > 0.7) & (body.pelvis < 0.6) & (body.pitch < 0)
    )
    return plank.any() and swings(body.heights[plank, smpl.NECK], 0.15) >= 3
