"""Pinning to paths: the pelvis is led gently along a curve, and a moving target is met exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, excess, runs, smoothstep
from ...rigs.ik import limb_of, reach
from ...rigs.motion import Motion
from .foot_solver import leaned
from .goals import Goal
from .turns import turned_to

_GUIDE_FRAMES = 8
# A miss is smoothed over this many frames, which leaves a walk its sway.
_SWAY_FRAMES = 5.0
# In m/s^2: a body that is further off a path than this makes good is left to walk back to it.
_HARDEST_DRAG = 1.2
# A velocity is trimmed once the plan is within this share of it, and this many m/s more.
_NEAR_SHARE, _NEAR_SPEED, _SWAY_SECONDS = 0.2, 0.1, 0.25
_EASE_SECONDS, _COAST_SECONDS = 0.5, 0.08
# Shares of a limb's length: where the body starts to step after it, and to lean after it.
_EASY_REACH, _FULL_REACH = 0.94, 0.99
_MOST_CARRIED, _NUDGE = 0.25, 0.02


def guides(motion: Motion, paths: Sequence[Goal], goals: Sequence[Goal]) -> list[Goal]:
    """Goals for `pin` that bring the body along the paths, except near the given goals."""
    taken = np.array([goal.frame for goal in goals if goal.joint == smpl.PELVIS] + [np.inf])
    found = [goal for path in paths for goal in _guides(motion, path)]
    return [goal for goal in found if np.abs(taken - goal.frame).min() >= _GUIDE_FRAMES]


def trimmed(motion: Motion, velocity: FloatArray) -> list[Goal]:
    """The straight path of a velocity, if the motion is so near to it that only strides differ."""
    times = np.arange(len(motion)) / motion.fps
    line = motion.root[0, :2] + np.outer(times, velocity)
    near = _NEAR_SHARE * np.linalg.norm(velocity) + _NEAR_SPEED * smpl.size(motion.skeleton)
    strayed = np.linalg.norm(line - motion.root[:, :2], axis=1)
    return [ground_path(line)] if (strayed <= near * (times + _SWAY_SECONDS)).all() else []


def ground_path(places: FloatArray) -> Goal:
    """The pelvis's way over the ground from frame 0 on, from places of shape (frames, 2)."""
    return Goal(smpl.PELVIS, 0, np.column_stack([places, np.full(len(places), np.nan)]))


def _guides(motion: Motion, path: Goal) -> Iterator[Goal]:
    wanted = path.positions[: max(len(motion) - path.start, 0)]
    if not len(wanted):
        return
    frames, size = path.start + np.arange(len(wanted)), smpl.size(motion.skeleton)
    miss = np.nan_to_num(wanted - motion.positions[frames, path.joint])
    joint = path.joint if path.joint == smpl.HEAD else smpl.PELVIS
    if is_limb := path.joint != joint:
        miss = _beyond(motion[frames[0] : frames[-1] + 1], path.joint, miss, _EASY_REACH)
        # The legs can lower a hand, but only a jump would raise it.
        miss[:, 2] = np.minimum(miss[:, 2], 0)
        if not miss.any():
            return
        miss = maximum_filter1d(miss.clip(0), 9, axis=0) - maximum_filter1d((-miss).clip(0), 9, 0)
    smooth = gaussian_filter1d(miss, _SWAY_FRAMES, axis=0, mode="reflect")
    if len(wanted) == len(path.positions) and not is_limb:
        smooth[-1] = miss[-1]
    for index in range(len(wanted) - 1, -1, -_GUIDE_FRAMES):
        if (frame := frames[index]) >= _GUIDE_FRAMES // 2 or index == len(wanted) - 1:
            seconds = (frame + 1) / motion.fps
            most = size * (_HARDEST_DRAG * seconds**2 / 2 + _NUDGE)
            shift = smooth[index] if _is_exact(path) else capped(smooth[index], most)
            yield Goal(joint, frame, motion.positions[frame, joint] + shift + 0 * wanted[index])


def follow(motion: Motion, paths: Sequence[Goal]) -> Motion:
    """Put joints on their paths on every frame that they can reach, and ease in and out.

    It works at any rate. A pelvis path that leaves the height free is a curve to walk along, and
    is left to `guides`.
    """
    exact = [path for path in paths if _is_exact(path)]
    present = {path.joint for path in exact}
    # Whatever moves the trunk comes before the limbs are placed.
    limbs = [joint for joint in smpl.TOES + smpl.WRISTS if joint in present]
    wanted = {j: _eased(motion, j, [t for t in exact if t.joint == j]) for j in present}
    for joint in [*limbs, smpl.PELVIS, smpl.HEAD]:
        if joint in present:
            miss = np.nan_to_num(wanted[joint] - motion.positions[:, joint])
            if joint in limbs:
                miss = _beyond(motion, joint, miss, _FULL_REACH)
            motion = _where(miss, _carried(motion, joint, miss), motion)
    for joint in limbs:
        miss = np.nan_to_num(wanted[joint] - motion.positions[:, joint])
        end = limb_of(joint)[2]
        motion = _where(miss, reach(motion, end, motion.positions[:, end] + miss), motion)
    return turned_to(motion, paths)


def _is_exact(path: Goal) -> bool:
    return path.joint != smpl.PELVIS or not np.isnan(path.positions[0, 2])


def _eased(motion: Motion, joint: int, paths: Sequence[Goal]) -> FloatArray:
    """Where a joint should be on each frame, or NaN where that is up to the motion."""
    ease, coast = round(_EASE_SECONDS * motion.fps) + 1, _COAST_SECONDS * motion.fps
    # A path that starts just after the motion is already eased toward.
    own = np.pad(motion.positions[:, joint], ((0, ease), (0, 0)), mode="edge")
    wanted = np.full_like(own, np.nan)
    for path in paths:
        part = path.positions[: max(len(own) - path.start, 0)]
        wanted[path.start : path.start + len(part)] = part
    miss, led = np.nan_to_num(wanted - own), ~np.isnan(wanted).all(axis=1)
    for start, stop in runs(~led):
        steps = np.arange(1, min(stop - start, ease) + 1)
        weight = smoothstep(np.linspace(1, 0, len(steps) + 2)[1:-1])[:, None]
        for edge, way in ((start - 1, 1), (stop, -1)):
            if 0 <= edge < len(own):
                inner = int(np.clip(edge - way, 0, len(own) - 1))
                # The correction keeps its speed for a moment, so that the joint does too.
                slope = (miss[edge] - miss[inner]) * led[inner]
                coasted = miss[edge] + np.outer(coast * (1 - np.exp(-steps / coast)), slope)
                frames = edge + way * steps
                miss[frames] += weight * coasted
                wanted[frames] = own[frames] + miss[frames]
    return wanted[: len(motion)]


def _beyond(motion: Motion, joint: int, miss: FloatArray, share: float) -> FloatArray:
    """The part of a wrist's or foot's miss that is left when its limb is this far stretched."""
    top, _, end = limb_of(joint)
    limb = motion.positions[:, end] - motion.positions[:, top]
    length = share * smpl.limb_length(motion.skeleton, end)
    return excess(limb + miss, np.maximum(length, np.linalg.norm(limb, axis=-1, keepdims=True)))


def _carried(motion: Motion, joint: int, shift: FloatArray) -> Motion:
    """Move a joint by leaning and by shifting the pelvis over feet that stay where they are."""
    shift, body = capped(shift, _MOST_CARRIED * smpl.size(motion.skeleton)), motion
    if joint in (smpl.HEAD, *smpl.WRISTS):
        top = joint if joint == smpl.HEAD else limb_of(joint)[0]
        body = leaned(motion, top, 0.7 * shift)
        shift = shift - (body.positions[:, top] - motion.positions[:, top])
    if joint not in (smpl.PELVIS, smpl.HEAD):
        shift[:, 2] = np.minimum(shift[:, 2], 0)
    body = replace(body, root=body.root + shift)
    for ankle in smpl.ANKLES:
        body = reach(body, ankle, motion.positions[:, ankle])
    return body


def _where(miss: FloatArray, changed: Motion, motion: Motion) -> Motion:
    """``changed`` on the frames that had a miss, and ``motion`` untouched on the others."""
    used = np.abs(miss).max(axis=1) > 1e-9
    root = np.where(used[:, None], changed.root, motion.root)
    rotations = np.where(used[:, None, None, None], changed.rotations, motion.rotations)
    return replace(motion, root=root, rotations=rotations)
