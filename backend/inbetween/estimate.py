"""The estimator's motion for one gap, on any character."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.motion import Motion, concatenate
from ..diffusion.view import View
from .estimator import Estimator, curves
from .features import HISTORY, KEY, PLACED, START, TURNED, Gaps, GapView
from .fitting import nudged
from .gap import Gap

# How far each joint goes from where the turns put it toward its own trajectory.
_TRAJECTORY_SHARE = 0.75
# In metres. An ankle's larger miss means a pose that the model does not know.
_TRUSTED_MISS = 0.15
_BENT_BACK = np.radians(15)
_JOINTS = range(len(smpl.NAMES))


@torch.inference_mode()
def estimate(model: Estimator, gap: Gap, correct: bool = True) -> Motion:
    """The likeliest poses after the gap's start, up to its key, which is met exactly.

    Args:
        gap: On the models' clock.
        correct: False gives the linear estimate alone.
    """

    def tensor(own: FloatArray | float, mirrored: FloatArray | None = None) -> Tensor:
        return model.mean.new_tensor(np.stack([own, own if mirrored is None else mirrored], -1))

    def in_world(shifts: Tensor) -> FloatArray:
        own = shifts[..., 0].cpu().double().numpy() * view.scale
        return rot.rotate(rot.about("Z", view.heading), own)

    view = View(gap.before)
    history = gap.before.sample(len(gap.before) - 1 + np.array(HISTORY))
    known = view.motion_in(concatenate([history, gap.key, (gap.after or gap.key)[:1]]))
    both = known, smpl.mirrored(known)
    gaps = Gaps(
        tensor(*(each.root for each in both)),
        tensor(*(rot.to_quaternion(each.rotations) for each in both)),
        span=tensor(gap.steps),
        has_history=tensor(len(gap.before) > 1),
        later=tensor(gap.wait if gap.after else np.inf),
    )
    shares = np.arange(1, gap.steps + 1) / gap.steps
    seen, at = GapView(gaps), tensor(shares)
    shifts, swings = model(seen, gaps.span, at, correct).split([len(PLACED), len(TURNED)], dim=1)
    shifts, swings = _agreed(shifts, PLACED), _agreed(swings, TURNED, turns=True)

    plain = gap.interpolated()
    rotations = plain.rotations.copy()
    rotations[:, TURNED] @= rot.from_rotvec(swings[..., 0].cpu().double().numpy())
    motion = Motion(plain.skeleton, plain.fps, plain.root + in_world(shifts[:, 0]), rotations)
    start, end = gap.before[-1:].positions[:, smpl.ANKLES], gap.key.positions[:, smpl.ANKLES]
    ankles = start + shares[:, None, None] * (end - start) + in_world(shifts[:, 1:])
    moves = np.zeros_like(motion.positions)
    if correct and model.trajectories:
        joints, own_ankles = seen.posed(at, torch.cat([shifts, swings], dim=1))
        free = seen.plain(at) + _agreed(model.trajectories(seen, curves(at.T)), _JOINTS)
        # The trajectories know no knee that is bent backwards, and would bend it further.
        back = -rot.to_rotvec(known.rotations[START : KEY + 1, smpl.KNEES])[..., 0].min()
        trust = _TRAJECTORY_SHARE * (1 - smoothstep(back / _BENT_BACK))
        moves = trust * in_world(free - joints)
        ankles += trust * in_world(free[:, smpl.ANKLES] - own_ankles)
    # The ankles' own ways are followed, since they keep a foot still on legs of any proportions.
    miss = ankles - (motion.positions + moves)[:, smpl.ANKLES]
    far = np.linalg.norm(miss, axis=-1, keepdims=True) / (_TRUSTED_MISS * smpl.size(plain.skeleton))
    for pair, share in ((smpl.KNEES, 0.5), (smpl.ANKLES, 1), (smpl.TOES, 1)):
        moves[:, pair] += share * miss / (1 + far**4)
    return nudged(motion, moves)


def _agreed(vectors: Tensor, joints: Sequence[int], turns: bool = False) -> Tensor:
    """The mean of a gap's vectors and its mirror image's, whose errors partly cancel.

    Args:
        vectors: Shape (times, joints, 3, 2).
    """
    opposite = [joints.index(smpl.OPPOSITE[joint]) for joint in joints]
    signs = vectors.new_tensor([[1], [-1], [-1]] if turns else [[-1], [1], [1]])
    return (vectors + signs * vectors[:, opposite].flip(-1)) / 2
