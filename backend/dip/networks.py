"""DiP's two denoising networks. They take and return the same things."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..diffusion.blocks import GatedBlock
from . import slots
from .config import DipConfig

_CONDITION = 192
_COMPACT_TOKENS = 4


@dataclass(frozen=True)
class Conditioning:
    """What a plan depends on; each has shape (batch, size)."""

    prefix: Tensor
    code: Tensor
    targets: Tensor


class Network(nn.Module, ABC):
    """Gives the correction to a noisy code.

    Attributes:
        coarse: Multiply in bfloat16, which trains over twice as fast where the device has it.
    """

    coarse = False

    def forward(self, noisy: Tensor, step: Tensor, given: Conditioning) -> Tensor:
        if not self.coarse:
            return self._correction(noisy, step, given)
        with torch.autocast(noisy.device.type, torch.bfloat16):
            return self._correction(noisy, step, given).float()

    @abstractmethod
    def _correction(self, noisy: Tensor, step: Tensor, given: Conditioning) -> Tensor: ...


class GatedMlp(Network):
    """Residual gated blocks over the whole window, modulated by the step, code and targets."""

    def __init__(self, config: DipConfig, prefix_size: int, size: int, text_size: int) -> None:
        super().__init__()
        self.step = nn.Embedding(config.diffusion_steps, _CONDITION)
        self.condition = nn.Linear(text_size + slots.FEATURES, _CONDITION)
        self.enter = nn.Linear(size + prefix_size + slots.FEATURES + _CONDITION, config.width)
        self.blocks = nn.ModuleList(
            GatedBlock(config.width, config.hidden, _CONDITION) for _ in range(config.depth)
        )
        self.leave = nn.Linear(config.width, size)
        nn.init.zeros_(self.leave.weight)

    def _correction(self, noisy: Tensor, step: Tensor, given: Conditioning) -> Tensor:
        condition = self.condition(torch.cat([given.code, given.targets], dim=-1))
        condition = functional.silu(condition + self.step(step))
        state = self.enter(torch.cat([noisy, given.prefix, given.targets, condition], dim=-1))
        for block in self.blocks:
            state = block(state, condition)
        correction: Tensor = self.leave(functional.layer_norm(state, state.shape[-1:]))
        return correction


class TransformerDecoder(Network):
    """The paper's network: prefix and noisy tokens attend to a step-and-target token and the code.

    On raw frames each frame is a token. Compact codes are cut into a few equal tokens.
    """

    def __init__(self, config: DipConfig, prefix_size: int, size: int, text_size: int) -> None:
        super().__init__()
        by_frame, width = config.space == "frames", config.width
        self.prefix_tokens = config.prefix_frames if by_frame else 1
        self.tokens = config.future_frames if by_frame else _COMPACT_TOKENS
        self.token_size = -(-size // self.tokens)
        self.enter_prefix = nn.Linear(prefix_size // self.prefix_tokens, width)
        self.enter = nn.Linear(self.token_size, width)
        self.places = nn.Parameter(torch.randn(self.prefix_tokens + self.tokens, width) * 0.5)
        self.step = nn.Embedding(config.diffusion_steps, width)
        self.targets = nn.Sequential(
            nn.Linear(slots.FEATURES, width), nn.SiLU(), nn.Linear(width, width)
        )
        self.text = nn.Linear(text_size, width)
        layer = nn.TransformerDecoderLayer(
            width, config.heads, config.hidden, dropout=0.0, activation="gelu", batch_first=True
        )
        self.decoder = nn.TransformerDecoder(layer, config.depth)
        self.leave = nn.Linear(width, self.token_size)
        nn.init.zeros_(self.leave.weight)

    def _correction(self, noisy: Tensor, step: Tensor, given: Conditioning) -> Tensor:
        size = noisy.shape[1]
        padded = functional.pad(noisy, (0, self.tokens * self.token_size - size))
        prefix = self.enter_prefix(given.prefix.unflatten(1, (self.prefix_tokens, -1)))
        tokens = torch.cat([prefix, self.enter(padded.unflatten(1, (self.tokens, -1)))], dim=1)
        memory = [self.step(step) + self.targets(given.targets), self.text(given.code)]
        states = self.decoder(tokens + self.places, torch.stack(memory, dim=1))
        correction: Tensor = self.leave(states[:, self.prefix_tokens :])
        return correction.flatten(1)[:, :size]
