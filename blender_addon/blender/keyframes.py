"""All of a curve's keys at once, as arrays. Their times are the scene's frames."""

from typing import Any

import numpy as np
from bpy.types import FCurve, Keyframe
from numpy.typing import ArrayLike, NDArray

from ...rigs.arrays import BoolArray, FloatArray
from .units import key_time, scene_time

# Each field of every key: shape (keys, 2) for the points, and (keys,) for the others.
Keys = dict[str, NDArray[Any]]

# Blender takes keys that are closer than this, in frames, for one.
SAME_FRAME = 0.01
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
SELECTION = ("select_control_point", "select_left_handle", "select_right_handle")
POINTS = ("co", "handle_left", "handle_right")
_FIELDS = (
    *(*POINTS, *HANDLE_TYPES, *SELECTION),
    *("type", "interpolation", "easing", "back", "amplitude", "period"),
)
_KINDS = {"ENUM": np.int32, "FLOAT": np.float32, "BOOLEAN": np.bool_}
_TYPES = {name: _KINDS[Keyframe.bl_rna.properties[name].type] for name in _FIELDS}


def _code(name: str, item: str) -> int:
    """The number that stands for an enum's item in `foreach_set`."""
    return int(Keyframe.bl_rna.properties[name].enum_items[item].value)


GENERATED, ORDINARY = _code("type", "GENERATED"), _code("type", "KEYFRAME")
LINEAR, CONSTANT = _code("interpolation", "LINEAR"), _code("interpolation", "CONSTANT")
BEZIER = _code("interpolation", "BEZIER")
FREE, ALIGNED = _code("handle_left_type", "FREE"), _code("handle_left_type", "ALIGNED")
_AUTOMATIC = _code("handle_left_type", "AUTO_CLAMPED")


def field(curve: FCurve, name: str) -> NDArray[Any]:
    values = _blank(name, len(curve.keyframe_points))
    curve.keyframe_points.foreach_get(name, values.reshape(-1))
    if name in POINTS:
        values[:, 0] = scene_time(values[:, 0])
    return values


def points(curve: FCurve) -> NDArray[Any]:
    """Each key's frame and value."""
    return field(curve, "co")


def is_generated(curve: FCurve) -> BoolArray:
    return field(curve, "type") == GENERATED


def evaluate(curve: FCurve, frame: float) -> float:
    return curve.evaluate(key_time(frame))


def sampled(curve: FCurve, frames: FloatArray) -> FloatArray:
    """What the curve plays on many frames. Those that have a key cost next to nothing."""
    keys, values = points(curve), np.empty(len(frames))
    keyed = coincide(frames, [] if curve.modifiers else keys[:, 0])
    values[keyed] = keys[np.searchsorted(keys[:, 0], frames[keyed] - SAME_FRAME), 1]
    values[~keyed] = [*map(curve.evaluate, key_time(frames[~keyed]).tolist())]
    return values


def read(curve: FCurve) -> Keys:
    return {name: field(curve, name) for name in _FIELDS}


def read_some(curve: FCurve, which: BoolArray) -> Keys:
    """Far quicker than `read` for a few keys among thousands."""
    if 100 * which.sum() > len(which):
        return picked(read(curve), which)
    chosen = [curve.keyframe_points[index] for index in np.flatnonzero(which).tolist()]
    keys = {name: _blank(name, len(chosen)) for name in _FIELDS}
    for name, values in keys.items():
        for row, point in enumerate(chosen):
            value = getattr(point, name)
            values[row] = _code(name, value) if isinstance(value, str) else value
        if name in POINTS:
            values[:, 0] = scene_time(values[:, 0])
    return keys


def write(curve: FCurve, keys: Keys) -> None:
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys["co"]))
    for name, values in keys.items():
        if name in POINTS:
            values = np.stack([key_time(values[:, 0]), values[:, 1]], axis=1).astype(np.float32)
        curve.keyframe_points.foreach_set(name, values.ravel())
    curve.update()


def linear(at: ArrayLike, generated: ArrayLike = True) -> Keys:
    """New keys, not selected, from rows of a frame and a value."""
    co = np.array(at, np.float32).reshape(-1, 2)
    keys = {name: _blank(name, len(co)) for name in _FIELDS} | {"co": co}
    keys["type"][:] = np.where(generated, GENERATED, ORDINARY)
    keys["interpolation"][:] = LINEAR
    for side in HANDLE_TYPES:
        keys[side][:] = _AUTOMATIC
    return keys


def picked(keys: Keys, which: NDArray[Any]) -> Keys:
    return {name: values[which] for name, values in keys.items()}


def merged(*parts: Keys) -> Keys:
    """Keys from several sets, in the order of their frames."""
    order = np.argsort(np.concatenate([part["co"][:, 0] for part in parts]), kind="stable")
    return {name: np.concatenate([part[name] for part in parts])[order] for name in _FIELDS}


def coincide(frames: ArrayLike, others: ArrayLike) -> BoolArray:
    """Which of the frames are among the others."""
    at, known = np.asarray(frames, float), np.append(np.sort(others), np.inf)
    return known[np.searchsorted(known, at - SAME_FRAME)] < at + SAME_FRAME


def _blank(name: str, count: int) -> NDArray[Any]:
    return np.zeros((count, 2) if name in POINTS else count, _TYPES[name])
