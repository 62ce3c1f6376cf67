"""The buttons for props, pushes and assist ranges."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context
from mathutils import Vector

from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from .group.members import acting
from .operators import Outcome, Placer, ShotEditor, add_arrow, edited_shot, remove_entry
from .physics_properties import is_solid
from .properties import character_of
from .props import ancestors, own_points
from .solids import guess_shape
from .staging import scene_fps
from .takes import moved_props, release

# By the time a failure shows, it is too late to prevent.
_ASSIST_LEAD_SECONDS = 1.0
_ARROW_METRES = 0.5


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
            shapes = [guess_shape(own_points(item)) for item in chosen]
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
        return remove_entry(context, "props", "active_prop")


class BODYDOUBLE_OT_reset_props(ShotEditor):
    """Give the props that this take moves the places and Actions that they had before any take"""

    bl_idname = "bodydouble.reset_props"
    bl_label = "Reset Props"

    def execute(self, context: Context) -> Outcome:
        for item in moved_props(character_of(context.scene)):
            release(item)
        return {"FINISHED"}


class BODYDOUBLE_OT_add_push(Placer):
    """Add a push on the current frame, with an arrow to turn the way that it should go"""

    bl_idname = "bodydouble.add_push"
    bl_label = "Add Push"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        shot, aim = edited_shot(context), Vector(standing.positions[0, smpl.SPINE3])
        length = _ARROW_METRES * smpl.size(standing.skeleton)
        empty = add_arrow(context, "Push", length, standing.headings[0])
        empty.location = aim - empty.rotation_euler.to_matrix() @ Vector((0, 0, 1.3 * length))
        push = shot.pushes.add()
        push.empty, push.frame = empty, context.scene.frame_current
        shot.active_push = len(shot.pushes) - 1
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_push(ShotEditor):
    """Remove the highlighted push, and the arrow that was added for it"""

    bl_idname = "bodydouble.remove_push"
    bl_label = "Remove Push"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(context, "pushes", "active_push")


class BODYDOUBLE_OT_add_assist(ShotEditor):
    """Add a range of frames on which Final physics may hold the body up with an outside force"""

    bl_idname = "bodydouble.add_assist"
    bl_label = "Add Assist Range"

    def execute(self, context: Context) -> Outcome:
        frame = context.scene.frame_current
        _add_range(context, frame, frame + round(scene_fps(context.scene)))
        return {"FINISHED"}


class BODYDOUBLE_OT_allow_assist(ShotEditor):
    """Let an outside force help the next take on these frames, and in the second before them"""

    bl_idname = "bodydouble.allow_assist"
    bl_label = "Allow Assist Here"

    first: IntProperty(name="First Frame", options={"HIDDEN"})
    last: IntProperty(name="Last Frame", options={"HIDDEN"})

    def execute(self, context: Context) -> Outcome:
        first, last = self.first - round(_ASSIST_LEAD_SECONDS * scene_fps(context.scene)), self.last
        ranges = edited_shot(context).assists
        for index in reversed(range(len(ranges))):
            start, end = ranges[index].frame_start, ranges[index].frame_end
            if start <= last + 1 and end >= first - 1:
                first, last = min(first, start), max(last, end)
                ranges.remove(index)
        _add_range(context, first, last)
        self.report({"INFO"}, f"Assist is allowed on frames {first} to {last} of the next take.")
        return {"FINISHED"}


def _add_range(context: Context, first: int, last: int) -> None:
    shot = edited_shot(context)
    entry = shot.assists.add()
    entry.frame_start, entry.frame_end = first, last
    shot.active_assist = len(shot.assists) - 1


class BODYDOUBLE_OT_remove_assist(ShotEditor):
    """Remove the highlighted range"""

    bl_idname = "bodydouble.remove_assist"
    bl_label = "Remove Assist Range"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(context, "assists", "active_assist")


CLASSES = (
    BODYDOUBLE_OT_add_prop,
    BODYDOUBLE_OT_remove_prop,
    BODYDOUBLE_OT_reset_props,
    BODYDOUBLE_OT_add_push,
    BODYDOUBLE_OT_remove_push,
    BODYDOUBLE_OT_add_assist,
    BODYDOUBLE_OT_allow_assist,
    BODYDOUBLE_OT_remove_assist,
)
