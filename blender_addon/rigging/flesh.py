"""An armature's shape: fitted to its meshes, and adjusted as its Body panel says."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bpy.types import Object

from ...rigs.arrays import FloatArray
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.flesh import SkinPatch, fit_parts, resized
from ...rigs.shape import MOST_SPREAD, Shape
from ..properties.body import SIZES
from .skin import read_pieces
from .tree import SkinBones


def with_shape(rig: Object, tree: SkinBones, fit: Fit, size: float) -> Fit:
    """The fit, whose character has the rig's shape if there is anything to say about that.

    Args:
        size: Metres in one of the armature's units.
    """
    settings = rig.bodydouble.body
    parts = adjusted(rig, fitted_parts(rig, tree, fit, size)) if settings.use_mesh else {}
    spread = min(round(math.degrees(settings.spread), 3), MOST_SPREAD)
    # Rounding keeps a shot short, and the same however the rig stands.
    shape = Shape({name: points.round(5) for name, points in parts.items()}, spread)
    return replace(fit, character=replace(fit.character, shape=shape)) if parts or spread else fit


def fitted_parts(rig: Object, tree: SkinBones, fit: Fit, size: float) -> dict[str, FloatArray]:
    return fit_parts(fit, _pieces(rig, tree, fit, size))


def adjusted(rig: Object, parts: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
    settings = rig.bodydouble.body
    factors = {part: getattr(settings, name) for name, sized in SIZES.items() for part in sized}
    return resized(parts, factors)


def _pieces(rig: Object, tree: SkinBones, fit: Fit, size: float) -> Iterator[SkinPatch]:
    def known(name: str) -> str:
        """Rigify's skin is on deform bones, of which each has an original or hangs from one."""
        return name if name in tree.leaders else f"ORG-{name.removeprefix('DEF-')}"

    own = set(map(known, fit.body.names))
    for name, points, is_weighted in read_pieces(rig, seams=True):
        chain = (known(name), *(known(bone.name) for bone in rig.data.bones[name].parent_recursive))
        if led := next((each for each in chain if each in tree.leaders), None):
            yield SkinPatch(tree.leaders[led], points * size, led in own, is_weighted)
