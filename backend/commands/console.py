"""Messages and progress bars for the command line. Both go to standard error."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.progress import Progress, TextColumn

from ...bridge.process import PROGRESS_VARIABLE

# Messages quote prompts and paths, which must not be read as markup.
_CONSOLE = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _CONSOLE.print(message)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the share done and a note. Only a terminal shows the bar."""
    if os.environ.get(PROGRESS_VARIABLE):
        say_once = cache(say)
        yield lambda done, _: say_once(f"{title}: {done:.0%}")
        return
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with Progress(
        *columns, console=_CONSOLE, transient=True, disable=not _CONSOLE.is_terminal
    ) as bar:
        task = bar.add_task(title, total=1, note="")
        yield lambda done, note: bar.update(task, completed=done, note=note)
