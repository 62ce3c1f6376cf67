"""The likeliest motion in a gap: a linear estimate, and a network that corrects it.

Both give the offsets from interpolation as curves that are zero on the two keys, so the keys are
met on any skeleton and the gap can be read at any rate.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...rigs.errors import InputError
from ..diffusion.blocks import GatedBlock
from ..diffusion.settings import check_numbers
from ..diffusion.weights import rebuilding, save_model
from . import features as gap
from .features import GapView
from .trajectories import TrajectoryNetwork

# There is a ridge regression for each of these spans in frames; those between are blended.
SPANS = (2.0, 6.0, 10.0, 16.0, 23.0, 31.0, 40.0, 50.0)
CURVES = 12
_OUTPUTS = CURVES * gap.CHANNELS * 3
# The last curves are too fine for a linear estimate to say anything about.
_LINEAR_OUTPUTS = 8 * gap.CHANNELS * 3
_KIND, _CONDITION = "gaps", 32


@dataclass(frozen=True)
class EstimatorConfig:
    """The network's shape and how it is trained.

    Attributes:
        inputs: How many principal components of the features it reads.
        dropout: The share of each block's hidden units that is left out in training.
        joint_width: Of each joint's state in the trajectory network.
        joint_depth: Its blocks. At 0 there is no such network.
    """

    width: int = 384
    depth: int = 4
    hidden: int = 384
    inputs: int = 448
    dropout: float = field(default=0.0, metadata={"may_be_zero": True})
    joint_width: int = 64
    joint_depth: int = field(default=0, metadata={"may_be_zero": True})
    batch: int = 256
    learning_rate: float = 2e-3

    def __post_init__(self) -> None:
        check_numbers(self)
        if self.dropout >= 1:
            raise InputError(f"dropout is {self.dropout}. Use a share under 1.")
        if self.inputs > gap.SIZE:
            raise InputError(f"inputs is {self.inputs}. Use {gap.SIZE} or fewer.")


PRESETS = {"default": EstimatorConfig(dropout=0.05, joint_depth=4, learning_rate=3e-3)}


def curves(shares: Tensor) -> Tensor:
    """Orthonormal polynomials that are zero at shares 0 and 1, shape (..., CURVES)."""
    x = 2 * shares - 1
    # Gegenbauer's recurrence, of order 5/2: orthogonal under the weight (1 - x^2)^2.
    terms = [torch.ones_like(x), 5 * x]
    for n in range(2, CURVES):
        terms.append(((2 * n + 3) * x * terms[-1] - (n + 3) * terms[-2]) / n)
    order = torch.arange(CURVES, device=x.device)
    squares = (order + 1) * (order + 2) * (order + 3) * (order + 4) / (9 * (2 * order + 5))
    return torch.stack(terms, dim=-1) * (1 - x * x)[..., None] / squares.sqrt()


class Estimator(nn.Module):
    """Gives the curves' coefficients for a batch of gaps.

    Attributes:
        ridge: For each span, from the standardised linear input and a 1 to the coefficients.
        spread: For each span, what the ridge regression leaves of each coefficient.
    """

    linear_mean: Tensor
    linear_scale: Tensor
    ridge: Tensor
    spread: Tensor
    mean: Tensor
    scale: Tensor
    basis: Tensor

    def __init__(self, config: EstimatorConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("linear_mean", torch.zeros(gap.LINEAR_SIZE))
        self.register_buffer("linear_scale", torch.ones(gap.LINEAR_SIZE))
        self.register_buffer("ridge", torch.zeros(len(SPANS), gap.LINEAR_SIZE + 1, _LINEAR_OUTPUTS))
        self.register_buffer("spread", torch.ones(len(SPANS), _OUTPUTS))
        self.register_buffer("mean", torch.zeros(gap.SIZE))
        self.register_buffer("scale", torch.ones(gap.SIZE))
        self.register_buffer("basis", torch.zeros(gap.SIZE, config.inputs))
        self.condition = nn.Sequential(nn.Linear(gap.TIMING_SIZE, _CONDITION), nn.SiLU())
        self.enter = nn.Linear(config.inputs + _CONDITION, config.width)
        self.blocks = nn.ModuleList(
            GatedBlock(config.width, config.hidden, _CONDITION, config.dropout)
            for _ in range(config.depth)
        )
        self.leave = nn.Linear(config.width, _OUTPUTS)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(self.leave.bias)
        sizes = config.joint_width, config.joint_depth, CURVES, config.dropout
        self.trajectories = TrajectoryNetwork(*sizes) if config.joint_depth else None

    def forward(self, view: GapView, span: Tensor, shares: Tensor, correct: bool = True) -> Tensor:
        """Offsets, shape (times, CHANNELS, 3, batch), at shares of shape (times, batch).

        Args:
            correct: False gives the linear estimate alone.
        """
        blend, linear = _blend(span), self._standardised(view.linear)
        coefficients = (blend[..., None] * linear[:, None]).flatten(1) @ self.ridge.flatten(0, 1)
        coefficients = functional.pad(coefficients, (0, _OUTPUTS - _LINEAR_OUTPUTS))
        if correct:
            condition = self.condition(view.timing)
            state = self.enter(
                torch.cat([self._squashed(view.features) @ self.basis, condition], dim=1)
            )
            for block in self.blocks:
                state = block(state, condition)
            correction = self.leave(functional.layer_norm(state, state.shape[-1:]))
            coefficients = torch.addcmul(coefficients, correction, blend @ self.spread)
        offsets = curves(shares.T) @ coefficients.unflatten(1, (CURVES, -1))
        return offsets.permute(1, 2, 0).contiguous().unflatten(1, (-1, 3))

    def fit_inputs(self, linear: Tensor, features: Tensor) -> None:
        """Fit the inputs' scales and principal axes to a large batch of gaps of every span."""
        self.linear_mean.copy_(linear.mean(dim=0))
        self.linear_scale.copy_(linear.std(dim=0).clamp(min=2e-3))
        self.mean.copy_(features.mean(dim=0))
        self.scale.copy_((features - self.mean).abs().mean(dim=0).clamp(min=1e-3))
        squashed = self._squashed(features)
        variances, axes = torch.linalg.eigh((squashed.T @ squashed / len(squashed)).cpu().double())
        count = self.config.inputs
        self.basis.copy_(axes[:, -count:] / variances[-count:].clamp(min=1e-3) ** 0.25)

    def fit_span(self, index: int, linear: Tensor, coefficients: Tensor) -> None:
        """Fit one span's ridge regression to coefficients of shape (batch, outputs)."""
        linear, wanted = self._standardised(linear), coefficients[:, :_LINEAR_OUTPUTS]
        # Errors are judged by their size, not its square, so wild gaps are weighted down.
        size = wanted.square().mean(dim=1, keepdim=True).sqrt()
        weighted = linear / (size / size.mean() + 0.2)
        moments = weighted.T @ linear / len(linear)
        ridge = moments + 0.004 * torch.eye(len(moments), device=linear.device)
        self.ridge[index] = torch.linalg.solve(ridge, weighted.T @ wanted / len(linear))
        missed = coefficients - functional.pad(
            linear @ self.ridge[index], (0, _OUTPUTS - _LINEAR_OUTPUTS)
        )
        self.spread[index] = missed.abs().mean(dim=0)

    def _standardised(self, linear: Tensor) -> Tensor:
        return functional.pad((linear - self.linear_mean) / self.linear_scale, (0, 1), value=1)

    def _squashed(self, features: Tensor) -> Tensor:
        # Keys far from any mocap must not throw the network far from anything it has seen.
        scaled = (features - self.mean) / self.scale
        return scaled * (1 + scaled.square() / 4).rsqrt().sqrt()


def _blend(span: Tensor) -> Tensor:
    """Each ridge regression's weight for each span, shape (batch, SPANS)."""
    knots = span.new_tensor(SPANS)
    passed = ((span[:, None] - knots[:-1]) / knots.diff()).clamp(0, 1)
    return functional.pad(passed, (1, 0), value=1) - functional.pad(passed, (0, 1))


def save_estimator(model: Estimator, path: Path, provenance: dict[str, Any]) -> None:
    save_model(path, _KIND, model, {"config": asdict(model.config), "provenance": provenance})


def load_estimator(path: Path) -> Estimator:
    with rebuilding(path, _KIND) as (tensors, about):
        model = Estimator(EstimatorConfig(**about["config"]))
        model.load_state_dict(tensors)
    return model.eval()
