"""Cutting performances out of clean motion, and measuring them. Needs only numpy and torch."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.ik import reach
from ....rigs.motion import Motion, concatenate
from ...diffusion import features
from ...inbetween.laps import closed, repeated, straightened
from ...script import stances
from ...script.repertoire import Performance
from .cycles import best_loop

# Longer captions are learned as several performances. The clock's slowest wave is a little longer.
LONGEST = 600
_SHORTEST_LOOP = 16
# In m/s: faster than this, a caption's motion is a gait.
_GAIT_SPEED = 0.4
_RAISED = 0.3
# In metres. Some actors mime with their legs wide apart, and a short-legged rig's feet come out so.
_WIDEST_STANCE, _WIDEST_GUARD, _STEP = 0.32, 0.6, 0.15
# Feet that step are narrowed only beyond this, and to no less than that share, so the steps show.
_WIDEST_STEPPING, _LEAST_SCALE = 0.55, 0.55
# A head that is never nearer to straight than this was captured with a marker out of place.
_TWISTED = np.radians(15)


@dataclass(frozen=True, eq=False)
class Cut:
    """A performance with its motion. One that loops has its loop's first pose again at the end."""

    performance: Performance
    motion: Motion


def cut(label: Performance, motion: Motion, is_cycle: bool = False) -> Cut:
    """Close the loop of a labelled range, and fill in what is measured.

    Args:
        label: Its ``steady`` is the earliest frame on which the loop may start.
        is_cycle: The motion's last pose is its first already.
    """
    steady = 0
    if "head" not in label.parts:
        motion = _untwisted(motion, label.askew[0])
    if label.start == "standing" and label.is_gesture:
        motion = _narrowed(motion, _WIDEST_GUARD if label.askew[0] else _WIDEST_STANCE)
    if label.loops:
        earliest = 0 if label.kind == "travel" else min(label.steady, max(len(motion) - 8, 0))
        part = motion[earliest:]
        shortest = _SHORTEST_LOOP if label.kind == "travel" else max(len(part) // 2, _SHORTEST_LOOP)
        start, stop = (0, len(part) - 1) if is_cycle and not earliest else best_loop(part, shortest)
        steady = 0 if label.kind == "travel" else earliest + start
        loop = straightened(closed(part[start : stop + 1]), label.kind == "travel")
        motion = concatenate([motion[:steady], loop])
    return Cut(_measured(replace(label, steady=steady), motion[:]), motion[:])


def _measured(label: Performance, motion: Motion) -> Performance:
    def rounded(values: ArrayLike, digits: int = 2) -> tuple[float, ...]:
        return tuple(np.round(np.asarray(values, float), digits).tolist())

    each = stances.stances(motion).numpy()
    seen = motion.moved(-motion.root[0] * [1, 1, 0]).moved(turn=-motion.headings[0])
    limbs = smpl.WRISTS + smpl.TOES
    places = features.encode(motion)[:, features.columns(*limbs)].reshape(len(motion), -1, 3)
    out = np.linalg.norm(places - places[0], axis=-1)
    limb = limbs.index(_named_limb(label, out.max(axis=0), places[..., 2].max(axis=0)))
    climax = int(np.argmax(np.linalg.norm(places[:, limb, :2], axis=-1) + 0.5 * out[:, limb]))
    facing = label.askew[0]
    askew = np.clip([facing, rot.wrap(facing - seen.headings[-1]) * bool(facing)], -1.2, 1.2)
    return replace(
        label,
        frames=len(motion) - label.loops,
        opening=rounded(each[0]),
        closing=rounded(each[-1]),
        velocity=rounded(each[label.steady + 1 :, stances.VELOCITY].mean(axis=0), 3),
        travel=rounded([*seen.root[-1, :2], seen.headings[-1]]),
        limb=limbs[limb],
        climax=climax,
        reach=rounded(seen.positions[climax, limbs[limb]]),
        askew=rounded(askew),
        lowest=round(float(motion.root[:, 2].min()), 2),
    )


def _named_limb(label: Performance, moved: FloatArray, highest: FloatArray) -> int:
    """Of the limbs among its parts, the one that moves most. A foot counts only if it is raised."""
    arms = [side for side, arm in enumerate(("left_arm", "right_arm")) if arm in label.parts]
    weights = np.array([1, 1, 1.5, 1.5]) * (highest > _RAISED) + 1e-3
    if label.parts == ("legs",):
        weights[:2] = 0
    elif arms:
        weights[arms] = 10
    return (smpl.WRISTS + smpl.TOES)[int(np.argmax(moved * weights))]


def captioned(source: str, action: str, motion: Motion, kind: str | None = None) -> Cut:
    """A performance of which only the name is known. Without a ``kind``, its motion tells."""
    each = stances.stances(motion)
    start, end = stances.posture(each[0]), stances.posture(each[-1])
    if kind is None:
        velocities = each[:, stances.VELOCITY]
        mean = velocities.mean(dim=0)
        steadily = (velocities - mean).norm(dim=1).median() < 0.4 * mean.norm()
        kind = "travel" if mean.norm() > _GAIT_SPEED and steadily and start == end else "once"
    steady = max(len(motion) - _SHORTEST_LOOP, 0) if kind == "hold" else 0
    parts = ("head", "whole_body")
    return cut(Performance(source, action, kind, 0, parts, start, end, steady=steady), motion)


def _untwisted(motion: Motion, facing: float) -> Motion:
    """Turn the head to the front, if it looks aside throughout."""
    world = motion.world_rotations.copy()
    yaw = rot.heading(rot.inverse(world[:, smpl.SPINE3]) @ world[:, smpl.HEAD])
    if facing:
        yaw = rot.wrap(rot.heading(world[:8, smpl.HEAD]) - motion.headings[0] - facing)
    if np.percentile(yaw * np.sign(np.median(yaw)), 10) < _TWISTED:
        return motion
    world[:, smpl.HEAD] @= rot.about("Z", -np.median(yaw))
    world[:, smpl.NECK] = rot.slerp(world[:, smpl.SPINE3], world[:, smpl.HEAD], 0.5)
    return motion.with_world_rotations(world)


def _narrowed(motion: Motion, widest: float) -> Motion:
    """Bring feet that stay wide apart nearer together, on knees that are as bent as before."""
    ankles = motion.positions[:, smpl.ANKLES]
    spans = (ankles[:, 0] - ankles[:, 1]) * [1, 1, 0]
    if np.ptp(ankles, axis=0).max() <= _STEP:
        apart = spans.mean(axis=0)
        width = float(np.linalg.norm(apart))
        if width <= widest:
            return motion
        return _stood_on(motion, ankles + np.outer([-0.5, 0.5], apart * (1 - widest / width)))
    widths = np.linalg.norm(spans, axis=1)
    width = float(np.median(widths))
    if widths[0] <= widest or width <= max(widest, _WIDEST_STEPPING):
        return motion
    # Shrinking the whole floor plan leaves a planted foot planted, however the body turns.
    shrink = (1 - max(widest / width, _LEAST_SCALE)) * np.array([1, 1, 0])
    middle = ankles[0].mean(axis=0)
    return _stood_on(motion, ankles + shrink * (middle - ankles), shrink * (middle - motion.root))


def _stood_on(motion: Motion, moved: FloatArray, shift: FloatArray | float = 0.0) -> Motion:
    """With its ankles at ``moved``, and its pelvis shifted and as high as its legs then hold it."""
    ankles, hips = motion.positions[:, smpl.ANKLES], motion.positions[:, smpl.HIPS]
    motion = replace(motion, root=motion.root + shift)
    before, after = hips - ankles, motion.positions[:, smpl.HIPS] - moved
    heights = np.sum(before**2, axis=-1) - np.sum(after[..., :2] ** 2, axis=-1)
    rises = np.sqrt(np.maximum(heights, 0)) - after[..., 2]
    motion = motion.moved(np.outer(rises.min(axis=1), [0, 0, 1]))
    for side, ankle in enumerate(smpl.ANKLES):
        motion = reach(motion, ankle, moved[:, side])
    return motion


def played(performance: Performance, motion: Motion, frames: int) -> Motion:
    """So many frames of a `Cut`'s motion: its loop goes on, or else its last pose holds."""
    if performance.loops and frames > performance.frames:
        passes = -(-(frames - performance.steady) // performance.period)
        loop = repeated(motion[performance.steady :], passes)
        motion = concatenate([motion[: performance.steady], loop])
    return motion.sample(np.arange(frames))
