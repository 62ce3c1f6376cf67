"""Read what Generate sends, for Diffuse-CLoC or any other engine."""

import math
from dataclasses import replace

from bpy.types import Object, Scene

from ..group.members import acting
from ..group.staging import stage_group
from ..staging import Staging, outline, reading, scene_fps, stage, stage_plan
from .keys import keyed_action, read_keys
from .properties import is_guided

_RECOVERY_SECONDS = 2


def stage_generate(scene: Scene, rig: Object) -> Staging:
    """Raises `InputError` for a scene that cannot be generated, and changes nothing in it."""
    if not is_guided(rig):
        return stage(scene, rig)
    frames = guided_range(scene, rig)
    return stage_group(scene, rig, lambda member: _stage(scene, member, frames))


def guided_range(scene: Scene, rig: Object) -> tuple[int, int]:
    """From the scene's start to the last thing that anyone is asked for, or else to its end."""
    if (settings := rig.bodydouble.guided).use_range:
        return settings.frame_start, settings.frame_end
    asked, pushed = [], []
    for member in acting(scene, rig):
        shot = member.bodydouble
        asked += [target.frame for target in shot.targets]
        asked += [frame for path in shot.paths for frame in (path.frame_start, path.frame_end)]
        if shot.guided.use_keys and (action := keyed_action(member)):
            asked.append(math.floor(action.curve_frame_range[1] + 0.5))
        pushed += [push.frame for push in shot.pushes]
    recovered = [frame + round(_RECOVERY_SECONDS * scene_fps(scene)) for frame in pushed]
    last = max([*asked, *recovered], default=scene.frame_end)
    return min([scene.frame_start, *asked, *pushed]), last


def _stage(scene: Scene, rig: Object, frames: tuple[int, int]) -> Staging:
    with reading(scene, rig):
        staging = stage_plan(scene, rig, outline(scene, rig, frames), clip=True)
        if not rig.bodydouble.guided.use_keys:
            return staging
        keys = read_keys(scene, rig, staging.binding, staging.shot)
    return replace(staging, shot=replace(staging.shot, keys=keys))
