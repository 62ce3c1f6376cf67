"""The server's queue of jobs, shared by the thread that listens and the thread that generates."""

import threading
from dataclasses import dataclass, field

from ...bridge.shot import Beat, Shot
from ...rigs.errors import InputError
from ..live import Live

_MAX_JOBS = 32
# Windows delivers Ctrl+C only between waits.
_WAIT_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Job:
    """One request to generate, or to block a line.

    Attributes:
        live: The mailbox of a live job.
        released: Set once the job need keep to the wall clock no longer.
    """

    peer: bytes
    number: int
    shot: Shot
    live: Live | None = None
    line: Beat | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)


class JobQueue:
    """Open jobs in order of arrival. The one being run stays at the front until it is removed."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._changed = threading.Condition()

    def add(self, job: Job) -> int:
        """Queue a job, and return how many are ahead of it."""
        with self._changed:
            ahead = len(self._jobs)
            if ahead >= _MAX_JOBS:
                raise InputError(f"The backend has {ahead} jobs open, its limit. Try again later.")
            self._jobs.append(job)
            self._changed.notify()
            return ahead

    def first(self) -> Job:
        """Wait for a job."""
        with self._changed:
            while not self._jobs:
                self._changed.wait(_WAIT_SECONDS)
            return self._jobs[0]

    def find(self, peer: bytes, number: int) -> Job | None:
        with self._changed:
            return next((j for j in self._jobs if (j.peer, j.number) == (peer, number)), None)

    def cancel(self, peer: bytes, number: int | None = None) -> None:
        """Cancel one of a client's jobs, or all of them."""
        with self._changed:
            for job in [job for job in self._jobs if job.peer == peer]:
                if number in (None, job.number):
                    job.cancelled.set()
                    job.released.set()
                    self.remove(job)

    def remove(self, job: Job) -> None:
        with self._changed:
            if job in self._jobs:
                self._jobs.remove(job)
