"""The backend's one entry: a shot goes in; chunks come out, and then the take."""

from collections.abc import Generator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor

from ..bridge.shot import Beat, Shot
from ..bridge.take import Chunk, Take
from ..rigs.errors import InputError
from ..rigs.ik import bend_toes
from ..rigs.motion import Motion, concatenate
from .devices import choose_device
from .diffusion.features import FPS
from .diffusion.text import TextEncoder
from .diffusion.weights import SHIPPED
from .dip.director import Director
from .dip.model import Dip, load_dip
from .physics.tracker import Tracker
from .physics.verdict import Performance, judge
from .pin.goals import Goal
from .pin.join import join
from .pin.solver import pin
from .reporting import make_report
from .tasks.scene import Scene
from .tasks.script import Script
from .timeline import Timeline

_CONTEXT = 3
# A goal this soon after a replan would leave the new plan no room to meet it.
_SETTLE_FRAMES = 6


class Backend:
    """Makes takes. Models are loaded when they are first needed, and then kept.

    Args:
        model: DiP weights to use in place of the shipped ones.
        device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        text_encoder: A folder that holds the model's text encoder, in place of the hub's copy.
    """

    def __init__(
        self, model: Path | None = None, device: str = "auto", text_encoder: str | None = None
    ) -> None:
        self.weights = model or SHIPPED / "dip.safetensors"
        self.device = choose_device(device)
        self._encoder_folder = text_encoder

    @cached_property
    def _model(self) -> Dip:
        return load_dip(self.weights).to(self.device)

    @cached_property
    def _encoder(self) -> TextEncoder:
        source = self._encoder_folder or self._model.text_encoder
        encoder = TextEncoder(source)
        if encoder.encode([""]).shape[1] != self._model.text_size:
            raise InputError(
                f'The text encoder "{source}" is not the one that these weights were trained '
                f'with, which is "{self._model.text_encoder}".'
            )
        return encoder

    def _encode(self, text: str) -> Tensor:
        return self._encoder.encode([text]).to(self.device)

    def warm_up(self) -> None:
        """Load everything now, so that the first take does not wait for it."""
        self.make_take(Shot((1, 2), physics="off", beats=(Beat("stand", (1, 2)),)))

    def make_take(self, shot: Shot) -> Take:
        """The finished take, for callers that have no use for chunks."""
        return next(event for event in self.generate(shot) if isinstance(event, Take))

    def generate(self, shot: Shot) -> Generator[Chunk | Take, None, None]:
        """Yield a chunk for about every half second of motion, and last the take.

        Under physics the loop is closed: each plan continues from what the simulated body did.
        Close the generator to cancel.
        """
        if shot.engine not in ("auto", "dip"):
            raise InputError(f'The engine "{shot.engine}" is not available. Use auto or dip.')
        timeline = Timeline(shot)
        past = timeline.history
        tracker = None if shot.physics == "off" else Tracker(past, shot.props, shot.physics)
        director, script = Director(self._model, self._encode, shot.seed), Script(timeline)
        scene = Scene(past, shot.props)
        pieces: list[Motion] = []
        performances: list[Performance] = []
        now = 0
        while now < timeline.length:
            texts, goals = script.next_step(now, scene)
            planned = _pinned(past, director.plan(past, texts, goals), goals)
            count = min(_frames_to_keep(len(planned), goals), texts[0][1])
            piece = planned[:count]
            if tracker:
                performances.append(tracker.perform(planned, count))
                piece = performances[-1].motion
            past = concatenate([past, piece])[count:]
            pieces.append(bend_toes(piece))
            yield Chunk(pieces[-1], (now + 1) / FPS, (now + count) / timeline.length)
            now, scene = now + count, Scene(piece, shot.props)
            script.observe(now, scene)
        motion = timeline.on_shot_frames(concatenate(pieces))
        verdict = judge(performances, timeline.floor_allowed()) if tracker else None
        report = make_report(timeline, motion, verdict)
        yield Take(motion, replace(report, tasks=tuple(script.results)))


def _pinned(past: Motion, planned: Motion, goals: list[Goal]) -> Motion:
    whole = concatenate([past[-_CONTEXT:], join(past, planned)])
    return pin(whole, [goal.shifted(_CONTEXT) for goal in goals], _CONTEXT)[_CONTEXT:]


def _frames_to_keep(planned: int, goals: list[Goal]) -> int:
    """Half of the plan, or a little more to pass a goal that comes just after that."""
    half = planned // 2
    ends = [int(np.ceil(goal.frame)) + 1 for goal in goals]
    return max([half, *(end for end in ends if end <= min(half + _SETTLE_FRAMES, planned))])
