"""Checks of ways to travel and to turn. A side is 0 for the left and 1 for the right."""

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import runs as stretches
from ....rigs.contacts import speeds
from ..measures import footsteps
from .body import AHEAD, LEFT, UP, Body, length, swings


def _toward(side: int) -> int:
    return 1 - 2 * side


def _steps(body: Body, slowest: float, fastest: float = 2.3) -> bool:
    """It goes ahead within these speeds, on alternate feet, with one of them always down."""
    going = body.settled
    paced = slowest < going.velocity[AHEAD] < fastest
    return paced and swings(going.stance[:, AHEAD], 0.25) >= 2 and not going.flights(0.04)


def _straight(body: Body) -> bool:
    return bool(abs(body.ending.motion.headings.mean() - body.motion.headings[0]) < np.radians(45))


def stands(body: Body) -> bool:
    """Once settled it is upright, within 10 cm, stepless, and no joint is usually over 0.2 m/s."""
    still = body.settled
    fastest = np.median(speeds(still.motion.positions, body.fps).max(axis=1))
    return still.strays < 0.1 and fastest < 0.2 and still.pelvis.min() > 0.85 and still.upright


def stops(body: Body) -> bool:
    """It ends upright and at rest, with both feet down."""
    end = body.ending
    return end.strays < 0.06 and end.soles.max() < 0.04 and end.pelvis.min() > 0.85 and end.upright


def walks(body: Body) -> bool:
    """Upright and straight ahead at over 0.5 m/s."""
    return _steps(body, 0.5) and body.settled.upright and np.ptp(body.settled.turn) < 60


def walks_slowly(body: Body) -> bool:
    """Upright, at 0.15 to 0.8 m/s."""
    return _steps(body, 0.15, 0.8) and body.settled.upright


def walks_fast(body: Body) -> bool:
    """Upright, at over 1.55 m/s."""
    return _steps(body, 1.55) and body.settled.upright


def walks_backward(body: Body) -> bool:
    """It steps back at over 0.3 m/s, more than it drifts aside."""
    going = body.settled
    back = -going.velocity[AHEAD] > max(0.3, abs(going.velocity[LEFT]))
    return back and swings(going.stance[:, AHEAD], 0.25) >= 2 and going.upright


def sidesteps(body: Body, side: int) -> bool:
    """It steps 0.5 m to that side, twice as far as ahead or back, and faces the same way."""
    moved = body.velocity * body.seconds
    aside = _toward(side) * moved[LEFT] > max(0.5, 2 * abs(moved[AHEAD]))
    return aside and swings(body.stance[:, LEFT], 0.15) >= 2 and _straight(body) and body.upright


def walks_turning(body: Body, side: int) -> bool:
    """It walks, and ends turned at least 50 degrees to that side."""
    return _steps(body, 0.4) and _toward(side) * body.turn[-1] > 50 and body.upright


def walks_a_circle(body: Body) -> bool:
    """It walks, and turns through 240 degrees."""
    return _steps(body, 0.4) and abs(body.turn[-1]) > 240 and body.upright


def _steps_round(body: Body, within: float) -> bool:
    return body.strays < within and body.upright and not body.flights(0.04)


def turns(body: Body, side: int) -> bool:
    """On foot, it ends turned at least 60 degrees to that side, within 0.7 m of its start."""
    return _toward(side) * body.turn[-1] > 60 and _steps_round(body, 0.7)


def turns_around(body: Body) -> bool:
    """On foot, it gets at least 140 degrees round, within 1.2 m of its start."""
    return np.abs(body.turn).max() > 140 and _steps_round(body, 1.2)


def runs(body: Body) -> bool:
    """Over 1.8 m/s ahead, leaving the ground about once a second or more, on alternate feet."""
    going = body.settled
    flies = len(going.flights(0.02)) >= going.seconds
    strides = footsteps(going.motion) >= 1.8 * going.seconds
    return going.velocity[AHEAD] > 1.8 and flies and strides and going.upright


def runs_turning(body: Body, side: int) -> bool:
    """It runs, and ends turned at least 45 degrees to that side."""
    return runs(body) and _toward(side) * body.turn[-1] > 45


def marches(body: Body) -> bool:
    """Each thigh in turn comes up by 55 degrees or more, 3 times in all, with no flight."""
    thighs = body.span(smpl.HIPS, smpl.KNEES)
    raised = np.degrees(np.arctan2(thighs[..., AHEAD], -thighs[..., UP])) > 55
    lifts = [len(stretches(own & ~other)) for own, other in (raised.T, raised.T[::-1])]
    tall = body.pelvis.min() > 0.8 and body.upright
    return min(lifts) >= 1 and sum(lifts) >= 3 and tall and not body.flights(0.06)


def limps(body: Body) -> bool:
    """It walks, and one foot's steps are usually 15 cm longer than the other's."""
    lead = body.settled.stance[:, AHEAD]
    uneven = abs(np.percentile(lead, [10, 90]).sum()) > 0.15
    return uneven and _steps(body, 0.15) and swings(lead, 0.25) >= 3 and _straight(body)


def sneaks(body: Body) -> bool:
    """It walks with the head usually 15 cm lower than in standing, and the pelvis 8 cm."""
    going = body.settled
    low = np.median(going.pelvis) < 0.88 and 0.8 < np.median(going.head) < 1.42
    return low and _steps(body, 0.15)


def lurches(body: Body) -> bool:
    """It walks with both arms usually held out in front."""
    arms = body.settled.arms
    held = ((arms[..., AHEAD] > 0.25) & (arms[..., UP] > -0.25)).all(axis=1)
    return held.mean() > 0.6 and _steps(body, 0.1)


def walks_arms_out(body: Body) -> bool:
    """It walks with both arms usually held out to the sides."""
    arms = body.settled.arms
    held = (arms[..., LEFT] * (1, -1) > 0.35).all(axis=1)
    return held.mean() > 0.6 and _steps(body, 0.1)


def trudges(body: Body) -> bool:
    """It walks at under 1 m/s with the face usually 22 degrees or more below level."""
    hangs = np.median(body.settled.gaze[:, UP]) < -np.sin(np.radians(22))
    return hangs and _steps(body, 0.15, 1.0) and body.pelvis.min() > 0.8


def crawls(body: Body) -> bool:
    """For 1.5 s the head is low and a hand is on the floor, and the body covers 0.4 m so."""
    down = (body.head < 0.85) & (body.heights[:, smpl.WRISTS].min(axis=1) < 0.15)
    ground = body.motion.root[:, :UP]
    spells = [(a, b) for a, b in stretches(down) if b - a > 1.5 * body.fps]
    return any(length(ground[stop - 1] - ground[start]) > 0.4 for start, stop in spells)
