"""Plans keyed in code, with planted feet but no regard for dynamics."""

from dataclasses import replace

import mujoco
import numpy as np

from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.physics.trajectory import join
from bodydouble.rigs import ik, smpl
from bodydouble.rigs import rotations as rot
from bodydouble.rigs.arrays import smoothstep


def track(plan, props=(), quality="preview"):
    """Perform all but the first two frames, 16 at a time from plans of 32."""
    tracker = Tracker(plan[:2], props, quality)
    starts = range(2, len(plan), 16)
    return join([tracker.perform(plan[i : i + 32], min(16, len(plan) - i)) for i in starts])


def replay(path):
    """Step a saved record with nothing but MuJoCo, and yield its data after every frame."""
    with np.load(path) as record:
        model = mujoco.MjModel.from_xml_string(str(record["mjcf"]))
        data = mujoco.MjData(model)
        data.qpos[:], data.qvel[:] = record["qpos0"], record["qvel0"]
        for frame in record["ctrl"].reshape(-1, round(1 / 30 / model.opt.timestep), model.nu):
            for data.ctrl[:] in frame:
                mujoco.mj_step(model, data)
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            yield data


def ramp(frames, start, end):
    return smoothstep((np.arange(frames) - start) / (end - start))


def turned(motion, joint, axis, degrees):
    rotations = motion.rotations.copy()
    rotations[:, joint] = rot.about(axis, np.radians(degrees)) @ rotations[:, joint]
    return replace(motion, rotations=rotations)


def shifted(stand, pelvis, feet=(0, 0)):
    """Move the pelvis and each foot by their own offsets."""
    motion = replace(stand, root=stand.root + pelvis)
    for ankle, offset in zip(smpl.ANKLES, feet, strict=True):
        goals = stand.positions[:, ankle] + offset
        motion = ik.reach(motion, ankle, goals, stand.world_rotations[:, ankle])
    return motion


def walk(frames=66, skeleton=smpl.SKELETON):
    """Steps of 0.4 m every half second along -Y, at the default size."""
    size, steps = smpl.size(skeleton), range(frames // 15 + 1)
    feet = np.zeros((2, frames, 3))
    for step in steps:
        swing = ramp(frames, 12 + 15 * step, 24 + 15 * step)
        feet[step % 2, :, 1] -= (0.8 if step else 0.4) * swing
        feet[step % 2, :, 2] += 0.07 * np.sin(np.pi * swing)
    pelvis = np.zeros((frames, 3))
    pelvis[:, 1] = -0.8 / 30 * np.cumsum(ramp(frames, 4, 24))
    pelvis[:, 2] = -0.05 * ramp(frames, 1, 14)
    return shifted(smpl.standing(skeleton, frames), pelvis * size, feet * size)


def run(frames=50, speed=2.0):
    """Strides of 0.8 s along -Y, with each foot down for a third of that."""
    steps, feet = np.arange(frames) / 12, np.zeros((2, frames, 3))
    for side, foot in enumerate(feet):
        stride, phase = np.divmod((steps + side) / 2, 1)
        swing = np.clip((phase - 1 / 3) * 1.5, 0, 1)
        foot[:, 1] = -0.8 * speed * (stride + smoothstep(swing) - side / 2 + 1 / 6)
        foot[:, 2] = 0.2 * np.sin(np.pi * swing)
    bounce = -0.09 - 0.04 * np.cos(2 * np.pi * (steps - 1 / 3))
    pelvis = np.column_stack([0 * steps, -0.4 * speed * steps, bounce])
    return shifted(smpl.standing(frames=frames), pelvis, feet)


def step_up(frames=66):
    """Step 0.45 m forward and 0.2 m up, left foot first."""

    def stride(start):
        forward, up = ramp(frames, start + 4, start + 14), ramp(frames, start, start + 8)
        down = ramp(frames, start + 10, start + 16)
        return np.outer(forward, (0, -0.45, 0)) + np.outer(0.27 * up - 0.07 * down, (0, 0, 1))

    pelvis = np.outer(ramp(frames, 12, 46), (0, -0.45, 0))
    pelvis[:, 0] = 0.06 * (ramp(frames, 18, 34) * 2 - ramp(frames, 0, 10) - ramp(frames, 44, 56))
    pelvis[:, 2] = 0.22 * ramp(frames, 30, 48) - 0.04 * ramp(frames, 0, 10)
    return shifted(smpl.standing(frames=frames), pelvis, (stride(8), stride(34)))


def sit(frames=66):
    """Sit back to a pelvis 0.56 m high and 0.4 m behind the heels."""
    down = ramp(frames, 4, 34)
    stand = smpl.standing(frames=frames)
    pelvis = np.outer(down, (0, 0.4, 0.56 - stand.root[0, 2]))
    return shifted(turned(stand, smpl.SPINE1, "X", 40 * np.sin(np.pi * down)), pelvis)


def jump(frames=50):
    """Crouch, and then fly for 0.4 s on the arc that gravity gives."""
    times = np.arange(frames) / 30
    knots = [(0, 0), (0.1, 0), (0.4, -0.22), (0.5, -0.22), (0.7, 0)]
    knots += [(1.1, 0), (1.25, -0.18), (1.35, -0.18), (1.65, 0)]
    air = np.maximum(9.81 / 2 * (times - 0.7) * (1.1 - times), 0)
    height = np.interp(times, *np.transpose(knots)) + air
    pelvis = np.outer(np.convolve(height, [0.25, 0.5, 0.25], "same"), (0, 0, 1))
    return shifted(smpl.standing(frames=frames), pelvis, [np.outer(air, (0, 0, 1))] * 2)


def wave(frames=50):
    """Raise the right arm overhead, flap its wrist, and turn the head."""
    up = ramp(frames, 2, 24)
    motion = turned(smpl.standing(frames=frames), smpl.SHOULDERS[1], "Y", 160 * up)
    motion = turned(motion, smpl.WRISTS[1], "Y", 40 * up * np.sin(np.arange(frames) / 2.5))
    return turned(motion, smpl.HEAD, "Z", 45 * up)


def lifted(frames=50, height=0.4):
    """Rise into the air and stay there."""
    stand = smpl.standing(frames=frames)
    return replace(stand, root=stand.root + np.outer(ramp(frames, 4, 24), (0, 0, height)))


def long_legged():
    offsets = smpl.SKELETON.offsets.copy()
    offsets[smpl.KNEES + smpl.ANKLES] *= 1.25
    offsets[smpl.ELBOWS + smpl.WRISTS] *= 0.7
    offsets[smpl.KNEES, 0] = (0.03, -0.03)
    offsets[smpl.WRISTS, 1] = -0.02
    offsets[smpl.TOES, 0] = (0.03, -0.03)
    offsets[0, 2] += 0.25 * 0.815
    return replace(smpl.SKELETON, offsets=offsets)
