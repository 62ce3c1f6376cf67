"""Shots that bring their own motion, so that nothing here depends on a model's weights."""

from dataclasses import replace
from pathlib import Path

import keyed_plans as plans
import numpy as np
import pytest
from keyed_plans import ramp, replay

from bodydouble.backend.takes import Backend
from bodydouble.bridge.directions import Push
from bodydouble.bridge.shot import Prop, Shot, Target
from bodydouble.rigs import ik, smpl
from bodydouble.rigs.arrays import runs

BACKEND = Backend(Path("no such weights"), "cpu", "no such encoder")
BAG = Prop("Bag", "cylinder", (-0.15, -0.6, 0.75), (0.35, 0.35, 1.5), mass=10)


def shot_of(motion, first=0, **settings):
    settings = {"physics": "final", **settings}
    return Shot((first, first + len(motion) - 1), motion.fps, motion=motion, **settings)


def perform(motion, record=False, **settings):
    return BACKEND.make_take(shot_of(motion, **settings), record)


def spans(take, kind):
    return [span for span in take.report.spans if span.kind == kind]


def touching(take, prop):
    return [{c.joint for c in frame.contacts if c.prop == prop} for frame in take.report.frames]


def punch(frames=60):
    stand, wrist = smpl.standing(frames=frames), smpl.WRISTS[1]
    rest, guard, through = stand.positions[:, wrist], (-0.2, -0.2, 1.25), (-0.15, -0.6, 1.35)
    out = (ramp(frames, 12, 17) - ramp(frames, 20, 30))[:, None] * np.subtract(through, guard)
    return ik.reach(stand, wrist, rest + ramp(frames, 0, 11)[:, None] * (guard - rest) + out)


def test_a_motion_streams_and_is_reported_on_its_own_frames():
    motion = plans.wave(40).resampled(24)
    wrist = tuple(motion.positions[-1, smpl.WRISTS[1]])
    targets = (Target("right_wrist", 1032, wrist), Target("head", 1010, (1, None, None)))
    *chunks, take = BACKEND.generate(shot_of(motion, 1001, props=(BAG,), targets=targets))
    assert [chunk.progress for chunk in chunks] == sorted({chunk.progress for chunk in chunks})
    assert (chunks[0].start, chunks[-1].progress) == pytest.approx((1 / 24 + 1 / 30, 1))
    assert np.allclose(take.motion.positions[0], motion.positions[0], atol=0.005)
    assert take.report.physical
    assert [result.met for result in take.report.targets] == [True, False]
    assert [(span.kind, span.frames) for span in take.report.spans] == [("missed", (1010, 1010))]
    assert [frame.frame for frame in take.report.frames] == list(range(1001, 1033))
    assert all(feet == {"left_ankle", "right_ankle"} for feet in touching(take, None))
    assert all(0.85 < frame.centre_of_mass[2] < 1.1 for frame in take.report.frames)
    assert np.median([frame.slide for frame in take.report.frames]) < 0.005
    # Nothing touches the bag.
    assert take.props["Bag"].positions.shape == (32, 3)
    assert np.allclose(take.props["Bag"].positions, BAG.position, atol=0.001)
    assert np.allclose(take.props["Bag"].rotations, np.eye(3), atol=0.001)


def test_a_punch_topples_a_bag_and_the_record_replays_it_with_a_push(tmp_path):
    push = Push("left_hand", 40, (30, 0, 0), 0.11)
    take = perform(punch(), record=True, props=(BAG,), pushes=(push,))
    assert take.report.physical
    assert any("right_wrist" in parts for parts in touching(take, "Bag"))
    assert take.props["Bag"].rotations[-1, 2, 2] < 0.5

    take.record.save(tmp_path / "record.npz")
    replayed = [
        [data.body(name).xpos.copy() for name in ("prop0", "left_wrist")]
        for data in replay(tmp_path / "record.npz")
    ]
    wanted = np.stack([take.props["Bag"].positions, take.motion.positions[:, smpl.WRISTS[0]]], 1)
    assert np.allclose(replayed, wanted[1:], rtol=0, atol=1e-8)
    assert take.record.ctrl[:, -1].sum() / 480 == pytest.approx(0.11)


def test_a_kick_topples_a_bag_and_not_the_kicker():
    weight, out = ramp(66, 0, 12) - ramp(66, 40, 54), ramp(66, 14, 24) - ramp(66, 26, 40)
    foot = np.outer(out**2, (0, -0.55, 0)) + np.outer(out, (0, 0, 0.55))
    kick = plans.shifted(smpl.standing(frames=66), np.outer(weight, (0.1, 0, -0.03)), (0, foot))
    take = perform(kick, props=(replace(BAG, position=(-0.12, -0.68, 0.75)),))
    assert take.report.physical
    assert any("right_ankle" in parts for parts in touching(take, "Bag"))
    assert take.props["Bag"].rotations[-1, 2, 2] < 0.5


def test_props_land_on_each_other():
    table = Prop("Table", "box", (2, 0, 0.25), (1, 1, 0.5), mass=20)
    corners = tuple((x, y, z) for x in (0, 0.3) for y in (0, 0.2) for z in (0.1, 0.2))
    brick = Prop("Brick", "mesh", (2, 0, 0.6), (1, 1, 1), (0, 0, 30), 2, corners)
    take = perform(smpl.standing(frames=16), physics="preview", props=(table, brick))
    assert take.props["Brick"].positions[-1] == pytest.approx((2, 0, 0.4), abs=0.005)


@pytest.mark.parametrize("mass", [6, 60])
def test_a_loose_box_carries_a_sitter(mass):
    seat = Prop("Seat", "box", (0, 0.47, 0.225), (0.6, 0.4, 0.45), mass=mass)
    take = perform(plans.sit(50), props=(seat,))
    assert take.report.physical
    assert not take.report.warnings
    assert "pelvis" in touching(take, "Seat")[-1]
    assert abs(take.motion.root[-1, 2] - 0.56) < 0.04
    assert np.allclose(take.props["Seat"].positions[-1], seat.position, atol=0.03)


def test_a_step_holds_weight_and_one_that_is_not_there_is_named():
    step = Prop("Step", "box", (0, -0.65, 0.1), (1, 0.8, 0.2))
    take = perform(plans.step_up(), props=(step,))
    assert take.report.physical
    assert not take.report.warnings
    assert touching(take, "Step")[-1] == {"left_ankle", "right_ankle"}
    assert smpl.sole_positions(take.motion)[-1, ..., 2] == pytest.approx(0.2, abs=0.01)

    missing = spans(perform(plans.step_up(), physics="preview"), "unsupported")
    assert missing[-1].frames[1] == len(take.motion) - 1
    assert "steps" in missing[-1].text


@pytest.mark.parametrize("quality", ["preview", "final"])
def test_sitting_on_an_empty_floor_names_the_frames_with_no_support(quality):
    take = perform(plans.sit(48), physics=quality)
    (span,) = spans(take, "unsupported")
    assert 10 < span.frames[0] < 34
    assert span.frames[1] == 47
    assert any("may allow assist" in text for text in take.report.warnings) == (quality == "final")


def test_final_uses_assist_only_where_it_is_allowed():
    take = perform(plans.sit(56).resampled(24), assist=((8, 20), (21, 40)))
    helped = [frame.frame for frame in take.report.frames if frame.assist]
    assert helped
    assert 8 <= min(helped) <= max(helped) <= 40
    assert not take.report.physical
    assert np.linalg.norm(take.motion.root[36] - plans.sit().root[-1]) < 0.1
    (span,) = spans(take, "assist")
    assert span.frames == (min(helped), max(helped))
    assert "allows assist" in span.text


def test_a_walk_lifted_for_two_seconds_comes_down_with_a_warning():
    lift = 0.4 * (ramp(80, 10, 14) - ramp(80, 72, 76))
    take = perform(plans.walk(80).moved(np.outer(lift, (0, 0, 1))))
    assert take.report.assist_peak == 0
    assert not take.report.physical
    assert all(touching(take, None))
    assert take.motion.root[:, 2].min() > 0.8
    (span,) = spans(take, "unsupported")
    assert span.frames == pytest.approx((10, 76), abs=2)
    assert "stands on nothing, up to 0.4" in span.text


@pytest.mark.parametrize("gravity", [9.81, 5.0])
def test_a_jump_flies_at_the_shot_s_gravity_and_lands_without_sliding(gravity):
    jump = plans.jump()
    take = perform(replace(jump, fps=30 * (gravity / 9.81) ** 0.5).resampled(30), gravity=gravity)
    assert take.report.physical
    assert not take.report.warnings
    frames = take.report.frames
    start, stop = max(runs(np.array([not f.contacts for f in frames])), key=np.ptp)
    heights = [frame.centre_of_mass[2] for frame in frames[start:stop]]
    assert len(heights) >= 8
    assert np.diff(heights, 2) * 30**2 == pytest.approx(-gravity, rel=0.05)
    assert np.median([frame.slide for frame in frames[stop:]]) < 0.01
    assert np.abs(smpl.sole_positions(take.motion)[-1, ..., 2]).max() < 0.01


def test_a_run_leaves_the_floor_and_does_not_slide():
    take = perform(plans.run())
    assert take.report.physical
    assert not take.report.warnings
    frames = take.report.frames[10:]
    assert len(runs(np.array([not frame.contacts for frame in frames]))) >= 2
    assert np.median([frame.slide for frame in frames if frame.contacts]) < 0.05


def test_a_push_is_not_foreseen_and_moves_a_light_body_more():
    stand = smpl.standing(frames=36).moved(turn=1.0)
    pushes = (Push("spine3", 10, (90, 0, 0)),)
    calm, pushed, heavy = (
        perform(stand, **settings)
        for settings in ({}, {"pushes": pushes}, {"pushes": pushes, "mass": 280})
    )
    assert np.allclose(pushed.motion.positions[:11], calm.motion.positions[:11], atol=1e-6)
    light, slight = (
        (take.motion.positions - calm.motion.positions)[15, smpl.NECK] for take in (pushed, heavy)
    )
    assert light[0] > max(0.01, 2 * abs(light[1]), 2 * slight[0])
    assert pushed.report.physical
    assert pushed.report.frames[-1].error < 0.03


def test_a_weak_body_cannot_jump():
    take = perform(plans.jump(32), strength=0.2)
    assert take.motion.root[:, 2].max() < plans.jump().root[:, 2].max() - 0.15
    assert take.report.warnings


def test_a_fall_while_reaching_is_no_success():
    stand, wrist = smpl.standing(frames=34), smpl.WRISTS[1]
    lean = plans.shifted(stand, np.outer(ramp(34, 2, 16), (0, -0.3, -0.1)))
    lean = plans.turned(lean, smpl.SPINE1, "X", 60 * ramp(34, 2, 16))
    edge = np.array([-0.2, -1.15, 1.0])
    path = stand.positions[:, wrist] + np.outer(ramp(34, 2, 16), edge - stand.positions[0, wrist])
    take = perform(
        ik.reach(lean, wrist, path),
        targets=(Target("right_wrist", 33, tuple(edge)),),
        pushes=(Push("pelvis", 12, (0, -900, 0), 0.3),),
    )
    assert take.report.fell
    assert not take.report.physical
    assert not take.report.targets[0].met
    (fall,) = spans(take, "fall")
    fallen = [frame.frame for frame in take.report.frames if frame.fallen]
    assert fall.frames == (min(fallen), max(fallen))
