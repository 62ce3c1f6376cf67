"""The server: shots in over ZeroMQ, chunks and takes out. docs/protocol.md describes it.

The calling thread loads the model and generates, so Ctrl+C interrupts it cleanly. A second thread
owns the socket, so requests and cancels are heard all the while.
"""

import hmac
import logging
import os
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Protocol

import zmq

from ..bridge import wire
from ..bridge.shot import Shot
from ..bridge.take import Chunk, Take
from ..bridge.wire import Event, Failure, Status
from ..rigs.errors import InputError
from ._jobs import Job, JobQueue

_log = logging.getLogger(__name__)
_OUTBOX = "inproc://outbox"


class Engine(Protocol):
    """What the server needs of `takes.Backend`, which cannot be imported without torch."""

    def warm_up(self) -> None: ...

    def generate(self, shot: Shot) -> Iterator[Chunk | Take]: ...


def serve(
    make_backend: Callable[[], Engine], token: str, port: int, on_bound: Callable[[int], None]
) -> None:
    """Serve on the loopback interface until interrupted.

    Args:
        make_backend: Called once the server is answering, and again for each job if it fails.
        port: 0 takes a free one. A port that cannot be bound raises `InputError`.
        on_bound: Called with the port.
    """
    if not token:
        raise InputError("The server needs a token, and this one is empty.")
    jobs, warm = JobQueue(), threading.Event()
    with zmq.Context() as context:
        context.setsockopt(zmq.LINGER, 0)
        # A client that reads slowly must neither lose chunks nor hold up the others.
        context.setsockopt(zmq.SNDHWM, 0)
        with (
            context.socket(zmq.ROUTER) as clients,
            context.socket(zmq.PAIR) as inbox,
            context.socket(zmq.PAIR) as outbox,
        ):
            on_bound(_bind(clients, port))
            inbox.bind(_OUTBOX)
            outbox.connect(_OUTBOX)
            listener = _Listener(clients, inbox, os.fsencode(token), jobs, warm)
            thread = threading.Thread(target=listener.run, name="listener", daemon=True)
            thread.start()
            try:
                _Worker(make_backend, outbox).run(jobs, warm)
            finally:
                listener.stopping.set()
                thread.join()


def _bind(socket: "zmq.Socket[bytes]", port: int) -> int:
    socket.setsockopt(zmq.MAXMSGSIZE, wire.MAX_REQUEST_BYTES)
    # Sending to a client that has gone then raises, which is how its jobs get cancelled.
    socket.setsockopt(zmq.ROUTER_MANDATORY, 1)
    try:
        socket.bind(f"tcp://{wire.HOST}:{port or '*'}")
    except zmq.ZMQError as error:
        cause = "is in use" if error.errno == zmq.EADDRINUSE else f"cannot be opened ({error})"
        raise InputError(
            f"Port {port} {cause}. Choose another, or leave --port out to take a free one."
        ) from None
    return int(socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])


class _Worker:
    """Runs the jobs, one at a time."""

    def __init__(self, make_backend: Callable[[], Engine], outbox: "zmq.Socket[bytes]") -> None:
        self._make_backend = make_backend
        self._outbox = outbox
        self._backend: Engine | None = None

    def run(self, jobs: JobQueue, warm: threading.Event) -> None:
        try:
            self._loaded().warm_up()
        except Exception as error:
            # A job that needs what failed meets the same error, and its client is told.
            _log.warning("The model is not loaded. %s", _failure(error).message)
        warm.set()
        while True:
            job = jobs.first()
            try:
                self._generate(job)
            except Exception as error:
                self._send(job, _failure(error))
            jobs.remove(job)

    def _loaded(self) -> Engine:
        if self._backend is None:
            self._backend = self._make_backend()
        return self._backend

    def _generate(self, job: Job) -> None:
        self._send(job, Status("Generating"))
        results = self._loaded().generate(job.shot)
        try:
            for result in results:
                self._send(job, result)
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


class _Listener:
    """Takes in requests, and passes the worker's events on to their clients."""

    def __init__(
        self,
        clients: "zmq.Socket[bytes]",
        inbox: "zmq.Socket[bytes]",
        token: bytes,
        jobs: JobQueue,
        warm: threading.Event,
    ) -> None:
        self._clients, self._inbox = clients, inbox
        self._token, self._jobs, self._warm = token, jobs, warm
        self.stopping = threading.Event()

    def run(self) -> None:
        poller = zmq.Poller()
        poller.register(self._clients, zmq.POLLIN)
        poller.register(self._inbox, zmq.POLLIN)
        while not self.stopping.is_set():
            ready = dict(poller.poll(250))
            if self._clients in ready:
                peer, token, *frames = self._clients.recv_multipart()
                self._handle(peer, token, frames)
            if self._inbox in ready:
                self._deliver(self._inbox.recv_multipart())

    def _handle(self, peer: bytes, token: bytes, frames: list[bytes]) -> None:
        number = wire.NO_JOB
        try:
            if not hmac.compare_digest(token, self._token):
                raise InputError("The backend refused the token. Use the one it was started with.")
            request = wire.decode_request(frames)
            number = request.job
            if request.kind == "cancel":
                self._jobs.cancel(peer, number)
                return
            ahead = self._jobs.add(Job(peer, number, request.shot()))
            if not self._warm.is_set():
                self._reply(peer, number, Status("Loading the model"))
            elif ahead:
                self._reply(peer, number, Status("Waiting for another take to finish"))
        except Exception as error:
            self._reply(peer, number, _failure(error))

    def _reply(self, peer: bytes, number: int, event: Event) -> None:
        self._deliver([peer, *wire.encode_event(number, event)])

    def _deliver(self, frames: list[bytes]) -> None:
        try:
            self._clients.send_multipart(frames, zmq.NOBLOCK, copy=False)
        except zmq.ZMQError:
            self._jobs.cancel(frames[0])


def _failure(error: Exception) -> Failure:
    if isinstance(error, InputError):
        return Failure(str(error))
    _log.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return Failure("The backend ran out of memory. Try a shorter shot.")
    return Failure(f"The backend met an unexpected error. {type(error).__name__}: {error}")
