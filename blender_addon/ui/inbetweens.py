"""In-between's settings in the main panel, and its buttons."""

import math
from functools import partial

from bpy.props import BoolProperty
from bpy.types import Context, Object, UILayout

from .. import session
from ..bake.request import Reader
from ..blender.curves import action_of, own_curves
from ..blender.text import paragraph
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..requests.inbetween import request_inbetweens
from ..takes.ledger import load_ledger, store_ledger
from ..takes.ownership import claim_edits, strip
from ..takes.playing import demote
from .buttons import Outcome, Starter, TakeEditor
from .widgets import draw_range, form


class BODYDOUBLE_OT_inbetween(Starter):
    """Fill the gaps between your keys with natural motion, in a new Action.
    Gaps whose keys have not changed are kept"""

    bl_idname = "bodydouble.inbetween"
    bl_label = "In-between"

    everything: BoolProperty(
        name="Redo All",
        description="Redo the gaps whose keys have not changed as well",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def reader(self, rig: Object) -> Reader:
        return partial(request_inbetweens, everything=self.everything)


class BODYDOUBLE_OT_clear_inbetweens(TakeEditor):
    """Remove the generated keys from the Action, or from Own Range, and leave yours"""

    bl_idname = "bodydouble.clear_inbetweens"
    bl_label = "Clear"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not super().poll(context):
            return False
        action = action_of(character_of(context.scene))
        cls.poll_message_set("The Action has no in-betweens")
        return action is not None and action.bodydouble.has_gaps and not action.library

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        action, settings = action_of(rig), rig.bodydouble.inbetween
        ledger, first, last = load_ledger(action), -math.inf, math.inf
        if settings.use_range:
            first, last = settings.frame_start, settings.frame_end
        claim_edits(rig, ledger)
        ledger.gaps = [
            gap for gap in ledger.gaps if gap.end.time <= first or gap.start.time >= last
        ]
        if ledger.gaps or (ledger.passages and settings.use_range):
            strip(rig, ledger, first, last)
            store_ledger(action, own_curves(rig), ledger)
        else:
            strip(rig, ledger)
            demote(rig)
        session.state.notice = None
        rig.update_tag(refresh={"TIME"})
        return {"FINISHED"}


def draw_inbetweens(layout: UILayout, context: Context, rig: Object) -> None:
    settings, engine, action = rig.bodydouble.inbetween, engine_of(rig), action_of(rig)
    if action is None:
        paragraph(layout, context, "Pose the character and key it on two frames or more.", "INFO")
    if engine.has_variation:
        layout.prop(settings, "variation")
    column = layout.column(align=True)
    applies = {
        "snap": engine.needs_physics or settings.physics != "off",
        "use_beats": engine.has_beats,
        "loop": engine.loops,
        "use_range": True,
    }
    for name in filter(applies.get, applies):
        column.prop(settings, name)
    if settings.use_range:
        draw_range(layout, settings)
    form(layout).prop(settings, "holds")
    if action is not None and action.bodydouble.has_gaps:
        row = layout.row(align=True)
        row.operator("bodydouble.inbetween", text="Redo All", icon="FILE_REFRESH").everything = True
        row.operator("bodydouble.clear_inbetweens", icon="X")
