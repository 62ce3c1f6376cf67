"""The folder that holds the backend which the add-on set up.

Each set-up fills a new environment, and a record that names it is written last. So whatever stops
a set-up, the record names a whole environment or there is none.
"""

import json
import os
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from ...rigs.files import replacing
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
    """

    environment: Environment
    label: str
    usable: bool


def new_environment(folder: Path) -> Environment:
    # A short name, since Windows limits a path to 260 characters and PyTorch's are long.
    return Environment(folder / f"{_PREFIX}{os.urandom(3).hex()}")


def read_record(folder: Path) -> Installed | None:
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        environment = Environment(folder / record["environment"])
        usable = record["needs"] == _needs() and environment.python.exists()
        return Installed(environment, str(record["label"]), usable)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_record(environment: Environment, label: str) -> None:
    record = {"environment": environment.path.name, "label": label, "needs": _needs()}
    with replacing(environment.path.with_name(_RECORD)) as partial:
        partial.write_text(json.dumps(record, indent=2), encoding="utf-8")


def drop_record(folder: Path) -> None:
    (folder / _RECORD).unlink(missing_ok=True)


def strays(folder: Path) -> list[Path]:
    """Environments that no record names: replaced, removed, or cut short by a crash."""
    installed = read_record(folder)
    kept = installed.environment.path if installed else None
    return [path for path in folder.glob(f"{_PREFIX}*") if path != kept]


def sweep(folder: Path) -> None:
    for path in strays(folder):
        shutil.rmtree(path, ignore_errors=True)


def _needs() -> list[str]:
    return ["Python {}.{}".format(*sys.version_info), *requirements()]
