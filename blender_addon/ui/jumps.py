"""The report's button for a jump that gravity would not allow."""

import bpy
from bpy.props import IntProperty
from bpy.types import Context

from ...rigs.errors import InputError
from ..properties.scene import character_of
from ..properties.take import reported_action, stored_report
from ..requests.jumps import fix_jump, is_simulation, keyed_source
from .buttons import Outcome, TakeEditor


class BODYDOUBLE_OT_fix_jump(TakeEditor):
    """Raise or retime this jump to suit gravity, in a copy of your Action, and simulate again"""

    bl_idname = "bodydouble.fix_jump"
    bl_label = "Fix This Jump"

    frame: IntProperty(name="Take-off Frame", options={"HIDDEN"})

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        report = stored_report(take := reported_action(rig))
        spans = [s for s in (report.spans if report else ()) if s.arc and s.frames[0] == self.frame]
        try:
            if not (take and spans and keyed_source(take)):
                raise InputError(f"The report has no keyed jump that starts on frame {self.frame}.")
            self.report({"INFO"}, fix_jump(context.scene, rig, take, spans[0]))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        buttons = bpy.ops.bodydouble
        try:
            buttons.bake_physics() if is_simulation(take) else buttons.inbetween()
        except RuntimeError as error:
            # The copy is made, so this is still a step to undo.
            self.report({"WARNING"}, str(error).removeprefix("Error: ").strip())
        return {"FINISHED"}
