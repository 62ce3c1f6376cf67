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
from .mjcf import SCENERY_GROUP

# A prop with this share of the body's mass will not simply give way.
_HEAVY = 0.5
# A sole or the pelvis rests on a prop when it is slower than this, and the prop's top is at most
# the first distance above it and the second below. Metres and seconds, at the default size.
_AT_REST, _SOLE_REACH, _PELVIS_REACH = 0.4, (0.06, 0.05), (0.0, 0.25)
_HIDDEN_GROUP = 2
_FLUSH = 1e-6


class Scenery:
    """Moves the fixed stand-ins of the props with a mass."""

    def __init__(self, model: mujoco.MjModel, props: Sequence[Prop]) -> None:
        self._model, self._data = model, mujoco.MjData(model)
        movable = [(index, prop) for index, prop in enumerate(props) if prop.mass]
        self._geoms = [model.geom(f"prop{index}").id for index, _ in movable]
        self._heavy = [(p.mass or 0) >= _HEAVY * model.body_subtreemass[1] for _, p in movable]
        # MuJoCo centres a mesh and turns it onto its principal axes.
        self._offsets = [
            (
                (model.geom_pos[geom] - prop.position) @ prop_axes(prop),
                prop_axes(prop).T @ rot.from_quaternion(model.geom_quat[geom]),
            )
            for geom, (_, prop) in zip(self._geoms, movable, strict=True)
        ]
        for index, prop in enumerate(props):
            # The floor stands for a stage that is flush with it. Both would double each contact.
            if not prop.mass and Box.placed(prop).top < _FLUSH:
                model.geom_contype[model.geom(f"prop{index}").id] = 0
        if movable:
            # The midphase's bounding boxes are worked out once, when the model is compiled.
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
            model.geom_sameframe[self._geoms] = 0

    def place(self, positions: FloatArray, rotations: FloatArray) -> None:
        """Give each prop with a mass its pose, in the order of the props."""
        for index, (geom, (shift, turn)) in enumerate(zip(self._geoms, self._offsets, strict=True)):
            self._model.geom_pos[geom] = positions[index] + rotations[index] @ shift
            self._model.geom_quat[geom] = rot.to_quaternion(rotations[index] @ turn)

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
        solid = np.isin(self._geoms, list(bearing)) | self._heavy
        model.geom_contype[self._geoms] = solid
        model.geom_group[self._geoms] = np.where(solid, SCENERY_GROUP, _HIDDEN_GROUP)
