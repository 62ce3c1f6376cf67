"""How close a take came to its shot's targets, keys and paths, and what to say where it missed."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...bridge.report import KeyResult, PathResult, Span, TargetResult
from ...bridge.shot import Shot, Target
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import runs
from ...rigs.motion import Motion, concatenate
from ..inbetween.loops import mismatch
from ..script.timeline import goal_for
from . import causes

# A target is met within this many metres and degrees, and so is a key under physics.
_MET_DISTANCE, _MET_HEADING = 0.10, 20.0
_EXACT_DISTANCE, _EXACT_ANGLE = 0.001, 0.1
_SEAMLESS = 0.01


def of_targets(shot: Shot, motion: Motion) -> tuple[TargetResult, ...]:
    return tuple(_measure(shot, target, motion) for target in shot.targets)


def of_keys(shot: Shot, motion: Motion) -> tuple[KeyResult, ...]:
    """A whole key is measured on every joint in the world, and any other on what it holds."""
    keys = sorted(shot.keys, key=lambda key: key.frame)
    if not keys:
        return ()
    wanted = concatenate([key.pose for key in keys])
    got = motion.sample([key.frame - shot.frames[0] for key in keys])
    distances = np.linalg.norm(got.positions - wanted.positions, axis=-1)
    world = np.degrees(rot.angle_between(got.world_rotations, wanted.world_rotations))
    local = np.degrees(rot.angle_between(got.rotations, wanted.rotations))
    exact = shot.physics == "off" or shot.snap
    farthest, most = (_EXACT_DISTANCE, _EXACT_ANGLE) if exact else (_MET_DISTANCE, _MET_HEADING)
    results = []
    for index, key in enumerate(keys):
        error, angle = distances[index].max(), world[index].max()
        if not key.is_whole:
            pins = [smpl.NAMES.index(name) for name in key.pins]
            turned = [smpl.NAMES.index(name) for name in key.parts if name != "root"]
            error = distances[index, pins + [smpl.PELVIS] * ("root" in key.parts)].max(initial=0)
            angle = np.append(world[index, pins], local[index, turned]).max(initial=0)
        met = bool(error <= farthest and angle <= most)
        results.append(KeyResult(key.frame, float(error), float(angle), met))
    return tuple(results)


def of_paths(shot: Shot, motion: Motion) -> tuple[PathResult, ...]:
    results = []
    for path in shot.paths:
        frames = np.arange(path.frames[0], path.frames[1] + 1)
        got = motion.positions[frames - shot.frames[0], smpl.NAMES.index(path.joint)]
        errors = np.linalg.norm(np.nan_to_num(path.at(frames) - got), axis=-1)
        # A walk sways about its line.
        met = bool(errors.max() <= _MET_DISTANCE * (1 + (path.joint == "pelvis")))
        mean, worst = float(errors.mean()), float(errors.max())
        results.append(PathResult(path.label, path.joint, path.frames, mean, worst, met))
    return tuple(results)


def spans(
    shot: Shot,
    motion: Motion,
    targets: Sequence[TargetResult],
    keys: Sequence[KeyResult],
    paths: Sequence[PathResult],
    others: Sequence[Span],
) -> Iterator[Span]:
    """Args:
    others: The report's other warnings, which may hold a miss's cause.
    """
    for target, result in zip(shot.targets, targets, strict=True):
        if not result.met:
            text = _describe_miss(result, causes.of_target(shot, motion, target, others))
            yield Span((target.frame, target.frame), "missed", text)
    for start, stop in runs(np.array([not key.met for key in keys], dtype=bool)):
        yield Span(
            (keys[start].frame, keys[stop - 1].frame),
            "missed",
            _describe_keys(shot, keys[start:stop]),
        )
    for path in paths:
        if not path.met:
            text = f'The path "{path.name}" was missed by up to {path.worst_error * 100:.0f} cm.'
            yield Span(path.frames, "missed", f"{text} Give it more time, or bring it nearer.")
    if shot.loop and (jump := mismatch(motion)) > _SEAMLESS * smpl.size(shot.character):
        advice = "Make its first and last keys the same pose."
        if shot.physics != "off" and not shot.snap:
            advice = "Snap the take to its keys, or turn physics off."
        text = f"The loop jumps by {jump * 100:.0f} cm when it starts again. {advice}"
        yield Span((shot.frames[1], shot.frames[1]), "missed", text)


def _describe_keys(shot: Shot, keys: Sequence[KeyResult]) -> str:
    what = "The key was missed by" if len(keys) == 1 else f"{len(keys)} keys were missed by up to"
    error, angle = max(key.error for key in keys), max(key.angle for key in keys)
    advice = "A pinned hand or foot is out of reach, or pulls against another key."
    if shot.physics != "off" and not shot.snap:
        advice = "Physics only aims at keys; snap the take to them to make them exact."
    return f"{what} {error * 100:.1f} cm and {angle:.0f} degrees. {advice}"


def _measure(shot: Shot, target: Target, motion: Motion) -> TargetResult:
    goal = goal_for(target, target.frame - shot.frames[0])
    error, turn = (
        float(np.linalg.norm(goal.miss(motion))),
        abs(float(np.degrees(goal.turn(motion)))),
    )
    twist = float(np.degrees(goal.twist(motion)))
    met = error <= _MET_DISTANCE and max(turn, twist) <= _MET_HEADING
    heading_error = None if target.heading is None else turn
    own = (target.label, target.joint, target.frame)
    return TargetResult(*own, error, heading_error, met, None if target.rotation is None else twist)


def _describe_miss(result: TargetResult, cause: str | None) -> str:
    amounts = [f"{result.error * 100:.0f} cm"] if result.error > _MET_DISTANCE else []
    if (degrees := max(result.heading_error or 0, result.rotation_error or 0)) > _MET_HEADING:
        amounts.append(f"{degrees:.0f} degrees")
    advice = cause or f"Give it more time, bring it nearer, {causes.ANOTHER_SEED}"
    return f'The target "{result.name}" was missed by {" and ".join(amounts)}. {advice}'
