"""The demo's floor, camera and render."""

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
from PIL import Image, ImageDraw

from bodydouble.blender_addon.rigging.binding import world_matrices
from bodydouble.rigs.arrays import FloatArray

_FLOOR, _TILES = ((0.40, 0.46, 0.55), (0.365, 0.42, 0.51)), 60
_SUN = Vector((-0.45, -0.55, 0.70)).normalized()
_EVERY, _INK = 3, "white"


def dress_scene(rig: Object) -> None:
    """Add a floor of metre tiles, and a camera."""
    scene = bpy.context.scene
    scene.cursor.location = (0, 0, 0)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=_TILES, y_subdivisions=_TILES, size=_TILES)
    bpy.context.object.location.y = _TILES / 2 - 8
    bpy.context.object.name = "Floor"
    paint(bpy.context.object, *_FLOOR)
    checks = np.indices((_TILES, _TILES)).sum(axis=0) % 2
    bpy.context.object.data.polygons.foreach_set("material_index", checks.ravel().tolist())

    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = _FLOOR[0]

    scene.render.engine = "BLENDER_WORKBENCH"
    scene.render.resolution_x, scene.render.resolution_y = 720, 360
    scene.render.dither_intensity = 0
    _add_camera(rig)
    scene.view_settings.view_transform = "Standard"
    scene.display.light_direction = (_SUN.x, _SUN.z, -_SUN.y)
    scene.display.render_aa = "FXAA"
    scene.display.shading.studio_light = "paint.sl"
    scene.display.shading.show_shadows, scene.display.shading.shadow_intensity = True, 0.3


def render_animation(path: Path, line: str, verdict: str) -> None:
    """A GIF, with the line over it and the verdict under it."""
    scene = bpy.context.scene
    scene.frame_step = _EVERY
    with tempfile.TemporaryDirectory() as folder:
        render(Path(folder, "####"), animation=True)
        frames = [Image.open(file).convert("RGB") for file in sorted(Path(folder).iterdir())]
    for frame in frames:
        draw, (width, height) = ImageDraw.Draw(frame), frame.size
        draw.text((12, 10), f'"{line}"', _INK, font_size=17)
        draw.text((width - 12, height - 10), verdict, _INK, anchor="rd", font_size=15)
    palette = frames[len(frames) // 2].quantize(method=Image.Quantize.MAXCOVERAGE)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = 1000 * scene.frame_step / scene.render.fps
    first.save(path, save_all=True, append_images=others, duration=milliseconds, loop=0)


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
    margin = np.array([(1.1, 0, 0.5), (-0.5, 0, -0.4)])
    points = _joints(rig)[:, :, None] + margin
    depsgraph = bpy.context.evaluated_depsgraph_get()
    camera.location, _ = camera.camera_fit_coords(depsgraph, points.ravel().tolist())


def paint(item: Object, *colours: tuple[float, float, float]) -> None:
    """Give an object a matt material for each colour."""
    for colour in colours:
        material = bpy.data.materials.new(item.name)
        material.diffuse_color, material.roughness = (*colour, 1), 1
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value, inputs["Roughness"].default_value = (*colour, 1), 1
        item.data.materials.append(material)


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
