"""A clip as the default body can perform it, with a linear feedback law around every frame."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ....rigs.motion import Motion
from ..body import Body, planning_body
from ..ilqr.derivatives import transitions
from ..ilqr.replanning import Replanner
from ..ilqr.solver import Iterations
from ..kernels.arrays import ROOT_DOFS, Rollout
from ..plant import FPS
from ..reference import make_reference
from ..rollout import roll_out
from .observation import SERVOS, columns, mirrored_servos, straightened, turned
from .sensor import Sensor, bare_mjcf

# The servos that keep the balance. The others just follow the motion.
BALANCING = np.flatnonzero(
    [any(part in servo for part in ("hip", "knee", "ankle", "spine1")) for servo in SERVOS]
)
# The senses that the feedback reads, after the error of the heading.
FED_BACK = np.concatenate(
    [
        columns("place_pelvis", "tilt", "speed_pelvis", "spin"),
        columns("angle")[BALANCING],
        columns("rate")[BALANCING],
    ]
)
# A learned tracker's action of 1 changes a servo's target by this many radians.
_ACTION_UNIT = 0.1

_KNOT, _HORIZON, _INTERVAL = 1 / (2 * FPS), 28, 8
# A body whose pelvis is this far from the clip's has lost it, and went wrong this much earlier.
_LOST, _LOSING_FRAMES = 0.2, 24
# The optimiser does not care what comes after a clip, so its last frames are no use.
_RECKLESS_FRAMES = 4
# The regulator's costs. Where the body is on the floor is free: it need only keep its pace.
_HEIGHT, _TURN, _ANGLE, _SOLE_HEIGHT = 200.0, 60.0, 4.0, 300.0
_PACE, _SPIN, _RATE, _EFFORT = 20.0, 0.5, 0.03, 40.0


@dataclass(frozen=True, eq=False)
class Regulated:
    """What the body did on each frame, and how to make it do so again.

    Attributes:
        spots: Its x, y and heading.
        targets: The servo targets to hold until the next frame.
        gains: The change to the `BALANCING` targets for an error in the heading and in each of
            `FED_BACK`, shape (frames, servos, errors).
    """

    senses: FloatArray
    spots: FloatArray
    targets: FloatArray
    gains: FloatArray


def regulate(clip: Motion, hands: bool = True) -> Regulated | None:
    """Track a clip with no assist, for as long as the body keeps to it. None if that is no time."""
    body = planning_body(bare_mjcf(_KNOT, hands), _KNOT)
    data, sensor = mujoco.MjData(body.model), Sensor(body.model)
    parts = _tracked(body, data, straightened(clip))
    if not parts:
        return None
    qpos, qvel, controls = (
        np.concatenate([getattr(part, name)[:_INTERVAL] for part in parts])
        for name in ("qpos", "qvel", "controls")
    )
    steps = np.concatenate([transitions(body, part) for part in parts])
    readings, soles, jacobian = [], [], np.empty((3, body.model.nv))
    for data.qpos[:], data.qvel[:] in zip(qpos[::2], qvel[::2], strict=True):
        sensor.refresh(data)
        readings.append(np.hstack(sensor.read([data]))[0])
        for site in body.soles:
            mujoco.mj_jacSite(body.model, data, jacobian, None, site)
            soles.append(jacobian[2, body.planned])
    senses, spots = np.split(np.array(readings), [-3], axis=1)
    among = np.searchsorted(body.planned, sensor.dofs[BALANCING])
    laws = _laws(body, steps, np.reshape(soles, (len(senses), len(body.soles), -1)), among)

    n = len(body.planned)
    speed = turned(laws[..., n : n + 3], -spots[:, 2:])
    # A body that is turned from the clip carries its velocity round with it.
    swung = np.cross([0, 0, 1], senses[:, columns("speed_pelvis")])
    turns = laws[..., 3:6] @ _own_turns(senses[:, columns("tilt")])
    heading = turns[..., 2:] + speed @ swung[..., None]
    gains = [heading, laws[..., 2:3], turns[..., :2], speed, laws[..., n + 3 : n + 6]]
    gains += [laws[..., among], laws[..., n + among]]
    # The planner's servos pull from where the joint will be at the end of its step.
    targets = (controls - _KNOT / 2 * qvel)[:, sensor.dofs].reshape(len(senses), 2, -1).mean(axis=1)
    kept = slice(0, len(senses) - _RECKLESS_FRAMES)
    return Regulated(senses[kept], spots[kept], targets[kept], np.concatenate(gains, axis=-1)[kept])


def feedback(gains: FloatArray, askew: FloatArray, errors: FloatArray) -> FloatArray:
    """The change to the `BALANCING` targets for each body's errors of heading and of its senses."""
    fed = np.column_stack([askew, errors[:, FED_BACK]])
    return np.asarray(np.einsum("bij,bj->bi", gains, fed).clip(-0.6, 0.6))


def as_changes(actions: FloatArray, flipped: BoolArray) -> FloatArray:
    """What a learned tracker's actions add to the targets. It sees flipped bodies in a mirror."""
    changes = np.zeros((len(actions), len(SERVOS)))
    changes[:, BALANCING] = _ACTION_UNIT * actions
    return np.where(flipped[:, None], mirrored_servos(changes), changes)


def as_actions(changes: FloatArray, flipped: BoolArray) -> FloatArray:
    """The inverse of `as_changes`."""
    seen = np.where(flipped[:, None], mirrored_servos(changes), changes)
    return seen[:, BALANCING] / _ACTION_UNIT


def _own_turns(tilts: FloatArray) -> FloatArray:
    """The pelvis's turn about its own axes for a change of each tilt, and of the heading."""
    x, y = tilts.T / 2
    w = np.sqrt(1 - x * x - y * y)
    rows = [
        [w + x * x / w, x * y / w, -2 * w * y],
        [x * y / w, w + y * y / w, 2 * w * x],
        [y, -x, 2 * w * w - 1],
    ]
    return np.transpose(rows, (2, 0, 1))


def _tracked(body: Body, data: mujoco.MjData, clip: Motion) -> list[Rollout]:
    reference = make_reference(body, data, clip)[2:]
    reference = replace(reference, assistable=np.zeros_like(reference.assistable))
    replanner, state = Replanner(body, Iterations(3, 40.0)), (reference.qpos[0], reference.qvel[0])
    parts: list[Rollout] = []
    for knot in range(0, len(reference.qpos) - _INTERVAL, _INTERVAL):
        window = reference[knot : knot + _HORIZON + 1]
        policy = replanner.replan(*state, window, _INTERVAL, thorough=False)
        part = policy and roll_out(
            body, data, *state, replace(policy, controls=policy.controls[:_INTERVAL])
        )
        if not part or np.linalg.norm(part.qpos[0, :3] - reference.qpos[knot, :3]) > _LOST:
            return parts[: -2 * _LOSING_FRAMES // _INTERVAL]
        parts.append(part)
        state = part.qpos[-1], part.qvel[-1]
    return parts


def _laws(body: Body, steps: FloatArray, soles: FloatArray, among: IntArray) -> FloatArray:
    """One LQR pass over a whole clip, for targets that are held for two of its steps."""
    n, m = len(body.planned), len(body.steered)
    servos = n - ROOT_DOFS
    weights = [0, 0, _HEIGHT, *[_TURN] * 3, *[_ANGLE] * servos]
    weights += [*[_PACE] * 3, *[_SPIN] * 3, *[_RATE] * servos]
    dofs = body.planned[among]
    effort = np.diag(_EFFORT * (body.gain[dofs] / body.strength[dofs]) ** 2)
    laws, value = [], 10 * np.diag(weights)
    for first, second, heights in zip(steps[-2::-2], steps[::-2], soles[::-1], strict=True):
        carry = second[:, m:] @ first[:, m:]
        drive = (second[:, m:] @ first[:, :m] + second[:, :m])[:, among - ROOT_DOFS]
        law = -np.linalg.solve(effort + drive.T @ value @ drive, drive.T @ value @ carry)
        closed = carry + drive @ law
        value = closed.T @ value @ closed + law.T @ effort @ law + np.diag(weights)
        value[:n, :n] += _SOLE_HEIGHT * heights.T @ heights
        laws.append(law)
    return np.array(laws[::-1])
