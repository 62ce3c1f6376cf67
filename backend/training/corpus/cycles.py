"""Finding the part of a motion that repeats, closing it, and playing it again."""

from dataclasses import replace

import numpy as np

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray, smoothstep
from ....rigs.motion import Motion, concatenate
from ...diffusion import features

_ENOUGH_FRAMES, _SHORTEST_CYCLE = 110, 16
_RUNNING_SPEED = 1.7
# The root mean square difference, in metres, under which two poses count as the same.
_SAME_POSE = 0.035
# How much worse, in metres, a loop may close if it uses all of the motion and not half.
_LENGTH_WORTH = 0.012


def best_loop(motion: Motion, shortest: int) -> tuple[int, int]:
    """The two frames, at least ``shortest`` apart, between which the motion best repeats."""
    frames = np.arange(len(motion))
    lengths = frames - frames[:, None]
    cost = _differences(motion) - 2 * _LENGTH_WORTH * lengths / len(motion)
    cost[lengths < min(shortest, len(motion) - 1)] = np.inf
    start, stop = np.unravel_index(cost.argmin(), cost.shape)
    return int(start), int(stop)


def closed(loop: Motion) -> Motion:
    """The motion eased so that its last pose is its first, wherever on the ground that is."""
    turn = float(loop.headings[-1] - loop.headings[0])
    wanted = loop[:1].moved(turn=turn)
    miss = rot.to_rotvec(wanted.rotations[0] @ rot.inverse(loop.rotations[-1]))
    share = smoothstep(np.linspace(0, 1, len(loop)))
    rise = np.outer(share, [0, 0, loop.root[0, 2] - loop.root[-1, 2]])
    rotations = rot.from_rotvec(share[:, None, None] * miss) @ loop.rotations
    return replace(loop, root=loop.root + rise, rotations=rotations)


def repeated(loop: Motion, passes: int) -> Motion:
    """So many passes of a motion whose last pose is its first, and then that pose."""
    turn = float(loop.headings[-1] - loop.headings[0])
    shift = (loop.root[-1] - loop.moved(turn=turn).root[0]) * [1, 1, 0]
    pieces = [loop]
    while len(pieces) < passes:
        pieces.append(pieces[-1].moved(shift, turn))
    return concatenate([*(piece[:-1] for piece in pieces), pieces[-1][-1:]])


def repeat_stride(motion: Motion) -> Motion:
    """A short, fast clip with its most nearly repeating stride repeated; any other unchanged.

    A runner crosses a capture room in about a second, which is less than one training window.
    """
    speed = np.linalg.norm(np.diff(motion.root[:, :2], axis=0), axis=1) * motion.fps
    if len(motion) >= _ENOUGH_FRAMES or np.median(speed) < _RUNNING_SPEED:
        return motion
    start, stop = best_loop(motion, _SHORTEST_CYCLE)
    if _differences(motion)[start, stop] > _SAME_POSE:
        return motion
    passes = -(-(_ENOUGH_FRAMES - start) // (stop - start))
    return concatenate([motion[:start], repeated(closed(motion[start : stop + 1]), passes)])


def _differences(motion: Motion) -> FloatArray:
    """Between every two frames' poses and velocities, shape (frames, frames)."""
    rows = features.encode(motion)
    pose = rows[:, [features.HEIGHT, *features.columns(*features.PLACED)]]
    speed = np.linalg.norm(np.gradient(rows[:, :2], axis=0), axis=1, keepdims=True) * motion.fps
    states = np.hstack([pose, 3 * np.gradient(pose, axis=0), 0.2 * speed])
    squares = np.square(states).sum(axis=1)
    return np.sqrt(
        np.maximum(squares[:, None] + squares - 2 * states @ states.T, 0) / pose.shape[1]
    )
