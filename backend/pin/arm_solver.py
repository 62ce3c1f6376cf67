"""The least and smoothest turns of the shoulders and elbows that keep the arms out of the body.

An arm's *turn* is four numbers: a rotation vector at the shoulder, in the collar's axes, and a
further bend of the elbow. Those of both arms on all frames are found at once, by Gauss-Newton.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.linalg import solveh_banded

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, capped, smoothstep
from ...rigs.contacts import lowest_point
from ...rigs.ik import HINGES
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from .flesh import FAR, IN_HAND, PALM, flesh_of

_HINGES = np.array([HINGES[elbow] for elbow in smpl.ELBOWS])
# Weights of the least-squares terms at 30 fps, for radians and arm lengths. A turn itself has 1.
_SPEED, _ACCELERATION = 2.0, 12.0
_INSIDE, _OVERBENT, _EXACT = 50.0, 30.0, 2000.0
_CLAP, _TOUCH, _PROPPED = 10.0, 4.0, 20.0
# In arm lengths: the room that is left over the skin, and how near a hand is when it touches.
_GAP, _NEAR = 0.01, 0.2
# Beyond this depth the cost grows only linearly, so an arm with no way out does not thrash.
_TRAPPED = 0.04
# Likewise for a weighted miss of a clap or a touch, so that one out of reach pulls no arm inside.
_OUT_OF_REACH = 0.5
# In arm lengths a second. A hand that goes past the head this fast is not touching it.
_PASSING = 4.0
_MOST_BEND = np.radians(150)
# In radians: the longest step, and a turn that may be dropped from one frame to the next.
_LONGEST, _UNSEEN = 0.4, 1e-3
# A step that saves no more than this share of the cost is the last.
_SETTLED = 0.03
_MOST_STEPS, _MOST_GUESSES = 12, 4


@dataclass(frozen=True, eq=False)
class Limits:
    """What each arm has to respect on each frame. Shapes start with (frames, arms).

    Attributes:
        wanted: The turns to make where nothing is in the way.
        start: The turns to search from.
        fixed: Whether the turn has to stay as it starts.
        held: From 0 for a free wrist to 1 for one that stays exactly where it is.
        allowed: How deep each slice may stay in each solid.
        room: How much further than that it is kept out, in arm lengths.
    """

    wanted: FloatArray
    start: FloatArray
    fixed: BoolArray
    held: FloatArray
    allowed: FloatArray | float = 0.0
    room: float = 0.0


def turned(motion: Motion, turns: FloatArray, undo: bool = False) -> Motion:
    """The motion with turns of shape (frames, arms, 4) made, or taken back."""
    if not turns.any():
        return motion
    turns, rotations = -turns if undo else turns, motion.rotations.copy()
    for joints, vectors in (
        (smpl.SHOULDERS, turns[..., :3]),
        (smpl.ELBOWS, turns[..., 3:] * _HINGES),
    ):
        rotations[:, joints] = rot.from_rotvec(vectors) @ rotations[:, joints]
    return replace(motion, rotations=rotations)


def depths_in(motion: Motion) -> FloatArray:
    """How far each slice of an arm would have to move out of each solid, in arm lengths.

    What is inside a solid even in the rest pose may stay so.
    """
    return _Pose(motion, np.zeros((len(motion), 2, 4))).depths - _rest_depths(motion.skeleton)


def solve(motion: Motion, limits: Limits) -> FloatArray:
    """The turns, shape (frames, arms, 4)."""
    plan = _Pose(motion, 0 * limits.start)
    allowed = limits.allowed + _rest_depths(motion.skeleton)
    is_turned = limits.wanted.any() or np.abs(limits.start).max() > _UNSEEN
    if not (is_turned or (plan.depths > allowed + _GAP - limits.room).any()):
        return plan.turns
    terms = _Terms(motion, plan, limits, allowed)
    pose = _Pose(motion, limits.start) if limits.start.any() else plan
    cost, step = terms.cost(pose), terms.step(pose)
    for _ in range(_MOST_STEPS):
        tried = _Pose(motion, pose.turns + step)
        if (saved := cost - terms.cost(tried)) < -_SETTLED * cost:
            step /= 3
            continue
        pose, cost = tried, cost - saved
        if saved <= _SETTLED * (cost + 1) and terms.is_held(pose):
            break
        step = terms.step(pose)
    return pose.turns


@lru_cache(maxsize=16)
def _rest_depths(skeleton: Skeleton) -> FloatArray:
    rest = Motion(skeleton, 1, np.zeros((1, 3)), np.tile(np.eye(3), (1, len(skeleton), 1, 1)))
    return np.maximum(_Pose(rest, np.zeros((1, 2, 4))).depths, 0)


class _Pose:
    """A motion's arms after some turns, and how further turns would move them."""

    def __init__(self, motion: Motion, turns: FloatArray) -> None:
        world, offsets, own = motion.world_rotations, motion.skeleton.offsets, motion.rotations
        flesh, self._collars, self.turns = flesh_of(motion.skeleton), world[:, smpl.COLLARS], turns
        swings, bends = rot.from_rotvec(np.array([turns[..., :3], turns[..., 3:] * _HINGES]))
        self._upper = self._collars @ swings @ own[:, smpl.SHOULDERS]
        lower = self._upper @ bends @ own[:, smpl.ELBOWS]
        self._shoulders = motion.positions[:, smpl.SHOULDERS]
        self._elbows = self._shoulders + rot.rotate(self._upper, offsets[smpl.ELBOWS])
        wrists = self._elbows + rot.rotate(lower, offsets[smpl.WRISTS])
        bones = IN_HAND.astype(int)
        axes = np.stack([lower, lower @ own[:, smpl.WRISTS]], axis=2)[:, :, bones]
        places = np.stack([self._elbows, wrists], axis=2)[:, :, bones]
        places += rot.rotate(axes, flesh.middles)
        depths, self.normals = flesh.depths(places, axes, motion.positions, world)
        self.depths, self._length = depths + _GAP, flesh.length
        # The slices' middles and then the wrist, in arm lengths.
        self.points = np.concatenate([places, wrists[:, :, None]], axis=2) / flesh.length

    def slopes(self) -> FloatArray:
        """Of the points by the turns, shape (frames, arms, points, 3, 4)."""
        swings = (self._collars @ _left_jacobian(self.turns[..., :3])).swapaxes(-1, -2)
        axes = np.concatenate([swings, rot.rotate(self._upper, _HINGES)[:, :, None]], axis=2)
        pivots = np.stack([self._shoulders] * 3 + [self._elbows], axis=2) / self._length
        levers = self.points[:, :, :, None] - pivots[:, :, None]
        return np.cross(axes[:, :, None], levers).swapaxes(-1, -2)


def _left_jacobian(vectors: FloatArray) -> FloatArray:
    """What a change in a rotation vector turns about, to second order."""
    cross = np.cross(np.eye(3), vectors[..., None, :])
    return np.eye(3) + cross / 2 + cross @ cross / 6


class _Terms:
    """The weighted squares, of which those on depth and on the elbow's range act only beyond 0."""

    def __init__(self, motion: Motion, plan: _Pose, limits: Limits, allowed: FloatArray) -> None:
        self._plan, self._limits = plan, limits
        # A hand that is held inside the body was put there.
        in_hand = limits.held[..., None, None] * IN_HAND[:, None]
        self._allowed = np.maximum(allowed, in_hand * plan.depths) - (1 - in_hand) * limits.room
        bends = np.sum(rot.to_rotvec(motion.rotations[:, smpl.ELBOWS]) * _HINGES, axis=-1)
        self._range = np.minimum(-bends, 0), np.maximum(_MOST_BEND - bends, 0)
        self._touch, self._clap = _contacts(motion, plan)
        self._hold = (_TOUCH * limits.held + _EXACT * (limits.held >= 1))[..., None]
        self._knees = np.array([1, 1, np.inf, np.inf, 1]) * _OUT_OF_REACH
        self._free = ~limits.fixed[..., None]
        self._smooth = _smoothness(len(motion), motion.fps)

    def cost(self, pose: _Pose) -> float:
        away = (pose.turns - self._limits.wanted).reshape(-1, 8)
        inside = np.maximum(pose.depths - self._allowed, 0)
        return float(
            np.sum(away * self._resisted(away))
            + _huber(_INSIDE * inside, _INSIDE * _TRAPPED)
            + _huber(np.linalg.norm(self._misses(pose), axis=-1), self._knees)
            + _huber(_OVERBENT * np.maximum(self._overbent(pose), 0), np.inf)
        )

    def is_held(self, pose: _Pose) -> bool:
        slipped = (pose.points - self._plan.points)[:, :, -1][self._limits.held >= 1]
        return bool(np.abs(slipped).max(initial=0) < 1 / _EXACT)

    def step(self, pose: _Pose) -> FloatArray:
        """To the least of the linearised terms, by guessing which of the one-sided ones act."""
        count, slopes = len(pose.turns), pose.slopes()
        palms, wrists = slopes[:, :, PALM], slopes[:, :, -1]
        kept = (
            _side_by_side(self._touch[..., None] * palms),
            _side_by_side(self._hold[..., None] * wrists),
            self._clap[..., None] * np.concatenate([palms[:, 0], -palms[:, 1]], axis=-1),
        )
        misses = self._misses(pose)
        firm = _firmness(np.linalg.norm(misses, axis=-1), self._knees).repeat(3, axis=1)
        across = np.concatenate(kept, axis=1).swapaxes(1, 2) * firm[:, None]
        blocks = across @ across.swapaxes(1, 2)
        away = (pose.turns - self._limits.wanted).reshape(-1, 8)
        pulls = -rot.rotate(across, firm * misses.reshape(count, -1)) - self._resisted(away)

        inside = (pose.depths - self._allowed).reshape(count, 2, -1)
        weights = _INSIDE * _firmness(inside, _TRAPPED)
        rows = -weights[..., None] * (pose.normals @ slopes[:, :, :-1]).reshape(count, 2, -1, 4)
        bend = np.broadcast_to(_OVERBENT * np.eye(4)[3], (count, 2, 1, 4))
        rows = np.concatenate([rows, -bend, bend], axis=2)
        errors = np.concatenate([weights * inside, _OVERBENT * self._overbent(pose)], axis=2)
        acts = errors > 0
        for _ in range(_MOST_GUESSES):
            acting = (rows * acts[..., None]).swapaxes(-1, -2)
            total = blocks + _side_by_side(acting @ rows)
            step = self._solved(total, pulls - rot.rotate(acting, errors).reshape(count, 8))
            before, acts = acts, errors + rot.rotate(rows, step) > 0
            if (acts == before).all():
                break
        return capped(step, _LONGEST) * self._free

    def _misses(self, pose: _Pose) -> FloatArray:
        """Of the palms, the wrists and the space between the palms, shape (frames, 5, 3)."""
        moved = pose.points - self._plan.points
        palms, wrists = moved[:, :, PALM], moved[:, :, -1]
        misses = self._touch * palms, self._hold * wrists, self._clap * (palms[:, 0] - palms[:, 1])
        return np.hstack([each.reshape(len(moved), -1, 3) for each in misses])

    def _overbent(self, pose: _Pose) -> FloatArray:
        bends = pose.turns[..., 3]
        return np.stack([self._range[0] - bends, bends - self._range[1]], axis=-1)

    def _resisted(self, away: FloatArray) -> FloatArray:
        """The product of the `_smoothness` matrix with turns of shape (frames, 8)."""
        product = self._smooth[0, :, None] * away
        for apart in (1, 2):
            weights = self._smooth[apart, :-apart, None]
            product[:-apart] += weights * away[apart:]
            product[apart:] += weights * away[:-apart]
        return product

    def _solved(self, blocks: FloatArray, pulls: FloatArray) -> FloatArray:
        """From each frame's own normal equations, with the terms that join it to the next two."""
        count = len(blocks)
        bands = np.zeros((17, count, 8))
        for apart in range(8):
            bands[apart, :, : 8 - apart] = np.diagonal(blocks, apart, 1, 2)
        bands[::8] += self._smooth[..., None]
        bands[0] += _EXACT**3 * np.repeat(self._limits.fixed, 4, axis=1)
        bands = bands.reshape(17, -1)[: 8 * count]
        step = solveh_banded(bands, pulls.ravel(), lower=True, check_finite=False)
        return np.reshape(step, (count, 2, 4))


def _huber(sizes: FloatArray, knee: FloatArray | float) -> float:
    """The sum of squares, each of which goes on as a straight line beyond the knee."""
    return float(np.sum(sizes**2 - np.maximum(sizes - knee, 0) ** 2))


def _firmness(sizes: FloatArray, knee: FloatArray | float) -> FloatArray:
    """The factors on residuals with which their squares have the slope of `_huber`."""
    return 1 / np.sqrt(np.maximum(sizes / knee, 1))


def _contacts(motion: Motion, plan: _Pose) -> tuple[FloatArray, FloatArray]:
    """How firmly each palm stays on the head or the floor, and both by each other."""

    def nearness(distance: FloatArray) -> FloatArray:
        return smoothstep(2.0 - 2.0 * distance / _NEAR)

    flesh, palms = flesh_of(motion.skeleton), plan.points[:, :, PALM]
    heads = [solid.joint == smpl.HEAD for solid in flesh.solids]
    in_head = plan.depths[:, :, IN_HAND][..., heads].max(axis=(2, 3), initial=-FAR)
    from_head = palms - motion.positions[:, None, smpl.HEAD] / flesh.length
    steps = np.gradient(from_head, axis=0) if len(motion) > 1 else 0 * from_head
    slow = smoothstep(1.0 - np.linalg.norm(steps, axis=-1) * motion.fps / _PASSING)
    over = palms[..., 2] - lowest_point(motion).min() / flesh.length
    touch = _TOUCH * nearness(_NEAR / 2 - in_head) * slow + _PROPPED * nearness(over)
    # Hands cannot meet where the head is.
    between = np.linalg.norm(palms[:, 0] - palms[:, 1], axis=-1)
    clap = _CLAP * nearness(between / 3) * nearness(in_head.min(axis=1) / 2)
    return touch[..., None], clap[:, None]


def _smoothness(count: int, fps: float) -> FloatArray:
    """The bands of the normal equations for a turn's size, speed and acceleration."""
    bands = np.zeros((3, count))
    for stencil, weight in (((1,), 1.0), ((-1, 1), _SPEED), ((1, -2, 1), _ACCELERATION)):
        terms = max(count - len(stencil) + 1, 0)
        weight *= (fps / 30) ** (len(stencil) - 1)
        for at, own in enumerate(stencil):
            for later, other in enumerate(stencil[at:]):
                bands[later, at : at + terms] += own * other * weight**2
    return bands


def _side_by_side(arms: FloatArray) -> FloatArray:
    """Each arm's rows over its own four columns: (frames, 2, n, 4) to (frames, 2 n, 8)."""
    both = np.zeros((*arms.shape[:3], 8))
    both[:, 0, :, :4], both[:, 1, :, 4:] = arms[:, 0], arms[:, 1]
    return both.reshape(len(arms), -1, 8)
