from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bodydouble.backend.evaluation.benches.notes import COUNTERS, acted, amplitude, tempo
from bodydouble.backend.evaluation.measures import foot_slide, footsteps, travel
from bodydouble.backend.script.repertoire import Performance
from bodydouble.backend.script.sizing import sizing
from bodydouble.backend.script.strokes import strokes_in
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


def take_of(backend, *beats, **more):
    shot = Shot((1, beats[-1].frames[1]), seed=3, physics="off", beats=beats, **more)
    return backend.make_take(shot)


def nodding(frames, period):
    motion = smpl.standing(frames=frames)
    dips = 0.2 * (1 - np.cos(2 * np.pi * np.arange(frames) / period))
    motion.rotations[:, smpl.HEAD] = rot.about("X", dips)
    return motion


@pytest.mark.parametrize("period", [8, 15, 24])
def test_strokes_are_the_peaks_away_from_rest(period):
    own = Performance("", "nod", parts=("head",), frames=4 * period)
    peaks = strokes_in(nodding(4 * period + 1, period), own).peaks
    assert_allclose(peaks, (np.arange(4) + 0.5) * period, atol=1.5)


@pytest.mark.parametrize("size", [0.6, 1.5])
def test_a_sizing_scales_the_turn_and_can_be_undone(size):
    plain = nodding(41, 40)
    plain.rotations[:, smpl.SPINE1] = plain.rotations[:, smpl.HEAD] * 1
    own = sizing(plain, Performance("", "bow", frames=41), size)
    sized = own.of(plain, 0)
    assert rot.to_rotvec(sized.rotations[20, smpl.SPINE1])[0] == pytest.approx(0.4 * size, rel=0.05)
    assert_allclose(own.of(sized, 0, undone=True).positions, plain.positions, atol=1e-3)


@pytest.mark.parametrize(("text", "count"), [("jump", 3), ("clap", 4), ("squats", 2), ("walk", 3)])
def test_a_count_is_exact_and_then_the_action_stops(backend, text, count):
    assert COUNTERS[text](acted(backend, text, 60 + 80 * count, 0, count=count)) == count


def test_a_count_that_cannot_fit_says_how_many_frames_it_needs(backend):
    report = take_of(backend, Beat("jump", (1, 50), count=5)).report
    assert [span.kind for span in report.spans] == ["timing"]


@pytest.mark.parametrize("note", [{"count": 2}, {"size": 1.4}])
def test_a_note_that_cannot_be_given_is_reported(backend, note):
    report = take_of(backend, Beat("lie down", (1, 200), **note)).report
    (span,) = (span for span in report.spans if span.kind == "note")
    assert next(iter(note)) in span.text


@pytest.mark.parametrize("factor", [0.6, 1.5])
def test_speed_and_size_are_factors_on_the_same_walk(backend, factor):
    plain = acted(backend, "walk", 180, 0)
    assert tempo(acted(backend, "walk", 180, 0, speed=factor), plain) == pytest.approx(factor, 0.1)
    sized = acted(backend, "walk", 180, 0, size=factor)
    assert amplitude(sized, plain) == pytest.approx(factor, 0.15)
    assert travel(sized.motion) / travel(plain.motion) == pytest.approx(factor, 0.15)
    assert foot_slide(sized.motion) < 0.02


@pytest.mark.parametrize("note", [{"speed": 0.6}, {"speed": 1.5}, {"size": 0.6}, {"size": 1.5}])
def test_a_jump_with_a_note_still_falls_freely(backend, note):
    def gravity(body):
        ((start, stop),) = body.flights(0.02)
        seconds = np.arange(stop - start) / body.fps
        return np.polyfit(seconds, body.pelvis[start:stop], 2)[0]

    plain, noted = (gravity(acted(backend, "jump", 180, 2, **each)) for each in ({}, note))
    assert noted == pytest.approx(plain, rel=0.35)


def test_bigger_steps_to_a_target_are_fewer(backend):
    beat, target = Beat("walk", (1, 150)), Target("pelvis", 150, (0, -5, None))
    takes = [take_of(backend, replace(beat, size=s), targets=(target,)) for s in (0.7, 1, 1.4)]
    small, plain, big = (footsteps(take.motion) for take in takes)
    assert small > plain > big
    assert max(take.report.targets[0].error for take in takes) < 0.05


def test_a_note_on_one_beat_leaves_the_next_its_performance(backend):
    first, second = Beat("clap", (1, 120)), Beat("kick", (151, 240))
    plain, noted = (
        take_of(backend, each, second).motion[170:] for each in (first, replace(first, speed=1.4))
    )
    heights = [each.positions[:, smpl.ANKLES, 2] for each in (plain, noted)]
    assert np.ptp(heights[0]) > 0.3
    assert_allclose(*(each.max(axis=0) for each in heights), atol=0.05)


@pytest.mark.parametrize("size", [0.6, 1.5])
def test_a_joint_that_passes_half_a_turn_does_not_jump_when_it_is_sized(size):
    plain = smpl.standing(frames=61)
    turns = rot.about("Y", 3.6 * np.sin(np.linspace(0, np.pi, 61)))
    plain.rotations[:, smpl.SHOULDERS[0]] = plain.rotations[:, smpl.SHOULDERS[0]] @ turns
    sized = sizing(plain, Performance("", "swing", frames=61), size).of(plain, 0)
    assert rot.angle_between(sized.rotations[1:], sized.rotations[:-1]).max() < 0.6
