"""Speed by the wall clock: warm takes beside a paper-sized DiP, a cold start, and long takes."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ....bridge.client import Client
from ....bridge.keys import Key
from ....bridge.process import BackendProcess
from ....bridge.shot import Beat, Shot, Target
from ....bridge.take import Chunk
from ....bridge.wire import Failure
from ....rigs import smpl
from ....rigs.errors import InputError
from ...diffusion.features import FPS
from ...dip import slots
from ...dip.config import PRESETS
from ...dip.model import Dip
from ...dip.networks import Conditioning
from ...takes import Backend

_Figures = dict[str, float]
_Result = TypeVar("_Result")
_Cases = Iterator[tuple[str, _Figures]]

_TIMINGS, _COLD_STARTS = 5, 3
_SHORT_SECONDS, _LONG_SECONDS = 30, 300
_WALK_FRAMES, _GAP_FRAMES, _TEXT_SIZE = 120, 30, 384
_TOUR_TEXTS = ("walk forward", "a person strolls")
_TOUR_CORNERS = ((0.0, -3.0), (3.0, -3.0), (3.0, 0.0), (0.0, 0.0))
# No action has this wording, so it goes through the text encoder.
_UNLISTED = "he walks forward at his own sweet pace"
_POLL_SECONDS = 0.005
_spaces = count(1)


def warm(backend: Backend) -> _Cases:
    """DiP under each kind of physics. The baseline takes turns with the takes that it is beside."""
    started = time.perf_counter()
    backend.warm_up()
    loading, plainly = time.perf_counter() - started, _PlainDip(backend.device)
    rounds = [
        (_timed(backend, _walk("off", seed)), _timed(backend, _stroll(seed)), plainly.timed())
        for seed in range(_TIMINGS)
    ]
    short, steady, baseline = map(_medians, zip(*rounds, strict=True))
    for name, figures in (("", short), (f", {_SHORT_SECONDS} s of one prompt", steady)):
        ratio = figures["times real time"] / baseline["times real time"]
        yield f"speed, physics off{name}", figures | {"times the paper-sized DiP": ratio}
    yield "speed, paper-sized DiP sampled plainly", baseline
    for physics in ("preview", "final"):
        yield f"speed, physics {physics}", _repeated(backend, partial(_walk, physics))
    yield "footprint", {"loading the models, s": loading, **peak_memory()}


def engines(backend: Backend) -> _Cases:
    """The same walk by the engines that read no text, and a gap by each that fills one."""
    for engine, physics in (("amdm", "off"), ("amdm", "preview"), ("cloc", "preview")):
        shot = replace(_walk(physics, 0), engine=engine, beats=())
        yield f"speed, {engine}, physics {physics}", _warmed(backend, shot)
    key = Key(_GAP_FRAMES, smpl.standing().moved((0, -0.6, 0)))
    for engine in ("auto", "amdm", "dip"):
        shot = Shot((1, _GAP_FRAMES), physics="off", engine=engine, keys=(key,))
        yield f"speed, a gap of {_GAP_FRAMES} frames, {engine}", _warmed(backend, shot)


def cold_start(backend: Backend) -> _Cases:
    """From Blender's first request, which starts the backend's process, to the first pose."""
    shot = Shot((1, _WALK_FRAMES), beats=(Beat(_UNLISTED, (1, _WALK_FRAMES)),))
    yield "cold start", _medians([_started(backend.options, shot) for _ in range(_COLD_STARTS)])


def growth(backend: Backend, physics: str) -> _Cases:
    """A short and a long take, each in a process of its own so that its peak memory is its own."""
    rates = []
    for seconds in (_SHORT_SECONDS, _LONG_SECONDS):
        figures = apart(_toured, backend.options, physics, seconds)
        rates.append(figures["times real time"])
        if seconds == _LONG_SECONDS:
            figures["time per second, over the short take's"] = rates[0] / rates[1]
        yield f"a take of {seconds} s, physics {physics}", figures


PARTS: dict[str, Callable[[Backend], _Cases]] = {
    "speed": warm,
    "speed-engines": engines,
    "cold-start": cold_start,
    "growth": partial(growth, physics="off"),
    "growth-preview": partial(growth, physics="preview"),
}


class _PlainDip:
    """The `paper` preset with untrained weights, which cost as much to run as trained ones.

    It makes one candidate, by two passes a step, and is spared reading text and pinning.
    """

    def __init__(self, device: torch.device) -> None:
        self._model = model = Dip(PRESETS["paper"], "none", _TEXT_SIZE).to(device).eval()
        sizes = (model.space.prefix_size, _TEXT_SIZE, slots.FEATURES)
        prefix, text, targets = (torch.randn(1, size, device=device) for size in sizes)
        self._pair = (
            Conditioning(prefix, 0 * text, 0 * targets),
            Conditioning(prefix, text, targets),
        )
        self._noise = torch.randn(model.config.diffusion_steps, 1, model.space.size, device=device)
        self.timed()

    @torch.inference_mode()
    def timed(self) -> _Figures:
        """One plan, of which every frame counts."""
        model, started = self._model, time.perf_counter()

        def estimate(noisy: Tensor, step: int) -> Tensor:
            steps = torch.tensor([step], device=noisy.device)
            free, told = (model.denoise(noisy, steps, given) for given in self._pair)
            return free.lerp(told, model.config.guidance)

        model.schedule.sample(estimate, self._noise).cpu()
        spent = time.perf_counter() - started
        return {"first pose, s": spent, "times real time": model.config.future_frames / FPS / spent}


def _new_beat(frames: int) -> tuple[Beat]:
    """A prompt not seen before, so that nothing remembered about it can help."""
    return (Beat("walk forward" + " " * next(_spaces), (1, frames)),)


def _walk(physics: str, seed: int) -> Shot:
    """Four seconds, to a target 3 m away and 30 degrees to the left."""
    target, frames = Target("pelvis", _WALK_FRAMES, (1.5, -2.6, None)), _WALK_FRAMES
    return Shot((1, frames), seed=seed, physics=physics, beats=_new_beat(frames), targets=(target,))


def _stroll(seed: int) -> Shot:
    frames = round(_SHORT_SECONDS * FPS)
    return Shot((1, frames), seed=seed, physics="off", beats=_new_beat(frames))


def _tour(physics: str, seconds: int) -> Shot:
    """Round a square, with a beat and a target for each side, so that the shot grows too."""
    frames = round(seconds * FPS)
    sides = list(enumerate(range(_WALK_FRAMES, frames + 1, _WALK_FRAMES)))
    return Shot(
        (1, frames),
        physics=physics,
        beats=tuple(Beat(_TOUR_TEXTS[at % 2], (end - _WALK_FRAMES + 1, end)) for at, end in sides),
        targets=tuple(Target("pelvis", end, (*_TOUR_CORNERS[at % 4], None)) for at, end in sides),
    )


def _timed(backend: Backend, shot: Shot) -> _Figures:
    started = time.perf_counter()
    times = [time.perf_counter() - started for _ in backend.generate(shot)]
    return {"first pose, s": times[0], "times real time": shot.frame_count / shot.fps / times[-1]}


def _medians(runs: Sequence[_Figures]) -> _Figures:
    return {name: float(np.median([run[name] for run in runs])) for name in runs[0]}


def _repeated(backend: Backend, shot: Callable[[int], Shot]) -> _Figures:
    return _medians([_timed(backend, shot(seed)) for seed in range(_TIMINGS)])


def _warmed(backend: Backend, shot: Shot) -> _Figures:
    next(backend.generate(shot))
    return _repeated(backend, lambda seed: replace(shot, seed=seed))


def _started(options: dict[str, Any], shot: Shot) -> _Figures:
    process = BackendProcess(sys.executable, **options)
    client, started = Client(process), time.perf_counter()
    try:
        client.submit(shot)
        while True:
            for event in client.poll():
                if isinstance(event, Failure):
                    raise InputError(event.message)
                if isinstance(event, Chunk):
                    return {"first pose, s": time.perf_counter() - started}
            time.sleep(_POLL_SECONDS)
    finally:
        client.cancel()
        process.stop()


def _toured(options: dict[str, Any], physics: str, seconds: int) -> _Figures:
    backend = Backend(**options)
    backend.warm_up()
    backend.make_take(_tour(physics, 2 * round(_WALK_FRAMES / FPS)))
    shot, started = _tour(physics, seconds), time.perf_counter()
    fell = backend.make_take(shot).report.fell
    rate = seconds / (time.perf_counter() - started)
    return {"times real time": rate, **peak_memory(), "falls": fell}


def apart(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Call a function in a process of its own."""
    # A process that is started from this one would begin with this one's peak memory.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def peak_memory() -> _Figures:
    if sys.platform == "win32":
        return {}
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return {"peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6}
