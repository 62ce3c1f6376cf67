"""A trial's BVH or AMASS file, as motion of the default character."""

from dataclasses import replace

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, unit
from ....rigs.errors import InputError
from ....rigs.formats.amass import read_amass
from ....rigs.formats.bvh import UP_AXES, read_bvh
from ....rigs.motion import Motion
from ....rigs.retarget.mapping import BodyMap, map_body
from ....rigs.retarget.to_smpl import RigMotion, to_smpl
from ...diffusion.features import FPS
from .trials import Trial

_WALKING_SPEED, _FEWEST_STEPPING_FRAMES, _MOST_SCATTER = 0.3, 15, 0.22
# Our character's legs over an actor's, from a tall adult to a child.
_SCALES = (0.75, 1.5)


def retargeted(trial: Trial, up: str) -> tuple[Motion, float, FloatArray | None]:
    """The trial at 30 fps, its file's own rate, and its fingers as `Clip` holds them, if any.

    Args:
        up: The up axis of a BVH file. AMASS files are Z up.
    """
    try:
        if trial.is_amass:
            motion = read_amass(trial.path)
            _check_upright(motion)
            return _to_scale(motion.resampled(FPS)), motion.fps, None
        rig = read_bvh(trial.path).rig_motion(up)
        body = map_body(rig.skeleton)
        return to_smpl(rig, body=body).resampled(FPS), rig.fps, _fingers(rig, body, up)
    except InputError as error:
        raise InputError(f'The clip "{trial.name}": {error}') from error


def _fingers(rig: RigMotion, body: BodyMap, up: str) -> FloatArray | None:
    """Only hands that have five fingers of three joints each are read."""
    skeleton, joints = rig.skeleton, []
    for *_, wrist in body.arms:
        for joint in (knuckles := skeleton.children(wrist)):
            chain = [joint]
            while len(chain) < 3 and (children := skeleton.children(chain[-1])):
                chain.append(children[0])
            joints += chain if len(knuckles) == 5 else []
    if len(joints) != 30:
        return None
    parents = [skeleton.parents[joint] for joint in joints]
    local = rot.inverse(rig.rotations[:, parents]) @ rig.rotations[:, joints]
    turns = Motion(skeleton, rig.fps, rig.positions[:, 0], local).resampled(FPS).rotations
    return rot.rotate(UP_AXES[up], rot.to_rotvec(turns)).reshape(len(turns), 2, 15, 3)


def _check_upright(motion: Motion) -> None:
    """Many tools write SMPL poses Y up. Those would be learned as people who lie on the floor."""
    positions = motion[:: -(-len(motion) // 100)].positions
    trunk = unit(positions[:, smpl.NECK] - positions[:, 0])
    if np.mean(np.abs(trunk[:, 1]) > 0.8) > 0.9:
        raise InputError(
            "its body lies along Y throughout, so the file seems to be Y up. Save it Z up, as "
            "AMASS does, or take the clip out of captions.csv."
        )


def _to_scale(motion: Motion) -> Motion:
    """Scale the root's travel to the character's legs, so that planted feet stay still.

    Only SMPL's own files could turn the actor's betas into a leg length, so the steps tell it.
    """
    travel = np.diff(motion.root[:, :2], axis=0)
    feet = np.diff(motion.positions[:, smpl.ANKLES + smpl.TOES, :2], axis=0)
    squares = np.square(travel).sum(axis=1)
    # The slowest ankle's or toe's speed along the way, as a share of the root's.
    slip = np.einsum("fai,fi->fa", feet, travel).min(axis=1) / np.maximum(squares, 1e-12)
    stepping = (squares > (_WALKING_SPEED / FPS) ** 2) & (slip < 0.35)
    if stepping.sum() < _FEWEST_STEPPING_FRAMES:
        return motion
    low, usual, high = np.percentile(slip[stepping], (25, 50, 75))
    # The steps of a walk agree. A dancer's pivots and slides do not, and tell nothing.
    if high - low > _MOST_SCATTER:
        return motion
    return replace(motion, root=motion.root * np.clip(1 - usual, *_SCALES))
