"""Gather what steers a live job into revisions of its shot: each character, and the obstacles."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bpy.types import Object

from ...bridge.shot import Prop, Shot
from ..group.staging import joined
from ..properties import in_scene
from ..props import read_prop
from .steering import REVISION_SECONDS, Steering


@dataclass
class Director:
    """It holds no Blender data.

    Attributes:
        steerings: By what each character goes by in the shot.
        props: By their names, each where it was last seen.
        seen: The world matrix that each obstacle had then.
        sent: The characters' shots and the props that the last revision was made of.
    """

    steerings: dict[str, Steering]
    props: dict[str, Prop]
    floor: float
    seen: dict[str, object] = field(default_factory=dict)
    looked: float = -math.inf
    sent: tuple[object, ...] = ()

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
        self.sent = parts
        return replace(joined(solos), props=tuple(self.props.values()))

    def _follow_obstacles(self, rig: Object) -> None:
        """A movable one is the simulation's to move."""
        scene = rig.users_scene[0]
        for entry in rig.bodydouble.props:
            prop = self.props.get(entry.object.name) if in_scene(entry.object, scene) else None
            if prop is None or not prop.avoid or prop.mass is not None:
                continue
            matrix = entry.object.matrix_world.copy()
            if self.seen.setdefault(prop.name, matrix) != matrix:
                moved = read_prop(scene, rig, entry, self.floor)
                self.seen[prop.name] = matrix
                self.props[prop.name] = replace(moved, mass=None, avoid=True)
