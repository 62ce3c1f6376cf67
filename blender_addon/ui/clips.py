"""The sidebar's panel for cycles and sets of clips, and their export."""

from pathlib import Path
from typing import Any

from bpy.path import abspath
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object, Scene, UILayout

from ...rigs.errors import InputError
from ..bake.export import check_paths, export_clips
from ..bake.request import Reader
from ..blender.curves import action_of
from ..properties.scene import character_of
from ..read.shot import check_animatable
from ..requests.clips import add_clip, chosen_clips, clip_name, request_clips, request_cycle
from ..takes.names import short_name
from .buttons import Outcome, ShotEditor, Starter, WhenIdle, edited_shot, remove_entry
from .widgets import ClosedPanel, Rows, draw_list, form


class BODYDOUBLE_OT_make_cycle(Starter):
    """Make one seamless period of what the character plays, and list it as a clip"""

    bl_idname = "bodydouble.make_cycle"
    bl_label = "Make Cycle"
    varies = False

    def reader(self, rig: Object) -> Reader:
        return request_cycle


class BODYDOUBLE_OT_make_clips(Starter):
    """Make every clip whose prompt is new or has changed. Earlier Actions are kept"""

    bl_idname = "bodydouble.make_clips"
    bl_label = "Make Clips"
    varies = False

    def reader(self, rig: Object) -> Reader:
        return request_clips


class BODYDOUBLE_OT_add_clip(ShotEditor):
    """Add a clip to the list"""

    bl_idname = "bodydouble.add_clip"
    bl_label = "Add Clip"

    source: EnumProperty(
        name="From",
        items=[
            ("prompt", "A Prompt", "A clip for Make Clips to make"),
            ("action", "What Is Playing", "The take or Action that the character plays, as it is"),
        ],
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Context) -> Outcome:
        rig = edited_shot(context).id_data
        if self.source == "prompt":
            add_clip(rig)
        elif action := action_of(rig):
            add_clip(rig, short_name(action)).action = action
        else:
            self.report({"ERROR"}, "The character plays no Action.")
            return {"CANCELLED"}
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_clip(ShotEditor):
    """Take the highlighted clip off the list. Its Action is kept"""

    bl_idname = "bodydouble.remove_clip"
    bl_label = "Remove Clip"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(self, context, "clips", "active_clip")


class BODYDOUBLE_OT_export_clips(WhenIdle):
    """Write the character and its ticked clips, with the props that they move, for a game engine"""

    bl_idname = "bodydouble.export_clips"
    bl_label = "Export Clips"

    filepath: StringProperty(subtype="FILE_PATH")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    filter_glob: StringProperty(default="*.glb;*.fbx", options={"HIDDEN"})
    both: BoolProperty(
        name="glTF and FBX",
        description="Write a .glb and an .fbx of this name. Otherwise its ending chooses",
    )
    in_place: BoolProperty(
        name="In Place", description="Leave out the travel, for a game that moves the character"
    )

    def invoke(self, context: Context, _event: Event) -> Outcome:
        rig = character_of(context.scene)
        try:
            chosen_clips(rig)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.filepath = self.filepath or f"{rig.name}.glb"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> Outcome:
        rig, path = character_of(context.scene), Path(abspath(self.filepath))
        try:
            check_paths([path])
            paths = [path.with_suffix(".glb"), path.with_suffix(".fbx")] if self.both else [path]
            check_animatable(rig)
            export_clips(context.scene, rig, clips := chosen_clips(rig), paths, self.in_place)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Wrote {', '.join(clips)} to {' and '.join(map(str, paths))}.")
        return {"FINISHED"}


class BODYDOUBLE_UL_clips(Rows):
    @staticmethod
    def describe(clip: Any, scene: Scene) -> tuple[str, str, bool]:
        frames = (
            f"{round(clip.action.frame_range.y - clip.action.frame_range.x)}" if clip.action else ""
        )
        return clip_name(clip) or "(no prompt)", frames or "not made", False

    @staticmethod
    def add_buttons(row: UILayout, clip: Any) -> None:
        row.prop(clip, "is_exported", text="")


class BODYDOUBLE_PT_clips(ClosedPanel):
    bl_label = "Game Clips"

    def draw(self, context: Context) -> None:
        layout, shot = self.layout, character_of(context.scene).bodydouble
        row = layout.row(align=True)
        row.operator("bodydouble.make_cycle", icon="FILE_REFRESH")
        row.prop(shot, "cycle_speed")
        if clip := draw_list(layout, context, "clip", "clips", "source"):
            column = form(layout)
            column.prop(clip, "name", placeholder=clip_name(clip))
            column.prop(clip, "text", placeholder="walk")
            if clip.text.strip():
                column.prop(clip, "loop")
                if clip.loop:
                    column.prop(clip, "speed")
            column.prop(clip, "action")
        row = layout.row(align=True)
        row.operator("bodydouble.make_clips", icon="PLAY")
        row.operator("bodydouble.export_clips", icon="EXPORT")
