"""Hands of many builds, found and posed without Blender."""

import numpy as np
import pytest

from bodydouble.backend.hands.model import load_model
from bodydouble.rigs import hands
from bodydouble.rigs import rotations as rot
from bodydouble.rigs.retarget.armature import Armature
from bodydouble.rigs.retarget.fingers import find_hand
from bodydouble.rigs.skeleton import Skeleton

# How each bone is named, which digits there are, and whether fingers have metacarpals and ends.
BUILDS = {
    "mixamo": ("LeftHand{D}{n}", range(5), False, True),
    "unreal": ("{d}_0{n}_l", range(5), True, False),
    "smplx": ("left_{d}{n}", (1, 2, 4, 3, 0), False, False),
    "biped": ("Bip01 L Finger{i}{n}", range(5), False, False),
    "nameless": ("Bone.{i}{n}", (3, 0, 4, 1, 2), True, True),
    "cartoon": ("Bone.{i}{n}", (0, 1, 2, 4), False, False),
    "claw": ("Bone.{i}{n}", (1, 2, 4), False, True),
}
SHAPES = load_model().shapes


def built(pattern, digits, has_palm, has_ends, side, turn, curl):
    """The default hand at rest in some pose, with a socket in it and tails that are made up."""
    rest = np.array([(-0.6, 0.4, 0, 0), *[(0.1 * (i - 2), curl, curl, 0) for i in range(1, 5)]])
    points, names, parents = hands.joint_positions(rest), ["hand", "Socket"], [-1, 0]
    at = [np.zeros(3), np.array([0.07, 0, -0.02])]
    for i in digits:
        line = [*enumerate(points[i, : 3 + has_ends], 1)]
        for place, (n, point) in enumerate([(0, 0.3 * points[i, 0])] * (has_palm and i > 0) + line):
            parents.append(len(names) - 1 if place else 0)
            names.append(pattern.format(d=hands.DIGITS[i], D=hands.DIGITS[i].title(), i=i, n=n))
            at.append(point)
    at = np.array(at) @ hands.MIRRORS[side] @ turn.T
    offsets = np.vstack([at[0], at[1:] - at[parents[1:]]])
    return Armature.bare(Skeleton(tuple(names), tuple(parents), offsets))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("build", BUILDS)
def test_a_hand_of_any_build_and_rest_pose_makes_the_default_hands_shapes(build, side):
    pattern, digits, *rest = BUILDS[build]
    turn = rot.from_rotvec((1, 2, -0.5))
    armature = built(pattern, digits, *rest, side, turn, curl=0.5 * side)
    # The T-pose that the body's fit gives may have the palm well off level.
    hand = find_hand(armature, 0, side, rot.about("X", 0.7) @ turn.T)
    skeleton, track = armature.skeleton, np.array([SHAPES["open"], SHAPES["fist"]])

    named = [
        [pattern.format(d=hands.DIGITS[i], D=hands.DIGITS[i].title(), i=i, n=n) for n in (1, 2, 3)]
        for i in sorted(digits)
    ]
    assert [list(digit.bones) for digit in hand.digits] == named
    local = np.tile(np.eye(3), (2, len(skeleton), 1, 1))
    for bone, turns in hand.turns(track).items():
        local[:, skeleton.index(bone)] = turns
    at = skeleton.world_positions(skeleton.world_rotations(local), np.zeros((2, 3)))
    played = (at @ turn @ hands.MIRRORS[side])[:, [skeleton.index(line[2]) for line in named]]
    wanted = hands.joint_positions(track)[:, sorted(digits), 2]
    np.testing.assert_allclose(played, wanted, atol=0.012 if len(digits) < 5 else 0.005)


def test_a_mitten_follows_all_four_fingers_and_a_wrist_alone_has_none():
    hand = find_hand(built("{d}{n}", (0, 1), False, False, 0, np.eye(3), 0), 0, 0, np.eye(3))
    assert [digit.stands_for for digit in hand.digits] == [[0], [1, 2, 3, 4]]
    assert not find_hand(built("", (), False, False, 0, np.eye(3), 0), 0, 0, np.eye(3)).digits
