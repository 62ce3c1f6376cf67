"""Turning all that a shot asks into the few goals that a model can be given for one plan."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion
from ..pin.goals import Goal, Trail, in_reach
from .aims import FARTHEST, NO_AIMS, Aims, Texts
from .leading import along, approach, holding, leashed, level, toward
from .stops import early
from .waypoints import FASTEST_WALK, TRAVELLING, Gait, waypoint

_BRAKING_FRAMES = 10
# With no text and all of the noise, a walk along a path takes on any style in the corpus.
_PLAIN_VARIATION = 0.4


class Steering:
    """Args:
    horizon: The frames in a plan.
    gait: Tells how a text travels.
    """

    def __init__(self, horizon: int, gait: Callable[[str | None], Gait]) -> None:
        self._horizon, self._gait = horizon, gait

    def goals(
        self, past: Motion, texts: Texts, goals: list[Goal], aims: Aims
    ) -> tuple[list[Goal], Aims]:
        """The goals and aims for the model. Arguments are as for `Planner.plan`."""
        horizon = self._horizon
        goals = in_reach(goals, past.skeleton)
        gait, lead = self._gait(texts[0][0]), _lead(past, goals, aims, horizon)
        goals = goals + [g for t in aims.trails if t is not lead for g in toward(t, horizon, gait)]
        if lead:
            return self._led(past, texts, goals, aims, lead)
        if (mark := self.mark(texts, goals, aims)) and gait.pace > TRAVELLING:
            sooner = early(past, mark, gait)
            if sooner.frame < horizon - 2:
                stay = replace(sooner, frame=horizon - 1, position=sooner.position * [1, 1, np.nan])
                return [sooner, *(goal for goal in goals if goal is not mark), stay], aims
        return goals + self._waypoints(past, texts, goals, aims), aims

    def mark(self, texts: Texts, goals: list[Goal], aims: Aims) -> Goal | None:
        """The next goal, if the body is to come to rest on it."""
        placed = [goal for goal in goals if goal.is_placed]
        goal = min(placed, key=lambda goal: (goal.frame, goal.joint), default=None)
        if goal is None or aims.velocity is not None:
            return None
        follows = [aims.key_frame] * bool(aims.key) + [trail.start for trail in aims.trails]
        goes_on = min(follows, default=np.inf) - goal.frame < FARTHEST
        return goal if not goes_on and self._stops_at(goal, texts, placed) else None

    def _led(
        self, past: Motion, texts: Texts, goals: list[Goal], aims: Aims, lead: Trail
    ) -> tuple[list[Goal], Aims]:
        """While a trail leads the body, nothing beyond the plan has a say in where it goes."""
        horizon = self._horizon
        own = along(past, lead, horizon, self._gait(texts[0][0]))
        near = [goal for goal in goals if goal.frame < horizon or not goal.is_placed]
        if aims.key and aims.key_frame < horizon:
            return near + [goal for goal in own if goal.frame < aims.key_frame - 4], aims
        if own[-1].frame < horizon - 1:
            later = [goal for goal in goals if goal.frame > own[-1].frame]
            own = own[-1:] + self._waypoints(past, texts, own[-1:] + later, NO_AIMS)
        plain = texts[0][0] is None and aims.key is None
        return own + near, Aims(variation=_PLAIN_VARIATION if plain else aims.variation)

    def _waypoints(self, past: Motion, texts: Texts, goals: list[Goal], aims: Aims) -> list[Goal]:
        horizon = self._horizon
        placed = [goal for goal in goals if goal.is_placed]
        ahead = []
        if aims.key:
            ahead = approach(past, aims.key, aims.key_frame, horizon, self._gait(texts[-1][0]))
        # Of several goals on one frame the pelvis's, which is joint 0, says where to stand.
        goal = min(placed + ahead, key=lambda goal: (goal.frame, goal.joint), default=None)
        if goal is None:
            return []
        beats, left = [], goal.frame + 1
        for text, frames in texts:
            if left > 0:
                beats.append((self._gait(text), min(frames, left)))
            left -= frames
        key_follows = aims.key is not None and aims.key_frame - goal.frame < FARTHEST
        stops = not key_follows and self._stops_at(goal, texts, placed)
        if goal.frame > horizon - 1:
            gait, last = beats.pop()
            beats.append((gait, max(last - _BRAKING_FRAMES * stops, 1)))
            found = waypoint(past, goal, horizon, beats)
            if found and aims.key and aims.key_frame >= FARTHEST and texts[0][0] is None:
                found = level(found, past, aims.key)
            return [found] if found else []
        if goal in ahead:
            return ahead
        ground = goal.position * [1, 1, np.nan]
        return [Goal(goal.joint, horizon - 1, ground)] * (stops and goal.frame < horizon - 2)

    def _stops_at(self, goal: Goal, texts: Texts, placed: list[Goal]) -> bool:
        """Whether a walk should come to rest on the goal, because nothing after it travels on."""
        later = any(0 < other.frame - goal.frame < FARTHEST for other in placed)
        if later or goal.joint != smpl.PELVIS:
            return False
        ends = np.cumsum([frames for _, frames in texts])
        following = int(np.searchsorted(ends, goal.frame + 1 + _BRAKING_FRAMES))
        if following == len(texts) or texts[following][0] is None:
            # Where nothing is asked for next, a run goes on through its target.
            return following == len(texts) and self._gait(texts[0][0]).pace <= FASTEST_WALK
        return self._gait(texts[following][0]).pace < TRAVELLING


def _lead(past: Motion, goals: list[Goal], aims: Aims, horizon: int) -> Trail | None:
    """The way that the pelvis is to go in this plan, if a path or a velocity decides it."""
    present = [
        t for t in aims.trails if t.start < horizon and not np.isnan(t.positions[0, :2]).all()
    ]
    curves = [trail for trail in present if trail.joint == smpl.PELVIS]
    if aims.velocity is not None:
        return holding(past, aims.velocity, horizon)
    if curves:
        return curves[0]
    ends = max((trail.start + len(trail.positions) for trail in present), default=0)
    arrivals = [goal.frame for goal in goals if goal.joint == smpl.PELVIS and goal.is_placed]
    if not present or min(arrivals, default=np.inf) < min(ends, FARTHEST):
        return None
    return leashed(past, present, horizon)
