"""The body that is fitted to a mesh: what is measured, sent and drawn, and what Blender plays."""

import bpy
import numpy as np
import pytest
from arm_depths import DEEP, Skin, perform
from blender_steps import add_target, generate, inbetween, joints, set_beats
from cartoon import add_cartoon
from posing import block, stance
from sidebar import sidebar

from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.blender_addon.ui.overlay_shapes import viewport_lines
from bodydouble.rigs import smpl

FRAMES = range(1, 49)


@pytest.fixture
def cartoon(scene):
    rig = add_cartoon()
    rig.bodydouble.physics = "off"
    bpy.context.view_layer.update()
    return rig


def extents(rig, name):
    bpy.context.view_layer.update()
    return np.ptp(bind(rig).skeleton.shape.parts[name], axis=0)


def wear(rig, bone, location, scale):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location, scale=scale)
    item, world = bpy.context.object, bpy.context.object.matrix_world.copy()
    item.parent, item.parent_type, item.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    item.matrix_world = world


def outline(rig):
    drawn = [each.ends for each in viewport_lines(bpy.context.scene, rig) if each.name == "body"]
    return drawn[0].reshape(-1, 3) if drawn else None


def test_head_belly_limbs_and_soles_are_the_meshs(cartoon):
    assert extents(cartoon, "head")[[0, 2]] == pytest.approx([0.7, 0.63], abs=0.03)
    assert extents(cartoon, "spine1")[0] == pytest.approx(0.59, abs=0.03)
    assert extents(cartoon, "right_elbow")[1:] == pytest.approx([0.12, 0.12], abs=0.005)
    assert smpl.sole_offsets(bind(cartoon).skeleton)[:, 0, 1] == pytest.approx(0.12, abs=0.01)


def test_the_fit_follows_the_objects_scale_but_not_its_pose_or_place(cartoon):
    before = extents(cartoon, "head")
    cartoon.scale, cartoon.location, cartoon.rotation_euler = (2, 2, 2), (3, 1, 0), (0, 0, 1)
    cartoon.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    assert extents(cartoon, "head") == pytest.approx(2 * before, abs=1e-4)


def test_a_helmet_is_part_of_the_body_and_a_sword_is_not(cartoon):
    hand = extents(cartoon, "left_wrist")
    wear(cartoon, "head", (0, 0, 1.8), (0.9, 0.7, 0.3))
    wear(cartoon, "left_wrist", (0.81, -0.5, 1.16), (0.05, 1.2, 0.05))
    assert extents(cartoon, "head")[0] == pytest.approx(0.9, abs=1e-3)
    assert extents(cartoon, "left_wrist") == pytest.approx(hand)


def test_the_panels_settings_are_sent_and_recalled(cartoon, sent_shot):
    body, belly = cartoon.bodydouble.body, extents(cartoon, "spine1")
    body.belly, body.spread = 1.5, np.radians(10)
    set_beats(cartoon, ("walk", 1, 10))
    generate()
    shape = sent_shot().character.shape
    assert np.ptp(shape.parts["spine1"], axis=0) == pytest.approx(belly * (1.5, 1.5, 1), abs=1e-4)
    assert shape.spread == 10

    body.use_mesh, body.spread = False, 0
    assert bind(cartoon).skeleton.shape is None
    bpy.ops.bodydouble.recall_shot()
    assert body.use_mesh and body.spread == pytest.approx(np.radians(10))


def test_the_outline_lies_on_the_posed_mesh_and_follows_the_sliders(cartoon):
    assert outline(cartoon) is None and "Show Body" in sidebar()
    assert bpy.ops.bodydouble.show_body() == {"FINISHED"}
    block(cartoon, {1: stance(1, 2, 40, bind(cartoon).skeleton, head=(20, 0, 0))})
    cartoon.scale = (0.5, 0.5, 0.5)
    skin, drawn = Skin(cartoon).points(), outline(cartoon)
    apart = np.linalg.norm(drawn[::7, None] - skin, axis=-1).min(axis=1)
    assert np.median(apart) < 1e-4 and apart.max() < 0.03

    cartoon.bodydouble.body.head = 1.5
    assert outline(cartoon)[:, 2].max() > skin[:, 2].max() + 0.06
    bpy.ops.bodydouble.show_body()
    assert outline(cartoon) is None


def test_an_armature_with_no_mesh_has_the_usual_body(cartoon):
    bpy.data.objects.remove(cartoon.children[0])
    assert bind(cartoon).skeleton.shape is None
    with pytest.raises(RuntimeError, match="moves no mesh"):
        bpy.ops.bodydouble.show_body()


@pytest.mark.parametrize(
    ("action", "physics"), [("walk", "off"), ("scratch head", "off"), ("clap", "preview")]
)
def test_arms_stay_out_of_the_skin_that_blender_plays(cartoon, real_backend, action, physics):
    cartoon.bodydouble.physics = physics
    perform(cartoon, action, len(FRAMES))
    assert np.mean(Skin(cartoon).depths(FRAMES[::2]) > DEEP) < 0.1


def test_with_no_fit_they_go_in(cartoon, real_backend):
    cartoon.bodydouble.body.use_mesh = False
    perform(cartoon, "walk", len(FRAMES))
    assert np.mean(Skin(cartoon).depths(FRAMES[::2]) > DEEP) > 0.5


def test_a_hand_target_is_met(cartoon, real_backend):
    set_beats(cartoon, ("stand still", 1, 48))
    add_target(cartoon, "left_wrist", frame=30).empty.location = place = (0.4, -0.3, 1.05)
    generate()
    assert joints(cartoon, [30])[0, smpl.WRISTS[0]] == pytest.approx(place, abs=0.01)


def test_keys_that_put_the_arms_inside_are_kept(cartoon, real_backend):
    skeleton = bind(cartoon).skeleton
    block(cartoon, {1: stance(skeleton=skeleton), 24: stance(0, -0.3, 20, skeleton)})
    keyed = joints(cartoon, [1, 24])
    assert Skin(cartoon).depths([1, 24]).min() > DEEP
    inbetween()
    np.testing.assert_allclose(joints(cartoon, [1, 24]), keyed, atol=1e-4)
    assert np.abs(np.diff(joints(cartoon, range(1, 25))[:, smpl.WRISTS], 2, axis=0)).max() < 0.03
