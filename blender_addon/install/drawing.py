"""The backend in the preferences and the sidebar. Drawing only reads `link.state`: no I/O."""

# Blender's stubs make the context's members optional, which here they never are.
# mypy: no-strict-optional

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...bridge.client import Failure
from ..blender.text import paragraph
from . import link
from .builds import BUILDS, NO_BUILD
from .link import state
from .settings import PACKAGE, setting, stored

_DEVICES = {"cpu": "the CPU", "cuda": "CUDA", "mps": "Metal"}


def draw_status(layout: UILayout, context: Context) -> None:
    """The backend's state in one row, or the button that sets one up."""
    if _needs_set_up() and state.task is None:
        _draw_set_up(layout, context)
        if state.ended is not None and state.ended.failed:
            paragraph(layout, context, state.ended.outcome, "ERROR")
    row = _status_row(layout)
    row.operator("preferences.addon_show", text="", icon="PREFERENCES").module = PACKAGE


def draw_model(layout: UILayout) -> None:
    """Another machine's backend has the model that it was started with."""
    if (preferences := stored()) and setting("location") == "local":
        layout.prop(preferences, "model", placeholder="Shipped")


def draw_preferences(preferences: Any, layout: UILayout, context: Context) -> None:
    layout.row().prop(preferences, "location", expand=True)
    _status_row(layout.box())
    if preferences.location == "remote":
        _draw_remote(layout, context)
    else:
        _draw_local(preferences, layout, context)


def _status_row(layout: UILayout) -> UILayout:
    row = layout.row(align=True)
    if state.task is not None:
        row.progress(text=state.task.step, factor=state.task.progress)
        row.operator("bodydouble.cancel_set_up", text="", icon="X")
    else:
        text, icon = _remote_status() if setting("location") == "remote" else _local_status()
        row.label(text=text, icon=icon, translate=False)
        if state.process is not None and state.process.failure is None:
            row.operator("bodydouble.stop_backend", text="", icon="QUIT")
        elif not _needs_set_up():
            row.operator("bodydouble.check_backend", text="", icon="FILE_REFRESH")
    row.operator("bodydouble.backend_log", text="", icon="TEXT")
    return row


def _needs_set_up() -> bool:
    usable = state.installed is not None and state.installed.usable
    return setting("location") == "local" and not (
        usable or state.has_own_torch or link.named_python()
    )


def _local_status() -> tuple[str, Any]:
    process = state.process
    if _needs_set_up():
        return "Backend is out of date" if state.installed else "No backend yet", "ERROR"
    if process is None or process.pid is None:
        return "Backend is idle", "RADIOBUT_OFF"
    if process.failure is not None:
        return "Backend stopped: see its log", "ERROR"
    if process.device is not None:
        return f"Backend on {_DEVICES.get(process.device, process.device)}", "CHECKMARK"
    if link.is_loading():
        return "Backend is loading", "TIME"
    return "No model loaded: see the log", "ERROR"


def _remote_status() -> tuple[str, Any]:
    if state.remote is None:
        return "No backend is paired", "ERROR"
    host = state.remote.host
    if state.ping is not None:
        return f"Asking {host}", "TIME"
    if state.answer is None:
        return f"Backend on {host}", "NETWORK_DRIVE"
    if isinstance(state.answer, Failure):
        return f"{host} is not ready", "ERROR"
    return f"{host}: {state.answer.text}", "CHECKMARK"


def _draw_set_up(layout: UILayout, context: Context) -> None:
    if not BUILDS:
        paragraph(layout, context, NO_BUILD, "INFO")
        return
    row = layout.row()
    row.scale_y = 1.5
    row.operator("bodydouble.set_up_backend", icon="IMPORT")


def _draw_local(preferences: Any, layout: UILayout, context: Context) -> None:
    if (ended := state.ended) is not None:
        paragraph(layout, context, ended.outcome, "ERROR" if ended.failed else "INFO")
    if state.task is None and state.installed is not None and state.installed.usable:
        row = layout.row()
        row.label(text=f"Installed: the {state.installed.label} build")
        row.operator("bodydouble.set_up_backend", text="Set Up Again", icon="IMPORT")
        row.operator("bodydouble.remove_backend", text="Remove", icon="TRASH")
        if link.named_python():
            paragraph(layout, context, "Backend Python is used in its place.", "INFO")
    elif state.task is None:
        _draw_set_up(layout, context)
        for build in BUILDS:
            layout.label(text=f"{build.label}: about {build.sizes}")
        if state.installed is not None or state.has_strays:
            layout.operator("bodydouble.remove_backend", text="Remove Old Files", icon="TRASH")
    column = layout.column()
    column.use_property_split = True
    column.prop(preferences, "device")
    column.prop(preferences, "python", placeholder="Optional")
    column.prop(preferences, "text_encoder", placeholder="Optional")
    column.prop(preferences, "isaac_python", placeholder="Optional")
    column.prop(preferences, "motionmcp", placeholder="Optional")
    draw_model(column)


def _draw_remote(layout: UILayout, context: Context) -> None:
    if isinstance(state.answer, Failure):
        paragraph(layout, context, state.answer.message, "ERROR")
    command = "bodydouble serve --host ITS_ADDRESS --secrets secrets.json"
    steps = f'On the other machine, run "{command}". Copy the pairing string from that file.'
    paragraph(layout, context, steps, "INFO")
    row = layout.row()
    row.operator("bodydouble.pair_backend", icon="PASTEDOWN")
    if state.remote is not None:
        row.operator("bodydouble.forget_backend", icon="TRASH")
    if not bpy.app.online_access:
        row = layout.row()
        row.alert = True
        row.prop(context.preferences.system, "use_online_access")
