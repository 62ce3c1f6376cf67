"""What Windows and Metal forbid, on stand-ins for them."""

import pytest
import torch

from bodydouble.backend.cloc.noising import Noising
from bodydouble.backend.diffusion.spaces import principal
from bodydouble.backend.diffusion.weights import load_weights, save_weights


def test_loaded_tensors_hold_nothing_of_their_file(tmp_path):
    """A tensor that is mapped follows its file here, and on Windows locks it."""
    path = tmp_path / "a.checkpoint"
    save_weights(path, "checkpoint", {"moment": torch.ones(10_000)}, {})
    tensors, _ = load_weights(path, "checkpoint")
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert tensors["moment"].sum() == 10_000


class OnMetal(torch.Tensor):
    """It cannot be decomposed until it has been moved to the CPU."""

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        if function in (torch.linalg.eigh, torch.linalg.qr, torch.svd_lowrank):
            raise NotImplementedError(f"{function.__name__} is not implemented for MPS")
        result = super().__torch_function__(function, types, args, kwargs)
        return result.as_subclass(torch.Tensor) if function is torch.Tensor.cpu else result


def test_decompositions_are_done_on_the_cpu():
    scales = torch.tensor([1.0, 4.0, 2.0, 3.0])
    noising = Noising(torch.diag(scales).as_subclass(OnMetal), 4)
    assert noising.powers.tolist() == pytest.approx([1, 4, 9, 16])
    axes, _ = principal(torch.diag(scales).as_subclass(OnMetal), 4)
    assert axes.abs().argmax(dim=1).tolist() == [1, 3, 2, 0]
