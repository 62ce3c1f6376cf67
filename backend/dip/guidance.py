"""The networks' guided corrections for all the steps and candidates of one plan.

A correction enters the clean estimate linearly, so guidance can be applied to it directly.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from ..devices import half_precision
from ..diffusion.blocks import GatedBlock
from .networks import Conditioning, GatedMlp, TransformerDecoder

# From scaled noisy codes, shape (candidates, size), and their step.
Correct = Callable[[Tensor, int], Tensor]


def corrections(
    network: GatedMlp | TransformerDecoder, pair: Conditioning, guidance: Tensor
) -> Correct:
    """Args:
    pair: What guidance pushes away from and then what it pushes toward, or only the second.
    """
    if isinstance(network, GatedMlp):
        return _prepared(network, pair, guidance)

    def correct(noisy: Tensor, step: int) -> Tensor:
        count, sides = len(noisy), len(pair.prefix)
        given = Conditioning(
            *(each.repeat_interleave(count, dim=0) for each in vars(pair).values())
        )
        steps = torch.full((sides * count,), step, device=noisy.device)
        with half_precision(noisy.device):
            corrections = network(noisy.repeat(sides, 1), steps, given)
        each = corrections.float().chunk(sides)
        return each[0].lerp(each[-1], guidance)

    return correct


def _prepared(network: GatedMlp, pair: Conditioning, guidance: Tensor) -> Correct:
    """`GatedMlp.forward`, with all that the noise does not touch worked out once.

    So small a batch spends its time reading weights, and this reads a fifth fewer on each step.
    """
    told = network.condition(torch.cat([pair.code, pair.targets], dim=-1))
    condition = functional.silu(told + network.step.weight[:, None])
    known = torch.cat([pair.prefix, pair.targets], dim=-1)
    sizes = [network.leave.out_features, known.shape[-1], condition.shape[-1]]
    by_noisy, by_known, by_condition = network.enter.weight.split(sizes, dim=1)
    by_step = functional.linear(condition, by_condition, network.enter.bias)
    entered = (by_step + functional.linear(known, by_known))[:, :, None].unbind()
    blocks = []
    for block in network.blocks:
        assert isinstance(block, GatedBlock)
        scale, shift = block.modulate(condition)[:, :, None].chunk(2, dim=-1)
        blocks.append(((1 + scale).unbind(), shift.unbind(), block.expand, block.project))
    width = (network.leave.in_features,)

    def correct(noisy: Tensor, step: int) -> Tensor:
        state = entered[step] + functional.linear(noisy, by_noisy)
        for scales, shifts, expand, project in blocks:
            normal = torch.addcmul(shifts[step], torch.layer_norm(state, width), scales[step])
            value, gate = expand(normal).chunk(2, dim=-1)
            state += project(value * functional.silu(gate))
        each = torch.layer_norm(state, width)
        correction: Tensor = network.leave(each[0].lerp(each[-1], guidance))
        return correction

    return correct
