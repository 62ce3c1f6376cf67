"""The estimator's motion for one gap, on any character."""

import numpy as np
import torch
from torch import Tensor

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion, concatenate
from ..diffusion.view import View
from . import features
from .estimator import Estimator
from .gap import Gap
from .limbs import ease_legs


@torch.inference_mode()
def estimate(model: Estimator, gap: Gap, correct: bool = True) -> Motion:
    """The likeliest poses after the gap's start, up to its key, which is met exactly.

    Args:
        gap: On the models' clock.
        correct: False gives the linear estimate alone.
    """

    def tensor(values: FloatArray | float) -> Tensor:
        return model.mean.new_tensor(values)[..., None]

    view = View(gap.before)
    history = gap.before.sample(len(gap.before) - 1 + np.array(features.HISTORY))
    known = view.motion_in(concatenate([history, gap.key, (gap.after or gap.key)[:1]]))
    gaps = features.Gaps(
        tensor(known.root),
        tensor(rot.to_quaternion(known.rotations)),
        span=tensor(gap.steps),
        has_history=tensor(len(gap.before) > 1),
        later=tensor(gap.wait if gap.after else np.inf),
    )
    shares = np.arange(1, gap.steps + 1) / gap.steps
    offsets = model(features.GapView(gaps), gaps.span, tensor(shares), correct)
    shifts, swings = np.split(
        offsets[..., 0].cpu().double().numpy(), [len(features.PLACED)], axis=1
    )
    shifts = rot.rotate(rot.about("Z", view.heading), shifts * view.scale)

    plain = gap.interpolated()
    rotations = plain.rotations.copy()
    rotations[:, features.TURNED] @= rot.from_rotvec(swings)
    motion = Motion(plain.skeleton, plain.fps, plain.root + shifts[:, 0], rotations)
    start, end = gap.before[-1:].positions[:, smpl.ANKLES], gap.key.positions[:, smpl.ANKLES]
    return ease_legs(motion, start + shares[:, None, None] * (end - start) + shifts[:, 1:])
