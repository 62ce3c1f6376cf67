"""A shot on the backend's own clock: 30 frames a second, counted from 0 after the history."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.handling import handled_by
from ...bridge.keys import Key
from ...bridge.shot import Beat, Shot, Target
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, interpolate
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..pin.goals import Goal
from ..pin.paths import follow
from ..scene.anchors import in_world
from ..scene.ground import ground_of
from ..scene.props import Scene, from_degrees
from ..steering.directions import ActionSpan, Directions, Notes

_HISTORY_FRAMES = 60
_LOW_PELVIS = 0.3
_GETTING_UP_FRAMES = 150
_PATH_FRAMES = 300
# Planners look past that many frames only for the next place to be, and for what follows it.
_LATER_PLACES = 16
# Keys that are closer than so many frames leave no room for a plan each.
_KEYS_APART = 8
_REVISABLE = ("beats", "targets", "paths", "velocities", "pushes", "limp", "props")


class Timeline:
    """Converts between the shot's frames and the backend's.

    Attributes:
        length: How many of the backend's frames cover the shot.
        history: What leads in, at the backend's rate.
        goals: One for each of the shot's targets whose place is known, in their order.
        keys: By their frames, the poses that a take with handling is led through. Other takes are
            made from key to key.
        obstacles: The props among which to steer: those of the latest revision.
    """

    def __init__(self, shot: Shot) -> None:
        self.shot = shot
        self.length = max(math.ceil(self.index(shot.frames[1]) - 1e-6) + 1, 1)
        history = shot.history or smpl.standing(shot.character, fps=shot.fps)
        back = np.arange(_HISTORY_FRAMES)[::-1] * shot.fps / FPS
        self.history = replace(history.sample(len(history) - 1 - back), fps=FPS)
        self._handled = [prop for name in shot.handled for prop in shot.props if prop.name == name]
        self._ended: list[tuple[Beat | None, int, str]] = []
        self.obstacles, self._revised = shot.props, False
        keys = sorted(shot.keys if shot.handled else (), key=lambda key: key.frame)
        self._keyed_targets = [target for key in keys for target in as_targets(key)]
        poses = [(key.frame, key.pose) for key in keys if key.is_whole]
        poses += [(shot.frames[1] + 1, shot.future[:1])] if shot.future and shot.handled else []
        self.keys: dict[int, Motion] = {}
        for frame, pose in reversed(poses):
            index = round(self.index(frame))
            if 0 < index <= next(reversed(self.keys), np.inf) - _KEYS_APART:
                self.keys[index] = replace(pose, fps=FPS)
        self._lay_out()

    def lead_in(self, history: Motion) -> None:
        """Start from other motion, which is at the backend's rate."""
        self.history = history.sample(np.arange(len(history) - _HISTORY_FRAMES, len(history)))

    def revise(self, revised: Shot) -> None:
        """Take up what may change while a take is being made. Tasks that are done stay done."""
        changes = {name: getattr(revised, name) for name in _REVISABLE}
        if self.shot.physics != "off":
            # A simulation keeps its props, so a task cannot use one that it lacks.
            masses = {(prop.name, prop.mass) for prop in revised.props}
            kept = {None, *(p.name for p in self.shot.props if (p.name, p.mass) in masses)}
            changes["props"] = self.shot.props
            changes["beats"] = tuple(
                replace(beat, task=None) if beat.task and beat.task.prop not in kept else beat
                for beat in revised.beats
            )
        # The hands can only take hold of what the take began with, as it was then.
        handled = {prop.name: prop for prop in self._handled}
        changes["props"] = tuple(({p.name: p for p in changes["props"]} | handled).values())
        changes["beats"] = tuple(
            beat if handled_by([beat]) <= handled.keys() else replace(beat, task=None)
            for beat in changes["beats"]
        )
        self.shot, self.obstacles, self._revised = (
            replace(self.shot, **changes),
            revised.props,
            True,
        )
        self._lay_out()
        ended, self._ended = self._ended, []
        for beat, index, afterwards in ended:
            if self.beat_at(index - 1)[0] == beat:
                self.end_beat(index, afterwards)

    def _lay_out(self) -> None:
        shot = self.shot
        self._paths = [
            (smpl.NAMES.index(path.joint), self.index(first), self.index(last), points)
            for path in sorted(shot.paths, key=lambda path: path.frames)
            for (first, last), points in [(path.frames, np.array(path.positions, dtype=float))]
        ]
        self._velocities = [
            (*self.covering(each.frames), each.speed * rot.forward(np.radians(each.heading))[:2])
            for each in shot.velocities
        ]
        self._is_anchored = any(target.is_anchored for target in shot.targets)
        self._place_targets(0, Scene(self.history, shot.props))
        # Beats that are no layers and the gaps between them, end to end, each with its first frame.
        self._starts: list[int] = [0]
        self._beats: list[Beat | None] = [None]
        leading = (beat for beat in shot.beats if not beat.is_layer)
        for beat in sorted(leading, key=lambda beat: beat.frames):
            self._starts += self.covering(beat.frames)
            self._beats += [beat, None]

    def see(self, now: int, scene: Scene) -> None:
        """Move the targets that sit on something to where that is before the frame ``now``."""
        if self._is_anchored:
            self._place_targets(now, scene)

    def _place_targets(self, now: int, scene: Scene) -> None:
        self.goals = [
            goal_for(placed, index)
            for target in (*self.shot.targets, *self._keyed_targets)
            for index in [self.index(target.frame)]
            if (
                placed := in_world(
                    target, self.shot, scene.moved, scene.others, -1, index - now + 1
                )
            )
        ]
        self._goal_frames = np.array([goal.frame for goal in self.goals])
        self._placed_frames = sorted(goal.frame for goal in self.goals if goal.is_placed)

    def covering(self, frames: tuple[int, int]) -> tuple[int, int]:
        """The start and stop of a range of the shot's frames."""
        first, last = frames
        stop = self.length if last == self.shot.frames[1] else round(self.index(last)) + 1
        return round(self.index(first - 1)) + 1, stop

    def index(self, frame: float) -> float:
        """Where one of the shot's frames lies among the backend's."""
        return self.shot.seconds(frame) * FPS - 1

    def shot_frame(self, seconds: float) -> int:
        first, last = self.shot.frames
        return int(np.clip(round(seconds * self.shot.fps) + first - 1, first, last))

    def _spans(self, index: int) -> Iterator[tuple[Beat | None, int, int]]:
        """The beat or gap that holds a frame, and those after it."""
        first = bisect_right(self._starts, index) - 1
        stops = [*self._starts[first + 1 :], self.length]
        for beat, start, stop in zip(self._beats[first:], self._starts[first:], stops, strict=True):
            if start < stop:
                yield beat, start, stop

    def beat_at(self, index: int) -> tuple[Beat | None, int, int]:
        """The beat that holds a frame, or None in a gap, with its start and stop."""
        return next(self._spans(index))

    def spans_from(self, index: int) -> list[ActionSpan]:
        """Each beat and gap from a frame on."""
        return [
            ActionSpan(beat.text if beat else None, stop - max(start, index), Notes.on(beat))
            for beat, start, stop in self._spans(index)
        ]

    def end_beat(self, index: int, afterwards: str) -> None:
        """End the beat that holds ``index - 1``.

        A beat that follows it directly starts now. Otherwise ``afterwards`` fills its frames.
        """
        ended = bisect_right(self._starts, index - 1) - 1
        stop = self._starts[ended + 1]
        self._ended.append((self._beats[ended], index, afterwards))
        if self._starts[ended + 2 : ended + 3] == [stop] and self._beats[ended + 1] is None:
            self._starts[ended + 1 : ended + 3] = [index, index]
        else:
            self._starts.insert(ended + 1, index)
            self._beats.insert(ended + 1, Beat(afterwards, self.shot.frames))

    def goals_from(self, index: int) -> list[Goal]:
        """The goals in sight, on a clock that has that frame as 0.

        Giving every one that is still to come would make a take's time grow with its square.
        """
        last = bisect_right(self._placed_frames, index + _PATH_FRAMES) + _LATER_PLACES
        farthest = self._placed_frames[last] if last < len(self._placed_frames) else np.inf
        seen = (index - 1 < self._goal_frames) & (self._goal_frames <= farthest)
        return [self.goals[at].shifted(-index) for at in np.flatnonzero(seen)]

    def directions(self, index: int, key: Motion | None = None) -> Directions:
        """What the shot asks, on a clock that has that frame as 0.

        Args:
            key: The pose that the last frame should reach.
        """
        held = (velocity for start, stop, velocity in self._velocities if start <= index < stop)
        edges = [edge for start, stop, _ in self._velocities for edge in (start, stop)]
        due = min((frame for frame in self.keys if frame >= index), default=self.length - 1)
        key = key or self.keys.get(due)
        return Directions(
            self.spans_from(index),
            self.goals_from(index),
            tuple(self._paths_from(index)),
            velocity=next(held, None),
            steady=min([edge for edge in edges if edge > index], default=self.length) - index,
            key=key,
            key_frame=due - index if key else 0,
            control=self.shot.control,
            variation=self.shot.variation if key else 1.0,
            simulated=self.shot.physics != "off",
            now=index,
        )

    def _paths_from(self, index: int) -> Iterator[Goal]:
        """The next seconds of each path, up to the first that starts later than those."""
        for joint, first, last, points in self._paths:
            start, stop = max(math.floor(first + 1e-6), index), math.ceil(last - 1e-6) + 1
            if start < stop:
                frames = np.arange(start, min(stop, start + _PATH_FRAMES))
                times = np.linspace(first, last, len(points))
                yield Goal(joint, start - index, interpolate(frames, times, points))
                if start - index > _PATH_FRAMES:
                    return

    def floor_allowed(self, acted: Sequence[tuple[int, int]]) -> BoolArray:
        """The frames on which the shot asks for the body to be on the floor, or to leave it.

        Args:
            acted: The starts and stops of the actions that are done on the floor.
        """
        low = _LOW_PELVIS * smpl.size(self.shot.character)
        spans = list(acted)
        spans += [
            (max(round(goal.frame) - _HISTORY_FRAMES, 0), round(goal.frame))
            for goal in self.goals
            if goal.joint in (smpl.PELVIS, smpl.HEAD) and self._height(goal.position) < low
        ]
        if self._height(self.history.root[-1]) < low:
            spans.append((0, 0))
        allowed = np.zeros(self.length, dtype=bool)
        for start, stop in spans:
            allowed[start : stop + _GETTING_UP_FRAMES] = True
        return allowed

    def _height(self, point: FloatArray) -> float:
        """Over the ground."""
        ground = ground_of(self.shot.props)
        if ground.is_flat or np.isnan(point).any():
            return float(point[2])
        return float(point[2] - ground.under(point, 0).height)

    def on_shot_frames(self, motion: Motion) -> Motion:
        """One pose for each of the shot's frames, from motion on the backend's clock.

        Motion that ends early gives only the frames that it covers, and at least one.
        """
        count = self.shot.frame_count
        if len(motion) < self.length:
            count = max(math.floor(len(motion) * self.shot.fps / FPS + 1e-6), 1)
        whole = concatenate([self.history[-1:], motion])
        at = np.arange(1, count + 1) * FPS / self.shot.fps
        sampled = replace(whole.sample(at), fps=self.shot.fps)
        if self.shot.physics != "off" or self.shot.fps == FPS or self._revised:
            return sampled
        return on_paths(self.shot, sampled)


def on_paths(shot: Shot, motion: Motion) -> Motion:
    """Motion on the shot's own frames, with its moving targets met on each of them."""
    paths = [
        Goal(smpl.NAMES.index(path.joint), first - shot.frames[0], path.at(range(first, last + 1)))
        for path in shot.paths
        for first, last in [path.frames]
    ]
    return follow(motion, paths)


def as_targets(key: Key) -> list[Target]:
    """Where a partial key has the body go. It is met exactly afterwards."""
    if key.is_whole:
        return []
    at = key.pose.positions[0]
    joints = [smpl.NAMES.index(pin.replace("ankle", "foot")) for pin in key.pins]
    targets = [Target(smpl.NAMES[joint], key.frame, tuple(at[joint])) for joint in joints]
    heading = float(np.degrees(key.pose.headings[0])) if "pelvis" in key.parts else None
    if "root" in key.parts:
        targets.append(Target("pelvis", key.frame, tuple(at[0]), heading))
    elif heading is not None:
        targets.append(Target("pelvis", key.frame, heading=heading))
    return targets


def goal_for(target: Target, index: float) -> Goal:
    """The target as a goal on the frame ``index`` of some motion."""
    heading = np.nan if target.heading is None else np.radians(target.heading)
    # Rounding keeps a goal on a motion's last frame from lying a hair beyond it.
    joint, position = smpl.NAMES.index(target.joint), np.array(target.position, float)
    turned = None if target.rotation is None else from_degrees(target.rotation)
    floor = np.nan if target.floor is None else target.floor
    return Goal(joint, round(index, 6), position, heading, turned, floor)
