"""Breaking into a job that is cancelled or hung, in whatever stage it is.

The worker is the main thread, so a signal stops it as Ctrl+C would. Where no Python runs to take
the signal, a timer that needs no interpreter ends the process, and its clients start another.
"""

import _thread
import faulthandler
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

from ...bridge.engines import TRAITS
from ...bridge.shot import Shot
from ..motionmcp.link import WAIT_SECONDS
from ..physics.isaac.link import START_SECONDS
from .jobs import Job

if sys.platform == "win32":
    _SIGNAL = signal.SIGBREAK
else:
    _SIGNAL = signal.SIGUSR1

# The seconds that a job may go without a result, and what each pose and prop add to them. A slow
# machine is also allowed this many times the job's longest silence so far.
_SILENCE, _PER_POSE, _PER_PROP, _SLOWDOWN = 15.0, 0.01, 0.5, 10
_PER_TRIANGLE = 5e-5
_LAST_CHANCE = 3.0
# A job that had between these shares of a core is neither stuck nor spinning: the machine is busy.
_STARVED = (0.05, 0.4)
# A cancelled job has this long to come to its next chunk, where stopping is tidiest.
_GRACE = 0.3
_T = TypeVar("_T")


class Cancelled(BaseException):
    """It is no `Exception`, so that nothing in an engine catches it."""


class Hung(BaseException):
    """Its text is for the client."""


def allowance(shot: Shot) -> float:
    poses = shot.frame_count * len(shot.names)
    # Isaac Gym's link has time limits of its own, and says more about what went wrong.
    start = START_SECONDS * (shot.simulator == "isaacgym")
    # So has that to a MotionMCP server, which may be asked twice before the first chunk.
    start += 2 * WAIT_SECONDS * TRAITS[shot.engine].is_remote
    start += _PER_TRIANGLE * sum(len(prop.faces) for prop in shot.props)
    return _SILENCE + start + _PER_POSE * poses + _PER_PROP * len(shot.props)


class Watchdog:
    """Off the main thread it does nothing, and a job stops only at its next chunk."""

    def __init__(self) -> None:
        self._installed, self._begun, self._allowed = False, 0.0, 0.0
        self._job: Job | None = None
        self._used = self._excused = 0.0

    @contextmanager
    def installed(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before, self._installed = signal.signal(_SIGNAL, self._break_in), True
        try:
            yield
        finally:
            self._installed = False
            signal.signal(_SIGNAL, before)

    def watched(self, job: Job, results: Iterator[_T]) -> Iterator[_T]:
        """The same results. Raises `Cancelled` or `Hung` while waiting for one."""
        if not self._installed:
            yield from results
            return
        self._allowed = allowance(job.shot)
        while True:
            faulthandler.dump_traceback_later(self._allowed + _LAST_CHANCE, exit=True)
            try:
                self._used, self._excused = time.process_time(), 0.0
                self._begun, self._job = time.monotonic(), job
                result = next(results, None)
                # Cleared before the block below too, so that nothing can break into that.
                self._job = None
            finally:
                self._job = None
                faulthandler.cancel_dump_traceback_later()
            if result is None:
                return
            self._allowed = max(self._allowed, _SLOWDOWN * (time.monotonic() - self._begun))
            yield result

    def check(self) -> None:
        """For another thread to call several times a second."""
        if self._reason():
            _thread.interrupt_main(_SIGNAL)

    def _reason(self) -> Cancelled | Hung | None:
        job, waited = self._job, time.monotonic() - self._begun
        if job and job.cancelled.is_set() and waited > _GRACE:
            return Cancelled()
        if job and waited > self._allowed + self._excused:
            return Hung(
                f"The backend made no progress for {waited:.0f} seconds, so the take was stopped. "
                "Try again, or with another seed. Its log shows where it was."
            )
        return None

    def _break_in(self, number: int, frame: FrameType | None) -> None:
        # A module that is left half imported would fail every later job.
        stack = (each.f_code.co_filename for each, _ in traceback.walk_stack(frame))
        if (reason := self._reason()) and not any("importlib._bootstrap" in name for name in stack):
            if isinstance(reason, Hung) and self._is_starved():
                self._excused += self._allowed
                faulthandler.dump_traceback_later(self._allowed + _LAST_CHANCE, exit=True)
                return
            self._job = None
            raise reason

    def _is_starved(self) -> bool:
        used, waited = time.process_time() - self._used, time.monotonic() - self._begun
        return _STARVED[0] < used / waited < _STARVED[1] and used < self._allowed
