"""The lanes of beats at the foot of the Timeline: their drawing, and dragging in them."""

import math
from dataclasses import dataclass
from typing import Any, cast

import blf
import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ...bridge.ripple import Ripple
from .. import prompting
from ..properties.directions import is_marked
from ..properties.parts import listed_parts
from ..properties.scene import character_of
from ..properties.shot import engine_of
from ..takes.ripple import Timing
from .buttons import Outcome, edited_shot
from .fields import suggest
from .lane import Frames, Parts, carried, dragged, drawn, grip_at, lanes_of
from .overlay import fill
from .targets import recheck_timing

# In pixels at an interface scale of 1. The lane lies over the scroll bar and any markers.
_BOTTOM, _MARKERS, _HEIGHT, _EDGE, _FONT = 12, 42, 20, 7, 11
# A Timeline with less than this above the lane, for its keys and its numbers, gets a thin one.
_ABOVE, _THIN = 42, 7
_LANE, _BEAT, _ACTIVE = (0, 0, 0, 0.25), (0.2, 0.33, 0.5, 0.95), (0.3, 0.5, 0.8, 1)
_FAULTY, _GRIP, _TARGET = (0.65, 0.2, 0.17, 0.95), (1, 1, 1, 0.35), (1, 0.55, 0.15, 1)
_LAYER = (0.2, 0.42, 0.36, 0.95)
_keymaps: list[Any] = []


@dataclass(frozen=True)
class _Lane:
    """Attributes:
    beats: Their indices in the shot.
    bottom: In the region, as is ``top``.
    """

    parts: Parts
    beats: list[int]
    bottom: float
    top: float
    is_thin: bool

    def ranges(self, shot: Any) -> list[Frames]:
        return [(shot.beats[i].frame_start, shot.beats[i].frame_end) for i in self.beats]


def _lanes(context: Context) -> list[_Lane]:
    """From the bottom up. There are none if this editor does not show them."""
    scene, space, scale = context.scene, context.space_data, context.preferences.system.ui_scale
    if getattr(space, "mode", "") != "TIMELINE" or not scene.bodydouble.show_beats:
        return []
    if (rig := character_of(scene)) is None or not engine_of(rig).has_beats:
        return []
    lanes = []
    bottom = _MARKERS if scene.timeline_markers and space.show_markers else _BOTTOM
    for parts, beats in lanes_of([listed_parts(b.parts) for b in rig.bodydouble.beats]).items():
        is_thin = context.region.height < (bottom + _HEIGHT + _ABOVE) * scale
        top = bottom + (_THIN if is_thin else _HEIGHT)
        lanes.append(_Lane(parts, beats, bottom * scale, top * scale, is_thin))
        bottom = top + 1
    return lanes


def draw_lane() -> None:
    context = bpy.context
    for lane in _lanes(context):
        _draw(context, lane)


def _draw(context: Context, lane: _Lane) -> None:
    bottom, top, scale = lane.bottom, lane.top, context.preferences.system.ui_scale
    shot, width = character_of(context.scene).bodydouble, context.region.width
    view: Any = context.region.view2d

    def across(frame: float) -> float:
        return view.view_to_region(frame, 0, clip=False)[0]

    if not lane.is_thin:
        fill(0, width, bottom, top, _LANE)
    blf.size(0, _FONT * scale)
    own = _LAYER if lane.parts else _BEAT
    for index in lane.beats:
        beat = shot.beats[index]
        left, right = across(beat.frame_start - 0.5), across(beat.frame_end + 0.5) - 1
        if right < 0 or left > width:
            continue
        text = beat.text.strip()
        colour = _ACTIVE if index == shot.active_beat else own
        fill(left, right, bottom, top, _FAULTY if is_marked(beat) or not text else colour)
        for edge in (left, right - 2 * scale):
            fill(edge, edge + 2 * scale, bottom, top, _GRIP)
        if lane.is_thin:
            continue
        start = max(left, 0) + _EDGE * scale
        blf.enable(0, blf.CLIPPING)
        blf.clipping(0, start - 1, 0, right - _EDGE * scale, 2 * top)
        blf.position(0, start, bottom + 6 * scale, 0)
        blf.color(0, 1, 1, 1, 1)
        blf.draw(0, text or "Double-click to say what happens")
        blf.disable(0, blf.CLIPPING)
    for target in () if lane.parts else shot.targets:
        first = target.frame_start if target.is_moving else target.frame
        left, right = across(first) - 2 * scale, across(target.frame) + 2 * scale
        fill(left, right, top - 4 * scale, top + scale, _TARGET)


def _pointed_frame(context: Context, event: Event, further: float = 0) -> float:
    view: Any = context.region.view2d
    return view.region_to_view(event.mouse_region_x + further, 0)[0]


class _InLane(Operator):
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(_lanes(context))

    def hit(self, context: Context, event: Event) -> _Lane | None:
        return next((x for x in _lanes(context) if x.bottom <= event.mouse_region_y <= x.top), None)


class BODYDOUBLE_OT_drag_beat(_InLane):
    """Move a beat, trim it by its ends, or draw a new one in an empty part of the lane"""

    bl_idname = "bodydouble.drag_beat"
    bl_label = "Drag Beat"

    def invoke(self, context: Context, event: Event) -> Outcome:
        if (lane := self.hit(context, event)) is None:
            return {"PASS_THROUGH"}
        shot, self.lane = edited_shot(context), lane
        self.origin, self.before = _pointed_frame(context, event), lane.ranges(shot)
        edge = _pointed_frame(context, event, _EDGE * context.preferences.system.ui_scale)
        self.grip = grip_at(self.before, self.origin, edge - self.origin)
        if self.grip is None and lane.is_thin:
            return {"PASS_THROUGH"}
        self.active, self.timing = shot.active_beat, Timing(shot)
        if self.grip:
            shot.active_beat = lane.beats[self.grip.index]
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        shot = edited_shot(context)
        if event.type == "MOUSEMOVE":
            self._drag(context, round(_pointed_frame(context, event) - self.origin))
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self._drag(context, 0)
            shot.active_beat = self.active
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            if self.lane.ranges(shot) == self.before:
                # Only a release that is passed on can become half of a double click.
                return {"CANCELLED", "PASS_THROUGH"}
            recheck_timing(context.scene, character_of(context.scene))
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _drag(self, context: Context, shift: int) -> None:
        if self.grip is None:
            first, last = drawn(self.before, math.floor(self.origin + 0.5), shift)
            self._show(context, self.before + [(first, last)] * (last > first))
        elif self.grip.part == "end" and not self.lane.parts:
            first, last = self.before[self.grip.index]
            self.timing.ripple(Ripple(first, last, max(last + shift, first)))
        else:
            self._show(context, dragged(self.before, self.grip, shift))
        for area in context.screen.areas:
            area.tag_redraw()

    def _show(self, context: Context, ranges: list[Frames]) -> None:
        shot, own = edited_shot(context), self.lane.beats
        if len(own) < len(ranges):
            own.append(len(shot.beats))
            shot.beats.add().parts = set(self.lane.parts or ["whole_body"])
            shot.active_beat = own[-1]
        elif len(own) > len(ranges):
            shot.beats.remove(own.pop())
            shot.active_beat = self.active
        for index, frames in zip(own, ranges, strict=True):
            shot.beats[index].frame_start, shot.beats[index].frame_end = frames
        if not self.lane.parts:
            self.timing.carry(lambda frame: carried(frame, self.before, ranges))


class BODYDOUBLE_OT_name_beat(_InLane):
    """Say what happens in the beat under the pointer"""

    bl_idname = "bodydouble.name_beat"
    bl_label = "What Happens?"

    text: StringProperty(
        name="", options={"SKIP_SAVE"}, search=suggest, search_options={"SUGGESTION"}
    )

    def invoke(self, context: Context, event: Event) -> Outcome:
        shot = character_of(context.scene).bodydouble
        lane, frame = self.hit(context, event), _pointed_frame(context, event)
        if lane is None or (grip := grip_at(lane.ranges(shot), frame, 0)) is None:
            return {"PASS_THROUGH"}
        shot.active_beat = lane.beats[grip.index]
        self.text = shot.beats[shot.active_beat].text
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        # Blender does not put the cursor in a field that has suggestions unless it is told to.
        self.layout.activate_init = True
        self.layout.prop(self, "text")

    def execute(self, context: Context) -> Outcome:
        shot = edited_shot(context)
        prompting.enter(shot.id_data, shot.beats[shot.active_beat], self.text)
        for area in context.screen.areas:
            area.tag_redraw()
        return {"FINISHED"}


def add_keymap() -> None:
    """Clicks outside the lane are passed on, so the Timeline works as ever."""
    if config := bpy.context.window_manager.keyconfigs.addon:
        # The markers see a click at the foot of the Timeline first, even if there are none.
        for home, space in (("Markers", "EMPTY"), ("Dopesheet", "DOPESHEET_EDITOR")):
            keymap: Any = config.keymaps.new(name=home, space_type=cast(Any, space))
            for name, value in (("drag_beat", "PRESS"), ("name_beat", "DOUBLE_CLICK")):
                item = keymap.keymap_items.new(f"bodydouble.{name}", "LEFTMOUSE", value)
                _keymaps.append((keymap, item))


def remove_keymap() -> None:
    while _keymaps:
        keymap, item = _keymaps.pop()
        keymap.keymap_items.remove(item)
