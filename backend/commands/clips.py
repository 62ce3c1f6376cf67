"""The commands that make clips for games."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...bridge.shot import Beat, Shot
from ...bridge.take import Take
from ...rigs.errors import InputError, shown
from ...rigs.travel import in_place as without_travel
from ..outputs import save_take
from . import options
from .making import check_files, make

# An action with no end that is not to loop lasts so long.
_FRAMES = (1, 120)
_NAME = re.compile(r"\w[\w .-]{0,63}")


def clips_command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the files.")],
    cycles: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=PROMPT]...", help='Cycles, such as Sneak="crouch walk".'),
    ] = None,
    once: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PROMPT", help="A clip that does not loop.")
    ] = None,
    speed: Annotated[
        list[str] | None, typer.Option(metavar="NAME=SPEED", help="A cycle's speed, in m/s.")
    ] = None,
    in_place: options.InPlace = False,
    suffix: Annotated[Literal["bvh", "npz", "png"], typer.Option("--format")] = "bvh",
    engine: options.Engine = "auto",
    physics: Annotated[options.Physics, typer.Option(help="For clips that do not loop.")] = "auto",
    seed: int = 0,
    device: options.Device = "auto",
    model: options.Model = None,
    text_encoder: options.Encoder = None,
) -> None:
    """Make a named set of clips from prompts, each in a file of its own."""
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    texts, speeds = _named([*(cycles or ()), *(once or ())]), _named(speed or [])
    looped = _named(cycles or [])
    if not texts:
        raise InputError('There is no clip to make. Name some, such as Walk=walk Run="run fast".')
    if unknown := [name for name in speeds if name not in looped]:
        raise InputError(f"--speed names {shown(unknown[0])}, which is none of the cycles.")
    shots = {
        output / f"{name}.{suffix}": Shot(
            _FRAMES,
            seed=seed,
            engine=engine,
            physics="off" if name in looped else physics,
            beats=(Beat(text, _FRAMES),),
            loop=name in looped,
            trim=True,
            speed=_number(speeds[name]) if name in speeds else None,
        )
        for name, text in texts.items()
    }
    for path, shot in shots.items():
        check_files(shot, backend, path, None, None, None)
    from ..takes import Backend

    maker, ended = Backend(model, device, text_encoder), None
    for path, shot in shots.items():

        def save(take: Take, shot: Shot = shot, path: Path = path) -> None:
            save_take(shot, placed(take, in_place), path)

        try:
            make(shot, None, backend, path, None, None, save=save, maker=maker)
        except typer.Exit as fall:
            ended = fall
        except InputError as error:
            raise InputError(f"For the clip {shown(path.stem)}: {error}") from None
    if ended:
        raise ended


def placed(take: Take, in_place: bool) -> Take:
    return replace(take, motion=without_travel(take.motion)) if in_place else take


def _named(entries: list[str]) -> dict[str, str]:
    """An entry with no name goes by its own words."""
    found: dict[str, str] = {}
    for entry in entries:
        name, _, value = (part.strip() for part in entry.partition("="))
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{shown(name)} cannot name a file. Write NAME=..., with a name of up to 64 "
                "letters, digits, spaces, dots and dashes."
            )
        if name.casefold() in map(str.casefold, found):
            raise InputError(f"Two clips are named {shown(name)}. Give each its own name.")
        found[name] = value if "=" in entry else name
    return found


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{shown(text)} is no speed. Write it like --speed Walk=1.4.") from None
