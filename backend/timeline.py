"""A shot on the backend's own clock: 30 frames a second, counted from 0 after the history."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..bridge.shot import Beat, Shot, Target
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
        # Beats and the gaps between them, end to end: each with the frame on which it starts.
        self._starts: list[int] = [0]
        self._beats: list[Beat | None] = [None]
        for beat in sorted(shot.beats, key=lambda beat: beat.frames):
            first, last = beat.frames
            stop = self.length if last == shot.frames[1] else round(self._index(last)) + 1
            self._starts += [round(self._index(first - 1)) + 1, stop]
            self._beats += [beat, None]

    def _index(self, frame: float) -> float:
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

    def texts_from(self, index: int) -> list[tuple[str | None, int]]:
        """The text of each beat and gap from a frame on, with the frames that it has left."""
        return [
            (beat.text if beat else None, stop - max(start, index))
            for beat, start, stop in self._spans(index)
        ]

    def end_beat(self, index: int, afterwards: str) -> None:
        """End the beat that holds ``index - 1``.

        A beat that follows it directly starts now. Otherwise ``afterwards`` fills its frames.
        """
        ended = bisect_right(self._starts, index - 1) - 1
        stop = self._starts[ended + 1]
        if self._starts[ended + 2 : ended + 3] == [stop] and self._beats[ended + 1] is None:
            self._starts[ended + 1 : ended + 3] = [index, index]
        else:
            self._starts.insert(ended + 1, index)
            self._beats.insert(ended + 1, Beat(afterwards, self.shot.frames))

    def goals_from(self, index: int) -> list[Goal]:
        """The goals still to come, on a clock that has that frame as 0."""
        return [goal.shifted(-index) for goal in self.goals if goal.frame > index - 1]

    def floor_allowed(self) -> BoolArray:
        """The frames on which the shot asks for the body to be on the floor, or to leave it."""
        low = _LOW_PELVIS * smpl.size(self.shot.character)
        spans = [
            span[1:] for span in self._spans(0) if span[0] and _ON_THE_FLOOR.search(span[0].text)
        ]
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
