"""What a task can see: the body, and where the props are now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...bridge.shot import Prop
from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion

# In metres for the default character: the least height of a pelvis over the feet that carry it.
_UPRIGHT = 0.7


def from_degrees(euler: Sequence[float]) -> FloatArray:
    # Blender's XYZ Euler turns about the world's axes, which is intrinsic ZYX.
    return rot.from_euler(np.radians(euler[::-1]), "ZYX")


def to_degrees(axes: FloatArray) -> tuple[float, float, float]:
    z, y, x = np.degrees(rot.to_euler(axes, "ZYX")).tolist()
    return x, y, z


def prop_axes(prop: Prop) -> FloatArray:
    return from_degrees(prop.rotation)


def poses_of(prop: Prop, seconds: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Its position and its axes at these times, whether it is animated or not."""
    still = np.zeros((*np.shape(seconds), 3))
    offsets, turns = prop.animation.after(seconds) if prop.animation else (still, still)
    eulers = np.radians(prop.rotation + turns)[..., ::-1]
    return prop.position + offsets, rot.from_euler(eulers, "ZYX")


def as_from(props: Sequence[Prop], seconds: float) -> Sequence[Prop]:
    """The props with their clock started at this time, so that each is where it then is."""
    if not any(prop.animation for prop in props):
        return props
    return tuple(
        prop.as_from(own.timing[0] + seconds * own.timing[1], own.timing[1])
        if (own := prop.animation)
        else prop
        for prop in props
    )


def at_lowest(props: Sequence[Prop]) -> list[Prop]:
    """Each where its animation takes it lowest, for the floor to be open over a lift's shaft."""

    def lowest(prop: Prop) -> Prop:
        if not (own := prop.animation) or not own.offsets:
            return prop
        frames = np.linspace(*own.frames, len(own.offsets))
        return prop.as_from(frames[np.asarray(own.offsets)[:, 2].argmin()], own.timing[1])

    return [*map(lowest, props)]


@dataclass(frozen=True, eq=False)
class Box:
    """A prop's bounding box.

    Attributes:
        axes: The rotation from the prop's axes to the world's.
        half: Half of the extent along those axes.
    """

    centre: FloatArray
    axes: FloatArray
    half: FloatArray

    @staticmethod
    def around(prop: Prop, origin: FloatArray, axes: FloatArray) -> "Box":
        middle = prop.vertices.bounds.mean(axis=0)
        return Box(origin + axes @ middle, axes, np.array(prop.size) / 2)

    @staticmethod
    def placed(prop: Prop) -> "Box":
        return Box.around(prop, np.array(prop.position), prop_axes(prop))

    @property
    def top(self) -> float:
        return float(self.centre[2] + np.abs(self.axes[2]) @ self.half)

    @property
    def bottom(self) -> float:
        return float(2 * self.centre[2] - self.top)

    def local(self, points: FloatArray) -> FloatArray:
        return (points - self.centre) @ self.axes

    def world(self, x: float, y: float) -> FloatArray:
        """The ground position of a point given along the prop's X and Y."""
        return (self.centre + self.axes @ np.array([x, y, 0]))[:2]


@dataclass(frozen=True, eq=False)
class Scene:
    """The state after the latest frames.

    Attributes:
        body: The latest frames, ending with the present.
        moved: What the props with a mass did on those frames; empty without physics.
        touches: For each of those frames, the (joint, prop) pairs in contact.
        others: The same frames of the other characters, by their names.
        grips: The prop that each of the body's wrists holds now.
        taken: The props that other characters hold.
        offered: Those of them that are held out to this one, each with its giver.
    """

    body: Motion
    props: Sequence[Prop]
    moved: Mapping[str, PropMotion] = field(default_factory=dict)
    touches: Sequence[set[tuple[str, str | None]]] = ()
    others: Mapping[str, Motion] = field(default_factory=dict)
    grips: Mapping[int, str] = field(default_factory=dict)
    taken: frozenset[str] = frozenset()
    offered: Mapping[str, str] = field(default_factory=dict)

    @property
    def size(self) -> float:
        return smpl.size(self.body.skeleton)

    @property
    def here(self) -> FloatArray:
        return self.body.root[-1, :2]

    @property
    def feet(self) -> FloatArray:
        """Where the body is on the ground: under its pelvis, or between its feet if it is down."""
        soles = smpl.sole_positions(self.body[-1:]).reshape(-1, 3)
        lowest = soles[:, 2].min()
        is_up = self.body.root[-1, 2] - lowest > _UPRIGHT * self.size
        return np.append(self.here if is_up else soles[:, :2].mean(axis=0), lowest)

    def prop_now(self, name: str) -> Prop:
        """Where it is now, rounded so that one that is at rest stays equal to itself."""
        prop, motion = self.prop(name), self.moved.get(name)
        if motion is None and prop.animation is None:
            return prop
        place, turns = np.array(prop.position), np.array(prop.rotation)
        if motion is not None:
            place = motion.positions[-1]
            turns = np.degrees(rot.to_euler(motion.rotations[-1], "ZYX"))[::-1]
        position, rotation = tuple(place.round(2)), tuple(turns.round())
        return replace(prop, position=position, rotation=rotation, animation=None)

    def placed_box(self, name: str) -> Box:
        """Where the shot put the prop."""
        return Box.placed(self.prop(name))

    def box(self, name: str) -> Box:
        """Where the prop is now."""
        if (motion := self.moved.get(name)) is None:
            return self.placed_box(name)
        return Box.around(self.prop(name), motion.positions[-1], motion.rotations[-1])

    def prop(self, name: str) -> Prop:
        return next(prop for prop in self.props if prop.name == name)
