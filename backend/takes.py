"""The backend's one entry: a shot goes in; chunks come out, and then the take."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from torch import Tensor

from ..bridge.shot import Beat, Shot
from ..bridge.take import Chunk, Take
from ..rigs.errors import InputError
from ..rigs.ik import bend_toes
from ..rigs.motion import Motion, concatenate
from .closed_loop import play
from .devices import choose_device
from .diffusion.features import FPS
from .diffusion.text import TextEncoder
from .diffusion.weights import SHIPPED
from .dip.director import Director
from .dip.model import Dip, load_dip
from .physics.performance import Performance, join
from .physics.record import Record
from .physics.simulate import Simulation, follow, simulate
from .physics.tracker import Tracker
from .reporting import make_report
from .staging import Staged, conditions_of
from .tasks.script import Script
from .timeline import Timeline

# The preview's part of the work of a final take.
_PREVIEW_SHARE = 0.4

_Events = Generator[Chunk | Take, None, None]


@dataclass(frozen=True)
class RecordedTake(Take):
    """A take with what it needs to be replayed in plain MuJoCo."""

    record: Record = field(kw_only=True)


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

    @cached_property
    def _director(self) -> Director:
        return Director(self._model, self._encode)

    def _encode(self, text: str) -> Tensor:
        return self._encoder.encode([text]).to(self.device)

    def warm_up(self) -> None:
        """Load everything now, so that the first take does not wait for it."""
        self.make_take(Shot((1, 2), physics="off", beats=(Beat("stand", (1, 2)),)))

    def make_take(self, shot: Shot, record: bool = False) -> Take:
        """The finished take, for callers that have no use for chunks."""
        return next(event for event in self.generate(shot, record) if isinstance(event, Take))

    def generate(self, shot: Shot, record: bool = False) -> _Events:
        """Yield a chunk for about every half second of motion, and last the take.

        Under physics the loop is closed: each plan continues from what the simulated body did.
        A final take is the preview's performed again, so its chunks go through the shot twice.
        Close the generator to cancel.

        Args:
            record: Whether the take is to be a `RecordedTake`.
        """
        if shot.engine not in ("auto", "dip"):
            raise InputError(f'The engine "{shot.engine}" is not available. Use auto or dip.')
        if record and shot.physics == "off":
            raise InputError("With physics off there is nothing to record. Use preview or final.")
        if shot.motion is None:
            yield from self._planned(shot, record)
        else:
            yield from _performed(shot, shot.motion, record)

    def _planned(self, shot: Shot, record: bool) -> _Events:
        timeline = Timeline(shot)
        script, tracker = Script(timeline), None
        # A task depends on what the final body does. A push would be no surprise the second time.
        live = shot.pushes or any(beat.task for beat in shot.beats)
        twice = shot.physics == "final" and not live
        if twice:
            tracker = _tracker(timeline, "preview", record=False)
        elif shot.physics != "off":
            tracker = _tracker(timeline, shot.physics, record)
        steps = play(timeline, script, self._director, tracker)
        share = _PREVIEW_SHARE if twice else 1.0
        motion, performances = yield from _stream(steps, timeline.length, 0.0, share)
        if twice:
            preview, tracker = join(performances), _tracker(timeline, "final", record)
            again = ((each.motion, each) for each in follow(tracker, preview.motion))
            motion, performances = yield from _stream(again, timeline.length, share, 1.0)
            # A pose that is held after a blow-up is easy to perform, but it is not the take.
            final = join(performances)
            performances = [replace(final, unstable=final.unstable | preview.unstable)]
        motion, staged = timeline.on_shot_frames(motion), None
        if tracker:
            staged = Staged(shot, tracker.opening, join(performances), timeline.floor_allowed())
        report = make_report(shot, motion, staged, script.results)
        take = Take(motion, report, staged.props() if staged else {})
        yield _with_record(take, tracker.record if tracker else None)


def _tracker(timeline: Timeline, quality: str, record: bool) -> Tracker:
    shot = timeline.shot
    return Tracker(timeline.history, shot.props, quality, record, conditions_of(shot))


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


def _performed(shot: Shot, motion: Motion, record: bool) -> _Events:
    now, duration = 0, (len(motion) - 1) / shot.fps
    for event in simulate(motion, shot.props, shot.physics, record, conditions_of(shot)):
        if isinstance(event, Simulation):
            staged = Staged(shot, event.opening, event.performance, floor_allowed=True)
            take = Take(event.motion, make_report(shot, event.motion, staged), staged.props())
            yield _with_record(take, event.record)
        else:
            start, now = shot.seconds(shot.frames[0]) + (now + 1) / FPS, now + len(event.motion)
            yield Chunk(bend_toes(event.motion), start, min(now / FPS / duration, 1.0))


def _with_record(take: Take, record: Record | None) -> Take:
    return RecordedTake(take.motion, take.report, take.props, record=record) if record else take
