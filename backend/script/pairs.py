"""Paired beats: bringing two characters face to face, and timing them together.

The beat is one character's. For as long as it lasts, it takes the place of the other's own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.directions import Task
from ...bridge.hand_shapes import HandShape
from ...bridge.looks import EASE_SECONDS, Look
from ...bridge.report import TaskResult
from ...bridge.shot import Beat
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..scene.props import Scene
from ..steering.directions import ActionSpan, Directions
from .beats import Script
from .paired import STAND, Handshake, HighFive, Paired, Talk
from .shoving import Shove
from .tasks import start_task

KINDS: dict[str, Paired] = {
    "shake_hands": Handshake(),
    "high_five": HighFive(),
    "shove": Shove(),
    "talk": Talk(),
}
# In metres for the default character, and radians: a body this near to its place need not step.
_NEAR, _FACING = 0.1, np.radians(20)
_TURN_RATE, _MOST_WALKS = np.radians(140), 3
# In frames: to come to rest before the arms are raised, and those of a walk that go on stopping.
_SETTLING, _BRAKING = 18, 12
# So many before it closes on the other, a hand is open.
_OPENING = 6


class Pairs:
    """Args:
    known: The whole motion of each character that takes no directions, as for `play`.
    """

    def __init__(self, cast: Sequence[Script], known: Mapping[str, Motion]) -> None:
        self._cast = {script.name: script for script in cast if script.name not in known}
        self._known, self._running = known, list[_Pair]()

    def over(self, now: int, asked: Mapping[str, Directions]) -> dict[str, Directions]:
        """Each character's directions, with those of any pair that it is in."""
        beats = {name: script.timeline.beat_at(now)[0] for name, script in self._cast.items()}
        # A live shot's beat may be changed while it is under way.
        self._running = [pair for pair in self._running if beats[pair.names[0]] == pair.beat]
        told = dict(asked)
        for name, beat in beats.items():
            if beat and beat.task and beat.task.kind in KINDS:
                told[name] = replace(asked[name], spans=[ActionSpan(STAND, asked[name].frames)])
                names = name, beat.task.character or ""
                if not any(set(names) & set(pair.names) for pair in self._running):
                    scripts = [self._cast[each] for each in names if each in self._cast]
                    self._running.append(_Pair(beat, names, scripts, self._known.get(names[1])))
        for pair in self._running:
            told |= pair.directions(now, asked)
        return told

    def observe(self, now: int, latest: Mapping[str, Motion]) -> None:
        """Take in every character's latest frames, of which ``now - 1`` is the last."""
        self._running = [pair for pair in self._running if not pair.ends(now, latest)]


class _Pair:
    """Args:
    scripts: Of those of the two who take directions.
    partner: The other's whole motion, if it does not.
    """

    def __init__(
        self, beat: Beat, names: tuple[str, str], scripts: Sequence[Script], partner: Motion | None
    ) -> None:
        assert beat.task
        self.beat, self.names, self._scripts, self._partner = beat, names, scripts, partner
        self._task, self._kind = beat.task, KINDS[beat.task.kind].sized(beat.size)
        # The present step of each, and the frames on which those began and will end.
        self._steps: Sequence[Directions] = ()
        self._begun = self._until = self._walks = 0
        # What the two have done since they stood face to face.
        self._acted: list[tuple[Motion, Motion]] | None = None

    def directions(self, now: int, asked: Mapping[str, Directions]) -> dict[str, Directions]:
        own = [asked[script.name] for script in self._scripts]
        stop = self._scripts[0].timeline.beat_at(now)[2]
        if now >= self._until:
            self._steps = self._next_steps(now, stop, own)
            length = sum(span.frames for span in self._steps[0].spans)
            self._begun, self._until = now, min(now + length, stop)
        return {
            script.name: _later(step, now - self._begun, self._until - now, usual)
            for script, step, usual in zip(self._scripts, self._steps, own, strict=False)
        }

    def ends(self, now: int, latest: Mapping[str, Motion]) -> bool:
        if self._acted is not None:
            self._acted.append((latest[self.names[0]], latest[self.names[1]]))
        stop = self._scripts[0].timeline.beat_at(now - 1)[2]
        if now < (stop if self._acted is None else self._until):
            return False
        acted = [concatenate(own) for own in zip(*self._acted or (), strict=True)]
        done = bool(acted) and self._kind.has_happened(*acted)
        done = done and (self._partner is not None or self._kind.has_told(acted[1]))
        # The other may have the same beat, which names the first.
        for script, other in zip(self._scripts, self.names[::-1], strict=False):
            beat, start, _ = (timeline := script.timeline).beat_at(now - 1)
            if beat and beat.task == replace(self._task, character=other):
                first, last = (timeline.shot_frame(index / FPS) for index in (start + 1, now))
                script.results.append(TaskResult(beat.text, self._task.kind, (first, last), done))
                timeline.end_beat(now, STAND)
        return True

    def _next_steps(self, now: int, stop: int, asked: Sequence[Directions]) -> list[Directions]:
        scenes, kind = [each.scene for each in asked if each.scene], self._kind
        one, other = scenes[0].body, scenes[0].others[self.names[1]]
        coming = self._partner[now + 1 : stop + 1] if self._partner else None
        cue = kind.cue(coming) if coming else None
        spare = stop - now - kind.frames if cue is None else cue
        # A partner is met where it will be when it is ready.
        met = coming.sample([cue or 0]) if coming else other
        if self._walks < _MOST_WALKS and spare > FPS / 2:
            self._walks += 1
            walks = [_walk(scene, *place) for scene, place in self._places(scenes, met)]
            if kind.charges and walks[0].goals:
                return _charging(scenes[0], walks, spare)
            if frames := max(walk.frames * bool(walk.goals) for walk in walks):
                return [_in_time(walk, min(frames, spare)) for walk in walks]
        if cue is not None and cue > 0:
            return [Directions.to_act(STAND, cue)]
        self._acted = []
        if coming:
            steps = [kind.answers(one, coming, range(now, stop))]
        else:
            steps = kind.acts(one, other, range(now, stop), asked[0].simulated)
        until = min(now + sum(each.frames for each in steps[0].spans), stop)
        for script, step, seen in zip(self._scripts, steps, (other, one), strict=False):
            _shape_hands(script, step, kind.shape)
            # One who stoops looks at the hands.
            if not any(move.stoops and move.wrists for h in step.handlings for move in h.moves):
                _look(script, seen, now, until)
        return steps

    def _places(
        self, scenes: Sequence[Scene], other: Motion
    ) -> list[tuple[Scene, tuple[FloatArray, float]]]:
        """Where each is to stand, and its heading there. The victim of a shove only turns."""
        here, there = scenes[0].here, other.root[-1, :2]
        apart, way = self._kind.apart(scenes[0].body, other), unit(there - here)
        if self._kind.can_begin(scenes[0].body, other, now := float(np.linalg.norm(there - here))):
            apart = apart if self._partner and self._task.kind != "shove" else now
        if self._partner and self._task.kind != "shove":
            way = -rot.forward(other.headings[-1])[:2]
        elif not self._partner and self._task.kind != "shove":
            there = (here + there + apart * way) / 2
        heading = float(rot.bearing(way))
        places = (there - apart * way, heading), (there, heading + np.pi)
        return list(zip(scenes, places, strict=False))


def _walk(scene: Scene, spot: FloatArray, heading: float) -> Directions:
    """As a task walks, and then turning. It has no goal if the body is there already."""
    distance, facing = np.linalg.norm(spot - scene.here) / scene.size, scene.body.headings[-1]
    if distance < _NEAR and abs(rot.wrap(heading - facing)) < _FACING:
        return Directions.to_act(STAND, 1)
    task = start_task(Task("reach", (spot[0], spot[1])), "walk forward", scene, True)
    walk, course = next(task.steps()), rot.bearing(spot - scene.here) if distance > 0.6 else facing
    frames = walk.frames + round(FPS * abs(rot.wrap(heading - course)) / _TURN_RATE) + _SETTLING
    return Directions.to_act(walk.text, frames, replace(walk.goals[0], heading=heading))


def _in_time(walk: Directions, frames: int) -> Directions:
    """A walk that has ended after so many frames. One who is there sooner waits."""
    own = max(min(walk.frames, frames) - min(_SETTLING, frames // 3), 1)
    goals = [replace(goal, frame=own - 1) for goal in walk.goals]
    return Directions([ActionSpan(walk.text, own), ActionSpan(STAND, frames - own)], goals)


def _charging(scene: Scene, walks: Sequence[Directions], spare: int) -> list[Directions]:
    """The first gets to its place just as the other is ready, and from afar does not stop there."""
    own, *others = walks
    goal, onward = own.goals[0], rot.forward(own.goals[0].heading)
    passes = bool((goal.position[:2] - scene.here) @ onward[:2] > _NEAR * scene.size)
    walking = min(own.frames - _SETTLING - _BRAKING * passes, spare)
    frames = min(max([walking, *(each.frames - _SETTLING // 2 for each in others)]), spare)
    beyond = replace(goal, frame=frames + FPS, positions=goal.position + scene.size * onward)
    goals = [replace(goal, frame=frames - 1), *[beyond] * passes]
    spans = [ActionSpan(STAND, frames - walking), ActionSpan(own.text, walking)]
    return [Directions(spans, goals), *(_in_time(each, frames) for each in others)]


def _later(step: Directions, by: int, left: int, usual: Directions) -> Directions:
    """A step so many frames on, with so many left, in the place of the usual directions."""
    ends = np.clip(np.cumsum([span.frames for span in step.spans]) - by, 0, left)
    lengths = zip(step.spans, np.diff(ends, prepend=0).tolist(), strict=True)
    spans = [span._replace(frames=frames) for span, frames in lengths if frames]
    # A goal draws the body on only during the span that it is in, or the last before it.
    seen = spans[0].frames if len(spans) > 1 else np.inf
    goals = [goal.shifted(-by) for goal in step.goals if -1 < goal.frame - by < seen]
    hands = (*usual.handlings, *step.handlings)
    usual = replace(usual, paths=(), velocity=None, task=None)
    usual = replace(usual, gives_way=step.gives_way, strikes=step.strikes)
    return replace(usual, spans=spans, goals=goals, handlings=hands)


def _shape_hands(script: Script, step: Directions, shape: str) -> None:
    """The hands come up open, and have the shape while they touch. The shot's own shapes win."""
    if not step.handlings:
        return
    timeline, (closing, *_, opening, _) = script.timeline, step.handlings[-1].moves
    rising, met, left, gone = (
        timeline.shot_frame(at / FPS)
        for at in (closing.start - _OPENING, closing.stop, opening.start, opening.stop)
    )
    hand = "both" if len(closing.wrists) > 1 else "right"
    shapes = HandShape((rising, gone), "open", hand), HandShape((met, left), shape, hand)
    timeline.shot = replace(timeline.shot, hands=(*shapes, *timeline.shot.hands))


def _look(script: Script, other: Motion, start: int, stop: int) -> None:
    """Have a character look the other in the eye, unless it has a look of its own then."""
    timeline = script.timeline
    first, last = (timeline.shot_frame(at / FPS) for at in (start + EASE_SECONDS * FPS, stop))
    looks = timeline.shot.looks
    if first < last and not any(a <= last and first <= b for a, b in (e.frames for e in looks)):
        x, y, z = smpl.eye_positions(other)[-1]
        timeline.shot = replace(timeline.shot, looks=(*looks, Look((first, last), (x, y, z))))
