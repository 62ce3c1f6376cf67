"""F-curves in bulk, across Blender's Action layouts: plain before 4.4, slotted from then on."""

from collections.abc import Iterator
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, AnimData, FCurve, Keyframe, Object
from numpy.typing import NDArray

from ..rigs.arrays import FloatArray

_SLOTTED = bpy.app.version >= (4, 4)
_KEY_FIELDS = (
    *("co", "type", "interpolation", "easing", "back", "amplitude", "period"),
    *("handle_left", "handle_right", "handle_left_type", "handle_right_type"),
)


def all_curves(animation: AnimData) -> Iterator[FCurve]:
    """The drivers, and the curves of the active Action and of those in NLA strips."""
    yield from animation.drivers
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for action in filter(None, [animation.action, *(strip.action for strip in strips)]):
        if not _SLOTTED:
            yield from action.fcurves
            continue
        for layer in action.layers:
            for strip in layer.strips:
                for bag in strip.channelbags:
                    yield from bag.fcurves


def assign_copy(rig: Object, name: str) -> Action:
    """Give the rig a new Action that starts as a copy of its current one, which is kept."""
    animation = rig.animation_data or rig.animation_data_create()
    earlier = animation.action
    if earlier is None:
        animation.action = bpy.data.actions.new(name)
    else:
        slot = animation.action_slot if _SLOTTED else None
        if not earlier.library:
            earlier.use_fake_user = True
        animation.action = earlier.copy()
        if slot:
            animation.action_slot = animation.action.slots[slot.identifier]
    action = cast(Action, animation.action)
    action.name, action.use_fake_user, action.use_frame_range = name, True, False
    return action


def ensure_curve(rig: Object, path: str, index: int, group: str) -> FCurve:
    """The curve of one property in the rig's Action, made if there is none."""
    action = rig.animation_data.action
    if bpy.app.version >= (5, 0):
        return action.fcurve_ensure_for_datablock(rig, path, index=index, group_name=group)
    if not _SLOTTED:
        found = action.fcurves.find(path, index=index)
        return found or action.fcurves.new(path, index=index, action_group=group)
    curve = action.fcurve_ensure_for_datablock(rig, path, index=index)
    if curve.group is None:
        groups = action.layers[0].strips[0].channelbag(rig.animation_data.action_slot).groups
        curve.group = groups.get(group) or groups.new(group)
    return curve


def continue_curve(curve: FCurve, first: int, values: FloatArray, lead_in: FloatArray) -> None:
    """Replace the curve from frame ``first`` on with one key a frame. Earlier frames play as ever.

    Args:
        lead_in: The property's values on the frames before ``first``, for a curve with no keys.
    """
    keys = curve.keyframe_points
    key_frames = _read(curve, "co")[:, 0]
    start = first - len(lead_in)
    if curve.modifiers:
        # They would act on the take as well, so what they did before it becomes plain keys.
        kept, start = 0, int(min(start, bpy.context.scene.frame_start, *key_frames[:1]))
    else:
        kept = int(np.searchsorted(key_frames, first - 1))
        start = int(np.floor(key_frames[kept - 1])) + 1 if kept else start
    frames = np.arange(start, first)
    if len(keys) and not curve.mute:
        earlier = np.array([curve.evaluate(frame) for frame in frames.tolist()])
    else:
        earlier = np.interp(frames, np.arange(first - len(lead_in), first), lead_in)
    # A hold needs no keys but its ends, and at the very start of the curve only its last.
    changes = np.diff(earlier, prepend=np.nan if kept else earlier[0], append=np.nan) != 0
    needed = changes[:-1] | changes[1:]

    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.mute, curve.extrapolation = False, "CONSTANT"
    new_frames = np.concatenate([frames[needed], first + np.arange(len(values))])
    new_values = np.concatenate([earlier[needed], values])
    _rewrite(curve, kept, np.stack([new_frames, new_values], axis=1))


def _rewrite(curve: FCurve, kept: int, points: FloatArray) -> None:
    """Keep the curve's first ``kept`` keys as they are, and follow them with linear ones."""
    keys = curve.keyframe_points
    old = {name: _read(curve, name)[:kept] for name in _KEY_FIELDS}
    # Automatic handles follow later keys, so they would reshape what comes before the take.
    for side in ("handle_left_type", "handle_right_type"):
        old[side][:] = _code(side, "FREE")
    keys.clear()
    keys.add(kept + len(points))
    new = {"co": points, "interpolation": _code("interpolation", "LINEAR")}
    for name in _KEY_FIELDS if kept else new:
        values = _read(curve, name)
        values[:kept], values[kept:] = old[name], new.get(name, values[kept:])
        keys.foreach_set(name, values.ravel())
    curve.update()


def _read(curve: FCurve, name: str) -> NDArray[Any]:
    """One field of every key, shape (keys, components)."""
    field = Keyframe.bl_rna.properties[name]
    kind, width = (np.int32, 1) if field.type == "ENUM" else (np.float32, field.array_length or 1)
    values = np.empty(len(curve.keyframe_points) * width, kind)
    curve.keyframe_points.foreach_get(name, values)
    return values.reshape(-1, width)


def _code(name: str, item: str) -> int:
    """The number that stands for an enum's item in `foreach_set`."""
    return int(Keyframe.bl_rna.properties[name].enum_items[item].value)
