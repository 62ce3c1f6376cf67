"""What DiP is told to do: a performance's learned code, and the time on its clock."""

import math

import torch
from torch import Tensor, nn

# Besides the performances, which count from 0: any motion at all, and plain steered locomotion.
ANY, LOCOMOTION = -2, -1
_WAVES, _FASTEST_PERIOD, _SLOWEST_PERIOD = 24, 8, 640
# Codes are stored this much smaller than they are used, so they learn as fast as the layers do.
_GAIN = 8.0


class Codes(nn.Module):
    """Attributes:
    table: `LOCOMOTION`'s code, and then each performance's. `ANY` is all zeros.
    """

    def __init__(self, performances: int, size: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(performances + 1, size) / _GAIN)
        self.clock = nn.Linear(2 * _WAVES, size, bias=False)

    def forward(self, index: Tensor, clock: Tensor) -> Tensor:
        """Shape (batch, size).

        Args:
            clock: Frames since the performance began. It is NaN where there is none: a gait's
                prefix already tells how far through its stride it is.
        """
        codes = _GAIN * self.table[(index + 1).clamp(min=0)] * (index != ANY)[:, None]
        ends = math.log2(_FASTEST_PERIOD), math.log2(_SLOWEST_PERIOD)
        angles = (
            2 * math.pi * clock[:, None] / torch.logspace(*ends, _WAVES, 2, device=clock.device)
        )
        time = self.clock(torch.cat([angles.sin(), angles.cos()], dim=1).nan_to_num())
        return codes * (1 + time) + time
