"""All the performances that DiP can act: its own, and those that an animator has taught it.

A taught action is a small DiP of its own, in a file of its own. So teaching cannot make the main
model forget anything, and what was taught works beside any weights.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
import typer
from torch import Tensor

from ...rigs.errors import InputError
from ..script.repertoire import Repertoire, combined
from .model import Dip

ACTIONS_VARIABLE = "BODYDOUBLE_ACTIONS"


def taught_folder() -> Path:
    return Path(
        os.environ.get(ACTIONS_VARIABLE) or Path(typer.get_app_dir("bodydouble"), "actions")
    )


def taught_files() -> list[Path]:
    return sorted(taught_folder().glob("[!.]*.safetensors"))


class Library:
    """Attributes:
    main: The model that also plans free motion.
    repertoire: Of all the models. A taught action replaces the main model's of its name.
    """

    def __init__(self, main: Dip, taught: Sequence[Dip] = ()) -> None:
        self.main, self.repertoire = main, Repertoire()
        self._places: dict[str, tuple[Dip, int]] = {}
        for model in (main, *taught):
            if not model.repertoire:
                raise InputError(f"{taught_folder()} holds weights that are no taught action.")
            self.repertoire = combined(self.repertoire, model.repertoire)
            sources = (each.source for each in model.repertoire.performances)
            self._places |= {source: (model, index) for index, source in enumerate(sources)}

    def locate(self, index: int) -> tuple[Dip, int]:
        """The model that has one of the repertoire's performances, and its own index for it."""
        if index < 0:
            return self.main, index
        return self._places[self.repertoire.performances[index].source]

    def phrase_features(self, encode: Callable[[Sequence[str]], Tensor]) -> Tensor:
        """For the repertoire's phrases. Those that were taught are encoded now."""
        assert self.main.repertoire
        texts = (text for text, _ in self.main.repertoire.phrases)
        features = dict(zip(texts, self.main.phrase_features.cpu(), strict=True))
        if new := [text for text, _ in self.repertoire.phrases if text not in features]:
            features.update(zip(new, encode(new), strict=True))
        return torch.stack([features[text] for text, _ in self.repertoire.phrases])
