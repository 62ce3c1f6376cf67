"""What keeps long takes linear, and the speed benchmark's own workings. Nothing here is timed."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from poses import tumbling

import bodydouble
from bodydouble.backend.evaluation.benches import default_take, speed
from bodydouble.backend.script import timeline
from bodydouble.backend.script.timeline import Timeline
from bodydouble.bridge.shot import Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def marching(seconds, **settings):
    """A target on every second, each a metre on from the last."""
    targets = tuple(Target("pelvis", 30 * at, (0, 1 - at, None)) for at in range(1, seconds + 1))
    return Shot((1, 30 * seconds), physics="off", targets=targets, **settings)


def test_a_plan_is_given_no_more_goals_in_a_long_take_than_in_a_short_one():
    short, long = (Timeline(marching(seconds)).goals_from(45) for seconds in (60, 600))
    assert [goal.frame for goal in long] == [goal.frame for goal in short]
    assert (long[0].frame, len(long) < 40) == (14, True)


def test_the_next_place_is_in_sight_however_far_off_and_whatever_comes_before_it():
    turns = tuple(Target("pelvis", frame, heading=0) for frame in range(400, 8000, 100))
    shot = Shot((1, 9000), targets=(Target("pelvis", 9000, (0, -50, None)), *turns))
    assert Timeline(shot).goals_from(0)[0].frame == 8999


@pytest.mark.parametrize("engine", ["dip", "amdm"])
def test_goals_out_of_sight_have_no_say_in_a_plan(backend, monkeypatch, engine):
    near = next(backend.generate(marching(60, engine=engine)))
    monkeypatch.setattr(timeline, "_LATER_PLACES", 1000)
    every = next(backend.generate(marching(60, engine=engine)))
    assert_array_equal(near.motion.rotations, every.motion.rotations)


def test_resampling_a_long_motion_needs_little_more_memory_than_its_result():
    motion = tumbling()
    at = np.linspace(0, len(motion) - 1, 9000)
    tracemalloc.start()
    sampled = motion.sample(at)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * sampled.rotations.nbytes
    assert_allclose(sampled.rotations[::97], motion.sample(at[::97]).rotations, atol=1e-12)


def test_whole_frames_are_sampled_as_a_copy():
    motion = smpl.standing(frames=3)
    motion.sample([0, 1, 2]).rotations[:] = 0
    assert_array_equal(motion.rotations, smpl.standing(frames=3).rotations)


def test_the_bench_times_every_engine(backend, monkeypatch):
    monkeypatch.setattr(speed, "_TIMINGS", 1)
    monkeypatch.setattr(speed, "_WALK_FRAMES", 6)
    cases = dict(speed.engines(backend))
    assert {"speed, cloc, physics preview", "speed, a gap of 30 frames, dip"} < set(cases)
    assert all(0 < figures["first pose, s"] < np.inf for figures in cases.values())


def test_a_cold_start_ends_on_a_pose_from_a_new_process_which_is_then_stopped(backend, monkeypatch):
    processes, start = [], speed.BackendProcess.start

    def noted(process):
        processes.append(process)
        start(process)

    monkeypatch.setattr(speed, "_COLD_STARTS", 1)
    monkeypatch.setattr(speed.BackendProcess, "start", noted)
    assert dict(speed.cold_start(backend))["cold start"]["first pose, s"] > 0
    assert [process.running for process in processes] == [False]


def test_the_default_take_is_timed_beside_its_floor_and_another_checkout(backend, monkeypatch):
    monkeypatch.setattr(default_take, "_SECONDS", 1)
    shot = default_take._shot("walk forward", 0, 1)
    with default_take._released(Path(bodydouble.__file__).parent, "cpu") as earlier:
        figures = default_take._compared(backend, [shot], earlier)
    rate, released = figures["times real time"], figures["release's final, times real time"]
    assert 0 < rate < figures["floor, times real time"] < np.inf
    assert figures["times the release's final"] == pytest.approx(rate / released)


def test_a_release_that_is_no_checkout_is_refused(backend, tmp_path):
    with pytest.raises(InputError, match="is not a checkout"):
        next(default_take.default_take(backend, tmp_path))


def test_a_long_takes_shot_has_a_beat_and_a_target_for_every_four_seconds():
    shot = speed._tour("off", 300)
    assert (shot.frame_count, len(shot.beats), len(shot.targets)) == (9000, 75, 75)
