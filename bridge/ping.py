"""Asking a running backend how it is, without waiting for the answer."""

import zmq

from ..rigs.errors import InputError
from . import wire
from ._connection import Connection
from .address import Address
from .wire import Failure, Status


class Ping:
    """One question. It is answered even while the backend loads its model or runs a job."""

    def __init__(self, address: Address) -> None:
        self._connection = Connection(zmq.Context.instance(), address)
        self._connection.send(wire.encode_ping())

    def poll(self) -> Status | Failure | None:
        """The answer, once there is one. Close the ping then."""
        fault = self._connection.fault()
        frames = self._connection.receive()
        if frames is None:
            return None if fault is None else Failure(fault)
        try:
            _, event = wire.decode_event(frames)
        except InputError as error:
            return Failure(str(error))
        return event if isinstance(event, Status | Failure) else Failure("The reply is no status.")

    def close(self) -> None:
        self._connection.close()
