"""A character's list of takes: add to it, go through it, and discard."""

import hashlib

import bpy
from bpy.types import Action, Object

from ..blender.curves import action_of, fingerprint
from ..blender.overrides import try_remove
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
            try_remove(takes, index)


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


def draft_digest(take: Action) -> str:
    """It changes when the take or a prop's part in it is edited, renamed or made an asset."""
    actions = filter(None, [take, *(part.action for part in take.bodydouble.props)])
    states = [(a.name, fingerprint(a), bool(a.asset_data), len(a.pose_markers)) for a in actions]
    return hashlib.sha256(repr(states).encode()).hexdigest()


def is_spare(rig: Object, take: Action) -> bool:
    """Whether it is a draft that has no star, has not been edited, and that nothing uses."""
    if _is_starred(rig, take) or _is_used(rig, take):
        return False
    return take.bodydouble.draft == draft_digest(take)


def discard(rig: Object, takes: list[Action]) -> None:
    """Discard them, and the rest of the group's parts in them, unless those were worked on."""
    scene, doomed = bpy.context.scene, {rig: takes}
    for take in takes:
        for other, part in other_parts(scene, rig, take).items():
            if not _is_starred(other, part) and part.bodydouble.draft == draft_digest(part):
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
            try_remove(entries, index)
    if rig.bodydouble.fallen in takes:
        rig.bodydouble.fallen = None
    for take in takes:
        if take.library or _is_used(rig, take):
            continue
        parts = {part.action for part in take.bodydouble.props if part.action}
        for other in bpy.data.actions:
            if other.bodydouble.previous == take:
                other.bodydouble.previous = take.bodydouble.previous
        bpy.data.actions.remove(take)
        bpy.data.batch_remove([part for part in parts if part.users == part.use_fake_user])


def _is_starred(rig: Object, take: Action) -> bool:
    return any(entry.is_kept for entry in rig.bodydouble.takes if entry.action == take)


def _is_used(rig: Object, take: Action) -> bool:
    """By anything but the rig's own records: an object, a strip, a constraint, another list."""
    records = [*listed(rig), rig.bodydouble.fallen, rig.bodydouble.followed]
    records += [other.bodydouble.previous for other in bpy.data.actions]
    return take.users > take.use_fake_user + records.count(take)
