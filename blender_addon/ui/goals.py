"""The panel of an engine that goes by goals, which stands where the beats otherwise do."""

from bpy.types import Context

from ..blender.text import paragraph
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..requests.generate import goal_range
from .widgets import ShotPanel, draw_range

_LIMITS = "Reads no text or beats, always simulates, and aims at keys without landing on them."


class BODYDOUBLE_PT_goals(ShotPanel):
    bl_label = "Diffuse-CLoC"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and not engine_of(character_of(context.scene)).has_beats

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
            first, last = goal_range(context.scene, rig)
            row.label(text=f"Frames {first} to {last}", translate=False)
