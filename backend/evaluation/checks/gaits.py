"""Checks of ways to travel and to turn. A side is 0 for the left and 1 for the right."""

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import runs as stretches
from ..measures import footsteps
from .observed import AHEAD, LEFT, UP, Observed, length, swings, toward


def _steps(body: Observed, slowest: float, fastest: float = 2.3) -> bool:
    """It goes ahead within these speeds, on alternate feet, with one of them always down."""
    going = body.settled
    paced = slowest < going.velocity[AHEAD] < fastest
    return paced and swings(going.stance[:, AHEAD], 0.25) >= 2 and not going.flights(0.08)


def _straight(body: Observed) -> bool:
    return bool(abs(body.ending.motion.headings.mean() - body.motion.headings[0]) < np.radians(45))


def walks(body: Observed) -> bool:
    """Upright and straight ahead at over 0.4 m/s."""
    return _steps(body, 0.4) and body.settled.upright and np.ptp(body.settled.turn) < 60


def walks_slowly(body: Observed) -> bool:
    """Upright, at 0.15 to 1 m/s."""
    return _steps(body, 0.15, 1.0) and body.settled.upright


def walks_fast(body: Observed) -> bool:
    """Upright, at over 1.45 m/s."""
    return _steps(body, 1.45) and body.settled.upright


def walks_backward(body: Observed) -> bool:
    """It steps back at over 0.3 m/s, more than it drifts aside."""
    going = body.settled
    back = -going.velocity[AHEAD] > max(0.3, abs(going.velocity[LEFT]))
    return back and swings(going.stance[:, AHEAD], 0.25) >= 2 and going.upright


def sidesteps(body: Observed, side: int) -> bool:
    """It steps 0.5 m to that side, twice as far as ahead or back, and faces the same way."""
    moved = body.velocity * body.seconds
    aside = toward(side) * moved[LEFT] > max(0.5, 2 * abs(moved[AHEAD]))
    return aside and swings(body.stance[:, LEFT], 0.15) >= 2 and _straight(body) and body.upright


def _steps_round(body: Observed, within: float) -> bool:
    return body.strays < within and body.upright and not body.flights(0.04)


def turns(body: Observed, side: int) -> bool:
    """On foot, it ends turned at least 60 degrees to that side, within 0.7 m of its start."""
    return toward(side) * body.turn[-1] > 60 and _steps_round(body, 0.7)


def turns_around(body: Observed) -> bool:
    """On foot, it gets at least 140 degrees round, within 1.2 m of its start."""
    return np.abs(body.turn).max() > 140 and _steps_round(body, 1.2)


def runs(body: Observed) -> bool:
    """Over 1.7 m/s ahead on alternate feet, flying once a second or with the elbows bent."""
    going = body.settled
    flies = len(going.flights(0.02)) >= going.seconds
    strides = footsteps(going.motion) >= 1.8 * going.seconds
    pumps = np.median(length(going.arms)) < 0.43
    return bool(going.velocity[AHEAD] > 1.7 and (flies or pumps) and strides and going.upright)


def marches(body: Observed) -> bool:
    """Each thigh in turn comes up by 50 degrees or more, 3 times in all, with no flight."""
    thighs = body.span(smpl.HIPS, smpl.KNEES)
    raised = np.degrees(np.arctan2(thighs[..., AHEAD], -thighs[..., UP])) > 50
    lifts = [len(stretches(own & ~other)) for own, other in (raised.T, raised.T[::-1])]
    tall = body.pelvis.min() > 0.8 and body.upright
    return min(lifts) >= 1 and sum(lifts) >= 3 and tall and not body.flights(0.06)


def limps(body: Observed) -> bool:
    """It walks, and one foot's steps are usually 10 cm longer than the other's."""
    lead = body.settled.stance[:, AHEAD]
    uneven = abs(np.percentile(lead, [10, 90]).sum()) > 0.1
    return uneven and _steps(body, 0.15) and swings(lead, 0.25) >= 3 and _straight(body)


def sneaks(body: Observed) -> bool:
    """It walks with the head usually 15 cm lower than in standing, and the pelvis 8 cm."""
    going = body.settled
    low = np.median(going.pelvis) < 0.88 and 0.8 < np.median(going.head) < 1.42
    return low and _steps(body, 0.15)


def lurches(body: Observed) -> bool:
    """It walks with both wrists usually 0.1 m in front, and one of them 0.18 m."""
    ahead = np.median(body.settled.arms[..., AHEAD], axis=0)
    return ahead.min() > 0.1 and ahead.max() > 0.18 and _steps(body, 0.1) and body.settled.upright


def trudges(body: Observed) -> bool:
    """It walks at under 1.1 m/s, with the face's dip and the trunk's lean adding to 17 degrees."""
    going = body.settled
    droops = np.median(going.lean - going.pitch) > 17 and np.median(going.pitch) < -8
    hanging = np.median(going.arms[..., UP]) < -0.38
    return bool(droops and hanging and _steps(body, 0.15, 1.1) and body.pelvis.min() > 0.8)


def crawls(body: Observed) -> bool:
    """For 1.5 s the head is low and a hand is on the floor, and the body covers 0.4 m so."""
    down = (body.head < 0.85) & (body.heights[:, smpl.WRISTS].min(axis=1) < 0.22)
    ground = body.motion.root[:, :UP]
    spells = [(a, b) for a, b in stretches(down) if b - a > 1.5 * body.fps]
    return any(length(ground[stop - 1] - ground[start]) > 0.4 for start, stop in spells)


def runs_backward(body: Observed) -> bool:
    """It steps back at over 1.3 m/s."""
    return walks_backward(body) and body.settled.velocity[AHEAD] < -1.3


def retreats(body: Observed) -> bool:
    """Upright, it steps 0.5 m back in all, more than it drifts aside."""
    moved = body.velocity * body.seconds
    back = -moved[AHEAD] > max(0.5, abs(moved[LEFT]))
    return back and swings(body.stance[:, AHEAD], 0.15) >= 2 and body.upright


def skips(body: Observed) -> bool:
    """Over 0.8 m/s ahead, it twice leaves the ground and lands on the foot that it left."""
    going = body.settled
    down = going.soles.argmin(axis=1)
    same = [down[a - 1] == down[b] for a, b in going.flights(0.02) if a > 0 and b < len(down)]
    return (
        sum(same) >= 2 and going.velocity[AHEAD] > 0.8 and swings(going.stance[:, AHEAD], 0.25) >= 2
    )


def jogs_in_place(body: Observed) -> bool:
    """On the spot, the feet take turns to be 5 cm higher, twice a second, with flights."""
    going = body.settled
    quick = swings(going.soles[:, 0] - going.soles[:, 1], 0.1) >= 2 * going.seconds
    return quick and body.stays and len(going.flights(0.005)) >= 2


def staggers(body: Observed) -> bool:
    """It walks, and the trunk reels 12 degrees from side to side or the stance varies by 0.25 m."""
    going = body.settled
    trunk = going.span([smpl.PELVIS], [smpl.NECK])[:, 0]
    reels = np.ptp(np.degrees(np.arctan2(trunk[:, LEFT], trunk[:, UP]))) > 12
    return (reels or np.ptp(going.stance[:, LEFT]) > 0.25) and _steps(body, 0.15) and going.upright


def carries(body: Observed) -> bool:
    """It walks with both wrists usually 0.1 m in front and the hands a steady width apart."""
    going = body.settled
    held = (going.arms[..., AHEAD] > 0.1).all(axis=1).mean() > 0.8
    return held and going.hand_gap.std() < 0.04 and _steps(body, 0.3) and going.upright


def pushes(body: Observed) -> bool:
    """It walks leaning 25 degrees, with both hands usually 0.35 m ahead of the hips."""
    going = body.settled
    ahead = np.median(going.span(smpl.HIPS, smpl.HANDS)[..., AHEAD].min(axis=1)) > 0.35
    return bool(
        ahead and np.median(going.lean) > 25 and going.pelvis.min() > 0.55 and _steps(body, 0.15)
    )


def paces(body: Observed) -> bool:
    """It walks 1 m away, turns 140 degrees, and comes 0.5 m back."""
    away = length(body.motion.root[:, :UP] - body.motion.root[0, :UP])
    back = (np.maximum.accumulate(away) - away).max() > 0.5
    return body.strays > 1 and back and np.ptp(body.turn) > 140 and _steps_round(body, 6)


def stumbles(body: Observed) -> bool:
    """Over 0.7 m of steps it pitches 30 degrees forward at 1 m/s, and stays on its feet."""
    pitched = (body.lean > 30) & (length(body.rate(body.motion.root)) > 1)
    sudden = body.rate(body.lean).max() > 80 and np.ptp(body.lean) > 30
    return bool(pitched.any() and sudden and body.strays > 0.7 and body.head.min() > 0.8)
