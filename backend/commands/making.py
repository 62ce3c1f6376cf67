"""The commands that make a take."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ...bridge.shot import Beat, Shot
from ...bridge.shot_json import load_shot
from ...bridge.take import Take
from ...rigs.bvh import read_bvh, write_bvh
from ...rigs.bvh_body import infer_placement, read_body, write_body
from ...rigs.errors import InputError
from ..outputs import check_output, save_json, save_motion
from . import options
from .console import progress_bar, say

_FELL = 3


def generate_command(
    text: Annotated[str, typer.Argument(help='What the character does, such as "walk forward".')],
    output: options.Output,
    seconds: Annotated[float, typer.Option(help="How long the take lasts.")] = 4.0,
    engine: options.Engine = "auto",
    physics: options.Physics = "preview",
    seed: int = 0,
    device: options.Device = "auto",
    simulator: options.Simulator = "mujoco",
    model: options.Model = None,
    text_encoder: options.Encoder = None,
    report: options.Report = None,
    record: options.Record = None,
) -> None:
    """Text to motion, from a standing start at the origin."""
    if not 0 < seconds <= 1800:
        raise InputError(f"--seconds is {seconds:g}. Use more than 0, up to 1800 (30 minutes).")
    frames = (1, max(round(seconds * 30), 1))
    shot = Shot(frames, seed=seed, engine=engine, physics=physics, beats=(Beat(text, frames),))
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    _make(shot, simulator, backend, output, report, record)


def run_command(
    shot_file: Annotated[Path, typer.Argument(metavar="SHOT.json")],
    output: options.Output,
    engine: options.Engine | None = None,
    physics: options.Physics | None = None,
    seed: int | None = None,
    device: options.Device = "auto",
    simulator: options.Simulator = "mujoco",
    model: options.Model = None,
    text_encoder: options.Encoder = None,
    report: options.Report = None,
    record: options.Record = None,
) -> None:
    """Generate a whole shot. --engine, --physics and --seed override the file's."""
    given: dict[str, Any] = {"engine": engine, "physics": physics, "seed": seed}
    shot = replace(load_shot(shot_file), **{k: v for k, v in given.items() if v is not None})
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    _make(shot, simulator, backend, output, report, record)


def simulate_command(
    motion_file: Annotated[Path, typer.Argument(metavar="IN.bvh")],
    output: options.Output,
    physics: options.Physics = "final",
    up: Annotated[Literal["Y", "Z"] | None, typer.Option(help="The file's up axis.")] = None,
    scale: Annotated[float | None, typer.Option(help="Metres in one of the file's units.")] = None,
    floor: Annotated[float | None, typer.Option(help="The floor's height, in those units.")] = None,
    gravity: Annotated[float, typer.Option(help="In m/s^2.")] = 9.81,
    strength: Annotated[float, typer.Option(help="A factor on the joints' torque limits.")] = 1.0,
    mass: Annotated[float | None, typer.Option(help="In kg. By default, from the size.")] = None,
    assist: Annotated[
        str, typer.Option(help="Frames, from 0, on which assist is allowed, such as 10-40,75.")
    ] = "",
    seed: int = 0,
    device: options.Device = "auto",
    simulator: options.Simulator = "mujoco",
    report: options.Report = None,
    record: options.Record = None,
) -> None:
    """Make existing motion physical. What is not given of --up, --scale and --floor is inferred."""
    bvh = read_bvh(motion_file)
    placement = infer_placement(bvh, up, scale, floor)
    motion = read_body(bvh, placement)
    say(
        f"Read {motion_file} as {placement.up} up, {placement.scale:.4g} m to the unit, with the "
        f"floor at {placement.floor:.4g}. Override these with --up, --scale and --floor."
    )
    shot = Shot(
        (0, len(motion) - 1),
        # A frame time is written with a few digits, which can put the top rate over its limit.
        fps=(fps := round(motion.fps, 2)),
        seed=seed,
        physics=physics,
        character=motion.skeleton,
        motion=replace(motion, fps=fps),
        gravity=gravity,
        strength=strength,
        mass=mass,
        assist=_ranges(assist),
    )

    def on_own_skeleton(take: Take) -> None:
        write_bvh(write_body(bvh, placement, take.motion), output)

    own = on_own_skeleton if output.suffix.lower() == ".bvh" else None
    _make(shot, simulator, {"device": device}, output, report, record, own)


def _ranges(text: str) -> tuple[tuple[int, int], ...]:
    ranges = []
    for part in filter(None, text.replace(" ", "").split(",")):
        if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)):
            raise InputError(f'"{part}" is not a frame or a range. Write them like 10-40,75.')
        ranges.append((int(match[1]), int(match[2] or match[1])))
    return tuple(ranges)


def _make(
    shot: Shot,
    simulator: str,
    backend: dict[str, Any],
    output: Path,
    report: Path | None,
    record: Path | None,
    save: Callable[[Take], None] | None = None,
) -> None:
    check_output(output)
    if simulator != "mujoco":
        raise InputError(f'The simulator "{simulator}" is not available. Use mujoco.')
    from ..takes import Backend, RecordedTake

    with progress_bar("Working") as show:
        for event in Backend(**backend).generate(shot, record=record is not None):
            if isinstance(event, Take):
                take = event
            else:
                show(event.progress, "")
    if save:
        save(take)
    else:
        save_motion(take.motion, output, ", then ".join(b.text for b in shot.beats), take.props)
    if report:
        save_json(take.report.to_dict(), report)
    if record and isinstance(take, RecordedTake):
        take.record.save(record)
    for warning in take.report.warnings:
        say(f"Warning: {warning}")
    verdict = "The body fell." if take.report.fell else "It is physical." * take.report.physical
    say(f"Wrote {output}: {shot.frame_count} frames at {shot.fps:g} fps. {verdict}".strip())
    if take.report.fell:
        raise typer.Exit(_FELL)
