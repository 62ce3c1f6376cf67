"""The `bodydouble` command."""

import os
import sys
from typing import Annotated

import typer

from .. import __version__
from ..bridge.wire import MOTIONMCP_VARIABLE
from ..rigs.errors import InputError
from .commands import actions, blocking, clips, making, reworking, tools
from .commands.console import say
from .commands.serve import serve_command

_BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("generate")(making.generate_command)
app.command("block")(blocking.block_command)
app.command("run")(making.run_command)
app.command("inbetween")(reworking.inbetween_command)
app.command("redo")(reworking.redo_command)
app.command("simulate")(reworking.simulate_command)
app.command("cycle")(reworking.cycle_command)
app.command("clips")(clips.clips_command)
app.command("actions")(actions.actions_command)
app.command("teach")(actions.teach_command)
app.command("serve")(serve_command)
app.command("doctor")(tools.doctor_command)
app.command("corpus")(tools.corpus_command)
app.command("collect")(tools.collect_command)
app.command("train")(tools.train_command)
app.command("learn-hands")(tools.learn_hands_command)
app.command("bench")(tools.bench_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
    motionmcp: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The server that the engine motionmcp sends shots to."),
    ] = None,
) -> None:
    """Text, keys and targets become simulated character motion."""
    if motionmcp is not None:
        os.environ[MOTIONMCP_VARIABLE] = motionmcp


def main() -> None:
    try:
        app(prog_name="bodydouble")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(_BAD_INPUT)
    except MemoryError:
        say("Error: The computer ran out of memory. Close other programs, or try a shorter shot.")
        sys.exit(1)
