"""A published checkpoint, loaded: HumanML3D features in, and the features that follow out."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..devices import half_precision
from ..diffusion.schedule import NoiseSchedule
from . import humanml
from .config import read_config
from .network import TEXT_SIZE, Network
from .sources import Source, untargeted_source

TEXT_ENCODER = "distilbert/distilbert-base-uncased"
# Training blanked the states of whole captions, so no text is as many zeros as a caption has.
_BLANK_TOKENS = 14
# The position table is fixed, and the text encoder is frozen, but some files hold them.
_NOT_LEARNED = ("sequence_pos_encoder.", "embed_timestep.sequence_pos_encoder.", "clip_model.")
_WILDEST_FEATURE = 1e3


class Closd:
    def __init__(self, source: Source, device: torch.device) -> None:
        self.source, self.config, self._device = source, read_config(source.settings), device
        self._mean, self._std = _read_vector(source.mean), _read_vector(source.std)
        if (self._std <= 0).any():
            raise InputError(f"{source.std} is not HumanML3D's: a deviation must be above 0.")
        # With no storage of its own, the network takes no memory until the file bears it out.
        with torch.device("meta"):
            self.network = Network(self.config)
        tensors = _read_tensors(source.weights, self.config.averaged)
        self.network.load_state_dict(_checked(tensors, self.network, source), assign=True)
        self.network.to(device).eval()
        self._schedule = NoiseSchedule(self.config.steps)

    @property
    def takes_targets(self) -> bool:
        return any(self.config.target_sets)

    @property
    def knows_no_target(self) -> bool:
        """Whether some of its training had no target."""
        return not all(self.config.target_sets)

    @cached_property
    def untargeted(self) -> "Closd | None":
        """The authors' checkpoint for plans with no goal, if this has targets and that is found."""
        if not (self.takes_targets and (source := untargeted_source(self.source))):
            return None
        other = Closd(source, self._device)
        frames = {(c.prefix_frames, c.future_frames) for c in (self.config, other.config)}
        return other if len(frames) == 1 and other.knows_no_target else None

    @torch.no_grad()
    def sample(
        self, prefix: FloatArray, text: Tensor | None, target: FloatArray, noise: FloatArray
    ) -> FloatArray:
        """The features that follow ``prefix``. Neither is normalised.

        Args:
            text: Token states, shape (tokens, TEXT_SIZE).
            target: As `Network` takes it.
            noise: As `NoiseSchedule.sample` takes it, shape (steps, frames, features).
        """
        known, aim, draws = (
            torch.tensor(each, dtype=torch.float32, device=self._device)
            for each in ((prefix - self._mean) / self._std, target, noise)
        )
        texts = known.new_zeros(1, _BLANK_TOKENS, TEXT_SIZE)
        if text is not None:
            texts = torch.stack([torch.zeros_like(text), text]).to(self._device)

        def denoise(noisy: Tensor, step: int) -> Tensor:
            with half_precision(self._device):
                clean = self.network(noisy, step, known, texts, aim).float()
            return torch.lerp(clean[0], clean[-1], self.config.guidance)

        features = self._schedule.sample(denoise, draws).cpu().numpy() * self._std + self._mean
        if not (np.abs(features) < _WILDEST_FEATURE).all():
            raise InputError(
                f"{self.source.weights} gives numbers that are no motion. It may be damaged, or "
                f"{self.source.mean} and {self.source.std.name} may not be the ones it needs."
            )
        return features


def _read_vector(path: Path) -> FloatArray:
    try:
        # Mapped, so that a header cannot ask for more memory than the file has.
        vector = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    if vector.shape != (humanml.SIZE,) or vector.dtype.kind != "f" or not np.isfinite(vector).all():
        raise InputError(f"{path} is not HumanML3D's: it must hold {humanml.SIZE} finite numbers.")
    return np.array(vector, dtype=float)


def _read_tensors(path: Path, averaged: bool) -> dict[str, object]:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"Cannot read the weights {path}: {error}") from error
    # Damage shows as nearly any error, and torch's own message advises loading without the guard.
    except Exception as error:
        raise InputError(
            f"Cannot read the weights {path}. The file is damaged or incomplete, or it holds "
            "more than tensors, which would be unsafe to load."
        ) from error
    if isinstance(saved, dict):
        saved = saved.get("model_avg" if averaged and "model_avg" in saved else "model", saved)
    if not isinstance(saved, dict):
        raise InputError(f"{path} is not a DiP checkpoint: it holds no named tensors.")
    return {str(k): v for k, v in saved.items() if not str(k).startswith(_NOT_LEARNED)}


def _checked(tensors: dict[str, object], network: Network, source: Source) -> dict[str, Tensor]:
    unfit = f"The weights in {source.weights} do not match {source.settings.name}"
    wanted, checked = network.state_dict(), {}
    for name, like in wanted.items():
        given = tensors.get(name)
        if not isinstance(given, Tensor) or not _is_plain(given):
            raise InputError(f'{unfit}: they lack "{name}".')
        if given.shape != like.shape:
            shapes = f"{tuple(given.shape)}, not {tuple(like.shape)}"
            raise InputError(f'{unfit}: "{name}" has the shape {shapes}.')
        checked[name] = given.float()
        if not checked[name].isfinite().all():
            raise InputError(
                f'The weights in {source.weights} are damaged: "{name}" is not finite.'
            )
    if extra := sorted(tensors.keys() - wanted.keys()):
        raise InputError(f'{unfit}: nothing in it calls for "{extra[0][:80]}".')
    return checked


def _is_plain(tensor: Tensor) -> bool:
    dense = tensor.layout == torch.strided and not (tensor.is_meta or tensor.is_nested)
    return dense and tensor.is_floating_point()
