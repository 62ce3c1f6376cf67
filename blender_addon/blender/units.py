"""The scene's Unit Scale and Time Stretching. The add-on works in metres and in scene frames."""

# Blender's stubs make the context's scene optional, which here it never is.
# mypy: no-strict-optional

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...rigs.arrays import FloatArray


def metres_per_unit() -> float:
    units = bpy.context.scene.unit_settings
    # Blender keeps single precision, in which 0.01 is not a hundredth.
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.6g}")


def in_metres(matrix: Any) -> FloatArray:
    """A world matrix that gives metres."""
    return np.diag([*[metres_per_unit()] * 3, 1]) @ np.array(matrix)


def place_of(item: Object) -> FloatArray:
    return in_metres(item.matrix_world)[:3, 3]


def put_at(item: Object, metres: Any) -> None:
    item.location = [part / metres_per_unit() for part in metres]


def key_time(frames: Any) -> Any:
    """Where an Action has its keys for these of the scene's frames."""
    render = bpy.context.scene.render
    return _scaled(frames, render.frame_map_old / render.frame_map_new)


def scene_time(times: Any) -> Any:
    """The inverse of `key_time`."""
    render = bpy.context.scene.render
    return _scaled(times, render.frame_map_new / render.frame_map_old)


def _scaled(times: Any, factor: float) -> Any:
    if factor == 1:
        return times
    # What was a whole frame must be one again, in spite of single precision.
    scaled = np.asarray(times, float) * factor
    return np.where(np.isclose(scaled, np.round(scaled), 3e-7, 1e-6), np.round(scaled), scaled)[()]
