"""Reading the add-on's preferences, and its own folder in the user's profile."""

from pathlib import Path

import bpy
from bpy.types import AddonPreferences

PACKAGE = __name__.rsplit(".", 3)[0]
PYTHON_VARIABLE = "BODYDOUBLE_PYTHON"

_DEFAULTS = {
    "location": "local",
    "python": "",
    "device": "auto",
    "text_encoder": "",
    "model": "",
    "isaac_python": "",
    "motionmcp": "",
}


def stored() -> AddonPreferences | None:
    """A script that calls `register` itself gets no entry in the preferences."""
    addon = bpy.context.preferences.addons.get(PACKAGE)
    return addon.preferences if addon else None


def setting(name: str) -> str:
    return getattr(stored(), name, _DEFAULTS[name])


def folder() -> Path:
    """Writable wherever Blender is installed. It outlasts an upgrade, but not an uninstall."""
    if PACKAGE.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(PACKAGE))
    return Path(bpy.utils.user_resource("DATAFILES", path=PACKAGE))
