"""Spreading the tracking of clips over the machine."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Given = TypeVar("Given")
Made = TypeVar("Made")


def on_every_core(work: Callable[[Given], Made], items: Iterable[Given]) -> Iterator[Made]:
    """Results in order, from a process for each of torch's threads."""
    workers = torch.get_num_threads()
    with ProcessPoolExecutor(workers, get_context("spawn"), threadpool_limits, (1,)) as pool:
        yield from pool.map(work, items)
