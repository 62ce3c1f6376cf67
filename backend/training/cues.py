"""Frame-by-frame signs of what a body is doing, from which actions are recognised."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.contacts import lowest_point, speeds
from ...rigs.motion import Motion


@dataclass(frozen=True, eq=False)
class Cues:
    """One value a frame, in SI units. Those about one limb are about the left one.

    Attributes:
        forward: The pelvis's smoothed speed along its heading; ``leftward`` is across it.
        turn: The smoothed, unwrapped heading.
        height: Of the pelvis.
        trunk: 1 when the back is upright, and 0 when it is level.
        lowest: The height of the body's lowest part.
        feet: The heights of the lowest part of each sole, shape (frames, 2).
        body: Joint positions (leftward, ahead, up) from the floor under the pelvis.
        arms: From each shoulder to its wrist on the same axes, shape (frames, 2, 3).
        hand_speeds: Of those, smoothed.
        twist: How far the chest is turned to the left of the pelvis; ``gaze`` is the head's.
    """

    forward: FloatArray
    leftward: FloatArray
    speed: FloatArray
    turn: FloatArray
    height: FloatArray
    upright: BoolArray
    still: BoolArray
    airborne: BoolArray
    seated: BoolArray
    crouched: BoolArray
    punching: BoolArray
    kicking: BoolArray
    waving: BoolArray
    trunk: FloatArray
    lowest: FloatArray
    feet: FloatArray
    body: FloatArray
    arms: FloatArray
    hand_speeds: FloatArray
    twist: FloatArray
    gaze: FloatArray


def read_cues(motion: Motion) -> Cues:
    """The cues of motion on the default character at 30 fps."""
    at = motion.positions
    turn = gaussian_filter1d(motion.headings, 5, mode="nearest")
    facing = rot.about("Z", -turn)
    local = rot.rotate(facing[:, None], at - at[:, :1] * [1, 1, 0])
    velocity = gaussian_filter1d(np.gradient(at[:, 0], 1 / motion.fps, axis=0), 4, axis=0)
    leftward, backward, _ = rot.rotate(facing, velocity).T
    speed, height = np.hypot(leftward, backward), at[:, 0, 2]
    joint_speeds = gaussian_filter1d(speeds(at, motion.fps), 1, axis=0)
    trunk = (at[:, smpl.NECK, 2] - height) / 0.52
    upright = (height > 0.86) & (trunk > 0.92)
    feet_ahead = -local[:, smpl.ANKLES, 1].mean(axis=1)

    wrist, shoulder = at[:, smpl.WRISTS[0]], at[:, smpl.SHOULDERS[0]]
    arm = wrist - shoulder
    length = np.linalg.norm(arm, axis=-1)
    extending = np.gradient(length, 1 / motion.fps)
    hand_speed = gaussian_filter1d(speeds(arm, motion.fps), 4)
    arms_down = at[:, smpl.WRISTS, 2].max(axis=1) < height + 0.1
    toe, lowest, body = smpl.TOES[0], lowest_point(motion), local * [1, -1, 1]
    arms = body[:, smpl.WRISTS] - body[:, smpl.SHOULDERS]
    twist, gaze = (
        rot.heading(facing @ motion.world_rotations[:, joint]) for joint in (smpl.SPINE3, smpl.HEAD)
    )
    return Cues(
        forward=-backward,
        leftward=leftward,
        speed=speed,
        turn=turn,
        height=height,
        upright=upright,
        still=upright & arms_down & (joint_speeds.max(axis=1) < 0.2),
        airborne=lowest > 0.05,
        seated=(height > 0.42)
        & (height < 0.74)
        & (feet_ahead > 0.2)
        & (trunk > 0.6)
        & (speed < 0.2),
        crouched=(height > 0.25) & (height < 0.62) & (feet_ahead < 0.2) & (speed < 0.4),
        punching=(extending > 1.1) & (length > 0.43) & (np.abs(arm[:, 2]) < 0.2) & (speed < 0.7),
        kicking=(at[:, toe, 2] > 0.55) & (local[:, toe, 1] < -0.3) & (joint_speeds[:, toe] > 2),
        waving=(arm[:, 2] > 0.03)
        & (wrist[:, 2] > at[:, smpl.ELBOWS[0], 2] + 0.1)
        & (hand_speed > 0.35)
        & (at[:, smpl.WRISTS[1], 2] < height + 0.3)
        & (speed < 0.3)
        & upright,
        trunk=trunk,
        lowest=lowest,
        feet=smpl.sole_positions(motion)[..., 2].min(axis=-1),
        body=body,
        arms=arms,
        hand_speeds=gaussian_filter1d(speeds(arms, motion.fps), 3, axis=0),
        twist=twist,
        gaze=gaze,
    )
