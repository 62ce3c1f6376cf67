"""Which simulator and which tracker perform a shot."""

from functools import partial

from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..physics.ilqr.controller import IlqrController
from ..physics.isaac.plant import IsaacGym
from ..physics.policy.controller import PolicyController
from ..physics.simulator import MUJOCO, Simulator
from ..physics.tracker import MakeController
from .models import Models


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


def controller_for(shot: Shot, models: Models) -> MakeController:
    """Where it can run, the iLQR is the choice: it keeps nearer to the plan, with less assist."""
    if shot.physics != "off" and (shot.tracker == "policy" or shot.simulator != "mujoco"):
        return partial(PolicyController, models.tracking_policy)
    return IlqrController
