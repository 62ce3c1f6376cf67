"""An arrow in the viewport for each target that sets a facing: an empty alone shows none."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

import bpy
import gpu
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from .properties import character_of, in_scene
from .staging import facing

_ARROW = ((0, 0), (0, -0.6), (0, -0.6), (0.1, -0.45), (0, -0.6), (-0.1, -0.45))
_COLOUR = (1.0, 0.55, 0.15, 1.0)


def draw() -> None:
    scene = bpy.context.scene
    rig = character_of(scene)
    if rig is None or not bpy.context.space_data.overlay.show_overlays:
        return
    points = []
    for target in rig.bodydouble.targets:
        if target.use_facing and in_scene(target.empty, scene) and target.empty.visible_get():
            turn = Matrix.Rotation(facing(target.empty), 3, "Z") * rig.matrix_world.median_scale
            place = target.empty.matrix_world.translation
            points += [place + turn @ Vector((x, y, 0)) for x, y in _ARROW]
    if points:
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", 3.0)
        shader.uniform_float("color", _COLOUR)
        batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)
