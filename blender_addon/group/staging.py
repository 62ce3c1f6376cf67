"""Join the shots of a group's characters into one."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace

from bpy.types import Object, Scene

from ...bridge._actor import described
from ...bridge.shot import Actor, Prop, Shot
from ...rigs.errors import InputError
from ..props import ancestors
from ..staging import Role, Staging
from .members import acting, members

# In metres. Each character has the shot's z = 0 at its own floor.
_SAME_FLOOR = 0.05


def stage_group(scene: Scene, rig: Object, read: Callable[[Object], Staging]) -> Staging:
    """One shot for all who act with the rig, of whom ``read`` stages one."""
    group = acting(scene, rig)
    if rig.bodydouble.engine == "cloc" and rig in members(scene):
        _check_listed(scene)
    if len(group) == 1:
        return read(rig)
    stagings = [_read(member, read) for member in group]
    _check_floors(group, stagings)
    props, owners = _shared_props(group, stagings), _owners(group, stagings)
    roles = []
    for member, staging in zip(group, stagings, strict=True):
        is_first, warnings = member == group[0], staging.warnings
        if not is_first and not member.bodydouble.use_auto_mass:
            warnings += ("Mass was taken from the body's size: only a group's first has its own.",)
        own = replace(
            staging,
            shot=replace(staging.shot, props=props),
            movers=tuple(mover for mover in staging.movers if owners[mover.uid] == member),
            warnings=warnings,
        )
        roles.append(Role(member.session_uid, "" if is_first else member.name, own))
    try:
        shot = joined({role.actor: role.staging.shot for role in roles})
    except InputError as error:
        raise InputError(with_name(str(error), group[0])) from None
    return replace(roles[0].staging, shot=shot, roles=tuple(roles))


def joined(solos: Mapping[str, Shot]) -> Shot:
    """The inverse of `Shot.solos`, from each one-character shot by what it goes by."""
    own = [field.name for field in fields(Actor) if field.name != "name"]
    others = tuple(
        Actor(name, **{field: getattr(solo, field) for field in own})
        for name, solo in solos.items()
        if name
    )
    return replace(solos[""], others=others)


def with_name(text: str, first: Object) -> str:
    """A shot's own character has no name, but an armature has."""
    return text.replace(described(""), described(first.name))


def _check_listed(scene: Scene) -> None:
    present = members(scene)
    for entry in scene.bodydouble.group:
        if entry.rig not in present:
            who = f'"{entry.rig.name}"' if entry.rig else "A character"
            raise InputError(f"{who} was deleted, but is still in the group. Press Remove Deleted.")


def _read(member: Object, read: Callable[[Object], Staging]) -> Staging:
    try:
        return read(member)
    except InputError as error:
        raise InputError(f'For "{member.name}": {error}') from None


def _check_floors(group: list[Object], stagings: list[Staging]) -> None:
    floor = stagings[0].binding.floor
    for member, staging in zip(group, stagings, strict=True):
        if abs(staging.binding.floor - floor) > _SAME_FLOOR:
            raise InputError(
                f'"{group[0].name}" has its floor at z = {floor:.2f}, and "{member.name}" at '
                f"z = {staging.binding.floor:.2f}. A group has one floor: move one of them, or use "
                "Set Floor under Bone Map."
            )


def _shared_props(group: list[Object], stagings: list[Staging]) -> tuple[Prop, ...]:
    """What is an obstacle or movable for one of them is so for all."""
    for entry in (entry for member in group for entry in member.bodydouble.props):
        if parents := [member for member in group if member in ancestors(entry.object)]:
            raise InputError(
                f'The prop "{entry.object.name}" is a child of "{parents[0].name}", who is in the '
                "group and is avoided anyway. Remove it from Props and Obstacles."
            )
    props: dict[str, Prop] = {}
    for prop in (prop for staging in stagings for prop in staging.shot.props):
        first = props.setdefault(prop.name, prop)
        props[prop.name] = replace(
            first, mass=first.mass or prop.mass, avoid=first.avoid or prop.avoid
        )
    return tuple(props.values())


def _owners(group: list[Object], stagings: list[Staging]) -> dict[int, Object]:
    """Each object that may move gets one Action, which goes with one character's take."""
    owners: dict[int, Object] = {}
    for member, staging in zip(group, stagings, strict=True):
        for mover in staging.movers:
            owners.setdefault(mover.uid, member)
    return owners
