"""DiP as the planner of one take: it acts the scheduled cues, steered toward the goals."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..diffusion.view import posed
from ..engine.planner import Planner
from ..pin.goals import FARTHEST, Goal
from ..script.cues import Casting, Cue, is_on_floor
from ..script.repertoire import IDLE
from ..script.requests import Schedule
from ..script.words import Reading
from ..steering.directions import UNDIRECTED, ActionSpan, Directions
from ..steering.goals import Steering
from ..steering.stops import holds
from ..steering.waypoints import Gait, eased_off
from .codes import ANY
from .gaits import Bearing, Paces, cast_gait, in_place, is_plain, on_line
from .gestures import Gesture, LayerCasting
from .library import Library
from .performing import at, perform, through
from .scheduler import IDLE_SLACK, KEY_MARGIN, Scheduler, shapes_body

# A goal that asks less of one plan, in metres and radians, is left to the pin solver.
_ACTING_SLACK, _TURN_SLACK = 0.3, np.radians(12)
# In metres: how far into its seat a simulated body is planned.
_SEAT_PRESS = 0.015


class Director(Planner):
    """Plans one take, a second at a time.

    Args:
        read: Tells what a text asks for.
    """

    knows_postures = True

    def __init__(self, library: Library, casting: Casting, read: Callable[[str], Reading]) -> None:
        self._library, self._casting, self._read = library, casting, read
        self._horizon = library.main.config.future_frames
        self._beats = Scheduler(library, casting, read)
        self._steering, self._paces = Steering(self._horizon, self._beats.gait), Paces(casting)
        self.attempts = self._beats.attempts
        self._line: Bearing | None = None
        self._seat: Bearing | None = None
        self._mark: Goal | None = None
        self._floor: list[tuple[int, int]] = []

    def opening(
        self, place: Motion, text: str | None, can_sit: bool, rng: np.random.Generator
    ) -> Motion:
        return self._beats.opening(place, text, can_sit, rng)

    def understudy(self, parts: Sequence[str]) -> "Director":
        return Director(self._library, LayerCasting(self._casting, parts), self._read)

    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        """The plan that follows ``past``, before pinning."""
        beats, casts, now = self._beats, self._beats.casts, asked.now
        past = past if asked.key else posed(past)
        asked = beats.follow(past, asked, rng)
        if beats.casts > casts:
            self._line = None
        self.falls = beats.acts_fall(asked)

        seen = beats.gesture.without(past, now) if beats.gesture else past
        planned = self._steered(seen, asked, rng)
        if planned is None:
            planned = self._unsteered(seen, asked, rng)
        elif asked.simulated and beats.acting(now).kind == "travel" and _has_time(asked):
            planned = eased_off(seen, planned)
        self.holds = self._on_mark(seen, asked)
        return beats.gesture.over(planned, now) if beats.gesture else planned

    def gait(self, text: str | None) -> Gait:
        return self._beats.gait(text)

    def going(self, asked: Directions) -> Directions | None:
        now, schedule, acting = asked.now, self._beats.schedule, self._beats.acting(asked.now)
        if schedule.approach and now <= schedule.approach.frame:
            going = [ActionSpan(None, int(schedule.approach.frame) + 1 - now)]
            return replace(asked, spans=going, goals=[schedule.approach.shifted(-now)])
        is_timed = schedule.anchor and now <= schedule.anchor.frame
        is_free = acting.kind == "travel" or (acting.loops and acting.end == "standing")
        return asked if is_free and not is_timed else None

    def resume(self, since: int) -> None:
        self._line = self._seat = None
        self._beats.resume(since)

    def carry(self, shift: FloatArray, turn: float) -> None:
        self._line, self._seat = (
            each and each.moved(shift, turn) for each in (self._line, self._seat)
        )
        self._mark = None

    def on_floor(self, spans: Sequence[ActionSpan]) -> list[tuple[int, int]]:
        """The frames on which it acted on the floor, other than to get up from a fall."""
        return self._floor

    def _steered(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion | None:
        """The plan toward the goals, unless the cues are to be acted where the body is."""
        now, cues, approach = asked.now, self._beats.schedule.cues, self._beats.schedule.approach
        cue, acting = at(cues, now), self._beats.acting(now)
        idles, travels = acting.action == IDLE, acting.kind == "travel"
        if asked.task and asked.task.kind == "lean":
            # Its paths move the body over feet that stay.
            return None
        asked = self.going(asked) or asked
        led = asked.velocity is not None or any(t.start < self._horizon for t in asked.paths)
        asked = self._steering.for_model(past, asked)
        goals = [goal for goal in asked.goals if goal.frame < FARTHEST]
        near = [goal for goal in goals if goal.frame < self._horizon]
        keyed = asked.key is not None and asked.key_frame < FARTHEST
        way, turn = _way_and_turn(past, near)
        size, upright = smpl.size(past.skeleton), acting.end == "standing"

        lands = keyed and asked.key_frame < self._horizon
        if (keyed and (idles or is_plain(acting))) or (lands and travels):
            cue = Cue(now, ANY)
        elif lands:
            self._beats.was_led, self._line, self._seat = True, None, None
            return self._onto_key(past, cue, rng, asked)
        elif travels and goals:
            cue = replace(cue, tempo=1.0, sizing=None) if keyed else cue
            cue = self._paces.toward(past, goals, cue, rng)
        elif idles and not upright and way > 2 * _ACTING_SLACK * size:
            rising = self._casting.idle(self._beats.body(past, acting.end), now, rng, "standing")
            self._beats.schedule, self._beats.gesture = Schedule(tuple(rising) or cues), None
            return None
        elif idles and upright and shapes_body(past, near) and way < 2 * _ACTING_SLACK * size:
            cue = Cue(now, ANY)
        elif idles and upright and (way > IDLE_SLACK * size or turn > _TURN_SLACK):
            cue = self._paces.toward(past, goals, None, rng)
        elif (
            upright
            and (acting.loops or (led and acting.is_gesture))
            and not travels
            and way > (IDLE_SLACK if self._beats.gesture else _ACTING_SLACK) * size
        ):
            later = [each for each in cues if each.start >= cue.start]
            self._beats.gesture = self._beats.gesture or Gesture(
                self._library, later, past, now, rng
            )
            cue = self._paces.toward(past, goals, None, rng)
        else:
            return None
        self._beats.was_led, self._line, self._seat = not travels, None, None

        def step(past: Motion, own: Cue, frame: int) -> Motion:
            if frame > now and own is not cue:
                return perform(self._library, past, own, frame, rng)
            left = [goal.shifted(now - frame) for goal in goals if goal.frame > frame - now - 1]
            return perform(self._library, past, cue, frame, rng, replace(asked, goals=left))

        coming = [] if keyed else [each for each in cues if each.start > now and approach]
        return through([cue, *coming], past, now, self._horizon, step)

    def _onto_key(
        self, past: Motion, cue: Cue, rng: np.random.Generator, asked: Directions
    ) -> Motion:
        """The last plan before a key. Told of the key too soon, the model would skip its action."""
        assert asked.key
        now, told = asked.now, asked.now
        way = np.linalg.norm((asked.key.root[0] - past.root[-1])[:2]) / smpl.size(past.skeleton)
        if cue.index >= 0 and (way < _ACTING_SLACK or not self._beats.acting(now).loops):
            signs = self._beats.signs(cue)
            shown = cue.when(signs.release if signs.flies else signs.moment + KEY_MARGIN)
            told = max(min(shown, now + asked.key_frame + 1 - KEY_MARGIN), now)
        landing = replace(cue, start=told, lead=-cue.frame(told - 1), tempo=1.0, sizing=None)

        def step(past: Motion, own: Cue, frame: int) -> Motion:
            left = replace(asked, goals=[], key_frame=asked.key_frame + now - frame)
            return perform(
                self._library, past, own, frame, rng, left if own is landing else UNDIRECTED
            )

        return through([cue, landing], past, now, self._horizon, step)

    def _on_mark(self, past: Motion, asked: Directions) -> list[Goal]:
        """Goals that keep the body on the target that a gait stops on."""
        now, acting = asked.now, self._beats.acting(asked.now)
        if acting.kind == "travel" and (mark := self._steering.mark(asked)):
            self._mark = mark.shifted(now)
        elif self._mark:
            missed = np.linalg.norm(np.nan_to_num(self._mark.position - past.root[-1])[:2])
            stays = acting.start == "standing" and (acting.action == IDLE or acting.is_gesture)
            led = asked.velocity is not None or (self._beats.was_led and now > self._mark.frame)
            if led or not stays or missed > 2 * _ACTING_SLACK * smpl.size(past.skeleton):
                self._mark = None
        return holds(self._mark.shifted(-now), self._horizon) if self._mark else []

    def _unsteered(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        now, cues = asked.now, self._beats.schedule.cues
        if self._beats.was_led and self._beats.acting(now).action == IDLE:
            body = self._beats.body(past)
            later = [
                c for c in cues if c.start > now and self._beats.acting(c.start).action != IDLE
            ]
            rest = [c for c in cues if later and c.start >= later[0].start]
            cues = (*self._casting.idle(body, now, rng), *rest) or (Cue(now, ANY),)
            self._beats.schedule = replace(self._beats.schedule, cues=cues)
        if self._beats.was_led and not self._beats.schedule.gesture:
            self._beats.gesture = None
        self._beats.was_led = False

        def step(past: Motion, cue: Cue, frame: int) -> Motion:
            if is_on_floor(self._beats.acting(frame)) and not self._beats.has_fallen:
                self._floor.append((frame, frame + self._horizon))
            return perform(self._library, past, cue, frame, rng)

        planned, acting = through(cues, past, now, self._horizon, step), self._beats.acting(now)
        if acting.kind != "travel":
            return self._kept_in_place(past, planned, now, asked.simulated)
        self._seat = None
        if self._line is None:
            aside = cast_gait(acting, at(cues, now).mirrored).bearing
            self._line = Bearing(past.root[-1], float(past.headings[-10:].mean()) + aside)
        planned = on_line(past, planned, self._line)
        return eased_off(past, planned) if asked.simulated else planned

    def _kept_in_place(self, past: Motion, planned: Motion, now: int, simulated: bool) -> Motion:
        """Small errors would slide a body off its seat, or turn it round on the floor."""
        both = self._beats.acting(now), self._beats.acting(now + len(planned) // 2)
        if not all(each.rests for each in both):
            self._seat = None
            return planned
        if self._seat is None:
            # Each actor sat on a seat of another height, and this body is on its own.
            sinks = _SEAT_PRESS * simulated if both[0].end == "seated" else np.nan
            self._seat = Bearing(past.root[-1] - [0, 0, sinks], float(past.headings[-1]))
        return in_place(past, planned, self._seat)


def _has_time(asked: Directions) -> bool:
    """Whether a slow start can be made up for."""
    is_led = asked.key or asked.paths or asked.velocity is not None
    return not is_led and all(goal.frame >= FARTHEST for goal in asked.goals)


def _way_and_turn(past: Motion, goals: list[Goal]) -> tuple[float, float]:
    """The farthest that goals ask the pelvis to go over the ground, and to turn."""
    own = [goal for goal in goals if goal.joint == smpl.PELVIS]
    ways = [np.linalg.norm(np.nan_to_num(goal.position - past.root[-1])[:2]) for goal in own]
    turns = [abs(np.nan_to_num(rot.wrap(goal.heading - past.headings[-1]))) for goal in goals]
    return float(max(ways, default=0)), float(max(turns, default=0))
