"""The actions that the model knows: the browser, and what the prompt field suggests."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import Any

from bpy.props import StringProperty
from bpy.types import Context

from .. import prompting
from ..properties.scene import character_of
from ..properties.shot import engine_of, highlighted_beat
from .beats import add_beat
from .buttons import Outcome, ShotEditor, edited_shot
from .widgets import ShotPanel

_TABLE = Path(__file__).parents[2] / "backend" / "script" / "labels" / "actions.csv"
_SUGGESTIONS, _WORDINGS, _LONGEST = 12, 5, 4
_LINK = re.compile(r"[,.;:]|\b(and|then|while|before|after)\b", re.IGNORECASE)


def _read_table() -> tuple[dict[str, tuple[str, ...]], dict[str, list[str]]]:
    with _TABLE.open(encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["category"], row["action"]))
    kinds = {row["category"]: None for row in rows}
    names = {kind: tuple(r["action"] for r in rows if r["category"] == kind) for kind in kinds}
    return names, {row["action"]: [w.strip() for w in row["wordings"].split("|")] for row in rows}


# The shipped model's serve until the backend has said what its own knows, which takes seconds.
_SHIPPED, _WORDED = _read_table()


def known() -> dict[str, tuple[str, ...]]:
    return dict(prompting.state.actions or _SHIPPED)


def suggestions(typed: str) -> list[tuple[str, str]]:
    """Ways to finish the last clause, each with the action that it would ask for."""
    clause = max((link.end() for link in _LINK.finditer(typed)), default=0)
    starts = [clause + word.start() for word in re.finditer(r"\S+", typed[clause:])]
    names = sorted((name for names in known().values() for name in names), key=len)
    # Words before the verb, such as the character's name, are passed over.
    for start in starts[-_LONGEST:] or [len(typed)]:
        begun, found = typed[start:].casefold(), dict[str, str]()
        for name in names:
            if f" {name}".startswith(f" {begun}") or (len(begun) > 2 and f" {begun}" in name):
                found[name] = name
        for name in names:
            if wording := next((w for w in _WORDED.get(name, ()) if w.startswith(begun)), None):
                found.setdefault(name, wording)
        if found:
            return [(typed[:start] + text, name) for name, text in found.items()][:_SUGGESTIONS]
    return []


def category_items(_owner: Any, _context: Context | None) -> list[tuple[str, str, str]]:
    return _items(tuple(known()))


@cache
def _items(categories: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """Blender does not copy an enum's strings, so they have to be kept."""
    return [(name, name.title(), "") for name in categories]


class BODYDOUBLE_OT_use_action(ShotEditor):
    bl_idname = "bodydouble.use_action"
    bl_label = "Use Action"

    action: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Context, properties: Any) -> str:
        others = ", ".join(_WORDED.get(properties.action, [])[:_WORDINGS])
        return "Give the highlighted beat this action" + f".\nAlso: {others}" * bool(others)

    def execute(self, context: Context) -> Outcome:
        shot = edited_shot(context)
        if highlighted_beat(shot) is None:
            add_beat(context, "")
        prompting.enter(shot.id_data, shot.beats[shot.active_beat], self.action)
        return {"FINISHED"}


class BODYDOUBLE_PT_actions(ShotPanel):
    """Browse the actions that the model knows"""

    bl_label = "Actions"
    # A header's panel shows only as a popover.
    bl_region_type = "HEADER"  # type: ignore[assignment]
    bl_category = ""
    bl_ui_units_x = 16

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and engine_of(character_of(context.scene)).knows_actions

    def draw(self, context: Context) -> None:
        fields = context.scene.bodydouble_fields
        self.layout.prop(fields, "category", text="")
        grid = self.layout.grid_flow(columns=2, even_columns=True, align=True)
        for name in known().get(fields.category, ()):
            grid.operator("bodydouble.use_action", text=name, translate=False).action = name
