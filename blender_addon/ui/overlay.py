"""Draw the marks in the viewport and on the timeline. Nothing is added to the scene."""

from typing import Any

import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from ..properties.scene import character_of
from .overlay_shapes import timeline_bands, viewport_lines

_STRIP_PIXELS, _TINT = 6, 0.1


def draw_viewport() -> None:
    scene = bpy.context.scene
    rig = character_of(scene)
    if rig is None or not bpy.context.space_data.overlay.show_overlays:
        return
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    for lines in viewport_lines(scene, rig):
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", lines.width)
        shader.uniform_float("color", (*lines.colour, 1.0))
        points = lines.ends.reshape(-1, 3).tolist()
        batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)
    gpu.state.blend_set("NONE")


def draw_timeline() -> None:
    context = bpy.context
    rig = character_of(context.scene)
    if rig is None:
        return
    region, strip = context.region, _STRIP_PIXELS * context.preferences.system.ui_scale
    view: Any = region.view2d
    for band in timeline_bands(rig):
        (left, _), (right, _) = (view.view_to_region(x, 0, clip=False) for x in band.frames)
        for top, alpha in ((region.height, _TINT), (strip, 1.0)):
            fill(left, max(right, left + 2), 0, top, (*band.colour, alpha))


def fill(left: float, right: float, bottom: float, top: float, colour: tuple[float, ...]) -> None:
    """Draw a rectangle, in the region's pixels."""
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("color", colour)
    box = [(left, bottom), (right, bottom), (left, top), (right, top)]
    batch_for_shader(shader, "TRI_STRIP", {"pos": box}).draw(shader)
    gpu.state.blend_set("NONE")
