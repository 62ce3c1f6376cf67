"""PPO, by which Diffuse-CLoC's coach learns."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ....rigs.arrays import BoolArray, FloatArray
from ....rigs.errors import InputError
from ...physics.policy.network import OBSERVED
from .actor import Actor, Network

_DISCOUNT, _TRACE, _CLIP = 0.98, 0.92, 0.2
_EPOCHS, _FEWEST_BATCHES, _LARGEST_BATCH = 4, 6, 4096
# A body that earns 1 on every frame is worth this much.
_BEST_VALUE = 5.0
_CRITIC_RATE = 6e-4
# The actor's rate is throttled so that an update moves it by about this KL divergence at most.
_STRIDE = 0.03


@dataclass(frozen=True, eq=False)
class Trajectories:
    """What some bodies did under the present policy. Shapes start with (frames, bodies).

    Attributes:
        observed: Scaled, and with one more frame: the one after the last.
        ended: Who started again without having fallen.
        noise: The spread of what was added to the policy's actions.
    """

    observed: FloatArray
    actions: FloatArray
    rewards: FloatArray
    lost: BoolArray
    ended: BoolArray
    noise: float


class Learner(Actor):
    """Attributes:
    throttle: The share of its rate that the actor learns at.
    """

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.critic = Network([OBSERVED, width, width // 2, width // 2, 1])
        groups = [{"params": each.parameters()} for each in (self.actor, self.critic)]
        self.optimiser, self.throttle = torch.optim.Adam(groups, eps=1e-6, fused=True), 0.3

    def learn(self, done: Trajectories, rate: float, eagerness: float) -> float:
        """Update both networks. Returns how far the actor moved, as a KL divergence.

        Args:
            rate: The actor's highest. With 0 the critic learns alone.
            eagerness: From 1 down to 0. It scales the rates and the stride.
        """
        parts = done.observed, done.actions, done.rewards, done.lost, done.ended
        observed, actions, rewards, lost, ended = (torch.from_numpy(each).float() for each in parts)
        seen, actions, noise = observed[:-1].flatten(0, 1), actions.flatten(0, 1), done.noise

        def odds_of(means: Tensor, rows: Tensor | slice) -> Tensor:
            return -0.5 * ((actions[rows] - means) / noise).square().sum(dim=1)

        with torch.no_grad():
            values, before = self.critic(observed)[..., 0], self.actor(seen)
            gains = advantages(rewards * (1 - _DISCOUNT) * _BEST_VALUE, values, lost, ended)
            returns, start = (gains + values[:-1]).flatten(), odds_of(before, slice(None))
            gains = ((gains - gains.mean()) / (gains.std() + 1e-8)).flatten()
        for group, own in zip(
            self.optimiser.param_groups, (rate * self.throttle, _CRITIC_RATE), strict=True
        ):
            group["lr"] = own * eagerness
        batches = max(_FEWEST_BATCHES, len(seen) // _LARGEST_BATCH)
        for _ in range(_EPOCHS):
            for rows in torch.randperm(len(seen)).chunk(batches):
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
