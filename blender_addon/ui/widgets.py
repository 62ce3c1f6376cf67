"""What the sidebar's panels share."""

from typing import Any

from bpy.types import Context, Panel, UILayout, UIList

from ..properties.scene import character_of


class Rows(UIList):
    """Rows of a name and its frames."""

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: Any,
        item: Any,
        icon: int,
        active_data: Any,
        active_property: str,
        index: int = 0,
        flt_flag: int = 0,
    ) -> None:
        name, frames, faulty = self.describe(item, context.scene)
        row = layout.row()
        row.alert = faulty
        row.label(text=name, translate=False)
        end = row.row()
        end.alignment = "RIGHT"
        end.label(text=frames, translate=False)
        self.add_buttons(end, item)

    @staticmethod
    def add_buttons(row: UILayout, item: Any) -> None:
        pass


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Body Double"


class ShotPanel(Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return character_of(context.scene) is not None


class ClosedPanel(ShotPanel):
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


def section(layout: UILayout, name: str, label: str) -> UILayout | None:
    """A part of a panel that starts folded away. Gives where to draw it, while it is open."""
    header, body = layout.panel(f"bodydouble_{name}", default_closed=True)
    header.label(text=label)
    return body


def form(layout: UILayout) -> UILayout:
    """A column of settings, with their names on the left."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def draw_list(layout: UILayout, context: Context, kind: str, plural: str, choice: str = "") -> Any:
    """One of the shot's lists with its two buttons. Gives the highlighted entry, if any.

    Args:
        choice: The property of the adding button for which it opens a menu.
    """
    shot = character_of(context.scene).bodydouble
    row = layout.row()
    row.template_list(f"BODYDOUBLE_UL_{plural}", "", shot, plural, shot, f"active_{kind}", rows=2)
    buttons = row.column(align=True)
    if choice:
        buttons.operator_menu_enum(f"bodydouble.add_{kind}", choice, text="", icon="ADD")
    else:
        buttons.operator(f"bodydouble.add_{kind}", text="", icon="ADD")
    buttons.operator(f"bodydouble.remove_{kind}", text="", icon="REMOVE")
    items, index = getattr(shot, plural), getattr(shot, f"active_{kind}")
    return items[index] if 0 <= index < len(items) else None


def draw_range(layout: UILayout, owner: Any) -> None:
    row = layout.row(align=True)
    row.prop(owner, "frame_start")
    row.prop(owner, "frame_end")


def draw_parts(layout: UILayout, owner: Any) -> None:
    grid = layout.grid_flow(columns=2, even_columns=True, align=True)
    grid.prop(owner, "parts", expand=True)
