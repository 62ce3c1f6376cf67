"""The bench's part on game cycles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bridge.shot import Beat, Shot
from ....rigs.motion import Motion
from ...inbetween.laps import repeated
from ...takes import Backend
from .. import measures

PROMPTS = ("idle", "walk", "run", "crouch walk", "wave")
_SEEDS, _FRAMES, _FACTORS = 10, (1, 180), (0.7, 1.3)
# The frames on each side of a seam over which speed is compared.
_NEAR = 2


def seam_figures(lap: Motion) -> dict[str, float]:
    """Of the seam between two of three laps. A lap on the spot has no speed to keep."""
    laps, seam = repeated(lap, 3), len(lap) - 1
    figures = {"pop": measures.pop(laps, [seam]), "seconds": seam / lap.fps}
    if measures.travel(lap) > 0.1:
        steps = np.linalg.norm(np.diff(laps.root[:, :2], axis=0), axis=1)
        change = steps[seam : seam + _NEAR].sum() / steps[seam - _NEAR : seam].sum() - 1
        figures["speed change at the seam, %"] = 100 * abs(change)
    return figures | {"foot slide, cm/s": 100 * measures.foot_slide(laps)}


def cycles(backend: Backend, sample: int | None) -> Iterator[tuple[str, dict[str, float]]]:
    """The worst of each figure over cycles from a prompt, from its take, and at other speeds."""
    for text in PROMPTS:
        rows: dict[str, list[dict[str, float]]] = {}
        for seed in range(sample or _SEEDS):
            shot = Shot(_FRAMES, seed=seed, physics="off", beats=(Beat(text, _FRAMES),))
            take, clip = backend.make_take(shot).motion, replace(shot, loop=True, trim=True)
            cut = replace(clip, beats=(), motion=take)
            laps = [
                (kind, backend.make_take(s).motion) for kind, s in (("prompt", clip), ("take", cut))
            ]
            for kind, lap in laps:
                rows.setdefault(kind, []).append(seam_figures(lap) | _jolt(lap, take))
            for factor in _FACTORS if (pace := _speed(laps[1][1])) > 0.1 else ():
                lap = backend.make_take(replace(cut, speed=factor * pace)).motion
                error = {"speed error, %": 100 * abs(_speed(lap) / (factor * pace) - 1)}
                rows.setdefault(f"speed x {factor}", []).append(seam_figures(lap) | error)
        for kind, own in rows.items():
            worst = {name: max(row.get(name, 0) for row in own) for name in own[0]}
            yield f"cycle of {text}, {kind}", {"cycles": len(own), **worst}


def _speed(lap: Motion) -> float:
    return measures.travel(lap) * lap.fps / (len(lap) - 1)


def _jolt(lap: Motion, take: Motion) -> dict[str, float]:
    """A gait is joined up elsewhere than it starts, so every frame is held against the take's."""
    motions = repeated(lap, 2), take
    peaks = (np.linalg.norm(np.diff(m.positions, 2, axis=0), axis=-1).max() for m in motions)
    return {"worst acceleration over the take's": float(np.divide(*peaks))}
