"""Join the shots of a group's characters into one, with those who are not moved as partners."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import TypeVar

from bpy.types import Object, Scene

from ...bridge.directions import Task
from ...bridge.shot import Actor, Prop, Shot, Target
from ...rigs.errors import InputError
from ..bake.request import Request
from ..bake.splice import SpliceWriter
from ..blender.scene import ancestors, evaluating, visiting_frames
from ..properties.group import acting, group_of, members
from ..read.role import Role
from ..rigging.binding import bind, read_motion
from ..rigging.stance import measured_from
from ..takes.names import with_name

# In metres. A character has the shot's z = 0 at its own floor if that is so near to the shot's.
_SAME_FLOOR = 0.05

_T = TypeVar("_T")
_Named = TypeVar("_Named", Task, Target)


def request_group(
    scene: Scene, rig: Object, read: Callable[[Object], Role], is_live: bool = False
) -> Request:
    """One shot for all who act with the rig, of whom ``read`` reads one."""
    group = acting(scene, rig)
    if rig in members(scene):
        _check_listed(scene)
    request = _joined(group, read, is_live) if group[1:] else None
    request = request or Request.solo(read(group[0]), SpliceWriter())
    return among_others(scene, request, group, is_live)


def among_others(
    scene: Scene, request: Request, moved: Sequence[Object], is_live: bool = False
) -> Request:
    """With the rest of the group as partners, as they play now.

    Args:
        moved: The rigs of its roles.
        is_live: Its shot is then far longer than the scene, beyond whose end a partner stands.
    """
    shot, floor = request.shot, request.roles[0].binding.floor
    others = (each for each in group_of(scene, moved[0]) if each not in moved)
    first, last = shot.frames
    frames = first, max(min(last, scene.frame_end), first) if is_live else last
    if not (partners := [_read(each, partial(_partner, scene, frames, floor)) for each in others]):
        return request
    with _naming(moved[0]):
        return replace(request, shot=replace(shot, others=(*shot.others, *partners)))


def _partner(scene: Scene, frames: tuple[int, int], floor: float, rig: Object) -> Actor:
    with evaluating(scene, [rig]), visiting_frames(scene):
        scene.frame_set(frames[0])
        binding = bind(rig)
        motion = read_motion(scene, rig, binding, frames)
    return Actor(rig.name, binding.skeleton, animation=motion.moved((0, 0, binding.floor - floor)))


def _joined(group: list[Object], read: Callable[[Object], Role], is_live: bool) -> Request:
    solos = _on_one_floor(group, read)
    props, roles = _shared_props(group, solos), list[Role]()
    for member, role in zip(group, solos, strict=True):
        warnings = role.warnings
        if roles and not member.bodydouble.use_auto_mass:
            warnings += ("Mass was taken from the body's size: only a group's first has its own.",)
        # Each object that may move gets one Action, which goes with one character's take.
        taken = {moving.uid for other in roles for moving in other.props}
        own = tuple(moving for moving in role.props if moving.uid not in taken)
        actor, shot = member.name if roles else "", replace(role.shot, props=props)
        shot = _by_actors(shot, group, is_live)
        roles.append(replace(role, actor=actor, shot=shot, props=own, warnings=warnings))
    with _naming(group[0]):
        shot = group_shot({role.actor: role.shot for role in roles})
    return Request(shot, tuple(roles), SpliceWriter())


def _by_actors(shot: Shot, group: list[Object], is_live: bool) -> Shot:
    """With each of the group under the name that the shot has for it.

    A look at one of them is at where the take will have it, which no live take knows.
    """
    names = {member.name: member.name for member in group[1:]} | {group[0].name: ""}

    def named(entry: _Named) -> _Named:
        return replace(entry, character=names.get(entry.character or "", entry.character))

    return replace(
        shot,
        beats=tuple(replace(b, task=b.task and named(b.task)) for b in shot.beats),
        targets=tuple(map(named, shot.targets)),
        looks=tuple(
            replace(look, positions=(), character=names[look.name])
            if look.name in names and not is_live
            else look
            for look in shot.looks
        ),
    )


@contextmanager
def _naming(first: Object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(with_name(str(error), first)) from None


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


def _read(member: Object, read: Callable[[Object], _T]) -> _T:
    try:
        return read(member)
    except InputError as error:
        raise InputError(f'For "{member.name}": {error}') from None


def _on_one_floor(group: list[Object], read: Callable[[Object], Role]) -> list[Role]:
    """A shot has one endless floor: that of theirs which is nearest to the world's own."""
    roles = [_read(member, read) for member in group]
    floor = min((role.binding.floor for role in roles), key=abs)
    for at, member in enumerate(group):
        if abs(roles[at].binding.floor - floor) > _SAME_FLOOR:
            with measured_from(member, floor):
                roles[at] = _read(member, read)
    return roles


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
            # Whoever lists it with no mass has read the last take's motion as its animation.
            prop if prop.mass and not first.mass else first,
            avoid=first.avoid or prop.avoid,
            hinge=first.hinge or prop.hinge,
        )
    return tuple(props.values())
