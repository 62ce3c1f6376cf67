"""Props that move, in a model that has every prop fixed, as the planner's has."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import speeds
from ...rigs.motion import Motion
from ..scene.props import Box, poses_of, prop_axes
from .mjcf import HIDDEN_GROUP, SCENERY_GROUP, is_whole, prop_geoms

# A prop with this share of the body's mass will not simply give way.
_HEAVY = 0.5
# A sole or the pelvis rests on a prop when it is slower than this, and the prop's top is at most
# the first distance above it and the second below. Metres and seconds, at the default size.
_AT_REST, _SOLE_REACH, _PELVIS_REACH = 0.4, (0.06, 0.05), (0.0, 0.25)
_FLUSH, _ANYWHERE = 1e-6, 1e6


class Scenery:
    """Moves the fixed stand-ins of the props that have a mass or an animation."""

    def __init__(self, model: mujoco.MjModel, props: Sequence[Prop]) -> None:
        self._model, self._data = model, mujoco.MjData(model)
        numbers, loose = prop_geoms(model), [at for at, prop in enumerate(props) if prop.mass]
        self._geoms = [geom for geom, at in numbers.items() if at in loose]
        self._owners = np.array([loose.index(numbers[geom]) for geom in self._geoms], int)
        masses = np.array([props[numbers[geom]].mass for geom in self._geoms])
        self._heavy = masses >= _HEAVY * model.body_subtreemass[1]
        self._movers = {
            prop: [geom for geom, own in numbers.items() if own == at]
            for at, prop in enumerate(props)
            if prop.animation
        }
        moved = [*self._geoms, *(geom for geoms in self._movers.values() for geom in geoms)]
        own = [props[numbers[geom]] for geom in moved]
        # MuJoCo centres a mesh and turns it onto its principal axes.
        axes = np.reshape([prop_axes(prop) for prop in own], (-1, 3, 3)).swapaxes(1, 2)
        shifts = model.geom_pos[moved] - np.reshape([prop.position for prop in own], (-1, 3))
        self._shifts, self._turns = np.zeros((model.ngeom, 3)), np.zeros((model.ngeom, 3, 3))
        self._shifts[moved] = rot.rotate(axes, shifts)
        self._turns[moved] = axes @ rot.from_quaternion(model.geom_quat[moved])
        self._places = model.geom_pos[: model.body_geomnum[0]].copy()
        # The floor stands for what is flush with it. Both would double each contact.
        for geom, at in numbers.items():
            is_plain = is_whole(props[at]) and not props[at].mass
            if is_plain and Box.placed(props[at]).top < model.geom_pos[0, 2] + _FLUSH:
                model.geom_contype[geom] = 0
        # Seen from a lift, everything moves.
        moved = [*range(len(self._places))] if self._movers else moved
        model.geom_sameframe[moved] = 0
        _unbound(model, moved)

    def place(self, positions: FloatArray, rotations: FloatArray) -> None:
        """Give each prop with a mass its pose, in the order of the props."""
        if self._geoms:
            self._put(self._geoms, positions[self._owners], rotations[self._owners])

    def animate(self, seconds: float, origin: ArrayLike = (0, 0, 0)) -> None:
        """Give the animated props their poses at a time, and show all from a point of the world."""
        if self._movers:
            for prop, geoms in self._movers.items():
                self._put(geoms, *poses_of(prop, np.full(len(geoms), seconds)))
            self._model.geom_pos[: len(self._places)] = self._places - origin

    def _put(self, geoms: list[int], positions: FloatArray, rotations: FloatArray) -> None:
        places = positions + rot.rotate(rotations, self._shifts[geoms])
        self._model.geom_pos[geoms] = self._places[geoms] = places
        self._model.geom_quat[geoms] = rot.to_quaternion(rotations @ self._turns[geoms])

    def choose(self, plan: Motion) -> None:
        """Keep the props that are heavy or that the plan rests on, and hide the others.

        A planner that took a light prop for a wall would lean on it, or hold back a kick.
        """
        if not self._geoms:
            return
        model, size = self._model, smpl.size(plan.skeleton)
        soles = smpl.sole_positions(plan).reshape(len(plan), -1, 3)
        rays = [
            (point + np.array([0, 0, above * size]), (above + below) * size)
            for points, (above, below) in ((soles, _SOLE_REACH), (plan.root, _PELVIS_REACH))
            for point in points[speeds(points, plan.fps) < _AT_REST * size][::2]
        ]
        model.geom_group[self._geoms] = SCENERY_GROUP
        mujoco.mj_kinematics(model, self._data)
        group, hit = np.eye(6, dtype=np.uint8)[SCENERY_GROUP], np.zeros(1, np.int32)
        down, bearing = np.array([0.0, 0, -1]), set()
        for start, reach in rays:
            if 0 <= mujoco.mj_ray(model, self._data, start, down, group, True, -1, hit) <= reach:
                bearing.add(int(hit[0]))
        solid = np.isin(self._owners, self._owners[np.isin(self._geoms, list(bearing))])
        solid |= self._heavy
        model.geom_contype[self._geoms] = solid
        model.geom_group[self._geoms] = np.where(solid, SCENERY_GROUP, HIDDEN_GROUP)


def _unbound(model: mujoco.MjModel, geoms: list[int]) -> None:
    """Let geoms of the world be anywhere. Its tree of boxes is made once, when it is compiled."""
    own = slice(model.body_bvhadr[0], model.body_bvhadr[0] + model.body_bvhnum[0])
    children, holds = model.bvh_child[own], np.isin(model.bvh_nodeid[own], geoms)
    for _ in range(model.bvh_depth[own].max()):
        holds |= (holds[children] & (children >= 0)).any(axis=1)
    model.bvh_aabb[own][holds, 3:] += _ANYWHERE
