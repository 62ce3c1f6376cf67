"""The simulation whose motion the user gets: short steps and clamped torques.

Its state is set once, and from then on only `mujoco.mj_step` changes it, though a step may be taken
back and tried again. The bodies' coordinates come first in that state, and the props' after them.
"""

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from .conditions import Force
from .contacts import Moment, Touches
from .grips import Grips
from .kernels.arrays import ROOT_DOFS
from .mjcf import pushed_part
from .movers import mover_controls
from .record import Record
from .rollout import is_sound
from .servos import Servos
from .vicinity import Balls, Revision, Vicinity

FPS, STEPS_PER_FRAME = 30, 16
_MOST_TRIES, _WHOLE = 4, int(mujoco.mjtState.mjSTATE_INTEGRATION)


def held(targets: FloatArray, assist: FloatArray | None = None) -> FloatArray:
    """The controls that hold these servo targets, and this assist or none, for a whole frame."""
    control = np.append(np.zeros(ROOT_DOFS) if assist is None else assist, targets)
    return np.tile(control, (STEPS_PER_FRAME, 1))


class MujocoPlant:
    """MuJoCo's `Plant`.

    Args:
        record: Whether to keep the controls for `record`, which takes 0.2 MB for each second.
    """

    def __init__(
        self, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force], record: bool = False
    ) -> None:
        self._vicinity, self._wanted = Vicinity(props, 1 / FPS / STEPS_PER_FRAME), Revision()
        self.model = model = mujoco.MjModel.from_xml_string(self._vicinity.added_to(mjcf))
        self.data, self._touches = mujoco.MjData(model), Touches(model, [p.name for p in props])
        self._balls, self._movers = Balls(model), [prop for prop in props if prop.animation]
        self._mjcf, self._recording, self._pushes = mjcf, record, list(pushes)
        # The controllers' controls come first, then the pushes, the grips and the animated props.
        self.grips = Grips(model, props)
        self._steered = model.nu - len(pushes) - self.grips.width - 6 * len(self._movers)
        self._servos, self._is_lightened = Servos(model), model.body_gravcomp.any()
        self._before = np.empty(mujoco.mj_stateSize(model, _WHOLE))
        self._begin()

    @property
    def state(self) -> tuple[FloatArray, FloatArray]:
        return self.data.qpos, self.data.qvel

    @property
    def record(self) -> Record | None:
        if not self._recording:
            return None
        mjcf = self._vicinity.added_to(self._mjcf, ever=True)
        return Record(mjcf, *self._start, np.concatenate(self._controls))

    def reset(self, qpos: FloatArray, qvel: FloatArray) -> list[Moment]:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:], self.data.qvel[:] = qpos, qvel
        if self._movers:
            self.data.qvel[-6 * len(self._movers) :] = mover_controls(
                self._movers, qpos, 0, 1 / FPS
            )
        self._begin()
        self._surround()
        return self._touches.opening(qpos, qvel)

    def _begin(self) -> None:
        self._start, self._steps = (self.data.qpos.copy(), self.data.qvel.copy()), 0
        self._controls: list[FloatArray] = [np.empty((0, self.model.nu))]
        self._overloaded: list[list[bool]] = []
        # Pushes that were asked for on the way, each with the time at which it starts.
        self._added: dict[Force, float] = {}

    def _with_pushes(self, controls: FloatArray) -> FloatArray:
        """The next steps' controls, and then the share of each step that each push lasts."""
        if not self._pushes:
            return controls[:, -self._steered :]
        steps = self._steps + np.arange(len(controls))[:, None]
        spans = np.reshape([(push.start, push.end) for push in self._pushes], (-1, 2))
        starts, ends = np.round(spans.T / self.model.opt.timestep, 4)
        shares = np.minimum(steps + 1, ends) - np.maximum(steps, starts)
        return np.hstack([controls[:, -self._steered :], np.maximum(shares, 0)])

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        if self._recording and not set(pushes) <= set(self._pushes):
            raise InputError("A recorded take cannot be given a new push. Put it in the shot.")
        self._pushes = [p if p in pushes else replace(p, end=p.start) for p in self._pushes]
        new = [push for push in pushes if push not in self._pushes]
        self._added = {push: self._added.get(push, max(push.start, self.data.time)) for push in new}

    @property
    def revision(self) -> Revision:
        return self._vicinity.revision

    def revise_props(self, revision: Revision) -> None:
        # A record holds one model.
        if not self._recording:
            self._wanted = revision

    def _apply_added(self) -> None:
        """The model has no motor for a push that came later, so it is an applied force."""
        data = self.data
        for push, start in self._added.items():
            if 0 <= data.time + self.model.opt.timestep / 2 - start < push.end - push.start:
                part = self.model.body(pushed_part(push.joint)).id
                newtons, at = np.array(push.newtons, dtype=float), data.xipos[part]
                mujoco.mj_applyFT(
                    self.model, data, newtons, np.zeros(3), at, part, data.qfrc_applied
                )

    def run(self, controls: FloatArray) -> bool:
        model, data, controls = self.model, self.data, self._with_pushes(controls).copy()
        grips = self.grips
        if grips.width:
            grips.update(data)
            controls = np.pad(controls, ((0, 0), (0, grips.width)))
        if self._movers:
            driven = mover_controls(
                self._movers, data.qpos, data.time, len(controls) * model.opt.timestep
            )
            controls = np.hstack([controls, np.tile(driven, (len(controls), 1))])
        if self._recording:
            self._controls.append(controls)
        forces, before = np.empty((len(controls), model.nv)), self._before
        for control, force in zip(controls, forces, strict=True):
            if grips.width:
                control[self._steered + len(self._pushes) :][: grips.width] = grips.controls(data)
            mujoco.mj_getState(model, data, before, _WHOLE)
            for tries in range(1, _MOST_TRIES + 1):
                if not self._step(control, force):
                    return False
                if tries == _MOST_TRIES or not self._servos.ease(control, force, tries):
                    break
                mujoco.mj_setState(model, data, before, _WHOLE)
            self._touches.note(data)
        self._steps += len(controls)
        self._overloaded += self._servos.overloaded(forces).tolist()
        return True

    def _step(self, control: FloatArray, force: FloatArray) -> bool:
        """Fills ``force`` with what the joints really got. Returns whether the state is sound."""
        model, data = self.model, self.data
        qvel, applied, dofs = data.qvel, data.qfrc_applied, self._servos.dofs
        data.ctrl[:], applied[:] = control, 0
        self._apply_added()
        mujoco.mj_step(model, data)
        # A small prop may rightly spin faster than any joint.
        if not is_sound(qvel[:dofs]) or (len(qvel) > dofs and not is_sound(qvel[dofs:] / 100)):
            return False
        mujoco.mj_mulM(model, data, force, data.qacc)
        force += data.qfrc_bias - data.qfrc_constraint - applied - self.grips.forces
        if self._is_lightened:
            force -= data.qfrc_gravcomp
        for index, share in enumerate(control[self._steered :][: len(self._pushes)].tolist()):
            if share:
                site, pull = model.site(f"push{index}"), -np.array(self._pushes[index].newtons)
                at, part = data.site_xpos[site.id], int(site.bodyid[0])
                mujoco.mj_applyFT(model, data, share * pull, np.zeros(3), at, part, force)
        return True

    def close_frame(self) -> list[Moment]:
        overloaded, self._overloaded = np.mean(self._overloaded, axis=0).tolist(), []
        moments = self._touches.close_frame(self.data, overloaded)
        moments = [self.grips.noted(self.data, at, each) for at, each in enumerate(moments)]
        self._surround()
        return moments

    def _surround(self) -> None:
        """Go on in a model that has all of the set that the next frame can reach."""
        vicinity, wanted = self._vicinity, self._wanted
        if not vicinity and wanted == vicinity.revision:
            return
        centres, radii, drifts = self._balls.of(self.model, self.data)
        if wanted != vicinity.revision:
            # A prop that appeared in a body would fling it away.
            added = (p for p in wanted.added if p in vicinity.revision.added or self._balls.miss(p))
            if (possible := replace(wanted, added=tuple(added))) != vicinity.revision:
                vicinity.revise(possible)
        if vicinity.gather(centres, radii, np.array(self.data.time), drifts=drifts):
            model = mujoco.MjModel.from_xml_string(vicinity.added_to(self._mjcf))
            vicinity.dissolve(model)
            data = mujoco.MjData(model)
            mujoco.mj_getState(self.model, self.data, self._before, _WHOLE)
            mujoco.mj_setState(model, data, self._before, _WHOLE)
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            names = [prop.name for prop in vicinity.props]
            self.model, self.data, self._touches = model, data, Touches(model, names)
