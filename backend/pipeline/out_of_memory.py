"""Running out of memory: a take that a GPU cannot finish is made again on the CPU."""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import torch

from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ..live import Live

Events = Generator[Chunk | Take, None, None]

# Only CUDA's allocator has an error class for it. Metal, cuBLAS and the CPU only say so.
_GPU_IS_FULL = re.compile("out of memory|CUBLAS_STATUS_ALLOC_FAILED")
_HOST_IS_FULL = "DefaultCPUAllocator"


def with_cpu_retry(
    generate: Callable[[Live | None], Events], live: Live | None, leave_gpu: Callable[[], str]
) -> Events:
    """The events of a take. If the GPU fills up, its chunks start over and its progress waits.

    Args:
        leave_gpu: Makes ``generate`` use the CPU, and gives the warning for the take's report.
    """
    retraced, reached = _Retraced(live) if live else None, 0.0
    try:
        with closing(generate(retraced)) as events:
            for event in events:
                reached = event.progress if isinstance(event, Chunk) else reached
                yield event
        return
    except RuntimeError as error:
        if not (isinstance(error, torch.OutOfMemoryError) or _GPU_IS_FULL.search(str(error))):
            raise
    # Only now is the error gone, and with it the tensors that its traceback held.
    warning = leave_gpu()
    if retraced:
        retraced.rewind()
    with closing(generate(retraced)) as events:
        for event in events:
            if isinstance(event, Chunk):
                yield replace(event, progress=max(event.progress, reached))
            else:
                warnings = (*event.report.warnings, warning)
                yield replace(event, report=replace(event.report, warnings=warnings))


@contextmanager
def plain_memory_errors() -> Iterator[None]:
    """Torch's failure to get the computer's own memory, as the `MemoryError` that numpy's is."""
    try:
        yield
    except RuntimeError as error:
        if _HOST_IS_FULL in str(error):
            raise MemoryError(str(error)) from error
        raise


class _Retraced(Live):
    """A live take's mailbox that can give its revisions again, each on the turn that it came."""

    def __init__(self, live: Live) -> None:
        super().__init__()
        self._live = live
        self._given: list[Shot | None] = []
        self._again: deque[Shot | None] = deque()

    def rewind(self) -> None:
        self._again = deque(self._given)

    @property
    def finished(self) -> bool:
        return not self._again and self._live.finished

    def collect(self) -> Shot | None:
        if self._again:
            return self._again.popleft()
        self._given.append(self._live.collect())
        return self._given[-1]
