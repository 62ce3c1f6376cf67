"""`bodydouble bench`: speed and quality, on the takes that a user would get."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...bridge.directions import PAIRED
from ...bridge.shot import Beat, Prop, Shot, Target
from ...bridge.take import Take
from ...rigs.errors import InputError
from ..takes import Backend
from ..training.corpus.pack import load_pack
from . import measures
from .benches import (
    amdm,
    climbing,
    cloc,
    layers,
    physical,
    prompts,
    reactions,
    repertoire,
    sets,
    speed,
    together,
)
from .benches.clips import on_clips
from .benches.cycles import cycles
from .benches.default_take import default_take
from .benches.handling import SHOTS, handling_success
from .benches.keys import inbetweens
from .benches.large_sets import large_set
from .benches.lines import script_lines
from .benches.notes import notes
from .benches.rough import other_ground
from .benches.steering import steering
from .benches.tasks import DEADLINES, task_success
from .benches.text import text_match
from .benches.trackers import trackers_on_clips
from .checks import CHECKS

_Cases = Iterator[tuple[str, dict[str, float]]]
_MODES = ("off", "auto")
_FRAMES = (1, 120)
_WALKS, _ACTION_SEEDS, _TARGETS = 10, 5, 24
# The commonest prompts, each with its check.
ACTION_TESTS = {
    "walk forward": CHECKS["walk"],
    "run": CHECKS["run"],
    "jump": CHECKS["jump up"],
    "sit down": CHECKS["sit"],
    "punch": CHECKS["punch"],
    "wave": CHECKS["wave"],
    "stand still": CHECKS["stand"],
}


def run_bench(
    backend: Backend,
    only: Sequence[str] | None,
    pack: Path | None,
    release: Path | None = None,
    sample: int | None = None,
) -> _Cases:
    """Yield each case's name and figures as it finishes.

    Args:
        sample: How many actions of each group, seeds or clips to take. By default, all.
    """
    parts: dict[str, Callable[[Backend], _Cases]] = {
        "speed-default": partial(default_take, release=release),
        **speed.PARTS,
        "walk": partial(_walk, pack=pack),
        "actions": _actions,
        "gaits": repertoire.gaits,
        "fidelity": partial(repertoire.fidelity, pack=pack),
        "words": prompts.words,
        "lines": script_lines,
        "notes": notes,
        "prompts": partial(prompts.prompts, physics="off"),
        "prompts-preview": partial(prompts.prompts, physics="preview"),
        "prompts-auto": partial(prompts.prompts, physics="auto"),
        "text": partial(text_match, pack=pack),
        "long": partial(prompts.endurance, physics="off"),
        "long-preview": partial(prompts.endurance, physics="preview"),
        "layers": partial(layers.gestures, physics="off"),
        "layers-auto": partial(layers.gestures, physics="auto"),
        "locks": layers.locks,
        "looks": partial(layers.looks, physics="off"),
        "looks-auto": partial(layers.looks, physics="auto"),
        "large-set": partial(large_set, sample=sample),
        "targets": _targets,
        "physical": partial(physical.actions, sample=sample),
        "tutorial": partial(physical.tutorial, sample=sample),
        "acting": physical.acting,
        "clips": partial(on_clips, pack=pack, physics="auto", sample=sample),
        "clips-final": partial(on_clips, pack=pack, physics="final", sample=sample),
        "final": _final,
        "trackers": partial(trackers_on_clips, pack=pack, names=("policy", "plain PD")),
        "trackers-ilqr": partial(trackers_on_clips, pack=pack, names=("iLQR",)),
        "previews": _previews,
        "inbetweens": partial(inbetweens, pack=pack),
        "cycles": partial(cycles, sample=sample),
        "amdm": partial(_amdm, pack=pack),
        "steering": steering,
        "house": partial(sets.house, sample=sample),
        "house-off": partial(sets.house, physics="off", sample=sample),
        "seats": partial(sets.seats, sample=sample),
        "seats-off": partial(sets.seats, physics="off", sample=sample),
        "leaning": partial(sets.leaning, sample=sample),
        **{k: partial(climbing.climbing, kind=k, sample=sample) for k in climbing.KINDS},
        "other-ground": partial(other_ground, sample=sample),
        "learned-ground": partial(climbing.learned_ground, sample=sample),
        "shoves": reactions.shoves,
        "shoves-set": partial(reactions.shoves_on_a_set, sample=sample),
        "falls": reactions.falls,
        "crossings": partial(together.crossings, physics="auto", sample=sample),
        "crossings-off": partial(together.crossings, physics="off", sample=sample),
        "doorways": partial(
            together.crossings, physics="auto", sample=sample, layout=together.doorway_shot
        ),
        "eight": partial(together.cost_of_eight, sample=sample),
        **{kind: partial(together.pairs, kind=kind, sample=sample) for kind in PAIRED},
        "knockdown": partial(together.pairs, kind="shove", sample=sample, size=2.0),
        "cloc": partial(cloc.policy, pack=pack, sample=sample),
        "cloc-baseline": partial(cloc.baseline, pack=pack, sample=sample),
        **{kind: partial(task_success, kind=kind) for kind in DEADLINES},
        **{kind: partial(handling_success, kind=kind, layouts=sample) for kind in SHOTS},
    }
    if unknown := [name for name in only or () if name not in parts]:
        raise InputError(f'The bench has no part "{unknown[0]}". Use any of: {", ".join(parts)}.')
    for name, part in parts.items():
        if not only or name in only:
            yield from part(backend)


def text_shot(text: str, physics: str, seed: int) -> Shot:
    """Four seconds of one prompt from a standing start."""
    return Shot(_FRAMES, seed=seed, physics=physics, beats=(Beat(text, _FRAMES),))


def target_shot(degrees: float, distance: float, physics: str, seed: int) -> Shot:
    """A 4 s walk to a pelvis target, in a direction measured as headings are."""
    x, y = distance * np.sin(np.radians(degrees)), -distance * np.cos(np.radians(degrees))
    target = Target("pelvis", _FRAMES[1], (float(x), float(y), None))
    return replace(text_shot("walk forward", physics, seed), targets=(target,))


def _outcomes(takes: Sequence[Take]) -> dict[str, float]:
    reports = [take.report for take in takes]
    if reports[0].physics == "off":
        return {}
    return {
        "falls": sum(report.fell for report in reports),
        "physical": sum(report.physical for report in reports),
        "mean assist, % of weight": 100 * float(np.mean([r.assist_mean for r in reports])),
    }


def _walk(backend: Backend, pack: Path | None) -> _Cases:
    if pack:
        clips = load_pack(pack, ("test",)).clips
        if walks := [clip.motion for clip in clips if clip.caption.lower() == "walk"]:
            yield "walk, cleaned test mocap", measures.gait_figures(walks)
    for physics in _MODES:
        takes = [backend.make_take(text_shot("walk forward", physics, s)) for s in range(_WALKS)]
        motions = [take.motion for take in takes]
        least = {
            "distance, least, m": min(map(measures.travel, motions)),
            "steps, fewest": min(map(measures.footsteps, motions)),
        }
        yield f"walk, physics {physics}", measures.gait_figures(motions) | least | _outcomes(takes)


def _actions(backend: Backend) -> _Cases:
    for physics in _MODES:
        every: list[Take] = []
        passes: dict[str, float] = {}
        for text, test in ACTION_TESTS.items():
            takes = [backend.make_take(text_shot(text, physics, s)) for s in range(_ACTION_SEEDS)]
            passed = sum(test(take.motion) and not take.report.fell for take in takes)
            passes[f"{text}, of {_ACTION_SEEDS}"] = passed
            every += takes
        yield f"actions, physics {physics}", passes | _outcomes(every)


def _targets(backend: Backend) -> _Cases:
    distances = np.random.default_rng(0).permutation(np.linspace(1, 3, _TARGETS))
    for physics in _MODES:
        takes = [
            backend.make_take(target_shot(360 * index / _TARGETS, distance, physics, index))
            for index, distance in enumerate(distances)
        ]
        errors = [100 * take.report.targets[0].error for take in takes]
        figures = {
            "within 10 cm": sum(error <= 10 for error in errors),
            "error, median, cm": float(np.median(errors)),
            "error, worst, cm": max(errors),
        }
        yield (
            f"targets, physics {physics}",
            measures.gait_figures([t.motion for t in takes]) | figures | _outcomes(takes),
        )


def _amdm(backend: Backend, pack: Path | None) -> _Cases:
    planner = backend.models.amdm
    yield from amdm.endurance(planner, pack)
    for part in (amdm.targets, amdm.paths, amdm.velocities):
        yield from part(planner)


def _final(backend: Backend) -> _Cases:
    yield "generated takes, physics final", _generated(backend, "final", "auto")


def _previews(backend: Backend) -> _Cases:
    for tracker in ("ilqr", "policy"):
        yield f"generated takes, preview by {tracker}", _generated(backend, "preview", tracker)


def _generated(backend: Backend, physics: str, tracker: str) -> dict[str, float]:
    """A seat is there for "sit down", which needs one."""
    shots = [text_shot(text, physics, seed) for text in ACTION_TESTS for seed in range(3)]
    seat = Prop("Seat", "box", (0, 0.45, 0.21), (0.6, 0.5, 0.42))
    shots = [replace(s, props=(seat,) * (s.beats[0].text == "sit down")) for s in shots]
    shots += [target_shot(40 * seed, 2, physics, seed) for seed in range(9)]
    started = time.perf_counter()
    takes = [backend.make_take(replace(shot, tracker=tracker)) for shot in shots]
    seconds = (time.perf_counter() - started) / sum(s.frame_count / s.fps for s in shots)
    return {"takes": len(takes), **_outcomes(takes), "wall time per second, s": seconds}
