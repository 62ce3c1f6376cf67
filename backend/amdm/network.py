"""A-MDM's denoising network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..diffusion.blocks import GatedBlock
from .config import AmdmConfig
from .space import OUTLOOK, SITUATION

_STEP_SIZE = 8


class Network(nn.Module):
    """Residual gated blocks. Those that read the state alone run once a frame, not once a step."""

    def __init__(self, config: AmdmConfig, described_size: int, code_size: int) -> None:
        super().__init__()
        width, hidden = config.width, config.hidden
        self.enter_state = nn.Linear(described_size, width)
        self.state_blocks = nn.ModuleList(
            GatedBlock(width, hidden, SITUATION) for _ in range(config.state_depth)
        )
        self.step = nn.Embedding(config.diffusion_steps, _STEP_SIZE)
        self.enter = nn.Linear(_STEP_SIZE + code_size, width)
        self.blocks = nn.ModuleList(
            GatedBlock(width, hidden, _STEP_SIZE + OUTLOOK) for _ in range(config.depth)
        )
        self.leave = nn.Linear(width, 2 * code_size)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(self.leave.bias)

    def read(self, described: Tensor) -> Tensor:
        context: Tensor = self.enter_state(described)
        for block in self.state_blocks:
            context = block(context, 0.3 * described[:, -SITUATION:])
        return context

    def forward(self, noisy: Tensor, step: Tensor | int, context: Tensor) -> Tensor:
        """A mean and a log variance for each coefficient, side by side.

        Args:
            context: What `read` made of the state.
        """
        given = torch.cat([self.step.weight[step].expand(len(noisy), -1), noisy], dim=1)
        state, condition = context + self.enter(given), 0.5 * given[:, : _STEP_SIZE + OUTLOOK]
        for block in self.blocks:
            state = block(state, condition)
        result: Tensor = self.leave(functional.layer_norm(state, state.shape[-1:]))
        return result
