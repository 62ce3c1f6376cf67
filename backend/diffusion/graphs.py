"""CUDA graphs: a loop's hundreds of small kernels, launched as one."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

_WARM_UPS = 3
# Runs the recorded work again, and gives the tensor that it writes to.
Replay = Callable[[], Tensor]


class Graphs:
    """The recordings of one function, one for each shape of its inputs.

    The function must not read tensors on the host or make them from Python's values, and whatever
    else it reads, such as weights, must stay where it is.
    """

    def __init__(self) -> None:
        self._recorded: dict[tuple[torch.Size, ...], tuple[list[Tensor], Replay]] = {}

    def run(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        if not can_record(inputs[0]):
            return function(*inputs)
        shapes = tuple(each.shape for each in inputs)
        if shapes not in self._recorded:
            buffers = [each.clone() for each in inputs]
            self._recorded[shapes] = buffers, record(function, buffers)
        buffers, replay = self._recorded[shapes]
        for buffer, each in zip(buffers, inputs, strict=True):
            buffer.copy_(each)
        return replay().clone()


def can_record(tensor: Tensor) -> bool:
    return tensor.is_cuda


def record(function: Callable[..., Tensor], buffers: Sequence[Tensor]) -> Replay:
    """The function is run a few times first, and then its work is recorded without being done."""
    # Libraries set themselves up on their first calls, which must not be recorded.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(_WARM_UPS):
            function(*buffers)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = function(*buffers)

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay
