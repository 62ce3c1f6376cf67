"""Between a character's motion in the world and the model's frames."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import smoothstep
from ...rigs.contacts import lowest_point
from ...rigs.ik import straighten_hinges
from ...rigs.motion import Motion, concatenate
from ..diffusion import features
from ..diffusion.view import View
from ..pin.easing import Correction
from ..steering.leading import is_mid_stride
from .space import StepSpace

_FADE_FRAMES = 20
_DEEPEST, _LIFT_FRAMES = 0.02, 6
_WIDEST_TURN = np.radians(90)


class Adapter:
    """The model's side of a past.

    Attributes:
        recent: The past's last two frames, shape (1, 2, frame size).
    """

    def __init__(self, space: StepSpace, past: Motion) -> None:
        self._space, self._past = space, past.sample([len(past) - 2, len(past) - 1])
        self.view = View(self._past)
        self._rows = self._encode(self._past)
        self.recent = space.frames(self._rows)[None]

    def frames(self, following: Motion) -> Tensor:
        """Poses that follow the past, each turned the short way from the one before."""
        return self._space.frames(self._encode(concatenate([self._past, following]))[2:])

    def key(self, key: Motion) -> Tensor:
        """The key as a frame, with no joint but the knees turned very far from the past's.

        Between opposite rotations the features pass through zero, and the limb would flip.
        """
        now = self._past.rotations[-1:]
        angles = np.linalg.norm(rot.to_rotvec(rot.inverse(now) @ key.rotations), axis=-1)
        shares = _WIDEST_TURN / np.maximum(angles, _WIDEST_TURN)
        shares[:, [smpl.PELVIS, *smpl.KNEES]] = 1
        return self.frames(replace(key, rotations=rot.slerp(now, key.rotations, shares)))

    def arrival(self, key: Motion, following: Motion | None = None) -> Tensor | None:
        """The root's velocity over the ground on a key, or None if only its pose says it moves."""
        if following:
            both = self.view.motion_in(concatenate([key, following[:1]]))
            return self.recent.new_tensor(both.root[1, :2] - both.root[0, :2])
        return None if is_mid_stride(key) else self.recent.new_zeros(2)

    def motion(self, frames: Tensor, key: Motion | None = None, left: int = 0) -> Motion:
        """The frames on the character, with a key on the frame ``left - 1``.

        What the principal components leave out of the past's pose is faded out, and what the
        frames miss of the key is faded in, since a pose far from any mocap is only approached.
        """
        space, count = self._space, np.arange(1, len(frames) + 1)
        detail = self._rows[1] - space.rows(self.recent[0, 1])
        fading = detail.new_tensor(1 - smoothstep(count / _FADE_FRAMES))[:, None]
        made = self.view.motion_out(_lifted(_decoded(space.rows(frames) + fading * detail)))
        if not key or left > len(frames):
            return made
        return Correction(np.array([left - 1]), min(left, _FADE_FRAMES)).posed(made, key)

    def varied(self, guide: Motion, change: Tensor) -> Motion:
        """The guide with a change to its frames, keeping all that frames do not hold."""
        rows = self._encode(concatenate([self._past, guide]))[2:]
        shift = self._space.rows(change) - self._space.rows(torch.zeros_like(change))
        plain, changed = (self.view.motion_out(_decoded(each)) for each in (rows, rows + shift))
        rotations = changed.rotations @ rot.inverse(plain.rotations) @ guide.rotations
        return replace(changed, rotations=rotations)

    def _encode(self, motion: Motion) -> Tensor:
        return torch.from_numpy(features.encode(self.view.motion_in(motion))).to(self._space.mean)


def _decoded(rows: Tensor) -> Motion:
    return straighten_hinges(features.decode(rows.cpu().double().numpy()))


def _lifted(motion: Motion) -> Motion:
    """Raise what sinks into the floor. The model only knows where a few joints roughly are."""
    depth = np.maximum(-lowest_point(motion), 0)
    lift = depth**2 / (depth + _DEEPEST) * smoothstep(np.arange(1, len(depth) + 1) / _LIFT_FRAMES)
    return replace(motion, root=motion.root + np.outer(lift, [0, 0, 1]))
