"""What the planner makes of a stagger or a fall."""

from dataclasses import replace

import numpy as np

from bodydouble.backend.evaluation.benches.reactions import fall_shot
from bodydouble.bridge.directions import Push
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import smpl


def test_a_shoved_walker_staggers_aside_and_walks_on(backend):
    push = Push("spine3", 10, (300, 0, 0))
    take = backend.make_take(Shot((1, 120), beats=(Beat("walk", (1, 120)),), pushes=(push,)))
    root = take.motion.root
    assert not take.report.fell and root[50, 0] > 0.3
    assert not any(frame.assist for frame in take.report.frames[10:30])
    assert root[-1, 1] < root[-16, 1] - 0.25


def test_a_collapse_is_no_failure_and_the_body_lies_until_it_is_told_to_get_up(backend):
    beats = Beat("collapses", (1, 75)), Beat("gets up", (121, 300))
    take = backend.make_take(replace(fall_shot(0), beats=beats, physics="preview"))
    at = take.motion.positions
    assert not take.report.fell and not any(span.kind == "missed" for span in take.report.spans)
    assert at[100:120, smpl.HEAD, 2].max() < 0.3 and np.ptp(at[100:120], axis=0).max() < 0.05
    assert at[-1, smpl.HEAD, 2] > 1.3


def test_a_final_take_of_a_collapse_is_made_in_one_pass(backend):
    shot = Shot((1, 75), physics="final", beats=(Beat("collapses", (1, 75)),))
    *chunks, take = backend.generate(shot)
    assert [chunk.progress for chunk in chunks] == sorted(chunk.progress for chunk in chunks)
    assert not take.report.fell and take.motion.root[-1, 2] < 0.3
    assert take.report.frames[-1].error == 0 and take.report.assist_peak == 0


def test_limpness_is_said_to_be_ignored_without_physics(backend):
    shot = Shot((1, 8), physics="off", beats=(Beat("stand", (1, 8), limp=1),))
    assert "Limpness is ignored while physics is off." in backend.make_take(shot).report.warnings
