"""Steering a take while it is being made."""

from collections.abc import Callable
from threading import Lock

from ..bridge.shot import Shot


class Live:
    """A mailbox between whoever steers and the loop, which looks into it before each plan.

    Any thread may call any method.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._revised: Shot | None = None
        self._finished = False

    def revise(self, shot: Shot) -> None:
        """Go on with this shot's beats, targets, paths, velocities, pushes and obstacles."""
        with self._lock:
            self._revised = shot

    def finish(self) -> None:
        """End the take with what has been performed."""
        self._finished = True

    @property
    def finished(self) -> bool:
        return self._finished

    def collect(self) -> Shot | None:
        """The latest revision, if there has been one since the last call."""
        with self._lock:
            revised, self._revised = self._revised, None
        return revised


class Translated(Live):
    """Another mailbox, whose revisions are changed on their way to the loop."""

    def __init__(self, live: Live, change: Callable[[Shot], Shot]) -> None:
        super().__init__()
        self._live, self._change = live, change

    @property
    def finished(self) -> bool:
        return self._live.finished

    def collect(self) -> Shot | None:
        revised = self._live.collect()
        return revised and self._change(revised)
