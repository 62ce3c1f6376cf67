"""A collection as the set."""

import bpy
import numpy as np
import pytest
from blender_steps import add_empty, add_prop, generate, key, set_beats, tick_until, vertices

from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.scene.meshes import triangles_of
from bodydouble.backend.scene.props import poses_of
from bodydouble.blender_addon import session
from bodydouble.blender_addon.read.sets import read_props
from bodydouble.bridge import _limits as limits
from bodydouble.rigs.errors import InputError


@pytest.fixture
def marked(scene, rig):
    """An empty set, which is where new objects go."""
    collection, layer = bpy.data.collections.new("Room"), bpy.context.view_layer
    scene.collection.children.link(collection)
    layer.active_layer_collection = layer.layer_collection.children["Room"]
    bpy.ops.bodydouble.mark_set()
    set_beats(rig, ("spin", 1, 20))
    return collection


def add(kind="cube", **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    return bpy.context.object


def read(scene, rig):
    return {prop.name: prop for prop in read_props(scene, rig, 0.0, range(21))}


def extent(prop):
    corners = triangles_of(prop)[0].reshape(-1, 3)
    return [*corners.min(axis=0), *corners.max(axis=0)]


def test_the_scene_s_own_collection_is_no_set(rig):
    with pytest.raises(RuntimeError, match="in the Outliner"):
        bpy.ops.bodydouble.mark_set()


def test_modifiers_mirrors_and_units_reach_the_backend(scene, rig, marked, sent_shot):
    step = add(size=1, location=(4, 0, 0.1), rotation=(0, 0, 0.5))
    step.scale = (-2, 0.3, 0.2)
    step.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 1, 1)
    step.modifiers["Array"].count = 3
    treads = np.array([step.matrix_basis @ type(step.location)((0, n, n + 0.5)) for n in range(3)])
    generate()
    found = ground_of(sent_shot().props).under(treads)
    np.testing.assert_allclose(found.height, [0.2, 0.4, 0.6], atol=1e-5)
    assert triangles_of(sent_shot().props[0])[1].all()
    scene.unit_settings.scale_length = 0.5
    np.testing.assert_allclose(extent(read(scene, rig)["Cube"])[5], 0.3, atol=1e-5)


def test_instances_curves_and_texts_are_read_once(scene, rig, marked):
    library, chair = bpy.data.collections.new("Library"), add(size=1, location=(0, 0, 0.5))
    marked.objects.unlink(chair)
    library.objects.link(chair)
    bpy.ops.object.collection_instance_add(collection="Library", location=(5, 0, 0))
    bpy.context.object.name, bpy.context.object.scale = "Sofa", (2, 1, 1)
    post, field = add(size=0.2), add("plane", size=2, location=(0, 9, 0))
    post.parent, field.instance_type = field, "VERTS"
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.data.bevel_depth = 0.1
    ring = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    count = len(ring.loop_triangles)
    props = read(scene, rig)
    np.testing.assert_allclose(extent(props["Sofa"]), [4, -0.5, 0, 6, 0.5, 1], atol=1e-5)
    assert len(props["Plane"].faces) == 2 + 4 * 12
    assert [len(p.faces) for name, p in props.items() if "Circle" in name] == [count]


def test_what_is_hidden_worn_or_listed_is_left_out(scene, rig, marked):
    add().name = "Wall"
    add().hide_set(True)
    add().hide_viewport = True
    add().parent = rig
    add().modifiers.new("Skin", "ARMATURE").object = rig
    cutter = add()
    cutter.hide_render, cutter.display_type = True, "WIRE"
    add_prop(rig, "cone", mass=3)
    assert [(name, p.mass) for name, p in read(scene, rig).items()] == [("Cone", 3), ("Wall", None)]


def test_an_object_is_made_again_only_when_it_has_changed(scene, rig, marked):
    wall = add()
    first = read(scene, rig)["Cube"]
    assert read(scene, rig)["Cube"] is first
    wall.data.vertices[0].co.z = -3
    assert read(scene, rig)["Cube"].size[2] == pytest.approx(4)


def test_too_large_a_set_is_refused(scene, rig, marked, monkeypatch):
    add("monkey")
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 900)
    with pytest.raises(InputError, match="968 triangles or more"):
        read(scene, rig)


def test_live_follows_an_object_of_the_set_and_the_storey_of_its_target(rig, marked, sent_shot):
    crate = add(location=(0, -4, 1))
    bpy.ops.bodydouble.add_live_target()
    bpy.ops.bodydouble.go_live()
    tick_until(lambda: session.state.job.previews)
    crate.location.x, rig.bodydouble.live.empty.location.z = 3, 2
    bpy.context.view_layer.update()
    tick_until(lambda: sent_shot().props[0].position[0] > 1 and sent_shot().targets[0].floor)
    assert sent_shot().props[0].position == pytest.approx((3, -4, 1))
    assert sent_shot().targets[0].floor == pytest.approx(2)
    bpy.ops.bodydouble.cancel()


def test_a_door_swings_with_its_hinge(scene, rig, marked, sent_shot):
    door, hinge = add(size=1, location=(0.5, 0, 1)), add_empty()
    door.parent, hinge.location, door.scale = hinge, (3, 0, 0), (1, 0.05, 2)
    key(hinge, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 4)})
    played = vertices(door, range(1, 21))
    generate()
    (prop,) = sent_shot().props
    positions, axes = poses_of(prop, np.arange(1, 21) / sent_shot().fps)
    made = np.asarray(prop.vertices) @ axes.swapaxes(1, 2) + positions[:, None]
    np.testing.assert_allclose(made, played, atol=1e-4)
