"""The group's buttons and panel."""

from typing import Any

from bpy.types import Context, Object, Scene

from ...bridge._limits import MAX_CHARACTERS
from ..blender.scene import in_scene
from ..blender.text import paragraph
from ..properties.group import join, members
from ..properties.scene import character_of, is_character
from ..properties.shot import engine_of
from ..properties.take import reported_action, stored_report
from .buttons import Outcome, ShotEditor
from .report import summary_lines
from .widgets import Rows, ShotPanel


class BODYDOUBLE_OT_group_selected(ShotEditor):
    """Generate the selected characters in one simulation with this one. They avoid each other"""

    bl_idname = "bodydouble.group_selected"
    bl_label = "Group Selected"

    def execute(self, context: Context) -> Outcome:
        scene, present = context.scene, members(context.scene)
        chosen = [character_of(scene), *map(_armature_of, context.selected_objects)]
        new = [
            rig
            for rig in dict.fromkeys(chosen)
            if rig and rig not in present and is_character(scene.bodydouble, rig)
        ]
        count = len(present) + len(new)
        if not new or count < 2:
            self.report({"ERROR"}, "Select another armature, or its mesh, to add to the group.")
            return {"CANCELLED"}
        if count > MAX_CHARACTERS:
            self.report({"ERROR"}, f"That makes {count} characters. The limit is {MAX_CHARACTERS}.")
            return {"CANCELLED"}
        for rig in new:
            join(scene, rig)
        return {"FINISHED"}


def _armature_of(item: Object) -> Object | None:
    """A click on a character picks its mesh."""
    return item if item.type == "ARMATURE" else item.find_armature()


class BODYDOUBLE_OT_leave_group(ShotEditor):
    """Take this character out of the group. It keeps its goals and takes"""

    bl_idname = "bodydouble.leave_group"
    bl_label = "Remove from Group"

    def execute(self, context: Context) -> Outcome:
        return _remove(context.scene, character_of(context.scene))


class BODYDOUBLE_OT_remove_deleted(ShotEditor):
    """Take the characters that were deleted out of the group"""

    bl_idname = "bodydouble.remove_deleted"
    bl_label = "Remove Deleted"

    def execute(self, context: Context) -> Outcome:
        return _remove(context.scene, None)


def _remove(scene: Scene, rig: Object | None) -> Outcome:
    staying, group = [each for each in members(scene) if each != rig], scene.bodydouble.group
    partners = [entry.rig for entry in group if entry.is_partner]
    group.clear()
    for each in staying if len(staying) > 1 else ():
        entry = group.add()
        entry.rig, entry.is_partner = each, each in partners
    return {"FINISHED"}


class BODYDOUBLE_UL_group(Rows):
    @staticmethod
    def describe(entry: Any, scene: Scene) -> tuple[str, str, bool]:
        if not in_scene(entry.rig, scene):
            return "(deleted)", "", True
        if entry.is_partner:
            return entry.rig.name, "kept", False
        shot = entry.rig.bodydouble
        count, word = len(shot.targets) + len(shot.paths), "goal"
        if engine_of(entry.rig).has_beats and (shot.beats or not count):
            count, word = len(shot.beats), "beat"
        return entry.rig.name, f"{count or 'no'} {word}{'s' * (count != 1)}", False


class BODYDOUBLE_PT_group(ShotPanel):
    bl_label = "Group"

    @classmethod
    def poll(cls, context: Context) -> bool:
        scene = context.scene
        has_company = sum(is_character(scene.bodydouble, item) for item in scene.objects) > 1
        return super().poll(context) and (has_company or len(scene.bodydouble.group) > 0)

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.bodydouble
        rig, present = character_of(context.scene), members(context.scene)
        if not settings.group:
            layout.operator("bodydouble.group_selected", icon="COMMUNITY")
            return
        row = layout.row()
        row.template_list(
            "BODYDOUBLE_UL_group", "", settings, "group", settings, "active_member", rows=2
        )
        buttons = row.column(align=True)
        buttons.operator("bodydouble.group_selected", text="", icon="ADD")
        if rig in present:
            buttons.operator("bodydouble.leave_group", text="", icon="REMOVE")
        if any(entry.rig not in present for entry in settings.group):
            layout.operator("bodydouble.remove_deleted", icon="TRASH")
        if rig not in present:
            paragraph(layout, context, f'"{rig.name}" is not in it, and acts alone.', "INFO")
        else:
            layout.prop(next(entry for entry in settings.group if entry.rig == rig), "is_partner")
        for member in present:
            if report := stored_report(reported_action(member)):
                box = layout.box()
                box.label(text=member.name, translate=False)
                for line in summary_lines(report):
                    paragraph(box, context, line.text, line.icon, line.alert)
