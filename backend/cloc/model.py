"""The policy: a joint denoiser of states and actions, and its weights file."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..diffusion.weights import lay_out_for_sampling, rebuilding, save_model
from ..physics.policy.observation import ARMS, NAMES, SERVOS
from .config import SKILLS, ClocConfig
from .network import Network
from .noising import Noising, emphasis_projection
from .space import Guess, Normaliser
from .states import FORESEEN, ROOT, SIZE

_KIND = "cloc"


@dataclass(frozen=True, eq=False)
class Denoised:
    """Clean estimates, as residuals from the first guess.

    Attributes:
        cues: What the reflex finished the first action from.
        outlook: What the present state has gathered of `FORESEEN` on every stride's frame.
            Training this makes it carry the plan to the actions.
    """

    states: Tensor
    actions: Tensor
    cues: Tensor
    outlook: Tensor


class Reflex(nn.Module):
    """Finishes the action that is about to be taken, from the present and the planned root.

    Balance needs finer feedback than the transformer can afford to learn on a CPU. This part is
    small enough to be trained on millions of the policy's own frames.
    """

    def __init__(self, config: ClocConfig) -> None:
        super().__init__()
        self._roots, width = (config.states - 1) * ROOT.stop, config.reflex
        self.cue_count = self._roots + len(NAMES) + 1 + config.width + len(SERVOS)
        self.layers = nn.Sequential(
            *(nn.Linear(self.cue_count, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()),
            *(nn.Linear(width, width // 2), nn.SiLU(), nn.Linear(width // 2, len(SERVOS))),
        )
        self.register_load_state_dict_pre_hook(Reflex._widen)

    def _widen(self, tensors: dict[str, Tensor], prefix: str, *_: object) -> None:
        """Released weights have a reflex that sees no planned root, and leaves the arms alone."""
        first, last = f"{prefix}layers.0.weight", f"{prefix}layers.{len(self.layers) - 1}"
        if first in tensors and tensors[first].shape[-1] == self.cue_count - self._roots:
            tensors[first] = nn.functional.pad(tensors[first], (self._roots, 0))
            for name in (f"{last}.weight", f"{last}.bias"):
                tensors[name] = tensors[name].index_fill(0, torch.from_numpy(ARMS), 0)

    def forward(self, cues: Tensor) -> Tensor:
        change: Tensor = self.layers(cues)
        return cues[:, -len(SERVOS) :] + change


class Denoiser(nn.Module):
    """Attributes:
    coarse: Whether the networks multiply in bfloat16, which is for training.
    mirrors: Whether it sees every body with the right foot in front.
    """

    mirrors = True

    def __init__(self, config: ClocConfig) -> None:
        super().__init__()
        self.config, self.coarse, self.senses = config, False, Normaliser()
        # The present is frame 0 of both guesses.
        self.states = Guess(config.horizon + 1, SIZE)
        self.actions = Guess(config.actions, len(SERVOS))
        self.state_noise = Noising(emphasis_projection(SIZE, ROOT, config.emphasis), config.levels)
        self.action_noise = Noising(torch.eye(len(SERVOS)), config.levels)
        self.network, self.reflex = Network(config), Reflex(config)
        self.outlook = nn.Linear(config.width, config.states * len(FORESEEN))

    @property
    def device(self) -> torch.device:
        return self.senses.mean.device

    def precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.coarse)

    def forward(
        self, sensed: Tensor, frames: Tensor, states: Tensor, actions: Tensor, levels: Tensor
    ) -> Denoised:
        """Denoise noisy states and actions. The other arguments are as for `Network`."""
        state_levels, action_levels = levels.tensor_split([len(frames)], dim=1)
        states = self.state_noise.estimate(states, state_levels)
        actions = self.action_noise.estimate(actions, action_levels)
        # On whole strides from the present, wherever the plan has rolled to.
        roots = states[:, 1:, ROOT].lerp(states[:, :-1, ROOT], frames[0] / self.config.stride)
        with self.precision():
            outputs = self.network(sensed, frames, states, actions, levels)
        present, state_change, action_change = (each.float() for each in outputs)
        states = self.state_noise.corrected(states, state_levels, state_change)
        actions = self.action_noise.corrected(actions, action_levels, action_change)
        cues = torch.cat([roots.flatten(1), sensed, present, actions[:, 0]], dim=1)
        with self.precision():
            actions = torch.cat([self.reflex(cues)[:, None], actions[:, 1:]], dim=1)
        outlook = self.outlook(present).unflatten(1, (-1, len(FORESEEN)))
        return Denoised(states, actions, cues, outlook)


class Skill(Denoiser):
    """A smaller denoiser, with scales of its own, for motion that is far from all the rest.

    Its gate reads the body and the guided root, and says when it takes over and hands back.
    """

    mirrors = False

    def __init__(self, host: ClocConfig) -> None:
        width, reflex = max(host.width // 2, 1), max(host.reflex // 2, 2)
        super().__init__(replace(host, width=width, layers=2, heads=1, reflex=reflex))
        self.sign_count = len(NAMES) + 2 + host.states * ROOT.stop
        self.gate = nn.Sequential(
            *(nn.Linear(self.sign_count, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()),
            nn.Linear(width, 1),
        )

    def signs(self, now: Tensor, roots: Tensor, acting: Tensor) -> Tensor:
        """What the gate reads: senses, roots in metres and radians, and whether it acts now."""
        parts = [self.senses(now) / 4, 2 * roots.flatten(1).clamp(-4, 4), 4 * acting[:, None] - 2]
        return torch.cat(parts, dim=1)


class Cloc(Denoiser):
    """The denoiser of ordinary motion, and the skills that take over from it."""

    def __init__(self, config: ClocConfig) -> None:
        super().__init__(config)
        self.held = nn.ModuleDict()
        self.register_load_state_dict_pre_hook(Cloc._make_room)

    @property
    def skills(self) -> dict[str, Skill]:
        return {name: each for name, each in self.held.items() if isinstance(each, Skill)}

    def add_skill(self, name: str) -> Skill:
        self.held[name] = skill = Skill(self.config).to(self.device)
        return skill

    def _make_room(self, tensors: dict[str, Tensor], prefix: str, *_: object) -> None:
        for name in SKILLS:
            if f"{prefix}held.{name}.senses.mean" in tensors and name not in self.held:
                self.add_skill(name)


def save_cloc(model: Cloc, path: Path, provenance: dict[str, Any]) -> None:
    save_model(path, _KIND, model, {"config": asdict(model.config), "provenance": provenance})


def load_cloc(path: Path) -> Cloc:
    with rebuilding(path, _KIND) as (tensors, about), torch.random.fork_rng([]):
        model = Cloc(ClocConfig(**about["config"]))
        model.load_state_dict(tensors)
    lay_out_for_sampling(model)
    return model.eval().requires_grad_(False)
