"""Props: the solid objects of a shot."""

from dataclasses import dataclass

import numpy as np

from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits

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
        vertices: A mesh's points in the prop's frame, in metres. Its shape is their convex hull.
        avoid: Whether the character is steered round it.
    """

    name: str
    shape: str
    position: _Vector
    size: _Vector
    rotation: _Vector = (0.0, 0.0, 0.0)
    mass: float | None = None
    vertices: tuple[_Vector, ...] = ()
    avoid: bool = False

    def __post_init__(self) -> None:
        if not check.text(self.name, "A prop's name", limits.MAX_NAME).strip():
            raise InputError("A prop's name is empty. Give it one, so that reports can name it.")
        owner = f"prop {shown(self.name)}"
        check.choice(self.shape, f"The shape of {owner}", SHAPES)
        check.flag(self.avoid, f'The "avoid" of {owner}')
        check.store(
            self,
            vertices=self._checked_vertices(owner),
            position=check.vector(self.position, f"The position of {owner}", *_WORLD),
            size=check.vector(self.size, f"The size of {owner}", limits.MIN_SIZE, limits.MAX_SIZE),
            rotation=check.vector(self.rotation, f"The rotation of {owner}", *_ANGLES),
        )
        if self.vertices:
            extent = np.maximum(np.ptp(self.vertices, axis=0), limits.MIN_SIZE)
            check.store(self, size=tuple(extent.tolist()))
        if self.mass is not None:
            what = f"The mass of {owner}"
            check.store(self, mass=check.number(self.mass, what, limits.MIN_MASS, limits.MAX_MASS))

    def _checked_vertices(self, owner: str) -> tuple[_Vector, ...]:
        listed = check.items(self.vertices, f"The vertex list of {owner}", limits.MAX_VERTICES)
        if self.shape != "mesh":
            if listed:
                raise InputError(f"The {owner} is a {self.shape}. Only a mesh takes vertices.")
            return ()
        reach = limits.MAX_SIZE / 2
        vertices = tuple(
            check.vector(vertex, f"Vertex {index} of {owner}", -reach, reach)
            for index, vertex in enumerate(listed)
        )
        points = np.array(vertices)
        if len(points) < 4 or np.linalg.matrix_rank(points - points[0], tol=1e-5) < 3:
            raise InputError(
                f"The {owner} has no volume. A mesh needs 4 or more vertices, not all in one plane."
            )
        return vertices
