"""A motion as the checks read it: in the body's own directions, in metres and degrees."""

from functools import cached_property

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import BoolArray, FloatArray, runs
from ....rigs.contacts import lowest_point
from ....rigs.motion import Motion

LEFT, AHEAD, UP = 0, 1, 2
# Seconds that a beat is given to leave the one before it.
_SETTLING = 1.0


class Observed:
    """Vectors are (left, ahead, up) by each frame's heading. Frames come first, and then sides."""

    def __init__(self, motion: Motion) -> None:
        self.motion, self.fps = motion, motion.fps
        self.heights = motion.positions[..., UP]
        self.pelvis, self.head = self.heights[:, smpl.PELVIS], self.heights[:, smpl.HEAD]
        self.turn = np.degrees(motion.headings - motion.headings[0])

    @cached_property
    def settled(self) -> "Observed":
        return Observed(self.motion[round(_SETTLING * self.fps) :])

    @cached_property
    def ending(self) -> "Observed":
        """The last half second."""
        return Observed(self.motion[-round(self.fps / 2) :])

    def own(self, vectors: FloatArray) -> FloatArray:
        """World vectors of shape (frames, any, 3), in the body's directions."""
        return rot.rotate(rot.about("Z", -self.motion.headings)[:, None], vectors) * (1, -1, 1)

    def span(self, origins: list[int], joints: list[int]) -> FloatArray:
        return self.own(self.motion.positions[:, joints] - self.motion.positions[:, origins])

    def rate(self, values: FloatArray) -> FloatArray:
        return np.gradient(values, 1 / self.fps, axis=0)

    @cached_property
    def arms(self) -> FloatArray:
        return self.span(smpl.SHOULDERS, smpl.WRISTS)

    @cached_property
    def legs(self) -> FloatArray:
        return self.span(smpl.HIPS, smpl.ANKLES)

    @cached_property
    def soles(self) -> FloatArray:
        """The height of each foot's lowest point."""
        return smpl.sole_positions(self.motion)[..., UP].min(axis=-1)

    @cached_property
    def lowest(self) -> FloatArray:
        return lowest_point(self.motion)

    @cached_property
    def stance(self) -> FloatArray:
        """From the right ankle to the left."""
        return self.span(smpl.ANKLES[1:], smpl.ANKLES[:1])[:, 0]

    @cached_property
    def velocity(self) -> FloatArray:
        """The pelvis's mean velocity."""
        return self.own(self.rate(self.motion.root)[:, None])[:, 0].mean(axis=0)

    @cached_property
    def lean(self) -> FloatArray:
        """How far the trunk is bent forward."""
        trunk = self.span([smpl.PELVIS], [smpl.NECK])[:, 0]
        return np.degrees(np.arctan2(trunk[:, AHEAD], trunk[:, UP]))

    @cached_property
    def gaze(self) -> FloatArray:
        """The way that the face points, in the world."""
        return rot.rotate(self.motion.world_rotations[:, smpl.HEAD], (0, -1, 0))

    @cached_property
    def pitch(self) -> FloatArray:
        """How far the face points above level."""
        return np.degrees(np.arcsin(self.gaze[:, UP].clip(-1, 1)))

    @cached_property
    def yaw(self) -> FloatArray:
        """How far the face points to the left of the hips."""
        own = self.own(self.gaze[:, None])[:, 0]
        return np.degrees(np.arctan2(own[:, LEFT], own[:, AHEAD]))

    @cached_property
    def hands(self) -> FloatArray:
        """From each shoulder to its hand."""
        return self.span(smpl.SHOULDERS, smpl.HANDS)

    @cached_property
    def hand_speeds(self) -> FloatArray:
        """Each hand's speed about its shoulder."""
        return length(self.rate(self.hands))

    @cached_property
    def hand_gap(self) -> FloatArray:
        return length(self.span(smpl.HANDS[:1], smpl.HANDS[1:])[:, 0])

    @cached_property
    def to_mouth(self) -> FloatArray:
        """Each hand's distance from the mouth."""
        mouth = self.motion.positions[:, smpl.HEAD] + 0.1 * self.gaze
        return length(self.motion.positions[:, smpl.HANDS] - mouth[:, None])

    @property
    def seconds(self) -> float:
        return len(self.motion) / self.fps

    @property
    def strays(self) -> float:
        """The farthest that the pelvis gets from its start, over the ground."""
        return float(length(self.motion.root[:, :UP] - self.motion.root[0, :UP]).max())

    @property
    def upright(self) -> bool:
        return bool(self.head.min() > 1.2)

    @property
    def stays(self) -> bool:
        """Once settled it is upright and keeps within 0.6 m."""
        return self.settled.strays < 0.6 and self.settled.upright

    def flights(self, clearance: float) -> list[tuple[int, int]]:
        return runs(self.lowest > clearance)

    def longest(self, mask: BoolArray) -> float:
        """The seconds for which the mask, or one of its sides, holds without a break."""
        spells = [spell for side in mask.reshape(len(mask), -1).T for spell in runs(side)]
        return max((stop - start for start, stop in spells), default=0) / self.fps


def toward(side: int) -> int:
    """The sign of the left, which is side 0, or of the right, which is side 1."""
    return 1 - 2 * side


def either(side: int | None) -> list[int]:
    """The side that was named, or else both."""
    return [0, 1] if side is None else [side]


def length(vectors: FloatArray) -> FloatArray:
    return np.linalg.norm(vectors, axis=-1)


def swings(values: FloatArray, least: float) -> int:
    """How many times the values travel one way by ``least`` or more, between turning points."""
    count, way, low, high = 0, 0, values[0], values[0]
    for value in values.tolist():
        low, high = min(low, value), max(high, value)
        turned = 1 if value - low >= least else -1 if high - value >= least else 0
        if turned:
            count, way, low, high = count + (turned != way), turned, value, value
    return count
