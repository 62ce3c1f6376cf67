"""PPO for trajectories that a slightly older policy took, with few waits for the device.

The ratio is clipped about the policy as an update finds it, and frames are weighed by how much
likelier that makes them than the one that acted did (decoupled PPO, Hilton et al., 2022).
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ....rigs.arrays import FloatArray
from ....rigs.errors import InputError
from ...devices import has_fast_bfloat16
from ...physics.policy.network import OBSERVED, TrackingPolicy
from ...physics.policy.regulator import BALANCING
from .workers import Trajectories

_DISCOUNT, _TRACE, _CLIP, _HEAVIEST = 0.98, 0.92, 0.2, 2.0
_EPOCHS, _FEWEST_BATCHES, _LARGEST_BATCH = 4, 6, 4096
# A body that earns 1 on every frame is worth this much.
_BEST_VALUE = 5.0
_CRITIC_RATE = 6e-4
# The actor's rate is throttled so that an update moves it by about this KL divergence at most.
_STRIDE = 0.03


class _Network(nn.Module):
    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))

    def forward(self, values: Tensor) -> Tensor:
        *hidden, last = self.layers
        with torch.autocast("cpu", enabled=values.is_cpu and has_fast_bfloat16(values.device)):
            for layer in hidden:
                values = nn.functional.silu(layer(values))
        result: Tensor = last(values.float())
        return result


class Learner(nn.Module):
    """Attributes:
    mean: Of the observations.
    spread: Likewise.
    throttle: The share of its rate that the actor learns at.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int, device: torch.device) -> None:
        super().__init__()
        self.actor = _Network([OBSERVED, width, width * 7 // 10, len(BALANCING)])
        self.critic = _Network([OBSERVED, width, width // 2, width // 2, 1])
        self.register_buffer("mean", torch.zeros(OBSERVED))
        self.register_buffer("spread", torch.ones(OBSERVED))
        for tensor in self.actor.layers[-1].parameters():
            tensor.data *= 0.01
        self.to(device)
        groups = [{"params": each.parameters()} for each in (self.actor, self.critic)]
        self.optimiser, self.throttle = torch.optim.Adam(groups, eps=1e-6, fused=True), 0.3

    def _tensors(self) -> dict[str, Tensor]:
        layers = enumerate(self.actor.layers)
        weights = {f"{k}{i}": v for i, layer in layers for k, v in layer.state_dict().items()}
        return {"mean": self.mean, "spread": self.spread} | weights

    def adopt(self, tensors: dict[str, Tensor]) -> None:
        """Act as this policy does. Units that it lacks are there, but nothing listens to them."""
        for name, own in self._tensors().items():
            if (given := tensors.get(name)) is not None:
                own[: len(given)] = 0
                own[tuple(map(slice, given.shape))] = given.to(own)

    def policy(self) -> TrackingPolicy:
        """A copy of the actor, fetched from the device in one piece."""
        tensors = self._tensors()
        flat = torch.cat([each.flatten() for each in tensors.values()]).cpu()
        parts = zip(tensors.items(), flat.split([t.numel() for t in tensors.values()]), strict=True)
        return TrackingPolicy({name: part.view(own.shape).numpy() for (name, own), part in parts})

    def learn(self, trajectories: list[Trajectories], rate: float, eagerness: float) -> float:
        """Update both networks. Returns how far the actor moved, as a KL divergence.

        Args:
            rate: The actor's highest. With 0 the critic learns alone.
            eagerness: From 1 down to 0. It scales the rates and the stride.
        """

        def sent(parts: list[FloatArray]) -> Tensor:
            return torch.from_numpy(np.concatenate(parts, axis=1)).to(self.mean.device).float()

        observed, actions = (
            sent([s.observed for s in trajectories]),
            sent([s.actions for s in trajectories]),
        )
        log_odds, rewards, lost, ended, noise = sent([_scalars(s) for s in trajectories]).unbind(2)
        seen, actions, noise = observed[:-1].flatten(0, 1), actions.flatten(0, 1), noise.view(-1, 1)

        def odds_of(means: Tensor, rows: Tensor | slice) -> Tensor:
            return -0.5 * ((actions[rows] - means) / noise[rows]).square().sum(dim=1)

        with torch.no_grad():
            values, before = self.critic(observed)[..., 0], self.actor(seen)
            gains = advantages(rewards * (1 - _DISCOUNT) * _BEST_VALUE, values, lost, ended)
            returns, start = (gains + values[:-1]).flatten(), odds_of(before, slice(None))
            gains = ((gains - gains.mean()) / (gains.std() + 1e-8)).flatten()
            gains *= (start - log_odds.flatten()).exp().clamp(max=_HEAVIEST)
        for group, own in zip(
            self.optimiser.param_groups, (rate * self.throttle, _CRITIC_RATE), strict=True
        ):
            group["lr"] = own * eagerness
        batches = max(_FEWEST_BATCHES, len(seen) // _LARGEST_BATCH)
        for _ in range(_EPOCHS):
            for rows in torch.randperm(len(seen), device=seen.device).chunk(batches):
                batch, gain = seen[rows], gains[rows]
                ratio = (odds_of(self.actor(batch), rows) - start[rows]).clamp(max=2).exp()
                earned = torch.minimum(ratio * gain, ratio.clamp(1 - _CLIP, 1 + _CLIP) * gain)
                loss = nn.functional.mse_loss(self.critic(batch)[:, 0], returns[rows])
                self.optimiser.zero_grad()
                torch.autograd.backward(loss - earned.mean())
                for network in (self.actor, self.critic):
                    nn.utils.clip_grad_norm_(network.parameters(), 5.0)
                self.optimiser.step()
        with torch.no_grad():
            moved = 0.5 * ((self.actor(seen) - before) / noise).square().sum(dim=1).mean().item()
        if not math.isfinite(moved):
            raise InputError("Training diverged. Lower the learning_rate.")
        if moved:
            change = np.clip((_STRIDE * eagerness / moved) ** 0.25, 0.7, 1.1)
            self.throttle = min(self.throttle * float(change), 1.0)
        return moved


def advantages(rewards: Tensor, values: Tensor, lost: Tensor, ended: Tensor) -> Tensor:
    """Generalised advantage estimates, shape (frames, bodies). ``values`` has one more frame.

    A body that ``ended`` could have gone on, so its last value stands in for its next.
    """
    going = 1 - lost - ended
    gains = rewards + _DISCOUNT * (going * values[1:] + ended * values[:-1]) - values[:-1]
    for frame in reversed(range(len(gains) - 1)):
        gains[frame].addcmul_(going[frame], gains[frame + 1], value=_DISCOUNT * _TRACE)
    return gains


def _scalars(own: Trajectories) -> FloatArray:
    noise = np.full_like(own.rewards, own.noise)
    columns = [own.log_odds, own.rewards, own.lost, own.ended, noise]
    return np.stack(columns, axis=2, dtype=np.float32)
