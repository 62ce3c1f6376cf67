"""Any character, anywhere, as a model was trained to see it."""

from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..pin.goals import Goal


class View:
    """The model's view: the default character, at the origin and facing -Y on the last frame."""

    def __init__(self, past: Motion) -> None:
        self.skeleton = past.skeleton
        self.origin, self.heading = past.root[-1] * [1, 1, 0], float(past.headings[-1])
        size, height = smpl.size(past.skeleton), past.skeleton.offsets[0, 2]
        self.scale = np.array([size, size, height / smpl.SKELETON.offsets[0, 2]])
        self.now = past.positions[-1]

    def points_in(self, points: FloatArray) -> FloatArray:
        return rot.rotate(rot.about("Z", -self.heading), points - self.origin) / self.scale

    def motion_in(self, motion: Motion) -> Motion:
        rotations = motion.moved(turn=-self.heading).rotations
        return Motion(smpl.SKELETON, motion.fps, self.points_in(motion.root), rotations)

    def motion_out(self, motion: Motion) -> Motion:
        own = replace(motion, skeleton=self.skeleton, root=motion.root * self.scale)
        return own.moved(self.origin, self.heading)

    def goal_in(self, goal: Goal) -> Goal:
        # X and Y mix in the turned view, so where only one is set the other stays as it is now.
        free = np.isnan(goal.positions)
        points = self.points_in(np.where(free, self.now[goal.joint], goal.positions))
        points[free[:, :2].all(axis=1), :2] = points[free[:, 2], 2] = np.nan
        return replace(goal, positions=points, heading=float(rot.wrap(goal.heading - self.heading)))


def is_unposed(past: Motion) -> bool:
    return bool(np.allclose(past.rotations[:, 1:], np.eye(3), atol=0.02))


def posed(past: Motion) -> Motion:
    """The rest pose is a rig that nobody has posed, so it counts as standing with the arms down."""
    if is_unposed(past):
        return replace(past, rotations=past.rotations @ smpl.standing(past.skeleton).rotations)
    return past
