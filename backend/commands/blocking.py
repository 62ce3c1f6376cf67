"""The command that turns sentences into a shot file, and what ``generate`` shares with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...bridge._limits import MAX_SECONDS
from ...bridge.blocking import Gloss
from ...bridge.shot import Beat, Shot
from ...bridge.shot_json import load_shot, save_shot
from ...bridge.timing import brief_beats
from ...rigs.errors import InputError, shown
from ...rigs.formats.files import check_outputs
from . import options
from .console import say
from .inputs import model_files

if TYPE_CHECKING:
    from ..takes import Backend


def block_command(
    text: options.Line,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the shot here, to edit and run.")
    ] = None,
    seconds: options.Seconds = None,
    scene: options.Scene = None,
    model: options.Model = None,
    text_encoder: options.Encoder = None,
) -> None:
    """Show the beats that sentences become, without generating them."""
    shot = staged(scene, text, seconds)
    check_outputs({"the shot": output}, [scene, *model_files(model, text_encoder)])
    from ..takes import Backend

    shot = blocked(Backend(model, "cpu", text_encoder), text, shot, seconds)
    if output:
        save_shot(shot, output)
        say(f"Wrote {output}: {shot.frame_count} frames at {shot.fps:g} fps.")


def staged(scene: Path | None, text: str, seconds: float | None) -> Shot:
    """The shot that a line is added to. Bad options are refused before any model is loaded."""
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds is {seconds:g}. Use more than 0, up to 1800 (30 minutes).")
    Beat(text, (1, 120))
    return load_shot(scene) if scene else Shot((1, 1))


def blocked(
    backend: "Backend", text: str, shot: Shot, seconds: float | None, say_unknown: bool = True
) -> Shot:
    """The shot with the line in it, once the user has been told how that was read.

    Args:
        say_unknown: False where a take's report will say what is unknown.
    """
    blocking = backend.block(text, shot, seconds=seconds)
    for beat, gloss in zip(blocking.beats, blocking.glosses, strict=True):
        if blocking.actions:
            say(f"Frames {beat.frames[0]} to {beat.frames[1]}: {_described(beat, gloss)}")
        for note in gloss.notes[gloss.action is None and not say_unknown :]:
            say(f"  {note}")
    needs = zip(blocking.beats, blocking.glosses, strict=True)
    for span in brief_beats(blocking.shot, {b.text: gloss.least_seconds for b, gloss in needs}):
        say(f"Warning: {span.sentence}")
    return blocking.shot


def _described(beat: Beat, gloss: Gloss) -> str:
    details = [f"{beat.count} times"] * bool(beat.count) + [*beat.parts]
    details += [
        f"{name} {value:g}" for name in ("speed", "size") if (value := vars(beat)[name]) != 1
    ]
    details += [f"with {shown(beat.task.prop)}"] if beat.task else []
    read = f"understood as {shown(gloss.action)}" if gloss.action else "not understood"
    return ", ".join([f"{shown(beat.text)} is {read}", *details])
