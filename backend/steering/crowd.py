"""Walking round each other, under any engine.

Each character says where it means to be over the next seconds. Where two of those ways come too
near, all are bent at once, as little and as smoothly as will part them. Where the set leaves no
room for that, one waits for the other.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize

from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, interpolate, runs, unit
from ...rigs.motion import Motion
from ..diffusion.features import FPS

# A way has a place on each of these frames, of which the first is the present.
FRAMES: IntArray = np.arange(21) * 6 - 1
_STEP = 6 / FPS
# In metres for the default character: what walkers keep between their pelvises, how much less they
# put up with before they veer, and how far one is above another that it cannot touch.
_BERTH, _LEEWAY, _OVERHEAD = 1.2, 0.05, 1.5
# The costs of a metre off the way that was meant, off a goal, within a berth and into the set.
# That of an acceleration of 1 m/s^2 is 1.
_STRAYING, _MISSING, _CROWDING, _WALLED = 0.6, 30.0, 500.0, 5000.0
# In metres: the search starts so far to the right, which decides the side where nothing else does.
_KEEPING_RIGHT = 0.25
# In m/s: one that means to go slower than this does not give way.
_STANDING = 0.3
# In metres: with less room than this for pelvises a way is a gate, which is taken by whoever is
# within the next of it. One who waits does so as far before it as the last.
_ABREAST, _IN_GATE, _SHORT = 0.7, 0.8, 1.2


@dataclass(frozen=True, eq=False)
class _Way:
    """Attributes:
    frames: The take's, on which it has its places.
    meant: Where it would be if it were alone.
    taken: Where it will be.
    due: The frames of the goals that it has to be on, or None if it does not give way.
    walls: On each side of where it means to be, as `side_walls` gives them.
    awaited: Those for whom it waits at a gate.
    """

    frames: IntArray
    meant: FloatArray
    taken: FloatArray
    floor: float
    size: float
    walls: FloatArray
    due: Sequence[float] | None = None
    awaited: frozenset[int] = frozenset()

    def on(self, frames: IntArray) -> "_Way":
        meant, taken = (interpolate(frames, self.frames, each) for each in (self.meant, self.taken))
        walls = self.walls[np.searchsorted(self.frames[:-1], frames)]
        return replace(self, frames=frames, meant=meant, taken=taken, walls=walls)

    @property
    def rights(self) -> FloatArray:
        """The direction to its right on each frame, or zero where it stands."""
        return np.asarray(unit(np.gradient(self.meant, axis=0))[:, ::-1] * [1, -1])


class Passerby:
    """One character among others, in the shot's world.

    Args:
        crowd: The latest way of each, to which this one's is added.
    """

    def __init__(self, crowd: dict[int, _Way], start: Motion) -> None:
        self._crowd, self._key = crowd, len(crowd)
        self.keeps_to(0, start[-1:], start[-1:])

    @property
    def waits(self) -> bool:
        """Whether its latest way stops for another to pass."""
        return bool(self._crowd[self._key].awaited)

    def keeps_to(self, now: int, body: Motion, coming: Motion) -> None:
        """It will move so from the take's frame ``now`` on, whoever is in its way."""
        ground = np.vstack([body.root[-1], coming.root[: FRAMES[-1] + 1]])[:, :2]
        places = interpolate(FRAMES, np.arange(len(ground)) - 1, ground)
        self._crowd[self._key] = _way(now, body, places)

    def round(
        self,
        now: int,
        body: Motion,
        meant: FloatArray,
        due: Sequence[float],
        walls: Callable[[FloatArray, FloatArray], FloatArray] | None = None,
        is_off: bool = False,
    ) -> FloatArray | None:
        """Where to be on each frame from ``now`` on, or None if the way that it means is clear.

        Args:
            body: Its latest frames.
            meant: A place for each of `FRAMES`.
            due: The frames from ``now`` on which it has goals.
            walls: As `side_walls`, in its scene.
            is_off: Whether to be led onto that way even if it is clear.
        """
        own, before = _way(now, body, meant), self._crowd[self._key].on(now + FRAMES)
        pace = np.linalg.norm(np.diff(meant[:8], axis=0), axis=1).max() / _STEP
        if pace < _STANDING * own.size:
            self._crowd[self._key] = own
            return None
        self._crowd[self._key] = own = replace(own, due=[now + frame for frame in due])
        by_key = {key: way.on(own.frames) for key, way in self._crowd.items() if key != self._key}
        others, is_off = list(by_key.values()), is_off or bool(before.awaited)
        berths = _berths([own, *others])
        apart = np.linalg.norm(meant - np.array([way.taken for way in others]), axis=-1)
        if not is_off and (apart.min(axis=1) > berths[0, 1:] - _LEEWAY * own.size).all():
            return None
        own = replace(own, walls=walls(meant, own.rights)) if walls else own
        ahead = zip(by_key.items(), berths[0, 1:], strict=True)
        own = _in_turn(own, {k: w for (k, w), near in ahead if near and self._key not in w.awaited})
        meant, berths = own.meant, _berths([own, *others])
        # The side that it has chosen is the one that the search starts on.
        guess = meant + before.taken - before.meant - (before.taken - before.meant)[0]
        recent = body.root[-5:, :2]
        coasted = recent[-1] + (recent[-1] - recent[0]) / max(len(recent) - 1, 1) * _STEP * FPS
        guess[1] = (coasted + meant[1]) / 2
        taken = _parted([replace(own, taken=guess), *others], berths)[0]
        self._crowd[self._key] = replace(own, taken=taken)
        return np.asarray(CubicSpline(FRAMES, taken)(np.arange(FRAMES[-1])))


def crowd_of(starts: Mapping[str, Motion]) -> dict[str, Passerby]:
    """Those of one shot, by their names."""
    crowd: dict[int, _Way] = {}
    return {name: Passerby(crowd, start) for name, start in starts.items()}


def _way(now: int, body: Motion, places: FloatArray) -> _Way:
    floor = float(body.positions[-1, :, 2].min())
    return _Way(
        now + FRAMES, places, places, floor, smpl.size(body.skeleton), np.zeros((len(places), 2, 3))
    )


def _in_turn(own: _Way, others: Mapping[int, _Way]) -> _Way:
    """It stops short of its next gate, for as long as others who move will have that."""
    inward, least, steps = own.walls[..., :2], own.walls[..., 2], np.arange(len(own.meant))
    width = ((inward * own.meant[:, None]).sum(axis=-1) - least).sum(axis=-1)
    narrow = runs(inward.any(axis=(1, 2)) & own.rights.any(axis=1) & (width < _ABREAST * own.size))
    if not narrow:
        return own
    gate = own.meant[slice(*narrow[0])]

    def away(places: FloatArray) -> FloatArray:
        return np.asarray(np.linalg.norm(places[:, None] - gate, axis=-1).min(axis=1) / own.size)

    inside, waits = steps[away(own.meant) < _IN_GATE], dict[int, int]()
    for key, way in others.items():
        theirs = steps[away(way.taken) < _IN_GATE]
        moves = np.linalg.norm(way.taken[-1] - way.taken[0]) > _IN_GATE * way.size
        if inside[0] and moves and len(theirs) and theirs[0] <= inside[-1]:
            # One who goes the same way need only be followed.
            follows = own.rights[inside].sum(axis=0) @ way.rights[theirs].sum(axis=0) > 0
            if not follows or theirs[0] <= inside[0] + 1:
                waits[key] = theirs[len(theirs) * 2 // 3 if follows else -1] + 1 - inside[0]
    if not (waits := {key: wait for key, wait in waits.items() if wait > 0}):
        return own
    stop = max(int((away(own.meant) < _SHORT).argmax()) - 1, 0)
    rows = np.maximum(np.minimum(steps, stop), steps - max(waits.values()))
    meant, walls = own.meant[rows], own.walls[rows]
    return replace(own, meant=meant, taken=meant, walls=walls, due=[], awaited=frozenset(waits))


def _berths(ways: Sequence[_Way]) -> FloatArray:
    """What each two keep between them. It is no more than they have now, or mean to end with."""
    sizes, floors = np.array([(way.size, way.floor) for way in ways]).T
    ends = np.array([(way.taken[0], way.meant[-1]) for way in ways])
    size, apart = (sizes[:, None] + sizes) / 2, np.linalg.norm(ends[:, None] - ends, axis=-1)
    is_level = np.abs(floors[:, None] - floors) < _OVERHEAD * size
    return np.asarray(np.minimum(_BERTH * size, apart.min(axis=-1)) * is_level)


def _parted(ways: Sequence[_Way], berths: FloatArray) -> FloatArray:
    """The places of least cost. Each way's first two are kept, and so is its present velocity."""
    count, bending = len(FRAMES), np.diff(np.eye(len(FRAMES)), 2, axis=0) / _STEP**2
    best = np.array([way.taken for way in ways])
    # The search moves each way from its best alone, along axes in which every step costs the same.
    axes, start = np.zeros((len(ways), count, count - 2)), np.zeros((len(ways), count - 2, 2))
    for index, way in enumerate(ways):
        if way.due is None:
            continue
        is_due = (np.abs(way.frames[:, None] - way.due) <= _STEP * FPS).any(axis=1)
        is_due |= way.frames > max(way.due, default=np.inf)
        weights = np.where(is_due, _MISSING, _STRAYING)
        whole = bending.T @ bending + np.diag(weights)
        pull = (weights[:, None] * way.meant)[2:] - whole[2:, :2] @ way.taken[:2]
        best[index, 2:], root = (
            np.linalg.solve(whole[2:, 2:], pull),
            np.linalg.cholesky(whole[2:, 2:]),
        )
        axes[index, 2:] = np.linalg.inv(root.T)
        right = unit(way.meant[-1] - way.meant[0])[::-1] * [1, -1]
        aside = _KEEPING_RIGHT * way.size * np.sin(np.linspace(0, np.pi, count))[:, None] * right
        start[index] = root.T @ (way.taken + aside - best[index])[2:]

    walls = np.array([way.walls for way in ways])
    inward, least = walls[..., :2], walls[..., 2]

    def cost(steps: FloatArray) -> tuple[float, FloatArray]:
        steps = steps.reshape(start.shape)
        places = best + axes @ steps
        apart = places[:, None] - places
        inside = np.maximum(berths[..., None] - np.linalg.norm(apart, axis=-1), 0)
        slope = -2 * _CROWDING * (inside[..., None] * unit(apart)).sum(axis=1)
        beyond = np.maximum(least - (inward * places[:, :, None]).sum(axis=-1), 0)
        slope -= 2 * _WALLED * (beyond[..., None] * inward).sum(axis=2)
        total = (steps**2).sum() + _CROWDING * (inside**2).sum() / 2 + _WALLED * (beyond**2).sum()
        return float(total), (2 * steps + axes.transpose(0, 2, 1) @ slope).ravel()

    found = minimize(cost, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.asarray(best + axes @ found.x.reshape(start.shape))
