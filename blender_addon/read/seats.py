"""Finding the seat of a chair or a sofa, whose bounding box is as high as its back."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray
from ..blender.units import in_metres

# In metres: the heights of seats, and how far a back or an arm rises above one.
_LOWEST, _HIGHEST, _RISE = 0.2, 0.7, 0.1
# Where heights are taken, as shares of the way from the middle to an edge.
_ACROSS = np.linspace(-0.95, 0.95, 15)


def seat_of(box: Prop, solids: list[Object], floor: float) -> Prop | None:
    """The box from the floor up to the seat and back to the backrest, whose -Y is the front."""
    heading, half = np.radians(box.rotation[2]), np.array(box.size) / 2
    top = box.position[2] + half[2]
    seat = _height(solids, np.array([*box.position[:2], top]), floor)
    if not _LOWEST < seat < min(_HIGHEST, top - _RISE):
        return None
    for quarters in range(4):
        turned, (wide, deep) = heading + quarters * np.pi / 2, np.roll(half[:2], quarters)
        back = -rot.forward(turned)
        points = np.array([*box.position[:2], top]) + np.outer(_ACROSS * deep, back)
        rises = np.array([_height(solids, point, floor) for point in points]) > seat + _RISE
        if rises.any() and not rises[: len(rises) // 2].any():
            depth = deep * (1 + _ACROSS[rises.argmax() - 1])
            x, y, _ = box.position + (depth / 2 - deep) * back
            size, rotation = (2 * wide, depth, seat), (0, 0, np.degrees(turned))
            return replace(box, position=(x, y, seat / 2), size=size, rotation=rotation)
    return None


def _height(solids: list[Object], above: FloatArray, floor: float) -> float:
    """Of the first surface under a point, or 0 if there is none."""
    heights, graph = [0.0], bpy.context.evaluated_depsgraph_get()
    for item in (each for each in solids if each.type == "MESH" and each.data.polygons):
        to_world = Matrix(in_metres(item.matrix_world).tolist())
        to_own = to_world.inverted_safe()
        start = to_own @ Vector((above[0], above[1], above[2] + floor + _RISE))
        hit, where, *_ = item.ray_cast(start, to_own.to_3x3() @ Vector((0, 0, -1)), depsgraph=graph)
        heights += [(to_world @ where).z - floor] * hit
    return max(heights)
