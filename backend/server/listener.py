"""The server's half that takes in requests, and passes the worker's events on to their clients."""

import hmac
import threading

import zmq

from ...bridge import wire
from ...bridge.wire import Envelope, Event, Status
from ...rigs.errors import InputError
from ..live import Live
from .jobs import Job, JobQueue
from .worker import Worker, failure

_LOADING = Status("Loading the model")
_TICK_MS = 100


class Listener:
    def __init__(
        self,
        clients: "zmq.Socket[bytes]",
        inbox: "zmq.Socket[bytes]",
        token: bytes,
        jobs: JobQueue,
        worker: Worker,
    ) -> None:
        self._clients, self._inbox = clients, inbox
        self._token, self._jobs, self._worker = token, jobs, worker
        self.stopping = threading.Event()

    def run(self) -> None:
        poller = zmq.Poller()
        poller.register(self._clients, zmq.POLLIN)
        poller.register(self._inbox, zmq.POLLIN)
        while not self.stopping.is_set():
            ready = dict(poller.poll(_TICK_MS))
            self._worker.watchdog.check()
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
            if request.kind in ("generate", "block"):
                self._queue(peer, request)
            elif request.kind == "cancel":
                self._jobs.cancel(peer, number)
            elif request.kind == "ping":
                self._reply(peer, number, self._worker.health or _LOADING)
            # A job may end while an update or a finish is on its way.
            elif job := self._jobs.find(peer, number):
                self._steer(job, request)
        except Exception as error:
            self._reply(peer, number, failure(error))

    def _queue(self, peer: bytes, request: Envelope) -> None:
        live = Live() if request.live else None
        ahead = self._jobs.add(Job(peer, request.job, request.shot(), live, request.line))
        if self._worker.health is None:
            self._reply(peer, request.job, _LOADING)
        elif ahead:
            self._reply(peer, request.job, Status("Waiting for another take to finish"))

    def _steer(self, job: Job, request: Envelope) -> None:
        try:
            if job.live is None:
                raise InputError("The job is not live.")
            if request.kind == "finish":
                job.live.finish()
                job.released.set()
            else:
                shot = request.shot(job.shot.props)
                wire.check_update(job.shot, shot)
                job.live.revise(shot)
        except InputError as error:
            # A failure would end the job, and lose the performance so far.
            self._reply(job.peer, job.number, Status(f"The {request.kind} was ignored. {error}"))

    def _reply(self, peer: bytes, number: int, event: Event) -> None:
        self._deliver([peer, *wire.encode_event(number, event)])

    def _deliver(self, frames: list[bytes]) -> None:
        try:
            self._clients.send_multipart(frames, zmq.NOBLOCK, copy=False)
        except zmq.ZMQError:
            self._jobs.cancel(frames[0])
