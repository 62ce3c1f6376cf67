"""Processes that practise with the newest policy, each on bodies of its own, while one learns."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

import numpy as np

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...physics.policy.network import OBSERVED, TrackingPolicy
from ...physics.policy.regulator import BALANCING
from .cores import processes
from .references import load_references
from .tracker_environment import TrackerEnvironment

TRAJECTORY_FRAMES = 32


@dataclass(frozen=True, eq=False)
class Settings:
    """How to practise. See `TrackerEnvironment` for the last three.

    Attributes:
        noise: The spread of what is added to the policy's actions.
        with_dip: Whether DiP plans for some of the bodies.
    """

    policy: TrackingPolicy
    noise: float
    with_dip: bool
    cap: float
    unassisted: float
    odds: FloatArray


@dataclass(frozen=True, eq=False)
class Trajectories:
    """What some bodies did. Shapes start with (frames, bodies).

    Attributes:
        observed: Scaled, in half precision, and with one more frame: the one after the last.
        log_odds: Of each action under the policy that took it, less a constant.
        ended: Who started again without having fallen.
        assist: The mean, in body weights.
        visited: The rows that unassisted bodies were on, in a flat list.
        doomed: Those that led to a fall.
    """

    observed: FloatArray
    actions: FloatArray
    log_odds: FloatArray
    rewards: FloatArray
    lost: BoolArray
    ended: BoolArray
    noise: float
    assist: float
    visited: IntArray
    doomed: IntArray


def roll_out(env: TrackerEnvironment, settings: Settings) -> Trajectories:
    """Go on for some frames from where the bodies are."""
    env.cap, env.unassisted, env.odds = settings.cap, settings.unassisted, settings.odds
    if settings.with_dip and not env.begin_episode:
        # DiP brings most of the backend with it, and its packages.
        from .planned_episodes import PlannedEpisode, RandomBeats

        env.begin_episode = partial(PlannedEpisode, RandomBeats(), env.rng)
    shape, policy = (TRAJECTORY_FRAMES, len(env.caps)), settings.policy
    observed: FloatArray = np.empty((TRAJECTORY_FRAMES + 1, shape[1], OBSERVED), np.float16)
    draws = env.rng.standard_normal((*shape, len(BALANCING)), np.float32)
    actions, (lost, ended) = np.float32(settings.noise) * draws, np.empty((2, *shape), bool)
    (rewards, assist), visited, doomed = np.empty((2, *shape), np.float32), [], []
    for frame in range(TRAJECTORY_FRAMES):
        observed[frame] = scaled = policy.scaled(env.now.observed(env.caps))
        actions[frame] += policy.act_on_scaled(scaled)
        visited.append(env.rows[env.caps == 0])
        rewards[frame], lost[frame], ended[frame], assist[frame] = env.step(actions[frame])
        doomed.append(env.doomed(lost[frame]))
        env.restart(np.flatnonzero(lost[frame] | ended[frame]), lost[frame])
    observed[-1] = policy.scaled(env.now.observed(env.caps))
    return Trajectories(
        *(observed, actions, -0.5 * np.square(draws).sum(axis=2), rewards, lost, ended),
        noise=settings.noise,
        assist=float(assist.mean()),
        visited=np.concatenate(visited),
        doomed=np.concatenate(doomed),
    )


class Workers:
    """No worker waits for another. One that is a whole batch ahead of the learner waits for it.

    Attributes:
        settings: What each worker's next trajectories follow.
    """

    def __init__(
        self, count: int, references: Path, bodies: int, seed: int, settings: Settings
    ) -> None:
        self.settings, self._closed = settings, False
        self._done: Queue[Trajectories | Exception] = Queue(count)
        self._threads = [
            Thread(target=self._keep_busy, args=(references, bodies, (seed, index)), daemon=True)
            for index in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def gather(self) -> list[Trajectories]:
        """As many trajectories as there are workers, from whichever finish first."""
        trajectories = []
        for _ in self._threads:
            if isinstance(done := self._done.get(), Exception):
                raise done
            trajectories.append(done)
        return trajectories

    def close(self) -> None:
        self._closed = True
        while any(thread.is_alive() for thread in self._threads):
            with suppress(Empty):
                self._done.get(timeout=0.05)

    def _keep_busy(self, references: Path, bodies: int, seed: tuple[int, int]) -> None:
        try:
            with processes(1) as process:
                while not self._closed:
                    task = process.submit(_roll_out, references, bodies, seed, self.settings)
                    self._done.put(task.result())
        except Exception as error:
            self._done.put(error)


@cache
def _own_bodies(references: Path, bodies: int, seed: tuple[int, int]) -> TrackerEnvironment:
    return TrackerEnvironment(load_references(references), bodies, seed)


def _roll_out(
    references: Path, bodies: int, seed: tuple[int, int], settings: Settings
) -> Trajectories:
    return roll_out(_own_bodies(references, bodies, seed), settings)
