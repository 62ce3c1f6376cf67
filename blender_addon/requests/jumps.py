"""Giving a keyed jump the height or the timing of free fall, in a copy of its Action."""

from dataclasses import replace

import numpy as np
from bpy.types import Action, FCurve, Object, Scene

from ...bridge.report import Span
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray
from ...rigs.errors import InputError
from ..blender import keyframes
from ..blender.curves import ensure_curve, remove_curve
from ..blender.scene import scene_fps
from ..blender.units import in_metres
from ..read.shot import reading
from ..rigging.binding import bind, to_channels, to_motion, world_matrices
from ..takes.retiming import Retiming
from .key_edits import copied_keys, follow_keys, is_simulation

# The most that a good jump lifts the centre of mass, and the least that is worth the name, in
# metres at the default size.
_HIGHEST, _LOWEST = 0.5, 0.1
_UNMOVED = 1e-6


def fix_jump(scene: Scene, rig: Object, take: Action, span: Span) -> str:
    """Leave the rig playing the changed copy, and say what was done. An error changes nothing."""
    with copied_keys(rig, take), reading(scene, rig):
        retiming, rise = _make_ballistic(scene, rig, span, is_simulation(take))
    follow_keys(rig, take, retiming)
    frames = span.frames[1] - span.frames[0] + retiming.by
    return f"The jump now takes {frames} frames and rises {rise:.2f} m."


def _make_ballistic(
    scene: Scene, rig: Object, span: Span, on_every_frame: bool
) -> tuple[Retiming, float]:
    """A jump that is too low is raised, if a body could jump so high. Any other is retimed."""
    (first, last), keyed = span.frames, max(span.arc)
    scene.frame_set(first)
    binding, frames = bind(rig), last - first
    lowest, highest = np.array([_LOWEST, _HIGHEST]) * smpl.size(binding.skeleton)
    wanted = span.rise if keyed < span.rise <= highest else np.clip(keyed, lowest, highest)
    retiming = Retiming(first + 1, last, round(frames * np.sqrt(wanted / span.rise)) - frames)
    retiming.move_keys(rig)
    times = np.arange(first, last + retiming.by + 1)
    rise, shares = span.rise * (1 + retiming.by / frames) ** 2, np.linspace(0, 1, len(times))
    own = np.interp(shares, np.linspace(0, 1, len(span.arc)), span.arc)
    lift = 4 * rise * shares * (1 - shares) - own

    matrices, placements = [], []
    for frame in times.tolist():
        scene.frame_set(frame)
        matrices.append(world_matrices(rig, binding))
        placements.append(in_metres(rig.matrix_world))
    motion = to_motion(binding, np.array(matrices), scene_fps(scene), 0)
    before, after = (
        to_channels(rig, binding, each, np.array(placements))
        for each in (motion, replace(motion, root=motion.root + np.outer(lift, (0, 0, 1))))
    )
    is_changed = bool(retiming.by)
    for (bone, name), values in before.items():
        owner = rig.pose.bones[bone]
        for index, shift in enumerate((after[bone, name] - values).T):
            if name == "location" and np.abs(shift).max() > _UNMOVED:
                curve = ensure_curve(rig, owner.path_from_id(name), index, bone)
                if on_every_frame:
                    _key_on(curve, times, owner.location[index])
                is_changed |= _shift_keys(curve, times, shift)
                if not len(curve.keyframe_points):
                    remove_curve(rig, curve)
    if not is_changed:
        raise InputError(
            f"No key between frames {first} and {last} says how high the jump is. Key its top."
        )
    return retiming, rise


def _key_on(curve: FCurve, times: IntArray, unkeyed: float) -> None:
    """Key the curve as it is on these frames, and out to its next keys, so that no other moves."""
    keys = keyframes.read(curve)
    at = keys["co"][:, 0]
    start = max(at[at < times[0]], default=times[0] - 1)
    end = min(at[at > times[-1]], default=times[-1] + 1)
    frames = np.arange(np.floor(start) + 1, end)
    values = [keyframes.evaluate(curve, each) if len(at) else unkeyed for each in frames.tolist()]
    for side in keyframes.HANDLE_TYPES:
        keys[side][np.isin(at, (start, end))] = keyframes.FREE
    kept = keyframes.picked(keys, (at <= start) | (at >= end))
    added = keyframes.linear(np.column_stack([frames, values]), generated=False)
    keyframes.write(curve, keyframes.merged(kept, added))


def _shift_keys(curve: FCurve, times: IntArray, shift: FloatArray) -> bool:
    """Whether it has any to shift."""
    keys = keyframes.read(curve)
    by = np.interp(keys["co"][:, 0], times, shift, left=0, right=0)
    for name in keyframes.POINTS:
        keys[name][:, 1] += by
    keyframes.write(curve, keys)
    return bool(np.abs(by).max(initial=0) > _UNMOVED)
