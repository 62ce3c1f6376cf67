"""The geometric checks, on motion whose content is known by construction."""

from dataclasses import replace

import numpy as np
import pytest
from poses import stepping

from bodydouble.backend.evaluation.checks import CHECKS
from bodydouble.backend.evaluation.checks.body import swings
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.bvh import read_bvh
from bodydouble.rigs.contacts import lowest_point
from bodydouble.rigs.ik import reach
from bodydouble.rigs.retarget import to_smpl

STILL = smpl.standing(frames=120)
TIME = np.arange(120) / 30
WALK = stepping(speed=1.0)


def passed(motion):
    """What it shows besides ending at rest, as most actions do."""
    return {name for name, check in CHECKS.items() if check(motion)} - {"stop"}


def pulse(start, seconds):
    return np.sin(np.pi * np.clip((TIME - start) / seconds, 0, 1))


def moving(joint, offsets, motion=STILL):
    return reach(motion, joint, STILL.positions[:, joint] + offsets)


def lowered(back, down, lean):
    """The pelvis moves over feet that stay, and the trunk leans forward."""
    rotations = STILL.rotations.copy()
    rotations[:, smpl.SPINE1] = rot.about("X", np.radians(lean))
    motion = replace(STILL, rotations=rotations).moved(np.stack([0 * TIME, back, -down], axis=1))
    return moving(smpl.ANKLES[1], 0, moving(smpl.ANKLES[0], 0, motion))


def turned(motion, degrees):
    turns = rot.about("Z", np.radians(degrees) * TIME / TIME[-1])
    steps = rot.rotate(turns, np.diff(motion.root, axis=0, prepend=motion.root[:1]))
    rotations = motion.rotations.copy()
    rotations[:, 0] = turns @ rotations[:, 0]
    return replace(motion, root=motion.root[0] + steps.cumsum(axis=0), rotations=rotations)


def leap(distance):
    flown = np.clip((TIME - 1) / 0.5, 0, 1)
    return STILL.moved(np.stack([0 * TIME, -distance * flown, flown * (1 - flown)], axis=1))


def left_wave():
    sway = np.outer(0.12 * np.sin(10 * TIME), [1, 0, 0])
    return moving(smpl.WRISTS[0], sway + np.array([0.15, -0.15, 0.8]))


def left_punch():
    thrust = np.outer(pulse(1, 0.35), [0, -0.3, 0])
    return moving(smpl.WRISTS[0], thrust + np.array([-0.05, -0.15, 0.5]))


EASE, DIP = TIME.clip(max=1), pulse(1, 1.5)
CASES = {
    "stand": (STILL, {"stand"}),
    "walk": (WALK, {"walk"}),
    "slow": (stepping(speed=0.7), {"walk", "walk slowly"}),
    "backward": (WALK[::-1], {"walk backward"}),
    "gliding": (replace(STILL, root=WALK.root), set()),
    "veer": (turned(WALK, 100), {"walk turning left"}),
    "circle": (turned(WALK, 300), {"walk turning left", "walk a circle"}),
    "pivot": (turned(STILL, 90), {"turn left"}),
    "jump up": (leap(0), {"jump up"}),
    "jump forward": (leap(1), {"jump forward"}),
    "kick": (
        moving(smpl.ANKLES[0], np.outer(pulse(1, 0.6), [0, -0.65, 0.6])),
        {"kick", "kick left"},
    ),
    "low kick": (moving(smpl.ANKLES[0], np.outer(pulse(1, 0.4), [0, -0.5, 0.3])), set()),
    "balance": (moving(smpl.ANKLES[0], np.outer(pulse(0, 4), [0, 0, 0.3])), {"balance"}),
    "sit": (lowered(0.4 * EASE, 0.42 * EASE, 10 * EASE), {"sit"}),
    "crouch": (lowered(0.1 * EASE, 0.42 * EASE, 30 * EASE), {"crouch"}),
    "squat": (lowered(0.1 * DIP, 0.34 * DIP, 10 * DIP), {"squat"}),
    "bow": (lowered(0.05 * DIP, 0.02 * DIP, 55 * DIP), {"bow"}),
    "wave": (left_wave(), {"wave", "wave left"}),
    "punch": (left_punch(), {"punch", "punch left"}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_motion_passes_only_its_own_checks_wherever_it_is_and_whichever_side(case):
    motion, shown = CASES[case]
    # A brief movement of one limb leaves the body standing.
    either = set() if case in ("stand", "gliding", "walk") else {"stand"}
    assert passed(motion.moved((7, -3, 0), turn=2.5)) - either == shown
    assert passed(smpl.mirrored(motion)) - either == {n.replace("left", "right") for n in shown}


def test_a_recorded_walk_is_only_a_walk(shared):
    motion = to_smpl(
        read_bvh(shared / "data/samples/accad_male1_walk.bvh").rig_motion("Y")
    ).resampled(30)
    grounded = motion.moved(np.outer(-lowest_point(motion), [0, 0, 1]))
    assert passed(grounded) == {"walk"}


def test_swings_count_travel_between_turning_points_and_not_tremor():
    assert swings(np.array([0, 1, 0.9, 2, 0, 0.1, 0, 3]), 0.5) == 3
    assert swings(np.array([0, 0.4, 0, 0.4]), 0.5) == 0
