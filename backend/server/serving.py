"""The server: shots in over ZeroMQ, chunks and takes out. See docs/reference/protocol.md.

The calling thread loads the model and generates, so Ctrl+C interrupts it cleanly. A second thread
owns the socket, so requests and cancels are heard all the while. Called on the main thread, it
stops a job in mid-step, and ends the process if a hung job cannot be stopped.
"""

import os
import socket
import threading
from collections.abc import Callable

import zmq

from ...bridge import wire
from ...bridge.address import check_host
from ...rigs.errors import InputError
from .jobs import JobQueue
from .listener import Listener
from .worker import TakeMaker, Worker

_OUTBOX = "inproc://outbox"


def serve(
    make_backend: Callable[[], TakeMaker],
    token: str,
    port: int,
    on_bound: Callable[[int], None],
    *,
    host: str = wire.HOST,
    secret_key: bytes | None = None,
    on_ready: Callable[[str], None] = lambda device: None,
) -> None:
    """Serve until interrupted.

    Args:
        make_backend: Called once the server is answering, and again for each job if it fails.
        port: 0 takes a free one. A port that cannot be bound raises `InputError`.
        on_bound: Called with the port.
        host: The interface to bind. Any but the loopback needs a ``secret_key``.
        secret_key: From `zmq.curve_keypair`. Only clients with its public key can then connect.
        on_ready: Called with the engine's device, once it is loaded.
    """
    if not token:
        raise InputError("The server needs a token, and this one is empty.")
    check_host(host, encrypted=secret_key is not None)
    jobs = JobQueue()
    with zmq.Context() as context:
        context.setsockopt(zmq.LINGER, 0)
        # A client that reads slowly must neither lose chunks nor hold up the others.
        context.setsockopt(zmq.SNDHWM, 0)
        with (
            context.socket(zmq.ROUTER) as clients,
            context.socket(zmq.PAIR) as inbox,
            context.socket(zmq.PAIR) as outbox,
        ):
            if secret_key is not None:
                clients.curve_server, clients.curve_secretkey = True, secret_key
            on_bound(_bind(clients, host, port))
            inbox.bind(_OUTBOX)
            outbox.connect(_OUTBOX)
            worker = Worker(make_backend, outbox)
            listener = Listener(clients, inbox, os.fsencode(token), jobs, worker)
            thread = threading.Thread(target=listener.run, name="listener", daemon=True)
            thread.start()
            try:
                worker.run(jobs, on_ready)
            finally:
                listener.stopping.set()
                thread.join()


def _bind(clients: "zmq.Socket[bytes]", host: str, port: int) -> int:
    clients.setsockopt(zmq.MAXMSGSIZE, wire.MAX_REQUEST_BYTES)
    # Sending to a client that has gone then raises, which is how its jobs get cancelled.
    clients.setsockopt(zmq.ROUTER_MANDATORY, 1)
    try:
        clients.bind(f"tcp://{socket.gethostbyname(host)}:{port or '*'}")
    except (OSError, UnicodeError, zmq.ZMQError) as error:
        if isinstance(error, zmq.ZMQError) and error.errno == zmq.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Choose another, or leave --port out to take a free one."
            ) from None
        raise InputError(
            f"Port {port} of {host} cannot be opened ({error}). "
            "Use an address of this machine, and leave --port out to take a free one."
        ) from None
    return int(clients.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])
