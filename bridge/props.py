"""Props: the solid objects of a shot."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits
from .animation import Animation
from .meshes import NO_ROWS, checked_faces, checked_points

SHAPES = ("box", "cylinder", "sphere", "mesh")

_Vector = tuple[float, float, float]
_WORLD = (-limits.MAX_DISTANCE, limits.MAX_DISTANCE)
_ANGLES = (-limits.MAX_ANGLE, limits.MAX_ANGLE)


@dataclass(frozen=True)
class Prop:
    """A solid object that the character can touch.

    Attributes:
        size: The full extent along the prop's own axes. A mesh's is set from its vertices.
        rotation: Degrees, as Blender's XYZ Euler.
        mass: Kilograms. A prop with no mass is fixed.
        vertices: A mesh's points in the prop's frame, in metres.
        avoid: Whether the character is steered round it.
        faces: A mesh's polygons, as indices into its vertices. With none, its shape is their
            convex hull. Both may be given as lists or arrays. They are kept as `Rows`, and
            polygons as triangles.
        hinge: A point in its own axes. It can then only swing about its Z axis through that.
        animation: How it moves by itself, if it has no mass.
    """

    name: str
    shape: str
    position: _Vector
    size: _Vector
    rotation: _Vector = (0.0, 0.0, 0.0)
    mass: float | None = None
    vertices: Any = NO_ROWS
    avoid: bool = False
    faces: Any = NO_ROWS
    hinge: _Vector | None = None
    animation: Animation | None = None

    def __post_init__(self) -> None:
        if not check.text(self.name, "A prop's name", limits.MAX_NAME).strip():
            raise InputError("A prop's name is empty. Give it one, so that reports can name it.")
        owner = f"prop {shown(self.name)}"
        check.choice(self.shape, f"The shape of {owner}", SHAPES)
        check.flag(self.avoid, f'The "avoid" of {owner}')
        self._check_mesh(owner)
        check.store(
            self,
            position=check.vector(self.position, f"The position of {owner}", *_WORLD),
            size=check.vector(self.size, f"The size of {owner}", limits.MIN_SIZE, limits.MAX_SIZE),
            rotation=check.vector(self.rotation, f"The rotation of {owner}", *_ANGLES),
        )
        if self.vertices:
            extent = np.maximum(np.ptp(self.vertices.bounds, axis=0), limits.MIN_SIZE)
            check.store(self, size=tuple(extent.tolist()))
        if self.hinge is not None:
            most = limits.MAX_SIZE
            check.store(self, hinge=check.vector(self.hinge, f"The hinge of {owner}", -most, most))
        if self.mass is not None:
            what = f"The mass of {owner}"
            check.store(self, mass=check.number(self.mass, what, limits.MIN_MASS, limits.MAX_MASS))
            if self.animation is not None:
                raise InputError(f"The {owner} has both a mass and an animation. Keep one.")

    def timed(self, frame: float, fps: float) -> "Prop":
        """As `as_from`, but one that has been in no shot yet stays where it is."""
        if self.animation and not self.animation.clock:
            return replace(self, animation=replace(self.animation, clock=(frame, fps)))
        return self.as_from(frame, fps)

    def as_from(self, frame: float, fps: float) -> "Prop":
        """The same prop for a shot that starts at this frame, moved to where it is then."""
        if (own := self.animation) is None or own.clock == (frame, fps):
            return self
        offset, turn = own.after((frame - own.timing[0]) / own.timing[1])
        return replace(
            self,
            position=tuple(np.clip(self.position + offset, *_WORLD)),
            rotation=tuple(np.clip(self.rotation + turn, *_ANGLES)),
            animation=replace(own, clock=(frame, fps)),
        )

    def _check_mesh(self, owner: str) -> None:
        reach, most = limits.MAX_SIZE / 2, limits.MAX_VERTICES
        vertices = checked_points(self.vertices, "vertex", owner, reach, most)
        if self.shape != "mesh" and vertices:
            raise InputError(f"The {owner} is a {self.shape}. Only a mesh takes vertices.")
        check.store(self, vertices=vertices, faces=checked_faces(self.faces, owner, vertices))
        if self.shape != "mesh" or self.faces:
            return
        points = np.asarray(vertices)
        if len(points) < 4 or np.linalg.matrix_rank(points - points[0], tol=1e-5) < 3:
            raise InputError(
                f"The {owner} has no volume. A mesh needs faces, or else 4 or more vertices, not "
                "all in one plane."
            )
