"""The transformer over the present state, the planned states and the planned actions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..physics.policy.observation import NAMES, SERVOS
from .config import ClocConfig
from .states import SIZE


def attention_mask(state_frames: Tensor, action_frames: Tensor) -> Tensor:
    """Whether each token may attend to each, with the states first.

    States see all states and no actions. An action sees nothing later than itself, so the future
    reaches it only through the present state, which filters out the plan's flaws.
    """
    frames = torch.cat([state_frames, action_frames])
    is_state = torch.arange(len(frames), device=frames.device) < len(state_frames)
    return torch.where(is_state[:, None], is_state, frames <= frames[:, None])


class _Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.split, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.project = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        parts = self.split(_normal(tokens)).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4).contiguous()
        # On a CPU, torch's fused attention is ten times slower to train on so few tokens.
        scores = (query @ key.mT * key.shape[-1] ** -0.5).float().masked_fill(~mask, -torch.inf)
        gathered = scores.softmax(dim=-1).to(value) @ value
        tokens = tokens + self.merge(gathered.transpose(1, 2).flatten(2))
        update: Tensor = self.project(functional.relu(self.expand(_normal(tokens))))
        return tokens + update


class Network(nn.Module):
    def __init__(self, config: ClocConfig) -> None:
        super().__init__()
        width = config.width
        self.present = nn.Sequential(
            nn.Linear(len(NAMES) + 1, 4 * width), nn.SiLU(), nn.Linear(4 * width, width)
        )
        self.state_in, self.action_in = nn.Linear(SIZE, width), nn.Linear(len(SERVOS), width)
        self.state_frame = nn.Parameter(0.2 * torch.randn(config.horizon + 1, width))
        self.action_frame = nn.Parameter(0.2 * torch.randn(config.actions, width))
        self.level = nn.Parameter(0.06 * torch.randn(config.levels + 1, width).cumsum(dim=0))
        self.layers = nn.ModuleList(_Layer(width, config.heads) for _ in range(config.layers))
        self.state_out, self.action_out = nn.Linear(width, SIZE), nn.Linear(width, len(SERVOS))

    def forward(
        self, sensed: Tensor, frames: Tensor, states: Tensor, actions: Tensor, levels: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """What the present state has gathered, and corrections to the states and the actions.

        Args:
            frames: How far ahead each planned state is.
            levels: The states' and then the actions'.
        """
        frames = functional.pad(frames, (1, 0))
        mask = attention_mask(frames, torch.arange(actions.shape[1], device=frames.device))
        planned = torch.cat([self.state_in(states), self.action_in(actions)], dim=1)
        planned = planned + functional.embedding(levels, self.level).to(planned)
        places = torch.cat([self.state_frame[frames], self.action_frame]).to(planned)
        tokens = functional.pad(planned, (0, 0, 1, 0)) + places + self.present(sensed)[:, None]
        for layer in self.layers:
            tokens = layer(tokens, mask)
        present, states, actions = _normal(tokens).tensor_split([1, len(frames)], dim=1)
        return present[:, 0], self.state_out(states), self.action_out(actions)


def _normal(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:])
