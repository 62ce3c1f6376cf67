"""Find a rig's fingers by their shape, and turn them as a hand track says."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import hands
from .. import rotations as rot
from ..arrays import FloatArray, smoothstep, unit
from .armature import Armature
from .bone_names import FINGERS, HELPERS, LEAVES, words

_PALM = {"metacarpal", "carpal", "meta", "palm"}
_OTHERS = {*HELPERS, "twist", "weapon", "prop", "item", "attach", "sleeve", "cuff"}
# For a digit of one, two or three bones: how much of the two outer bends each bone lies at.
_BENDS: dict[int, list[tuple[float, float]]] = {
    1: [(0.5, 0.2)],
    2: [(0, 0), (1, 0.5)],
    3: [(0, 0), (1, 0), (1, 1)],
}
# Which of the track's fingers each of a rig's stands for, by how many it has.
_STANDS_FOR = {1: [[1, 2, 3, 4]], 2: [[1], [2, 3, 4]], 3: [[1], [2], [3, 4]]}
# In metres on the default hand: the thumb minds a finger from this far, and fully there.
_NEAR, _TOUCHING = 0.04, 0.025
_INDEX = hands.LENGTHS[1].sum()


@dataclass(frozen=True, eq=False)
class Digit:
    """A finger, a thumb or a mitten.

    Attributes:
        points: Its joints and its tip at rest, in the hand's own axes.
        stands_for: Those of `hands.DIGITS` whose mean it follows.
        pads: How thick the flesh is under each bone.
        overhang: How far the middle of the fingertip's flesh lies beyond its tip.
    """

    bones: tuple[str, ...]
    points: FloatArray
    stands_for: list[int]
    pads: tuple[float, ...] = ()
    overhang: float = 0.0

    @property
    def roll(self) -> float:
        return float(hands.ROLLS[self.stands_for[0]])

    @cached_property
    def rest(self) -> FloatArray:
        """Each bone's axes at rest, as `hands.bone_axes` has them."""
        along = unit(np.diff(self.points, axis=0))
        axes = [hands.bone_axes(np.r_[hands.aiming(along[0]), 0, 0], self.roll)[0]]
        for direction in along[1:]:
            axes.append(rot.between(axes[-1][:, 0], direction) @ axes[-1])
        return np.array(axes)

    def axes(self, angles: FloatArray) -> FloatArray:
        """From its own angles, shape (frames, 4), to shape (frames, bones, 3, 3)."""
        bends = angles[:, 2:] @ np.transpose(_BENDS[len(self.bones)])
        return hands.bone_axes(angles, self.roll)[:, :1] @ rot.about("Y", bends)

    @cached_property
    def lengths(self) -> FloatArray:
        return np.asarray(np.linalg.norm(np.diff(self.points, axis=0), axis=1))

    def joints(self, angles: FloatArray) -> FloatArray:
        """With its tip, shape (frames, bones + 1, 3)."""
        return hands.chained(self.points[0], self.lengths, self.axes(angles))

    def tip(self, angles: FloatArray) -> FloatArray:
        return self.joints(angles)[:, -1]


@dataclass(frozen=True, eq=False)
class Hand:
    """
    Attributes:
        axes: Its own, as columns in the armature at rest. A right hand's are a reflection.
        digits: Any thumb first, and then from the index finger to the little one.
    """

    axes: FloatArray
    digits: tuple[Digit, ...]

    @cached_property
    def _players(self) -> list[Digit]:
        """The digit that plays each of the track's. The first stands in where there is none."""
        own = {index: digit for digit in reversed(self.digits) for index in digit.stands_for}
        return [own.get(index, self.digits[0]) for index in range(len(hands.DIGITS))]

    @property
    def pads(self) -> FloatArray:
        """For the bones of `joint_positions`, shape (digits, 3)."""
        return np.array([np.take(digit.pads, range(3), mode="clip") for digit in self._players])

    def joint_positions(self, angles: FloatArray) -> FloatArray:
        """As `hands.joint_positions`, for one frame. A digit with fewer bones repeats its tip."""
        found = []
        for digit in self._players:
            joints = digit.joints(angles[digit.stands_for].mean(axis=0)[None])[0]
            joints[-1] += digit.overhang * unit(joints[-1] - joints[-2])
            found.append(joints.take(range(4), axis=0, mode="clip"))
        return np.array(found)

    def turns(self, track: FloatArray) -> dict[str, FloatArray]:
        """Each bone's rotation from its rest on its parent, about the armature's axes.

        Args:
            track: This hand's, shape (frames, digits, 4).
        """
        angles = [track[:, digit.stands_for].mean(axis=1) for digit in self.digits]
        if len(angles) > 1 and self.digits[0].stands_for == [0]:
            angles[0] = self._meeting(track, angles)
        turns: dict[str, FloatArray] = {}
        for digit, own in zip(self.digits, angles, strict=True):
            whole = self.axes @ digit.axes(own) @ rot.inverse(self.axes @ digit.rest)
            whole[:, 1:] = rot.inverse(whole[:, :-1]) @ whole[:, 1:]
            turns |= dict(zip(digit.bones, whole.swapaxes(0, 1), strict=True))
        return turns

    def _meeting(self, track: FloatArray, own: list[FloatArray]) -> FloatArray:
        """The thumb's angles with which it touches the fingers where the default hand's does."""
        thumb, angles, step = self.digits[0], own[0], 1e-3
        # The outer ends of the first two fingers, on the default hand and on this one.
        usual, pair = hands.joint_positions(track), [1, min(2, len(own) - 1)]
        gaps = usual[:, :1, -1] - usual[:, 1:3, -2:].reshape(-1, 4, 3)
        ends = np.hstack([self.digits[i].joints(own[i])[:, -2:] for i in pair])
        away, size = np.linalg.norm(gaps, axis=-1), self.digits[1].lengths.sum() / _INDEX
        share = smoothstep((_NEAR - away.min(axis=1)) / (_NEAR - _TOUCHING))
        near, weights = share > 0, (away[..., None] + 1e-3) ** -6
        goals = ((ends + size * gaps) * weights).sum(axis=1)[near] / weights.sum(axis=1)[near]
        moved = angles[near]
        # Damped least squares, so that a thumb that is too short only leans towards its goal.
        for _ in range(4 * near.any()):
            tips = thumb.tip(moved)
            slopes = np.stack([thumb.tip(moved + step * e) - tips for e in np.eye(4)], 1) / step
            normal = slopes @ rot.inverse(slopes) + (0.025 * size) ** 2 * np.eye(4)
            moved = moved + np.linalg.solve(normal, slopes @ (goals - tips)[..., None])[..., 0]
            moved[:, 2:] = np.maximum(moved[:, 2:], np.minimum(angles[near, 2:], 0))
        result = angles.copy()
        result[near] += share[near, None] * np.clip(moved - angles[near], -0.7, 0.7)
        return result


def find_hand(
    armature: Armature, wrist: int, side: int, upright: FloatArray, excluded: Collection[str] = ()
) -> Hand:
    """The digits that hang from a wrist. There may be none.

    Args:
        upright: What turns the wrist from the rig's rest pose into a T-pose.
        excluded: Bones that are no fingers, though fingers may hang from them.
    """
    names, at = armature.skeleton.names, armature.skeleton.rest_positions
    axes = upright.T @ hands.MIRRORS[side]
    found, whole = [], []
    for chain in _chains(armature, wrist, excluded):
        points = _points(armature, chain, at[chain[0]] - at[wrist]) - at[wrist]
        bones = tuple(names[joint] for joint in chain)
        is_named = any(words(bone) & FINGERS for bone in bones)
        if is_named or (len(chain) > 1 and points[-1] @ points[0] > 0):
            skip = int(_starts_in_palm(words(bones[0]), points))
            found.append(Digit(bones[skip:][:3], points[skip:][:4], [0]))
            whole.append(Digit(bones[:3], points[:4], [0]))
    # A thumb's metacarpal is its first bone.
    first = _thumb(found)
    thumb, fingers = first and whole[found.index(first)], [d for d in found if d is not first]
    axes = _hand_axes(axes, thumb, fingers) if fingers else axes
    fingers.sort(key=lambda digit: digit.points[0] @ axes[:, 1])
    shares = _STANDS_FOR.get(len(fingers)) or [[min(i + 1, 4)] for i in range(len(fingers))]
    digits = [replace(f, stands_for=share) for f, share in zip(fingers, shares, strict=True)]
    digits = [thumb, *digits] if thumb else digits
    skin = {name: (own - at[wrist]) @ axes for name, own in zip(names, armature.skin, strict=True)}
    digits = [replace(digit, points=digit.points @ axes) for digit in digits]
    return Hand(axes, tuple(_fleshed(digit, skin) for digit in digits))


def _fleshed(digit: Digit, skin: Mapping[str, FloatArray]) -> Digit:
    """By the skin round the outer part of each bone, or else as on the default hand."""
    usual = hands.RADIUS * digit.lengths.sum() / hands.LENGTHS[digit.stands_for[0]].sum()
    points, pads = np.vstack([skin[bone] for bone in digit.bones]), []
    for head, axes, length in zip(digit.points, digit.rest, digit.lengths, strict=False):
        along, _, up = ((points - head) @ axes).T
        under = -up[(along > 0.4 * length) & (along < 1.1 * length) & (up < 0)]
        pads.append(float(np.clip(under.max(), usual / 2, 3 * usual)) if len(under) else usual)
    end = np.clip(along.max(), length / 2, 2 * length) if len(along) else length
    return replace(digit, pads=tuple(pads), overhang=float(end - length - pads[-1]))


def _chains(armature: Armature, wrist: int, excluded: Collection[str]) -> Iterator[list[int]]:
    """Each line of bones that does not fork, less the one that only marks its end."""
    skeleton = armature.skeleton
    has_skin = armature.moved_skin[wrist] > armature.own_skin[wrist]

    def counts(joint: int) -> bool:
        name = words(skeleton.names[joint])
        is_end = name & LEAVES and not skeleton.children(joint) and not armature.own_skin[joint]
        return not (name & _OTHERS or is_end) and bool(armature.moved_skin[joint] or not has_skin)

    def lines(joint: int) -> list[list[int]]:
        below = [
            line for child in filter(counts, skeleton.children(joint)) for line in lines(child)
        ]
        if joint == wrist or skeleton.names[joint] in excluded:
            return below
        long = [line for line in below if len(line) > 1]
        return long if len(long) > 1 else [[joint, *max(below, key=len, default=[])]]

    yield from lines(wrist)


def _points(armature: Armature, chain: list[int], outwards: FloatArray) -> FloatArray:
    """Its joints, and its tip. Importers make tails up, so one must go on as the digit does."""
    heads = armature.skeleton.rest_positions[chain]
    onward = 0.8 * (heads[-1] - heads[-2] if len(chain) > 1 else outwards)
    marks = armature.skeleton.offsets[armature.skeleton.children(chain[-1])]
    spans = [*marks, armature.tails[chain[-1]] - heads[-1]]
    span = next((each for each in spans if unit(each) @ unit(onward) > 0.6), onward)
    return np.vstack([heads, heads[-1] + span])


def _starts_in_palm(name: frozenset[str], points: FloatArray) -> bool:
    """A metacarpal is longer than its distance from the wrist, and has three bones beyond it."""
    is_long = np.linalg.norm(points[1] - points[0]) > np.linalg.norm(points[0])
    return bool((name & _PALM and len(points) > 2) or (is_long and len(points) > 4))


def _thumb(digits: list[Digit]) -> Digit | None:
    """By its name, or else the digit that starts well short of the others."""
    if named := [digit for digit in digits if "thumb" in words(digit.bones[0])]:
        return named[0]
    if len(digits) < 2:
        return None
    bases = np.array([digit.points[0] for digit in digits])
    along = bases @ unit(max((digit.points[-1] for digit in digits), key=np.linalg.norm))
    is_short = len(digits) > 4 or along.min() < 0.72 * np.median(np.sort(along)[1:])
    return digits[int(along.argmin())] if is_short else None


def _hand_axes(usual: FloatArray, thumb: Digit | None, fingers: list[Digit]) -> FloatArray:
    """From the knuckles, since a rest pose may have its palms facing any way."""
    knuckles = np.array([digit.points[0] for digit in fingers])
    along = unit(knuckles.mean(axis=0)) if knuckles.any() else usual[:, 0]
    across = usual[:, 1]
    if thumb:
        away = unit(thumb.points[1] @ along * along - thumb.points[1])
        across = across if away @ across > 0.5 else away
    if len(fingers) > 1:
        row = knuckles - np.outer(knuckles @ along, along)
        line = np.linalg.svd(row)[2][0]
        across = line * np.sign(line @ across)
    return rot.from_axes(along, across) * (1, 1, np.sign(np.linalg.det(usual)))
