"""The policy's own rollouts, under guidance and pushes, with the coach's action for each frame."""

from pathlib import Path

import numpy as np
import torch
from scipy.interpolate import make_interp_spline
from torch import Tensor

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray, IntArray
from ...cloc.model import Cloc
from ...cloc.plan import Slope
from ...cloc.rolling import Rolling
from ...cloc.states import HEADING, HEIGHT, ROOT, SIZE, SPOT, in_world
from ...physics.policy.network import load_policy
from ...physics.policy.observation import ANGLES, ARMS, POSE
from .coach_environment import CoachEnvironment
from .library import AHEAD, load_library
from .rollouts import COACH, LIBRARY

_BODIES, _LIFE, _SEARCH_EVERY = 128, 400, 3
_PUSH = 330.0
# The largest spread of the noise on a body's servo targets, in radians.
_NOISE = 0.03
# The odds that a body in its clip is given a pose of it as a key.
_KEYED = 0.25


class Relabelling:
    """The coach follows the library's frame that best suits the policy's own guided plan."""

    def __init__(self, model: Cloc, folder: Path, seed: int) -> None:
        self._model, self._coach = model, load_policy(folder / COACH)
        self.env = CoachEnvironment(
            load_library(folder / LIBRARY), _BODIES, seed, torch.get_num_threads()
        )
        self.env.push, rng = _PUSH, self.env.rng
        self._rolling = Rolling(model, _BODIES, rng)
        self._strengths = np.where(rng.random(_BODIES) < 0.05, 0, rng.uniform(0.5, 1.2, _BODIES))
        self._noise, self._keyed = (
            rng.uniform(0, _NOISE, (_BODIES, 1)),
            rng.random(_BODIES) < _KEYED,
        )
        self.frames = self.falls = 0

    def step(self, coached: float) -> tuple[Tensor, Tensor]:
        """Simulate a frame. Returns the reflex's cues, and the actions that it should have given.

        Args:
            coached: The coach's share in the actions that are taken.
        """
        env, model = self.env, self._model
        following, (now, headings) = env.following, env.state
        frames = self._rolling.frames
        step = self._rolling.step(now, env.crowd.spots, *self._guidance(frames))
        due = np.flatnonzero(env.ages % _SEARCH_EVERY == 1)
        courses = _resampled(now[due], step.guided[due, :, ROOT], frames, AHEAD)
        following.steer(due, now[due], headings[due], courses)
        right = following.targets(now, self._coach.act(following.observe(now, headings)))
        right[:, ARMS] = step.targets[:, ARMS]
        noise = self._noise * env.rng.standard_normal(right.shape)
        env.move(step.targets + coached * (right - step.targets) + noise)

        lost = following.judge(*env.state)[1]
        ended = np.flatnonzero(lost | (env.rng.random(_BODIES) < 1 / _LIFE))
        env.restart(ended)
        self._rolling.restart(ended)
        env.renew()
        self.frames, self.falls = self.frames + _BODIES, self.falls + int(lost.sum())
        labels = torch.from_numpy(step.mirror.actions(right[:, None])).to(step.cues)
        first = torch.zeros(1, dtype=torch.long, device=model.device)
        return step.cues, model.actions.residuals(step.sensed, first, labels)[:, 0]

    def _guidance(self, frames: IntArray) -> tuple[Slope, FloatArray]:
        """A pull of the pelvis to each body's course, and its keys."""
        env, plan, following = self.env, self._rolling.plan, self.env.following
        library, now = following.library, env.crowd.senses
        commands = env.courses(np.arange(_BODIES))
        courses = np.where(env.free[:, None, None], commands, library.courses[following.frames])
        wanted = in_world(env.crowd.spots, _resampled(now, courses, AHEAD, frames))
        strengths, points = self._strengths[:, None], np.zeros_like(plan.points)
        points[..., 0, :] = strengths[..., None] * (
            plan.points[..., 0, :] - wanted[..., [0, 1, HEIGHT]]
        )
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


def _resampled(now: FloatArray, roots: FloatArray, frames: IntArray, at: IntArray) -> FloatArray:
    """Roots, as seen from the bodies' spots, on other frames."""
    weights = make_interp_spline(np.append(0, frames), np.eye(len(frames) + 1), k=1)(at)
    return np.asarray(weights @ np.hstack([now[:, None, :1] * np.eye(4)[HEIGHT], roots]))
