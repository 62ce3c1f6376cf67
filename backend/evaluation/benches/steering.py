"""The bench's part on paths, velocities and obstacles, over random layouts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bridge.paths import JointPath, Velocity
from ....bridge.shot import Beat, Prop, Shot, Target
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs.arrays import smoothstep
from ...scene.obstacles import obstacle_spans
from ...takes import Backend
from .. import measures

_Figures = dict[str, float]
_FRAMES = (1, 150)
_WALK = (Beat("walk forward", _FRAMES),)
# A velocity is measured from this frame on, when there has been time to turn and speed up.
_SETTLED = 60


def curve_shot(seed: int) -> Shot:
    """A 5 s walk along a winding curve, which sets off forward and reaches 0.6 to 1.4 m/s."""
    rng, times = np.random.default_rng([seed, 1]), np.arange(_FRAMES[1]) / 30
    speeds = rng.uniform(0.6, 1.4) * smoothstep(times)
    headings = rng.uniform(-1.5, 1.5) * np.sin(times * rng.uniform(0.5, 1.2))
    points = np.cumsum(rot.forward(headings) * speeds[:, None], axis=0) / 30
    path = JointPath("pelvis", _FRAMES, tuple((x, y, None) for x, y, _ in points.tolist()))
    return Shot(_FRAMES, seed=seed, physics="off", beats=_WALK, paths=(path,))


def hand_shot(seed: int, fps: float = 24.0) -> Shot:
    """A hand that draws circles in front of the chest, on a line of 0 to 2.5 m, for 3 s of 4."""
    rng, share = np.random.default_rng([seed, 2]), np.linspace(0, 1, 200)
    joint, side = (("left_wrist", 0.25), ("right_wrist", -0.25))[seed % 2]
    angles, radius = share * rng.uniform(6, 14), rng.uniform(0.08, 0.15)
    ahead = 0.3 + rng.uniform(0, 2.5) * smoothstep(share)
    points = np.stack([side + radius * np.cos(angles), -ahead, 1.25 + radius * np.sin(angles)], 1)
    path = JointPath(
        joint, (round(0.7 * fps), round(3.7 * fps)), tuple(map(tuple, points.tolist()))
    )
    return Shot((1, round(4 * fps)), fps, seed, physics="off", paths=(path,))


def velocity_shot(seed: int) -> Shot:
    """5 s at 0.5 to 3 m/s in any direction, from standing and with no text."""
    rng = np.random.default_rng([seed, 3])
    velocity = Velocity(_FRAMES, rng.uniform(0.5, 3), rng.uniform(-180, 180))
    return Shot(_FRAMES, seed=seed, physics="off", velocities=(velocity,))


def obstacle_shot(seed: int) -> Shot:
    """A 7 s walk to a target 5 m away in any direction, with two obstacles across the way."""
    rng, frames = np.random.default_rng([seed, 4]), (1, 210)
    way = rot.forward(rng.uniform(-np.pi, np.pi))
    props = []
    for name, shape, distance in (("Crate", "box", 1.7), ("Pillar", "cylinder", 3.4)):
        x, y = distance * way[:2] + rng.uniform(-0.2, 0.2, 2)
        (width, depth), turn = rng.uniform(0.4, 1.1, 2), (0, 0, rng.uniform(0, 180))
        props.append(Prop(name, shape, (x, y, 0.6), (width, depth, 1.2), turn, avoid=True))
    target = Target("pelvis", frames[1], (5 * way[0], 5 * way[1], None))
    beats = (Beat("walk forward", frames),)
    return Shot(frames, 30, seed, physics="off", beats=beats, targets=(target,), props=tuple(props))


def steering(
    backend: Backend, engine: str = "dip", physics: str = "off", layouts: int = 10
) -> Iterator[tuple[str, _Figures]]:
    """Yield the figures for curves, moving hand targets, velocities and obstacles."""
    kinds = {
        "curves": (curve_shot, _path_errors),
        "moving hand targets": (hand_shot, _path_errors),
        "velocities": (velocity_shot, _velocity_errors),
        "obstacles": (obstacle_shot, _arrivals),
    }
    for name, (layout, judge) in kinds.items():
        shots = [replace(layout(seed), engine=engine, physics=physics) for seed in range(layouts)]
        takes = [backend.make_take(shot) for shot in shots]
        slides = [100 * measures.foot_slide(take.motion) for take in takes]
        figures = {"layouts": layouts, **judge(shots, takes)}
        figures["foot slide, median, cm/s"] = float(np.median(slides))
        if physics != "off":
            figures["falls"] = sum(take.report.fell for take in takes)
        yield f"{name}, {engine}, physics {physics}", figures


def _path_errors(_: list[Shot], takes: list[Take]) -> _Figures:
    results = [take.report.paths[0] for take in takes]
    return {
        "error, mean, cm": 100 * float(np.mean([result.mean_error for result in results])),
        "error, worst frame, cm": 100 * max(result.worst_error for result in results),
    }


def _velocity_errors(shots: list[Shot], takes: list[Take]) -> _Figures:
    speeds, turns = [], []
    for shot, take in zip(shots, takes, strict=True):
        (wanted,), settled = shot.velocities, take.motion[_SETTLED:]
        speed = measures.travel(settled) * settled.fps / (len(settled) - 1)
        speeds.append(100 * abs(speed / wanted.speed - 1))
        bearing = rot.bearing(settled.root[-1] - settled.root[0])
        turns.append(abs(float(np.degrees(rot.wrap(bearing - np.radians(wanted.heading))))))
    return {
        "speed error, median, %": float(np.median(speeds)),
        "speed error, worst, %": max(speeds),
        "direction error, worst, degrees": max(turns),
    }


def _arrivals(shots: list[Shot], takes: list[Take]) -> _Figures:
    pairs = zip(shots, takes, strict=True)
    return {
        "clear of both": sum(not obstacle_spans(shot, take.motion) for shot, take in pairs),
        "within 10 cm": sum(take.report.targets[0].met for take in takes),
    }
