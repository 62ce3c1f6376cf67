"""What the body touches, read from MuJoCo's contacts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ...bridge.report import Contact
from ...bridge.shot import Prop
from ...rigs.arrays import BoolArray, FloatArray
from ..scene.scaling import Scaling

_TRUNK = ("pelvis", "spine1", "spine2", "spine3", "neck", "head")
_SOLES = ("left_ankle", "right_ankle")
_FLOOR = 0
# At the start, what is this near to the body counts as touching it, in metres.
_RESTING = 0.003
_ON_LEVEL = 0.02
# The cross product as a tensor, since `np.cross` is slow on a few vectors.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))

_Points = dict[tuple[int, int], list[list[float]]]


@dataclass(frozen=True, eq=False)
class Moment:
    """The state at the end of a frame, and what happened during it. See `Trajectory`."""

    qpos: FloatArray
    overloaded: float
    penetration: float
    grounded: bool
    slide: float
    contacts: tuple[Contact, ...]

    def seen_from(self, height: float, own: int) -> "Moment":
        """With heights counted from a level that stands for the floor.

        Args:
            own: How many of the coordinates are the body's. The rest are of free props.
        """
        qpos, contacts = self.qpos.copy(), Scaling(rise=-height).of(self.contacts)
        qpos[[2, *range(own + 2, len(qpos), 7)]] -= height
        down = any(each.joint in _TRUNK and each.position[2] < _ON_LEVEL for each in contacts)
        return replace(self, qpos=qpos, contacts=contacts, grounded=self.grounded or down)


class Touches:
    """Gathers the contacts of a frame's steps.

    Attributes:
        props: Each prop's name, by its geom.
    """

    def __init__(self, model: mujoco.MjModel, props: Sequence[Prop]) -> None:
        self._model, self._own = model, _own_geoms(model)
        self._parts = {int(geom): model.geom(geom).name for geom in np.flatnonzero(self._own)}
        self.props = {model.geom(f"prop{index}").id: p.name for index, p in enumerate(props)}
        self._trunk, self._soles = (
            {model.geom(name).id for name in names} for names in (_TRUNK, _SOLES)
        )
        # The latest points of each list of touching pairs that the frame has had, oldest first.
        self._noted: dict[bytes, FloatArray] = {}

    def opening(self, qpos: FloatArray, qvel: FloatArray) -> Moment:
        """The moment before the first step."""
        self.note(probe(self._model, qpos, qvel, _RESTING))
        return self.close_frame(probe(self._model, qpos, qvel), 0.0)

    def note(self, data: mujoco.MjData) -> None:
        contact = data.contact
        pairs = contact.geom.tobytes()
        self._noted.pop(pairs, None)
        self._noted[pairs] = contact.pos.copy()

    def _latest(self) -> _Points:
        """Where each part last touched each thing outside the body."""
        latest: _Points = {}
        for pairs, points in self._noted.items():
            found: _Points = {}
            geoms, parts = np.frombuffer(pairs, np.int32).reshape(-1, 2), self._parts
            for (one, other), point in zip(geoms.tolist(), points.tolist(), strict=True):
                if (one in parts) != (other in parts):
                    pair = (one, other) if one in parts else (other, one)
                    found.setdefault(pair, []).append(point)
            latest |= found
        return latest

    def close_frame(self, data: mujoco.MjData, overloaded: float) -> Moment:
        """Sum up what was noted since the last frame."""
        contact, found, self._noted = data.contact, self._latest(), {}
        geoms, parts = contact.geom.tolist(), self._parts
        outside = [at for at, (a, b) in enumerate(geoms) if (a in parts) != (b in parts)]
        soles = [at for at in outside if not self._soles.isdisjoint(geoms[at])]
        return Moment(
            qpos=data.qpos.copy(),
            overloaded=overloaded,
            penetration=0.0 - min([0.0, *contact.dist[outside].tolist()]),
            grounded=any(_FLOOR in pair and not self._trunk.isdisjoint(pair) for pair in geoms),
            slide=self._slip(data, soles) if soles else 0.0,
            contacts=tuple(
                Contact(self._parts[part], self.props.get(other), (x, y, z))
                for (part, other), points in sorted(found.items())
                for x, y, z in [[sum(axis) / len(axis) for axis in zip(*points, strict=True)]]
            ),
        )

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
    """A state's contacts, with the body lowered by ``drop``."""
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = qpos, qvel
    data.qpos[2] -= drop
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_collision):
        stage(model, data)
    return data


def starting_state(
    model: mujoco.MjModel, before: FloatArray, now: FloatArray, seconds: float
) -> tuple[FloatArray, FloatArray]:
    """The body in the pose ``now``, lifted out of the floor, moving as it did since ``before``."""
    (earlier, qpos), qvel = np.tile(model.qpos0, (2, 1)), np.zeros(model.nv)
    earlier[: len(now)], qpos[: len(now)] = before, now
    mujoco.mj_differentiatePos(model, qvel, seconds, earlier, qpos)
    found = probe(model, qpos, qvel)
    geoms = found.contact.geom
    on_floor = (geoms == _FLOOR).any(axis=1) & _own_geoms(model)[geoms].any(axis=1)
    qpos[2] -= found.contact.dist[on_floor].min(initial=0)
    return qpos, qvel


def _own_geoms(model: mujoco.MjModel) -> BoolArray:
    return np.asarray(model.body_rootid[model.geom_bodyid] == 1)
