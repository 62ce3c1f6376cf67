"""The bench's part on a beat's count, speed and size, measured as an onlooker would."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ....bridge.shot import Beat, Shot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ...takes import Backend
from ..checks.observed import AHEAD, UP, Observed, length, swings

_COUNTS, _FACTORS, _SEEDS = range(1, 6), (0.6, 0.8, 1.25, 1.5), 2
_NOTED = ("walk", "jog", "wave", "clap", "bow", "punch", "kick", "squats", "nod", "shrug")
_TOLERANCE = 0.15
# A part that ranges over this many metres in a take's last frames is still busy.
_LAST_FRAMES, _BUSY = 45, 0.12
# The frames by which a body has got into a brief gesture, and has done with it.
_ARRIVED, _DONE = 12, 80
# Their arms are at full stretch already.
_STRETCHED = ("wave", "punch")


def _rises(values: FloatArray, least: float = 0.0) -> int:
    """How often values that start low go up and come down, by ``least`` or half their range."""
    values = np.maximum(values, values[0])
    return (swings(values, least or float(np.ptp(values)) / 2) + 1) // 2


def _claps(body: Observed) -> int:
    gap = body.hand_gap
    return _rises(-np.minimum(gap, gap.min() + 0.1), 0.04)


def _punches(body: Observed) -> int:
    reach = length(body.arms[..., :UP])
    return _rises(np.maximum(reach[:, reach.max(axis=0).argmax()], 0.36))


# What is counted for each prompt. None of it is what the planner counts by.
COUNTERS: dict[str, Callable[[Observed], int]] = {
    "jump": lambda body: len(body.flights(0.025)),
    "jump forward": lambda body: len(body.flights(0.025)),
    "clap": _claps,
    "nod": lambda body: _rises(-body.pitch),
    "bow": lambda body: _rises(body.lean),
    "squats": lambda body: _rises(-body.pelvis),
    "jumping jacks": lambda body: _rises(body.hands[..., UP].min(axis=1)),
    "kick": lambda body: _rises(body.soles.max(axis=1)),
    "punch": _punches,
    "raise hand": lambda body: _rises(body.hands[..., UP].max(axis=1)),
    "touch toes": lambda body: _rises(-body.head),
    "spin": lambda body: round(abs(body.turn[-1]) / 360),
    "walk": lambda body: _steps(body.stance[:, AHEAD]),
}


# How large these are is not how far a part goes from where it began.
_SIZES: dict[str, Callable[[Observed], float]] = {
    "clap": lambda body: np.ptp(body.hand_gap[-_LAST_FRAMES:]),
    "nod": lambda body: np.ptp(body.pitch[_ARRIVED:_DONE]),
    "shrug": lambda body: np.ptp(body.span(smpl.COLLARS, smpl.SHOULDERS)[:_DONE, 0, UP]),
    "bow": lambda body: float(np.ptp(body.lean)),
}


def _steps(lead: FloatArray) -> int:
    """How often a foot gets 0.25 m ahead of the other."""
    ahead = np.sign(lead[np.abs(lead) > 0.25])
    return int(np.count_nonzero(np.diff(ahead, prepend=0)))


def notes(backend: Backend) -> Iterator[tuple[str, dict[str, float]]]:
    """With physics off. A take with a note is compared with the same seed's without it."""
    exact = {
        text: [counter(acted(backend, text, 60 + 100 * n, n, count=n)) == n for n in _COUNTS]
        for text, counter in COUNTERS.items()
    }
    every = [each for own in exact.values() for each in own]
    figures = {"takes": len(every), "exact, %": 100 * float(np.mean(every))}
    figures |= {f"{text}, of {len(own)}": sum(own) for text, own in exact.items() if not all(own)}
    yield "counts from 1 to 5", figures

    cases = [(text, seed) for text in _NOTED for seed in range(_SEEDS)]
    plain = [acted(backend, text, 180, seed) for text, seed in cases]
    for note, measure in (("speed", lambda a, b, _: tempo(a, b)), ("size", amplitude)):
        for factor in _FACTORS:
            found = np.array(
                [
                    measure(acted(backend, text, 180, seed, **{note: factor}), usual, text)
                    for (text, seed), usual in zip(cases, plain, strict=True)
                    if note == "speed" or factor < 1 or text not in _STRETCHED
                ]
            )
            within = int((np.abs(found / factor - 1) <= _TOLERANCE).sum())
            figures = {"takes": len(found), "median factor": float(np.median(found))}
            yield f"{note} {factor}", figures | {"within 15%": within}


def acted(backend: Backend, text: str, frames: int, seed: int, **notes: Any) -> Observed:
    beat = Beat(text, (1, frames), **notes)
    return Observed(
        backend.make_take(Shot(beat.frames, seed=seed, physics="off", beats=(beat,))).motion
    )


def _figure(body: Observed) -> FloatArray:
    """The gaze, and the head, hands and ankles from the spot under the pelvis."""
    ends = body.motion.positions[:, [smpl.HEAD, *smpl.HANDS, *smpl.ANKLES]]
    around = ends - body.motion.root[:, None] * [1, 1, 0]
    return body.own(np.concatenate([around, 0.3 * body.gaze[:, None]], axis=1))


def tempo(noted: Observed, plain: Observed) -> float:
    """The factor on time at which one take lies nearest to the other, over 100 frames."""
    own, other = (_figure(each).reshape(len(each.motion), -1) for each in (noted, plain))

    def miss(factor: float) -> float:
        ours, theirs = np.rint(np.outer([1 / max(factor, 1), min(factor, 1)], range(100))).astype(
            int
        )
        return float(min(length(own[ours + late] - other[theirs]).mean() for late in range(4)))

    return float(min(np.geomspace(0.5, 1.75, 100), key=miss))


def amplitude(noted: Observed, plain: Observed, text: str = "") -> float:
    """How far the part that moves most goes, over how far it went.

    That is from where it began; or, in a take that is still busy at its end, the swing there.
    """
    if own := _SIZES.get(text):
        return float(own(noted) / own(plain))
    figures = _figure(noted), _figure(plain)
    ways = [length(np.ptp(each[-_LAST_FRAMES:], axis=0)) for each in figures]
    if ways[1].max() < _BUSY:
        ways = [length(each - each[0]).max(axis=0) for each in figures]
    return float((ways[0] / ways[1])[ways[1].argmax()])
