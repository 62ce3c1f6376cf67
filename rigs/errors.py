"""The error that every layer raises for input it cannot use."""

import reprlib

import numpy as np


class InputError(ValueError):
    """Bad input. The message names the cause and is fit to show to the user as it is."""


def shown(value: object) -> str:
    """A value as a message shows it: short, and safe to print."""
    if isinstance(value, str):
        short = value if len(value) <= 60 else value[:57] + "..."
        return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short) + '"'
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)
