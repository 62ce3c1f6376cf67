"""The base of a fine-tuning run: trained weights that it starts from."""

import hashlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, TypeVar

from torch import Tensor

from ...rigs.errors import InputError
from ..diffusion.settings import load_settings
from ..diffusion.weights import SHIPPED, load_weights
from .corpus.pack import Pack

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Config = TypeVar("Config", bound="DataclassInstance")

_SHIPPED_NAME = "shipped"
_RATE_SHARE = 0.1
# The settings that say how a model is trained or sampled, and not what its weights mean.
_FREE = {"batch", "learning_rate", "guidance", "target_guidance", "relabel", "skill"}
_FREE |= {"characters", "decisions", "seconds", "dip_share", "cores"}


@dataclass(frozen=True, eq=False)
class Base:
    """Attributes:
    about: The file's metadata.
    """

    path: Path
    sha256: str
    tensors: dict[str, Tensor]
    about: dict[str, Any]

    def record(self) -> dict[str, Any]:
        """What a run keeps about it. Its path is left out, since that differs between machines."""
        provenance = self.about.get("provenance", {})
        # Version 1 weights list their phrases here, where the new ones have a repertoire.
        kept = {key: value for key, value in provenance.items() if key != "phrases"}
        return {"sha256": self.sha256, "provenance": kept}

    def config(self, name: str, default: Config) -> Config:
        """The base's settings with a lower learning rate, and then a TOML file's changes.

        Args:
            name: ``default``, or the TOML file.
            default: Settings of the right type, for the fields that the base does not hold.
        """
        # The controller's file holds only its width.
        saved = self.about.get("config") or {"width": self.about["width"]}
        # A tracking policy of version 1 says how much motion the iLQR demonstrated for it.
        saved = {name: value for name, value in saved.items() if name != "tracked_seconds"}
        if unknown := sorted(saved.keys() - asdict(default).keys()):
            raise InputError(f'{self.path} has the setting "{unknown[0]}". Upgrade to load it.')
        own = asdict(default) | saved
        # A base that was itself fine-tuned holds the lower rate already. A shipped one never does.
        lowered = "base" in self.record()["provenance"] and self.path.parent != SHIPPED
        if "learning_rate" not in saved or not lowered:
            own["learning_rate"] *= _RATE_SHARE
        config = load_settings(name, {"default": replace(default, **own)})
        # The tracking policy alone can be widened without changing what it does.
        free = _FREE | {"width"} if self.about.get("kind") == "tracker" else _FREE
        for field, value in asdict(config).items():
            if value != own[field] and field not in free:
                raise InputError(
                    f"{name} sets {field} to {value!r}, but {self.path} has {own[field]!r}. With "
                    f"--from, set only: {', '.join(key for key in own if key in free)}."
                )
        return config

    def text_encoder(self, pack: Pack) -> str:
        """The base's encoder, which must be the pack's. A folder named after it counts as it."""
        own: str = self.about["text_encoder"]
        # This kind of path splits at either slash.
        same = PureWindowsPath(own).name == PureWindowsPath(pack.text_encoder).name
        if not same or self.about["text_size"] != pack.text_features.shape[1]:
            raise InputError(
                f'The pack\'s texts were encoded by "{pack.text_encoder}", but {self.path} reads '
                f'"{own}". Make the pack with that, or with a folder of the same name.'
            )
        return own


def load_base(name: str | Path, kind: str, output: Path) -> Base:
    """The weights of one kind in a file, or the shipped ones if the name is ``shipped``."""
    shipped = SHIPPED / f"{kind.replace(' ', '_')}.safetensors"
    path = shipped if name == _SHIPPED_NAME else Path(name)
    if not path.is_file() or path.suffix == ".pt":
        raise InputError(
            f'Cannot fine-tune "{name}". Give --from a file that `bodydouble train` wrote, '
            f'or "{_SHIPPED_NAME}".'
        )
    if output.exists() and output.samefile(path):
        raise InputError(f"The output would replace its own base, {path}. Give it another name.")
    return Base(path, hashlib.sha256(path.read_bytes()).hexdigest(), *load_weights(path, kind))
