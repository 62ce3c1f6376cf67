"""A character's list of takes: add to it, go through it, and discard."""

import bpy
from bpy.types import Action, Object

from ..blender.curves import action_of
from ..properties.group import other_parts
from ..properties.take import is_take
from .playing import play, play_together


def list_take(rig: Object, action: Action) -> None:
    unlist_deleted(rig)
    rig.bodydouble.takes.add().action = action


def unlist_deleted(rig: Object) -> None:
    takes = rig.bodydouble.takes
    for index in reversed(range(len(takes))):
        if takes[index].action is None:
            takes.remove(index)


def listed(rig: Object) -> list[Action]:
    return [entry.action for entry in rig.bodydouble.takes if entry.action]


def flip(rig: Object, step: int) -> None:
    """Play the take that is this many places on in the list, going round at its ends."""
    if takes := listed(rig):
        now = action_of(rig)
        index = takes.index(now) + step if now in takes else min(step, 0)
        play_together(bpy.context.scene, rig, takes[index % len(takes)])


def original_of(take: Action | None) -> Action | None:
    """What the character played before all of the takes that led to this one."""
    seen = set()
    while is_take(take) and take not in seen:
        seen.add(take)
        take = take.bodydouble.previous
    return take


def discard(rig: Object, takes: list[Action]) -> None:
    """Discard them, and the rest of the group's parts in them, except for those with a star."""
    scene, doomed = bpy.context.scene, {rig: takes}
    for take in takes:
        for other, part in other_parts(scene, rig, take).items():
            if not any(entry.is_kept for entry in other.bodydouble.takes if entry.action == part):
                doomed.setdefault(other, []).append(part)
    is_playing = action_of(rig) in takes
    for each, parts in doomed.items():
        _discard(each, parts)
    if is_playing:
        play_together(scene, rig, action_of(rig))


def _discard(rig: Object, takes: list[Action]) -> None:
    """Take them off the list, and out of the file unless something else plays them."""
    if (now := action_of(rig)) in takes:
        order = listed(rig)
        later = order[order.index(now) :] if now in order else []
        rest = [take for take in later + order[::-1] if take not in takes]
        play(rig, rest[0] if rest else original_of(now))
    entries = rig.bodydouble.takes
    for index in reversed(range(len(entries))):
        if entries[index].action is None or entries[index].action in takes:
            entries.remove(index)
    if rig.bodydouble.fallen in takes:
        rig.bodydouble.fallen = None
    for take in takes:
        if take in _in_use(rig) or take.library:
            continue
        parts = {part.action for part in take.bodydouble.props}
        for other in bpy.data.actions:
            if other != take and not other.library:
                parts -= {part.action for part in other.bodydouble.props}
                if other.bodydouble.previous == take:
                    other.bodydouble.previous = take.bodydouble.previous
        bpy.data.batch_remove([take, *(parts - _in_use(rig) - {None})])


def _in_use(rig: Object) -> set[Action]:
    """What any object plays, and what other characters have in their lists."""
    found = set()
    for item in bpy.data.objects:
        if animation := item.animation_data:
            found.add(animation.action)
            found |= {strip.action for track in animation.nla_tracks for strip in track.strips}
        if item != rig and item.type == "ARMATURE":
            found |= set(listed(item))
    return found
