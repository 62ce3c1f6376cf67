"""The folder that holds the backend which the add-on set up.

Each set-up fills a new environment, and a record that names it is written last. So whatever stops
a set-up, the record names a whole environment or there is none.
"""

import hashlib
import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...rigs.formats.files import replacing
from .builds import requirements

_RECORD = "installed.json"
_PREFIX = "env-"


@dataclass(frozen=True)
class Environment:
    """A virtual environment with the backend's packages and its text encoder."""

    path: Path

    @property
    def python(self) -> Path:
        return self.path / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def packages(self) -> Path:
        return Path(sysconfig.get_path("purelib", "venv", vars={"base": str(self.path)}))

    @property
    def has_python(self) -> bool:
        """On Windows `python` is only a launcher, and stays when the Python behind it is gone."""
        try:
            home = home_of((self.path / "pyvenv.cfg").read_text("utf-8", errors="replace"))
            return self.python.exists() and bool(home) and any(Path(home).glob("python*"))
        except OSError:
            return False

    @property
    def variables(self) -> dict[str, str]:
        """Keeps the text encoder inside, to go when this does, unless the user has a place."""
        if {"HF_HOME", "HF_HUB_CACHE"} & set(os.environ):
            return {}
        return {"HF_HUB_CACHE": str(self.path / "hub"), "HF_XET_CACHE": str(self.path / "xet")}


@dataclass(frozen=True)
class Installed:
    """A finished set-up.

    Attributes:
        usable: False once the add-on needs other packages, or Blender has moved or changed Python.
        cpu_only: Its test take failed on the graphics card, and was then made on the CPU.
    """

    environment: Environment
    label: str
    usable: bool
    cpu_only: bool = False


def home_of(settings: str) -> str:
    """The folder of the Python that made an environment, from the text of its ``pyvenv.cfg``."""
    pairs = (line.partition("=") for line in settings.splitlines())
    return next((value.strip() for key, _, value in pairs if key.strip().lower() == "home"), "")


def place_of(folder: Path, platform: str, variables: Mapping[str, str]) -> tuple[Path, str]:
    """Where the environments of the add-on's folder go, and what their names start with.

    On Windows that folder is too deep for PyTorch's paths. Every Blender shares the short one
    that is used there, so the start of a name says whose it is.
    """
    if platform != "win32" or not variables.get("LOCALAPPDATA"):
        return folder, _PREFIX
    owner = hashlib.sha256(os.fsencode(str(folder).lower())).hexdigest()[:5]
    return Path(variables["LOCALAPPDATA"], "BodyDouble"), f"{owner}-"


def new_environment(folder: Path) -> Environment:
    place, prefix = _place(folder)
    return Environment(place / f"{prefix}{os.urandom(2).hex()}")


def read_record(folder: Path) -> Installed | None:
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        environment = Environment(folder / record["environment"])
        usable = record["needs"] == _needs() and environment.has_python
        return Installed(environment, str(record["label"]), usable, bool(record.get("cpu_only")))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_record(
    folder: Path, environment: Environment, label: str, cpu_only: bool = False
) -> None:
    # One that is inside the folder moves with it, as when Blender's profile is copied.
    path = environment.path.name if environment.path.parent == folder else str(environment.path)
    record = {"environment": path, "label": label, "needs": _needs(), "cpu_only": cpu_only}
    with replacing(folder / _RECORD) as partial:
        partial.write_text(json.dumps(record, indent=2), encoding="utf-8")


def drop_record(folder: Path) -> None:
    (folder / _RECORD).unlink(missing_ok=True)


def strays(folder: Path) -> list[Path]:
    """Environments that no record names: replaced, removed, or cut short by a crash."""
    installed = read_record(folder)
    kept = installed.environment.path if installed else None
    place, prefix = _place(folder)
    return sorted(p for p in {*folder.glob(f"{_PREFIX}*"), *place.glob(f"{prefix}*")} if p != kept)


def sweep(folder: Path) -> None:
    for path in strays(folder):
        shutil.rmtree(path, ignore_errors=True)
    if (place := _place(folder)[0]) != folder:
        # It stays while it holds any Blender's environment.
        with suppress(OSError):
            place.rmdir()


def _place(folder: Path) -> tuple[Path, str]:
    return place_of(folder, sys.platform, os.environ)


def _needs() -> list[str]:
    return ["Python {}.{}".format(*sys.version_info), *requirements()]
