"""Diffuse-CLoC in the panel, for one character: what is shown, and what is sent."""

import bpy
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    add_target,
    bake_physics,
    generate,
    inbetween,
    joints,
    scene_state,
    set_beats,
    tick_until,
)
from posing import block, stance
from puppet_backend import puppet_motion
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of


@pytest.fixture
def guided(rig, sent_shot):
    rig.bodydouble.engine = "cloc"
    return rig


def test_engines_keep_the_numbers_that_files_store(rig):
    items = rig.bodydouble.bl_rna.properties["engine"].enum_items
    numbers = {item.identifier: item.value for item in items}
    assert numbers == {"auto": 0, "dip": 1, "amdm": 2, "cloc": 3, "motionmcp": 4}


def test_the_panel_shows_only_what_applies(rig):
    others = "Physics: Auto", "walk forward", "Add Beat"
    own = ("Reads no text", "Add Goal")
    assert all(text in sidebar() for text in others) and not any(t in sidebar() for t in own)
    rig.bodydouble.engine = "cloc"
    assert all(text in sidebar() for text in own) and not any(t in sidebar() for t in others)
    assert "Frames 1 to 250" in sidebar() and "ignores goals" not in sidebar()
    rig.bodydouble.guidance = 0
    assert "ignores goals" in sidebar()


def test_goals_and_obstacles_are_sent_whatever_the_hidden_settings_are(guided, sent_shot):
    shot = guided.bodydouble
    set_beats(guided, ("", 500, 400), ("sit", 1, 9))
    shot.beats[1].task, shot.physics, shot.guidance = "sit", "off", 1.3
    for joint in ("pelvis", "pelvis", "head"):
        add_target(guided, joint)
    bpy.ops.mesh.primitive_cylinder_add(location=(1, -2, 1))
    bpy.ops.bodydouble.add_prop(avoid=True)
    generate()

    sent = sent_shot()
    assert (sent.engine, sent.physics, sent.guidance, sent.beats) == ("cloc", "preview", 1.3, ())
    assert [target.frame for target in sent.targets] == [96, 192, 192] and sent.frames == (1, 192)
    assert [(prop.name, prop.avoid) for prop in sent.props] == [("Cylinder", True)]
    np.testing.assert_allclose(joints(guided, [192]), puppet_motion(sent).positions[-1:], atol=2e-4)
    assert (action_of(guided).name, shot.physics) == ("Body Double, guided", "off")
    with pytest.raises(RuntimeError, match="has no beats"):
        bpy.ops.bodydouble.redo_beat()

    shot.engine, shot.guidance = "dip", 0.2
    bpy.ops.bodydouble.recall_shot()
    assert shot.engine == "cloc" and shot.guidance == pytest.approx(1.3)


def test_the_frames_are_the_scenes_or_those_asked_for_or_its_own(scene, guided, sent_shot):
    guided.bodydouble.beats.clear()
    scene.frame_start, scene.frame_end = 1001, 1012
    generate()
    assert sent_shot().frames == (1001, 1012)

    scene.frame_set(1010)
    bpy.ops.bodydouble.add_push()
    assert "Frames 1001 to 1058" in sidebar()
    bpy.ops.bodydouble.add_path(kind="velocity")
    assert "Frames 1001 to 1096" in sidebar()

    settings = guided.bodydouble.guided
    settings.use_range, settings.frame_start, settings.frame_end = True, 1013, 1040
    assert add_target(guided).frame == 1040
    generate()
    sent = sent_shot()
    assert sent.frames == sent.velocities[0].frames == (1013, 1040) and not sent.pushes


def test_generate_aims_at_the_same_keys_after_a_take_has_covered_them(scene, guided, sent_shot):
    guided.bodydouble.guided.use_keys = True
    with pytest.raises(RuntimeError, match="Aim at Keys is on"):
        bpy.ops.bodydouble.generate()
    poses = {1: stance(), 20: stance(0.4, left_elbow=(0, 0, -60))}
    block(guided, poses)
    for _ in range(2):
        generate()
        keys = sent_shot().keys
        assert sent_shot().frames == (1, 20) and [key.frame for key in keys] == [1, 20]
        np.testing.assert_allclose(keys[1].pose.positions, poses[20].positions, atol=1e-4)

    scene.frame_set(7)
    guided.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)
    before = scene_state(guided)
    bpy.ops.bodydouble.check_timing()
    assert scene_state(guided) == before


def test_inbetween_simulates_and_bake_physics_is_as_ever(guided, sent_shot):
    block(guided, {1: stance(), 9: stance(0.2)})
    settings = guided.bodydouble.inbetween
    settings.loop = settings.use_beats = True
    inbetween()
    sent = sent_shot()
    assert (sent.physics, sent.snap, sent.loop, sent.beats) == ("preview", True, False, ())
    bake_physics()
    assert sent_shot().physics == "auto" and action_of(guided).name.endswith("(physics)")


def test_live_is_steered_by_a_goal_an_arrow_a_push_and_a_moved_obstacle(guided, sent_shot):
    def sent_after_update(reached):
        bpy.context.view_layer.update()
        tick_until(lambda: reached(sent_shot()))
        assert session.state.notice is None
        return sent_shot()

    guided.bodydouble.physics, guided.rotation_euler.z = "off", np.pi / 2
    pillar, live = add_prop(guided, location=(0, -5, 1)), guided.bodydouble.live
    table = add_prop(guided, location=(0, 5, 1))
    guided.bodydouble.props[0].avoid = True
    bpy.ops.bodydouble.add_live_target()
    bpy.ops.bodydouble.go_live()
    tick_until(lambda: session.state.job.previews)
    sent = sent_shot()
    assert (sent.physics, sent.beats) == ("preview", ())
    assert sent.targets[0].position[:2] == pytest.approx((3, 0), abs=0.05)

    bpy.ops.bodydouble.add_live_arrow()
    live.arrow.rotation_euler.z, live.speed = np.radians(30), 2
    sent = sent_after_update(lambda shot: shot.velocities)
    assert (sent.velocities[0].speed, sent.velocities[0].heading) == pytest.approx((2, 30))
    assert not sent.targets and "Push, Newtons" in sidebar()

    performed = session.state.job.steering.frame
    bpy.ops.bodydouble.push_live(way="left")
    (push,) = sent_after_update(lambda shot: shot.pushes).pushes
    assert push.force == pytest.approx((0, 150, 0), abs=5) and performed < push.frame

    pillar.location.x = table.location.x = 2
    sent = sent_after_update(lambda shot: shot.props[0].position[0])
    assert [prop.position for prop in sent.props] == [(2, -5, 1), (2, 5, 1)]
    bpy.ops.bodydouble.keep_live()
    tick_until()
    assert action_of(guided).name == "Body Double, guided"
