"""Timing that no body could keep, found from the shot alone, before anything is generated."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import shown
from .report import Span
from .shot import Shot

# For the default character, in m/s and m/s^2: a fast run, and how hard it can speed up or stop.
_FASTEST, _HARDEST = 6.0, 6.0
# A jog, and the seconds that setting off and stopping add.
_EASY, _SETTING_OFF = 2.0, 1.0
# How far over the ground the pelvis can be from each joint, in metres.
_SLACK = {"pelvis": 0.0, "head": 0.5, "wrist": 0.9, "foot": 0.8}
# How long before its beat a brief action may start to wind up.
WIND_UP_SECONDS = 0.8


def timing_warnings(shot: Shot) -> tuple[Span, ...]:
    """Name each stretch that asks the character to travel too fast, with the speed it needs.

    This is about the shot's own character. For the others, ask of each of `Shot.solos`.
    """
    if shot.motion is not None:
        return ()
    size, spans = smpl.size(shot.character), []
    keyed = {key.frame for key in shot.keys if key.is_whole}
    places = sorted(_places(shot), key=lambda place: place[0])
    for (first, start, slack, a), (last, end, reach, b) in pairwise(places):
        distance = float(np.linalg.norm((end - start)[:2])) - (slack + reach) * size
        seconds = (last - first) / shot.fps
        fastest = _FASTEST * size**0.5
        if first < shot.frames[0] and (shot.history is None or len(shot.history) == 1):
            fastest = min(fastest, 0.5 + _HARDEST * seconds / 2)
        # Nothing is generated between a pose and a key on the next frame.
        if seconds and not (last == first + 1 and last in keyed) and distance > fastest * seconds:
            time = f"{last - first} frames" if last > first + 1 else "one frame"
            text = (
                f"From {a} to {b} is {distance:.1f} m in {time}, which needs "
                f"{distance / seconds:.1f} m/s. The character manages about {fastest:.1f} m/s. "
                "Allow more frames, or bring them closer."
            )
            frames = max(first, shot.frames[0]), min(last, shot.frames[1])
            spans.append(Span(frames, "timing", text, lacks=_lacks(shot, distance, last - first)))
    ranges = [(each.frames, each.speed, "A velocity") for each in shot.velocities]
    for path in shot.paths:
        if path.joint == "pelvis" and path.frames[1] > path.frames[0]:
            steps = np.nan_to_num(np.diff(np.array(path.positions, float)[:, :2], axis=0))
            speed = np.linalg.norm(steps, axis=-1).sum() * shot.fps / np.ptp(path.frames)
            ranges.append((path.frames, float(speed), f"The path {shown(path.label)}"))
    for frames, speed, what in ranges:
        if speed > (fastest := _FASTEST * size**0.5):
            text = f"{what} needs {speed:.1f} m/s. The character manages about {fastest:.1f} m/s."
            spans.append(Span(frames, "timing", text))
    return tuple(sorted(spans, key=lambda span: span.frames))


def brief_beats(shot: Shot, least_seconds: Mapping[str, float]) -> tuple[Span, ...]:
    """Name each beat that is too short to show its action, with the frames that it needs.

    Args:
        least_seconds: By the beats' texts, as their glosses give it.
    """
    spans = []
    # A loop is cut from a longer performance, and keys may pose the action themselves.
    for beat in () if shot.loop or shot.keys else shot.beats:
        (first, last), seconds = beat.frames, least_seconds.get(beat.text, 0) / beat.speed
        early = min(first - shot.frames[0], WIND_UP_SECONDS * shot.fps)
        if last - first + 1 < (needed := math.ceil(seconds * shot.fps - early)):
            text = (
                f"The beat {shown(beat.text)} is too short to show its action, even in a hurry. "
                f"Give it at least {needed} frames."
            )
            spans.append(Span(beat.frames, "timing", text, lacks=needed - (last - first + 1)))
    return tuple(spans)


def _lacks(shot: Shot, distance: float, frames: int) -> int:
    """How many more frames would let the character cover the distance at ease, from a stand."""
    seconds = distance / (_EASY * smpl.size(shot.character) ** 0.5) + _SETTING_OFF
    return max(math.ceil(seconds * shot.fps) - frames, 1)


def _places(shot: Shot) -> Iterator[tuple[int, FloatArray, float, str]]:
    """Each frame on which the shot says where to be: with the place, its slack and its name."""
    first, last = shot.frames
    if shot.history is not None:
        yield first - 1, shot.history.root[-1], 0.0, "the start"
    elif not any(key.frame == first and key.is_whole for key in shot.keys):
        yield first - 1, np.zeros(3), 0.0, "the start"
    for key in shot.keys:
        if "root" in key.parts:
            yield key.frame, key.pose.root[0], 0.0, f"the key on frame {key.frame}"
    placed = (target for target in shot.targets if not target.is_anchored)
    named = [(t.joint, t.frame, t.position, f"the target {shown(t.label)}") for t in placed]
    for path in shot.paths:
        named.append(
            (path.joint, path.frames[0], path.positions[0], f"the path {shown(path.label)}")
        )
        if path.joint == "pelvis":
            # The way along it is measured by its own length, so nothing is measured up to its end.
            yield path.frames[1], np.full(3, np.nan), 0.0, ""
        named.append((path.joint, path.frames[1], path.positions[-1], named[-1][3]))
    for joint, frame, position, name in named:
        if None not in position[:2]:
            yield frame, np.array(position, float), _SLACK[joint.split("_")[-1]], name
    if shot.future is not None:
        yield last + 1, shot.future.root[0], 0.0, "the motion that follows"
