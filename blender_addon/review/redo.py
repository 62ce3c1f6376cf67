"""Redo one beat of a take. What comes before is its history, and what follows is its future."""

from dataclasses import replace
from typing import Any

from bpy.types import Object, Scene

from ...bridge.report import Report, TaskResult
from ...bridge.shot import Beat
from ...rigs.errors import InputError
from ..directions import read_task
from ..properties import action_of, stored_report
from ..staging import Staging, outline, reading, stage_plan


def stage_beat(scene: Scene, rig: Object) -> Staging:
    """Read the highlighted beat. Raises `InputError`, and changes nothing in the scene."""
    settings, action = rig.bodydouble, action_of(rig)
    if not 0 <= settings.active_beat < len(settings.beats):
        raise InputError("Highlight the beat to redo.")
    if action is None:
        raise InputError("There is no take to redo a beat of. Press Generate first.")
    beat, report = settings.beats[settings.active_beat], stored_report(action)
    first, last = Beat(beat.text, (beat.frame_start, beat.frame_end)).frames
    earlier = [other for other in settings.beats if other.frame_end < first]
    is_followed = any(other.frame_start > last for other in settings.beats)
    # A task that was done early gave the rest of its frames to the next beat.
    before = max(earlier, key=lambda other: other.frame_end, default=None)
    if before and before.frame_end + 1 == first and (done := _result(rig, report, before)):
        first = done.frames[1] + 1
    if done := _result(rig, report, beat):
        first, last = min(first, done.frames[0]), done.frames[1] if is_followed else last
    goes_on = is_followed and action.frame_range[1] > last
    with reading(scene, rig):
        shot = outline(scene, rig, (first, last), snap=goes_on and settings.physics != "off")
        staging = stage_plan(scene, rig, shot, clip=True, goes_on=goes_on)
        beats = (Beat(beat.text, (first, last), read_task(scene, beat)),)
    return replace(staging, shot=replace(staging.shot, beats=beats), amends=report)


def _result(rig: Object, report: Report | None, beat: Any) -> TaskResult | None:
    """How the beat's task went, if the report is of the tasks as they are listed now."""
    tasked = [each for each in rig.bodydouble.beats if each.task != "none"]
    tasked.sort(key=lambda each: each.frame_start)
    results = sorted(report.tasks if report else (), key=lambda task: task.frames)
    if beat not in tasked or tasked.index(beat) >= len(results):
        return None
    result = results[tasked.index(beat)]
    fits = result.kind == beat.task and result.frames[1] <= beat.frame_end
    return result if fits and result.done else None
