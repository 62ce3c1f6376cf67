"""Running the model frame after frame."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from .model import Amdm, Edit
from .space import COURSE, OUTLOOK, FrameState

# Gives the edit for a frame, from its index and the two frames before it.
Pilot = Callable[[int, Tensor], Edit | None]
# How much noise goes into the course, the ends of the body and the frame.
NoiseScales = tuple[float, float, float]

FREE: NoiseScales = (1.5, 0.7, 0.6)
STEERED: NoiseScales = (0.3, 0.4, 0.5)
# Noise that changed wholly on every frame would shake the body and never move it.
_PERSISTENCE = 0.7
# A body that is slower than this, in metres a frame, has the noise on its course multiplied.
_AT_REST, _STIRRING = 0.005, 1.8


def scaled(scales: NoiseScales, variation: float) -> NoiseScales:
    return scales[0] * variation, scales[1] * variation, scales[2] * variation


def draw_noise(
    model: Amdm, rng: np.random.Generator, frames: int, batch: int, scales: NoiseScales
) -> Tensor:
    """Shape (frames, diffusion steps, batch, code size)."""
    size = model.space.code_size
    # Noise comes from numpy so that a seed means the same thing on every device.
    noise = rng.standard_normal((frames, model.config.diffusion_steps, batch, size), np.float32)
    for frame in range(1, frames):
        noise[frame] *= (1 - _PERSISTENCE**2) ** 0.5
        noise[frame] += _PERSISTENCE * noise[frame - 1]
    noise *= np.repeat(np.array(scales, np.float32), (COURSE, OUTLOOK - COURSE, size - OUTLOOK))
    return torch.from_numpy(noise).to(model.space.spread.device)


def stirred(noise: Tensor, recent: Tensor) -> Tensor:
    """The noise for a random sample. With no more than usual, a body at rest would stay so."""
    rests = (recent[:, 1, :2] - recent[:, 0, :2]).norm(dim=1, keepdim=True) < _AT_REST
    course = noise[..., :COURSE] * torch.where(rests, _STIRRING, 1.0)
    return torch.cat([course, noise[..., COURSE:]], dim=-1)


@torch.inference_mode()
def roll(
    model: Amdm, state: FrameState, noise: Tensor, pilot: Pilot | None = None, first: int = 0
) -> tuple[Tensor, Tensor]:
    """A frame for each of the noise's, shape (batch, frames, frame size), and the last step.

    Args:
        state: Its key counts from when it comes within the model's range.
        first: The index that the pilot is given for the first frame.
    """
    made, recent = [], state.recent
    for index, drawn in enumerate(noise):
        left = (state.left - index).clamp(min=0)
        edit = pilot(first + index, recent) if pilot else None
        told = left * (left <= model.config.farthest_key)
        step = model.sample(FrameState(recent, state.key, told), drawn, edit)
        recent = model.space.advanced(recent, step)
        made.append(recent[:, 1])
    return torch.stack(made, dim=1), step
