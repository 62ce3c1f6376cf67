"""What Make Cycle and Make Clips send, and the list of clips that they fill."""

import json
import math
from dataclasses import replace
from typing import Any

from bpy.types import Action, Object, Scene

from ...bridge.clips import SECONDS
from ...bridge.shot import Beat, Shot
from ...rigs.errors import InputError
from ..bake.clip import ClipWriter
from ..bake.request import Reader, Request
from ..bake.travel import home_of
from ..blender.curves import action_of, frames_of
from ..blender.scene import scene_fps
from ..read.role import read_role
from ..read.shot import read_settings, reading
from ..rigging.binding import Binding, bind, read_motion
from ..takes.names import cut_name, short_name
from .inbetween import NothingToDo
from .simulate import action_range


def request_cycle(scene: Scene, rig: Object) -> Request:
    """A cycle of whatever the rig plays."""
    if rig.animation_data is None:
        raise InputError("The character has no animation. Generate some, or add a clip's prompt.")
    frames, name = action_range(scene, rig), short_name(action_of(rig) or rig)
    with reading(scene, rig):
        # This refuses a range that is too long before any time is spent on visiting its frames.
        shot = Shot(frames, scene_fps(scene), physics="off")
        scene.frame_set(frames[0])
        binding = bind(rig)
        motion, speed = (
            read_motion(scene, rig, binding, frames, is_strict=False),
            rig.bodydouble.cycle_speed or None,
        )
        shot = replace(
            shot, character=binding.skeleton, motion=motion, loop=True, trim=True, speed=speed
        )
        request = _request(scene, rig, binding, shot, frames[0], f"{name} (cycle)")

    def listed(rig: Object) -> None:
        add_clip(rig, name).action = action_of(rig)

    return replace(request, then=listed)


def request_clips(scene: Scene, rig: Object) -> Request:
    """The first clip whose prompt has not been made as it is now. The others follow it."""
    clips = rig.bodydouble.clips
    if not any(clip.text.strip() for clip in clips):
        raise InputError('No clip has a prompt. Add one and say what it is, such as "walk".')
    if (clip := next_to_make(rig)) is None:
        raise NothingToDo("Every clip is made. Change a prompt or the seed to make it again.")
    index, recipe, action = clips[:].index(clip), _recipe(rig, clip), action_of(rig)
    frames = scene.frame_start, scene.frame_start + round(SECONDS * scene_fps(scene)) - 1
    held = math.floor(frames_of(action)[0]) if action else scene.frame_current
    with reading(scene, rig):
        shot = read_settings(scene, rig, frames, **({"physics": "off"} if clip.loop else {}))
        scene.frame_set(held)
        binding = bind(rig)
        shot = replace(
            shot,
            character=binding.skeleton,
            beats=(Beat(clip.text.strip(), frames),),
            assist=(),
            limp=(),
            hands=(),
            loop=clip.loop,
            trim=True,
            speed=clip.speed if clip.speed and clip.loop else None,
        )
        request = _request(scene, rig, binding, shot, held, cut_name(clip_name(clip)))

    def listed(rig: Object) -> Reader | None:
        # The list may have been edited meanwhile.
        clips = rig.bodydouble.clips[:]
        for each in [c for c in (*clips[index:], *clips) if _recipe(rig, c) == recipe][:1]:
            each.action, each.made_from = action_of(rig), recipe
            rig.bodydouble.active_clip = clips.index(each)
        return next_to_make(rig) and request_clips

    return replace(request, then=listed)


def add_clip(rig: Object, name: str = "") -> Any:
    settings = rig.bodydouble
    taken, clip = {clip_name(each) for each in settings.clips}, settings.clips.add()
    names = (f"{name} {number}" if number > 1 else name for number in range(1, len(taken) + 2))
    clip.name = name and next(each for each in names if each not in taken)
    settings.active_clip = len(settings.clips) - 1
    return clip


def clip_name(clip: Any) -> str:
    return clip.name.strip() or clip.text.strip() or (clip.action.name if clip.action else "")


def chosen_clips(rig: Object) -> dict[str, Action]:
    """Those that are ticked for export, by name."""
    chosen: dict[str, Action] = {}
    for clip in (clip for clip in rig.bodydouble.clips if clip.is_exported):
        # Blender would cut a longer name, and number one that comes twice.
        if (name := clip_name(clip)) in chosen or name != cut_name(name, 63):
            raise InputError(f'Give the clip "{name}" a name of its own, of up to 63 letters.')
        if clip.action is None:
            raise InputError(f'The clip "{name}" has no Action. Press Make Clips, or untick it.')
        chosen[name] = clip.action
    if not chosen:
        raise InputError("No clip is ticked. Add one to the list, or press Make Cycle.")
    return chosen


def next_to_make(rig: Object) -> Any:
    worded = (clip for clip in rig.bodydouble.clips if clip.text.strip())
    return next((c for c in worded if not c.action or c.made_from != _recipe(rig, c)), None)


def _recipe(rig: Object, clip: Any) -> str:
    shot = rig.bodydouble
    return json.dumps(
        [clip.text.strip(), clip.loop, clip.speed * clip.loop, shot.seed, shot.engine]
    )


def _request(
    scene: Scene, rig: Object, binding: Binding, shot: Shot, held: int, name: str
) -> Request:
    scene.frame_set(held)
    writer = ClipWriter(home_of(rig, binding), held)
    role = read_role(scene, rig, binding, shot, None, [held])
    role = replace(role, name=name, joins={}, props=(), warnings=binding.warnings)
    return Request.solo(role, writer)
