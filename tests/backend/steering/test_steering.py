"""Paths, velocities, obstacles and live steering, through the shipped weights."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from poses import stepping

from bodydouble.backend.evaluation.benches.steering import curve_shot, hand_shot, obstacle_shot
from bodydouble.backend.evaluation.measures import foot_slide, footsteps, travel
from bodydouble.backend.live import Live
from bodydouble.backend.scene.obstacles import obstacle_spans
from bodydouble.backend.script.timeline import Timeline
from bodydouble.backend.steering.waypoints import eased_off
from bodydouble.bridge.directions import Push, Task
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

HALF_AN_HOUR = 54_000


def shot_of(frames, text=None, physics="off", **settings):
    beats = (Beat(text, (1, frames)),) if text else ()
    return Shot((1, frames), physics=physics, beats=beats, **settings)


def block(x, y, width, depth, turn=0):
    return Prop(
        f"Block {x} {y}", "box", (x, y, 0.75), (width, depth, 1.5), (0, 0, turn), avoid=True
    )


def errors(shot, motion):
    path = shot.paths[-1]
    frames = np.arange(path.frames[0], path.frames[1] + 1)
    got = motion.positions[frames - 1, smpl.NAMES.index(path.joint)]
    return np.linalg.norm(np.nan_to_num(path.at(frames) - got), axis=-1)


def test_text_decides_the_way_between_two_keys(backend):
    keys = Key(1, smpl.standing()), Key(100, smpl.standing().moved((0, 1.5, 0)))
    backing = backend.make_take(shot_of(100, "walk backward", keys=keys)).motion
    turning = backend.make_take(shot_of(100, "walk forward", keys=keys)).motion
    assert np.abs(backing.headings).max() < 0.7 < 1.5 < np.abs(turning.headings).max()


def test_a_curve_is_walked_facing_along_it(backend):
    shot = curve_shot(1)
    motion = backend.make_take(shot).motion
    assert errors(shot, motion).max() < 0.08
    course = rot.bearing(np.diff(shot.paths[0].at(np.arange(30, 151)), axis=0))
    assert np.ptp(course) > 0.5
    assert np.abs(rot.wrap(motion.headings[30:] - course)).mean() < 0.25
    assert foot_slide(motion) < 0.04


@pytest.mark.parametrize("fps", [24, 60])
def test_a_hand_is_on_its_moving_target_on_every_frame_and_the_body_walks_along(backend, fps):
    shot = hand_shot(3, fps)
    motion = backend.make_take(shot).motion
    assert errors(shot, motion).max() < 0.001
    assert travel(motion) > -shot.paths[0].positions[-1][1] - 0.7 > 0.3
    steps = np.diff(motion.positions[:, smpl.WRISTS[1]], axis=0)
    assert np.linalg.norm(steps, axis=-1).max() * fps < 3


@pytest.mark.parametrize(
    ("joint", "start", "end"),
    [
        ("head", (0, -0.05, 1.52), (0.1, -0.7, 1.4)),
        ("left_foot", (0.15, -0.4, 0.15), (0.3, -0.4, 0.35)),
        ("right_wrist", (None, None, 1.1), (None, None, 1.6)),
        ("pelvis", (0, 0, 0.9), (0, 0.1, 0.6)),
    ],
)
def test_every_kind_of_joint_follows_a_moving_target(backend, joint, start, end):
    shot = shot_of(56, fps=24, paths=(JointPath(joint, (20, 50), (start, end)),))
    assert errors(shot, backend.make_take(shot).motion).max() < 0.001


def test_one_path_eases_in_without_disturbing_the_one_before_it(backend):
    first = JointPath("left_wrist", (15, 30), ((0.3, -0.3, 1.1), (0.3, -0.3, 1.2)))
    second = JointPath("left_wrist", (36, 50), ((0.2, -0.3, 1.35),))
    shot = shot_of(50, paths=(first, second))
    motion = backend.make_take(shot).motion
    assert max(errors(s, motion).max() for s in (shot, replace(shot, paths=(first,)))) < 0.001


def test_a_moving_target_out_of_reach_is_missed_with_the_feet_on_the_floor(backend):
    shot = shot_of(40, paths=(JointPath("left_wrist", (15, 40), ((0.2, -0.2, 3.0),)),))
    take = backend.make_take(shot)
    assert not take.report.paths[0].met
    assert smpl.sole_positions(take.motion)[..., 2].min(axis=(1, 2)).max() < 0.1


def test_under_physics_a_curve_is_an_aim(backend):
    path = JointPath("pelvis", (15, 50), ((0, 0, None), (0.3, -0.8, None)))
    take = backend.make_take(shot_of(50, "walk forward", "preview", paths=(path,)))
    assert not take.report.fell
    assert take.report.paths[0].mean_error < 0.15


@pytest.mark.parametrize(("speed", "heading"), [(0.7, 180), (3.0, 60)])
def test_a_velocity_is_held_and_zero_stands(backend, speed, heading):
    velocities = Velocity((1, 110), speed, heading), Velocity((111, 170), 0)
    motion = backend.make_take(shot_of(170, "walk forward", velocities=velocities)).motion
    held = (motion.root[109] - motion.root[64])[:2] / 1.5
    assert_allclose(held, speed * rot.forward(np.radians(heading))[:2], atol=0.1 * speed)
    assert travel(motion[-10:]) < 0.1


def test_what_is_fixed_or_marked_is_walked_round_and_what_is_loose_is_not(backend):
    shot = obstacle_shot(0)
    plain = replace(shot, props=tuple(replace(prop, avoid=False) for prop in shot.props))
    for take in map(backend.make_take, (shot, plain)):
        assert take.report.targets[0].met
        assert not obstacle_spans(shot, take.motion)
    loose = replace(plain, props=tuple(replace(prop, mass=1) for prop in plain.props))
    through = backend.make_take(loose).motion
    assert {span.kind for span in obstacle_spans(shot, through)} == {"obstacle"}
    assert obstacle_spans(plain, through)
    assert not obstacle_spans(replace(plain, physics="preview"), through)


@pytest.mark.parametrize(
    "shot",
    [
        shot_of(170, "walk forward"),
        shot_of(170, velocities=(Velocity((1, 170), 1.1),)),
        shot_of(170, velocities=(Velocity((1, 170), 1.1),), engine="amdm"),
        Shot((1, 240), physics="off", beats=(Beat("walk", (1, 240), Task("reach", (0, -3.6))),)),
    ],
    ids=["text", "velocity", "velocity under A-MDM", "task"],
)
def test_whatever_would_walk_into_a_wall_goes_round_it_and_on(backend, shot):
    shot = replace(shot, props=(block(0, -2, 1.6, 0.3),))
    motion = backend.make_take(shot).motion
    assert not obstacle_spans(shot, motion)
    assert motion.root[-1, 1] < -3
    assert footsteps(motion) >= 4


def test_a_walk_with_no_way_round_stops_short(backend):
    walls = [block(0, y, 4, 0.2) for y in (-2, 2)] + [block(x, 0, 0.2, 4) for x in (-2, 2)]
    motion = backend.make_take(shot_of(130, "walk forward", props=tuple(walls))).motion
    assert 1 < np.abs(motion.root[:, :2]).max() < 1.65


def steered(backend, shot, revisions, frames):
    """The take of a live shot that is revised once so many frames are made, and then ended."""
    live, made, revisions = Live(), 0, dict(revisions)
    for event in backend.generate(shot, live=live):
        made += len(event.motion)
        for due in [due for due in revisions if due <= made]:
            live.revise(revisions.pop(due))
        if made >= frames:
            live.finish()
    return event


def test_a_live_take_answers_to_text_targets_and_obstacles_and_ends_when_told(backend):
    still, walk = (shot_of(HALF_AN_HOUR, text) for text in ("stand still", "walk forward"))
    target, crate = Target("pelvis", 250, (4, -1.5, None)), block(2, -1.5, 0.6, 0.6)
    aside = replace(walk, targets=(target,), props=(crate,))
    take = steered(backend, still, {24: walk, 84: aside}, 250)
    assert 250 <= len(take.motion) < 270
    assert travel(take.motion[:24]) < 0.05
    assert travel(take.motion[:84]) > 0.8
    assert take.report.targets[0].met
    assert not obstacle_spans(aside, take.motion)


def test_a_live_push_lands_even_if_it_comes_late(backend):
    shot = shot_of(HALF_AN_HOUR, "stand still", "preview")
    pushed = replace(shot, pushes=(Push("spine3", 5, (300, 0, 0)),))
    left, shoved = (steered(backend, shot, r, 24).motion for r in ({}, {12: pushed}))
    assert_array_equal(left.root[:12], shoved.root[:12])
    assert (shoved.positions - left.positions)[-1, smpl.HEAD, 0] > 0.05


def test_a_live_simulation_keeps_its_props_when_others_come(backend):
    ball = Prop("Ball", "sphere", (2, 0, 0.2), (0.4, 0.4, 0.4), mass=1)
    shot, new = shot_of(HALF_AN_HOUR, None, "preview", props=(ball,)), replace(ball, name="New")
    kick = Beat("kick", shot.frames, Task("strike", prop="New", joint="left_foot"))
    take = steered(backend, shot, {12: replace(shot, props=(new,), beats=(kick,))}, 24)
    assert list(take.props) == ["Ball"]


def test_a_task_that_is_done_stays_done_when_the_shot_is_revised():
    shot = Shot((1, 100), beats=(Beat("a", (1, 50), Task("get_up")), Beat("b", (51, 100))))
    timeline = Timeline(shot)
    timeline.end_beat(20, "wait")
    timeline.revise(replace(shot, beats=(shot.beats[0], Beat("c", (51, 100)))))
    assert [span[:2] for span in timeline.spans_from(20)] == [("c", 80)]


def test_a_long_path_is_handed_over_a_few_seconds_at_a_time():
    path = JointPath("pelvis", (1, HALF_AN_HOUR), ((0, 0, None), (0, 1 - HALF_AN_HOUR, None)))
    (ahead,) = Timeline(shot_of(HALF_AN_HOUR, paths=(path,))).directions(1000).paths
    assert (ahead.start, len(ahead.positions)) == (0, 300)
    assert ahead.positions[0, 1] == pytest.approx(-1000)


def test_a_plan_is_eased_off_from_rest_and_left_alone_in_motion():
    going = stepping(44)
    rest, planned = going.sample(np.full(12, 11)), going[12:]
    steps = np.linalg.norm(np.diff(eased_off(rest, planned).root[:, :2], axis=0), axis=1) * 30
    assert steps[0] < 0.15 and steps[14:] == pytest.approx(0.8, abs=0.02)
    assert eased_off(going[:12], planned) is planned
