"""The lines that wait for the backend to read them. None of this is saved in the .blend."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Object

from ..bridge.blocking import Blocking
from ..bridge.client import Client, Failure
from ..bridge.shot import Beat, Shot
from ..bridge.shot_json import shot_to_dict
from ..rigs.errors import InputError
from . import preferences, session
from .bake.blocking import write_blocking
from .blender.scene import find_object, in_scene_of, show_up_to
from .install import link
from .properties.shot import engine_of
from .read.directions import read_beat
from .read.surroundings import read_surroundings

_TICK_SECONDS = 1 / 30


@dataclass
class _State:
    """Attributes:
    lines: Each one's rig, by its uid, and its text. The first is being read.
    asked: What the first was sent as.
    then: What a button that was pressed in the meantime will do.
    actions: What the backend last said that it knows, by category.
    """

    lines: list[tuple[int, str]] = field(default_factory=list)
    client: Client | None = None
    asked: tuple[Beat, Shot] | None = None
    then: Callable[[], object] | None = None
    actions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


state = _State()


def enter(rig: Object, beat: Any, text: str) -> None:
    """Give a beat a text, and have that read. It may become several beats."""
    beat.text, beat.read_text = text, ""
    if text.strip() and engine_of(rig).reads_text:
        state.lines.append((rig.session_uid, beat.text))
        if not bpy.app.timers.is_registered(_on_timer):
            bpy.app.timers.register(_on_timer, persistent=True)


def is_waiting(beat: Any) -> bool:
    return beat.read_text != beat.text and (beat.id_data.session_uid, beat.text) in state.lines


def tick() -> bool:
    """Send the next line, or write what it became. False once none is left.

    It never waits. Blender's timer calls it; a script, where timers do not run, calls it itself.
    """
    # A job poses its rigs, and its take is made from the beats as they were.
    if state.lines and session.state.job is None:
        try:
            _advance(*state.lines[0])
        except InputError as error:
            session.state.notice = session.Notice(f"The prompt was not read. {error}", True)
            forget()
        except Exception:
            forget()
            raise
    if not state.lines and state.then:
        then, state.then = state.then, None
        then()
    return bool(state.lines)


def forget() -> None:
    _hang_up()
    state.lines, state.then = [], None


def shut_down() -> None:
    forget()
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)


def _advance(uid: int, text: str) -> None:
    rig = find_object(uid)
    beats = enumerate(rig.bodydouble.beats) if rig and rig.users_scene else ()
    index = next((at for at, beat in beats if beat.text == text != beat.read_text), None)
    if rig is None or index is None or _is_read(rig, index):
        _hang_up()
        del state.lines[0]


def _is_read(rig: Object, index: int) -> bool:
    def now() -> tuple[Beat, Shot]:
        line = read_beat(rig.bodydouble.beats[index])
        return line, read_surroundings(bpy.context.scene, rig, line)

    with in_scene_of(rig):
        if state.client is None or state.asked is None:
            state.asked, state.client = now(), link.connect()
            state.client.block(state.asked[1], state.asked[0])
        for event in state.client.poll():
            if isinstance(event, Failure):
                raise InputError(preferences.with_advice(event.message))
            if isinstance(event, Blocking):
                (line, shot), (present, stage) = state.asked, now()
                if (line, shot_to_dict(shot)) != (present, shot_to_dict(stage)):
                    # The scene was changed while the backend started, so the line is sent again.
                    _hang_up()
                    return False
                state.actions = event.actions or state.actions
                write_blocking(bpy.context.scene, rig, index, shot, event)
                show_up_to(bpy.context.scene, max(beat.frames[1] for beat in event.beats))
                operators: Any = bpy.ops
                operators.bodydouble.line_read("EXEC_DEFAULT", True)
                return True
    return False


def _hang_up() -> None:
    if state.client is not None:
        state.client.close()
    state.client = state.asked = None


def _on_timer() -> float | None:
    waiting = len(state.lines)
    try:
        return _TICK_SECONDS if tick() else None
    finally:
        if len(state.lines) != waiting:
            session.redraw()
