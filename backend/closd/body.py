"""The body that HumanML3D's motion is on, and rotations fitted to its joints' positions.

The networks have seen one body only. A character's rotations are put on it, and taken off it again.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep, unit
from ...rigs.ik import HINGES, bend_axis, limb_of, reach
from ...rigs.motion import Motion
from . import humanml

# Its middle and left side, roughly, with straight limbs. It is as tall as the default character.
_OFFSETS = {
    "left_hip": (0.06, 0.015, -0.085),
    "left_knee": (0.013, 0, -0.39),
    "left_ankle": (0.014, 0, -0.43),
    "left_foot": (0.04, -0.13, -0.05),
    "spine1": (0, 0.04, 0.125),
    "spine2": (0, -0.025, 0.14),
    "spine3": (0, 0, 0.055),
    "neck": (0, 0.035, 0.215),
    "head": (0, -0.05, 0.09),
    "left_collar": (0.075, 0.02, 0.115),
    "left_shoulder": (0.12, 0.015, 0.045),
    "left_elbow": (0.26, 0, 0),
    "left_wrist": (0.27, 0, 0),
}
# Sines of a bend. Below the first, a knee's or elbow's sideways give would hide its hinge.
_STRAIGHT, _BENT = 0.12, 0.5
# A foot whose toe is lower than the first height is level from side to side.
_PLANTED, _ALOFT, _MOST_ROLL = 0.04, 0.15, 0.4
_TWIST_FRAMES = 1.5


def _offsets() -> FloatArray:
    offsets = smpl.SKELETON.offsets.copy()
    for name, (x, y, z) in _OFFSETS.items():
        joint = smpl.NAMES.index(name)
        offsets[smpl.OPPOSITE[joint]], offsets[joint] = (-x, y, z), (x, y, z)
    return offsets


SKELETON = replace(smpl.SKELETON, offsets=_offsets())


def joints_of(motion: Motion) -> FloatArray:
    """The default character's motion as positions in the data set's space, at its own rate."""
    return replace(motion, skeleton=SKELETON).positions[:, : humanml.JOINTS] @ rot.Y_UP_TO_Z_UP


def fit(joints: FloatArray) -> Motion:
    """The inverse of `joints_of`, at 20 fps. Only the bones' directions count.

    Positions do not show how the head, hands and toes are turned, so those follow their parents.
    """
    at, rest = joints @ rot.Y_UP_TO_Z_UP.T, SKELETON.rest_positions
    world = np.empty((len(at), len(SKELETON), 3, 3))

    def span(end: int, start: int) -> tuple[FloatArray, FloatArray]:
        return rest[end] - rest[start], at[:, end] - at[:, start]

    def aim(joint: int, child: int, start: FloatArray) -> None:
        bone, seen = span(child, joint)
        world[:, joint] = rot.between(rot.rotate(start, bone), seen) @ start

    def rise(end: int, pair: list[int]) -> tuple[FloatArray, FloatArray]:
        return rest[end] - rest[pair].mean(axis=0), at[:, end] - at[:, pair].mean(axis=1)

    pelvis = world[:, smpl.PELVIS] = _aligned(*rise(smpl.SPINE1, smpl.HIPS), *span(*smpl.HIPS))
    chest = world[:, smpl.SPINE3] = _aligned(*span(smpl.NECK, smpl.SPINE3), *span(*smpl.COLLARS))
    aim(smpl.SPINE1, smpl.SPINE2, rot.slerp(pelvis, chest, 1 / 3))
    aim(smpl.SPINE2, smpl.SPINE3, rot.slerp(pelvis, chest, 2 / 3))
    aim(smpl.NECK, smpl.HEAD, chest)
    for collar, shoulder in zip(smpl.COLLARS, smpl.SHOULDERS, strict=True):
        aim(collar, shoulder, chest)

    limbs: dict[int, FloatArray] = {}
    for middle, hinge in HINGES.items():
        top, (end,) = smpl.PARENTS[middle], SKELETON.children(middle)
        (upper, first), (lower, second) = span(middle, top), span(end, middle)
        first, second = unit(first), unit(second)
        limbs[end] = first * float(np.linalg.norm(upper)) + second * float(np.linalg.norm(lower))
        aim(top, middle, world[:, smpl.PARENTS[top]])
        axis = _hinge(at[:, [top, middle, end]], rot.rotate(world[:, top], hinge))
        world[:, top] = _aligned(upper + lower, limbs[end], hinge, axis)

    fitted = {0, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK}
    fitted |= {*smpl.COLLARS, *smpl.SHOULDERS, *smpl.HIPS}
    for joint in sorted(set(range(len(SKELETON))) - fitted):
        world[:, joint] = world[:, smpl.PARENTS[joint]]
    motion = Motion(SKELETON, humanml.FPS, at[:, 0], SKELETON.local_rotations(world))
    for end, limb in limbs.items():
        motion = reach(motion, end, motion.positions[:, limb_of(end)[0]] + limb)

    world = motion.world_rotations.copy()
    world[:, smpl.WRISTS + smpl.HANDS] = world[:, smpl.ELBOWS * 2]
    for _, knee, ankle, toe in smpl.LEGS:
        # The toe lies off to the side, so the shortest turn would take some pitch for roll.
        aim(ankle, toe, _aligned(HINGES[knee], world[:, knee, :, 0], *span(toe, ankle)))
        foot = _levelled(world[:, ankle], unit(span(toe, ankle)[1]), at[:, toe, 2])
        world[:, ankle] = world[:, toe] = foot
    return replace(motion.with_world_rotations(world), skeleton=smpl.SKELETON)


def _aligned(
    bone: FloatArray, seen: FloatArray, side: FloatArray, seen_side: FloatArray
) -> FloatArray:
    """The rotations that point a bone as seen, and twist its side as near as can be to the seen."""
    swing, axis = rot.between(bone, seen), unit(seen)
    twist = rot.angle_about(axis, rot.rotate(swing, side), seen_side)
    return rot.from_rotvec(axis * twist[:, None]) @ swing


def _hinge(points: FloatArray, untwisted: FloatArray) -> FloatArray:
    """The axis about which a limb bends.

    A straight one does not show it, and takes the twist of bent frames nearby, or else none.
    """
    upper, lower = unit(np.diff(points, axis=1)).swapaxes(0, 1)
    across = np.cross(upper, lower)
    folded = np.sum(upper * lower, axis=-1) < 0
    sine = np.where(folded, 1, np.linalg.norm(across, axis=-1))
    shown = smoothstep((sine - _STRAIGHT) / (_BENT - _STRAIGHT))[:, None]
    twists, weights = (
        gaussian_filter1d(shown**2 * each, _TWIST_FRAMES, axis=0, mode="nearest")
        for each in (rot.angle_about(upper, untwisted, across)[:, None], 1)
    )
    guess = rot.rotate(rot.from_rotvec(upper * twists / (weights + 0.1)), untwisted)
    return bend_axis(points, guess, _BENT)


def _levelled(foot: FloatArray, along: FloatArray, height: FloatArray) -> FloatArray:
    """Roll feet about their own length, where they are low, so that they stand on the sole."""
    side = foot[..., 0]
    lift = np.cross(along, side)[:, 2]
    # Damped, because no roll levels a foot that points straight down.
    roll = np.clip(-side[:, 2] * lift / (lift**2 + 0.05), -_MOST_ROLL, _MOST_ROLL)
    low = 1 - smoothstep((height - _PLANTED) / (_ALOFT - _PLANTED))
    return rot.from_rotvec(along * (low * roll)[:, None]) @ foot
