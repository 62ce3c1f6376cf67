"""Reflexes stand between a body and its tracker, and take over when the plan cannot be kept."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import BoolArray, FloatArray
from ....rigs.motion import Motion, concatenate
from ....rigs.skeleton import Skeleton
from ..conditions import Conditions, Force
from ..performance import Performance, Reaction
from ..plant import FPS, STEPS_PER_FRAME
from ..simulator import MUJOCO
from ..world import SimulatedBody, State, TrackingController, World
from .bracing import braced, resting
from .muscles import Muscles
from .senses import Balance, Senses
from .stagger import INTERVAL, Stagger, stagger

# In seconds after a push: for so long, a loss of balance is put down to it.
AFTERMATH = 0.6
# In metres at the default size: a capture point this far from the plan's calls for steps.
_STARTLED = 0.1
# Strides take up more: so much for each m/s. A partly limp body is always somewhat off its plan.
_STRIDING, _TOTTERING = 0.07, 0.1
# In seconds: a body that feels a push expects it to go on for so long.
_FORESIGHT = 0.07
# A body that is given so many m/s, at the default size, within so many seconds, does not step.
_OVERWHELMING, _BLOW_SECONDS = 2.0, 0.3
# Heights of the centre of mass, likewise: of a body that is on its feet, and of one that is past
# saving.
_UPRIGHT, _SUNK = 0.75, 0.65
# So is one whose trunk has tipped by so many radians. The tracker could save it, but no person.
_TIPPED = 1.0
# An acted fall is left to gravity when the pelvis is this far from the plan's.
_ASTRAY = 0.12
# A stagger is over below this speed, and a fall below the next, in m/s at the default size.
_STEADY, _LANDED = 0.25, 0.3
# In frames: how long a body lies before it may get up, and how long its guard takes to fade.
_STUNNED, _RELAXING = 15, 12
# A body with less tone than this in its legs cannot stand.
_BUCKLING = 0.15
# Tones on the way down: of a body that guards itself, of one that acts its fall, and of slack legs.
_BRACED, _ACTING, _FADING = 0.5, 0.15, 0.04
# A slack body's targets are held for so many steps, where the simulator takes less than a frame.
_SLACK_STEPS = 2
_FALLS = (Reaction.KNOCKED_DOWN, Reaction.LET_FALL)
# Steps that cost more than this cannot be taken.
_MOST_COST = 700.0


@dataclass(frozen=True)
class Intent:
    """What the planner means by a plan.

    Attributes:
        falls: It acts a fall, which is left to gravity once it has begun.
        rises: It goes on from where a fallen body lies. Otherwise that body stays down.
    """

    falls: bool = False
    rises: bool = False


@dataclass(frozen=True, eq=False)
class _Episode:
    """Attributes:
    age: How many frames the reaction has lasted.
    still: For how many of those the body has been at rest.
    heading: The way that a staggering body faces.
    lean: That of its plan, when it began to.
    pending: The tracker's references for the frames that ``steps`` still has.
    """

    reaction: Reaction = Reaction.NONE
    age: int = 0
    still: int = 0
    heading: float = 0.0
    lean: float = 0.0
    steps: Stagger | None = None
    pending: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class _Loose:
    """A frame with less than full tone, of the tracker's reference or else toward some angles."""

    tone: FloatArray
    reference: Any = None
    angles: FloatArray | None = None


class Reflexes:
    """A `Controller`. They answer pushes, limpness and acted falls, and are otherwise at rest."""

    def __init__(
        self, tracker: TrackingController, skeleton: Skeleton, conditions: Conditions, world: World
    ) -> None:
        self._tracker, self.conditions, self._size = tracker, conditions, smpl.size(skeleton)
        self.model, self.assists = tracker.model, tracker.assists
        self.self_collision = tracker.self_collision
        self._senses = Senses(self.model, skeleton)
        self._world, steps = world, _SLACK_STEPS if world.simulator is MUJOCO else STEPS_PER_FRAME
        self._muscles = Muscles(self.model, resting(skeleton), steps)
        self._legs = self._muscles.of(["legs"]) > 0
        self.episode, self._delays = _Episode(), dict.fromkeys(conditions.pushes, 0.0)
        self._rows: FloatArray | None = None
        self._frames: list[tuple[Reaction, Motion | None, FloatArray]] = []

    @property
    def interrupted(self) -> int | None:
        """The frame on which the body left its plans, once it could take one up again."""
        return self._world.frame - self.episode.age if self.is_ready(Intent(rises=True)) else None

    def is_ready(self, intent: Intent) -> bool:
        """Whether the body would give up its reaction for a plan that starts now."""
        episode, tone = self.episode, self._tones(np.array([self._world.frame / FPS]))[0]
        if episode.reaction in _FALLS:
            return intent.rises and episode.still >= _STUNNED and tone[self._legs].min() == 1
        return episode.reaction == Reaction.STAGGER and episode.still > 0

    def revise(self, conditions: Conditions) -> None:
        """A new push whose time has passed starts now."""
        now = self._world.frame / FPS
        for push in set(conditions.pushes) - self._delays.keys():
            self._delays[push] = max(now - push.start, 0)
        late = ((push, self._delays[push]) for push in conditions.pushes)
        pushes = tuple(replace(p, start=p.start + by, end=p.end + by) for p, by in late)
        self.conditions = replace(self.conditions, pushes=pushes, limp=conditions.limp)

    def references(
        self,
        body: SimulatedBody,
        plan: Motion,
        frames: int,
        assistable: BoolArray,
        intent: Intent,
    ) -> Iterator[Any]:
        """As a tracker's, but each is chosen from the state in which its frame begins.

        A body goes back to its plan only where a new one starts, since that is made from its pose.
        """
        self._frames, times = [], (self._world.frame + np.arange(len(plan))) / FPS
        tones = self._tones(times)
        shoves = replace(self.conditions, pushes=tuple(filter(self._tells, self.conditions.pushes)))
        troubled = shoves.pushed(times, AFTERMATH) | (tones[:, self._legs] < 1).any(axis=1)
        held = self.conditions.allow_assist(times, 1 / FPS)
        watched = (troubled | intent.falls) & ~held
        self._resume(intent)
        following = self._tracker.references(body.state, plan, frames, assistable & ~watched)
        for at, (time, tone) in enumerate(zip(times[:frames], tones, strict=False)):
            if not watched[at] and self.episode.reaction == Reaction.NONE:
                yield self._noted(next(following), None, tone)
                continue
            now, later = self._sensed(body.state, time), np.arange(at, len(plan) + at + INTERVAL)
            ahead = plan.sample(later)
            self._react(now, plan, at, tone, intent, bool(watched[at]))
            if self.episode.reaction == Reaction.STAGGER and not self.episode.pending:
                self._step(body.state, now, ahead, tone, held.take(later, mode="clip"))
            episode = self.episode
            if episode.reaction == Reaction.STAGGER and episode.steps:
                aim = episode.steps.poses[INTERVAL - len(episode.pending) :][:1]
                yield self._noted(episode.pending[0], aim, tone)
            elif episode.reaction in _FALLS:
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

    def told(self, done: Performance) -> Performance:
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

    def _noted(self, reference: Any, aim: Motion | None, tone: FloatArray) -> Any:
        self._frames.append((self.episode.reaction, aim, tone))
        return reference if tone.min() == 1 else _Loose(tone, reference)

    def _sensed(self, state: State, time: float) -> Balance:
        lasts = self.conditions.pushed(np.array([time]), 0)
        felt = lasts * self.conditions.impulse(time - 1 / FPS, time) * FPS / self._senses.mass
        return replace(self._senses.of(state), shove=_FORESIGHT * felt)

    def _tells(self, push: Force) -> bool:
        """Whether a push is enough to put a loss of balance down to."""
        gained = np.linalg.norm(push.newtons) * (push.end - push.start) / self._senses.mass
        return bool(gained > _STEADY * np.sqrt(self._size))

    def _tones(self, times: FloatArray) -> FloatArray:
        """Each servo's, at each time."""
        tones = np.ones((len(times), len(self._legs)))
        for each in self.conditions.limp:
            lost = np.outer(each.amounts(times), self._muscles.of(each.limp.parts))
            tones = np.minimum(tones, self._muscles.tones(lost))
        return tones

    def _resume(self, intent: Intent) -> None:
        if self.is_ready(intent):
            fallen = self.episode.reaction in _FALLS
            self.episode = _Episode(Reaction.RISING if fallen else Reaction.NONE)
            if fallen:
                self._tracker.forget()

    def _react(
        self, now: Balance, plan: Motion, at: int, tone: FloatArray, intent: Intent, watched: bool
    ) -> None:
        """Go on to whichever reaction the body's state calls for."""
        episode, size, legs = self.episode, self._size, tone[self._legs].min()
        speed = np.linalg.norm(now.velocity) / np.sqrt(size)
        fall = _Episode(Reaction.LET_FALL if intent.falls or legs < 1 else Reaction.KNOCKED_DOWN)
        if episode.reaction in _FALLS:
            landed = speed < _LANDED and episode.age > _RELAXING
            self.episode = replace(episode, still=episode.still + int(landed or episode.still > 2))
        elif watched and (legs < _BUCKLING or self._is_overwhelmed(now)):
            self.episode = fall
        elif episode.reaction == Reaction.STAGGER:
            stands = episode.steps is not None and episode.steps.stride is None
            still = replace(episode, still=int(stands and speed < _STEADY))
            lost = now.height < _SUNK * size or now.lean > episode.lean + _TIPPED
            self.episode = fall if lost else still
        elif watched:
            meant = self._senses.of_plan(plan, at - 1)
            astray = np.linalg.norm(now.centre - meant.centre) / size
            off = np.linalg.norm(now.expected - meant.capture) / size
            if intent.falls:
                self.episode = fall if now.height < _SUNK * size or astray > _ASTRAY else episode
            elif min(now.height, meant.height) < _UPRIGHT * size:
                self.episode = fall if astray > 2 * _ASTRAY else episode
            elif off > self._leeway(meant, legs < 1) or now.lean > meant.lean + _TIPPED / 2:
                self.episode = _Episode(Reaction.STAGGER, heading=now.heading, lean=meant.lean)
        elif now.height > _UPRIGHT * size:
            self.episode = _Episode()

    def _leeway(self, meant: Balance, is_limp: bool) -> float:
        speed = np.linalg.norm(meant.velocity[:2]) / np.sqrt(self._size)
        return float(_STARTLED + _STRIDING * speed + _TOTTERING * is_limp)

    def _is_overwhelmed(self, now: Balance) -> bool:
        """Steps against such a blow would only throw the body onto its head."""
        time = self._world.frame / FPS
        given = self.conditions.impulse(time - _BLOW_SECONDS, time) / self._senses.mass
        return bool(np.linalg.norm(given + now.shove) > _OVERWHELMING * np.sqrt(self._size))

    def _step(
        self, state: State, now: Balance, acting: Motion, tone: FloatArray, assistable: BoolArray
    ) -> None:
        episode, seen = self.episode, np.arange(self._tracker.look_ahead + INTERVAL)
        steps = stagger(now, acting.sample(seen), episode.heading, episode.steps)
        if steps.cost > _MOST_COST:
            asked = tone[self._legs].min() < 1
            self.episode = _Episode(Reaction.LET_FALL if asked else Reaction.KNOCKED_DOWN)
            return
        allowed = assistable.take(seen, mode="clip")
        pending = self._tracker.references(state, steps.poses, INTERVAL, allowed)
        self.episode = replace(episode, steps=steps, pending=tuple(pending))

    def _falling(self, now: Balance, pose: Motion, time: float, tone: FloatArray) -> _Loose:
        """A body acts its plan on the way down with what tone it has, unless it guards itself."""
        muscles, guard = self._muscles, max(1 - self.episode.still / _RELAXING, 0) ** 2
        limp = [each.limp for each in self.conditions.limp if each.amounts(np.array(time))]
        if self.episode.reaction == Reaction.KNOCKED_DOWN or any(each.protect for each in limp):
            tone = np.full_like(tone, guard * _BRACED)
            return _Loose(tone, angles=muscles.angles(braced(now))[0] if guard else muscles.rest)
        acts = tone >= _BUCKLING
        angles = np.where(acts, muscles.angles(pose)[0], muscles.rest)
        return _Loose(guard * np.where(acts, _ACTING, _FADING * self._legs), angles=angles)
