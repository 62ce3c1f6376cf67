"""The least and smoothest turns of the shoulders and elbows that keep the arms out of the body.

An arm's *turn* is four numbers: a rotation vector at the shoulder, in the collar's axes, and a
further bend of the elbow. Those of both arms on all frames are found at once, by Gauss-Newton.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solveh_banded

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, capped, smoothstep
from ...rigs.ik import HINGES
from ...rigs.motion import Motion
from .flesh import BONES, FAR, Flesh, flesh_of

_HINGES = np.array([HINGES[elbow] for elbow in smpl.ELBOWS])
_HAND = len(BONES) - 2
# Weights of the least-squares terms at 30 fps, for radians and arm lengths. A turn itself has 1.
_SPEED, _ACCELERATION = 2.0, 5.0
_INSIDE, _OVERBENT, _EXACT = 50.0, 30.0, 2000.0
_CLAP, _TOUCH, _PROPPED = 10.0, 4.0, 20.0
# In arm lengths: the room that is left over the skin, and how near a hand is when it touches.
_GAP, _NEAR = 0.01, 0.2
_MOST_BEND = np.radians(150)
# In radians: the longest step, and the step at which the search ends.
_LONGEST, _SETTLED = 0.4, 0.01
_MOST_STEPS, _MOST_GUESSES = 12, 5


@dataclass(frozen=True, eq=False)
class Limits:
    """What each arm has to respect on each frame. Shapes start with (frames, arms).

    Attributes:
        wanted: The turns to make where nothing is in the way.
        fixed: Whether the turn has to be exactly that.
        held: From 0 for a free wrist to 1 for one that stays exactly where it is.
        allowed: How deep each slice may stay in each solid.
    """

    wanted: FloatArray
    fixed: BoolArray
    held: FloatArray
    allowed: FloatArray | float = 0.0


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
    flesh = flesh_of(motion.skeleton)
    return _Pose(motion, flesh, np.zeros((len(motion), 2, 4))).depths - _rest_depths(motion, flesh)


def solve(motion: Motion, limits: Limits) -> FloatArray:
    """The turns, shape (frames, arms, 4)."""
    flesh, turns = flesh_of(motion.skeleton), limits.wanted.copy()
    plan = _Pose(motion, flesh, 0 * turns)
    allowed = limits.allowed + _rest_depths(motion, flesh)
    if not turns.any() and (plan.depths <= allowed + 1e-6).all():
        return turns
    # A hand that is held inside the body was put there.
    in_hand = limits.held[..., None, None] * (BONES == 2)[:, None]
    allowed = np.maximum(allowed, in_hand * plan.depths)
    terms = _Terms(motion, flesh, plan, limits)
    for count in range(_MOST_STEPS):
        pose = _Pose(motion, flesh, turns) if turns.any() else plan
        step = capped(terms.step(pose, turns, allowed), _LONGEST)
        # Shorter steps end any rocking between two faces of a solid.
        turns += step * (1.0 if count < _MOST_STEPS // 2 else 0.5)
        if np.abs(step).max() < _SETTLED:
            break
    return np.where(limits.fixed[..., None], limits.wanted, turns)


def _rest_depths(motion: Motion, flesh: Flesh) -> FloatArray:
    rest = Motion(motion.skeleton, 1, np.zeros((1, 3)), np.tile(np.eye(3), (1, 24, 1, 1)))
    return np.maximum(_Pose(rest, flesh, np.zeros((1, 2, 4))).depths, 0)


class _Pose:
    """A motion's arms after some turns, and how further turns would move them."""

    def __init__(self, motion: Motion, flesh: Flesh, turns: FloatArray) -> None:
        world, offsets, own = motion.world_rotations, motion.skeleton.offsets, motion.rotations
        collars, self._length = world[:, smpl.COLLARS], flesh.length
        upper = collars @ rot.from_rotvec(turns[..., :3]) @ own[:, smpl.SHOULDERS]
        lower = upper @ rot.from_rotvec(turns[..., 3:] * _HINGES) @ own[:, smpl.ELBOWS]
        self._shoulders = motion.positions[:, smpl.SHOULDERS]
        self._elbows = self._shoulders + rot.rotate(upper, offsets[smpl.ELBOWS])
        self.wrists = self._elbows + rot.rotate(lower, offsets[smpl.WRISTS])
        axes = np.stack([upper, lower, lower @ own[:, smpl.WRISTS]], axis=2)[:, :, BONES]
        starts = np.stack([self._shoulders, self._elbows, self.wrists], axis=2)[:, :, BONES]
        self.places = starts + rot.rotate(axes, flesh.middles)
        depths, self.normals = flesh.depths(self.places, axes, motion.positions, world)
        self.depths = depths + _GAP
        self._swings = (collars @ _left_jacobian(turns[..., :3])).swapaxes(-1, -2)
        self._hinges = rot.rotate(upper, _HINGES)

    def slopes(self, points: FloatArray, bends: BoolArray | bool = True) -> FloatArray:
        """In arm lengths for points of shape (frames, arms, n, 3), with a last axis of 4 added."""
        arms = (points - self._shoulders[:, :, None])[..., None, :]
        swing = np.cross(self._swings[:, :, None], arms)
        bend = np.cross(self._hinges[:, :, None], points - self._elbows[:, :, None])
        bend = bend * np.reshape(bends, (-1, 1))
        return np.concatenate([swing, bend[..., None, :]], axis=-2).swapaxes(-1, -2) / self._length


def _left_jacobian(vectors: FloatArray) -> FloatArray:
    """What a change in a rotation vector turns about, to second order."""
    cross = np.cross(np.eye(3), vectors[..., None, :])
    return np.eye(3) + cross / 2 + cross @ cross / 6


class _Terms:
    """The weighted squares, of which those on depth and on the elbow's range act only beyond 0."""

    def __init__(self, motion: Motion, flesh: Flesh, plan: _Pose, limits: Limits) -> None:
        self._plan, self._limits, self._length = plan, limits, flesh.length
        bends = np.sum(rot.to_rotvec(motion.rotations[:, smpl.ELBOWS]) * _HINGES, axis=-1)
        self._range = np.minimum(-bends, 0), np.maximum(_MOST_BEND - bends, 0)

        def nearness(distance: FloatArray) -> FloatArray:
            return smoothstep(2 - 2 * distance / _NEAR)

        hands = plan.places[:, :, _HAND]
        heads = [solid.joint == smpl.HEAD for solid in flesh.solids]
        from_head = -plan.depths[:, :, BONES == 2][..., heads].max(axis=(2, 3), initial=-FAR)
        self._touch = _TOUCH * nearness(from_head + _NEAR / 2)
        self._touch += _PROPPED * nearness(hands[..., 2] / flesh.length)
        between = np.linalg.norm(hands[:, 0] - hands[:, 1], axis=-1) / flesh.length
        self._clap = _CLAP * nearness(between / 3)
        self._hold = _TOUCH * limits.held + _EXACT * (limits.held >= 1)
        self._own = np.repeat(1 + _EXACT**2 * limits.fixed, 4, axis=1)
        self._smooth = _smoothness(len(motion), motion.fps)

    def step(self, pose: _Pose, turns: FloatArray, allowed: FloatArray) -> FloatArray:
        """To the least of the linearised terms, by guessing which of the one-sided ones act."""
        count, slopes = len(turns), pose.slopes(pose.places, BONES > 0)
        blocks, pulls = self._two_sided(pose, slopes[:, :, _HAND], turns)
        bend = np.broadcast_to(_OVERBENT * np.eye(4)[3], (count, 2, 1, 4))
        rows = (-_INSIDE * pose.normals @ slopes).reshape(count, 2, -1, 4)
        rows = np.concatenate([rows, -bend, bend], axis=2)
        over = np.stack([self._range[0] - turns[..., 3], turns[..., 3] - self._range[1]], axis=-1)
        inside = (pose.depths - allowed).reshape(count, 2, -1)
        errors = np.concatenate([_INSIDE * inside, _OVERBENT * over], axis=2)

        acts = errors > 0
        for _ in range(_MOST_GUESSES):
            acting = (rows * acts[..., None]).swapaxes(-1, -2)
            total = blocks + _side_by_side(acting @ rows)
            step = self._solved(total, pulls - rot.rotate(acting, errors).reshape(count, 8), turns)
            before, acts = acts, errors + rot.rotate(rows, step) > 0
            if (acts == before).all():
                break
        return step

    def _two_sided(
        self, pose: _Pose, hands: FloatArray, turns: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """The normal equations of each frame by itself, shapes (frames, 8, 8) and (frames, 8)."""
        plan, wrists = self._plan, pose.slopes(pose.wrists[:, :, None])[:, :, 0]
        moved = (pose.places - plan.places)[:, :, _HAND] / self._length
        slipped = (pose.wrists - plan.wrists) / self._length
        touch, hold, clap = self._touch[..., None], self._hold[..., None], self._clap[:, None]
        rows = [
            _side_by_side(touch[..., None] * hands),
            _side_by_side(hold[..., None] * wrists),
            clap[..., None] * np.concatenate([hands[:, 0], -hands[:, 1]], axis=-1),
        ]
        errors = [touch * moved, hold * slipped, clap * (moved[:, 0] - moved[:, 1])]
        across = np.concatenate(rows, axis=1).swapaxes(1, 2)
        error = np.hstack([each.reshape(len(turns), -1) for each in errors])
        away = (turns - self._limits.wanted).reshape(-1, 8)
        blocks = across @ across.swapaxes(1, 2) + self._own[..., None] * np.eye(8)
        return blocks, -rot.rotate(across, error) - self._own * away

    def _solved(self, blocks: FloatArray, pulls: FloatArray, turns: FloatArray) -> FloatArray:
        """With the terms that join each frame to the next two."""
        count, flat = len(turns), turns.reshape(-1, 8)
        bands, pulls = np.zeros((17, count, 8)), pulls - self._smooth[0, :, None] * flat
        for apart in range(8):
            bands[apart, :, : 8 - apart] = np.diagonal(blocks, apart, 1, 2)
        bands[::8] += self._smooth[..., None]
        for apart in (1, 2):
            weights = self._smooth[apart, :-apart, None]
            pulls[:-apart] -= weights * flat[apart:]
            pulls[apart:] -= weights * flat[:-apart]
        bands = bands.reshape(17, -1)[: 8 * count]
        step = solveh_banded(bands, pulls.ravel(), lower=True, check_finite=False)
        return np.reshape(step, turns.shape)


def _smoothness(count: int, fps: float) -> FloatArray:
    """The bands of the normal equations for a turn's speed and acceleration."""
    bands = np.zeros((3, count))
    for stencil, weight in (((-1, 1), _SPEED), ((1, -2, 1), _ACCELERATION)):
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
