"""Choosing the device that runs the models."""

import torch

from ..rigs.errors import InputError

DEVICES = ("auto", "cpu", "cuda", "mps")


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
