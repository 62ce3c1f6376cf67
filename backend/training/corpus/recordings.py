"""A trial's BVH or AMASS file, as motion of the default character."""

from dataclasses import replace

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import unit
from ....rigs.errors import InputError
from ....rigs.formats.amass import read_amass
from ....rigs.formats.bvh import read_bvh
from ....rigs.motion import Motion
from ....rigs.retarget.to_smpl import to_smpl
from ...diffusion.features import FPS
from .trials import Trial

_WALKING_SPEED, _FEWEST_STEPPING_FRAMES, _MOST_SCATTER = 0.3, 15, 0.22
# Our character's legs over an actor's, from a tall adult to a child.
_SCALES = (0.75, 1.5)


def retargeted(trial: Trial, up: str) -> tuple[Motion, float]:
    """The trial at 30 fps, and its file's own rate.

    Args:
        up: The up axis of a BVH file. AMASS files are Z up.
    """
    try:
        if trial.is_amass:
            motion = read_amass(trial.path)
            _check_upright(motion)
            return _to_scale(motion.resampled(FPS)), motion.fps
        rig = read_bvh(trial.path).rig_motion(up)
        return to_smpl(rig).resampled(FPS), rig.fps
    except InputError as error:
        raise InputError(f'The clip "{trial.name}": {error}') from error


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
