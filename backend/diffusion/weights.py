"""Weights files: safetensors, with the settings and provenance as JSON in the metadata."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ...rigs.errors import InputError
from ...rigs.files import replacing

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "weights"
_KEY = "bodydouble"


def save_weights(path: Path, kind: str, tensors: dict[str, Tensor], about: dict[str, Any]) -> None:
    header = json.dumps({"version": FORMAT_VERSION, "kind": kind, **about})
    with replacing(path) as partial:
        partial.write_bytes(
            save({k: v.cpu().contiguous() for k, v in tensors.items()}, {_KEY: header})
        )


def load_weights(path: Path, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and what was saved about them, from a file that holds the given ``kind``."""
    try:
        with safe_open(path, framework="pt") as file:
            about = json.loads((file.metadata() or {})[_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(f"Cannot read the weights {path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path} is a safetensors file, but not one of Body Double's.") from error
    if about["version"] > FORMAT_VERSION:
        raise InputError(f"{path} was saved by a newer Body Double. Upgrade to load it.")
    if about["kind"] != kind:
        raise InputError(f'{path} holds "{about["kind"]}", not "{kind}".')
    return tensors, about
