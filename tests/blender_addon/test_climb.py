"""A climb with default settings, from the panel through the real backend to what Blender plays."""

import bpy
import numpy as np
import pytest
from blender_steps import add_target, generate, joints, set_beats

from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import smpl

RISER, TREAD, FIRST = 0.17, 0.3, 0.7


def test_a_character_climbs_the_stairs_of_its_set_under_physics(scene, rig, real_backend):
    layer = bpy.context.view_layer
    scene.collection.children.link(bpy.data.collections.new("Set"))
    layer.active_layer_collection = layer.layer_collection.children["Set"]
    bpy.ops.bodydouble.mark_set()
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -FIRST - 1.5, RISER / 2))
    bpy.context.object.scale = (1.5, 3, RISER)
    array = bpy.context.object.modifiers.new("Array", "ARRAY")
    array.relative_offset_displace, array.count = (0, -TREAD / 3, 1), 3
    layer.active_layer_collection = layer.layer_collection
    last = round(4.5 * scene.render.fps)
    set_beats(rig, ("walk", 1, last))
    add_target(rig).empty.location = (0, -2, 3 * RISER)
    generate()

    report, played = stored_report(action_of(rig)), joints(rig, range(1, last + 1))
    assert report.physics == "auto" and report.physical and report.targets[0].met
    assert played[-1, smpl.PELVIS] == pytest.approx([0, -2, 3 * RISER + 0.93], abs=0.1)
    toes = played[:, smpl.TOES]
    steps = np.clip(np.ceil((-toes[..., 1] - FIRST) / TREAD), 0, 3)
    over = toes[..., 2] - RISER * steps
    assert over.min() > -0.01 and set(steps[over < 0.05]) == {0, 1, 2, 3}
