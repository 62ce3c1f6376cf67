"""What Generate sends."""

import math
from dataclasses import replace

from bpy.types import Object, Scene

from ...rigs.errors import InputError
from ..bake.request import Request
from ..blender.curves import frames_of
from ..blender.scene import scene_fps
from ..properties.group import acting
from ..properties.shot import engine_of
from ..read.aimed_keys import keyed_action, read_aimed_keys
from ..read.directions import listed_beats
from ..read.role import Role, read_planned
from ..read.shot import read_settings, reading
from .group import request_group

_RECOVERY_SECONDS = 2


def request_generate(scene: Scene, rig: Object) -> Request:
    """Raises `InputError` for a scene that cannot be generated, and changes nothing in it."""
    return request_group(scene, rig, lambda member: _read(scene, member))


def goal_range(scene: Scene, rig: Object) -> tuple[int, int]:
    """From the scene's start to the last thing that anyone is asked for, or else to its end."""
    if (settings := rig.bodydouble.guided).use_range:
        return settings.frame_start, settings.frame_end
    asked, pushed = [], []
    for member in acting(scene, rig):
        shot = member.bodydouble
        asked += [target.frame for target in shot.targets]
        asked += [frame for path in shot.paths for frame in (path.frame_start, path.frame_end)]
        if shot.guided.use_keys and (action := keyed_action(member)):
            asked.append(math.floor(frames_of(action, keyed=True)[1] + 0.5))
        pushed += [push.frame for push in shot.pushes]
    recovered = [frame + round(_RECOVERY_SECONDS * scene_fps(scene)) for frame in pushed]
    last = max([*asked, *recovered], default=scene.frame_end)
    return min([scene.frame_start, *asked, *pushed]), last


def _read(scene: Scene, rig: Object) -> Role:
    with reading(scene, rig):
        if engine_of(rig).has_beats:
            beats = listed_beats(rig)
            shot = read_settings(scene, rig, _beat_range(acting(scene, rig)), beats=beats)
            return read_planned(scene, rig, shot)
        role = read_planned(scene, rig, read_settings(scene, rig, goal_range(scene, rig)), True)
        if not rig.bodydouble.guided.use_keys:
            return role
        keys = read_aimed_keys(scene, rig, role.binding, role.shot)
    return replace(role, shot=replace(role.shot, keys=keys))


def _beat_range(group: list[Object]) -> tuple[int, int]:
    """One who has nothing to do on some of these frames stands."""
    shots = [rig.bodydouble for rig in group]
    spans = [beat.frames for rig in group for beat in listed_beats(rig)]
    spans += [(path.frame_start, path.frame_end) for shot in shots for path in shot.paths]
    spans = spans or [(look.frame_start, look.frame_end) for shot in shots for look in shot.looks]
    if not spans:
        raise InputError('There is no beat. Add one and say what happens, such as "walk forward".')
    return min(map(min, spans)), max(map(max, spans))
