"""The policy's own rollouts, under guidance and pushes, with the coach's action for each frame."""

from pathlib import Path

import numpy as np
import torch
from scipy.interpolate import make_interp_spline
from torch import Tensor

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray, IntArray
from ...cloc.costs import PASSING, UPRIGHT, upright
from ...cloc.model import Cloc, Denoiser
from ...cloc.plan import Slope
from ...cloc.rolling import Pass, Rolling
from ...cloc.states import HEADING, HEIGHT, ROOT, SIZE, SPOT, in_world
from ...physics.policy.network import load_policy
from ...physics.policy.observation import ANGLES, ARMS, POSE, SERVOS, columns
from .coach_environment import CoachEnvironment
from .library import AHEAD, load_library
from .rollouts import COACH, LIBRARY

_BODIES, _LIFE, _SEARCH_EVERY = 128, 400, 3
_PUSH = 330.0
# The largest spread of the noise on a body's servo targets, in radians. As much again lasts for its
# life, since a take's body has more joints that give, and so errs the same way on every frame.
_NOISE = 0.03
# The odds that a body in its clip is given a pose of it as a key.
_KEYED = 0.25
# The commands that a policy does not come to by itself, so that it is helped.
_TAUGHT = ("stoop", "duck", "sidle", "back")
# The coach keeps up to this share in their actions and in leaps, which its labels need.
_HELPED = np.linspace(0, 0.8, _BODIES)
# Their frames, and those of leaps and swivels, are drawn this many times as often as others.
_HARD = 3
# A body that leans further than this, in radians, has yet to rise from its stoop.
_STOOPED, _LEAN = 0.3, columns("tilt_x")[0]


class Relabelling:
    """The coach follows the frame that best suits a body's command, or else the policy's plan."""

    def __init__(self, model: Cloc, folder: Path, seed: int) -> None:
        self._taught = np.zeros(_BODIES, dtype=bool)
        self._model, self._coach = model, load_policy(folder / COACH)
        self.env = CoachEnvironment(
            load_library(folder / LIBRARY), _BODIES, seed, torch.get_num_threads()
        )
        self.env.push, rng = _PUSH, self.env.rng
        self._rolling = Rolling(model, _BODIES, rng)
        self._strengths = np.where(rng.random(_BODIES) < 0.05, 0, rng.uniform(0.7, 1.2, _BODIES))
        self._noise, self._keyed = (
            rng.uniform(0, _NOISE, (_BODIES, 1)),
            rng.random(_BODIES) < _KEYED,
        )
        self._biases = rng.standard_normal((_BODIES, len(SERVOS)))
        self.frames = self.falls = 0

    @torch.no_grad()
    def step(self, coached: float) -> list[Tensor]:
        """Simulate a frame. Returns the reflex's examples.

        Args:
            coached: The coach's share in the actions that are taken.
        """
        env, model = self.env, self._model
        following, (now, headings) = env.following, env.state
        frames = self._rolling.frames
        self._rolling.acting[:] = ""
        rolled = self._rolling.step(now, env.crowd.spots, *self._guidance(frames))
        step = rolled.passes[""]
        told = env.told(*_TAUGHT)
        self._taught = told | following.committed | self._taught & (now[:, _LEAN] > _STOOPED)
        due = np.flatnonzero(env.ages % _SEARCH_EVERY == 1)
        courses = _resampled(now[due], step.guided[due, :, ROOT], frames, AHEAD)
        is_led = told | env.free & (self._strengths > 0)
        courses = np.where(is_led[due, None, None], env.courses(due), courses)
        following.steer(due, now[due], headings[due], courses)
        actions = self._coach.act(following.observe(now, headings))
        right = following.targets(now, headings, actions)
        # The arms are the transformer's, but for a leap's swing and a stoop's hang.
        own = self._targets(step, step.cues[:, -right.shape[1] :])
        free = np.flatnonzero(~(following.committed | self._taught & (now[:, _LEAN] > _STOOPED)))
        right[free[:, None], ARMS] = own[free[:, None], ARMS]
        noise = self._noise * (self._biases + env.rng.standard_normal(right.shape))
        shares = np.maximum(coached, _HELPED * self._taught)[:, None]
        env.move(rolled.targets + shares * (right - rolled.targets) + noise)

        lost = following.judge(*env.state)[1]
        ended = np.flatnonzero(lost | (env.rng.random(_BODIES) < 1 / _LIFE))
        env.restart(ended)
        self._rolling.restart(ended)
        self._biases[ended] = env.rng.standard_normal((len(ended), len(SERVOS)))
        hard, self._taught[ended] = torch.tensor(self._taught, device=model.device), False
        env.renew()
        self.frames, self.falls = self.frames + _BODIES, self.falls + int(lost.sum())
        return [labelled(model, step, right).repeat_interleave(1 + (_HARD - 1) * hard, dim=0)]

    def _targets(self, step: Pass, residuals: Tensor) -> FloatArray:
        first = torch.zeros(1, dtype=torch.long, device=self._model.device)
        values = self._model.actions.values(step.sensed, first, residuals[:, None])
        return step.mirror.actions(values.cpu().numpy())[:, 0]

    def _guidance(self, frames: IntArray) -> tuple[Slope, FloatArray]:
        """A pull of the pelvis to each body's course, its obstacle's cost, and its keys."""
        env, plan, following = self.env, self._rolling.plan, self.env.following
        library, now = following.library, env.crowd.senses
        commands = env.courses(np.arange(_BODIES))
        # A take asks for one height at every pace, and an obstacle is known by its cost alone.
        commands[~env.told("stoop", "squat"), :, HEIGHT] = UPRIGHT
        met = np.flatnonzero(np.isfinite(env.edges))
        courses = np.where(env.free[:, None, None], commands, library.courses[following.frames])
        wanted = in_world(env.crowd.spots, _resampled(now, courses, AHEAD, frames))
        # One who is being taught must be able to tell what for.
        unled = (self._strengths == 0) & env.told("jump", "pivot", *_TAUGHT)
        strengths, points = np.where(unled, 1, self._strengths)[:, None], np.zeros_like(plan.points)
        points[..., 0, :] = strengths[..., None] * (
            plan.points[..., 0, :] - wanted[..., [0, 1, HEIGHT]]
        )
        pelvis = plan.points[met, :, 0]
        away = np.abs(env.ahead(pelvis[..., :2], met))
        _, slopes = upright(pelvis[..., 2], away, env.edges[met, None])
        points[met, :, 0, 2] += PASSING * strengths[met] * slopes
        turns = strengths * rot.wrap(plan.headings - wanted[..., HEADING])

        keys = np.full((_BODIES, len(frames), SIZE), np.nan)
        arms = np.where(following.gesturing > 0.5, following.gestures, np.nan)
        keys[..., SPOT.stop + ANGLES[ARMS]] = arms[:, None]
        keyed = np.flatnonzero(self._keyed & ~env.free)
        ahead = AHEAD[-1] - env.ages[keyed] % AHEAD[-1]
        nearest = np.abs(frames - ahead[:, None]).argmin(axis=1)
        poses = library.senses[library.later[following.frames[keyed], ahead], POSE]
        keys[keyed, nearest] = np.hstack([wanted[keyed, nearest, SPOT], poses])
        return Slope(0.0, points, turns), keys


def labelled(model: Denoiser, step: Pass, right: FloatArray) -> Tensor:
    """The reflex's cues, each followed by the action that gives the ``right`` servo targets."""
    labels = torch.from_numpy(step.mirror.actions(right[step.own, None])).to(step.cues)
    first = torch.zeros(1, dtype=torch.long, device=model.device)
    return torch.cat([step.cues, model.actions.residuals(step.sensed, first, labels)[:, 0]], dim=1)


def _resampled(now: FloatArray, roots: FloatArray, frames: IntArray, at: IntArray) -> FloatArray:
    """Roots, as seen from the bodies' spots, on other frames."""
    weights = make_interp_spline(np.append(0, frames), np.eye(len(frames) + 1), k=1)(at)
    return np.asarray(weights @ np.hstack([now[:, None, :1] * np.eye(4)[HEIGHT], roots]))
