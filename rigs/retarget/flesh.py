"""Fitting a character's shape to the skin of its rig."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .. import smpl
from ..arrays import FloatArray
from ..shape import PARTS, TRUNK, bounds, outermost
from .fit import Fit
from .joint_map import carrier

# A piece is worn on a part if this share of it is within the part's box, grown by this factor.
_WORN, _GROWN = 0.95, 1.5
_MERGED = {"foot": "ankle", "hand": "wrist"}


@dataclass(frozen=True, eq=False)
class SkinPatch:
    """Some of the skin, which moves with one of SMPL's joints.

    Attributes:
        points: In the rig's rest pose, in metres.
        is_own: Whether it is on one of the body's bones, and not on one that hangs from those.
        is_weighted: Whether the armature deforms it. Otherwise it is an object on a bone.
    """

    joint: int
    points: FloatArray
    is_own: bool
    is_weighted: bool


def fit_parts(fit: Fit, pieces: Iterable[SkinPatch]) -> dict[str, FloatArray]:
    """A `Shape`'s parts. A helmet or a belt counts, but not a sword, a cape or a tail."""
    rest, grouped = fit.character.rest_positions, dict[str, list[SkinPatch]]()
    for piece in pieces:
        bone = carrier(fit.joints, piece.joint)
        points = (piece.points - fit.body.rest_positions[bone]) @ fit.axes[bone].T + fit.heads[bone]
        if piece.joint in smpl.COLLARS:
            # What lies beyond the shoulder joint goes with the arm.
            left, right = rest[smpl.SHOULDERS, 0]
            points = points[(right <= points[:, 0]) & (points[:, 0] <= left)]
        if len(points):
            posed = SkinPatch(piece.joint, points, piece.is_own, piece.is_weighted)
            grouped.setdefault(_part_of(fit, piece.joint), []).append(posed)

    trunk = [_core(grouped[name]) for name in TRUNK if name in grouped]
    reach, parts = float(rest[smpl.HEAD, 2]), {}
    for name in (name for name in PARTS if name in grouped):
        joint, core = smpl.NAMES.index(name), _core(grouped[name])
        ends = rest[[joint, *fit.character.children(joint)[:1]]]
        room = np.vstack(trunk if name in TRUNK else [core, ends])
        worn = [
            piece.points
            for piece in grouped[name]
            if _is_worn(piece.points, room) or _is_finger(piece, fit, joint)
        ]
        points = outermost(np.vstack([core, *worn])) - rest[joint]
        middle, half = bounds(points)
        # Skin that is far from its bone does not lie on the rest pose.
        if (np.abs(middle) - half).max() < 0.25 * reach and half.max() < 2 * reach:
            parts[name] = points
    return parts


def _part_of(fit: Fit, joint: int) -> str:
    if joint in smpl.COLLARS:
        chest = fit.joints.index(carrier(fit.joints, smpl.SPINE3))
        return smpl.NAMES[chest]
    *side, name = smpl.NAMES[joint].split("_")
    return "_".join([*side, _MERGED.get(name, name)])


def _core(pieces: Sequence[SkinPatch]) -> FloatArray:
    """The skin that is surest to be the part itself."""
    best = max((piece.is_weighted, piece.is_own) for piece in pieces)
    return np.vstack([each.points for each in pieces if (each.is_weighted, each.is_own) == best])


def _is_worn(points: FloatArray, part: FloatArray) -> bool:
    middle, half = bounds(part)
    return bool((np.abs(points - middle) <= _GROWN * half).all(axis=1).mean() >= _WORN)


def _is_finger(piece: SkinPatch, fit: Fit, joint: int) -> bool:
    """Fingers reach well beyond the palm, but no farther than the forearm is long."""
    if joint not in smpl.WRISTS or not piece.is_weighted:
        return False
    away = np.linalg.norm(piece.points - fit.character.rest_positions[joint], axis=1)
    return bool(away.max() < 1.2 * np.linalg.norm(fit.character.offsets[joint]))


def resized(parts: Mapping[str, FloatArray], factors: Mapping[str, float]) -> dict[str, FloatArray]:
    """Parts made thicker or thinner, by a factor for each name without its side.

    The head and the hands grow every way. Other parts keep their length, and feet their height.
    """
    changed = {}
    for name, points in parts.items():
        kind, (middle, _) = name.split("_")[-1], bounds(points)
        axes = (0, 1, 1) if kind in ("shoulder", "elbow") else (1, 1, kind in ("head", "wrist"))
        changed[name] = points + (points - middle) * axes * (factors.get(kind, 1.0) - 1)
    return changed
