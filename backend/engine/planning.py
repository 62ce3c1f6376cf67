"""The engine that plans, pins and tracks, each plan continuing from what the body did."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.engines import TRAITS
from ...rigs import smpl
from ...rigs.arrays import BoolArray
from ...rigs.motion import Motion, concatenate
from ..diffusion.view import is_unposed
from ..footing.floors import start_on
from ..footing.laying import put_on
from ..footing.warp import Warp
from ..physics.conditions import conditions_of
from ..physics.ilqr.controller import IlqrController
from ..physics.reflexes.episodes import PlanMeaning
from ..physics.rewinding import Rewinder
from ..physics.tracker import MakeController, Remedy, Tracker
from ..physics.world import World
from ..pin.arms import Arms
from ..pin.easing import join
from ..pin.foot_solver import pin
from ..pin.goals import Goal, key_goals
from ..pin.hands import on_hands
from ..pin.head import head_up
from ..pin.paths import follow, guides, trimmed
from ..scene.ground import ground_of
from ..script.attempts import in_shot
from ..script.timeline import Timeline
from ..steering.detours import Detours
from ..steering.directions import Directions
from ..steering.passing import Passing
from ..steering.waypoints import eased_off
from .following import Follower
from .footing import Footing
from .interface import Outcome, Piece
from .overlay import Overlay
from .planner import Planner
from .reaching import Reaching

_CONTEXT, _RESTING_PELVIS, _IN_PLACE = 3, 0.7, 0.12
# A goal this soon after a replan would leave the new plan no room to meet it.
_SETTLE_FRAMES = 6
# Shares of a plan: what a live turn keeps, and the least that is left for the approach to a key.
_LIVE_SHARE, _APPROACH_SHARE = 0.375, 0.75


class PlanningEngine:
    """An `Engine` whose turns are about half a second long.

    Args:
        planners: One for each character, or else its whole motion on the shot's frames, which a
            simulated body is to perform.
        controller: Makes what keeps each body to its plans, at this ``quality``.
        leads_in: Whether the planner makes up a past for a character that has none.
    """

    def __init__(
        self,
        planners: Sequence[Planner | Motion],
        controller: MakeController = IlqrController,
        quality: str = "preview",
        live: bool = False,
        leads_in: bool = False,
    ) -> None:
        self._planners, self._controller, self._quality = planners, controller, quality
        self._live, self._leads_in = live, leads_in
        self.knows_postures = all(p.knows_postures for p in planners if isinstance(p, Planner))

    def start(self, cast: Sequence[Timeline], world: World | None) -> list[Piece]:
        self._cast = [
            Follower(timeline, planner, self._quality)
            if isinstance(planner, Motion)
            else _Character(timeline, planner, self._leads_in, self._live)
            for timeline, planner in zip(cast, self._planners, strict=True)
        ]
        # A tracker needs the second half of each plan to look ahead.
        self._share = _LIVE_SHARE if self._live else 0.5 if world else 0.75
        for each in self._cast if world else ():
            each.tracker = tracker_of(each.timeline, self._quality, self._controller, world)
        return [Piece(c.past, c.tracker.body.opening if c.tracker else None) for c in self._cast]

    def advance(self, directions: Sequence[Directions]) -> list[Piece]:
        turns = [c.ahead(own, self._share) for c, own in zip(self._cast, directions, strict=True)]
        plans, count = [plan for plan, _ in turns], min(count for _, count in turns)
        pieces = [Piece(plan[:count]) for plan in plans]
        if trackers := [each.tracker for each in self._cast if each.tracker]:
            pieces = [Piece(p.motion, p) for p in Tracker.perform_together(trackers, plans, count)]
        now = directions[0].now
        return [each.observe(piece, now) for each, piece in zip(self._cast, pieces, strict=True)]

    def revise(self) -> None:
        for each in self._cast:
            if each.tracker:
                each.tracker.revise(conditions_of(each.timeline.shot))
                each.tracker.body.revise_props(each.timeline.obstacles)

    def outcomes(self) -> list[Outcome]:
        return [each.outcome(self._live) for each in self._cast]

    def rewinding(
        self, turn: Callable[[], list[Piece] | None], state: object, lasting: Iterable[object]
    ) -> Iterable[list[Piece]]:
        """A take's turns. Arguments are as for a `Rewinder`."""
        trackers = [each.tracker for each in self._cast if each.tracker and each.tracker.rewinds]
        if not trackers:
            return iter(turn, None)
        allowed = [each.floor_allowed for each in self._cast]
        plans = any(isinstance(planner, Planner) for planner in self._planners)
        return Rewinder(trackers, turn, state, allowed, lasting, plans, self._live)


def tracker_of(
    timeline: Timeline, quality: str, controller: MakeController, world: World | None
) -> Tracker:
    """A body at the end of a timeline's history."""
    props, conditions = timeline.shot.props, conditions_of(timeline.shot)
    return Tracker(timeline.history, props, quality, False, conditions, controller, world)


class _Character:
    def __init__(self, timeline: Timeline, planner: Planner, leads_in: bool, live: bool) -> None:
        self.timeline, self._planner, shot = timeline, planner, timeline.shot
        if made_up := leads_in and (shot.history is None or is_unposed(shot.history)):
            text, rng = timeline.spans_from(0)[0].text, np.random.default_rng([shot.seed, 1])
            floor = start_on(ground := ground_of(shot.props), timeline.history)
            place = timeline.history.moved((0, 0, -floor * (shot.history is not None)))
            opening = planner.opening(place, text, shot.physics == "off", rng)
            timeline.lead_in(put_on(ground, opening, Warp.level(floor, 1)))
        past, self._rng = timeline.history, np.random.default_rng(shot.seed)
        self._passing = Passing()
        self._detours, self.overlay = (
            Detours(planner.gait, live),
            Overlay(timeline, planner.understudy),
        )
        if made_up:
            timeline.history = self.overlay.lead_in(timeline.history)
        self.arms = Arms(shot.character, shot.lock, is_simulated=shot.physics != "off")
        history = timeline.history
        timeline.history = self.arms.lead_in(history, made_up or shot.history is None)
        if not made_up:
            past = self.arms.undone(timeline.history, -len(history))
        self.footing = Footing(past, shot.props)
        self.tracker: Tracker | None = None
        self.reaching = Reaching(shot.gravity)
        # The latest plan, how many of its frames have been kept and are to be, and what it was for.
        self._plan, self._kept, self._count = past, 0, 0
        self._planned_for: object = None

    @property
    def past(self) -> Motion:
        return self.footing.real

    def ahead(self, asked: Directions, share: float) -> tuple[Motion, int]:
        """What it is to do next, and for how many frames at the most.

        A plan goes on after a turn that another character has cut short. Under physics each turn
        costs something, so one that is half done is dropped to fall in step again.
        """
        left, tracker, now = (
            self._count - self._kept,
            self.tracker,
            (self.timeline.shot, asked.text, [(h.moves[-1:], h.grips) for h in asked.handlings]),
        )
        is_due = left <= 0 or now != self._planned_for
        if tracker and not is_due:
            lands = asked.key or any(goal.frame < left + _SETTLE_FRAMES for goal in asked.goals)
            is_due = bool(tracker.remedy.gentle or tracker.latest.reactions.any())
            is_due |= self._kept >= max(left, _SETTLE_FRAMES) and not lands
        if is_due:
            (self._plan, self._count), self._kept = self.plan(asked, share), 0
            self._planned_for = now
        return self._plan[self._kept :], min(self._count - self._kept, asked.frames)

    def observe(self, piece: Piece, now: int) -> Piece:
        """Take in what was done from the frame ``now`` on."""
        own = self.reaching.undone(self.arms.undone(piece.motion, now), now)
        self.footing.took(self.overlay.undone(own, now))
        self._kept += len(own)
        return replace(piece, wanted=self.reaching.grips)

    def plan(self, asked: Directions, share: float) -> tuple[Motion, int]:
        """The next plan, pinned, and how many of its frames to keep."""
        remedy = self.tracker.remedy if self.tracker else Remedy()
        if remedy.sample:
            self._rng = np.random.default_rng([self._rng.integers(2**63), remedy.sample])
        if self.tracker and (since := self.tracker.reflexes.interrupted) is not None:
            self._planner.resume(since)
        in_world, asked = asked, self.footing.board(asked, self._planner)
        past, level = self.footing.past, self.footing.level
        planned, detour = self._detours.plan(
            lambda own: self._planner.plan(past, level(own), self._rng), self._planner.going, asked
        )
        if self.tracker:
            self.tracker.intent = self._intent(asked)
        if passing := self._passing.instead(planned, asked, detour):
            planned, detour = self._planner.plan(past, level(passing), self._rng), passing
        if remedy.gentle:
            planned = eased_off(past, planned)
        planned = pinned(past, head_up(planned), level(detour or asked), self._planner.holds)
        planned = self.footing.lay(planned, detour or asked, self._planner.holds)
        planned, goals = self.footing.carried(planned), [*in_world.goals, *in_world.paths]
        planned = self.overlay.over(planned, asked.now, goals)
        planned = self.reaching.over(planned, asked.now, asked.handlings, self._planner.attempts)
        if self.tracker:
            self.tracker.body.hold(self.reaching.grips, self.reaching.loads, self.reaching.aim)
        goals += self.overlay.wrists(asked.now) + self.reaching.wrists(planned, asked.handlings)
        planned = self.arms.cleared(planned, asked.now, goals, not asked.key)
        count = _frames_to_keep(len(planned), share, (detour or asked).goals)
        if asked.key:
            count = _frames_before_key(len(planned), count, asked.key_frame + 1)
        return planned, min(count, asked.frames, asked.steady, self.reaching.frames)

    def floor_allowed(self) -> BoolArray:
        acted = self._planner.on_floor(self.timeline.spans_from(0)) if self.tracker else []
        return self.timeline.floor_allowed(acted)

    def _intent(self, asked: Directions) -> PlanMeaning:
        """A fallen body gets up for whatever it is told next, if the planner can act that."""
        told = asked.text or asked.goals or asked.paths or asked.velocity is not None
        falls, able = self._planner.falls, TRAITS[self.timeline.shot.engine].reads_text
        return PlanMeaning(falls, bool(told) and able and not falls, asked.gives_way, asked.strikes)

    def outcome(self, live: bool) -> Outcome:
        timeline, planner = self.timeline, self._planner
        attempts = [*(in_shot(each, timeline) for each in planner.attempts), *self.overlay.acted()]
        opening = self.tracker.body.opening if self.tracker else None
        return Outcome(opening, self.floor_allowed(), [] if live else attempts)


def pinned(past: Motion, planned: Motion, asked: Directions, holds: Sequence[Goal] = ()) -> Motion:
    """A plan joined to its past, with its feet planted and its goals landed."""
    joined, goals = join(past, planned), [*asked.goals, *holds]
    if asked.key:
        goals = goals + _landing(joined, asked.key, asked.key_frame, goals)
    held = [] if asked.velocity is None else trimmed(joined, asked.velocity)
    goals = goals + guides(joined, [*asked.paths, *held], goals)
    whole = concatenate([past[-_CONTEXT:], joined])
    # What holds a body that sits or lies in place is not its feet.
    rests = not goals and whole.root[:, 2].max() < _RESTING_PELVIS * smpl.size(whole.skeleton)
    seated = rests and np.ptp(whole.root, axis=0).max() < _IN_PLACE * smpl.size(whole.skeleton)
    landed = pin(whole, [goal.shifted(_CONTEXT) for goal in goals], _CONTEXT, rests, seated)
    return follow(on_hands(landed[_CONTEXT:]), asked.paths)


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
