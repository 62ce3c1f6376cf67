"""The sizes of a Diffuse-CLoC model and of its training."""

from dataclasses import dataclass

from ...rigs.errors import InputError
from ..diffusion.settings import check_numbers

SKILLS = ("crawl", "run")


@dataclass(frozen=True)
class ClocConfig:
    """Attributes:
    states: How many future states are planned.
    stride: The frames from one of those to the next.
    actions: How many actions are planned, one for each frame.
    levels: How many noise levels there are besides none.
    emphasis: The factor on the root's part of a state in the emphasis projection.
    reflex: The width of the layers that finish the present action.
    relabel: The share of a run that is spent on the policy's own rollouts.
    skill: One of `SKILLS`, which a run adds to its base. It then leaves the rest alone.
    """

    width: int = 128
    layers: int = 3
    heads: int = 2
    states: int = 8
    stride: int = 4
    actions: int = 4
    levels: int = 20
    emphasis: float = 4.0
    reflex: int = 512
    batch: int = 256
    learning_rate: float = 1.5e-3
    relabel: float = 0.6
    skill: str = ""

    def __post_init__(self) -> None:
        check_numbers(self)
        if self.width % self.heads:
            raise InputError(f"A width of {self.width} cannot be shared by {self.heads} heads.")
        if not 30 <= self.horizon <= 64 or self.actions > self.horizon:
            raise InputError(
                f"The states cover {self.horizon} frames and the actions {self.actions}. "
                "Let the states cover 30 to 64, and the actions no more than they do."
            )
        if self.relabel > 1:
            raise InputError(f"relabel is {self.relabel}. Use a share of up to 1.")
        if self.skill not in ("", *SKILLS):
            raise InputError(f"skill is {self.skill!r}. Use one of: {', '.join(SKILLS)}.")

    @property
    def horizon(self) -> int:
        return self.states * self.stride


PRESETS = {
    "default": ClocConfig(),
    "paper": ClocConfig(
        width=512, layers=6, heads=8, states=32, stride=1, actions=16, learning_rate=3e-4
    ),
}
