"""The backend's client. No call waits, so Blender's main thread can use it from a timer."""

import time
from dataclasses import dataclass

import zmq

from ..rigs.errors import InputError
from . import wire
from ._connection import Connection
from .actor import described
from .address import Address
from .blocking import Blocking
from .process import BackendProcess
from .shot import Beat, Shot
from .take import Chunk, Take
from .wire import Event, Failure, Status

# A program that drives a backend needs only this module.
__all__ = ["Address", "Client", "Failure", "Status"]

_START_SECONDS = 60.0
# A dying process closes its socket a moment before its exit status can be read.
_EXIT_SECONDS = 2.0
# Keeps one poll short when a long backlog of chunks has built up.
_EVENTS_PER_POLL = 256


@dataclass
class _Job:
    number: int
    shot: Shot
    live: bool
    # The latest request of each type that waits for a connection, in the order of sending.
    unsent: dict[str, bytes]
    deadline: float
    connection: Connection | None = None
    starting_told: bool = False
    lost: bool = False
    finishing: bool = False


class Client:
    """Runs one job at a time on a backend.

    Each job has a connection of its own, so nothing from an earlier job can reach a later one.

    Args:
        backend: A process, which is started whenever a job finds it not running, or the address
            of a running ``bodydouble serve``.
    """

    def __init__(self, backend: BackendProcess | Address) -> None:
        self._backend = backend
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
        self._job: _Job | None = None
        self._submitted = 0

    @property
    def busy(self) -> bool:
        """Whether a job is open: submitted, and not yet ended by `poll` or `cancel`."""
        return self._job is not None

    def submit(self, shot: Shot, live: bool = False) -> int:
        """Start a job in place of any open one, and return its number.

        Raises `InputError` if the shot is too large to send or the backend's Python cannot be run.

        Args:
            live: Have the backend keep to the wall clock, so that `update` can steer the take.
        """
        return self._open(shot, wire.encode_generate(self._submitted + 1, shot, live), live)

    def block(self, shot: Shot, line: Beat) -> int:
        """As `submit`, for a job that reads a line as `Backend.block` does, into a `Blocking`."""
        return self._open(shot, wire.encode_block(self._submitted + 1, shot, line))

    def _open(self, shot: Shot, request: bytes, live: bool = False) -> int:
        number, unsent = self._submitted + 1, {"first": request}
        self.cancel()
        if isinstance(self._backend, BackendProcess):
            self._backend.start()
        self._submitted = number
        self._job = _Job(number, shot, live, unsent, time.monotonic() + _START_SECONDS)
        self._connect(self._job)
        return number

    def update(self, shot: Shot) -> None:
        """Steer the open live job by a revised shot, from its next plan on.

        Raises `InputError`, and the job goes on, if the shot has other frames, another rate or
        other characters.
        """
        if (job := self._steerable()) is not None:
            wire.check_update(job.shot, shot)
            job.unsent["update"] = wire.encode_update(job.number, shot, job.shot.props)
            self._connect(job)

    def finish(self) -> None:
        """End the open live job early. Its `Take` is as long as what has been performed."""
        if (job := self._steerable()) is not None:
            job.finishing = True
            job.unsent["finish"] = wire.encode_finish(job.number)
            self._connect(job)

    def poll(self) -> list[Event]:
        """The open job's new events, in order. A `Take`, a `Blocking` or a `Failure` ends it."""
        job = self._job
        if job is None:
            return []
        self._connect(job)
        events = self._starting(job) if job.connection is None else self._read(job, job.connection)
        if events and isinstance(events[-1], Take | Blocking | Failure):
            self._end(job)
        return events

    def cancel(self) -> None:
        """Drop the open job, if there is one. `poll` gives nothing more from it."""
        if self._job is not None:
            self._end(self._job)

    def close(self) -> None:
        """Drop the open job and release the sockets. The backend process is its owner's to stop."""
        self.cancel()

    def _steerable(self) -> _Job | None:
        """The live job. It may have ended just before a caller knew, which is no error."""
        if self._job is not None and not self._job.live:
            raise InputError("The open job is not live. Submit its shot with live=True.")
        return None if self._job is None or self._job.finishing else self._job

    def _connect(self, job: _Job) -> None:
        backend = self._backend
        address = backend if isinstance(backend, Address) else backend.address
        if job.connection is None and address is not None:
            job.connection = Connection(self._context, address)
        if job.connection is not None:
            for request in job.unsent.values():
                job.connection.send(request)
            job.unsent.clear()

    def _end(self, job: _Job) -> None:
        self._job = None
        if job.connection is not None:
            job.connection.send(wire.encode_cancel(job.number))
            job.connection.close()

    def _starting(self, job: _Job) -> list[Event]:
        failure = self._process_failure(job, f"did not start within {_START_SECONDS:g} seconds")
        if failure or job.starting_told:
            return failure
        job.starting_told = True
        return [Status("Starting the backend")]

    def _read(self, job: _Job, connection: Connection) -> list[Event]:
        # Asked before reading, so that whatever the backend sent before it went is still read.
        fault = connection.fault()
        events: list[Event] = []
        while (frames := connection.receive()) is not None:
            events.append(_decoded(frames, job))
            if not isinstance(events[-1], Status | Chunk) or len(events) == _EVENTS_PER_POLL:
                return events
        if fault is None:
            return events
        if isinstance(self._backend, Address):
            return [*events, Failure(fault)]
        if not job.lost:
            job.lost, job.deadline = True, time.monotonic() + _EXIT_SECONDS
        return events + self._process_failure(job, "stopped answering")

    def _process_failure(self, job: _Job, symptom: str) -> list[Event]:
        """How the process died. One that is still there past the job's deadline is ended."""
        assert isinstance(self._backend, BackendProcess)
        if (failure := self._backend.failure) is not None:
            return [Failure(failure)]
        if time.monotonic() < job.deadline:
            return []
        self._backend.stop()
        return [Failure(f"The backend {symptom}, so it was ended. The next job starts a new one.")]


def _decoded(frames: list[bytes], job: _Job) -> Event:
    try:
        _, event = wire.decode_event(frames)
        if isinstance(event, Take):
            _check_take(event, job)
        elif isinstance(event, Chunk) and event.actor not in job.shot.names:
            raise InputError(f"A chunk shows {described(event.actor)}, who is not in the shot.")
    except InputError as error:
        return Failure(f"The backend's reply cannot be used. {error}")
    return event


def _check_take(take: Take, job: _Job) -> None:
    poses, wanted = len(take.motion), job.shot.frame_count
    if not job.shot.trim and (poses > wanted or (poses < wanted and not job.finishing)):
        raise InputError(f"The take has {poses} poses, not {wanted}.")
    for name in job.shot.names[1:]:
        if name not in take.others:
            raise InputError(f"The take lacks {described(name)}.")
    for name, other in take.others.items():
        if name not in job.shot.names[1:]:
            raise InputError(f"The take has {described(name)} among its others. The shot has not.")
        if len(other.motion) != poses:
            raise InputError(
                f"The take of {described(name)} has {len(other.motion)} poses, not {poses}."
            )
