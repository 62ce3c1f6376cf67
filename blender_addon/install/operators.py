"""The backend's buttons."""

# Blender's stubs make the context's members and a dialog's layout optional, which here they never
# are.
# mypy: no-strict-optional

from contextlib import suppress
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event, Operator

from ...bridge.address import Address
from ...rigs.errors import InputError
from . import link, steps
from .background import LOG_NAME
from .builds import BUILDS
from .link import state
from .settings import folder, setting

_LOG_LINES, _LOG_WIDTH = 24, 140


class _Button(Operator):
    """Not registered with Blender's history, so the Info editor never shows an argument."""

    def execute(self, context: Context) -> Any:
        try:
            self.press(context)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class BODYDOUBLE_OT_set_up_backend(_Button):
    """Download and install what makes the motion. The size is shown before anything is fetched"""

    bl_idname = "bodydouble.set_up_backend"
    bl_label = "Set Up Backend"

    build: EnumProperty(
        name="Build", items=[(build.name, build.label, build.sizes) for build in BUILDS]
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(BUILDS) and state.task is None

    def invoke(self, context: Context, event: Event) -> Any:
        return context.window_manager.invoke_props_dialog(
            self, width=400, confirm_text="Download and Install"
        )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "build", expand=True)
        column = self.layout.column(align=True)
        column.label(text=f"About {self._build().sizes}.", icon="IMPORT")
        if needs := self._build().needs:
            column.label(text=f"It needs {needs}.", icon="INFO")
        column.label(text="From PyPI, PyTorch's index and Hugging Face.", icon="URL")
        column.label(text="You can keep working meanwhile.", icon="BLANK1")
        if bpy.app.online_access_override and not bpy.app.online_access:
            self.layout.label(text="Blender was started in offline mode.", icon="ERROR")
        else:
            row = self.layout.row()
            row.alert = not bpy.app.online_access
            row.prop(context.preferences.system, "use_online_access")

    def press(self, context: Context) -> None:
        if not bpy.app.online_access:
            raise InputError("Setting up has to go online. Tick Allow Online Access first.")
        device = "cpu" if "cpu" in (self.build, setting("device")) else "auto"
        link.begin(steps.set_up, self._build(), device, link.text_encoder())

    def _build(self) -> Any:
        return next(build for build in BUILDS if build.name == self.build)


class BODYDOUBLE_OT_cancel_set_up(_Button):
    """Stop setting up, and delete what has been downloaded"""

    bl_idname = "bodydouble.cancel_set_up"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return state.task is not None

    def press(self, context: Context) -> None:
        state.task.cancel()


class BODYDOUBLE_OT_remove_backend(_Button):
    """Delete what Set Up Backend installed. Takes that are already made still play"""

    bl_idname = "bodydouble.remove_backend"
    bl_label = "Remove Backend"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return state.task is None and (state.installed is not None or state.has_strays)

    def invoke(self, context: Context, event: Event) -> Any:
        return context.window_manager.invoke_confirm(self, event)

    def press(self, context: Context) -> None:
        link.begin(steps.remove)


class BODYDOUBLE_OT_check_backend(_Button):
    """Start the backend ahead of the first take, or ask the other machine's how it is"""

    bl_idname = "bodydouble.check_backend"
    bl_label = "Check Backend"

    def press(self, context: Context) -> None:
        link.check()


class BODYDOUBLE_OT_stop_backend(_Button):
    """End the backend and any job that it has, to free its memory. The next take starts it again"""

    bl_idname = "bodydouble.stop_backend"
    bl_label = "Stop Backend"

    def press(self, context: Context) -> None:
        link.disconnect()


class BODYDOUBLE_OT_pair_backend(_Button):
    """Use the backend whose pairing string is on the clipboard"""

    bl_idname = "bodydouble.pair_backend"
    bl_label = "Paste Pairing String"

    text: StringProperty(description="For scripts: the string", options={"HIDDEN", "SKIP_SAVE"})

    def press(self, context: Context) -> None:
        link.pair(Address.from_pairing(self.text or context.window_manager.clipboard))
        if bpy.app.online_access and setting("location") == "remote":
            link.check()


class BODYDOUBLE_OT_forget_backend(_Button):
    """Delete the pairing string from this machine"""

    bl_idname = "bodydouble.forget_backend"
    bl_label = "Forget"

    def press(self, context: Context) -> None:
        link.pair(None)


class BODYDOUBLE_OT_backend_log(_Button):
    """Show what the backend has printed, or else what its set-up did"""

    bl_idname = "bodydouble.backend_log"
    bl_label = "Backend Log"

    def invoke(self, context: Context, event: Event) -> Any:
        self._lines = [line[:_LOG_WIDTH] for line in read_log().splitlines()[-_LOG_LINES:]]
        return context.window_manager.invoke_props_dialog(self, width=860, confirm_text="Copy All")

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.scale_y = 0.8
        for line in self._lines:
            column.label(text=line, translate=False)

    def press(self, context: Context) -> None:
        context.window_manager.clipboard = read_log()


def read_log() -> str:
    if setting("location") == "remote":
        return "The log is on the backend's machine, where bodydouble serve prints it."
    log = state.process.log if state.process else ""
    with suppress(OSError):
        log = log or (folder() / LOG_NAME).read_text(encoding="utf-8", errors="replace")
    return log or "Nothing has run yet."


CLASSES = (
    BODYDOUBLE_OT_set_up_backend,
    BODYDOUBLE_OT_cancel_set_up,
    BODYDOUBLE_OT_remove_backend,
    BODYDOUBLE_OT_check_backend,
    BODYDOUBLE_OT_stop_backend,
    BODYDOUBLE_OT_pair_backend,
    BODYDOUBLE_OT_forget_backend,
    BODYDOUBLE_OT_backend_log,
)
