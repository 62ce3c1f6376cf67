"""Keeping props in the hands that hold them, when a finished motion is eased onto its keys."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.report import Hold
from ...bridge.shot import Shot
from ...bridge.take import PropMotion, Take
from ...rigs import smpl
from ...rigs.arrays import smoothstep
from ...rigs.motion import Motion
from ..steering.handling import blended, pose, pose_of

# So long after a hand takes hold, and before it lets go, the prop has gone all the way with it.
_EASE_SECONDS = 0.2


def in_hand(
    shot: Shot, props: Mapping[str, PropMotion], holds: Sequence[Hold], old: Motion, new: Motion
) -> dict[str, PropMotion]:
    """What the props do with a new motion. Outside its holds each stays as it was."""
    moved, (first, last) = dict(props), shot.frames
    frames = np.arange(first, last + 1)
    for name in {hold.prop for hold in holds} - {p.name for p in shot.props if p.hinge}:
        poses = was = pose(props[name].positions, props[name].rotations)
        total = np.zeros(len(frames))
        for hold in (hold for hold in holds if hold.prop == name):
            wrist, (start, end) = smpl.NAMES.index(hold.joint), hold.frames
            since = frames - (start if start > first else -np.inf)
            until = (end if end < last else np.inf) - frames
            weights = smoothstep(np.minimum(since, until) / (_EASE_SECONDS * shot.fps))
            total += weights
            wanted = pose_of(new, wrist) @ np.linalg.inv(pose_of(old, wrist)) @ was
            poses = blended(poses, wanted, weights / np.maximum(total, 1))
        moved[name] = PropMotion(poses[:, :3, 3], poses[:, :3, :3])
    return moved


def shared_props(takes: Sequence[Take], first: int) -> dict[str, PropMotion]:
    """The props of the first take, but as another has them on the frames on which it holds them."""
    props = dict(takes[0].props)
    for take, hold in ((each, hold) for each in takes[1:] for hold in each.report.holds):
        frames, own = slice(hold.frames[0] - first, hold.frames[1] - first + 1), props[hold.prop]
        own = replace(own, positions=own.positions.copy(), rotations=own.rotations.copy())
        own.positions[frames] = take.props[hold.prop].positions[frames]
        own.rotations[frames] = take.props[hold.prop].rotations[frames]
        props[hold.prop] = own
    return props
