"""Hands that hold props. The simulated hand has no fingers, so a grip stands in for them.

A grip closes when its hand touches the prop. It is then a stiff spring between the two, of limited
strength, that acts on both alike. Its forces are the controls of motors, so a record replays them.
In a throw the fingers have the last word: for a moment after it opens, they steer the prop.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from xml.etree.ElementTree import fromstring, tostring

import mujoco
import numpy as np

from ...bridge.report import Contact
from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped
from .anatomy import GRAVITY
from .cast_mjcf import prefix
from .conditions import Conditions
from .contacts import Moment
from .mjcf import add_element

# In metres for a hand of the default thickness: the gap that counts as touching, and how far a grip
# is stretched when it breaks.
GRIP_GAP, TORN, _THICKNESS = 0.004, 0.06, 0.025
# The spring's frequency, in radians a step, and the most that a grip bears, in body weights.
_STIFFNESS, _STRONGEST = 0.35, 0.6
_MOTORS = 6
# In seconds: how long fingers steer a throw, and how soon they make up for an error.
_PARTING, _STEERING = 0.065, 0.01
# The most that they give, in the prop's own weights and in body weights.
_FLICK, _FINGERS = 3.0, 0.05
# The friction of a prop that is pushed or pulled. With that of a sole, it would tip over instead.
SLIDING = 0.25

# A body's place in the world, and one of its wrists.
Hand = tuple[int, int]


def launch(places: FloatArray, rises: FloatArray, aim: FloatArray, gravity: float) -> FloatArray:
    """The velocities with these upward parts that take a prop from these places onto a point."""
    drops = np.maximum(places[..., 2:] - aim[2], 0)
    seconds = (rises + np.sqrt(rises**2 + 2 * gravity * drops)) / gravity
    return np.concatenate([(aim - places)[..., :2] / seconds.clip(0.1), rises], axis=-1)


def with_grips(mjcf: str, props: Sequence[Prop], bodies: Sequence[Conditions]) -> str:
    """A scene with motors, after all of its own, on each wrist and on each prop that is handled."""
    numbered = {prop.name: f"prop{index}" for index, prop in enumerate(props)}
    if not (handled := sorted({numbered[name] for body in bodies for name in body.handled})):
        return mjcf
    root = fromstring(mjcf)
    parts = {body.get("name"): body for body in root.iter("body")}
    wrists = [
        prefix(body) + smpl.NAMES[wrist] for body in range(len(bodies)) for wrist in smpl.WRISTS
    ]
    for geom in (g for body in bodies for n in body.slid for g in parts[numbered[n]].iter("geom")):
        geom.attrib |= {"friction": str(SLIDING), "priority": "1"}
    for name in (*wrists, *handled):
        add_element(parts[name], "site", name=f"grip/{name}")
        for axis, gear in enumerate(np.eye(_MOTORS)):
            motor = {"name": f"grip/{name}/{axis}", "site": f"grip/{name}"}
            add_element(root.findall("actuator")[0], "motor", gear=gear, **motor)
    return tostring(root, encoding="unicode")


@dataclass(frozen=True, eq=False)
class _Grip:
    """Attributes:
    hand: MuJoCo's body, as is ``prop``.
    point: The middle of the hand as it closed, in the prop's axes.
    turn: The hand's rotation then, in those axes, as a quaternion.
    """

    name: str
    hand: int
    prop: int
    point: FloatArray
    turn: FloatArray


# A grip, a point, and the force and torque there on its hand. Its prop gets the opposite.
_Pull = tuple[_Grip, FloatArray, FloatArray]


class Grips:
    """Those of a model that `with_grips` made. Any other has none.

    Attributes:
        width: How many controls they have.
        forces: What they do to each degree of freedom in the present step.
    """

    def __init__(self, model: mujoco.MjModel, props: Sequence[Prop]) -> None:
        self._names = [prop.name for prop in props]
        self._doors = {prop.name for prop in props if prop.hinge}
        motors = [at for at in range(model.nu) if model.actuator(at).name.startswith("grip/")]
        bodies = model.site_bodyid[model.actuator_trnid[motors[::_MOTORS], 0]].tolist()
        self.width, self._columns = len(motors), {body: at for at, body in enumerate(bodies)}
        self._wanted: dict[Hand, str] = {}
        self._closed: dict[Hand, _Grip] = {}
        self._torn: set[Hand] = set()
        # Of throws: the grip that has opened, the aim, and the time at which the prop is gone.
        self._aims: dict[int, FloatArray | None] = {}
        self._parting: list[tuple[_Grip, FloatArray, float]] = []
        self.forces, self._masses = np.zeros(model.nv), np.zeros((0, 0))

    def want(self, body: int, grips: Mapping[int, str], aim: FloatArray | None = None) -> None:
        """The prop that each of a body's wrists is to hold. What is let go is thrown at the aim."""
        self._aims[body] = aim
        others = {hand: name for hand, name in self._wanted.items() if hand[0] != body}
        self._wanted = others | {(body, wrist): name for wrist, name in grips.items()}

    def noted(self, data: mujoco.MjData, body: int, moment: Moment) -> Moment:
        """With a body's grips, each of which is also a contact."""
        own = {wrist: grip for (who, wrist), grip in self._closed.items() if who == body}
        if not own:
            return moment
        contacts = {
            (smpl.NAMES[w], g.name): Contact(
                smpl.NAMES[w], g.name, tuple(data.xipos[g.hand].tolist())
            )
            for w, g in own.items()
        } | {(each.joint, each.prop): each for each in moment.contacts}
        grips = {wrist: grip.name for wrist, grip in own.items()}
        return replace(moment, contacts=tuple(contacts.values()), grips=grips)

    def update(self, data: mujoco.MjData) -> None:
        """Open and close them, and weigh what they hold, before a few steps."""
        self._torn &= self._wanted.keys()
        self._parting = [each for each in self._parting if data.time < each[2]] + [
            (grip, aim, data.time + _PARTING)
            for hand, grip in self._closed.items()
            if hand not in self._wanted and (aim := self._aims[hand[0]]) is not None
        ]
        self._closed = {h: g for h, g in self._closed.items() if self._wanted.get(h) == g.name}
        if not self._wanted:
            return
        model = data.model
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_makeM, mujoco.mj_factorM):
            stage(model, data)
        for hand in sorted(self._wanted.keys() - self._closed.keys() - self._torn):
            self._try(data, hand)
        for hand, grip in list(self._closed.items()):
            if np.linalg.norm(self._stretch(data, grip)[0][:3]) > TORN * _size(model, grip.hand):
                self._torn.add(hand)
                del self._closed[hand]
        if self._closed:
            rows = np.vstack([self._stretch(data, grip)[1] for grip in self._closed.values()])
            moved = np.empty_like(rows)
            mujoco.mj_solveM(model, data, moved, rows)
            self._masses = np.linalg.pinv(rows @ moved.T, hermitian=True)

    def controls(self, data: mujoco.MjData) -> FloatArray:
        """For the next step."""
        model, controls = data.model, np.zeros((len(self._columns), 2, 3))
        self.forces[:] = 0
        if not (self._closed or self._parting):
            return controls.ravel()
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        for grip, point, pull in (*self._pulls(data), *self._flicks(data)):
            x, y, z = pull[0].tolist()
            lever = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])
            for body, sign in ((grip.hand, 1), (grip.prop, -1)):
                about = np.array([pull[0], pull[1] + lever @ (point - data.xpos[body])])
                controls[self._columns[body]] += sign * about @ data.xmat[body].reshape(3, 3)
                mujoco.mj_applyFT(model, data, *(sign * pull), point, body, self.forces)
        return controls.ravel()

    def _pulls(self, data: mujoco.MjData) -> Iterator[_Pull]:
        if not self._closed:
            return
        found = [self._stretch(data, grip) for grip in self._closed.values()]
        stretch, rows = (np.concatenate(each) for each in zip(*found, strict=True))
        rate = _STIFFNESS / data.model.opt.timestep
        pulls = (self._masses @ (-rate * (rate * stretch + 2 * rows @ data.qvel))).reshape(-1, 2, 3)
        for pull, grip in zip(pulls, self._closed.values(), strict=True):
            most = _STRONGEST * _weight(data.model, grip.hand)
            pull *= most / max(float(np.linalg.norm(pull[0])), most)
            yield grip, data.xipos[grip.hand], pull

    def _flicks(self, data: mujoco.MjData) -> Iterator[_Pull]:
        model, rows = data.model, np.empty((3, data.model.nv))
        for grip, aim, _ in self._parting:
            mujoco.mj_jacBodyCom(model, data, rows, None, grip.prop)
            place, velocity = data.xipos[grip.prop], rows @ data.qvel
            error = launch(place, velocity[2:], aim, -model.opt.gravity[2]) - velocity
            most = min(_FLICK * _weight(model, grip.prop), _FINGERS * _weight(model, grip.hand))
            force = capped(model.body_mass[grip.prop] * error / _STEERING, most)
            yield grip, place, np.array([-force, np.zeros(3)])

    def _try(self, data: mujoco.MjData, key: Hand) -> None:
        model, name = data.model, self._wanted[key]
        hand = model.body(prefix(key[0]) + smpl.NAMES[key[1]]).id
        prop = model.body(f"prop{self._names.index(name)}").id
        # A take that starts with a prop in hand goes on with a grip that was closed before it.
        near = (GRIP_GAP if data.time else 2 * TORN) * _size(model, hand)
        palm, geoms = model.body_geomadr[hand], np.flatnonzero(model.geom_bodyid == prop)
        if any(mujoco.mj_geomDistance(model, data, palm, g, 2 * near, None) < near for g in geoms):
            point = (data.xipos[hand] - data.xpos[prop]) @ data.xmat[prop].reshape(3, 3)
            turn = np.empty(4)
            mujoco.mju_mulQuat(turn, data.xquat[prop] * (1, -1, -1, -1), data.xquat[hand])
            self._closed[key] = _Grip(name, hand, prop, point, turn)

    def _stretch(self, data: mujoco.MjData, grip: _Grip) -> tuple[FloatArray, FloatArray]:
        """How far a hand has moved and turned from its place on the prop, and the Jacobian."""
        model, point = data.model, data.xipos[grip.hand]
        place = data.xpos[grip.prop] + data.xmat[grip.prop].reshape(3, 3) @ grip.point
        wanted, twist, rows = np.empty(4), np.empty(3), np.empty((2, 6, model.nv))
        mujoco.mju_mulQuat(wanted, data.xquat[grip.prop], grip.turn)
        mujoco.mju_subQuat(twist, data.xquat[grip.hand], wanted)
        for own, body in zip(rows, (grip.hand, grip.prop), strict=True):
            mujoco.mj_jac(model, data, own[:3], own[3:], point, body)
        twist = data.xmat[grip.hand].reshape(3, 3) @ twist
        if grip.name in self._doors:
            # A hand swivels on a handle. Otherwise the door would wring the arm as it turns.
            twist[:], rows[:, 3:] = 0, 0
        return np.concatenate([point - place, twist]), rows[0] - rows[1]


def _size(model: mujoco.MjModel, hand: int) -> float:
    return float(model.geom_size[model.body_geomadr[hand], 0]) / _THICKNESS


def _weight(model: mujoco.MjModel, part: int) -> float:
    """On Earth, of the whole body or prop."""
    return GRAVITY * float(model.body_subtreemass[model.body_rootid[part]])
