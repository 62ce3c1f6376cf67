"""Spreading work over the machine, a process for each core."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Given = TypeVar("Given")
Made = TypeVar("Made")


def processes(count: int) -> ProcessPoolExecutor:
    """A pool whose processes keep to one thread each, and end when this one does."""
    return ProcessPoolExecutor(count, get_context("spawn"), _settle)


def on_every_core(
    work: Callable[[Given], Made], items: Iterable[Given], cores: int = 0
) -> Iterator[Made]:
    """Results in order, from so many processes, or else one for each of torch's threads."""
    with processes(cores or torch.get_num_threads()) as pool:
        yield from pool.map(work, items)


def _settle() -> None:
    # The limit reaches the libraries that are loaded, and the variables those that are not yet.
    threadpool_limits(1)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    torch.set_num_threads(1)
    # Ctrl+C reaches the parent too, which closes the pool.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
