"""Which Python runs the backend, and on which device."""

import importlib.util
import os
import sys
from dataclasses import dataclass

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import AddonPreferences, Context, UILayout

from ..bridge.client import Client
from ..bridge.process import BackendProcess
from ..rigs.errors import InputError
from .text import paragraph

PACKAGE = __name__.rsplit(".", 2)[0]
PYTHON_VARIABLE = "BODYDOUBLE_PYTHON"
_INSTALL_ADVICE = (
    "The backend needs Python 3.11 or later, with PyTorch and MuJoCo.\n"
    "1. In a terminal: python -m venv FOLDER\n"
    "2. With that folder's pip: pip install ZIP, where ZIP is this add-on's zip file.\n"
    "3. Choose that folder's python as Backend Python in the add-on's preferences."
)


class BodyDoublePreferences(AddonPreferences):
    bl_idname = PACKAGE

    python: StringProperty(
        name="Backend Python",
        description=(
            f"The Python executable that runs the models. When empty: the {PYTHON_VARIABLE} "
            "environment variable, or else Blender's own Python if it has PyTorch"
        ),
        subtype="FILE_PATH",
    )
    device: EnumProperty(
        name="Device",
        items=[
            ("auto", "Automatic", "Let the backend choose", 0),
            ("cpu", "CPU", "Leave the graphics card alone", 1),
            ("cuda", "CUDA", "An NVIDIA graphics card", 2),
            ("mps", "Metal", "Apple silicon", 3),
        ],
    )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "python")
        self.layout.prop(self, "device")
        paragraph(self.layout, context, _INSTALL_ADVICE, "INFO")


@dataclass(frozen=True)
class BackendChoice:
    python: str
    device: str
    online: bool


def backend_choice() -> BackendChoice:
    """How to run the backend. Raises `InputError` if there is no Python."""
    # A script that calls `register` itself gets no entry in the preferences.
    addon = bpy.context.preferences.addons.get(PACKAGE)
    chosen, device = (addon.preferences.python, addon.preferences.device) if addon else ("", "auto")
    if python := chosen.strip() or os.environ.get(PYTHON_VARIABLE):
        python = os.path.expanduser(bpy.path.abspath(python))
    elif importlib.util.find_spec("torch") is None:
        raise InputError(f"No backend is set up.\n{_INSTALL_ADVICE}")
    return BackendChoice(python or sys.executable, device, bpy.app.online_access)


_started: dict[BackendChoice, BackendProcess] = {}


def connect() -> Client:
    """A new client of the chosen backend, for the caller to close. It never waits.

    Raises `InputError` if no backend is set up.
    """
    choice = backend_choice()
    if choice not in _started:
        disconnect()
        environment = {} if choice.online else {"HF_HUB_OFFLINE": "1"}
        _started[choice] = BackendProcess(
            choice.python, device=choice.device, environment=environment
        )
    return Client(_started[choice])


def backend_process() -> BackendProcess | None:
    """The backend that `connect` last used, if it is on this machine."""
    return next(iter(_started.values()), None)


def disconnect() -> None:
    """End the backend on this machine. The next job starts a new one."""
    while _started:
        _started.popitem()[1].stop()


def draw_status(layout: UILayout, context: Context) -> None:
    """The backend's state, for the sidebar."""
    process = backend_process()
    layout.label(text="Backend: running" if process and process.running else "Backend: idle")


def register() -> None:
    bpy.utils.register_class(BodyDoublePreferences)


def unregister() -> None:
    disconnect()
    bpy.utils.unregister_class(BodyDoublePreferences)


def with_advice(failure: str) -> str:
    """A message from the backend, and what in Blender's preferences would cure it."""
    if "No module named" in failure:
        return f"{failure}\n{_INSTALL_ADVICE}"
    if "Cannot load the text encoder" in failure and not bpy.app.online_access:
        return (
            "The backend has to download its text encoder once (90 MB, from huggingface.co). "
            "Turn on Allow Online Access under System > Network in the preferences."
        )
    return failure
