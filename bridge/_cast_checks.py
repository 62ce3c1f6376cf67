"""Checks on how the characters of a shot fit together."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError, shown
from ..rigs.motion import Motion
from . import _limits as limits
from ._body_checks import check_poses
from ._fields import ShotFields
from .actor import Actor, blaming, described

# Two default characters whose pelvises are nearer than both of these, in metres, are in each other.
_BESIDE, _ABOVE = 0.2, 0.8


def check_cast(shot: ShotFields) -> None:
    for actor in shot.others:
        if not isinstance(actor, Actor):
            raise InputError(f"One of the shot's others is {shown(actor)}. Use an Actor.")
    for name, following in pairwise(sorted(actor.name for actor in shot.others)):
        if name == following:
            raise InputError(f"Two characters are named {shown(name)}. Give each its own name.")
    for actor in shot.others:
        if (animation := actor.animation) is not None:
            with blaming(actor.name):
                _check_animation(shot, actor, animation)
    _check_sums(shot)


def _check_animation(shot: ShotFields, actor: Actor, animation: Motion) -> None:
    if len(animation) > shot.frame_count:
        raise InputError(
            f"The animation has {len(animation)} poses and the shot {shot.frame_count} frames. "
            "Give one pose for each frame at the most."
        )
    check_poses(animation, "animation", actor.character, shot.fps, shot.frame_count)


def _check_sums(shot: ShotFields) -> None:
    cast: list[ShotFields | Actor] = [shot, *shot.others]
    counts = [
        (field, limit, [len(getattr(each, field)) for each in cast])
        for field, limit in limits.PER_CAST.items()
    ]
    points = [sum(len(path.positions) for path in each.paths) for each in cast]
    counts.append(("path positions", limits.MAX_PATH_POINTS, points))
    for what, limit, each in counts:
        if sum(each) > limit:
            raise InputError(
                f"The characters have {sum(each)} {what} in all, {max(each)} of them on "
                f"{described(shot.names[each.index(max(each))])}. The limit is {limit}."
            )
    if (poses := len(cast) * shot.frame_count) > limits.MAX_CAST_POSES:
        raise InputError(
            f"{len(cast)} characters on {shot.frame_count} frames make {poses} poses. "
            f"The limit is {limits.MAX_CAST_POSES}. Split it into shorter shots."
        )


def check_starts(names: tuple[str, ...], solos: Sequence[ShotFields]) -> None:
    starts = [
        (name, _start(solo), smpl.size(solo.character))
        for name, solo in zip(names, solos, strict=True)
    ]
    for (name, here, size), (other, there, other_size) in combinations(starts, 2):
        scale, apart = (size + other_size) / 2, there - here
        if np.hypot(*apart[:2]) < _BESIDE * scale and abs(apart[2]) < _ABOVE * scale:
            raise InputError(
                f"Both {described(name)} and {described(other)} start at x = {there[0]:.2f}, "
                f"y = {there[1]:.2f}. Place them {_BESIDE * scale:.2f} m apart or more."
            )


def _start(solo: ShotFields) -> FloatArray:
    """Where the pelvis is as the shot begins."""
    if solo.motion is not None:
        return solo.motion.root[0]
    if solo.history is not None:
        return solo.history.root[-1]
    first = (key for key in solo.keys if key.frame == solo.frames[0] and "root" in key.parts)
    return next((key.pose.root[0] for key in first), solo.character.offsets[0])
