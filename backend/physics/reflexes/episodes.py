"""When a body takes to its reflexes, and when it is ready to leave them.

Lengths are in metres and speeds in m/s, at the default size.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import smoothstep
from ..trajectory import Reaction
from .balance_sensor import Balance
from .stagger import Stagger

FALLS = (Reaction.KNOCKED_DOWN, Reaction.LET_FALL)
# A part with less tone than this cannot bear weight.
BUCKLING = 0.15
# A stagger is over below this speed, and a fall below the next.
STEADY, _LANDED = 0.25, 0.3
# A capture point this far from the plan's calls for steps. Of a light push, strides take up so much
# more for each m/s, and a partly limp body is always off its plan by so much.
_STARTLED, _STRIDING, _TOTTERING = 0.1, 0.07, 0.1
# Steps against a blow that gives this speed would only throw the body onto its head.
_OVERWHELMING = 2.0
# One that is meant to fall lets go once it has been given this speed.
_FELLING = 0.3
# Heights of the centre of mass: of a body that is on its feet, and of one that is past saving.
_UPRIGHT, _SUNK = 0.75, 0.65
# So is one whose trunk has tipped by so many radians. The tracker could save it, but no person.
_TIPPED = 1.0
# An acted fall is left to gravity when the centre of mass is this far from the plan's.
_ASTRAY = 0.12
# In frames: the shortest fall, a pause that may yet be part of one, how long a body's guard then
# takes to fade, and how long it lies before it may get up.
_FALLING, _PAUSE, _RELAXING, _STUNNED = 12, 2, 12, 15
# In frames: one that is felled on purpose is driven back on stiff legs, which then give.
_STIFF, _GIVING = 5, 10


@dataclass(frozen=True)
class PlanMeaning:
    """What the planner means by a plan.

    Attributes:
        falls: It acts a fall, which is left to gravity once it has begun.
        rises: It goes on from where a fallen body lies. Otherwise that body stays down.
        gives_way: A blow is meant to fell the body, which takes no steps to save itself.
        strikes: The body hits another, so what it feels of that is no blow.
    """

    falls: bool = False
    rises: bool = False
    gives_way: bool = False
    strikes: bool = False


@dataclass(frozen=True, eq=False)
class Episode:
    """A reaction under way. Wherever it is an argument, ``legs`` is the tone of the legs.

    Attributes:
        age: How many frames it has lasted.
        still: For how many of those the body has been at rest.
        heading: The way that a staggering body faces.
        lean: That of its plan, when it began to.
        pending: The tracker's references for the frames that ``steps`` still has.
        braces: Whether a falling body guards itself, as it does after a blow.
        reels: Whether it gave way at the first touch, while it was still on its feet.
    """

    reaction: Reaction = Reaction.NONE
    age: int = 0
    still: int = 0
    heading: float = 0.0
    lean: float = 0.0
    steps: Stagger | None = None
    pending: tuple[Any, ...] = ()
    braces: bool = False
    reels: bool = False

    @property
    def give(self) -> float:
        """How far a falling body's legs have given, from 0 to 1."""
        return float(smoothstep((self.age - _STIFF) / _GIVING)) if self.reels else 1.0

    @property
    def guard(self) -> float:
        """The share of its tone that a falling body has left."""
        return max(1 - self.still / _RELAXING, 0) ** 2

    def is_over(self, intent: PlanMeaning, legs: float) -> bool:
        if self.reaction in FALLS:
            return intent.rises and self.still >= _STUNNED and legs == 1
        return self.reaction == Reaction.STAGGER and self.still > 0

    def then(
        self, now: Balance, meant: Balance | None, intent: PlanMeaning, legs: float
    ) -> "Episode":
        """What the body's state calls for next.

        Args:
            meant: The plan's balance, while there is something that a loss of it is put down to.
        """
        size, fall = smpl.size(now.poses.skeleton), falling(intent, legs)
        speed, blow = (np.linalg.norm(each) / np.sqrt(size) for each in (now.velocity, now.blow))
        if self.reaction in FALLS:
            landed = speed < _LANDED and self.age > _FALLING
            return replace(self, still=self.still + int(landed or self.still > _PAUSE))
        if meant and (legs < BUCKLING or blow > (_FELLING if intent.gives_way else _OVERWHELMING)):
            return fall
        if self.reaction == Reaction.STAGGER:
            if now.height < _SUNK * size or now.lean > self.lean + _TIPPED:
                return fall
            stands = self.steps is not None and self.steps.stride is None
            return replace(self, still=int(stands and speed < STEADY))
        if meant is None:
            return Episode() if now.height > _UPRIGHT * size else self
        astray = np.linalg.norm(now.centre - meant.centre) / size
        if intent.falls:
            return fall if now.height < _SUNK * size or astray > _ASTRAY else self
        if min(now.height, meant.height) < _UPRIGHT * size:
            return fall if astray > 2 * _ASTRAY else self
        is_light = np.linalg.norm(now.shove) < STEADY * np.sqrt(size)
        pace = is_light * np.linalg.norm(meant.velocity[:2]) / np.sqrt(size)
        leeway = size * (_STARTLED + _STRIDING * pace + _TOTTERING * (legs < 1))
        tips = now.lean > meant.lean + _TIPPED / 2
        if tips or np.linalg.norm(now.expected - meant.capture) > leeway:
            return Episode(Reaction.STAGGER, heading=now.heading, lean=meant.lean)
        return self


def falling(intent: PlanMeaning, legs: float) -> Episode:
    if intent.gives_way:
        return Episode(Reaction.LET_FALL, braces=True, reels=True)
    is_asked = intent.falls or legs < 1
    return Episode(Reaction.LET_FALL if is_asked else Reaction.KNOCKED_DOWN, braces=not is_asked)
