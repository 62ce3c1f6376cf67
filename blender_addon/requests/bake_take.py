"""What Bake Take asks for. The take is there already, so no backend is needed."""

import math
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...bridge.take import Take
from ...rigs.errors import InputError
from ..bake.final_form import DeliveryWriter
from ..bake.request import Request
from ..blender.curves import action_of, frames_of
from ..properties.take import stored_report
from ..read.role import read_role
from ..read.shot import read_settings, reading
from ..rigging.binding import bind, read_key, to_motion
from ..rigging.constraints import as_seen
from ..takes.names import short_name
from ..takes.playing import moved_props


def request_delivery(scene: Scene, rig: Object) -> tuple[Request, Take]:
    settings, action = rig.bodydouble.delivery, action_of(rig)
    if action is None or (report := stored_report(action)) is None:
        raise InputError("The character plays no take. Generate one, or choose one from the list.")
    for item in (rig, *moved_props(rig)) if settings.output == "strip" else ():
        if not item.animation_data.use_nla:
            raise InputError(
                f'"{item.name}" has its NLA turned off, so a strip would not play. '
                "Tick the box beside its name in the NLA editor, or bake to a new Action."
            )
    first, last = (
        math.floor(frames_of(action, keyed=True)[0]),
        math.ceil(frames_of(action, keyed=True)[1]),
    )
    with reading(scene, rig):
        shot = read_settings(scene, rig, (first, last))
        scene.frame_set(first)
        binding, keys = bind(rig), []
        for frame in range(first, last + 1):
            scene.frame_set(frame)
            keys.append(as_seen(rig, binding, read_key(rig, binding)))
        role = read_role(scene, rig, binding, shot, None)
    in_place = settings.travel == "place"
    name = short_name(action) + (" (in place)" if in_place else " (baked)")
    role = replace(role, name=name, joins=dict(enumerate(keys)), props=(), warnings=())
    writer = DeliveryWriter(settings.travel, settings.tolerance if settings.use_reduction else None)
    motion = to_motion(binding, np.array([key.matrices for key in keys]), shot.fps, 0)
    return Request.solo(role, writer), Take(motion, report)
