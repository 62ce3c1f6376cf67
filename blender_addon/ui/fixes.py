"""The buttons that put a report's problem right, and make the take again."""

from itertools import product

import bpy
from bpy.props import BoolProperty, IntProperty
from bpy.types import Action, Context, Object, Operator, Scene

from ...bridge.ripple import Ripple
from ...rigs.errors import InputError
from .. import session
from ..blender.scene import scene_fps
from ..properties.group import acting
from ..properties.scene import character_of
from ..properties.take import reported_action, stored_report
from ..requests.jumps import fix_jump
from ..requests.key_edits import copied_keys, follow_keys, is_simulation, keyed_source
from ..takes.retiming import Retiming
from ..takes.ripple import Timing
from .buttons import Outcome, TakeEditor

_HIDDEN = {"HIDDEN", "SKIP_SAVE"}
# The seconds that a task keeps in hand, as another take of it may be slower.
_SPARE = 1.0


def maker_of(take: Action | None) -> str:
    """The button that made a take."""
    if take and is_simulation(take):
        return "bake_physics"
    return "inbetween" if keyed_source(take) else "generate"


def make_again(button: Operator, maker: str) -> None:
    try:
        getattr(bpy.ops.bodydouble, maker)()
    except RuntimeError as error:
        # The change is made, so this is still a step to undo.
        button.report({"WARNING"}, str(error).removeprefix("Error: ").strip())


class _Fix(TakeEditor):
    def change(self, scene: Scene, rig: Object, take: Action | None) -> str:
        """Say what was changed, or raise `InputError` and change nothing."""
        raise NotImplementedError

    def maker(self, take: Action | None) -> str:
        return maker_of(take)

    def execute(self, context: Context) -> Outcome:
        scene, rig = context.scene, character_of(context.scene)
        maker = self.maker(take := reported_action(rig))
        try:
            self.report({"INFO"}, self.change(scene, rig, take))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        make_again(self, maker)
        return {"FINISHED"}


class BODYDOUBLE_OT_another_seed(_Fix):
    """Make the take again with the next seed. This take is kept"""

    bl_idname = "bodydouble.another_seed"
    bl_label = "Another Seed"

    def change(self, scene: Scene, rig: Object, take: Action | None) -> str:
        shot = rig.bodydouble
        shot.seed = (shot.seed + shot.variations) % session.SEEDS
        return f"The seed is now {shot.seed}."


class BODYDOUBLE_OT_add_frames(_Fix):
    """Give this stretch more frames, move all that follows it, and make the take again.
    Your own keys are moved in a copy of their Action"""

    bl_idname = "bodydouble.add_frames"
    bl_label = "Add Frames"

    first: IntProperty(name="First Frame", options=_HIDDEN)
    last: IntProperty(name="Last Frame", options=_HIDDEN)
    count: IntProperty(name="Frames", min=1, default=1, options=_HIDDEN)
    keyed: BoolProperty(name="Between Keys", options=_HIDDEN)

    def maker(self, take: Action | None) -> str:
        return maker_of(take) if self.keyed else "generate"

    def change(self, scene: Scene, rig: Object, take: Action | None) -> str:
        if self.last < self.first:
            raise InputError(f"Frames {self.first} to {self.last} are no range.")
        if not self.keyed:
            for each in acting(scene, rig):
                Timing(each.bodydouble).ripple(
                    Ripple(self.first, self.last, self.last + self.count)
                )
        elif take and keyed_source(take):
            retiming = Retiming(self.first + 1, self.last, self.count)
            with copied_keys(rig, take):
                retiming.move_keys(rig)
            follow_keys(rig, take, retiming)
        else:
            raise InputError("This take was not made from keys.")
        return f"Frames {self.first} to {self.last} now end on frame {self.last + self.count}."


def closing_ripples(scene: Scene, rig: Object, take: Action | None) -> list[Ripple]:
    """What shortens each beat whose task was done well before its end, the latest first."""
    report, fps, ripples = stored_report(take), scene_fps(scene), []
    tasks = list(report.tasks if report else ())
    beats = sorted(rig.bodydouble.beats, key=lambda beat: beat.frame_start)
    for beat in (each for each in beats if each.frame_end < beats[-1].frame_start):
        if task := next((t for t in tasks if (t.text, t.kind) == (beat.text, beat.task)), None):
            tasks.remove(task)
            end = beat.frame_start + task.frames[1] - task.frames[0] + round(_SPARE * fps)
            if task.done and beat.frame_end - end > _SPARE * fps:
                ripples.append(Ripple(beat.frame_start, beat.frame_end, end))
    return ripples[::-1]


class BODYDOUBLE_OT_close_up(_Fix):
    """Shorten each task's beat to what it took and a second more, move all that follows it,
    and make the take again"""

    bl_idname = "bodydouble.close_up"
    bl_label = "Close Up Beats"

    def change(self, scene: Scene, rig: Object, take: Action | None) -> str:
        if not (ripples := closing_ripples(scene, rig, take)):
            raise InputError("No task of this take left time unused.")
        before = max(beat.frame_end for beat in rig.bodydouble.beats)
        for ripple, each in product(ripples, acting(scene, rig)):
            Timing(each.bodydouble).ripple(ripple)
        last = max(beat.frame_end for beat in rig.bodydouble.beats)
        if scene.frame_end == before:
            scene.frame_end = last
        return f"The beats now end on frame {last}."


class BODYDOUBLE_OT_snap_to_keys(_Fix):
    """Turn on Snap to Keys, and make the in-betweens again. They are then no longer physical"""

    bl_idname = "bodydouble.snap_to_keys"
    bl_label = "Snap to Keys"

    def change(self, scene: Scene, rig: Object, take: Action | None) -> str:
        rig.bodydouble.inbetween.snap = True
        return "Snap to Keys is on."


class BODYDOUBLE_OT_fix_jump(_Fix):
    """Raise or retime this jump to suit gravity, in a copy of your Action, and simulate again"""

    bl_idname = "bodydouble.fix_jump"
    bl_label = "Fix This Jump"

    frame: IntProperty(name="Take-off Frame", options={"HIDDEN"})

    def change(self, scene: Scene, rig: Object, take: Action | None) -> str:
        report = stored_report(take)
        spans = [s for s in (report.spans if report else ()) if s.arc and s.frames[0] == self.frame]
        if not (take and spans and keyed_source(take)):
            raise InputError(f"The report has no keyed jump that starts on frame {self.frame}.")
        return fix_jump(scene, rig, take, spans[0])
