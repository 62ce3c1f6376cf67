"""A published checkpoint's sizes and options, from its ``args.json``."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...rigs.errors import InputError
from .targets import NAMED_SETS, ROW_NAMES, UNNAMED_SETS, Sets, any_sets, sets_of

HEADS = 4
_GUIDANCE = 7.5
_LARGEST_FILE = 2**20
_REQUIRED: dict[str, tuple[Any, ...]] = {
    "dataset": ("humanml",),
    "arch": ("trans_dec",),
    "text_encoder_type": ("bert",),
    "noise_schedule": ("cosine",),
}
# Files that were saved before an option existed lack it, and mean the value given here.
_OPTIONAL: dict[str, Any] = {
    "sigma_small": True,
    "unconstrained": False,
    "emb_trans_dec": False,
    "emb_before_mask": False,
    "keyframe_cond_type": "",
    "hml_type": None,
    "spatial_condition": None,
    "use_inpainting": False,
    "use_recon_guidance": False,
}


@dataclass(frozen=True)
class ClosdConfig:
    """Frames are at 20 fps.

    Attributes:
        step_is_token: Whether the step is a token before the text's, or is added to each of them.
        target_layers: How many layers follow the target encoder's first; None if there is none.
        target_sets: The sets of target rows that it was trained on.
        averaged: Whether to use the moving average of the weights, where the file has one.
    """

    width: int
    layers: int
    steps: int
    prefix_frames: int
    future_frames: int
    step_is_token: bool
    target_layers: int | None
    target_sets: Sets
    averaged: bool
    guidance: float


def read_config(path: Path) -> ClosdConfig:
    """Options that only concern training are passed over. Unsupported ones are refused by name."""
    args = _Args(path)
    for name, values in _REQUIRED.items():
        args.choice(name, values)
    for name, value in _OPTIONAL.items():
        args.choice(name, (value,), value)
    flag, target_layers, target_sets = (False, True), None, sets_of("")
    if args.choice("multi_target_cond", flag, False) or args.weight("lambda_target_loc", 0.0):
        args.choice("multi_encoder_type", ("single",))
        target_layers = args.count("target_enc_layers", range(9), 1)
        target_sets = args.target_sets("target_joint_names")
    return ClosdConfig(
        width=args.count("latent_dim", range(HEADS, 2049, HEADS)),
        layers=args.count("layers", range(1, 33)),
        steps=args.count("diffusion_steps", range(1, 1001)),
        # The loop keeps two seconds of the past, and the tracker looks half a second ahead.
        prefix_frames=args.count("context_len", range(1, 40)),
        future_frames=args.count("pred_len", range(20, 197)),
        step_is_token=args.choice("emb_policy", ("concat", "add"), "add") == "concat",
        target_layers=target_layers,
        target_sets=target_sets,
        averaged=args.choice("use_ema", flag, False),
        # A model that always saw its text has no textless estimate to be guided away from.
        guidance=_GUIDANCE if args.weight("cond_mask_prob", 0.1) else 1.0,
    )


class _Args:
    def __init__(self, path: Path) -> None:
        try:
            if path.stat().st_size > _LARGEST_FILE:
                raise ValueError("it is over 1 MiB")
            self._path, self._values = path, json.loads(path.read_bytes())
            if not isinstance(self._values, dict):
                raise ValueError("it is not a JSON object")
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot read {path}: {error}") from error

    def choice(self, name: str, values: tuple[Any, ...], default: Any = None) -> Any:
        if (value := self._values.get(name, default)) not in values:
            raise self._refusal(name, " or ".join(map(json.dumps, values)))
        return value

    def count(self, name: str, values: range, default: int | None = None) -> int:
        value = self._values.get(name, default)
        if type(value) is not int or value not in values:
            kind = f"a multiple of {values.step}" if values.step > 1 else "a whole number"
            raise self._refusal(name, f"{kind} from {values[0]} to {values[-1]}")
        return value

    def weight(self, name: str, default: float) -> float:
        value = self._values.get(name, default)
        if not isinstance(value, int | float) or not value >= 0:
            raise self._refusal(name, "a number from 0 up")
        return value

    def target_sets(self, name: str) -> Sets:
        if name not in self._values:
            return UNNAMED_SETS
        if (value := self._values[name]) is None:
            return any_sets()
        if isinstance(value, str) and value in NAMED_SETS:
            return NAMED_SETS[value]
        if isinstance(value, str) and set(value.split(",")) <= set(ROW_NAMES):
            return sets_of(value)
        raise self._refusal(name, f"{', '.join(NAMED_SETS)} or a list of {','.join(ROW_NAMES)}")

    def _refusal(self, name: str, supported: str) -> InputError:
        if name not in self._values:
            return InputError(f'{self._path} lacks "{name}", which must be {supported}.')
        given = json.dumps(self._values[name])[:40]
        return InputError(f'{self._path} sets "{name}" to {given}. Only {supported} is supported.')
