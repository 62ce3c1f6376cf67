import mujoco
import numpy as np

from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.plant import MujocoPlant, held
from bodydouble.backend.physics.poses import to_qpos
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


def test_a_stiff_body_that_crashes_gets_no_more_torque_than_it_has_and_replays():
    plant = MujocoPlant(write_mjcf(smpl.SKELETON, (), 1 / 480, False, True), (), (), record=True)
    model, tipped = plant.model, smpl.standing().moved((0, 0, 0.3))
    tipped.rotations[:, 0] = rot.from_rotvec([1.2, 0.5, 0])
    plant.reset(to_qpos(model, tipped)[0], np.zeros(model.nv))
    for _ in range(30):
        assert plant.run(held(np.zeros(model.nu)))
        plant.close_frame()

    record, data = plant.record, mujoco.MjData(model)
    data.qpos[:], force, worst = record.qpos0, np.empty(model.nv), []
    for control in record.ctrl:
        data.ctrl[:] = control
        mujoco.mj_step(model, data)
        mujoco.mj_mulM(model, data, force, data.qacc)
        torques = (force + data.qfrc_bias - data.qfrc_constraint)[6:]
        worst.append((np.abs(torques) / model.actuator_forcerange[:, 1]).max())
    assert record.ctrl.any(), "No step had to be eased."
    assert np.mean(np.greater(worst, 1.05)) < 0.005
    np.testing.assert_array_equal(data.qpos, plant.state[0])
