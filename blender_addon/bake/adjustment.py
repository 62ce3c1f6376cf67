"""An adjustment layer over a take: adding one, and merging it into a new take."""

import math
from dataclasses import replace
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...bridge.report import Report
from ...rigs.errors import InputError
from ..blender import keyframes
from ..blender.curves import (
    action_of,
    assign_copy,
    channel_of,
    ensure_curve,
    frames_of,
    own_curves,
    slot_of,
)
from ..blender.scene import evaluating, visiting_frames
from ..properties.take import guard_pointers, store_report, stored_report, take_under
from ..read.shot import check_animatable
from ..takes.listing import list_take
from ..takes.names import short_name
from ..takes.ownership import make_own
from ..takes.playing import follow, play, unfollowed
from .footing import planted_feet, read_footing, read_played
from .reduction import make_editable

# A layer's curve with a key on every so many frames was fitted, as by Plant Feet Again, not posed.
_POSED_EVERY = 6


def add_adjustment(scene: Scene, rig: Object) -> None:
    """Give the rig an empty Action whose keys add to the take that it plays."""
    take = cast(Action, action_of(rig))
    check_animatable(rig)
    if not rig.animation_data.use_nla:
        raise InputError(
            f'"{rig.name}" has its NLA turned off, and a layer plays through that. '
            "Tick the box beside its name in the NLA editor."
        )
    footing = take.bodydouble.footing or read_footing(scene, rig, _frames(take))
    layer = bpy.data.actions.new(f"{short_name(take)} (adjustments)")
    guard_pointers(layer)
    stored = layer.bodydouble
    stored.previous, stored.footing, stored.slot_under = take, footing, slot_of(rig)
    stored.is_adjustment = layer.use_fake_user = True
    play(rig, layer)


def merge_adjustment(scene: Scene, rig: Object) -> None:
    """Play a new take that is the take and its layer together. Both are kept."""
    layer = cast(Action, action_of(rig))
    if (take := take_under(layer)) is None:
        raise InputError(f'The take that "{layer.name}" adjusts has been deleted.')
    curves = [curve for curve in own_curves(rig) if len(curve.keyframe_points)]
    names = [(c.data_path, c.array_index, (channel_of(c) or ("",))[0]) for c in curves]
    frames, rows = _frames(take, *[layer] * bool(curves)), []
    report, posed = cast(Report, stored_report(take)), dict[str, list[float]]()
    for curve, (_, _, bone) in zip(curves, names, strict=True):
        own = posed.setdefault(bone, [key.frame for key in report.keys])
        if _POSED_EVERY * len(curve.keyframe_points) < len(frames):
            own += keyframes.points(curve)[:, 0].tolist()
    with evaluating(scene, [rig]), visiting_frames(scene):
        for frame in frames:
            scene.frame_set(frame)
            rows.append([_value(rig, path, index) for path, index, _ in names])
    play(rig, take, layer.bodydouble.slot_under)
    with unfollowed():
        merged = assign_copy(rig, f"{short_name(take)} (adjusted)")
        guard_pointers(merged)
        stored = merged.bodydouble
        stored.draft = stored.together = ""
        # What was measured on the take need not hold for the edit.
        bare = replace(report, keys=(), targets=(), paths=(), spans=(), warnings=(), frames=())
        store_report(merged, replace(bare, physics="off", physical=False))
        for (path, index, group), column in zip(names, np.transpose(rows), strict=True):
            if np.isfinite(column).all():
                keys = keyframes.linear(np.stack([frames, column], axis=1), generated=False)
                keyframes.write(ensure_curve(rig, path, index, group), keys)
        if (delivery := rig.bodydouble.delivery).use_reduction:
            played = read_played(scene, rig, frames)
            planted = planted_feet(played.motion)
            make_editable(
                rig, played.binding, played.motion, planted, frames[0], delivery.tolerance, posed
            )
        stored.previous, stored.footing = take, layer.bodydouble.footing
        make_own(rig)
    list_take(rig, merged)
    follow(rig)


def _frames(*actions: Action) -> range:
    ends = [end for action in actions for end in frames_of(action, keyed=True)]
    return range(math.floor(min(ends)), math.ceil(max(ends)) + 1)


def _value(rig: Object, path: str, index: int) -> float:
    try:
        value = rig.path_resolve(path)
        return float(np.ravel(cast(Any, value))[index])
    except ValueError:
        # Its bone has been deleted.
        return math.nan
