"""Handling from the panel, measured on what Blender plays."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_prop,
    generate,
    inbetween,
    joints,
    largest_step,
    redo_beat,
    vertices,
)
from handling_steps import add_mug, character, during, report_of, set_tasks, slip
from mathutils import Matrix, Vector
from posing import block, stance

from bodydouble.rigs import smpl

pytestmark = pytest.mark.usefixtures("real_backend")
HAND = "right_wrist"


def add_box(rig, location, size, centre=(0, 0, 0), mass=None):
    box = add_prop(rig, mass=mass, size=1, location=location)
    box.data.transform(Matrix.LocRotScale(centre, None, size))
    box.data.update()
    return box


def place(item, frame):
    return vertices(item, [frame])[0].mean(axis=0)


@pytest.mark.parametrize("kind", ["smpl", "rigify", "imported"])
def test_a_heavy_box_is_moved_in_both_hands(kind, tmp_path_factory):
    rig, hands = character(kind, tmp_path_factory.getbasetemp())
    box = add_box(rig, (0, -0.5, 0.15), (0.4, 0.3, 0.3), mass=10)
    add_prop(rig, size=0.7, location=(0, -1.5, 0.35))
    set_tasks(rig, ("put_down", box, (0, -1.35, 0.7), 230))
    generate()
    holds = report_of(rig).holds
    assert len(holds) == 2
    for hand in hands:
        slipped, away = slip(rig, hand, box, during(holds[-1], 8))
        assert slipped < 0.02 and away < 0.35
    assert place(box, 230) == pytest.approx((0, -1.35, 0.85), abs=0.05)


@pytest.mark.parametrize(
    ("kind", "swing"), [("smpl", "toward"), ("rigify", "away"), ("imported", "toward")]
)
def test_a_door_is_opened_by_its_handle_and_passed(kind, swing, tmp_path_factory):
    rig, hands = character(kind, tmp_path_factory.getbasetemp())
    door = add_box(rig, (0.68, -0.52, 0), (0.9, 0.04, 2), centre=(-0.45, 0, 1.02))
    set_tasks(rig, ("open", door, 210))
    (beat,) = rig.bodydouble.beats
    beat.swing, beat.grip = swing, add_empty()
    beat.grip.location = (-0.14, -0.52, 1.15)
    generate()
    (hold,) = report_of(rig).holds
    frames, hand = during(hold, 6), hands[hold.joint == HAND]
    for wrist, frame in zip(humanoids.joints(rig, frames, [hand])[:, 0], frames, strict=True):
        bpy.context.scene.frame_set(frame)
        assert (door.matrix_world @ Vector((-0.82, 0, 1.15)) - Vector(wrist)).length < 0.25
    bpy.context.scene.frame_set(210)
    assert door.location[:] == pytest.approx((0.68, -0.52, 0), abs=0.005)
    assert door.rotation_euler.z * (1 if swing == "away" else -1) > 1
    assert humanoids.joints(rig, [210], [hand])[0, 0, 1] < -1


@pytest.mark.parametrize(("task", "end"), [("push", -1.6), ("pull", -0.1)])
def test_a_crate_is_slid_to_an_empty(rig, task, end):
    crate = add_box(rig, (0, -0.85, 0.45), (0.7, 0.7, 0.9))
    set_tasks(rig, (task, crate, (0, end, 0), 160))
    generate()
    assert slip(rig, HAND, crate, during(report_of(rig).holds[-1], 6))[0] < 0.03
    assert place(crate, 160) == pytest.approx((0, end, 0.45), abs=0.1)


def test_a_mug_is_taken_where_an_empty_says_and_thrown_at_another(rig):
    mug = add_mug(rig)
    set_tasks(rig, ("throw", mug, (2.5, 0, 0), 210))
    rig.bodydouble.beats[0].grip = add_empty()
    rig.bodydouble.beats[0].grip.location = (-0.1, -0.55, 0.9)
    generate()
    first, last = report_of(rig).holds[0].frames
    assert joints(rig, [first])[0, smpl.HANDS[1], 2] > 0.91
    path = vertices(mug, range(last, last + 30)).mean(axis=1)
    assert np.linalg.norm(path[np.argmax(path[:, 2] < 0.15), :2] - (2.5, 0)) < 0.25


def test_a_mug_is_handed_to_another_character(scene, rig):
    mug = add_mug(rig)
    bpy.ops.bodydouble.add_character()
    other, scene.bodydouble.character = scene.bodydouble.character, rig
    other.location, other.rotation_euler.z = (1.1, 0.1, 0), -np.pi / 2
    set_tasks(rig, ("hand_over", mug, 260))
    rig.bodydouble.beats[0].character = other
    generate()
    for each in (rig, other):
        slipped, away = slip(each, HAND, mug, during(report_of(each).holds[0], 6))
        assert slipped < 0.01 and away < 0.15


@pytest.mark.parametrize(("physics", "redone"), [("off", (1, 0, 2)), ("auto", (1,))])
def test_a_beat_is_redone_with_the_mug_staying_in_the_hand(rig, physics, redone):
    mug, goal = add_mug(rig), (0.25, -0.55, 0.85)
    beats = ("pick_up", mug, 95), ("look around", 105), ("put_down", mug, goal, 205), ("stand", 210)
    set_tasks(rig, *beats)
    generate()
    rig.bodydouble.physics, frames = physics, range(1, 211)
    for index in redone:
        before, beat = joints(rig, frames), rig.bodydouble.beats[index]
        redo_beat(rig, index)
        after, (hold,) = joints(rig, frames), report_of(rig).holds
        assert not np.allclose(before, after, atol=1e-3) and largest_step(after) < 0.15
        assert after[beat.frame_end :] == pytest.approx(before[beat.frame_end :], abs=1e-4)
        assert slip(rig, HAND, mug, during(hold))[0] < 0.03
        assert largest_step(vertices(mug, frames)) < 0.1
        assert place(mug, 210) == pytest.approx(goal, abs=0.03)


def test_keys_before_and_after_a_pick_up_are_met_with_the_mug_in_hand(rig):
    mug, raised = add_mug(rig), stance(0.3, 0.2, 40, right_elbow=(0, 0, 70))
    block(rig, {1: stance(), 10: stance(), 120: raised, 135: raised})
    keyed = joints(rig, [1, 10, 120, 135])
    set_tasks(rig, ("pick_up", mug, 100))
    rig.bodydouble.beats[0].frame_start, rig.bodydouble.inbetween.use_beats = 11, True
    inbetween()
    (hold,) = report_of(rig).holds
    assert joints(rig, [1, 10, 120, 135]) == pytest.approx(keyed, abs=1e-3)
    assert np.ptp(joints(rig, range(120, 136)), axis=0).max() < 0.02
    assert hold.frames[1] == 135 and slip(rig, HAND, mug, during(hold))[0] < 0.01
    assert largest_step(joints(rig, range(1, 136))) < 0.15


def test_a_take_leads_into_a_later_key_with_the_mug_in_hand(rig):
    mug = add_mug(rig)
    block(rig, {0: stance(), 125: stance(0.5, 0.3, 60, right_elbow=(0, 0, 70))})
    set_tasks(rig, ("pick_up", mug, 95))
    generate()
    (hold,) = report_of(rig).holds
    assert hold.frames[1] == 124 and slip(rig, HAND, mug, during(hold))[0] < 0.01
