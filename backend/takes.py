"""The backend's one entry: a shot goes in; chunks come out, and then the take."""

import gc
import logging
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..bridge.engines import TRAITS
from ..bridge.keys import Key
from ..bridge.shot import Beat, Shot, blaming
from ..bridge.take import Chunk, Take
from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.ik import bend_toes
from ..rigs.motion import Motion, concatenate
from .devices import choose_device
from .diffusion.features import FPS
from .diffusion.view import is_unposed
from .dip.director import Director
from .inbetween.snap import snapped
from .live import Live
from .physics.performance import Performance, join
from .physics.performer import Performer
from .physics.simulate import Simulation, follow, simulate
from .pipeline.cast import apart, together
from .pipeline.cloc import act
from .pipeline.finish import RecordedTake as RecordedTake
from .pipeline.finish import cut_short, with_record
from .pipeline.gaps import Filler
from .pipeline.keyed import Filled, fill_shot
from .pipeline.loop import play
from .pipeline.models import Engines
from .pipeline.retry import Events, plain_memory_errors, with_cpu_retry
from .pipeline.trackers import simulator_for, tracker_for
from .report.actions import acted_by
from .report.frames import Staged, conditions_of
from .report.making import is_acted, make_report
from .script.beats import Script
from .script.prompts import Prompts
from .script.timeline import Timeline

# The preview's part of the work of a final take.
_PREVIEW_SHARE = 0.4
# The in-betweens' part of the work of a keyed take with physics.
_FILLING_SHARE = 0.2

_Trackers = Callable[..., Performer]
_log = logging.getLogger(__name__)


class Backend:
    """Makes takes. Models are loaded when they are first needed, and then kept.

    Args:
        model: A weights file, or a folder of them, to use in place of the shipped ones.
        device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        text_encoder: A folder that holds the model's text encoder, in place of the hub's copy.

    Attributes:
        options: Those arguments, for starting another like it.
    """

    def __init__(
        self, model: Path | None = None, device: str = "auto", text_encoder: str | None = None
    ) -> None:
        self.device = choose_device(device)
        self.options: dict[str, Any] = {
            "model": model,
            "device": device,
            "text_encoder": text_encoder,
        }
        self.engines = Engines(model, self.device, text_encoder)

    @property
    def weights(self) -> Path:
        """DiP's weights."""
        return self.engines.files["dip"]

    def warm_up(self) -> None:
        """Load everything now, so that the first take does not wait for it."""
        step = Key(4, smpl.standing().moved((0, -0.02, 0)))
        self.make_take(Shot((1, 4), physics="off", engine="amdm", keys=(step,)))
        self.make_take(Shot((1, 2), physics="off", beats=(Beat("stand", (1, 2)),)))

    def make_take(self, shot: Shot, record: bool = False) -> Take:
        """The finished take, for callers that have no use for chunks."""
        return next(event for event in self.generate(shot, record) if isinstance(event, Take))

    def generate(self, shot: Shot, record: bool = False, live: Live | None = None) -> Events:
        """Yield a chunk for about every half second of motion, and last the take.

        Under physics the loop is closed: each plan continues from what the simulated body did.
        A final take is the preview's performed again, so its chunks go through the shot twice.
        So do those of a shot with keys, which is filled first and then performed.
        The engine cloc plans and acts in one pass, whatever the shot has.
        The chunks of several characters take turns. Close the generator to cancel.
        If a GPU runs out of memory, the take starts over on the CPU, where later ones are made too.

        Args:
            record: Whether the take is to be a `RecordedTake`, of the shot's own character.
            live: Steers the take while it is made, and may end it early.
        """
        _check(shot, record, live)
        generate = partial(self._generate, shot, record)
        with plain_memory_errors():
            if self.device.type == "cpu":
                yield from generate(live)
            else:
                yield from with_cpu_retry(generate, live, self._leave_gpu)

    def _leave_gpu(self) -> str:
        """Give back all that the models hold on the GPU, which Blender may be short of too."""
        full, self.device = self.device, torch.device("cpu")
        self.engines = Engines(self.options["model"], self.device, self.options["text_encoder"])
        gc.collect()
        torch.get_device_module(full).empty_cache()
        warning = (
            f"The GPU ({full}) ran out of memory, so the backend has moved to the CPU. "
            "To use the GPU again, free some of its memory and restart the backend."
        )
        _log.warning(warning)
        return warning

    def _generate(self, shot: Shot, record: bool, live: Live | None) -> Events:
        with closing(simulator_for(shot)) as simulator:
            if is_acted(shot):
                takes = yield from act(self.engines.cloc, shot, record, live, simulator)
                yield together(shot, takes)
                return
            solo = partial(self._solo, tracker_for(shot, self.engines, simulator))
            if shot.others:
                takes = yield from apart(shot, lambda name, own: solo(own, record and not name))
                yield together(shot, takes)
            else:
                yield from solo(shot, record, live)

    def _solo(self, make: _Trackers, shot: Shot, record: bool, live: Live | None = None) -> Events:
        if shot.motion is not None:
            events = _performed(make, shot, Filled(shot.motion), record)
        elif _is_keyed(shot):
            events = self._keyed(make, shot, record)
        else:
            events = self._planned(make, shot, record, live)
        for event in events:
            yield self.engines.annotated(shot, event) if isinstance(event, Take) else event

    def _keyed(self, make: _Trackers, shot: Shot, record: bool) -> Events:
        share = 1.0 if shot.physics == "off" else _FILLING_SHARE
        filled = yield from fill_shot(shot, Filler(self.engines), share)
        known = self.engines.prompts
        if shot.physics == "off" or shot.frame_count < 2:
            report = make_report(
                shot, filled.motion, None, filled.tasks, filled.gaps, known, filled.acted
            )
            yield Take(filled.motion, report)
        else:
            yield from _performed(make, shot, filled, record, known)

    def _planned(self, make: _Trackers, shot: Shot, record: bool, live: Live | None) -> Events:
        timeline, planner = Timeline(shot), self.engines.planner(shot.engine)
        if isinstance(planner, Director) and (shot.history is None or is_unposed(shot.history)):
            text, rng = timeline.texts_from(0)[0][0], np.random.default_rng([shot.seed, 1])
            timeline.lead_in(planner.opening(timeline.history, text, shot.physics == "off", rng))
        script, tracker = Script(timeline), None
        # A task depends on what the final body does. A push would be no surprise the second time.
        reacts = live or shot.pushes or any(beat.task for beat in shot.beats)
        twice = shot.physics == "final" and not reacts
        if twice:
            tracker = _tracker(make, timeline, "preview", record=False)
        elif shot.physics != "off":
            tracker = _tracker(make, timeline, shot.physics, record)
        steps = play(timeline, script, planner, tracker, live=live)
        share = _PREVIEW_SHARE if twice else 1.0
        motion, performances = yield from _stream(steps, timeline.length, 0.0, share)
        if twice:
            preview, tracker = join(performances), _tracker(make, timeline, "final", record)
            again = ((each.motion, each) for each in follow(tracker, preview.motion))
            motion, performances = yield from _stream(again, timeline.length, share, 1.0)
            # A pose that is held after a blow-up is easy to perform, but it is not the take.
            final = join(performances)
            performances = [replace(final, unstable=final.unstable | preview.unstable)]
        motion, staged = timeline.on_shot_frames(motion), None
        shot = cut_short(timeline.shot, len(motion))
        if tracker:
            whole = join(performances)
            allowed = timeline.floor_allowed(planner.on_floor(timeline.texts_from(0)))
            staged = Staged(shot, tracker.opening, whole, allowed[: len(whole.motion)])
        acted = () if live else acted_by(planner, timeline)
        report = make_report(shot, motion, staged, script.results, (), self.engines.prompts, acted)
        take = Take(motion, report, staged.props() if staged else {})
        yield with_record(take, tracker.record if tracker else None)


def _is_keyed(shot: Shot) -> bool:
    return bool(shot.keys or shot.future or shot.loop)


def _check(shot: Shot, record: bool, live: Live | None) -> None:
    traits = TRAITS[shot.engine]
    if traits.needs_physics and shot.physics == "off":
        raise InputError(
            f"The engine {shot.engine} drives the simulated body, so it needs physics. "
            "Use preview or final, or another engine."
        )
    if shot.loop and not traits.loops:
        raise InputError(f"The engine {shot.engine} cannot close a loop. Use auto, dip or amdm.")
    if record and shot.physics == "off":
        raise InputError("With physics off there is nothing to record. Use preview or final.")
    if live and shot.others and not traits.acts_groups:
        raise InputError(
            "Only the engine cloc makes several characters live. "
            "Use it, or steer one character at a time."
        )
    for name, solo in zip(shot.names, shot.solos(), strict=True):
        with blaming(name):
            _check_solo(solo, live)


def _check_solo(shot: Shot, live: Live | None) -> None:
    if not TRAITS[shot.engine].reads_text and any(beat.task for beat in shot.beats):
        raise InputError(
            f"A task is done by prompts, which {TRAITS[shot.engine].label} does not read. "
            "Use auto or dip."
        )
    if live and (shot.motion or _is_keyed(shot)):
        raise InputError("A live shot cannot have keys, a future, a loop or motion of its own.")


def _tracker(make: _Trackers, timeline: Timeline, quality: str, record: bool) -> Performer:
    shot = timeline.shot
    return make(timeline.history, shot.props, quality, record, conditions_of(shot))


def _stream(
    steps: Iterable[tuple[Motion, Performance | None]], length: int, begun: float, ended: float
) -> Generator[Chunk, None, tuple[Motion, list[Performance]]]:
    """Yield chunks whose progress runs from ``begun`` to ``ended``, and return the whole."""
    pieces, performances, now = [], [], 0
    for piece, performance in steps:
        pieces.append(bend_toes(piece))
        performances += [performance] if performance else []
        start, now = (now + 1) / FPS, now + len(piece)
        yield Chunk(pieces[-1], start, ended - (ended - begun) * (1 - now / length))
    return concatenate(pieces), performances


def _performed(
    make: _Trackers,
    shot: Shot,
    filled: Filled,
    record: bool,
    known: Callable[[], Prompts] | None = None,
) -> Events:
    """Simulate a shot's own motion, or its in-betweens."""
    planned: dict[str, Any] = {"beats": (), "paths": (), "velocities": (), "loop": False}
    existing = replace(shot, motion=filled.motion, history=None, future=None, **planned)
    now, duration = 0, (shot.frame_count - 1) / shot.fps
    begun = _FILLING_SHARE * (shot.motion is None)
    conditions = conditions_of(existing)
    for event in simulate(filled.motion, shot.props, shot.physics, record, conditions, make):
        if isinstance(event, Simulation):
            staged = Staged(existing, event.opening, event.performance, floor_allowed=True)
            motion = snapped(shot, event.motion, filled.motion) if shot.snap else event.motion
            report = make_report(
                shot, motion, staged, filled.tasks, filled.gaps, known, filled.acted
            )
            if motion is not event.motion:
                report = replace(report, physical=False)
            yield with_record(Take(motion, report, staged.props()), event.record)
        else:
            start, now = shot.seconds(shot.frames[0]) + (now + 1) / FPS, now + len(event.motion)
            progress = begun + (1 - begun) * min(now / FPS / duration, 1.0)
            yield Chunk(bend_toes(event.motion), start, progress)
