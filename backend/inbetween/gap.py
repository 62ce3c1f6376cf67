"""A gap between two known poses, on the shot's frames and on the models' clock."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import lowest_point
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..footing.soles import OFF_THE_FLOOR, height_over
from ..footing.warp import measured
from ..scene.ground import Ground

_HISTORY_FRAMES, _AFTER_FRAMES = 16, 2
# In metres and seconds.
_HIGHEST_JUMP, _LONGEST_FLIGHT = 0.6, 0.45


@dataclass(frozen=True, eq=False)
class Gap:
    """What is known around some frames that are not.

    Attributes:
        before: Up to the gap's start. One pose means that nothing is known of what leads to it.
        key: The pose that ends the gap.
        steps: Frames from the start to the key.
        after: The known frames that directly follow the key, or else the next known pose.
        wait: Frames from the key to the first pose of ``after``.
    """

    before: Motion
    key: Motion
    steps: int
    after: Motion | None = None
    wait: float = 1

    @property
    def seconds(self) -> float:
        return self.steps / self.key.fps

    @property
    def clock_steps(self) -> int:
        return max(round(self.seconds * FPS), 2)

    @property
    def following(self) -> Motion:
        """The frames that directly follow the key, of which there may be none."""
        return self.after if self.after and self.wait == 1 else self.key[:0]

    def interpolated(self) -> Motion:
        """Root lerp and joint slerp, on the frames after the start and up to the key."""
        ends = concatenate([self.before[-1:], self.key])
        return ends.sample(np.arange(1, self.steps + 1) / self.steps)

    def ground(self) -> float:
        """The height of what the body stands on, such as a platform. It is 0 near the floor."""
        known = concatenate([self.before[-_HISTORY_FRAMES:], self.key])
        lowest, size = float(lowest_point(known).min()), smpl.size(self.key.skeleton)
        flies = self.seconds < _LONGEST_FLIGHT and 0 < lowest < _HIGHEST_JUMP * size
        return 0.0 if flies or abs(lowest) < OFF_THE_FLOOR * size else lowest

    def floors(self, ground: Ground) -> tuple[float, float]:
        """The height of a floor that the ground lacks, or 0; and of the lowest floor of all."""
        ends, size = (self.before[-_HISTORY_FRAMES:], self.key), smpl.size(self.key.skeleton)
        over = min(float(height_over(ground, each).min()) for each in ends)
        if ground.is_flat or (abs(over) > OFF_THE_FLOOR * size and self.seconds >= _LONGEST_FLIGHT):
            return self.ground(), self.ground()
        return 0.0, min(float(measured(ground, each).floor[-1]) for each in ends)

    def raised(self, height: float) -> "Gap":
        before, key = (part.moved((0, 0, height)) for part in (self.before, self.key))
        after = self.after.moved((0, 0, height)) if self.after else None
        return replace(self, before=before, key=key, after=after)

    def on_clock(self, most: float = np.inf) -> "Gap":
        """The same gap at about 30 fps, stretched a little to have both its ends on frames.

        Args:
            most: A gap of more steps than this is sped up to have this many.
        """
        steps = int(min(self.clock_steps, most))
        stride = self.steps / steps
        back = stride * np.arange(_HISTORY_FRAMES if len(self.before) > 1 else 1.0)[::-1]
        before = _continued(self.before, np.subtract(len(self.before) - 1, back))
        after, wait = None, 1.0
        if self.following:
            ahead = stride * np.arange(1, _AFTER_FRAMES + 1)
            after = _continued(concatenate([self.key, self.following]), ahead)
        elif self.after:
            after, wait = replace(self.after, fps=FPS), max(self.wait / stride, 1.01)
        return Gap(before, replace(self.key, fps=FPS), steps, after, wait)

    def from_clock(self, motion: Motion) -> Motion:
        """Poses for this gap's own frames, from those that fill it `on_clock`."""
        if len(motion) == self.steps:
            return replace(motion, fps=self.key.fps)
        before, after = self.before[-2:], self.following[:1]
        inner = np.arange(1, len(motion) + 1) * self.steps / len(motion)
        times = [np.arange(1 - len(before), 1), inner, self.steps + 1 + np.arange(len(after))]
        whole, at = concatenate([before, motion, after]), np.arange(1, self.steps + 1)

        def curve(values: FloatArray) -> FloatArray:
            return CubicSpline(np.concatenate(times), values)(at)

        quaternions = curve(rot.continuous(rot.to_quaternion(whole.rotations)))
        return replace(whole, root=curve(whole.root), rotations=rot.from_quaternion(quaternions))


def _continued(motion: Motion, frames: FloatArray) -> Motion:
    """Poses at fractional frames, labelled 30 fps. Past its ends the motion coasts to a stop."""
    inside = motion.sample(frames)
    if len(motion) == 1:
        return replace(inside, fps=FPS)
    beyond = frames - np.clip(frames, 0, len(motion) - 1)
    coast = 0.2 * motion.fps
    beyond = (coast * np.tanh(beyond / coast))[:, None]
    first = np.where(frames < 0, 0, len(motion) - 2)
    turn = rot.to_rotvec(rot.inverse(motion.rotations[first]) @ motion.rotations[first + 1])
    root = inside.root + beyond * (motion.root[first + 1] - motion.root[first])
    rotations = inside.rotations @ rot.from_rotvec(beyond[..., None] * turn)
    return Motion(motion.skeleton, FPS, root, rotations)
