"""The bench's parts on shoves, and on falls that are asked for, under default settings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bridge.directions import Push
from ....bridge.shot import Beat, Prop, Shot
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.contacts import speeds
from ...footing.laying import put_on
from ...footing.warp import Warp
from ...scene.ground import ground_of
from ...takes import Backend

_Cases = Iterator[tuple[str, dict[str, float]]]
_SIDES, _ROUNDS, _FALLS, _FIRST_SEED = 8, 2, 20, 1000
_SHOVE, _BLOW, _AFTER = 400, 1000, 105
_DOWN_FRAMES, _UP_FRAMES = 120, 180
# In metres: the head of a body that stands, and that of one on the floor. In m/s: a walk, and rest.
_STANDING, _LYING, _WALKING, _STILL = 1.35, 0.4, 0.5, 0.05
# In metres: the least that a step lifts a sole, and moves it.
_LIFTED, _STEP = 0.02, 0.2
_ON_A_SET = 300
# Each rises towards -Y: by 15 degrees, by 18 cm once, and by 17 cm every 30.
GROUNDS = {
    "on a ramp": (Prop("Ramp", "box", (0, 0, 1.4), (12, 12, 0.2), (-15, 0, 0)),),
    "by a kerb": (Prop("Kerb", "box", (0, -4.3, 0.09), (12, 8, 0.18)),),
    "on stairs": tuple(
        Prop(f"Step {at}", "box", (0, 0.3 * (10 - at), 0.085 * at), (8, 0.3, 0.17 * at))
        for at in range(1, 21)
    ),
}


def shove_shot(text: str, side: int, newtons: float, seed: int) -> Shot:
    """A shove to the chest for 0.2 s, at a moment of the stride that the seed chooses."""
    frame = 30 + int(np.random.default_rng(seed).integers(32))
    x, y, z = newtons * rot.forward(2 * np.pi * side / _SIDES)
    frames, pushes = (1, frame + _AFTER), (Push("spine3", frame, (x, y, z)),)
    return Shot(frames, seed=seed, beats=(Beat(text, frames),), pushes=pushes)


def fall_shot(seed: int) -> Shot:
    last = _DOWN_FRAMES + _UP_FRAMES
    beats = Beat("collapses", (1, _DOWN_FRAMES)), Beat("gets up", (_DOWN_FRAMES + 1, last))
    return Shot((1, last), seed=seed, beats=beats)


def shoves(backend: Backend) -> _Cases:
    for case, text in enumerate(("stand still", "walk forward")):
        runs = range(_SIDES * _ROUNDS)
        seeds = [_FIRST_SEED + case * len(runs) + run for run in runs]
        takes = [backend.make_take(shove_shot(text, seed, _SHOVE, seed)) for seed in seeds]
        up = [take for take in takes if _stands(take) and not take.report.assist_peak]
        stepped = [take for take in up if _steps(take)]
        walks = text == "walk forward"
        figures: dict[str, float] = {
            "takes": len(takes),
            "step and stay up, no assist": len(stepped),
            "go on with the beat": sum((_speed(take) > _WALKING) == walks for take in stepped),
            "physical": sum(take.report.physical for take in takes),
        }
        yield f"shoves of {_SHOVE} N, {text}", figures
    seeds = [_FIRST_SEED + side for side in range(_SIDES)]
    takes = [backend.make_take(shove_shot("stand still", s, _BLOW, s)) for s in seeds]
    blamed = [any(s.kind == "fall" and "push" in s.text for s in t.report.spans) for t in takes]
    figures = {"takes": len(takes), "falls": sum(take.report.fell for take in takes)}
    yield f"shoves of {_BLOW} N, stand still", figures | {"put down to the push": sum(blamed)}


def shoves_on_a_set(backend: Backend, sample: int | None = None) -> _Cases:
    """The character stands facing up the rise, or down it, and is shoved from each side."""
    for name, props in GROUNDS.items():
        ground, takes = ground_of(props), []
        for run in range(sample or _SIDES * _ROUNDS):
            shot = shove_shot("stand still", run, _ON_A_SET, _FIRST_SEED + run)
            start = smpl.standing(frames=30).moved(turn=np.pi * ((run + run // _SIDES) % 2))
            floor = Warp.level(float(ground.under((0, 0, 0), np.inf).height), 1)
            history = put_on(ground, start, floor)[-2:]
            takes.append(backend.make_take(replace(shot, props=props, history=history)))
        up = [take for take in takes if not take.report.fell and not take.report.assist_peak]
        figures: dict[str, float] = {
            "takes": len(takes),
            "stay up, no assist": len(up),
            "and are physical": sum(take.report.physical for take in up),
        }
        yield f"shoves of {_ON_A_SET} N, {name}", figures


def falls(backend: Backend) -> _Cases:
    takes = [backend.make_take(fall_shot(_FIRST_SEED + run)) for run in range(_FALLS)]
    down = [take for take in takes if _stays_down(take)]
    up = [take for take in down if _stands(take)]
    figures: dict[str, float] = {
        "takes": len(takes),
        "stay on the floor": len(down),
        "then stand": len(up),
        "and are physical": sum(take.report.physical for take in up),
    }
    yield "collapses, then gets up", figures


def _stands(take: Take) -> bool:
    return not take.report.fell and bool(take.motion.positions[-1, smpl.HEAD, 2] > _STANDING)


def _steps(take: Take) -> bool:
    """Whether a foot is lifted and put elsewhere in the second after the shove."""
    soles = smpl.sole_positions(take.motion[-_AFTER:][:30])
    lifted = soles[..., 2].min(axis=-1).max(axis=0) > _LIFTED
    return bool((lifted & (np.linalg.norm(soles[-1] - soles[0], axis=-1)[:, 0] > _STEP)).any())


def _speed(take: Take) -> float:
    """Over the ground, in the last half second."""
    return float(speeds(take.motion.root[-15:] * [1, 1, 0], take.motion.fps).mean())


def _stays_down(take: Take) -> bool:
    """Through the last second of its first beat."""
    lying = take.motion[_DOWN_FRAMES - 30 : _DOWN_FRAMES]
    still = speeds(lying.positions, lying.fps).mean() < _STILL
    return bool(still and lying.positions[:, [smpl.PELVIS, smpl.HEAD], 2].max() < _LYING)
