"""Diffuse-CLoC's part of the sidebar, which stands where the beats otherwise do."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from bpy.types import Context

from ..properties import character_of
from ..text import paragraph
from ..widgets import ShotPanel, draw_range
from .properties import is_guided
from .staging import guided_range

_LIMITS = "Reads no text or beats, always simulates, and aims at keys without landing on them."


class BODYDOUBLE_PT_guided(ShotPanel):
    bl_label = "Diffuse-CLoC"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and is_guided(character_of(context.scene))

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        shot = rig.bodydouble
        paragraph(layout, context, _LIMITS, "INFO")
        layout.prop(shot, "guidance", slider=True)
        if shot.guidance == 0:
            paragraph(
                layout, context, "At 0 it ignores goals, keys, obstacles and others.", "ERROR"
            )
        row = layout.row(align=True)
        row.operator("bodydouble.add_target", text="Add Goal", icon="EMPTY_DATA").joint = "pelvis"
        row.operator("bodydouble.add_prop", text="Mark Obstacle", icon="MESH_CONE").avoid = True
        layout.prop(shot.guided, "use_keys")
        row = layout.row()
        row.prop(shot.guided, "use_range")
        if shot.guided.use_range:
            draw_range(layout, shot.guided)
        else:
            first, last = guided_range(context.scene, rig)
            row.label(text=f"Frames {first} to {last}", translate=False)


CLASSES = (BODYDOUBLE_PT_guided,)
