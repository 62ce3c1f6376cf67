"""A take's problems in the panel, each with the buttons that would put it right."""

import re
from collections.abc import Sequence
from typing import Any

from bpy.types import Action, Context, Object, UILayout

from ...bridge.engines import TRAITS
from ...bridge.parts import is_layer
from ...bridge.report import Report, Span
from ..blender.scene import scene_fps
from ..blender.text import paragraph
from ..properties.parts import listed_parts
from ..properties.take import stored_report
from ..requests.key_edits import keyed_source
from .fixes import maker_of
from .report import by_weight, title
from .widgets import section

_SHOWN, _LISTED = 2, 12
_ASSIST_HELPS = ("fall", "strayed", "impossible")
_SEED_HELPS = ("fall", "unstable", "assist", "toppling", "penetration", "overloaded", "strayed")
# Only a miss's own advice tells whether time or luck was lacking, or something else is wrong.
_WANTS_TIME = re.compile(r"more (time|frames)")
_WANTS_SEED, _WANTS_SNAP = "another seed", "nap the take"
# A stretch that is short by nobody knows how much gets this share more, and these seconds at least.
_MORE, _LEAST_SECONDS = 0.25, 0.5


def draw_problems(layout: UILayout, context: Context, rig: Object, take: Action) -> None:
    """The weightiest, and folded away, those of the rest that are nearest the current frame."""
    spans = by_weight(stored_report(take).spans)
    for span in spans[:_SHOWN]:
        _draw_fixes(draw_span(layout, context, span), context, rig, take, span)
    rest = sorted(spans[_SHOWN:], key=lambda span: span.frames)
    if rest and (folded := section(layout, "problems", f"{len(rest)} More")):
        passed = sum(span.frames[0] < context.scene.frame_current for span in rest)
        start = max(0, min(passed - _LISTED // 2, len(rest) - _LISTED))
        for span in rest[start : start + _LISTED]:
            _draw_fixes(draw_span(folded, context, span), context, rig, take, span)
        if len(rest) > _LISTED:
            paragraph(folded, context, f"These are the {_LISTED} nearest the playhead.", "INFO")


def draw_span(layout: UILayout, context: Context, span: Span) -> UILayout:
    """Its frames as a button that goes there, and its text. Gives the place for its fixes."""
    column = layout.column()
    jump = column.operator("bodydouble.jump", text=title(span), icon="TIME", translate=False)
    jump.frame = span.frames[0]
    paragraph(column, context, span.text)
    return column.grid_flow(row_major=True, columns=2, align=True)


def draw_add_frames(row: UILayout, frames: Sequence[int], count: int, keyed: bool = False) -> None:
    text = f"Add {count} Frame" + "s" * (count > 1)
    button = row.operator("bodydouble.add_frames", text=text, translate=False)
    (button.first, button.last), button.count, button.keyed = frames, count, keyed


def _draw_fixes(row: UILayout, context: Context, rig: Object, take: Action, span: Span) -> None:
    shot, maker = rig.bodydouble, maker_of(take)
    if any(clip.action == take for clip in shot.clips):
        # It was not made from the shot that these buttons change.
        return
    if span.arc and keyed_source(take):
        row.operator("bodydouble.fix_jump").frame = span.frames[0]
    if span.lacks:
        draw_add_frames(row, span.frames, span.lacks, keyed=maker != "generate")
    elif maker == "generate" and _WANTS_TIME.search(span.text) and (start := _start(shot, span)):
        frames = start.frame_start, span.frames[1]
        least = _LEAST_SECONDS * scene_fps(context.scene)
        draw_add_frames(row, frames, round(max(_MORE * (frames[1] - frames[0]), least)))
    if maker == "inbetween" and _WANTS_SNAP in span.text and not shot.inbetween.snap:
        row.operator("bodydouble.snap_to_keys")
    if maker != "bake_physics" and (span.kind in _SEED_HELPS or _WANTS_SEED in span.text):
        row.operator("bodydouble.another_seed")
    if span.kind == "prompt" and shot.beats:
        row.popover("BODYDOUBLE_PT_actions", text="Known Actions")
    if _may_need_assist(stored_report(take), span, shot.assists):
        allow = row.operator("bodydouble.allow_assist")
        (allow.first, allow.last), allow.again = span.frames, True


def _start(shot: Any, span: Span) -> Any:
    """The beat in which the problem begins, if there is one."""
    leading = (beat for beat in shot.beats if not is_layer(listed_parts(beat.parts)))
    return next((b for b in leading if b.frame_start <= span.frames[0] <= b.frame_end), None)


def _may_need_assist(report: Report, span: Span, allowed: Any) -> bool:
    first, last = span.frames
    covered = any(each.frame_start < first and last <= each.frame_end for each in allowed)
    is_driven = report.engine in TRAITS and TRAITS[report.engine].needs_physics
    takes_help = report.physics in ("auto", "final") and not is_driven
    return takes_help and span.kind in _ASSIST_HELPS and not covered
