"""The kinds of button that the panels share."""

import textwrap
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import bpy
from bpy.types import Context, Event, Object, Operator
from mathutils import Vector

from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from .. import prompting, session
from ..bake.request import Reader
from ..blender.overrides import try_remove
from ..blender.scene import in_scene
from ..blender.units import metres_per_unit, place_of, put_at
from ..properties.markers import release_empty
from ..properties.scene import character_of
from ..properties.take import DATA_VERSION
from ..read.targets import facing
from ..rigging.binding import bind, to_motion, world_matrices

Outcome = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]

_WALK_METRES, _REACH_METRES = 3.0, 0.4
_DIALOG_PIXELS, _DIALOG_CHARACTERS = 420, 68
_FROM_THE_LIBRARY = "This is saved in the linked file. Change it here, or remove it in that file."


def edited_shot(context: Context) -> Any:
    """The character's shot, about to be edited."""
    shot = character_of(context.scene).bodydouble
    shot.version = max(shot.version, DATA_VERSION)
    return shot


def remove_entry(button: Operator, context: Context, plural: str, active: str) -> Outcome:
    """Remove a list's highlighted entry, and its empty unless that has been put to use."""
    shot = edited_shot(context)
    entries, index = getattr(shot, plural), getattr(shot, active)
    if not 0 <= index < len(entries):
        return {"CANCELLED"}
    empty = getattr(entries[index], "empty", None) or getattr(entries[index], "object", None)
    if not try_remove(entries, index):
        button.report({"ERROR"}, _FROM_THE_LIBRARY)
        return {"CANCELLED"}
    setattr(shot, active, max(0, index - 1))
    release_empty(empty)
    return {"FINISHED"}


class Undoable(Operator):
    # With REGISTER, Adjust Last Operation would stay on offer after a bake, and undo it.
    bl_options = {"UNDO"}  # noqa: RUF012


class ShotEditor(Undoable):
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


def standing_place(rig: Object) -> tuple[Motion, float]:
    """The character standing where it is now and as it faces, and the floor's height."""
    bpy.context.view_layer.update()
    binding = bind(rig)
    now = to_motion(binding, world_matrices(rig, binding)[None], 30, 0)
    standing = smpl.standing(binding.skeleton)
    return standing.moved((*now.root[0, :2], binding.floor), now.headings[0]), binding.floor


class WhenIdle(Operator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        busy = session.state.job is not None
        cls.poll_message_set("A take is being generated" if busy else "Add a character first")
        return not busy and character_of(context.scene) is not None


class Starter(WhenIdle):
    """A button that starts a job. It has no undo step: the scene changes only with the bake."""

    varies, is_live = True, False

    def reader(self, rig: Object) -> Reader:
        """It outlives the press, so it must not refer to the button."""
        raise NotImplementedError

    def invoke(self, context: Context, _event: Event) -> Outcome:
        return self._press(context, ask=True)

    def execute(self, context: Context) -> Outcome:
        return self._press(context, ask=False)

    def draw(self, context: Context) -> None:
        for text in session.late(context.scene, character_of(context.scene)):
            column = self.layout.column(align=True)
            for line in textwrap.wrap(text, _DIALOG_CHARACTERS):
                column.label(text=line, translate=False)

    def _press(self, context: Context, ask: bool) -> Outcome:
        scene, rig = context.scene, character_of(context.scene)
        if prompting.state.lines:
            # The beats are about to change, so the press waits for them.
            button = getattr(bpy.ops.bodydouble, self.bl_rna.identifier.partition("_OT_")[2])
            prompting.state.then = partial(_press_again, button, self.as_keywords())
            return {"FINISHED"}
        try:
            request = session.prepare(scene, rig, read := self.reader(rig))
            late = session.late(scene, rig)
            if late and ask:
                return context.window_manager.invoke_props_dialog(
                    self, width=_DIALOG_PIXELS, title="Not Enough Time", confirm_text="Try Anyway"
                )
            for text in late:
                self.report({"WARNING"}, text)
            count = rig.bodydouble.variations if self.varies else 1
            session.run(scene, request, read, count, self.is_live)
        except InputError as error:
            self.report({"ERROR" if session.state.notice.is_error else "INFO"}, str(error))
            return {"CANCELLED"}
        if context.screen and context.screen.is_animation_playing:
            # The old Action would overwrite the preview on every frame.
            bpy.ops.screen.animation_cancel(restore_frame=False)
        return {"FINISHED"}


def _press_again(button: Any, options: dict[str, Any]) -> None:
    # A button that refuses has left its reason for the panel to show.
    with suppress(RuntimeError):
        button(**options)


class TakeEditor(WhenIdle):
    bl_options = {"UNDO"}  # noqa: RUF012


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
        ground.xy, heading = place_of(origin)[:2].tolist(), facing(origin)
    size = smpl.size(standing.skeleton)
    empty.rotation_euler.z = heading
    if joint == "pelvis":
        offset = Vector((0, -_WALK_METRES, 0))
    else:
        x, _, z = smpl.standing().positions[0, smpl.NAMES.index(joint)]
        offset = Vector((x, -_REACH_METRES, z + (0.3 if joint.endswith("wrist") else 0)))
    empty.empty_display_type = "SPHERE"
    empty.empty_display_size = (0.2 if joint == "pelvis" else 0.06) * size / metres_per_unit()
    offset.rotate(empty.rotation_euler)
    put_at(empty, ground + offset * size)
