"""The `bodydouble` command. Each command loads what it needs, so help and errors come at once."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from .. import __version__
from ..bridge.shot import Beat, Shot
from ..bridge.shot_json import load_shot
from ..bridge.take import Take
from ..rigs.errors import InputError
from ..rigs.files import replacing
from .console import progress_bar, say
from .outputs import check_output, save_motion
from .serve_command import serve_command

_BAD_INPUT, _FELL = 2, 3

_Engine = Literal["auto", "dip", "amdm", "cloc"]
_Physics = Literal["off", "preview", "final"]
_Output = Annotated[
    Path, typer.Option("--output", "-o", help="A .bvh, an AMASS .npz, or a .png contact sheet.")
]
_Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="Where the model runs.")
]
_Simulator = Annotated[
    Literal["mujoco", "isaacgym"], typer.Option(help="Only mujoco is available.")
]
_Model = Annotated[Path | None, typer.Option(help="Weights to use in place of the shipped ones.")]
_Encoder = Annotated[str | None, typer.Option(help="A folder that holds the text encoder.")]
_Report = Annotated[Path | None, typer.Option(dir_okay=False, help="Save the report here as JSON.")]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Text and targets become simulated character motion."""


@app.command("generate")
def _generate(
    text: Annotated[str, typer.Argument(help='What the character does, such as "walk forward".')],
    output: _Output,
    seconds: Annotated[float, typer.Option(help="How long the take lasts.")] = 4.0,
    engine: _Engine = "auto",
    physics: _Physics = "preview",
    seed: int = 0,
    device: _Device = "auto",
    simulator: _Simulator = "mujoco",
    model: _Model = None,
    text_encoder: _Encoder = None,
    report: _Report = None,
) -> None:
    """Text to motion, from a standing start at the origin."""
    if not 0 < seconds <= 1800:
        raise InputError(f"--seconds is {seconds:g}. Use more than 0, up to 1800 (30 minutes).")
    frames = (1, max(round(seconds * 30), 1))
    shot = Shot(frames, seed=seed, engine=engine, physics=physics, beats=(Beat(text, frames),))
    _make(shot, output, report, simulator, model=model, device=device, text_encoder=text_encoder)


@app.command("run")
def _run(
    shot_file: Annotated[Path, typer.Argument(metavar="SHOT.json")],
    output: _Output,
    engine: _Engine | None = None,
    physics: _Physics | None = None,
    seed: int | None = None,
    device: _Device = "auto",
    simulator: _Simulator = "mujoco",
    model: _Model = None,
    text_encoder: _Encoder = None,
    report: _Report = None,
) -> None:
    """Generate a whole shot. --engine, --physics and --seed override the file's."""
    given: dict[str, Any] = {"engine": engine, "physics": physics, "seed": seed}
    shot = replace(load_shot(shot_file), **{k: v for k, v in given.items() if v is not None})
    _make(shot, output, report, simulator, model=model, device=device, text_encoder=text_encoder)


def _make(shot: Shot, output: Path, report: Path | None, simulator: str, **backend: Any) -> None:
    check_output(output)
    if simulator != "mujoco":
        raise InputError(f'The simulator "{simulator}" is not available. Use mujoco.')
    from .takes import Backend

    with progress_bar("Generating") as show:
        for event in Backend(**backend).generate(shot):
            if isinstance(event, Take):
                take = event
            else:
                show(event.progress, "")
    save_motion(take.motion, output, ", then ".join(beat.text for beat in shot.beats))
    if report:
        with replacing(report) as partial:
            partial.write_text(json.dumps(take.report.to_dict(), indent=2) + "\n", "utf-8")
    for warning in take.report.warnings:
        say(f"Warning: {warning}")
    say(f"Wrote {output}: {shot.frame_count} frames at {shot.fps:g} fps.")
    if take.report.fell:
        raise typer.Exit(_FELL)


app.command("serve")(serve_command)


@app.command("doctor")
def _doctor(device: _Device = "auto", model: _Model = None, text_encoder: _Encoder = None) -> None:
    """Check that this machine can make takes, and say what is wrong if it cannot."""
    from .doctor import examine

    healthy = True
    for finding in examine(model, device, text_encoder):
        print(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.part}: {finding.detail}", flush=True)
        healthy &= finding.ok
    if not healthy:
        raise typer.Exit(1)


@app.command("corpus")
def _corpus(
    folder: Annotated[Path, typer.Argument(help="BVH files with a captions.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The pack, .npz.")],
    up: Annotated[Literal["Y", "Z"], typer.Option(help="The files' up axis.")] = "Y",
    sheet: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Draw a sample of the clips to this .png.")
    ] = None,
    text_encoder: Annotated[
        str | None, typer.Option(help="Another Hugging Face text encoder, by name or folder.")
    ] = None,
) -> None:
    """Turn a folder of captioned mocap into a training pack."""
    from .diffusion.text import DEFAULT_ENCODER
    from .evaluation.contact_sheet import save_contact_sheet
    from .training.corpus import build_pack
    from .training.pack import save_pack

    with progress_bar("Cleaning") as show:
        encoder = text_encoder or DEFAULT_ENCODER
        pack = build_pack(folder, up, encoder, lambda done, total: show(done / total, ""))
    save_pack(pack, output)
    if sheet:
        sample = pack.clips[:: -(-len(pack.clips) // 12)]
        save_contact_sheet([(f"{c.name}: {c.caption}", c.motion[:150]) for c in sample], sheet)
    minutes = sum(len(clip.motion) / clip.motion.fps for clip in pack.clips) / 60
    say(f"Wrote {output}: {len(pack.clips)} clips, {minutes:.1f} minutes, {len(pack.texts)} texts.")


@app.command("train")
def _train(
    pack: Annotated[Path, typer.Argument(help="A pack made by `bodydouble corpus`.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", dir_okay=False, help="The weights, .safetensors.")
    ],
    config: Annotated[
        str, typer.Option(help="default, transformer, paper, or a TOML file.")
    ] = "default",
    minutes: Annotated[float, typer.Option(help="Time limit, counted across resumptions.")] = 60.0,
    steps: Annotated[int | None, typer.Option(help="Step limit, if that comes first.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    device: _Device = "auto",
) -> None:
    """Train DiP. The same command resumes a run that was stopped."""
    from .devices import choose_device
    from .dip.config import load_config
    from .training.loop import Budget
    from .training.train_dip import train_dip

    settings, budget = load_config(config), Budget(minutes, steps)
    with progress_bar("Training") as show:
        for progress in train_dip(pack, output, settings, budget, choose_device(device), seed):
            show(progress.training.spent, str(progress))
            if progress.training.saved:
                say(f"Saved at {progress.training.spent:.0%}: {progress}")
    say(f"The run is complete. Use it with --model {output}.")


@app.command("bench")
def _bench(
    only: Annotated[
        list[str] | None, typer.Option(help="Run only this part: speed, walk, actions or targets.")
    ] = None,
    pack: Annotated[
        Path | None, typer.Option(help="A training pack, to measure its test walks alongside.")
    ] = None,
    device: _Device = "auto",
    model: _Model = None,
    text_encoder: _Encoder = None,
    report: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the figures here as JSON.")
    ] = None,
) -> None:
    """Measure speed and quality on this machine, with fixed seeds."""
    from .evaluation.bench import run_bench
    from .takes import Backend

    figures: dict[str, dict[str, float]] = {}
    for case, measured in run_bench(Backend(model, device, text_encoder), only, pack):
        print(case, *(f"  {name:<34}{value:>9.4g}" for name, value in measured.items()), sep="\n")
        sys.stdout.flush()
        figures[case] = measured
    if report:
        with replacing(report) as partial:
            partial.write_text(json.dumps(figures, indent=2) + "\n", "utf-8")


def main() -> None:
    try:
        app(prog_name="bodydouble")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(_BAD_INPUT)
