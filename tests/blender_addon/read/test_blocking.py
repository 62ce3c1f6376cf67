"""Curves, moving targets, velocities and obstacles on their way to the puppet; dragged beats."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    add_prop,
    add_target,
    generate,
    key,
    redo_beat,
    scene_state,
    set_beats,
)
from hypothesis import given
from hypothesis import strategies as st

from bodydouble.blender_addon.ui.lane import Grip, carried, dragged, drawn, grip_at
from bodydouble.bridge.timing import timing_warnings

BEATS = [(11, 20), (1, 10), (31, 40)]


def test_a_curve_is_followed_evenly_in_the_world_whatever_its_bevel(rig, sent_shot):
    rig.location.z = 1
    set_beats(rig, ("walk", 5, 20))
    bpy.ops.curve.primitive_bezier_circle_add(location=(3, 0, 2))
    circle = bpy.context.object
    circle.data.bevel_depth, circle.scale = 0.3, (2, 2, 2)
    bpy.ops.bodydouble.add_path()
    rig.bodydouble.paths[0].joint, rig.bodydouble.paths[0].frame_end = "left_wrist", 25
    generate()

    (path,) = sent_shot().paths
    assert (path.name, path.frames, sent_shot().frames) == (circle.name, (5, 25), (5, 25))
    points = np.array(path.positions)
    np.testing.assert_allclose(np.linalg.norm(points - (3, 0, 1), axis=-1), 2, atol=0.005)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=-1)
    assert steps.sum() == pytest.approx(4 * np.pi, rel=0.01) and np.ptp(steps) < 1e-3
    bpy.ops.bodydouble.remove_path()
    assert list(bpy.data.curves) == [circle.data] and circle.users_scene


def test_a_new_path_and_a_velocity_start_from_the_character_and_need_no_beat(rig, sent_shot):
    rig.location, rig.rotation_euler.z = (4, 5, 0), np.pi / 2
    shot = rig.bodydouble
    shot.engine, shot.control = "amdm", "search"
    set_beats(rig)
    for kind, frames in (("curve", (1, 10)), ("velocity", (11, 15))):
        bpy.ops.bodydouble.add_path(kind=kind)
        shot.paths[-1].frame_start, shot.paths[-1].frame_end = frames
    shot.paths[1].speed = 2
    generate()

    sent = sent_shot()
    assert (sent.frames, sent.engine, sent.control) == ((1, 15), "amdm", "search")
    start, *_, end = sent.paths[0].positions
    assert start == pytest.approx((4, 5, None), abs=1e-4) and end[0] > 7
    (velocity,) = sent.velocities
    assert (velocity.speed, velocity.heading) == (2, pytest.approx(90, abs=0.01))


def test_a_moving_target_keeps_its_facing_and_an_obstacle_is_marked(rig, sent_shot):
    set_beats(rig, ("walk", 1, 12))
    target = add_target(rig, frame=10, is_moving=True, frame_start=-5, use_facing=True)
    key(target.empty, "location", {1: (0, 0, 0), 10: (2, 0, 0)})
    add_prop(rig)
    bpy.ops.bodydouble.add_prop(avoid=True)
    add_prop(rig, "cone")
    generate()

    (path,), (end,) = sent_shot().paths, sent_shot().targets
    assert path.frames == (1, 10) and path.positions[-1] == end.position == (2, 0, None)
    assert end.heading == pytest.approx(0, abs=0.01)
    assert [prop.avoid for prop in sent_shot().props] == [True, False]


BAD_PATHS = {
    "was deleted": lambda path: bpy.data.objects.remove(path.empty),
    "one spline": lambda path: path.empty.data.splines.new("POLY"),
    "must be a curve": lambda path: setattr(path, "empty", add_empty()),
    "no length": lambda path: setattr(path.empty, "scale", (0, 0, 0)),
    "runs backwards": lambda path: setattr(path, "frame_end", -4),
    "straight up": lambda path: setattr(path, "kind", "velocity"),
}


@pytest.mark.parametrize("message", BAD_PATHS)
def test_a_bad_path_is_refused(rig, sent_shot, message):
    bpy.ops.bodydouble.add_path()
    BAD_PATHS[message](rig.bodydouble.paths[0])
    before = scene_state(rig), len(bpy.data.objects), len(bpy.data.curves)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.bodydouble.generate()

    assert (scene_state(rig), len(bpy.data.objects), len(bpy.data.curves)) == before


def test_a_beats_count_speed_and_size_are_saved_and_sent(rig, sent_shot, tmp_path):
    set_beats(rig, ("nod", 1, 10), ("wave", 11, 20))
    noted = rig.bodydouble.beats[1]
    noted.count, noted.speed, noted.size = 3, 1.2, 0.7
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "notes.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "notes.blend"))
    generate()
    notes = [(beat.count, beat.speed, beat.size) for beat in sent_shot().beats]
    assert notes == [(None, 1, 1), (3, 1.2, 0.7)]

    redo_beat(bpy.context.scene.bodydouble.character, 1)
    assert [(beat.count, beat.speed, beat.size) for beat in sent_shot().beats] == notes[1:]


def test_a_beat_is_gripped_moved_trimmed_and_drawn():
    grips = [grip_at(BEATS, frame, 1) for frame in (10.4, 10.6, 15, 25)]
    assert grips == [Grip(1, "end"), Grip(0, "start"), Grip(0, "body"), None]
    assert dragged(BEATS, Grip(0, "body"), 99) == [(21, 30), (1, 10), (31, 40)]
    assert dragged(BEATS, Grip(0, "start"), -4) == [(7, 20), (1, 6), (31, 40)]
    assert dragged(BEATS, Grip(2, "end"), -99) == [(11, 20), (1, 10), (31, 31)]
    assert (drawn(BEATS, 25, 99), drawn(BEATS, 0, -7)) == ((25, 30), (-7, 0))


def test_a_target_keeps_its_place_in_a_dragged_beat():
    moved, trimmed = (dragged(BEATS, Grip(0, part), 4) for part in ("body", "end"))
    assert [carried(frame, BEATS, moved) for frame in (5, 11, 14, 20, 27)] == [5, 15, 18, 24, 27]
    assert [carried(frame, BEATS, trimmed) for frame in (11, 20, 35)] == [11, 24, 35]


def test_a_new_target_and_a_new_path_fit_the_highlighted_beat(rig, sent_shot):
    set_beats(rig, ("walk", 1, 60), ("run", 61, 72))
    rig.bodydouble.active_beat = 0
    target, rig.bodydouble.active_beat = add_target(rig), 1
    target.empty.location = (1, -2, 0)
    bpy.ops.bodydouble.add_path()
    generate()

    (path,) = sent_shot().paths
    assert (target.frame, path.frames) == (60, (61, 72))
    assert path.positions[0] == pytest.approx((1, -2, None), abs=1e-4)
    assert not timing_warnings(sent_shot())


@given(
    st.lists(
        st.tuples(
            st.integers(0, 2), st.sampled_from(["start", "end", "body"]), st.integers(-50, 50)
        )
    )
)
def test_no_dragging_makes_beats_overlap_or_run_backwards(drags):
    beats = BEATS
    for index, part, shift in drags:
        beats = dragged(beats, Grip(index, part), shift)
        assert all(first <= last for first, last in beats)
        assert all(a[1] < b[0] for a, b in pairwise(sorted(beats)))
