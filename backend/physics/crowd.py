"""Many default bodies on an empty floor, simulated cheaply, for policies to learn on."""

from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray
from ._anatomy import SERVO_LAG
from ._mjcf import write_mjcf
from .senses import ANGLES, NAMES, RATES, SERVOS
from .sensor import Sensor
from .tracker import FPS

_STEPS = 4


def _model() -> mujoco.MjModel:
    """Long steps and no joints but the driven ones make a frame 7 times cheaper than a take's."""
    spec = mujoco.MjSpec.from_string(write_mjcf(smpl.SKELETON, (), 1 / FPS / _STEPS, False, False))
    for servo in [each for each in spec.actuators if each.name not in SERVOS]:
        joint = spec.joint(servo.target)
        spec.delete(servo)
        spec.delete(joint)
    model = spec.compile()
    # Clamped servos lose their implicit integration, which is unstable at long steps.
    model.actuator_forcelimited[:] = False
    return model


class Crowd:
    """Bodies that do not meet each other.

    Attributes:
        senses: Each body's, now.
        spots: Each body's x, y and heading.
        efforts: Each servo's mean torque over the last frame, as a fraction of its limit.
    """

    def __init__(self, count: int, threads: int = 1) -> None:
        self._model = model = _model()
        self._sensor, self._chest = Sensor(model), model.body("spine3").id
        self._datas = [mujoco.MjData(model) for _ in range(count)]
        self._shares = np.array_split(np.arange(count), threads)
        self._pool = ThreadPoolExecutor(threads)
        servos = self._sensor.actuators
        self._per_limit = model.actuator_gainprm[servos, 0] / model.actuator_forcerange[servos, 1]
        self.senses, self.spots = np.zeros((count, len(NAMES))), np.zeros((count, 3))
        self.efforts = np.zeros((count, len(SERVOS)))

    def place(self, which: IntArray, senses: FloatArray) -> None:
        """Start these bodies afresh at the origin, in the states that have these senses."""
        datas = [self._datas[index] for index in which]
        for data, each in zip(datas, senses, strict=True):
            data.qacc_warmstart[:] = 0
            self._sensor.place(data, each)
            self._sensor.refresh(data)
        if datas:
            self.senses[which], self.spots[which] = self._sensor.read(datas)

    def step(self, targets: FloatArray, pushes: FloatArray) -> None:
        """Hold servo targets, and forces on the chests in newtons, for one frame."""
        controls = np.empty_like(targets)
        controls[:, self._sensor.actuators] = targets

        def run(share: IntArray) -> None:
            for index in share:
                data = self._datas[index]
                data.ctrl[:], data.xfrc_applied[self._chest, :3] = controls[index], pushes[index]
                mujoco.mj_step(self._model, data, _STEPS)
                self._sensor.refresh(data)

        list(self._pool.map(run, self._shares))
        before = self.senses
        self.senses, self.spots = self._sensor.read(self._datas)
        middle = (before + self.senses) / 2
        slack = targets - middle[:, ANGLES] - SERVO_LAG * middle[:, RATES]
        self.efforts = slack * self._per_limit
