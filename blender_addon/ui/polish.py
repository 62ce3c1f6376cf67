"""The Polish panel: an adjustment layer over a take, and planting the feet again."""

from bpy.types import Context, Object, Scene, UILayout

from ...rigs.errors import InputError
from ..bake.adjustment import add_adjustment, merge_adjustment
from ..bake.footing import plant_again
from ..blender.curves import action_of
from ..blender.text import paragraph
from ..properties.scene import character_of
from ..properties.take import is_adjustment, is_take
from .buttons import Outcome, TakeEditor
from .widgets import ClosedPanel

# In metres: a foot that ends farther than this from its footprint is worth a word.
_MISSED = 0.005


class _Polisher(TakeEditor):
    @staticmethod
    def suits(rig: Object) -> bool:
        return is_take(action_of(rig)) or is_adjustment(action_of(rig))

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("The character plays no take")
        return cls.suits(character_of(context.scene))

    def polish(self, scene: Scene, rig: Object) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> Outcome:
        try:
            self.polish(context.scene, character_of(context.scene))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class BODYDOUBLE_OT_add_adjustment(_Polisher):
    """Start an empty Action over this take. Poses that you key in it add to the take"""

    bl_idname = "bodydouble.add_adjustment"
    bl_label = "Add Adjustment Layer"

    @staticmethod
    def suits(rig: Object) -> bool:
        return is_take(action_of(rig))

    def polish(self, scene: Scene, rig: Object) -> None:
        add_adjustment(scene, rig)


class BODYDOUBLE_OT_merge_adjustment(_Polisher):
    """Make a new take of this layer and the take under it. Both are kept"""

    bl_idname = "bodydouble.merge_adjustment"
    bl_label = "Merge Layer"

    @staticmethod
    def suits(rig: Object) -> bool:
        return is_adjustment(action_of(rig))

    def polish(self, scene: Scene, rig: Object) -> None:
        merge_adjustment(scene, rig)


class BODYDOUBLE_OT_plant_feet(_Polisher):
    """Key the legs so that the feet stand where they did before your edits"""

    bl_idname = "bodydouble.plant_feet"
    bl_label = "Plant Feet Again"

    def polish(self, scene: Scene, rig: Object) -> None:
        if (miss := plant_again(scene, rig)) > _MISSED:
            text = f"A leg is up to {100 * miss:.1f} cm too short to reach. Lower the hips."
            self.report({"WARNING"}, text)
        else:
            self.report({"INFO"}, "The feet are planted again.")


def draw_open_layer(layout: UILayout, context: Context) -> None:
    """In place of the job's button, which cannot be used meanwhile."""
    box = layout.box()
    paragraph(
        box, context, "An adjustment layer is open. Poses that you key add to the take.", "NLA"
    )
    box.operator("bodydouble.plant_feet", icon="SNAP_ON")
    box.operator("bodydouble.merge_adjustment", icon="CHECKMARK")


class BODYDOUBLE_PT_polish(ClosedPanel):
    bl_label = "Polish"
    bl_parent_id = "BODYDOUBLE_PT_delivery"

    def draw(self, context: Context) -> None:
        is_on = is_adjustment(action_of(character_of(context.scene)))
        self.layout.operator(f"bodydouble.{'merge' if is_on else 'add'}_adjustment", icon="NLA")
        self.layout.operator("bodydouble.plant_feet", icon="SNAP_ON")
