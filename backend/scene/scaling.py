"""Shots and takes in a world of another size, or with its floor at another height.

Times and angles stay as they are, and so does the number that gravity has. Parts within parts are
found by themselves, but each number that is a length, a mass or a force needs a line in `_RULES`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from ...bridge import _limits as limits
from ...bridge.animation import Animation
from ...bridge.directions import Push, Task
from ...bridge.looks import Look
from ...bridge.meshes import Rows
from ...bridge.paths import JointPath, Velocity
from ...bridge.report import Contact, FrameReport, KeyResult, PathResult, Report, Span, TargetResult
from ...bridge.shot import Actor, Prop, Shot, Target
from ...bridge.take import PropMotion
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton

_T = TypeVar("_T")
_Point = tuple[float | None, ...]

# In kilograms. Only its ratio to props and pushes tells, so a body's own mass always becomes this.
_ADULT_MASS = 70.0
# A name in quotes, which is passed over, or a figure with its unit.
_FIGURE = re.compile(r'"[^"]*"|\b(\d+(?:\.\d+)?)(?= (?:mm|cm|m)\b)')


@dataclass(frozen=True)
class Scaling:
    """Lengths are multiplied by ``factor``, and then heights are raised by ``rise``.

    What would then be beyond a shot's limits, such as a floor of 100 km, is held at the limit.

    Attributes:
        character: The skeleton that poses are given. A shot's poses get its own, scaled.
        heft: The factor on masses. It is worked out for each of a shot's characters.
    """

    factor: float = 1.0
    rise: float = 0.0
    character: Skeleton = smpl.SKELETON
    heft: float = 1.0

    @property
    def force(self) -> float:
        """The factor on forces, with which a push moves the body by as many of its own lengths."""
        return self.heft * self.factor

    def of(self, value: _T) -> _T:
        """A shot, a take, a chunk, or any part of one."""
        return value if (self.factor, self.rise) == (1, 0) else cast(_T, _whole(self, value))

    def undone(self, character: Skeleton) -> "Scaling":
        """The way back, for the take or a chunk of a shot that had this character."""
        return Scaling(1 / self.factor, -self.rise / self.factor, character)


def _whole(scaling: Scaling, own: Any) -> Any:
    if isinstance(own, Skeleton):
        return own if scaling.factor == 1 else scaling.character
    if isinstance(own, Mapping):
        return {name: _whole(scaling, part) for name, part in own.items()}
    if isinstance(own, tuple | list) and not all(isinstance(part, str) for part in own):
        return type(own)(_whole(scaling, part) for part in own)
    if not is_dataclass(own) or isinstance(own, type):
        return own
    scaling = _for(scaling, own) if isinstance(own, Shot | Actor) else scaling
    if isinstance(own, Target) and own.is_anchored:
        scaling = replace(scaling, rise=0.0)
    rules, held = _RULES.get(type(own), {}), ((f.name, getattr(own, f.name)) for f in fields(own))
    return replace(own, **{n: rules.get(n, _whole)(scaling, x) for n, x in held if x is not None})


def _for(scaling: Scaling, owner: Shot | Actor) -> Scaling:
    if scaling.factor == 1:
        return scaling
    scaled = owner.character.scaled(scaling.factor)
    bones = np.linalg.norm(scaled.offsets, axis=-1, keepdims=True)
    kept = np.clip(bones, 1.01 * limits.MIN_BONE, 0.99 * limits.MAX_BONE) / bones
    mass = owner.mass if isinstance(owner, Shot) else None
    heft = _ADULT_MASS / mass if mass else scaling.factor**3
    return replace(scaling, character=replace(scaled, offsets=scaled.offsets * kept), heft=heft)


def _length(scaling: Scaling, metres: float) -> float:
    return scaling.factor * metres


def _places(scaling: Scaling, points: FloatArray) -> FloatArray:
    return scaling.factor * points + (0, 0, scaling.rise)


def _place(scaling: Scaling, point: _Point) -> _Point:
    """It may have free coordinates, or only those of the ground."""
    most, pairs = limits.MAX_DISTANCE, zip(point, (0, 0, scaling.rise), strict=False)
    return tuple(
        None if x is None else min(max(scaling.factor * x + rise, -most), most) for x, rise in pairs
    )


def _height(scaling: Scaling, height: float) -> float | None:
    return _place(scaling, (None, None, height))[2]


def _times(factor: str, least: float, most: float) -> Callable[[Scaling, Any], Any]:
    def rule(scaling: Scaling, values: Any) -> Any:
        return np.clip(np.multiply(values, getattr(scaling, factor)), least, most).tolist()

    return rule


def _rows(reach: float) -> Callable[[Scaling, Rows], Rows]:
    def rule(scaling: Scaling, rows: Rows) -> Rows:
        if scaling.factor == 1:
            return rows
        return Rows(np.clip(scaling.factor * np.asarray(rows), -reach, reach))

    return rule


def _each(rule: Callable[[Scaling, Any], Any]) -> Callable[[Scaling, Any], Any]:
    return lambda scaling, values: tuple(rule(scaling, value) for value in values)


def _sentence(scaling: Scaling, text: str) -> str:
    def figure(found: re.Match[str]) -> str:
        if found[1] is None or scaling.factor == 1:
            return found[0]
        digits = max(len(found[1].replace(".", "").lstrip("0")), 2)
        value = scaling.factor * float(found[1])
        return np.format_float_positional(value, digits, fractional=False, trim="-")

    return _FIGURE.sub(figure, text)


_OFFSET = _times("factor", -limits.MAX_SIZE, limits.MAX_SIZE)
_RULES: dict[type, dict[str, Callable[[Scaling, Any], Any]]] = {
    Shot: {"mass": _times("heft", *limits.BODY_MASS)},
    Motion: {"root": _places},
    Task: {"position": _place, "floor": _height, "grip": _OFFSET},
    Target: {"position": _place, "floor": _height},
    JointPath: {"positions": _each(_place)},
    Look: {"position": _place, "positions": _each(_place)},
    Velocity: {"speed": _times("factor", 0, limits.MAX_SPEED)},
    Push: {"force": _times("force", -limits.MAX_FORCE, limits.MAX_FORCE)},
    Prop: {
        "position": _place,
        "size": _times("factor", limits.MIN_SIZE, limits.MAX_SIZE),
        "vertices": _rows(limits.MAX_SIZE / 2),
        "hinge": _OFFSET,
        "mass": _times("heft", limits.MIN_MASS, limits.MAX_MASS),
    },
    Animation: {"offsets": _rows(limits.MAX_DISTANCE)},
    PropMotion: {"positions": _places},
    Report: {"warnings": _each(_sentence)},
    TargetResult: {"error": _length},
    KeyResult: {"error": _length},
    PathResult: {"mean_error": _length, "worst_error": _length},
    Span: {"text": _sentence, "rise": _length, "arc": _each(_length)},
    FrameReport: {
        **dict.fromkeys(("error", "slide", "penetration"), _length),
        "centre_of_mass": _place,
    },
    Contact: {"position": _place},
}
