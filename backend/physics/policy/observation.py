"""What a policy knows of the default body: its state as numbers, in the frame of its heading.

A policy drives the servos of the planned segments. The others hold their joints straight.
"""

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import FloatArray, IntArray
from ....rigs.motion import Motion
from ..anatomy import SEGMENTS, SERVO_LAG

_DRIVEN = [name for name in smpl.NAMES if name in SEGMENTS and SEGMENTS[name].planned][1:]
_HELD = [joint for joint, name in enumerate(smpl.NAMES) if joint and name not in _DRIVEN]
SERVOS = tuple(f"{name}_{axis.name.lower()}" for name in _DRIVEN for axis in SEGMENTS[name].axes)
JOINTS = ("head", "left_wrist", "right_wrist", "left_foot", "right_foot")
SIDES = ("left", "right")


def _vectors(*names: str) -> list[str]:
    return [f"{name}_{axis}" for name in names for axis in "xyz"]


# Names that start with "place" or "speed" are of vectors, and the others of turns about an axis.
# A place is measured from the point of the floor under the pelvis.
_POSE = ["place_pelvis_z", "tilt_x", "tilt_y", *(f"angle_{servo}" for servo in SERVOS)]
_POSE += _vectors(*(f"place_{joint}" for joint in JOINTS))
NAMES = (
    *_POSE,
    *_vectors("speed_pelvis", "spin"),
    *(f"rate_{servo}" for servo in SERVOS),
    *_vectors("place_centre", "place_left_heel", "place_right_heel"),
    *_vectors("speed_centre", "speed_left_sole", "speed_right_sole", "momentum"),
    *(f"touch_{a}_{end}_{b}" for a in SIDES for end in ("heel", "ball") for b in SIDES),
)
POSE = slice(0, len(_POSE))


def columns(*starts: str) -> IntArray:
    """Where the senses whose names start with any of these are."""
    return np.flatnonzero([name.startswith(starts) for name in NAMES])


ANGLES, RATES = columns("angle"), columns("rate")
# The velocity of the body's centre along the floor.
PACE = columns("speed_centre")[:2]
ARMS = np.flatnonzero(["shoulder" in servo or "elbow" in servo for servo in SERVOS])


def _opposite(name: str) -> str:
    return "_".join({"left": "right", "right": "left"}.get(w, w) for w in name.split("_"))


def _mirror_sign(name: str) -> float:
    if name.startswith("touch"):
        return 1
    return -1 if name.startswith(("place", "speed")) == name.endswith("x") else 1


OPPOSITE = np.array([NAMES.index(_opposite(name)) for name in NAMES])
MIRROR_SIGNS = np.array([_mirror_sign(name) for name in NAMES], np.float32)


def mirrored(senses: FloatArray) -> FloatArray:
    """Senses, or their `POSE` part, with left and right swapped."""
    size = senses.shape[-1]
    return senses[..., OPPOSITE[:size]] * MIRROR_SIGNS[:size]


def mirrored_servos(values: FloatArray) -> FloatArray:
    return np.asarray(values[..., OPPOSITE[ANGLES] - ANGLES[0]] * MIRROR_SIGNS[ANGLES])


def coasting(senses: FloatArray) -> FloatArray:
    """The servo targets that give no torque."""
    return senses[..., ANGLES] + SERVO_LAG * senses[..., RATES]


def turned(vectors: FloatArray, angles: FloatArray) -> FloatArray:
    """Vectors of shape (..., 2) or (..., 3) turned about +Z by angles of shape (...)."""
    cos, sin = np.cos(angles), np.sin(angles)
    x, y = vectors[..., 0], vectors[..., 1]
    across = cos * x - sin * y
    result = np.empty((*across.shape, vectors.shape[-1]), across.dtype)
    result[..., 0], result[..., 1], result[..., 2:] = across, sin * x + cos * y, vectors[..., 2:]
    return result


def straightened(motion: Motion) -> Motion:
    """The motion with the joints that no policy drives straight. The others keep their aim."""
    world = motion.world_rotations.copy()
    for joint in _HELD:
        world[:, joint] = world[:, smpl.PARENTS[joint]]
    return motion.with_world_rotations(world)
