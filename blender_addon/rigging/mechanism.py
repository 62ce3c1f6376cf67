"""Blender's parenting and its simplest constraints, for many frames at once.

A control's channels are relative to the bones above it. Working those out here is far quicker than
having Blender evaluate the rig for each frame.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Constraint, Object

from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray
from .tree import is_on

_WHOLE_SPACES = {"WORLD", "POSE"}


@dataclass(frozen=True)
class BoneConstraint:
    """A constraint to another bone. ``kind`` is its type, or LOCAL for a copy of local values."""

    kind: str
    target: str
    influence: float


@dataclass(frozen=True, eq=False)
class Bone:
    """What decides a bone's place.

    Attributes:
        parent: Its name, or "" for the armature.
        rest: Its matrix in the armature.
        offset: Its rest matrix in its parent.
        basis: What its own channels come to now.
    """

    parent: str
    rest: FloatArray
    offset: FloatArray
    basis: FloatArray
    inherits_rotation: bool
    local_location: bool
    links: tuple[BoneConstraint, ...]


def read_bones(rig: Object, controls: Collection[str]) -> dict[str, Bone]:
    """The controls and all that they depend on."""
    bones: dict[str, Bone] = {}
    visiting: set[str] = set()

    def visit(name: str) -> bool:
        """False for a bone in a dependency cycle, whose constraint is then passed over."""
        if name in bones or name in visiting:
            return name in bones
        visiting.add(name)
        posed = rig.pose.bones[name]
        bone, parent = posed.bone, posed.parent.name if posed.parent else ""
        if not parent or visit(parent):
            found = () if name in controls else (link_of(rig, item) for item in posed.constraints)
            links = tuple(link for link in found if link and visit(link.target))
            rest = np.array(bone.matrix_local)
            offset = np.linalg.inv(bones[parent].rest) @ rest if parent else rest
            flags = bone.use_inherit_rotation, bone.use_local_location
            bones[name] = Bone(parent, rest, offset, np.array(posed.matrix_basis), *flags, links)
        visiting.remove(name)
        return name in bones

    for name in controls:
        visit(name)
    return bones


def upstream(rig: Object, names: Iterable[str]) -> set[str]:
    """These bones, and all that can move them by parenting or by a constraint."""
    found: set[str] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) in found or name not in rig.pose.bones:
            continue
        found.add(name)
        bone = rig.pose.bones[name]
        waiting += [bone.parent.name] if bone.parent else []
        for item in bone.constraints:
            for source in getattr(item, "targets", [item]):
                waiting += [source.subtarget] if getattr(source, "target", None) == rig else []
    return found


def link_of(rig: Object, item: Constraint) -> BoneConstraint | None:
    """None for a constraint that `Mechanism` cannot work out."""
    if not is_on(item):
        return None
    source = max(item.targets, key=lambda t: t.weight, default=None) if _is_blend(item) else item
    if getattr(source, "target", None) != rig or source.subtarget not in rig.pose.bones:
        return None
    spaces, kind = {item.owner_space, item.target_space}, str(item.type)
    if kind == "COPY_TRANSFORMS" and spaces == {"LOCAL"}:
        kind = "LOCAL"
    elif kind in ("COPY_ROTATION", "COPY_LOCATION"):
        kind = kind if spaces <= _WHOLE_SPACES and item.use_x and item.use_y and item.use_z else ""
    elif kind == "DAMPED_TRACK":
        kind = kind if item.track_axis == "TRACK_Y" else ""
    elif kind == "ARMATURE":
        kind = kind if source.weight > 0 else ""
    elif kind != "COPY_TRANSFORMS" or not spaces <= _WHOLE_SPACES:
        kind = ""
    return BoneConstraint(kind, source.subtarget, item.influence) if kind else None


def _is_blend(item: Constraint) -> bool:
    return item.type == "ARMATURE"


class Mechanism:
    """World matrices of bones, each of shape (frames, 4, 4).

    Args:
        placements: The armature's.
        goals: The controls'.
        bases: The local matrices of other bones that do not keep those they have now.
    """

    def __init__(
        self,
        bones: dict[str, Bone],
        placements: FloatArray,
        goals: dict[str, FloatArray],
        bases: dict[str, FloatArray],
    ) -> None:
        self._bones, self._goals, self._bases = bones, goals, bases
        self._worlds = {"": placements, **goals}

    @cached_property
    def _unplaced(self) -> FloatArray:
        placements = self._worlds[""]
        is_still = (placements == placements[0]).all()
        return np.linalg.inv(placements[:1] if is_still else placements)

    def solve(self) -> tuple[FloatArray, FloatArray]:
        """The location and the rotation that put each control on its goal, in the goals' order."""
        goals = np.array(list(self._goals.values()))
        frames = zip(*(self._frame(name) for name in self._goals), strict=True)
        origins, slides, axes = map(np.array, frames)
        locations = np.linalg.solve(slides, (goals[..., :3, 3] - origins)[..., None])[..., 0]
        return locations, rotation_of(rot.inverse(axes) @ goals[..., :3, :3])

    def _frame(self, name: str) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Where the bone is with no values of its own, and the axes that it slides and turns in."""
        bone = self._bones[name]
        parent = self.world(bone.parent)
        carried = parent @ bone.offset
        slides = (carried if bone.local_location else parent)[:, :3, :3]
        axes = carried if bone.inherits_rotation else self._worlds[""] @ bone.rest
        return carried[:, :3, 3], slides, axes[:, :3, :3]

    def _basis(self, name: str) -> FloatArray:
        return self._bases.get(name, self._bones[name].basis[None])

    def world(self, name: str) -> FloatArray:
        if name not in self._worlds:
            links, basis = self._bones[name].links, self._basis(name)
            for link in links:
                if link.kind == "LOCAL":
                    basis = _blend(basis, self._basis(link.target), link.influence)
            world = self._placed(name, basis)
            for link in links:
                if link.kind != "LOCAL":
                    world = _blend(world, self._constrained(world, link), link.influence)
            self._worlds[name] = world
        return self._worlds[name]

    def _placed(self, name: str, basis: FloatArray) -> FloatArray:
        bone = self._bones[name]
        if not (bone.inherits_rotation and bone.local_location):
            origin, slides, axes = self._frame(name)
            return compose(axes @ basis[:, :3, :3], origin + rot.rotate(slides, basis[:, :3, 3]))
        if len(basis) == 1:
            return _times(self.world(bone.parent), bone.offset @ basis[0])
        return _times(self.world(bone.parent), bone.offset) @ basis

    def _constrained(self, own: FloatArray, link: BoneConstraint) -> FloatArray:
        target = self.world(link.target)
        axes, origin = own[:, :3, :3], own[:, :3, 3]
        match link.kind:
            case "ARMATURE":
                rest = np.linalg.inv(self._bones[link.target].rest)
                return _times(target, rest) @ self._unplaced @ own
            case "COPY_LOCATION":
                return compose(axes, target[:, :3, 3])
            case "COPY_ROTATION":
                return compose(rotation_of(target) * scale_of(own)[:, None], origin)
            case "DAMPED_TRACK":
                return compose(rot.between(axes[..., 1], target[:, :3, 3] - origin) @ axes, origin)
        return target


def _times(matrices: FloatArray, one: FloatArray) -> FloatArray:
    """As one product, which is several times faster than one for each frame."""
    return (matrices.reshape(-1, 4) @ one).reshape(matrices.shape)


def compose(axes: FloatArray, origins: FloatArray) -> FloatArray:
    """Matrices of shape (..., 4, 4) from their upper left and their last column."""
    matrices = np.zeros((*np.broadcast_shapes(axes.shape[:-2], origins.shape[:-1]), 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = axes, origins, 1
    return matrices


def rotation_of(matrices: FloatArray) -> FloatArray:
    """The rotations without scale or shear. A bone's own direction, Y, is kept."""
    return rot.from_axes(matrices[..., :3, 1], matrices[..., :3, 2])[..., [2, 0, 1]]


def scale_of(matrices: FloatArray) -> FloatArray:
    return np.linalg.norm(matrices[..., :3, :3], axis=-2)


def _blend(start: FloatArray, end: FloatArray, share: float) -> FloatArray:
    if share >= 1 or np.array_equal(start, end):
        return end
    mixed = start + share * (end - start)
    scale = scale_of(start) + share * (scale_of(end) - scale_of(start))
    turns = rot.slerp(rotation_of(start), rotation_of(end), share)
    return compose(turns * scale[:, None], mixed[:, :3, 3])
