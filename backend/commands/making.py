"""The commands that make a take from text or from a shot."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...bridge.actor import described
from ...bridge.engines import TRAITS
from ...bridge.ripple import retimed
from ...bridge.shot import Shot
from ...bridge.shot_json import load_shot
from ...bridge.take import Take
from ...rigs.formats.files import check_outputs
from ..outputs import motion_paths, props_path, save_report, save_take, take_files
from . import options
from .blocking import blocked, staged
from .console import progress_bar, say
from .inputs import model_files

if TYPE_CHECKING:
    from ..takes import Backend

_FELL = 3


def generate_command(
    text: options.Line,
    output: options.Output,
    seconds: options.Seconds = None,
    scene: options.Scene = None,
    engine: options.Engine = "auto",
    physics: options.Physics = "auto",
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
    """Sentences to motion, from a standing start at the origin or in a scene."""
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    shot = replace(staged(scene, text, seconds), seed=seed, engine=engine, physics=physics)
    shot = with_guidance(with_tracker(shot, tracker), guidance)
    check_files(shot, backend, output, report, record, scene)
    if not TRAITS[engine].has_beats:
        say(
            "Warning: The engine cloc reads no text, so the character will only stand. For text, "
            "leave --engine out. For cloc, put targets or paths in a shot file, and use "
            "`bodydouble run`."
        )
    from ..takes import Backend

    maker = Backend(model, device, text_encoder)
    shot = blocked(maker, text, shot, seconds, say_unknown=False)
    make(shot, simulator, backend, output, report, record, scene, maker=maker)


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
    retime: options.Retime = None,
) -> None:
    """Generate a whole shot. Options that are given override the file's settings."""
    given: dict[str, Any] = {"engine": engine, "physics": physics, "seed": seed}
    shot = replace(load_shot(shot_file), **{k: v for k, v in given.items() if v is not None})
    shot = retimed(shot, retime[0] - 1, retime[1]) if retime else shot
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    shot = with_guidance(with_tracker(shot, tracker), guidance)
    make(shot, simulator, backend, output, report, record, shot_file)


def with_tracker(shot: Shot, tracker: str | None) -> Shot:
    """The shot with the value of ``--tracker``, if that was given."""
    return replace(shot, tracker=tracker) if tracker else shot


def with_guidance(shot: Shot, guidance: float | None) -> Shot:
    """The shot with the value of ``--guidance``, if that was given."""
    if guidance is None:
        return shot
    shot = replace(shot, guidance=guidance)
    if not TRAITS[shot.engine].has_guidance:
        say(f"Warning: --guidance steers only the engine cloc, and this shot's is {shot.engine}.")
    return shot


def check_files(
    shot: Shot,
    backend: dict[str, Any],
    output: Path,
    report: Path | None,
    record: Path | None,
    source: Path | None,
) -> None:
    """Refuse the files that `make` could not write, or should not."""
    check_outputs(
        take_files(shot, output) | {"the report": report, "the record": record},
        [source, *model_files(backend.get("model"), backend.get("text_encoder"))],
    )


def make(
    shot: Shot,
    simulator: str | None,
    backend: dict[str, Any],
    output: Path,
    report: Path | None,
    record: Path | None,
    source: Path | None = None,
    save: Callable[[Take], None] | None = None,
    maker: "Backend | None" = None,
) -> None:
    """Generate the shot with a `Backend` of the given arguments, save it, and say how it went.

    Args:
        source: The file that the shot came from.
        save: Writes the take, in place of `save_take`.
        maker: Such a `Backend`, if one is loaded already.
    """
    check_files(shot, backend, output, report, record, source)
    shot = replace(shot, simulator=simulator) if simulator else shot
    from ..pipeline.finish import RecordedTake
    from ..takes import Backend

    with progress_bar("Working") as show:
        for event in (maker or Backend(**backend)).generate(shot, record=record is not None):
            if isinstance(event, Take):
                take = event
            else:
                show(event.progress, event.retake.partition(".")[0])
    if report:
        save_report(take, report)
    if record and isinstance(take, RecordedTake):
        take.record.save(record)
    # The motion is last, so that a disk that fills up leaves an earlier one as it was.
    if save:
        save(take)
    else:
        save_take(shot, take, output)
    _tell(shot, take, motion_paths(output, shot.names))
    if take.props and output.suffix.lower() == ".bvh":
        say(f"Wrote {props_path(output)}: the props that move.")
    if take.fell:
        raise typer.Exit(_FELL)


def _tell(shot: Shot, take: Take, paths: dict[str, Path]) -> None:
    for name, each in take.by_name.items():
        whose = f" for {described(name)}" if name else ""
        for warning in each.report.warnings:
            say(f"Warning{whose}: {warning}")
        verdict = "The body fell." if each.report.fell else "It is physical." * each.report.physical
        length = f"{len(each.motion)} frames at {shot.fps:g} fps"
        say(f"Wrote {paths[name]}{whose}: {length}. {verdict}".strip())
