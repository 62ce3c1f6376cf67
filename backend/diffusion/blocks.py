"""The residual block of which the MLP networks are built."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class GatedBlock(nn.Module):
    """A gated feed-forward block whose input is scaled and shifted by a condition."""

    def __init__(self, width: int, hidden: int, condition: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.modulate = nn.Linear(condition, 2 * width)
        self.expand = nn.Linear(width, 2 * hidden)
        self.project = nn.Linear(hidden, width)
        nn.init.zeros_(self.modulate.weight)
        nn.init.zeros_(self.project.weight)

    def forward(self, state: Tensor, condition: Tensor) -> Tensor:
        scale, shift = self.modulate(condition).chunk(2, dim=-1)
        normal = functional.layer_norm(state, state.shape[-1:])
        value, gate = self.expand(torch.addcmul(shift, normal, 1 + scale)).chunk(2, dim=-1)
        hidden = value * functional.silu(gate)
        if self.dropout:
            hidden = functional.dropout(hidden, self.dropout, self.training)
        update: Tensor = self.project(hidden)
        return state + update
