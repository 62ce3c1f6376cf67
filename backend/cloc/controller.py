"""Diffuse-CLoC as the controller of the default body."""

from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.motion import Motion
from ..physics.kernels.arrays import ROOT_DOFS
from ..physics.plant import FPS, held
from ..physics.policy.levelling import Levelling
from ..physics.policy.observation import ANGLES, columns
from ..physics.policy.sensor import Sensor, default_body
from ..physics.poses import to_motion, to_qpos
from ..physics.world import State
from ..scene.ground import Ground
from .plan import Slope
from .rolling import Rolling

# The joints that the policy does not drive take this many frames to straighten.
_STRAIGHTENING = 20
# A hand starts to turn its palm down this near the floor, and has done so this much nearer, in
# metres. Its fingers then point this far round from the side, in radians.
_NEAR_FLOOR, _FLATTENING, _INWARD = 0.36, 0.14, 1.1
_WRIST_HEIGHTS = columns("place_left_wrist_z", "place_right_wrist_z")


@dataclass(frozen=True, eq=False)
class Guidance:
    """A frame's reference, as `Rolling.step` takes it."""

    slope: Slope
    keys: FloatArray | None


class ClocController:
    """A `Controller`. Nothing assists the body, and with no guidance at all it goes limp.

    Attributes:
        floor: As a `Levelling` has it. The policy counts heights from there.
    """

    assists = self_collision = False

    def __init__(self, rolling: Rolling, start: Motion, ground: Ground) -> None:
        self.model = model = default_body()
        self._rolling, self._sensor, self._frame = rolling, Sensor(model), 0
        self._levelling, self.floor = Levelling(model, ground), 0.0
        # Right for hinges, which are all that the policy leaves out.
        self._hinges = model.jnt_qposadr[model.dof_jntid[ROOT_DOFS:]]
        self._first_angles = to_qpos(model, start[-2:])[-1, self._hinges]
        firsts = [model.body(smpl.NAMES[wrist]).dofadr for wrist in smpl.WRISTS]
        self._wrists = np.array(firsts) - ROOT_DOFS + np.arange(3)

    def sense(self, state: State) -> tuple[FloatArray, FloatArray]:
        """The body's senses, and its spot: x, y and heading."""
        qpos, qvel = self._levelling.level(state, self._frame)
        self.floor = self._levelling.floor
        (senses,), (spot,) = self._sensor.of(qpos[None], qvel[None])
        return senses, spot

    def controls(self, state: State, reference: Guidance | None) -> FloatArray:
        senses, spot = self.sense(state)
        self._frame += 1
        targets = senses[ANGLES]
        if reference:
            step = self._rolling.step(senses[None], spot[None], reference.slope, reference.keys)
            targets = step.targets[0]
        control = self._first_angles * (1 - smoothstep(np.array(self._frame / _STRAIGHTENING)))
        control[self._sensor.actuators] = targets
        lows = smoothstep((_NEAR_FLOOR - senses[_WRIST_HEIGHTS]) / _FLATTENING)
        if reference and lows.any():
            flat = self._flat_palms(state.qpos, spot[2])
            control[self._wrists] += lows[:, None] * (flat - control[self._wrists])
        return held(control + self._levelling.offsets)

    def _flat_palms(self, qpos: FloatArray, heading: float) -> FloatArray:
        """The wrists' angles that lay the hands flat, with the fingers forward and a little out."""
        pose = to_motion(self.model, qpos[None], smpl.SKELETON, FPS)
        world = pose.world_rotations.copy()
        world[0, smpl.WRISTS] = rot.about("Z", heading + np.array([-_INWARD, _INWARD]))
        return to_qpos(self.model, pose.with_world_rotations(world))[0, self._hinges[self._wrists]]
