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
from .references import load_lessons
from .tracker_environment import Mimicry

STRETCH_FRAMES = 32


@dataclass(frozen=True, eq=False)
class Orders:
    """How to practise. See `Mimicry` for the last three.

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
class Stretch:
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


def practise(mimicry: Mimicry, orders: Orders) -> Stretch:
    """Go on for a stretch from where the bodies are."""
    mimicry.cap, mimicry.unassisted, mimicry.odds = orders.cap, orders.unassisted, orders.odds
    if orders.with_dip and not mimicry.rehearse:
        # DiP brings most of the backend with it, and its packages.
        from .planned import Beats, Rehearsal

        mimicry.rehearse = partial(Rehearsal, Beats(), mimicry.rng)
    shape, policy = (STRETCH_FRAMES, len(mimicry.caps)), orders.policy
    observed: FloatArray = np.empty((STRETCH_FRAMES + 1, shape[1], OBSERVED), np.float16)
    draws = mimicry.rng.standard_normal((*shape, len(BALANCING)), np.float32)
    actions, (lost, ended) = np.float32(orders.noise) * draws, np.empty((2, *shape), bool)
    (rewards, assist), visited, doomed = np.empty((2, *shape), np.float32), [], []
    for frame in range(STRETCH_FRAMES):
        observed[frame] = scaled = policy.scaled(mimicry.now.observed(mimicry.caps))
        actions[frame] += policy.act_on_scaled(scaled)
        visited.append(mimicry.rows[mimicry.caps == 0])
        rewards[frame], lost[frame], ended[frame], assist[frame] = mimicry.step(actions[frame])
        doomed.append(mimicry.doomed(lost[frame]))
        mimicry.restart(np.flatnonzero(lost[frame] | ended[frame]), lost[frame])
    observed[-1] = policy.scaled(mimicry.now.observed(mimicry.caps))
    return Stretch(
        *(observed, actions, -0.5 * np.square(draws).sum(axis=2), rewards, lost, ended),
        noise=orders.noise,
        assist=float(assist.mean()),
        visited=np.concatenate(visited),
        doomed=np.concatenate(doomed),
    )


class Workers:
    """No worker waits for another. One that is a whole batch ahead of the learner waits for it.

    Attributes:
        orders: What each worker's next stretch follows.
    """

    def __init__(self, count: int, lessons: Path, bodies: int, seed: int, orders: Orders) -> None:
        self.orders, self._closed = orders, False
        self._done: Queue[Stretch | Exception] = Queue(count)
        self._threads = [
            Thread(target=self._keep_busy, args=(lessons, bodies, (seed, index)), daemon=True)
            for index in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def gather(self) -> list[Stretch]:
        """As many stretches as there are workers, from whichever finish first."""
        stretches = []
        for _ in self._threads:
            if isinstance(done := self._done.get(), Exception):
                raise done
            stretches.append(done)
        return stretches

    def close(self) -> None:
        self._closed = True
        while any(thread.is_alive() for thread in self._threads):
            with suppress(Empty):
                self._done.get(timeout=0.05)

    def _keep_busy(self, lessons: Path, bodies: int, seed: tuple[int, int]) -> None:
        try:
            with processes(1) as process:
                while not self._closed:
                    task = process.submit(_practise, lessons, bodies, seed, self.orders)
                    self._done.put(task.result())
        except Exception as error:
            self._done.put(error)


@cache
def _own_bodies(lessons: Path, bodies: int, seed: tuple[int, int]) -> Mimicry:
    return Mimicry(load_lessons(lessons), bodies, seed)


def _practise(lessons: Path, bodies: int, seed: tuple[int, int], orders: Orders) -> Stretch:
    return practise(_own_bodies(lessons, bodies, seed), orders)
