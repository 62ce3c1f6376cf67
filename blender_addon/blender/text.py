"""Wrapped text in a panel, which Blender's labels cannot do themselves."""

import textwrap
from typing import Any

from bpy.types import Context, UILayout

# At an interface scale of 1.
_CHARACTER_PIXELS, _MARGIN_PIXELS, _ICON_PIXELS = 5.9, 60, 20


def paragraph(
    layout: UILayout, context: Context, text: str, icon: Any = "NONE", alert: bool = False
) -> None:
    pixels = context.region.width / (context.preferences.system.ui_scale or 1)
    pixels -= _ICON_PIXELS * (icon != "NONE")
    width = max(16, int((pixels - _MARGIN_PIXELS) / _CHARACTER_PIXELS))
    column = layout.column(align=True)
    column.alert, column.scale_y = alert, 0.8
    for line in (line for part in text.splitlines() for line in textwrap.wrap(part, width)):
        column.label(text=line, icon=icon, translate=False)
        icon = icon if icon == "NONE" else "BLANK1"
