"""Work that takes minutes, on a thread of its own. Nothing here touches Blender."""

import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...bridge.process import cause_of_exit
from ...rigs.errors import InputError

LOG_NAME = "setup.log"
_POLL_SECONDS = 0.2


class Cancelled(Exception):
    """Leaves the work of a task that has been cancelled."""


class Background:
    """Runs ``work`` with itself as the argument. Any thread may read it or cancel it.

    Attributes:
        outcome: What ``work`` returned or why it stopped, once the task is `done`.
    """

    def __init__(self, log: Path, work: Callable[["Background"], str]) -> None:
        self.step, self.progress = "Starting", 0.0
        self.outcome, self.failed = "", False
        self.log, self._begun = log, 0
        self._cancelled = threading.Event()
        self._child: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(
            target=self._run, args=(work,), name="bodydouble task", daemon=True
        )
        self._thread.start()

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def cancel(self) -> None:
        """Stop at once. The task is `done` when it has cleared up."""
        self._cancelled.set()
        # Here and not on the task's thread, which Blender does not wait for when it quits.
        self._kill()

    def report(self, step: str, progress: float) -> None:
        self.step, self.progress = step, max(self.progress, progress)

    def pause(self, seconds: float = _POLL_SECONDS) -> None:
        """Wait a moment. It leaves ``work`` by an exception if the task has been cancelled."""
        if self._cancelled.wait(seconds):
            raise Cancelled

    def note(self, text: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="replace") as log:
            print(text, file=log)

    def call(
        self,
        command: Sequence[str | Path],
        folder: Path,
        variables: Mapping[str, str],
        watch: Callable[[], None] = lambda: None,
    ) -> str | None:
        """Run a program in a folder, calling ``watch`` meanwhile. Gives its output if it fails."""
        self.pause(0)
        self.note("$ " + " ".join(map(str, command)))
        self._begun, flags = self.log.stat().st_size, 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW
        with self.log.open("ab") as log:
            self._child = child = subprocess.Popen(
                command,
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=flags,
            )
        try:
            while child.poll() is None:
                watch()
                self.pause()
        finally:
            self._kill()
            child.wait()
        self.pause(0)
        if child.returncode == 0:
            return None
        return self.output().strip() or f"It stopped: {cause_of_exit(child.returncode)}."

    def output(self) -> str:
        """What the program that was last called has printed so far."""
        return self.log.read_bytes()[self._begun :].decode(errors="replace")

    def _kill(self) -> None:
        child = self._child
        if child is None or child.returncode is not None:
            return
        with suppress(OSError):
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)

    def _run(self, work: Callable[["Background"], str]) -> None:
        try:
            self.log.parent.mkdir(parents=True, exist_ok=True)
            self.log.write_bytes(b"")
            self.outcome = work(self)
        except Cancelled:
            self.outcome = "Cancelled. Nothing was changed."
        # The thread has no caller to raise to.
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            self.outcome, self.failed = str(error) if expected else repr(error), True
            with suppress(OSError):
                self.note(self.outcome if expected else traceback.format_exc())
