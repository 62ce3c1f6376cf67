"""Whether a dataclass that was built from JSON holds what its annotations say."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

_Test = Callable[[Any], bool]
_LARGEST = 1e300


def misfit(instance: Any) -> str | None:
    """The name of a field that does not."""
    for name, test in _fields(instance.__class__):
        if not test(getattr(instance, name)):
            return name
    return None


@cache
def _fields(kind: type) -> list[tuple[str, _Test]]:
    return [(name, _test(hint)) for name, hint in get_type_hints(kind).items()]


def _test(hint: Any) -> _Test:
    parts = [_test(part) for part in get_args(hint) if part is not Ellipsis]
    if isinstance(hint, UnionType):
        return lambda value: any(part(value) for part in parts)
    if get_origin(hint) is tuple:
        # A report's tuples each hold one type.
        size = None if Ellipsis in get_args(hint) else len(parts)
        return lambda value: (
            type(value) is tuple and size in (None, len(value)) and all(map(parts[0], value))
        )
    if is_dataclass(hint):
        return lambda value: not misfit(value)
    if hint is float:
        return lambda value: type(value) in (float, int) and abs(value) < _LARGEST
    return lambda value: type(value) is hint
