"""The add-on's preferences, and the advice that points to them."""

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import AddonPreferences, Context

from .install import drawing, link, operators
from .install.settings import PACKAGE, PYTHON_VARIABLE


class BodyDoublePreferences(AddonPreferences):
    bl_idname = PACKAGE

    location: EnumProperty(
        name="Backend",
        items=[
            ("local", "This Machine", "Run the backend beside Blender", 0),
            ("remote", "Another Machine", "Send shots to a backend that runs elsewhere", 1),
        ],
    )
    python: StringProperty(
        name="Backend Python",
        description=(
            "A Python of your own that has the backend's packages, to use in place of the one "
            f"that Set Up Backend makes. When empty, {PYTHON_VARIABLE} is read"
        ),
        subtype="FILE_PATH",
    )
    device: EnumProperty(
        name="Device",
        items=[
            ("auto", "Automatic", "Let the backend choose", 0),
            ("cpu", "CPU", "Leave the graphics card alone", 1),
            ("cuda", "CUDA", "An NVIDIA graphics card", 2),
            ("mps", "Metal", "Apple silicon", 3),
        ],
    )
    text_encoder: StringProperty(
        name="Text Encoder",
        description="A folder that holds all-MiniLM-L6-v2, to use in place of downloading it",
        subtype="DIR_PATH",
    )
    model: StringProperty(
        name="Model",
        description=(
            "Weights to use in place of the shipped ones: a file that bodydouble train wrote, a "
            "folder of them, a CLoSD checkpoint, or hub:closd-multi-target to download that"
        ),
        subtype="FILE_PATH",
    )
    isaac_python: StringProperty(
        name="Isaac Gym Python",
        description="A Python 3.8 that has Isaac Gym Preview 4 and pyzmq, for that simulator",
        subtype="FILE_PATH",
    )
    motionmcp: StringProperty(
        name="MotionMCP Server",
        description="Where the engine MotionMCP sends shots, such as http://127.0.0.1:8000",
    )

    def draw(self, context: Context) -> None:
        drawing.draw_preferences(self, self.layout, context)


_CLASSES = (BodyDoublePreferences, *operators.CLASSES)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    link.refresh()


def unregister() -> None:
    link.shut_down()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)


def with_advice(failure: str) -> str:
    """A message from the backend, and what in Blender's preferences would cure it."""
    if "No module named" in failure:
        return f"{failure}\n{link.SET_UP_ADVICE} Leave Backend Python empty to use what it makes."
    if "Cannot load the text encoder" in failure and not bpy.app.online_access:
        return (
            "The backend has to download its text encoder once (90 MB, from huggingface.co). "
            f"{link.ONLINE_ADVICE}"
        )
    if "Cannot download" in failure and not bpy.app.online_access:
        return f"The backend has to download the Model from huggingface.co. {link.ONLINE_ADVICE}"
    if "No MotionMCP server is named" in failure and not bpy.app.online_access:
        return f"{failure} One on another machine also needs this: {link.ONLINE_ADVICE}"
    return failure
