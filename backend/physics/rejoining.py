"""Going back to a whole, fixed motion after reflexes have taken the body away from it."""

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..footing.laying import put_on
from ..footing.warp import measured
from ..pin.easing import join
from ..pin.foot_solver import pin
from ..scene.ground import ground_of
from .reflexes.episodes import PlanMeaning
from .tracker import Tracker
from .trajectory import Trajectory

# The motion comes back up to its speed over so many frames, and the feet are planted over so many.
_SETTING_OFF, _PLANTED = 24, 60
# In metres at the default size: a fallen body takes up a motion whose joints are this near its own.
_NEAR = 0.25


def rejoined(tracker: Tracker, done: Trajectory, plan: Motion, frame: int) -> Motion:
    """The plan, which from ``frame`` on goes on from where the body is after the frames ``done``.

    It keeps its timing and its heading, and is laid on the ground from there.
    """
    if tracker.reflexes.interrupted is None or min(len(plan) - frame, len(done.motion)) < 2:
        return plan
    since, ground = np.arange(len(plan) - frame), ground_of(tracker.props)
    recent = measured(ground, done.motion)[-2:]
    past, level = recent.undone(done.motion[-2:]), measured(ground, plan).undone(plan)
    rest = level.sample(frame + since + np.maximum(_SETTING_OFF - since, 0) ** 2 / _SETTING_OFF / 2)
    rest = rest.moved((past.root[-1] - rest.root[0]) * [1, 1, 0])
    apart = np.linalg.norm(rest.positions[0] - past.positions[-1], axis=-1).mean()
    tracker.intent = PlanMeaning(rises=bool(apart < _NEAR * smpl.size(plan.skeleton)))
    if not tracker.reflexes.is_ready(tracker.intent):
        return plan
    opening = pin(concatenate([past, join(past, rest[:_PLANTED])]), (), len(past))[len(past) :]
    later = rest[_PLANTED:].moved((opening.root[-1] - rest[:_PLANTED].root[-1]) * [1, 1, 0])
    if len(later) > 1:
        later = join(opening, later)
    rest = put_on(ground, concatenate([past, opening, later]), recent)[len(past) :]
    return concatenate([plan[:frame], rest])
