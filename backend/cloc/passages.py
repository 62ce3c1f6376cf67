"""Which obstacles a body goes over or under, because the way round is long or there is none."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from ...rigs.arrays import BoolArray, FloatArray, interpolate, unit
from ..scene.floors import HEADROOM, TIGHT
from ..scene.obstacles import Outlines, outlines_of
from ..scene.props import Scene
from ..steering.course import Course
from ..steering.detours import Following
from ..steering.routes import Router
from ..steering.search import distances
from .costs import is_crawled

# In metres: the highest top and the lowest underside that are worth a try, and what is flat.
_HIGHEST, _LOWEST, FLAT = 0.4, 0.8, 0.02
# A way round is taken if it is no more than this much longer, in metres.
_DETOUR = 2.0
# A walk with no goal looks this far ahead, and an obstacle is passed when it is this far behind.
_AHEAD, _BEHIND = 4.5, 2.0
# A crawl cannot stop, so its way must end at least this far beyond what it goes under.
_RISING = 1.0
# A body on a path stops this far before what it cannot pass.
_SHY = 0.9


class Passages:
    """Attributes:
    taken: The obstacles that are left to the costs, and that routes lead through.
    ahead: Those that the way on still crosses.
    refused: Those that have proved too hard.
    """

    def __init__(self, router: Callable[[Scene], Router]) -> None:
        self.taken, self.ahead, self.refused = set[str](), set[str](), set[str]()
        self._router, self._following = router, Following()
        self._weighed: object = None

    def look(self, scene: Scene, floor: float, course: Course) -> None:
        names = sorted(passable(scene, floor) - self.refused)
        if not names:
            self.taken = set()
            return
        outlines = outlines_of(scene, [p for name in names for p in scene.props if p.name == name])
        near = set(compress(names, outlines.depths(scene.here) > -_BEHIND))
        way = self._way(without(scene, names), course, self._following)
        crossed = set() if way is None else set(compress(names, _crossed(outlines, way)))
        self.taken &= near | crossed
        self.ahead = crossed
        if way is not None and (course.places or course.paths):
            low = is_crawled((outlines.heights[:, 0] - floor) / scene.size)
            crossed = crossed - set(compress(names, low & (outlines.depths(way[-1]) > -_RISING)))
        wanted = crossed - self.taken, course.places and course.places[0].position[:2].tobytes()
        if way is not None and wanted[0] and wanted != self._weighed:
            other = None if course.paths else self._way(without(scene, self.taken), course, None)
            if other is None or _waste(other) > _waste(way) + _DETOUR:
                self.taken |= crossed
        self._weighed = wanted

    def short_of(self, scene: Scene, path: FloatArray) -> FloatArray:
        """A path's places, which stop before an obstacle on it that has been refused."""
        if not (props := [prop for prop in scene.props if prop.name in self.refused]):
            return path
        depths = outlines_of(scene, props).depths(np.where(np.isnan(path), scene.here, path))
        close = (depths > -_SHY)[:, (depths > -TIGHT).any(axis=0)].any(axis=1)
        if not close.any():
            return path
        first = int(close.argmax())
        return np.where(
            np.arange(len(path))[:, None] < first, path, path[first] if first else scene.here
        )

    def _way(self, scene: Scene, course: Course, kept: Following | None) -> FloatArray | None:
        """The corners of the way on, or None if there is none.

        Args:
            kept: For the way through, which need only begin. The way round must get past.
        """
        if course.paths:
            points = np.vstack([scene.here, course.paths[0].positions[:, :2]])
            return np.where(np.isnan(points), scene.here, points)
        router = self._router(scene)
        if course.places:
            route = (kept or Following()).to(router, course.places[0])
            return route.points[:, :2] if route else None
        if course.velocity is None or not course.velocity.any():
            return None
        way = unit(course.velocity)
        if kept and router.is_open(end := scene.here + _AHEAD * way):
            return np.stack([scene.here, end])
        points = router.onward(way, ahead := _AHEAD + _BEHIND * (not kept)).points[:, :2]
        return points if kept or (points[-1] - scene.here) @ way > ahead - TIGHT else None


def passable(scene: Scene, floor: float) -> set[str]:
    """The obstacles that keep still, and are low enough to go over or high enough to go under."""
    if not (
        still := [p for p in scene.props if p.avoid and not (p.faces or p.mass or p.animation)]
    ):
        return set()
    bottoms, tops = (outlines_of(scene, still).heights - floor).T / scene.size
    fits = ((tops > FLAT) & (tops <= _HIGHEST)) | ((bottoms >= _LOWEST) & (bottoms < HEADROOM))
    return {prop.name for prop in compress(still, fits)}


def without(scene: Scene, names: Collection[str]) -> Scene:
    return replace(scene, props=[prop for prop in scene.props if prop.name not in names])


def _crossed(outlines: Outlines, corners: FloatArray) -> BoolArray:
    along = distances(corners)
    points = interpolate(np.arange(0, along[-1] + TIGHT, TIGHT), along, corners)
    return np.asarray((outlines.depths(points) > -TIGHT).any(axis=0))


def _waste(corners: FloatArray) -> float:
    return float(distances(corners)[-1] - np.linalg.norm(corners[-1] - corners[0]))
