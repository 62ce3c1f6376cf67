"""Close a rig's own fingers round what it holds. The take's are those of the default hand."""

import numpy as np

from ...bridge.grasp import CLOSING, distance_in_hand, grasp
from ...bridge.take import Take
from ...rigs import smpl
from ...rigs.arrays import FloatArray, smoothstep
from ...rigs.hands import SIDES
from ...rigs.retarget.joint_map import carrier
from ..read.role import Role

# A digit's three bends as far back as it goes, and in a fist.
_BACK, _FIST = np.radians([(-25, 0, 0), (85, 95, 100)])
# In seconds: how long the grasp takes to come in, or to give way to a shape that is asked for.
_EASING = 0.2


def fitted_track(role: Role, take: Take, side: int) -> FloatArray:
    """One hand's track."""
    assert take.hands is not None
    shot, binding, wrist = role.shot, role.binding, smpl.WRISTS[side]
    track, hand = take.hands[:, side].copy(), binding.hands[side].hand
    frames, props = shot.frames[0] + np.arange(len(track)), {p.name: p for p in shot.props}
    axes = binding.size * binding.fit.axes[carrier(binding.fit.joints, wrist)] @ hand.axes

    def within(first: float, last: float) -> FloatArray:
        return smoothstep(1 + np.minimum(frames - first, last - frames) / (_EASING * shot.fps))

    free = np.ones(len(track))
    for shape in (each for each in shot.hands if each.hand in (SIDES[side], "both")):
        free *= 1 - within(*shape.frames)
    for hold in (each for each in take.report.holds if each.joint == smpl.NAMES[wrist]):
        first, last = hold.frames
        at, poses = (first + last) // 2 - shot.frames[0], take.props[hold.prop]
        distance = distance_in_hand(props[hold.prop], poses, take.motion, at, wrist, axes)
        flat, fist = np.tile(track[at], (2, 1, 1))
        flat[:, 1:], fist[:, 1:] = _BACK, _FIST
        _, closed = grasp(distance, flat, fist, hand.joint_positions, hand.pads)
        change = CLOSING * shot.fps
        shares = free * within(
            first + change * (first > frames[0]), last - change * (last < frames[-1])
        )
        track += shares[:, None, None] * (closed - track)
    return track
