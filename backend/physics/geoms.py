"""The solid that stands for each part of the body: the usual one, or one fitted to a shape."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.shape import DIRECTIONS, TRUNK, bounds, section
from ...rigs.skeleton import Skeleton
from .anatomy import SEGMENTS

_FOOT_HALF_WIDTH, _FOOT_HALF_HEIGHT = 0.04, 0.025
_RADII = {
    "neck": 0.04,
    "hip": 0.06,
    "knee": 0.043,
    "collar": 0.04,
    "shoulder": 0.038,
    "elbow": 0.03,
}
# The thigh stops short so that the knees can pass each other, and the shin so that it clears the
# floor however the foot is turned.
_LENGTHS = {"hip": 0.7, "knee": 0.9}
# As a share of the usual radius. Anything thinner would sink through props.
_THINNEST = 0.5
# How far flesh yields, as a share of how much thicker than usual it is.
_SOFTNESS = 0.1
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
# The pairs that plans keep apart.
_ARMS_AND_TRUNK = tuple(
    (f"{side}_{part}", trunk)
    for side in ("left", "right")
    for part in ("elbow", "wrist")
    for trunk in (*TRUNK, "head")
)
# Flesh folds where a limb meets the trunk, so two parts are solid only if one is among these.
FAR_PARTS = ("knee", "ankle", "elbow", "wrist")


def _can_meet(inner: str, outer: str) -> bool:
    """The joints' limits keep a part out of the two before it in its own limb."""
    parent = smpl.PARENTS[smpl.NAMES.index(outer)]
    is_near = smpl.NAMES.index(inner) in (parent, smpl.PARENTS[parent])
    return not is_near and (inner.endswith(FAR_PARTS) or outer.endswith(FAR_PARTS))


SELF_COLLISIONS = (
    ("left_hip", "right_hip"),
    *(pair for pair in combinations(SEGMENTS, 2) if _can_meet(*pair)),
)


@dataclass(frozen=True, eq=False)
class Capsule:
    ends: FloatArray
    radius: float

    def attributes(self) -> dict[str, str | ArrayLike]:
        if np.allclose(self.ends[0], self.ends[1], atol=1e-4):
            return {"type": "sphere", "size": self.radius, "pos": self.ends[0]}
        return {"type": "capsule", "size": self.radius, "fromto": self.ends}

    def extents(self) -> FloatArray:
        """How far it reaches in each of `DIRECTIONS`."""
        return (DIRECTIONS @ self.ends.T).max(axis=1) + self.radius


@dataclass(frozen=True, eq=False)
class BoxGeom:
    middle: FloatArray
    half: FloatArray
    axes: FloatArray = field(default_factory=lambda: np.eye(3))

    def attributes(self) -> dict[str, str | ArrayLike]:
        turn = rot.to_quaternion(self.axes)
        return {"type": "box", "size": self.half, "pos": self.middle, "quat": turn}

    def extents(self) -> FloatArray:
        return (DIRECTIONS @ (self.middle + (_CORNERS * self.half) @ self.axes.T).T).max(axis=1)


@lru_cache(maxsize=16)
def body_size(skeleton: Skeleton) -> float:
    """How much larger than the default character this one is, by its bones from ankle to head."""
    chain = [smpl.ANKLES[0], smpl.KNEES[0], smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK]
    own, default = (
        np.linalg.norm(each.offsets[[*chain, smpl.HEAD]], axis=1).sum()
        for each in (skeleton, smpl.SKELETON)
    )
    return float(own / default)


class Geoms:
    """A character's solids, each in the axes of its joint.

    Attributes:
        usual: Those of an ordinary body on the same bones, by name.
        fitted: Those that collide.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, plain = skeleton, replace(skeleton, shape=None)
        self.fitted = self.usual = {name: _usual(plain, name) for name in SEGMENTS}
        if skeleton.shape:
            self.fitted = self.usual | {
                name: _fitted(skeleton, name, points, self.usual[name])
                for name, points in skeleton.shape.parts.items()
            }
            self._extras = {
                name: max(float((own.extents() - self.usual[name].extents()).max()), 0.0)
                for name, own in self.fitted.items()
            }

    def give(self, one: str, other: str) -> float:
        """How deep two parts may be in each other before they touch.

        Plans keep the arms out of the trunk and the head, so those only yield a little, or as far
        as the rest pose has them inside. Plans know nothing of how thick other parts are, so
        those pass each other as the usual ones do.
        """
        if self.fitted is self.usual:
            return 0.0
        extra = self._extras[one] + self._extras[other]
        if (one, other) in _ARMS_AND_TRUNK or (other, one) in _ARMS_AND_TRUNK:
            return max(self._overlap_at_rest(one, other), 0.0) + _SOFTNESS * extra
        return extra

    def _overlap_at_rest(self, one: str, other: str) -> float:
        lines, radii = [], 0.0
        for name in (one, other):
            capsule = self.fitted[name]
            assert isinstance(capsule, Capsule)
            start, end = capsule.ends + self._skeleton.rest_positions[smpl.NAMES.index(name)]
            lines.append(np.linspace(start, end, 9))
            radii += capsule.radius
        return radii - float(np.linalg.norm(lines[0][:, None] - lines[1], axis=-1).min())


geoms_of = lru_cache(maxsize=16)(Geoms)


def _usual(skeleton: Skeleton, name: str) -> Capsule | BoxGeom:
    size, offsets, joint = body_size(skeleton), skeleton.offsets, smpl.NAMES.index(name)
    part = name.split("_")[-1]
    x, y, z = np.eye(3) * size
    if part == "ankle":
        return _foot(skeleton, joint, _FOOT_HALF_WIDTH * size)
    if part == "head":
        return Capsule(np.tile(0.08 * z - 0.01 * y, (2, 1)), 0.09 * size)
    bone = offsets[skeleton.children(joint)[0]]
    if part == "pelvis":
        middle = offsets[smpl.HIPS].mean(axis=0) + 0.025 * z + 0.01 * y
        ends, radius = (middle - 0.06 * x, middle + 0.06 * x), 0.09
    elif part.startswith("spine"):
        ends, radius = (bone * 0.4 - 0.045 * x, bone * 0.4 + 0.045 * x), 0.085
    elif part == "wrist":
        ends, radius = (unit(bone) * 0.03 * size, unit(bone) * 0.12 * size), 0.025
    else:
        ends, radius = (np.zeros(3), bone * _LENGTHS.get(part, 1.0)), _RADII[part]
    return Capsule(np.array(ends), radius * size)


def _foot(skeleton: Skeleton, joint: int, half_width: float) -> BoxGeom:
    """It ends at the ball: plans pivot there with straight toes."""
    size, (heel, ball) = body_size(skeleton), smpl.sole_offsets(skeleton)[smpl.ANKLES.index(joint)]
    length = max(float(np.linalg.norm(heel - ball)), 0.01 * size)
    half = np.array([half_width, length / 2, _FOOT_HALF_HEIGHT * size])
    turn = rot.about("Z", np.arctan2(ball[0] - heel[0], heel[1] - ball[1]))
    return BoxGeom((heel + ball) / 2 + half * [0, 0, 1], half, turn)


def _fitted(
    skeleton: Skeleton, name: str, points: FloatArray, usual: Capsule | BoxGeom
) -> Capsule | BoxGeom:
    joint = smpl.NAMES.index(name)
    if isinstance(usual, BoxGeom):
        # A sole's corners are rounded off, so the box is a little narrower than it.
        half_width = 0.85 * bounds(smpl.sole_points(points))[1][0]
        return _foot(skeleton, joint, max(half_width, usual.half[0]))
    least = _THINNEST * usual.radius
    if name in TRUNK:
        return _in_trunk(skeleton, joint, points, least)
    if joint in (smpl.HEAD, *smpl.WRISTS):
        middle, half = bounds(points if joint == smpl.HEAD else _flat_hand(points))
        return _in_box(middle, half, max(half.min(), least))
    radius = max(_girth(skeleton, joint), least)
    if joint in smpl.ELBOWS:
        middle, half = bounds(points)
        return _in_box(middle, half * [1, 0, 0], radius)
    if joint not in smpl.HIPS + smpl.KNEES:
        return Capsule(usual.ends, radius)
    # A thicker leg reaches no nearer to the floor.
    length = float(np.linalg.norm(usual.ends[1]))
    radius = min(radius, length + usual.radius)
    return Capsule(unit(usual.ends) * (length - max(radius - usual.radius, 0)), radius)


def _flat_hand(points: FloatArray) -> FloatArray:
    """Less a thumb or fingers that rest curled, which would keep the palm off what it touches."""
    along, flat = np.abs(points[:, 0]), points.copy()
    length = float(np.ptp(points[:, 0]))
    fingers = bounds(points[along >= 0.8 * along.max()])[0][1]
    flat[:, 1] = flat[:, 1].clip(fingers - length / 4, fingers + length / 4)
    flat[:, 2] = flat[:, 2].clip(flat[:, 2].max() - length / 4)
    return flat


def _girth(skeleton: Skeleton, joint: int) -> float:
    """The radius of a limb's bone, or of the neck, by the skin round its middle."""
    name = smpl.NAMES[joint]
    if not skeleton.shape or name not in skeleton.shape.parts:
        return _RADII[name.split("_")[-1]] * body_size(skeleton)
    bone = skeleton.offsets[skeleton.children(joint)[0]]
    halfway = float(np.linalg.norm(bone)) / 2
    _, half = bounds(section(skeleton.shape.parts[name], unit(bone), halfway, halfway))
    return float(np.delete(half, np.abs(bone).argmax()).min())


def _in_trunk(skeleton: Skeleton, joint: int, points: FloatArray, least: float) -> Capsule:
    """As thick as the trunk is deep. It reaches into the parts above and below, but not beyond."""
    assert skeleton.shape
    rest, parts = skeleton.rest_positions[:, 2], skeleton.shape.parts
    heights = [parts[n][:, 2] + rest[smpl.NAMES.index(n)] for n in TRUNK if n in parts]
    # What hangs lower than the thighs that it sits on is cloth.
    seat = rest[smpl.HIPS[0]] - _girth(skeleton, smpl.HIPS[0])
    bottom = max(min(map(np.min, heights)), seat) - rest[joint]
    top = max(map(np.max, heights)) - rest[joint]
    middle, half = bounds(points)
    radius = max(min(*half[:2], (top - bottom) / 2), least)
    middle[2] = max(min(middle[2], top - radius), bottom + radius)
    return _in_box(middle, half * [1, 1, 0], radius)


def _in_box(middle: FloatArray, half: FloatArray, radius: float) -> Capsule:
    """Along the longest side of a box."""
    along = np.eye(3)[half.argmax()] * max(half.max() - radius, 0)
    return Capsule(np.array([middle - along, middle + along]), float(radius))
