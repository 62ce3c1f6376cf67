"""The commands that list the model's actions, and teach it more."""

import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...bridge._limits import MAX_PROMPT
from ...rigs.errors import InputError, shown
from ...rigs.formats.files import check_outputs
from ...rigs.formats.motion_file import read_length
from . import options
from .console import progress_bar, say

_NEAREST, _WORDINGS, _WIDTH = 8, 4, 100


def actions_command(
    words: Annotated[
        list[str] | None, typer.Argument(help="List the actions that are nearest to these.")
    ] = None,
    model: options.Model = None,
    text_encoder: options.Encoder = None,
) -> None:
    """List the actions that the model knows, or those that are nearest to some words."""
    from ..takes import Backend

    models = Backend(model, "cpu", text_encoder).models
    actions = {action.name: action for action in models.library.repertoire.actions}
    if prompt := " ".join(words or ()).strip():
        if len(prompt) > MAX_PROMPT:
            raise InputError(f"The words are over the limit of {MAX_PROMPT} characters.")
        read = models.words.read(prompt).action
        say(f"{shown(prompt)} is " + (f"read as {shown(read)}." if read else "not a known action."))
        nearest = dict.fromkeys(filter(None, [read, *models.words.nearest(prompt, _NEAREST)]))
        for name in nearest:
            print(f"{name:<28}{', '.join(actions[name].wordings[:_WORDINGS])}".rstrip())
        return
    categories = defaultdict(list)
    for name in sorted(actions):
        categories[actions[name].category or "other"].append(name)
    for category, names in sorted(categories.items()):
        # Lines break between names only.
        listed = ", ".join(name.replace(" ", "\0") for name in names)
        lines = textwrap.indent(textwrap.fill(listed, _WIDTH - 2, break_on_hyphens=False), "  ")
        print(f"{category} ({len(names)})\n" + lines.replace("\0", " "))


def teach_command(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A .bvh, or an AMASS .npz.")
    ],
    name: Annotated[str, typer.Argument(help="What a prompt will call it.")],
    wording: Annotated[
        list[str] | None, typer.Option(help="Another way to ask for it; may be repeated.")
    ] = None,
    kind: Annotated[
        Literal["once", "hold", "repeat", "travel"] | None,
        typer.Option(help="By default, travel if it goes along steadily, and otherwise once."),
    ] = None,
    frames: Annotated[
        tuple[int, int] | None, typer.Option(help="The file's first and last frames, from 1.")
    ] = None,
    up: Annotated[Literal["Y", "Z"], typer.Option(help="A BVH file's up axis.")] = "Y",
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace an action that you taught by this name.")
    ] = False,
    model: options.Model = None,
) -> None:
    """Teach the model an action from one clip. It takes up to two minutes."""
    from ..diffusion.features import FPS
    from ..takes import Backend
    from ..training.corpus.recordings import retargeted
    from ..training.corpus.trials import Trial
    from ..training.dip.teaching import check_length, file_of, teach

    if file_of(name).exists() and not replace:
        raise InputError(f"You have taught {shown(name)} already. Use another name, or --replace.")
    check_outputs({"the action": file_of(name)}, [file])
    count, rate = read_length(file)
    first, last = frames or (1, count)
    if frames and not 1 <= first < last <= count:
        raise InputError(f"--frames needs a first and a later last frame, from 1 to {count}.")
    start, end = (round((frame - 1) * FPS / rate) for frame in (first, last))
    check_length(end + 1 - start)
    motion = retargeted(Trial(file.name, file, ()), up)[0][start : end + 1]
    library = Backend(model, "cpu").models.library
    with progress_bar("Learning") as show:
        for progress in teach(library, motion, name, wording or (), kind):
            show(progress.spent, "")
    say(f"Learned {shown(name)}. To forget it, delete {file_of(name)}.")
