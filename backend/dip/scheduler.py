"""Which performances act the beats of a take, and when each of them starts."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...bridge.timing import WIND_UP_SECONDS
from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..diffusion.view import View
from ..pin.foot_solver import pin
from ..pin.goals import Goal
from ..script import stances
from ..script.attempts import Attempt, attempt, fitted
from ..script.cues import FASTEST_TEMPO, Casting, Cue, Posed, is_on_floor
from ..script.notes import Noting
from ..script.repertoire import IDLE, Performance
from ..script.requests import CastingOptions, Schedule, for_task, schedule
from ..script.signs import Signs
from ..script.words import Reading
from ..steering.directions import UNDIRECTED, ActionSpan, Directions, Notes
from ..steering.handling import USING
from ..steering.waypoints import TRAVELLING, Gait
from .codes import ANY
from .gaits import cast_gait
from .gestures import Gesture
from .library import Library
from .performing import at, perform, through
from .rehearsal import rehearsed, signs_of

# In metres: a goal that asks an idle body to move less is left to the pin solver.
IDLE_SLACK = 0.1
# In metres: a pelvis this far under the lowest that its performance goes has fallen.
_FALLEN = 0.35
# In m/s: a body this slow has sat.
_SAT = 0.2
_SETTLING_FRAMES, KEY_MARGIN = 32, 8
# In frames: a beat shorter than this may wind up in the one before it, for so long at most.
_BRIEF, _WIND_UP = 40, round(WIND_UP_SECONDS * FPS)


class Scheduler:
    """Casts each beat as it comes, from where the body then is.

    Args:
        read: Tells what a text asks for.

    Attributes:
        schedule: The cues of the latest beat that was cast.
        gesture: What the upper body acts over them, if anything.
        was_led: Whether goals took the body away from those cues in the last plan.
        has_fallen: Whether it is down, and was not asked to be.
        casts: How many beats and gaps have been cast.
    """

    def __init__(self, library: Library, casting: Casting, read: Callable[[str], Reading]) -> None:
        self._library, self._casting, self._read = library, casting, read
        self._horizon = library.main.config.future_frames
        self._text: str | None = None
        self._posture: str | None = None
        self._notes, self.schedule = Notes(), Schedule()
        self._begun = self._stop = self.casts = 0
        self.gesture: Gesture | None = None
        self.was_led = self.has_fallen = False
        self.attempts: list[Attempt] = []

    def opening(
        self, place: Motion, text: str | None, can_sit: bool, rng: np.random.Generator
    ) -> Motion:
        """It idles, or is ready for an action on the floor."""
        casting, past = self._casting, smpl.standing(place.skeleton, 2)
        body, action = self.body(past), self._reading(text, UNDIRECTED).action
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
            self.schedule = Schedule((replace(cues[-1], start=-length),))
        made = made.moved(-made.root[-1] * [1, 1, 0])
        return made.moved(place.root[-1] * [1, 1, 0], place.headings[-1] - made.headings[-1])

    def follow(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Directions:
        """Cast whatever begins now. Returns the directions, with any beat that winds up begun."""
        spans, (text, _, notes), now = asked.spans, asked.spans[0], asked.now
        changed = (text, notes) != (self._text, self._notes)
        fell = self._fell(past, now)
        if now == 0 and self._posture is None:
            # A body that starts by toppling was not asked to lie down, though it will be lying.
            self.has_fallen = not self._asks_for_floor(text, asked)
        if now < self._begun and len(spans) > 1 and spans[1].text == self._text and not fell:
            asked = _run_on(asked)
        elif changed or now >= self._stop or fell or not self.schedule.cues:
            self._begin(past, spans[0], now, asked, rng)
        self._text, self._stop = asked.text, now + asked.frames
        if now >= self._begun and self._winds_up(asked):
            self._begin(past, asked.spans[1], self._stop, asked, rng)
            self._text, self._stop = asked.spans[1].text, self._stop + asked.spans[1].frames
            asked = _run_on(asked)
        self.has_fallen = fell or (self.has_fallen and self.acting(now).start != "standing")
        return asked

    def acts_fall(self, asked: Directions) -> bool:
        actions = self._reading(asked.text, asked).action, self.acting(asked.now).action
        return any(map(self._casting.is_fall, actions))

    def resume(self, since: int) -> None:
        """The beat is cast again from where the body is, unless it had been acted already."""
        acting, cues = self.acting(since), self.schedule.cues
        own = [cue for cue in cues if cue.index >= 0 and cue.start >= self._begun]
        shown = own and acting.source and self._casting.shown_by(own[0]) <= since
        if shown and acting.end == "standing" and (acting.action == IDLE or not acting.loops):
            self.schedule = Schedule(tuple(c for c in cues if self.acting(c.start).loops))
        else:
            self.schedule = Schedule()

    def _reading(self, text: str | None, asked: Directions) -> Reading:
        reading = self._read(text) if text else Reading(None)
        if not reading.side and (side := sum(each.side for each in asked.handlings)):
            # A gesture goes to the free hand, unless it is done with what the other holds.
            own = (
                self._casting.performances[o // 2]
                for o in self._casting.options(reading.action or IDLE)
            )
            if USING.search(reading.action or ""):
                reading = replace(reading, side=side)
            elif all(each.is_gesture for each in own):
                reading = replace(reading, side=-side)
        return for_task(self._casting, reading, asked.task) if asked.task else reading

    def _asks_for_floor(self, text: str | None, asked: Directions) -> bool:
        action, performances = self._reading(text, asked).action or IDLE, self._casting.performances
        own = (performances[option // 2] for option in self._casting.options(action))
        return action != IDLE and any(map(is_on_floor, own))

    def acting(self, now: int) -> Performance:
        cues = self.schedule.cues
        index = at(cues, now).index if cues else ANY
        return self._casting.performances[index] if index >= 0 else Performance("", IDLE, "hold")

    def gait(self, text: str | None) -> Gait:
        if text is None:
            return Gait(1.0, 0.0)
        reading, casting = self._read(text), self._casting
        options = casting.options(reading.action or IDLE, reading.side)
        if text == self._text:
            # The cues begin with the last beat's, whose gait only another gait carries on.
            travels = any(casting.performances[o // 2].kind == "travel" for o in options)
            cues = [cue for cue in self.schedule.cues if travels or cue.start >= self._begun]
            own = [cue.option for cue in cues if cue.index >= 0]
            options = [o for o in own if casting.performances[o // 2].kind == "travel"] or options
        gaits = [cast_gait(casting.performances[o // 2], bool(o % 2)) for o in options]
        gait = max(gaits, key=lambda gait: gait.pace > 0, default=Gait(0.0, 0.0))
        if text != self._text or not gait.pace:
            return gait
        pace = gait.pace * self._notes.speed * self._notes.size
        return replace(gait, pace=max(pace, TRAVELLING + 0.01))

    def body(self, past: Motion, posture: str | None = None) -> Posed:
        recent = past.sample(np.arange(len(past) - 3, len(past)))
        stance = stances.stances(View(recent).motion_in(recent))[-1]
        return Posed(stance, posture or stances.posture(stance))

    def _fell(self, past: Motion, now: int) -> bool:
        height = past.root[-1, 2] / smpl.size(past.skeleton)
        acting = self.acting(now - 1)
        return bool(acting.source and not self.was_led and height < acting.lowest - _FALLEN)

    def signs(self, cue: Cue) -> Signs:
        return signs_of(self._library, self._casting, cue.option)

    def _winds_up(self, asked: Directions) -> bool:
        """Whether the next beat is so brief that it must be cast now, to start before its time."""
        spans, goals = asked.spans, asked.goals
        if len(spans) < 2 or asked.frames > self._horizon + _WIND_UP or spans[1].frames >= _BRIEF:
            return False
        frames = asked.frames + spans[1].frames
        led = asked.paths or asked.velocity is not None or any(g.frame < frames for g in goals)
        if led or asked.task or self.gesture or self.was_led:
            return False
        acting, action = self.acting(asked.now), self._reading(spans[1].text, UNDIRECTED).action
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
        stop, going = beat[1], self.schedule.cues
        last = now if start > now else now - 1
        acting, self._begun = self.acting(last), start
        known = bool(acting.source) and not (self.was_led or self._fell(past, now))
        kept = [at(going, last)] if known else []
        body = self.body(past, acting.end if known else self._posture)
        self.gesture = self._posture = None
        rests = reading.action in (None, IDLE) or casting.has_done(reading.action, body)
        idles = known and acting.action == IDLE and rests and reading.posture in (None, acting.end)
        if known and not acting.loops and (end := kept[0].when(acting.frames)) > now:
            # A change of posture is always finished, and anything else if nothing follows it.
            if (acting.start != acting.end or rests) and not _has_sat(past, body):
                start, body = end, casting.after(kept[0])
            elif acting.start == "standing" and (signs := self.signs(kept[0])).flies:
                start = max(start, kept[0].when(signs.release))
        elif idles and notes == Notes() and kept[0].tempo == 1 and kept[0].sizing is None:
            self.schedule = Schedule((*kept, *casting.go_on(kept[0], stop, 0, rng)))
            return
        frames = start, max(stop - KEY_MARGIN * (asked.key is not None), start + 1)
        own = [goal.shifted(now) for goal in asked.goals]
        borrowed = _WIND_UP if acting.action == IDLE else _WIND_UP // 2
        earliest = max(start - borrowed, now) if beat[0] > now else start

        def fit(cue: Cue) -> Cue:
            cast = casting.performances[cue.index]
            if cast.kind == "travel" or cast.start != cast.end:
                return cue
            hurried = cue.tempo >= FASTEST_TEMPO or casting.shown_by(cue) > frames[1]
            return fitted(cue, self.signs(cue), earliest, frames[1]) if hurried else cue

        rehearse = cache(partial(rehearsed, self._library, casting))
        noting = Noting(casting, rehearse, notes, frames[1], rng)
        wishes = CastingOptions(fit, notes.speed, noting.doubt, asked.key is None)
        made = schedule(casting, reading, body, past, frames, own, rng, wishes)
        made = noting.given(made, reading.action) if reading.action else made
        self.schedule = replace(made, cues=(*kept, *made.cues) or (Cue(now, ANY),))
        self.was_led, self.casts = False, self.casts + 1
        if reading.action and not asked.task and (text != self._text or now >= self._stop):
            shaped = shapes_body(past, [g for g in asked.goals if g.frame < stop - now])
            cast = attempt(casting, self.signs, made, reading.action, beat, shaped)
            self.attempts += filter(None, [cast])
        if made.gesture:
            unseen = smpl.standing(past.skeleton, 2)
            self.gesture = Gesture(self._library, made.gesture, unseen, now, rng)


def _run_on(asked: Directions) -> Directions:
    """With the next span begun already."""
    span, *later = asked.spans[1:]
    return replace(asked, spans=[span._replace(frames=asked.frames + span.frames), *later])


def _has_sat(past: Motion, body: Posed) -> bool:
    """Whether the body is at rest on a seat, which may be sooner than its performance's actor."""
    still = np.linalg.norm(past.root[-1] - past.root[-2]) * past.fps < _SAT
    return bool(still and body.posture == stances.posture(body.stance) == "seated")


def shapes_body(past: Motion, goals: list[Goal]) -> bool:
    """Whether goals ask for more than a place to stand: a limb's place, or another height."""
    drop = IDLE_SLACK * smpl.size(past.skeleton)
    return any(
        g.joint != smpl.PELVIS or abs(g.position[2] - past.root[-1, 2]) > drop for g in goals
    )
