"""The tracking policy: from a body's error against its reference to servo targets and assist.

It follows PHC (Luo et al., ICCV 2023). Every array has a row for each body.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray, IntArray
from ...diffusion.weights import rebuilding, save_weights
from .observation import columns, mirrored, turned
from .outlook import OUTLOOK
from .reference import FORESIGHT, SEEN, PolicyReference
from .regulator import BALANCING, as_changes

KIND = "tracker"
OBSERVED = FORESIGHT + len(SEEN) + 4 + OUTLOOK
# Observations are in standard deviations, up to this many.
_WIDEST = 8.0
# The policy does not tell apart caps above this, in body weights.
_AMPLE = 0.15

_CENTRE, _PACE = columns("place_centre"), columns("speed_centre")
_TILT, _SPIN = columns("tilt"), columns("spin")
# The assist is a spring on where the body will be so many seconds from now, with some slack.
# Slack is in metres or radians, and stiffness in body weights for each of those.
_LEVEL_SLACK, _HEIGHT_SLACK, _STIFFNESS, _AHEAD = 0.04, 0.07, 4.0, 0.22
_TURN_SLACK, _TURN_STIFFNESS, _TURN_AHEAD = 0.2, 3.0, 0.05


@dataclass(frozen=True, eq=False)
class TrackingError:
    """Bodies, each beside the row of a reference that it should be in."""

    senses: FloatArray
    spots: FloatArray
    reference: PolicyReference

    @cached_property
    def errors(self) -> FloatArray:
        """The senses less the reference's, each in the frame of its own heading."""
        return self.senses - self.reference.senses

    @cached_property
    def askew(self) -> FloatArray:
        return rot.wrap(self.spots[:, 2] - self.reference.spots[:, 2])

    @cached_property
    def off(self) -> FloatArray:
        """How far the centre of mass is from the reference's, in the world."""
        return self.apart(_CENTRE[None])[:, 0]

    @cached_property
    def drift(self) -> FloatArray:
        """How fast that changes."""
        own = turned(self.senses[:, _PACE], self.spots[:, 2])
        return own - turned(self.reference.senses[:, _PACE], self.reference.spots[:, 2])

    def apart(self, places: IntArray) -> FloatArray:
        """How far points are from the reference's, in the world. ``places`` has a row for each."""
        away = turned(self.senses[:, places], self.spots[:, 2:])
        away -= turned(self.reference.senses[:, places], self.reference.spots[:, 2:])
        away[..., :2] += (self.spots - self.reference.spots)[:, None, :2]
        return away

    def observed(self, caps: FloatArray) -> FloatArray:
        flip = self.reference.flipped[:, None]
        errors = np.where(flip, mirrored(self.errors), self.errors)[:, SEEN]
        where = np.column_stack([turned(self.off[:, :2], -self.spots[:, 2]), self.askew])
        where *= np.where(flip, [-1, 1, -1], 1)
        parts = [self.reference.foresight, errors, where, np.minimum(caps / _AMPLE, 1)[:, None]]
        return np.concatenate([*parts, self.reference.outlook], axis=1, dtype=np.float32)

    def corrections(self, actions: FloatArray) -> FloatArray:
        """What actions add to the reference's targets for the `SERVOS`."""
        return as_changes(actions, self.reference.flipped)

    def assist(self, caps: FloatArray, size: float = 1.0) -> FloatArray:
        """A force in the world's axes and a torque in the pelvis's, in body weights.

        It is exactly zero while the body keeps near its reference.
        """
        ahead = self.off + _AHEAD * self.drift
        turn = np.column_stack([self.errors[:, _TILT], self.askew])
        turn += _TURN_AHEAD * self.errors[:, _SPIN]
        pulls = [
            -_STIFFNESS * _beyond(ahead[:, :2], _LEVEL_SLACK),
            -_STIFFNESS * _beyond(ahead[:, 2:], _HEIGHT_SLACK),
            -_TURN_STIFFNESS * size * _beyond(turn, _TURN_SLACK),
        ]
        wanted = np.hstack(pulls)
        return wanted * np.minimum(caps / (amounts(wanted) + 1e-9), 1)[:, None]


def amounts(assist: FloatArray) -> FloatArray:
    """Each row's force plus its torque, in body weights."""
    return np.asarray(np.linalg.norm(assist.reshape(-1, 2, 3), axis=-1).sum(axis=1))


def _beyond(vectors: FloatArray, slack: float) -> FloatArray:
    lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
    return np.asarray(vectors * (1 - slack / np.maximum(lengths, slack)))


@dataclass(frozen=True, eq=False)
class TrackingPolicy:
    """A small SiLU network. It runs in numpy, which is faster than torch for one body.

    Attributes:
        tensors: ``mean`` and ``spread`` of the observations, and then ``weight0``, ``bias0`` and so
            on.
    """

    tensors: dict[str, FloatArray]

    @property
    def layers(self) -> list[tuple[FloatArray, FloatArray]]:
        count = len(self.tensors) // 2 - 1
        return [(self.tensors[f"weight{i}"], self.tensors[f"bias{i}"]) for i in range(count)]

    def scaled(self, observed: FloatArray) -> FloatArray:
        """A policy may read only the first of the observations."""
        mean, spread = self.tensors["mean"], self.tensors["spread"]
        return ((observed[..., : len(mean)] - mean) / spread).clip(-_WIDEST, _WIDEST)

    def act(self, observed: FloatArray) -> FloatArray:
        return self.act_on_scaled(self.scaled(observed))

    def act_on_scaled(self, values: FloatArray) -> FloatArray:
        *hidden, (last_weight, last_bias) = self.layers
        for weight, bias in hidden:
            values = values @ weight.T + bias
            values *= expit(values)
        return values @ last_weight.T + last_bias


def save_policy(policy: TrackingPolicy, path: Path, about: dict[str, Any]) -> None:
    save_weights(path, KIND, {k: torch.tensor(v).half() for k, v in policy.tensors.items()}, about)


def load_policy(path: Path) -> TrackingPolicy:
    with rebuilding(path, KIND) as (tensors, _):
        policy = TrackingPolicy({name: each.float().numpy() for name, each in tensors.items()})
        try:
            policy.act(np.zeros((1, OBSERVED), np.float32)).reshape(len(BALANCING))
        except ValueError as error:
            raise TypeError(error) from error
    return policy
