"""Cycles that are cut from motion, and the commands that make clips."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.evaluation import measures
from bodydouble.backend.inbetween.laps import repeated
from bodydouble.backend.inbetween.loops import mismatch
from bodydouble.backend.outputs import save_motion
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.motion_file import read_motion_file
from bodydouble.rigs.motion import concatenate
from bodydouble.rigs.travel import in_place, travel_of


def cycle_shot(motion, **settings):
    settings |= {"physics": "off", "motion": motion, "loop": True, "trim": True}
    return Shot((1, len(motion)), motion.fps, **settings)


def veering():
    """It stands for two seconds, and then walks along a curve, far from the origin."""
    walk = stepping(100)
    turns, rotations = rot.about("Z", np.arange(100) * 0.004), walk.rotations.copy()
    rotations[:, 0] = turns @ rotations[:, 0]
    root = walk.root[0] + rot.rotate(turns, np.gradient(walk.root, axis=0)).cumsum(axis=0)
    walk = replace(walk, root=root, rotations=rotations)
    return concatenate([walk.sample(np.zeros(60)), walk]).moved((5, 3, 0), 2)


@pytest.mark.parametrize(("fps", "speed"), [(30, None), (24, 0.55), (60, 1.1)])
def test_a_cycle_is_one_straight_stride_on_planted_feet(backend, fps, speed):
    shot = shot_from_dict(shot_to_dict(cycle_shot(veering().resampled(fps), speed=speed)))
    take = backend.make_take(shot)
    lap, laps = take.motion, repeated(take.motion, 3)
    seconds = (len(lap) - 1) / fps
    assert seconds == pytest.approx((0.8 / (speed or 0.8)) ** 0.5, abs=0.04)
    assert_allclose((lap.root[-1] - lap.root[0]) / seconds, [0, -(speed or 0.8), 0], atol=0.005)
    assert mismatch(lap) < 1e-6 and measures.pop(laps, [len(lap) - 1]) < 1.2
    assert measures.foot_slide(laps) < 0.02 and not take.report.warnings


def test_a_stride_on_the_spot_travels_as_fast_as_its_feet(backend):
    lap = backend.make_take(cycle_shot(in_place(stepping(31)))).motion
    assert len(lap) == 31 and measures.travel(lap) == pytest.approx(0.8, abs=0.02)


def test_what_makes_no_cycle_is_refused(backend):
    still, beats = smpl.standing(frames=40), (Beat("walk", (1, 9)),)
    sinking = still.moved(np.outer(np.linspace(0, -0.8, 40), [0, 0, 1]))
    for make, text in (
        (lambda: cycle_shot(sinking), "No part of the motion"),
        (lambda: cycle_shot(still, speed=1), "stays in one place"),
        (lambda: cycle_shot(stepping(), speed=5), "Use 0.3. to 1.[56]"),
        (lambda: Shot((1, 9), beats=beats, loop=True, speed=1), 'Set "loop" and "trim"'),
        (lambda: Shot((1, 9), trim=True), "needs one beat"),
        (lambda: cycle_shot(still, targets=[Target("head", 2, (0, 0, 1))]), 'no "targets"'),
    ):
        with pytest.raises(InputError, match=text):
            backend.make_take(make())


def test_travel_follows_a_curve_and_leaves_a_jump_and_a_lean_on_the_hips():
    walk = veering()
    places, headings = travel_of(walk)
    assert np.linalg.norm((places - walk.root)[:, :2], axis=1).max() < 0.12
    assert headings[-1] - headings[0] == pytest.approx(0.4, abs=0.02)
    arc = np.pad(np.sin(np.linspace(0, np.pi, 18)), 20)
    places, headings = travel_of(smpl.standing(frames=58).moved(np.outer(arc, [0, 0.1, 0.4])))
    assert np.abs(places).max() < 1e-9 and np.ptp(headings) < 1e-9


@pytest.mark.parametrize("suffix", ["bvh", "npz"])
def test_the_command_cuts_a_cycle_in_the_files_own_form(run, suffix):
    save_motion(veering(), Path(f"in.{suffix}"))
    assert run("cycle", f"in.{suffix}", "-o", f"out.{suffix}", "--in-place")[0] == 0
    lap = read_motion_file(Path(f"out.{suffix}")).motion
    assert len(lap) == 31 and np.abs(lap.positions[-1] - lap.positions[0]).max() < 0.001


def test_one_command_makes_a_named_set(run, backend, monkeypatch):
    monkeypatch.setattr("bodydouble.backend.takes.Backend", lambda *_: backend)
    for wrong in (["../up=walk"], ["a=walk", "A=run"], ["walk", "--speed", "run=2"], []):
        assert run("clips", "-o", "set", *wrong)[0] == 2 and not Path("set").exists()
    options = ["--speed", "Walk=1.1", "--once", "Hop=jump", "--physics", "off"]
    assert run("clips", "-o", "set", "Walk=walk", *options)[0] == 0
    walk, hop = (read_motion_file(Path(f"set/{name}.bvh")).motion for name in ("Walk", "Hop"))
    assert measures.travel(walk) * 30 / (len(walk) - 1) == pytest.approx(1.1, abs=0.01)
    assert mismatch(walk) < 0.001 and np.ptp(hop.root[:, 2]) > 0.15
