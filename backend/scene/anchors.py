"""Targets that sit on a prop or on another character, as targets in the world."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot, Target
from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.motion import Motion
from .props import from_degrees, prop_axes, to_degrees

# Another character is expected to keep its speed over the ground for so many frames.
_FORESIGHT = 30


def in_world(
    target: Target,
    shot: Shot,
    moved: Mapping[str, PropMotion],
    others: Mapping[str, Motion],
    index: int = -1,
    ahead: float = 0.0,
) -> Target | None:
    """None if it sits on a character that is not among the others.

    Args:
        index: The frame of those motions by which it is placed.
        ahead: How many frames after that one it is wanted.
    """
    if target.character is not None:
        if (other := others.get(target.character)) is None:
            return None
        joint = smpl.NAMES.index(target.on)
        origin, axes = other.positions[index, joint], other.world_rotations[index, joint]
        step = np.diff(other.root[-2:], axis=0).sum(axis=0) * [1, 1, 0]
        origin = origin + step * np.clip(ahead, 0, _FORESIGHT)
    elif target.prop and target.prop in moved:
        origin, axes = moved[target.prop].positions[index], moved[target.prop].rotations[index]
    elif target.prop is not None:
        prop = next(prop for prop in shot.props if prop.name == target.prop)
        origin, axes = np.array(prop.position), prop_axes(prop)
    else:
        return target
    heading, rotation = target.heading, target.rotation
    if heading is not None:
        heading += float(np.degrees(rot.heading(axes)))
    if rotation is not None:
        rotation = to_degrees(axes @ from_degrees(rotation))
    position = tuple(origin + axes @ np.array(target.position))
    return Target(target.joint, target.frame, position, heading, target.label, rotation)


def as_played(shot: Shot, moved: Mapping[str, PropMotion], others: Mapping[str, Motion]) -> Shot:
    """The shot with each target where it was on its frame of a finished take."""
    if not any(target.is_anchored for target in shot.targets):
        return shot
    placed = (in_world(t, shot, moved, others, t.frame - shot.frames[0]) for t in shot.targets)
    return replace(shot, targets=tuple(filter(None, placed)))
