"""Augmentation of Diffuse-CLoC's clips: walks are made to stoop, and leaps to tuck their legs.

Mocap has only seconds of ducking, and few leaps that would clear anything.
"""

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, runs, smoothstep
from ....rigs.ik import reach
from ....rigs.motion import Motion

# At its deepest the pelvis goes this far down and back, in metres, which keeps the balance.
_DOWN, _BACK = 0.27, 0.15
# These joints and all that they carry then lean this far forward, in degrees.
_LEANS = {"pelvis": 38, "spine1": 60, "spine3": 72, "left_shoulder": 5, "right_shoulder": 5}
_LEANS |= {"left_hip": 0, "right_hip": 0}
# The same for a crawl, and in metres a hand's length and a wrist's radius.
_CRAWL_LEANS, _HAND, _WRIST = {"pelvis": 14}, 0.15, 0.03
_CRAWL_LEANS |= {f"{side}_{part}": 0 for side in ("left", "right") for part in ("hip", "shoulder")}
# In frames: how long a stoop takes to make, how long it lasts, and the time between two.
_SINKING, _HELD, _UPRIGHT = (16, 26), (15, 80), (0, 15)
# In metres: the soles' least height in flight, a leap's least length, and how far a tuck lifts the
# feet. The pelvis sinks by a share of that, so that the centre of mass keeps its path.
_FLYING, _LEAP, _TUCK, _SINK = 0.04, 0.5, 0.2, 0.15
# A leap lifts the pelvis this high, in metres, after a second no faster than this, in m/s.
_TOP, _RUN_UP = 1.15, 1.6
# The frames that are kept on either side of it.
_AROUND = 60


def stooped(motion: Motion, depths: FloatArray) -> Motion:
    """The same steps, with the body lowered by a depth from 0 to 1 on each frame."""
    ahead = rot.forward(motion.headings)
    low = _leaning(motion, _LEANS, depths).moved(-depths[:, None] * (_BACK * ahead + [0, 0, _DOWN]))
    for ankle in smpl.ANKLES:
        low = reach(low, ankle, motion.positions[:, ankle])
    return low


def on_palms(motion: Motion) -> Motion:
    """A crawl with its wrists on the floor. Retargeted, it has them a hand's length over it."""
    highest = motion.positions[:, smpl.WRISTS, 2].max(axis=1)
    down = smoothstep((0.8 - motion.root[:, 2]) / 0.25) * smoothstep((0.6 - highest) / 0.25)
    low = _leaning(motion, _CRAWL_LEANS, down)
    for wrist in smpl.WRISTS:
        goals = motion.positions[:, wrist].copy()
        goals[:, 2] = np.maximum(goals[:, 2] - _HAND * down, _WRIST)
        low = reach(low, wrist, goals)
    return low


def _leaning(motion: Motion, degrees: dict[str, int], shares: FloatArray) -> Motion:
    leans = np.zeros(len(smpl.NAMES))
    for joint, name in enumerate(smpl.NAMES):
        leans[joint] = degrees.get(name, leans[smpl.PARENTS[joint]])
    axes = shares[:, None] * np.cross([0, 0, 1], rot.forward(motion.headings))
    turns = rot.from_rotvec(np.radians(leans)[:, None] * axes[:, None])
    return motion.with_world_rotations(turns @ motion.world_rotations)


def random_depths(frames: int, rng: np.random.Generator) -> FloatArray:
    """One stoop after another, most of them deep."""
    depths, clock, start = np.zeros(frames), np.arange(frames), 0.0
    while (start := start + rng.uniform(*_UPRIGHT)) < frames:
        down, held, up = (rng.uniform(*span) for span in (_SINKING, _HELD, _SINKING))
        end = start + down + held + up
        shape = smoothstep((clock - start) / down) * smoothstep((end - clock) / up)
        depths, start = depths + min(rng.uniform(0.45, 1.4), 1) * shape, end
    return depths


def leaps(motion: Motion) -> list[Motion]:
    """Each long jump from a walk, with its run-up and its landing, and with the legs drawn up."""
    found = []
    for start, stop in runs(smpl.sole_positions(motion)[..., 2].min(axis=(1, 2)) > _FLYING):
        places = motion.root[[max(start - round(motion.fps), 0), start, stop - 1], :2]
        run_up, length = np.linalg.norm(np.diff(places, axis=0), axis=1)
        if run_up < _RUN_UP and length > _LEAP and motion.root[start:stop, 2].max() > _TOP:
            gone = (np.arange(len(motion)) - start + 1) / (stop - start + 1)
            lift = np.outer(smoothstep(2.5 * gone) * smoothstep(2.5 * (1 - gone)), [0, 0, _TUCK])
            tucked = motion.moved(-_SINK * lift)
            for ankle in smpl.ANKLES:
                tucked = reach(tucked, ankle, motion.positions[:, ankle] + lift)
            found.append(tucked[max(start - _AROUND, 0) : stop + _AROUND])
    return found
