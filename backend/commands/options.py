"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ...bridge.wire import ISAAC_VARIABLE
from ..closd.sources import HUB_PREFIX


def _existing(model: Path | None) -> Path | None:
    if model and not (str(model).startswith(HUB_PREFIX) or model.exists()):
        raise typer.BadParameter(f"Path '{model}' does not exist.")
    return model


Engine = Literal["auto", "dip", "amdm", "cloc", "motionmcp"]
Physics = Literal["auto", "off", "preview", "final"]
Guidance = Annotated[
    float | None,
    typer.Option(help="How strongly the engine cloc is steered: 0 is not at all, 1 usual, 2 most."),
]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="A .bvh, an AMASS .npz, or a .png contact sheet.")
]
Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="Where the model runs.")
]
Simulator = Annotated[
    Literal["mujoco", "isaacgym"] | None,
    typer.Option(
        help=f"isaacgym runs under the Python in {ISAAC_VARIABLE}, "
        "and has been tried on a test double only."
    ),
]
Tracker = Annotated[
    Literal["auto", "ilqr", "policy"] | None,
    typer.Option(help="What keeps the body to the plan. The policy is faster, and less exact."),
]
Model = Annotated[
    Path | None,
    typer.Option(
        callback=_existing,
        help="Weights, or a folder of them, to use in place of the shipped. hub:closd-multi-target "
        "and hub:closd-no-target download CLoSD's, which are not for commercial use.",
    ),
]
Encoder = Annotated[str | None, typer.Option(help="A folder that holds the text encoder.")]
Report = Annotated[Path | None, typer.Option(dir_okay=False, help="Save the report here as JSON.")]
Record = Annotated[
    Path | None, typer.Option(dir_okay=False, help="Save the simulation here, for plain MuJoCo.")
]
InPlace = Annotated[
    bool, typer.Option("--in-place", help="Leave out the travel. The hips keep their sway.")
]
Line = Annotated[
    str, typer.Argument(help='What the character does, such as "walk 3 m, then wave twice".')
]
Seconds = Annotated[
    float | None, typer.Option(help="How long it lasts. By default, as long as the text needs.")
]
Scene = Annotated[
    Path | None,
    typer.Option(
        metavar="SHOT.json",
        help="A shot to go on from. The text can name its props and its other characters.",
    ),
]
Retime = Annotated[
    tuple[int, int] | None,
    typer.Option(
        metavar="BEAT FRAMES",
        help="Give a beat, counted from 1, so many frames. Later beats and targets move with it.",
    ),
]
