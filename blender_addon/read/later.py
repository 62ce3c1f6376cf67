"""Where the animation that comes after a shot begins."""

import math
from contextlib import nullcontext

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...rigs.arrays import FloatArray
from ..blender import keyframes
from ..blender.curves import action_of, channel_of, own_curves, strip_ranges
from ..blender.keyframes import SAME_FRAME, coincide
from ..blender.scene import scene_fps
from ..rigging.binding import Binding
from ..rigging.constraints import controls
from ..takes.ledger import load_ledger, pose_digest
from ..takes.ownership import claim_edits
from ..takes.playing import scratch

# A take leads into later animation over at most this long. What lies beyond plays as it did.
_LONGEST_LEAD_SECONDS = 5


def resume_frame(
    scene: Scene, rig: Object, binding: Binding, last: int, first: int | None = None
) -> int | None:
    """The frame from which the rig has to play as it does now, if anything comes after the last.

    In-betweens do not count.

    Args:
        first: That of a new take. What is left of an earlier one on its frames does not count.
    """
    ledger = load_ledger(action_of(rig))
    redone = [] if first is None else ledger.overlapping(first, last)
    starts = [start for start, end in strip_ranges(rig) if end > last + SAME_FRAME]
    for item, bone, _, _ in controls(rig, binding):
        for curve in own_curves(item):
            if (channel := channel_of(curve)) and channel[0] == bone:
                starts += _later(curve, keyframes.points(curve)[:, 0], last)
    with scratch(rig) if ledger.generated else nullcontext():
        if ledger.generated:
            claim_edits(rig, ledger)
        curves = own_curves(rig)
        spans = [(gap.start.time, gap.end.time) for gap in ledger.gaps]
        spans += [(each.first, each.last) for each in redone]
        held = [each.last for each in redone if each.ending in ("", pose_digest(curves, each.last))]
        for curve in curves:
            if (channel := channel_of(curve)) and channel[0] in binding.bones:
                at = keyframes.points(curve)[:, 0]
                inside = np.zeros(len(at), bool)
                for start, end in spans:
                    inside |= (at >= start) & (at <= end)
                dropped = (inside & keyframes.is_generated(curve)) | coincide(at, held)
                starts += _later(curve, at[~dropped], last)
    if not starts:
        return None
    lead = round(_LONGEST_LEAD_SECONDS * scene_fps(scene))
    latest = max([last + lead, *(each.last for each in redone)]) + 1
    return min(max(math.floor(min(starts) + SAME_FRAME), last + 1), latest)


def _later(curve: FCurve, frames: FloatArray, last: int) -> list[float]:
    """When the curve next does something. A cycle or a slope goes on with no keys."""
    if curve.mute:
        return []
    if curve.modifiers or curve.extrapolation != "CONSTANT":
        return [last + 1]
    return frames[frames > last + SAME_FRAME][:1].tolist()
