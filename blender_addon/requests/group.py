"""Join the shots of a group's characters into one."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace

from bpy.types import Object, Scene

from ...bridge.shot import Actor, Prop, Shot
from ...rigs.errors import InputError
from ..bake.request import Request
from ..bake.splice import SpliceWriter
from ..blender.scene import ancestors
from ..properties.group import acting, members
from ..properties.shot import engine_of
from ..read.role import Role
from ..takes.names import with_name

# In metres. Each character has the shot's z = 0 at its own floor.
_SAME_FLOOR = 0.05


def request_group(scene: Scene, rig: Object, read: Callable[[Object], Role]) -> Request:
    """One shot for all who act with the rig, of whom ``read`` reads one."""
    group = acting(scene, rig)
    if engine_of(rig).acts_groups and rig in members(scene):
        _check_listed(scene)
    if len(group) == 1:
        return Request.solo(read(rig), SpliceWriter())
    solos = [_read(member, read) for member in group]
    _check_floors(group, solos)
    props, roles = _shared_props(group, solos), list[Role]()
    for member, role in zip(group, solos, strict=True):
        warnings = role.warnings
        if roles and not member.bodydouble.use_auto_mass:
            warnings += ("Mass was taken from the body's size: only a group's first has its own.",)
        # Each object that may move gets one Action, which goes with one character's take.
        taken = {moving.uid for other in roles for moving in other.props}
        own = tuple(moving for moving in role.props if moving.uid not in taken)
        actor, shot = member.name if roles else "", replace(role.shot, props=props)
        roles.append(replace(role, actor=actor, shot=shot, props=own, warnings=warnings))
    try:
        shot = group_shot({role.actor: role.shot for role in roles})
    except InputError as error:
        raise InputError(with_name(str(error), group[0])) from None
    return Request(shot, tuple(roles), SpliceWriter())


def group_shot(solos: Mapping[str, Shot]) -> Shot:
    """The inverse of `Shot.solos`, from each one-character shot by what it goes by."""
    own = [field.name for field in fields(Actor) if field.name not in ("name", "animation")]
    others = tuple(
        Actor(name, **{field: getattr(solo, field) for field in own})
        for name, solo in solos.items()
        if name
    )
    return replace(solos[""], others=others)


def _check_listed(scene: Scene) -> None:
    present = members(scene)
    for entry in scene.bodydouble.group:
        if entry.rig not in present:
            who = f'"{entry.rig.name}"' if entry.rig else "A character"
            raise InputError(f"{who} was deleted, but is still in the group. Press Remove Deleted.")


def _read(member: Object, read: Callable[[Object], Role]) -> Role:
    try:
        return read(member)
    except InputError as error:
        raise InputError(f'For "{member.name}": {error}') from None


def _check_floors(group: list[Object], roles: list[Role]) -> None:
    floor = roles[0].binding.floor
    for member, role in zip(group, roles, strict=True):
        if abs(role.binding.floor - floor) > _SAME_FLOOR:
            raise InputError(
                f'"{group[0].name}" has its floor at z = {floor:.2f}, and "{member.name}" at '
                f"z = {role.binding.floor:.2f}. A group has one floor: move one of them, or use "
                "Set Floor under Bone Map."
            )


def _shared_props(group: list[Object], roles: list[Role]) -> tuple[Prop, ...]:
    """What is an obstacle or movable for one of them is so for all."""
    for entry in (entry for member in group for entry in member.bodydouble.props):
        if parents := [member for member in group if member in ancestors(entry.object)]:
            raise InputError(
                f'The prop "{entry.object.name}" is a child of "{parents[0].name}", who is in the '
                "group and is avoided anyway. Remove it from Props and Obstacles."
            )
    props: dict[str, Prop] = {}
    for prop in (prop for role in roles for prop in role.shot.props):
        first = props.setdefault(prop.name, prop)
        props[prop.name] = replace(
            first, mass=first.mass or prop.mass, avoid=first.avoid or prop.avoid
        )
    return tuple(props.values())
