"""From any rig to SMPL's joints with its own proportions, and changes from there back onto it."""

from dataclasses import replace

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray
from ..motion import Motion
from ..skeleton import Skeleton
from .mapping import BodyMap, map_body
from .to_smpl import RigMotion, leg_length


def own_skeleton(rig: RigMotion) -> Skeleton:
    """SMPL's joints with the rig's limb lengths, hip and shoulder widths and trunk height."""
    body, at = map_body(rig.skeleton), rig.positions
    offsets = smpl.SKELETON.offsets * leg_length(rig) / smpl.leg_length(smpl.SKELETON)
    sole = offsets[0, 2] + offsets[[smpl.HIPS[0], smpl.KNEES[0], smpl.ANKLES[0]], 2].sum()

    def distance(a: FloatArray, b: FloatArray) -> float:
        return float(np.median(np.linalg.norm(a - b, axis=-1)))

    for side, (leg, arm) in enumerate(zip(body.legs, body.arms, strict=True)):
        bones = {smpl.KNEES[side]: leg[:2], smpl.ANKLES[side]: leg[1:]}
        bones |= {smpl.ELBOWS[side]: arm[1:3], smpl.WRISTS[side]: arm[2:]}
        for joint, (start, end) in bones.items():
            offsets[joint] *= distance(at[:, start], at[:, end]) / np.linalg.norm(offsets[joint])
    hips, shoulders = at[:, [leg[0] for leg in body.legs]], at[:, [arm[1] for arm in body.arms]]
    offsets[smpl.HIPS, 0] = np.array([0.5, -0.5]) * distance(hips[:, 0], hips[:, 1])
    across = offsets[smpl.COLLARS[0], 0] + offsets[smpl.SHOULDERS[0], 0]
    offsets[smpl.COLLARS + smpl.SHOULDERS, 0] *= distance(*shoulders.swapaxes(0, 1)) / 2 / across
    spine = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
    trunk = distance(hips.mean(axis=1), shoulders.mean(axis=1)) + offsets[smpl.HIPS[0], 2]
    stretch = trunk / offsets[[*spine, smpl.COLLARS[0]], 2].sum()
    offsets[[*spine, smpl.NECK, *smpl.COLLARS], 2] *= max(stretch, 0.3)
    legs = offsets[smpl.HIPS + smpl.KNEES + smpl.ANKLES, 2].sum() / 2
    offsets[0, 2] = sole - legs
    return replace(smpl.SKELETON, offsets=offsets)


def changed_like(
    rig: RigMotion, before: Motion, after: Motion
) -> tuple[dict[int, FloatArray], FloatArray]:
    """Apply to a rig the change from ``before``, which is its own motion, to ``after``.

    Only the change travels, so whatever SMPL's joints cannot express stays as the rig had it.

    Returns:
        New world rotations for the rig's joints that have a counterpart, and where the middle of
        its hips should be.
    """
    change = after.world_rotations @ rot.inverse(before.world_rotations)
    body = map_body(rig.skeleton)
    turns = _turns(body, change)
    # A knee that is no pure hinge puts its foot elsewhere, so each leg is aimed at its ankle again.
    for (hip, knee, ankle), top, end in zip(body.legs, smpl.HIPS, smpl.ANKLES, strict=True):
        thigh, shin = np.diff(rig.positions[:, [hip, knee, ankle]], axis=1).swapaxes(0, 1)
        now = rot.rotate(turns[hip], thigh) + rot.rotate(turns[knee], shin)
        slack = thigh + shin - (before.positions[:, end] - before.positions[:, top])
        wanted = after.positions[:, end] - after.positions[:, top]
        aim = rot.between(now, wanted + rot.rotate(change[:, smpl.PELVIS], slack))
        turns[hip], turns[knee] = aim @ turns[hip], aim @ turns[knee]
    rotations = {joint: turn @ rig.rotations[:, joint] for joint, turn in turns.items()}
    return rotations, after.positions[:, smpl.HIPS].mean(axis=1)


def _turns(body: BodyMap, change: FloatArray) -> dict[int, FloatArray]:
    turns = {body.neck: change[:, smpl.NECK], body.head: change[:, smpl.HEAD]}
    for side, (leg, arm) in enumerate(zip(body.legs, body.arms, strict=True)):
        limbs = (smpl.HIPS, smpl.KNEES, smpl.ANKLES, smpl.COLLARS, smpl.SHOULDERS, smpl.ELBOWS)
        for joint, pair in zip((*leg, *arm), (*limbs, smpl.WRISTS), strict=True):
            turns[joint] = change[:, pair[side]]
    spine = change[:, [smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.SPINE3]]
    for level, joint in enumerate(body.spine):
        below, fraction = divmod(3 * level / max(len(body.spine) - 1, 1), 1)
        turns[joint] = rot.slerp(spine[:, int(below)], spine[:, int(below) + 1], fraction)
    return turns
