"""The published DiP network. Its parts have the names that the checkpoints give them."""

import torch
from torch import Tensor, nn

from . import humanml
from .config import HEADS, ClosdConfig
from .targets import ROWS

TEXT_SIZE = 768
_FEED_FORWARD = 1024


class Network(nn.Module):
    def __init__(self, config: ClosdConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.input_process = nn.ModuleDict({"poseEmbedding": nn.Linear(humanml.SIZE, width)})
        self.embed_timestep = nn.ModuleDict({"time_embed": _perceptron(width, width, 1)})
        if config.target_layers is not None:
            encoder = _perceptron(ROWS * 4, width, config.target_layers)
            self.embed_target_cond = nn.ModuleDict({"mlp": encoder})
        self.embed_text = nn.Linear(TEXT_SIZE, width)
        layer = nn.TransformerDecoderLayer(
            width, HEADS, _FEED_FORWARD, dropout=0.0, activation="gelu", batch_first=True
        )
        self.seqTransDecoder = nn.TransformerDecoder(layer, config.layers)
        self.output_process = nn.ModuleDict({"poseFinal": nn.Linear(width, humanml.SIZE)})

    def forward(
        self, noisy: Tensor, step: int, prefix: Tensor, texts: Tensor, target: Tensor
    ) -> Tensor:
        """The clean frames under each text, shape (texts, frames, features).

        Args:
            noisy: Normalised features, shape (frames, features), as ``prefix`` is.
            texts: Token states, shape (texts, tokens, TEXT_SIZE). Zeros mean no text.
            target: Rows of (x, y, z, valid), shape (ROWS, 4).
        """
        frames = torch.cat([prefix, noisy])
        rows = torch.tensor([step, *range(len(frames))], device=noisy.device)
        waves = _waves(rows, self.config.width)
        condition = self.embed_timestep["time_embed"](waves[0])
        if self.config.target_layers is not None:
            condition = condition + self.embed_target_cond["mlp"](target.flatten())
        memory = self.embed_text(texts)
        if self.config.step_is_token:
            memory = torch.cat([condition.expand(len(texts), 1, -1), memory], dim=1)
        else:
            memory = memory + condition
        tokens = self.input_process["poseEmbedding"](frames) + waves[1:]
        decoded = self.seqTransDecoder(tokens.expand(len(texts), -1, -1), memory)
        clean: Tensor = self.output_process["poseFinal"](decoded[:, len(prefix) :])
        return clean


def _perceptron(inputs: int, width: int, further: int) -> nn.Sequential:
    rest = [part for _ in range(further) for part in (nn.SiLU(), nn.Linear(width, width))]
    return nn.Sequential(nn.Linear(inputs, width), *rest)


def _waves(rows: Tensor, width: int) -> Tensor:
    """Rows of the position table of Vaswani et al. 2017, with sines and cosines alternating."""
    angles = rows[:, None] * 10000.0 ** (-torch.arange(0, width, 2, device=rows.device) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
