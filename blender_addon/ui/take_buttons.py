"""The buttons that work on finished takes, and those in a report."""

from bpy.props import IntProperty
from bpy.types import Context, Operator

from ...rigs.errors import InputError
from ..bake.final_form import move_to_strips
from ..bake.transaction import bake
from ..blender.curves import action_of
from ..properties.group import other_parts
from ..properties.scene import character_of
from ..properties.take import is_take
from ..requests.bake_take import request_delivery
from ..takes.ghost import hide_ghost, show_ghost
from ..takes.listing import discard, flip, is_spare, listed
from ..takes.playing import follow, play, play_together
from ..takes.settings import recall, remembered
from .buttons import Outcome, TakeEditor


class BODYDOUBLE_OT_flip_take(TakeEditor):
    """Play the take before or after this one"""

    bl_idname = "bodydouble.flip_take"
    bl_label = "Flip Take"

    step: IntProperty(name="Step", default=1, options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, context: Context) -> Outcome:
        flip(character_of(context.scene), self.step)
        return {"FINISHED"}


class _OnTake(TakeEditor):
    @classmethod
    def poll(cls, context: Context) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("The character plays no take")
        return is_take(action_of(character_of(context.scene)))


class BODYDOUBLE_OT_discard_take(_OnTake):
    """Delete this take, with any edits made to it"""

    bl_idname = "bodydouble.discard_take"
    bl_label = "Discard"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        discard(rig, [action_of(rig)])
        return {"FINISHED"}


class BODYDOUBLE_OT_discard_others(_OnTake):
    """Delete the other drafts. A take that is baked, edited, renamed, in use or starred stays"""

    bl_idname = "bodydouble.discard_others"
    bl_label = "Discard Others"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        follow(rig)
        spare = [take for take in listed(rig) if is_spare(rig, take)]
        discard(rig, spare)
        self.report({"INFO"}, f"Takes discarded: {len(spare)}. Takes kept: {len(listed(rig))}.")
        return {"FINISHED"}


class BODYDOUBLE_OT_recall_shot(_OnTake):
    """Put the beats, the seed, the other settings, and the targets and props back as they were
    for this take"""

    bl_idname = "bodydouble.recall_shot"
    bl_label = "Restore Its Shot"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        if (shot := remembered(action_of(rig))) is None:
            self.report({"WARNING"}, "This take was saved without its shot.")
            return {"CANCELLED"}
        gone = recall(context, rig, shot)
        for other, part in other_parts(context.scene, rig, action_of(rig)).items():
            gone += recall(context, other, remembered(part))
        if gone:
            self.report({"WARNING"}, f"These objects are gone, or renamed: {', '.join(gone)}.")
        return {"FINISHED"}


class BODYDOUBLE_OT_toggle_ghost(TakeEditor):
    """Show a see-through double that plays the original animation, or any other take"""

    bl_idname = "bodydouble.toggle_ghost"
    bl_label = "Ghost"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        (hide_ghost if rig.bodydouble.ghost else show_ghost)(rig)
        return {"FINISHED"}


class BODYDOUBLE_OT_bake_take(_OnTake):
    """Make a final Action or NLA strip of this take. The take itself is kept"""

    bl_idname = "bodydouble.bake_take"
    bl_label = "Bake Take"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        try:
            request, take = request_delivery(context.scene, rig)
            bake(context.scene, request, {request.shot.seed: take})
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        action, where = action_of(rig), "an Action"
        if rig.bodydouble.delivery.output == "strip":
            move_to_strips(rig)
            where = "a strip in the NLA editor"
        self.report({"INFO"}, f'Baked to "{action.name}", {where}.')
        return {"FINISHED"}


class BODYDOUBLE_OT_show_fall(TakeEditor):
    """Play the take that fell, with its props"""

    bl_idname = "bodydouble.show_fall"
    bl_label = "Look at the Fall"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        if rig.bodydouble.fallen is None:
            return {"CANCELLED"}
        play_together(context.scene, rig, rig.bodydouble.fallen)
        return {"FINISHED"}


class BODYDOUBLE_OT_dismiss_fall(TakeEditor):
    """Close this report. The take stays in the list of Actions"""

    bl_idname = "bodydouble.dismiss_fall"
    bl_label = "Close the Report"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        for other, part in other_parts(context.scene, rig, rig.bodydouble.fallen).items():
            if other.bodydouble.fallen == part:
                other.bodydouble.fallen = None
        rig.bodydouble.fallen = None
        return {"FINISHED"}


class BODYDOUBLE_OT_show_original(TakeEditor):
    """Play the animation that the character and its props had before this take"""

    bl_idname = "bodydouble.show_original"
    bl_label = "Back to the Original"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        if not is_take(take := action_of(rig)):
            return {"CANCELLED"}
        for each, part in {rig: take, **other_parts(context.scene, rig, take)}.items():
            if action_of(each) == part:
                play(each, part.bodydouble.previous)
        return {"FINISHED"}


class BODYDOUBLE_OT_jump(Operator):
    """Go to the first of these frames, and highlight the beat that is there"""

    bl_idname = "bodydouble.jump"
    bl_label = "Go to Frame"

    frame: IntProperty(name="Frame", options={"HIDDEN"})

    def execute(self, context: Context) -> Outcome:
        context.scene.frame_set(self.frame)
        if rig := character_of(context.scene):
            beats = enumerate(rig.bodydouble.beats)
            there = [
                (b.frame_start, at) for at, b in beats if b.frame_start <= self.frame <= b.frame_end
            ]
            rig.bodydouble.active_beat = max(there, default=(0, rig.bodydouble.active_beat))[1]
        return {"FINISHED"}
