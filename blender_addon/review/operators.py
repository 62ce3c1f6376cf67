"""The buttons that work on finished takes."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from bpy.props import IntProperty
from bpy.types import Context, Object, Scene

from ...rigs.errors import InputError
from .. import session
from ..group.members import other_parts
from ..guided.properties import is_guided
from ..operators import Outcome
from ..properties import action_of, character_of, is_take
from ..staging import Staging
from ..take_operators import Starter, TakeEditor
from .delivery import deliver
from .ghost import hide_ghost, show_ghost
from .memory import is_unchanged, recall, remembered
from .redo import stage_beat
from .shelf import discard, flip, listed


class BODYDOUBLE_OT_redo_beat(Starter):
    """Generate the highlighted beat again, in a new take. The other beats stay as they are.
    If nothing in the shot has changed, the seed goes up"""

    bl_idname = "bodydouble.redo_beat"
    bl_label = "Redo This Beat"

    def stage(self, scene: Scene, rig: Object) -> Staging:
        if is_guided(rig):
            raise InputError("Diffuse-CLoC has no beats. Turn on Own Range, and press Generate.")
        settings, made_from = rig.bodydouble, remembered(action_of(rig))
        if made_from is not None:
            used = made_from["settings"]["seed"]
            is_used = 0 <= used - settings.seed < settings.variations
            if is_used and is_unchanged(rig, made_from):
                settings.seed = (settings.seed + settings.variations) % session.SEEDS
        return stage_beat(scene, rig)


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
    """Delete every take but this one and those with a star"""

    bl_idname = "bodydouble.discard_others"
    bl_label = "Discard Others"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        spared = [action_of(rig), *(each.action for each in rig.bodydouble.takes if each.is_kept)]
        discard(rig, [take for take in listed(rig) if take not in spared])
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
            action = deliver(context.scene, rig)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        where = "an Action" if action_of(rig) else "a strip in the NLA editor"
        self.report({"INFO"}, f'Baked to "{action.name}", {where}.')
        return {"FINISHED"}


CLASSES = (
    BODYDOUBLE_OT_redo_beat,
    BODYDOUBLE_OT_flip_take,
    BODYDOUBLE_OT_discard_take,
    BODYDOUBLE_OT_discard_others,
    BODYDOUBLE_OT_recall_shot,
    BODYDOUBLE_OT_toggle_ghost,
    BODYDOUBLE_OT_bake_take,
)
