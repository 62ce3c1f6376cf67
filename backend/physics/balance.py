"""Whether a body that is still up at the end of a take has already lost its balance."""

from collections.abc import Sequence

import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray
from ...rigs.contacts import lowest_point, speeds
from ..scene.props import Scene
from .anatomy import GRAVITY
from .trajectory import Trajectory

_DIRECTIONS = rot.forward(np.linspace(0, 2 * np.pi, 32, endpoint=False))[:, :2]
# In metres at the default size: how far outside the support the weight is, and where it is heading.
# Less will do for a body that is taking no step, whose soles are all slower than so many m/s.
_STEPPING, _PLANTED, _STILL = (0.04, 0.15), (0.01, 0.06), 0.15
# A prop catches the body if it is this near to its weight over the ground, and over this high.
_CAUGHT, _SEAT = 0.25, 0.15
# A pelvis lower than this has no height to fall from.
_DOWN = 0.35
_FEWEST_FRAMES, _RECENT_FRAMES, _LAST_FRAMES = 2, 6, 60


def toppling(take: Trajectory, props: Sequence[Prop]) -> BoolArray:
    """The last frames, if on those the weight sinks away from all that could hold it up.

    Feet and knees count wherever they are, so a stride that is cut short is no fall.
    """
    lost, motion = np.zeros(len(take.motion), dtype=bool), take.motion[-_LAST_FRAMES:]
    size, centres = smpl.size(motion.skeleton), take.centres[-_LAST_FRAMES:]
    floor = lowest_point(motion)
    if len(motion) < 2 or not take.contacts[-1] or motion.root[-1, 2] - floor[-1] < _DOWN * size:
        return lost
    velocity = np.gradient(centres, axis=0) * motion.fps
    # The capture point: where a foot would have to be put to stop an inverted pendulum.
    swing = np.sqrt(np.maximum(centres[:, 2] - floor, 0) / GRAVITY)
    capture = centres[:, :2] + swing[:, None] * velocity[:, :2]
    legs = np.hstack(
        [smpl.sole_positions(motion).reshape(len(motion), -1, 3), motion.positions[:, smpl.KNEES]]
    )
    soles = speeds(legs[:, :-2], motion.fps)[-_RECENT_FRAMES:]
    out, onward = size * np.array(_PLANTED if soles.max() < _STILL * size else _STEPPING)
    rises = velocity[:, 2] > 0
    for frame in range(-1, -len(motion) - 1, -1):
        points = np.vstack([legs[frame], *(each.position for each in take.contacts[frame])])
        extents = (points[:, :2] @ _DIRECTIONS.T).max(axis=0)
        weight, heading = (_DIRECTIONS @ at[frame, :2] - extents for at in (centres, capture))
        way = weight.argmax()
        if weight[way] < out or heading[way] < max(onward, weight[way] - out) or rises[frame]:
            break
        lost[frame] = True
    if lost.sum() < _FEWEST_FRAMES:
        return np.zeros_like(lost)
    scene, end = Scene(motion, props, take.props), motion.root[-1]
    for box in (scene.box(prop.name) for prop in props):
        nearest = box.centre + box.axes @ box.local(end).clip(-box.half, box.half)
        near = np.linalg.norm((nearest - end)[:2]) < _CAUGHT * size
        if near and floor[-1] + _SEAT * size < nearest[2] < motion.positions[-1, smpl.HEAD, 2]:
            return np.zeros_like(lost)
    return lost
