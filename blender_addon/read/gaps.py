"""Which gaps have to be generated, and what on either side of them is context."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...bridge.report import Report
from ...bridge.shot import Beat, Shot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs
from ...rigs.motion import Motion
from ..blender.keyframes import SAME_FRAME
from ..blender.pose import Pose
from ..rigging.solve import RigKey
from ..takes.ledger import End, FilledGap
from .keys import KeyedFrame

# A frame that moves this much further than its neighbours do, in metres, is a step.
_STEP = 0.02


@dataclass(frozen=True, eq=False)
class Boundary:
    """What ends a gap: a key as the animator blocked it, with no in-betweens round it.

    Attributes:
        values: The bones' own, if the key is whole.
        switched_on: The paths of the constraints that make this pose.
        is_open: It is no key, but the frame just outside the range.
    """

    key: KeyedFrame
    end: End
    pose: Motion | None = None
    rig_key: RigKey | None = None
    values: Pose | None = None
    switched_on: frozenset[str] = frozenset()
    is_open: bool = False


@dataclass(frozen=True, eq=False)
class GapRun:
    """Neighbouring gaps that are generated together.

    Attributes:
        times: The frames that get keys, with the subframes on which the animator has keys.
        span: The first and last time from which earlier generated keys are removed.
    """

    times: FloatArray
    span: tuple[float, float]

    def meets(self, gap: FilledGap) -> bool:
        return self.span[0] < gap.end.time and gap.start.time < self.span[1]


def signature(key: KeyedFrame, pose: Motion, seen: RigKey) -> FloatArray:
    """Only what the key holds, since the rest of its pose follows other keys."""
    if key.is_whole:
        return seen.matrices.ravel()
    joints = [smpl.NAMES.index(part) for part in key.parts if part != "root"]
    pins = [smpl.NAMES.index(pin) for pin in key.pins]
    held = (pose.rotations[0, joints], pose.positions[0, pins], pose.world_rotations[0, pins])
    root = pose.root[0] if "root" in key.parts else []
    return np.concatenate([joints, pins, root, *(part.ravel() for part in held)])


def digest(shot: Shot, start: KeyedFrame, end: KeyedFrame) -> str:
    asked = shot.within(range(start.frame, end.frame + 1))
    settings = (shot.fps, shot.seed, shot.engine, shot.control, shot.variation, shot.loop)
    wanted = [asked.beats, asked.targets, asked.paths, asked.velocities, *asked.looks, *asked.hands]
    return hashlib.sha256(repr((settings, shot.physics, wanted, shot.props)).encode()).hexdigest()


def stale_runs(
    ends: list[Boundary],
    gaps: list[FilledGap],
    filled: Sequence[FilledGap],
    damaged: FloatArray,
    shot: Shot,
) -> tuple[list[Boundary], tuple[GapRun, ...], list[FilledGap]]:
    """Find the gaps that are not filled yet, or not for their keys as they are now.

    Args:
        damaged: Frames on which generated keys have been moved or deleted.

    Returns:
        The ends that the shot has to span, what to write, and the gaps that have any frames.
    """
    is_real = np.array(
        [
            b.key.frame - a.key.frame > 1 or not (a.key.is_whole and b.key.is_whole)
            for a, b in pairwise(ends)
        ],
        bool,
    )
    known = {round(gap.start.time, 2): gap for gap in filled}

    def is_fresh(gap: FilledGap) -> bool:
        earlier = known.get(round(gap.start.time, 2))
        touched = (damaged > gap.start.time + SAME_FRAME) & (damaged < gap.end.time - SAME_FRAME)
        return earlier is not None and earlier.matches(gap) and not touched.any()

    stale = is_real & ~np.array([is_fresh(gap) for gap in gaps], bool)
    real = [gap for gap, counts in zip(gaps, is_real, strict=True) if counts]
    if not stale.any():
        return ends, (), real
    first, last = np.flatnonzero(stale)[[0, -1]]
    if shot.loop and (first == 0 or last == len(gaps) - 1):
        # The two ends of a loop are one place, so each is the other's context.
        stale[[0, -1]], first, last = is_real[[0, -1]], 0, len(gaps) - 1
    if shot.physics != "off":
        stale[first:last] = True
    gap_runs = tuple(_run(ends, start, stop) for start, stop in runs(stale))
    return ends[first : last + 2], gap_runs, real


def _run(ends: list[Boundary], start: int, stop: int) -> GapRun:
    def is_kept(index: int) -> bool:
        """A key on some bones stays as it was generated, for the gap on its other side."""
        inner = 0 < index < len(ends) - 1
        return ends[index].is_open or (inner and not ends[index].key.is_whole)

    low = ends[start].key.time + 2 * SAME_FRAME * is_kept(start)
    high = ends[stop].key.time - 2 * SAME_FRAME * is_kept(stop)
    keyed = [each.key.time for each in ends[start : stop + 1] if low <= each.key.time <= high]
    return GapRun(np.union1d(np.arange(math.ceil(low), math.floor(high) + 1), keyed), (low, high))


def without_acted(
    shot: Shot, beats: Sequence[Beat], kept: Sequence[FilledGap], report: Report | None
) -> Shot:
    """Less the beats whose action happens once, and has done so in a gap that is kept.

    Args:
        beats: The character's, whole.
        report: That of the take which is being changed.
    """
    done = [
        (text, gap.frames)
        for gap in (report.gaps if report else ())
        for text in gap.once
        if any(each.start.time < gap.frames[0] + 1 <= each.end.time for each in kept)
    ]

    def is_among(beat: Beat, others: Sequence[tuple[str, tuple[int, int]]]) -> bool:
        first, last = beat.frames
        return any(text == beat.text and a <= last and first <= b for text, (a, b) in others)

    acted = [(beat.text, beat.frames) for beat in beats if is_among(beat, done)]
    return replace(shot, beats=tuple(beat for beat in shot.beats if not is_among(beat, acted)))


def smooth_part(outside: Motion, key: Motion | None, is_seen: bool) -> Motion | None:
    """As much of the motion beside a range as goes on from it without a step.

    Args:
        outside: Running away from the range.
        key: The pose on the range's own end, if that is a whole key.
        is_seen: Whether the scene plays those frames. If not, their stillness says nothing.
    """
    positions = outside.positions if key is None else np.vstack([key.positions, outside.positions])
    moves = np.linalg.norm(np.diff(positions, axis=0), axis=-1).max(axis=-1, initial=0)
    if key is not None and not is_seen and moves.max() < 1e-4:
        return None
    beside = np.maximum(np.r_[0, moves][:-1], np.r_[moves, 0][1:])
    steps = np.flatnonzero(moves > _STEP * smpl.size(outside.skeleton) + 3 * beside)
    count = int(steps[0]) + (key is None) if len(steps) else len(outside)
    return outside[:count] if count else None
