"""From what a beat says and the goals within it, to the cues that act it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.directions import HANDLING, PAIRED, Task
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.goals import Goal, highest
from .cues import FASTEST_TEMPO, Casting, Cue, Posed
from .repertoire import IDLE
from .words import Reading

_TASK_ACTIONS = {"sit": "sit down", "get_up": "stand up", "reach": "walk"}
# A report names handling so, though no performance acts it.
_TASK_ACTIONS |= {kind: kind.replace("_", " ") for kind in HANDLING}
# In metres and radians: nearer than this to where an action must start, the body does not go there.
_NEAR, _FACING, _TRAVELS = 0.3, np.radians(35), 0.5
# Frames of cost for a metre by which an option misses a goal.
_MISS_COST, _WRONG_LIMB = 150.0, 1e3
# In frames a metre, and frames: the briskest approach, and the shortest.
_APPROACH_PACE, _SHORTEST_APPROACH = 18, 16


@dataclass(frozen=True)
class Schedule:
    """Attributes:
    cues: With none, the body goes on as it is.
    gesture: Cues of which only the upper body is used, over the others.
    approach: Where to stand when the action starts, on the take's clock.
    anchor: The goal that times the action.
    counted: The frame by which its count is full, if it has one.
    unheeded: The notes that cannot be given to it, by their names in `Beat`.
    """

    cues: tuple[Cue, ...] = ()
    gesture: tuple[Cue, ...] = ()
    approach: Goal | None = None
    anchor: Goal | None = None
    counted: int = 0
    unheeded: tuple[str, ...] = ()


@dataclass(frozen=True)
class CastingOptions:
    """How an action is to be cast, besides what its words and its goals say.

    Attributes:
        fit: Retimes an action that starts at once and that no goal times.
        speed: The tempo of an action that a goal times, unless it would then be late.
        cost: What counts against an option, in frames.
        layers: Whether it may be laid over an idle. No key would land such a layer.
    """

    fit: Callable[[Cue], Cue] = lambda cue: cue
    speed: float = 1.0
    cost: Callable[[int], float] = lambda option: 0.0
    layers: bool = True


_NO_WISHES = CastingOptions()


def for_task(casting: Casting, reading: Reading, task: Task) -> Reading:
    """A task is done whatever its text says. The text chooses how, where it can."""
    each = [casting.performances[o // 2] for o in casting.options(reading.action or "")]
    if task.kind in PAIRED:
        return Reading(task.kind.replace("_", " "))
    if task.kind == "strike":
        limbs = smpl.TOES if "foot" in (task.joint or "") else smpl.WRISTS
        stays_up = [p for p in each if not p.loops and p.start == p.end == "standing"]
        suits = any(p.limb in limbs and np.linalg.norm(p.reach[:2]) > 0.5 for p in stays_up)
        return reading if suits else Reading("kick" if limbs == smpl.TOES else "punch")
    if task.kind == "throw":
        action = reading.action if (reading.action or "").startswith("throw") else "throw"
        return Reading(action, 1 if task.joint == "left_wrist" else -1)
    if task.kind == "lean":
        return reading if reading.action == "lean over table" else Reading(IDLE)
    if task.kind == "reach" and any(p.kind == "travel" for p in each):
        return reading
    return Reading(_TASK_ACTIONS[task.kind])


def schedule(
    casting: Casting,
    reading: Reading,
    body: Posed,
    past: Motion,
    frames: tuple[int, int],
    goals: list[Goal],
    rng: np.random.Generator,
    wishes: CastingOptions = _NO_WISHES,
) -> Schedule:
    """Args:
    frames: The start and stop of the time that the action has, on the take's clock.
    goals: On the same clock.
    """
    start, stop = frames
    options = casting.options(reading.action or IDLE, reading.side)
    each = [casting.performances[option // 2] for option in options]
    if not options or each[0].action == IDLE:
        wanted = reading.posture if reading.posture != body.posture else None
        return Schedule(_idling(casting, body, start, stop, rng, wanted))
    if wanted := casting.leads_to(reading.action):
        if casting.has_done(reading.action, body):
            return Schedule(_idling(casting, body, start, stop, rng, None))
        direct = any((p.start, p.end) == (body.posture, wanted) for p in each)
        if body.posture == wanted:
            options = casting.idles_after(options) or options
        elif wanted == "standing" and (body.posture == "lying" or not direct):
            options = [
                o for o in casting.options(IDLE) if casting.performances[o // 2].end == wanted
            ]
    else:
        posture = reading.posture if reading.posture == "seated" else body.posture
        if own := [o for o, p in zip(options, each, strict=True) if p.start == posture]:
            options = own
        elif posture == "seated" and all(p.is_gesture for p in each):
            wanted = None if body.posture == posture else posture
            seated = _idling(casting, body, start, stop, rng, wanted)
            start = next(c.start for c in seated if casting.performances[c.index].action == IDLE)
            upright = casting.after(casting.idle(body, 0, rng, "standing")[-1])
            cues = casting.act(
                options, upright, start, max(stop, start + 1), rng, _costs(options, wishes)
            )
            return Schedule(seated, with_sequel(casting, cues, stop, reading.side, rng))

    anchor = _anchor(casting, options, [g for g in goals if start <= g.frame < stop + 1])
    if anchor is None or body.posture != "standing":
        cues = casting.act(options, body, start, stop, rng, _costs(options, wishes))
        cues = [wishes.fit(cues[0])] if len(cues) == 1 else cues
        acted = with_sequel(casting, cues, stop, reading.side, rng)
        if wishes.layers and len(cues) == 1 and casting.performances[cues[0].index].layered:
            return Schedule(_idling(casting, body, start, stop, rng, None), acted)
        return Schedule(acted)
    cue, approach = _anchored(casting, options, body, past, frames, anchor, rng, wishes.speed)
    waiting = casting.idle(body, start, rng) if cue.start > start else []
    acted = with_sequel(casting, [*waiting, cue], stop, reading.side, rng)
    return Schedule(acted, approach=approach, anchor=anchor)


def _costs(options: list[int], wishes: CastingOptions) -> FloatArray:
    return np.array([wishes.cost(option) for option in options])


def _idling(
    casting: Casting, body: Posed, start: int, stop: int, rng: np.random.Generator, to: str | None
) -> tuple[Cue, ...]:
    return with_sequel(casting, casting.idle(body, start, rng, to), stop, 0, rng)


def with_sequel(
    casting: Casting, cues: list[Cue], stop: int, side: int, rng: np.random.Generator
) -> tuple[Cue, ...]:
    if cues and not casting.performances[cues[-1].index].loops:
        cues, side = cues + casting.go_on(cues[-1], stop, side, rng), 0
    if cues and casting.performances[cues[-1].index].loops:
        cues = cues + casting.go_on(cues[-1], stop, side, rng)
    return tuple(cues)


def _limb(casting: Casting, option: int) -> int:
    limb = casting.performances[option // 2].limb
    return smpl.OPPOSITE[limb] if option % 2 else limb


def _anchor(casting: Casting, options: list[int], goals: list[Goal]) -> Goal | None:
    """The goal by which an action that happens once is timed: its limb's, or else the pelvis's."""
    each = [casting.performances[option // 2] for option in options]
    if any(p.loops or p.start != "standing" for p in each):
        return None
    limbs = {_limb(casting, option) for option in options}
    placed = [goal for goal in goals if goal.is_placed and not np.isnan(goal.position[:2]).any()]
    own = [goal for goal in placed if goal.joint in limbs]
    return next(iter(own or [goal for goal in placed if goal.joint == smpl.PELVIS]), None)


def _anchored(
    casting: Casting,
    options: list[int],
    body: Posed,
    past: Motion,
    frames: tuple[int, int],
    goal: Goal,
    rng: np.random.Generator,
    speed: float,
) -> tuple[Cue, Goal | None]:
    """The cue that has its limb's climax, or its end, on the goal, and where it must start."""
    (start, stop), size, facing = frames, smpl.size(past.skeleton), float(past.headings[-1])
    by_limb, way = goal.joint != smpl.PELVIS, (goal.position - past.root[-1])[:2]

    def offset(option: int) -> FloatArray:
        own = casting.performances[option // 2]
        x, y, z = own.reach if by_limb else (*own.travel[:2], own.closing[2])
        return size * np.array([-x if option % 2 else x, y, z])

    offsets = np.array([offset(option) for option in options])
    misses = np.nan_to_num(np.abs(offsets[:, 2] - goal.position[2]))
    if goal.frame - start < 3 * _SHORTEST_APPROACH or np.linalg.norm(way) < 3 * _NEAR * size:
        reached = rot.rotate(rot.about("Z", facing), offsets)[:, :2]
        misses += np.linalg.norm(reached - way, axis=1)
    wrong = np.array([by_limb and _limb(casting, option) != goal.joint for option in options])
    costs = _MISS_COST * misses / size + _WRONG_LIMB * wrong
    cue = casting.act(options, body, start, stop, rng, costs)[-1]

    performance, own = casting.performances[cue.index], offset(cue.option)
    aloft = goal.position[2] > highest(past.skeleton, goal.joint)
    moment = performance.climax if by_limb or aloft else performance.frames
    travels = np.linalg.norm(own[:2]) > _TRAVELS * size
    turn = 0.0 if by_limb else performance.travel[2] * (-1 if cue.mirrored else 1)
    heading = goal.heading - turn
    if np.isnan(heading):
        far = np.linalg.norm(way) > 2 * _NEAR * size
        heading = float(rot.bearing(way) - rot.bearing(own) * travels) if far else facing
    spot = goal.position[:2] - rot.rotate(rot.about("Z", heading), own)[:2]
    distance = float(np.linalg.norm(spot - past.root[-1, :2])) / size
    there = distance < _NEAR and abs(rot.wrap(heading - facing)) < _FACING
    walking = 0 if there else max(round(_APPROACH_PACE * distance), _SHORTEST_APPROACH)

    due, needs = int(goal.frame) + 1, moment + cue.lead
    only_a_place = not (by_limb or travels) and np.isnan(goal.position[2])
    if only_a_place and there:
        return replace(cue, tempo=cue.tempo * speed), None
    if only_a_place and stop - due > needs / FASTEST_TEMPO:
        return replace(cue, start=due, tempo=max(needs / (stop - due), speed)), None
    if due - start - needs / FASTEST_TEMPO < walking / 2:
        walking = 0
    tempo = max(min(needs / max(due - start - walking, 1), FASTEST_TEMPO), speed)
    begins = max(due - round(needs / tempo), start)
    approach = Goal(smpl.PELVIS, begins - 1, np.append(spot, np.nan), heading)
    return replace(cue, start=begins, tempo=tempo), approach if walking else None
