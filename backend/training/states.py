"""A model and its optimiser as the tensors of a checkpoint."""

import torch
from torch import Tensor, nn


def learning_state(model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
    return tensors


def model_state(checkpoint: dict[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix("model/"): v for k, v in checkpoint.items() if k.startswith("model/")}


def restore_learning(
    model: nn.Module, optimiser: torch.optim.Optimizer, saved: dict[str, Tensor]
) -> None:
    model.load_state_dict(model_state(saved))
    state = optimiser.state_dict()
    for key, tensor in saved.items():
        match key.split("/"):
            case ["optimiser", index, name]:
                state["state"].setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict(state)
