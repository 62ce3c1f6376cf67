"""The geometric checks, on motion whose content is known by construction."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from poses import stepping

from bodydouble.backend.evaluation import checks
from bodydouble.backend.evaluation.checks import CHECKS
from bodydouble.backend.evaluation.checks.observed import swings
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.contacts import lowest_point
from bodydouble.rigs.formats.bvh import read_bvh
from bodydouble.rigs.ik import reach
from bodydouble.rigs.retarget.to_smpl import to_smpl

STILL = smpl.standing(frames=120)
TIME = np.arange(120) / 30
WALK = stepping(speed=1.0)


def passed(motion):
    return {name for name, check in CHECKS.items() if check(motion)}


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


def head_turned(axis, degrees):
    rotations = STILL.rotations.copy()
    rotations[:, smpl.HEAD] = rot.about(axis, np.radians(degrees))
    return replace(STILL, rotations=rotations)


def both_wrists(left):
    """The left wrist goes to this place, and the right to its reflection."""
    left = np.broadcast_to(left, (len(TIME), 3))
    return reach(reach(STILL, smpl.WRISTS[0], left), smpl.WRISTS[1], left * (-1, 1, 1))


def left_kick():
    return moving(smpl.ANKLES[0], np.outer(pulse(1, 0.6), [0, -0.65, 0.6]))


EASE, DIP = TIME.clip(max=1), pulse(1, 1.5)
# A motion, the checks that it must pass, and the checks of like actions that it may pass.
CASES = {
    "stand": (STILL, {"stand"}, set()),
    "walk": (WALK, {"walk"}, {"walk slowly"}),
    "slow": (stepping(speed=0.7), {"walk", "walk slowly"}, set()),
    "backward": (WALK[::-1], {"walk backward", "retreat"}, set()),
    "gliding": (replace(STILL, root=WALK.root), set(), set()),
    "circle": (turned(WALK, 300), set(), {"walk slowly", "pace"}),
    "pivot": (turned(STILL, 90), {"turn left"}, {"stand"}),
    "jump up": (leap(0), {"jump up"}, {"stand"}),
    "jump forward": (leap(1), {"jump forward"}, set()),
    "kick": (smpl.mirrored(left_kick()), {"kick", "kick right"}, {"stand"}),
    "low kick": (moving(smpl.ANKLES[0], np.outer(pulse(1, 0.4), [0, -0.5, 0.3])), set(), {"stand"}),
    "balance": (moving(smpl.ANKLES[0], np.outer(pulse(0, 4), [0, 0, 0.3])), {"balance"}, {"stand"}),
    "sit": (lowered(0.4 * EASE, 0.42 * EASE, 10 * EASE), {"sit"}, set()),
    "crouch": (lowered(0.1 * EASE, 0.42 * EASE, 30 * EASE), {"crouch"}, {"duck"}),
    "squat": (lowered(0.1 * DIP, 0.34 * DIP, 10 * DIP), {"squat"}, {"stand", "duck"}),
    "bow": (lowered(0.05 * DIP, 0.02 * DIP, 55 * DIP), {"bow"}, {"stand", "double over"}),
    "wave": (left_wave(), {"wave", "wave left"}, {"raise hand left", "argue", "gesticulate"}),
    "punch": (left_punch(), {"punch", "punch left"}, {"cast", "offer hand"}),
    "nod": (head_turned("X", 12 * np.sin(8 * TIME)), {"nod"}, {"stand"}),
    "shake head": (head_turned("Z", 20 * np.sin(8 * TIME)), {"shake head"}, {"stand"}),
    "look up": (head_turned("X", -35 * EASE), {"look up"}, {"stand"}),
    "look left": (head_turned("Z", 50 * EASE), {"look left"}, {"stand"}),
    "raise arms": (both_wrists([0.25, -0.15, 1.85]), {"raise arms"}, {"reach high"}),
    "cross arms": (both_wrists([-0.08, -0.18, 1.2]), {"cross arms"}, {"hug self", "hands out"}),
}
STILLNESS = {"stand", "sit still", "lie still"}


def other_side(names):
    """Those of the mirrored checks that exist."""
    swap = {"left": "right", "right": "left"}
    return {" ".join(swap.get(word, word) for word in name.split()) for name in names} & {*CHECKS}


@pytest.mark.parametrize("case", CASES)
def test_a_motion_passes_only_its_own_checks_wherever_it_is_and_whichever_side(case):
    motion, shown, alike = CASES[case]
    assert shown <= passed(motion.moved((7, -3, 0), turn=2.5)) <= shown | alike
    assert other_side(shown) <= passed(smpl.mirrored(motion)) <= other_side(shown | alike)


@pytest.mark.parametrize("seconds", [3, 8])
def test_standing_passes_no_check_of_an_action(seconds):
    assert passed(smpl.standing(frames=30 * seconds)) == {"stand"}


def test_a_walk_passes_no_check_of_stillness():
    assert not passed(WALK) & STILLNESS


def test_the_suite_uses_every_check_and_gives_one_to_each_known_prompt():
    with (Path(checks.__file__).parents[1] / "suite.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["check"] for row in rows} - {""} == set(CHECKS)
    assert len({row["text"] for row in rows}) == len(rows)
    for row in rows:
        assert bool(row["check"]) == bool(row["actions"])
        assert 3 <= float(row["seconds"]) <= 8
        assert row["start"] in ("standing", "seated", "lying")


def test_a_recorded_walk_is_only_a_walk(shared):
    motion = to_smpl(
        read_bvh(shared / "data/samples/accad_male1_walk.bvh").rig_motion("Y")
    ).resampled(30)
    grounded = motion.moved(np.outer(-lowest_point(motion), [0, 0, 1]))
    assert passed(grounded) == {"walk"}


def test_swings_count_travel_between_turning_points_and_not_tremor():
    assert swings(np.array([0, 1, 0.9, 2, 0, 0.1, 0, 3]), 0.5) == 3
    assert swings(np.array([0, 0.4, 0, 0.4]), 0.5) == 0
