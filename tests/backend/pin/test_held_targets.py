"""Targets that hold a rotation, or that sit on a prop or on another character."""

import numpy as np
import pytest

from bodydouble.backend.scene.props import from_degrees
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

SHELF = Prop("Shelf", "box", (-0.2, -0.6, 1.0), (0.3, 0.3, 0.04), (0, 0, 90))


def test_a_hand_and_a_foot_turn_smoothly_to_their_rotations(backend):
    hand = Target("right_wrist", 40, (-0.25, -0.35, 1.1), rotation=(-90, 0, 90))
    foot = Target("left_foot", 40, (0.2, -0.25, 0.25), rotation=(30, 0, 30))
    take = backend.make_take(Shot((1, 60), physics="off", targets=(hand, foot)))
    for target, end in ((hand, smpl.WRISTS[1]), (foot, smpl.ANKLES[0])):
        own = take.motion.world_rotations[:, end]
        assert rot.angle_between(own[39], from_degrees(target.rotation)) < 0.02
        assert np.degrees(rot.angle_between(own[1:], own[:-1])).max() < 20
    assert all(r.error < 0.02 and r.rotation_error < 1 for r in take.report.targets)


def test_a_wrist_that_cannot_bend_so_far_is_a_miss_under_physics(backend):
    back = Target("right_wrist", 24, (-0.2, -0.45, 1.3), rotation=(0, 0, -90))
    report = backend.make_take(Shot((1, 24), physics="preview", targets=(back,))).report
    assert not report.targets[0].met
    assert any(f"{report.targets[0].rotation_error:.0f} degrees" in w for w in report.warnings)


def test_a_target_on_a_prop_is_in_its_axes(backend):
    target = Target("right_wrist", 40, (0.2, 0, 0.1), rotation=(0, 0, 0), prop="Shelf")
    take = backend.make_take(Shot((1, 45), physics="off", props=(SHELF,), targets=(target,)))
    assert take.motion.positions[39, smpl.WRISTS[1]] == pytest.approx([-0.2, -0.4, 1.1], abs=0.02)
    assert rot.heading(take.motion.world_rotations[39, smpl.WRISTS[1]]) == pytest.approx(np.pi / 2)
    assert take.report.targets[0].met


def test_a_target_on_a_character_goes_where_that_one_has_gone(backend):
    goes = (Target("pelvis", 60, (0.8, -1.0, None), 0),)
    bo = Actor("Bo", history=smpl.standing().moved((0.8, 0, 0)), targets=goes)
    target = Target("left_wrist", 100, (-0.1, 0, 0.03), character="Bo", on="right_collar")
    beats = (Beat("walk forward", (1, 60)),)
    shot = Shot((1, 100), physics="off", beats=beats, targets=(target,), others=(bo,))
    assert shot_from_dict(shot_to_dict(shot)).targets == shot.targets
    take = backend.make_take(shot)
    shoulder = take.others["Bo"].motion.positions[-1, smpl.SHOULDERS[1]]
    assert shoulder[1] < -0.8
    assert np.linalg.norm(take.motion.positions[-1, smpl.WRISTS[0]] - shoulder) < 0.12
    assert take.report.targets[0].met


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"joint": "head", "rotation": (0, 0, 0)}, "only a hand or a foot"),
        ({"prop": "Mug"}, "none of the shot's props"),
        ({"prop": "Shelf", "position": (0, None, 0)}, "no coordinate free"),
        ({"prop": "Shelf", "character": "Bo"}, "Keep one"),
        ({"character": "Bo"}, "no other character"),
        ({"on": "head", "position": (0, 0, 1)}, "Name its"),
    ],
)
def test_a_target_that_makes_no_sense_is_refused(backend, given, said):
    with pytest.raises(InputError, match=said):
        target = Target(**{"joint": "left_wrist", "frame": 5, **given})
        backend.make_take(Shot((1, 9), props=(SHELF,), targets=(target,)))
