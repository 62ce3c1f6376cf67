"""The pieces of a set that are near the bodies, which are all that a model holds of it.

A piece that touches nothing has no effect on a step. So a model with every piece that a take was
ever near, in the same order, replays that take exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element, tostring

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..scene.ground import FLOOR, FLUSH, ground_of
from ..scene.open_floor import open_floor
from ..scene.pieces import Piece, near, tree_of
from ..scene.props import Box, prop_axes
from .mjcf import HARD, SCENERY_GROUP, add_piece, is_whole

# Pieces are fetched from so much further than they are needed, in metres.
_SLACK = 0.4
# No part travels this much further in a frame than in the one before.
_SURGE = 0.2
# A ball of this radius on each joint holds the body, even if it strays from a plan.
_AROUND_JOINT = 0.4

_Key = tuple[int, str]


def balls_of(motion: Motion) -> tuple[FloatArray, FloatArray]:
    """The centres and the radii of balls that hold a body on all its frames."""
    radius = _AROUND_JOINT * smpl.size(motion.skeleton)
    joints = motion.positions.reshape(-1, 3)
    centres = joints[np.unique(np.round(joints / (radius / 2)), axis=0, return_index=True)[1]]
    return centres, np.full(len(centres), radius)


class Balls:
    """A ball round each part of a model that can move, with room for a frame's travel."""

    def __init__(self, model: mujoco.MjModel) -> None:
        bodies, radii = model.geom_bodyid, np.zeros(model.nbody)
        arms = np.linalg.norm(model.geom_pos - model.body_ipos[bodies], axis=1)
        np.maximum.at(radii, bodies, arms + model.geom_rbound)
        self._bodies = np.unique(bodies[bodies > 0])
        self._radii, self._last = radii[self._bodies] + _SURGE, np.empty((0, 3))

    def of(self, model: mujoco.MjModel, data: mujoco.MjData) -> tuple[FloatArray, FloatArray]:
        """It is to be asked once a frame."""
        mujoco.mj_kinematics(model, data)
        centres = data.xipos[self._bodies]
        travel = np.linalg.norm(centres - self._last, axis=1) if len(self._last) else _SLACK
        self._last = centres
        return centres, self._radii + travel


@dataclass(frozen=True, eq=False)
class _Set:
    """The props that come in pieces, by their numbers in a model."""

    props: dict[int, Prop]

    @cached_property
    def poses(self) -> dict[int, tuple[FloatArray, FloatArray]]:
        poses = {at: (np.array(p.position), prop_axes(p)) for at, p in self.props.items()}
        return poses | {FLOOR: (np.zeros(3), np.eye(3))}

    @cached_property
    def _extents(self) -> FloatArray:
        boxes = map(Box.placed, self.props.values())
        return np.array([(box.centre, np.abs(box.axes) @ box.half) for box in boxes])

    def within(self, centres: FloatArray, radii: FloatArray) -> list[int]:
        if not self.props:
            return []
        middles, halves = self._extents.transpose(1, 0, 2)
        gaps = np.maximum(np.abs(centres[:, None] - middles) - halves, 0)
        reached = (np.linalg.norm(gaps, axis=-1) <= radii[:, None]).any(axis=0)
        return [at for at, is_near in zip(self.props, reached, strict=True) if is_near]


class Vicinity:
    """Adds pieces to the text that `write_mjcf` gives for these props.

    Attributes:
        names: Each prop's name, by its number in the model.
    """

    def __init__(self, props: Sequence[Prop]) -> None:
        self.names, self._ground = [prop.name for prop in props], ground_of(props)
        self._set = _Set({at: prop for at, prop in enumerate(props) if not is_whole(prop)})
        self._pieces: dict[_Key, Piece] = {}
        self._ever: dict[_Key, Piece] = {}
        self._fetched = np.empty((0, 3)), np.empty(0)

    def __bool__(self) -> bool:
        return bool(self._set.props or self._ground.lowest)

    def gather(self, centres: FloatArray, radii: FloatArray) -> bool:
        """Hold every piece that reaches into these balls. True if any of them is new."""
        apart = np.linalg.norm(centres[:, None] - self._fetched[0], axis=-1)
        if (apart + radii[:, None] <= self._fetched[1]).any(axis=1).all():
            return False
        self._fetched = centres, radii = centres.copy(), radii + _SLACK
        trees = {at: tree_of(self._set.props[at]) for at in self._set.within(centres, radii)}
        if lowest := self._ground.lowest:
            trees[FLOOR] = open_floor(self._ground)
        found = {}
        for at, tree in trees.items():
            position, axes = self._set.poses[at]
            for path, piece in near(tree, (centres - position) @ axes, radii).items():
                # What is flush with the floor would double each contact with it.
                if position[2] + (piece.points @ axes[2]).max() > lowest + FLUSH:
                    found[at, path] = piece
        if is_new := not found.keys() <= self._pieces.keys():
            self._pieces = found
            self._ever |= found
        return is_new

    def added_to(self, mjcf: str, ever: bool = False) -> str:
        """A scene with the pieces that are held now, or with all that ever were."""
        assets, world = Element("asset"), Element("worldbody")
        fixed = {"contype": 1, "conaffinity": 0, "group": SCENERY_GROUP}
        for (at, path), piece in sorted((self._ever if ever else self._pieces).items()):
            name = f"floor.{path}" if at == FLOOR else f"prop{at}.{path}"
            add_piece(world, assets, name, piece, *self._set.poses[at], solref=HARD, **fixed)
        added = "".join(tostring(each, encoding="unicode") for each in (assets, world) if len(each))
        return mjcf.replace("</mujoco>", f"{added}</mujoco>")
