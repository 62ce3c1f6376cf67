"""Isaac Gym behind the `Simulator` protocol, with a worker for each plant."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

import mujoco
import numpy as np

from ....bridge.shot import Prop
from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from ....rigs.errors import InputError, shown
from ...scene.ground import ground_of
from ..anatomy import ASSIST_LEVER
from ..conditions import Force
from ..contacts import Moment, Touches, probe
from ..kernels.arrays import ROOT_DOFS
from ..mjcf import pushed_part
from ..plant import FPS, STEPS_PER_FRAME
from ..rollout import is_sound
from ..simulator import Plant
from ..vicinity import Revision
from .assets import part_names, write_assets
from .link import Link, named_python

_JOINT = mujoco.mjtJoint
# A part that Isaac Gym says is pressed touches whatever is this near to it, in metres.
_NEAR = 0.01


class IsaacGym:
    """Raises `SimulatorError`, which says what to do, if no Python is given or named."""

    def __init__(self, python: Path | None = None) -> None:
        self._python = python or named_python()
        self._links: list[Link] = []

    def load(
        self, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force], record: bool = False
    ) -> Plant:
        if record:
            raise InputError("A record replays in MuJoCo, so it needs the simulator mujoco.")
        for prop in props:
            if prop.faces or prop.animation:
                raise InputError(
                    f"The prop {shown(prop.name)} has faces or an animation, and Isaac Gym takes "
                    "neither. Use the simulator mujoco."
                )
        if ground_of(props).lowest:
            raise InputError("The set goes below Isaac Gym's floor. Use the simulator mujoco.")
        # PhysX cannot be started twice in a process.
        self._links.append(Link(self._python))
        return _IsaacPlant(self._links[-1], mjcf, props, pushes)

    def close(self) -> None:
        while self._links:
            self._links.pop().close()


class _IsaacPlant:
    """MuJoCo never steps its copy of the scene. It only says where a pressed part touches what."""

    record = None

    def __init__(self, link: Link, mjcf: str, props: Sequence[Prop], pushes: Sequence[Force]):
        self._link, self._props = link, props
        self.model = model = mujoco.MjModel.from_xml_string(mjcf)
        self._near = copy(model)
        # The midphase's bounding boxes know nothing of a margin that is set afterwards.
        self._near.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        self._touches, self._parts = (
            Touches(model, [prop.name for prop in props]),
            part_names(model),
        )
        self._geoms = [model.geom(name).id for name in self._parts]
        self._near.geom_margin[self._geoms] = _NEAR
        self._weight = -model.body_subtreemass[1] * model.opt.gravity[2]
        self._starts, self._frame = {push: push.start for push in pushes}, 0
        self.revision = Revision()
        self.state = model.qpos0.copy(), np.zeros(model.nv)

        free, ball = (model.jnt_type == kind for kind in (_JOINT.mjJNT_FREE, _JOINT.mjJNT_BALL))
        self._poses = model.jnt_qposadr[free, None] + np.arange(7)
        self._speeds = model.jnt_dofadr[free, None] + np.arange(6)
        self._centres = model.body_ipos[model.jnt_bodyid[free]]
        self._servos = np.setdiff1d(np.arange(model.nv), self._speeds)
        self._is_ball = ball[model.dof_jntid[self._servos]]
        self._hinges = model.jnt_qposadr[~free & ~ball]
        self._balls = model.jnt_qposadr[ball, None] + np.arange(4)
        link.ask(write_assets(mjcf, model, len(props), link.folder), starting=True)

    def reset(self, qpos: FloatArray, qvel: FloatArray) -> list[Moment]:
        poses, speeds, angles = qpos[self._poses], qvel[self._speeds], np.empty(len(self._servos))
        axes = rot.from_quaternion(poses[:, 3:])
        spins = rot.rotate(axes, speeds[:, 3:])
        travel = speeds[:, :3] + np.cross(spins, rot.rotate(axes, self._centres))
        roots = np.hstack([poses[:, :3], np.roll(poses[:, 3:], -1, axis=1), travel, spins])
        angles[self._is_ball] = rot.to_rotvec(rot.from_quaternion(qpos[self._balls])).ravel()
        angles[~self._is_ball] = qpos[self._hinges]
        joints = np.column_stack([angles, qvel[self._servos]])
        self._link.ask(["reset", [roots.tolist(), joints.tolist()]])
        self.state, self._frame = (qpos.copy(), qvel.copy()), 0
        return self._touches.opening(qpos, qvel)

    def run(self, controls: FloatArray) -> bool:
        # A body that is never assisted has no controls for it.
        row = np.append(np.zeros(ROOT_DOFS), controls[0])[-ROOT_DOFS - len(self._servos) :]
        assist, targets = np.split(row, [ROOT_DOFS])
        answer = self._link.ask(["step", [targets.tolist(), self._wrenches(assist).tolist()]])
        roots, joints = np.array(answer["roots"]), np.array(answer["joints"])
        if not (is_sound(np.append(joints, roots[0, 7:])) and np.isfinite(roots).all()):
            return False
        self.state, self._frame = self._in_mjcf(roots, joints), self._frame + 1
        self._near.geom_conaffinity[self._geoms] = answer["pressed"]
        return True

    def revise_pushes(self, pushes: Sequence[Force]) -> None:
        self._starts = {p: self._starts.get(p, max(p.start, self._frame / FPS)) for p in pushes}

    def revise_props(self, revision: Revision) -> None:
        """Isaac Gym can take props away, but add none."""
        names = revision.gone - self.revision.gone
        new = [at for at, prop in enumerate(self._props) if prop.name in names]
        if new:
            self._link.ask(["remove", [[at + 1 for at in new]]])
            self._near.geom_contype[[self._near.geom(f"prop{at}").id for at in new]] = 0
            self.revision = Revision(self.revision.gone | names)

    def _wrenches(self, assist: FloatArray) -> FloatArray:
        """On each part's centre of mass, in the world's axes, for each step of a frame."""
        wrenches = np.zeros((STEPS_PER_FRAME, len(self._parts), 6))
        axes, force = rot.from_quaternion(self.state[0][3:7]), self._weight * assist[:3]
        torque = axes @ (self._weight * ASSIST_LEVER * assist[3:])
        wrenches[:, 0] = np.append(force, torque - np.cross(axes @ self._centres[0], force))
        steps = self._frame * STEPS_PER_FRAME + np.arange(STEPS_PER_FRAME)
        for push, start in self._starts.items():
            first, last = (start + np.array([0, push.end - push.start])) * FPS * STEPS_PER_FRAME
            shares = np.maximum(np.minimum(steps + 1, last) - np.maximum(steps, first), 0)
            part = self._parts.index(pushed_part(push.joint))
            wrenches[:, part, :3] += shares[:, None] * push.newtons
        return wrenches

    def _in_mjcf(self, roots: FloatArray, joints: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Isaac Gym gives xyzw, the centre of mass's velocity, and spin in the world's axes."""
        qpos, qvel = np.empty(self.model.nq), np.empty(self.model.nv)
        quaternions, spins = np.roll(roots[:, 3:7], 1, axis=1), roots[:, 10:]
        axes = rot.from_quaternion(quaternions)
        travel = roots[:, 7:10] - np.cross(spins, rot.rotate(axes, self._centres))
        qpos[self._poses] = np.hstack([roots[:, :3], quaternions])
        qvel[self._speeds] = np.hstack([travel, rot.rotate(rot.inverse(axes), spins)])
        turns = rot.from_rotvec(joints[self._is_ball, 0].reshape(-1, 3))
        qpos[self._balls], qpos[self._hinges] = rot.to_quaternion(turns), joints[~self._is_ball, 0]
        qvel[self._servos] = joints[:, 1]
        return qpos, qvel

    def close_frame(self) -> list[Moment]:
        data = probe(self._near, *self.state)
        self._touches.note(data)
        # Isaac Gym clamps its drives itself.
        return self._touches.close_frame(data)
