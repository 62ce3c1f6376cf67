"""SOAP (Vyas et al. 2024): AdamW along the principal axes of each weight matrix's gradients."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

# In steps.
_GATHER_EVERY, REFIT_EVERY = 4, 40
_GATHER_SHARE = 0.06


class Soap(torch.optim.Optimizer):
    """Its moments have AdamW's names and start on the same axes, so it takes up AdamW's state.

    Args:
        longest_side: A longer side of a matrix keeps its own axes, which cost too much to turn.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        betas: tuple[float, float],
        weight_decay: float,
        longest_side: int = 400,
    ) -> None:
        self._longest = longest_side
        super().__init__(parameters, {"lr": 0.0, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        first, second = group["betas"]
        for weight in group["params"]:
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:
                state["step"] = torch.zeros(())
                state["exp_avg"], state["exp_avg_sq"] = (torch.zeros_like(weight) for _ in "ab")
            step = int(state["step"].add_(1))
            axes = _follow(state, weight.grad, step, self._longest) if weight.dim() == 2 else {}
            gradient = _turned(weight.grad, axes)
            mean = state["exp_avg"].lerp_(gradient, 1 - first)
            square = state["exp_avg_sq"].mul_(second).addcmul_(gradient, gradient, value=1 - second)
            update = _turned(mean / square.sqrt().add_(1e-9), {k: v.T for k, v in axes.items()})
            rate = group["lr"] * (1 - second**step) ** 0.5 / (1 - first**step)
            weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)


def _follow(
    state: dict[str, Tensor], gradient: Tensor, step: int, longest: int
) -> dict[int, Tensor]:
    """The axes of each side of a matrix, as columns. Now and then they are fitted again."""
    axes = {}
    for side, rows in enumerate((gradient, gradient.T)):
        if len(rows) > longest:
            continue
        if f"axes {side}" not in state:
            state[f"axes {side}"] = torch.eye(len(rows), device=rows.device)
            state[f"spread {side}"] = rows.new_zeros(len(rows), len(rows))
        axes[side], spread = state[f"axes {side}"], state[f"spread {side}"]
        if step % _GATHER_EVERY == 0:
            spread.addmm_(rows, rows.T, beta=1 - _GATHER_SHARE)
        if step % REFIT_EVERY == 3 * _GATHER_EVERY and spread.any():
            # Apple's GPUs have no eigensolver.
            fitted = torch.linalg.eigh((spread / spread.trace()).cpu())[1].to(spread.device)
            turn = axes[side].T @ fitted
            state["exp_avg"] = _turned(state["exp_avg"], {side: turn})
            state["exp_avg_sq"] = _turned(state["exp_avg_sq"], {side: turn.square()})
            axes[side].copy_(fitted)
    return axes


def _turned(matrix: Tensor, axes: dict[int, Tensor]) -> Tensor:
    for side, own in axes.items():
        matrix = matrix @ own if side else own.T @ matrix
    return matrix
