"""A list of clips as it is typed on a command line, be it the backend's or Blender's."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

from ..rigs.errors import InputError, shown

# An action with no end that is not to loop lasts so long.
SECONDS = 4
_NAME = re.compile(r"\w[\w .-]{0,62}")


@dataclass(frozen=True)
class Clip:
    """Its speed is in metres a second. With None, a cycle keeps its own."""

    name: str
    text: str
    loop: bool
    speed: float | None


def listed_clips(cycles: list[str], once: list[str], speeds: list[str]) -> list[Clip]:
    """The first two hold entries such as ``Walk=walk``, and the last such as ``Walk=1.4``."""
    texts, looped = _named(cycles + once), _named(cycles)
    given = {name: _speed(text) for name, text in _named(speeds).items()}
    if unknown := [name for name in given if name not in looped]:
        raise InputError(f"--speed names {shown(unknown[0])}, which is none of the cycles.")
    if empty := [name for name, text in texts.items() if not text]:
        raise InputError(f"The clip {shown(empty[0])} has no prompt. Write it like Walk=walk.")
    return [Clip(name, text, name in looped, given.get(name)) for name, text in texts.items()]


def _named(entries: list[str]) -> dict[str, str]:
    """An entry with no name goes by its own words."""
    found: dict[str, str] = {}
    for entry in entries:
        name, _, value = (part.strip() for part in entry.partition("="))
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{shown(name)} cannot name a file. Write NAME=..., with a name of up to 63 "
                "letters, digits, spaces, dots and dashes."
            )
        if name.casefold() in map(str.casefold, found):
            raise InputError(f"Two clips are named {shown(name)}. Give each its own name.")
        found[name] = value if "=" in entry else name
    return found


def _speed(text: str) -> float:
    with suppress(ValueError):
        if 0 < (speed := float(text)) < math.inf:
            return speed
    raise InputError(f"{shown(text)} is no speed. Write it like --speed Walk=1.4.")
