"""Courses as the model and its controller were trained to read them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...rigs.arrays import FloatArray
from ..devices import constant
from ..diffusion import features
from ..diffusion.features import FPS, HEADING
from .space import HORIZONS

# In metres and radians a frame. Slower than a stroll, the body arrives early and waits.
_STROLL, _SPRINT, _ACCELERATION, _TURN = 0.7 / FPS, 4.5 / FPS, 3.0 / FPS**2, 3.0 / FPS
# Nearer than this, it steps there without turning.
_SIDESTEP = 0.35
_BRAKING_FRAMES = 12


@dataclass(frozen=True)
class Waypoints:
    """A batch of courses.

    Attributes:
        legs: For each frame, the waypoint before it as (frame, x, y) and the one to reach next as
            (frame, x, y, heading), shape (batch, frames, 7). A heading of NaN is free.
        velocity: In metres a frame, to hold in place of the waypoints, or NaN. Shape (batch, 2).
    """

    legs: Tensor
    velocity: Tensor

    @classmethod
    def through(cls, waypoints: FloatArray, frames: int, rests: bool = True) -> "Waypoints":
        """Through rows of (frame, x, y, heading) in the order of time.

        Args:
            rests: Come to rest on the last one. A path is left at its own pace all the same.
        """
        waypoints = np.vstack([[-np.inf, 0, 0, np.nan], waypoints])
        before, last = waypoints[-2:]
        if last[0] - before[0] <= 1:
            waypoints = np.vstack([waypoints, last + (last - before) * HORIZONS[-1]])
        elif rests:
            last[0] = max(last[0] - _BRAKING_FRAMES, (before[0] + last[0]) / 2)
        following = np.searchsorted(waypoints[:, 0], np.arange(frames + HORIZONS[-1]))
        following = following.clip(max=len(waypoints) - 1)
        legs = np.hstack([waypoints[following - 1, :3], waypoints[following]])
        return cls(torch.from_numpy(legs).float()[None], torch.full((1, 2), torch.nan))

    @classmethod
    def holding(cls, velocity: FloatArray, frames: int) -> "Waypoints":
        """At a velocity in m/s."""
        legs = cls.through(np.array([[0, 0, 0, np.nan]]), frames).legs
        return cls(legs, torch.from_numpy(velocity / FPS).float()[None])

    def to(self, device: torch.device) -> "Waypoints":
        return Waypoints(self.legs.to(device), self.velocity.to(device))

    def places(self, now: Tensor, here: Tensor, ahead: Tensor) -> tuple[Tensor, Tensor]:
        """Where to be ``ahead`` frames after frame ``now``, and the heading asked for there.

        Args:
            now: Shape (batch,).
            here: The ground position on that frame, shape (batch, 2).
        """
        now, here = now[:, None, None], here[:, None]
        frame = now + ahead[:, None]
        legs = self.legs.expand(len(here), -1, -1).gather(1, frame.expand(len(here), -1, 7))
        since, start, due, end, heading = legs.split([1, 2, 1, 2, 1], dim=-1)
        start, since = torch.where(since > now, start, here), torch.maximum(since, now)
        distance = (end - start).norm(dim=-1, keepdim=True) + 1e-6
        rate = torch.maximum(1 / (due - since).clamp(min=1), _STROLL / distance)
        done = (rate * (frame - since)).clamp(max=1)
        held = here + self.velocity[:, None] * ahead[:, None]
        places = torch.where(held.isnan(), start.lerp(end, done), held)
        return places, torch.where(done > 0.999, heading, torch.nan)[..., 0]

    def wanted(self, now: Tensor, recent: Tensor) -> Tensor:
        """The outlook's course that serves this one as far as a body can, shape (batch, 9).

        Args:
            now: The frame that ``recent`` ends on, shape (batch,).
        """
        here, facing = recent[:, 1, :2], recent[:, 1, HEADING, None]
        ahead = constant(HORIZONS, now.device)
        places, asked = self.places(now, here, ahead)
        way = features.turned(places - here[:, None], -facing)
        moving = recent[:, 1, :3] - recent[:, 0, :3]
        coasting = features.turned(moving[:, None, :2], -facing) * ahead[:, None]
        reached = coasting + _capped(way - coasting, _ACCELERATION * ahead[:, None] ** 2 / 2)
        reached = _capped(reached, _SPRINT * ahead[:, None])

        chords = torch.stack([way[:, 1], way[:, 2] - way[:, 0], way[:, 2] - way[:, 1]], dim=1)
        travels = (way.norm(dim=-1).amax(dim=1, keepdim=True) > _SIDESTEP) & (
            chords.norm(dim=-1) > 0.1
        )
        bearings = torch.where(travels, torch.atan2(chords[..., 0], -chords[..., 1]), torch.nan)
        bearings = torch.where(asked.isnan(), bearings, asked - facing)
        # A half turn goes on the way that it has begun.
        turns, turn, lean = [], torch.zeros_like(facing[:, 0]), 6 * moving[:, HEADING]
        for bearing in bearings.unbind(1):
            more = (bearing - turn - lean + torch.pi) % (2 * torch.pi) - torch.pi + lean
            turn = turn + more.nan_to_num()
            turns.append(turn)
        turned = torch.stack(turns, dim=1).clamp(-_TURN * ahead, _TURN * ahead)
        return torch.cat([reached, turned[..., None]], dim=-1).flatten(1)


def _capped(vectors: Tensor, length: Tensor) -> Tensor:
    return vectors * (length / (vectors.norm(dim=-1, keepdim=True) + 1e-9)).clamp(max=1)
