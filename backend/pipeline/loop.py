"""Planning and performing in turns, each plan continuing from what the body did."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..live import Live
from ..physics.performance import Performance
from ..physics.performer import Performer
from ..pin.goals import Goal, key_goals
from ..pin.join import join
from ..pin.solver import pin
from ..pin.trails import follow, guides, trimmed
from ..report.frames import conditions_of
from ..scene.props import Scene
from ..script.beats import Script
from ..script.timeline import Timeline
from ..steering.aims import Aims, Planner
from ..steering.detours import Detours

_CONTEXT, _RESTING_PELVIS, _IN_PLACE = 3, 0.7, 0.12
# A goal this soon after a replan would leave the new plan no room to meet it.
_SETTLE_FRAMES = 6
# Shares of a plan: what a live turn keeps, and the least that is left for the approach to a key.
_LIVE_SHARE, _APPROACH_SHARE = 0.375, 0.75


def play(
    timeline: Timeline,
    script: Script,
    planner: Planner,
    tracker: Performer | None,
    key: Motion | None = None,
    live: Live | None = None,
) -> Iterator[tuple[Motion, Performance | None]]:
    """Yield about a second of motion at a time, with its performance if there is a tracker.

    Args:
        key: A pose for the timeline's last frame to reach.
        live: Revises ``timeline.shot`` between plans, and may end the take after the first.
    """
    past, now = timeline.history, 0
    # The tracker needs the second half of each plan to look ahead.
    share = _LIVE_SHARE if live else 0.5 if tracker else 0.75
    rng, detours = np.random.default_rng(timeline.shot.seed), Detours()
    scene = _scene(timeline.shot, past, tracker.opening if tracker else None)
    while now < timeline.length and not (now and live and live.finished):
        if live and (revised := live.collect()):
            timeline.revise(revised)
            scene = replace(scene, props=timeline.shot.props)
            if tracker:
                tracker.revise_pushes(conditions_of(timeline.shot).pushes)
        texts, goals = script.next_step(now, scene, planner.knows_postures)
        aims = replace(
            timeline.aims_from(now, key), simulated=tracker is not None, task=script.task
        )
        planned = planner.plan(past, texts, goals, rng, aims)
        among = replace(scene, props=timeline.obstacles)
        if detour := detours.instead(among, planned, texts, goals, aims):
            goals, aims = detour
            planned = planner.plan(past, texts, goals, rng, aims)
        planned = pinned(past, planned, goals, aims)
        count = _frames_to_keep(len(planned), share, goals)
        if key and not tracker:
            count = _frames_before_key(len(planned), count, timeline.length - now)
        count = min(count, texts[0][1], timeline.steady_frames(now))
        performance = tracker.perform(planned, count) if tracker else None
        piece = performance.motion if performance else planned[:count]
        yield piece, performance
        past = concatenate([past, piece])[count:]
        now, scene = now + count, _scene(timeline.shot, piece, performance)
        script.observe(now, scene)


def _scene(shot: Shot, body: Motion, performance: Performance | None) -> Scene:
    if performance is None:
        return Scene(body, shot.props)
    touches = [{(each.joint, each.prop) for each in frame} for frame in performance.contacts]
    return Scene(body, shot.props, performance.props, touches)


def pinned(past: Motion, planned: Motion, goals: list[Goal], aims: Aims) -> Motion:
    """A plan joined to its past, with its feet planted and its goals landed."""
    joined = join(past, planned)
    if aims.key:
        goals = goals + _landing(joined, aims.key, aims.key_frame, goals)
    held = [] if aims.velocity is None else trimmed(joined, aims.velocity)
    goals = goals + guides(joined, [*aims.trails, *held], goals)
    whole = concatenate([past[-_CONTEXT:], joined])
    # What holds a body that sits or lies in place is not its feet.
    rests = not goals and whole.root[:, 2].max() < _RESTING_PELVIS * smpl.size(whole.skeleton)
    seated = rests and np.ptp(whole.root, axis=0).max() < _IN_PLACE * smpl.size(whole.skeleton)
    landed = pin(whole, [goal.shifted(_CONTEXT) for goal in goals], _CONTEXT, rests, seated)
    return follow(landed[_CONTEXT:], aims.trails)


def _landing(planned: Motion, key: Motion, frame: int, others: list[Goal]) -> list[Goal]:
    """Goals that put the pelvis and the feet on a key, at the speed that was planned."""
    if frame >= len(planned):
        # Planting the feet shortens a plan that glides, which would leave a rush for the end.
        last = Goal(smpl.PELVIS, len(planned) - 1, planned.root[-1] * [1, 1, np.nan])
        return [] if any(goal.frame < len(planned) for goal in others) else [last]
    goals = key_goals(key, frame)[:3]
    if (before := frame - _CONTEXT) > _SETTLE_FRAMES:
        place = planned.root[before] + goals[0].miss(planned)
        goals.append(Goal(smpl.PELVIS, before, place * [1, 1, np.nan]))
    return goals


def _frames_to_keep(planned: int, share: float, goals: list[Goal]) -> int:
    """A share of the plan, or a little more to pass a goal that comes just after that."""
    usual = int(planned * share)
    ends = [int(np.ceil(goal.frame)) + 1 for goal in goals]
    return max([usual, *(end for end in ends if end <= min(usual + _SETTLE_FRAMES, planned))])


def _frames_before_key(planned: int, usual: int, left: int) -> int:
    """One plan makes the whole approach to a key, so the turn before it leaves it room."""
    if left <= planned:
        return left
    return min(usual, max(left - round(_APPROACH_SHARE * planned), _SETTLE_FRAMES))
