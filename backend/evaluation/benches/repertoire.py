"""The bench's parts on how well DiP has learned its performances, and on its plain gaits."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....bridge.shot import Beat, Shot
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.motion import Motion
from ...pipeline.performances import performed
from ...takes import Backend
from ...training.corpus.pack import load_pack
from ...training.corpus.performances import played

_Cases = Iterator[tuple[str, dict[str, float]]]
# Hands that never reach this speed, in m/s, have no peak to speak of.
_MOVING_HANDS = 0.5
_GAIT_SEEDS, _GAIT_FRAMES, _STEADY_FROM = 10, 180, 60


def likeness(take: Motion, mocap: Motion, any_phase: bool = False) -> tuple[float, float]:
    """The joints' mean distance after time warping, and the hands' peak speed over the mocap's.

    Args:
        any_phase: The take may start and end anywhere in the mocap.
    """
    ours, theirs = _in_root_frame(take), _in_root_frame(mocap)
    distances = np.linalg.norm(ours[:, None] - theirs, axis=-1).mean(axis=-1)
    total = np.where(any_phase | (np.arange(len(theirs)) < 3), distances[0], np.inf)
    for row in distances[1:]:
        # The mocap goes on by up to two frames for each of the take's. Without ends it cannot wait.
        before = np.pad(total, (2, 0), constant_values=np.inf)
        total = row + np.minimum(np.minimum(before[:-2], before[1:-1]), total + any_phase * 0.02)
    peaks = [
        np.linalg.norm(np.diff(each[:, smpl.WRISTS], axis=0), axis=-1).max() * take.fps
        for each in (ours, theirs)
    ]
    error = float(total[0 if any_phase else -3 :].min() / len(ours))
    return error, float(peaks[0] / peaks[1]) if peaks[1] > _MOVING_HANDS else np.nan


def _in_root_frame(motion: Motion) -> FloatArray:
    away = motion.positions - motion.root[:, None] * [1, 1, 0]
    return rot.rotate(rot.about("Z", -motion.headings)[:, None], away)


def fidelity(backend: Backend, pack: Path | None) -> _Cases:
    """Every performance of the weights that the pack has the mocap of."""
    library, casting = backend.models.library, backend.models.casting
    repertoire = library.repertoire
    counts = len(repertoire.actions), len(repertoire.performances)
    yield "repertoire", dict(zip(("actions", "performances"), counts, strict=True))
    if pack is None:
        return
    loaded = load_pack(pack, ("train",))
    sources = (each.source for each in loaded.repertoire.performances)
    mocap, found = dict(zip(sources, loaded.motions, strict=True)), []
    for index, own in enumerate(repertoire.performances):
        if own.source in mocap:
            take, travels = performed(library, casting, index), own.kind == "travel"
            real = played(own, mocap[own.source], len(take) + own.frames * travels)
            found.append(likeness(take, real, travels))
    if found:
        errors, peaks = np.array(found).T
        figures = {
            "performances": len(found),
            "error, median, cm": 100 * float(np.median(errors)),
            "under 6 cm, %": 100 * float(np.mean(errors < 0.06)),
            "hands' peak speed, median": float(np.nanmedian(peaks)),
        }
        yield "fidelity, physics off", figures


def stride(motion: Motion) -> dict[str, float]:
    """Of a take that sets off along -Y, once it is under way."""
    steady = motion[_STEADY_FROM:]
    arms = steady.positions[:, smpl.WRISTS] - steady.positions[:, smpl.SHOULDERS]
    ahead = 100 * np.einsum("fji,fi->fj", arms, rot.forward(steady.headings))
    knees = np.degrees(np.linalg.norm(rot.to_rotvec(steady.rotations[:, smpl.KNEES]), axis=-1))
    aside, forward = np.abs(motion.root[-1, :2] - motion.root[0, :2])
    return {
        "pace, m/s": float(np.ptp(steady.root[:, 1]) * motion.fps / (len(steady) - 1)),
        "arm swing, cm": float(np.ptp(ahead, axis=0).mean()),
        "wrist behind shoulder, cm": float(-ahead.min(axis=0).mean()),
        "straightest knee, degrees": float(knees.min(axis=0).mean()),
        "knee's second difference, degrees": float(np.abs(np.diff(knees, 2, axis=0)).max()),
        "drift, %": float(100 * aside / forward),
    }


def gaits(backend: Backend) -> _Cases:
    """Medians over the seeds."""
    frames = (1, _GAIT_FRAMES)
    for physics in ("off", "auto"):
        for text in ("walk forward", "jog", "run", "sprint"):
            shot = Shot(frames, physics=physics, beats=(Beat(text, frames),))
            takes = [backend.make_take(replace(shot, seed=seed)) for seed in range(_GAIT_SEEDS)]
            each = [stride(take.motion) for take in takes]
            figures = {name: float(np.median([s[name] for s in each])) for name in each[0]}
            if physics != "off":
                figures["falls"] = sum(take.report.fell for take in takes)
                figures["physical"] = sum(take.report.physical for take in takes)
            yield f"{text}, physics {physics}", figures
