"""DiP's settings, and the presets that `bodydouble train --config` names."""

from dataclasses import dataclass

from ...rigs.errors import InputError
from ..diffusion.settings import check_numbers

_NETWORKS = ("mlp", "transformer")
_SPACES = ("compact", "frames")


@dataclass(frozen=True)
class DipConfig:
    """The shape of a DiP model and how it is trained.

    Attributes:
        network: ``mlp``, or the paper's ``transformer`` decoder.
        space: ``compact`` coefficients, or raw ``frames`` as in the paper.
        hidden: The width inside each feed-forward block.
        prefix_size: The compact space's numbers for the prefix.
        coefficients: The compact space's numbers for the future.
        guidance: Classifier-free guidance on the text; 1 is none.
        target_guidance: The same on text and targets together, used when there are targets.
    """

    network: str = "mlp"
    space: str = "compact"
    width: int = 512
    depth: int = 4
    hidden: int = 608
    heads: int = 4
    prefix_frames: int = 12
    future_frames: int = 32
    prefix_size: int = 192
    coefficients: int = 224
    diffusion_steps: int = 10
    guidance: float = 3.8
    target_guidance: float = 1.7
    batch: int = 256
    learning_rate: float = 1.5e-3

    def __post_init__(self) -> None:
        for name, valid in (("network", _NETWORKS), ("space", _SPACES)):
            if getattr(self, name) not in valid:
                raise InputError(f'{name} is "{getattr(self, name)}". Use {" or ".join(valid)}.')
        check_numbers(self)
        if self.prefix_frames < 2 or self.future_frames < 8:
            raise InputError("prefix_frames must be 2 or more, and future_frames 8 or more.")
        if self.network == "transformer" and self.width % self.heads:
            raise InputError(f"width ({self.width}) must be a multiple of heads ({self.heads}).")


PRESETS = {
    "default": DipConfig(),
    "transformer": DipConfig(network="transformer", width=256, hidden=512, learning_rate=1e-3),
    "paper": DipConfig(
        network="transformer",
        space="frames",
        depth=8,
        hidden=1024,
        prefix_frames=20,
        future_frames=40,
        guidance=7.5,
        batch=64,
        learning_rate=1e-4,
    ),
}
