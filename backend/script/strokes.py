"""The strokes of a performance, which a count counts: its claps, jumps, nods or steps."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, runs
from ...rigs.contacts import lowest_point, stance_mask
from ...rigs.motion import Motion
from .repertoire import Performance

# In metres and frames: soles this high for this long are in flight.
_ALOFT, _FLIGHT_FRAMES = 0.035, 3
# Footfalls fewer frames apart than this are one landing.
_TOGETHER = 5
# In frames: the shortest stroke, and the longest of those within something that happens once.
_SHORTEST, _LONGEST_INNER = 5, 26
# A stroke swings by at least this share of the largest.
_CLEAR = 0.35
# The body is at rest within this share of its largest departure from an end pose.
_STILL = 0.2
# A nod moves a point this far in front of the face, in metres, as much as a clap moves a hand.
_GAZE = 0.5
# In metres: the least swing of a rhythm, hands that meet, feet that stay, and a raised hand's way.
_SLIGHT, _MEETING, _PLANTED, _RAISED = 0.02, 0.14, 0.15, 0.3
# A hand is out beyond this share of its farthest.
_OUT = 0.8
# Columns of `_points`: the hands, and the head's height with the feet.
_HANDS, _STANCE = slice(3, 9), [2, *range(9, 15)]


@dataclass(frozen=True)
class Strokes:
    """Frames are the performance's own.

    Attributes:
        peaks: The frame on which each stroke is farthest out. A loop's go on from pass to pass.
        moves: The frames between which the body is not at rest.
        evenness: From 0 to 1: how alike the strokes are, so that they are counted without doubt.
    """

    moves: tuple[int, int]
    peaks: tuple[int, ...]
    evenness: float = 1.0


def strokes_in(rehearsed: Motion, own: Performance) -> Strokes:
    """Args:
    rehearsed: The performance from its frame 0, to its end or through several passes.
    """
    points = _points(rehearsed)
    if own.parts == ("head",):
        points[:, _HANDS] = points[0, _HANDS]
    opening, closing = (np.linalg.norm(points - points[end], axis=1) for end in (0, -1))
    begins = int(np.argmax(opening >= _STILL * opening.max()))
    moves = begins, len(points) - int(np.argmax(closing[::-1] >= _STILL * closing.max()))
    if own.kind == "travel":
        return Strokes(moves, _footfalls(rehearsed))
    if flights := flights_in(rehearsed, own):
        return Strokes(moves, tuple((start + stop) // 2 for start, stop in flights))
    if own.kind == "repeat":
        return Strokes(moves, *_rhythm(points, own.steady, own.period + 2, 1))
    peaks, evenness = _inner(points, np.flatnonzero(opening >= _OUT * opening.max()))
    if len(peaks) > 2:
        return Strokes(moves, peaks, evenness * np.diff(peaks).min() / np.diff(peaks).max())
    sways = len(_peaks(np.append(opening, 0), _STILL / 2 * opening.max()))
    evenness = (1 - opening[-1] / opening.max()) / max(sways, len(peaks))
    return Strokes(moves, (int(opening.argmax()),), evenness)


def flights_in(rehearsed: Motion, own: Performance) -> list[tuple[int, int]]:
    """The take-offs and landings of something that happens once, from the feet to the feet."""
    if own.loops or not own.start == own.end == "standing":
        return []
    return [(a, b) for a, b in runs(lowest_point(rehearsed) > _ALOFT) if b - a >= _FLIGHT_FRAMES]


def _inner(points: FloatArray, out: IntArray) -> tuple[tuple[int, ...], float]:
    """A hand knocks or waves on the frames on which it is out, and a head nods all along."""
    by_hand = np.ptp(points[:, _HANDS], axis=0).max() > _RAISED
    start, stop = (int(out[0]), int(out[-1]) + 1) if by_hand else (0, len(points))
    if stop - start <= _LONGEST_INNER or np.ptp(points[out][:, _STANCE], axis=0).max() > _PLANTED:
        return (), 0.0
    peaks, evenness = _rhythm(points[start:stop], 0, _LONGEST_INNER, 2)
    return tuple(start + peak for peak in peaks), evenness


def _points(motion: Motion) -> FloatArray:
    """The head, the gaze, the hands and the feet, seen from the spot under the pelvis."""
    gaze = motion.positions[:, smpl.HEAD] - _GAZE * motion.world_rotations[:, smpl.HEAD, :, 1]
    ends = motion.positions[:, [smpl.HEAD, *smpl.HANDS, *smpl.ANKLES]]
    around = np.concatenate([ends, gaze[:, None]], axis=1) - motion.root[:, None] * [1, 1, 0]
    return rot.rotate(rot.about("Z", -motion.headings)[:, None], around).reshape(len(motion), -1)


def _footfalls(motion: Motion) -> tuple[int, ...]:
    lands = sorted(start for foot in stance_mask(motion).T for start, _ in runs(foot) if start)
    return tuple(b for a, b in zip([-_TOGETHER, *lands], lands, strict=False) if b - a >= _TOGETHER)


def _rhythm(
    points: FloatArray, start: int, longest: int, order: int
) -> tuple[tuple[int, ...], float]:
    """The peaks of the rhythm that holds from ``start``, on the side away from rest.

    Args:
        longest: The most frames that a stroke may take.
        order: Of the differences in which it is sought. A higher one finds a quicker rhythm.

    Returns:
        Those, with any before ``start`` that are in the same pose, and their evenness.
    """
    steps = np.diff(points[start:], order, axis=0)
    lags = range(1, min(longest, len(steps) - 1) + 1)
    alike = np.array([0, *(np.sum(steps[:-lag] * steps[lag:]) for lag in lags), 0])
    alike[: max(np.argmax(alike < 0), _SHORTEST)] = 0
    if not alike.max() > 0:
        return (), 0.0
    period = _peaks(alike.clip(min=0), alike.max() / 2)[0]
    padded = np.pad(points, ((period // 2, (period - 1) // 2), (0, 0)), mode="edge")
    swung = points - sliding_window_view(padded, period, axis=0).mean(axis=-1)
    axis = np.linalg.svd(swung[start:], full_matrices=False)[2][0]
    gap = np.linalg.norm(points[:, 3:6] - points[:, 6:9], axis=1)
    rest = _points(smpl.standing())
    away = -gap if gap[start:].min() < _MEETING else np.linalg.norm(points - rest, axis=1)
    axis *= np.sign(np.cov(swung[start:] @ axis, away[start:])[0, 1])
    signal = swung @ axis
    if (swing := np.ptp(signal[start:])) < _SLIGHT:
        return (), 0.0
    peaks = _peaks(signal, _CLEAR * swing)
    usual = np.median(points[[peak for peak in peaks if peak >= start] or [start]], axis=0)
    near = np.linalg.norm(points - usual, axis=1) < max(swing, 1.5 * _MEETING)
    near &= (points - usual) @ axis > -swing / 2
    slight, clear, plain = (
        [peak for peak in _peaks(signal, share * swing) if peak >= start or near[peak]]
        for share in (_CLEAR / 3, _CLEAR, 1.5 * _CLEAR)
    )
    return tuple(clear), len(plain) / max(len(slight), 1)


def _peaks(signal: FloatArray, prominence: float) -> list[int]:
    """The maxima from which the signal falls by so much before it rises by as much again."""
    peaks: list[int] = []
    best, seeking = 0, 1
    for frame, value in enumerate(signal):
        if seeking * (value - signal[best]) > 0:
            best = frame
        elif seeking * (signal[best] - value) >= prominence:
            if seeking > 0 and signal[best] > 0:
                peaks.append(best)
            best, seeking = frame, -seeking
    return peaks
