"""Several characters in one shot: each gets its own part, or none of them changes."""

from dataclasses import replace

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    bake_physics,
    generate,
    joints,
    key,
    scene_state,
    select,
    set_beats,
    tick_until,
    vertices,
)
from posing import block, stance
from puppet_backend import puppet_motion
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.bake.splice import SpliceWriter
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import store_report, stored_report
from bodydouble.bridge.report import Span

FRAMES = range(1, 13)


def pick(rig):
    bpy.context.scene.bodydouble.character = rig
    return rig


def group(*rigs):
    select(*rigs)
    pick(rigs[0])
    bpy.ops.bodydouble.group_selected()
    rigs[0].bodydouble.engine = "cloc"
    settings = rigs[0].bodydouble.guided
    settings.use_range, settings.frame_end = True, FRAMES[-1]


def add_character(name, x):
    bpy.context.scene.cursor.location.x = x
    bpy.ops.bodydouble.add_character()
    rig = bpy.context.scene.bodydouble.character
    rig.name = name
    return rig


@pytest.fixture
def pair(scene, sent_shot):
    rigs = add_character("Ann", 0), add_character("Bo", 2)
    group(*rigs)
    return rigs


def seeds(rigs):
    return [stored_report(action_of(rig)).seed for rig in rigs]


def test_each_rig_sends_its_own_shot_and_gets_its_own_take_in_one_undo_step(scene, sent_shot):
    ann, other = add_character("Ann", 0), humanoids.build("mixamo")
    other.location.x, other.name = 3, "Bo"
    group(ann, other)
    add_target(pick(ann), frame=12).empty.location = (0, -0.3, 0)
    block(ann, {1: stance(), 8: stance(0.1)})
    ann.bodydouble.guided.use_keys = True
    add_target(pick(other), "head", frame=9)
    bpy.ops.bodydouble.add_path(kind="velocity")
    add_prop(other, location=(9, 0, 1))
    assert "Generate All 2" in sidebar()
    bpy.ops.ed.undo_push(message="Before")
    generate()

    sent = sent_shot()
    first, second = sent.solos()
    assert sent.names == ("", "Bo") and [prop.name for prop in sent.props] == ["Cube"]
    assert [[target.joint for target in s.targets] for s in (first, second)] == [
        ["pelvis"],
        ["head"],
    ]
    assert [(len(s.keys), len(s.velocities)) for s in (first, second)] == [(2, 0), (0, 1)]
    assert second.history.root[-1, 0] == pytest.approx(3, abs=0.01)
    np.testing.assert_allclose(joints(ann, FRAMES), puppet_motion(first).positions, atol=2e-4)
    assert humanoids.misses(other, puppet_motion(second))[1:].max() < 0.002
    assert "Ann Physical, with no help." in sidebar() and "Bo Physical" in sidebar()
    assert "Ann: Keys missed" in sidebar()

    bpy.ops.ed.undo()
    assert len(bpy.data.actions) == 1 and action_of(bpy.data.objects["Bo"]) is None


def test_settings_are_shared_and_it_does_not_matter_who_is_picked(scene, pair, sent_shot):
    ann, bo = pair
    bo.bodydouble.seed, ann.bodydouble.guidance = 5, 0.5
    cy = add_character("Cy", 4)
    assert "is not in it" in sidebar()
    select(cy.children[0], bo)
    pick(bo)
    bpy.ops.bodydouble.group_selected()
    assert [entry.rig for entry in scene.bodydouble.group] == [ann, bo, cy]
    for rig in (ann, bo, cy):
        shot = rig.bodydouble
        assert (shot.engine, shot.seed, shot.guidance) == ("cloc", 5, 0.5)
        assert shot.guided.frame_end == FRAMES[-1]

    takes = []
    for index in (0, 2):
        scene.bodydouble.active_member = index
        generate()
        takes.append([joints(rig, FRAMES) for rig in (ann, bo, cy)])
    assert scene.bodydouble.character == cy and seeds([ann, bo, cy]) == [5, 5, 5]
    np.testing.assert_allclose(*takes, atol=1e-4)

    cy.bodydouble.engine = "dip"
    cy.bodydouble.physics = "off"
    set_beats(cy, ("wave", 3, 9))
    bo.bodydouble.beats.clear()
    set_beats(pick(ann), ("bow", 1, 5))
    generate()
    assert (sent_shot().names, sent_shot().frames) == (("", "Bo", "Cy"), (1, 9))
    assert (sent_shot().engine, sent_shot().physics) == ("dip", "off")
    pick(cy)
    bpy.ops.bodydouble.leave_group()
    cy.bodydouble.seed = 9
    assert ann.bodydouble.seed == 5 and len(scene.bodydouble.group) == 2


def test_a_partner_is_sent_as_it_plays_and_is_left_as_it_is(scene, pair, sent_shot):
    ann, bo = pair
    key(bo.pose.bones["pelvis"], "location", {1: (0, 0, 0), 12: (0.3, 0, 0)})
    scene.bodydouble.group[1].is_partner, ann.bodydouble.engine = True, "auto"
    set_beats(pick(ann), ("chat", 1, 12))
    beat, animation, played = ann.bodydouble.beats[0], action_of(bo), joints(bo, FRAMES)
    beat.task, beat.character = "talk", bo
    assert "kept" in sidebar()
    generate()
    assert sent_shot().beats[0].task.character == "Bo" and action_of(ann)
    np.testing.assert_allclose(sent_shot().partners["Bo"].positions, played, atol=1e-4)
    assert action_of(bo) == animation and not bo.bodydouble.takes
    np.testing.assert_array_equal(joints(bo, FRAMES), played)

    # Whoever is simulated alone has the rest of the group for partners.
    pick(bo)
    bake_physics()
    assert sent_shot().motion and list(sent_shot().partners) == ["Ann"]


def test_a_paired_beat_groups_the_two_and_names_the_first_as_the_shot_does(scene, sent_shot):
    ann, bo = add_character("Ann", 0), add_character("Bo", 2)
    set_beats(pick(ann), ("greet", 1, 6))
    set_beats(pick(bo), ("push", 7, 12))
    ann.bodydouble.beats[0].task, bo.bodydouble.beats[0].task = "shake_hands", "shove"
    with pytest.raises(RuntimeError, match='"push" needs another character'):
        bpy.ops.bodydouble.generate()
    ann.bodydouble.beats[0].character, bo.bodydouble.beats[0].character = bo, ann
    generate()
    assert [solo.beats[0].task.character for solo in sent_shot().solos()] == ["Bo", ""]
    bo.bodydouble.beats[0].character = None
    bpy.ops.bodydouble.recall_shot()
    assert bo.bodydouble.beats[0].character == ann
    bpy.ops.bodydouble.leave_group()
    with pytest.raises(RuntimeError, match="not in the group"):
        bpy.ops.bodydouble.generate()


def test_takes_are_flipped_restored_and_discarded_together(pair):
    ann, bo = pair
    goal = add_target(pick(bo), frame=12).empty
    goal.location, ann.bodydouble.variations = (2, -0.2, 0), 3
    pick(ann)
    generate()
    assert seeds(pair) == [0, 0]
    bpy.ops.bodydouble.flip_take()
    assert seeds(pair) == [1, 1]
    bo.bodydouble.active_take = 2
    assert seeds(pair) == [2, 2]

    goal.location.x = 7
    bpy.ops.bodydouble.recall_shot()
    assert goal.location.x == 2 and bo.bodydouble.seed == 2
    bo.bodydouble.takes[0].is_kept = True
    bpy.ops.bodydouble.discard_take()
    assert seeds(pair) == [1, 1] and len(bpy.data.actions) == 4
    bpy.ops.bodydouble.discard_others()
    assert [len(rig.bodydouble.takes) for rig in pair] == [1, 2]


def test_a_prop_that_both_list_is_sent_and_baked_once(pair, sent_shot):
    ann, bo = pair
    crate = add_prop(pick(bo), mass=5)
    select(crate, bo.children[0])
    pick(ann)
    bpy.ops.bodydouble.add_prop(avoid=True)
    for count in (3, 6):
        generate()
        assert [(prop.mass, prop.avoid) for prop in sent_shot().props] == [(5, True)]
        assert len(bpy.data.actions) == count
        centre = vertices(crate, [12])[0].mean(axis=0)
        np.testing.assert_allclose(
            centre, np.add(sent_shot().props[0].position, (0.5, 0.5, 0)), atol=1e-4
        )


def test_if_one_falls_no_one_is_changed_until_the_fall_is_looked_at(pair):
    ann, bo = pair
    bo.name = "fall"
    generate()
    assert action_of(ann) is action_of(bo) is None
    assert "fall: The character fell" in sidebar() and "Your animation is unchanged" in sidebar()
    bpy.ops.bodydouble.show_fall()
    assert [action_of(rig).name for rig in pair] == ["Ann, guided", "fall, guided (fell)"]
    assert "Back to the Original" in sidebar()
    bpy.ops.bodydouble.show_original()
    bpy.ops.bodydouble.dismiss_fall()
    assert action_of(ann) is action_of(bo) is None and "The character fell" not in sidebar()


@pytest.mark.parametrize("end", ["cancel", "undo", "refuse", "delete", "bake"])
def test_a_job_that_does_not_finish_leaves_every_rig_alone(pair, end, monkeypatch):
    ann, bo = pair
    key(ann.pose.bones["head"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (0.8, 0, 0.6, 0)})
    bo.name = {"refuse": "refuse", "bake": "Bo"}.get(end, "never finish")
    before = [scene_state(rig) for rig in pair]
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.bodydouble.generate()
    if end == "bake":
        write = SpliceWriter.write
        monkeypatch.setattr(
            SpliceWriter, "write", lambda it, rig, *rest: write(it, rig if rig == ann else 0, *rest)
        )
        with pytest.raises(AttributeError):
            tick_until()
    elif end == "refuse":
        tick_until()
    else:
        tick_until(
            lambda: all(scene_state(rig) != was for rig, was in zip(pair, before, strict=True))
        )
        assert session.state.job is not None
    if end == "cancel":
        bpy.ops.bodydouble.cancel()
    elif end == "undo":
        bpy.ops.ed.undo_push(message="An edit in mid-stream")
        bpy.ops.ed.undo_push(message="Another")
        bpy.ops.ed.undo()
    elif end == "delete":
        bpy.data.objects.remove(bo)
        assert not session.tick() and '"never finish" was deleted' in session.state.notice.text
        before.pop()

    rigs = [entry.rig for entry in bpy.context.scene.bodydouble.group if entry.rig]
    assert session.state.job is None and [scene_state(rig) for rig in rigs] == before
    assert not any(rig.bodydouble.takes for rig in rigs)


def test_a_rig_that_is_renamed_in_mid_job_gets_its_take(pair, sent_shot):
    bpy.ops.bodydouble.generate()
    pair[0].name, pair[1].name = "Other", "Ann"
    tick_until()
    for rig, solo in zip(pair, sent_shot().solos(), strict=True):
        np.testing.assert_allclose(joints(rig, FRAMES), puppet_motion(solo).positions, atol=2e-4)


def test_a_duplicate_with_the_same_action_gets_a_take_of_its_own(scene, sent_shot):
    ann = add_character("Ann", 0)
    block(ann, {1: stance()})
    bpy.ops.object.duplicate(linked=True)
    twin = bpy.context.object
    twin.location.x, twin.animation_data.action = 2, action_of(ann)
    group(ann, twin)
    scene.bodydouble.group.add().rig = twin
    generate()
    for rig, solo in zip((ann, twin), sent_shot().solos(), strict=True):
        np.testing.assert_allclose(joints(rig, FRAMES), puppet_motion(solo).positions, atol=2e-4)


def test_a_character_is_not_grouped_with_itself(scene, rig):
    select(rig, *rig.children)
    with pytest.raises(RuntimeError, match="Select another armature"):
        bpy.ops.bodydouble.group_selected()
    assert not scene.bodydouble.group and rig.bodydouble.engine == "auto"


def test_characters_on_two_storeys_share_one_set_and_each_stays_on_its_own(pair, sent_shot):
    ann, bo = pair
    ann.location.z = 3
    add_prop(ann, location=(0, 0, 2))
    generate()
    shot = sent_shot()
    assert shot.props[0].position == pytest.approx((0, 0, 2))
    assert shot.history.root[-1, 2] - shot.others[0].history.root[-1, 2] == pytest.approx(3)
    assert (joints(ann, FRAMES) - joints(bo, FRAMES))[:, 0, 2] == pytest.approx(3, abs=0.2)


def list_as_prop(rig, item):
    rig.bodydouble.props.add().object = item


BAD_GROUPS = {
    'Both the character "Ann" and the character "Bo" start': lambda ann, bo: setattr(
        bo, "location", (0, 0, 0)
    ),
    'For "Bo": .* same positive scale': lambda ann, bo: setattr(bo, "scale", (1, 1, 2)),
    'is a child of "Bo"': lambda ann, bo: list_as_prop(ann, bo.children[0]),
    '"Bo" was deleted': lambda ann, bo: bo.users_collection[0].objects.unlink(bo),
    "A character was deleted": lambda ann, bo: bpy.data.objects.remove(bo),
}


@pytest.mark.parametrize("message", BAD_GROUPS)
def test_a_bad_group_is_refused_by_name(scene, pair, message):
    BAD_GROUPS[message](*pair)
    before = scene_state(pair[0])
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.bodydouble.generate()
    assert session.state.job is None and scene_state(pair[0]) == before
    if "deleted" in message:
        assert "(deleted)" in sidebar()
        bpy.ops.bodydouble.remove_deleted()
        assert not scene.bodydouble.group
        generate()


def test_a_group_and_its_takes_are_saved_with_the_file(pair, tmp_path):
    pair[0].bodydouble.variations = 2
    generate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "group.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "group.blend"))
    bpy.ops.bodydouble.flip_take()
    assert seeds(entry.rig for entry in bpy.context.scene.bodydouble.group) == [1, 1]


def test_a_clash_is_not_hidden_behind_a_physical_verdict(pair):
    generate()
    take, spans = (
        action_of(pair[1]),
        (Span((2, 3), "collision", "?"), Span((5, 6), "obstacle", "?")),
    )
    store_report(take, replace(stored_report(take), spans=spans))
    assert "Bo: Passes through another" in sidebar() and "Runs into an obstacle" in sidebar()


def test_anothers_timing_is_flagged_by_name(pair):
    add_target(pick(pair[1]), frame=5)
    pick(pair[0])
    bpy.ops.bodydouble.check_timing()
    assert "Bo: From the start" in sidebar() and "time for everything" not in sidebar()


def test_live_each_follows_its_own_target_and_is_pushed_alone(pair, sent_shot):
    for rig in pair:
        pick(rig)
        bpy.ops.bodydouble.add_live_target()
    bpy.ops.bodydouble.go_live()
    steerings = session.state.job.live.steerings
    tick_until(lambda: session.state.job.previews)
    bpy.ops.bodydouble.push_live(way="back")
    pair[1].bodydouble.live.empty.location = (5, 1, 0)
    bpy.context.view_layer.update()
    tick_until(lambda: steerings["Bo"].place[0] > 4)
    bpy.ops.bodydouble.keep_live()
    tick_until()

    assert [len(solo.pushes) for solo in sent_shot().solos()] == [0, 1]
    last = action_of(pair[0]).frame_range[1]
    ends = [joints(rig, [last])[0, 0, :2] for rig in pair]
    np.testing.assert_allclose(ends, [(0, -3), (5, 1)], atol=0.05)
