"""Live mode's buttons and panel."""

from bpy.props import EnumProperty
from bpy.types import Context, Object, Operator

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from .. import session
from ..bake.request import Reader
from ..blender.scene import in_scene
from ..blender.text import paragraph
from ..blender.units import put_at
from ..properties.markers import add_arrow, add_empty
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..requests.live import request_live
from ..requests.steering import LiveSteering
from .buttons import Outcome, Placer, Starter, edited_shot, place_target
from .widgets import ClosedPanel

# In degrees from the way that the body faces.
_WAYS = {"left": 90, "forward": 0, "back": 180, "right": -90}


def _is_live() -> bool:
    return session.state.job is not None and session.state.job.steering is not None


def _steering(context: Context) -> LiveSteering | None:
    """That of the character in the panel, if it is live."""
    job, rig = session.state.job, character_of(context.scene)
    for actor, preview in job.previewed.items() if _is_live() and rig else ():
        if preview.role.rig_uid == rig.session_uid:
            return job.live.steerings[actor]
    return None


class BODYDOUBLE_OT_go_live(Starter):
    """Let the character perform from the current frame on, while you steer it"""

    bl_idname = "bodydouble.go_live"
    bl_label = "Go Live"

    varies, is_live = False, True

    def reader(self, rig: Object) -> Reader:
        return request_live


class BODYDOUBLE_OT_keep_live(Operator):
    """Stop, and bake the performance so far to a new Action"""

    bl_idname = "bodydouble.keep_live"
    bl_label = "Stop and Keep"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("The character is not live")
        return _is_live()

    def execute(self, context: Context) -> Outcome:
        session.finish()
        return {"FINISHED"}


class BODYDOUBLE_OT_add_live_target(Placer):
    """Add an empty for the character to head for while it is live"""

    bl_idname = "bodydouble.add_live_target"
    bl_label = "Add Live Target"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        empty = edited_shot(context).live.empty = add_empty(context, "Live Target")
        place_target(empty, "pelvis", standing, floor)
        edited_shot(context).live.steer = "target"
        return {"FINISHED"}


class BODYDOUBLE_OT_add_live_arrow(Placer):
    """Add an arrow for the character to go along while it is live"""

    bl_idname = "bodydouble.add_live_arrow"
    bl_label = "Add Live Arrow"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        live, size = edited_shot(context).live, smpl.size(standing.skeleton)
        live.arrow = add_arrow(context, "Live Arrow", size, standing.headings[0])
        put_at(live.arrow, (*standing.root[0, :2], floor))
        live.steer = "velocity"
        return {"FINISHED"}


class BODYDOUBLE_OT_push_live(Operator):
    """Push the live character's chest this way, as it sees it"""

    bl_idname = "bodydouble.push_live"
    bl_label = "Push"

    way: EnumProperty(name="Way", items=[(way, way.title(), "") for way in _WAYS])

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("The character is not live, with physics")
        steering = _steering(context)
        return steering is not None and steering.shot.physics != "off"

    def execute(self, context: Context) -> Outcome:
        newtons = character_of(context.scene).bodydouble.live.newtons
        try:
            _steering(context).push(newtons, _WAYS[self.way])
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class BODYDOUBLE_PT_live(ClosedPanel):
    bl_label = "Live"

    def draw(self, context: Context) -> None:
        layout, rig = self.layout, character_of(context.scene)
        live = rig.bodydouble.live
        if engine_of(rig).has_beats:
            layout.prop(live, "text", text="", placeholder="What does the character do?")
        layout.row().prop(live, "steer", expand=True)
        marker, kind = ("arrow", "arrow") if live.steer == "velocity" else ("empty", "target")
        if in_scene(getattr(live, marker), context.scene):
            row = layout.row(align=True)
            row.prop(live, marker, text="")
            row.prop(live, "speed")
        else:
            layout.operator(f"bodydouble.add_live_{kind}", icon="ADD")
        if (steering := _steering(context)) and steering.shot.physics != "off":
            layout.prop(live, "newtons", text="Push, Newtons")
            row = layout.row(align=True)
            for way in _WAYS:
                row.operator("bodydouble.push_live", text=way.title()).way = way
        if _is_live():
            words = ", or change the text" if engine_of(rig).reads_text else ""
            paragraph(layout, context, f"Move the {kind} or an obstacle{words}.", "INFO")
            row = layout.row(align=True)
            row.operator("bodydouble.keep_live", icon="CHECKMARK")
            row.operator("bodydouble.cancel", text="Discard", icon="X")
        else:
            layout.operator("bodydouble.go_live", icon="REC")
