"""Read what the scene asks of the character, besides keys. Reading may change the frame."""

import math
from dataclasses import replace
from typing import Any, TypeVar, cast

from bpy.types import Object, Scene

from ...bridge.directions import HANDLING, PAIRED, Limp, Push, Task
from ...bridge.hand_shapes import HandShape
from ...bridge.shot import Beat, Shot
from ...rigs.errors import InputError
from ..blender.scene import in_scene
from ..blender.units import place_of
from ..properties.group import group_of
from ..properties.parts import listed_parts
from ..properties.shot import engine_of
from ..rigging.binding import Binding
from .handling import hinged, read_handling, read_holding
from .looks import read_looks
from .paths import read_paths, read_velocities
from .sets import read_props
from .targets import read_targets

_Range = TypeVar("_Range", Limp, HandShape)


def with_directions(scene: Scene, rig: Object, shot: Shot, binding: Binding, clip: bool) -> Shot:
    """The shot with the rig's props, targets, pushes, paths and looks.

    Args:
        clip: Leave out what is meant for other frames, in place of refusing it.
    """
    settings, floor = rig.bodydouble, binding.floor
    frames = range(shot.frames[0], shot.frames[1] + 1)
    spanned = range(frames[0] - (shot.motion is None), frames.stop)
    props = tuple(hinged(rig, prop) for prop in read_props(scene, rig, floor, spanned))
    targets = [
        target
        for entry in settings.targets
        for target in read_targets(scene, entry, floor)
        if target.frame in frames or (target.frame == entry.frame and not clip)
    ]
    pushes = [
        read_push(scene, each) for each in settings.pushes if each.frame in frames or not clip
    ]
    shot = replace(shot, props=props, targets=tuple(targets), pushes=tuple(pushes))
    holding = read_holding(rig, shot)
    if shot.motion is not None:
        return shot
    tasks = [read_task(scene, _entry_of(rig, beat), floor) for beat in shot.beats]
    return replace(
        shot,
        beats=tuple(replace(beat, task=task) for beat, task in zip(shot.beats, tasks, strict=True)),
        holding=holding,
        paths=tuple(read_paths(scene, rig, frames, floor)),
        velocities=tuple(read_velocities(scene, rig, frames)),
        looks=tuple(read_looks(scene, rig, frames, floor)) if engine_of(rig).has_beats else (),
    )


def listed_beats(rig: Object, frames: tuple[float, float] = (-math.inf, math.inf)) -> list[Beat]:
    """What there is of them on these frames. `with_directions` adds their tasks."""
    beats = [read_beat(entry) for entry in rig.bodydouble.beats]
    parts = ((max(b.frames[0], frames[0]), min(b.frames[1], frames[1]), b) for b in beats)
    return [replace(b, frames=(int(first), int(last))) for first, last, b in parts if first <= last]


def read_beat(entry: Any) -> Beat:
    """One of the panel's beats, without its task."""
    return Beat(
        entry.text,
        (entry.frame_start, entry.frame_end),
        parts=listed_parts(entry.parts),
        count=entry.count or None,
        speed=round(entry.speed, 4),
        size=round(entry.size, 4),
        limp=round(entry.limp, 4),
    )


def _entry_of(rig: Object, beat: Beat) -> Any:
    """The panel's beat, of which this may be a part, or a start that came early."""
    return next(
        entry
        for entry in rig.bodydouble.beats
        if (entry.text, listed_parts(entry.parts)) == (beat.text, beat.parts)
        and entry.frame_start <= beat.frames[1] <= entry.frame_end
    )


def read_task(scene: Scene, beat: Any, floor: float) -> Task | None:
    if beat.task == "none":
        return None
    if beat.task in PAIRED:
        return Task(beat.task, character=_other(scene, beat).name)
    if beat.task == "get_up":
        return Task("get_up")
    needed, item = ("an empty", beat.empty) if beat.task == "reach" else ("a prop", beat.prop)
    if not in_scene(item, scene):
        raise InputError(
            f'The {beat.task} task of the beat "{beat.text}" needs {needed}. Pick one.'
        )
    if beat.task == "reach":
        scene.frame_set(beat.frame_end)
        x, y, z = place_of(item)
        return Task("reach", position=(x, y), floor=z - floor)
    if beat.task in HANDLING:
        taker = _other(scene, beat).name if beat.task == "hand_over" else None
        return read_handling(scene, beat, floor, taker)
    return Task(beat.task, prop=item.name, joint=beat.joint if beat.task == "strike" else None)


def _other(scene: Scene, beat: Any) -> Object:
    if not in_scene(beat.character, scene):
        raise InputError(f'The beat "{beat.text}" needs another character. Pick one.')
    if beat.character not in group_of(scene, beat.id_data):
        raise InputError(
            f'The beat "{beat.text}" is done with "{beat.character.name}", and the two are not in '
            "the group. Select both, and press Group Selected."
        )
    return cast(Object, beat.character)


def read_push(scene: Scene, push: Any) -> Push:
    if not in_scene(push.empty, scene):
        raise InputError(
            f"The empty of the push on frame {push.frame} was deleted. "
            "Pick another for it, or remove the push from the list."
        )
    scene.frame_set(push.frame)
    direction = push.empty.matrix_world.col[2].xyz.normalized()
    return Push(push.joint, push.frame, tuple(direction * push.newtons), push.seconds)


def limp_ranges(rig: Object, frames: range) -> tuple[Limp, ...]:
    """The part of each range that is in the shot."""
    listed = [
        Limp(
            (each.frame_start, each.frame_end),
            round(each.amount, 4),
            round(each.seconds, 4),
            listed_parts(each.parts),
            each.protect,
        )
        for each in rig.bodydouble.limps
    ]
    return _cut_to(frames, listed)


def hand_shapes(rig: Object, frames: range) -> tuple[HandShape, ...]:
    """The part of each shape that is in the shot."""
    entries = rig.bodydouble.hand_shapes if rig.bodydouble.use_fingers else ()
    listed = [HandShape((e.frame_start, e.frame_end), e.shape, e.hand) for e in entries]
    return _cut_to(frames, listed)


def _cut_to(frames: range, listed: list[_Range]) -> tuple[_Range, ...]:
    parts = ((max(e.frames[0], frames[0]), min(e.frames[1], frames[-1]), e) for e in listed)
    return tuple(replace(e, frames=(first, last)) for first, last, e in parts if first <= last)


def assist_ranges(rig: Object, frames: range) -> tuple[tuple[int, int], ...]:
    """The part of each range that is in the shot. One that runs backwards is left to be refused."""
    return tuple(
        (start, end) if end < start else (max(start, frames[0]), min(end, frames[-1]))
        for start, end in ((entry.frame_start, entry.frame_end) for entry in rig.bodydouble.assists)
        if end < start or (start <= frames[-1] and end >= frames[0])
    )
