"""The Body panel, which shows and adjusts the body that is fitted to the character's mesh."""

from bpy.types import Context, Operator

from ...rigs.errors import InputError
from ..properties.body import SIZES
from ..properties.scene import character_of
from .buttons import Outcome
from .overlay_body import hide_body, is_body_shown, show_body
from .widgets import ClosedPanel, form


class BODYDOUBLE_PT_body(ClosedPanel):
    bl_label = "Body"
    bl_parent_id = "BODYDOUBLE_PT_rig"

    def draw(self, context: Context) -> None:
        rig = character_of(context.scene)
        body, column = rig.bodydouble.body, form(self.layout)
        column.prop(body, "spread", slider=True)
        column.prop(body, "use_mesh")
        if body.use_mesh:
            shown = is_body_shown(rig)
            self.layout.operator("bodydouble.show_body", icon="HIDE_OFF", depress=shown)
            sizes = form(self.layout).column(align=True)
            for name in SIZES:
                sizes.prop(body, name, slider=True)


class BODYDOUBLE_OT_show_body(Operator):
    """Draw the body that is fitted to the mesh over the character, or hide it again"""

    bl_idname = "bodydouble.show_body"
    bl_label = "Show Body"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return character_of(context.scene) is not None

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        try:
            if is_body_shown(rig):
                hide_body(rig)
            elif not show_body(rig):
                raise InputError(f'"{rig.name}" moves no mesh, so it has the usual body.')
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return {"FINISHED"}
