"""A tracking policy as a torch module, for learning."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from ...devices import has_fast_bfloat16
from ...physics.policy.network import OBSERVED, TrackingPolicy
from ...physics.policy.regulator import BALANCING


class Network(nn.Module):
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


class Actor(nn.Module):
    """Attributes:
    mean: Of the observations.
    spread: Likewise.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.actor = Network([OBSERVED, width, width * 7 // 10, len(BALANCING)])
        self.register_buffer("mean", torch.zeros(OBSERVED))
        self.register_buffer("spread", torch.ones(OBSERVED))
        for tensor in self.actor.layers[-1].parameters():
            tensor.data *= 0.01

    def _tensors(self) -> dict[str, Tensor]:
        layers = enumerate(self.actor.layers)
        weights = {f"{k}{i}": v for i, layer in layers for k, v in layer.state_dict().items()}
        return {"mean": self.mean, "spread": self.spread} | weights

    def adopt(self, tensors: dict[str, Tensor]) -> None:
        """Act as this policy does. Units and observations that it lacks are there, but unheard."""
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
