"""The bench's part on A-MDM: how long it lasts on its own, and how well it is controlled."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from ....bridge.paths import JointPath, Velocity
from ....bridge.shot import Shot, Target
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.contacts import lowest_point, speeds
from ....rigs.motion import Motion, concatenate
from ...amdm.adapter import Adapter
from ...amdm.model import Amdm
from ...amdm.planner import PLAN_FRAMES, AmdmPlanner
from ...amdm.rollout import FREE, draw_noise, roll
from ...amdm.space import FrameState
from ...diffusion.features import FPS, decode
from ...engine.planning import PlanningEngine
from ...pipeline.loop import play
from ...script.beats import Script
from ...script.timeline import Timeline
from ...training.corpus.pack import load_pack
from ..measures import gait_figures

_Cases = Iterator[tuple[str, dict[str, float]]]
_SECOND = int(FPS)
_STARTS, _ENDURANCE_FRAMES = 20, 60 * _SECOND
_TARGETS, _REACHED, _FRAMES = 30, 0.15, 4 * _SECOND
_KEPT = PLAN_FRAMES * 3 // 4
_SPEEDS = (0.6, 1.0, 1.4, 2.0, 3.0, 4.0)


def froze(motion: Motion) -> bool:
    """For 10 s the joints move about the pelvis at under 5 cm/s on average, so gliding counts."""
    moving = speeds(motion.positions - motion.root[:, None], FPS).mean(axis=1)
    return bool(_stretches(moving, 10).mean(axis=1).min() < 0.05)


def exploded(motion: Motion) -> bool:
    """A joint passes 15 m/s, or for 1 s the joints accelerate at over 40 m/s^2 on average."""
    shaking = np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1).mean(axis=1) * FPS**2
    fastest = speeds(motion.positions, FPS).max()
    return not (fastest < 15 and _stretches(shaking, 1).mean(axis=1).max() < 40)


def left_the_floor(motion: Motion) -> bool:
    """For 1 s the body's lowest point stays over 5 cm above the floor, or as far under it."""
    lowest = _stretches(lowest_point(motion), 1)
    return bool((lowest.min(axis=1) > 0.05).any() or (lowest.max(axis=1) < -0.05).any())


def unpinned(planner: AmdmPlanner, shot: Shot) -> Motion:
    """The shot as it is planned, with nothing joined, planted or landed."""
    timeline, rng = Timeline(shot), np.random.default_rng(shot.seed)
    made = timeline.history
    for now in range(0, timeline.length, _KEPT):
        plan = planner.plan(made[-2:], timeline.directions(now), rng)
        made = concatenate([made, plan[:_KEPT]])
    return made[len(timeline.history) :][: timeline.length]


def bare(model: Amdm, starts: Sequence[Motion], frames: int) -> list[Motion]:
    """Random samples of the network alone: in one run, with nothing bounded or lifted."""
    recent = torch.cat([Adapter(model.space, start).recent for start in starts])
    noise = draw_noise(model, np.random.default_rng(0), frames, len(starts), FREE)
    made = model.space.rows(roll(model, FrameState.free(recent), noise)[0])
    return [decode(rows) for rows in made.cpu().double().numpy()]


def pinned(planner: AmdmPlanner, shot: Shot) -> Motion:
    timeline = Timeline(shot)
    pieces = [piece.motion for (piece,) in play(PlanningEngine([planner]), [Script(timeline)])]
    return concatenate(pieces)[: timeline.length]


def endurance(planner: AmdmPlanner, pack: Path | None = None) -> _Cases:
    """Random samples of 60 s, from random moments of the test split, or else from standing."""
    rng, starts = np.random.default_rng(1), [smpl.standing()] * _STARTS
    if pack and (clips := load_pack(pack, ("test",)).clips):
        drawn = (clips[index].motion for index in rng.integers(len(clips), size=_STARTS))
        starts = [motion[: rng.integers(len(motion)) + 2][-2:] for motion in drawn]
    yield "A-MDM for 60 s, bare", _lasting(bare(planner.model, starts, _ENDURANCE_FRAMES))
    shots = [Shot((1, _ENDURANCE_FRAMES), seed=i, history=start) for i, start in enumerate(starts)]
    yield "A-MDM for 60 s, pinned", _lasting([pinned(planner, shot) for shot in shots])


def targets(planner: AmdmPlanner) -> _Cases:
    """From standing to a target 1-3 m away in any direction, 4 s later."""
    bearings = rot.wrap(np.linspace(0, 2 * np.pi, _TARGETS, endpoint=False))
    distances = np.random.default_rng(0).permutation(np.linspace(1, 3, _TARGETS))
    places = rot.forward(bearings)[:, :2] * distances[:, None]
    behind = np.abs(bearings) > np.radians(115)
    shots = [
        Shot((1, _FRAMES), seed=seed, targets=(Target("pelvis", _FRAMES, (x, y, None)),))
        for seed, (x, y) in enumerate(places.tolist())
    ]
    for name, takes in _each_control(planner, shots, uncontrolled=True):
        errors = np.linalg.norm([take.root[-1, :2] for take in takes] - places, axis=1)
        arriving = [speeds(take.root[-6:, :2], FPS).mean() for take in takes]
        figures = {
            f"within 15 cm, of {_TARGETS}": float((errors <= _REACHED).sum()),
            f"behind and within 15 cm, of {behind.sum()}": float(
                (errors[behind] <= _REACHED).sum()
            ),
            "error, median, cm": 100 * float(np.median(errors)),
            "error, worst, cm": 100 * float(errors.max()),
            "speed on arrival, median, cm/s": 100 * float(np.median(arriving)),
        }
        yield (
            f"A-MDM targets, {name}",
            figures | gait_figures([take[: 2 * _SECOND] for take in takes]),
        )


def paths(planner: AmdmPlanner) -> _Cases:
    """From standing along winding paths of 6 s, at 0.7 to 2 m/s."""
    seconds, shots, curves = np.arange(1, 6 * _SECOND + 1) / FPS, [], []
    for seed, speed in enumerate(np.linspace(0.7, 2, 6)):
        bearing = (-1) ** seed * np.sin(seconds * (0.6 + 0.15 * seed)) + 0.4 * (seed % 3) * seconds
        steps = rot.forward(bearing)[:, :2] * speed * seconds.clip(max=1)[:, None] / FPS
        curves.append(steps.cumsum(axis=0))
        path = JointPath("pelvis", (1, len(steps)), tuple((x, y, None) for x, y in curves[-1]))
        shots.append(Shot(path.frames, seed=seed, paths=(path,)))
    for name, takes in _each_control(planner, shots):
        errors = 100 * np.linalg.norm([t.root[:, :2] for t in takes] - np.array(curves), axis=-1)
        figures = {"error, mean, cm": float(errors.mean()), "error, worst, cm": float(errors.max())}
        yield f"A-MDM paths, {name}", figures | gait_figures(takes)


def velocities(planner: AmdmPlanner) -> _Cases:
    """From standing to 0.6 to 4 m/s in any direction, over the last 2 s of 4."""
    headings = np.linspace(-150, 180, len(_SPEEDS))[[1, 5, 0, 3, 4, 2]]
    shots = [
        Shot((1, _FRAMES), seed=seed, velocities=(Velocity((1, _FRAMES), speed, heading),))
        for seed, (speed, heading) in enumerate(zip(_SPEEDS, headings.tolist(), strict=True))
    ]
    for name, takes in _each_control(planner, shots):
        held = np.array([take.root[-1] - take.root[-1 - 2 * _SECOND] for take in takes]) / 2
        speed = 100 * np.abs(np.linalg.norm(held[:, :2], axis=1) / _SPEEDS - 1)
        direction = np.degrees(np.abs(rot.wrap(rot.bearing(held) - np.radians(headings))))
        figures = {
            "speed error, mean, %": float(speed.mean()),
            "speed error, worst, %": float(speed.max()),
            "direction error, mean, degrees": float(direction.mean()),
        }
        yield (
            f"A-MDM velocities, {name}",
            figures | gait_figures([t[-2 * _SECOND :] for t in takes]),
        )


def _each_control(
    planner: AmdmPlanner, shots: Sequence[Shot], uncontrolled: bool = False
) -> Iterator[tuple[str, list[Motion]]]:
    """The takes of each way of control, before pinning unless their name says otherwise."""
    if uncontrolled:
        yield "no control", [unpinned(planner, replace(shot, targets=())) for shot in shots]
    untrained = AmdmPlanner(planner.model, deepcopy(planner.controller))
    untrained.controller.action.weight.zero_()
    untrained.controller.action.bias.zero_()
    shots = [replace(shot, control="controller") for shot in shots]
    yield "controller before PPO", [unpinned(untrained, shot) for shot in shots]
    for control in ("controller", "inpaint", "search"):
        yield control, [unpinned(planner, replace(shot, control=control)) for shot in shots]
    yield "auto, pinned", [pinned(planner, replace(shot, control="auto")) for shot in shots]


def _lasting(takes: Sequence[Motion]) -> dict[str, float]:
    faults = {"froze": froze, "exploded": exploded, "left the floor": left_the_floor}
    figures = {name: float(sum(map(fault, takes))) for name, fault in faults.items()}
    walked = [speeds(take.root[:, :2], FPS).sum() / FPS for take in takes]
    return {**figures, "distance, least, m": min(walked)} | gait_figures(takes)


def _stretches(values: FloatArray, seconds: int) -> FloatArray:
    return sliding_window_view(values, min(seconds * _SECOND, len(values)))
