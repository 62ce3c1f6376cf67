"""Choosing the performances that act a request, and when each starts."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ...rigs.arrays import FloatArray
from . import stances
from .repertoire import IDLE, TAUGHT, Performance, Repertoire
from .sizing import Sizing

FASTEST_TEMPO = 1.5
# Takes of one performance differ by up to this share in tempo, and this share of them is mirrored.
_SLOWEST_TEMPO, _LEFT_HANDED = 0.92, 0.25
# Costs are in frames. Choices within about `_CHANCE` of each other are left to the seed.
_CHANCE, _STRAIN, _LENGTH_COST, _IMPOSSIBLE = 8.0, 8.0, 0.25, 1e4
_EASY_FADE, _SETTLING_FADE, _MOST_CHANGES, _BRIEF = 24, 19, 3, 32
# A loop shorter than this is played until it has lasted as long, before another takes over.
_TURN_FRAMES = 150
# Two gaits are mixed only if their velocities differ by less than this share.
_MIXED_PACES = 0.2
# An action is told from so many frames of its loop, or this share of what happens once.
_GLIMPSE, _TELLING_SHARE = 4, 0.6


@dataclass(frozen=True)
class Cue:
    """From the frame ``start`` until the next cue, the network is given one performance.

    Attributes:
        index: The performance's, in the repertoire.
        lead: How many frames pass, while the body gets into its first pose, before its frame 0.
        tempo: Its frames for each of the take's.
        mix: Another performance of the same gait, and its share of the code.
        sizing: What makes it larger or smaller than it was performed.
    """

    start: int
    index: int
    mirrored: bool = False
    lead: float = 0.0
    tempo: float = 1.0
    mix: tuple[int, float] | None = None
    sizing: Sizing | None = None

    @property
    def option(self) -> int:
        """Its number among `Casting`'s options."""
        return 2 * self.index + self.mirrored

    def frame(self, now: float) -> float:
        """The performance's own frame on one of the take's."""
        return (now + 1 - self.start) * self.tempo - self.lead

    def when(self, frame: float) -> int:
        """The take's first frame after one of the performance's."""
        return self.start + max(round((frame + self.lead) / self.tempo), 1)


@dataclass(frozen=True, eq=False)
class Posed:
    """A stance, as `stances.stances` gives it, and the posture that it counts as."""

    stance: Tensor
    posture: str


class Casting:
    """A performance and its mirror image are two options: ``2 * index`` and the next number."""

    def __init__(self, repertoire: Repertoire) -> None:
        self.repertoire, self.performances = repertoire, repertoire.performances

        def both(stance: Tensor) -> Tensor:
            return torch.stack([stance, stances.mirrored(stance)], dim=1).flatten(0, 1)

        self._taught = {each.name for each in repertoire.actions if each.category == TAUGHT}
        self._openings = both(torch.tensor([each.opening for each in self.performances]))
        self._closings = both(torch.tensor([each.closing for each in self.performances]))
        self._starts = np.array([each.start for each in self.performances]).repeat(2)
        self._ends = np.array([each.end for each in self.performances]).repeat(2)
        self._frames = np.array([each.frames for each in self.performances]).repeat(2)

    def options(self, action: str, side: int = 0) -> list[int]:
        """An action's options, or those of them that lead with one side if it has sides."""
        every = [2 * i + k for i in self.repertoire.by_action.get(action, ()) for k in (0, 1)]
        sided = [option for option in every if side and self.side(option) == side]
        # What an animator has taught is mirrored only when the other side is asked for.
        return sided or (every[::2] if action in self._taught else every)

    def side(self, option: int) -> int:
        return self.performances[option // 2].side * (-1 if option % 2 else 1)

    def after(self, cue: Cue) -> Posed:
        return self._end(cue.option)

    def leads_to(self, action: str | None) -> str | None:
        """The posture that an action ends in, if it is only a way from one posture to another."""
        ends = [self._ends[o] for o in self.options(action or IDLE) if o in self._changes]
        return "standing" if "standing" in ends else next(map(str, ends), None)

    def is_fall(self, action: str | None) -> bool:
        """Whether an action goes from standing to lying, other than as a change of posture."""
        own = self.options(action or IDLE)
        down = all((self._starts[o], self._ends[o]) == ("standing", "lying") for o in own)
        return bool(own) and down and not self.leads_to(action)

    def has_done(self, action: str | None, body: Posed) -> bool:
        """Whether a change of posture has nothing left to do. There are several ways to be down."""
        if self.leads_to(action) != body.posture:
            return False
        fades = stances.fade_frames(body.stance, self._closings[self.options(action or IDLE)])
        return body.posture in ("standing", "seated") or bool(fades.min() <= _SETTLING_FADE)

    def idles_after(self, options: list[int]) -> list[int]:
        """The idles that are like the end of one of the options."""
        idles = self.options(IDLE)
        costs = np.min([self._costs(self._end(option), idles) for option in options], axis=0)
        return [idle for idle, cost in zip(idles, costs, strict=True) if cost <= _SETTLING_FADE]

    def act(
        self,
        options: list[int],
        body: Posed,
        start: int,
        stop: int,
        rng: np.random.Generator,
        costs: FloatArray | float = 0.0,
    ) -> list[Cue]:
        """The way to one of the options, and that option last, hurried if it would not fit.

        Args:
            costs: What counts against each option besides the way there.
        """
        to_option, ways = self._ways(body, options)
        each = [self.performances[option // 2] for option in options]
        lengths = np.array([p.steady if p.loops else p.frames for p in each])
        overrun = np.maximum(to_option + lengths - stances.FADE_OVERLAP - (stop - start), 0)
        # Mirroring is free, except that most people are right-handed.
        left = np.array([self.side(o) > 0 and "legs" not in p.parts for o, p in zip(options, each)])  # noqa: B905
        total = to_option + 0.5 * overrun + costs - _CHANCE * np.log(_LEFT_HANDED) * left
        best = int(np.argmin(total - _CHANCE * rng.gumbel(size=len(options))))
        cues = self._chained([*ways[best], options[best]], body, start, 1.0)
        tempo = (cues[-1].when(lengths[best]) - start) / (stop - start)
        if each[best].kind == "travel":
            return [*cues[:-1], self._mixed(cues[-1], options, rng)]
        if tempo < 1:
            tempo = rng.uniform(max(tempo, _SLOWEST_TEMPO), 1)
        return self._chained([*ways[best], options[best]], body, start, min(tempo, FASTEST_TEMPO))

    def shown_by(self, cue: Cue) -> int:
        """The take's frame by which enough of a cue has been acted to tell what it is."""
        own = self.performances[cue.index]
        return cue.when(own.steady + _GLIMPSE if own.loops else _TELLING_SHARE * own.frames)

    def go_on(self, cue: Cue, stop: int, side: int, rng: np.random.Generator) -> list[Cue]:
        """What follows a cue: idling after what happens once, and other takes of what repeats."""
        performance = self.performances[cue.index]
        if not performance.loops:
            return self.idle(self.after(cue), cue.when(performance.frames), rng)
        cues = [cue]
        if performance.start == "standing" and (
            performance.kind == "repeat" or performance.action == IDLE
        ):
            own = self.options(performance.action, side or self.side(cue.option))
            own = [o for o in own if self.performances[o // 2].loops]
            while (start := cues[-1].when(self._turn(cues[-1]))) < stop - _TURN_FRAMES // 2:
                body = self.after(cues[-1])
                near = np.array(own)[self._costs(body, own) < _EASY_FADE]
                if not len(near := near[near // 2 != cues[-1].index]):
                    break
                cues += self._chained([int(rng.choice(near))], body, start, 1.0)
        return cues[1:]

    def idle(
        self, body: Posed, start: int, rng: np.random.Generator, posture: str | None = None
    ) -> list[Cue]:
        """The way to an idle, by default in the body's own posture.

        It is empty for a body on the floor that is like no idle, and so stays as it fell.
        """
        options = [o for o in self.options(IDLE) if self._starts[o] == (posture or body.posture)]
        if not options:
            return []
        costs, ways = self._ways(body, options)
        if body.posture in ("lying", "crouched") and posture is None:
            best = int(costs.argmin())
            if costs[best] > _SETTLING_FADE:
                return []
        else:
            best = int(np.argmin(costs - _CHANCE / 2 * rng.gumbel(size=len(options))))
        return self._chained([*ways[best], options[best]], body, start, 1.0)

    def _mixed(self, cue: Cue, options: list[int], rng: np.random.Generator) -> Cue:
        """A gait with some of another that goes the same way. Having no clock, they keep step."""
        own = self.performances[cue.index]
        near = _MIXED_PACES * math.hypot(*own.velocity)
        alike = [
            index
            for index in sorted({option // 2 for option in options} - {cue.index})
            if (other := self.performances[index]).kind == "travel"
            and (other.start, other.side) == (own.start, own.side)
            and math.dist(other.velocity, own.velocity) < near
        ]
        return replace(cue, mix=(int(rng.choice(alike)), rng.uniform(0, 0.5))) if alike else cue

    def _turn(self, cue: Cue) -> int:
        performance = self.performances[cue.index]
        return performance.steady + -(-_TURN_FRAMES // performance.period) * performance.period

    def _chained(self, options: list[int], body: Posed, start: int, tempo: float) -> list[Cue]:
        cues = []
        for option in options:
            fade = float(stances.fade_frames(body.stance, self._openings[option]))
            own = self.performances[option // 2]
            # A fade that ran on into something as brief as a jab would swallow it.
            brief = own.frames < _BRIEF and not own.loops and own.start == own.end
            lead = min(fade, stances.LONGEST_FADE) - stances.FADE_OVERLAP * (not brief)
            cues.append(Cue(start, option // 2, bool(option % 2), lead, tempo))
            body, start = self.after(cues[-1]), cues[-1].when(self._frames[option])
        if self.performances[cues[-1].index].kind == "travel":
            cues[-1] = replace(cues[-1], lead=0.0)
        return cues

    @cached_property
    def _changes(self) -> list[int]:
        """The options by which a body may change its posture without being asked to."""
        named = [a.name for a in self.repertoire.actions if a.category == "posture"]
        return [
            option
            for option in (each for name in named for each in self.options(name))
            if self._starts[option] != self._ends[option]
        ]

    def _costs(self, body: Posed, options: list[int]) -> FloatArray:
        """Of passing straight into each option."""
        fades = stances.fade_frames(body.stance, self._openings[options]).double().numpy()
        strain = _STRAIN * np.maximum(fades - _EASY_FADE, 0) * (body.posture != "standing")
        return fades + strain + _IMPOSSIBLE * (self._starts[options] != body.posture)

    def _ways(self, body: Posed, options: list[int]) -> tuple[FloatArray, list[list[int]]]:
        """For each option, the cost of the best way to its first pose, and that way's changes."""
        costs, ways = self._costs(body, options), [[] for _ in options]  # type: ignore[var-annotated]
        changes = self._changes
        if not changes or (body.posture == "standing" and costs.min() < _IMPOSSIBLE):
            return costs, ways
        onward = np.stack([self._costs(self._end(change), options) for change in changes])
        reached = self._costs(body, changes) + _LENGTH_COST * self._frames[changes]
        paths = [[change] for change in changes]
        for _ in range(_MOST_CHANGES):
            through = reached[:, None] + onward
            for option in np.flatnonzero(through.min(axis=0) < costs):
                ways[option] = paths[through[:, option].argmin()]
            costs = np.minimum(costs, through.min(axis=0))
            further = reached[:, None] + self._between + _LENGTH_COST * self._frames[changes]
            reached = further.min(axis=0)
            paths = [[*paths[i], c] for i, c in zip(further.argmin(axis=0), changes, strict=True)]
        return costs, ways

    def _end(self, option: int) -> Posed:
        return Posed(self._closings[option], self._ends[option])

    @cached_property
    def _between(self) -> FloatArray:
        return np.stack([self._costs(self._end(each), self._changes) for each in self._changes])


def is_on_floor(performance: Performance) -> bool:
    """Whether the trunk may touch the floor in it."""
    return performance.lowest < 0.45 or "lying" in (performance.start, performance.end)
