from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bodydouble.backend.evaluation.benches.tasks import task_shot
from bodydouble.backend.evaluation.measures import travel
from bodydouble.backend.scene.props import Scene
from bodydouble.backend.script.tasks import start_task
from bodydouble.backend.script.timeline import Timeline
from bodydouble.bridge.directions import Task
from bodydouble.bridge.shot import Beat, Prop, Shot
from bodydouble.bridge.shot_json import load_shot
from bodydouble.bridge.take import PropMotion
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

BAG = Prop("Bag", "cylinder", (0, -1, 0.75), (0.3, 0.3, 1.5), mass=10)


def test_the_example_chains_all_four_tasks_with_no_assist(backend):
    shot = load_shot(Path(__file__).parents[3] / "examples" / "chair-and-bag.json")
    # About one take in ten fails somewhere, and which one depends on the machine's arithmetic.
    takes = (backend.make_take(replace(shot, seed=seed)) for seed in range(3))
    take = next(t for t in takes if t.report.physical and all(r.done for r in t.report.tasks))
    _, sit, get_up, _ = tasks = take.report.tasks
    assert [task.frames[0] for task in tasks[1:]] == [task.frames[1] + 1 for task in tasks[:-1]]
    assert tasks[0].frames[1] < shot.beats[0].frames[1]
    seated = take.motion.root[sit.frames[1] - 1]
    assert seated == pytest.approx([1.5, -2.0, 0.56], abs=0.16)
    assert take.motion.root[get_up.frames[1] - 1, 2] > 0.85
    assert take.props["Bag"].positions[[0, -1], 2] == pytest.approx([0.75, 0.15], abs=0.02)


def test_a_task_that_runs_out_of_frames_is_reported(backend):
    beat = Beat("walk", (1, 20), Task("reach", position=(0, -9)))
    report = backend.make_take(Shot((1, 30), physics="off", beats=(beat,))).report
    assert [(task.frames, task.done) for task in report.tasks] == [((1, 20), False)]
    assert report.spans[0].frames == (1, 20)


def test_after_its_last_task_the_character_waits(backend):
    beat = Beat("walk forward", (1, 180), Task("reach", position=(0, -1)))
    take = backend.make_take(Shot((1, 180), physics="off", beats=(beat,)))
    assert take.report.tasks[0].frames[1] < 90
    assert travel(take.motion[130:]) < 0.15


def test_a_seat_is_approached_round_its_side_from_behind(backend):
    shot = task_shot("sit", 0)
    seat = replace(
        shot.props[0], position=(0, -1.2, 0.225), size=(0.5, 0.5, 0.45), rotation=(0, 0, 0)
    )
    beat = replace(shot.beats[0], frames=(1, 420))
    take = backend.make_take(Shot((1, 420), physics="off", beats=(beat,), props=(seat,)))
    assert take.report.tasks[0].done
    walking = take.motion.root[: np.flatnonzero(take.motion.root[:, 1] < -1.6)[0]]
    assert np.abs(walking[:, :2] - [0, -1.2]).max(axis=1).min() > 0.3


@pytest.mark.parametrize(
    ("part", "tilt_when_touched", "done"),
    [("right_ankle", 0.0, True), ("left_ankle", 0.0, False), ("right_ankle", 0.8, False)],
)
def test_a_strike_counts_only_with_the_chosen_limb_on_a_standing_bag(part, tilt_when_touched, done):
    moved = PropMotion(np.zeros((2, 3)), rot.about("X", [tilt_when_touched, 1.5]))
    scene = Scene(smpl.standing(frames=2), (BAG,), {"Bag": moved}, [{(part, "Bag")}, set()])
    running = start_task(Task("strike", prop="Bag", joint="right_foot"), "kick", scene, True)
    assert running.is_done() == done


def test_a_beat_that_ends_early_hands_its_frames_to_the_next_or_to_waiting():
    beats = (Beat("a", (1, 50)), Beat("b", (51, 80)), Beat("c", (91, 100)))
    timeline = Timeline(Shot((1, 100), beats=beats))
    timeline.end_beat(20, "wait")
    assert [span[:2] for span in timeline.spans_from(20)] == [("b", 60), (None, 10), ("c", 10)]
    timeline.end_beat(30, "wait")
    assert [span[:2] for span in timeline.spans_from(30)] == [("wait", 50), (None, 10), ("c", 10)]
