"""The bench's parts on several characters in one shot, under default settings."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from ....bridge.directions import Task
from ....bridge.shot import Actor, Beat, Prop, Shot, Target
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, runs, unit
from ...clearance import clearance
from ...diffusion.features import FPS
from ...script.palms import palm_gaps
from ...takes import Backend

_Cases = Iterator[tuple[str, dict[str, float]]]
_LAYOUTS, _FIRST_SEED = 25, 2000
_SIZES = (0.8, 1.1)


def crossing_shot(seed: int, physics: str = "auto") -> Shot:
    """2 to 6 walkers on a ring, each of whom is to be across it on the same frame."""
    rng, count = np.random.default_rng(seed), 2 + seed % 5
    radius, last = rng.uniform(2, 3), 195
    starts = 2 * np.pi * (rng.uniform() + (np.arange(count) + rng.uniform(0, 0.4, count)) / count)
    ends = starts + np.pi + rng.uniform(-0.1, 0.1, count)
    cast = [
        _placed(radius * rot.forward(start), start + np.pi, rng.uniform(*_SIZES))
        | {"beats": (Beat("walk", (1, last)),), "targets": (Target("pelvis", last, (x, y, None)),)}
        for start, (x, y, _) in zip(starts, radius * rot.forward(ends), strict=True)
    ]
    return _shot(cast, last, seed, physics)


def doorway_shot(seed: int, physics: str = "auto") -> Shot:
    """Two come to a door 0.9 m wide at once: from both sides, or for every third seed from one."""
    rng, last, cast = np.random.default_rng(seed), 270, []
    for side, aside in ((1, -1), (1 if seed % 3 == 2 else -1, 1)):
        start, (x, y) = rng.uniform((0.5, 2), (1.2, 2.6), (2, 2)) * [(aside, side), (aside, -side)]
        goal = Target("pelvis", last, (x, y, None))
        placed = _placed(np.append(start, 0), np.pi * (side < 0), rng.uniform(*_SIZES))
        cast.append(placed | {"beats": (Beat("walk", (1, last)),), "targets": (goal,)})
    wall = (Prop(f"Wall {x}", "box", (x, 0, 1.2), (8, 0.15, 2.4)) for x in (-4.45, 4.45))
    return replace(_shot(cast, last, seed, physics), props=tuple(wall))


def crossings(
    backend: Backend,
    physics: str,
    sample: int | None,
    layout: Callable[[int, str], Shot] = crossing_shot,
) -> _Cases:
    clear: list[list[bool]] = []
    gaps, takes = list[float](), list[Take]()
    for seed in _seeds(sample):
        cast = list(backend.make_take(layout(seed, physics)).by_name.values())
        room = np.full((len(cast), len(cast)), np.inf)
        for one, other in combinations(range(len(cast)), 2):
            least = clearance(cast[one].motion, cast[other].motion).min()
            room[one, other] = room[other, one] = least
        clear.append([_arrived(t) and gap > 0 for t, gap in zip(cast, room.min(0), strict=True)])
        gaps, takes = [*gaps, room.min()], takes + cast
    figures = {
        "layouts": len(clear),
        "walkers": len(takes),
        "arrive untouched": sum(map(sum, clear)),
        "layouts where all do": sum(map(all, clear)),
        "least gap, median, cm": 100 * float(np.median(gaps)),
        "least gap, cm": 100 * float(min(gaps)),
    }
    if physics != "off":
        figures["physical"] = sum(take.report.physical for take in takes)
    yield f"{layout.__name__.removesuffix('_shot')} walkers, physics {physics}", figures


def paired_shot(kind: str, seed: int, size: float = 1.0) -> Shot:
    """Two of random sizes stand 1.2 to 3.5 m apart, each facing any way."""
    rng, last = np.random.default_rng(seed), 330
    places = np.zeros(3), rng.uniform(1.2, 3.5) * rot.forward(rng.uniform(0, 2 * np.pi))
    own, other = (_placed(at, rng.uniform(0, 2 * np.pi), rng.uniform(*_SIZES)) for at in places)
    beat = Beat(kind.replace("_", " "), (1, last), Task(kind, character="Actor 2"), size=size)
    return _shot([own | {"beats": (beat,)}, other], last, seed)


def pairs(backend: Backend, kind: str, sample: int | None, size: float = 1.0) -> _Cases:
    takes = [backend.make_take(paired_shot(kind, seed, size)) for seed in _seeds(sample)]
    both = [(take, take.others["Actor 2"]) for take in takes]
    figures: dict[str, float] = {
        "layouts": len(takes),
        "done": sum(take.report.tasks[0].done for take in takes),
        "both physical": sum(one.report.physical and other.report.physical for one, other in both),
    }
    if kind == "shove":
        moved = [shoved(take) for take in takes]
        figures["victim moved 20 cm, only after a touch"] = sum(each > 0.2 for each in moved)
        figures["moved, median, cm"] = 100 * float(np.median(moved))
        figures["victim ends on the ground"] = sum(o.motion.root[-1, 2] < 0.3 for _, o in both)
        figures["a fall is reported"] = sum(a.report.fell or b.report.fell for a, b in both)
    elif kind != "talk":
        least = FPS if kind == "shake_hands" else 1
        met = [frames_together(take) >= least and only_hands_touch(take) for take in takes]
        figures["palms met, with no other contact"] = sum(met)
    yield f"paired beats, {kind}, size {size:g}", figures


def frames_together(take: Take) -> int:
    """The longest run on which the two right palms are within 3 cm."""
    gaps = palm_gaps(*(each.motion for each in take.by_name.values()))
    return max((stop - start for start, stop in runs(gaps < 0.03)), default=0)


def only_hands_touch(take: Take) -> bool:
    return all(touch.joint == touch.on == "right_wrist" for touch in take.report.touches)


def shoved(take: Take) -> float:
    """How far the other goes away from the first after it is touched, unless it moves before."""
    (victim,) = take.others.values()
    if not take.report.touches or victim.report.assist_peak:
        return 0.0
    first, ground = take.report.touches[0].frames[0] - 2, victim.motion.root[:, :2]
    way = unit(ground[first] - take.motion.root[first, :2])
    was_still = np.linalg.norm(ground[first] - ground[first - 10]) < 0.05
    return float(((ground[first:] - ground[first]) @ way).max() * was_still)


def cost_of_eight(backend: Backend, sample: int | None) -> _Cases:
    """Eight walk side by side for 4 s, against each of them alone. Times are the processor's."""
    alone = together = 0.0
    for seed in _seeds(min(sample or 3, 3)):
        walk = {"beats": (Beat("walk", (1, 120)),)}
        shot = _shot(
            [_placed(np.array([2.0 * at, 0, 0]), 0, 1) | walk for at in range(8)], 120, seed
        )
        backend.make_take(shot.solos()[0].within(range(1, 17)))
        alone += sum(_seconds(backend, solo) for solo in shot.solos()) / 8
        together += _seconds(backend, shot)
    yield "eight characters", {"times the cost of one": together / alone}


def _seconds(backend: Backend, shot: Shot) -> float:
    started = time.process_time()
    backend.make_take(shot)
    return time.process_time() - started


def _arrived(take: Take) -> bool:
    return take.report.targets[0].met and not (take.report.fell or take.report.touches)


def _seeds(sample: int | None) -> range:
    return range(_FIRST_SEED, _FIRST_SEED + (sample or _LAYOUTS))


def _placed(place: FloatArray, heading: float, size: float) -> dict[str, Any]:
    character = smpl.SKELETON.scaled(size)
    return {"character": character, "history": smpl.standing(character).moved(place, heading)}


def _shot(cast: Sequence[dict[str, Any]], last: int, seed: int, physics: str = "auto") -> Shot:
    others = tuple(Actor(f"Actor {at}", **own) for at, own in enumerate(cast[1:], 2))
    return Shot((1, last), seed=seed, physics=physics, others=others, **cast[0])
