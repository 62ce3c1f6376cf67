"""Writing a file so that it is either whole or untouched, and never over the user's work."""

import os
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from ..errors import InputError


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output that is an input, or another output, or cannot be written.

    Nothing is created, so it can come before any work.

    Args:
        outputs: By what each holds, such as "the report".
    """
    wanted = {what: path for what, path in outputs.items() if path}
    read = {_identity(path): path for path in inputs if path and os.path.exists(path)}
    taken: dict[Hashable, str] = {}
    for what, path in wanted.items():
        if source := read.get(identity := _identity(path)):
            raise InputError(
                f"Writing {what} to {path} would replace the input {source}. Name another file."
            )
        if (other := taken.setdefault(identity, what)) != what:
            raise InputError(f"Both {other} and {what} would go to {path}. Name another file.")
    for path in wanted.values():
        with _writing(path) as target:
            if held := next(filter(None, (taken.get(_identity(p)) for p in target.parents)), None):
                raise OSError(f"{held} would take the place of its folder")
            TemporaryFile(dir=next(filter(Path.exists, target.parents), target.parent)).close()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces ``path`` if the block ends without an error.

    A symbolic link stays, and the file that it names is replaced.
    """
    with _writing(path) as target:
        # The name's end is enough to keep its suffix, and leaves room within the system's limit.
        partial = target.parent / f".{uuid4().hex[:8]}.{path.name[-40:]}"
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            # Or a power cut could leave the new name on data that never reached the disk.
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    """Yield the file behind any links, if it may be replaced. The system's errors name ``path``."""
    try:
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            pass
        else:
            if not stat.S_ISREG(mode):
                raise OSError("it is a folder" if stat.S_ISDIR(mode) else "it is not a plain file")
            # Renaming over a file asks nothing of its permissions, and root may open any.
            if not mode & 0o222:
                raise OSError("it is read-only")
            path.open("r+b").close()
        yield Path(os.path.realpath(path))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _identity(path: Path) -> Hashable:
    """What all the names of one file share, whether it exists yet or not."""
    real = os.path.realpath(path)
    # Some network drives number all their files 0.
    if os.path.exists(real) and (found := os.stat(real)).st_ino:
        return found.st_dev, found.st_ino
    return real.casefold() if sys.platform in ("win32", "darwin") else real
