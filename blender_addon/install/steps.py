"""Setting the backend up and removing it, as work for a `Background`.

pip does the downloading, so its configuration holds: indexes, proxies and certificates.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...bridge.client import Client, Failure
from ...bridge.process import WHY_THE_CPU, BackendProcess
from ...bridge.shot import Beat, Shot
from ...rigs.errors import InputError
from . import store, windows
from .background import Background
from .builds import PINS, Build, requirements, size_text
from .store import Environment

# The share of the progress bar at which each step ends.
_CREATED, _DOWNLOADED, _UNPACKED = 0.03, 0.65, 0.85
_ENCODER_BYTES = 91e6
_NO_ENCODER = "Cannot load the text encoder"


def set_up(
    task: Background, folder: Path, build: Build, device: str, text_encoder: str | None
) -> str:
    """Fill a new environment, make a take with it, and only then put it in place of any other."""
    store.sweep(folder)
    environment = store.new_environment(folder)
    if obstacle := windows.obstacle_here(environment.path):
        raise InputError(obstacle)
    try:
        _check_room(environment.path.parent, build)
        _Installer(task, environment).install(build)
        cpu_only = False
        try:
            used, why = _try_out(task, environment, device, text_encoder)
        except InputError as error:
            if device == "cpu" or _NO_ENCODER in str(error):
                raise
            # The same packages run on the CPU, so a card that fails does not cost the download.
            used, _ = _try_out(task, environment, "cpu", text_encoder)
            why, cpu_only = str(error), True
        task.pause(0)
        store.write_record(folder, environment, build.label, cpu_only)
    finally:
        task.report("Clearing up", 0)
        store.sweep(folder)
    if device != "cpu" and used == "cpu":
        why = why or "PyTorch finds no graphics card."
        return f"The backend is set up, and runs on the CPU, not the graphics card. {why}"
    return f"The backend is set up, and made a test take on {used}."


def remove(task: Background, folder: Path) -> str:
    task.report("Removing", 0)
    store.drop_record(folder)
    store.sweep(folder)
    if left := store.strays(folder):
        raise InputError(f"{left[0]} cannot be deleted. Close any other Blender, and try again.")
    return "The backend was removed."


def _check_room(folder: Path, build: Build) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    free, needed = shutil.disk_usage(folder).free, build.download + build.disk
    if free < needed:
        raise InputError(
            f"Setting up needs {size_text(needed)} in {folder}, and {size_text(free)} is free."
        )


class _Installer:
    def __init__(self, task: Background, environment: Environment) -> None:
        self._task, self._environment = task, environment
        # The system's temporary folder is often too small for PyTorch.
        self._scratch = environment.path / "tmp"
        self._wheels = self._scratch / "wheels"
        self._variables = {
            # Blender's own Python settings are not for the new environment.
            **{name: text for name, text in os.environ.items() if not name.startswith("PYTHON")},
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
            "TMPDIR": str(self._scratch),
        }

    def install(self, build: Build) -> None:
        self._wheels.mkdir(parents=True)
        self._create()
        self._download(build)
        self._unpack()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _create(self) -> None:
        self._task.report("Making a Python environment", 0)
        venv = [sys.executable, "-m", "venv", str(self._environment.path)]
        _require(self._task.call(venv, self._scratch, self._variables), "Making an environment")

    def _download(self, build: Build) -> None:
        def watch() -> None:
            # pip copies what it has fetched to the wheels' folder at the end of each run.
            size = min(_size(self._scratch), build.download - _ENCODER_BYTES)
            step = f"Downloading: {size_text(size)} of about {size_text(build.download)}"
            self._task.report(step, _between(_CREATED, _DOWNLOADED, size / build.download))

        download = ("download", "--only-binary", ":all:", "--progress-bar", "off")
        error = self._pip(watch, *download, "--no-deps", build.torch)
        if error and build.index:
            error = self._pip(
                watch, *download, "--no-deps", "--index-url", build.index, build.torch
            )
        _require(error, "Downloading PyTorch")
        (torch,) = self._wheels.glob("*.whl")
        wanted = ("--constraint", str(PINS), torch.name, *requirements())
        _require(self._pip(watch, *download, *wanted), "Downloading packages")

    def _unpack(self) -> None:
        wheels = [wheel.name for wheel in self._wheels.glob("*.whl")]

        def watch() -> None:
            done = len(list(self._environment.packages.glob("*.dist-info")))
            self._task.report("Installing", _between(_DOWNLOADED, _UNPACKED, done / len(wheels)))

        # Python compiles the few modules that the backend uses when it first runs.
        options = ("--no-index", "--no-deps", "--no-user", "--no-compile")
        _require(self._pip(watch, "install", *options, *wheels), "Installing packages")

    def _pip(self, watch: Callable[[], None], *arguments: str) -> str | None:
        # A cache would keep gigabytes that removing the backend does not free.
        pip = ("-m", "pip", "--no-input", "--no-cache-dir", "--disable-pip-version-check")
        command: list[str | Path] = [self._environment.python, *pip, *arguments]
        return self._task.call(command, self._wheels, self._variables, watch)


def _try_out(
    task: Background, environment: Environment, device: str, text_encoder: str | None
) -> tuple[str, str]:
    """Make a short simulated take from text, which fetches the encoder and compiles the tracker.

    Returns:
        The device used, and the backend's reason if it passed over a graphics card.
    """
    task.report("Fetching the text encoder, compiling and making a test take", _UNPACKED)
    backend = BackendProcess(
        environment.python,
        device=device,
        text_encoder=text_encoder,
        environment=environment.variables,
    )
    client = Client(backend)
    try:
        # An action's own name would be read without the encoder.
        client.submit(Shot((1, 4), beats=(Beat("stand there patiently and wait", (1, 4)),)))
        while client.busy:
            task.pause()
            for event in client.poll():
                if isinstance(event, Failure):
                    # A traceback's indented lines are for the log.
                    lines = (line for line in event.message.splitlines() if line[:1] != " ")
                    raise InputError(f"The test take failed. {' '.join(lines)}")
        why = backend.log.partition(WHY_THE_CPU)[2].partition("\n")[0].strip()
        return backend.device or device, why
    finally:
        client.close()
        log = backend.log
        backend.stop()
        task.note(log)


def _require(error: str | None, doing: str) -> None:
    if error is None:
        return
    lines = error.splitlines()
    cause = next((line for line in reversed(lines) if "error" in line.lower()), lines[-1])
    # pip calls a pinned version that it cannot find a conflict, and its last line names nothing.
    if pinned := re.search(r"requested \(constraint\) ([^\s;]+)", error):
        cause = f"pip cannot get {pinned[1]}, which is the tested version."
    if "Retrying" in error:
        cause = "The package index cannot be reached. Check the connection and any proxy."
    raise InputError(f"{doing} failed. {cause.strip()[:300]}")


def _between(start: float, end: float, share: float) -> float:
    return start + (end - start) * min(share, 1)


def _size(folder: Path) -> int:
    size = 0
    # pip deletes its files as it goes.
    with suppress(OSError):
        for file in folder.glob("*/*.whl"):
            size += file.stat().st_size
    return size
