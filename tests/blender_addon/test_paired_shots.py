"""Paired beats from the panel, through the shipped models, measured on what Blender plays."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import generate, set_beats

from bodydouble.blender_addon import prompting
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import runs

pytestmark = pytest.mark.usefixtures("real_backend")

FPS, WRIST = 24, smpl.WRISTS[1]


def placed(kind, name, x, y, degrees):
    rig = humanoids.build(kind)
    rig.name = name
    rig.location.xy = x, y
    rig.rotation_euler.z += np.radians(degrees)
    rig.bodydouble.beats.clear()
    return rig


def seconds_together(one, other, frames):
    """For how long the right wrists are as near as those of two hands that hold each other."""
    wrists = [humanoids.joints(rig, frames)[:, WRIST] for rig in (one, other)]
    near = np.linalg.norm(wrists[0] - wrists[1], axis=-1) < 0.2
    return max((stop - start for start, stop in runs(near)), default=0) / FPS


def test_a_sentence_has_two_rigs_shake_hands_and_a_third_then_does_with_one_that_is_kept(scene):
    scene.render.fps = FPS
    ben, cy = placed("rigify", "Ben", 0, -1.4, 180), placed("mixamo", "Cy", 4, 0, 0)
    anna = placed("smpl", "Anna", 0, 0, 0)
    set_beats(anna, ("stand", 1, 24))
    prompting.enter(anna, anna.bodydouble.beats[0], "Anna shakes hands with Ben")
    while prompting.tick():
        pass
    (beat,) = anna.bodydouble.beats
    assert (beat.task, beat.character) == ("shake_hands", ben)
    generate()

    frames, report = range(1, beat.frame_end + 1), stored_report(action_of(anna))
    assert report.tasks[0].done and not report.fell and action_of(cy) is None
    assert {touch.character for touch in report.touches} == {"Ben"}
    assert seconds_together(anna, ben, frames) > 1.3

    bpy.ops.bodydouble.leave_group()
    played, kept = humanoids.joints(ben, frames), action_of(ben)
    scene.bodydouble.character, cy.location.xy, cy.bodydouble.physics = cy, (0.1, -0.1), "off"
    set_beats(cy, ("greet", 1, frames[-1]))
    cy.bodydouble.beats[0].task, cy.bodydouble.beats[0].character = "shake_hands", ben
    scene.bodydouble.group[1].is_partner = True
    generate()
    assert seconds_together(cy, ben, frames) > 1.3 and action_of(ben) == kept
    np.testing.assert_array_equal(humanoids.joints(ben, frames), played)
