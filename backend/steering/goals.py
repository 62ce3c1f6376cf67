"""Turning all that a shot asks into the few goals that a model can be given for one plan."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...rigs import smpl
from ...rigs.motion import Motion
from ..pin.goals import FARTHEST, Goal, in_reach, next_place
from .course import course_of
from .directions import Directions
from .leading import along, approach, holding, level, toward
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

    def for_model(self, past: Motion, asked: Directions) -> Directions:
        """The directions with all that they ask of the next plan among their goals."""
        horizon = self._horizon
        goals = in_reach(asked.goals, past.skeleton)
        gait, lead = self._gait(asked.text), _lead(past, asked, horizon)
        goals += [g for p in asked.paths if p is not lead for g in toward(p, horizon, gait)]
        asked = replace(asked, goals=goals)
        if lead:
            return self._led(past, asked, lead)
        if (mark := self.mark(asked)) and gait.pace > TRAVELLING:
            sooner = early(past, mark, gait)
            if sooner.frame < horizon - 2:
                stay = Goal(
                    mark.joint, horizon - 1, sooner.position * [1, 1, np.nan], sooner.heading
                )
                return replace(asked, goals=[sooner, *(g for g in goals if g is not mark), stay])
        return replace(asked, goals=goals + self._waypoints(past, asked))

    def mark(self, asked: Directions) -> Goal | None:
        """The next goal, if the body is to come to rest on it."""
        goal = next_place(asked.goals)
        if goal is None or asked.velocity is not None:
            return None
        follows = [asked.key_frame] * bool(asked.key) + [path.start for path in asked.paths]
        goes_on = min(follows, default=np.inf) - goal.frame < FARTHEST
        return goal if not goes_on and self._stops_at(goal, asked) else None

    def _led(self, past: Motion, asked: Directions, lead: Goal) -> Directions:
        """While a path leads the body, nothing beyond the plan has a say in where it goes."""
        horizon, goals = self._horizon, asked.goals
        own = along(past, lead, horizon, self._gait(asked.text))
        near = [goal for goal in goals if goal.frame < horizon or not goal.is_placed]
        if asked.key and asked.key_frame < horizon:
            return replace(asked, goals=near + [g for g in own if g.frame < asked.key_frame - 4])
        if own[-1].frame < horizon - 1:
            later = [goal for goal in goals if goal.frame > own[-1].frame]
            own = own[-1:] + self._waypoints(past, Directions(asked.spans, own[-1:] + later))
        plain = asked.text is None and asked.key is None
        variation = _PLAIN_VARIATION if plain else asked.variation
        return Directions(asked.spans, own + near, variation=variation)

    def _waypoints(self, past: Motion, asked: Directions) -> list[Goal]:
        horizon, spans, ahead = self._horizon, asked.spans, []
        if asked.key:
            ahead = approach(past, asked.key, asked.key_frame, horizon, self._gait(spans[-1].text))
        goal = next_place(asked.goals + ahead)
        if goal is None:
            return []
        beats, left = [], goal.frame + 1
        for text, frames, _ in spans:
            if left > 0:
                beats.append((self._gait(text), min(frames, left)))
            left -= frames
        key_follows = asked.key is not None and asked.key_frame - goal.frame < FARTHEST
        stops = not key_follows and self._stops_at(goal, asked)
        if goal.frame > horizon - 1:
            gait, last = beats.pop()
            beats.append((gait, max(last - _BRAKING_FRAMES * stops, 1)))
            found = waypoint(past, goal, horizon, beats)
            if found and asked.key and asked.key_frame >= FARTHEST and asked.text is None:
                found = level(found, past, asked.key)
            return [found] if found else []
        if goal in ahead:
            return ahead
        ground = goal.position * [1, 1, np.nan]
        return [Goal(goal.joint, horizon - 1, ground)] * (stops and goal.frame < horizon - 2)

    def _stops_at(self, goal: Goal, asked: Directions) -> bool:
        """Whether a walk should come to rest on the goal, because nothing after it travels on."""
        later = any(g.is_placed and 0 < g.frame - goal.frame < FARTHEST for g in asked.goals)
        if later or goal.joint != smpl.PELVIS:
            return False
        spans, ends = asked.spans, np.cumsum([span.frames for span in asked.spans])
        following = int(np.searchsorted(ends, goal.frame + 1 + _BRAKING_FRAMES))
        if following == len(spans) or spans[following].text is None:
            # Where nothing is asked for next, a run goes on through its target.
            return following == len(spans) and self._gait(asked.text).pace <= FASTEST_WALK
        return self._gait(spans[following].text).pace < TRAVELLING


def _lead(past: Motion, asked: Directions, horizon: int) -> Goal | None:
    """The way that the pelvis is to go in this plan, if a path or a velocity decides it."""
    course = course_of(past, asked, horizon)
    if course.velocity is not None:
        return holding(past, course.velocity, horizon)
    return next((path for path in course.paths if path.start < horizon), None)
