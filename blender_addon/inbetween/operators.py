"""The buttons that make and clear in-betweens."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

import math

from bpy.props import BoolProperty
from bpy.types import Context, Object, Scene

from .. import session
from ..curves import own_curves
from ..operators import Outcome
from ..properties import action_of, character_of
from ..staging import Staging
from ..take_operators import Starter, TakeEditor
from ..takes import demote
from . import ledger as ledgers
from .ownership import claim_edits, strip
from .staging import stage_inbetweens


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

    def stage(self, scene: Scene, rig: Object) -> Staging:
        return stage_inbetweens(scene, rig, self.everything)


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
        ledger, first, last = ledgers.load(action), -math.inf, math.inf
        if settings.use_range:
            first, last = settings.frame_start, settings.frame_end
        claim_edits(rig, ledger)
        ledger.gaps = [
            gap for gap in ledger.gaps if gap.end.time <= first or gap.start.time >= last
        ]
        if ledger.gaps or (ledger.has_take and settings.use_range):
            strip(rig, ledger, first, last)
            ledgers.store(action, own_curves(rig), ledger)
        else:
            strip(rig, ledger)
            demote(rig)
        session.state.notice = None
        rig.update_tag(refresh={"TIME"})
        return {"FINISHED"}


CLASSES = (BODYDOUBLE_OT_inbetween, BODYDOUBLE_OT_clear_inbetweens)
