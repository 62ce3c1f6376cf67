"""What Go Live sends, and the revisions that steer it while it runs."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bpy.types import Object, Scene

from ...bridge.shot import Actor, Prop, Shot
from ..bake.request import Request
from ..blender.scene import in_scene, scene_fps
from ..read.later import resume_frame
from ..read.meshes import own_mesh
from ..read.props import mesh_prop, read_prop
from ..read.role import Role, read_planned, read_role
from ..read.sets import set_objects
from ..read.shot import read_settings, reading
from .group import group_shot, request_group
from .steering import REVISION_SECONDS, LiveSteering, begin_steering

_LONGEST_SECONDS = 120


def request_live(scene: Scene, rig: Object) -> Request:
    """A shot from the current frame on, with the props and pushes but nothing that steers."""
    return request_group(scene, rig, lambda member: _read(scene, member), is_live=True)


def _read(scene: Scene, rig: Object) -> Role:
    first = scene.frame_current
    frames = first, first + round(_LONGEST_SECONDS * scene_fps(scene)) - 1
    # Under Final, a fall would spoil all the rest of a performance.
    physics = "preview" if rig.bodydouble.physics == "final" else rig.bodydouble.physics
    with reading(scene, rig):
        role = read_planned(
            scene, rig, read_settings(scene, rig, frames, physics=physics), clip=True
        )
    return replace(role, shot=replace(role.shot, targets=(), paths=(), velocities=()))


@dataclass
class LiveShot:
    """It holds no Blender data.

    Attributes:
        steerings: By what each character goes by in the shot.
        props: By their names, each where it was last seen.
        partners: Only the first revision, which starts the take, has all of their animation.
        seen: The world matrix that each obstacle had then.
        sent: The characters' shots and the props that the last revision was made of.
    """

    steerings: dict[str, LiveSteering]
    props: dict[str, Prop]
    floor: float
    partners: list[Actor]
    seen: dict[str, object] = field(default_factory=dict)
    looked: float = -math.inf
    sent: tuple[object, ...] = ()

    @staticmethod
    def begin(request: Request, rigs: Mapping[str, Object]) -> "LiveShot":
        steerings = {
            r.actor: begin_steering(rigs[r.actor], r.shot, r.binding.floor) for r in request.roles
        }
        props = {prop.name: prop for prop in request.shot.props}
        partners = [actor for actor in request.shot.others if actor.animation]
        return LiveShot(steerings, props, request.roles[0].binding.floor, partners)

    def performed(
        self, scene: Scene, request: Request, rigs: Mapping[str, Object], count: int
    ) -> Request:
        """The request for a performance that ended after this many frames."""
        first, roles = request.shot.frames[0], []
        for role in request.roles:
            rig, shot = rigs[role.actor], self.steerings[role.actor].shot
            shot = shot.within(range(first, first + count))
            with reading(scene, rig):
                resume = resume_frame(scene, rig, role.binding, shot.frames[1], first)
                ended = read_role(scene, rig, role.binding, shot, resume)
            roles.append(replace(ended, actor=role.actor, props=role.props, warnings=role.warnings))
        return replace(request, roles=tuple(roles))

    def revision(self, rigs: Mapping[str, Object]) -> Shot | None:
        """The shot as the scene has it now, unless that was the last one too."""
        for actor, steering in self.steerings.items():
            steering.revise(rigs[actor])
        if time.monotonic() >= self.looked + REVISION_SECONDS:
            self.looked = time.monotonic()
            for rig in rigs.values():
                self._follow_obstacles(rig)
        solos = {actor: steering.shot for actor, steering in self.steerings.items()}
        parts = (*solos.values(), *self.props.values())
        if parts == self.sent:
            return None
        shot, props = group_shot(solos), tuple(self.props.values())
        shot = replace(shot, props=props, others=(*shot.others, *self.partners))
        self.sent = parts
        self.partners = [
            replace(p, animation=p.animation and p.animation[:1]) for p in self.partners
        ]
        return shot

    def _follow_obstacles(self, rig: Object) -> None:
        """A movable one is the simulation's to move."""
        scene = rig.users_scene[0]
        listed = {e.object: e for e in rig.bodydouble.props if in_scene(e.object, scene)}
        for item in (*listed, *set_objects(scene, rig)):
            prop = self.props.get(item.name)
            if prop is None or prop.mass is not None or prop.animation:
                continue
            matrix = item.matrix_world.copy()
            if self.seen.setdefault(prop.name, matrix) != matrix:
                if item in listed:
                    moved = read_prop(scene, rig, listed[item], self.floor)
                else:
                    moved = mesh_prop(item, prop.name, *own_mesh(item), self.floor)
                self.seen[prop.name] = matrix
                self.props[prop.name] = replace(moved, mass=None, avoid=prop.avoid)
