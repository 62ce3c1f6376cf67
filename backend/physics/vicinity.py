"""The pieces of a set that are near the bodies, which are all that a model holds of it.

A piece that touches nothing has no effect on a step. So a model with every piece that a take was
ever near, in the same order, replays that take exactly.
"""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from xml.etree.ElementTree import Element, tostring

import mujoco
import numpy as np
from scipy.spatial.distance import cdist

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..scene.ground import FLOOR, FLUSH, UP, ground_of
from ..scene.open_floor import open_floor
from ..scene.pieces import Piece, near, tree_of
from ..scene.props import Box, at_lowest, from_degrees
from ..scene.riding import uncarried_points
from .mjcf import HARD, HIDDEN_GROUP, SCENERY_GROUP, add_element, add_piece, is_whole, prop_geoms
from .movers import add_mover

# A simulation fetches pieces from so many metres further than it needs them, and from where its
# bodies are headed in so many frames.
_SLACK, _AHEAD = 0.25, (0, 8, 16, 24)
_FARTHEST_AHEAD, _FIRST_TRAVEL = 1.5, 0.4
# No part travels this much further in a frame than in the one before.
_SURGE = 0.2
# A ball of this radius on each joint holds the body, even if it strays from a plan.
_AROUND_JOINT = 0.4
# Of balls that nearly coincide, one is kept for every so many seconds.
_MOMENT = 0.5
# An animated prop stands so many metres proud, so that ground that is flush with it grips no foot.
_PROUD = 0.003

_Key = tuple[int, str]
_Place = tuple[tuple[float, ...], tuple[float, ...], float]


def balls_of(motion: Motion, start: float = 0.0) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The centres, radii and times of balls that hold a body on all its frames from a time on."""
    radius, joints = _AROUND_JOINT * smpl.size(motion.skeleton), motion.positions.reshape(-1, 3)
    seconds = start + np.repeat(np.arange(len(motion)), len(smpl.NAMES)) / motion.fps
    cells = np.round(np.column_stack([joints / (radius / 2), seconds / _MOMENT]))
    kept = np.unique(cells, axis=0, return_index=True)[1]
    return joints[kept], np.full(len(kept), radius), seconds[kept]


class Balls:
    """A ball round each part of a model that can move, with room for a frame's travel."""

    def __init__(self, model: mujoco.MjModel) -> None:
        bodies, radii = model.geom_bodyid, np.zeros(model.nbody)
        arms = np.linalg.norm(model.geom_pos - model.body_ipos[bodies], axis=1)
        np.maximum.at(radii, bodies, arms + model.geom_rbound)
        self._bodies = np.unique(bodies[bodies > 0])
        self._radii, self._last = radii[self._bodies] + _SURGE, np.empty((0, 3))
        self._roots = np.searchsorted(self._bodies, model.body_rootid[self._bodies])

    def of(self, model: mujoco.MjModel, data: mujoco.MjData) -> tuple[FloatArray, ...]:
        """Their centres and radii, and each one's drift in a frame. To be asked once a frame."""
        mujoco.mj_kinematics(model, data)
        last, centres = self._last, data.xipos[self._bodies]
        self._last = centres
        if not len(last):
            return centres, self._radii + _FIRST_TRAVEL, np.zeros_like(centres)
        steps = centres - last
        return centres, self._radii + np.linalg.norm(steps, axis=1), steps[self._roots]

    def miss(self, prop: Prop) -> bool:
        """Whether the parts were all outside a prop's box when they were last asked for."""
        box = Box.placed(prop)
        gaps = np.linalg.norm(np.maximum(np.abs(box.local(self._last)) - box.half, 0), axis=1)
        return bool((gaps > self._radii - _SURGE).all())


@dataclass(frozen=True)
class Revision:
    """How the fixed props differ from those that a simulation began with.

    Attributes:
        gone: The names of those that are no longer where they were.
        added: Those that are somewhere else now, or new.
    """

    gone: frozenset[str] = frozenset()
    added: tuple[Prop, ...] = ()

    @staticmethod
    def between(old: Sequence[Prop], new: Sequence[Prop]) -> "Revision":
        """What has a mass or an animation in either is left as it was."""
        kept = {prop.name for prop in (*old, *new) if prop.mass or prop.animation}
        before, now = ({p.name: p for p in props if p.name not in kept} for props in (old, new))
        gone = frozenset(name for name, prop in before.items() if now.get(name) != prop)
        return Revision(gone, tuple(p for name, p in now.items() if before.get(name) != p))


UNREVISED = Revision()


@dataclass(frozen=True, eq=False)
class _Group:
    """Props that come in pieces and move as one, by their numbers in a model."""

    props: dict[int, Prop]
    mover: Prop | None = None

    @cached_property
    def _extents(self) -> FloatArray:
        boxes = map(Box.placed, self.props.values())
        return np.reshape([(box.centre, np.abs(box.axes) @ box.half) for box in boxes], (-1, 2, 3))

    def within(self, centres: FloatArray, radii: FloatArray) -> list[int]:
        middles, halves = self._extents.transpose(1, 0, 2)
        low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
        reached = ((middles + halves > low) & (middles - halves < high)).all(axis=1)
        return [at for at, is_near in zip(self.props, reached, strict=True) if is_near]


class Vicinity:
    """Adds pieces to the text that `write_mjcf` gives for these props.

    Args:
        timestep: That of a plant, in which animated props are bodies. Otherwise they are fixed,
            for `Scenery` to move.

    Attributes:
        props: By their numbers in the model. A revision's come last.
    """

    def __init__(self, props: Sequence[Prop], timestep: float | None = None) -> None:
        self._first, self._timestep = tuple(props), timestep
        self._ground, self._ever = ground_of(at_lowest(props)), dict[_Key, Piece]()
        self.revise(Revision())
        self._is_stale = False

    def __bool__(self) -> bool:
        is_revised = self._is_stale or self.revision.gone
        return bool(is_revised or self._ground.lowest or any(g.props for g in self._groups))

    def revise(self, revision: Revision) -> None:
        self.revision, self.props = revision, (*self._first, *revision.added)
        self._gone = {at for at, prop in enumerate(self._first) if prop.name in revision.gone}
        cut = {
            at: prop
            for at, prop in enumerate(self.props)
            if at >= len(self._first) or not (is_whole(prop) or at in self._gone)
        }
        self._groups = [_Group({at: prop for at, prop in cut.items() if not prop.animation})]
        self._groups += [_Group({at: prop}, prop) for at, prop in cut.items() if prop.animation]
        self._fetched = [(np.empty((0, 3)), np.empty(0))] * len(self._groups)
        self._pieces, self._is_stale = [dict[_Key, Piece]()] * len(self._groups), True

    def gather(
        self,
        centres: FloatArray,
        radii: FloatArray,
        seconds: FloatArray,
        slack: float = _SLACK,
        drifts: FloatArray | None = None,
    ) -> bool:
        """Hold every piece that reaches into these balls. True if a new model is then needed.

        Args:
            drifts: How far each ball goes in a frame, if its way ahead is to be fetched too.
        """
        is_new, self._is_stale = self._is_stale, False
        for index, group in enumerate(self._groups):
            own = uncarried_points(group.mover, centres, seconds) if group.mover else centres
            fetched, reaches = self._fetched[index]
            if (cdist(own, fetched) + radii[:, None] <= reaches).any(axis=1).all():
                continue
            ways = np.zeros((1, 1, 3))
            if drifts is not None and not group.mover:
                ways = np.multiply.outer(_AHEAD, drifts).clip(-_FARTHEST_AHEAD, _FARTHEST_AHEAD)
            self._fetched[index] = (own + ways).reshape(-1, 3), np.tile(radii + slack, len(ways))
            found = dict(self._near(group, *self._fetched[index]))
            if not found.keys() <= self._pieces[index].keys():
                self._pieces[index], is_new = found, True
                self._ever |= found
        return is_new

    def _near(
        self, group: _Group, centres: FloatArray, radii: FloatArray
    ) -> Iterator[tuple[_Key, Piece]]:
        trees = {at: tree_of(group.props[at]) for at in group.within(centres, radii)}
        if (lowest := self._ground.lowest) and not group.mover:
            trees[FLOOR] = open_floor(self._ground)
        for at, tree in trees.items():
            position, rotation, _ = _place(group.props.get(at))
            axes = _axes(rotation)
            for path, piece in near(tree, (centres - position) @ axes, radii).items():
                # What is flush with the floor would double each contact with it.
                if group.mover or position[2] + (piece.points @ axes[2]).max() > lowest + FLUSH:
                    yield (at, path), piece

    def added_to(self, mjcf: str, ever: bool = False) -> str:
        """A scene with the pieces that are held now, or with all that ever were."""
        if not self:
            return mjcf
        scene, assets, geoms = Element("mujoco"), [], defaultdict[int, str](str)
        add_element(scene, "asset").text = "{assets}"
        add_element(scene, "worldbody").text = "{geoms[0]}"
        for at, prop in enumerate(self.props, 1):
            if prop.animation and self._timestep:
                add_mover(scene, prop, f"prop{at - 1}", self._timestep).text = f"{{geoms[{at}]}}"
        for (at, path), piece in sorted((self._ever if ever else ChainMap(*self._pieces)).items()):
            own = None if at == FLOOR else self.props[at]
            is_body = bool(own and own.animation and self._timestep)
            mesh, geom = _texts(
                f"prop{at}.{path}" if own else f"floor.{path}", piece, _place(own), is_body
            )
            assets.append(mesh)
            geoms[(at + 1) * is_body] += geom
        added = tostring(scene, encoding="unicode").format(assets="".join(assets), geoms=geoms)
        return mjcf.replace("</mujoco>", added.removeprefix("<mujoco>"))

    def dissolve(self, model: mujoco.MjModel) -> None:
        """Take the props that are gone out of the way, in a model of that text."""
        if self._gone:
            gone = [geom for geom, at in prop_geoms(model).items() if at in self._gone]
            model.geom_contype[gone], model.geom_group[gone] = 0, HIDDEN_GROUP


_axes = lru_cache(maxsize=1024)(from_degrees)


def _place(prop: Prop | None) -> _Place:
    """The position and the rotation of a prop or of the floor, and how proud it stands."""
    if prop is None:
        return (0, 0, 0), (0, 0, 0), 0
    return prop.position, prop.rotation, _PROUD * (prop.animation is not None)


@lru_cache(maxsize=4096)
def _texts(name: str, piece: Piece, place: _Place, is_in_body: bool) -> tuple[str, str]:
    """A piece's mesh and its geom. Writing them costs more than compiling them."""
    position, axes, rise, both = place[0], _axes(place[1]), place[2] * UP, Element("both")
    pose = (rise @ axes, np.eye(3)) if is_in_body else (position + rise, axes)
    add_piece(
        both, both, name, piece, *pose, solref=HARD, contype=1, conaffinity=0, group=SCENERY_GROUP
    )
    mesh, geom = (tostring(each, encoding="unicode") for each in both)
    return mesh, geom
