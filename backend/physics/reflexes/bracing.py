"""The pose that a falling body guards itself with, and the one that a slack body settles into."""

from dataclasses import replace

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import smoothstep, unit
from ....rigs.ik import reach
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from .balance_sensor import Balance

_DOWN = np.array([0.0, 0, -1])
# In radians, when falling forward and backward: how far the hips, knees, spine and neck bend.
_BENDS = {
    tuple(smpl.HIPS): (-0.6, -0.9),
    tuple(smpl.KNEES): (1.0, 1.2),
    (smpl.SPINE1, smpl.SPINE3): (-0.05, 0.3),
    (smpl.NECK, smpl.HEAD): (-0.45, 0.45),
}
# The hands go out by this share of the arms' length, and this far apart for each metre of that.
_REACH, _APART = 0.9, 0.3
# In metres at the default size: the legs straighten as the centre of mass sinks between these
# heights, since a body that lands curled up rolls over its head.
_LANDING = (0.2, 0.45)
# For the same reason they stay straight while it is tipping this fast, in m/s.
_TUMBLING = 1.5


def resting(skeleton: Skeleton) -> Motion:
    """Where tissues alone would hold the joints. With like sides, it would fall in a fold."""
    pose = smpl.standing(skeleton)
    rotations = pose.rotations.copy()
    rotations[:, smpl.SHOULDERS] = rot.about("Y", [1.0, -0.8])
    rotations[:, smpl.HIPS] = rot.from_rotvec([(-0.3, -0.15, 0.3), (-0.05, 0, -0.1)])
    rotations[:, smpl.KNEES] = rot.about("X", [0.5, 0.1])
    return replace(pose, rotations=rotations)


def braced(now: Balance, give: float) -> Motion:
    """Knees give, the head keeps from the ground, and the hands go to where the chest will land."""
    pose, size = now.poses[:1], smpl.size(now.poses.skeleton)
    lean = pose.positions[0, smpl.NECK] - pose.root[0]
    way = unit((lean + now.velocity / now.rate) * [1, 1, 0])
    front = -pose.world_rotations[0, smpl.SPINE3, :, 1]
    backward = smoothstep(0.5 - front @ (way + _DOWN))
    aloft = give * smoothstep((now.height / size - _LANDING[0]) / np.ptp(_LANDING))
    aloft *= 1 - smoothstep(np.linalg.norm(now.tipping) / np.sqrt(size) / _TUMBLING)
    rotations = resting(pose.skeleton).rotations
    rotations[:, 0] = pose.rotations[:, 0]
    for joints, (ahead, behind) in _BENDS.items():
        share = 1.0 if smpl.HEAD in joints else aloft
        rotations[:, joints] = rot.about("X", share * (ahead + backward * (behind - ahead)))
    pose = replace(pose, rotations=rotations)
    across = unit(np.subtract(*pose.positions[0, smpl.SHOULDERS]))
    for shoulder, wrist, side in zip(smpl.SHOULDERS, smpl.WRISTS, (1, -1), strict=True):
        # Arms cannot reach far behind, so there they go out to the sides and toward the hips.
        out = _DOWN + (0.6 - backward) * way + side * (_APART + backward) * across
        length = _REACH * smpl.limb_length(pose.skeleton, wrist)
        pose = reach(pose, wrist, pose.positions[:, shoulder] + length * unit(out))
    rotations = pose.rotations.copy()
    rotations[:, smpl.WRISTS] = rot.about("Y", [-0.8, 0.8])
    return replace(pose, rotations=rotations)
