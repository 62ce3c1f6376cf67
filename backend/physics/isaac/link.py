"""Starting a worker under the user's Python, asking it things, and saying why it stopped."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import zmq

from ....bridge.process import cause_of_exit
from ....bridge.wire import ISAAC_VARIABLE, TOKEN_VARIABLE
from ....rigs.errors import InputError

WORKER = Path(__file__).with_name("worker.py")
# The first start compiles a torch extension of Isaac Gym's.
START_SECONDS, ANSWER_SECONDS = 180.0, 10.0
_POLL_MS, _TAIL_LINES, _TAIL_WIDTH = 50, 6, 300
_HOW = (
    "Download Isaac Gym Preview 4 from https://developer.nvidia.com/isaac-gym, and in a Python 3.8 "
    'on Linux that has g++ run "pip install -e isaacgym/python pyzmq ninja". Name that Python as '
    f"Isaac Gym Python in the add-on's preferences, or in {ISAAC_VARIABLE}. Or use the simulator "
    "mujoco."
)
_MISSING = re.compile(r"^ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)
# What torch prints when it cannot build an extension.
_CANNOT_COMPILE = re.compile(
    r"Ninja is required|Error building extension 'gymtorch'|'which', '[^']*\+\+'|\+\+: not found"
)
_COMPILER = "Its first start compiles gymtorch, which needs g++, ninja and that Python's headers."


class SimulatorError(InputError):
    """Isaac Gym is missing, or its worker has stopped. The backend itself is unharmed."""


def named_python() -> Path:
    """Only the backend's own environment names it, since a shot must not choose what is run."""
    if sys.platform != "linux":
        raise SimulatorError(f"Isaac Gym runs on Linux only, and the backend does not. {_HOW}")
    if not (named := os.environ.get(ISAAC_VARIABLE)):
        raise SimulatorError(f"Isaac Gym needs a Python of its own, and none is named. {_HOW}")
    return Path(shutil.which(named) or named).expanduser().absolute()


class Link:
    """A worker, which ends when this process does.

    Attributes:
        folder: Private to this user. It holds the socket, the worker's log and the scene's files.
    """

    def __init__(self, python: Path) -> None:
        self._python, self._kept = python, tempfile.TemporaryDirectory(prefix="bodydouble-")
        self.folder = Path(self._kept.name)
        endpoint, self._log = f"ipc://{self.folder}/socket", self.folder / "log"
        # Isaac Gym looks for libpython and for ninja, as if its environment had been activated.
        first = {"LD_LIBRARY_PATH": python.parent.parent / "lib", "PATH": python.parent}
        variables = {k: v for k, v in os.environ.items() if k != TOKEN_VARIABLE}
        for name, folder in first.items():
            variables[name] = os.pathsep.join(filter(None, [str(folder), variables.get(name)]))
        try:
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [python, "-E", "-u", WORKER, endpoint, self.folder],
                    env=variables,
                    # Nothing is written here. The worker exits when the system closes this pipe.
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                )
        except OSError as error:
            self._kept.cleanup()
            message = f"Cannot run Isaac Gym's Python, {python}: {error.strerror}. {_HOW}"
            raise SimulatorError(message) from None
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PAIR)
        self._socket.bind(endpoint)

    def ask(self, request: Any, starting: bool = False) -> Any:
        seconds = START_SECONDS if starting else ANSWER_SECONDS
        deadline = time.monotonic() + seconds
        self._wait(zmq.POLLOUT, deadline, seconds)
        self._socket.send_json(request, zmq.NOBLOCK)
        self._wait(zmq.POLLIN, deadline, seconds)
        return self._socket.recv_json()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._socket.close(linger=0)
        self._kept.cleanup()

    def _wait(self, event: int, deadline: float, seconds: float) -> None:
        while not self._socket.poll(_POLL_MS, event):
            if (status := self._process.poll()) is not None:
                raise SimulatorError(self._why(f"stopped: {cause_of_exit(status)}"))
            if time.monotonic() > deadline:
                raise SimulatorError(self._why(f"did not answer for {seconds:g} seconds"))

    def _why(self, what: str) -> str:
        return explained(self._python, what, self._log.read_text("utf-8", errors="replace"))


def explained(python: Path, what: str, log: str) -> str:
    """What the worker did, and what its log shows that it lacks."""
    if missing := _MISSING.search(log):
        return f'{python} has no module "{missing[1]}". {_HOW}'
    lines = [line[:_TAIL_WIDTH] for line in log.splitlines() if line.strip()][-_TAIL_LINES:]
    advice = f"{_COMPILER} Install them" if _CANNOT_COMPILE.search(log) else "Try again"
    message = f"Isaac Gym's worker {what}. {advice}, or use the simulator mujoco."
    return "\n".join([f"{message} Its log ends:", *lines]) if lines else message
