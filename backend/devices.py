"""The device that runs the models: choosing it, and keeping a GPU busy."""

import logging
import os
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from timeit import repeat

import torch
from torch import Tensor

from ..bridge.process import WHY_THE_CPU
from ..rigs.errors import InputError

DEVICES = ("auto", "cpu", "cuda", "mps")
_GPUS = ("cuda", "mps")
# A take also has many small operations, on each of which a GPU loses time.
_WORTHWHILE_SPEED_UP = 2.0
# About the work of one plan of the shipped DiP: a few candidates through a small network.
_ROWS, _WIDTH, _LAYERS, _STEPS = 8, 1024, 5, 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Probe:
    """What a device made of some products: their time, or else why it cannot do them."""

    seconds: float = 0.0
    failure: str = ""


def choose_device(name: str, training: bool = False) -> torch.device:
    """The named device, which must work. ``auto`` is the `best_device` of those that there are."""
    if name not in DEVICES:
        raise InputError(f'There is no device "{name}". Use one of: {", ".join(DEVICES)}.')
    if name == "auto":
        gpus = {kind: found for kind in _GPUS if (found := _probe(kind))}
        name, why = best_device(gpus, _probe("cpu") if gpus and not training else None)
        if why:
            _log.warning("%s%s", WHY_THE_CPU, why)
    elif name != "cpu":
        advice = 'Use "cpu" or "auto".'
        if not (found := _probe(name)):
            raise InputError(f"This build of torch finds no {name.upper()} device. {advice}")
        if found.failure:
            raise InputError(f"{name.upper()} does not work here: {found.failure}. {advice}")
    return torch.device(name)


def best_device(gpus: Mapping[str, Probe], cpu: Probe | None) -> tuple[str, str]:
    """The first GPU that works and is faster; or else the CPU, and why each GPU was passed over.

    Args:
        cpu: None takes any GPU that works, as suits the large batches of training.
    """
    reasons = []
    for kind, gpu in gpus.items():
        if gpu.failure:
            reasons.append(f"{kind.upper()} does not work here: {gpu.failure}.")
        elif cpu and gpu.seconds * _WORTHWHILE_SPEED_UP > cpu.seconds:
            times = f"{gpu.seconds * 1000:.0f} ms against {cpu.seconds * 1000:.0f} ms"
            reasons.append(f"{kind.upper()} gains too little on models this small: {times}.")
        else:
            return kind, ""
    return "cpu", " ".join(reasons)


@cache
def _probe(kind: str) -> Probe | None:
    """None if there is no such device. Torch counts a card even if it has no code for it."""
    # A driver that is too old, or a card that is, is explained only in a warning.
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        try:
            if torch.get_device_module(kind).is_available():
                return Probe(_time_products(kind))
            causes = []
        except RuntimeError as error:
            causes = [str(error).partition("\n")[0]]
    causes += [" ".join(str(each.message).split())[:300] for each in heard[:1]]
    return Probe(failure=". ".join(cause.rstrip(".") for cause in causes)) if causes else None


def _time_products(kind: str) -> float:
    # Under torchrun, a rank that touched another's card would hold memory on it.
    card = int(os.environ.get("LOCAL_RANK", 0)) % max(torch.cuda.device_count(), 1)
    device = torch.device(f"cuda:{card}" if kind == "cuda" else kind)
    layers = torch.full((_LAYERS, _WIDTH, _WIDTH), 1 / _WIDTH, device=device)

    def plan() -> None:
        rows = torch.ones(_ROWS, _WIDTH).to(device)
        for layer in [*layers] * _STEPS:
            rows = (rows @ layer).relu()
        if not abs(rows.mean().item() - 1) < 0.01:
            raise RuntimeError("it multiplies wrongly")

    # The first run loads the kernels.
    return min(repeat(plan, number=1, repeat=4))


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    has = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(has.get("amx_bf16") or has.get("avx512_bf16"))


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
