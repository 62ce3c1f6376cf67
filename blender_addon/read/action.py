"""Read any Action as the character plays it, and leave the scene as it was."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from bpy.types import Action, Object, Scene

from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ..blender.curves import action_of, assign, channel_of, frames_of, own_curves, slot_of
from ..blender.pose import animated_paths, read_pose, write_pose
from ..blender.scene import scene_fps
from ..properties.take import is_take
from ..rigging.binding import bind, read_motion
from ..takes.playing import follow, own_pose, silenced, switch_on, unfollowed
from .shot import reading

# The backend has the exact limit. This one spares visiting frames that it is sure to refuse.
_MOST_SECONDS = 60
_CUSTOM_PROPERTY = re.compile(r'(.*)(\["(?:[^"\\]|\\.)*"\])')


def read_action(
    scene: Scene, rig: Object, action: Action, frames: tuple[int, int] | None = None
) -> Motion:
    """The Action alone, with no NLA, by default over its own frames. Raises `InputError`."""
    first, last = frames or (math.floor(frames_of(action)[0]), math.ceil(frames_of(action)[1]))
    if last <= first:
        raise InputError(
            f'"{action.name}" is only on frame {first}. To teach a held pose, tick Own Range and '
            "give it a second or two."
        )
    if (seconds := (last - first) / scene_fps(scene)) > _MOST_SECONDS:
        raise InputError(
            f"Frames {first} to {last} last {seconds:.0f} s, which is too long for one action. "
            "Tick Own Range, and choose the frames that show it."
        )
    follow(rig)
    # Changes that are not keyed yet are lost on coming back to the frame, so they go back last.
    with _keeping(rig, animated_paths(rig)), reading(scene, rig), _playing(rig, action):
        scene.frame_set(first)
        return read_motion(scene, rig, bind(rig), (first, last))


@contextmanager
def _playing(rig: Object, action: Action) -> Iterator[None]:
    left, slot = action_of(rig), slot_of(rig)
    with unfollowed(), ExitStack() as undo:
        if rig.animation_data is None:
            rig.animation_data_create()
            undo.callback(rig.animation_data_clear)
        animation = rig.animation_data
        # They are put back from last to first. Blender has no slots before 4.4.
        for name in ("last_slot_identifier", "action_slot", "action", "use_nla"):
            if hasattr(animation, name):
                undo.callback(_set_back, animation, name, getattr(animation, name))
        undo.callback(write_pose, rig, read_pose(rig))
        animation.use_nla = False
        assign(rig, action, slot)
        _choose_slot(rig, action)
        paths = {curve.data_path for curve in own_curves(rig)}
        undo.enter_context(_keeping(rig, {*paths, *silenced(rig, left)}))
        if is_take(left) and action != left:
            # What the Action does not key is as it would be on leaving the take.
            switch_on(rig, left)
            own_pose(rig, rig.bodydouble.own_rest)
        yield


def _set_back(owner: Any, name: str, value: Any) -> None:
    """With no Action, Blender refuses even to set the slot to none."""
    if getattr(owner, name) != value:
        setattr(owner, name, value)


def _choose_slot(rig: Object, action: Action) -> None:
    """Keep the slot that Blender chose, or else use the only one that moves the rig's bones."""
    if _moves_bones(rig):
        return
    animation, fitting = rig.animation_data, []
    for slot in getattr(animation, "action_suitable_slots", [])[:]:
        animation.action_slot = slot
        fitting += [slot] * _moves_bones(rig)
    if not fitting:
        raise InputError(f'"{action.name}" animates none of the bones of "{rig.name}".')
    if len(fitting) > 1:
        raise InputError(
            f'"{action.name}" has several slots that fit "{rig.name}". Assign it to the character '
            "in the Action editor, and choose the slot there."
        )
    animation.action_slot = fitting[0]


def _moves_bones(rig: Object) -> bool:
    channels = filter(None, map(channel_of, own_curves(rig)))
    return any(bone in rig.pose.bones for bone, _ in channels)


@contextmanager
def _keeping(rig: Object, paths: Iterable[str]) -> Iterator[None]:
    """Put these properties back afterwards: curves also set switches, such as IK against FK."""
    saved = {path: value for path in paths if (value := _read(rig, path)) is not None}
    try:
        yield
    finally:
        for path, value in saved.items():
            if _read(rig, path) != value:
                custom = _CUSTOM_PROPERTY.fullmatch(path)
                owner, name = custom.groups() if custom else path.rpartition(".")[::2]
                setattr(rig.path_resolve(owner) if owner else rig, name, value)


def _read(rig: Object, path: str) -> Any:
    """``None`` for a curve that was made for another rig."""
    try:
        value: Any = rig.path_resolve(path)
    except ValueError:
        return None
    return value if isinstance(value, str) or not hasattr(value, "__len__") else tuple(value)
