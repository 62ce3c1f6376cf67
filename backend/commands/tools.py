"""The commands that check the install, prepare data, train and measure."""

import sys
from collections import deque
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...rigs.formats.files import check_outputs
from ..outputs import save_json
from . import options
from .console import progress_bar, say
from .inputs import mocap_files, model_files


def doctor_command(
    device: options.Device = "auto",
    model: options.Model = None,
    text_encoder: options.Encoder = None,
    simulator: options.Simulator = None,
) -> None:
    """Check that this machine can make takes, and say what is wrong if it cannot.

    With --simulator, run the conformance suite on that simulator instead.
    """
    from .doctor import examine, examine_simulator

    healthy = True
    findings = examine_simulator(simulator) if simulator else examine(model, device, text_encoder)
    for finding in findings:
        print(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.part}: {finding.detail}", flush=True)
        healthy &= finding.ok
    if not healthy:
        raise typer.Exit(1)


def corpus_command(
    folders: Annotated[
        list[Path], typer.Argument(help="Each has BVH or AMASS files, and a captions.csv.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", dir_okay=False, help="The pack, .npz.")],
    up: Annotated[Literal["Y", "Z"], typer.Option(help="The BVH files' up axis.")] = "Y",
    sheet: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Draw a sample of the clips to this .png.")
    ] = None,
    text_encoder: Annotated[
        str | None, typer.Option(help="Another Hugging Face text encoder, by name or folder.")
    ] = None,
    repertoire: Annotated[
        str | None,
        typer.Option(
            metavar="FOLDER",
            help='A folder with a performances.csv, or "shipped". By default, each caption is a '
            "performance.",
        ),
    ] = None,
) -> None:
    """Turn folders of captioned mocap into a training pack."""
    from ..diffusion.text import DEFAULT_ENCODER
    from ..report.contact_sheet import save_contact_sheet
    from ..training.corpus.building import build_pack
    from ..training.corpus.labels import SHIPPED_LABELS
    from ..training.corpus.pack import SPLITS, save_pack

    tables = SHIPPED_LABELS if repertoire == "shipped" else Path(repertoire) if repertoire else None
    inputs = [*mocap_files(folders), *(tables.glob("*.csv") if tables else ())]
    check_outputs(
        {"the pack": output, "the sheet": sheet}, [*inputs, *model_files(None, text_encoder)]
    )
    with progress_bar("Cleaning") as show:
        encoder = text_encoder or DEFAULT_ENCODER
        pack = build_pack(folders, up, encoder, tables, lambda done, total: show(done / total, ""))
    save_pack(pack, output)
    clips = [clip for clip in pack.clips if clip.split in SPLITS]
    if sheet:
        sample = clips[:: -(-len(clips) // 12)]
        save_contact_sheet([(f"{c.name}: {c.caption}", c.motion[:150]) for c in sample], sheet)
    minutes = sum(len(clip.motion) / clip.motion.fps for clip in clips) / 60
    learned = f"{len(pack.motions)} performances of {len(pack.repertoire.actions)} actions"
    say(f"Wrote {output}: {len(clips)} clips, {minutes:.1f} minutes, {learned}.")


def learn_hands_command(
    folder: Annotated[Path, typer.Argument(help="BVH files with fingers, and a captions.csv.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", dir_okay=False, help="The table, .csv.")
    ],
    credit: Annotated[str, typer.Option(help="Whose capture it is, for the table's first line.")],
) -> None:
    """Learn the hands' shapes, timing and life at rest from captured fingers."""
    from ..hands.model import save_model
    from ..training.hands import learn, read_tracks

    check_outputs({"the table": output}, mocap_files([folder]))
    tracks = read_tracks(folder)
    save_model(learn(tracks), output, credit)
    say(f"Learned from {len(tracks)} hands, of {sum(map(len, tracks))} frames in all.")


def collect_command(
    pack: Annotated[Path, typer.Argument(help="A pack made by `bodydouble corpus`.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="The folder to fill.")
    ],
    seconds: Annotated[float, typer.Option(min=2, help="How much motion to use.")] = 1100.0,
    minutes: Annotated[
        float, typer.Option(help="The coach's time limit, counted across resumptions.")
    ] = 60.0,
    steps: Annotated[int | None, typer.Option(help="Its step limit, if that comes first.")] = None,
    frames: Annotated[
        int, typer.Option(min=10_000, max=10**7, help="How many frames to roll out.")
    ] = 600_000,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Collect Diffuse-CLoC's states and actions. The same command resumes."""
    from ..training.control.rollouts import COACH, LIBRARY, ROLLOUTS
    from ..training.launching import needing_extra
    from ..training.loop import Budget, checkpoint_of
    from ..training.ranks import refuse_several

    refuse_several("Collecting")
    files = {f"the {Path(name).stem}": output / name for name in (LIBRARY, COACH, ROLLOUTS)}
    check_outputs(files | {"the checkpoint": checkpoint_of(output / COACH)}, [pack])
    with needing_extra("Collecting"):
        from ..training.control.collect import collect
    with progress_bar("Collecting") as show:
        for done, line in collect(pack, output, seconds, Budget(minutes, steps), frames, seed):
            show(done, line)
    say(f"The folder is complete. Use it with `bodydouble train {output} --engine cloc`.")


def train_command(
    pack: Annotated[
        Path,
        typer.Argument(
            help="A pack made by `bodydouble corpus`; for the controller, A-MDM weights; "
            "for cloc, a folder made by `bodydouble collect`."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", dir_okay=False, help="The weights, .safetensors.")
    ],
    config: Annotated[
        str, typer.Option(help="A preset, such as default or paper, or a TOML file.")
    ] = "default",
    minutes: Annotated[float, typer.Option(help="Time limit, counted across resumptions.")] = 60.0,
    steps: Annotated[int | None, typer.Option(help="Step limit, if that comes first.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    device: options.Device = "auto",
    engine: Annotated[
        Literal["dip", "amdm", "controller", "gaps", "cloc", "tracker"],
        typer.Option(help="The model to train."),
    ] = "dip",
    keys_for: Annotated[
        Path | None, typer.Option(exists=True, help="DiP weights to teach keys, and nothing else.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option("--from", metavar="WEIGHTS", help='Fine-tune this file, or "shipped".'),
    ] = None,
) -> None:
    """Train or fine-tune a model. The same command resumes a run that was stopped."""
    from ..devices import choose_device
    from ..training.launching import train
    from ..training.loop import Budget
    from ..training.ranks import rank

    budget, on = Budget(minutes, steps), choose_device(device, training=True)
    updates = train(engine, pack, output, config, budget, on, seed, keys_for, base)
    if rank() > 0:
        deque(updates, maxlen=0)
        return
    with progress_bar("Training") as show:
        for progress in updates:
            show(progress.training.spent, str(progress))
            if progress.training.saved:
                say(f"Saved at {progress.training.spent:.0%}: {progress}")
    say(f"The run is complete. Use it with --model {output}.")


def bench_command(
    only: Annotated[
        list[str] | None, typer.Option(help="Run only this part; may be repeated.")
    ] = None,
    pack: Annotated[
        Path | None, typer.Option(help="A training pack, for the parts that use its test split.")
    ] = None,
    release: Annotated[
        Path | None,
        typer.Option(help="A checkout of an earlier release, for speed-default to compare with."),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(min=1, help="For physical, tutorial and clips: so many cases, and not all."),
    ] = None,
    device: options.Device = "auto",
    model: options.Model = None,
    text_encoder: options.Encoder = None,
    report: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the figures here as JSON.")
    ] = None,
) -> None:
    """Measure speed and quality on this machine, with fixed seeds."""
    from ..evaluation.bench import run_bench
    from ..takes import Backend

    check_outputs({"the report": report}, [pack, *model_files(model, text_encoder)])
    figures: dict[str, dict[str, float]] = {}
    backend = Backend(model, device, text_encoder)
    for case, measured in run_bench(backend, only, pack, release, sample):
        print(case, *(f"  {name:<34}{value:>9.4g}" for name, value in measured.items()), sep="\n")
        sys.stdout.flush()
        figures[case] = measured
    if report:
        save_json(figures, report)
