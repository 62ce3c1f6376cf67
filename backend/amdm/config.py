"""A-MDM's settings, and the presets that `bodydouble train --config` names."""

from dataclasses import dataclass

from ...rigs.errors import InputError
from ..diffusion import features
from ..diffusion.settings import check_numbers
from .space import KEY_BANDS


@dataclass(frozen=True)
class AmdmConfig:
    """The shape of an A-MDM model and how it is trained.

    Attributes:
        hidden: The width inside each block, which has two layers.
        state_depth: Blocks that run once a frame.
        depth: Blocks that run on every denoising step.
        coefficients: Principal components of a pose.
        farthest_key: How many frames ahead it can be told of a key.
    """

    width: int = 256
    hidden: int = 384
    state_depth: int = 1
    depth: int = 2
    coefficients: int = 72
    farthest_key: int = 64
    diffusion_steps: int = 5
    batch: int = 256
    learning_rate: float = 2e-3

    def __post_init__(self) -> None:
        check_numbers(self)
        if self.coefficients > (most := features.SIZE - features.HEIGHT):
            raise InputError(f"coefficients is {self.coefficients}. Use {most} or fewer.")
        if self.farthest_key <= KEY_BANDS[-1]:
            raise InputError(f"farthest_key is {self.farthest_key}. Use over {KEY_BANDS[-1]}.")


@dataclass(frozen=True)
class ControllerConfig:
    """The size of the controller's policy and how PPO trains it.

    Attributes:
        characters: How many are simulated in one batch.
        decisions: How many each of them makes between two updates.
    """

    width: int = 96
    characters: int = 128
    decisions: int = 20
    learning_rate: float = 5e-4

    def __post_init__(self) -> None:
        check_numbers(self)
        if self.characters * self.decisions < 8:
            raise InputError("characters times decisions must be 8 or more.")


PRESETS = {
    "default": AmdmConfig(),
    "paper": AmdmConfig(
        width=1024, hidden=1024, depth=4, diffusion_steps=40, batch=1024, learning_rate=3e-4
    ),
}
CONTROLLER_PRESETS = {"default": ControllerConfig()}
