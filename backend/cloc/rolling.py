"""Rolling inference: one denoising pass a frame, over a plan that moves on with the body.

A state enters at the far end as pure noise. On each frame it is guided, noised to the level of
its distance and denoised again, so it is cleanest when it is nearest. No level is low enough to
fix it, which keeps guidance working, and lets a push change the plan.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...rigs.arrays import BoolArray, FloatArray, IntArray
from ..diffusion.features import FPS
from ..physics.policy.observation import PACE, SERVOS
from .model import Cloc, Denoiser
from .plan import Plan, Slope, plan_of, state_gradient
from .states import HEIGHT, PLACES, ROOT, SIZE, Mirror, in_world, left_lead, seen_from

# Shares of the highest level, for the nearest and the farthest token.
STATE_LEVELS, ACTION_LEVELS = (0.5, 0.7), (0.8, 0.95)
# The mirror changes sides when the other foot is this far in front, in metres.
MIRROR_MARGIN = 0.04
# A first step hangs in the air until the mirror has changed, and the body topples after it. So the
# margin is this for one that is in no swivel and is slower than this, in m/s.
_PROMPT_MARGIN, _STARTING = 0.01, 0.35
# The share of the trained noise that is used. All of it would make the plan wander.
_TEMPERATURE = 0.3
# The share in a swivel, whose crossing steps leave no room for wandering.
_CALM = 0.1
# No state is led further from the first guess than this many of its spreads.
_FARTHEST = 3.5
# The share of a gradient step that the nearest state takes. The farthest takes all of it.
_NEAR_STEP = 0.3
# A gate's log odds under which its skill lets go, and over which it takes over.
_SURE = (-1.5, 0.5)
# Guidance asks for a crawl if it leads the pelvis below this height, in metres, as no cost but a
# low underside's does. It asks for a fast run if it leads the pelvis faster than this, in m/s.
_PRESSED, _HURRIED = -0.15, 2.1
# A limb gives way more readily than the root, which a pull on the limb drags along.
_STEPS = np.where(np.isin(range(SIZE), PLACES), 4.0, 1.0)


def rolling_levels(frames: IntArray, last: int, shares: tuple[float, float], top: int) -> IntArray:
    """The noise levels of tokens on these frames, where the frame ``last`` is the newest."""
    levels = (top * np.interp(frames, (0, last), shares) + 0.501).astype(np.int64)
    return np.where(frames < last, levels, top)


@dataclass(frozen=True, eq=False)
class Pass:
    """What one denoiser did for the bodies that were its ``own``.

    Attributes:
        guided: The states that were denoised, seen from the body's spot.
        sensed: What it took as the present, which is mirrored.
        cues: What its reflex saw.
    """

    own: IntArray
    guided: FloatArray
    mirror: Mirror
    sensed: Tensor
    cues: Tensor


@dataclass(frozen=True, eq=False)
class Rolled:
    """One frame's result for each body.

    Attributes:
        targets: The servo targets to hold now.
        passes: By the skill's name. The ordinary denoiser's is empty.
        signs: What each skill's gate saw.
    """

    targets: FloatArray
    passes: dict[str, Pass]
    signs: dict[str, Tensor]


class Rolling:
    """The plans of a batch of bodies, each with its own source of noise or all with one.

    Attributes:
        frames: How far ahead of the present each planned state is.
        acting: The name of the skill that has each body, if one has.
    """

    def __init__(self, model: Cloc, count: int, rng: np.random.Generator) -> None:
        self._model, self._rng, config = model, rng, model.config
        self.frames: IntArray = config.stride * np.arange(1, config.states + 1)
        self._states = np.zeros((count, config.states, SIZE))
        self._actions = np.zeros((count, config.actions, len(SERVOS)))
        # A token keeps its noise for life, or the plan would shake.
        self._state_noise = rng.standard_normal((count, config.states, 2 * SIZE))
        self._action_noise = rng.standard_normal(self._actions.shape)
        self._flipped, self.fresh = np.zeros(count, dtype=bool), np.ones(count, dtype=bool)
        self.acting, self._temperature = np.full(count, "", dtype=object), _TEMPERATURE

    @property
    def plan(self) -> Plan:
        """It means nothing for a body that is `fresh`."""
        return plan_of(self.frames, self._states)

    def restart(self, which: IntArray) -> None:
        self.fresh[which], self.acting[which] = True, ""

    def resample(self, seed: tuple[int, ...]) -> None:
        """Go on with noise from another source."""
        self._rng = np.random.default_rng(seed)
        self._state_noise = self._rng.standard_normal(self._state_noise.shape)

    def swivel(self, turn: float | None) -> None:
        """Go on in a turn on the spot that began with so many radians to go, or in none."""
        if turn is not None and self._temperature != _CALM:
            # With the feet level the mirror is free, and the model turns best to the left.
            self._flipped[:] = turn < 0
        self._temperature = _TEMPERATURE if turn is None else _CALM

    def levels(self, keyed: BoolArray) -> IntArray:
        """The states' and then the actions' noise levels, given which states are whole keys."""
        config, top = self._model.config, self._model.config.levels
        states = rolling_levels(self.frames, config.horizon, STATE_LEVELS, top)
        actions = rolling_levels(np.arange(config.actions), config.actions - 1, ACTION_LEVELS, top)
        levels = np.where(self.fresh[:, None], top, np.append(states, actions))
        levels[:, : config.states][keyed] = 0
        return levels

    @torch.no_grad()
    def step(
        self, now: FloatArray, spots: FloatArray, slope: Slope, keys: FloatArray | None = None
    ) -> Rolled:
        """Act on these senses, and roll the plans on by a frame.

        Args:
            slope: The guidance at `plan`. A gradient of 1 moves the farthest root by 1.
            keys: World states to put in place of the planned ones, with NaN for what is free.
        """
        model, states, lead = self._model, self._states, left_lead(now)
        starts = (np.hypot(*now[:, PACE].T) < _STARTING) & (self._temperature != _CALM)
        margin = np.where(starts, _PROMPT_MARGIN, MIRROR_MARGIN)
        self._flipped = np.where(np.abs(lead) > margin, lead > 0, self._flipped)
        shares = np.interp(self.frames, (0, model.config.horizon), (_NEAR_STEP, 1))
        led = states - np.outer(shares, _STEPS) * state_gradient(states, slope)
        held = np.zeros(states.shape, dtype=bool) if keys is None else ~np.isnan(keys)
        # A skill has one way to move, which a key's pose would only upset.
        held &= (self.acting == "")[:, None, None]
        states = seen_from(spots, led if keys is None else np.where(held, keys, led))
        levels, passes = self.levels(held.all(axis=-1)), {}
        for name, denoiser in ({"": model} | model.skills).items():
            if len(own := np.flatnonzero(self.acting == name)):
                passes[name] = self._denoise(denoiser, own, now[own], states, levels[own])
        self._states = in_world(spots, states)
        step = Rolled(self._actions[:, 0].copy(), passes, self._gate(now, seen_from(spots, led)))
        self._roll()
        return step

    def _denoise(
        self, model: Denoiser, own: IntArray, now: FloatArray, states: FloatArray, levels: IntArray
    ) -> Pass:
        """Denoise some bodies' actions, and their ``states`` in place."""
        mirror = Mirror(self._flipped[own] & model.mirrors)
        frames, all_levels = (torch.from_numpy(a).to(model.device) for a in (self.frames, levels))
        soon = torch.arange(model.config.actions, device=model.device)
        state_levels, action_levels = all_levels.tensor_split([len(frames)], dim=1)
        sensed = model.senses(self._tensor(mirror.senses(now)))
        planned = self._tensor(mirror.states(states[own]))
        planned = model.states.residuals(sensed, frames, planned).clamp(-_FARTHEST, _FARTHEST)
        actions = self._tensor(mirror.actions(self._actions[own]))
        actions = model.actions.residuals(sensed, soon, actions).clamp(-_FARTHEST, _FARTHEST)
        state_noise, action_noise = (
            self._tensor(self._temperature * a[own])
            for a in (self._state_noise, self._action_noise)
        )
        clean = model(
            sensed,
            frames,
            model.state_noise.noised(planned, state_levels, state_noise),
            model.action_noise.noised(actions, action_levels, action_noise),
            all_levels,
        )
        guided, states[own] = (
            mirror.states(model.states.values(sensed, frames, each).cpu().numpy())
            for each in (
                planned.where(state_levels[..., None] < model.config.levels, clean.states),
                clean.states,
            )
        )
        self._actions[own] = mirror.actions(
            model.actions.values(sensed, soon, clean.actions).cpu().numpy()
        )
        return Pass(own, guided, mirror, sensed, clean.cues)

    def _gate(self, now: FloatArray, led: FloatArray) -> dict[str, Tensor]:
        """Choose who acts next. A skill takes over only from the ordinary denoiser."""
        signs, free = {}, self.acting == ""
        pace = np.hypot(*led[:, -1, :2].T) * FPS / self.frames[-1]
        # A gate has seen few of the plans that do not concern it, and would guess at the others.
        asked = {"crawl": led[..., HEIGHT].min(axis=1) < _PRESSED, "run": pace > _HURRIED}
        for name, skill in self._model.skills.items():
            acts = self.acting == name
            signs[name] = skill.signs(*map(self._tensor, (now, led[..., ROOT], 1.0 * acts)))
            wants = skill.gate(signs[name])[:, 0].cpu().numpy() > np.where(acts, *_SURE)
            # The runner is slow to lose speed, and the ordinary denoiser brakes well.
            wants &= asked[name] | (name != "run")
            self.acting[acts & ~wants & ~self.fresh] = ""
            self.acting[free & asked[name] & wants & ~self.fresh] = name
        return signs

    def _roll(self) -> None:
        self.frames, self.fresh[:] = self.frames - 1, False
        self._actions, self._action_noise = self._shifted(self._actions, self._action_noise)
        if not self.frames[0]:
            self.frames = self.frames + self._model.config.stride
            self._states, self._state_noise = self._shifted(self._states, self._state_noise)

    def _shifted(self, tokens: FloatArray, noise: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The first token leaves. The new one repeats the last, which its noise then drowns."""
        new = self._rng.standard_normal(noise[:, :1].shape)
        return np.hstack([tokens[:, 1:], tokens[:, -1:]]), np.hstack([noise[:, 1:], new])

    def _tensor(self, array: FloatArray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._model.device)
