"""The space in which one frame is diffused.

A frame is the root's ground position and heading, followed by the principal components of the
rest of a feature row. A step leads from the last two frames to the next. It holds every number's
acceleration and, before that, an outlook: where the root and the ends of the body will soon be.
One frame barely shows where a motion is going, so the outlook is what control takes hold of.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..diffusion import features

ROOT = features.HEIGHT
# The outlook has the root this many frames ahead, and on the first of those frames the pelvis's
# height and the head, wrists and toes as a feature row has them.
HORIZONS = (7, 15, 30)
COURSE = ROOT * len(HORIZONS)
ENDS = 16
OUTLOOK = COURSE + ENDS
# One linear guess for no key, one for the frames left up to each of these, and one for more.
KEY_BANDS = (0, 1, 2, 3, 5, 8, 13, 21, 36)
_GUESSES = len(KEY_BANDS) + 1
# The numbers that end a state's description: the feet, and the time left.
SITUATION = 28 + _GUESSES + 1
# Wide coefficients emerge from the noise first: the course, then the ends, then the frame.
_SPREADS = (1.5,) * ROOT + (2.5,) * ROOT + (4.0,) * ROOT + (1.2,) * ENDS
_FRAME_SPREAD = 0.6
_ROOT_IMPORTANCE = (8.0, 8.0, 3.0)
_FEET = slice(10, 22)


@dataclass(frozen=True)
class FrameState:
    """What a step depends on.

    Attributes:
        recent: The last two frames, shape (batch, 2, frame size).
        key: The next key, as a frame.
        left: How many steps lead to the key, shape (batch,). 0 where there is none.
    """

    recent: Tensor
    key: Tensor
    left: Tensor

    @classmethod
    def free(cls, recent: Tensor) -> "FrameState":
        return cls(recent, recent[:, 1], recent.new_zeros(len(recent), dtype=torch.long))


class StepSpace(nn.Module):
    """Ridge regressions guess the step, and its code is what they miss.

    Attributes:
        spread: The standard deviation of each coefficient of the code.
        jolt: The usual size of each number's acceleration.
    """

    mean: Tensor
    basis: Tensor
    weights: Tensor
    size: Tensor
    pace: Tensor
    jolt: Tensor
    bands: Tensor
    forecast: Tensor
    scale: Tensor
    lead: Tensor
    mix: Tensor
    unmix: Tensor
    spread: Tensor

    def __init__(self, coefficients: int) -> None:
        super().__init__()
        frame, columns = ROOT + coefficients, features.SIZE - ROOT
        self.frame_size, self.code_size = frame, OUTLOOK + frame
        self.described_size = 4 * frame + OUTLOOK + SITUATION
        self.register_buffer("weights", features.importance()[ROOT:], persistent=False)
        self.register_buffer("bands", torch.tensor(KEY_BANDS), persistent=False)
        shapes = {
            "mean": (columns,),
            "basis": (coefficients, columns),
            **dict.fromkeys(("size", "pace", "jolt"), (frame,)),
            "forecast": (_GUESSES, 3 * frame + 1, self.code_size),
            "scale": (OUTLOOK,),
            "lead": (_GUESSES, OUTLOOK, frame),
            **dict.fromkeys(("mix", "unmix"), (frame, frame)),
            "spread": (self.code_size,),
        }
        for name, shape in shapes.items():
            self.register_buffer(name, torch.ones(shape))

    def frames(self, rows: Tensor) -> Tensor:
        pose = (rows[..., ROOT:] - self.mean) * self.weights @ self.basis.T
        return torch.cat([rows[..., :ROOT], pose], dim=-1)

    def rows(self, frames: Tensor) -> Tensor:
        return torch.cat([frames[..., :ROOT], self.body(frames, len(self.mean))], dim=-1)

    def body(self, frames: Tensor, columns: int = ENDS) -> Tensor:
        """The columns of a feature row that follow the root's."""
        scaled = frames[..., ROOT:] @ self.basis[:, :columns]
        return scaled / self.weights[:columns] + self.mean[:columns]

    def feet(self, frames: Tensor) -> Tensor:
        """The toes and ankles in the root's own space, shape (..., 4, 3)."""
        own = self.body(frames, _FEET.stop)[..., _FEET].unflatten(-1, (4, 3))
        ground = frames[..., None, :2] + features.turned(own[..., :2], frames[..., 2:ROOT])
        return torch.cat([ground, own[..., 2:]], dim=-1)

    def guess(self, state: FrameState) -> Tensor:
        return self._by_band(self._terms(state)[0], self.forecast, state.left)

    def read(self, state: FrameState) -> tuple[Tensor, Tensor]:
        """The linear guess at the step, and the state as the network sees it."""
        terms, seen = self._terms(state)
        guess = self._by_band(terms, self.forecast, state.left)
        before, now = self.feet(seen[:, :2]).unbind(1)
        left = state.left[:, None]
        to_key = (seen[:, 2] - seen[:, 1]) * (left > 0)
        band = torch.bucketize(left, self.bands) == torch.arange(_GUESSES, device=left.device)
        described = [
            terms[:, : 2 * self.frame_size],
            to_key / self.size,
            terms[:, 2 * self.frame_size : -1] * (left + 1) / 2,
            guess[:, :COURSE] * 2,
            (guess[:, COURSE:OUTLOOK] - self.body(seen[:, 1])) * 10,
            (now - before).flatten(1) * 40,
            torch.tanh((now - before).flatten(1) * 150) * 2,
            torch.exp(-20 * now[..., 2].clamp(min=-0.02)) * 4,
            band * 2.0,
            torch.log1p(left),
        ]
        # Poses far from any mocap must not drive the network beyond what it has seen.
        return guess, 5 * torch.tanh(torch.cat(described, dim=1) / 5)

    def step_to(self, recent: Tensor, following: Tensor) -> Tensor:
        """The accelerations that lead to the frame ``following``."""
        seen = features.relative(torch.stack([recent[:, 0], following], dim=1), recent[:, 1])
        return seen.sum(dim=1) - 2 * nn.functional.pad(recent[:, 1, ROOT:], (ROOT, 0))

    def advanced(self, recent: Tensor, step: Tensor) -> Tensor:
        """The last two frames after a step."""
        before, now = recent.unbind(1)
        ground = features.turned(step[:, OUTLOOK : OUTLOOK + 2], now[:, features.HEADING])
        change = torch.cat([ground, step[:, OUTLOOK + 2 :]], dim=1)
        return torch.stack([now, 2 * now - before + change], dim=1)

    def outlook(self, now: Tensor, ahead: Tensor) -> Tensor:
        """The outlook from the frames ``now`` to those at the horizons."""
        course = features.relative(ahead[..., :ROOT], now).flatten(1)
        return torch.cat([course, self.body(ahead[:, 0])], dim=1)

    def outlook_code(self, wanted: Tensor, guess: Tensor, part: slice, farthest: float) -> Tensor:
        """The code for a part of the outlook, within ``farthest`` standard deviations."""
        limit = farthest * self.spread[part]
        return ((wanted - guess[:, part]) / self.scale[part]).clamp(-limit, limit)

    def encode(self, missed: Tensor, left: Tensor) -> Tensor:
        """The code for a step less its guess."""
        outlook = missed[:, :OUTLOOK] / self.scale
        frame = missed[:, OUTLOOK:] / self.jolt - self._by_band(outlook, self.lead, left)
        return torch.cat([outlook, frame @ self.unmix], dim=1)

    def decode(self, code: Tensor, left: Tensor) -> Tensor:
        outlook = code[:, :OUTLOOK]
        frame = code[:, OUTLOOK:] @ self.mix + self._by_band(outlook, self.lead, left)
        return torch.cat([outlook * self.scale, frame * self.jolt], dim=1)

    def fit_frames(self, rows: Tensor) -> None:
        """Fit to runs of three feature rows, shape (batch, 3, columns)."""
        self.mean.copy_(rows[:, 1, ROOT:].mean(dim=0))
        self.basis.copy_(_axes((rows[:, 1, ROOT:] - self.mean) * self.weights)[: len(self.basis)])
        before, now, after = features.relative(self.frames(rows), rows[:, 1]).unbind(1)
        self.size.copy_((now.std(dim=0) * now.std(dim=0).mean()).sqrt().clamp(min=0.02))
        self.size[:ROOT] = 0.5
        self.pace.copy_((now - before).std(dim=0).clamp(min=1e-3))
        self.jolt.copy_((after - 2 * now + before).std(dim=0).clamp(min=5e-4))

    def fit_steps(self, state: FrameState, steps: Tensor) -> None:
        """Fit the guesses and the code. Some of the states must have no key."""
        terms, band = self._terms(state)[0], torch.bucketize(state.left, self.bands)
        for index, forecast in enumerate(self.forecast):
            forecast.copy_(_ridge(terms[band == index], steps[band == index], 0.001))
        missed = steps - self._by_band(terms, self.forecast, state.left)
        self.spread[:OUTLOOK] = missed.new_tensor(_SPREADS)
        self.scale.copy_(
            missed[band == 0, :OUTLOOK].std(dim=0).clamp(min=0.005) / self.spread[:OUTLOOK]
        )
        outlook, frame = missed[:, :OUTLOOK] / self.scale, missed[:, OUTLOOK:] / self.jolt
        for index, lead in enumerate(self.lead):
            lead.copy_(_ridge(outlook[band == index], frame[band == index], 0.05))
        weights = self.jolt.clone()
        weights[:ROOT] *= weights.new_tensor(_ROOT_IMPORTANCE)
        rest = (frame - self._by_band(outlook, self.lead, state.left))[band == 0] * weights
        axes = _axes(rest)
        sizes = (rest @ axes.T).std(dim=0).clamp(min=1e-4)
        # Halfway to whitening, as in DiP's compact space.
        self.spread[OUTLOOK:] = _FRAME_SPREAD * (sizes / sizes.mean()).sqrt()
        units = (sizes / self.spread[OUTLOOK:])[:, None]
        self.mix.copy_(axes * units / weights)
        self.unmix.copy_((axes / units * weights).T)

    def _terms(self, state: FrameState) -> tuple[Tensor, Tensor]:
        """The regressions' inputs, and the two frames and the key as seen from the present."""
        frames = torch.cat([state.recent, state.key[:, None]], dim=1)
        seen = features.relative(frames, state.recent[:, 1])
        before, now, key = seen.unbind(1)
        velocity, left = now - before, state.left[:, None]
        # The steady acceleration that would land on the key.
        needed = ((key - now) / left.clamp(min=1) - velocity) * (2 * (left > 0) / (left + 1))
        terms = [now / self.size, velocity / self.pace, needed / self.pace]
        return torch.cat([*terms, torch.ones_like(now[:, :1])], dim=1), seen

    def _by_band(self, inputs: Tensor, matrices: Tensor, left: Tensor) -> Tensor:
        band = torch.bucketize(left, self.bands)
        if not inputs.is_cpu:
            # Asking a GPU which bands are in use would stall it on every frame.
            return (inputs @ matrices)[band, torch.arange(len(band), device=band.device)]
        used = set(band.tolist())
        if len(used) == 1:
            return inputs @ matrices[used.pop()]
        result = inputs.new_empty(len(inputs), matrices.shape[-1])
        for index in used:
            result[band == index] = inputs[band == index] @ matrices[index]
        return result


def _axes(samples: Tensor) -> Tensor:
    """The principal axes as rows, largest first."""
    vectors: Tensor = torch.linalg.eigh((samples.T @ samples).cpu().double()).eigenvectors
    return vectors.T.flip(0).to(samples)


def _ridge(inputs: Tensor, outputs: Tensor, strength: float) -> Tensor:
    moments, wanted = (inputs.T @ inputs).cpu().double(), (inputs.T @ outputs).cpu().double()
    moments += torch.diag(strength * moments.diagonal() + 0.01)
    solution: Tensor = torch.linalg.solve(moments, wanted)
    return solution.to(inputs)
