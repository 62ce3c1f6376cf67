"""Linear layers that read their weights in half precision, and multiply in single.

The small batches of sampling spend their time reading weights. A weights file holds half precision
already, so nothing is lost.
"""

from functools import cached_property

import torch
from torch import Tensor, nn


class _Packed(nn.Linear):
    @cached_property
    def _packed(self) -> object:
        return torch.ops.quantized.linear_prepack_fp16(self.weight.data, self.bias.data)

    def forward(self, input: Tensor) -> Tensor:
        if not (input.is_cpu and torch.is_inference_mode_enabled()):
            return super().forward(input)
        product: Tensor = torch.ops.quantized.linear_dynamic_fp16(input, self._packed)
        return product


def pack_for_sampling(network: nn.Module) -> None:
    """For weights that were loaded and will not change. It needs FBGEMM, and so x86 with AVX2."""
    if torch.backends.quantized.engine in ("x86", "fbgemm"):
        for layer in network.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = _Packed
