"""Redo one beat of a take. What comes before is its history, and what follows is its future."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from bpy.types import Object, Scene

from ...bridge.parts import REGIONS, is_layer, regions
from ...bridge.report import Report, TaskResult
from ...bridge.shot import Beat
from ...rigs.errors import InputError
from ..bake.request import Request
from ..bake.splice import SpliceWriter
from ..blender.curves import action_of, frames_of
from ..blender.scene import scene_fps
from ..properties.parts import listed_parts
from ..properties.shot import engine_of
from ..properties.take import stored_report
from ..read.directions import listed_beats, read_beat, read_task
from ..read.role import read_planned
from ..read.shot import read_settings, reading
from ..rigging.binding import bind
from ..takes.names import name_from
from ..takes.playing import scratch
from ..takes.retiming import Retiming, as_taken
from ..takes.settings import remember, remembered
from .group import among_others
from .unlocked import request_around

# How long after its last frame a layer has faded out.
_FADE_SECONDS = 0.8


def request_redo(scene: Scene, rig: Object, index: int) -> Request:
    """Read one of the listed beats. Raises `InputError`, and changes nothing in the scene."""
    settings, action, engine = rig.bodydouble, action_of(rig), engine_of(rig)
    if not engine.has_beats:
        raise InputError(f"{engine.label} has no beats. Turn on Own Range, and press Generate.")
    if not 0 <= index < len(settings.beats):
        raise InputError("Highlight the beat to redo.")
    if action is None:
        raise InputError("There is no take to redo a beat of. Press Generate first.")
    beat, report = settings.beats[index], stored_report(action)
    first, last = read_beat(beat).frames
    made_from, listed = remembered(action) or remember(rig), remember(rig)["settings"]["beats"]
    taken = [a or b for a, b in zip(as_taken(rig, made_from, "beats"), listed, strict=True)]
    start, end = (taken[index][name] for name in ("frame_start", "frame_end"))
    if (own := read_beat(beat)).is_layer:
        # The layer may have been moved, and nothing of it is to stay where it was.
        stop = max(last, end) + round(_FADE_SECONDS * scene_fps(scene))
        frames = min(first, start), max(min(stop, int(frames_of(action)[1])), last)
        locked = [part for part in REGIONS if part not in {"spine", *regions(own.parts)}]
        return request_around(scene, rig, locked, frames)
    leading = [other for other in taken if not is_layer(listed_parts(other.get("parts", ())))]
    has_next = any(other["frame_start"] > end for other in leading)
    is_followed = has_next and frames_of(action)[1] > end
    by = last - end if is_followed and last >= start else 0
    retiming = Retiming(start, end, by).with_moves(rig, made_from) if by else None

    # A task that was done early gave the rest of its frames to the next beat.
    earlier = [
        b for b in settings.beats if b.frame_end < first and not is_layer(listed_parts(b.parts))
    ]
    before = max(earlier, key=lambda other: other.frame_end, default=None)
    if before and before.frame_end + 1 == first and (done := _result(rig, report, before)):
        first = done.frames[1] + 1
    if done := _result(rig, report, beat):
        first = min(first, done.frames[0])
        if has_next and done.frames[1] + by >= first:
            last = done.frames[1] + by
            retiming = retiming and replace(retiming, first=first, last=done.frames[1])

    with reading(scene, rig), _retimed(rig, retiming):
        shot = read_settings(scene, rig, (first, last))
        role = read_planned(scene, rig, shot, clip=True, is_followed=is_followed)
        layers = (each for each in listed_beats(rig, (first, last)) if each.is_layer)
        task = read_task(scene, beat, bind(rig).floor)
        beats = (replace(own, frames=(first, last), task=task), *layers)
    for other in taken:
        if other["frame_start"] > end:
            other.update(frame_start=other["frame_start"] + by, frame_end=other["frame_end"] + by)
    taken[index] = listed[index]
    named = [Beat(b.text, (b.frame_start,) * 2) for b in settings.beats if b.text.strip()]
    role = replace(
        role,
        shot=replace(role.shot, beats=beats),
        name=name_from(rig, named),
        settings={**role.settings, "taken": {"beats": taken}},
        retiming=retiming,
    )
    amends = retiming.report(report) if retiming and report else report
    writer = SpliceWriter(amends, keeps_rest=is_followed)
    return among_others(scene, Request.solo(role, writer), [rig])


@contextmanager
def _retimed(rig: Object, retiming: Retiming | None) -> Iterator[None]:
    """The panel and the keys as they will be."""
    with ExitStack() as undo:
        if retiming:
            undo.enter_context(scratch(rig))
            retiming.move_keys(rig)
            retiming.move_panel(rig)
            undo.callback(retiming.move_panel, rig, back=True)
        yield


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
