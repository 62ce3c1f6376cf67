"""One batch's gradients. On CUDA a step's thousands of small kernels are launched as one graph."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ..diffusion import graphs

Loss = Callable[[], Tensor]


def differentiated(model: nn.Module, batch_loss: Loss, replayable: bool) -> Loss:
    """Gives a new batch's loss on each call, and leaves its gradients in the model.

    Args:
        replayable: The loss draws with torch alone, reads no tensor on the host, and keeps whatever
            changes from batch to batch in tensors that it overwrites.
    """

    def step() -> Tensor:
        model.zero_grad()
        loss = batch_loss()
        torch.autograd.backward(loss)
        return loss.detach()

    if not (replayable and graphs.can_record(next(model.parameters()))):
        return step
    constants = SentOnce()

    @cache
    def recording() -> graphs.Replay:
        return graphs.record(step_without_sending, ())

    def step_without_sending() -> Tensor:
        with constants:
            return step()

    return lambda: recording()()


class SentOnce(TorchFunctionMode):
    """Keeps on the device the Python numbers that are used as indices or made into tensors.

    Torch would send them again on every use, which a CUDA graph cannot record.
    """

    def __init__(self) -> None:
        super().__init__()
        self._sent: dict[tuple[str, torch.dtype], Tensor] = {}

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        name = function.__name__
        if name == "new_tensor":
            return self._kept(args[1], args[0].dtype, args[0].device).clone()
        if name in ("__getitem__", "__setitem__"):
            own, index, *values = args
            index = tuple(
                self._kept(each, torch.long, own.device) if isinstance(each, list) else each
                for each in (index if isinstance(index, tuple) else [index])
            )
            values = [
                each if torch.is_tensor(each) else self._kept(each, own.dtype, own.device)
                for each in values
            ]
            args = own, index, *values
        return function(*args, **(kwargs or {}))

    def _kept(self, values: object, dtype: torch.dtype, device: torch.device) -> Tensor:
        if (key := (repr(values), dtype)) not in self._sent:
            self._sent[key] = torch.tensor(values, dtype=dtype, device=device)
        return self._sent[key]
