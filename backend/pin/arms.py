"""Keeping a character's arms out of its own shape, plan by plan or over a whole take.

The models move an ordinary adult. A wider trunk or a larger head gets the arms splayed by as much
as it needs, and whatever is still inside is then turned out of it.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ...bridge.locks import Lock
from ...bridge.shot import Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, smoothstep, unit
from ...rigs.easing import Easing
from ...rigs.motion import Motion, concatenate
from ...rigs.skeleton import Skeleton
from .arm_solver import Limits, depths_in, solve, turned
from .easing import bump
from .goals import Goal

# A turn about Y that takes each hanging arm out to its own side.
_OUTWARD = np.array([-1.0, 1.0])
# In radians: how far out an adult's arms hang and are raised, and the most that they are splayed.
_USUAL, _MOST_SPLAY = np.radians([10, 25]), np.radians(70)
_EASE_SECONDS, _LAP_SECONDS = 0.6, 0.5
_CONTEXT = 2
# In arm lengths. A simulated arm lags and overshoots, so its plan leaves this much more room.
_SIMULATED_ROOM = 0.015


class Arms:
    """Clears one character's plans. With no shape it changes nothing, and a locked arm stays.

    A planner is shown its past `undone`, so that it goes on moving the adult that it knows.
    In each call, ``now`` is the take's frame on which the motion starts.
    """

    def __init__(
        self, character: Skeleton, lock: Lock | None = None, is_simulated: bool = False
    ) -> None:
        self._room = _SIMULATED_ROOM * is_simulated
        self._is_shaped, self._locked = character.shape is not None, _locked(lock)
        # The latest plan's turns from this frame on, and the last frames that were undone.
        self._first, self._turns = 0, np.zeros((0, 2, 4))
        self._past, self._before = smpl.standing(character)[:0], self._turns

    def lead_in(self, history: Motion, is_made_up: bool) -> Motion:
        """The history to start from. One that the animator gave stays as it is."""
        if not self._is_shaped:
            return history
        self._first = -len(history)
        if is_made_up:
            free, wanted = np.zeros((len(history), 2)), _splay(history) * ~self._locked[:, None]
            self._turns = solve(history, Limits(wanted, wanted, (free > 0) | self._locked, free))
            history = turned(history, self._turns)
        else:
            self._turns = _splayed_by(history) * ~self._locked[:, None]
        self.undone(history, self._first)
        return history

    def cleared(self, plan: Motion, now: int, goals: Iterable[Goal], splays: bool = True) -> Motion:
        """A plan that follows what was last undone. Wrists stay on their goals and paths.

        Args:
            splays: False on the way to a key, which says itself how far out the arms are.
        """
        if not self._is_shaped:
            return plan
        whole, frames = concatenate([self._past, plan]), np.arange(_CONTEXT + len(plan))
        fixed = (frames[:, None] < _CONTEXT) | self._locked
        held = _held(whole, [goal.shifted(_CONTEXT) for goal in goals])
        free = (1 - held[..., None]) * ~self._locked[:, None]
        wanted = _splay(whole) * free * splays
        # An arm goes on round the side of the body that it is on.
        start = wanted + (self._before[-1] - wanted[_CONTEXT - 1]) * free
        start[:_CONTEXT] = self._before
        allowed: FloatArray | float = 0.0
        if now == 0:
            # Arms that start inside are eased out.
            inside = np.maximum(depths_in(turned(self._past, self._before))[-1:], 0)
            allowed = Easing([_CONTEXT - 1], frames.astype(float), whole.fps).values(inside)
        turns = solve(whole, Limits(wanted, start, fixed, held * ~fixed, allowed, self._room))
        self._first, self._turns = now, turns[_CONTEXT:]
        return turned(plan, self._turns)

    def undone(self, motion: Motion, now: int) -> Motion:
        """What was done with frames of the latest plan, without their turns."""
        if not self._is_shaped:
            return motion
        turns = self._turns[now - self._first :][: len(motion)]
        motion = turned(motion, turns, undo=True)
        self._past = concatenate([self._past, motion])[-_CONTEXT:]
        self._before = np.concatenate([self._before, turns])[-_CONTEXT:]
        return motion


def cleared_take(shot: Shot, motion: Motion, splays: bool = False) -> Motion:
    """A whole take that starts on the shot's first frame, at any rate.

    Keyed and locked arms, and wrists on pins, targets, paths and looks, stay. Between keys an arm
    may be as deep in the body as the keys have it.

    Args:
        splays: Whether a model made the arms' motion. An arm with keys is never splayed.
    """
    if shot.character.shape is None:
        return motion

    def index(frame: int) -> int:
        return min(round((frame - shot.frames[0]) * motion.fps / shot.fps), len(motion) - 1)

    goals = [
        Goal(smpl.NAMES.index(joint), index(first), np.zeros((index(last) - index(first) + 1, 3)))
        for joint, (first, last) in (
            *((target.joint, (target.frame,) * 2) for target in shot.targets),
            *((path.joint, path.frames) for path in shot.paths),
            *((wrist, look.frames) for look in shot.looks for wrist in look.wrists),
            *((pin, (key.frame,) * 2) for key in shot.keys for pin in key.pins),
        )
    ]
    fixed = np.tile(_locked(shot.lock), (len(motion), 1))
    fixed[-1] |= shot.future is not None
    for key in shot.keys:
        for side, joints in enumerate(zip(smpl.SHOULDERS, smpl.ELBOWS, strict=True)):
            fixed[index(key.frame), side] |= any(smpl.NAMES[j] in key.parts for j in joints)
    splay = _splay(motion) * (splays & ~fixed.any(axis=0))[:, None]
    if shot.history is not None:
        fixed[0] = True
        splay *= smoothstep(np.arange(len(motion)) / (_EASE_SECONDS * motion.fps))[:, None, None]
    if shot.loop:
        fixed[[0, -1]] = fixed[0] | fixed[-1]
    held = _held(motion, goals)
    wanted = splay * (1 - held[..., None])
    allowed = _as_on_keys(motion, fixed)

    lap = round(_LAP_SECONDS * motion.fps) * shot.loop
    at = np.arange(-lap, len(motion) + lap) % (len(motion) - shot.loop)
    limits = Limits(wanted[at], wanted[at], fixed[at], held[at], allowed[at])
    turns = solve(motion.sample(at), limits)
    return turned(motion, turns[lap + at[lap : lap + len(motion)]])


def _locked(lock: Lock | None) -> BoolArray:
    return np.isin(smpl.SHOULDERS, lock.joints if lock else [])


def _held(motion: Motion, goals: Sequence[Goal]) -> FloatArray:
    """For each wrist: 1 on the frames of its goals, easing to 0 away from them."""
    held, ease = np.zeros((len(motion), 2)), _EASE_SECONDS * motion.fps
    for goal in goals:
        if goal.joint in smpl.WRISTS and not np.isnan(goal.positions).all():
            first, last = goal.start, int(np.ceil(goal.frame)) + len(goal.positions) - 1
            near = np.arange(max(first - int(ease), 0), min(last + int(ease), len(motion) - 1) + 1)
            side, weight = smpl.WRISTS.index(goal.joint), near - near.clip(first, last)
            held[near, side] = np.maximum(held[near, side], bump(weight, ease, ease))
    return held


def _as_on_keys(motion: Motion, keyed: BoolArray) -> FloatArray:
    depths, frames = np.maximum(depths_in(motion), 0), np.arange(len(motion), dtype=float)
    for side, keys in enumerate(map(np.flatnonzero, keyed.T)):
        easing = Easing(keys.tolist(), frames, motion.fps) if len(keys) else None
        depths[:, side] = easing.values(depths[keys, side]) if easing else 0
    return depths


def _upper_arms(motion: Motion) -> FloatArray:
    bones = unit(motion.skeleton.offsets[smpl.ELBOWS])
    return rot.rotate(motion.rotations[:, smpl.SHOULDERS], bones)


def _splay(motion: Motion) -> FloatArray:
    """Turns that take an arm outward: fully if it hangs or is raised, and not if it is level."""
    rise = _upper_arms(motion)[..., 2]
    low, high = _splays(motion.skeleton)
    return _outward(np.where(rise < 0, low, high) * -_steepness(rise))


def _steepness(rise: FloatArray) -> FloatArray:
    """From -1 for a hanging arm to 1 for a raised one, with no corner as it swings through."""
    return np.arcsin(0.95 * rise) / np.arcsin(0.95)


def _splayed_by(motion: Motion) -> FloatArray:
    """The `_splay` that would have led to these poses, as far as their arms are out at all."""
    aside, _, rise = np.moveaxis(_upper_arms(motion), -1, 0)
    splay = np.where(rise < 0, *_splays(motion.skeleton))
    angle = splay * np.arcsin(np.abs(rise).clip(0, 1)) / (np.pi / 2 - splay)
    out = np.arctan2(-_OUTWARD * aside, np.abs(rise)) - np.where(rise < 0, *_USUAL)
    return _outward(-np.sign(rise) * np.clip(out, 0, angle))


def _outward(angles: FloatArray) -> FloatArray:
    return (angles * _OUTWARD)[..., None] * np.eye(4)[1]


@lru_cache(maxsize=16)
def _splays(character: Skeleton) -> tuple[float, float]:
    """How much further out than an adult's a hanging arm has to be, and a raised one."""
    assert character.shape
    extra, found = np.linspace(0, _MOST_SPLAY, 36), []
    for usual, way in zip(_USUAL, (-1, 1), strict=True):
        rest = np.tile(np.eye(3), (len(extra), len(character), 1, 1))
        level = Motion(character, 1, np.zeros((len(extra), 3)), rest)
        from_level = way * (np.pi / 2 - usual - extra * _steepness(np.cos(usual)))
        depths = depths_in(turned(level, _outward(np.tile(from_level[:, None], 2))))
        clear = depths.max(axis=(1, 2, 3), initial=0) <= 0
        found.append(extra[clear.argmax()] if clear.any() else _MOST_SPLAY)
    spread = np.radians(character.shape.spread)
    return float(min(found[0] + spread, np.radians(85))), float(found[1])
