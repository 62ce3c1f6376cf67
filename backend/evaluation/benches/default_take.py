"""The speed of takes under default settings, beside MuJoCo's own time and an earlier release's."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mujoco
import numpy as np

from ....bridge.shot_json import shot_from_dict
from ....bridge.take import Chunk
from ....rigs.errors import InputError
from ...live import Live
from ...takes import Backend
from .speed import apart, peak_memory

_Figures = dict[str, float]
# A shot as its file holds it, which every release reads.
_Shot = dict[str, Any]

_SECONDS, _LIVE_SECONDS, _FPS, _SEEDS = 4, 20, 30, 5
_ACTIONS = ("run", "sneak", "jump", "kick", "punch", "dance", "wave", "walk backward")


def default_take(backend: Backend, release: Path | None) -> Iterator[tuple[str, _Figures]]:
    """``release`` is a checkout of another version, whose ``final`` takes turns with these."""
    if release and not (release / "backend" / "takes.py").is_file():
        raise InputError(f"{release} is not a checkout of Body Double: it has no backend/takes.py.")
    yield from apart(_measured, backend.options, release).items()


def _measured(options: dict[str, Any], release: Path | None) -> dict[str, _Figures]:
    backend = Backend(**options)
    backend.warm_up()
    target = {"joint": "pelvis", "frame": _SECONDS * _FPS, "position": [1.5, -2.6, None]}
    walks = [_shot("walk forward", seed) | {"targets": [target]} for seed in range(_SEEDS + 1)]
    actions = [_shot(text, seed) for seed, text in enumerate(_ACTIONS)]
    with _released(release, options["device"]) as earlier:
        # The first take of each is not counted.
        _compared(backend, walks[-1:], earlier)
        return {
            "default take, a walk to a target": _compared(backend, walks[:-1], earlier),
            f"default take, {len(actions)} actions": _compared(backend, actions, earlier),
            "default take, live": _live(backend),
            "default take, footprint": peak_memory(),
        }


def _shot(text: str, seed: int, seconds: int = _SECONDS) -> _Shot:
    frames = [1, seconds * _FPS]
    return {
        "version": 1,
        "frames": frames,
        "seed": seed,
        "beats": [{"text": text, "frames": frames}],
    }


def _compared(
    backend: Backend, shots: Sequence[_Shot], earlier: Callable[[_Shot], float] | None
) -> _Figures:
    """Rates are of all the takes together, so that a take which is tried again counts in full."""
    firsts, spent, released, physical, stepping = [], 0.0, 0.0, 0, _Stopwatch(mujoco.mj_step)
    for shot in shots:
        with patch.object(mujoco, "mj_step", stepping):
            started = time.perf_counter()
            events = [(e, time.perf_counter()) for e in backend.generate(shot_from_dict(shot))]
        firsts.append(events[0][1] - started)
        take, ended = events[-1]
        spent += ended - started
        physical += not isinstance(take, Chunk) and take.report.physical
        released += earlier(shot | {"physics": "final"}) if earlier else 0
    seconds = _SECONDS * len(shots)
    figures = {
        "takes": len(shots),
        "physical": physical,
        "first pose, median, s": float(np.median(firsts)),
        "times real time": seconds / spent,
        "floor, times real time": seconds / stepping.seconds,
    }
    if earlier:
        figures["release's final, times real time"] = seconds / released
        figures["times the release's final"] = released / spent
    return figures


def _live(backend: Backend) -> _Figures:
    """Without the server's pacing. A chunk that is slower than real time makes playback wait."""
    shot, turns = shot_from_dict(_shot("walk forward", 0, _LIVE_SECONDS)), []
    last = time.perf_counter()
    for event in backend.generate(shot, live=Live()):
        if isinstance(event, Chunk):
            before, last = last, time.perf_counter()
            turns.append((len(event.motion) / _FPS, last - before))
    played, spent = np.array(turns).T
    return {
        "times real time": float(played.sum() / spent.sum()),
        "slowest chunk, times real time": float((played / spent)[1:].min()),
    }


class _Stopwatch:
    """Stands in for a function, and adds up the time spent in it."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function, self.seconds = function, 0.0

    def __call__(self, *arguments: Any) -> None:
        started = time.perf_counter()
        self._function(*arguments)
        self.seconds += time.perf_counter() - started


@contextmanager
def _released(checkout: Path | None, device: str) -> Iterator[Callable[[_Shot], float] | None]:
    """A function that has that checkout make a shot's take, and gives the seconds it took."""
    if checkout is None:
        yield None
        return
    # With -P, the script's neighbours cannot hide other modules.
    command = [sys.executable, "-P", str(Path(__file__).with_name("released.py")), str(checkout)]
    pipe = subprocess.PIPE
    with subprocess.Popen([*command, device], stdin=pipe, stdout=pipe, text=True) as process:

        def timed(shot: _Shot) -> float:
            assert process.stdin and process.stdout
            print(json.dumps(shot), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise InputError(f"The checkout {checkout} could not make a take. See above.")
            return float(answer)

        yield timed
