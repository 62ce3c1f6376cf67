"""Training DiP on a pack. Needs only torch, numpy and safetensors."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from ..diffusion.features import FPS
from ..dip import targets as slots
from ..dip.config import DipConfig
from ..dip.model import Dip, save_dip
from .loop import Budget, Progress, model_state, optimise, read_checkpoint
from .pack import load_pack
from .windows import Windows, draw_windows

_FIT_WINDOWS = 40_000
_ENCODE_BATCH = 2048
_VALIDATION_BATCHES = 16
# The chance that a window has targets at all, and then that each slot is among them.
_TARGETED = 0.5
_SLOT_CHANCES = (0.2, 0.07, 0.12, 0.12, 0.07, 0.07, 0.5, 0.45)


@dataclass(frozen=True)
class DipProgress:
    """The loop's progress, with the latest loss on the validation split if there is one."""

    training: Progress
    validation_loss: float | None

    def __str__(self) -> str:
        text = f"step {self.training.step}, loss {self.training.loss:.3f}"
        return text + (f", validation {self.validation_loss:.3f}" if self.validation_loss else "")


def train_dip(
    pack_path: Path,
    output: Path,
    config: DipConfig,
    budget: Budget,
    device: torch.device,
    seed: int = 0,
) -> Iterator[DipProgress]:
    """Train, writing usable weights to ``output`` at every checkpoint.

    The checkpoint lies beside the output, and the same call resumes from it.
    """
    pack = load_pack(pack_path, ("train", "val"))
    torch.manual_seed(seed)
    model = Dip(config, pack.text_encoder, pack.text_features.shape[1]).to(device)
    run = {"pack_sha256": hashlib.sha256(pack_path.read_bytes()).hexdigest(), "seed": seed}
    checkpoint, identity = output.with_name(output.name + ".checkpoint"), run | model.settings()
    if checkpoint.exists():
        model.load_state_dict(model_state(read_checkpoint(checkpoint, identity)[0]))
    frames = config.prefix_frames, config.future_frames
    windows = draw_windows(pack, "train", *frames, device)
    if not checkpoint.exists():
        sample = windows.draw(min(_FIT_WINDOWS, len(windows.now)))[:, 0]
        model.space.fit(*windows.prefix_and_future(sample))
        # The network learns against the space as the weights file will store it.
        model.space.half().float()
    training, validation = _Batches(model, windows), None
    if any(clip.split == "val" and len(clip.motion) >= sum(frames) for clip in pack.clips):
        validation = _Batches(model, draw_windows(pack, "val", *frames, device))
    hours = sum(len(clip.motion) for clip in pack.clips if clip.split == "train") / FPS / 3600
    del pack

    held_out = None
    for progress in optimise(
        model, training.loss, config.learning_rate, budget, checkpoint, identity
    ):
        if progress.saved:
            held_out = validation.steady_loss() if validation else None
            provenance = {
                "hours_of_motion": round(hours, 2),
                "samples": progress.step * config.batch,
                "minutes": round(progress.seconds / 60, 1),
                "device": device.type,
                "loss": progress.loss,
                "validation_loss": held_out,
            }
            save_dip(model, output, run | provenance)
        yield DipProgress(progress, held_out)


class _Batches:
    def __init__(self, model: Dip, windows: Windows) -> None:
        self.model, self.windows = model, windows
        self.codes: Tensor | None = None
        # Compact codes are small enough to keep, and cost as much to compute as a training step.
        if model.config.space == "compact":
            every = torch.arange(len(windows.now), device=windows.now.device)
            self.codes = torch.cat([self._encode(part) for part in every.split(_ENCODE_BATCH)])

    def _encode(self, windows: Tensor) -> Tensor:
        prefix, future = self.windows.prefix_and_future(windows)
        code = self.model.space.encode_prefix(prefix)
        return torch.cat([code, self.model.space.encode(future, code)], dim=1)

    def loss(self) -> Tensor:
        windows, texts, steered = self.windows.draw(self.model.config.batch).T
        codes = self._encode(windows) if self.codes is None else self.codes[windows]
        prefix, clean = codes.split([self.model.space.prefix_size, self.model.space.size], dim=1)
        targets = draw_targets(self.windows, windows, steered.bool())
        return self.model.loss(prefix, clean, self.windows.text_features[texts], targets)

    @torch.no_grad()
    def steady_loss(self) -> float:
        """The loss on the same draws and noise every time."""
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return sum(self.loss().item() for _ in range(_VALIDATION_BATCHES)) / _VALIDATION_BATCHES


def draw_targets(source: Windows, windows: Tensor, steered: Tensor) -> slots.Targets:
    """Random targets that each window's own future meets. Steered windows get a ground target."""

    def chance(*shape: int) -> Tensor:
        return torch.rand(len(windows), *shape, device=windows.device)

    used = chance(slots.SLOTS) < source.rows.new_tensor(_SLOT_CHANCES)
    used &= chance(1) < _TARGETED
    used[:, slots.GROUND] |= steered
    used[:, slots.HEADING] |= steered & (chance() < 0.8)

    # Most windows' slots share one moment: within the plan, on its last frame as waypoints are,
    # or beyond it.
    moment = torch.where(chance(1) < 0.75, chance(1), chance(slots.SLOTS))
    # The pelvis's slot also serves as a second ground target, at a time of its own.
    second = used[:, slots.GROUND] & (chance() < 0.25)
    moment[:, slots.GROUND] *= torch.where(second, 0.45, 1)
    moment[:, 0] = torch.where(second, 0.5, moment[:, 0])
    horizon, farthest = source.future_frames, source.remaining[windows, None]
    near = horizon * (moment / 0.45).clamp(max=1) ** 0.7
    far = (farthest.clamp(max=slots.FARTHEST) - horizon) * ((moment - 0.8) / 0.2).clamp(min=0)
    frames = (near + far).ceil().clamp(min=1)

    values = slots.own_values(source.frames(windows, frames.long(), slots.COLUMNS))
    valid = used[..., None].repeat(1, 1, 3)
    part = chance(slots.GROUND)
    valid[:, : slots.GROUND, 2] &= part > 0.08
    valid[:, : slots.GROUND, :2] &= part[..., None] < 0.92
    valid[:, slots.GROUND, 2] = False
    valid[:, 0, 2] &= ~second
    valid[:, 0, :2] |= second[:, None]
    # A heading is asked for the short way round, so longer turns do not teach the angle.
    valid[:, slots.HEADING, 2] &= values[:, slots.HEADING, 2].abs() < torch.pi
    return slots.Targets(values, valid.float(), frames)
