"""Poses as an animator would block them."""

from dataclasses import replace

import numpy as np

from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.ik import reach


def posed(at=(0, 0, 0), heading=0, skeleton=smpl.SKELETON, fps=30.0, **degrees):
    """The standing pose, with joints turned further by XYZ angles."""
    pose = smpl.standing(skeleton, fps=fps)
    for name, angles in degrees.items():
        pose.rotations[0, smpl.NAMES.index(name)] @= rot.from_euler(np.radians(angles), "XYZ")
    return pose.moved(at, np.radians(heading))


def shifted_over_feet(pose, pelvis=(0, 0, 0), left=(0, 0, 0), right=(0, 0, 0)):
    """The pelvis and each foot moved by its own offset."""
    moved = pose.moved(pelvis)
    for ankle, offset in zip(smpl.ANKLES, (left, right), strict=True):
        moved = reach(moved, ankle, pose.positions[:, ankle] + offset)
    return moved


def keyed_shot(poses, fps=30.0, **settings):
    """A shot from the first of ``{frame: pose}`` to the last, with no physics."""
    keys = tuple(Key(frame, replace(pose, fps=fps)) for frame, pose in poses.items())
    keys += settings.pop("more", ())
    settings = {"physics": "off", "character": keys[0].pose.skeleton, **settings}
    return Shot((min(poses), max(poses)), fps=fps, keys=keys, **settings)


CROUCH = shifted_over_feet(posed(spine1=(30, 0, 0)), (0, 0.15, -0.4))
LUNGE = shifted_over_feet(posed(left_shoulder=(0, 0, -80)), (0, -0.35, -0.2), left=(0, -0.75, 0))
WILD = posed(
    (0, -0.2, 0),
    spine1=(-35, 20, 40),
    spine3=(-30, 0, 30),
    head=(0, 40, 70),
    right_hip=(-140, 0, 0),
    left_shoulder=(0, -170, 0),
    right_elbow=(80, 0, 120),
    left_knee=(-25, 0, 0),
)
