"""The sidebar's panels for props and physics."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.types import Context, Scene

from .group.members import acting
from .physics_properties import joint_label
from .properties import character_of, in_scene
from .staging import has_tracker_choice, simulated_range
from .takes import moved_props
from .text import paragraph
from .widgets import ClosedPanel, Rows, ShotPanel, draw_list, draw_range, form

_UNTRIED = (
    "Body Double has never been run on a real Isaac Gym, only on a test double of it. "
    "Name your install as Isaac Gym Python in the preferences."
)


class BODYDOUBLE_UL_props(Rows):
    @staticmethod
    def describe(prop: Any, scene: Scene) -> tuple[str, str, bool]:
        if not in_scene(prop.object, scene):
            return "(deleted)", "", True
        kind = f"{prop.mass:g} kg" if prop.use_mass else "fixed"
        return prop.object.name, "obstacle" if prop.avoid else kind, False


class BODYDOUBLE_UL_pushes(Rows):
    @staticmethod
    def describe(push: Any, scene: Scene) -> tuple[str, str, bool]:
        lost = not in_scene(push.empty, scene)
        detail = " (deleted)" if lost else f", {push.newtons:.0f} N"
        return joint_label(push.joint) + detail, str(push.frame), lost


class BODYDOUBLE_UL_assists(Rows):
    @staticmethod
    def describe(assist: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last = assist.frame_start, assist.frame_end
        return "Allowed", f"{first} to {last}", last < first


class BODYDOUBLE_PT_props(ClosedPanel):
    bl_label = "Props and Obstacles"

    def draw(self, context: Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator("bodydouble.add_prop", text="Mark Prop", icon="MESH_CUBE")
        row.operator("bodydouble.add_prop", text="Mark Obstacle", icon="MESH_CONE").avoid = True
        if prop := draw_list(layout, context, "prop", "props"):
            row = layout.row(align=True)
            row.prop(prop, "object", text="")
            row.prop(prop, "shape", text="")
            row = layout.row()
            row.prop(prop, "use_mass")
            mass = row.row()
            mass.active = prop.use_mass
            mass.prop(prop, "mass")
            layout.prop(prop, "avoid")
        if len(acting(context.scene, character_of(context.scene))) > 1:
            paragraph(layout, context, "Each character's props count for the whole group.", "INFO")
        if moved_props(character_of(context.scene)):
            paragraph(layout, context, "The take has keyed props. Reset them to move them.", "INFO")
            layout.operator("bodydouble.reset_props", icon="LOOP_BACK")


class BODYDOUBLE_PT_physics(ClosedPanel):
    bl_label = "Physics"

    def draw(self, context: Context) -> None:
        rig = character_of(context.scene)
        shot, column = rig.bodydouble, form(self.layout)
        column.prop(shot, "simulator")
        if has_tracker_choice(rig):
            column.prop(shot, "tracker")
        if shot.simulator == "isaacgym":
            paragraph(self.layout, context, _UNTRIED, "ERROR")
            column = form(self.layout)
        column.prop(shot, "gravity")
        column.prop(shot, "strength")
        column.row(heading="Mass").prop(shot, "use_auto_mass")
        if not shot.use_auto_mass:
            column.prop(shot, "mass", text="Kilograms")
        first, last = simulated_range(context.scene, rig)
        self.layout.label(text=f"Bake Physics: frames {first} to {last}", translate=False)
        self.layout.prop(shot, "use_range")
        if shot.use_range:
            draw_range(self.layout, shot)


class BODYDOUBLE_PT_assists(ShotPanel):
    bl_label = "Assist Ranges"
    bl_parent_id = "BODYDOUBLE_PT_physics"

    def draw(self, context: Context) -> None:
        if assist := draw_list(self.layout, context, "assist", "assists"):
            draw_range(self.layout, assist)


class BODYDOUBLE_PT_pushes(ShotPanel):
    bl_label = "Pushes"
    bl_parent_id = "BODYDOUBLE_PT_physics"

    def draw(self, context: Context) -> None:
        if push := draw_list(self.layout, context, "push", "pushes"):
            self.layout.prop(push, "empty", text="")
            row = self.layout.row(align=True)
            row.prop(push, "joint", text="")
            row.prop(push, "frame")
            column = self.layout.column(align=True)
            column.prop(push, "newtons")
            column.prop(push, "seconds")


CLASSES = (
    BODYDOUBLE_UL_props,
    BODYDOUBLE_UL_pushes,
    BODYDOUBLE_UL_assists,
    BODYDOUBLE_PT_props,
    BODYDOUBLE_PT_physics,
    BODYDOUBLE_PT_assists,
    BODYDOUBLE_PT_pushes,
)
