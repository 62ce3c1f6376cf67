"""The commands that make a take from text or from a shot."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ...bridge.shot import Beat, Shot, described
from ...bridge.shot_json import load_shot
from ...bridge.take import Take
from ...rigs.errors import InputError
from ..outputs import check_outputs, motion_paths, save_report, save_take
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
    guidance: options.Guidance = None,
    tracker: options.Tracker = None,
) -> None:
    """Text to motion, from a standing start at the origin."""
    if not 0 < seconds <= 1800:
        raise InputError(f"--seconds is {seconds:g}. Use more than 0, up to 1800 (30 minutes).")
    frames = (1, max(round(seconds * 30), 1))
    shot = Shot(frames, seed=seed, engine=engine, physics=physics, beats=(Beat(text, frames),))
    if engine == "cloc":
        say(
            "Warning: The engine cloc reads no text, so the character will only stand. For text, "
            "leave --engine out. For cloc, put targets or paths in a shot file, and use "
            "`bodydouble run`."
        )
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    make(guided(tracked(shot, tracker), guidance), simulator, backend, output, report, record)


def run_command(
    shot_file: Annotated[Path, typer.Argument(metavar="SHOT.json")],
    output: options.Output,
    engine: options.Engine | None = None,
    physics: options.Physics | None = None,
    seed: int | None = None,
    device: options.Device = "auto",
    simulator: options.Simulator = None,
    model: options.Model = None,
    text_encoder: options.Encoder = None,
    report: options.Report = None,
    record: options.Record = None,
    guidance: options.Guidance = None,
    tracker: options.Tracker = None,
) -> None:
    """Generate a whole shot. Options that are given override the file's settings."""
    given: dict[str, Any] = {"engine": engine, "physics": physics, "seed": seed}
    shot = replace(load_shot(shot_file), **{k: v for k, v in given.items() if v is not None})
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    make(guided(tracked(shot, tracker), guidance), simulator, backend, output, report, record)


def tracked(shot: Shot, tracker: str | None) -> Shot:
    """The shot with the value of ``--tracker``, if that was given."""
    return replace(shot, tracker=tracker) if tracker else shot


def guided(shot: Shot, guidance: float | None) -> Shot:
    """The shot with the value of ``--guidance``, if that was given."""
    if guidance is None:
        return shot
    shot = replace(shot, guidance=guidance)
    if shot.engine != "cloc":
        say(f"Warning: --guidance steers only the engine cloc, and this shot's is {shot.engine}.")
    return shot


def make(
    shot: Shot,
    simulator: str | None,
    backend: dict[str, Any],
    output: Path,
    report: Path | None,
    record: Path | None,
    save: Callable[[Take], None] | None = None,
) -> None:
    """Generate the shot with a `Backend` of the given arguments, save it, and say how it went."""
    paths = motion_paths(output, shot.names)
    check_outputs(paths, report, record)
    shot = replace(shot, simulator=simulator) if simulator else shot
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
        save_take(shot, take, output)
    if report:
        save_report(take, report)
    if record and isinstance(take, RecordedTake):
        take.record.save(record)
    _tell(shot, take, paths)
    if any(each.report.fell for each in take.by_name.values()):
        raise typer.Exit(_FELL)


def _tell(shot: Shot, take: Take, paths: dict[str, Path]) -> None:
    for name, each in take.by_name.items():
        whose = f" for {described(name)}" if name else ""
        for warning in each.report.warnings:
            say(f"Warning{whose}: {warning}")
        verdict = "The body fell." if each.report.fell else "It is physical." * each.report.physical
        length = f"{shot.frame_count} frames at {shot.fps:g} fps"
        say(f"Wrote {paths[name]}{whose}: {length}. {verdict}".strip())
