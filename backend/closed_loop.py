"""Planning and performing in turns, each plan continuing from what the body did."""

from collections.abc import Iterator

import numpy as np

from ..bridge.shot import Shot
from ..rigs.motion import Motion, concatenate
from .dip.director import Director
from .physics.performance import Performance
from .physics.tracker import Tracker
from .pin.goals import Goal
from .pin.join import join
from .pin.solver import pin
from .tasks.scene import Scene
from .tasks.script import Script
from .timeline import Timeline

_CONTEXT = 3
# A goal this soon after a replan would leave the new plan no room to meet it.
_SETTLE_FRAMES = 6


def play(
    timeline: Timeline, script: Script, director: Director, tracker: Tracker | None
) -> Iterator[tuple[Motion, Performance | None]]:
    """Yield under a second of motion at a time, with its performance if there is a tracker."""
    shot, past, now = timeline.shot, timeline.history, 0
    # The tracker needs the second half of each plan to look ahead.
    share = 0.5 if tracker else 0.75
    rng = np.random.default_rng(shot.seed)
    scene = _scene(shot, past, tracker.opening if tracker else None)
    while now < timeline.length:
        texts, goals = script.next_step(now, scene)
        planned = _pinned(past, director.plan(past, texts, goals, rng), goals)
        count = min(_frames_to_keep(len(planned), share, goals), texts[0][1])
        performance = tracker.perform(planned, count) if tracker else None
        piece = performance.motion if performance else planned[:count]
        yield piece, performance
        past = concatenate([past, piece])[count:]
        now, scene = now + count, _scene(shot, piece, performance)
        script.observe(now, scene)


def _scene(shot: Shot, body: Motion, performance: Performance | None) -> Scene:
    if performance is None:
        return Scene(body, shot.props)
    touches = [{(each.joint, each.prop) for each in frame} for frame in performance.contacts]
    return Scene(body, shot.props, performance.props, touches)


def _pinned(past: Motion, planned: Motion, goals: list[Goal]) -> Motion:
    whole = concatenate([past[-_CONTEXT:], join(past, planned)])
    return pin(whole, [goal.shifted(_CONTEXT) for goal in goals], _CONTEXT)[_CONTEXT:]


def _frames_to_keep(planned: int, share: float, goals: list[Goal]) -> int:
    """A share of the plan, or a little more to pass a goal that comes just after that."""
    usual = int(planned * share)
    ends = [int(np.ceil(goal.frame)) + 1 for goal in goals]
    return max([usual, *(end for end in ends if end <= min(usual + _SETTLE_FRAMES, planned))])
