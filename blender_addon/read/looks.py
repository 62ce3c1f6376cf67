"""Read what the character looks at, points at and aims at. Reading may change the frame."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from bpy.types import Object, Scene

from ...bridge.looks import Look
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..blender.pose import is_animated
from ..blender.scene import in_scene
from ..blender.units import in_metres
from ..rigging.binding import bind, to_motion, world_matrices


def read_looks(scene: Scene, rig: Object, frames: range, floor: float) -> Iterator[Look]:
    """The part of each look that is on these frames."""
    for entry in rig.bodydouble.looks:
        start, end, item = entry.frame_start, entry.frame_end, entry.object
        if max(start, end) < frames[0] or min(start, end) > frames[-1]:
            continue
        if end < start:
            raise InputError(f"The look on frames {start} to {end} runs backwards.")
        if not in_scene(item, scene):
            raise InputError(
                f"The look on frames {start} to {end} is at nothing. "
                "Pick an object for it, or remove it from Looks."
            )
        first, last = max(start, frames[0]), min(end, frames[-1])
        scene.frame_set(first)
        place, points = _finder(item), []
        for frame in range(first, last + 1 if is_animated(item) else first + 1):
            scene.frame_set(frame)
            points.append((place() - (0, 0, floor)).tolist())
        yield Look((first, last), positions=tuple(points), part=entry.part, name=item.name)


def _finder(item: Object) -> Callable[[], FloatArray]:
    """What gives a character's eyes, or the middle of anything else, on the current frame."""
    if item.type == "ARMATURE":
        with suppress(InputError):
            binding = bind(item)

            def eyes() -> FloatArray:
                pose = to_motion(binding, world_matrices(item, binding)[None], 30, 0)
                return np.asarray(smpl.eye_positions(pose)[0] + (0, 0, binding.floor))

            return eyes
    return lambda: (in_metres(item.matrix_world) @ [*np.mean(item.bound_box, axis=0), 1])[:3]
