"""The script that `bridge.process` runs: a server whose life is tied to its parent's.

It loads the package that it lies in by path. The interpreter then needs only third-party packages,
and the backend is always the add-on's own version. After ``--`` it runs the command line instead.
"""

import importlib
import importlib.util
import json
import os
import sys
import threading
from pathlib import Path


def _exit_with_parent() -> None:
    """Exit when standard input closes, which the system sees to however the parent ends."""
    # On Windows, loading a DLL can hang while a thread is reading the real standard input.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _load_package() -> None:
    root = Path(__file__).resolve().parents[2]
    spec = importlib.util.spec_from_file_location("bodydouble", root / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


def _main() -> None:
    _load_package()
    if sys.argv[1] == "--":
        del sys.argv[1]
        importlib.import_module("bodydouble.backend.cli").main()
        return
    _exit_with_parent()
    options = json.loads(sys.argv[1])
    model = options.pop("model")
    command = importlib.import_module("bodydouble.backend.commands.serve")
    command.serve_command(model=Path(model) if model else None, **options)


if __name__ == "__main__":
    _main()
