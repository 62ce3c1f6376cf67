"""Finding the stretch of a motion that comes nearest to repeating. Motion is at 30 fps."""

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..diffusion import features

# A lap is played between these tempos, and a factor of e in tempo counts as so many metres.
SLOWEST, FASTEST, _TEMPO_COST = 0.65, 1.6, 0.07
# In frames: the shortest and the longest period, and the shortest of a body that hardly moves.
_SHORTEST, _LONGEST, _SHORTEST_IDLE = 12, 240, 60
# In metres, as `differences` gives them: the worst seam, one that nobody would see, and the most
# that an idle changes.
_WORST_SEAM, _UNSEEN, _IDLE = 0.09, 0.006, 0.02
# A period of this many frames has to close twice as well as the very shortest.
_LONG = 45
# A seam of this share of the movement is mended unseen, so one stride is chosen before three.
_MENDED = 0.15

Window = tuple[int, int]


def differences(motion: Motion, longest: int) -> FloatArray:
    """Between each frame and those up to ``longest`` later, shape (frames, longest + 1).

    It is a root mean square in metres, of the poses and of how far they move in 0.1 s. Beyond the
    motion's end it is infinite.
    """
    poses = _poses(motion)
    ground = np.gradient(motion.root[:, :2], axis=0) * motion.fps / smpl.size(motion.skeleton)
    speed = np.linalg.norm(ground, axis=1, keepdims=True)
    states = np.hstack([poses, 3 * np.gradient(poses, axis=0), 0.2 * speed])
    found = np.full((len(motion), longest + 1), np.inf)
    for lag in range(min(longest + 1, len(motion))):
        found[: len(motion) - lag, lag] = np.linalg.norm(
            states[lag:] - states[: len(motion) - lag], axis=1
        )
    return found / np.sqrt(poses.shape[1])


def own_period(motion: Motion, since: int = 0, moment: int | None = None) -> Window | None:
    """The two frames between which the motion goes furthest from a pose and best comes back to it.

    Standing still repeats perfectly, so a seam counts in proportion to what happens within it.

    Args:
        since: The first frame that may be used.
        moment: One that must be.
    """
    if len(motion) < 4:
        return None
    seams, lengths = differences(motion, _LONGEST), np.arange(_LONGEST + 1)
    extents = np.maximum.accumulate(np.nan_to_num(seams, posinf=0), axis=1)
    costs = ((seams + _UNSEEN) / (extents + _UNSEEN) + _MENDED) * (1 + lengths / _LONG)
    idle = min(_SHORTEST_IDLE, (len(motion) - since) // 2)
    costs[lengths < np.where(extents < _IDLE, max(idle, _SHORTEST), _SHORTEST)] = np.inf
    # What never comes half of the way back is no cycle, but a change.
    costs[seams > extents / 2 + _UNSEEN] = np.inf
    # Motion that ends a frame or so from its start is one period already, however snappy it is.
    poses = _poses(motion)
    is_closed = np.abs(poses[-1] - poses[0]).max() <= 1.5 * np.abs(np.diff(poses, axis=0)).max()
    whole = (0, len(motion) - 1) if is_closed else None
    return _cheapest(costs, seams, since, moment) or whole


def period_near(
    motion: Motion, frames: float, since: int, moment: int | None, key: Motion | None
) -> Window | None:
    """As `own_period`, for a lap that is to be played in so many frames, from a key if any."""
    seams = differences(motion, int(FASTEST * frames))
    tempos = np.maximum(np.arange(seams.shape[1]), 1e-9) / frames
    costs = seams + np.where(tempos < SLOWEST, np.inf, _TEMPO_COST * np.abs(np.log(tempos)))
    if key:
        costs += np.sqrt(np.square(_poses(motion) - _poses(key)).mean(axis=1, keepdims=True))
    return _cheapest(costs, seams, since, moment)


def _cheapest(
    costs: FloatArray, seams: FloatArray, since: int, moment: int | None
) -> Window | None:
    starts, lengths = np.indices(costs.shape, sparse=True)
    usable = (seams < _WORST_SEAM) & (starts >= since)
    if moment is not None:
        usable &= (starts < moment) & (moment < starts + lengths)
    costs = np.where(usable, costs, np.inf)
    start, length = map(int, np.unravel_index(costs.argmin(), costs.shape))
    return (start, start + length) if np.isfinite(costs[start, length]) else None


def _poses(motion: Motion) -> FloatArray:
    columns = [features.HEIGHT, *features.columns(*features.PLACED)]
    return features.encode(motion)[:, columns] / smpl.size(motion.skeleton)
