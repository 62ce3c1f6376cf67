"""Weights files: safetensors, with the settings and provenance as JSON in the metadata."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from ...rigs.errors import InputError, shown
from ...rigs.formats.files import replacing

FORMAT_VERSION = 2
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
    about = read_about(path)
    if about["kind"] != kind:
        raise InputError(f'{path} holds "{about["kind"]}", not "{kind}".')
    with safe_open(path, framework="pt") as file:
        # Copies, since Windows cannot replace a file while any tensor is mapped from it.
        return {name: file.get_tensor(name).clone() for name in file.keys()}, about  # noqa: SIM118


def save_model(path: Path, kind: str, model: nn.Module, about: dict[str, Any]) -> None:
    """Write a model in half precision."""
    save_weights(path, kind, {k: v.half() for k, v in model.state_dict().items()}, about)


@contextmanager
def rebuilding(path: Path, kind: str) -> Iterator[tuple[dict[str, Tensor], dict[str, Any]]]:
    """`load_weights` for a block that builds the model, and whose failure is the file's fault."""
    saved = load_weights(path, kind)
    for name, tensor in saved[0].items():
        if not tensor.isfinite().all():
            raise InputError(f"The tensor {shown(name)} in {path} holds NaN or infinity.")
    try:
        yield saved
    except (KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"The weights in {path} do not match their settings: {error}") from error


def lay_out_for_sampling(model: nn.Module) -> None:
    """The small batches of sampling multiply faster by weights stored input first."""
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.weight.data = layer.weight.data.T.contiguous().T


def weights_kind(path: Path) -> str:
    """Which model a file is for."""
    return str(read_about(path)["kind"])


def read_about(path: Path) -> dict[str, Any]:
    """What was saved about a file's tensors, without reading them."""
    try:
        with safe_open(path, framework="pt") as file:
            about: dict[str, Any] = json.loads((file.metadata() or {})[_KEY])
        is_newer, _ = about["version"] > FORMAT_VERSION, about["kind"]
    except (OSError, SafetensorError, ValueError) as error:
        raise InputError(f"Cannot read the weights {path}: {error}") from error
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is a safetensors file, but not one of Body Double's.") from error
    if is_newer:
        raise InputError(f"{path} was saved by a newer Body Double. Upgrade to load it.")
    return about
