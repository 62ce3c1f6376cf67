"""The sidebar's panel for curves and velocities."""

# Blender's stubs make the context's scene and a panel's layout optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

from bpy.types import Context, Scene

from ..properties import in_scene
from ..widgets import ClosedPanel, Rows, draw_list, draw_range


class BODYDOUBLE_UL_paths(Rows):
    @staticmethod
    def describe(path: Any, scene: Scene) -> tuple[str, str, bool]:
        first, last, found = path.frame_start, path.frame_end, in_scene(path.empty, scene)
        name = path.empty.name if found else "(deleted)"
        return name, f"{first} to {last}", not found or last < first


class BODYDOUBLE_PT_paths(ClosedPanel):
    bl_label = "Paths"

    def draw(self, context: Context) -> None:
        layout = self.layout
        if path := draw_list(layout, context, "path", "paths", choice="kind"):
            layout.prop(path, "empty", text="")
            draw_range(layout, path)
            row = layout.row()
            if path.kind == "velocity":
                row.prop(path, "speed")
            else:
                row.prop(path, "joint", text="")
                row.prop(path, "use_height")
            layout.operator("bodydouble.check_timing", icon="TIME")


CLASSES = (BODYDOUBLE_UL_paths, BODYDOUBLE_PT_paths)
