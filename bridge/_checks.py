"""Checks on single values. Each returns the value as a plain Python type, or says what is wrong.

``what`` names the value at the start of the message, as in ``'The size of prop "Seat"'``.
"""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..rigs.errors import InputError, shown

# Blender's own limit on frame numbers.
_MAX_FRAME = 1_048_574


def store(instance: object, **checked: object) -> None:
    """Replace a frozen instance's fields with their checked forms: tuples, ints and floats."""
    for name, value in checked.items():
        object.__setattr__(instance, name, value)


def number(value: Any, what: str, low: float, high: float) -> float:
    # NaN fails every comparison, so the range test refuses it too.
    if not _is_number(value) or not low <= value <= high:
        raise InputError(f"{what} is {shown(value)}. Use a number from {low:g} to {high:g}.")
    return float(value)


def integer(value: Any, what: str, low: int, high: int) -> int:
    # Some JSON writers spell 240 as 240.0. Past 2**53 such a number has already lost digits.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{what} is {shown(value)}. Use a whole number from {low} to {high}.")
    return int(value)


def flag(value: Any, what: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{what} is {shown(value)}. Use true or false.")
    return value


def text(value: Any, what: str, limit: int) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is {shown(value)}. Use text.")
    if len(value) > limit:
        raise InputError(f"{what} has {len(value)} characters. The limit is {limit}.")
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise InputError(f"{what} is {shown(value)}, which is not valid Unicode.")
    return value


def choice(value: Any, what: str, valid: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in valid:
        raise InputError(f"{what} is {shown(value)}. Use one of: {', '.join(valid)}.")
    return value


def items(value: Any, what: str, limit: int) -> tuple[Any, ...]:
    if not _is_list(value):
        raise InputError(f"{what} must be a list, not {shown(value)}.")
    if len(value) > limit:
        raise InputError(f"{what} has {len(value)} entries. The limit is {limit}.")
    return tuple(value)


def exactly(value: Any, what: str, parts: Sequence[str]) -> tuple[Any, ...]:
    """A list with one entry for each of ``parts``."""
    if not _is_list(value) or len(value) != len(parts):
        raise InputError(f"{what} is {shown(value)}. Use [{', '.join(parts)}].")
    return tuple(value)


def fields(
    value: Any, what: str, required: Sequence[str], optional: Sequence[str] = ()
) -> dict[str, Any]:
    """A copy of a JSON object that has every required field and no unknown one."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be an object in braces, not {shown(value)}.")
    known = (*required, *optional)
    for name in value:
        if name not in known:
            raise InputError(
                f"{what} has an unknown field {shown(name)}. Its fields are: {', '.join(known)}."
            )
    for name in required:
        if name not in value:
            raise InputError(f'{what} lacks the field "{name}".')
    return dict(value)


def vector(value: Any, what: str, low: float, high: float) -> tuple[float, float, float]:
    x, y, z = (
        number(part, f"{what} in {axis}", low, high)
        for axis, part in zip("xyz", exactly(value, what, "xyz"), strict=True)
    )
    return x, y, z


def position(
    value: Any, what: str, reach: float
) -> tuple[float | None, float | None, float | None]:
    """A point in which ``None`` leaves a coordinate free."""
    x, y, z = (
        None if part is None else number(part, f"{what} in {axis}", -reach, reach)
        for axis, part in zip("xyz", exactly(value, what, "xyz"), strict=True)
    )
    return x, y, z


def frame(value: Any, what: str) -> int:
    return integer(value, what, -_MAX_FRAME, _MAX_FRAME)


def frame_range(value: Any, owner: str) -> tuple[int, int]:
    first, last = exactly(value, f"The frame range of {owner}", ("first", "last"))
    first = frame(first, f"The first frame of {owner}")
    last = frame(last, f"The last frame of {owner}")
    if last < first:
        raise InputError(
            f"The frame range of {owner} runs backwards, from {first} to {last}. "
            "Put the earlier frame first."
        )
    return first, last


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
