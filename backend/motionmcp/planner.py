"""The planner that asks a server for many seconds at once, and hands them out a plan at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import runs
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..diffusion.view import View, posed
from ..engine.planner import Planner
from ..pin.goals import Goal
from ..steering.directions import ActionSpan, Directions
from .model import ServedModel

# In frames: a plan, the past that a request starts with, the most that directions look ahead, and
# the spacing of a path's points.
_PLAN, _PAST, _MOST, _SPACING = 32, 4, 300, 6
# In metres at the default size: a goal that has moved further is asked for again, and a lower
# pelvis is on the floor.
_MOVED, _LOW = 0.2, 0.3

# Goals of one frame, by their joint and their frame of the take.
_Marks = dict[tuple[int, int], Goal]


@dataclass(frozen=True, eq=False)
class _Answer:
    """What a server was asked, and what it made.

    Attributes:
        start: The take's frame of its first text. The motion starts with the frame before.
    """

    start: int
    texts: list[str | None]
    marks: _Marks
    velocity: list[float] | None
    motion: Motion


class ServedPlanner(Planner):
    """It asks again when the answer runs out, the directions change, or the body has staggered."""

    knows_postures = True

    def __init__(self, model: ServedModel) -> None:
        self._model = model
        self._answer: _Answer | None = None
        self._low: list[tuple[int, int]] = []

    def opening(
        self, place: Motion, text: str | None, can_sit: bool, rng: np.random.Generator
    ) -> Motion:
        return posed(place)

    def understudy(self, parts: Sequence[str]) -> Planner:
        return ServedPlanner(self._model)

    def resume(self, since: int) -> None:
        self._answer = None

    def on_floor(self, spans: Sequence[ActionSpan]) -> list[tuple[int, int]]:
        return self._low

    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        size = smpl.size(past.skeleton)
        if self._answer is None or not _fits(self._answer, asked, size):
            self._answer = self._ask(past, asked, rng)
        ahead = self._answer.motion[asked.now - self._answer.start :][: _PLAN + 1]
        low = runs(ahead.root[1:, 2] < _LOW * size)
        self._low = self._low + [(max(asked.now + a - _PLAN, 0), asked.now + b) for a, b in low]
        # Pinning and physics have taken the body a little off the answer's way.
        return ahead[1:].moved((past.root[-1] - ahead.root[0]) * [1, 1, 0])

    def _ask(self, past: Motion, asked: Directions, rng: np.random.Generator) -> _Answer:
        # The tracker looks past the take's end.
        wanted = sum(span.frames for span in asked.spans) + _PLAN
        frames, view = min(wanted, _MOST, self._model.most_frames - _PAST), View(past)
        texts, marks = _texts(asked, frames), _marks(asked, frames)
        known = {0: past.sample([len(past) - _PAST]), _PAST - 1: past[-1:]}
        if asked.key and asked.key_frame < frames:
            known[_PAST + asked.key_frame] = asked.key
        goals = [*marks.values(), *_leading(past, asked, frames, marks)]
        made = self._model.generate(
            texts[:1] * _PAST + texts,
            {frame: view.motion_in(pose) for frame, pose in known.items()},
            [view.goal_in(goal).shifted(_PAST) for goal in goals],
            int(rng.integers(2**31)),
        )[_PAST - 1 :]
        # A server keeps to the start only as well as it can.
        made = made.moved(-made.root[0] * [1, 1, 0]).moved(turn=-made.headings[0])
        return _Answer(asked.now, texts, marks, _velocity(asked), view.motion_out(made))


def _fits(answer: _Answer, asked: Directions, size: float) -> bool:
    """Whether the answer has a whole plan left, and was asked for all that is asked now."""
    left = answer.texts[asked.now - answer.start :]
    if asked.now < answer.start or len(left) < _PLAN or _velocity(asked) != answer.velocity:
        return False
    return left[:_PLAN] == _texts(asked, _PLAN) and all(
        mark in answer.marks
        and np.linalg.norm(np.nan_to_num(goal.position - answer.marks[mark].position))
        < _MOVED * size
        for mark, goal in _marks(asked, len(left)).items()
    )


def _velocity(asked: Directions) -> list[float] | None:
    return None if asked.velocity is None else asked.velocity.tolist()


def _texts(asked: Directions, frames: int) -> list[str | None]:
    """One for each frame. The last goes on."""
    each = chain.from_iterable(repeat(span.text, span.frames) for span in asked.spans)
    return list(islice(chain(each, repeat(asked.spans[-1].text)), frames))


def _marks(asked: Directions, frames: int) -> _Marks:
    points = [
        path.at(index)
        for path in asked.paths
        for index in range(len(path.positions))
        if (asked.now + path.start + index) % _SPACING == 0
    ]
    near = (goal for goal in (*points, *asked.goals) if 0 <= goal.frame <= frames - 1)
    return {(goal.joint, asked.now + round(goal.frame + 1e-3)): goal for goal in near}


def _leading(past: Motion, asked: Directions, frames: int, marks: _Marks) -> Iterator[Goal]:
    """Places that hold a velocity, or one on the way to what lies beyond these frames."""
    here = past.root[-1] * [1, 1, np.nan]
    later = [g for g in asked.goals if g.frame > frames - 1 and np.isfinite(g.position[:2]).all()]
    if asked.key and asked.key_frame >= frames:
        later.append(Goal(smpl.PELVIS, asked.key_frame, asked.key.root))
    if asked.velocity is not None:
        for frame in range(2 * _SPACING, min(asked.steady, frames), _SPACING):
            yield Goal(smpl.PELVIS, frame, here + np.append(asked.velocity, 0) * (frame + 1) / FPS)
    elif later:
        goal = min(later, key=lambda goal: goal.frame)
        placed = [g for g in marks.values() if np.isfinite(g.position[:2]).all()]
        last = max(placed, key=lambda goal: goal.frame, default=Goal(smpl.PELVIS, -1, here))
        if (share := (frames - 1 - last.frame) / (goal.frame - last.frame)) > 0:
            place = last.position + share * (goal.position - last.position)
            yield Goal(smpl.PELVIS, frames - 1, place * [1, 1, np.nan])
