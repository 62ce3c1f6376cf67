"""The conformance suite: what any `Simulator` must get right, against mechanics and the MJCF."""

from collections.abc import Callable, Iterator
from typing import SupportsFloat

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from .anatomy import ASSIST_LEVER, GRAVITY, MASS
from .conditions import Force
from .contacts import Moment, probe, starting_state
from .kernels.arrays import ROOT_DOFS
from .mjcf import write_mjcf
from .plant import FPS, STEPS_PER_FRAME, held
from .policy.sensor import default_body
from .poses import to_qpos
from .simulator import Plant, Simulator

_PROPS = (
    Prop("Slab", "box", (3, 0, 0.05), (0.6, 0.4, 0.1), mass=5),
    Prop("Drum", "cylinder", (-3, 0, 0.2), (1.2, 1.2, 0.4)),
)
_ALOFT = 20.0
_SOLES = {"left_ankle", "right_ankle"}


class Nonconformance(Exception):
    pass


def conformance(simulator: Simulator) -> Iterator[tuple[str, bool, str]]:
    """Each check's name, whether it passed, and what was measured."""
    mjcf = write_mjcf(smpl.SKELETON, _PROPS, 1 / FPS / STEPS_PER_FRAME, True, False)
    plant = simulator.load(mjcf, _PROPS, ())
    for name, check in CHECKS.items():
        plant.revise_pushes(())
        try:
            yield name, True, check(plant)
        except Nonconformance as error:
            yield name, False, str(error)


def _free_fall(plant: Plant) -> str:
    qpos, _ = _start(plant, (0, 0, _ALOFT))
    moment = _run(plant, _angles(qpos), 15)
    _require(not moment.contacts, "the body touches something in mid-air")
    drop = _centre(plant, qpos)[2] - _centre(plant, moment.qpos)[2]
    return _near("the drop in 0.5 s", drop, GRAVITY / 8, 0.03, "m")


def _pd_step(plant: Plant) -> str:
    """A servo's damping is a twentieth of its gain, so a light part lags by 0.05 s."""
    qpos, _ = _start(plant, (0, 0, _ALOFT))
    wrist, targets = _servo("left_wrist_z"), _angles(qpos)
    first = targets[wrist]
    targets[wrist] += 0.3
    early, late = (_angles(_run(plant, targets, n).qpos)[wrist] - first for n in (2, 13))
    rise = _near("the turn after 2 frames", early, 0.3 * (1 - np.exp(-2 / FPS / 0.05)), 0.03, "rad")
    return f"{rise}; {_near('after 15', late, 0.3, 0.005, 'rad')}"


def _standing(plant: Plant) -> str:
    """On the floor, and on a fixed prop."""
    for place, support in (((0, 0, 0), None), ((-3, 0, 0.4), "Drum")):
        qpos, _ = _start(plant, place)
        moment = _run(plant, _angles(qpos), FPS)
        touching = {(each.joint, each.prop) for each in moment.contacts}
        wanted = {(sole, support) for sole in _SOLES}
        _require(touching == wanted, f"the contacts are {touching}, and should be {wanted}")
        sunk = _near("the pelvis's drop in 1 s", qpos[2] - moment.qpos[2], 0, 0.015, "m")
    return sunk


def _friction(plant: Plant) -> str:
    qpos, qvel = _start(plant, (0, 0, 0))
    slab, qvel[-6] = len(qpos) - 7, 2.0
    plant.reset(qpos, qvel)
    slid = _run(plant, _angles(qpos), 15).qpos[slab] - qpos[slab]
    return _near("the slide of a slab from 2 m/s", slid, 2.0**2 / 2 / GRAVITY, 0.04, "m")


def _push(plant: Plant) -> str:
    """A push and then the assist, in mid-air, where nothing else acts sideways."""
    qpos, _ = _start(plant, (0, 0, _ALOFT), turn=(0, 0, 1))
    plant.revise_pushes([Force("spine3", 0.05, 0.25, (140, 0, 0))])
    _run(plant, _angles(qpos), 9)
    pushed = _near("the speed after 28 N s", _momenta(plant)[0][0], 28 / MASS, 0.02, "m/s")
    _run(plant, _angles(qpos), 6, np.array([0, 0.2, 0, 0, 0, 0]))
    helped = _near("after the assist", _momenta(plant)[0][1], 0.04 * GRAVITY, 0.02, "m/s")
    return f"{pushed}; {helped}"


def _joint_order(plant: Plant) -> str:
    """Every servo has a target of its own. A part's contact shows that its name is right too."""
    qpos, _ = _start(plant, (0, 0, _ALOFT))
    model = default_body()
    low, high = model.jnt_range[model.dof_jntid[ROOT_DOFS:]].T
    is_ball = model.jnt_type[model.dof_jntid[ROOT_DOFS:]] == mujoco.mjtJoint.mjJNT_BALL
    shares = np.random.default_rng(0).permutation(np.linspace(0.25, 0.75, len(low)))
    targets = np.where(is_ball, 2 * shares - 1, low + shares * (high - low))
    misses = np.abs(_angles(_run(plant, targets, 24).qpos) - targets)
    worst = model.actuator(int(misses.argmax())).name
    text = _near(f"the worst miss, of {worst},", misses.max(), 0, 0.03, "rad")

    raised = model.joint("left_knee_x").qposadr[0]
    qpos, qvel = _start(plant, (0, 0, 0))
    qpos[raised] = 1.5
    plant.reset(qpos, qvel)
    touching = {each.joint for each in _run(plant, _angles(qpos), 3).contacts}
    _require(touching == {"right_ankle"}, f"on its right leg, the body touches with {touching}")
    return text


def _quaternion_order(plant: Plant) -> str:
    """A tilted body is given a torque about its own Z, which its momentum must show."""
    qpos, _ = _start(plant, (0, 0, _ALOFT), turn=(0.9, -0.5, 0.3))
    axes = rot.from_quaternion(qpos[3:7])
    held = rot.from_quaternion(_run(plant, _angles(qpos), 3).qpos[3:7])
    kept = _near("its turn at rest", np.linalg.norm(rot.to_rotvec(axes.T @ held)), 0, 0.01, "rad")
    moment = _run(plant, _angles(qpos), 6, np.array([0, 0, 0, 0, 0, 0.02]))
    gained = 0.02 * MASS * GRAVITY * ASSIST_LEVER * 6 / FPS * axes[:, 2]
    _near("its momentum's error", np.linalg.norm(_momenta(plant)[1] - gained), 0, 0.15, "N m s")
    turn = rot.to_rotvec(axes.T @ rot.from_quaternion(moment.qpos[3:7]))
    _require(
        turn[2] > 2 * np.linalg.norm(turn[:2]), f"a torque about Z turns it by {turn.round(2)}"
    )
    return kept


CHECKS: dict[str, Callable[[Plant], str]] = {
    "free fall": _free_fall,
    "a PD step": _pd_step,
    "standing": _standing,
    "friction": _friction,
    "a push": _push,
    "joint order": _joint_order,
    "quaternion order": _quaternion_order,
}


def _start(
    plant: Plant, place: tuple[float, float, float], turn: tuple[float, float, float] = (0, 0, 0)
) -> tuple[FloatArray, FloatArray]:
    (pose,) = to_qpos(default_body(), smpl.standing().moved(place))
    pose[3:7] = rot.to_quaternion(rot.from_rotvec(np.array(turn)) @ rot.from_quaternion(pose[3:7]))
    qpos, qvel = starting_state(plant.model, pose, pose, 1 / FPS)
    plant.reset(qpos, qvel)
    return qpos, qvel


def _run(
    plant: Plant, targets: FloatArray, frames: int, assist: FloatArray | None = None
) -> Moment:
    _require(plant.run(held(targets, assist)), "the simulation blew up")
    (moment,) = plant.close_frame()
    return moment if frames == 1 else _run(plant, targets, frames - 1, assist)


def _servo(name: str) -> int:
    return int(default_body().actuator(name).id)


def _angles(qpos: FloatArray) -> FloatArray:
    """What each servo measures."""
    model = default_body()
    angles = np.empty(model.nv)
    mujoco.mj_differentiatePos(model, angles, 1.0, model.qpos0, qpos[: model.nq])
    return angles[ROOT_DOFS:]


def _centre(plant: Plant, qpos: FloatArray) -> FloatArray:
    return np.array(probe(plant.model, qpos, np.zeros(plant.model.nv)).subtree_com[1])


def _momenta(plant: Plant) -> tuple[FloatArray, FloatArray]:
    """The velocity of the body's centre of mass, and its angular momentum about that."""
    data = probe(plant.model, *plant.state)
    mujoco.mj_subtreeVel(plant.model, data)
    return data.subtree_linvel[1].copy(), data.subtree_angmom[1].copy()


def _near(what: str, got: SupportsFloat, wanted: float, leeway: float, unit: str) -> str:
    text = f"{what} is {float(got):.3f} {unit}"
    _require(abs(float(got) - wanted) <= leeway, f"{text}, and should be {wanted:.3f} ± {leeway:g}")
    return text


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Nonconformance(otherwise)
