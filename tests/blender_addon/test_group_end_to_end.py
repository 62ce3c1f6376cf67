"""Several characters from the panel, through the shipped models, measured as Blender plays them."""

from itertools import combinations

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import add_target, generate, joints, key, select, set_beats, tick_until
from families import add_skin

from bodydouble.blender_addon import prompting, session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import runs

pytestmark = pytest.mark.usefixtures("real_backend")


@pytest.fixture(scope="module")
def saved_trio(addon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trio")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    made = humanoids.build("mixamo")
    add_skin(made, [bone.name for bone in made.data.bones if bone.use_deform])
    skin = made["skin"]
    bpy.ops.export_scene.gltf(filepath=str(folder / "rig.glb"), use_visible=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(folder / "rig.glb"))
    (cy,) = (item for item in bpy.data.objects if item.type == "ARMATURE")
    cy.name, cy.rotation_mode, cy["skin"] = "Cy", "XYZ", skin
    placed("rigify", "Ben", 0, 0, 0), placed("smpl", "Anna", 0, 0, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "trio.blend"), copy=True)
    return folder / "trio.blend"


@pytest.fixture
def trio(saved_trio, real_backend):
    """The mannequin, a Rigify rig and one that has come from a glTF file, with nothing to do."""
    bpy.ops.wm.read_homefile(filepath=str(saved_trio))
    return [bpy.data.objects[name] for name in ("Anna", "Ben", "Cy")]


def place(rig, x, y, degrees):
    rig.location.xy = x, y
    rig.rotation_euler.z += np.radians(degrees)
    bpy.context.view_layer.update()


def say(rig, line):
    bpy.context.scene.bodydouble.character = rig
    set_beats(rig, ("stand", 1, 24))
    prompting.enter(rig, rig.bodydouble.beats[0], line)
    while prompting.tick():
        pass
    return rig.bodydouble.beats


def placed(kind, name, x, y, degrees):
    rig = humanoids.build(kind)
    rig.name = name
    place(rig, x, y, degrees)
    rig.bodydouble.beats.clear()
    return rig


def seconds_together(one, other, frames):
    """For how long the right wrists are as near as those of two hands that hold each other."""
    wrists = [humanoids.joints(rig, frames)[:, smpl.WRISTS[1]] for rig in (one, other)]
    near = np.linalg.norm(wrists[0] - wrists[1], axis=-1) < 0.25
    return max((stop - start for start, stop in runs(near)), default=0) / 24


def test_a_sentence_has_two_rigs_shake_hands_and_a_third_then_does_with_a_partner(trio):
    scene = bpy.context.scene
    anna, ben, cy = trio
    place(ben, 0, -1.4, 180)
    place(cy, 4, 0, 0)
    (beat,) = say(anna, "Anna shakes hands with Ben")
    assert (beat.task, beat.character) == ("shake_hands", ben)
    beat.frame_end = 132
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


def test_three_makers_rigs_cross_without_a_touch(trio):
    scene = bpy.context.scene
    starts = 1.7 * rot.forward(np.radians([0, 120, 240]))[:, :2]
    for at, (rig, start) in enumerate(zip(trio, starts, strict=True)):
        scene.bodydouble.character = rig
        place(rig, *start, 180 + 120 * at)
        set_beats(rig, ("walk", 1, 108))
        add_target(rig, frame=108).empty.location = (*-start, 0)
    select(*trio)
    bpy.ops.bodydouble.group_selected()
    generate()

    ways = [humanoids.joints(rig, range(3, 109, 3))[:, smpl.PELVIS, :2] for rig in trio]
    np.testing.assert_allclose([way[-1] for way in ways], -starts, atol=0.15)
    assert min(np.linalg.norm(a - b, axis=1).min() for a, b in combinations(ways, 2)) > 0.55
    reports = [stored_report(action_of(rig)) for rig in trio]
    assert not any(each.touches or each.fell or each.physics == "off" for each in reports)


def test_an_imported_rig_shoves_a_rigify_one_and_then_knocks_the_mannequin_down(trio):
    anna, ben, cy = trio
    place(ben, 0, -1.3, 180)
    place(anna, 1.4, -0.8, -90)
    first, second = say(cy, "Cy shoves Ben. Cy shoves Anna. Anna falls")
    assert (first.character, first.size, second.character, second.size) == (ben, 1, anna, 2)
    first.frame_end, second.frame_start, second.frame_end = 100, 101, 200
    generate()

    report = stored_report(action_of(cy))
    assert [task.done for task in report.tasks] == [True, True]
    for victim, falls in ((ben, False), (anna, True)):
        hit = next(touch.frames[0] for touch in report.touches if touch.character == victim.name)
        frames = hit - 12, hit - 2, hit + 36
        before, met, after = humanoids.joints(victim, frames)[:, smpl.PELVIS]
        assert np.linalg.norm(met - before) < 0.06 and np.linalg.norm(after - met) > 0.2
        assert (after[2] < 0.4) == falls and not stored_report(action_of(victim)).fell


def test_live_a_partner_is_seen_to_move_and_is_walked_round(scene):
    ben, anna = placed("smpl", "Ben", 1, -2, 0), placed("smpl", "Anna", 0, 0, 0)
    key(ben.pose.bones["pelvis"], "location", {1: (0, 0, 0), 20: (-1, 0, 0)})
    kept, scene.frame_end, anna.bodydouble.physics = action_of(ben), 30, "off"
    scene.frame_set(1)
    select(anna, ben)
    bpy.ops.bodydouble.group_selected()
    scene.bodydouble.group[1].is_partner = True
    bpy.ops.bodydouble.add_live_target()
    anna.bodydouble.live.empty.location = (0, -4, 0)
    bpy.context.view_layer.update()
    bpy.ops.bodydouble.go_live()
    steering = session.state.job.steering
    tick_until(lambda: steering.place[1] < -2.8 or steering.frame > 300)
    assert ben.pose.bones["pelvis"].location.x == pytest.approx(-1, abs=0.01)
    bpy.ops.bodydouble.keep_live()
    tick_until()

    assert ben.pose.bones["pelvis"].location.length < 1e-6 and action_of(ben) == kept
    frames = range(1, int(action_of(anna).frame_range[1]), 2)
    own, other = (joints(rig, frames)[:, smpl.PELVIS, :2] for rig in (anna, ben))
    assert other[-1] == pytest.approx((0, -2), abs=0.05) and own[-1, 1] < -2.5
    assert np.linalg.norm(own - other, axis=1).min() > 0.6


def test_two_characters_swap_places_round_a_pillar(scene):
    rigs, places = [], ((0, 2), (0, -2))
    for (x, y), turn in zip(places, (0, np.pi), strict=True):
        bpy.ops.bodydouble.add_character()
        rigs.append(scene.bodydouble.character)
        rigs[-1].location, rigs[-1].rotation_euler.z = (x, y, 0), turn
        add_target(rigs[-1], frame=170).empty.location = (x, -y, 0)
    select(*rigs)
    bpy.ops.bodydouble.group_selected()
    scene.bodydouble.character.bodydouble.engine = "cloc"
    bpy.ops.mesh.primitive_cylinder_add(radius=0.2, location=(0, 0, 1))
    bpy.ops.bodydouble.add_prop(avoid=True)
    generate()

    one, other = (joints(rig, range(1, 171, 13))[:, smpl.PELVIS, :2] for rig in rigs)
    np.testing.assert_allclose([other[-1], one[-1]], places, atol=0.3)
    assert np.linalg.norm([one, other, one - other], axis=-1).min() > 0.45
    reports = [stored_report(rig.animation_data.action) for rig in rigs]
    assert [(report.engine, report.physical) for report in reports] == [("cloc", True)] * 2


def test_a_group_of_other_makers_rigs_goes_to_its_goals(scene):
    rigs, goals = [], [(0, -1), (3, -1)]
    for kind, goal in zip(("mixamo", "ik"), goals, strict=True):
        rigs.append(humanoids.build(kind))
        rigs[-1].location.x = goal[0]
        add_target(rigs[-1], frame=72).empty.location = (*goal, 0)
    select(*rigs)
    bpy.ops.bodydouble.group_selected()
    scene.bodydouble.character.bodydouble.engine = "cloc"
    generate()

    ends = [humanoids.joints(rig, [72])[0, smpl.PELVIS, :2] for rig in rigs]
    np.testing.assert_allclose(ends, goals, atol=0.3)
