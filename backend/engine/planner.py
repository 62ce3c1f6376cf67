"""A planner proposes about a second of one character's motion. Frame 0 follows the past's last."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.goals import Goal
from ..script.attempts import Attempt
from ..steering.directions import ActionSpan, Directions
from ..steering.goals import Steering
from ..steering.waypoints import TRAVELLING, Gait, eased_off, measured_gait

_REMEMBERED_GAITS = 4096


class Planner(ABC):
    """Attributes:
    knows_postures: Whether it gets up by itself, with no goal to pull it.
    attempts: The actions that it has cast so far.
    holds: Goals of its own on which its latest plan is to be pinned.
    falls: Whether that plan acts a fall, or lying where it fell.
    """

    knows_postures = falls = False
    attempts: Sequence[Attempt] = ()
    holds: Sequence[Goal] = ()

    def opening(
        self, place: Motion, text: str | None, can_sit: bool, rng: np.random.Generator
    ) -> Motion:
        """A past for a character that has none, ready for its first text.

        Args:
            place: Its last pose gives the character, where it is and which way it faces.
            can_sit: Whether it may be seated with nothing under it.
        """
        return place

    def understudy(self, parts: Sequence[str]) -> "Planner | None":
        """A planner for the unseen body that acts a layer on these parts, if it reads text."""
        return None

    @abstractmethod
    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        """About a second that follows ``past``, on its skeleton and before pinning."""

    def gait(self, text: str | None) -> Gait:
        """How it travels under a text."""
        return Gait(1.0, 0.0)

    def going(self, asked: Directions) -> Directions | None:
        """What it is walking to, which may be where an action starts. None while it cannot walk."""
        return asked

    def resume(self, since: int) -> None:  # noqa: B027
        """The body has followed its reflexes, and not the plans, since this frame of the take."""

    def carry(self, shift: FloatArray, turn: float) -> None:  # noqa: B027
        """What the body stands on has moved, as by `Motion.moved`, with all that it remembers."""

    def on_floor(self, spans: Sequence[ActionSpan]) -> list[tuple[int, int]]:
        """The starts and stops between which a finished take's texts asked to be on the floor."""
        return []


class SteeredPlanner(Planner):
    """A planner whose model takes a text and targets, and makes ``horizon`` frames at a time.

    Args:
        setting_off: How many plans the model takes to get under way from standing.
    """

    def __init__(self, horizon: int, setting_off: int) -> None:
        self._horizon, self._setting_off = horizon, setting_off
        self._gait = lru_cache(_REMEMBERED_GAITS)(self._natural_gait)

    def gait(self, text: str | None) -> Gait:
        return self._gait(text)

    def _natural_gait(self, text: str | None) -> Gait:
        """How the model travels under a text, found by letting it set off from standing."""
        if text is None:
            return Gait(1.0, 0.0)
        going, rng = smpl.standing(), np.random.default_rng(0)
        for _ in range(self._setting_off):
            going = self._propose(going, Directions.to_act(text, self._horizon), rng)
        return measured_gait(going[-round(going.fps) :])

    @abstractmethod
    def _propose(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        """The model's next ``_horizon`` frames."""

    def understudy(self, parts: Sequence[str]) -> Planner:
        return self

    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        told = Steering(self._horizon, self._gait).for_model(past, asked)
        planned, free = self._propose(past, told, rng), told.text and not (told.goals or asked.key)
        eases = free and asked.simulated and self._gait(told.text).pace > TRAVELLING
        return eased_off(past, planned) if eases else planned

    def on_floor(self, spans: Sequence[ActionSpan]) -> list[tuple[int, int]]:
        """The frames of the texts that take a standing body down to the floor."""
        stops = np.cumsum([span.frames for span in spans]).tolist()
        return [
            (stop - frames, stop)
            for (text, frames, _), stop in zip(spans, stops, strict=True)
            if self._gait(text).on_floor
        ]
