"""The commands that make clips for games."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...bridge.clips import SECONDS, listed_clips
from ...bridge.shot import Beat, Shot
from ...bridge.take import Take
from ...rigs.errors import InputError, shown
from ...rigs.travel import in_place as without_travel
from ..outputs import save_take
from . import options
from .making import check_files, make

_FRAMES = (1, 30 * SECONDS)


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
    """Make a named set of clips from prompts, each in a file of its own.

    For glTF and FBX, give the same list to: blender --command bodydouble_clips
    """
    if output.suffix.lower() in (".glb", ".gltf", ".fbx"):
        raise InputError(
            "Blender writes glTF and FBX. Give it the same list: "
            "blender --command bodydouble_clips -o hero.glb Walk=walk"
        )
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    if not (clips := listed_clips(cycles or [], once or [], speed or [])):
        raise InputError('There is no clip to make. Name some, such as Walk=walk Run="run fast".')
    shots = {
        output / f"{clip.name}.{suffix}": Shot(
            _FRAMES,
            seed=seed,
            engine=engine,
            physics="off" if clip.loop else physics,
            beats=(Beat(clip.text, _FRAMES),),
            loop=clip.loop,
            trim=True,
            speed=clip.speed,
        )
        for clip in clips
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
