"""The pin solver: plants feet and lands goals by moving the root, the feet and the arms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, capped, interpolate, smoothstep, unit
from ...rigs.contacts import lowest_point, stance_mask
from ...rigs.ik import reach, rise_of
from ...rigs.motion import Motion
from . import knees
from .easing import Correction
from .goals import Goal, highest
from .offsets import LEFT_FOOT, ROOT, stride_offsets
from .turns import turned_to

_GRIP, _ANCHOR, _SEAT = 60.0, 3.0, 30.0
# Low enough that a foot can still pivot under a turning body.
_TURN_GRIP = 8.0
_EASE_SECONDS = 0.6
_ALOFT, _MOST_DROP = 0.05, 0.12
_MOST_LEAN = 0.25
# In metres: how much higher a body that is in the air may be sent.
_HIGHER_JUMP = 0.25
# A goal that needs a faster correction than this is approached and reported, not forced.
_FASTEST_SHIFT = 1.2
_FASTEST_TURN = np.radians(120)


def pin(
    motion: Motion,
    goals: Sequence[Goal] = (),
    fixed: int = 0,
    keep_path: bool = False,
    seated: bool = False,
    keep_heights: bool = False,
) -> Motion:
    """Plant the feet and land those goals that fall within the motion.

    Args:
        motion: At or near 30 fps, with the floor at z = 0.
        fixed: How many frames at the start must not change.
        keep_path: Hold the root to its path, so that only the legs take up their own sliding.
        seated: Hold it there even if the feet must then slide.
        keep_heights: Neither put the feet on the floor nor straighten the legs.
    """
    if len(motion) < max(3, fixed + 1):
        return motion
    goals = [goal for goal in goals if fixed - 1 < goal.frame <= len(motion) - 1]
    anchor = _SEAT if seated else _ANCHOR * keep_path
    result = _Pinning(motion, goals, fixed).solve(anchor, keep_heights)
    result = turned_to(result, goals, fixed)
    result.root[:fixed], result.rotations[:fixed] = motion.root[:fixed], motion.rotations[:fixed]
    return replace(result)


def leaned(motion: Motion, joint: int, shift: FloatArray) -> Motion:
    """Bend at the waist, within reason, so that a joint of the upper body moves toward a shift."""
    trunk = motion.positions[:, joint] - motion.positions[:, smpl.SPINE1]
    lean = capped(rot.to_rotvec(rot.between(trunk, trunk + shift)), _MOST_LEAN)
    pelvis, rotations = motion.rotations[:, 0], motion.rotations.copy()
    local = rot.from_rotvec(rot.rotate(rot.inverse(pelvis), lean))
    rotations[:, smpl.SPINE1] = local @ rotations[:, smpl.SPINE1]
    return replace(motion, rotations=rotations)


class _Pinning:
    """The body and the two feet, corrected separately and put together by IK at the end."""

    def __init__(self, motion: Motion, goals: Sequence[Goal], fixed: int) -> None:
        self.body, self.fixed, self.size = motion, fixed, smpl.size(motion.skeleton)
        footed = {goal.frame for goal in goals if goal.joint in smpl.TOES}
        self.goals = [goal if goal.frame in footed else self._in_reach(goal) for goal in goals]
        self.planted = stance_mask(motion)
        self.held: BoolArray = self.planted[1:] & self.planted[:-1]
        self.ankles = motion.positions[:, smpl.ANKLES]
        self.feet = motion.world_rotations[:, smpl.ANKLES]
        self.frames = np.arange(len(motion), dtype=float)
        self.fade_in = smoothstep((self.frames - fixed + 1) / 5 if fixed else self.frames + 1)

    def solve(self, anchor: float, keep_heights: bool) -> Motion:
        extension = np.linalg.norm(self.ankles - self.body.positions[:, smpl.HIPS], axis=-1)
        self._turn()
        self._flatten_feet()
        self._lean()
        self._travel(anchor)
        if not keep_heights:
            self._ground_feet()
            self._raise_pelvis(extension)
        self._drop_pelvis(extension)
        self._lift()
        self._ease_knees(extension)
        for side, ankle in enumerate(smpl.ANKLES):
            self.body = reach(self.body, ankle, self.ankles[:, side], self.feet[:, side])
        for wrist in smpl.WRISTS:
            if goals := self._goals(wrist):
                shift = self._eased(goals, [goal.miss(self.body) for goal in goals])
                self.body = reach(self.body, wrist, self.body.positions[:, wrist] + shift)
        return self.body

    def _in_reach(self, goal: Goal) -> Goal:
        """A goal that is too high is stretched for. It does not lift the body off its feet."""
        top = highest(self.body.skeleton, goal.joint)
        if not goal.position[2] > top:
            return goal
        off = max(float(lowest_point(self.body.sample([goal.frame]))[0]), 0)
        return goal.under(top + off + _HIGHER_JUMP * self.size * (off > _ALOFT * self.size))

    def _goals(self, *joints: int) -> list[Goal]:
        return [g for g in self.goals if g.joint in joints and not np.isnan(g.position).all()]

    def _seconds_to(self, goal: Goal) -> float:
        return (goal.frame - self.fixed + 1) / self.body.fps

    def _eased(self, goals: Sequence[Goal], shifts: Sequence[FloatArray]) -> FloatArray:
        """A shift for every frame. Goals that share a frame get the mean of theirs."""
        if not goals:
            return np.zeros((len(self.body), 3))
        at, own = np.unique([goal.frame for goal in goals], return_inverse=True)
        means = np.array([np.array(shifts)[own == index].mean(axis=0) for index in range(len(at))])
        return Correction(at, _EASE_SECONDS * self.body.fps, self.fixed).spread(
            means, len(self.body)
        )

    def _soles(self) -> FloatArray:
        offsets = smpl.sole_offsets(self.body.skeleton)
        return self.ankles[:, :, None] + rot.rotate(self.feet[:, :, None], offsets)

    def _shift(self, goal: Goal) -> FloatArray:
        """How far the goal asks its foot, or else the whole body, to move."""
        if goal.joint in smpl.TOES:
            side = smpl.TOES.index(goal.joint)
            toes = (
                self.ankles[:, side] + self.feet[:, side] @ self.body.skeleton.offsets[goal.joint]
            )
            shift = np.nan_to_num(goal.position - interpolate(goal.frame, self.frames, toes))
        else:
            shift = goal.miss(self.body)
        if goal.joint in smpl.WRISTS:
            side, pose = smpl.WRISTS.index(goal.joint), self.body.sample([goal.frame]).positions[0]
            arm = pose[goal.joint] + shift - pose[smpl.SHOULDERS[side]]
            # The body moves only for what is too far for the arm, or too close to its shoulder.
            length, distance = smpl.limb_length(self.body.skeleton, goal.joint), np.linalg.norm(arm)
            beyond = distance - np.clip(distance, 0.4 * length, 0.97 * length)
            shift = unit(arm) * beyond * ~np.isnan(goal.position)
        return capped(shift, _FASTEST_SHIFT * self.size * self._seconds_to(goal))

    def _turn(self) -> None:
        turns = []
        for goal in self.goals:
            if not np.isnan(goal.heading):
                most = _FASTEST_TURN * self._seconds_to(goal)
                turns.append((ROOT, goal.frame, float(np.clip(goal.turn(self.body), -most, most))))
        slip = rot.wrap(np.diff(rot.heading(self.feet), axis=0))
        yaw = stride_offsets(slip, self.held, turns, self.fixed, _TURN_GRIP)
        # The feet's own slip must not steer the body; only a goal may.
        steering = np.zeros_like(yaw)
        if turns:
            steering = stride_offsets(0 * slip, self.held, turns, self.fixed, _TURN_GRIP)
        turned = rot.about("Z", steering)
        self.feet = rot.about("Z", (yaw - (yaw - steering)[:, :1])[:, 1:]) @ self.feet
        centre = self.body.root[:, None]
        self.ankles = centre + rot.rotate(turned[:, 1:], self.ankles - centre)
        rotations = self.body.rotations.copy()
        rotations[:, 0] = turned[:, ROOT] @ rotations[:, 0]
        self.body = replace(self.body, rotations=rotations)

    def _flatten_feet(self) -> None:
        """Lay a planted foot flat, unless it is clearly on its heel or its toes."""
        level = rot.about("Z", rot.heading(self.feet))
        tilt = rot.to_rotvec(rot.inverse(level) @ self.feet)
        kept = smoothstep((np.abs(np.degrees(tilt)) - [2, 8, 0]) / [14, 30, 1])
        weight = gaussian_filter1d(self.planted.astype(float), 1.0, axis=0, mode="nearest")
        weight *= self.fade_in[:, None]
        self.feet = level @ rot.from_rotvec(tilt * (1 - weight[..., None] * (1 - kept)))

    def _lean(self) -> None:
        """Bend at the waist toward head goals, so that the legs have less to do."""
        if goals := self._goals(smpl.HEAD):
            shift = self._eased(goals, [self._shift(goal) for goal in goals])
            self.body = leaned(self.body, smpl.HEAD, shift / 2)

    def _travel(self, anchor: float) -> None:
        soles = self._soles()
        # The point that must not slip is the lower of heel and ball, or their middle when flat.
        heel = smoothstep(0.5 + (soles[..., 1, 2] - soles[..., 0, 2]) / (0.02 * self.size))
        heel = (heel[1:] + heel[:-1])[..., None] / 2
        steps = np.diff(soles, axis=0)
        slip = heel * steps[:, :, 0] + (1 - heel) * steps[:, :, 1]
        shifts = [(goal, self._shift(goal)) for goal in self._goals(*range(len(smpl.NAMES)))]
        root = self.body.root.copy()
        for axis in (0, 1):
            goals = [
                (_part(goal.joint), goal.frame, float(shift[axis]))
                for goal, shift in shifts
                if not np.isnan(goal.position[axis])
            ]
            offsets = stride_offsets(slip[..., axis], self.held, goals, self.fixed, _GRIP, anchor)
            root[:, axis] += offsets[:, ROOT]
            self.ankles[..., axis] += offsets[:, 1:]
        self.body = replace(self.body, root=root)

    def _ground_feet(self) -> None:
        heights = self._soles()[..., 2].min(axis=-1)
        for side, toe in enumerate(smpl.TOES):
            height, planted = heights[:, side], self.planted[:, side]
            lift = np.zeros(len(height))
            if planted.any():
                lift = np.interp(self.frames, self.frames[planted], -height[planted])
            # A foot that is well off the floor may be on a step, and keeps its height.
            lift *= 1 - smoothstep(height / (_ALOFT * self.size) - 1)
            lift = np.maximum(lift, -height) * self.fade_in
            self.ankles[:, side, 2] += lift
            if goals := [goal for goal in self._goals(toe) if not np.isnan(goal.position[2])]:
                to_goals = self._eased(goals, [self._shift(goal) for goal in goals])[:, 2]
                self.ankles[:, side, 2] += np.maximum(to_goals, -np.maximum(height + lift, 0))

    def _legs(self, extension: FloatArray) -> tuple[FloatArray, FloatArray]:
        """From each ankle to its hip, and the lengths that the legs had, as `knees` takes them."""
        length = smpl.leg_length(self.body.skeleton)
        return (self.body.positions[:, smpl.HIPS] - self.ankles) / length, extension / length

    def _raise_pelvis(self, extension: FloatArray) -> None:
        down = 1 - smoothstep(self._soles()[..., 2].min(axis=-1) / (_ALOFT * self.size))
        rise = knees.pelvis_rise(*self._legs(extension), down, self.fixed)
        rise *= smpl.leg_length(self.body.skeleton)
        self.body = self.body.moved(np.outer(rise, [0, 0, 1]))
        free = [not self._goals(toe) for toe in smpl.TOES]
        self.ankles[..., 2] += rise[:, None] * (1 - down) * free

    def _ease_knees(self, extension: FloatArray) -> None:
        rise = knees.foot_rise(*self._legs(extension), self.fixed)
        for side, toe in enumerate(smpl.TOES):
            for goal in self._goals(toe):
                rise[:, side] *= smoothstep((np.abs(self.frames - goal.frame) - 1) / 4)
        self.ankles[..., 2] += rise * smpl.leg_length(self.body.skeleton)

    def _drop_pelvis(self, extension: FloatArray) -> None:
        """Lower the body where a planted foot has gone out of its leg's reach."""
        longest = np.maximum(extension, 0.997 * smpl.leg_length(self.body.skeleton))
        legs = self.body.positions[:, smpl.HIPS] - self.ankles
        needed = ((legs[..., 2] - rise_of(legs, longest)) * self.planted).max(axis=1)
        drop = knees.pelvis_drop(needed.clip(0, _MOST_DROP * self.size))
        self.body = self.body.moved(np.outer(-drop * self.fade_in, [0, 0, 1]))

    def _lift(self) -> None:
        joints = (smpl.PELVIS, smpl.HEAD, *smpl.WRISTS)
        goals = [goal for goal in self._goals(*joints) if not np.isnan(goal.position[2])]
        lift = self._eased(goals, [self._shift(goal) for goal in goals])
        self.body = self.body.moved(lift * [0, 0, 1])


def _part(joint: int) -> int:
    return LEFT_FOOT + smpl.TOES.index(joint) if joint in smpl.TOES else ROOT
