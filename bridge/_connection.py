"""One connection to a backend, which knows when the other end has gone."""

from contextlib import suppress
from uuid import uuid4

import zmq
from zmq.utils.monitor import recv_monitor_message

from . import wire
from .address import Address

# libzmq's own thread answers heartbeats, so a backend that is busy in Python still does.
_HEARTBEAT_MS = 1000
_SILENCE_MS = 8000
# Time for a last cancel to leave, in the background, after the socket is closed.
_LINGER_MS = 500
_NEVER_MS = 2**30


class Connection:
    def __init__(self, context: "zmq.Context[zmq.Socket[bytes]]", address: Address) -> None:
        self._address = address
        self._fault: str | None = None
        self._greeted = False
        self._socket = socket = context.socket(zmq.DEALER)
        socket.setsockopt(zmq.MAXMSGSIZE, wire.MAX_REPLY_BYTES)
        # A full queue would stop the heartbeats being read while Blender is busy elsewhere.
        socket.setsockopt(zmq.RCVHWM, 0)
        socket.setsockopt(zmq.HEARTBEAT_IVL, _HEARTBEAT_MS)
        socket.setsockopt(zmq.HEARTBEAT_TIMEOUT, _SILENCE_MS)
        # The backend then drops a client that freezes or is cut off, and with it that client's job.
        socket.setsockopt(zmq.HEARTBEAT_TTL, _SILENCE_MS)
        socket.setsockopt(zmq.HANDSHAKE_IVL, _SILENCE_MS)
        socket.setsockopt(zmq.CONNECT_TIMEOUT, _SILENCE_MS)
        # A job does not survive its connection. Turning reconnection off would also turn off the
        # event that reports a refused connection.
        socket.setsockopt(zmq.RECONNECT_IVL, _NEVER_MS)
        socket.setsockopt(zmq.LINGER, _LINGER_MS)
        if address.key is not None:
            # The token says who the client is, so its own keys need last only one connection.
            socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
            socket.curve_serverkey = address.key
        self._monitor = socket.get_monitor_socket(
            zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED | zmq.EVENT_HANDSHAKE_SUCCEEDED,
            # The default name is the file descriptor, which a socket still closing may hold.
            addr=f"inproc://bodydouble-monitor-{uuid4()}",
        )
        socket.connect(f"tcp://{address.host}:{address.port}")

    def send(self, header: bytes) -> None:
        # A socket with no peer left cannot queue anything, and `fault` reports that.
        with suppress(zmq.Again):
            self._socket.send_multipart([self._address.token.encode(), header], zmq.NOBLOCK)

    def receive(self) -> list[bytes] | None:
        return self._socket.recv_multipart() if self._socket.poll(0) else None

    def fault(self) -> str | None:
        """What went wrong with the connection, if anything has."""
        while self._fault is None and self._monitor.poll(0):
            event = recv_monitor_message(self._monitor)["event"]
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._greeted = True
            else:
                self._fault = self._explained(reached=event == zmq.EVENT_DISCONNECTED)
        return self._fault

    def _explained(self, reached: bool) -> str:
        address = self._address
        place = f"port {address.port}" + ("" if address.key is None else f" of {address.host}")
        if not reached:
            return f'No backend is on {place}. Start one with "bodydouble serve".'
        if address.key is not None and not self._greeted:
            return f"The backend on {place} did not accept the key. Use its latest pairing string."
        return f"The backend on {place} closed or stopped answering."

    def close(self) -> None:
        self._socket.disable_monitor()
        self._monitor.close(linger=0)
        self._socket.close()
