"""Redo one beat of a take. What comes before is its history, and what follows is its future."""

from dataclasses import replace
from typing import Any

from bpy.types import Object, Scene

from ...bridge.report import Report, TaskResult
from ...bridge.shot import Beat
from ...rigs.errors import InputError
from ..bake.request import Request
from ..bake.splice import SpliceWriter
from ..blender.curves import action_of
from ..properties.shot import engine_of
from ..properties.take import stored_report
from ..read.directions import read_task
from ..read.role import read_planned
from ..read.shot import read_settings, reading
from ..takes.names import name_from


def request_redo(scene: Scene, rig: Object) -> Request:
    """Read the highlighted beat. Raises `InputError`, and changes nothing in the scene."""
    settings, action, engine = rig.bodydouble, action_of(rig), engine_of(rig)
    if not engine.has_beats:
        raise InputError(f"{engine.label} has no beats. Turn on Own Range, and press Generate.")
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
        shot = read_settings(scene, rig, (first, last), snap=goes_on and settings.physics != "off")
        role = read_planned(scene, rig, shot, clip=True, goes_on=goes_on)
        beats = (Beat(beat.text, (first, last), read_task(scene, beat)),)
    listed = [Beat(b.text, (b.frame_start,) * 2) for b in settings.beats if b.text.strip()]
    role = replace(role, shot=replace(role.shot, beats=beats), name=name_from(rig, listed))
    return Request.solo(role, SpliceWriter(report))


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
