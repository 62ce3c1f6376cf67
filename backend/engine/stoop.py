"""Bending the knees and the trunk over planted feet, so that the hands get to somewhere low."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.ik import HINGES, limb_of, reach
from ...rigs.motion import Motion
from ..physics.loads import centres
from ..pin.layers import turned

# The columns of a stoop. The first is a share of the legs' length, and the others are in radians.
DROP, BOW, NOD, TWIST, PART = COLUMNS = range(5)
_DROPS, _BOWS = np.linspace(0, 0.66, 12), np.radians(np.linspace(0, 85, 15))
# The share of a bow that the hips make, and how far the knees part in a full squat.
_AT_HIPS, _KNEES_OUT = 0.6, np.radians(26)
# The share of an arm's length that it reaches with ease.
_EASY_REACH = 0.93


def stooped(motion: Motion, stoops: FloatArray, shift: FloatArray) -> Motion:
    """The feet stay, and the arms go on hanging.

    Args:
        stoops: Shape (frames, 5).
        shift: The pelvis's, over the ground, shape (frames, 3).
    """
    across, up = rot.about("Z", motion.headings)[..., 0], np.array([0.0, 0.0, 1.0])
    bow, drop = stoops[:, [BOW]] * across, stoops[:, [DROP]] * smpl.leg_length(motion.skeleton)
    body = turned(motion, [smpl.PELVIS], _AT_HIPS * bow)
    body = turned(body, smpl.HIPS[:1], -_AT_HIPS * bow)
    body = turned(body, smpl.HIPS[1:], -_AT_HIPS * bow)
    spine = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
    body = turned(turned(body, spine, stoops[:, [TWIST]] * up), spine, (1 - _AT_HIPS) * bow)
    body = turned(body, [smpl.NECK, smpl.HEAD], stoops[:, [NOD]] * across)
    for shoulder, elbow in zip(smpl.SHOULDERS, smpl.ELBOWS, strict=True):
        # A free arm that hung straight down from a squat would go through the floor.
        body = turned(body, [shoulder], (1.1 * stoops[:, [DROP]] * across - bow) * 0.8)
        bend = rot.rotate(body.world_rotations[:, elbow], HINGES[elbow]) * stoops[:, [DROP]]
        body = turned(body, [elbow], 2.2 * bend)
    # A bow takes the hips back, which straight legs could not follow.
    drop = drop + (shift**2).sum(axis=1, keepdims=True) / (1.6 * smpl.leg_length(motion.skeleton))
    body = replace(body, root=body.root + shift - drop * up)
    parted = stoops[:, [PART]] * up
    for hip, ankle, way in zip(smpl.HIPS, smpl.ANKLES, (1, -1), strict=True):
        body = turned(body, [hip], way * parted)
        body = reach(body, ankle, motion.positions[:, ankle], motion.world_rotations[:, ankle])
    return body


def stoop_for(pose: Motion, wrists: Mapping[int, FloatArray], load: float) -> FloatArray:
    """The least stoop from which one pose has its wrists' places within easy reach.

    Args:
        load: As a `Move` has it. The heavier it is, the more the knees do and the less the back.
    """
    size, places = smpl.size(pose.skeleton), np.array(list(wrists.values()))
    facing, middle = rot.about("Z", pose.headings[0]), places.mean(axis=0)
    aside, back, _ = (middle - pose.root[0]) @ facing
    own = (pose.positions[0, [limb_of(wrist)[0] for wrist in wrists]] - pose.root[0]) @ facing
    stoops = np.zeros((len(_DROPS) * len(_BOWS), len(COLUMNS)))
    stoops[:, [DROP, BOW]] = np.stack(np.meshgrid(_DROPS, _BOWS), axis=-1).reshape(-1, 2)
    # The chest turns toward the place, and brings forward the shoulder of a single hand.
    turn = np.arctan2(aside - own[:, 0].mean(), max(-back, 0.3 * size)) - own[:, 0].mean() / size
    stoops[:, TWIST] = np.clip(0.6 * turn, -0.5, 0.5)
    # One arm goes between the knees, and two go round them.
    stoops[:, PART] = _KNEES_OUT * smoothstep(stoops[:, DROP] / _DROPS[-1]) * (len(wrists) == 1)
    poses = pose.sample(np.zeros(len(stoops)))
    body = stooped(poses, stoops, np.zeros((len(stoops), 3)))
    shift = 1.2 * (centres(poses) - centres(body)) * [1, 1, 0]
    costs = (stoops[:, BOW] / 1.5) ** 2 * (1 + 4 * load) + 1.8 * stoops[:, DROP]
    for wrist, place in wrists.items():
        span = np.linalg.norm(place - body.positions[:, limb_of(wrist)[0]] - shift, axis=1)
        costs += 12 * np.maximum(span / smpl.limb_length(pose.skeleton, wrist) - _EASY_REACH, 0)
    best = int(costs.argmin())
    sight = middle - smpl.eye_positions(body)[best] - shift[best]
    down = np.arctan2(-sight[2], np.linalg.norm(sight[:2]))
    stoops[best, NOD] = np.clip(0.6 * down - stoops[best, BOW], -0.4, 0.45)
    return np.asarray(stoops[best])
