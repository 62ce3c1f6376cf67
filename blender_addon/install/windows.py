"""What stops a set-up on Windows, found before anything is downloaded."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PureWindowsPath

_MAX_PATH = 259
# In an environment: a licence deep in the metadata of torch 2.13.0+cu130.
_LONGEST_INSIDE = len("\\Lib\\site-packages\\") + 173
# What PyTorch loads as it is imported. Blender's own copies are private to Blender's process.
_RUNTIME = ("vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll")


def obstacle(environment: str, python: str, libraries: Collection[str], long: bool) -> str | None:
    """Why an environment cannot work at this path, or None if it can.

    Args:
        python: Blender's own.
        libraries: The names of the DLLs that a new process of that Python would find.
        long: Whether Windows is set to allow long paths.
    """
    if "windowsapps" in map(str.lower, PureWindowsPath(python).parts):
        return (
            "This Blender is from the Microsoft Store, which keeps other programs from using its "
            "Python. Install Blender from blender.org, or name a Backend Python of your own."
        )
    if missing := [name for name in _RUNTIME if name not in map(str.lower, libraries)]:
        return (
            f"PyTorch needs Microsoft's Visual C++ Redistributable, and {missing[0]} is missing. "
            "Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe, and set up again."
        )
    if not long and (needed := len(environment) + _LONGEST_INSIDE) > _MAX_PATH:
        return (
            f"In {PureWindowsPath(environment).parent}, PyTorch's paths would have {needed} "
            f"characters, and Windows allows {_MAX_PATH}. Turn on long paths in Windows "
            "(LongPathsEnabled), and set up again."
        )
    return None


def obstacle_here(environment: Path) -> str | None:
    """`obstacle` for this machine. There is none on other systems."""
    found = None
    if sys.platform == "win32":
        import winreg

        folders = Path(os.environ["SYSTEMROOT"], "System32"), Path(sys.executable).parent
        libraries = [name for name in _RUNTIME if any((at / name).exists() for at in folders)]
        long, settings = False, r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, settings) as key:
            long = winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
        found = obstacle(str(environment), sys.executable, libraries, long)
    return found
