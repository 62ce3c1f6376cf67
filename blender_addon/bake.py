"""Write a finished take to a new Action."""

from dataclasses import replace

import numpy as np
from bpy.types import Action, Object

from ..bridge.take import Take
from .binding import to_channels
from .curves import assign_copy, continue_curve, ensure_curve
from .pose import write_pose
from .properties import store_report
from .staging import Staging

# Blender 4 cuts names at 63 bytes, which would lose the word that marks a fall.
_MAX_NAME_BYTES = 48


def bake(rig: Object, staging: Staging, take: Take) -> Action:
    """Assign a new Action: the rig's animation as it was up to the shot, then the take."""
    # Rotations go on from the bones' current values, which must be those before the shot.
    write_pose(rig, staging.lead_in[-1])
    channels = to_channels(rig, staging.binding, take.motion, staging.placements)
    action = assign_copy(rig, _name(staging, take))
    for (bone, name), values in channels.items():
        path = rig.pose.bones[bone].path_from_id(name)
        lead_in = np.array([pose[bone, name] for pose in staging.lead_in])
        for index in range(values.shape[1]):
            curve = ensure_curve(rig, path, index, bone)
            continue_curve(curve, staging.shot.frames[0], values[:, index], lead_in[:, index])
    store_report(action, replace(take.report, warnings=take.report.warnings + staging.warnings))
    rig.update_tag(refresh={"TIME"})
    return action


def _name(staging: Staging, take: Take) -> str:
    beats = sorted(staging.shot.beats, key=lambda beat: beat.frames)
    text = ", ".join(beat.text.strip() for beat in beats)
    short = text.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return f"{short} (fell)" if take.report.fell else short
