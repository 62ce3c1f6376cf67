"""Which backend the add-on uses, and how it is. `state` holds all that a panel shows."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import bpy

from ...bridge import wire
from ...bridge.address import Address
from ...bridge.client import Client, Failure, Status
from ...bridge.ping import Ping
from ...bridge.process import BackendProcess
from ...bridge.wire import ISAAC_VARIABLE, MOTIONMCP_VARIABLE
from ...rigs.errors import InputError
from ...rigs.formats.files import replacing
from . import store
from .background import LOG_NAME, Background
from .settings import PYTHON_VARIABLE, folder, setting

SET_UP_ADVICE = "Press Set Up Backend in the sidebar or the add-on's preferences."
ONLINE_ADVICE = "Turn on Allow Online Access under System > Network in the preferences."
# A file of its own, since Blender keeps preferences in a .blend that people copy and share.
_PAIRING = "pairing.txt"
_TEACHING_LOG = "teaching.log"
_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?([/#].*)?")
_TICK_SECONDS = 0.25


@dataclass(frozen=True)
class BackendChoice:
    python: str
    device: str
    online: bool
    text_encoder: str | None = None
    model: str | None = None
    isaac_python: str | None = None
    motionmcp: str = ""


@dataclass
class _State:
    """What the disk held when it was last read, and what is going on."""

    installed: store.Installed | None = None
    has_strays: bool = False
    has_own_torch: bool = False
    remote: Address | None = None
    choice: BackendChoice | None = None
    process: BackendProcess | None = None
    task: Background | None = None
    ended: Background | None = None
    teaching: Background | None = None
    taught: Background | None = None
    ping: Ping | None = None
    answer: Status | Failure | None = None


state = _State()


def refresh() -> None:
    """Read the disk, which another Blender may have changed."""
    state.installed = store.read_record(folder())
    state.has_strays = bool(store.strays(folder()))
    state.has_own_torch = find_spec("torch") is not None
    state.remote = None
    with suppress(OSError, ValueError, InputError):
        state.remote = Address.from_pairing((folder() / _PAIRING).read_text(encoding="utf-8"))


def named_python() -> str:
    """The Python that the user named, which comes before the one that the add-on set up."""
    return setting("python").strip() or os.environ.get(PYTHON_VARIABLE, "")


def backend_choice() -> BackendChoice:
    """How to run the backend on this machine. Raises `InputError` if there is no Python."""
    refresh()
    if state.task is not None:
        raise InputError("The backend is being set up or removed. Wait for that to end.")
    device = setting("device")
    if python := named_python():
        python = absolute(python)
    elif state.installed and state.installed.usable:
        python = str(state.installed.environment.python)
        if device == "auto" and state.installed.cpu_only:
            device = "cpu"
    elif state.has_own_torch:
        python = sys.executable
    elif state.installed:
        raise InputError(f"The backend is out of date. {SET_UP_ADVICE}")
    else:
        raise InputError(f"No backend is set up. {SET_UP_ADVICE}")
    paths = text_encoder(), _model(), _named_path("isaac_python")
    return BackendChoice(python, device, bpy.app.online_access, *paths, _motionmcp())


def _motionmcp() -> str:
    """While Blender is offline, only a server on this machine counts."""
    address = setting("motionmcp").strip() or os.environ.get(MOTIONMCP_VARIABLE, "")
    return address if bpy.app.online_access or _LOOPBACK.fullmatch(address) else ""


def variables_for(choice: BackendChoice) -> dict[str, str]:
    """What the backend's Python is given on top of Blender's own environment."""
    variables = {} if choice.online else {"HF_HUB_OFFLINE": "1"}
    variables[MOTIONMCP_VARIABLE] = choice.motionmcp
    if choice.isaac_python:
        variables[ISAAC_VARIABLE] = choice.isaac_python
    if state.installed and choice.python == str(state.installed.environment.python):
        variables |= state.installed.environment.variables
    return variables


def absolute(path: str) -> str:
    return os.path.expanduser(bpy.path.abspath(path))


def text_encoder() -> str | None:
    return _named_path("text_encoder")


def _named_path(name: str) -> str | None:
    named = setting(name).strip()
    return absolute(named) if named else None


def _model() -> str | None:
    named = setting("model").strip()
    return absolute(named) if named and not named.startswith("hub:") else named or None


def connect() -> Client:
    """A new client of the chosen backend, for the caller to close. It never waits.

    Raises `InputError` if no backend is set up.
    """
    return Client(_backend())


def check() -> None:
    """Start the backend on this machine, or ask the other machine's how it is."""
    backend = _backend()
    if isinstance(backend, BackendProcess):
        backend.start()
    else:
        _drop_ping()
        state.ping = Ping(backend)
    _watch()


def disconnect() -> None:
    """End the backend on this machine. The next job starts a new one."""
    if state.process is not None:
        state.process.stop()
    state.choice = state.process = None


def pair(address: Address | None) -> None:
    """Remember another machine's backend, or with ``None`` forget it."""
    if address is None:
        (folder() / _PAIRING).unlink(missing_ok=True)
    else:
        with replacing(folder() / _PAIRING) as partial:
            partial.touch(mode=0o600)
            partial.write_text(address.pairing(), encoding="utf-8")
    _drop_ping()
    state.remote = address


def begin(work: Callable[..., str], *arguments: Any) -> None:
    """Set up or remove in the background. ``work`` is also given its task and the folder."""
    if state.teaching is not None:
        raise InputError("An action is being taught. Wait for that to end, or cancel it.")
    disconnect()
    home = folder()
    state.task = Background(home / LOG_NAME, lambda task: work(task, home, *arguments))
    state.ended = None
    _watch()


def begin_teaching(work: Callable[..., str], *arguments: Any) -> None:
    """Teach in the background, beside the backend. ``work`` is also given its task."""
    state.teaching = Background(folder() / _TEACHING_LOG, lambda task: work(task, *arguments))
    _watch()


def tick() -> bool:
    """Take in what has ended, and say whether anything is still going on.

    Blender's timer calls it. A script, where timers do not run, calls it itself.
    """
    if state.task is not None and state.task.done:
        state.task, state.ended = None, state.task
        refresh()
    if state.teaching is not None and state.teaching.done:
        state.teaching, state.taught = None, state.teaching
    if state.ping is not None and (answer := state.ping.poll()) is not None:
        _drop_ping()
        state.answer = answer
    return bool(state.task or state.teaching or state.ping) or is_loading()


def is_loading() -> bool:
    process = state.process
    if process is None or process.device or process.failure:
        return False
    return wire.UNREADY not in process.log


def shut_down() -> None:
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)
    for task in filter(None, (state.task, state.teaching)):
        task.cancel()
    state.task = state.ended = state.teaching = state.taught = None
    _drop_ping()
    disconnect()


def _backend() -> BackendProcess | Address:
    tick()
    if setting("location") == "remote":
        refresh()
        disconnect()
        if state.remote is None:
            raise InputError("No backend is paired. Paste its string in the add-on's preferences.")
        if not bpy.app.online_access:
            raise InputError(f"The backend is on another machine. {ONLINE_ADVICE}")
        return state.remote
    choice = backend_choice()
    if state.process is None or state.choice != choice:
        disconnect()
        state.choice = choice
        state.process = BackendProcess(
            choice.python,
            model=choice.model,
            device=choice.device,
            text_encoder=choice.text_encoder,
            environment=variables_for(choice),
        )
    return state.process


def _drop_ping() -> None:
    if state.ping is not None:
        state.ping.close()
    state.ping = state.answer = None


def _watch() -> None:
    if not bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.register(_on_timer, persistent=True)


def _on_timer() -> float | None:
    busy = tick()
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            # Only the regions that show the backend: a heavy viewport is slow to draw.
            for region in area.regions:
                if area.type == "PREFERENCES" or (area.type, region.type) == ("VIEW_3D", "UI"):
                    region.tag_redraw()
    return _TICK_SECONDS if busy else None
