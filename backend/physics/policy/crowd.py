"""Many default bodies on an empty floor, simulated cheaply, for policies to learn on."""

from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np

from ....rigs.arrays import FloatArray, IntArray
from ..anatomy import ASSIST_LEVER, GRAVITY, MASS, SERVO_LAG
from ..plant import FPS
from .observation import ANGLES, NAMES, RATES, SERVOS
from .sensor import Sensor, bare_mjcf

_STEPS = 4
_PER_ASSIST = MASS * GRAVITY * np.repeat([1, ASSIST_LEVER], 3)


def driven_body(hands: bool = True) -> mujoco.MjSpec:
    """Long steps and no joints but the driven ones make a frame 7 times cheaper than a take's."""
    spec = mujoco.MjSpec.from_string(bare_mjcf(1 / FPS / _STEPS, hands))
    for servo in [each for each in spec.actuators if each.name not in SERVOS]:
        joint = spec.joint(servo.target)
        spec.delete(servo)
        spec.delete(joint)
    return spec


def _model(hands: bool) -> mujoco.MjModel:
    model = driven_body(hands).compile()
    # Clamped servos lose their implicit integration, which is unstable at long steps.
    model.actuator_forcelimited[:] = False
    return model


class Crowd:
    """Bodies that do not meet each other.

    Attributes:
        senses: Each body's, now.
        spots: Each body's x, y and heading.
        efforts: Each servo's mean torque over the last frame, as a fraction of its limit.
        limits: Those limits, in N m.
        per_limit: Each servo's stiffness, in those limits for each radian.
        dofs: Each servo's degree of freedom.
    """

    def __init__(self, count: int, threads: int = 1, hands: bool = True) -> None:
        self._model = model = _model(hands)
        self._sensor, self._chest = Sensor(model), model.body("spine3").id
        # A thread steps all its bodies in one MjData, which stays in the cache.
        self._benches = [(mujoco.MjData(model), Sensor(model)) for _ in range(threads)]
        self._qpos = np.tile(model.qpos0, (count, 1))
        self._qvel, self._guesses = np.zeros((2, count, model.nv))
        self._shares = np.array_split(np.arange(count), min(threads, count))
        self._pool = ThreadPoolExecutor(threads)
        servos, self.dofs = self._sensor.actuators, self._sensor.dofs
        self.limits = model.actuator_forcerange[servos, 1]
        self.per_limit = model.actuator_gainprm[servos, 0] / self.limits
        self.senses, self.spots = np.zeros((count, len(NAMES))), np.zeros((count, 3))
        self.efforts = np.zeros((count, len(SERVOS)))

    def place(self, which: IntArray, senses: FloatArray, spots: FloatArray | None = None) -> None:
        """Start these bodies afresh with these senses, at these spots or else at the origin."""
        data = self._benches[0][0]
        for row, index in enumerate(which):
            self._sensor.place(data, senses[row], None if spots is None else spots[row])
            self._qpos[index], self._qvel[index], self._guesses[index] = data.qpos, data.qvel, 0
        if len(which):
            sensed = self._sensor.of(self._qpos[which], self._qvel[which])
            self.senses[which], self.spots[which] = sensed

    def step(
        self, targets: FloatArray, pushes: FloatArray, assist: FloatArray | None = None
    ) -> None:
        """Hold servo targets, forces on the chests in newtons, and any assist, for one frame."""
        controls = np.empty_like(targets)
        helped = np.zeros((len(targets), 6)) if assist is None else assist * _PER_ASSIST
        controls[:, self._sensor.actuators] = targets
        before = self.senses
        self._simulate(controls, pushes, helped)
        middle = (before + self.senses) / 2
        slack = targets - middle[:, ANGLES] - SERVO_LAG * middle[:, RATES]
        self.efforts = slack * self.per_limit

    def _simulate(self, controls: FloatArray, pushes: FloatArray, helped: FloatArray) -> None:
        qpos, qvel, guesses = self._qpos, self._qvel, self._guesses
        self.senses, self.spots = np.empty_like(self.senses), np.empty_like(self.spots)

        def run(share: IntArray, bench: tuple[mujoco.MjData, Sensor]) -> None:
            data, sensor = bench
            position, velocity, guess = data.qpos, data.qvel, data.qacc_warmstart
            control, push = data.ctrl, data.xfrc_applied[self._chest, :3]
            wrench = data.qfrc_applied[:6]
            for index in share.tolist():
                position[:], velocity[:], guess[:] = qpos[index], qvel[index], guesses[index]
                control[:], push[:], wrench[:] = controls[index], pushes[index], helped[index]
                mujoco.mj_step(self._model, data, _STEPS)
                qpos[index], qvel[index], guesses[index] = position, velocity, guess
            self.senses[share], self.spots[share] = sensor.of(qpos[share], qvel[share])

        list(self._pool.map(run, self._shares, self._benches))
