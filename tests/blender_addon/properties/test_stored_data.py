"""A .blend that each data version saved. These files are never made again."""

from pathlib import Path

import bpy
import pytest
from blender_steps import generate, joints, largest_step, redo_beat, set_beats, vertices
from sidebar import sidebar

from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import DATA_VERSION, stored_report

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def saved(scene):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / "shot_v1.blend"))
    return bpy.context.scene.bodydouble.character


def test_the_present_version_has_a_fixture():
    assert (FIXTURES / f"shot_v{DATA_VERSION}.blend").is_file()


def test_version_1_takes_play_with_their_props_and_reports(saved):
    shot = saved.bodydouble
    assert [stored_report(each.action).seed for each in shot.takes] == [5, 6]
    assert stored_report(action_of(saved)).targets[0].name == "Pelvis Target"
    assert joints(saved, [12])[0, 0] == pytest.approx([0.3, -0.4, 0.9573], abs=1e-4)
    assert vertices(shot.props[0].object, [12])[0].mean(axis=0) == pytest.approx([2.5, 0.3, 1])
    assert "Take 1 of 2" in sidebar()


@pytest.mark.parametrize("recalled", [False, True])
def test_version_1_settings_make_the_same_shot(saved, sent_shot, recalled):
    if recalled:
        saved.bodydouble.beats.clear()
        saved.bodydouble.gravity = 9
        bpy.ops.bodydouble.recall_shot()
    saved.bodydouble.variations = 1
    generate()

    sent = sent_shot()
    assert [beat.text for beat in sent.beats] == ["walk forward", "wave «hello»"]
    assert (sent.frames, sent.fps, sent.seed, sent.assist) == ((1, 12), 24, 5, ((2, 5),))
    assert (sent.engine, sent.physics, sent.gravity) == ("dip", "final", 3.5)
    assert (sent.targets[0].position, sent.paths[0].frames) == ((1, -2, None), (1, 6))
    assert (sent.props[0].position, sent.props[0].mass, sent.pushes[0].frame) == ((2, 0, 1), 3, 3)


def test_a_version_1_take_can_be_lengthened_and_shortened_and_is_not_discarded(saved, sent_shot):
    shot, ending = saved.bodydouble, joints(saved, [12])
    shot.variations, shot.beats[0].frame_end = 1, shot.beats[0].frame_end + 3
    redo_beat(saved, 0)
    assert joints(saved, [15]) == pytest.approx(ending, abs=1e-5)
    bpy.ops.bodydouble.discard_others()
    assert len(shot.takes) == 3

    shot.active_take = 0
    set_beats(saved, ("spin", 1, 8))
    shot.targets.clear()
    generate()
    assert sent_shot().frames == (1, 8) and largest_step(joints(saved, range(8, 14))) == 0
