"""The neck takes back the sway that balance gives the trunk."""

import keyed_plans as plans
import numpy as np

from bodydouble.backend.physics.conditions import Conditions, Force
from bodydouble.backend.physics.simulate import simulate
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


def test_the_head_turns_far_less_than_a_chest_that_is_forced_off_its_plan():
    bow = plans.turned(smpl.standing(frames=30), smpl.SPINE1, "X", 20 * plans.ramp(30, 0, 10))
    pushes = Force("spine3", 0, 1, (0, -250, 0)), Force("pelvis", 0, 1, (0, 250, 0))
    held = Conditions(pushes=pushes, assist=((0, 1),))
    *_, done = simulate(bow, quality="final", conditions=held)
    apart = done.motion.world_rotations @ rot.inverse(bow.world_rotations)
    angles = np.degrees(np.linalg.norm(rot.to_rotvec(apart[15:]), axis=-1)).mean(axis=0)
    assert angles[smpl.SPINE3] > 4 and angles[smpl.HEAD] < 0.6 * angles[smpl.SPINE3]
