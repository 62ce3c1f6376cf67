"""Keep a character and its props in step with the Action that the character plays.

A take keys every bone, and may key props. What an object had of its own is stored before a take
covers it, and comes back when the take is left.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, cast

import bpy
from bpy.types import Action, Object, Scene

from ..blender.curves import action_of, add_strip, assign, channel_of, curves_in, slot_of, switch_to
from ..blender.overrides import try_remove
from ..blender.pose import Values, constraints_of, read_values, write_values
from ..properties.group import other_parts
from ..properties.take import is_adjustment, is_take, take_under

_paused: list[None] = []
_UNDER = "Take under the Layer"


@dataclass(frozen=True)
class Rest:
    """What an object has besides its Action: its slot in that, and its own or its bones' values."""

    slot: str
    values: Values
    bones: dict[str, Values]


def read_rest(item: Object) -> Rest:
    if item.pose:
        return Rest(slot_of(item), {}, {bone.name: read_values(bone) for bone in item.pose.bones})
    return Rest(slot_of(item), read_values(item), {})


def put_back(item: Object, action: Action | None, rest: Rest) -> None:
    assign(item, action, rest.slot)
    _write(item, rest)


def keep_own(item: Object) -> None:
    item.bodydouble.own_action = None if item.pose else action_of(item)
    item.bodydouble.own_rest = json.dumps(asdict(read_rest(item)))


def plays_a_take(prop: Object) -> bool:
    action = action_of(prop)
    return action is not None and action.bodydouble.is_prop


def release(prop: Object) -> None:
    """Give a prop back the Action and the place that it had before any take."""
    if plays_a_take(prop) and prop.bodydouble.own_rest:
        switch_on(prop, action_of(prop))
        put_back(prop, prop.bodydouble.own_action, Rest(**json.loads(prop.bodydouble.own_rest)))
        prop.update_tag(refresh={"TIME"})


def moved_props(rig: Object) -> list[Object]:
    """The objects that now play their part of the rig's take."""
    return _cast(take_under(action_of(rig)))


@contextmanager
def unfollowed() -> Iterator[None]:
    """Give a rig other Actions for a while, with no effect on its props or its own pose."""
    _paused.append(None)
    try:
        yield
    finally:
        _paused.pop()


def silenced(rig: Object, take: Action | None) -> list[str]:
    """The switches of the rig's constraints that the take keys off."""
    paths = set(json.loads(take.bodydouble.silenced or "[]")) if take else ()
    found = (each.path_from_id("enabled") for each in (constraints_of(rig) if paths else ()))
    return [path for path in found if path in paths]


def switch_on(rig: Object, left: Action | None) -> None:
    """Constraints stay as the take that was left had them last, which may be off."""
    for path in silenced(rig, left):
        rig.path_resolve(path.removesuffix(".enabled")).enabled = True


def own_pose(rig: Object, kept: str) -> None:
    """Put back what `keep_own` stored."""
    if kept:
        _write(rig, Rest(**json.loads(kept)))
        rig.update_tag(refresh={"TIME"})


def keep_home(rig: Object, bone: str) -> None:
    """Have the rig's take remember the values of a root that it is about to key, which other takes
    leave alone. The object itself is ``""``."""
    stored = action_of(rig).bodydouble
    own = read_values(rig.pose.bones[bone] if bone else rig)
    stored.home = json.dumps({bone: own} | json.loads(stored.home or "{}"))


def go_home(rig: Object, left: Action | None) -> None:
    """A root stays wherever the take that was left had carried it."""
    if left and left.bodydouble.home:
        kept = json.loads(left.bodydouble.home)
        _write(rig, Rest("", kept.pop("", {}), kept))
        rig.update_tag(refresh={"TIME"})


def follow(rig: Object) -> None:
    """Catch up if the rig has been given another Action. Call it before that is evaluated."""
    settings, action = rig.bodydouble, action_of(rig)
    left, take = settings.followed, take_under(action)
    if rig.library or _paused:
        return
    _follow_adjustment(rig, action)
    if take == left:
        return
    settings.followed = take
    for prop in _cast(left):
        release(prop)
        if part := _part_for_another(prop, rig):
            assign(prop, part.action, part.slot)
    switch_on(rig, left)
    go_home(rig, left)
    if take is None:
        own_pose(rig, settings.own_rest)
        return
    if left is None:
        keep_own(rig)
    elif settings.own_rest:
        _rest_unkeyed(rig, left, Rest(**json.loads(settings.own_rest)))
    if settings.fallen and take not in (settings.fallen, settings.fallen.bodydouble.previous):
        settings.fallen = None
    for part in take.bodydouble.props:
        if part.object and part.action:
            if not plays_a_take(part.object):
                keep_own(part.object)
            assign(part.object, part.action, part.slot)


def _follow_adjustment(rig: Object, action: Action | None) -> None:
    """While the rig has an adjustment layer, its take plays under that from a track of its own."""
    if (animation := rig.animation_data) is None or animation.use_tweak_mode:
        return
    under, track = (
        take_under(action) if is_adjustment(action) else None,
        animation.nla_tracks.get(_UNDER),
    )
    if track and [strip.action for strip in track.strips] != [under]:
        animation.action_blend_type = "REPLACE"
        if any(
            is_adjustment(strip.action) for each in animation.nla_tracks for strip in each.strips
        ):
            # The animator has pushed the layer down, so the tracks are theirs now.
            track.name = "Take"
        else:
            animation.nla_tracks.remove(track)
        track = None
    if under and not track:
        add_strip(rig, under, action.bodydouble.slot_under).name = _UNDER
        animation.action_blend_type = "COMBINE"


def _rest_unkeyed(rig: Object, left: Action, own: Rest) -> None:
    """Bones that only the take that was left has keys on would stay as that had them last."""
    for bone, name in filter(None, {*map(channel_of, curves_in(left))}):
        if bone in rig.pose.bones and name in own.bones.get(bone, ()):
            setattr(rig.pose.bones[bone], name, own.bones[bone][name])
    rig.update_tag(refresh={"TIME"})


def play(rig: Object, action: Action | None, slot: str = "") -> None:
    switch_to(rig, action, slot or slot_of(rig))
    follow(rig)


def play_together(scene: Scene, rig: Object, action: Action | None) -> None:
    """Play it, and if it is a group's take, have the others play their parts in it."""
    for each, part in {rig: action, **other_parts(scene, rig, action)}.items():
        play(each, part)


def demote(rig: Object) -> None:
    """Make the rig's take an ordinary Action, and leave the rig's pose as it is."""
    for prop in moved_props(rig):
        release(prop)
    rig.bodydouble.followed = None
    if rig.bodydouble.active_take >= 0:
        try_remove(rig.bodydouble.takes, rig.bodydouble.active_take)
    action_of(rig).property_unset("bodydouble")


def _part_for_another(prop: Object, rig: Object) -> Any:
    """The prop's part in the take that another character plays, if it has one."""
    for other in bpy.data.objects:
        if other.type == "ARMATURE" and other != rig and is_take(take := action_of(other)):
            parts = take.bodydouble.props if take == other.bodydouble.followed else ()
            if found := [part for part in parts if part.object == prop and part.action]:
                return found[0]
    return None


def _cast(take: Action | None) -> list[Object]:
    parts = take.bodydouble.props if take else ()
    return [
        part.object
        for part in parts
        if part.object and part.action and action_of(part.object) == part.action
    ]


def _write(item: Object, rest: Rest) -> None:
    write_values(item, rest.values)
    for name, values in rest.bones.items():
        if name in item.pose.bones:
            write_values(item.pose.bones[name], values)


@contextmanager
def scratch(rig: Object, source: Action | None = None) -> Iterator[None]:
    """Let the rig play a copy of its Action or another, to be changed and then thrown away."""
    restore, copy = restorer([rig]), cast(Action, (source or action_of(rig)).copy())
    with unfollowed():
        assign(rig, copy, slot_of(rig))
        try:
            yield
        finally:
            restore()
            bpy.data.actions.remove(copy)


def restorer(items: list[Object]) -> Callable[[], None]:
    """A function that gives the objects back their present Actions, values and constraints."""
    saved = [(item, action_of(item), read_rest(item), read_values(item)) for item in items]
    states = [(each, each.enabled) for item in items for each in constraints_of(item)]

    def restore() -> None:
        # Blender evaluates a newly assigned Action over changes that are not keyed yet.
        for _ in range(2):
            for item, action, rest, values in saved:
                put_back(item, action, rest)
                write_values(item, values)
            for constraint, enabled in states:
                if constraint.enabled != enabled:
                    constraint.enabled = enabled
            bpy.context.view_layer.update()

    return restore
