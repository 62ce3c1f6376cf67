"""The lane of beats at the foot of the Timeline: its drawing, and dragging in it."""

import math
from typing import Any, cast

import blf
import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ..properties.scene import character_of
from ..properties.shot import engine_of
from .buttons import Outcome, edited_shot
from .lane import Frames, carried, dragged, drawn, grip_at
from .overlay import fill
from .targets import recheck_timing

# In pixels at an interface scale of 1. The lane lies over the scroll bar and any markers.
_BOTTOM, _MARKERS, _HEIGHT, _EDGE, _FONT = 12, 42, 20, 7, 11
# A Timeline with less than this above the lane, for its keys and its numbers, gets a thin one.
_ABOVE, _THIN = 42, 7
_LANE, _BEAT, _ACTIVE = (0, 0, 0, 0.25), (0.2, 0.33, 0.5, 0.95), (0.3, 0.5, 0.8, 1)
_FAULTY, _GRIP, _TARGET = (0.65, 0.2, 0.17, 0.95), (1, 1, 1, 0.35), (1, 0.55, 0.15, 1)
_keymaps: list[Any] = []


def _lane(context: Context) -> tuple[float, float] | None:
    """Its bottom and top in the region, if this editor shows it."""
    scene, space, scale = context.scene, context.space_data, context.preferences.system.ui_scale
    if getattr(space, "mode", "") != "TIMELINE" or not scene.bodydouble.show_beats:
        return None
    if (rig := character_of(scene)) is None or not engine_of(rig).has_beats:
        return None
    bottom = _MARKERS if scene.timeline_markers and space.show_markers else _BOTTOM
    height = _HEIGHT if context.region.height >= (bottom + _HEIGHT + _ABOVE) * scale else _THIN
    return bottom * scale, (bottom + height) * scale


def _is_thin(context: Context) -> bool:
    bottom, top = _lane(context)
    return top - bottom < (_THIN + 1) * context.preferences.system.ui_scale


def _ranges(shot: Any) -> list[Frames]:
    return [(beat.frame_start, beat.frame_end) for beat in shot.beats]


def draw_lane() -> None:
    context = bpy.context
    if (lane := _lane(context)) is None:
        return
    (bottom, top), scale = lane, context.preferences.system.ui_scale
    shot, width = character_of(context.scene).bodydouble, context.region.width
    view: Any = context.region.view2d

    def across(frame: float) -> float:
        return view.view_to_region(frame, 0, clip=False)[0]

    is_thin = _is_thin(context)
    if not is_thin:
        fill(0, width, bottom, top, _LANE)
    blf.size(0, _FONT * scale)
    for index, beat in enumerate(shot.beats):
        left, right = across(beat.frame_start - 0.5), across(beat.frame_end + 0.5) - 1
        if right < 0 or left > width:
            continue
        text = beat.text.strip()
        colour = _FAULTY if not text else _ACTIVE if index == shot.active_beat else _BEAT
        fill(left, right, bottom, top, colour)
        for edge in (left, right - 2 * scale):
            fill(edge, edge + 2 * scale, bottom, top, _GRIP)
        if is_thin:
            continue
        start = max(left, 0) + _EDGE * scale
        blf.enable(0, blf.CLIPPING)
        blf.clipping(0, start - 1, 0, right - _EDGE * scale, 2 * top)
        blf.position(0, start, bottom + 6 * scale, 0)
        blf.color(0, 1, 1, 1, 1)
        blf.draw(0, text or "Double-click to say what happens")
        blf.disable(0, blf.CLIPPING)
    for target in shot.targets:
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
        return _lane(context) is not None

    def is_hit(self, context: Context, event: Event) -> bool:
        bottom, top = _lane(context)
        return bottom <= event.mouse_region_y <= top


class BODYDOUBLE_OT_drag_beat(_InLane):
    """Move a beat, trim it by its ends, or draw a new one in an empty part of the lane"""

    bl_idname = "bodydouble.drag_beat"
    bl_label = "Drag Beat"

    def invoke(self, context: Context, event: Event) -> Outcome:
        if not self.is_hit(context, event):
            return {"PASS_THROUGH"}
        shot = edited_shot(context)
        self.origin, self.before = _pointed_frame(context, event), _ranges(shot)
        edge = _pointed_frame(context, event, _EDGE * context.preferences.system.ui_scale)
        self.grip = grip_at(self.before, self.origin, edge - self.origin)
        if self.grip is None and _is_thin(context):
            return {"PASS_THROUGH"}
        self.active = shot.active_beat
        self.timed = [
            (entry, name, getattr(entry, name))
            for entries, names in (
                (shot.targets, ("frame_start", "frame")),
                (shot.paths, ("frame_start", "frame_end")),
            )
            for entry in entries
            for name in names
        ]
        if self.grip:
            shot.active_beat = self.grip.index
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Outcome:
        shot = edited_shot(context)
        if event.type == "MOUSEMOVE":
            self._show(context, self._moved(round(_pointed_frame(context, event) - self.origin)))
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self._show(context, self.before)
            shot.active_beat = self.active
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._show(context, _ranges(shot))
            if _ranges(shot) == self.before:
                # Only a release that is passed on can become half of a double click.
                return {"CANCELLED", "PASS_THROUGH"}
            recheck_timing(context.scene, character_of(context.scene))
            return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def _moved(self, shift: int) -> list[Frames]:
        if self.grip:
            return dragged(self.before, self.grip, shift)
        first, last = drawn(self.before, math.floor(self.origin + 0.5), shift)
        return self.before + [(first, last)] * (last > first)

    def _show(self, context: Context, ranges: list[Frames]) -> None:
        shot = edited_shot(context)
        if len(shot.beats) < len(ranges):
            shot.beats.add()
            shot.active_beat = len(ranges) - 1
        elif len(shot.beats) > len(ranges):
            shot.beats.remove(len(ranges))
            shot.active_beat = self.active
        for beat, frames in zip(shot.beats, ranges, strict=True):
            beat.frame_start, beat.frame_end = frames
        for entry, name, frame in self.timed:
            setattr(entry, name, carried(frame, self.before, ranges))
        for area in context.screen.areas:
            area.tag_redraw()


class BODYDOUBLE_OT_name_beat(_InLane):
    """Say what happens in the beat under the pointer"""

    bl_idname = "bodydouble.name_beat"
    bl_label = "What Happens?"
    bl_property = "text"

    text: StringProperty(name="", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Outcome:
        shot = character_of(context.scene).bodydouble
        grip = grip_at(_ranges(shot), _pointed_frame(context, event), 0)
        if grip is None or not self.is_hit(context, event):
            return {"PASS_THROUGH"}
        shot.active_beat, self.text = grip.index, shot.beats[grip.index].text
        return context.window_manager.invoke_props_dialog(self)

    def execute(self, context: Context) -> Outcome:
        shot = edited_shot(context)
        shot.beats[shot.active_beat].text = self.text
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
