"""The shipped house, from the panel through the real backend to what Blender plays."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from blender_steps import generate, joints, tick_until

from bodydouble.blender_addon import prompting, session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl

EXAMPLE = Path(__file__).parents[2] / "examples" / "house.blend"


@pytest.fixture
def rig(scene, real_backend):
    bpy.ops.wm.open_mainfile(filepath=str(EXAMPLE))
    rig = bpy.context.scene.bodydouble.character
    # The bench has it under physics, which takes ten times as long.
    rig.bodydouble.physics = "off"
    return rig


def test_one_beat_and_one_target_go_from_the_street_to_the_chair_upstairs(rig):
    (beat,), (target,) = rig.bodydouble.beats, rig.bodydouble.targets
    generate()
    report, played = stored_report(action_of(rig)), joints(rig, range(1, beat.frame_end + 1, 5))
    assert report.targets[0].met and not any(span.kind == "obstacle" for span in report.spans)
    assert played[-1, smpl.PELVIS] - target.empty.location == pytest.approx([0, 0, 0.93], abs=0.12)
    assert np.linalg.norm(np.diff(played[:, smpl.PELVIS], axis=0), axis=1).max() < 0.5


def test_a_line_sits_on_a_chair_of_the_set_with_nothing_listed(rig):
    rig.bodydouble.targets.clear()
    bpy.context.scene.bodydouble_fields.prompt = "sits on the sofa"
    assert bpy.ops.bodydouble.generate() == {"FINISHED"}
    while prompting.tick():
        pass
    tick_until()
    (beat,), (task,) = rig.bodydouble.beats, stored_report(action_of(rig)).tasks
    assert (beat.task, beat.prop.name, len(rig.bodydouble.props)) == ("sit", "Sofa", 0)
    assert task.done


def test_without_its_stairs_it_says_so_and_generates_nothing(rig):
    bpy.data.objects["Stairs"].hide_set(True)
    bpy.ops.bodydouble.generate()
    tick_until()
    assert "Add stairs" in session.state.notice.text and action_of(rig) is None
