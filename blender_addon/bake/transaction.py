"""Bake a request's takes to new Actions: for all who act in them and their props, or for none."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import cast

import bpy
from bpy.types import Action, Object, Scene

from ...bridge.take import Take
from ..blender.curves import action_of, assign_copy, slot_of
from ..blender.pose import write_pose
from ..blender.scene import find_object
from ..properties.take import guard_pointers
from ..read.role import Role
from ..takes.listing import draft_digest, list_take
from ..takes.names import with_name
from ..takes.playing import follow, moved_props, play, restorer, unfollowed
from .check import check_played
from .props import bake_props, present_props
from .request import Request, Writer


def bake(scene: Scene, request: Request, takes: Mapping[int, Take]) -> None:
    """Bake each take on the animation that the rigs have now, and play the first that stood.

    A take in which anyone fell is kept, but played by no one. Raises `InputError` if Blender
    would play something else than a take. After any error the scene is as it was.

    Args:
        takes: By their seeds.
    """
    roles = {cast(Object, find_object(role.rig_uid)): role for role in request.roles}
    for rig in roles:
        follow(rig)
    props = [item for role in request.roles for item in present_props(role).values()]
    earlier, restore, baked = set(bpy.data.actions), restorer([*roles, *props]), []
    with unfollowed():
        try:
            for seed, take in takes.items():
                parts = _bake_take(scene, roles, request.writer, take, seed)
                baked.append((request.writer.is_draft and take.fell, parts))
                restore()
        except Exception:
            restore()
            bpy.data.batch_remove(set(bpy.data.actions) - earlier)
            raise
    standing = next((parts for fell, parts in baked if not fell), None)
    for item in (*roles, *props):
        if (action := action_of(item)) and not action.library:
            action.use_fake_user = True
    for rig in roles:
        for _, parts in baked:
            list_take(rig, parts[rig][0])
        rig.bodydouble.fallen = None if standing else baked[-1][1][rig][0]
    for rig, (action, slot) in (standing or {}).items():
        if retiming := roles[rig].retiming:
            retiming.move_panel(rig)
        play(rig, action, slot)
        rig.update_tag(refresh={"TIME"})


def _bake_take(
    scene: Scene, roles: Mapping[Object, Role], writer: Writer, take: Take, seed: int
) -> dict[Object, tuple[Action, str]]:
    """Leave every rig and prop playing its part. Gives each rig's Action and its slot in that."""
    parts, stamp = {}, uuid.uuid4().hex * (len(roles) > 1)
    for rig, role in roles.items():
        role, own = replace(role, shot=replace(role.shot, seed=seed)), _part(take, role, roles)
        earlier, moved = action_of(rig), moved_props(rig)
        # Rotations go on from the bones' current values, which must be those before the shot.
        write_pose(rig, role.before.poses[-1])
        action = assign_copy(rig, role.name + " (fell)" * own.report.fell)
        guard_pointers(action)
        action.bodydouble.previous, action.bodydouble.together = earlier, stamp
        action.bodydouble.footing, action.bodydouble.cycle_speed = "", 0
        props = bake_props(action, role, own, moved)
        check_played(scene, rig, role, writer.write(rig, role, own), props)
        action.bodydouble.draft = draft_digest(action) if writer.is_draft else ""
        parts[rig] = action, slot_of(rig)
    return parts


def _part(take: Take, role: Role, rigs: Iterable[Object]) -> Take:
    """With all the props' motion, and the seed that the panel needs to make it again."""
    own, first = take.by_name[role.actor], next(iter(rigs))
    report = replace(own.report, warnings=own.report.warnings + role.warnings)
    if take.others:
        report = replace(
            report,
            seed=take.report.seed,
            warnings=tuple(with_name(text, first) for text in report.warnings),
            spans=tuple(replace(span, text=with_name(span.text, first)) for span in report.spans),
        )
    return Take(own.motion, report, take.props, hands=own.hands)
