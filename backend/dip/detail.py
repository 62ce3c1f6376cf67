"""What the compact space cannot draw of a performance, such as a cartwheel's legs.

The space suits everyday motion. These further components are fitted to what it misses of the
repertoire, and a small network gives them from a plan's estimate. Free motion does without.
"""

import torch
from torch import Tensor, nn

from ..diffusion.spaces import CompactSpace, principal

_COMPONENTS, _HIDDEN = 128, 384


class Detail(nn.Module):
    basis: Tensor

    def __init__(self, space: CompactSpace, code_size: int) -> None:
        super().__init__()
        self.register_buffer("basis", torch.zeros(_COMPONENTS, *space.basis.shape[1:]))
        self.enter = nn.Linear(space.size + space.prefix_size + code_size, _HIDDEN)
        self.leave = nn.Linear(_HIDDEN, _COMPONENTS)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(self.leave.bias)

    def fit(self, space: CompactSpace, prefix: Tensor, future: Tensor) -> None:
        """Fit the components to windows of shape (batch, frames, columns)."""
        past = space.encode_prefix(prefix)
        missed = (future - space.decode(space.encode(future, past), past)) * space.weights
        self.basis.copy_(principal(missed, _COMPONENTS)[0].half())

    def forward(self, estimate: Tensor, prefix: Tensor, code: Tensor) -> Tensor:
        hidden = self.enter(torch.cat([estimate.detach(), prefix, code], dim=1))
        components: Tensor = self.leave(nn.functional.silu(hidden))
        return components

    def axes(self, space: CompactSpace) -> Tensor:
        """For `CompactSpace.encoder`."""
        return self.basis / space.scale[-1]

    def decode(self, space: CompactSpace, components: Tensor) -> Tensor:
        """What they add to the space's own future."""
        return torch.tensordot(components * space.scale[-1], self.basis, dims=1) / space.weights
