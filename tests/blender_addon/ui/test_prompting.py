"""Sentences typed in the panel, read by the real backend; suggestions; and retiming."""

import time

import bpy
import numpy as np
import pytest
from blender_steps import add_empty, add_target, drag, joints, set_beats, tick_until
from sidebar import sidebar

from bodydouble.blender_addon import prompting, session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.blender_addon.ui.actions import suggestions
from bodydouble.rigs import smpl

ANNA = "Anna walks in, stops at the table, picks up the mug, turns, and sits on the sofa"


def add_box(name, size, location, turn=0.0, parent=None):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location, rotation=(0, 0, turn))
    box = bpy.context.object
    box.name, box.parent = name, parent
    box.data.transform(np.diag([*size, 1]).tolist())
    return box


def ranges_of(shot):
    return [(beat.frame_start, beat.frame_end) for beat in shot.beats]


def wait_for_reading():
    deadline = time.monotonic() + 300
    while prompting.tick():
        assert time.monotonic() < deadline, "the reading hangs"
        time.sleep(0.005)


def enter(text):
    bpy.context.scene.bodydouble_fields.prompt = text
    wait_for_reading()
    assert session.state.notice is None


@pytest.fixture
def room(rig, real_backend):
    """The sofa is an empty with a base and a back, and its front is its own +X side."""
    add_box("Floor", (12, 12, 0.02), (0, 0, -0.01))
    add_box("Table", (1.2, 0.7, 0.75), (0, -2.6, 0.375))
    add_box("Mug", (0.08, 0.08, 0.1), (-0.2, -2.4, 0.8))
    sofa = add_empty("Sofa")
    add_box("Base", (0.8, 1.6, 0.44), (0, 0, 0.22), parent=sofa)
    add_box("Back", (0.2, 1.6, 0.5), (-0.3, 0, 0.69), parent=sofa)
    sofa.location, sofa.rotation_euler.z = (2, -1.5, 0), np.pi
    bpy.context.view_layer.update()
    return bpy.context.scene.objects


def test_a_beat_that_is_cut_too_short_is_named_before_generating(scene, rig, real_backend):
    rig.bodydouble.physics = "off"
    enter("jump")
    (beat,) = rig.bodydouble.beats
    beat.frame_end = beat.frame_start + 4
    bpy.ops.bodydouble.check_timing()
    (text,) = session.late(scene, rig)
    assert '"jump" is too short' in text and action_of(rig) is None

    beat.frame_end = beat.frame_start + int(text.split()[-2]) - 1
    bpy.ops.bodydouble.generate()
    assert not session.late(scene, rig)
    tick_until()
    toes = joints(rig, range(beat.frame_start, beat.frame_end + 1))[:, smpl.TOES, 2]
    assert toes.min(axis=1).max() > 0.08


def test_annas_line_typed_once_is_performed_in_the_room(scene, rig, room):
    shot = rig.bodydouble
    scene.bodydouble_fields.prompt = ANNA
    assert bpy.ops.bodydouble.generate() == {"FINISHED"}
    assert "Reading the prompt" in sidebar() and session.state.job is None
    wait_for_reading()
    assert [beat.action for beat in shot.beats] == [
        "walk",
        "pick up from table",
        "turn",
        "sit down",
    ]
    assert scene.frame_end == shot.beats[-1].frame_end > 250
    shot.active_beat = 1
    assert 'Understood as "pick up from table"' in sidebar()
    tick_until()

    report = stored_report(action_of(rig))
    assert session.state.notice is None and not report.fell and all(t.done for t in report.tasks)
    played = joints(rig, range(1, shot.beats[-1].frame_end + 1))
    at_table = played[shot.beats[0].frame_end - 1, smpl.PELVIS]
    assert 0.2 < at_table[1] + 2.25 < 0.65 and abs(at_table[0]) < 0.6
    mug = room["Mug"].matrix_world
    assert np.linalg.norm(played[-1, smpl.HANDS] - mug.translation, axis=-1).min() < 0.1
    assert mug.translation.x > 1.2 and mug[2][2] > np.cos(np.radians(25))
    x, y, z = played[-1, smpl.PELVIS]
    assert 1.6 < x < 2.2 and abs(y + 1.5) < 0.8 and 0.44 < z < 0.65
    assert played[-1, smpl.KNEES, 0].max() < x - 0.2


def test_a_line_makes_room_and_typing_again_replaces_only_its_own_targets(scene, rig, room):
    shot = rig.bodydouble
    set_beats(rig, ("walk", 1, 20), ("bow", 21, 60))
    own, shot.active_beat = add_target(rig, "head", frame=50).empty, 0
    enter("walks to the table while waving, then looks at the mug")
    walk, wave, look, bow = shot.beats
    assert (wave.parts, wave.frame_end) == ({"right_arm"}, walk.frame_end)
    assert (bow.frame_start, bow.frame_end) == (look.frame_end + 1, look.frame_end + 40)
    assert [(t.empty.name, t.frame) for t in shot.targets] == [
        (own.name, bow.frame_start + 29),
        ("At Table", walk.frame_end),
    ]
    assert (shot.looks[0].object, shot.looks[0].frame_end) == (room["Mug"], look.frame_end)
    assert [(entry.object.name, entry.avoid) for entry in shot.props] == [("Table", True)]

    enter("runs to the sofa")
    assert [target.empty.name for target in shot.targets] == [own.name, "At Sofa"]
    assert "At Table" not in bpy.data.objects
    bpy.ops.bodydouble.remove_beat()
    assert [target.empty for target in shot.targets] == [own] and "At Sofa" not in bpy.data.objects


def test_one_action_keeps_its_frames_and_what_is_unknown_stays_marked(rig, real_backend, tmp_path):
    set_beats(rig, ("", 5, 150))
    rig.bodydouble.beats[0].size = 1.2
    enter("Applauds")
    (beat,) = rig.bodydouble.beats
    assert (beat.text, beat.action, beat.frame_end) == ("Applauds", "clap", 150)
    assert beat.size == pytest.approx(1.2)
    enter("milks a cow")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "marked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "marked.blend"))
    assert "is not an action" in sidebar() and "Understood as" not in sidebar()


def test_a_beat_that_is_moved_while_it_is_read_is_read_again(scene, rig, real_backend):
    scene.bodydouble_fields.prompt = "wait 1 second, then bow"
    prompting.tick()
    rig.bodydouble.beats[0].frame_start = 11
    wait_for_reading()
    assert ranges_of(rig.bodydouble)[0] == (11, 34)


def test_the_last_clause_is_completed_from_names_and_wordings():
    assert suggestions("wav")[0] == ("wave", "wave")
    assert ("Anna bows, then she applaud", "clap") in [
        (text[:27], action) for text, action in suggestions("Anna bows, then she appl")
    ]
    assert ("front kick", "front kick") in suggestions("front k") and suggestions("zzz") == []


def test_the_browser_lists_a_category_and_gives_the_beat_an_action(scene, rig, real_backend):
    scene.bodydouble_fields.category = "music"
    assert "play violin" in sidebar() and "cartwheel" not in sidebar()
    bpy.ops.bodydouble.use_action(action="play violin")
    wait_for_reading()
    assert 'Understood as "play violin"' in sidebar()


def test_without_a_backend_the_text_is_kept_and_nothing_is_generated(scene, rig, monkeypatch):
    monkeypatch.setenv("BODYDOUBLE_PYTHON", "no-such-python")
    scene.bodydouble_fields.prompt = ANNA
    bpy.ops.bodydouble.generate()
    wait_for_reading()
    assert "The prompt was not read" in sidebar() and session.state.job is None
    assert [beat.text for beat in rig.bodydouble.beats] == [ANNA]


@pytest.fixture
def timed(rig):
    """Two beats, a layer and a target on the second, and a look on the first."""
    set_beats(rig, ("walk", 1, 20), ("run", 21, 40), ("wave", 25, 40))
    shot = rig.bodydouble
    shot.beats[2].parts, shot.active_beat = {"left_arm"}, 0
    add_target(rig, frame=40)
    look = shot.looks.add()
    look.frame_start, look.frame_end = 11, 20
    return lambda: (ranges_of(shot), shot.targets[0].frame, (look.frame_start, look.frame_end))


def test_a_longer_beat_moves_the_later_ones_in_the_lane_and_the_panel(scene, timed):
    before, longer = timed(), ([(1, 40), (41, 60), (45, 60)], 60, (21, 40))
    drag(20.3, -9, 40.3, cancel=True)
    assert timed() == before
    drag(20.3, -9, 40.3)
    assert timed() == longer
    scene.bodydouble_fields.end = 20
    assert timed() == before


def test_a_longer_layer_moves_nothing(scene, rig, timed):
    rig.bodydouble.active_beat = 2
    scene.bodydouble_fields.end = 30
    assert timed() == ([(1, 20), (21, 40), (25, 30)], 40, (11, 20))


def test_a_targets_empty_stays_out_of_the_set(scene, rig):
    scene.collection.children.link(loft := bpy.data.collections.new("Loft"))
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Loft"]
    bpy.ops.bodydouble.mark_set()
    assert add_target(rig).empty.users_collection == (scene.collection,) and not loft.objects


def test_a_partners_stock_beat_goes_and_one_of_the_animators_stays(scene, rig):
    others = []
    for text in ("", "wave"):
        bpy.ops.bodydouble.add_character()
        others.append(other := scene.bodydouble.character)
        other.bodydouble.beats[0].text = text or other.bodydouble.beats[0].text
        rig.bodydouble.beats[0].character = other
    assert [len(other.bodydouble.beats) for other in others] == [0, 1]
