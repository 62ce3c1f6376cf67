"""Unit Scale, Time Stretching and a raised root change nothing in what is asked for or played."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    bake_physics,
    generate,
    inbetween,
    joints,
    set_beats,
    vertices,
)
from mathutils import Matrix
from posing import block, keys_of, stance
from puppet_backend import puppet_motion, puppet_prop

from bodydouble.blender_addon.ui import overlay_shapes
from bodydouble.rigs import smpl

FRAMES = range(1, 13)


def staged(unit):
    """The same shot in metres, whatever the scene's unit."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.cursor.location = unit, np.divide((1, 2, 0.5), unit)
    bpy.ops.bodydouble.add_character()
    rig = scene.bodydouble.character
    set_beats(rig, ("spin", 1, 12))
    add_target(rig, "left_wrist", is_moving=True, frame_start=9)
    bpy.ops.bodydouble.add_path()
    crate = add_prop(rig, mass=5, size=0.4 / unit, location=np.divide((2, 0, 1), unit))
    generate()
    drawn = [lines.ends * unit for lines in overlay_shapes.viewport_lines(scene, rig)]
    return [joints(rig, FRAMES) * unit, vertices(crate, FRAMES) * unit, *drawn]


def test_a_scene_in_centimetres_gets_the_take_that_one_in_metres_does(scene, sent_shot):
    played, sent = staged(1), sent_shot()
    for theirs, ours in zip(staged(0.01), played, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=2e-4)

    other = sent_shot()
    assert other.targets[0].position == pytest.approx(sent.targets[0].position, abs=1e-4)
    assert other.props[0].size == pytest.approx((0.4, 0.4, 0.4), abs=1e-4)
    for a, b in zip(other.paths, sent.paths, strict=True):
        np.testing.assert_allclose(a.at(a.frames), b.at(b.frames), atol=1e-4)


@pytest.fixture(params=[200, 150, 70])
def stretched(request, scene, rig, sent_shot):
    scene.render.frame_map_old, scene.render.frame_map_new = 100, request.param
    return request.param / 100


def test_with_time_stretching_a_take_is_on_the_scenes_frames(rig, sent_shot, stretched):
    set_beats(rig, ("spin", 1, 12))
    crate = add_prop(rig, mass=5)
    generate()
    played, sent = joints(rig, FRAMES), sent_shot()
    np.testing.assert_allclose(played, puppet_motion(sent).positions, atol=2e-4)
    made = puppet_prop(sent, sent.props[0]).positions
    np.testing.assert_allclose(vertices(crate, FRAMES).mean(axis=1), made, atol=1e-4)

    rig.bodydouble.delivery.output = "strip"
    bpy.ops.bodydouble.bake_take()
    np.testing.assert_allclose(joints(rig, FRAMES), played, atol=2e-4)


@pytest.mark.parametrize("press", [inbetween, bake_physics])
def test_with_time_stretching_keys_are_read_where_they_play(rig, sent_shot, stretched, press):
    block(rig, {10: stance(), 20: stance(0.3, turn=30)})
    own, frames = keys_of(rig), range(round(10 * stretched), round(20 * stretched) + 1)
    press()

    assert sent_shot().frames == (frames[0], frames[-1])
    np.testing.assert_allclose(joints(rig, frames), puppet_motion(sent_shot()).positions, atol=2e-4)
    if press is inbetween:
        assert keys_of(rig) == own and bpy.ops.bodydouble.inbetween() == {"CANCELLED"}


@pytest.mark.parametrize(("kind", "lift"), [("ik", 2), ("ik", 0.15), ("smplx", -3), ("rigify", 2)])
def test_a_root_bone_takes_the_floor_with_it(scene, kind, lift):
    rig = humanoids.build(kind)
    rest, root = humanoids.joints(rig, [0])[0], rig.pose.bones["root"]
    root.matrix = Matrix.Translation((0, 0, lift)) @ root.matrix
    for _ in range(2):
        humanoids.perform(rig, frames=4)
        ankle = humanoids.joints(rig, [1])[0, smpl.ANKLES[0], 2]
        assert ankle == pytest.approx(rest[smpl.ANKLES[0], 2] + lift, abs=0.003)
