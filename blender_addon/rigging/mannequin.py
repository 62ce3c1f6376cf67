"""The default character's body: an artist's mannequin, in the SMPL skeleton's rest pose.

The tables are `shapes.loft` sections in metres. Only the left side is written down.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...rigs import hands, smpl
from ...rigs.arrays import FloatArray
from ...rigs.skeleton import Skeleton
from .surfaces import Surface, ball, loft

# z, then the extent in x and in y.
_PELVIS = (
    (0.835, -0.035, 0.035, -0.040, 0.050),
    (0.865, -0.095, 0.095, -0.075, 0.100),
    (0.925, -0.166, 0.166, -0.096, 0.122),
    (0.985, -0.156, 0.156, -0.094, 0.104),
    (1.035, -0.136, 0.136, -0.086, 0.088),
    (1.045, -0.120, 0.120, -0.075, 0.078),
)
_WAIST = (
    (0.990, -0.090, 0.090, -0.060, 0.065),
    (1.030, -0.120, 0.120, -0.080, 0.080),
    (1.080, -0.110, 0.110, -0.078, 0.072),
    (1.130, -0.114, 0.114, -0.082, 0.076),
    (1.180, -0.116, 0.116, -0.082, 0.080),
    (1.230, -0.080, 0.080, -0.060, 0.060),
)
_CHEST = (
    (1.125, -0.112, 0.112, -0.078, 0.080),
    (1.135, -0.128, 0.128, -0.092, 0.088),
    (1.210, -0.141, 0.141, -0.108, 0.102),
    (1.310, -0.168, 0.168, -0.128, 0.116),
    (1.400, -0.174, 0.174, -0.096, 0.112),
    (1.455, -0.160, 0.160, -0.052, 0.084),
    (1.490, -0.062, 0.062, -0.030, 0.062),
)
_NECK = (
    (1.450, -0.050, 0.050, -0.040, 0.060),
    (1.500, -0.043, 0.043, -0.036, 0.054),
    (1.550, -0.040, 0.040, -0.042, 0.044),
    (1.610, -0.044, 0.044, -0.045, 0.045),
)
_HEAD = (
    (1.522, -0.022, 0.022, -0.094, -0.050),
    (1.550, -0.054, 0.054, -0.102, 0.005),
    (1.600, -0.071, 0.071, -0.104, 0.066),
    (1.660, -0.080, 0.080, -0.104, 0.096),
    (1.720, -0.072, 0.072, -0.092, 0.086),
    (1.752, -0.038, 0.038, -0.046, 0.048),
)
_NOSE = (
    (1.592, -0.012, 0.012, -0.113, -0.085),
    (1.602, -0.014, 0.014, -0.124, -0.085),
    (1.635, -0.008, 0.008, -0.110, -0.085),
    (1.668, -0.007, 0.007, -0.100, -0.085),
)
_THIGH = (
    (0.500, 0.052, 0.128, -0.042, 0.036),
    (0.520, 0.040, 0.140, -0.056, 0.048),
    (0.620, 0.028, 0.154, -0.072, 0.060),
    (0.750, 0.012, 0.174, -0.090, 0.082),
    (0.850, 0.014, 0.174, -0.082, 0.086),
    (0.880, 0.040, 0.156, -0.056, 0.060),
)
_SHIN = (
    (0.098, 0.063, 0.117, -0.028, 0.030),
    (0.120, 0.059, 0.121, -0.033, 0.034),
    (0.210, 0.054, 0.126, -0.036, 0.040),
    (0.340, 0.032, 0.150, -0.050, 0.078),
    (0.440, 0.042, 0.138, -0.050, 0.050),
    (0.460, 0.054, 0.126, -0.038, 0.036),
)
# y, then the extent in x and in z. What is below the floor is pressed flat into the sole.
_FOOT = (
    (-0.143, 0.046, 0.138, -0.012, 0.044),
    (-0.132, 0.042, 0.141, -0.014, 0.049),
    (-0.085, 0.046, 0.137, -0.016, 0.064),
    (-0.030, 0.052, 0.130, -0.018, 0.088),
    (0.030, 0.053, 0.127, -0.018, 0.074),
    (0.060, 0.057, 0.123, -0.016, 0.062),
    (0.072, 0.070, 0.110, -0.008, 0.044),
)
_TOE = (
    (-0.206, 0.064, 0.108, -0.004, 0.024),
    (-0.190, 0.048, 0.129, -0.010, 0.035),
    (-0.156, 0.042, 0.141, -0.012, 0.044),
    (-0.147, 0.046, 0.138, -0.011, 0.042),
)
# x, then the extent in y and in z.
_UPPER_ARM = (
    (0.205, -0.028, 0.048, 1.384, 1.460),
    (0.228, -0.044, 0.064, 1.370, 1.476),
    (0.290, -0.041, 0.060, 1.373, 1.468),
    (0.360, -0.040, 0.056, 1.377, 1.463),
    (0.435, -0.027, 0.047, 1.384, 1.456),
    (0.450, -0.018, 0.038, 1.392, 1.448),
)
_FOREARM = (
    (0.480, -0.018, 0.038, 1.393, 1.447),
    (0.495, -0.028, 0.048, 1.385, 1.455),
    (0.545, -0.036, 0.056, 1.378, 1.462),
    (0.630, -0.022, 0.042, 1.393, 1.447),
    (0.690, -0.016, 0.036, 1.399, 1.441),
    (0.702, -0.012, 0.032, 1.402, 1.438),
)
_PALM = (
    (0.726, -0.012, 0.032, 1.405, 1.435),
    (0.745, -0.028, 0.047, 1.398, 1.439),
    (0.790, -0.034, 0.054, 1.404, 1.437),
    (0.803, -0.031, 0.051, 1.407, 1.434),
)
# The fingers' angles at rest, in degrees, as in a hand track.
_HAND = np.radians([(-38, 22, 8, 6), *((spread, 5, 8, 6) for spread in (-3, -1, 1, 4))])
# Half of each digit's thickness at its joints and at its tip, in the default finger's.
_TAPERS = np.array([(1.6, 1.2, 1.1, 0.95), *[(1.05, 1.0, 0.92, 0.82)] * 3, (0.98, 0.9, 0.84, 0.76)])
_DIGIT_SIDES, _BODY = 10, len(smpl.NAMES)
_BALL_RADII = {
    "left_hip": 0.066,
    "left_knee": 0.047,
    "left_ankle": 0.033,
    "left_shoulder": 0.052,
    "left_elbow": 0.034,
    "left_wrist": 0.022,
}


def _with_fingers() -> tuple[Skeleton, dict[str, FloatArray]]:
    names, parents, at = [*smpl.NAMES], [*smpl.PARENTS], [*smpl.SKELETON.rest_positions]
    tips: dict[str, FloatArray] = {name: np.array(tip) for name, tip in smpl.TIPS.items()}
    for side, wrist in enumerate(smpl.WRISTS):
        points = at[wrist] + hands.joint_positions(_HAND) @ hands.MIRRORS[side]
        for digit, bone in np.ndindex(hands.LENGTHS.shape):
            parents.append(len(names) - 1 if bone else smpl.HANDS[side] if digit else wrist)
            names.append(f"{hands.SIDES[side]}_{hands.DIGITS[digit]}{bone + 1}")
            at.append(points[digit, bone])
            tips[names[-1]] = points[digit, bone + 1] - at[-1]
    offsets = np.vstack([smpl.SKELETON.offsets, (np.array(at) - np.array(at)[parents])[_BODY:]])
    return Skeleton(tuple(names), tuple(parents), offsets), tips


# SMPL's joints and then the fingers', named as SMPL-X's are; and where the outermost bones end.
SKELETON, TIPS = _with_fingers()
_OPPOSITE = [*smpl.OPPOSITE, *np.roll(range(_BODY, len(SKELETON)), hands.LENGTHS.size)]


@dataclass(frozen=True, eq=False)
class Part:
    """One piece of the body.

    Attributes:
        weights: How much each vertex follows each of `SKELETON`, shape (vertices, joints).
        accent: Whether it takes the joints' material instead of the shell's.
    """

    surface: Surface
    weights: FloatArray
    accent: bool


def parts() -> list[Part]:
    left = _left_side()
    flip = np.diag([-1.0, 1.0, 1.0])
    right = [
        Part(part.surface.transformed(flip), part.weights[:, _OPPOSITE], part.accent)
        for part in left
    ]
    return [*_trunk(), *left, *right]


def _trunk() -> list[Part]:
    waist = {"pelvis": 1.02, "spine1": 1.08, "spine2": 1.16}
    return [
        _rigid(loft("Z", _PELVIS, 2.3), "pelvis"),
        _bending(loft("Z", _WAIST, 2.2), waist, accent=True),
        _bending(loft("Z", _CHEST, 2.4), {"spine2": 1.17, "spine3": 1.36}),
        _bending(loft("Z", _NECK), {"spine3": 1.46, "neck": 1.52, "head": 1.60}, accent=True),
        _rigid(loft("Z", _HEAD, 2.15), "head"),
        _rigid(loft("Z", _NOSE), "head"),
    ]


def _left_side() -> list[Part]:
    rest = dict(zip(smpl.NAMES, smpl.SKELETON.rest_positions, strict=True))
    return [
        *(_rigid(ball(rest[name], size), name, accent=True) for name, size in _BALL_RADII.items()),
        _rigid(ball((0.030, -0.0885, 1.650), (0.0115, 0.008, 0.008)), "head", accent=True),
        _rigid(ball((0.076, 0.004, 1.635), (0.008, 0.014, 0.024)), "head"),
        _rigid(loft("Z", _THIGH), "left_hip"),
        _rigid(loft("Z", _SHIN), "left_knee"),
        _rigid(_soled(loft("Y", _FOOT, 2.7)), "left_ankle"),
        _rigid(_soled(loft("Y", _TOE, 2.7)), "left_foot"),
        _rigid(ball(rest["left_foot"], (0.045, 0.019, 0.019)), "left_foot", accent=True),
        _rigid(loft("X", _UPPER_ARM), "left_shoulder"),
        _rigid(loft("X", _FOREARM), "left_elbow"),
        _rigid(loft("X", _PALM, 2.6), "left_wrist"),
        _rigid(ball(rest["left_hand"], (0.010, 0.039, 0.010)), "left_hand", accent=True),
        *_digits(rest["left_wrist"]),
    ]


def _digits(wrist: FloatArray) -> Iterator[Part]:
    starts, axes = wrist + hands.joint_positions(_HAND), hands.bone_axes(_HAND)
    for digit, bone in np.ndindex(hands.LENGTHS.shape):
        name, length = f"left_{hands.DIGITS[digit]}{bone + 1}", hands.LENGTHS[digit, bone]
        near, far = hands.RADIUS * _TAPERS[digit, bone : bone + 2]
        stations = ((0.0, 0.8 * near), (0.004, near), (length - 0.005, far), (length, 0.7 * far))
        shell = loft("X", [(x, -r, r, -r, r) for x, r in stations], 2.3, _DIGIT_SIDES)
        yield _rigid(shell.transformed(axes[digit, bone], starts[digit, bone]), name)
        yield _rigid(ball(starts[digit, bone], 0.9 * near, _DIGIT_SIDES), name, accent=True)


def _soled(surface: Surface) -> Surface:
    return replace(surface, vertices=np.maximum(surface.vertices, (-np.inf, -np.inf, 0.0)))


def _rigid(surface: Surface, joint: str, accent: bool = False) -> Part:
    return _bending(surface, {joint: 0.0}, accent)


def _bending(surface: Surface, heights: dict[str, float], accent: bool = False) -> Part:
    """A part that follows each joint fully at the given height, and blends in between."""
    weights = np.zeros((len(surface.vertices), len(SKELETON)))
    for joint, share in zip(heights, np.eye(len(heights)), strict=True):
        weights[:, SKELETON.index(joint)] = np.interp(
            surface.vertices[:, 2], list(heights.values()), share
        )
    return Part(surface, weights, accent)
