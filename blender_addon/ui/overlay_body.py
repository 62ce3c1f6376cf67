"""The outline of a character's body, which follows its bones in the viewport."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.retarget.joint_map import carrier
from ...rigs.shape import GLOBE
from ..rigging.binding import Binding, bind
from ..rigging.flesh import adjusted, fitted_parts
from ..rigging.tree import sure_tree


@dataclass(frozen=True, eq=False)
class _Shown:
    """Fitting reads every mesh, which is too slow for each redraw. The sliders apply on top."""

    binding: Binding
    parts: dict[str, FloatArray]


# By each armature's session_uid.
_shown: dict[int, _Shown] = {}


def show_body(rig: Object) -> bool:
    """Fit the outline afresh, and say whether there is a mesh to fit it to."""
    binding = bind(rig)
    if parts := fitted_parts(rig, sure_tree(rig), binding.fit, binding.size):
        _shown[rig.session_uid] = _Shown(binding, parts)
    return bool(parts)


def hide_body(rig: Object) -> None:
    _shown.pop(rig.session_uid, None)


def is_body_shown(rig: Object) -> bool:
    return rig.session_uid in _shown


def body_lines(rig: Object) -> FloatArray:
    """The ends of the outline's lines in the world, shape (lines, 2, 3)."""
    lines, shown = [np.empty((0, 2, 3))], _shown.get(rig.session_uid)
    if shown is None or not rig.bodydouble.body.use_mesh:
        return lines[0]
    binding, fit = shown.binding, shown.binding.fit
    for name, points in adjusted(rig, shown.parts).items():
        joint = smpl.NAMES.index(name)
        index = carrier(fit.joints, joint)
        if (bone := fit.body.names[index]) in rig.pose.bones:
            from_head = _net(points) + fit.character.rest_positions[joint] - fit.heads[index]
            world = np.array(rig.matrix_world @ rig.pose.bones[bone].matrix)
            own = from_head @ binding.axes[index] / binding.size
            lines.append(own @ world[:3, :3].T + world[:3, 3])
    return np.vstack(lines)


def _net(points: FloatArray) -> FloatArray:
    """Lines of latitude and longitude, through the hull's farthest point in each direction."""
    grid = points[(GLOBE @ points.T).argmax(axis=-1)]
    rings = np.stack([grid, np.roll(grid, 1, axis=1)], axis=2)[1:-1]
    meridians = np.stack([grid[:-1], grid[1:]], axis=2)[:, ::2]
    return np.vstack([rings.reshape(-1, 2, 3), meridians.reshape(-1, 2, 3)])
