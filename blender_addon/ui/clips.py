"""The job of making cycles and sets of clips, and their export."""

from pathlib import Path
from typing import Any

from bpy.path import abspath
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object, Scene, UILayout

from ...rigs.errors import InputError
from .. import session
from ..bake.export import check_paths, export_clips
from ..bake.request import Reader
from ..blender.curves import action_of, frames_of
from ..blender.scene import scene_fps
from ..blender.text import paragraph
from ..properties.scene import character_of
from ..properties.take import stored_report
from ..read.shot import check_animatable
from ..requests.clips import add_clip, chosen_clips, clip_name, request_clips, request_cycle
from ..takes.names import short_name
from .buttons import Outcome, ShotEditor, Starter, WhenIdle, edited_shot, remove_entry
from .report import prompt_lines
from .widgets import Rows, draw_list, form, section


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
        name, action = clip_name(clip) or "(no prompt)", clip.action
        if action is None:
            return name, "not made", False
        report, (first, last) = stored_report(action), frames_of(action)
        is_faulty = bool(report and (report.fell or not all(e.action for e in report.understood)))
        speed = action.bodydouble.cycle_speed
        seconds = (last - first) / scene_fps(scene)
        return name, f"{speed:.2f} m/s" if speed else f"{seconds:.1f} s", is_faulty

    @staticmethod
    def add_buttons(row: UILayout, clip: Any) -> None:
        row.prop(clip, "is_exported", text="")


def draw_clips(layout: UILayout, context: Context, rig: Object) -> None:
    shot, column = rig.bodydouble, layout.column()
    # A click on a clip plays it, which would start a running job again.
    column.enabled = session.state.job is None
    if clip := draw_list(column, context, "clip", "clips", "source"):
        fields = form(column)
        fields.prop(clip, "name", placeholder=clip_name(clip))
        fields.prop(clip, "text", placeholder="walk")
        if clip.text.strip() or clip.action is None:
            row = column.row()
            row.prop(clip, "loop")
            if clip.loop:
                row.prop(clip, "speed")
        else:
            fields.prop(clip, "action")
        if clip.text.strip() and (report := stored_report(clip.action)):
            for line in prompt_lines(report):
                paragraph(column, context, line.text, line.icon)
    if folded := section(layout, "cycle", "A Cycle of What Is Playing"):
        row = folded.row(align=True)
        row.prop(shot, "cycle_speed")
        row.operator("bodydouble.make_cycle", icon="FILE_REFRESH")
    layout.prop(shot, "seed")
