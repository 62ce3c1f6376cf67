"""How much room there is between two characters, each taken as capsules round its bones."""

import numpy as np

from ..rigs import rotations as rot
from ..rigs import smpl
from ..rigs.arrays import BoolArray, FloatArray, IntArray
from ..rigs.motion import Motion
from .physics.overlaps import part_name

# Radii in metres at the default size, close to the simulated body's, by the joint that ends a bone.
_RADII = {
    "hip": 0.06,
    "knee": 0.06,
    "ankle": 0.043,
    "foot": 0.035,
    "spine1": 0.11,
    "spine2": 0.11,
    "spine3": 0.11,
    "neck": 0.04,
    "head": 0.04,
    "collar": 0.04,
    "shoulder": 0.04,
    "elbow": 0.038,
    "wrist": 0.03,
    "hand": 0.03,
}
_SKULL_CENTRE, _SKULL_RADIUS = (0, -0.01, 0.08), 0.09
_CAPSULES = np.array([*(_RADII[name.split("_")[-1]] for name in smpl.NAMES[1:]), _SKULL_RADIUS])
# No surface is farther than this from the box that holds the joints.
_BULGE = 0.18
_FRAMES_AT_ONCE = 500


def clearance(one: Motion, other: Motion) -> FloatArray:
    """Metres between the two bodies' surfaces on each frame; negative where they overlap.

    The motions have the same frames, and may be of different characters.
    """
    return _clearance(one, other, np.ones(len(one), dtype=bool))


def overlap(one: Motion, other: Motion) -> FloatArray:
    """How deep the bodies are in each other on each frame, or 0. Cheap while they are apart."""
    (low, high), (other_low, other_high) = _bounds(one), _bounds(other)
    near = ((low < other_high) & (other_low < high)).all(axis=-1)
    return np.maximum(-_clearance(one, other, near), 0)


def nearest_parts(one: Motion, other: Motion, frame: int) -> tuple[str, str]:
    """The part of each body that is nearest to the other, or deepest in it, as in "left hand"."""
    room = _room(one, other, np.array([frame]))[0]
    joints = [*smpl.PARENTS[1:], smpl.HEAD]
    first, second = (smpl.NAMES[joints[at]] for at in divmod(int(room.argmin()), len(room)))
    return part_name(first), part_name(second)


def _bounds(motion: Motion) -> tuple[FloatArray, FloatArray]:
    bulge = _BULGE * smpl.size(motion.skeleton)
    return motion.positions.min(axis=1) - bulge, motion.positions.max(axis=1) + bulge


def _clearance(one: Motion, other: Motion, wanted: BoolArray) -> FloatArray:
    room, frames = np.full(len(wanted), np.inf), np.flatnonzero(wanted)
    for first in range(0, len(frames), _FRAMES_AT_ONCE):
        some = frames[first : first + _FRAMES_AT_ONCE]
        room[some] = _room(one, other, some).min(axis=(1, 2))
    return room


def _room(one: Motion, other: Motion, frames: IntArray) -> FloatArray:
    """Between each two capsules, shape (frames, capsules, capsules)."""
    radii = np.add.outer(*(_CAPSULES * smpl.size(each.skeleton) for each in (one, other)))
    return _distances(_axes(one, frames)[:, :, :, None], _axes(other, frames)[:, :, None]) - radii


def _axes(motion: Motion, frames: IntArray) -> FloatArray:
    """The starts and the ends of the capsules, shape (2, frames, capsules, 3)."""
    joints, centre = (
        motion.positions[frames],
        np.multiply(_SKULL_CENTRE, smpl.size(motion.skeleton)),
    )
    skull = joints[:, smpl.HEAD] + rot.rotate(motion.world_rotations[frames, smpl.HEAD], centre)
    bones = joints[:, list(smpl.PARENTS[1:])], joints[:, 1:]
    return np.stack([np.concatenate([ends, skull[:, None]], axis=1) for ends in bones])


def _distances(one: FloatArray, other: FloatArray) -> FloatArray:
    """Between line segments: the nearest points of their lines, clamped to each in turn."""

    def dot(left: FloatArray, right: FloatArray) -> FloatArray:
        return np.einsum("...i,...i", left, right)

    def share(part: FloatArray, whole: FloatArray) -> FloatArray:
        return np.clip(part / np.maximum(whole, 1e-18), 0, 1)

    u, v, apart = one[1] - one[0], other[1] - other[0], one[0] - other[0]
    a, b, c, e, f = dot(u, u), dot(u, v), dot(u, apart), dot(v, v), dot(v, apart)
    along_other = share(b * share(b * f - c * e, a * e - b * b) + f, e)
    along_one = share(b * along_other - c, a)
    return np.linalg.norm(apart + along_one[..., None] * u - along_other[..., None] * v, axis=-1)
