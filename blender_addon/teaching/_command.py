"""The script that the backend's Python runs: the `bodydouble` command, in the add-on's version.

Its argument list is the path of the backend's launcher, and then the command's own.
"""

import importlib
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def _progress_lines(title: str) -> Iterator[Callable[[float, str], None]]:
    """In place of the command's bar, which only a terminal shows."""
    shown = set()

    def show(done: float, _note: str) -> None:
        if (line := f"{title}: {done:.0%}") not in shown:
            shown.add(line)
            print(line)

    yield show


def _main() -> None:
    runpy.run_path(sys.argv.pop(1))["_load_package"]()
    console: Any = importlib.import_module("bodydouble.backend.commands.console")
    console.progress_bar = _progress_lines
    importlib.import_module("bodydouble.backend.cli").main()


if __name__ == "__main__":
    _main()
