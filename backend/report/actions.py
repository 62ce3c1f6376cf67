"""Whether each beat's action happened, by what the planner knows of the performance it cast."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...bridge.parts import regions
from ...bridge.report import Span
from ...bridge.shot import Beat, Shot
from ...rigs import smpl
from ...rigs.errors import shown
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..footing.warp import measured
from ..scene.ground import ground_of
from ..scene.riding import as_if_still
from ..script.attempts import Acted, Attempt
from ..script.grammar import asks_to_climb
from . import causes

# In seconds: less of a beat than this, between two keys, shows the keys and not the action.
_SHORTEST_PART = 0.8
# A gait must keep up this share of its pace, once it has had so many seconds to set off.
_LEAST_PACE, _SETTING_OFF = 0.2, 0.5
# In metres: keys decide a gait's pace, and it need only get this far from where it began.
_ANYWHERE = 0.25
_CLIMBS, _A_STEP = ("walk", "jog", "run", "jump forward"), 0.08
_UNHEEDED = {
    "count": "The count was not used: {} is not done a number of times. Give each time a beat.",
    "size": "The size was not used: the floor, a seat or a target decides how far {} goes.",
}


def spans(shot: Shot, motion: Motion, acted: Iterable[Acted]) -> Iterator[Span]:
    """A warning for each beat whose action is not in ``motion``, which is at the shot's rate."""
    beats = sorted((b for b in shot.beats if not b.is_layer), key=lambda beat: beat.frames)
    parts = defaultdict(list)
    ends = [beat.frames[1] for beat in beats]
    for each in acted:
        if each.layer:
            parts[each.layer].append(each)
            continue
        # Rounding to the shot's frames may move a start by one.
        at = min(each.frames[0] + 1, each.frames[1])
        for beat in beats[bisect_left(ends, at) :][:1]:
            if beat.frames[0] <= at and not beat.task:
                parts[beat].append(each)
    for beat, own in parts.items():
        if span := _judged(shot, motion, beat, own):
            yield span
        for note in own[0].attempt.unheeded:
            action = shown(own[0].attempt.performance.action)
            yield Span(beat.frames, "note", _UNHEEDED[note].format(action))


def _judged(shot: Shot, motion: Motion, beat: Beat, parts: Sequence[Acted]) -> Span | None:
    (first, last), action = beat.frames, shown(parts[0].attempt.performance.action)
    if any(first < key.frame < last for key in shot.keys if key.is_whole):
        parts = [each for each in parts if np.ptp(each.frames) >= _SHORTEST_PART * shot.fps]
    if not parts:
        return None
    if needed := math.ceil(min(each.attempt.needed for each in parts) * shot.fps / FPS):
        text = (
            f"The beat ends before {action} has been acted, even in a hurry. From the pose that "
            f"it starts in, it needs at least {needed} frames."
        )
        return Span(beat.frames, "timing", text, lacks=max(needed - (last - first + 1), 1))
    if _is_level(shot, motion, beat, parts[0].attempt):
        text = (
            "The character goes neither up nor down here, since it meets no stairs or drop. Put "
            "them in the set, and a target at their far end."
        )
        return Span(beat.frames, "note", text)
    if parts[0].attempt.performance.kind == "travel":
        cause = None if beat.is_layer else _stalled(shot, motion, beat, parts[0].attempt)
    elif any(_is_shown(shot, motion, each, beat.size) for each in parts):
        cause = None
    else:
        cause = (
            _lacking(shot, beat, parts[0].attempt)
            or f"Give the beat more frames, {causes.ANOTHER_SEED}"
        )
    if cause is None:
        return None
    return Span(beat.frames, "missed", f"The character does not act {action} here. {cause}")


def _is_level(shot: Shot, motion: Motion, beat: Beat, attempt: Attempt) -> bool:
    """Whether a beat that asks for a climb, which is acted as a gait, stays on one level."""
    if attempt.performance.action not in _CLIMBS or not asks_to_climb(beat.text):
        return False
    first, last = np.subtract(beat.frames, shot.frames[0])
    heights = ground_of(shot.props).under(motion.root[first : last + 1], 0).height
    return bool(np.ptp(heights) < _A_STEP * smpl.size(shot.character))


def _lacking(shot: Shot, beat: Beat, attempt: Attempt) -> str | None:
    """Why no take could show the action, if it needs parts that it has not been given."""
    needed, own = attempt.regions, regions(beat.parts)
    if shot.lock and needed & shot.lock.regions:
        return "It needs parts that are locked."
    if needed - own:
        return "It needs more of the body than the beat's parts."
    others = (b for b in shot.layers if b != beat and regions(b.parts) & needed)
    if any(b.frames[0] <= beat.frames[1] and beat.frames[0] <= b.frames[1] for b in others):
        return "Another beat has the parts that it needs."
    return None


def _is_shown(shot: Shot, motion: Motion, acted: Acted, size: float) -> bool:
    first, last = np.subtract(acted.frames, shot.frames[0])
    signs = acted.attempt.signs
    own = as_if_still(shot.props, motion[first : last + 1], shot.seconds(acted.frames[0]))
    return signs is None or signs().are_in(measured(ground_of(shot.props), own).undone(own), size)


def _stalled(shot: Shot, motion: Motion, beat: Beat, attempt: Attempt) -> str | None:
    """Why a gait went nowhere, if it did and no target, path or velocity set its pace."""
    (first, last), size = beat.frames, smpl.size(shot.character)
    ranges = [path.frames for path in shot.paths] + [each.frames for each in shot.velocities]
    led = any(start <= last and first <= end for start, end in ranges)
    seconds = (last - first) / shot.fps - _SETTING_OFF - (attempt.cue.start - attempt.start) / FPS
    if led or beat.count or seconds <= 0 or any(target.frame >= first for target in shot.targets):
        return None
    own = motion[first - shot.frames[0] : last - shot.frames[0] + 1]
    ground = own.root[:, :2] / size
    if shot.future or any(key.frame >= first for key in shot.keys):
        still = np.linalg.norm(ground - ground[0], axis=1).max() < _ANYWHERE
        advice = "Move one of them, or add a target between them."
        return f"The poses on either side of it are in the same place. {advice}" if still else None
    pace = max(math.hypot(*attempt.performance.velocity), 1e-3) * beat.speed * beat.size
    speeds = np.linalg.norm(np.diff(ground, axis=0), axis=1) * shot.fps / pace
    halted = speeds[-math.ceil(_SETTING_OFF * shot.fps) :].mean() < 2 * _LEAST_PACE
    if halted and (cause := causes.hemmed_in(shot, own)):
        return cause
    slow = speeds.sum() / shot.fps < _LEAST_PACE * seconds
    return f"Give the beat more room, {causes.ANOTHER_SEED}" if slow else None
