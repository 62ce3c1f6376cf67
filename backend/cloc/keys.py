"""A shot's keys as states to inpaint, and what else they mean for a take."""

from dataclasses import replace

import numpy as np

from ...bridge.keys import Key
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray
from ...rigs.motion import concatenate, extrapolate
from ..footing.warp import measured
from ..physics.policy.observation import POSE, columns
from ..physics.policy.sensor import sense_poses
from ..pin.goals import Goal
from ..scene.ground import ground_of
from ..script.timeline import Timeline
from ..steering.leading import is_mid_stride
from .keyed_course import KeyedCourse
from .states import HEADING, HEIGHT, SIZE, SPOT


class KeyStates:
    """The keys, and the first poses of the future, on the timeline's clock.

    Attributes:
        goals: Where they put the pelvis, and the hands and feet that they pin.
        course: The way through those that place the root, if any do.
    """

    def __init__(self, timeline: Timeline) -> None:
        shot = timeline.shot
        keys = sorted(shot.keys, key=lambda key: key.frame)
        if shot.future:
            future = range(0, min(len(shot.future), round(shot.fps)), max(round(shot.fps / 4), 1))
            keys += [Key(shot.frames[1] + 1 + at, shot.future[at : at + 1]) for at in future]
        self._frames = np.array([timeline.index(key.frame) for key in keys])
        self._states, self.goals = np.empty((0, SIZE)), list[Goal]()
        placed: dict[float, tuple[Goal, bool]] = {}
        if keys:
            poses = concatenate([key.pose for key in keys])
            floors = [measured(ground_of(shot.props), key.pose).floor[0] for key in keys]
            poses = poses.moved(np.outer(floors, [0, 0, -1]))
            senses, spots = sense_poses(poses)
            held = np.array([_held(key) for key in keys])
            self._states = np.where(held, np.hstack([spots, senses[:, POSE]]), np.nan)
            for key, frame, state, places in zip(
                keys, self._frames, self._states, poses.positions, strict=True
            ):
                self.goals += _goals(key, frame, state, places)
                if not np.isnan(state[0]):
                    placed[frame] = self.goals[-1], key.is_whole and not is_mid_stride(key.pose)
        marks = list(placed.values())
        self.course = KeyedCourse(timeline.history, marks, timeline.length) if marks else None

    def at(self, frames: IntArray, within: float) -> FloatArray:
        """For each frame, the nearest key that is near enough. NaN is free."""
        states = np.full((len(frames), SIZE), np.nan)
        if len(self._frames):
            middles = (self._frames[1:] + self._frames[:-1]) / 2
            nearest = np.searchsorted(middles, frames)
            early = self._frames[nearest] - frames
            near = (-within < early) & (early <= within)
            states[near] = self._states[nearest[near]]
        return states


def led_in(shot: Shot) -> Shot:
    """A shot that opens on a whole key starts there, at the pace of the key after it if any."""
    keys = {key.frame - shot.frames[0]: key for key in shot.keys}
    if shot.history or 0 not in keys or "root" not in keys[0].parts:
        return shot
    if not keys[0].is_whole:
        place, heading = keys[0].pose.root[0] * [1, 1, 0], keys[0].pose.headings[0]
        place[2] = measured(ground_of(shot.props), keys[0].pose).floor[0]
        standing = smpl.standing(shot.character, fps=shot.fps)
        return replace(shot, history=standing.moved(place, heading * ("pelvis" in keys[0].parts)))
    first = keys[0].pose
    if 1 not in keys or not keys[1].is_whole:
        return replace(shot, history=first)
    last = extrapolate(keys[1].pose, first)
    return replace(shot, history=concatenate([extrapolate(first, last), last]))


def _held(key: Key) -> BoolArray:
    held = np.full(SIZE, key.is_whole)
    if "root" in key.parts:
        held[[0, 1, HEIGHT]] = True
    if "pelvis" in key.parts:
        held[[HEADING, *(SPOT.stop + columns("tilt"))]] = True
    held[SPOT.stop + columns(*(f"angle_{part}_" for part in key.parts))] = True
    return held


def _goals(key: Key, frame: float, state: FloatArray, places: FloatArray) -> list[Goal]:
    # A state has the balls of the feet, which go with their ankles.
    pinned = [smpl.NAMES.index(pin.replace("ankle", "foot")) for pin in key.pins]
    goals = [Goal(joint, frame, places[joint]) for joint in pinned]
    if not np.isnan(state[SPOT]).all():
        goals.append(Goal(smpl.PELVIS, frame, state[[0, 1, HEIGHT]], state[HEADING]))
    return goals
