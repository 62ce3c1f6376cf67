"""The builds of the backend that a platform can have, and what each is made of."""

import platform
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

_PROJECT = Path(__file__).resolve().parents[2] / "pyproject.toml"
PINS = Path(__file__).with_name("pins.txt")
_TORCH = "torch==2.13.0"
_PYTORCH_INDEX = "https://download.pytorch.org/whl/"
_CUDA_13 = "a GeForce GTX 16 or later, and driver 580 or later"


@dataclass(frozen=True)
class Build:
    """One choice of PyTorch. Sizes are in bytes, and count the text encoder.

    Attributes:
        index: Where to find this PyTorch if pip's own sources lack it.
        needs: What the machine must have for it to use the graphics card.
    """

    name: str
    label: str
    download: float
    disk: float
    torch: str = _TORCH
    index: str | None = None
    needs: str = ""

    @property
    def sizes(self) -> str:
        return f"{size_text(self.download)} to download, {size_text(self.disk)} on disk"


# PyPI's torch is a CUDA build on Linux and a CPU build on Windows. PyTorch's index has the others.
_BUILDS = {
    ("linux", "x86_64"): (
        Build("cpu", "CPU", 480e6, 1.5e9, f"{_TORCH}+cpu", f"{_PYTORCH_INDEX}cpu"),
        Build("gpu", "NVIDIA GPU", 3.1e9, 5.7e9, needs=_CUDA_13),
    ),
    ("win32", "AMD64"): (
        Build("cpu", "CPU", 380e6, 1.3e9),
        Build(
            "gpu", "NVIDIA GPU", 2.3e9, 3.8e9, f"{_TORCH}+cu130", f"{_PYTORCH_INDEX}cu130", _CUDA_13
        ),
    ),
    ("darwin", "arm64"): (Build("gpu", "Apple silicon", 360e6, 1.2e9),),
}
_OLDEST_MACOS = 14


def builds_for(system: str, machine: str, macos: str) -> tuple[tuple[Build, ...], str]:
    """A platform's builds, and if it has none, why. ``macos`` is a version, such as ``13.6``."""
    builds, elsewhere = _BUILDS.get((system, machine), ()), "use a backend on another machine."
    if builds and macos and int(macos.partition(".")[0]) < _OLDEST_MACOS:
        needs = f"PyTorch needs macOS {_OLDEST_MACOS} or later, and this is {macos}."
        return (), f"{needs} Update it, or {elsewhere}"
    return builds, "" if builds else f"PyTorch has no build for this machine, so {elsewhere}"


BUILDS, NO_BUILD = builds_for(sys.platform, platform.machine(), platform.mac_ver()[0])


def requirements() -> list[str]:
    """What the backend needs besides PyTorch. `PINS` says which versions a set-up takes."""
    project = tomllib.loads(_PROJECT.read_text(encoding="utf-8"))["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["motionmcp"]]
    return [each for each in wanted if not re.match(r"torch\b", each)]


def size_text(size: float) -> str:
    return f"{size / 1e6:.0f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
