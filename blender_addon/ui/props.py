"""The Props and Obstacles panel and its buttons."""

from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Scene

from ...rigs.errors import InputError
from ..blender.scene import ancestors, in_scene
from ..blender.text import paragraph
from ..properties.directions import is_movable
from ..properties.group import acting
from ..properties.physics import is_solid
from ..properties.scene import character_of
from ..read.props import shape_of
from ..read.sets import set_objects
from ..takes.playing import moved_props, release
from .buttons import Outcome, ShotEditor, edited_shot, remove_entry
from .widgets import ClosedPanel, Rows, draw_list


class BODYDOUBLE_OT_mark_set(ShotEditor):
    """Make the collection that is active in the Outliner the set, which is solid as it is"""

    bl_idname = "bodydouble.mark_set"
    bl_label = "Mark Active Collection as Set"

    def execute(self, context: Context) -> Outcome:
        scene = context.scene
        if context.collection == scene.collection:
            self.report({"ERROR"}, "Click the set's collection in the Outliner first.")
            return {"CANCELLED"}
        scene.bodydouble.set_collection = context.collection
        count = len(set_objects(scene, character_of(scene)))
        self.report({"INFO"}, f'Objects in the set "{context.collection.name}": {count}.')
        return {"FINISHED"}


class BODYDOUBLE_OT_add_prop(ShotEditor):
    """Add the selected objects as props, which the character can touch"""

    bl_idname = "bodydouble.add_prop"
    bl_label = "Add Selected as Props"

    avoid: BoolProperty(name="Obstacle", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Context, properties: Any) -> str:
        what = (
            "obstacles, which it walks round" if properties.avoid else "props, which it can touch"
        )
        return f"Add the selected objects to the character's shot as {what}"

    def execute(self, context: Context) -> Outcome:
        rig = character_of(context.scene)
        listed = [entry.object for entry in rig.bodydouble.props]
        marked = [each for each in rig.bodydouble.props if each.object in context.selected_objects]
        actors = set(acting(context.scene, rig))
        chosen = [
            item
            for item in context.selected_objects
            if is_solid(None, item) and item not in listed and actors.isdisjoint(ancestors(item))
        ]
        try:
            if not chosen and all(entry.avoid == self.avoid for entry in marked):
                raise InputError("Select meshes that are neither props yet nor the character's.")
            shapes = [shape_of(item) for item in chosen]
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        shot = edited_shot(context)
        for entry in marked:
            entry.avoid = self.avoid
        for item, shape in zip(chosen, shapes, strict=True):
            entry = shot.props.add()
            entry.object, entry.shape, entry.avoid = item, shape, self.avoid
        shot.active_prop = len(shot.props) - 1
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_prop(ShotEditor):
    """Take the highlighted prop off the list. Its object stays in the scene"""

    bl_idname = "bodydouble.remove_prop"
    bl_label = "Remove Prop"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "props", "active_prop")


class BODYDOUBLE_OT_reset_props(ShotEditor):
    """Give the props that this take moves the places and Actions that they had before any take"""

    bl_idname = "bodydouble.reset_props"
    bl_label = "Reset Props"

    def execute(self, context: Context) -> Outcome:
        for item in moved_props(character_of(context.scene)):
            release(item)
        return {"FINISHED"}


class BODYDOUBLE_UL_props(Rows):
    @staticmethod
    def describe(prop: Any, scene: Scene) -> tuple[str, str, bool]:
        if not in_scene(prop.object, scene):
            return "(deleted)", "", True
        kind = f"{prop.mass:g} kg" if prop.use_mass else "handled" if is_movable(prop) else "fixed"
        return prop.object.name, "obstacle" if prop.avoid else kind, False


class BODYDOUBLE_PT_props(ClosedPanel):
    bl_label = "Props and Obstacles"

    def draw(self, context: Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.prop(context.scene.bodydouble, "set_collection")
        row.operator("bodydouble.mark_set", text="", icon="OUTLINER_COLLECTION")
        row = layout.row(align=True)
        row.operator("bodydouble.add_prop", text="Mark Prop", icon="MESH_CUBE")
        row.operator("bodydouble.add_prop", text="Mark Obstacle", icon="MESH_CONE").avoid = True
        if prop := draw_list(layout, context, "prop", "props"):
            row = layout.row(align=True)
            row.prop(prop, "object", text="")
            row.prop(prop, "shape", text="")
            row = layout.row()
            is_guessed = is_movable(prop) and not prop.use_mass
            row.prop(prop, "use_mass", text="Own Mass" if is_guessed else "Movable")
            if prop.use_mass:
                row.prop(prop, "mass")
            elif is_guessed:
                row.label(text="By its size")
            layout.prop(prop, "avoid")
        if len(acting(context.scene, character_of(context.scene))) > 1:
            paragraph(layout, context, "Each character's props count for the whole group.", "INFO")
        if moved_props(character_of(context.scene)):
            paragraph(layout, context, "The take has keyed props. Reset them to move them.", "INFO")
            layout.operator("bodydouble.reset_props", icon="LOOP_BACK")
