"""The sidebar's panel for the settings of In-between."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from bpy.types import Context

from ..guided.properties import is_guided
from ..properties import character_of
from ..widgets import ClosedPanel, draw_range, form


class BODYDOUBLE_PT_inbetween(ClosedPanel):
    bl_label = "In-betweens"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, character_of(context.scene).bodydouble.inbetween
        column = form(layout)
        if is_guided(character_of(context.scene)):
            column.prop(settings, "holds")
            column.prop(settings, "snap")
        else:
            column.prop(settings, "variation")
            column.prop(settings, "holds")
            column.prop(settings, "physics")
            if settings.physics != "off":
                column.prop(settings, "snap")
            column.prop(settings, "use_beats")
            column.prop(settings, "loop")
        column.prop(settings, "use_range")
        if settings.use_range:
            draw_range(layout, settings)
        row = layout.row(align=True)
        row.operator("bodydouble.inbetween", text="Redo All", icon="FILE_REFRESH").everything = True
        row.operator("bodydouble.clear_inbetweens", icon="X")


CLASSES = (BODYDOUBLE_PT_inbetween,)
