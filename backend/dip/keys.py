"""Keys: a whole pose that a plan passes through, or heads for.

The compact space is linear, so the least change that puts an estimate on a key is known exactly. An
adapter round the network learns the rest: what a body does on its way to such a pose.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..diffusion import features
from ..diffusion.spaces import CompactSpace
from . import slots
from .config import DipConfig
from .networks import Conditioning

# How far a key may be from what the space can draw, in the units of `features.importance`.
_SLACK = 0.05
_BRAKING_FRAMES, _BRAKING_WEIGHT = 2, 18.0
_TIMING = 5
_IMPORTANCE = features.importance().tolist()
_POSE = features.SIZE - features.HEIGHT

Gains = dict[tuple[int, bool], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Keys:
    """One key for each sample of a batch, as seen from the prefix's last frame.

    Attributes:
        rows: Feature rows, shape (batch, columns).
        frames: Whole frames from now, from 1, shape (batch,). They may lie beyond the plan.
        group: So many neighbouring samples share their step, and their frame if it is in the plan.
        resting: Whether the pelvis comes to rest over the ground on the keys.
    """

    rows: Tensor
    frames: Tensor
    group: int
    resting: bool = False


class Sight:
    """A batch of keys as the space sees them.

    Args:
        kept: The noise schedule's cumulative alphas.
        gains: A store for what depends only on the space, the schedule and a key's frame.

    Attributes:
        guess: The likeliest code if the data were Gaussian; zero for a key beyond the plan.
        described: What the adapter is told.
    """

    def __init__(
        self,
        space: CompactSpace,
        kept: Tensor,
        gains: Gains,
        keys: Keys,
        prefix: Tensor,
    ) -> None:
        horizon, self._group = len(space.future_mean), keys.group
        frames = keys.frames[:: keys.group].clamp(max=horizon + 1)
        if frames.is_cpu:
            used, self._kind = frames.unique(return_inverse=True)
            kinds = [(frame, keys.resting) for frame in used.tolist()]
        else:
            # Asking a GPU which frames are in use would stall it.
            kinds = [(frame + 1, keys.resting) for frame in range(horizon + 1)]
            self._kind = frames - 1
        for kind in set(kinds) - set(gains):
            gains[kind] = _gains(space, kept, *kind)
        drawn, self._gains = map(torch.stack, zip(*(gains[kind] for kind in kinds), strict=True))
        self._drawn = drawn[self._kind]

        index, importance = frames.clamp(max=horizon) - 1, prefix.new_tensor(_IMPORTANCE)
        forecast = self._times(prefix, _seen(space.forecast, index).transpose(0, 1))
        forecast = forecast + _seen(space.future_mean, index).repeat_interleave(keys.group, dim=0)
        self._miss = functional.pad(keys.rows * importance, (0, 2)) - forecast
        noisiest = torch.full_like(keys.frames, len(kept) - 1)
        self.guess = self.pull(prefix.new_zeros(len(prefix), space.size), noisiest)

        seconds = keys.frames[:, None] / features.FPS
        waves = [seconds, seconds.log(), torch.exp(-4 * seconds), (3 * seconds).cos()]
        timing = torch.cat([*waves, keys.frames[:, None] > horizon], dim=1)
        pose = ((keys.rows - space.future_mean[0]) * importance)[:, features.HEIGHT :]
        parts = [self.guess / space.spread, self._miss[:, : slots.COLUMNS], 2 * pose]
        self.described = torch.cat([torch.asinh(torch.cat(parts, dim=1)), timing], dim=1)

    def pull(self, estimate: Tensor, step: Tensor) -> Tensor:
        """The estimate given the key, with the doubt that a Gaussian would have at this step."""
        gains = self._gains[self._kind, step[:: self._group]]
        return estimate + self._times(self._miss - self._times(estimate, self._drawn), gains)

    def _times(self, vectors: Tensor, matrices: Tensor) -> Tensor:
        return (vectors.unflatten(0, (-1, self._group)) @ matrices).flatten(0, 1)


def _seen(rows: Tensor, index: Tensor) -> Tensor:
    """What a key is compared with on some frames: their rows, and then the pelvis's last step."""
    at, before = rows[..., index, :], rows[..., (index - _BRAKING_FRAMES).clamp(min=0), :]
    importance = rows.new_tensor(_IMPORTANCE)
    return torch.cat([at * importance, _BRAKING_WEIGHT * (at - before)[..., :2]], dim=-1)


def _gains(space: CompactSpace, kept: Tensor, frame: int, resting: bool) -> tuple[Tensor, Tensor]:
    """What each coefficient draws on a frame, and for each step the Kalman gain back from that."""
    if frame > len(space.future_mean):
        nothing = kept.new_zeros(space.size, features.SIZE + 2)
        return nothing, nothing.T.repeat(len(kept), 1, 1)
    index = torch.tensor([frame - 1], device=kept.device)
    drawn = space.scale[:, None] * _seen(space.basis / space.weights, index)[:, 0]
    drawn[:, -2:] *= resting
    doubt = 1 / (space.spread**-2 + (kept / (1 - kept))[:, None])
    shared = drawn.T * doubt[:, None]
    slack = _SLACK**2 * torch.eye(drawn.shape[1], device=kept.device)
    return drawn, torch.linalg.solve(shared @ drawn + slack, shared).contiguous()


class KeyAdapter(nn.Module):
    """Shifts what a network is given, and refines what it gives. Without a key it is not run."""

    def __init__(self, config: DipConfig) -> None:
        super().__init__()
        size, width = config.coefficients, config.width // 2 + 16
        self._sizes = [size, config.prefix_size, slots.FEATURES]
        self.enter = nn.Linear(size + slots.COLUMNS + _POSE + _TIMING, width)
        self.step = nn.Embedding(config.diffusion_steps, width)
        self.trust = nn.Embedding(config.diffusion_steps, size)
        self.shift = nn.Linear(width, sum(self._sizes))
        self.compare = nn.Linear(width + 2 * size + config.prefix_size, width)
        self.leave = nn.Linear(width, size)
        for layer in (self.step, self.trust, self.shift, self.leave):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def before(
        self, noisy: Tensor, step: Tensor, given: Conditioning, sight: Sight
    ) -> tuple[Tensor, Conditioning, Tensor]:
        """The network's shifted inputs, and the state that `after` goes on from."""
        state = functional.silu(self.enter(sight.described) + self.step(step))
        code, prefix, targets = self.shift(state).split(self._sizes, dim=1)
        shifted = Conditioning(given.prefix + prefix, given.code, given.targets + targets)
        return noisy + code + self.trust(step) * sight.guess, shifted, state

    def after(self, state: Tensor, noisy: Tensor, estimate: Tensor, prefix: Tensor) -> Tensor:
        """A correction to an estimate that is already on the key."""
        compared = self.compare(torch.cat([state, noisy, estimate, prefix], dim=1))
        correction: Tensor = self.leave(functional.silu(compared))
        return correction
