"""Which simulator and which tracker perform a shot."""

from collections.abc import Callable
from functools import partial

from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..physics.isaac.world import IsaacGym
from ..physics.performer import Performer
from ..physics.policy.tracker import LearnedTracker
from ..physics.simulator import MUJOCO, Simulator
from ..physics.tracker import Tracker
from .models import Engines


def simulator_for(shot: Shot) -> Simulator:
    """For the caller to close."""
    if shot.simulator == "mujoco" or shot.physics == "off":
        return MUJOCO
    if shot.tracker == "ilqr":
        raise InputError(
            "The tracker ilqr needs MuJoCo's derivatives. "
            "Use the tracker auto or policy, or the simulator mujoco."
        )
    return IsaacGym()


def tracker_for(shot: Shot, engines: Engines, simulator: Simulator) -> Callable[..., Performer]:
    """What makes the shot's bodies, from the arguments of a `Tracker`.

    Where it can run, the iLQR is the choice: it keeps nearer to the plan, and needs less assist.
    """
    if shot.tracker == "policy" or simulator is not MUJOCO:
        return partial(LearnedTracker, policy=engines.tracking_policy, simulator=simulator)
    return Tracker
