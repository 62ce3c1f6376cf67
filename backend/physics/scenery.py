"""Props with a mass in a model that has every prop fixed, as the planner's has."""

from collections.abc import Sequence

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import speeds
from ...rigs.motion import Motion
from ..scene.props import Box, prop_axes
from .mjcf import SCENERY_GROUP, is_whole, prop_geoms

# A prop with this share of the body's mass will not simply give way.
_HEAVY = 0.5
# A sole or the pelvis rests on a prop when it is slower than this, and the prop's top is at most
# the first distance above it and the second below. Metres and seconds, at the default size.
_AT_REST, _SOLE_REACH, _PELVIS_REACH = 0.4, (0.06, 0.05), (0.0, 0.25)
_HIDDEN_GROUP = 2
_FLUSH, _ANYWHERE = 1e-6, 1e6


class Scenery:
    """Moves the fixed stand-ins of the props with a mass."""

    def __init__(self, model: mujoco.MjModel, props: Sequence[Prop]) -> None:
        self._model, self._data = model, mujoco.MjData(model)
        numbers, loose = prop_geoms(model), [at for at, prop in enumerate(props) if prop.mass]
        self._geoms = [geom for geom, at in numbers.items() if at in loose]
        self._owners = np.array([loose.index(numbers[geom]) for geom in self._geoms], int)
        own = [props[numbers[geom]] for geom in self._geoms]
        self._heavy = [(prop.mass or 0) >= _HEAVY * model.body_subtreemass[1] for prop in own]
        # MuJoCo centres a mesh and turns it onto its principal axes.
        axes = np.reshape([prop_axes(prop) for prop in own], (-1, 3, 3)).swapaxes(1, 2)
        shifts = model.geom_pos[self._geoms] - np.reshape([prop.position for prop in own], (-1, 3))
        self._shifts = rot.rotate(axes, shifts)
        self._turns = axes @ rot.from_quaternion(model.geom_quat[self._geoms])
        # The floor stands for what is flush with it. Both would double each contact.
        for geom, at in numbers.items():
            is_plain = is_whole(props[at]) and not props[at].mass
            if is_plain and Box.placed(props[at]).top < model.geom_pos[0, 2] + _FLUSH:
                model.geom_contype[geom] = 0
        model.geom_sameframe[self._geoms] = 0
        _unbound(model, self._geoms)

    def place(self, positions: FloatArray, rotations: FloatArray) -> None:
        """Give each prop with a mass its pose, in the order of the props."""
        positions, rotations = positions[self._owners], rotations[self._owners]
        self._model.geom_pos[self._geoms] = positions + rot.rotate(rotations, self._shifts)
        self._model.geom_quat[self._geoms] = rot.to_quaternion(rotations @ self._turns)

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
        model.geom_group[self._geoms] = np.where(solid, SCENERY_GROUP, _HIDDEN_GROUP)


def _unbound(model: mujoco.MjModel, geoms: list[int]) -> None:
    """Let geoms of the world be anywhere. Its tree of boxes is made once, when it is compiled."""
    own = slice(model.body_bvhadr[0], model.body_bvhadr[0] + model.body_bvhnum[0])
    children, holds = model.bvh_child[own], np.isin(model.bvh_nodeid[own], geoms)
    for _ in range(model.bvh_depth[own].max()):
        holds |= (holds[children] & (children >= 0)).any(axis=1)
    model.bvh_aabb[own][holds, 3:] += _ANYWHERE
