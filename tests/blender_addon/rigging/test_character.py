import bpy
import numpy as np
import pytest
from blender_steps import add_empty, add_target, joints

from bodydouble.blender_addon.rigging import mannequin
from bodydouble.rigs import smpl


def test_the_character_stands_at_the_cursor_with_a_t_pose_rest(scene):
    scene.cursor.location = (3, -2, 0.5)
    bpy.ops.bodydouble.add_character()
    rig = scene.bodydouble.character

    assert sorted(rig.data.bones.keys()) == sorted(mannequin.SKELETON.names)
    rest = [rig.data.bones[name].head_local for name in smpl.NAMES]
    np.testing.assert_allclose(rest, smpl.SKELETON.rest_positions, atol=1e-5)
    standing = smpl.standing().moved((3, -2, 0.5))
    np.testing.assert_allclose(joints(rig, [1]), standing.positions, atol=1e-4)
    assert rig.animation_data is None


def test_the_skinned_mannequin_stands_on_the_floor_with_its_arms_down(rig):
    (body,) = rig.children
    mesh = body.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    points = np.array([vertex.co for vertex in mesh.vertices])

    assert points[:, 2].min() == pytest.approx(0, abs=0.002)
    assert points[:, 2].max() == pytest.approx(1.75, abs=0.01)
    assert np.abs(points[:, 0]).max() < 0.35
    assert {face.material_index for face in mesh.polygons} == {0, 1}


def test_each_part_faces_outwards_and_is_fully_weighted():
    for part in mannequin.parts():
        corners = part.surface.vertices[part.surface.quads[:, :3]] - part.surface.vertices.mean(0)
        assert np.linalg.det(corners).sum() > 0
        np.testing.assert_allclose(part.weights.sum(axis=1), 1)


def test_the_soles_reach_the_skeletons_heels_and_balls():
    points = np.vstack([part.surface.vertices for part in mannequin.parts()])
    sole = points[points[:, 2] == 0]
    contacts = smpl.SKELETON.rest_positions[smpl.ANKLES, None] + smpl.sole_offsets(smpl.SKELETON)
    for contact in contacts.reshape(-1, 3):
        assert np.linalg.norm(sole - contact, axis=1).min() < 0.012


def test_a_second_character_can_be_added_from_pose_mode_and_has_its_own_shot(scene, rig):
    add_target(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.bodydouble.add_character()

    assert scene.bodydouble.character != rig
    assert len(scene.bodydouble.character.bodydouble.targets) == 0
    assert len(bpy.data.materials) == 2


def test_new_beats_follow_on_and_a_new_target_marks_the_ground_at_their_end(rig):
    bpy.ops.bodydouble.add_beat()
    first, second = rig.bodydouble.beats
    target = add_target(rig)

    assert second.frame_start == first.frame_end + 1
    assert (target.joint, target.frame) == ("pelvis", second.frame_end)
    assert not target.use_height and not target.use_facing
    assert add_target(rig, "left_wrist").use_height
    bpy.ops.bodydouble.remove_beat()
    assert [beat.text for beat in rig.bodydouble.beats] == ["walk forward"]


def test_removing_a_target_deletes_only_an_unused_empty_that_was_made_for_it(rig):
    shared = add_target(rig).empty
    add_empty("Child").parent = shared
    add_target(rig, "head")
    rig.bodydouble.targets.add().empty = add_empty("Door")
    for _ in range(3):
        bpy.ops.bodydouble.remove_target()

    assert bpy.ops.bodydouble.remove_target() == {"CANCELLED"}
    empties = {item.name for item in bpy.data.objects if item.type == "EMPTY"}
    assert empties == {"Pelvis Target", "Child", "Door"}
