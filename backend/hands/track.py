"""A take's hand track, from its shot and from what its body did."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...bridge.grasp import CLOSING, distance_in_hand, grasp
from ...bridge.hand_shapes import HandShape
from ...bridge.report import Hold
from ...bridge.shot import Shot
from ...bridge.take import PropMotion
from ...rigs import hands, smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.motion import Motion
from ..script.attempts import Acted
from .choosing import OPEN_SECONDS, chosen_shapes
from .model import HandModel, load_model

# Of the life of a hand at rest, one that has a shape keeps this share.
_TENSE_SWAY = 0.25
# A shape that lasts less than a second is made and left sooner, by this factor at the most.
_HASTIEST = 0.4


@dataclass(frozen=True, eq=False)
class _Span:
    """One hand's angles on inclusive frames.

    Attributes:
        haste: A factor on the time that it takes to get there and away.
    """

    hand: int
    frames: tuple[int, int]
    angles: FloatArray
    sway: float
    haste: float = 1.0


def hand_track(
    shot: Shot,
    motion: Motion,
    acted: Sequence[Acted],
    holds: Sequence[Hold],
    props: Mapping[str, PropMotion],
) -> FloatArray | None:
    """None for given motion or keys of which nothing more is asked: their fingers stay."""
    is_given = shot.motion is not None or shot.keys or shot.lock
    if is_given and not (shot.beats or shot.looks or shot.hands or holds):
        return None
    model, frames = load_model(), shot.frames[0] + np.arange(len(motion), dtype=float)
    spans = [
        *_named(model, chosen_shapes(shot, motion, acted), shot.fps),
        *(span for hold in holds for span in _held(model, shot, motion, hold, props)),
        *_named(model, shot.hands, shot.fps),
    ]
    track = np.tile(model.shapes["relaxed"], (len(motion), len(hands.SIDES), 1, 1))
    sway = np.ones_like(track)
    for span in spans:
        _blend_in(model, span, track[:, span.hand], sway[:, span.hand], frames, shot.fps)
    track += sway * _life(model, len(motion), shot)
    if shot.loop:
        fade = smoothstep((frames - frames[-1]) / min(shot.fps / 2, max(len(frames) - 1, 1)) + 1)
        track += fade[:, None, None, None] * (track[0] - track[-1])
    return track


def _named(model: HandModel, shapes: Iterable[HandShape], fps: float) -> Iterator[_Span]:
    for each in shapes:
        haste = float(np.clip((each.frames[1] - each.frames[0]) / fps, _HASTIEST, 1))
        sway = 1 if each.shape == "relaxed" else _TENSE_SWAY
        for hand, side in enumerate(hands.SIDES):
            if each.hand in (side, "both"):
                yield _Span(hand, each.frames, model.shapes[each.shape], sway, haste)


def _held(
    model: HandModel, shot: Shot, motion: Motion, hold: Hold, props: Mapping[str, PropMotion]
) -> Iterator[_Span]:
    """The hand comes open, closes on the prop once it is there, and opens to let go."""
    joint, (first, last) = smpl.NAMES.index(hold.joint), hold.frames
    hand, at = smpl.WRISTS.index(joint), (first + last) // 2 - shot.frames[0]
    prop, poses = next(each for each in shot.props if each.name == hold.prop), props[hold.prop]
    axes = smpl.size(motion.skeleton) * hands.MIRRORS[hand]
    distance = distance_in_hand(prop, poses, motion, at, joint, axes)
    opened, closed = grasp(distance, model.shapes["open"], model.shapes["fist"])
    brief, change = round(OPEN_SECONDS * shot.fps), round(CLOSING * shot.fps)
    yield _Span(hand, (first - brief, last + brief), opened, 0)
    is_held_before, is_held_after = first <= shot.frames[0], last >= shot.frames[1]
    on = first + change * (not is_held_before), last - change * (not is_held_after)
    yield _Span(hand, (on[0], max(on)), closed, 0, _HASTIEST)


def _blend_in(
    model: HandModel,
    span: _Span,
    track: FloatArray,
    sway: FloatArray,
    frames: FloatArray,
    fps: float,
) -> None:
    """Change one hand's track in place. It has the shape on all of the span's frames."""
    (first, last), reach = span.frames, 2 * model.seconds.max() * fps
    near = slice(*np.searchsorted(frames, (first - reach, last + reach)))
    if near.start == near.stop:
        return
    closes = int(span.angles[1:, 1:].sum() > track[near.start, 1:, 1:].sum())
    weights = np.ones_like(track[near])
    for way, edge, kind in ((1, first, closes), (-1, last, 1 - closes)):
        lags, seconds = way * model.lags[kind], model.seconds[kind]
        early = (lags + seconds / 2).max() - lags
        times = way * (frames[near, None, None] - edge) / (fps * span.haste)
        weights *= smoothstep((times + early) / seconds + 0.5)
    track[near] += weights * (span.angles - track[near])
    sway[near] += weights * (span.sway - sway[near])


def _life(model: HandModel, count: int, shot: Shot) -> FloatArray:
    """Smoothed noise, whose autocorrelation falls to 1/e in twice the filter's width."""
    width = model.sway_seconds * shot.fps / 2
    margin = round(4 * width) + 1
    shape = (count + 2 * margin, len(hands.SIDES), len(model.sways))
    noise = gaussian_filter1d(np.random.default_rng(shot.seed).normal(size=shape), width, axis=0)
    return np.tensordot(noise[margin:-margin] * np.sqrt(2 * np.sqrt(np.pi) * width), model.sways, 1)
