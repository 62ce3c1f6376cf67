"""The device that runs the models: choosing it, and keeping a GPU busy."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch
from torch import Tensor

from ..rigs.errors import InputError

DEVICES = ("auto", "cpu", "cuda", "mps")
_GPUS = ("cuda", "mps")


def choose_device(name: str) -> torch.device:
    """The named device; ``auto`` is the first that works of CUDA, MPS and the CPU."""
    if name not in DEVICES:
        raise InputError(f'There is no device "{name}". Use one of: {", ".join(DEVICES)}.')
    if name == "cpu":
        return torch.device("cpu")
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        return torch.device(next((kind for kind, found in available.items() if found), "cpu"))
    if not available[name]:
        raise InputError(
            f'This build of torch finds no {name.upper()} device. Use "cpu" or "auto".'
        )
    return torch.device(name)


def half_precision(device: torch.device) -> AbstractContextManager[object]:
    """Half-precision products on a GPU, for a network large enough to be held up by them."""
    if device.type not in _GPUS:
        return nullcontext()
    # A CUDA graph cannot be recorded with cached casts.
    return torch.autocast(device.type, torch.float16, cache_enabled=False)


@cache
def constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    """These numbers on a device, sent once, since a GPU is waited for on each transfer."""
    with torch.inference_mode(False):
        return torch.tensor(values, device=device)
