"""The server's half that loads the model and runs the jobs, one at a time."""

import gc
import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Protocol

import zmq

from ...bridge import wire
from ...bridge.blocking import Blocking
from ...bridge.shot import Shot
from ...bridge.take import Chunk, Take
from ...bridge.wire import Event, Failure, Status
from ...rigs.errors import InputError
from ..live import Live
from .jobs import Job, JobQueue
from .pacing import Pacer
from .watchdog import Cancelled, Hung, Watchdog

_log = logging.getLogger(__name__)


class TakeMaker(Protocol):
    """What the server needs of `takes.Backend`, which cannot be imported without torch."""

    def warm_up(self) -> None: ...

    def block(self, text: str, shot: Shot, frames: tuple[int, int]) -> Blocking: ...

    def generate(self, shot: Shot, *, live: Live | None = None) -> Iterator[Chunk | Take]: ...


class Worker:
    """Sends each job's events to the outbox, addressed to its client.

    Attributes:
        health: The answer to a ping, or ``None`` while the model is loading.
    """

    def __init__(self, make_backend: Callable[[], TakeMaker], outbox: "zmq.Socket[bytes]") -> None:
        self._make_backend = make_backend
        self._outbox = outbox
        self._backend: TakeMaker | None = None
        self.health: Status | Failure | None = None
        self.watchdog = Watchdog()

    def run(self, jobs: JobQueue, on_ready: Callable[[str], None]) -> None:
        try:
            with _uncollected():
                self._loaded().warm_up()
        except Exception as error:
            # A job that needs what failed meets the same error, and its client is told.
            self.health = Failure(f"{wire.UNREADY}{failure(error).message}")
            _log.warning(self.health.message)
        else:
            device = str(getattr(self._backend, "device", "cpu"))
            self.health = Status(f"{wire.READY}{device}")
            on_ready(device)
        with self.watchdog.installed():
            while True:
                job = jobs.first()
                try:
                    if job.line:
                        self._send(
                            job, self._loaded().block(job.line.text, job.shot, job.line.frames)
                        )
                    else:
                        self._generate(job)
                except Cancelled:
                    pass
                except Hung as error:
                    _log.error("A job hung", exc_info=error)
                    self._send(job, Failure(str(error)))
                except Exception as error:
                    self._send(job, failure(error))
                jobs.remove(job)

    def _loaded(self) -> TakeMaker:
        if self._backend is None:
            self._backend = self._make_backend()
        return self._backend

    def _generate(self, job: Job) -> None:
        self._send(job, Status("Generating"))
        engine, live = self._loaded(), job.live
        results = (
            engine.generate(job.shot) if live is None else engine.generate(job.shot, live=live)
        )
        pacer, begun = Pacer(), time.monotonic()
        # Characters take turns over the same frames, so the clock waits for a whole round.
        last = job.shot.names[-1]
        try:
            for result in self.watchdog.watched(job, results):
                self._send(job, result)
                if live is not None and isinstance(result, Chunk) and result.actor == last:
                    job.released.wait(pacer.delay(result, begun, time.monotonic()))
                    begun = time.monotonic()
                if isinstance(result, Take) or job.cancelled.is_set():
                    return
        finally:
            if isinstance(results, Generator):
                results.close()
        raise RuntimeError("the engine ended without a take")

    def _send(self, job: Job, event: Event) -> None:
        if not job.cancelled.is_set():
            frames = [job.peer, *wire.encode_event(job.number, event)]
            self._outbox.send_multipart(frames, copy=False)


@contextmanager
def _uncollected() -> Iterator[None]:
    """For loading what stays for good, which Python would search for garbage again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def failure(error: Exception) -> Failure:
    """An error as a client is told it. An unexpected one is logged too."""
    if isinstance(error, InputError):
        return Failure(str(error))
    _log.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return Failure("The backend ran out of memory. Try a shorter shot.")
    return Failure(f"The backend met an unexpected error. {type(error).__name__}: {error}")
