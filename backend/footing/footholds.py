"""Choosing where each foot comes down: whole on a tread, off its edges, and one tread a step."""

from dataclasses import dataclass, replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs, unit
from ...rigs.motion import Motion
from ..scene.ground import FLUSH, UP, Ground
from .soles import SOLE, SUNK, Rests, rests, sole_points, tilts

# Lengths are metres for the default character, and frames are at 30 fps.
# How far up and down a step goes, and a leap: a flight of so many frames or more.
HIGHEST_STEP, DEEPEST_STEP = 0.32, 0.42
_HIGHEST_LEAP, DEEPEST_LEAP, LEAP_FRAMES = 0.6, 1.1, 8
# Places are tried this far apart, up to this far beyond the planned one, in these lanes.
_SPACING, _FARTHER, _LANES = 0.015, 0.36, (0, -0.07, 0.07)
# Ground that changes by this much from one place to the next has an edge there.
_EDGE = 0.06
# Costs, beside the square of the distance from the planned place. For each point of `Rests.gaps`:
# that of ground which stands over the sole's plane, and of ground which falls away from it.
_STUBBED = np.array([0.01, 0.06, 0, 0, 0, 0, 0, 0, 0, 0.12, 0.04, 0.01, 0.004])
_OVERHUNG = np.array([0.002, 0.004, 0.01, 0.04, 0.15, 0.3, 0.3, 0.15, 0.015, 0.004, 0.002, 0, 0])
# Each is paid in full for a gap of the first length. Under the second cost, no other lane is tried.
_GAP, _STEADY = 0.04, 0.08
_ASIDE, _NEW_LEVEL, _SKIPPED_TREAD, _CRAMPED, _BARRED = 6.0, 0.005, 0.3, 1.0, 100.0
# A step to another level costs for each square metre beyond this length, and any for not advancing.
_LUNGE, _STAIR_STEP, _STALLED = 2.0, 0.36, 0.08
# The cost of another tread than the one that a swing has set out for.
_WAVERED = 0.25
# How much more the planned place counts on the way to a goal.
_URGENT = 3.0
# A swing takes about so many frames, and ends so many frames' travel ahead of the pelvis.
_SWING, _AHEAD = 14, 7
_ON_THE_SPOT = 0.08


@dataclass(frozen=True, eq=False)
class Foothold:
    """One stance of one foot. It may start after the motion's end.

    Attributes:
        middle: The middle of the flat sole on the level floor.
        shift: From there to its place on the ground.
        normal: Of the sole's plane there.
    """

    side: int
    start: int
    stop: int
    middle: FloatArray
    heading: float
    shift: FloatArray
    normal: FloatArray

    @property
    def place(self) -> FloatArray:
        return self.middle + self.shift

    def moves(self, points: FloatArray) -> FloatArray:
        """How far it moves points of the level foot."""
        arms = points - self.middle
        return np.asarray(self.shift + arms @ rot.from_rotvec(tilts(self.normal)).T - arms)


def stances(motion: Motion, planted: BoolArray) -> list[Foothold]:
    """The footholds of a level motion, in the order in which they are taken.

    A foot that is in the air at the start gets one before it, and likewise at the end.
    """
    soles, feet = sole_points(motion), motion.world_rotations[:, smpl.ANKLES]
    last, found = len(motion) - 1, []
    velocity = (motion.root[-1] - motion.root[max(last - 8, 0)]) / min(max(last, 1), 8)

    def add(side: int, start: int, stop: int, frame: int, onward: FloatArray | float = 0) -> None:
        middle = (soles[frame, side].mean(axis=0) + onward) * [1, 1, 0]
        heading = float(rot.heading(feet[frame, side]))
        found.append(Foothold(side, start, stop, middle, heading, np.zeros(3), UP))

    for side, own in enumerate(planted.T):
        spans = runs(own)
        if not own[0]:
            add(side, 0, 1, 0)
        for start, stop in spans:
            add(side, start, stop, start + int(feet[start:stop, side, 2, 2].argmax()))
        if not own[-1]:
            lands = max((spans[-1][1] if spans else 0) + _SWING, last + 2)
            way, ahead = unit(velocity * [1, 1, 0]), velocity * (lands - last + _AHEAD)
            behind = (motion.root[-1] + ahead - soles[-1, side].mean(axis=0)) @ way
            moves = min(np.linalg.norm(ahead[:2]) / (0.2 * smpl.size(motion.skeleton)), 1)
            add(side, lands, lands + 1, last, way * max(behind, 0) * moves)
            found[-1] = replace(found[-1], heading=float(motion.headings[-1]))
    return sorted(found, key=lambda each: (each.start, each.stop))


def settled(
    ground: Ground, motion: Motion, hold: Foothold, ball: FloatArray, shift: FloatArray
) -> Foothold:
    """The foothold that moves the ball of the level foot by a shift, on the ground that is there.

    A foot that is over nothing keeps its height.
    """
    size = smpl.size(motion.skeleton)
    above = hold.middle + shift + UP * SUNK * size
    found = rests(ground, motion.skeleton, above[None], hold.heading)
    if shift[2] - found.height[0] > 1.5 * SUNK * size:
        return replace(hold, shift=shift)
    hold = replace(hold, shift=np.append(shift[:2], found.height), normal=found.normal[0])
    miss = (shift - hold.moves(ball))[:2]
    return replace(
        hold, shift=hold.shift + np.append(miss, -miss @ hold.normal[:2] / hold.normal[2])
    )


def chosen(
    ground: Ground,
    motion: Motion,
    hold: Foothold,
    before: Foothold,
    wanted: FloatArray,
    leaps: bool,
    urgent: bool,
    aim: float,
) -> Foothold:
    """The best foothold along the way from the one before it.

    Args:
        wanted: The shift over the ground that it would have on a level floor.
        urgent: Whether a goal is near.
        aim: The height that the foot is already making for, or NaN.
    """
    skeleton, size = motion.skeleton, smpl.size(motion.skeleton)
    planned, floor = hold.middle + np.append(wanted, 0), before.shift[2]
    span = np.clip([hold.start - _SWING, hold.start + _AHEAD], 0, len(motion) - 1)
    travel = np.diff(motion.root[span], axis=0)[0] * [1, 1, 0]
    is_going = np.linalg.norm(travel) > _ON_THE_SPOT * size
    way = unit(travel) if is_going else rot.forward(hold.heading)
    up, down = size * np.array(
        (_HIGHEST_LEAP, DEEPEST_LEAP) if leaps else (HIGHEST_STEP, DEEPEST_STEP)
    )
    stride = max(float((planned - before.place) @ way), 0)

    line = planned + np.outer(np.linspace(-stride, 0.3 * size, 24), way) + UP * floor
    if np.abs(ground.under(line, up).height - floor).max() < FLUSH:
        found = rests(ground, skeleton, (planned + UP * (floor + up))[None], hold.heading)
        if np.abs(found.height - floor - found.gaps[:, SOLE]).max() < FLUSH:
            return replace(hold, shift=np.append(wanted, floor))

    back, farther = round(stride / size / _SPACING), round(_FARTHER / _SPACING)
    along = np.arange(-back - farther // 2, farther + 1) * _SPACING
    length, top = along + stride / size, max(up, DEEPEST_STEP * size)
    advances = is_going and not urgent and stride > _ON_THE_SPOT * size
    stalled = np.clip(-along / max(stride / size, _ON_THE_SPOT), 0, 1) ** 4 * advances
    strayed = (_URGENT if urgent else 1) * along**2 + _STALLED * stalled
    lunge = _LUNGE * np.maximum(length - _STAIR_STEP, 0) ** 2
    # With nowhere to go, it comes down beside the other foot.
    least, best = _BARRED, replace(hold, shift=np.append(wanted - stride * way[:2], floor))
    for lane in _LANES:
        moves = size * (np.outer(along, way) + lane * np.cross(UP, way))
        found = rests(ground, skeleton, planned + moves + UP * (floor + top), hold.heading)
        rise, unsteady = found.height - floor, unsteadiness(found, size)
        treads = _treads(rise / size, length)
        costs = strayed + _ASIDE * lane**2 + unsteady + _NEW_LEVEL * (treads > 0)
        costs += (lunge * (treads > 0) + _SKIPPED_TREAD * np.maximum(treads - 1, 0) ** 2) * (
            not leaps
        )
        costs += _WAVERED * (np.abs(found.height - aim) > _EDGE * size)
        costs += _BARRED * ((rise > np.where(treads > 1, top, up)) | (rise < -down))
        if costs[at := costs.argmin()] < least:
            shift = np.append(wanted + moves[at, :2], found.height[at])
            least, best = costs[at], replace(hold, shift=shift, normal=found.normal[at])
            if unsteady[at] < _STEADY and (treads[at] or stalled[at] < 0.1):
                break
    return best


def _treads(rises: FloatArray, lengths: FloatArray) -> FloatArray:
    """For each place in a line, how many treads up or down it is from the other foot's."""
    edges = np.diff(rises, prepend=rises[0])
    treads = np.cumsum(np.sign(edges) * (np.abs(edges) > _EDGE))
    return np.asarray(np.abs(treads - treads[(np.abs(rises) + 0.01 * np.abs(lengths)).argmin()]))


def unsteadiness(found: Rests, size: float) -> FloatArray:
    gaps = np.clip(found.gaps / (_GAP * size), -1, 1)
    stubbed, overhung = np.maximum(-gaps, 0).max(axis=-1), np.maximum(gaps, 0).mean(axis=-1)
    return np.asarray(stubbed**2 @ _STUBBED + overhung**2 @ _OVERHUNG + _CRAMPED * found.cramped)
