"""Compiling functions when they are first called, and keeping the machine code on disk."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    # Sums may be reordered, so that they use vector instructions. Not-a-number keeps its meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def compiled(function: _Function) -> _Function:
    """As `numba.njit`, but numba is not imported until the function is needed."""
    return cast(_Function, _Deferred(function, cache=True, nogil=True, _nrt=True))


def inner(function: _Function) -> _Function:
    """For a function that only compiled ones call, and that makes no array.

    It has no entry from Python and counts no references, so it compiles and runs faster.
    """
    return cast(_Function, _Deferred(function, no_cpython_wrapper=True, _nrt=False))


class _Deferred:
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self._function = function
        self._options: dict[str, Any] = _OPTIONS | options

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    @cached_property
    def dispatcher(self) -> Any:
        import numba

        config: Any = numba.config
        usual = config.CACHE_LOCATOR_CLASSES
        config.CACHE_LOCATOR_CLASSES = f"{__name__}.{Locator.__name__}"
        try:
            options = self._options.copy()
            if not cache_folder():
                options["cache"] = False
            return numba.njit(**options)(self._function)
        finally:
            config.CACHE_LOCATOR_CLASSES = usual

    @property
    def _numba_type_(self) -> Any:
        """Lets one compiled function call another."""
        return self.dispatcher._numba_type_


@cache
def cache_folder() -> Path | None:
    """Named for these sources. None if there is nowhere to write.

    The Python environment is the choice, so that the code goes when that does.
    """
    digest = hashlib.sha256(__name__.encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    roots = (os.environ.get("NUMBA_CACHE_DIR"), os.path.join(sys.prefix, "var/cache"), "~/.cache")
    for root in filter(None, roots):
        folder = Path(os.path.expanduser(root), "bodydouble", digest.hexdigest()[:16])
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


class Locator:
    """Tells numba where a function's machine code is kept.

    Its own locators miss a change to a function that is called from another file, and compile
    again for each copy of the package.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._line = function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Callable[..., Any], _file: str) -> "Locator":
        return cls(function)

    def ensure_cache_path(self) -> None:
        os.makedirs(self.get_cache_path(), exist_ok=True)

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> None:
        """The folder's name already stands for the sources."""

    def get_disambiguator(self) -> str:
        return str(self._line)
