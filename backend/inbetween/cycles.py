"""A loop of one action, cut from a longer performance where it comes nearest to repeating."""

import math
from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from .gap import Gap
from .landing import above_floor, eased_onto
from .loops import lap_end, next_lap
from .smoothing import smooth_seams

# A lap is played between these tempos, and a factor of e in tempo counts as so many metres.
_SLOWEST, _FASTEST, _TEMPO_COST = 0.65, 1.6, 0.12
# Frames at 30 fps: those that an action gets to begin in, and the most over which a miss is eased.
_RUN_IN, _SEAM_WIDTH, _KEY_WIDTH = 150, 24, 8
# Poses are compared with where they lead in so many seconds. In metres, the worst seam.
_AHEAD, _WORST_SEAM = 0.1, 0.15
_LONGEST_SECONDS = 20


def performance_for(shot: Shot) -> Shot | None:
    """The shot to cut a loop from, if its one beat is all that it asks, after any first key."""
    first, last = shot.frames
    keyed = [key.frame for key in shot.keys if key.is_whole]
    led = shot.targets or shot.paths or shot.velocities or any(p.avoid for p in shot.props)
    continues = not keyed and shot.history is not None and len(shot.history) > 1
    if led or continues or len(shot.beats) != 1 or keyed not in ([], [first]):
        return None
    beat, seconds = shot.beats[0], (last - first) / shot.fps
    if beat.task or beat.frames[0] > first + 1 or beat.frames[1] < last - 1:
        return None
    if not 4 / FPS <= seconds <= _LONGEST_SECONDS or shot.frame_count < 5:
        return None
    frames = (1, _RUN_IN + math.ceil(_FASTEST * seconds * FPS))
    beats = (replace(beat, frames=frames),)
    return Shot(frames, FPS, shot.seed, physics="off", beats=beats, character=shot.character)


def cut(shot: Shot, performed: Motion, since: int, moment: int | None) -> Motion | None:
    """The loop's frames, or None if no stretch of the performance comes near to closing.

    Args:
        performed: The motion of `performance_for`.
        since: The first of its frames that may be used.
        moment: One that must be.
    """
    key = next((key.pose for key in shot.keys if key.is_whole), None)
    window = _best_window(performed, (shot.frame_count - 1) * FPS / shot.fps, since, moment, key)
    if window is None:
        return None
    lap = replace(performed.sample(np.linspace(*window, shot.frame_count)), fps=shot.fps)
    place = key or (shot.history or smpl.standing(shot.character))[-1:]
    lap = lap.moved(turn=float(place.headings[0] - (lap.headings[0] if key else 0)))
    floor = Gap(place, place, shot.frame_count).ground()
    lap = lap.moved([*(place.root[0] - lap.root[0])[:2], floor])

    last, frames = len(lap) - 1, shot.fps / FPS
    width = min(round(_SEAM_WIDTH * frames), last)
    lap = eased_onto(lap, np.array([last]), lap_end(lap[:1], lap), max(width, 1))
    if key:
        ends, width = concatenate([key, lap_end(key, lap)]), round(_KEY_WIDTH * frames)
        lap = eased_onto(lap, np.array([0, last]), ends, int(np.clip(width, 1, last // 2)))
    gap = Gap(lap[:1], lap[-1:], last, next_lap(lap, lap[-1:])[1:3])
    return concatenate([lap[:1], above_floor(gap, smooth_seams(gap, lap[1:]))])


def _best_window(
    performed: Motion, frames: float, since: int, moment: int | None, key: Motion | None
) -> tuple[int, int] | None:
    poses = _shapes(performed)
    states = np.hstack([poses, poses + _AHEAD * FPS * np.gradient(poses, axis=0)])
    lengths = np.arange(math.ceil(_SLOWEST * frames), math.floor(_FASTEST * frames) + 1)
    best: tuple[float, float, tuple[int, int] | None] = (np.inf, np.inf, None)
    for start in range(since, _RUN_IN if moment is None else min(moment, _RUN_IN)):
        own = lengths[start + lengths > (moment or 0)]
        if len(own := own[start + own < len(performed)]):
            seams = np.linalg.norm(states[start + own] - states[start], axis=-1).mean(axis=1)
            costs = seams + _TEMPO_COST * np.abs(np.log(own / frames))
            if key:
                costs += np.linalg.norm(poses[start] - _shapes(key)[0], axis=-1).mean()
            at = costs.argmin()
            if costs[at] < best[0]:
                best = costs[at], seams[at], (start, start + int(own[at]))
    return best[2] if best[1] < _WORST_SEAM else None


def _shapes(motion: Motion) -> FloatArray:
    """The joints about the body's place on the ground, in its heading and at the default size."""
    around = motion.positions - motion.root[:, None] * [1, 1, 0]
    return rot.rotate(rot.about("Z", -motion.headings)[:, None], around) / smpl.size(
        motion.skeleton
    )
