"""Props, tasks and pushes on their way to the puppet, and what it moves on its way back."""

import bpy
import numpy as np
import pytest
from blender_steps import add_empty, add_prop, generate, key, scene_state, set_beats, vertices
from mathutils import Matrix
from puppet_backend import puppet_prop

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import stored_report
from bodydouble.bridge.directions import Limp, Task

FRAMES = range(1, 21)


@pytest.fixture(autouse=True)
def short_shot(rig, sent_shot):
    set_beats(rig, ("spin", 1, 20))


def assert_plays_its_part(item, start, shot, floor=0.0):
    prop = next(prop for prop in shot.props if prop.name == item.name)
    motion, lift = puppet_prop(shot, prop), np.array([0, 0, floor])
    x, y, z = np.radians(prop.rotation)
    axes = Matrix.Rotation(z, 3, "Z") @ Matrix.Rotation(y, 3, "Y") @ Matrix.Rotation(x, 3, "X")
    own = (start - lift - prop.position) @ np.array(axes)
    expected = own @ motion.rotations.swapaxes(1, 2) + motion.positions[:, None] + lift
    np.testing.assert_allclose(vertices(item, FRAMES), expected, atol=2e-4)


def test_shapes_are_guessed_and_each_can_be_sent(rig, sent_shot):
    kinds = ("cube", "plane", "cylinder", "uv_sphere", "ico_sphere", "cone", "monkey")
    for kind in kinds:
        add_prop(rig, kind, rotation=(0.3, 0.2, 1))
    generate()

    props = sent_shot().props
    assert " ".join(prop.shape for prop in props) == "box box cylinder sphere sphere mesh mesh"
    assert props[1].size == pytest.approx((2, 2, 0.02))
    assert not props[-2].faces and len(props[-1].faces) == 968
    assert props[-1].size == pytest.approx(tuple(bpy.data.objects["Suzanne"].dimensions))


def test_a_prop_is_read_after_modifiers_in_the_world_from_the_floor(rig, sent_shot):
    rig.location.z = 1
    step = add_prop(rig, size=1, location=(1, 0, 0))
    step.data.transform(Matrix.Translation((0, 0, 0.5)))
    step.modifiers.new("Array", "ARRAY").count = 2
    step.parent = parent = add_empty()
    parent.location, parent.rotation_euler.z, step.scale = (5, 5, 1), np.pi / 2, (-2, 1, 0.2)
    step.hide_viewport = True
    generate()

    (prop,) = sent_shot().props
    assert prop.position == pytest.approx((5, 5, 0.1), abs=1e-5)
    assert prop.size == pytest.approx((4, 1, 0.2), abs=1e-5)
    assert prop.rotation == pytest.approx((0, 0, 90), abs=1e-3)
    assert prop.mass is None and step.animation_data is None and step.hide_viewport


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_a_moved_prop_is_baked_whatever_its_parent_origin_and_mode(rig, sent_shot, mode):
    rig.location.z = 2
    crate = add_prop(rig, mass=5, location=(1, 2, 3), rotation=(0.4, 0.5, 0.6))
    crate.data.transform(Matrix.Translation((0.3, -2, 1)))
    crate.rotation_mode, crate.scale, crate.parent = mode, (0.5, -0.2, 0.3), add_empty()
    crate.delta_location, crate.delta_rotation_euler = (0, 1, 0), (0.2, 0, 1)
    crate.delta_rotation_quaternion = (0.8, 0, 0.6, 0)
    crate.parent.scale, crate.matrix_parent_inverse = (2, 2, 2), Matrix.Rotation(1, 4, "X")
    key(crate.parent, "rotation_euler", {1: (0, 0, 0), 20: (0, 1, 2)})
    lid = add_prop(rig, "cone", mass=1, location=(0, 0, 2))
    starts = vertices(crate, [0])[0], vertices(lid, [0])[0]
    generate()

    assert crate.rotation_mode == mode
    assert_plays_its_part(crate, starts[0], sent_shot(), floor=2)
    assert_plays_its_part(lid, starts[1], sent_shot(), floor=2)
    np.testing.assert_allclose(vertices(crate, [0])[0], starts[0], atol=1e-5)


def test_a_prop_whose_parent_is_a_prop_goes_its_own_way(rig, sent_shot):
    lid, crate = add_prop(rig, mass=1, location=(0, 0, 2)), add_prop(rig, mass=9)
    anvil = add_prop(rig, mass=2000)
    lid.parent = crate
    start = vertices(lid, [0])[0]
    generate()

    assert_plays_its_part(lid, start, sent_shot())
    assert anvil.animation_data is None


def test_props_start_again_from_their_place_and_follow_the_take(scene, rig, sent_shot):
    crate = add_prop(rig, mass=5, location=(1, 2, 3))
    key(crate, "scale", {1: (1, 1, 1)})
    own, start = action_of(crate), vertices(crate, [0])[0]
    takes = []
    for rig.bodydouble.seed in (0, 1):
        scene.frame_set(15)
        generate()
        assert sent_shot().props[0].position == pytest.approx((1, 2, 3))
        takes.append((action_of(rig), sent_shot()))

    for rig.animation_data.action, shot in takes:
        assert_plays_its_part(crate, start, shot)
    rig.animation_data.action = None
    np.testing.assert_allclose(vertices(crate, [15])[0], start)
    assert action_of(crate) == own

    rig.animation_data.action = takes[0][0]
    bpy.ops.bodydouble.reset_props()
    assert action_of(crate) == own
    crate.location.x = 7
    generate()
    assert sent_shot().props[0].position == pytest.approx((7, 2, 3))

    rig.bodydouble.props[0].use_mass = False
    generate()
    assert np.ptp(vertices(crate, FRAMES), axis=0).max() < 1e-5


def test_the_props_are_in_the_takes_undo_step(rig):
    add_prop(rig, mass=5, location=(1, 2, 3))
    bpy.ops.ed.undo_push(message="Before")
    generate()
    assert len(bpy.data.actions) == 2
    bpy.ops.ed.undo()

    assert len(bpy.data.actions) == 0
    assert tuple(bpy.data.objects["Cube"].location) == (1, 2, 3)


def test_a_fall_leaves_the_props_and_a_rig_with_no_action_alone(scene, rig, sent_shot):
    crate = add_prop(rig, mass=5, location=(1, 2, 3))
    set_beats(rig, ("fall", 1, 20))
    start = vertices(crate, [15])
    pose = scene_state(rig)["pose"]
    generate()

    for _ in range(2):
        assert action_of(rig) is None and action_of(crate) is None
        np.testing.assert_array_equal(vertices(crate, [15]), start)
        assert scene_state(rig)["pose"] == pose
        bpy.ops.bodydouble.show_fall()
        assert action_of(crate).name == "Cube: fall (fell)"
        assert_plays_its_part(crate, start[0], sent_shot())
        bpy.ops.bodydouble.show_original()


def test_an_error_in_mid_bake_leaves_nothing_behind(rig, monkeypatch):
    add_prop(rig, mass=5)
    before = scene_state(rig)
    monkeypatch.setattr("bodydouble.blender_addon.bake.props.prop_channels", None)
    with pytest.raises(TypeError):
        generate()

    assert scene_state(rig) == before


def test_a_fixed_prop_on_a_movable_one_is_reported(rig):
    carried = add_prop(rig, "cone")
    carried.parent = add_prop(rig, mass=5)
    generate()

    (warning,) = stored_report(action_of(rig)).warnings
    assert '"Cone" can move' in warning


def skew(rig, crate):
    crate.parent = add_empty()
    crate.parent.scale.x = 3


BAD_PROPS = {
    "prop was deleted": lambda rig, crate: bpy.data.objects.remove(crate),
    "no vertices": lambda rig, crate: crate.data.clear_geometry(),
    "scale of zero": lambda rig, crate: setattr(crate, "scale", (1, 0, 1)),
    "child of the character": lambda rig, crate: setattr(crate, "parent", rig),
    "uneven scale": skew,
    "needs a prop": lambda rig, crate: setattr(rig.bodydouble.beats[0], "task", "sit"),
}


@pytest.mark.parametrize("message", BAD_PROPS)
def test_a_bad_prop_is_refused(rig, message):
    BAD_PROPS[message](rig, add_prop(rig, mass=5))
    before = scene_state(rig)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.bodydouble.generate()

    assert session.state.job is None and scene_state(rig) == before


def test_limp_beats_and_ranges_reach_the_backend_cut_to_the_shot(scene, rig, sent_shot):
    set_beats(rig, ("walk", 1, 20))
    rig.bodydouble.beats[0].limp = 0.3
    scene.frame_set(5)
    bpy.ops.bodydouble.add_limp()
    rig.bodydouble.limps[0].parts, rig.bodydouble.limps[0].amount = {"left_arm"}, 0.7
    generate()
    assert sent_shot().limp_ranges == (Limp((5, 20), 0.7, parts=("left_arm",)), Limp((1, 20), 0.3))


def test_tasks_pushes_and_settings_reach_the_backend(scene, rig, sent_shot):
    generate()
    assert (sent_shot().gravity, sent_shot().strength, sent_shot().mass) == (9.81, 1, None)

    set_beats(rig, ("go", 1, 5), ("sit", 6, 10), ("up", 11, 15), ("hit", 16, 20))
    shot = rig.bodydouble
    go, sit, up, hit = shot.beats
    go.task, go.empty, up.task = "reach", add_empty(), "get_up"
    go.empty.location = (2, 3, 4)
    sit.task, sit.prop = "sit", add_prop(rig)
    hit.task, hit.prop, hit.joint = "strike", add_prop(rig, "cylinder", mass=4), "left_wrist"
    shot.physics, shot.gravity, shot.strength, shot.use_auto_mass = "final", 1.62, 2, False
    scene.frame_set(9)
    bpy.ops.bodydouble.add_push()
    key(shot.pushes[0].empty, "rotation_euler", {1: (0, 0, 0), 9: (0, np.pi / 2, 0)})
    shot.pushes[0].empty.scale *= 3
    generate()

    sent = sent_shot()
    assert [beat.task for beat in sent.beats] == [
        Task("reach", (2, 3), floor=4),
        Task("sit", prop="Cube"),
        Task("get_up"),
        Task("strike", prop="Cylinder", joint="left_wrist"),
    ]
    assert (sent.physics, sent.gravity, sent.strength, sent.mass) == ("final", 1.62, 2, 70)
    assert (sent.pushes[0].joint, sent.pushes[0].frame) == ("spine3", 9)
    assert sent.pushes[0].force == pytest.approx((150, 0, 0), abs=1e-3)
    shot.pushes[0].empty.animation_data_clear()
    bpy.ops.bodydouble.remove_push()
    assert "Push" not in bpy.data.objects
