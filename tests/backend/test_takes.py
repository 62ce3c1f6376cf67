"""The shipped weights, the pin solver and the simulator, together."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bodydouble.backend.dip import performing
from bodydouble.backend.evaluation.bench import ACTION_TESTS, target_shot, text_shot
from bodydouble.backend.evaluation.measures import floating, foot_slide, footsteps, travel
from bodydouble.backend.script.timeline import Timeline
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import Motion, concatenate


@pytest.fixture(scope="module")
def actions(backend):
    return {
        text: [backend.make_take(text_shot(text, "off", s)).motion for s in range(5)]
        for text in ACTION_TESTS
    }


@pytest.mark.parametrize("text", ACTION_TESTS)
def test_the_shipped_weights_do_what_the_text_says(actions, text):
    assert sum(map(ACTION_TESTS[text], actions[text])) >= 2


@pytest.mark.parametrize("text", ACTION_TESTS)
def test_no_action_test_passes_for_another_action(actions, text):
    assert [other for other in actions if ACTION_TESTS[text](actions[other][0])] in ([], [text])


def test_a_simulated_walk_takes_real_steps(backend):
    takes = [backend.make_take(text_shot("walk forward", "preview", seed)) for seed in range(3)]
    for take in takes:
        assert not take.report.fell
        assert travel(take.motion) > 2
        assert footsteps(take.motion) >= 4
        assert foot_slide(take.motion) < 0.07
    # One take's float turns on the last bit of a rounding, and may be anything from 2 to 5 cm.
    assert np.median([floating(take.motion) for take in takes]) < 0.045


@pytest.mark.parametrize(
    ("degrees", "distance", "physics"),
    [(0, 1, "off"), (100, 3, "off"), (180, 3, "off"), (290, 2, "preview"), (180, 2, "preview")],
)
def test_it_turns_and_walks_to_a_target_in_any_direction(backend, degrees, distance, physics):
    shot = target_shot(degrees, distance, physics, 0)
    take = backend.make_take(shot)
    error = np.linalg.norm(take.motion.root[-1, :2] - shot.targets[0].position[:2])
    assert error < 0.1
    assert take.report.targets[0].error == pytest.approx(error)
    assert not take.report.fell
    assert foot_slide(take.motion) < 0.07


@pytest.mark.parametrize(
    ("joint", "position"),
    [
        ("left_wrist", (0.35, -0.6, 1.4)),
        ("right_wrist", (-0.2, -0.5, 1.0)),
        ("left_foot", (0.15, -0.6, 0.4)),
        ("right_foot", (-0.3, -0.5, 0.02)),
        ("head", (0, -0.4, 1.3)),
        ("pelvis", (None, None, 0.6)),
    ],
)
def test_each_joint_lands_on_its_target(backend, joint, position):
    take = backend.make_take(Shot((1, 60), physics="off", targets=(Target(joint, 50, position),)))
    miss = take.motion.positions[49, smpl.NAMES.index(joint)] - np.array(position, dtype=float)
    assert np.linalg.norm(np.nan_to_num(miss)) < 0.02


@pytest.mark.parametrize(("fps", "first", "size"), [(23.976, 1001, 0.6), (60, -50, 1.25)])
def test_any_rate_start_place_and_size(backend, fps, first, size):
    character = smpl.SKELETON.scaled(size)
    start = smpl.standing(character, fps=fps).moved((500, -300, 0), turn=np.pi / 2)
    frames = (first, first + round(4 * fps))
    target = Target("pelvis", frames[1] - 3, (500 + 2.5 * size, -299.5, None), heading=150)
    shot = Shot(frames, fps, physics="off", beats=(Beat("walk", frames),), targets=(target,))
    motion = backend.make_take(replace(shot, character=character, history=start)).motion
    assert (len(motion), motion.fps) == (shot.frame_count, fps)
    assert_allclose(motion.positions[0], start.positions[0], atol=0.02)
    assert_allclose(motion.root[-4, :2], target.position[:2], atol=0.01)
    assert np.degrees(motion.headings[-4]) % 360 == pytest.approx(150, abs=2)
    assert floating(motion) < 0.04 * size


def test_each_beat_gets_its_own_frames(backend):
    beats = (Beat("stand still", (1, 50)), Beat("walk forward", (51, 140)))
    motion = backend.make_take(Shot((1, 140), physics="off", beats=beats)).motion
    assert travel(motion[:50]) < 0.1
    assert travel(motion[50:]) > 1.5


def test_beats_shorter_than_a_planned_frame_and_one_frame_shots_work(backend):
    beats = tuple(Beat("wave", (frame, frame)) for frame in range(1, 9))
    assert len(backend.make_take(Shot((1, 9), 120, physics="off", beats=beats)).motion) == 9
    assert len(backend.make_take(Shot((5, 5), 120)).motion) == 1


def test_a_seed_decides_the_take(backend):
    first, again, other = (
        backend.make_take(text_shot("walk", "off", seed)).motion for seed in (2**40, 2**40, 1)
    )
    assert_allclose(first.positions, again.positions, atol=0)
    assert np.abs(first.positions - other.positions).max() > 0.1


def test_chunks_tile_the_take(backend):
    *chunks, take = backend.generate(text_shot("walk", "off", 0))
    assert [chunk.start for chunk in chunks] == pytest.approx(np.arange(1, 121, 24) / 30)
    assert chunks[-1].progress == 1
    assert_allclose(
        concatenate([c.motion for c in chunks]).positions, take.motion.positions, atol=1e-6
    )


def test_the_simulated_state_is_the_next_prefix(backend, monkeypatch):
    prefixes, plan = [], performing.plan

    def watched(model, past, *rest, **options):
        prefixes.append(past)
        return plan(model, past, *rest, **options)

    monkeypatch.setattr(performing, "plan", watched)
    shot = Shot((1, 20), beats=(Beat("walk", (1, 20)),))
    simulated = backend.make_take(shot).motion
    # A mirrored performance is shown the mirrored body, so the sides are left out.
    assert_allclose(prefixes[-1].root[-16:, 1:], simulated.root[:16, 1:], atol=1e-9)
    planned = backend.make_take(replace(shot, physics="off")).motion
    assert np.abs(planned.root[:16] - simulated.root[:16]).max() > 1e-3


def test_a_target_out_of_reach_is_reported_not_forced(backend):
    target = Target("pelvis", 20, (0, -30, None), name="Door")
    take = backend.make_take(Shot((1, 20), physics="off", targets=(target,)))
    assert not take.report.targets[0].met
    assert 'Frame 20: The target "Door" was missed by' in take.report.warnings[0]
    assert travel(take.motion) < 6


def test_the_floor_is_allowed_only_where_the_shot_asks_for_it():
    allowed = Timeline(Shot((1, 300))).floor_allowed([(30, 60)])
    assert (allowed[29], allowed[30], allowed[299]) == (False, True, False)


def test_a_walk_waits_for_its_beat_and_comes_to_rest_on_its_target(backend):
    beats = (
        Beat("stand still", (1, 45)),
        Beat("walk forward", (46, 150)),
        Beat("wave", (151, 200)),
    )
    target = Target("pelvis", 150, (0.5, -2.3, None))
    motion = backend.make_take(Shot((1, 200), physics="off", beats=beats, targets=(target,))).motion
    assert travel(motion[:45]) < 0.15
    assert travel(motion[149:]) < 0.25


def test_walking_backward_backs_up_to_its_target(backend):
    shot = target_shot(180, 2, "off", 0)
    take = backend.make_take(replace(shot, beats=(Beat("walk backward", shot.frames),)))
    assert take.report.targets[0].met
    assert np.abs(take.motion.headings).max() < np.radians(45)


def test_a_character_left_in_its_t_pose_starts_with_its_arms_down_and_walks(backend):
    rest = Motion(smpl.SKELETON, 30, smpl.SKELETON.offsets[:1], np.tile(np.eye(3), (1, 24, 1, 1)))
    motion = backend.make_take(replace(text_shot("walk forward", "off", 0), history=rest)).motion
    assert motion.positions[:, smpl.WRISTS, 2].max() < 1.2
    assert travel(motion) > 2
