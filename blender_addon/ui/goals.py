"""The settings of an engine that goes by goals, which stand where the beats otherwise do."""

from bpy.types import Context, Object, UILayout

from ..blender.text import paragraph
from ..requests.generate import goal_range
from .widgets import draw_range

_LIMITS = "Reads no text or beats, always simulates, and aims at keys without landing on them."


def draw_goals(layout: UILayout, context: Context, rig: Object) -> None:
    shot = rig.bodydouble
    paragraph(layout, context, _LIMITS, "INFO")
    layout.prop(shot, "guidance", slider=True)
    if shot.guidance == 0:
        paragraph(layout, context, "At 0 it ignores goals, keys, obstacles and others.", "ERROR")
    row = layout.row(align=True)
    row.operator("bodydouble.add_target", text="Add Goal", icon="EMPTY_DATA").joint = "pelvis"
    row.operator("bodydouble.add_prop", text="Mark Obstacle", icon="MESH_CONE").avoid = True
    layout.prop(shot.guided, "use_keys")
    row = layout.row()
    row.prop(shot.guided, "use_range")
    if shot.guided.use_range:
        draw_range(layout, shot.guided)
    else:
        first, last = goal_range(context.scene, rig)
        row.label(text=f"Frames {first} to {last}", translate=False)
