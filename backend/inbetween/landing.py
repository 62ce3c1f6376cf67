"""From an engine's draft of a gap to motion that meets its key exactly and joins on unseen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import IntArray
from ...rigs.contacts import lowest_point
from ...rigs.motion import Motion, concatenate
from ..footing.footholds import HIGHEST_STEP
from ..footing.soles import OFF_THE_FLOOR, sole_points
from ..pin.easing import Correction, bump
from ..pin.foot_solver import pin
from ..pin.goals import Goal, key_goals
from ..scene.ground import Ground
from .gap import Gap
from .limbs import move_end
from .smoothing import smooth_seams
from .steps import stepped

# In frames at 30 fps.
_CONTEXT, _PLANTED_FROM, _LANDING = 3, 8, (6, 24)
# In metres.
_STEP, _DIP = 0.03, 0.003


def planted(gap: Gap, draft: Motion, goals: Sequence[Goal], is_close: bool = False) -> Motion:
    """Pin a draft that was made in one piece, unless its feet have no time or cause to slide.

    Args:
        is_close: The draft keeps close to the poses on both sides, as a short estimate does. Its
            feet stay at their heights, which need not be the floor's.
    """
    before, last = gap.before[-_CONTEXT:], gap.steps - 1
    ends, size = concatenate([before[-1:], gap.key]), smpl.size(draft.skeleton)
    moves = np.ptp(draft.positions[:, smpl.ANKLES], axis=0).max() > _STEP * size
    if not goals and not (moves and gap.steps >= _PLANTED_FROM):
        return draft
    # Keys are often a little over or under the floor, and feet must not dip between them.
    lowest = lowest_point(ends)
    level = np.where(np.abs(lowest) < OFF_THE_FLOOR * size, lowest, 0)
    lift = np.outer(np.interp(np.arange(-len(before), gap.steps), [-1, last], level), [0, 0, 1])
    goals = [goal for goal in goals if goal.frame < last] + key_goals(gap.key, last)[:3]
    goals = [goal.shifted(len(before)) for goal in goals]
    goals = [replace(goal, positions=goal.position - lift[int(goal.frame)]) for goal in goals]
    whole = concatenate([before, draft]).moved(-lift)
    pinned = pin(whole, goals, len(before), keep_path=True, keep_heights=is_close)
    return pinned.moved(lift)[len(before) :]


def land(gap: Gap, draft: Motion, goals: Sequence[Goal], is_close: bool = False) -> Motion:
    """Ease a draft onto its key, after the last of its goals where there is time.

    Args:
        is_close: As for `planted`. Its seams need little smoothing, which makes feet slide.
    """
    last = gap.steps - 1
    free = last - max((int(goal.frame) for goal in goals if goal.frame < last), default=-1)
    width = min(int(np.clip(free, *_LANDING)), gap.steps)
    landed = eased = eased_onto(draft, np.array([last]), gap.key, width)
    if all(goal.joint == smpl.PELVIS and np.isnan(goal.position[2]) for goal in goals):
        landed = stepped(gap, landed)
    return above_floor(gap, smooth_seams(gap, landed, is_close and landed is eased))


def above_floor(gap: Gap, motion: Motion) -> Motion:
    """Lift a foot that goes further through the floor than it is on either key."""
    whole = concatenate([gap.before[-1:], motion])
    heights = smpl.sole_positions(whole)[..., 2].min(axis=-1)
    floor = np.minimum(heights[[0, -1]].min(axis=0), 0) - _DIP * smpl.size(motion.skeleton)
    for ankle, lift in zip(smpl.ANKLES, np.maximum(floor - heights[1:], 0).T, strict=True):
        if lift.any():
            motion = move_end(motion, ankle, motion.positions[:, ankle] + np.outer(lift, [0, 0, 1]))
    return motion


def over_ground(ground: Ground, before: Motion, motion: Motion) -> Motion:
    """Lift a foot smoothly over what it would go further into than it is on either key."""
    if ground.is_flat:
        return motion
    size, soles = smpl.size(motion.skeleton), sole_points(concatenate([before[-1:], motion]))
    sunk = (ground.under(soles, HIGHEST_STEP * size).height - soles[..., 2])[..., :-1].max(axis=-1)
    sunk = np.maximum(sunk[1:-1] - np.maximum(sunk[[0, -1]].max(axis=0), 0) - _DIP * size, 0)
    frames, last = np.arange(len(motion)), len(motion) - 1
    at = frames[:-1, None]
    spread = bump(
        frames - at, np.minimum(at + 1, _PLANTED_FROM), np.minimum(last - at, _PLANTED_FROM)
    )
    for ankle, needed in zip(smpl.ANKLES, sunk.T, strict=True):
        if (lift := (needed[:, None] * spread).max(axis=0, initial=0)).any():
            motion = move_end(motion, ankle, motion.positions[:, ankle] + np.outer(lift, [0, 0, 1]))
    return motion


def eased_onto(motion: Motion, frames: IntArray, poses: Motion, width: int) -> Motion:
    """The motion bent to pass through poses, and unchanged from ``width`` frames away.

    The feet's corrections are made in the world, so that one joint's does not drag a planted foot.

    Args:
        frames: An index into the motion for each pose, in order.
    """
    correction = Correction(frames, width)
    body = correction.posed(motion, poses)
    for ankle in smpl.ANKLES:
        place = correction.shifted(motion.positions[:, ankle], poses.positions[:, ankle])
        foot = correction.turned(motion.world_rotations[:, ankle], poses.world_rotations[:, ankle])
        body = move_end(body, ankle, place, foot)
    return body
