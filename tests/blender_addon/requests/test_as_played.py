"""What is asked for in the panel is what Blender plays, with the shipped models."""

import bpy
import numpy as np
import pytest
from blender_steps import add_prop, add_target, generate, inbetween, joints, set_beats
from posing import block, stance

from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl

pytestmark = pytest.mark.usefixtures("real_backend")


@pytest.fixture
def rig(rig, scene):
    scene.render.fps, rig.bodydouble.physics = 30, "off"
    rig.bodydouble.inbetween.use_beats = True
    return rig


def take_offs(played):
    aloft = played[:, smpl.TOES, 2].min(axis=1) > 0.08
    return np.flatnonzero(aloft[1:] & ~aloft[:-1])


def waves(played):
    return (played[:, smpl.HANDS, 2] - played[:, smpl.SHOULDERS, 2]).max() > -0.05


def test_a_brief_beat_has_its_jump(rig):
    set_beats(rig, ("stand still", 1, 30), ("jump", 31, 45), ("stand still", 46, 75))
    generate()
    (start,) = take_offs(joints(rig, range(1, 76)))
    assert 20 < start < 45


def test_a_short_loop_has_its_wave(rig):
    block(rig, {1: stance()})
    set_beats(rig, ("wave", 1, 31))
    settings = rig.bodydouble.inbetween
    settings.loop, settings.use_range, settings.frame_start, settings.frame_end = True, True, 1, 31
    inbetween()
    played = joints(rig, range(1, 32))
    assert waves(played) and np.abs(played[-1] - played[0]).max() < 0.01


def test_it_waves_between_equal_keys(rig):
    block(rig, {5: stance(), 85: stance()})
    set_beats(rig, ("wave", 1, 90))
    inbetween()
    assert waves(joints(rig, range(5, 86)))


def test_what_happens_once_is_not_repeated_in_a_gap_that_is_redone(rig):
    block(rig, {1: stance(), 80: stance(turn=10), 135: stance(), 190: stance(turn=-10)})
    set_beats(rig, ("jump", 1, 190))
    # The last gap is redone, then the one with the jump, and then the last again.
    for frame, turn in ((None, 0), (190, -20), (1, 5), (190, -15)):
        if frame:
            block(rig, {frame: stance(turn=turn)})
        inbetween()
        (start,) = take_offs(joints(rig, range(1, 191)))
        assert start < 80


def test_a_walk_stops_on_its_mark(rig):
    set_beats(rig, ("walk forward", 1, 84), ("stand still", 85, 120))
    rig.bodydouble.active_beat = 0
    mark = add_target(rig).empty.location
    generate()
    ground = joints(rig, range(83, 121))[:, smpl.PELVIS, :2]
    assert np.linalg.norm(np.diff(ground, axis=0), axis=1).max() * 30 < 0.3
    assert np.linalg.norm(ground - mark[:2], axis=1).max() < 0.15


def test_it_steps_between_standing_keys(rig):
    block(rig, {1: stance(), 45: stance(0, -1.5)})
    inbetween()
    feet = joints(rig, range(1, 46))[:, smpl.ANKLES + smpl.TOES]
    assert np.linalg.norm(np.diff(feet, axis=0), axis=-1).min(axis=1).sum() < 0.1


@pytest.mark.parametrize("lifted", ["object", "pose"])
def test_it_walks_on_the_stage_that_it_starts_on(rig, lifted):
    add_prop(rig, location=(0, 0, 0.25), scale=(10, 10, 0.25))
    if lifted == "object":
        rig.location.z = 0.5
    else:
        block(rig, {0: stance().moved((0, 0, 0.5))})
    set_beats(rig, ("walk forward", 1, 60))
    generate()
    played = joints(rig, range(1, 61))
    np.testing.assert_allclose(played[:, smpl.TOES, 2].min(axis=1), 0.52, atol=0.05)
    assert played[-1, smpl.PELVIS, 1] < -0.6


def test_a_target_that_is_too_high_is_not_floated_to_and_the_report_says_why(rig):
    set_beats(rig, ("stand still", 1, 45))
    add_target(rig, use_height=True).empty.location = (0, -0.5, 1.64)
    bpy.context.view_layer.update()
    generate()
    assert joints(rig, range(1, 46))[:, smpl.TOES, 2].min(axis=1).max() < 0.15
    assert "higher than the character can reach" in stored_report(action_of(rig)).warnings[0]
