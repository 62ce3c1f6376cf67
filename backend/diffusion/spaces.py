"""The spaces in which windows of motion are diffused.

Both are linear, so losses on positions pass straight through them.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from . import features

# From a future and its prefix's code, to the future's code.
Encoder = Callable[[Tensor, Tensor], Tensor]


class FrameSpace(nn.Module):
    """Standardised frames, as in the DiP paper.

    Attributes:
        spread: The standard deviation of each coefficient over the training data.
    """

    mean: Tensor
    scale: Tensor
    spread: Tensor

    def __init__(self, prefix_frames: int, future_frames: int) -> None:
        super().__init__()
        self.prefix_size, self.size = prefix_frames * features.SIZE, future_frames * features.SIZE
        self.register_buffer("mean", torch.zeros(features.SIZE))
        self.register_buffer("scale", torch.ones(features.SIZE))
        self.register_buffer("spread", torch.ones(self.size), persistent=False)

    def fit(self, prefix: Tensor, future: Tensor) -> None:
        self.mean.copy_(future.mean(dim=(0, 1)))
        self.scale.copy_(future.std(dim=(0, 1)).clamp(min=0.02))

    def encode_prefix(self, prefix: Tensor) -> Tensor:
        return ((prefix - self.mean) / self.scale).flatten(1)

    def encode(self, future: Tensor, prefix_code: Tensor) -> Tensor:
        return self.encode_prefix(future)

    def decode(self, code: Tensor, prefix_code: Tensor, columns: int = features.SIZE) -> Tensor:
        return (code.unflatten(1, (-1, features.SIZE)) * self.scale + self.mean)[..., :columns]


class CompactSpace(nn.Module):
    """A few hundred numbers a window, which is what lets a small network learn on a CPU.

    The prefix is whitened by PCA. A ridge regression forecasts the future from it, and the code is
    the principal components of what that forecast misses.

    Attributes:
        spread: The standard deviation of each coefficient over the training data.
    """

    prefix_mean: Tensor
    prefix_basis: Tensor
    future_mean: Tensor
    forecast: Tensor
    basis: Tensor
    scale: Tensor
    spread: Tensor
    weights: Tensor

    def __init__(self, prefix_frames: int, future_frames: int, prefix_size: int, size: int) -> None:
        super().__init__()
        self.prefix_size, self.size = prefix_size, size
        self.register_buffer("prefix_mean", torch.zeros(prefix_frames, features.SIZE))
        self.register_buffer("prefix_basis", torch.zeros(prefix_size, prefix_frames, features.SIZE))
        self.register_buffer("future_mean", torch.zeros(future_frames, features.SIZE))
        self.register_buffer("forecast", torch.zeros(prefix_size, future_frames, features.SIZE))
        self.register_buffer("basis", torch.zeros(size, future_frames, features.SIZE))
        self.register_buffer("scale", torch.ones(size))
        self.register_buffer("spread", torch.ones(size))
        # The near future is what gets performed; the far future is planned again.
        nearness = torch.linspace(1.4, 0.6, future_frames)[:, None]
        self.register_buffer("weights", nearness * features.importance())

    def fit(self, prefix: Tensor, future: Tensor) -> None:
        """Fit to windows of shape (batch, frames, columns)."""
        recency = torch.linspace(0, 1, prefix.shape[1], device=prefix.device)[:, None] ** 3 + 0.25
        weights = recency * features.importance().to(prefix.device)
        self.prefix_mean.copy_(prefix.mean(dim=0))
        axes, spread = principal((prefix - self.prefix_mean) * weights, self.prefix_size)
        self.prefix_basis.copy_(axes * weights / spread[:, None, None])
        code = self.encode_prefix(prefix)

        self.future_mean.copy_(future.mean(dim=0))
        ridge = code.T @ code + 0.002 * len(code) * torch.eye(self.prefix_size, device=code.device)
        moments = code.T @ (future - self.future_mean).flatten(1)
        self.forecast.copy_(torch.linalg.solve(ridge, moments).view_as(self.forecast))

        missed = future - self.future_mean - torch.tensordot(code, self.forecast, dims=1)
        axes, spread = principal(missed.mul_(self.weights), self.size)
        self.basis.copy_(axes)
        # Halfway to whitening: large components lead, but fine ones are not drowned by the noise.
        self.spread.copy_((spread / spread.mean()).sqrt())
        self.scale.copy_(spread / self.spread)

    def encode_prefix(self, prefix: Tensor) -> Tensor:
        return (prefix - self.prefix_mean).flatten(1) @ self.prefix_basis.flatten(1).T

    def encode(self, future: Tensor, prefix_code: Tensor) -> Tensor:
        return self.encoder(self.basis / self.scale[:, None, None])(future, prefix_code)

    def encoder(self, axes: Tensor) -> Encoder:
        """Gives what the forecast misses, along axes that are shaped like a future."""
        onto = (axes * self.weights).flatten(1).T.contiguous()
        mean, forecast = self.future_mean.flatten() @ onto, self.forecast.flatten(1) @ onto
        return lambda future, prefix_code: future.flatten(1) @ onto - prefix_code @ forecast - mean

    def decode(self, code: Tensor, prefix_code: Tensor, columns: int = features.SIZE) -> Tensor:
        """The future's first ``columns`` columns, shape (batch, frames, columns)."""
        forecast = torch.tensordot(prefix_code, self.forecast[..., :columns], dims=1)
        missed = torch.tensordot(code * self.scale, self.basis[..., :columns], dims=1)
        return self.future_mean[:, :columns] + forecast + missed / self.weights[:, :columns]


def principal(centred: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The leading principal axes, shaped like the samples, and the spread along each."""
    # Metal has no kernel for it.
    found = torch.svd_lowrank(centred.flatten(1).cpu(), q=count + count // 4, niter=2)
    values, axes = (each.to(centred.device) for each in found[1:])
    spread = values[:count] / len(centred) ** 0.5
    # A small corpus has fewer directions than were asked for; whitening must not inflate those.
    return axes.T[:count].reshape(count, *centred.shape[1:]), spread.clamp(min=0.02)
