"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces ``path`` if the block ends without an error."""
    # The name's end is enough to keep its suffix, and leaves room within the system's limit.
    partial = path.parent / f".{uuid4().hex[:8]}.{path.name[-40:]}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            # Or a power cut could leave the new name on data that never reached the disk.
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
