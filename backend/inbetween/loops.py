"""Shots whose last frame repeats their first."""

from dataclasses import replace

import numpy as np

from ...bridge.keys import Key
from ...bridge.shot import Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion

# Less travel or turning than this, in metres and radians, is drift, which a loop must not gather.
_DRIFT, _DRIFT_TURN = 0.4, np.radians(30)


def next_lap(lap: Motion, end: Motion) -> Motion:
    """The same motion, starting in the place and heading of the pose ``end``."""
    turn = float(end.headings[0] - lap.headings[0])
    return lap.moved(end.root[0] - rot.about("Z", turn) @ lap.root[0], turn)


def needs_draft(shot: Shot) -> bool:
    """Whether `closed` must first see where the shot goes when it does not loop."""
    first, last = _end_keys(shot)
    travels = shot.beats or shot.targets or shot.paths or shot.velocities
    return not first or bool(travels and not last)


def closed(shot: Shot, draft: Motion | None) -> Shot:
    """The looping shot with whole keys on its first and last frames."""
    first, last = _end_keys(shot)
    if draft is None:
        assert first
        draft = first.pose
    start, (way, turn) = draft[:1], _travel(draft)
    if last and not first:
        start = _shifted(last.pose, -way, -turn)
    end = last.pose if last else _shifted(start, way, turn)
    inner = (key for key in shot.keys if key.frame not in shot.frames)
    return replace(shot, keys=(Key(shot.frames[0], start), *inner, Key(shot.frames[1], end)))


def lap_end(pose: Motion, lap: Motion) -> Motion:
    """The pose, moved on by as much as the lap travels and turns."""
    return _shifted(pose, *_travel(lap))


def mismatch(motion: Motion) -> float:
    """How far, in metres, a joint jumps when the motion starts again from its own end."""
    again = next_lap(motion[:1], motion[-1:])
    return float(np.linalg.norm(again.positions - motion[-1:].positions, axis=-1).max())


def _travel(lap: Motion) -> tuple[FloatArray, float]:
    turn = float(rot.wrap(lap[-1:].headings[0] - lap[:1].headings[0]))
    way = (lap.root[-1] - lap.root[0]) * [1, 1, 0]
    goes = np.linalg.norm(way) > _DRIFT * smpl.size(lap.skeleton)
    return way * goes, turn * (abs(turn) > _DRIFT_TURN)


def _end_keys(shot: Shot) -> tuple[Key | None, Key | None]:
    whole = {key.frame: key for key in shot.keys if key.is_whole}
    return whole.get(shot.frames[0]), whole.get(shot.frames[1])


def _shifted(pose: Motion, way: FloatArray, turn: float) -> Motion:
    return replace(pose.moved(turn=turn), root=pose.root + way)
