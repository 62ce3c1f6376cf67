"""What something costs, in a way that the machine's other work hardly changes."""

import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")


def timed(work: Callable[..., _T], *arguments: object) -> tuple[_T, float]:
    """Its result, and the processor's seconds."""
    begun = time.process_time()
    return work(*arguments), time.process_time() - begun
