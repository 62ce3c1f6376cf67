"""The models behind takes. Each is loaded when it is first needed, and then kept."""

from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from ..rigs.errors import InputError
from .amdm.planner import AmdmPlanner, load_planner
from .cloc.model import Cloc, load_cloc
from .diffusion.text import TextEncoder
from .diffusion.weights import SHIPPED, weights_kind
from .dip.director import Director
from .dip.model import Dip, load_dip
from .inbetween.estimator import Estimator, load_estimator
from .planning import Planner

_KINDS = ("dip", "amdm", "amdm controller", "gaps", "cloc")


class Engines:
    """Args are as for `Backend`.

    Attributes:
        files: The weights file of each kind of model.
    """

    def __init__(self, model: Path | None, device: torch.device, text_encoder: str | None) -> None:
        self._given, self._device, self._encoder_folder = model, device, text_encoder

    @cached_property
    def files(self) -> dict[str, Path]:
        own: dict[str, Path] = {}
        paths = [self._given] if self._given else []
        if self._given and self._given.is_dir():
            paths = sorted(self._given.glob("*.safetensors"))
            if not paths:
                raise InputError(f"The folder {self._given} holds no .safetensors file.")
        for path in paths:
            if (kind := weights_kind(path)) not in _KINDS:
                raise InputError(f'{path} holds "{kind}". Use any of: {", ".join(_KINDS)}.')
            if own.setdefault(kind, path) != path:
                raise InputError(f'{own[kind]} and {path} both hold "{kind}". Name one of them.')
        return {k: own.get(k, SHIPPED / f"{k.replace(' ', '_')}.safetensors") for k in _KINDS}

    def planner(self, engine: str) -> Planner:
        return self.amdm if engine == "amdm" else self._director

    @cached_property
    def amdm(self) -> AmdmPlanner:
        return load_planner(self._device, self.files["amdm"], self.files["amdm controller"])

    @cached_property
    def estimator(self) -> Estimator:
        return load_estimator(self.files["gaps"]).to(self._device)

    @cached_property
    def cloc(self) -> Cloc:
        return load_cloc(self.files["cloc"]).to(self._device)

    @cached_property
    def _dip(self) -> Dip:
        return load_dip(self.files["dip"]).to(self._device)

    @cached_property
    def _director(self) -> Director:
        return Director(self._dip, self._encode)

    @cached_property
    def _encoder(self) -> TextEncoder:
        source = self._encoder_folder or self._dip.text_encoder
        encoder = TextEncoder(source)
        if encoder.encode([""]).shape[1] != self._dip.text_size:
            raise InputError(
                f'The text encoder "{source}" is not the one that these weights were trained '
                f'with, which is "{self._dip.text_encoder}".'
            )
        return encoder

    def _encode(self, text: str) -> Tensor:
        return self._encoder.encode([text]).to(self._device)
