"""The simulation whose motion the user gets: short steps and clamped torques.

Its state is set once, and from then on only `mujoco.mj_step` changes it. The body's coordinates
come first in that state, and those of the props with a mass after them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ...bridge.report import Contact
from ...bridge.shot import Prop
from ...rigs.arrays import BoolArray, FloatArray
from ._body import ROOT_DOFS
from ._mjcf import pushed_part
from ._rollout import is_sound
from ._spatial import apply, skew
from .conditions import Force

_TRUNK = ("pelvis", "spine1", "spine2", "spine3", "neck", "head")
_SOLES = ("left_ankle", "right_ankle")
_OVERLOAD = 1.05
_FLOOR = 0
# At the start, what is this near to the body counts as touching it, in metres.
_RESTING = 0.003


@dataclass(frozen=True, eq=False)
class Moment:
    """The state at the end of a frame, and what happened during it. See `Performance`."""

    qpos: FloatArray
    overloaded: float
    penetration: float
    grounded: bool
    slide: float
    contacts: tuple[Contact, ...]


class Plant:
    """Starts in the pose ``now``, lifted out of the floor, moving as it did since ``before``.

    Attributes:
        steered: How many of the controls are the controller's. The rest are the pushes.
    """

    def __init__(
        self,
        mjcf: str,
        props: Sequence[Prop],
        pushes: Sequence[Force],
        before: FloatArray,
        now: FloatArray,
        seconds: float,
    ) -> None:
        self.model = model = mujoco.MjModel.from_xml_string(mjcf)
        self.data = data = mujoco.MjData(model)
        self.steered = model.nu - len(pushes)
        self._pushes, self._steps = list(pushes), 0
        # Pushes that were asked for on the way, each with the time at which it starts.
        self._added: dict[Force, float] = {}
        self._nq, self._nv = len(now), int((model.body_rootid[model.dof_bodyid] == 1).sum())
        servos = slice(self.steered - self._nv + ROOT_DOFS, self.steered)
        self._limits = _OVERLOAD * model.actuator_forcerange[servos, 1]
        self._own = model.body_rootid[model.geom_bodyid] == 1
        self._parts = {int(geom): model.geom(geom).name for geom in np.flatnonzero(self._own)}
        self._props = {model.geom(f"prop{index}").id: p.name for index, p in enumerate(props)}
        self._trunk, self._soles = (
            np.isin(range(model.ngeom), [model.geom(name).id for name in names])
            for names in (_TRUNK, _SOLES)
        )
        self._touches: dict[tuple[int, int], list[list[float]]] = {}
        self._overloaded: list[bool] = []

        earlier = data.qpos.copy()
        earlier[: self._nq], data.qpos[: self._nq] = before, now
        mujoco.mj_differentiatePos(model, data.qvel, seconds, earlier, data.qpos)
        contact = (probe := self._probe(0.0)).contact
        geoms = probe.contact.geom
        on_floor = (geoms == _FLOOR).any(axis=1) & self._own[geoms].any(axis=1)
        data.qpos[2] -= contact.dist[on_floor].min(initial=0)

    @property
    def state(self) -> tuple[FloatArray, FloatArray]:
        """The body's own position and velocity."""
        return self.data.qpos[: self._nq], self.data.qvel[: self._nv]

    def opening(self) -> Moment:
        """The moment before the first step."""
        self._note_touches(self._probe(_RESTING))
        return self.close_frame(self._probe(0.0))

    def with_pushes(self, controls: FloatArray) -> FloatArray:
        """The next steps' controls, and then the share of each step that each push lasts."""
        if not self._pushes:
            return controls[:, -self.steered :]
        steps = self._steps + np.arange(len(controls))[:, None]
        spans = np.reshape([(push.start, push.end) for push in self._pushes], (-1, 2))
        starts, ends = np.round(spans.T / self.model.opt.timestep, 4)
        shares = np.minimum(steps + 1, ends) - np.maximum(steps, starts)
        return np.hstack([controls[:, -self.steered :], np.maximum(shares, 0)])

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        """Go on with these pushes. A new one whose time has passed starts now."""
        self._pushes = [p if p in pushes else replace(p, end=p.start) for p in self._pushes]
        new = [push for push in pushes if push not in self._pushes]
        self._added = {push: self._added.get(push, max(push.start, self.data.time)) for push in new}

    def dissolve(self, names: set[str]) -> None:
        """Let the body pass through these props from now on."""
        self.model.geom_contype[[geom for geom, name in self._props.items() if name in names]] = 0

    def _apply_added(self) -> None:
        """The model has no motor for a push that came later, so it is an applied force."""
        data = self.data
        data.qfrc_applied[:] = 0
        for push, start in self._added.items():
            if 0 <= data.time + self.model.opt.timestep / 2 - start < push.end - push.start:
                part = self.model.body(pushed_part(push.joint)).id
                newtons, at = np.array(push.newtons, dtype=float), data.xipos[part]
                mujoco.mj_applyFT(
                    self.model, data, newtons, np.zeros(3), at, part, data.qfrc_applied
                )

    def run(self, controls: FloatArray) -> bool:
        """Take a step for each row of controls. Returns False if the simulation blows up."""
        model, data = self.model, self.data
        forces = np.empty((len(controls), model.nv))
        own, props = data.qvel[: self._nv], data.qvel[self._nv :]
        for control, force in zip(controls, forces, strict=True):
            data.ctrl[:] = control
            self._apply_added()
            mujoco.mj_step(model, data)
            # A small prop may rightly spin faster than any joint.
            if not is_sound(own) or (len(props) and not is_sound(props / 100)):
                return False
            # The clamp acts on a servo's force at the start of the step, and the integrator adds
            # to that. What the joints really got is the rest of the equation of motion.
            mujoco.mj_mulM(model, data, force, data.qacc)
            force += data.qfrc_bias - data.qfrc_constraint - data.qfrc_applied
            for index, share in enumerate(control[self.steered :].tolist()):
                if share:
                    site, pull = model.site(f"push{index}"), -np.array(self._pushes[index].newtons)
                    at, part = data.site_xpos[site.id], int(site.bodyid[0])
                    mujoco.mj_applyFT(model, data, share * pull, np.zeros(3), at, part, force)
            self._note_touches(data)
        self._steps += len(controls)
        beyond = np.abs(forces[:, ROOT_DOFS : self._nv]) > self._limits
        self._overloaded += beyond.any(axis=1).tolist()
        return True

    def close_frame(self, data: mujoco.MjData | None = None) -> Moment:
        """Sum up the steps since the last frame."""
        data = data or self.data
        geoms = data.contact.geom
        outside = self._own[geoms].sum(axis=1) == 1
        moment = Moment(
            qpos=self.data.qpos.copy(),
            overloaded=float(np.mean(self._overloaded or [False])),
            penetration=0.0 - float(data.contact.dist[outside].min(initial=0)),
            grounded=bool(self._trunk[geoms[(geoms == _FLOOR).any(axis=1)]].any()),
            slide=self._slip(data, outside & self._soles[geoms].any(axis=1)),
            contacts=tuple(
                Contact(self._parts[part], self._props.get(other), (x, y, z))
                for (part, other), points in sorted(self._touches.items())
                for x, y, z in [[sum(axis) / len(axis) for axis in zip(*points, strict=True)]]
            ),
        )
        self._touches, self._overloaded = {}, []
        return moment

    def _note_touches(self, data: mujoco.MjData) -> None:
        found: dict[tuple[int, int], list[list[float]]] = {}
        contact, parts = data.contact, self._parts
        for (one, other), point in zip(contact.geom.tolist(), contact.pos.tolist(), strict=True):
            if (one in parts) != (other in parts):
                found.setdefault((one, other) if one in parts else (other, one), []).append(point)
        self._touches.update(found)

    def _slip(self, data: mujoco.MjData, among: BoolArray) -> float:
        """The least speed at which the two sides of any of these contacts pass each other."""
        if not among.any():
            return 0.0
        bodies = self.model.geom_bodyid[data.contact.geom[among]]
        arms = data.contact.pos[among, None] - data.subtree_com[self.model.body_rootid[bodies]]
        sides = data.cvel[bodies, 3:] + apply(skew(data.cvel[bodies, :3]), arms)
        tangents = data.contact.frame[among, 3:].reshape(-1, 2, 3)
        return float(
            np.linalg.norm(tangents @ (sides[:, 1] - sides[:, 0])[..., None], axis=1).min()
        )

    def _probe(self, drop: float) -> mujoco.MjData:
        """The present state's contacts, with the body lowered by ``drop``."""
        probe = mujoco.MjData(self.model)
        probe.qpos[:], probe.qvel[:] = self.data.qpos, self.data.qvel
        probe.qpos[2] -= drop
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(self.model, probe)
        mujoco.mj_collision(self.model, probe)
        return probe
