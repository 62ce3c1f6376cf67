"""What the tracker minimises: weighted squares of errors, of effort and of assist."""

import numpy as np

from ....rigs.arrays import FloatArray
from ..body import Body
from ..kernels.arrays import ROOT_DOFS, Rollout
from ..kernels.costs import Goal
from ..reference import Reference

# Weights for each knot, on SI units of a body of the default size.
_JOINT_SITE, _SOLE_SITE, _SLIP = 200.0, 300.0, 60.0
# These give the root's shift, the root's turn and a joint's angle.
_POSE, _VELOCITY, _ACCELERATION = (0.0, 75.0, 15.0), (70.0, 2.0, 0.5), (1e-2, 1e-3, 2e-4)
# On torque as a fraction of its limit, and on the part of that beyond `_EASY`.
_EFFORT, _STRAIN, _EASY = 1.0, 200.0, 0.8
_LAST_KNOT = 5.0
# On assist where none will be given.
_FORBIDDEN = 1e5
# A body's centre of mass heads for its capture point, about this many seconds ahead of it. Holding
# that point to the plan's at the last knot stands in for the balance needed beyond the horizon.
_CAPTURE_TIME, _CAPTURE = 0.3, (5e4, 5e4, 5e3)
# The least firmness of the parts that act a gesture. With a firmer spine, some runs fall.
_POISE = {"spine": 2.5, "shoulder": 10.0, "elbow": 10.0}


def poise(body: Body) -> None:
    """Keep the optimiser from swinging the trunk and the arms for balance, as it does at a run."""
    names = [body.model.body(each).name for each in body.tree.bodies]
    for part, least in _POISE.items():
        own = [part in name for name in names]
        body.firmness[own] = np.maximum(body.firmness[own], least)


def capture_errors(body: Body, rollout: Rollout, reference: Reference) -> FloatArray:
    """The capture point's offset from the plan's after each step, shape (T, 3)."""
    offsets = rollout.centres - reference.centres
    return offsets[1:] + _CAPTURE_TIME * np.diff(offsets, axis=0) / body.timestep


def make_goal(body: Body, reference: Reference, assist_price: float) -> Goal:
    """What rollouts are measured by. ``assist_price`` is the weight on assist, in body weights."""
    area, servos = body.size**2, len(body.planned) - ROOT_DOFS

    def by_dof(weights: tuple[float, float, float]) -> list[float]:
        return [weights[0] / area] * 3 + [weights[1]] * 3 + [weights[2]] * servos

    emphasis, sites = np.ones(len(reference.qpos) - 1), np.full(body.model.nsite, _JOINT_SITE)
    emphasis[-1], sites[body.soles] = _LAST_KNOT, _SOLE_SITE
    return Goal(
        reference.qpos,
        reference.qvel,
        reference.sites,
        reference.centres,
        reference.stance,
        emphasis=emphasis,
        site_weights=sites / area,
        state_weights=np.array(by_dof(_POSE) + by_dof(_VELOCITY)) * np.tile(body.firmness, 2),
        acceleration_weights=np.array(by_dof(_ACCELERATION)),
        capture_weights=np.array(_CAPTURE) / area,
        capture_time=_CAPTURE_TIME,
        slip_weight=_SLIP / area,
        effort_weight=_EFFORT,
        strain_weight=_STRAIN,
        easy=_EASY,
        prices=np.where(reference.assistable[1:], assist_price, _FORBIDDEN),
    )
