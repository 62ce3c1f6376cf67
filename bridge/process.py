"""Starting and stopping a backend process, without ever waiting for it."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from ..rigs.errors import InputError
from . import wire
from .address import Address

# When it is set, a command prints its progress as lines, for the program that started it.
PROGRESS_VARIABLE = "BODYDOUBLE_PROGRESS"
# Starts the line of the log that says why a GPU is not used.
WHY_THE_CPU = "Running on the CPU. "
LAUNCHER = Path(__file__).resolve().parents[1] / "backend" / "server" / "launcher.py"
# -E and -P keep Blender's Python settings and the launcher's folder off the backend's path.
PYTHON_FLAGS = ("-E", "-P", "-u", "-X", "utf8")
_ANNOUNCED = re.compile(re.escape(wire.ANNOUNCEMENT.encode()) + rb"(\d+)\s")
_READY = re.compile(rb"^" + re.escape(wire.READY.encode()) + rb"(\S+)\s", re.MULTILINE)
# What Python's faulthandler prints as it ends a process.
_TIMED_OUT = re.compile(r"^Timeout \([\d:.]+\)!\s*^Thread", re.MULTILINE)
_LOG_BYTES = 64 * 1024
_TAIL_LINES, _TAIL_WIDTH = 6, 300
_CRASHES = {
    0xC0000005: "an access violation",
    0xC0000017: "too little memory",
    0xC000001D: "an instruction that this processor lacks",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL, perhaps of the Visual C++ Redistributable",
    0xC0000139: "a DLL of the wrong version",
    0xC0000142: "a DLL that failed to start",
    0xC0000374: "a corrupted heap",
    0xC0000409: "a fatal error in a library",
}


class BackendProcess:
    """A backend that runs this package's own code, and ends when this process does.

    Nothing runs until `start`, which a `Client` calls for each job.

    Args:
        python: An interpreter that has the backend's third-party packages.
        environment: Variables to set for the backend, on top of this process's own.
    """

    def __init__(
        self,
        python: str | Path,
        *,
        model: str | Path | None = None,
        device: str = "auto",
        text_encoder: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._python = python
        self._environment = dict(environment or {})
        if device == "cpu":
            # Hidden from every library in the process, whichever of them would go looking.
            self._environment["CUDA_VISIBLE_DEVICES"] = "-1"
        self._options = {
            "model": None if model is None else str(model),
            "device": device,
            "text_encoder": text_encoder,
        }
        self._run: _Run | None = None

    def start(self) -> None:
        """Start the backend, unless it is running. Raises `InputError` if Python cannot be run."""
        if self.running:
            return
        self.stop()
        command = [str(self._python), *PYTHON_FLAGS, str(LAUNCHER), json.dumps(self._options)]
        try:
            self._run = _Run(command, self._environment)
        except OSError as error:
            raise InputError(
                f"Cannot run the backend's Python, {self._python}: {error.strerror}."
            ) from None

    def stop(self) -> None:
        """End the backend at once. It holds nothing that needs saving."""
        if self._run is not None:
            self._run.kill()
            self._run = None

    @property
    def running(self) -> bool:
        return self._run is not None and self._run.process.poll() is None

    @property
    def pid(self) -> int | None:
        return None if self._run is None else self._run.process.pid

    @property
    def address(self) -> Address | None:
        """``None`` until the backend has bound its port."""
        return None if self._run is None else self._run.address

    @property
    def device(self) -> str | None:
        """Where the model runs. ``None`` until it is loaded."""
        return None if self._run is None else self._run.device

    @property
    def log(self) -> str:
        """The latest of what the backend has printed."""
        return "" if self._run is None else self._run.output.decode(errors="replace")

    @property
    def failure(self) -> str | None:
        """Why the backend is not running, or ``None`` while it is."""
        if self._run is None:
            return "The backend was stopped."
        if self._run.reader.is_alive():
            return None
        if _TIMED_OUT.search(self.log):
            return "The backend hung, so it was ended. The next job starts a new one."
        when = "" if self.address else " while starting"
        message = f"The backend stopped{when}: {cause_of_exit(self._run.process.returncode)}."
        lines = [
            line.rstrip()[:_TAIL_WIDTH]
            for line in self.log.splitlines()
            if line.strip() and not line.startswith((wire.ANNOUNCEMENT, wire.READY))
        ]
        return "\n".join([f"{message} Its log ends:", *lines[-_TAIL_LINES:]]) if lines else message


class _Run:
    """One life of the backend. A thread drains its output, since Windows cannot poll a pipe."""

    def __init__(self, command: list[str], environment: Mapping[str, str]) -> None:
        self._token = secrets.token_urlsafe()
        self.address: Address | None = None
        self.device: str | None = None
        self.output = b""
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW
        self.process = subprocess.Popen(
            command,
            env={**os.environ, **environment, wire.TOKEN_VARIABLE: self._token},
            # Nothing is written here. The launcher exits when the system closes this pipe.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            # Ctrl+C in Blender's terminal is not meant for the backend.
            start_new_session=True,
            creationflags=flags,
        )
        self.reader = threading.Thread(target=self._read, name="bodydouble log", daemon=True)
        self.reader.start()

    def kill(self) -> None:
        self.process.kill()
        if self.process.stdin is not None:
            self.process.stdin.close()

    def _read(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as pipe:
            while data := pipe.read(_LOG_BYTES):
                output = self.output + data
                self.output = output[-_LOG_BYTES:]
                if self.address is None and (found := _ANNOUNCED.search(output)):
                    self.address = Address(int(found[1]), self._token)
                if self.device is None and (found := _READY.search(output)):
                    self.device = found[1].decode(errors="replace")
        self.process.wait()


def cause_of_exit(status: int) -> str:
    # Windows ends a process that crashes with an NTSTATUS, of which the errors start at this.
    if status >= 0xC0000000:
        return f"it crashed with {_CRASHES.get(status, 'an error of Windows')} (0x{status:X})"
    if status >= 0:
        return f"exit status {status}"
    if -status == 9:
        return "it was killed, perhaps by the system for lack of memory"
    return f"signal {-status} ({signal.strsignal(-status)})"
