"""Where to stand to be at something."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import lowest_point
from ...rigs.motion import Motion
from .ground import Ground
from .props import Box

# In metres: what is thinner is a mark to stand on, and what is wider is the room itself.
_MARK, _ROOM = 0.03, 3.0
# In metres: a thing rests on a top that is this near, and a body meets what is between two heights.
_RESTING, _STEPPED_OVER, _HEADROOM = 0.1, 0.25, 1.6
_PANEL = 0.2
# In metres: how far past its last tread a climb ends, and how finely treads are looked for.
_BEYOND, _GRID = 0.6, 0.1
# A metre of reaching is as bad as so many of walking, and standing inside something is far worse.
_REACH_COST, _BLOCKED_COST = 6.0, 100.0


@dataclass(frozen=True, eq=False)
class Place:
    """An object or a character, as an upright box.

    Attributes:
        heading: The way that its -Y side faces.
        half: Half of its extent across, along and up.
        floor: The height of the storey that it is on.
    """

    name: str
    centre: FloatArray
    heading: float
    half: FloatArray
    is_character: bool = False
    floor: float = 0.0

    @staticmethod
    def of_prop(prop: Prop, ground: Ground) -> "Place":
        box = Box.placed(prop)
        heading = float(rot.heading(box.axes))
        half = np.abs(rot.about("Z", -heading) @ box.axes) @ box.half
        return Place(prop.name, box.centre, heading, half, floor=_storey(box.centre, half, ground))

    @staticmethod
    def of_character(name: str, pose: Motion) -> "Place":
        half = smpl.size(pose.skeleton) * np.array([0.25, 0.25, 0.85])
        floor = float(lowest_point(pose[-1:])[0])
        centre = np.append(pose.root[-1, :2], floor + half[2])
        return Place(name, centre, float(pose.headings[-1]), half, True, floor)

    @property
    def top(self) -> float:
        return float(self.centre[2] + self.half[2])

    @property
    def bottom(self) -> float:
        return float(self.centre[2] - self.half[2])

    @property
    def is_mark(self) -> bool:
        return bool(self.top - self.floor < _MARK or self.half.max() < _MARK / 2)

    @property
    def is_in_the_way(self) -> bool:
        is_solid = not (self.is_mark or self.is_character)
        return (
            is_solid
            and self.top - self.floor > _STEPPED_OVER
            and self.bottom - self.floor < _HEADROOM
        )

    @property
    def is_panel(self) -> bool:
        """As a door is, which a later line may well walk through."""
        return bool(self.half[:2].min() < _PANEL * self.half[:2].max())

    def local(self, point: FloatArray) -> FloatArray:
        return rot.rotate(rot.about("Z", -self.heading), [*(point[:2] - self.centre[:2]), 0])[:2]

    def world(self, x: float, y: float) -> FloatArray:
        return (self.centre + rot.rotate(rot.about("Z", self.heading), [x, y, 0]))[:2]

    def covers(self, point: FloatArray, margin: float = 0.0) -> bool:
        return bool((np.abs(self.local(point)) <= self.half[:2] + margin).all())

    def surrounds(self, point: FloatArray) -> bool:
        """As a room or its floor does."""
        return self.covers(point) and bool(2 * self.half[:2].min() > _ROOM)


def support(thing: Place, among: Iterable[Place]) -> Place | None:
    """The table or the shelf that it is on."""
    holding = (
        each
        for each in among
        if each is not thing and each.is_in_the_way and not each.surrounds(thing.centre)
        if each.top - thing.floor > _STEPPED_OVER
        if each.covers(thing.centre) and each.bottom < thing.bottom < each.top + _RESTING
    )
    return None if thing.is_character else max(holding, key=lambda p: p.half[0], default=None)


def spot_at(thing: Place, here: FloatArray, room: float, among: Iterable[Place]) -> FloatArray:
    """The best place to stand at it, ``room`` metres from it or from what it is on."""
    among = [each for each in among if each.is_in_the_way and not each.covers(here)]
    among = [each for each in among if abs(each.floor - thing.floor) < _HEADROOM]
    among = [each for each in among if each.top - thing.floor > _STEPPED_OVER]
    base = support(thing, among) or thing
    if thing.is_character or base.is_mark:
        return thing.centre[:2] + (room + thing.half[0]) * _direction(here - thing.centre[:2])
    inner = np.maximum(base.half[:2] - room, 0) if base is thing else base.half[:2]
    x, y = np.clip(base.local(here if base is thing else thing.centre), -inner, inner)
    wide, deep = base.half[:2] + room
    spots = [base.world(*each) for each in ((x, -deep), (x, deep), (-wide, y), (wide, y))]

    def cost(spot: FloatArray) -> float:
        reach = np.linalg.norm(spot - thing.centre[:2]) * (base is not thing)
        blocked = any(each.covers(spot, room / 2) for each in among)
        return float(np.linalg.norm(spot - here) + _REACH_COST * reach + _BLOCKED_COST * blocked)

    return min(spots, key=cost)


def far_end(flight: Place, ground: Ground, floor: float, size: float) -> Place:
    """A mark just beyond the end of some stairs, or of a ramp, that is farther from a floor."""
    wide, deep = (np.arange(-x, x, _GRID) for x in flight.half[:2] + _BEYOND * size + _GRID)
    points = np.array([flight.world(x, y) for x in wide for y in deep])
    found = ground.columns(points)
    is_free = found.walkable & (found.headroom > _HEADROOM * size)
    own = [index for index, prop in enumerate(ground.props) if prop.name == flight.name]
    treads = is_free & np.isin(found.prop, own)
    if not treads.any():
        return flight
    end = found.height[treads][np.abs(found.height[treads] - floor).argmax()]
    past = (found.height - end) * np.sign(end - floor) / size
    last = points[(treads & (past > -_MARK)).any(axis=1)].mean(axis=0)
    rows, layers = np.nonzero(is_free & (past > -_MARK) & (past < _STEPPED_OVER))
    onward = _direction(last - points[treads.any(axis=1)].mean(axis=0))
    best = np.linalg.norm(points[rows] - last - _BEYOND * size * onward, axis=1).argmin()
    height = float(found.height[rows[best], layers[best]])
    return Place(flight.name, np.append(points[rows[best]], height), 0.0, np.zeros(3), floor=height)


def _storey(centre: FloatArray, half: FloatArray, ground: Ground) -> float:
    """The lowest surface within a body's height under a thing, which passes over tables."""
    bottom, found = centre[2] - half[2], ground.columns(centre)
    heights = found.height[found.walkable & (found.height < bottom + _RESTING)]
    heights = heights[heights > heights.max(initial=-np.inf) - _HEADROOM]
    return float(heights.min()) if len(heights) else ground.lowest


def _direction(way: FloatArray) -> FloatArray:
    return rot.forward(rot.bearing(way))[:2]
