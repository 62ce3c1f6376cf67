"""A network that gives each joint's trajectory through a gap, in space and free of the skeleton.

All joints share most of its weights, and each is seen at the scale of its own movement. So what it
learns of momentum from one joint, or from a large movement, serves for the others too.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...rigs import smpl
from . import kinematics as fk
from .features import HISTORY, KEY, LATER, START, TIMING_SIZE, GapView

_JOINTS = len(smpl.NAMES)
_INPUTS = 3 * (len(HISTORY) + 9) + 1 + TIMING_SIZE
# How many numbers each joint tells the whole body, and hears back.
_SHARED = 16
# In metres a frame: the least scale of a joint's movement, and a usual one.
_STILL, _USUAL = 3e-4, 4e-3
_STANDING = smpl.standing().positions[0].tolist()


class TrajectoryNetwork(nn.Module):
    def __init__(self, width: int, depth: int, curves: int, dropout: float) -> None:
        super().__init__()
        self.enter = nn.Linear(_INPUTS, width)
        self.joints = nn.Parameter(0.2 * torch.randn(_JOINTS, 1, width))
        self.blocks = nn.ModuleList(_Block(width, dropout) for _ in range(depth))
        self.leave = nn.Linear(width, 3 * curves)
        nn.init.zeros_(self.leave.weight)
        nn.init.zeros_(self.leave.bias)

    def forward(self, view: GapView, curves: Tensor) -> Tensor:
        """Offsets from interpolation, shape (times, 24, 3, batch).

        Args:
            curves: Their values at those times, shape (batch, times, curves).
        """
        inputs, scale = _inputs(view)
        state = self.enter(inputs) + self.joints
        for block in self.blocks:
            state = block(state)
        coefficients = (self.leave(state) * scale[..., None]).unflatten(2, (-1, 3))
        finer = 1 + torch.arange(curves.shape[-1], device=curves.device)
        return torch.einsum("btk,jbkc->tjcb", curves / finer, coefficients) * (0.1 * view.span)


class _Block(nn.Module):
    """The joints hear from each other and from the whole body, and then each thinks alone."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(_JOINTS, _JOINTS))
        self.tell, self.hear = nn.Linear(width, _SHARED), nn.Linear(_SHARED, width)
        self.body = _Gated(_JOINTS * _SHARED, 4 * width, dropout)
        self.joint = _Gated(width, width)

    def forward(self, state: Tensor) -> Tensor:
        """The state has shape (24, batch, width)."""
        normal = functional.layer_norm(state, state.shape[-1:])
        body = self.body(self.tell(normal).transpose(0, 1).flatten(1))
        heard = self.hear(body.unflatten(1, (_JOINTS, -1)).transpose(0, 1))
        mixed = torch.addmm(normal.flatten(1), self.mix, normal.flatten(1)).view_as(normal)
        update: Tensor = self.joint(mixed + heard)
        return state + update


class _Gated(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.expand = nn.Linear(width, 2 * hidden)
        self.project = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, width))

    def forward(self, state: Tensor) -> Tensor:
        value, gate = self.expand(state).chunk(2, dim=-1)
        update: Tensor = self.project(value * functional.silu(gate))
        return update


def _inputs(view: GapView) -> tuple[Tensor, Tensor]:
    """What each joint knows, shape (24, batch, _INPUTS), and the scale of its movement."""
    places, span = view.places, view.span
    ends, chord = places[START : KEY + 1], places[KEY] - places[START]
    steady = chord / span
    surplus = (places[:KEY].diff(dim=0) - steady) * view.has_history
    onward = ((places[LATER] - places[KEY]) / view.later - steady) * (span / (span + view.later))
    bow = (view.plain(torch.full_like(span, 0.5)[None])[0] - ends.mean(dim=0)) * 4 / span
    moves = torch.cat([surplus, torch.stack([steady, onward, bow])])
    scale = moves.square().mean(dim=(0, 2)).sqrt()
    scale = 0.8 * scale + 0.2 * scale.mean(dim=0) + _STILL

    poses = ends - ends[:, :1] * ends.new_tensor([[1], [1], [0]])
    poses = torch.cat([poses, fk.turned(poses[1:], -view.key_heading)])
    poses = 4 * (poses - poses.new_tensor(_STANDING)[..., None])
    bones = functional.normalize(ends - ends[:, [0, *smpl.PARENTS[1:]]], dim=2, eps=1e-3)
    outright = torch.stack([50 * (surplus[-1] + steady), 5 * chord]).asinh()
    vectors = torch.cat([moves / scale[:, None], poses, bones, outright]).permute(1, 3, 0, 2)
    numbers = (scale / _USUAL).log()[..., None], view.timing.expand(_JOINTS, -1, -1)
    return torch.cat([vectors.flatten(2), *numbers], dim=2), scale
