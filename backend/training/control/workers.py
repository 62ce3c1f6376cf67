"""Processes that practise with the newest policy, each on bodies of its own, while one learns."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

import numpy as np

from ....rigs.arrays import FloatArray, IntArray
from ...physics.policy.network import TrackingError, TrackingPolicy
from .cores import processes
from .references import load_references
from .teacher import Attempt, Teacher
from .tracker_environment import FRAMES, TrackerEnvironment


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
class Practice:
    """The teacher's lessons on what some bodies did, a row for each frame that it could judge.

    Attributes:
        observed: Scaled.
        tally: The frames, the falls, and the sum of the distances from the references in metres.
        visited: The rows that unassisted bodies were on, in a flat list.
        doomed: Those that led to a fall.
    """

    observed: FloatArray
    actions: FloatArray
    stakes: FloatArray
    tally: FloatArray
    visited: IntArray
    doomed: IntArray


def practise(env: TrackerEnvironment, settings: Settings) -> Practice:
    """Go on for some frames from where the bodies are."""
    env.cap, env.unassisted, env.odds = settings.cap, settings.unassisted, settings.odds
    if settings.with_dip and not env.begin_episode:
        # DiP brings most of the backend with it, and its packages.
        from .planned_episodes import PlannedEpisode, RandomBeats

        env.begin_episode = partial(PlannedEpisode, RandomBeats(), env.rng)
    policy, frames, visited, doomed, tally = settings.policy, [], [], [], np.zeros(3)
    for _ in range(FRAMES):
        now, scaled = env.now, policy.scaled(env.now.observed(env.caps))
        state, meant = (
            (now.senses.copy(), now.spots.copy(), env.rows.copy()),
            policy.act_on_scaled(scaled),
        )
        taken = meant + settings.noise * env.rng.standard_normal(meant.shape, np.float32)
        visited.append(env.rows[env.caps == 0])
        lost, ended = env.step(taken)
        doomed.append(env.doomed(lost))
        tally += len(lost), lost.sum(), np.linalg.norm(env.now.off[~lost], axis=1).sum()
        frames.append((scaled, *state, meant, taken, env.crowd.efforts, lost | ended))
        env.restart(np.flatnonzero(lost | ended), lost)
    teacher, lessons = Teacher(env.crowd), []
    by_body = zip(*(np.stack(each, axis=1) for each in zip(*frames, strict=True)), strict=True)
    for slopes, (scaled, senses, spots, rows, *done) in zip(
        env.crowd.slopes(), by_body, strict=True
    ):
        now = TrackingError(senses, spots, env.reference[rows])
        judged, *taught = teacher.lessons(Attempt(now, slopes, *done))
        lessons.append((scaled[judged], *taught))
    observed, actions, stakes = map(np.concatenate, zip(*lessons, strict=True))
    return Practice(
        observed, actions, stakes, tally, np.concatenate(visited), np.concatenate(doomed)
    )


class Workers:
    """No worker waits for another. One that is a whole batch ahead of the learner waits for it.

    Attributes:
        settings: What each worker's next practice follows.
    """

    def __init__(
        self, count: int, references: Path, bodies: int, seed: int, settings: Settings
    ) -> None:
        self.settings, self._closed = settings, False
        self._done: Queue[Practice | Exception] = Queue(count)
        self._threads = [
            Thread(target=self._keep_busy, args=(references, bodies, (seed, index)), daemon=True)
            for index in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def gather(self) -> list[Practice]:
        """As many as there are workers, from whichever finish first."""
        practices = []
        for _ in self._threads:
            if isinstance(done := self._done.get(), Exception):
                raise done
            practices.append(done)
        return practices

    def close(self) -> None:
        self._closed = True
        while any(thread.is_alive() for thread in self._threads):
            with suppress(Empty):
                self._done.get(timeout=0.05)

    def _keep_busy(self, references: Path, bodies: int, seed: tuple[int, int]) -> None:
        try:
            with processes(1) as process:
                while not self._closed:
                    task = process.submit(_practise, references, bodies, seed, self.settings)
                    self._done.put(task.result())
        except Exception as error:
            self._done.put(error)


@cache
def _own_bodies(references: Path, bodies: int, seed: tuple[int, int]) -> TrackerEnvironment:
    return TrackerEnvironment(load_references(references), bodies, seed)


def _practise(references: Path, bodies: int, seed: tuple[int, int], settings: Settings) -> Practice:
    return practise(_own_bodies(references, bodies, seed), settings)
