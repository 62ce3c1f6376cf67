"""In-betweening: the frames that lead to a key."""

import numpy as np
import torch
from torch import Tensor

from ...rigs.arrays import smoothstep
from ..devices import constant
from ..diffusion.features import HEADING
from .approach import approaching
from .inpainting import along, upright
from .model import Amdm, Edit, returning
from .rollout import FREE, STEERED, draw_noise, roll, scaled
from .space import COURSE, HORIZONS, OUTLOOK, FrameState
from .waypoints import Waypoints

# A key beyond the model's range is headed for until it is within this share of that range.
_HANDOVER = 0.75
_LANDING_FRAMES = 8
_LOOSEST = 0.04
# Each candidate's multiple of the variation on all but the course, and the most that it comes to.
# With more, the arms invent gestures.
_LIVELIER, _LIVELIEST = (1.0, 1.6, 2.0, 2.4, 2.8), 1.4


def towards(recent: Tensor, key: Tensor, left: int) -> FrameState:
    """A state whose key is turned the short way from the present."""
    key = key.clone()
    key[:, HEADING] -= ((key - recent[:, 1])[:, HEADING] / (2 * torch.pi)).round() * 2 * torch.pi
    return FrameState(recent, key, torch.full((len(recent),), left, device=recent.device))


def conditioned(
    model: Amdm,
    recent: Tensor,
    key: Tensor,
    arrival: Tensor | None,
    count: int,
    rng: np.random.Generator,
    variation: float,
) -> Tensor:
    """Frames from the model as it is told the key and the time left, and is led there.

    They have a row for each candidate, from the calmest to the liveliest.
    """
    farthest = model.config.farthest_key
    made, far = recent, count - round(_HANDOVER * farthest) if count > farthest else 0
    if far:
        course = Waypoints.through(np.array([[count - 1, *key[0, :3].tolist()]]), far, rests=False)
        noise = draw_noise(model, rng, far, 1, scaled(STEERED, variation))
        pilot = upright(model.space, along(model.space, course.to(recent.device)))
        made = torch.cat([made, roll(model, FrameState.free(recent), noise, pilot)[0]], dim=1)
    noise = draw_noise(model, rng, count - far, len(_LIVELIER), FREE)
    noise[..., :COURSE] *= variation
    noise[..., COURSE:] *= (variation * noise.new_tensor(_LIVELIER)).clamp(max=_LIVELIEST)[:, None]
    made = made.expand(len(_LIVELIER), -1, -1)
    state = towards(made[:, -2:], key.expand(len(made), -1), count - far)
    near = roll(model, state, noise, approaching(model.space, state, arrival))[0]
    return torch.cat([made, near], dim=1)[:, 2:]


def departure(
    model: Amdm, recent: Tensor, guide: Tensor, rng: np.random.Generator, variation: float
) -> Tensor:
    """How a take that is drawn to the frames ``guide`` differs from one with no noise.

    Both lag behind a pose that the model does not know, and that is no variation.
    """
    space, count = model.space, len(guide)
    whole = torch.cat([recent[0], guide])[None]
    freedom = smoothstep(np.arange(count)[::-1] / _LANDING_FRAMES)
    pulls = 1 - freedom * (1 - _LOOSEST**variation)
    state = FrameState(
        recent.expand(2, -1, -1), guide[[-1, -1]], guide.new_full((2,), count).long()
    )

    def pilot(index: int, own: Tensor) -> Edit:
        wanted = space.step_to(own, returning(own, whole[:, index : index + 3]))
        is_told = count - index <= model.config.farthest_key
        left = torch.full_like(state.left, (count - index) * is_told)

        def edit(code: Tensor, step: int, guess: Tensor) -> Tensor:
            if step:
                return code
            outlook = guess[:, :OUTLOOK] + code[:, :OUTLOOK] * space.scale
            drawn = space.encode(torch.cat([outlook, wanted], dim=1) - guess, left)
            return code.lerp(drawn, pulls[index])

        return edit

    noise = draw_noise(model, rng, count, 1, scaled(FREE, variation))
    varied, plain = roll(model, state, torch.cat([noise, 0 * noise], dim=2), pilot)[0]
    return (varied - plain) * guide.new_tensor(freedom)[:, None]


def eased(model: Amdm, recent: Tensor, key: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    """The paper's way, in which the model is not told the key.

    Denoising starts from a step that heads for the key, and the later the nearer that is.
    """
    space, state = model.space, FrameState.free(recent)
    key = towards(recent, key, count).key

    def pilot(index: int, own: Tensor) -> Edit:
        left, (before, now) = count - index, own.unbind(1)
        start = model.config.diffusion_steps * (left - 1) // count
        # The cubic that comes to rest on the key, or for the last frame the key itself.
        share = 1 / left
        following = now.lerp(key, share**2 * (3 - 2 * share)) + (now - before) * (1 - share) ** 2
        ahead = now[:, None].lerp(
            key[:, None], (constant(HORIZONS, now.device) / left).clamp(max=1)[:, None]
        )
        heading_there = torch.cat([space.outlook(now, ahead), space.step_to(own, following)], dim=1)

        def edit(code: Tensor, step: int, guess: Tensor) -> Tensor:
            return space.encode(heading_there - guess, state.left) if step >= start else code

        return edit

    return roll(model, state, draw_noise(model, rng, count, 1, STEERED), pilot)[0][0]
