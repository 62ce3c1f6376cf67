"""The root's way to a key, which it sets off on at once and arrives by at the right speed."""

import torch
from torch import Tensor

from ..devices import constant
from ..diffusion import features
from ..diffusion.features import HEADING
from .inpainting import with_course
from .model import Edit
from .rollout import Pilot
from .space import HORIZONS, FrameState, StepSpace

# In frames: how long a change of speed takes at either end, and at most this share of the gap.
_RAMP, _RAMP_SHARE = 22.0, 0.4


def _places(state: FrameState, arrival: Tensor | None) -> Tensor:
    """Ground positions from the present frame until the last horizon after the key.

    The speed changes evenly to a cruise, and then to the arrival's.
    """
    (before, here), key, count = state.recent[0, :, :2], state.key, int(state.left[0])
    ramp = min(_RAMP, _RAMP_SHARE * count)
    frames = torch.arange(count + HORIZONS[-1], device=here.device)[:, None] + 0.5
    leaving = (1 - frames / ramp).clamp(min=0)
    arriving = (1 - (count - frames) / ramp).clamp(0, 1) * (arrival is not None)
    fixed = leaving * (here - before) + arriving * (0 if arrival is None else arrival)
    cruising = 1 - leaving - arriving
    cruise = (key[0, :2] - here - fixed[:count].sum(dim=0)) / cruising[:count].sum()
    return torch.cat([here[None], here + (fixed + cruising * cruise).cumsum(dim=0)])


def approaching(space: StepSpace, state: FrameState, arrival: Tensor | None) -> Pilot:
    """Inpaint where the root goes, and leave it to the model which way the body faces.

    Told only the key, a body at rest waits as long as it can, and then runs through it.

    Args:
        arrival: The velocity on the key, in metres a frame. With None it cruises through.
    """
    places = _places(state, arrival)

    def pilot(index: int, recent: Tensor) -> Edit:
        now, ahead = recent[:, 1], constant(HORIZONS, places.device).long()
        then = places[(index + ahead).clamp(max=len(places) - 1)]
        way = features.turned(then - now[:, None, :2], -now[:, HEADING, None])
        return with_course(space, torch.nn.functional.pad(way, (0, 1), value=torch.nan).flatten(1))

    return pilot
