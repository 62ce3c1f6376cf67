"""What each body touches, read from MuJoCo's contacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import mujoco
import numpy as np

from ...bridge.report import Contact
from ...rigs.arrays import FloatArray, IntArray
from ..scene.scaling import Scaling
from .mjcf import prop_geoms

TRUNK = ("pelvis", "spine1", "spine2", "spine3", "neck", "head")
_SOLES = ("left_ankle", "right_ankle")
_FLOOR = 0
# At the start, what is this near to the body counts as touching it, in metres.
_RESTING = 0.003
# The cross product as a tensor, since `np.cross` is slow on a few vectors.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))

_Points = dict[tuple[int, int], list[list[float]]]


class Meeting(NamedTuple):
    """A part of a body on a part of another, which goes by its place in the world.

    Attributes:
        depth: How far they were in each other at the most, in metres.
    """

    part: str
    other: int
    theirs: str
    depth: float


@dataclass(frozen=True, eq=False)
class Moment:
    """One body's state at the end of a frame, and what happened during it. See `Trajectory`.

    Attributes:
        qpos: Its own coordinates, and then the props'.
        bump: The impulse that other bodies gave it, in N s.
        grips: The prop that each of its wrists holds.
    """

    qpos: FloatArray
    overloaded: float
    penetration: float
    grounded: bool
    slide: float
    contacts: tuple[Contact, ...]
    meetings: tuple[Meeting, ...] = ()
    bump: tuple[float, ...] = (0.0, 0.0, 0.0)
    grips: Mapping[int, str] = field(default_factory=dict)

    def scaled(self, factor: float, own: int) -> "Moment":
        """In a world that is so much larger. ``own`` is as for `seen_from`."""
        qpos = self.qpos.copy()
        for first in (0, *range(own, len(qpos), 7)):
            qpos[first : first + 3] *= factor
        return replace(
            self,
            qpos=qpos,
            penetration=factor * self.penetration,
            slide=factor * self.slide,
            contacts=Scaling(factor).of(self.contacts),
        )


class Touches:
    """Gathers the contacts of a frame's steps.

    Args:
        names: Of the props, by their numbers.

    Attributes:
        props: Each prop's name, by its geom.
    """

    def __init__(self, model: mujoco.MjModel, names: Sequence[str]) -> None:
        self._model, self._owners, self._places = model, _owners(model), body_places(model)
        self._bodies = self._owners.tolist()
        own = np.flatnonzero(self._owners >= 0).tolist()
        self._parts = {geom: model.geom(geom).name.rpartition("/")[2] for geom in own}
        self.props = {geom: names[at] for geom, at in prop_geoms(model).items()}
        # The first of a thing's pieces stands for them all, and the floor's name is None.
        things = [self.props.get(geom) for geom in range(model.ngeom)]
        firsts = {thing: geom for geom, thing in reversed([*enumerate(things)])}
        self._wholes = [firsts[thing] for thing in things]
        # The latest points of each list of touching pairs that the frame has had, oldest first.
        self._noted: dict[bytes, FloatArray] = {}
        self._depths: dict[tuple[int, int], float] = {}
        self._bumps = np.zeros((len(self._places), 3))

    def opening(self, qpos: FloatArray, qvel: FloatArray) -> list[Moment]:
        """The moment before the first step."""
        self.note(probe(self._model, qpos, qvel, _RESTING))
        return self.close_frame(probe(self._model, qpos, qvel))

    def note(self, data: mujoco.MjData) -> None:
        contact = data.contact
        pairs = contact.geom.tobytes()
        self._noted.pop(pairs, None)
        self._noted[pairs] = contact.pos.copy()
        if len(self._places) > 1:
            self._note_meetings(data)

    def _note_meetings(self, data: mujoco.MjData) -> None:
        contact, force = data.contact, np.zeros(6)
        ones, others = self._owners[contact.geom].T
        for at in np.flatnonzero((ones != others) & (np.minimum(ones, others) >= 0)).tolist():
            one, other = contact.geom[at].tolist()
            for pair in ((one, other), (other, one)):
                self._depths[pair] = max(self._depths.get(pair, 0.0), -float(contact.dist[at]))
            mujoco.mj_contactForce(self._model, data, at, force)
            impulse = self._model.opt.timestep * force[:3] @ contact.frame[at].reshape(3, 3)
            self._bumps[[ones[at], others[at]]] += [-impulse, impulse]

    def _latest(self) -> _Points:
        """Where each part last touched each thing that is no body."""
        latest: _Points = {}
        for pairs, points in self._noted.items():
            found: _Points = {}
            geoms, parts = np.frombuffer(pairs, np.int32).reshape(-1, 2), self._parts
            for (one, other), point in zip(geoms.tolist(), points.tolist(), strict=True):
                if (one in parts) != (other in parts):
                    part, thing = (one, other) if one in parts else (other, one)
                    found.setdefault((part, self._wholes[thing]), []).append(point)
            latest |= found
        return latest

    def close_frame(self, data: mujoco.MjData, overloaded: Sequence[float] = ()) -> list[Moment]:
        """Sum up what was noted since the last frame, for each body.

        Args:
            overloaded: As in a `Moment`, for the bodies that have limits.
        """
        contact, found, parts, bodies = data.contact, self._latest(), self._parts, self._bodies
        # A contact's index, the part and the other thing.
        outside = [
            (at, *(pair if pair[0] in parts else pair[::-1]))
            for at, pair in enumerate(contact.geom.tolist())
            if (pair[0] in parts) != (pair[1] in parts)
        ]
        props, moments = data.qpos[self._places[-1].stop :], []
        for body, place in enumerate(self._places):
            own = [(at, parts[part], other) for at, part, other in outside if bodies[part] == body]
            soles = [at for at, part, _ in own if part in _SOLES]
            moment = Moment(
                qpos=np.concatenate([data.qpos[place], props]),
                overloaded=overloaded[body] if body < len(overloaded) else 0.0,
                penetration=0.0 - min([0.0, *contact.dist[[at for at, _, _ in own]].tolist()]),
                grounded=any(other not in self.props and part in TRUNK for _, part, other in own),
                slide=self._slip(data, soles) if soles else 0.0,
                contacts=tuple(
                    Contact(parts[part], self.props.get(other), (x, y, z))
                    for (part, other), points in sorted(found.items())
                    if bodies[part] == body
                    for x, y, z in [[sum(axis) / len(axis) for axis in zip(*points, strict=True)]]
                ),
                meetings=tuple(
                    Meeting(parts[part], bodies[other], parts[other], depth)
                    for (part, other), depth in sorted(self._depths.items())
                    if bodies[part] == body
                ),
                bump=tuple(self._bumps[body].tolist()),
            )
            moments.append(moment)
        self._noted, self._depths, self._bumps = {}, {}, np.zeros_like(self._bumps)
        return moments

    def _slip(self, data: mujoco.MjData, among: list[int]) -> float:
        """The least speed at which the two sides of any of these contacts pass each other."""
        contact = data.contact
        bodies = self._model.geom_bodyid[contact.geom[among]]
        arms = contact.pos[among, None] - data.subtree_com[self._model.body_rootid[bodies]]
        motions = data.cvel[bodies]
        sides = motions[..., 3:] + np.einsum("ijk,csj,csk->csi", _CROSS, motions[..., :3], arms)
        tangents = contact.frame[among, 3:].reshape(-1, 2, 3)
        passing = tangents @ (sides[:, 1] - sides[:, 0])[..., None]
        return float((passing * passing).sum(axis=1).min() ** 0.5)


def probe(
    model: mujoco.MjModel, qpos: FloatArray, qvel: FloatArray, drop: float = 0.0
) -> mujoco.MjData:
    """A state's contacts, with the bodies lowered by ``drop``."""
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = qpos, qvel
    data.qpos[[place.start + 2 for place in body_places(model)]] -= drop
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_collision):
        stage(model, data)
    return data


def starting_state(
    model: mujoco.MjModel, before: FloatArray, now: FloatArray, seconds: float
) -> tuple[FloatArray, FloatArray]:
    """The bodies in the poses ``now``, lifted out of the floor, moving as since ``before``."""
    (earlier, qpos), qvel = np.tile(model.qpos0, (2, 1)), np.zeros(model.nv)
    earlier[: len(now)], qpos[: len(now)] = before, now
    mujoco.mj_differentiatePos(model, qvel, seconds, earlier, qpos)
    found = probe(model, qpos, qvel)
    geoms = found.contact.geom
    owners = _owners(model)[geoms].max(axis=1, initial=-1)
    for body, place in enumerate(body_places(model)):
        on_floor = (geoms == _FLOOR).any(axis=1) & (owners == body)
        qpos[place.start + 2] -= found.contact.dist[on_floor].min(initial=0)
    return qpos, qvel


def body_places(model: mujoco.MjModel) -> list[slice]:
    """Where each character's body is in ``qpos``."""
    roots = _roots(model)
    joints = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == roots[0])
    width = int(np.append(model.jnt_qposadr, model.nq)[joints[-1] + 1])
    return [slice(body * width, (body + 1) * width) for body in range(len(roots))]


def _roots(model: mujoco.MjModel) -> list[int]:
    tops = np.flatnonzero(model.body_parentid == 0).tolist()
    return [body for body in tops if model.body(body).name.endswith("pelvis")]


def _owners(model: mujoco.MjModel) -> IntArray:
    """The character that each geom is part of, or -1."""
    roots, owners = _roots(model), np.full(model.nbody, -1)
    owners[roots] = range(len(roots))
    return np.asarray(owners[model.body_rootid[model.geom_bodyid]])
