"""A shot on the backend's own clock: 30 frames a second, counted from 0 after the history."""

import math
import re
from dataclasses import replace

import numpy as np

from ..bridge.shot import Shot, Target
from ..rigs import smpl
from ..rigs.arrays import BoolArray
from ..rigs.motion import Motion, concatenate
from .diffusion.features import FPS
from .pin.goals import Goal

_HISTORY_FRAMES = 60
_ON_THE_FLOOR = re.compile(r"\b(lie|lies|lying|lay|crawl|roll|fall|floor|ground)", re.IGNORECASE)
_LOW_PELVIS = 0.3
_GETTING_UP_FRAMES = 150


class Timeline:
    """Converts between the shot's frames and the backend's.

    Attributes:
        length: How many of the backend's frames cover the shot.
        history: What leads in, at the backend's rate.
        goals: One for each of the shot's targets, in their order.
    """

    def __init__(self, shot: Shot) -> None:
        self.shot = shot
        self.length = max(math.ceil(self._index(shot.frames[1]) - 1e-6) + 1, 1)
        history = shot.history or smpl.standing(shot.character, fps=shot.fps)
        back = np.arange(_HISTORY_FRAMES)[::-1] * shot.fps / FPS
        self.history = replace(history.sample(len(history) - 1 - back), fps=FPS)
        self.goals = [goal_for(target, self._index(target.frame)) for target in shot.targets]
        self._beats = [
            (round(self._index(first - 1)) + 1, round(self._index(last)) + 1, beat.text)
            for beat in shot.beats
            for first, last in [beat.frames]
        ]

    def _index(self, frame: float) -> float:
        return self.shot.seconds(frame) * FPS - 1

    def shot_frame(self, seconds: float) -> int:
        first, last = self.shot.frames
        return int(np.clip(round(seconds * self.shot.fps) + first - 1, first, last))

    def beat_at(self, index: int) -> tuple[str | None, int]:
        """The text that applies on a frame, if any, and the frame on which that next changes."""
        text = next((text for start, stop, text in self._beats if start <= index < stop), None)
        edges = [
            edge for beat in self._beats for edge in beat[:2] if index < edge < self.length - 1
        ]
        return text, min(edges, default=self.length)

    def goals_from(self, index: int) -> list[Goal]:
        """The goals still to come, on a clock that has that frame as 0."""
        return [goal.shifted(-index) for goal in self.goals if goal.frame > index - 1]

    def floor_allowed(self) -> BoolArray:
        """The frames on which the shot asks for the body to be on the floor, or to leave it."""
        low = _LOW_PELVIS * smpl.size(self.shot.character)
        spans = [beat[:2] for beat in self._beats if _ON_THE_FLOOR.search(beat[2])]
        spans += [
            (max(round(goal.frame) - _HISTORY_FRAMES, 0), round(goal.frame))
            for goal in self.goals
            if goal.joint in (smpl.PELVIS, smpl.HEAD) and goal.position[2] < low
        ]
        if self.history.root[-1, 2] < low:
            spans.append((0, 0))
        allowed = np.zeros(self.length, dtype=bool)
        for start, stop in spans:
            allowed[start : stop + _GETTING_UP_FRAMES] = True
        return allowed

    def on_shot_frames(self, motion: Motion) -> Motion:
        """One pose for each of the shot's frames, from motion on the backend's clock."""
        whole = concatenate([self.history[-1:], motion])
        times = np.arange(1, self.shot.frame_count + 1) / self.shot.fps
        return replace(whole.sample(times * FPS), fps=self.shot.fps)


def goal_for(target: Target, index: float) -> Goal:
    """The target as a goal on the frame ``index`` of some motion."""
    heading = np.nan if target.heading is None else np.radians(target.heading)
    # Rounding keeps a goal on a motion's last frame from lying a hair beyond it.
    return Goal(
        smpl.NAMES.index(target.joint), round(index, 6), np.array(target.position, float), heading
    )
