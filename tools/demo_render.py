"""The demo's set, camera and renders."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector
from PIL import Image

from bodydouble.blender_addon.rigging.binding import world_matrices
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import FloatArray

_FLOOR, _TILES = ((0.40, 0.46, 0.55), (0.365, 0.42, 0.51)), 60
_MARK = (0.95, 0.16, 0.02)
_SUN = Vector((-0.45, -0.55, 0.70)).normalized()
_WALKING_POSES = 4


def dress_scene(rig: Object) -> None:
    """Add a floor of metre tiles, a mark on each target, a light and a camera."""
    scene = bpy.context.scene
    scene.cursor.location = (0, 0, 0)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=_TILES, y_subdivisions=_TILES, size=_TILES)
    bpy.context.object.location.y = _TILES / 2 - 8
    _paint("Floor", *_FLOOR)
    checks = np.indices((_TILES, _TILES)).sum(axis=0) % 2
    bpy.context.object.data.polygons.foreach_set("material_index", checks.ravel().tolist())
    for empty in {target.empty for target in rig.bodydouble.targets}:
        bpy.ops.mesh.primitive_torus_add(major_radius=0.4, minor_radius=0.025, major_segments=64)
        bpy.context.object.parent, bpy.context.object.scale.z = empty, 0.2
        bpy.context.object.location = (0, 0, 0)
        _paint("Target Mark", _MARK)

    bpy.ops.object.light_add(type="SUN", rotation=_SUN.to_track_quat("Z", "Y").to_euler())
    bpy.context.object.data.energy, bpy.context.object.data.angle = 3.0, 0.12
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = _FLOOR[0]
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.32, 0.34, 0.38, 1)

    scene.render.engine = "BLENDER_WORKBENCH"
    scene.render.resolution_x, scene.render.resolution_y = 720, 300
    scene.render.dither_intensity = 0
    _add_camera(rig)
    scene.view_settings.view_transform = "Standard"
    scene.display.light_direction = (_SUN.x, _SUN.z, -_SUN.y)
    scene.display.render_aa = "FXAA"
    scene.display.shading.studio_light = "paint.sl"
    scene.display.shading.show_shadows, scene.display.shading.shadow_intensity = True, 0.3


def render_animation(path: Path) -> None:
    """Every second frame, as a GIF."""
    scene = bpy.context.scene
    scene.frame_step = 2
    with tempfile.TemporaryDirectory() as folder:
        render(Path(folder, "####"), animation=True)
        frames = [Image.open(file).convert("RGB") for file in sorted(Path(folder).iterdir())]
    palette = frames[len(frames) // 2].quantize(method=Image.Quantize.MAXCOVERAGE)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = 1000 * scene.frame_step / scene.render.fps
    first.save(path, save_all=True, append_images=others, duration=milliseconds, loop=0)


def render_still(rig: Object, path: Path) -> None:
    """Poses at even distances along the take's path, then the last beat's highest hand."""
    scene, (body,) = bpy.context.scene, rig.children
    joints = _joints(rig)
    closing = rig.bodydouble.beats[-1].frame_start - scene.frame_start
    last = closing + int(joints[closing:, smpl.HANDS, 2].max(axis=1).argmax())
    distances = joints[:, smpl.PELVIS, 0] - joints[0, smpl.PELVIS, 0]
    stops = np.linspace(0, distances[last], _WALKING_POSES, endpoint=False)
    for index in [*(int(np.argmax(distances >= stop)) for stop in stops), last]:
        scene.frame_set(scene.frame_start + index)
        posed = body.evaluated_get(bpy.context.evaluated_depsgraph_get())
        copy = bpy.data.objects.new("Pose", bpy.data.meshes.new_from_object(posed))
        copy.matrix_world = posed.matrix_world
        scene.collection.objects.link(copy)
    body.hide_render = True

    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = 1560, 650
    scene.cycles.samples, scene.cycles.max_bounces = 8, 2
    scene.cycles.denoising_prefilter, scene.cycles.denoising_quality = "FAST", "BALANCED"
    render(path, write_still=True)


def _joints(rig: Object) -> FloatArray:
    """The baked joints in the world, shape (frames, joints, 3)."""
    scene, joints = bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        joints.append(world_matrices(rig)[:, :3, 3])
    scene.frame_set(scene.frame_start)
    return np.array(joints)


def _add_camera(rig: Object) -> None:
    """Look along +Y and a little down, from where the whole take is in view."""
    bpy.ops.object.camera_add(rotation=(np.radians(78), 0, 0))
    bpy.context.scene.camera = camera = bpy.context.object
    camera.data.lens = 60
    margin = np.array([(0.6, 0, 0.42), (-0.6, 0, -0.32)])
    points = _joints(rig)[:, :, None] + margin
    depsgraph = bpy.context.evaluated_depsgraph_get()
    camera.location, _ = camera.camera_fit_coords(depsgraph, points.ravel().tolist())


def _paint(name: str, *colours: tuple[float, float, float]) -> None:
    """Name the object that was just added, and give it a matt material for each colour."""
    bpy.context.object.name = name
    for colour in colours:
        material = bpy.data.materials.new(name)
        material.diffuse_color, material.roughness = (*colour, 1), 1
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value, inputs["Roughness"].default_value = (*colour, 1), 1
        bpy.context.object.data.materials.append(material)


def render(path: Path, **options: bool) -> None:
    bpy.context.scene.render.filepath = str(path)
    with _quiet():
        bpy.ops.render.render(**options)


@contextmanager
def _quiet() -> Iterator[None]:
    """Blender prints a line for each frame that it saves, past Python's own standard output."""
    sys.stdout.flush()
    kept = os.dup(1)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
