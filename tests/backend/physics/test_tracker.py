from dataclasses import replace
from itertools import product

import keyed_plans as plans
import numpy as np
import pytest
from keyed_plans import track

from bodydouble.backend.evaluation.measures import foot_slide, footsteps
from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.physics.verdict import judge
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def assert_physical(take, error):
    verdict = judge([take])
    assert verdict.physical, verdict.warnings
    assert verdict.assist_peak == 0
    assert take.errors.mean() < error


def test_standing_is_still_and_needs_no_help():
    take = track(smpl.standing(frames=34).moved((300, -200, 0), 2.0))
    assert_physical(take, 0.005)
    assert np.abs(np.diff(take.motion.positions[10:], axis=0)).max() < 0.001
    assert np.abs(smpl.sole_positions(take.motion)[..., 2]).max() < 0.002


@pytest.mark.parametrize(
    "skeleton",
    [smpl.SKELETON, plans.long_legged(), smpl.SKELETON.scaled(0.6), smpl.SKELETON.scaled(1.6)],
    ids=["default", "long legs", "child", "giant"],
)
def test_a_walk_takes_real_steps(skeleton):
    size = smpl.size(skeleton)
    take = track(plans.walk(skeleton=skeleton))
    assert_physical(take, 0.04 * size)
    assert footsteps(take.motion) >= 3
    assert foot_slide(take.motion) < 0.03
    assert np.linalg.norm(take.motion.root - take.plan.root, axis=1).max() < 0.08 * size


def test_a_jump_leaves_the_floor():
    take = track(plans.jump())
    assert not judge([take]).fell
    assert smpl.sole_positions(take.motion)[..., 2].min(axis=(1, 2)).max() > 0.1
    assert take.errors.mean() < 0.04


def test_wrist_and_head_follow_a_wave():
    take = track(plans.wave())
    assert_physical(take, 0.015)
    for joint in (smpl.WRISTS[1], smpl.HEAD):
        miss = rot.inverse(take.plan.rotations[:, joint]) @ take.motion.rotations[:, joint]
        assert np.degrees(np.linalg.norm(rot.to_rotvec(miss), axis=1)).max() < 6


def test_a_start_in_a_t_pose_under_the_floor_settles_into_the_plan():
    plan = smpl.standing(frames=32)
    start = replace(plan[:1], rotations=np.tile(np.eye(3), (1, 24, 1, 1))).moved((0, 0, -0.1))
    take = Tracker(start).perform(plan, 30)
    assert not judge([take]).fell
    assert take.errors[-1] < 0.02
    assert take.motion.root[:, 2].max() < 1.0


CORNERS = tuple(product((-0.3, 0.3), (-0.2, 0.2), (-0.225, 0.225)))


@pytest.mark.parametrize(
    "seat",
    [
        Prop("Box", "box", (0, 0.47, 0.225), (0.6, 0.4, 0.45)),
        Prop("Tipped box", "box", (0, 0.47, 0.225), (0.4, 0.45, 0.6), (90, 0, 90)),
        Prop("Stool", "cylinder", (0, 0.45, 0.225), (0.4, 0.4, 0.45)),
        Prop("Oval stool", "cylinder", (0, 0.45, 0.225), (0.6, 0.4, 0.45)),
        Prop("Ball", "sphere", (0, 0.42, 0.225), (0.45, 0.45, 0.45)),
        Prop("Hull", "mesh", (0, 0.47, 0.225), (0.6, 0.4, 0.45), vertices=CORNERS),
    ],
    ids=lambda seat: seat.name,
)
def test_a_seat_holds_the_body(seat):
    take = track(plans.sit(), [seat])
    assert not judge([take]).fell
    assert not take.assist[-15:].any()
    assert np.linalg.norm(take.motion.root[-1] - take.plan.root[-1]) < 0.06
    assert take.penetration.mean() < 0.005


def test_a_platform_holds_a_walk():
    platform = Prop("Platform", "box", (0, -1, 0.25), (2, 4, 0.5))
    take = track(plans.walk(50).moved((0, 0, 0.5)), [platform])
    assert_physical(take, 0.04)
    assert foot_slide(take.motion) < 0.03


def test_sitting_on_nothing_is_held_and_reported():
    take = track(plans.sit())
    verdict = judge([take])
    assert not verdict.fell
    assert not verdict.physical
    assert np.linalg.norm(take.motion.root[-1] - take.plan.root[-1]) < 0.1
    (warning,) = verdict.warnings
    assert "balance" in warning.text
    assert warning.start < 1.1
    assert warning.end == pytest.approx(len(take.motion) / 30)


def test_assist_is_capped_and_ends_when_it_is_not_needed():
    down_again = plans.lifted(30).sample([*range(30), *range(29, -1, -1), *[0] * 38])
    take = track(down_again)
    assert 0.8 < take.assist.max() <= 1 + 1e-9
    assert not take.assist[-10:].any()


def test_a_plan_that_no_assist_can_follow_is_a_fall():
    take = track(plans.lifted(34, height=20.0))
    assert take.fell
    assert judge([take]).fell
    assert np.isfinite(take.motion.positions).all()


def test_a_blow_up_is_reported_and_not_returned_as_motion(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stand = smpl.standing(frames=32)
    teleported = replace(stand[:2], root=stand.root[:2] - [(1e3, 0, 0), (0, 0, 0)])
    tracker = Tracker(teleported)
    takes = [tracker.perform(stand, 16), tracker.perform(stand, 16)]
    verdict = judge(takes)
    assert verdict.fell
    assert not verdict.physical
    assert ["unstable" in warning.text for warning in verdict.warnings] == [True]
    assert np.allclose(takes[1].motion.positions, stand.positions[0], atol=0.005)
    assert not list(tmp_path.iterdir())


def test_plans_of_any_length_give_the_frames_asked_for():
    stand = smpl.standing(frames=32)
    tracker = Tracker(stand)
    for length, frames in [(1, 1), (1, 7), (32, 3), (5, 5)]:
        take = tracker.perform(stand[:length], frames)
        assert len(take.motion) == len(take.assist) == frames
        assert take.errors.max() < 0.01


def test_bad_input_is_refused_by_name():
    stand = smpl.standing(frames=2)
    with pytest.raises(InputError, match=r"best.*preview"):
        Tracker(stand, quality="best")
    with pytest.raises(InputError, match=r"51 props.*50"):
        Tracker(stand, [Prop(str(x), "box", (x, -2, 1), (1, 1, 1), mass=5) for x in range(51)])
    with pytest.raises(InputError, match=r"0\.01 times.*0\.2 to 5"):
        Tracker(smpl.standing(smpl.SKELETON.scaled(0.01)))
    tracker = Tracker(stand)
    for plan, frames, message in [
        (replace(stand, fps=24), 1, "24 fps"),
        (stand[:0], 1, "no frames"),
        (stand, 0, "0 frames"),
        (stand.moved((np.nan, 0, 0)), 1, "finite"),
        (smpl.standing(plans.long_legged()), 1, "bone lengths"),
    ]:
        with pytest.raises(InputError, match=message):
            tracker.perform(plan, frames)
    assert not tracker.perform(stand, 2).fell
