"""What is laid over a character's motion, whichever planner made it: layers, looks and a lock."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...bridge.looks import EASE_SECONDS, Look, by_part
from ...bridge.parts import REGIONS, joints_of, regions
from ...bridge.shot import Beat, Shot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, smoothstep
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..footing.warp import measured
from ..pin.easing import Correction
from ..pin.goals import FARTHEST, Goal
from ..pin.layers import ARMS, TURN, Freedom, Layer, Underneath, ramp
from ..pin.looks import Gaze
from ..scene.ground import ground_of
from ..script.attempts import Acted
from ..script.timeline import Timeline
from ..steering.directions import ActionSpan, Directions, Notes
from .planner import Planner

_UPPER = regions(["upper_body"])
# The regions that place each joint that a target, a path or a pin can name.
_PLACING = {
    "head": {"spine"},
    **{smpl.NAMES[wrist]: {"spine", arm} for wrist, arm in zip(smpl.WRISTS, ARMS, strict=True)},
}
_EASE = EASE_SECONDS * FPS
# In frames: how long before a loop the action that goes on through it is begun.
_RUN_IN = 90
# In metres for the default character: hands this low may carry the body, and this high do not.
_ON_HANDS, _OFF_HANDS = 0.2, 0.35
# The sines of a chest's forward tilt between which it comes to be face down.
_PRONE = (0.5, 0.8)


@dataclass(frozen=True)
class _Hold:
    """Regions that something else has the last word on, from one frame to another."""

    regions: frozenset[str] | set[str]
    first: float
    last: float


class Overlay:
    """Keys, targets and paths keep the parts that they place. Frames are on the take's clock.

    Args:
        understudy: As `Planner.understudy`.
        under: More beats to act as layers, beneath the shot's own.
    """

    def __init__(
        self,
        timeline: Timeline,
        understudy: Callable[[Sequence[str]], Planner | None],
        under: Sequence[Beat] = (),
    ) -> None:
        self._timeline, self._understudy, self._under = timeline, understudy, under
        self._layers: dict[Beat, tuple[Layer, Planner] | None] = {}
        self._gaze, self._underneath = Gaze(), Underneath()
        self._holds = [_Hold(_UPPER, -1, -1)]

    def lead_in(self, history: Motion) -> Motion:
        """A past that was made up, in which the character is turning to its first look already."""
        self._holds = []
        return self.over(history, -len(history))

    def over(self, plan: Motion, now: int, goals: Sequence[Goal] = ()) -> Motion:
        """A plan from the frame ``now`` on, which has been pinned to the goals."""
        self._holds = [hold for hold in self._holds if now - _EASE < hold.last < now] + [
            _Hold(placing, now + goal.frame, now + goal.frame + len(goal.positions) - 1)
            for goal in goals
            if (placing := _PLACING.get(smpl.NAMES[goal.joint]))
        ]
        laid = self._laid(plan, now + np.arange(len(plan), dtype=float), self._holds)
        self._underneath.note(plan, laid, now)
        return laid

    def wrists(self, now: int) -> list[Goal]:
        """On which frames around the next plan each wrist points or aims. They give no places."""
        return [
            Goal(smpl.NAMES.index(wrist), first - now, np.zeros((last - first, 3)))
            for look in self._timeline.shot.looks
            for start, stop in [self._timeline.covering(look.frames)]
            for first, last in [(max(start, now - FARTHEST), min(stop, now + 2 * FARTHEST))]
            for wrist in look.wrists * (first < last)
        ]

    def undone(self, motion: Motion, now: int) -> Motion:
        """What was done with those plans, as their planner is to see it."""
        return self._underneath.undone(motion, now)

    def over_take(self, motion: Motion) -> Motion:
        """A whole take, with a pose for each of the shot's frames."""
        timeline, shot = self._timeline, self._timeline.shot
        frames = np.linspace(
            timeline.index(shot.frames[0]), timeline.index(shot.frames[1]), len(motion)
        )
        holds = [_Hold(own, *map(timeline.index, span)) for own, span in _placed(shot)]
        laid = self._laid(motion, frames, holds)
        if not shot.loop:
            return laid
        closed, upper = laid.rotations[-1:].copy(), joints_of(["upper_body"])
        closed[:, upper] = laid.rotations[0, upper]
        seam = Correction(np.array([len(laid) - 1]), min(round(shot.fps), len(laid) - 1))
        return replace(laid, rotations=seam.turned(laid.rotations, closed))

    def acted(self) -> list[Acted]:
        """What was cast for the layers."""
        return [
            Acted(attempt, beat.frames, beat)
            for beat, made in self._layers.items()
            for attempt in (made[1].attempts if made else ())
        ]

    def _laid(self, motion: Motion, frames: FloatArray, holds: Sequence[_Hold]) -> Motion:
        timeline, shot = self._timeline, self._timeline.shot
        beats = [*self._under, *sorted(shot.layers, key=lambda beat: beat.frames)]
        spans = ((beat, *timeline.covering(beat.frames)) for beat in beats)
        near = [beat for beat, a, b in spans if a <= frames[-1] and frames[0] < b + FARTHEST]
        layers = [made[0] for made in map(self._layer, near) if made]
        indices = (frames + 1) * shot.fps / FPS - 1
        if layers or shot.looks:
            free = _freedom(shot, motion, frames, holds)
            # A nod is added to a look. What the head does in the course of anything else is not.
            nods = [layer for layer in layers if layer.regions == {"head"}]
            for layer in (layer for layer in layers if layer not in nods):
                motion = layer.over(motion, frames, free)
            motion = self._gaze.over(motion, frames, dict(_wanted(shot, indices)), free)
            for layer in nods:
                motion = layer.over(motion, frames, free)
        return shot.lock.over(motion, shot.lock.motion.sample(indices)) if shot.lock else motion

    def _layer(self, beat: Beat) -> tuple[Layer, Planner] | None:
        if beat not in self._layers:
            shot, (start, stop) = self._timeline.shot, self._timeline.covering(beat.frames)
            made = self._cast(beat, start, stop)
            laps = made and shot.loop and beat.frames == shot.frames
            if made and laps and all(attempt.performance.loops for attempt in made[1].attempts):
                made = self._cast(beat, start - _RUN_IN, stop)
            self._layers[beat] = made
        return self._layers[beat]

    def _cast(self, beat: Beat, start: int, stop: int) -> tuple[Layer, Planner] | None:
        if (planner := self._understudy(beat.parts)) is None:
            return None
        shot, parts = self._timeline.shot, "".join(beat.parts).encode()
        rng = np.random.default_rng([shot.seed, start % 2**32, *parts])
        past = planner.opening(smpl.standing(shot.character, 2), beat.text, True, rng)
        plan = partial(_act, planner, beat, range(start, stop), rng)
        layer = Layer(plan, past, beat.parts, start, stop)
        layer.acted(start, start + 1)
        for attempt in planner.attempts:
            # Wherever its actor kept an arm that had no part in it, this one's goes on swinging.
            layer.regions -= set(ARMS) - attempt.regions
        return layer, planner


def _act(
    planner: Planner, beat: Beat, frames: range, rng: np.random.Generator, past: Motion, now: int
) -> Motion:
    """An understudy's next plan. Its own clock starts with the beat.

    It is cast for the beat's length, and then goes on while the layer fades out.
    """
    begun, span = now - frames.start, ActionSpan(beat.text, len(frames), Notes.on(beat))
    if begun:
        # A beat that ended within the first plan would be cast a second time.
        span = span._replace(frames=FARTHEST) if len(frames) > TURN else ActionSpan(None, FARTHEST)
    return planner.plan(past, Directions([span], now=begun), rng)


def _placed(shot: Shot) -> Iterator[tuple[frozenset[str] | set[str], tuple[int, int]]]:
    """The regions that a shot places by other means, each with the shot's frames."""
    first, last = shot.frames
    if shot.history is not None and not shot.loop:
        yield _UPPER, (first - 1, first - 1)
    if shot.future is not None:
        yield _UPPER, (last, last)
    for key in shot.keys:
        posed = {name for name in _UPPER if any(smpl.NAMES[j] in key.parts for j in REGIONS[name])}
        yield posed.union(*(_PLACING.get(pin, ()) for pin in key.pins)), (key.frame, key.frame)
    yield from ((_PLACING.get(t.joint, set()), (t.frame, t.frame)) for t in shot.targets)
    yield from ((_PLACING.get(path.joint, set()), path.frames) for path in shot.paths)


def _freedom(shot: Shot, motion: Motion, frames: FloatArray, holds: Sequence[_Hold]) -> Freedom:
    free = {}
    for region in _UPPER:
        spans = [(hold.first, hold.last) for hold in holds if region in hold.regions]
        is_locked = shot.lock is not None and region in shot.lock.regions
        free[region] = smoothstep(_outside(spans, frames) / _EASE) * (not is_locked)
    floor = measured(ground_of(shot.props), motion).floor
    lowest = motion.positions[:, smpl.WRISTS, 2].min(axis=1) - floor
    off_hands = ramp(lowest / smpl.size(motion.skeleton), _ON_HANDS, _OFF_HANDS)
    free["spine"] *= off_hands
    for arm in ARMS:
        # A body that is face down over its hands needs them, as it does to get up from a fall.
        free[arm] *= 1 - (1 - off_hands) * ramp(
            motion.world_rotations[:, smpl.SPINE3, 2, 1], *_PRONE
        )
    return free


def _outside(spans: Sequence[tuple[float, float]], frames: FloatArray) -> FloatArray:
    """How far each frame is from the nearest of some inclusive ranges."""
    firsts, lasts = np.array([(-np.inf, -np.inf), *sorted(spans), (np.inf, np.inf)]).T
    begun = np.searchsorted(firsts, frames, side="right")
    since = frames - np.maximum.accumulate(lasts)[begun - 1]
    return np.asarray(np.minimum(since, firsts[begun] - frames).clip(0))


def _wanted(shot: Shot, indices: FloatArray) -> Iterator[tuple[str, tuple[FloatArray, FloatArray]]]:
    """Each part that turns on these of the shot's poses, with its points and how far it turns."""
    frames, ease = shot.frames[0] + indices, EASE_SECONDS * shot.fps
    for part, looks in by_part(shot.looks).items():
        firsts, lasts = np.array([look.frames for look in looks], dtype=float).T
        # From one look to another that follows soon, it turns directly.
        ends = np.where(firsts[1:] - lasts[:-1] < 2 * ease, firsts[1:], lasts[:-1])
        spans = list(zip(firsts, [*ends, lasts[-1]], strict=True))
        if (weight := 1 - smoothstep(_outside(spans, frames) / ease)).any():
            changes = np.maximum(firsts[1:] - ease, lasts[:-1] + 0.5)
            yield part, (_points(looks, np.searchsorted(changes, frames), frames), weight)


def _points(looks: Sequence[Look], chosen: IntArray, frames: FloatArray) -> FloatArray:
    return np.concatenate([looks[index].at(frames[chosen == index]) for index in np.unique(chosen)])
