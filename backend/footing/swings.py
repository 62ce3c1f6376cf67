"""One foot's way from foothold to foothold, clear of the ground between them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, arctan2, smoothstep, unit
from ...rigs.motion import Motion
from ..pin.easing import bump
from ..scene.ground import UP, Ground
from .climbing import DOWNSTAIRS, UPSTAIRS
from .footholds import HIGHEST_STEP, Foothold
from .soles import SUNK, sole_line, tilts
from .warp import SHIFT, TURN

# Lengths are metres for the default character, and frames are at 30 fps.
# A swing that changes its height by this much, slopes aside, is wholly a stair's.
_RISER = 0.14
# The room that a swing leaves over an edge and before it, and the arc that a level one has.
_OVER, _AROUND, _LEVEL_ARC = 0.04, 0.04, 0.05
_SHORTEST = 0.1
# For so many frames before a stair's swing the heel is rising, and after it coming down.
_HEEL_UP, _HEEL_DOWN = 9, 5
# A correction fades out over so many frames.
FADE = 8


class Foot:
    """Lays one foot of a level motion on its footholds.

    Attributes:
        carried: How far its footholds have taken it on each frame, without the swings' arcs.
        tilts: The rotation vectors by which they tilt it.
        climbing: From 1 while it swings up a stair to -1 while it swings down one.
    """

    def __init__(
        self, ground: Ground, motion: Motion, holds: Sequence[Foothold], leaping: BoolArray
    ) -> None:
        side, self._ground, self._size = holds[0].side, ground, smpl.size(motion.skeleton)
        self._ankles = motion.positions[:, smpl.ANKLES[side]]
        self._feet = motion.world_rotations[:, smpl.ANKLES[side]]
        self._line = sole_line(motion.skeleton)[side]
        self._sole = smpl.sole_offsets(motion.skeleton)[side]
        soles = smpl.sole_positions(motion)[:, side]
        self._balls, self._lowest = soles[:, 1], soles[..., 2].min(axis=1)
        self._frames = np.arange(len(motion))
        self.carried, self._arcs, self.tilts = np.zeros((3, len(motion), 3))
        self._own_pitch = arctan2(self._feet[:, 2, 1], self._feet[:, 2, 2])
        self._pitch = self._own_pitch.copy()
        for hold in holds:
            own = slice(hold.start, hold.stop)
            self.carried[own] = hold.moves(self._balls[own])
            self.tilts[own] = tilts(hold.normal)
        self.climbing = np.zeros(len(motion))
        self._swings = [(a, b) for a, b in pairwise(holds) if a.stop < min(b.start, len(motion))]
        for last, following in self._swings:
            self._swing(last, following, bool(leaping[last.stop : following.start].any()))

    def warp(self, before: FloatArray) -> FloatArray:
        """The ankle's shift and turn on each frame, shape (frames, 2, 3), given the first ones."""
        axes = unit(self._feet[..., 0] * [1, 1, 0])
        pitched = rot.from_rotvec(axes * (self._pitch - self._own_pitch)[:, None])
        # It is pitched about its ball, and its lowest point keeps its height.
        heel = pitched @ self._feet @ (self._sole[0] - self._sole[1])
        sunk = self._lowest - self._balls[:, 2] - np.minimum(heel[:, 2], 0)
        turns = rot.from_rotvec(self.tilts) @ pitched
        balls = self._balls + self.carried + self._arcs + np.outer(sunk, UP)
        ankles = balls - turns @ self._feet @ self._sole[1]
        points = ankles[:, None] + rot.rotate((turns @ self._feet)[:, None], self._line)
        for last, following in self._swings:
            if following.start >= len(before) - 1:
                ankles[:, 2] += self._lift(points, last, following)
        values = _joined(before, np.stack([ankles - self._ankles, rot.to_rotvec(turns)], axis=1))
        # A seam that is fading out must not take the sole into the ground.
        feet = rot.from_rotvec(values[:, TURN]) @ self._feet
        soles = (self._ankles + values[:, SHIFT])[:, None] + rot.rotate(feet[:, None], self._sole)
        sunk = (self._ground.under(soles, SUNK * self._size).height - soles[..., 2]).max(axis=1)
        values[len(before) :, SHIFT, 2] += (sunk + np.minimum(self._lowest, 0)).clip(0)[
            len(before) :
        ]
        return values

    def _swing(self, last: Foothold, following: Foothold, leaps: bool) -> None:
        own, shares = self._during(last, following)
        start = self._balls[last.stop - 1]
        ball = (self._sole[1] - self._line.mean(axis=0)) @ rot.about("Z", following.heading).T
        is_seen = following.start < len(self._frames)
        end = self._balls[following.start] if is_seen else following.middle + ball
        way, progress = (end - start) * [1, 1, 0], smoothstep(shares)
        if np.linalg.norm(way) > _SHORTEST * self._size:
            progress = np.clip((self._balls[own] - start) @ way / (way @ way), 0, 1)
        first, final = last.moves(start), following.moves(end)
        self.carried[own] = first + np.outer(progress, final - first)
        tilted = tilts(np.array([last.normal, following.normal]))
        self.tilts[own] = tilted[0] + np.outer(smoothstep(shares), tilted[1] - tilted[0])

        stride, normal = following.place - last.place, last.normal + following.normal
        stepped = stride @ normal / normal[2]
        weight = float(smoothstep(abs(stepped) / (_RISER * self._size))) * (not leaps)
        if not weight:
            return
        self.climbing[own] = np.copysign(weight, stepped)
        travel, rise, pitch = (UPSTAIRS if stepped > 0 else DOWNSTAIRS).swing(np.r_[0, shares, 1])
        whole = (way + final - first) * [1, 1, 0]
        self._arcs[own] = weight * np.outer(travel[1:-1] - progress, whole)
        self._arcs[own, 2] = weight * (
            (rise[1:-1] - progress) * (final - first)[2]
            - (np.minimum(self._lowest[own], _LEVEL_ARC * self._size) + self._lowest[own]) / 2
        )
        lifts, lands = last.stop - 1, following.start
        before, after = (lifts - self._frames) / _HEEL_UP, (self._frames - lands) / _HEEL_DOWN
        wanted = np.where(before >= 0, pitch[0] * (1 - before.clip(0, 1)) ** 2, 0.0)
        wanted += np.where(after >= 0, pitch[-1] * (1 - after.clip(0, 1)), 0.0)
        wanted[own] = pitch[1:-1]
        weight *= float(smoothstep(2 * unit(whole) @ rot.forward(following.heading)))
        held = 1 - smoothstep(np.maximum(before, after - 0.5))
        self._pitch += weight * held * (wanted - self._pitch)

    def _lift(self, points: FloatArray, last: Foothold, following: Foothold) -> FloatArray:
        """The least smooth rise that takes a swing's sole over the ground."""
        (own, shares), lift = self._during(last, following), np.zeros(len(self._frames))
        stride, size = following.place - last.place, self._size
        room = smoothstep(np.minimum(shares, 1 - shares) / 0.3)[:, None] * size
        around = (_AROUND * room)[..., None] * unit(stride * [1, 1, 0])
        sole = points[own]
        top = max(last.shift[2], following.shift[2]) + HIGHEST_STEP * size
        probes = np.stack([sole - around, sole, sole + around])
        heights = self._ground.under(probes, top - probes[..., 2]).height
        # Toes that a level swing has in the floor are bent up later, here as there.
        bent = np.minimum(self._ankles[own, 2:] + self._feet[own, 2] @ self._line.T, 0)
        steps = np.abs(np.diff(heights[1], axis=1)).max() > 0.04 * size
        needed = (heights.max(axis=0) if steps else heights[1]) - sole[..., 2]
        needed = (needed + bent * (1 - steps * room / size) + steps * _OVER * room).max(axis=1)
        reach = bump(shares - shares[:, None], shares[:, None], 1 - shares[:, None])
        lift[own] = (np.maximum(needed, 0)[:, None] * reach).max(axis=0)
        return lift

    def _during(self, last: Foothold, following: Foothold) -> tuple[slice, FloatArray]:
        """A swing's frames, and the share of its time that has passed on each."""
        own = slice(last.stop, following.start)
        return own, (self._frames[own] - last.stop + 1) / (following.start - last.stop + 1)


def _joined(before: FloatArray, values: FloatArray) -> FloatArray:
    """The values, eased out of those that the first frames already have."""
    fixed = len(before)
    misses = before[-2:] - values[:fixed][-2:]
    steps = np.arange(1, len(values) - fixed + 1)[:, None, None]
    coasted = misses[-1] + (misses[-1] - misses[0]) * (1 - 0.5**steps)
    return np.concatenate([before, values[fixed:] + coasted * (1 - smoothstep(steps / FADE))])
