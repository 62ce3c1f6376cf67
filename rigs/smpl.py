"""SMPL's 24 joints, with Body Double's own proportions: a 1.75 m adult in a T-pose.

The character's left is +X. The soles rest on z = 0.
"""

from dataclasses import replace

import numpy as np

from . import rotations as rot
from .arrays import FloatArray
from .motion import Motion
from .skeleton import Skeleton

_JOINTS = (
    ("pelvis", -1, (0, 0, 0.96)),
    ("left_hip", 0, (0.09, 0, -0.07)),
    ("right_hip", 0, (-0.09, 0, -0.07)),
    ("spine1", 0, (0, 0.01, 0.10)),
    ("left_knee", 1, (0, 0, -0.41)),
    ("right_knee", 2, (0, 0, -0.41)),
    ("spine2", 3, (0, 0, 0.13)),
    ("left_ankle", 4, (0, 0, -0.405)),
    ("right_ankle", 5, (0, 0, -0.405)),
    ("spine3", 6, (0, 0, 0.09)),
    ("left_foot", 7, (0, -0.145, -0.055)),
    ("right_foot", 8, (0, -0.145, -0.055)),
    ("neck", 9, (0, 0, 0.20)),
    ("left_collar", 9, (0.05, 0, 0.14)),
    ("right_collar", 9, (-0.05, 0, 0.14)),
    ("head", 12, (0, -0.01, 0.09)),
    ("left_shoulder", 13, (0.135, 0, 0)),
    ("right_shoulder", 14, (-0.135, 0, 0)),
    ("left_elbow", 16, (0.28, 0, 0)),
    ("right_elbow", 17, (-0.28, 0, 0)),
    ("left_wrist", 18, (0.25, 0, 0)),
    ("right_wrist", 19, (-0.25, 0, 0)),
    ("left_hand", 20, (0.085, 0, 0)),
    ("right_hand", 21, (-0.085, 0, 0)),
)

NAMES = tuple(name for name, _, _ in _JOINTS)
PARENTS = tuple(parent for _, parent, _ in _JOINTS)
SKELETON = Skeleton(NAMES, PARENTS, np.array([offset for _, _, offset in _JOINTS], dtype=float))

# Where the joints that have no child end, from the joint: toe tips, crown and finger tips.
TIPS = {
    "left_foot": (0.0, -0.055, 0.0),
    "right_foot": (0.0, -0.055, 0.0),
    "head": (0.0, 0.0, 0.18),
    "left_hand": (0.09, 0.0, 0.0),
    "right_hand": (-0.09, 0.0, 0.0),
}

PELVIS, SPINE1, SPINE2, SPINE3, NECK, HEAD = 0, 3, 6, 9, 12, 15
# Each pair is left, then right.
HIPS, KNEES, ANKLES, TOES = [1, 2], [4, 5], [7, 8], [10, 11]
COLLARS, SHOULDERS, ELBOWS, WRISTS, HANDS = [13, 14], [16, 17], [18, 19], [20, 21], [22, 23]
# Each limb's joints, from the trunk out.
LEGS = tuple(zip(HIPS, KNEES, ANKLES, TOES, strict=True))
ARMS = tuple(zip(COLLARS, SHOULDERS, ELBOWS, WRISTS, HANDS, strict=True))

OPPOSITE = [
    NAMES.index(
        name.replace("left", "right") if name.startswith("left") else name.replace("right", "left")
    )
    for name in NAMES
]

_HEEL_BEHIND_ANKLE, _EYES_OVER_HEAD = 0.065, 0.07


def leg_length(skeleton: Skeleton) -> float:
    """Thigh plus shin, averaged over both legs."""
    return float(np.linalg.norm(skeleton.offsets[KNEES + ANKLES], axis=-1).sum() / 2)


def limb_length(skeleton: Skeleton, end: int) -> float:
    """The two bones that lead to an ankle or a wrist, together."""
    return float(np.linalg.norm(skeleton.offsets[[PARENTS[end], end]], axis=-1).sum())


def size(skeleton: Skeleton) -> float:
    """How much larger than the default character this one is, by its legs."""
    return leg_length(skeleton) / leg_length(SKELETON)


def sole_points(foot: FloatArray) -> FloatArray:
    """Those points of a foot's shape that are on its underside."""
    lowest = foot[:, 2].min()
    return foot[foot[:, 2] <= lowest + 0.15 * abs(lowest)]


def sole_offsets(skeleton: Skeleton) -> FloatArray:
    """The heel and the ball of each sole, from its ankle, shape (feet, 2, 3)."""
    points = np.zeros((2, 2, 3))
    points[:, 0, 1] = _HEEL_BEHIND_ANKLE * size(skeleton)
    for heel, ankle in zip(points[:, 0], ANKLES, strict=True):
        if skeleton.shape and (foot := skeleton.shape.parts.get(NAMES[ankle])) is not None:
            heel[1] = max(heel[1], sole_points(foot)[:, 1].max())
    points[:, 1] = skeleton.offsets[TOES]
    points[..., 2] = -skeleton.rest_positions[ANKLES, 2:]
    return points


def sole_positions(motion: Motion) -> FloatArray:
    """World positions of the heels and balls, shape (frames, feet, 2, 3)."""
    turned = rot.rotate(motion.world_rotations[:, ANKLES, None], sole_offsets(motion.skeleton))
    return motion.positions[:, ANKLES, None] + turned


def eye_positions(motion: Motion) -> FloatArray:
    """The middle of the head at the height of the eyes, shape (frames, 3)."""
    up = motion.world_rotations[:, HEAD, :, 2]
    return motion.positions[:, HEAD] + _EYES_OVER_HEAD * size(motion.skeleton) * up


def mirrored(motion: Motion) -> Motion:
    """The motion with left and right swapped, reflected in the plane x = 0."""
    flip = np.array([-1.0, 1.0, 1.0])
    rotations = motion.rotations[:, OPPOSITE] * np.outer(flip, flip)
    return replace(motion, root=motion.root * flip, rotations=rotations)


def standing(skeleton: Skeleton = SKELETON, frames: int = 1, fps: float = 30.0) -> Motion:
    """A relaxed stance at the origin, facing -Y, with the arms down and the soles on the floor."""
    degrees = {
        "left_hip": (-3, -1.5, 7),
        "left_knee": (9, 0, 0),
        "left_ankle": (-6, 1.5, 0),
        "left_shoulder": (4, 80, 0),
        "left_elbow": (0, 0, -22),
    }
    pose = np.tile(np.eye(3), (1, len(NAMES), 1, 1))
    for name, angles in degrees.items():
        pose[0, NAMES.index(name)] = rot.from_euler(np.radians(angles), "XYZ")
    left = Motion(skeleton, fps, np.zeros((1, 3)), pose)
    both = replace(left, rotations=pose @ mirrored(left).rotations)
    height = -sole_positions(both)[..., 2].min()
    return both.moved((0, 0, height)).sample(np.zeros(frames))
