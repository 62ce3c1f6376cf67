"""The GPUs that tests run on if they are there, and a stand-in for a CUDA graph."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

GPUS = [
    pytest.param(name, marks=pytest.mark.skipif(not found, reason=f"there is no {name} device"))
    for name, found in [
        ("cuda", torch.cuda.is_available()),
        ("mps", torch.backends.mps.is_available()),
    ]
]


class Tape(TorchDispatchMode):
    """Stands in for a CUDA graph: it replays operations on the tensors that they first had."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        self.operations.append((operation, args, kwargs or {}, result))
        return result

    def replay(self):
        for operation, args, kwargs, result in self.operations:
            again = operation(*args, **kwargs)
            if isinstance(result, torch.Tensor) and again.data_ptr() != result.data_ptr():
                result.copy_(again)
