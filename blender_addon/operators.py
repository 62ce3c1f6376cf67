"""The panel's buttons."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any, Literal

import bpy
from bpy.props import EnumProperty
from bpy.types import Collection, Context, Object, Operator, Scene
from mathutils import Vector

from ..rigs import smpl
from ..rigs.errors import InputError
from . import session
from .binding import bind, show
from .character import add_character, select_only
from .properties import DATA_VERSION, JOINT_ITEMS, character_of, in_scene, joint_label
from .staging import facing, scene_fps

_Outcome = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]

_FIRST_BEAT_SECONDS, _NEXT_BEAT_SECONDS = 4, 3
_WALK_METRES, _REACH_METRES = 3.0, 0.4
# A custom property on the empties that Add Target made: only those are Remove Target's to delete.
_OWN_EMPTY = "bodydouble_target"


def _shot(context: Context) -> Any:
    """The character's shot, about to be edited."""
    shot = character_of(context.scene).bodydouble
    shot.version = max(shot.version, DATA_VERSION)
    return shot


def _add_beat(context: Context, text: str) -> None:
    shot = _shot(context)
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

    def execute(self, context: Context) -> _Outcome:
        rig = add_character(context)
        context.view_layer.update()
        binding = bind(rig)
        show(
            rig, binding, smpl.standing(binding.skeleton).moved((rig.location.x, rig.location.y, 0))
        )
        context.scene.bodydouble.character = rig
        _add_beat(context, "walk forward")
        return {"FINISHED"}


class _ShotEditor(_Undoable):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Add a character first")
        return character_of(context.scene) is not None


class BODYDOUBLE_OT_add_beat(_ShotEditor):
    """Add a beat after the last one: a range of frames, and what the character does in it"""

    bl_idname = "bodydouble.add_beat"
    bl_label = "Add Beat"

    def execute(self, context: Context) -> _Outcome:
        _add_beat(context, "")
        return {"FINISHED"}


class BODYDOUBLE_OT_remove_beat(_ShotEditor):
    """Remove the highlighted beat"""

    bl_idname = "bodydouble.remove_beat"
    bl_label = "Remove Beat"

    def execute(self, context: Context) -> _Outcome:
        shot = _shot(context)
        if not 0 <= shot.active_beat < len(shot.beats):
            return {"CANCELLED"}
        shot.beats.remove(shot.active_beat)
        shot.active_beat = max(0, shot.active_beat - 1)
        return {"FINISHED"}


class BODYDOUBLE_OT_add_target(_ShotEditor):
    """Add an empty that marks where a part of the body should be at the end of the last beat"""

    bl_idname = "bodydouble.add_target"
    bl_label = "Add Target"

    joint: EnumProperty(name="Joint", items=JOINT_ITEMS, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> _Outcome:
        scene, shot = context.scene, _shot(context)
        empty = bpy.data.objects.new(f"{joint_label(self.joint)} Target", None)
        empty[_OWN_EMPTY] = True
        empty.show_name = True
        _place(empty, character_of(scene), self.joint)
        context.collection.objects.link(empty)
        select_only(context, empty)

        target = shot.targets.add()
        target.empty, target.joint = empty, self.joint
        target.frame = max((beat.frame_end for beat in shot.beats), default=scene.frame_current)
        shot.active_target = len(shot.targets) - 1
        return {"FINISHED"}


def _place(empty: Object, rig: Object, joint: str) -> None:
    """Put a new target ahead of the character, or of the place that it is last sent to."""
    stops = [
        target
        for target in rig.bodydouble.targets
        if target.joint == "pelvis" and in_scene(target.empty, bpy.context.scene)
    ]
    origin = max(stops, key=lambda target: target.frame).empty if stops else rig
    size = rig.matrix_world.median_scale
    empty.rotation_euler.z = facing(origin)
    if joint == "pelvis":
        offset = Vector((0, -_WALK_METRES, 0))
    else:
        x, _, z = smpl.standing().positions[0, smpl.NAMES.index(joint)]
        offset = Vector((x, -_REACH_METRES, z + (0.3 if joint.endswith("wrist") else 0)))
    empty.empty_display_type = "SPHERE"
    empty.empty_display_size = (0.2 if joint == "pelvis" else 0.06) * size
    offset.rotate(empty.rotation_euler)
    ground = origin.matrix_world.to_translation()
    ground.z = rig.matrix_world.translation.z
    empty.location = ground + offset * size


class BODYDOUBLE_OT_remove_target(_ShotEditor):
    """Remove the highlighted target, and the empty that was added for it"""

    bl_idname = "bodydouble.remove_target"
    bl_label = "Remove Target"

    def execute(self, context: Context) -> _Outcome:
        shot = _shot(context)
        if not 0 <= shot.active_target < len(shot.targets):
            return {"CANCELLED"}
        empty = shot.targets[shot.active_target].empty
        shot.targets.remove(shot.active_target)
        shot.active_target = max(0, shot.active_target - 1)
        if empty and empty.get(_OWN_EMPTY) and not _is_used(empty):
            bpy.data.objects.remove(empty)
        return {"FINISHED"}


def _is_used(empty: Object) -> bool:
    """Whether another target, a child, a constraint or the like still refers to it."""
    users = bpy.data.user_map(subset=[empty])[empty]
    return any(not isinstance(user, Collection | Scene) for user in users)


class BODYDOUBLE_OT_generate(Operator):
    """Generate motion for the beats, and bake it to a new Action"""

    # No undo step here: the scene changes only when the take is baked.
    bl_idname = "bodydouble.generate"
    bl_label = "Generate"

    @classmethod
    def poll(cls, context: Context) -> bool:
        busy = session.state.job is not None
        cls.poll_message_set("A take is being generated" if busy else "Add a character first")
        return not busy and character_of(context.scene) is not None

    def execute(self, context: Context) -> _Outcome:
        try:
            session.start(context.scene, character_of(context.scene))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if context.screen and context.screen.is_animation_playing:
            # The old Action would overwrite the preview on every frame.
            bpy.ops.screen.animation_cancel(restore_frame=False)
        return {"FINISHED"}


class BODYDOUBLE_OT_cancel(Operator):
    """Stop generating, and leave the scene as it was"""

    bl_idname = "bodydouble.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("No take is being generated")
        return session.state.job is not None

    def execute(self, context: Context) -> _Outcome:
        session.cancel()
        return {"FINISHED"}


CLASSES = (
    BODYDOUBLE_OT_add_character,
    BODYDOUBLE_OT_add_beat,
    BODYDOUBLE_OT_remove_beat,
    BODYDOUBLE_OT_add_target,
    BODYDOUBLE_OT_remove_target,
    BODYDOUBLE_OT_generate,
    BODYDOUBLE_OT_cancel,
)
