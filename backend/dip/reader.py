"""Reading which action a text asks for, and on which side.

A general sentence encoder puts "kick with the left foot" nearer to "kick with the right foot" than
to "boot it, left-footed". The reader moves every wording of one action onto one anchor, far from
the anchors of the others, so the denoiser has a few clear requests to learn instead of thousands.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HIDDEN = 160
# Sharper than it was fitted: half of one action and half of another is neither.
_SHARPNESS = 2.0
# What is left of a recognised text's own features, which still tell a salsa from a twist.
_KEPT = 0.4


class Reader(nn.Module):
    """Turns the text encoder's unit vectors into the features that the denoiser is given.

    Attributes:
        anchors: For each action, shape (actions, size).
        leftward: What the left side adds to each anchor, and the right side takes from it.
    """

    anchors: Tensor
    leftward: Tensor

    def __init__(self, actions: int, size: int) -> None:
        super().__init__()
        self.enter = nn.Linear(size, _HIDDEN)
        self.action = nn.Linear(_HIDDEN, actions + 1)
        self.side = nn.Linear(size + _HIDDEN, 3)
        self.register_buffer("anchors", torch.zeros(actions, size))
        self.register_buffer("leftward", torch.zeros(actions, size))

    def logits(self, texts: Tensor) -> tuple[Tensor, Tensor]:
        """Of each action and, last, of none; and of the right side, no side and the left."""
        scaled = texts * texts.shape[-1] ** 0.5
        hidden = functional.silu(self.enter(scaled))
        return self.action(hidden), self.side(torch.cat([scaled, hidden], dim=-1))

    def forward(self, texts: Tensor) -> Tensor:
        action, side = ((_SHARPNESS * each).softmax(dim=-1) for each in self.logits(texts))
        known, unknown = action[:, :-1], action[:, -1:]
        anchor = known @ self.anchors + (side[:, 2:] - side[:, :1]) * (known @ self.leftward)
        return anchor + (_KEPT + (1 - _KEPT) * unknown) * texts
