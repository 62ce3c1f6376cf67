"""Which props a walker heeds, and the maps of them that are kept between ways."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from ...bridge.engines import GroundLimits
from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray, capped
from .floors import CELL, HEADROOM, STEP, Floors, map_floors
from .gentle import gentle
from .ground import UP
from .meshes import mesh_of, triangles_over
from .props import Scene, prop_axes
from .spans import Grid, spans_of

# Lengths are metres for the default character. No map reaches farther from the body than this.
FARTHEST = 20.0
# A way is sought within the first of these of its ends, and then within the second.
_MARGINS = (4.0, 16.0)
# A set of fewer square metres is mapped whole, with a rim to walk on. Maps end on whole strides.
_SMALL, _RIM, _STRIDE = 400.0, 1.0, 2.0
# An obstacle that is flatter than this is walked over.
_FLAT = 0.02


class Survey:
    """Attributes:
    props: Those that are fixed, and loose obstacles where they are now.
        limits: Ground that is beyond them has no room on the maps.
    """

    def __init__(self, scene: Scene, limits: GroundLimits | None = None) -> None:
        self.size, self.limits = scene.size, limits
        self.props = tuple(
            scene.prop_now(p.name) if p.mass or p.animation else p
            for p in scene.props
            if p.avoid or not p.mass
        )

    @property
    def is_empty(self) -> bool:
        return not self.props

    def maps(
        self, start: FloatArray, end: FloatArray, margins: tuple[float, ...] = _MARGINS
    ) -> Iterator[Floors]:
        """Wider and wider ones that hold both, as long as there is more of the set to be seen."""
        ends = np.array([start[:2], start[:2] + capped((end - start)[:2], FARTHEST)])
        whole = np.vstack([ends, _bounds(self.props) / self.size])
        least, most = whole.min(axis=0) - _RIM, whole.max(axis=0) + _RIM
        for margin in (np.inf,) if np.prod(most - least) < _SMALL else margins:
            low = np.floor(np.maximum(ends.min(axis=0) - margin, least) / _STRIDE) * _STRIDE
            high = np.ceil(np.minimum(ends.max(axis=0) + margin, most) / _STRIDE) * _STRIDE
            columns, rows = np.round((high - low) / CELL).astype(int).tolist()
            floors = _mapped(self.props, self.size, Grid((low[0], low[1]), columns, rows, CELL))
            yield gentle(floors, self.limits) if self.limits else floors

    def met(self, feet: FloatArray) -> list[str]:
        """The props that a body would be in at any of these places, in the order that it would."""
        first, low = dict[str, int](), feet[:, :2].min(axis=0, initial=np.inf) - CELL
        if len(feet):
            columns, rows = np.ceil((feet[:, :2].max(axis=0) - low) / CELL).astype(int) + 2
            grid = Grid(tuple(np.floor(low / CELL) * CELL), columns, rows, CELL)
            for prop in self.props:
                tops = spans_of(_over(prop, self.size, grid), grid).under(feet + HEADROOM * UP)
                if (inside := tops > feet[:, 2] + (_FLAT if prop.avoid else STEP)).any():
                    first[prop.name] = int(inside.argmax())
        return sorted(first, key=lambda name: first[name])


def _over(prop: Prop, size: float, grid: Grid) -> FloatArray:
    return triangles_over(prop, *_rectangle(grid) * size) / size


def _rectangle(grid: Grid) -> FloatArray:
    return grid.corner + grid.cell * np.array([(-1, -1), (grid.columns + 1, grid.rows + 1)])


_CORNERS: WeakKeyDictionary[Prop, FloatArray] = WeakKeyDictionary()


def _corners(prop: Prop) -> FloatArray:
    """The least and the greatest of its bounding box in the world."""
    if (known := _CORNERS.get(prop)) is None:
        points = mesh_of(prop).vertices @ prop_axes(prop).T + prop.position
        known = _CORNERS[prop] = np.array([points.min(axis=0), points.max(axis=0)])
    return known


@lru_cache(maxsize=2)
def _bounds(props: tuple[Prop, ...]) -> FloatArray:
    return np.reshape([_corners(prop)[:, :2] for prop in props], (-1, 2))


@lru_cache(maxsize=4)
def _mapped(props: tuple[Prop, ...], size: float, grid: Grid) -> Floors:
    triangles, barred = [np.empty((0, 3, 3))], [np.empty(0, bool)]
    (low, high), own = _rectangle(grid) * size, _bounds(props).reshape(-1, 2, 2)
    for prop in compress(props, ((own[:, 0] <= high) & (own[:, 1] >= low)).all(axis=1)):
        triangles.append(_over(prop, size, grid))
        is_barred = prop.avoid and np.ptp(_corners(prop)[:, 2]) > _FLAT * size
        barred.append(np.full(len(triangles[-1]), is_barred))
    return map_floors(np.vstack(triangles), np.concatenate(barred), grid)
