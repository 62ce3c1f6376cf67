"""The processes that torchrun starts for one run. Without it there is one, and nothing is sent.

Only tensors and JSON pass between them. Torch's own object collectives would use pickle.
"""

import atexit
import hashlib
import json
import os
from collections.abc import Callable, Iterable
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, distributed, nn

from ...rigs.errors import InputError

Saved = tuple[dict[str, Tensor], dict[str, Any]]


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def refuse_several(work: str) -> None:
    if count() > 1:
        raise InputError(f"{work} uses PPO, which runs in one process. Run it without torchrun.")


def join(device: torch.device) -> torch.device:
    """Meet the other ranks. Returns this one's own device of the given kind."""
    if count() == 1:
        return device
    if device.type == "mps":
        raise InputError('Ranks cannot share MPS. Run without torchrun, or use "--device cpu".')
    if device.type == "cuda":
        device, found = (
            torch.device("cuda", int(os.environ["LOCAL_RANK"])),
            torch.cuda.device_count(),
        )
        if device.index >= found:
            raise InputError(f"Each rank needs a GPU. Give torchrun --nproc-per-node {found}.")
        torch.cuda.set_device(device)
    if not distributed.is_initialized():
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    return device


def agree(settings: dict[str, Any]) -> None:
    """Stop every rank if any has other settings."""
    if count() == 1:
        return
    digest = _tensor(hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).digest())
    digests = [torch.empty_like(digest) for _ in range(count())]
    distributed.all_gather(digests, digest)
    for index, other in enumerate(digests):
        if not other.equal(digests[0]):
            raise InputError(
                f"Ranks 0 and {index} differ in their data, base, config, limits or seed. "
                "Give every machine the same files and arguments."
            )


def from_first(read: Callable[[], Saved]) -> Saved:
    """What ``read`` gives or refuses on rank 0, which alone calls it."""
    if count() == 1:
        return read()
    tensors: dict[str, Tensor] = {}
    note: dict[str, Any] = {}
    if rank() == 0:
        try:
            tensors, note["about"] = read()
        except InputError as error:
            note["error"] = str(error)
    note = json.loads(_broadcast(json.dumps(note).encode()))
    if "error" in note:
        raise InputError(note["error"])
    packed = safetensors.torch.save({k: v.cpu().contiguous() for k, v in tensors.items()})
    return safetensors.torch.load(_broadcast(packed)), note["about"]


def share(model: nn.Module) -> None:
    """Give every rank the model of rank 0. Two machines' fits differ, if only in their signs."""
    model.load_state_dict(from_first(lambda: (model.state_dict(), {}))[0])


def average(parameters: Iterable[nn.Parameter], *numbers: float) -> list[float]:
    """Replace the gradients by their mean over the ranks, and return the numbers' means."""
    if count() == 1:
        return list(numbers)
    gradients = []
    for parameter in parameters:
        if parameter.requires_grad:
            # A batch may leave a part unused on one rank only.
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            gradients.append(parameter.grad)
    device = gradients[0].device if gradients else None
    parts = [torch.tensor(numbers, device=device), *(each.flatten() for each in gradients)]
    flat = torch.cat(parts)
    distributed.all_reduce(flat)
    means, *pieces = (flat / count()).split([len(part) for part in parts])
    for gradient, piece in zip(gradients, pieces, strict=True):
        gradient.copy_(piece.view(gradient.shape))
    return [float(mean) for mean in means.cpu()]


def _broadcast(data: bytes) -> bytes:
    size = torch.tensor(len(data))
    distributed.broadcast(size, 0)
    buffer = torch.empty(int(size), dtype=torch.uint8) if rank() else _tensor(data)
    distributed.broadcast(buffer, 0)
    return buffer.numpy().tobytes()


def _tensor(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)
