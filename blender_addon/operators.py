"""The buttons that edit the character, its beats and its targets."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

import math
from typing import Any, Literal

import bpy
from bpy.props import EnumProperty
from bpy.types import Collection, Context, Curve, Object, Operator, Scene
from mathutils import Vector

from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from .binding import bind, show, to_motion, world_matrices
from .character import add_character, select_only
from .directions import facing
from .guided.properties import highlighted_beat, is_guided
from .physics_properties import joint_label
from .properties import DATA_VERSION, JOINT_ITEMS, character_of, in_scene
from .staging import scene_fps

Outcome = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]

_FIRST_BEAT_SECONDS, _NEXT_BEAT_SECONDS = 4, 3
_WALK_METRES, _REACH_METRES = 3.0, 0.4
# A custom property on the empties that the add-on made: only those are its to delete.
OWN_EMPTY = "bodydouble_target"


def edited_shot(context: Context) -> Any:
    """The character's shot, about to be edited."""
    shot = character_of(context.scene).bodydouble
    shot.version = max(shot.version, DATA_VERSION)
    return shot


def add_empty(context: Context, name: str, curve: Curve | None = None) -> Object:
    """A named empty, or a curve's object, as the only selection."""
    empty = bpy.data.objects.new(name, curve)
    empty[OWN_EMPTY] = True
    empty.show_name = True
    context.collection.objects.link(empty)
    select_only(context, empty)
    return empty


def add_arrow(context: Context, name: str, length: float, heading: float) -> Object:
    """An empty whose Z axis lies level, along a heading in radians."""
    arrow = add_empty(context, name)
    arrow.empty_display_type, arrow.empty_display_size = "SINGLE_ARROW", length
    arrow.rotation_euler = (math.pi / 2, 0, heading)
    return arrow


def remove_entry(context: Context, plural: str, active: str) -> Outcome:
    """Remove a list's highlighted entry, and the empty that was added for it."""
    shot = edited_shot(context)
    entries, index = getattr(shot, plural), getattr(shot, active)
    if not 0 <= index < len(entries):
        return {"CANCELLED"}
    empty = getattr(entries[index], "empty", None)
    entries.remove(index)
    setattr(shot, active, max(0, index - 1))
    if empty and empty.get(OWN_EMPTY) and not _is_used(empty):
        bpy.data.objects.remove(empty)
    return {"FINISHED"}


def _add_beat(context: Context, text: str) -> None:
    shot = edited_shot(context)
    first = max((beat.frame_end + 1 for beat in shot.beats), default=context.scene.frame_start)
    seconds = _NEXT_BEAT_SECONDS if shot.beats else _FIRST_BEAT_SECONDS
    beat = shot.beats.add()
    beat.text, beat.frame_start = text, first
    beat.frame_end = first + round(seconds * scene_fps(context.scene)) - 1
    shot.active_beat = len(shot.beats) - 1


class _Undoable(Operator):
    # With REGISTER, Adjust Last Operation would stay on offer after a bake, and undo it.
    bl_options = {"UNDO"}  # noqa: RUF012


class BODYDOUBLE_OT_add_character(_Undoable):
    """Add an armature with a mannequin at the 3D cursor, and a first beat for it"""

    bl_idname = "bodydouble.add_character"
    bl_label = "Add Character"

    def execute(self, context: Context) -> Outcome:
        rig = add_character(context)
        context.view_layer.update()
        binding = bind(rig)
        show(
            rig, binding, smpl.standing(binding.skeleton).moved((rig.location.x, rig.location.y, 0))
        )
        context.scene.bodydouble.character = rig
        _add_beat(context, "walk forward")
        return {"FINISHED"}


class ShotEditor(_Undoable):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Add a character first")
        return character_of(context.scene) is not None


class Placer(ShotEditor):
    """A button that puts something by the character, which therefore has to be a humanoid."""

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        raise NotImplementedError

    def execute(self, context: Context) -> Outcome:
        try:
            found = standing_place(character_of(context.scene))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return self.place(context, *found)


class BODYDOUBLE_OT_add_beat(ShotEditor):
    """Add a beat after the last one: a range of frames, and what the character does in it"""

    bl_idname = "bodydouble.add_beat"
    bl_label = "Add Beat"

    def execute(self, context: Context) -> Outcome:
        _add_beat(context, "")
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_beat(ShotEditor):
    """Remove the highlighted beat"""

    bl_idname = "bodydouble.remove_beat"
    bl_label = "Remove Beat"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(context, "beats", "active_beat")


class BODYDOUBLE_OT_add_goal(Placer):
    """Add an empty for the highlighted beat to reach"""

    bl_idname = "bodydouble.add_goal"
    bl_label = "Add Goal"

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        shot = edited_shot(context)
        if not 0 <= shot.active_beat < len(shot.beats):
            return {"CANCELLED"}
        empty = shot.beats[shot.active_beat].empty = add_empty(context, "Goal")
        place_target(empty, "pelvis", standing, floor, shot.targets)
        return {"FINISHED"}


class BODYDOUBLE_OT_add_target(Placer):
    """Add an empty that marks where a part of the body should be on a frame"""

    bl_idname = "bodydouble.add_target"
    bl_label = "Add Target"

    joint: EnumProperty(name="Joint", items=JOINT_ITEMS, options={"SKIP_SAVE"})

    def place(self, context: Context, standing: Motion, floor: float) -> Outcome:
        scene, shot = context.scene, edited_shot(context)
        empty = add_empty(context, f"{joint_label(self.joint)} Target")
        place_target(empty, self.joint, standing, floor, shot.targets)

        frame = _target_frame(scene, shot, self.joint)
        target = shot.targets.add()
        target.empty, target.joint, target.frame = empty, self.joint, frame
        shot.active_target = len(shot.targets) - 1
        return {"FINISHED"}


def _target_frame(scene: Scene, shot: Any, joint: str) -> int:
    """With no beats to go by, a goal gets the time for a walk from the one before it."""
    if beat := highlighted_beat(shot):
        return beat.frame_end
    if not is_guided(shot.id_data):
        return scene.frame_current
    first = shot.guided.frame_start if shot.guided.use_range else scene.frame_start
    last = max([first - 1, *(each.frame for each in shot.targets if each.joint == "pelvis")])
    if joint != "pelvis" and last >= first:
        return last
    frame = last + round(_FIRST_BEAT_SECONDS * scene_fps(scene))
    is_cut_off = shot.guided.use_range and last < shot.guided.frame_end < frame
    return shot.guided.frame_end if is_cut_off else frame


def standing_place(rig: Object) -> tuple[Motion, float]:
    """The character standing where it is now and as it faces, and the floor's height."""
    bpy.context.view_layer.update()
    binding = bind(rig)
    now = to_motion(binding, world_matrices(rig, binding)[None], 30, 0)
    standing = smpl.standing(binding.skeleton)
    return standing.moved((*now.root[0, :2], binding.floor), now.headings[0]), binding.floor


def place_target(
    empty: Object, joint: str, standing: Motion, floor: float, targets: Any = ()
) -> None:
    """Put a new target ahead of the character, or of the place that it is last sent to."""
    stops = [
        target
        for target in targets
        if target.joint == "pelvis" and in_scene(target.empty, bpy.context.scene)
    ]
    ground, heading = Vector((*standing.root[0, :2], floor)), standing.headings[0]
    if stops:
        origin = max(stops, key=lambda target: target.frame).empty
        ground.xy, heading = origin.matrix_world.translation.xy, facing(origin)
    size = smpl.size(standing.skeleton)
    empty.rotation_euler.z = heading
    if joint == "pelvis":
        offset = Vector((0, -_WALK_METRES, 0))
    else:
        x, _, z = smpl.standing().positions[0, smpl.NAMES.index(joint)]
        offset = Vector((x, -_REACH_METRES, z + (0.3 if joint.endswith("wrist") else 0)))
    empty.empty_display_type = "SPHERE"
    empty.empty_display_size = (0.2 if joint == "pelvis" else 0.06) * size
    offset.rotate(empty.rotation_euler)
    empty.location = ground + offset * size


class BODYDOUBLE_OT_remove_target(ShotEditor):
    """Remove the highlighted target, and the empty that was added for it"""

    bl_idname = "bodydouble.remove_target"
    bl_label = "Remove Target"

    def execute(self, context: Context) -> Outcome:
        return remove_entry(context, "targets", "active_target")


def _is_used(empty: Object) -> bool:
    """Whether another target, a child, a constraint or the like still refers to it."""
    users = bpy.data.user_map(subset=[empty])[empty]
    return any(not isinstance(user, Collection | Scene) for user in users)


CLASSES = (
    BODYDOUBLE_OT_add_character,
    BODYDOUBLE_OT_add_beat,
    BODYDOUBLE_OT_remove_beat,
    BODYDOUBLE_OT_add_goal,
    BODYDOUBLE_OT_add_target,
    BODYDOUBLE_OT_remove_target,
)
