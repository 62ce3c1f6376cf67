"""Messages and progress bars for the command line. Both go to standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TextColumn

# Messages quote prompts and paths, which must not be read as markup.
_CONSOLE = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _CONSOLE.print(message)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the share done and a note. Only a terminal shows the bar."""
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}"))
    with Progress(
        *columns, console=_CONSOLE, transient=True, disable=not _CONSOLE.is_terminal
    ) as bar:
        task = bar.add_task(title, total=1, note="")
        yield lambda done, note: bar.update(task, completed=done, note=note)
