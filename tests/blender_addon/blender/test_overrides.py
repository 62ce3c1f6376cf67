"""Characters and props that are library overrides, as studios hold them."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    bake_physics,
    generate,
    inbetween,
    redo_beat,
    select,
    set_beats,
    tick_until,
    vertices,
)
from posing import stance
from puppet_backend import puppet_motion
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import action_of
from bodydouble.blender_addon.properties.take import is_take
from bodydouble.blender_addon.rigging.binding import bind
from bodydouble.blender_addon.takes.settings import remember
from bodydouble.bridge.shot_json import shot_to_dict

BUTTONS = bpy.ops.bodydouble
FRAMES = range(1, 9)


def overridden(folder, with_a_beat=False):
    """A rig and a crate. The library has only the add-on's data that is asked for."""
    rig = humanoids.build("mixamo")
    bpy.ops.mesh.primitive_cube_add(size=0.3, location=(2, 0, 1))
    hero = bpy.data.collections.new("Hero")
    bpy.context.scene.collection.children.link(hero)
    for item in (rig, bpy.context.object):
        hero.objects.link(item)
    bpy.context.scene.bodydouble.character = None
    rig.property_unset("bodydouble")
    if with_a_beat:
        rig.bodydouble.beats.add().text = "from the library"
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "hero.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    directory = f"{folder}/hero.blend/Collection/"
    bpy.ops.wm.link(directory=directory, filename="Hero", instance_collections=True)
    bpy.ops.object.make_override_library()
    scene, layer = bpy.context.scene, bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Hero"]
    scene.bodydouble.character = scene.objects["mixamo"]
    assert scene.bodydouble.character.override_library
    return scene.bodydouble.character


def reopened(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
    return bpy.context.scene.bodydouble.character


def test_an_overrides_shot_takes_and_prop_survive_saving(scene, sent_shot, tmp_path):
    rig = overridden(tmp_path)
    set_beats(rig, ("a", 1, 4), ("b", 5, 8))
    for kind in ("target", "target", "path", "push", "assist"):
        getattr(BUTTONS, f"add_{kind}")()
    BUTTONS.remove_target()
    BUTTONS.find_bones()
    rig.bodydouble_rig.joints["head"].bone, rig.bodydouble_rig.use_floor = "", True
    select(bpy.context.scene.objects["Cube"])
    BUTTONS.add_prop()
    shot = rig.bodydouble
    shot.props[0].use_mass, shot.variations, shot.inbetween.loop = True, 2, True
    generate()
    made, settings = shot_to_dict(sent_shot()), remember(rig)
    played = humanoids.joints(rig, FRAMES), vertices(shot.props[0].object, FRAMES)

    for _ in range(2):
        rig = reopened(tmp_path)
    crate, rows = rig.bodydouble.props[0].object, rig.bodydouble_rig.joints
    assert rig.bodydouble_rig.use_floor and len(rows) == 24
    assert (rows["pelvis"].bone, rows["head"].bone) == ("mixamorig1:Hips", "")
    assert remember(rig) == settings and "Take 1 of 2" in sidebar()
    np.testing.assert_array_equal(humanoids.joints(rig, FRAMES), played[0])
    np.testing.assert_array_equal(vertices(crate, FRAMES), played[1])
    BUTTONS.flip_take()
    assert humanoids.misses(rig, puppet_motion(sent_shot())).max() < 0.001
    BUTTONS.discard_others()
    assert len(reopened(tmp_path).bodydouble.takes) == 1
    BUTTONS.show_original()
    assert tuple(bpy.context.scene.objects["Cube"].location) == (2, 0, 1)
    generate()
    again = shot_to_dict(sent_shot())
    assert all(again[name] == made[name] for name in ("beats", "targets", "props", "pushes"))


def test_every_button_that_makes_or_shows_a_take_works_on_an_override(scene, sent_shot, tmp_path):
    rig = overridden(tmp_path)
    skeleton = bind(rig).skeleton
    for frame in (1, 8):
        humanoids.key_pose(rig, stance(0.02 * frame, skeleton=skeleton), frame)
    set_beats(rig, ("a", 1, 4), ("b", 5, 8))
    for press in (inbetween, bake_physics, generate):
        press()
        assert humanoids.misses(rig, puppet_motion(sent_shot())).max() < 0.001
    redo_beat(rig, 0)
    objects = len(bpy.data.objects)
    BUTTONS.toggle_ghost()
    rig = reopened(tmp_path)
    assert not is_take(action_of(rig.bodydouble.ghost))
    BUTTONS.toggle_ghost()
    assert len(bpy.data.objects) == objects
    BUTTONS.add_live_target()
    bpy.context.scene.frame_set(9)
    BUTTONS.go_live()
    tick_until(lambda: session.state.job.previews)
    BUTTONS.keep_live()
    tick_until()
    BUTTONS.add_clip(source="action")
    BUTTONS.export_clips(filepath=str(tmp_path / "hero.glb"))
    assert (tmp_path / "hero.glb").exists() and rig.name == "mixamo"
    played, rig.bodydouble.delivery.output = humanoids.joints(rig, range(1, 12)), "strip"
    BUTTONS.bake_take()

    rig = reopened(tmp_path)
    assert action_of(rig) is None and len(rig.bodydouble.takes) == 6
    np.testing.assert_allclose(humanoids.joints(rig, range(1, 12)), played, atol=1e-5)


def test_a_beat_from_the_library_can_be_changed_and_restored(scene, sent_shot, tmp_path):
    beat = overridden(tmp_path, with_a_beat=True).bodydouble.beats[0]
    beat.text, beat.frame_start, beat.frame_end = "spin", 1, 8
    generate()
    with pytest.raises(RuntimeError, match="saved in the linked file"):
        BUTTONS.remove_beat()
    beat.text = "other"
    BUTTONS.recall_shot()
    assert [beat.text for beat in reopened(tmp_path).bodydouble.beats] == ["spin"]


def test_a_linked_object_may_have_the_characters_name(scene, sent_shot, tmp_path):
    add_empty("mixamo")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, wanted):
        wanted.objects = ["mixamo"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    rig = humanoids.build("mixamo")
    set_beats(rig, ("spin", 1, 8))
    generate()
    assert rig.name == "mixamo" and humanoids.misses(rig, puppet_motion(sent_shot())).max() < 0.001
