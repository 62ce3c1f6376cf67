"""Where Rigify's IK puts a knee or an elbow.

Its solver shortens a limb by up to 4% as it bends, which leaves the knee 2 cm from the take's and
shears the deform bones in exported files. A take undoes that with the joint's tweak control.
"""

# Blender's stubs make a bone's parent optional, which in an IK chain it never is.
# mypy: no-strict-optional

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix

from ...rigs.arrays import FloatArray, interpolate, unit
from ..blender.pose import read_values, write_values

# From the top of a limb to its end, in its lengths. Most changes where it is nearly straight.
_REACHES = 1.02 * np.cos(0.1 + 1.3 * np.linspace(1, 0, 22) ** 1.7)
_measured: dict[tuple[float, ...], FloatArray] = {}


@dataclass(frozen=True, eq=False)
class Squash:
    """How one IK limb folds.

    Attributes:
        limb: Its place in `LIMBS`.
        table: Rows of its reach, and of how far along and how far beside that its middle joint
            is, in the armature's units and in rising order.
    """

    tweak: str
    limb: int
    table: FloatArray

    def middle(self, reaches: FloatArray) -> FloatArray:
        """How far along and beside each reach the joint is, shape (frames, 2)."""
        return interpolate(reaches, self.table[:, 0], self.table[:, 1:])


def fold_table(rig: Object, target: PoseBone, lower: PoseBone, scale: float) -> FloatArray | None:
    """Try the limb out, once for each build. None if Blender is not evaluating the rig.

    Args:
        lower: The bone that has the IK constraint.
        scale: That of the bones above the limb.
    """
    upper = lower.parent
    lengths = upper.bone.length, lower.bone.length
    span = (lower.bone.tail_local - upper.bone.head_local).length
    build = (*lengths, span, upper.ik_stretch, lower.ik_stretch, *upper.scale[:])
    key = tuple(np.round(build, 5))
    if key not in _measured:
        table = _tried(target, lower, sum(lengths) * scale) / scale
        if np.ptp(table[:, 0]) < 0.5 * sum(lengths):
            return None
        _measured[key] = table
    return _measured[key]


def _tried(target: PoseBone, lower: PoseBone, length: float) -> FloatArray:
    upper, layer, rows = lower.parent, bpy.context.view_layer, []
    saved = [(bone, read_values(bone)) for bone in (target, upper)]
    start, span = target.matrix.copy(), lower.tail - upper.head
    try:
        upper.matrix_basis = Matrix.Diagonal(upper.scale[:]).to_4x4()
        for reach in _REACHES:
            target.matrix = Matrix.Translation(span.normalized() * reach * length - span) @ start
            layer.update()
            middle, end = np.array(lower.head - upper.head), np.array(lower.tail - upper.head)
            beside = np.linalg.norm(np.cross(middle, unit(end)))
            rows.append((np.linalg.norm(end), middle @ unit(end), beside))
    finally:
        for bone, values in saved:
            write_values(bone, values)
        layer.update()
    return np.array(sorted(rows))
