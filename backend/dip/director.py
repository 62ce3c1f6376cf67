"""DiP as the engine of one take: from texts and goals to cues, and from those to the next plan."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...bridge.timing import WIND_UP_SECONDS
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..diffusion.view import View, posed
from ..engine.planner import Planner
from ..pin.foot_solver import pin
from ..pin.goals import Goal
from ..script import stances
from ..script.attempts import Attempt, attempt, fitted
from ..script.cues import FASTEST_TEMPO, Body, Casting, Cue, is_on_floor
from ..script.notes import Noting
from ..script.repertoire import IDLE, Performance
from ..script.requests import Schedule, Wishes, for_task, schedule
from ..script.signs import Signs
from ..script.words import Reading
from ..steering.directions import FARTHEST, UNDIRECTED, ActionSpan, Directions, Notes
from ..steering.goals import Steering
from ..steering.stops import holds
from ..steering.waypoints import TRAVELLING, Gait, eased_off
from .codes import ANY
from .gaits import Line, Paces, cast_gait, in_place, is_plain, on_line
from .gestures import Gesture, LayerCasting
from .library import Library
from .performing import at, perform, through
from .rehearsal import rehearsed, signs_of

# A goal that asks less of one plan, in metres and radians, is left to the pin solver.
_IDLE_SLACK, _ACTING_SLACK, _TURN_SLACK = 0.1, 0.3, np.radians(12)
# In metres: a pelvis this far under the lowest that its performance goes has fallen.
_FALLEN = 0.35
# In metres, how far into its seat a simulated body is planned; and in m/s, a body that has sat.
_SEAT_PRESS, _SAT = 0.015, 0.2
_SETTLING_FRAMES, _KEY_MARGIN = 32, 8
# In frames: a beat shorter than this may wind up in the one before it, for so long at most.
_BRIEF, _WIND_UP = 40, round(WIND_UP_SECONDS * FPS)


class Director(Planner):
    """Plans one take, a second at a time.

    Args:
        read: Tells what a text asks for.
    """

    knows_postures = True

    def __init__(self, library: Library, casting: Casting, read: Callable[[str], Reading]) -> None:
        self._library, self._casting, self._read = library, casting, read
        self._horizon = library.main.config.future_frames
        self._steering, self._paces = Steering(self._horizon, self._gait), Paces(casting)
        self._text: str | None = None
        self._notes = Notes()
        self._stop, self._schedule = 0, Schedule()
        self._gesture: Gesture | None = None
        self._line: Line | None = None
        self._seat: Line | None = None
        self._posture: str | None = None
        self._was_led = self._has_fallen = False
        self.attempts: list[Attempt] = []
        self._mark: Goal | None = None
        self._begun = 0
        self._floor: list[tuple[int, int]] = []

    def opening(
        self, place: Motion, text: str | None, can_sit: bool, rng: np.random.Generator
    ) -> Motion:
        """It idles, or is ready for an action on the floor."""
        casting, past = self._casting, smpl.standing(place.skeleton, 2)
        body, action = self._body(past), self._reading(text, UNDIRECTED).action
        options = casting.options(action or IDLE)
        starts = {casting.performances[option // 2].start for option in options}
        cues, length = casting.idle(body, 0, rng), _SETTLING_FRAMES
        if options and "standing" not in starts and (can_sit or "seated" not in starts):
            cues = casting.act(options, body, 0, 2**20, rng)
            first = casting.performances[cues[-1].index]
            length, self._posture = cues[-1].when(_SETTLING_FRAMES * first.loops - 4), first.start
        if not cues:
            return place
        made = through(cues, past, 0, length, partial(perform, self._library, rng=rng))
        made = pin(concatenate([past, made])[-2 * _SETTLING_FRAMES :])
        if self._posture is None:
            self._schedule = Schedule((replace(cues[-1], start=-length),))
        made = made.moved(-made.root[-1] * [1, 1, 0])
        return made.moved(place.root[-1] * [1, 1, 0], place.headings[-1] - made.headings[-1])

    def understudy(self, parts: Sequence[str]) -> "Director":
        return Director(self._library, LayerCasting(self._casting, parts), self._read)

    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        """The plan that follows ``past``, before pinning."""
        spans, (text, _, notes), now = asked.spans, asked.spans[0], asked.now
        changed = (text, notes) != (self._text, self._notes)
        past = past if asked.key else posed(past)
        fell = self._fell(past, now)
        if now == 0 and self._posture is None:
            # A body that starts by toppling was not asked to lie down, though it will be lying.
            self._has_fallen = not self._asks_for_floor(text, asked)
        if now < self._begun and len(spans) > 1 and spans[1].text == self._text and not fell:
            asked = _run_on(asked)
        elif changed or now >= self._stop or fell or not self._schedule.cues:
            self._begin(past, spans[0], now, asked, rng)
        self._text, self._stop = asked.text, now + asked.frames
        if now >= self._begun and self._winds_up(asked):
            self._begin(past, asked.spans[1], self._stop, asked, rng)
            self._text, self._stop = asked.spans[1].text, self._stop + asked.spans[1].frames
            asked = _run_on(asked)
        self._has_fallen = fell or (self._has_fallen and self._acting(now).start != "standing")

        actions = self._reading(asked.text, asked).action, self._acting(now).action
        self.falls = any(map(self._casting.is_fall, actions))

        seen = self._gesture.without(past, now) if self._gesture else past
        planned = self._steered(seen, asked, rng)
        if planned is None:
            planned = self._unsteered(seen, asked, rng)
        self.holds = self._on_mark(seen, asked)
        return self._gesture.over(planned, now) if self._gesture else planned

    def resume(self, since: int) -> None:
        """The beat is cast again from where the body is, unless it had been acted already."""
        self._line = self._seat = None
        acting, cues = self._acting(since), self._schedule.cues
        own = [cue for cue in cues if cue.index >= 0 and cue.start >= self._begun]
        shown = own and acting.source and self._casting.shown_by(own[0]) <= since
        if shown and acting.end == "standing" and (acting.action == IDLE or not acting.loops):
            self._schedule = Schedule(tuple(c for c in cues if self._acting(c.start).loops))
        else:
            self._schedule = Schedule()

    def on_floor(self, spans: Sequence[ActionSpan]) -> list[tuple[int, int]]:
        """The frames on which it acted on the floor, other than to get up from a fall."""
        return self._floor

    def _reading(self, text: str | None, asked: Directions) -> Reading:
        reading = self._read(text) if text else Reading(None)
        return for_task(self._casting, reading, asked.task) if asked.task else reading

    def _asks_for_floor(self, text: str | None, asked: Directions) -> bool:
        action, performances = self._reading(text, asked).action or IDLE, self._casting.performances
        own = (performances[option // 2] for option in self._casting.options(action))
        return action != IDLE and any(map(is_on_floor, own))

    def _acting(self, now: int) -> Performance:
        cues = self._schedule.cues
        index = at(cues, now).index if cues else ANY
        return self._casting.performances[index] if index >= 0 else Performance("", IDLE, "hold")

    def _gait(self, text: str | None) -> Gait:
        if text is None:
            return Gait(1.0, 0.0)
        reading, casting = self._read(text), self._casting
        options = casting.options(reading.action or IDLE, reading.side)
        if text == self._text:
            own = [cue.option for cue in self._schedule.cues if cue.index >= 0]
            options = [o for o in own if casting.performances[o // 2].kind == "travel"] or options
        gaits = [cast_gait(casting.performances[o // 2], bool(o % 2)) for o in options]
        gait = max(gaits, key=lambda gait: gait.pace > 0, default=Gait(0.0, 0.0))
        if text != self._text or not gait.pace:
            return gait
        pace = gait.pace * self._notes.speed * self._notes.size
        return replace(gait, pace=max(pace, TRAVELLING + 0.01))

    def _body(self, past: Motion, posture: str | None = None) -> Body:
        recent = past.sample(np.arange(len(past) - 3, len(past)))
        stance = stances.stances(View(recent).motion_in(recent))[-1]
        return Body(stance, posture or stances.posture(stance))

    def _fell(self, past: Motion, now: int) -> bool:
        height = past.root[-1, 2] / smpl.size(past.skeleton)
        acting = self._acting(now - 1)
        return bool(acting.source and not self._was_led and height < acting.lowest - _FALLEN)

    def _signs(self, cue: Cue) -> Signs:
        return signs_of(self._library, self._casting, cue.option)

    def _winds_up(self, asked: Directions) -> bool:
        """Whether the next beat is so brief that it must be cast now, to start before its time."""
        spans, goals = asked.spans, asked.goals
        if len(spans) < 2 or asked.frames > self._horizon + _WIND_UP or spans[1].frames >= _BRIEF:
            return False
        frames = asked.frames + spans[1].frames
        led = asked.paths or asked.velocity is not None or any(g.frame < frames for g in goals)
        if led or asked.task or self._gesture or self._was_led:
            return False
        acting, action = self._acting(asked.now), self._reading(spans[1].text, UNDIRECTED).action
        own = [self._casting.performances[o // 2] for o in self._casting.options(action or IDLE)]
        once = bool(own) and all(not p.loops and p.start == p.end == "standing" for p in own)
        free = acting.action == IDLE or (acting.loops and asked.frames <= self._horizon)
        return once and free and bool(acting.source) and acting.start == acting.end == "standing"

    def _begin(
        self,
        past: Motion,
        span: ActionSpan,
        start: int,
        asked: Directions,
        rng: np.random.Generator,
    ) -> None:
        """Schedule a beat or a gap, from a frame that may lie a little ahead."""
        # However many draws earlier beats took, this one is cast alike.
        (text, length, notes), rng = span, rng.spawn(1)[0]
        beat, self._notes = (start, start + length), notes
        casting, now, reading = self._casting, asked.now, self._reading(text, asked)
        stop, going = beat[1], self._schedule.cues
        last = now if start > now else now - 1
        acting, self._begun = self._acting(last), start
        known = bool(acting.source) and not (self._was_led or self._fell(past, now))
        kept = [at(going, last)] if known else []
        body = self._body(past, acting.end if known else self._posture)
        self._gesture = self._line = self._posture = None
        rests = reading.action in (None, IDLE) or casting.has_done(reading.action, body)
        idles = known and acting.action == IDLE and rests and reading.posture in (None, acting.end)
        if known and not acting.loops and (end := kept[0].when(acting.frames)) > now:
            # A change of posture is always finished, and anything else if nothing follows it.
            if (acting.start != acting.end or rests) and not _has_sat(past, body):
                start, body = end, casting.after(kept[0])
            elif acting.start == "standing" and (signs := self._signs(kept[0])).flies:
                start = max(start, kept[0].when(signs.release))
        elif idles and notes == Notes() and kept[0].tempo == 1 and kept[0].sizing is None:
            self._schedule = Schedule((*kept, *casting.go_on(kept[0], stop, 0, rng)))
            return
        frames = start, max(stop - _KEY_MARGIN * (asked.key is not None), start + 1)
        own = [goal.shifted(now) for goal in asked.goals]
        borrowed = _WIND_UP if acting.action == IDLE else _WIND_UP // 2
        earliest = max(start - borrowed, now) if beat[0] > now else start

        def fit(cue: Cue) -> Cue:
            cast = casting.performances[cue.index]
            if cast.kind == "travel" or cast.start != cast.end:
                return cue
            hurried = cue.tempo >= FASTEST_TEMPO or casting.shown_by(cue) > frames[1]
            return fitted(cue, self._signs(cue), earliest, frames[1]) if hurried else cue

        rehearse = cache(partial(rehearsed, self._library, casting))
        noting = Noting(casting, rehearse, notes, frames[1], rng)
        wishes = Wishes(fit, notes.speed, noting.doubt)
        made = schedule(casting, reading, body, past, frames, own, rng, wishes)
        made = noting.given(made, reading.action) if reading.action else made
        self._schedule = replace(made, cues=(*kept, *made.cues) or (Cue(now, ANY),))
        self._was_led = False
        if reading.action and not asked.task and (text != self._text or now >= self._stop):
            shaped = _shapes_body(past, [g for g in asked.goals if g.frame < stop - now])
            cast = attempt(casting, self._signs, made, reading.action, beat, shaped)
            self.attempts += filter(None, [cast])
        if made.gesture:
            unseen = smpl.standing(past.skeleton, 2)
            self._gesture = Gesture(self._library, made.gesture, unseen, now, rng)

    def _steered(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion | None:
        """The plan toward the goals, unless the cues are to be acted where the body is."""
        now, cues, approach = asked.now, self._schedule.cues, self._schedule.approach
        cue, acting = at(cues, now), self._acting(now)
        idles, travels = acting.action == IDLE, acting.kind == "travel"
        if approach and now <= approach.frame:
            going = [ActionSpan(None, int(approach.frame) + 1 - now)]
            asked = replace(asked, spans=going, goals=[approach.shifted(-now)])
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
            self._was_led, self._line, self._seat = True, None, None
            return self._onto_key(past, cue, rng, asked)
        elif travels and goals:
            cue = replace(cue, tempo=1.0, sizing=None) if keyed else cue
            cue = self._paces.toward(past, goals, cue, rng)
        elif idles and not upright and way > 2 * _ACTING_SLACK * size:
            rising = self._casting.idle(self._body(past, acting.end), now, rng, "standing")
            self._schedule, self._gesture = Schedule(tuple(rising) or cues), None
            return None
        elif idles and upright and _shapes_body(past, near) and way < 2 * _ACTING_SLACK * size:
            cue = Cue(now, ANY)
        elif idles and upright and (way > _IDLE_SLACK * size or turn > _TURN_SLACK):
            cue = self._paces.toward(past, goals, None, rng)
        elif (
            upright
            and (acting.loops or (led and acting.is_gesture))
            and not travels
            and way > (_IDLE_SLACK if self._gesture else _ACTING_SLACK) * size
        ):
            later = [each for each in cues if each.start >= cue.start]
            self._gesture = self._gesture or Gesture(self._library, later, past, now, rng)
            cue = self._paces.toward(past, goals, None, rng)
        else:
            return None
        self._was_led, self._line, self._seat = not travels, None, None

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
        if cue.index >= 0 and (way < _ACTING_SLACK or not self._acting(now).loops):
            signs = self._signs(cue)
            shown = cue.when(signs.release if signs.flies else signs.moment + _KEY_MARGIN)
            told = max(min(shown, now + asked.key_frame + 1 - _KEY_MARGIN), now)
        landing = replace(cue, start=told, lead=-cue.frame(told - 1), tempo=1.0, sizing=None)

        def step(past: Motion, own: Cue, frame: int) -> Motion:
            left = replace(asked, goals=[], key_frame=asked.key_frame + now - frame)
            return perform(
                self._library, past, own, frame, rng, left if own is landing else UNDIRECTED
            )

        return through([cue, landing], past, now, self._horizon, step)

    def _on_mark(self, past: Motion, asked: Directions) -> list[Goal]:
        """Goals that keep the body on the target that a gait stops on."""
        now, acting = asked.now, self._acting(asked.now)
        if acting.kind == "travel" and (mark := self._steering.mark(asked)):
            self._mark = mark.shifted(now)
        elif self._mark:
            missed = np.linalg.norm(np.nan_to_num(self._mark.position - past.root[-1])[:2])
            stays = acting.start == "standing" and (acting.action == IDLE or acting.is_gesture)
            led = asked.velocity is not None or (self._was_led and now > self._mark.frame)
            if led or not stays or missed > 2 * _ACTING_SLACK * smpl.size(past.skeleton):
                self._mark = None
        return holds(self._mark.shifted(-now), self._horizon) if self._mark else []

    def _unsteered(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        now, cues = asked.now, self._schedule.cues
        if self._was_led and self._acting(now).action == IDLE:
            body = self._body(past)
            later = [c for c in cues if c.start > now and self._acting(c.start).action != IDLE]
            rest = [c for c in cues if later and c.start >= later[0].start]
            cues = (*self._casting.idle(body, now, rng), *rest) or (Cue(now, ANY),)
            self._schedule = replace(self._schedule, cues=cues)
        if self._was_led and not self._schedule.gesture:
            self._gesture = None
        self._was_led = False

        def step(past: Motion, cue: Cue, frame: int) -> Motion:
            if is_on_floor(self._acting(frame)) and not self._has_fallen:
                self._floor.append((frame, frame + self._horizon))
            return perform(self._library, past, cue, frame, rng)

        planned, acting = through(cues, past, now, self._horizon, step), self._acting(now)
        if acting.kind != "travel":
            return self._kept_in_place(past, planned, now, asked.simulated)
        self._seat = None
        if self._line is None:
            aside = cast_gait(acting, at(cues, now).mirrored).bearing
            self._line = Line(past.root[-1], float(past.headings[-10:].mean()) + aside)
        planned = on_line(past, planned, self._line)
        return eased_off(past, planned) if asked.simulated else planned

    def _kept_in_place(self, past: Motion, planned: Motion, now: int, simulated: bool) -> Motion:
        """Small errors would slide a body off its seat, or turn it round on the floor."""
        both = self._acting(now), self._acting(now + len(planned) // 2)
        if not all(each.rests for each in both):
            self._seat = None
            return planned
        if self._seat is None:
            # Each actor sat on a seat of another height, and this body is on its own.
            sinks = _SEAT_PRESS * simulated if both[0].end == "seated" else np.nan
            self._seat = Line(past.root[-1] - [0, 0, sinks], float(past.headings[-1]))
        return in_place(past, planned, self._seat)


def _run_on(asked: Directions) -> Directions:
    """With the next span begun already."""
    span, *later = asked.spans[1:]
    return replace(asked, spans=[span._replace(frames=asked.frames + span.frames), *later])


def _has_sat(past: Motion, body: Body) -> bool:
    """Whether the body is at rest on a seat, which may be sooner than its performance's actor."""
    still = np.linalg.norm(past.root[-1] - past.root[-2]) * past.fps < _SAT
    return bool(still and body.posture == stances.posture(body.stance) == "seated")


def _way_and_turn(past: Motion, goals: list[Goal]) -> tuple[float, float]:
    """The farthest that goals ask the pelvis to go over the ground, and to turn."""
    own = [goal for goal in goals if goal.joint == smpl.PELVIS]
    ways = [np.linalg.norm(np.nan_to_num(goal.position - past.root[-1])[:2]) for goal in own]
    turns = [abs(np.nan_to_num(rot.wrap(goal.heading - past.headings[-1]))) for goal in goals]
    return float(max(ways, default=0)), float(max(turns, default=0))


def _shapes_body(past: Motion, goals: list[Goal]) -> bool:
    """Whether goals ask for more than a place to stand: a limb's place, or another height."""
    drop = _IDLE_SLACK * smpl.size(past.skeleton)
    return any(
        g.joint != smpl.PELVIS or abs(g.position[2] - past.root[-1, 2]) > drop for g in goals
    )
