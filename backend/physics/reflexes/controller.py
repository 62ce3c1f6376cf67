"""Reflexes stand between a body and its tracker, and take over when the plan cannot be kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....bridge.shot import Prop
from ....rigs import smpl
from ....rigs.arrays import BoolArray, FloatArray, capped
from ....rigs.motion import Motion, concatenate
from ....rigs.skeleton import Skeleton
from ...scene.ground import Ground, ground_of
from ...scene.props import as_from
from ..conditions import Conditions, Force
from ..plant import FPS, STEPS_PER_FRAME
from ..simulator import MUJOCO
from ..trajectory import Reaction, Trajectory
from ..world import SimulatedBody, State, TrackingController, World
from .balance_sensor import Balance, BalanceSensor, Bumps
from .bracing import braced, resting
from .episodes import BUCKLING, FALLS, STEADY, Episode, PlanMeaning, falling
from .muscles import Muscles
from .stagger import INTERVAL, stagger
from .terrain import Terrain

# In seconds: for so long after a push a loss of balance is put down to it, a body that feels one
# expects it to go on for so long, and what pushes give within so long is one blow.
_AFTERMATH, _FORESIGHT, _BLOW = 0.6, 0.07, 0.3
# In m/s^2: contact comes in spikes, so no more of a bump than this is expected to go on.
_MOST_FELT = 6.0
# Tones on the way down: of a body that guards itself, of one that acts its fall, and of slack legs.
_BRACED, _ACTING, _FADING = 0.5, 0.15, 0.04
# A slack body's targets are held for so many steps, where the simulator takes less than a frame.
_SLACK_STEPS = 2
# Steps that cost more than this cannot be taken.
_MOST_COST = 700.0


@dataclass(frozen=True, eq=False)
class _Loose:
    """A frame with less than full tone, of the tracker's reference or else toward some angles."""

    tone: FloatArray
    reference: Any = None
    angles: FloatArray | None = None


class Reflexes:
    """A `Controller`. They answer pushes, bumps, limpness and acted falls, and otherwise rest."""

    def __init__(
        self,
        tracker: TrackingController,
        skeleton: Skeleton,
        props: Sequence[Prop],
        conditions: Conditions,
        world: World,
    ) -> None:
        self._props = props
        self._tracker, self.conditions, self._size = tracker, conditions, smpl.size(skeleton)
        self.model, self.assists = tracker.model, tracker.assists
        self.self_collision = tracker.self_collision
        self._senses = BalanceSensor(tracker, skeleton, self._ground)
        self._world, steps = world, _SLACK_STEPS if world.simulator is MUJOCO else STEPS_PER_FRAME
        self._muscles = Muscles(self.model, resting(skeleton), steps)
        self._legs = self._muscles.of(["legs"]) > 0
        self.episode, self._delays = Episode(), dict.fromkeys(conditions.pushes, 0.0)
        self._rows: FloatArray | None = None
        self._bumps = Bumps(self._senses.mass * STEADY * np.sqrt(self._size), round(_BLOW * FPS))
        self._frames: list[tuple[Reaction, Motion | None, FloatArray]] = []

    @property
    def interrupted(self) -> int | None:
        """The frame on which the body left its plans, once it could take one up again."""
        return (
            self._world.frame - self.episode.age if self.is_ready(PlanMeaning(rises=True)) else None
        )

    def was_bumped(self, since: float) -> bool:
        """Whether another body has hit it hard enough to tell, at this time or later."""
        return self._bumps.hit >= since

    def is_ready(self, intent: PlanMeaning) -> bool:
        """Whether the body would give up its reaction for a plan that starts now."""
        tone = self._tones(np.array([self._world.frame / FPS]))[0]
        return self.episode.is_over(intent, tone[self._legs].min())

    def revise(self, conditions: Conditions) -> None:
        """A new push whose time has passed starts now."""
        now = self._world.frame / FPS
        for push in set(conditions.pushes) - self._delays.keys():
            self._delays[push] = max(now - push.start, 0)
        late = ((push, self._delays[push]) for push in conditions.pushes)
        pushes = tuple(replace(p, start=p.start + by, end=p.end + by) for p, by in late)
        self.conditions = replace(
            self.conditions, pushes=pushes, limp=conditions.limp, gestures=conditions.gestures
        )

    def references(
        self,
        body: SimulatedBody,
        plan: Motion,
        frames: int,
        assistable: BoolArray,
        intent: PlanMeaning,
    ) -> Iterator[Any]:
        """As a tracker's, but each is chosen from the state in which its frame begins.

        A body goes back to its plan only where a new one starts, since that is made from its pose.
        """
        self._frames, times = [], (self._world.frame + np.arange(len(plan))) / FPS
        tones = self._tones(times)
        shoves = replace(self.conditions, pushes=tuple(filter(self._tells, self.conditions.pushes)))
        troubled = shoves.pushed(times, _AFTERMATH) | (tones[:, self._legs] < 1).any(axis=1)
        held = self.conditions.allow_assist(times, 1 / FPS)
        watched = (troubled | intent.falls) & ~held
        self._resume(intent)
        following = self._tracker.references(body.state, plan, frames, assistable & ~watched)
        for at, (time, tone) in enumerate(zip(times[:frames], tones, strict=False)):
            self._bumps.feel(body.moment.bump, time)
            watched[at] |= self.was_bumped(time - _AFTERMATH) and not held[at]
            if not watched[at] and self.episode.reaction == Reaction.NONE:
                yield self._noted(next(following), None, tone)
                continue
            now, later = (
                self._sensed(body.state, time, intent),
                np.arange(len(plan) + INTERVAL) + at,
            )
            ahead = plan.sample(later)
            meant = self._senses.of_plan(plan, at - 1) if watched[at] else None
            legs = tone[self._legs].min()
            self.episode = self.episode.then(now, meant, intent, legs)
            if self.episode.reaction == Reaction.STAGGER and not self.episode.pending:
                stepping = self._stepping(body.state, now, ahead, held.take(later, mode="clip"))
                self.episode = stepping or falling(intent, legs)
            episode = self.episode
            if episode.reaction == Reaction.STAGGER and episode.steps:
                aim = episode.steps.poses[INTERVAL - len(episode.pending) :][:1]
                yield self._noted(episode.pending[0], aim, tone)
            elif episode.reaction in FALLS:
                self._frames.append((episode.reaction, None, 0 * tone))
                yield self._falling(now, ahead[:1], time, tone)
            else:
                yield self._noted(next(following), None, tone)
            self.episode = replace(episode, age=episode.age + 1, pending=episode.pending[1:])

    def controls(self, state: State, reference: Any) -> FloatArray | None:
        if not isinstance(reference, _Loose):
            return self._tracker.controls(state, reference)
        if reference.angles is not None:
            return self._muscles.toward(state, reference.angles, reference.tone)
        if state.step == 0 or self._rows is None or not len(self._rows):
            self._rows = self._tracker.controls(state, reference.reference)
        if self._rows is None:
            return None
        firm, self._rows = np.split(self._rows, [self._muscles.steps])
        return self._muscles.loosened(state, firm.mean(axis=0), reference.tone)

    def told(self, done: Trajectory) -> Trajectory:
        """The latest frames, with their reactions and the poses that the body really aimed at.

        A slack joint aims at nothing, so it is where it was meant to be.
        """
        reactions, aims, tones = zip(*self._frames, strict=True)
        if not any(reactions) and np.min(tones) == 1:
            return done
        plan = concatenate([aim or done.plan[at : at + 1] for at, aim in enumerate(aims)])
        slack = np.zeros(plan.rotations.shape[:2], dtype=bool)
        slack[:, self._muscles.joints] = np.array(tones) < 1
        slack[:, 0] = slack[:, smpl.HIPS[0]]
        rotations = np.where(slack[..., None, None], done.motion.rotations, plan.rotations)
        root = np.where(slack[:, :1], done.motion.root, plan.root)
        plan = replace(plan, root=root, rotations=rotations)
        return replace(done, plan=plan, reactions=np.array(reactions))

    def _ground(self) -> Ground:
        return ground_of(as_from(self._props, self._world.frame / FPS))

    def _noted(self, reference: Any, aim: Motion | None, tone: FloatArray) -> Any:
        self._frames.append((self.episode.reaction, aim, tone))
        return reference if tone.min() == 1 else _Loose(tone, reference)

    def _sensed(self, state: State, time: float, intent: PlanMeaning) -> Balance:
        lasts = self.conditions.pushed(np.array([time]), 0)
        felt = lasts * self.conditions.impulse(time - 1 / FPS, time) * FPS / self._senses.mass
        given = self.conditions.impulse(time - _BLOW, time) / self._senses.mass
        if not intent.strikes:
            felt += capped(self._bumps.latest * FPS / self._senses.mass, _MOST_FELT)
            given += self._bumps.total / self._senses.mass
        shove = _FORESIGHT * felt
        return replace(self._senses.of(state), shove=shove, blow=given + shove)

    def _tells(self, push: Force) -> bool:
        """Whether a push is enough to put a loss of balance down to."""
        gained = np.linalg.norm(push.newtons) * (push.end - push.start) / self._senses.mass
        return bool(gained > STEADY * np.sqrt(self._size))

    def _tones(self, times: FloatArray) -> FloatArray:
        """Each servo's, at each time."""
        tones = np.ones((len(times), len(self._legs)))
        for each in self.conditions.limp:
            lost = np.outer(each.amounts(times), self._muscles.of(each.limp.parts))
            tones = np.minimum(tones, self._muscles.tones(lost))
        return tones

    def _resume(self, intent: PlanMeaning) -> None:
        if self.is_ready(intent):
            fallen = self.episode.reaction in FALLS
            self.episode = Episode(Reaction.RISING if fallen else Reaction.NONE)
            if fallen:
                self._tracker.forget()

    def _stepping(
        self, state: State, now: Balance, acting: Motion, assistable: BoolArray
    ) -> Episode | None:
        """The stagger with its steps chosen afresh, if any will do."""
        episode, seen = self.episode, np.arange(self._tracker.look_ahead + INTERVAL)
        terrain = Terrain(self._ground(), acting.skeleton, episode.heading)
        steps = stagger(now, acting.sample(seen), terrain, episode.steps)
        if steps is None or steps.cost > _MOST_COST:
            return None
        allowed = assistable.take(seen, mode="clip")
        pending = self._tracker.references(state, steps.poses, INTERVAL, allowed)
        return replace(episode, steps=steps, pending=tuple(pending))

    def _falling(self, now: Balance, pose: Motion, time: float, tone: FloatArray) -> _Loose:
        """A body acts its plan on the way down with what tone it has, unless it guards itself."""
        muscles, guard = self._muscles, self.episode.guard
        limp = [each.limp for each in self.conditions.limp if each.amounts(np.array(time))]
        if self.episode.braces or any(each.protect for each in limp):
            tone = np.full_like(tone, guard * _BRACED)
            angles = muscles.angles(braced(now, self.episode.give))[0] if guard else muscles.rest
            return _Loose(tone, angles=angles)
        acts = tone >= BUCKLING
        angles = np.where(acts, muscles.angles(pose)[0], muscles.rest)
        return _Loose(guard * np.where(acts, _ACTING, _FADING * self._legs), angles=angles)
