"""A shot with keys, filled gap by gap from its first frame to its last."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ...bridge.report import GapResult, TaskResult
from ...bridge.shot import Shot
from ...bridge.take import Chunk
from ...rigs.arrays import runs
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..inbetween import loops
from ..inbetween.beats import shared_out
from ..inbetween.holds import settled
from ..inbetween.overlay import overlay
from ..inbetween.smoothing import smooth_seams
from ..inbetween.strip import Strip
from ..script.attempts import Acted
from ..script.timeline import on_paths
from .cycles import cut_cycle
from .finish import Draft
from .gaps import Filler
from .rides import with_stops

_T = TypeVar("_T")


def fill_shot(shot: Shot, filler: Filler, share: float = 1.0) -> Generator[Chunk, None, Draft]:
    """Yield chunks whose progress runs up to ``share``, and return the whole."""
    if shot.loop and (cycle := cut_cycle(shot, filler.models)):
        yield Chunk(cycle.motion.resampled(FPS), shot.seconds(shot.frames[0]), share)
        return cycle
    begun, closed = 0.0, shot
    if shot.loop:
        draft = None
        if loops.needs_draft(shot):
            begun = share / 2
            draft = (yield from _pass(replace(shot, loop=False), filler, 0, begun)).motion
        closed = loops.closed(shot, draft)
    return replace((yield from _pass(closed, filler, begun, share)), shot=shot)


def _pass(shot: Shot, filler: Filler, begun: float, ended: float) -> Generator[Chunk, None, Draft]:
    def shown(pieces: Generator[Motion, None, _T], frame: float) -> Generator[Chunk, None, _T]:
        """Pieces at 30 fps that follow a frame, as chunks."""
        while True:
            try:
                piece = next(pieces)
            except StopIteration as end:
                return end.value
            start, frame = shot.seconds(frame) + 1 / FPS, frame + len(piece) * shot.fps / FPS
            done = min((frame - shot.frames[0] + 1) / shot.frame_count, 1)
            yield Chunk(piece, start, begun + (ended - begun) * done)

    strip, done = Strip(with_stops(shot)), shot.frames[0] - 1
    kind_of = partial(filler.kind_of, shot)
    beats = shared_out(shot, strip, kind_of, filler.is_posed)
    asked = replace(shot, beats=beats, keys=tuple(key for key in shot.keys if not key.is_whole))
    unknown, gaps = runs(~strip.known), []
    tasks: list[TaskResult] = []
    acted: list[Acted] = []
    for first, stop in unknown:
        start, end = first - 1 + strip.first_frame, stop - 1 + strip.first_frame
        yield from shown(_kept(strip, done, start), done)
        if stop == len(strip.known):
            part = yield from shown(filler.go_on(asked, strip.before(first), start), start)
        else:
            part = yield from shown(filler.fill(asked, strip.gap(first, stop), start), start)
        strip.write(first, part.motion[: stop - first])
        if shot.loop and len(unknown) == 1 and part.engine != "hold":
            # The only gap leads into its own start, which was not known the first time.
            gap = replace(strip.gap(first, stop), before=strip.before(first)[-1:])
            strip.write(first, settled(gap, smooth_seams(gap, part.motion))[:-1])
        texts = [b.text for b in beats if part.acted and b.frames[0] <= end and start < b.frames[1]]
        once = tuple(text for text in texts if kind_of(text) in ("once", "change"))
        gaps.append(GapResult((start + 1, end), part.engine, once))
        tasks += part.tasks
        acted += part.acted
        done = end + 1
    yield from shown(_kept(strip, done, shot.frames[1]), done)

    motion = strip.frames(*shot.frames)
    if shot.paths:
        motion = on_paths(shot, motion)
        for key in shot.keys:
            if key.is_whole:
                index = key.frame - shot.frames[0]
                motion.root[index], motion.rotations[index] = key.pose.root, key.pose.rotations
    return Draft(
        shot, overlay(motion[:], shot.keys, shot.frames[0]), tasks=tasks, gaps=gaps, acted=acted
    )


def _kept(strip: Strip, after: int, last: int) -> Generator[Motion, None, None]:
    """A preview of known frames."""
    stride = strip.motion.fps / FPS
    at = np.arange(after + stride, last + stride / 2, stride)
    if len(at):
        yield replace(strip.motion.sample(at - strip.first_frame), fps=FPS)
