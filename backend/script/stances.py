"""A body's stance as a few numbers: enough to tell its posture, and how far it is from another."""

import numpy as np
import torch
from torch import Tensor

from ...rigs import smpl
from ...rigs.motion import Motion
from ..diffusion import features

# The ground velocity, the pelvis's height, and the head, wrists and ankles, in the body's heading.
VELOCITY, HEIGHT, HEAD, WRISTS, ANKLES = slice(0, 2), 2, slice(3, 6), slice(6, 12), slice(12, 18)
_COLUMNS = [0, 1, features.HEIGHT, *features.columns(smpl.HEAD, *smpl.WRISTS, *smpl.ANKLES)]
_SHORTEST_FADE, LONGEST_FADE = 10, 32
# So many frames of a fade run on into the performance that it leads to.
FADE_OVERLAP = 8
# Heights in metres, for the default character.
_UPRIGHT_PELVIS, _LYING_PELVIS, _SEAT_PELVIS = 0.72, 0.24, 0.42


def of_steps(rows: Tensor) -> Tensor:
    """The stances, shape (..., 18), of rows as `features.stepwise` gives them."""
    found = rows[..., _COLUMNS]
    found[..., VELOCITY] *= features.FPS
    return found


def stances(motion: Motion) -> Tensor:
    """Shape (frames, 18), for motion of the default character at 30 fps."""
    return of_steps(features.stepwise(torch.from_numpy(features.encode(motion)).float()))


def mirrored(stance: Tensor) -> Tensor:
    order = [0, 1, 2, 3, 4, 5, 9, 10, 11, 6, 7, 8, 15, 16, 17, 12, 13, 14]
    return stance[..., order] * stance.new_tensor([-1, 1, 1] * 6)


def fade_frames(first: Tensor, second: Tensor) -> Tensor:
    """How long a body needs to pass from one stance to another. Over `LONGEST_FADE`, it cannot."""
    gap = second - first
    hands, feet = (
        gap[..., part].unflatten(-1, (2, 3)).norm(dim=-1).amax(dim=-1) for part in (WRISTS, ANKLES)
    )
    needs = [
        14 * hands,
        22 * feet,
        28 * gap[..., HEAD].norm(dim=-1),
        60 * gap[..., HEIGHT].abs(),
        (9 * gap[..., VELOCITY].norm(dim=-1)).clamp(max=LONGEST_FADE - _SHORTEST_FADE),
    ]
    return _SHORTEST_FADE + torch.stack(needs).amax(dim=0)


def posture(stance: Tensor) -> str:
    """One of `repertoire.POSTURES`. Sitting on the floor is lying, and kneeling is crouched."""
    values = stance.numpy()
    height, head, ankles = values[HEIGHT], values[HEAD], values[ANKLES].reshape(2, 3)
    if height > _UPRIGHT_PELVIS:
        return "standing"
    if height < _LYING_PELVIS:
        return "lying"
    # A body that is this far behind both its feet is held up by something else. Forward is -Y.
    behind = -ankles[:, 1].max()
    sits = height > _SEAT_PELVIS - 0.1 and behind > 0.2 and head[2] > height + 0.3
    return "seated" if sits and np.ptp(ankles[:, 1]) < 0.6 else "crouched"
