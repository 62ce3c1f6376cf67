"""Attach the properties to Blender's objects, Actions and scenes."""

import bpy
from bpy.props import PointerProperty
from bpy.types import Action, Object, Scene

from .body import BodyDoubleBody
from .clips import BodyDoubleClip
from .directions import BodyDoubleBeat, BodyDoublePath, BodyDoubleTarget
from .group import BodyDoubleMember
from .hands import BodyDoubleHandShape
from .looks import BodyDoubleLook
from .overrides import make_overridable
from .parts import BodyDoubleLock
from .physics import BodyDoubleAssist, BodyDoubleLimp, BodyDoubleProp, BodyDoublePush
from .scene import BodyDoubleScene
from .settings import BodyDoubleDelivery, BodyDoubleGuided, BodyDoubleInbetween, BodyDoubleLive
from .shot import BodyDoubleShot
from .take import BodyDoubleListedTake, BodyDoublePart, BodyDoubleTake
from .teaching import BodyDoubleTeaching

_CLASSES = (
    BodyDoubleBeat,
    BodyDoubleTarget,
    BodyDoubleProp,
    BodyDoublePush,
    BodyDoubleAssist,
    BodyDoubleLimp,
    BodyDoublePath,
    BodyDoubleLook,
    BodyDoubleHandShape,
    BodyDoubleLock,
    BodyDoubleInbetween,
    BodyDoubleGuided,
    BodyDoubleMember,
    BodyDoubleLive,
    BodyDoubleDelivery,
    BodyDoubleClip,
    BodyDoubleListedTake,
    BodyDoubleBody,
    BodyDoubleShot,
    BodyDoublePart,
    BodyDoubleTake,
    BodyDoubleTeaching,
    BodyDoubleScene,
)
_OWNERS = {Object: BodyDoubleShot, Action: BodyDoubleTake, Scene: BodyDoubleScene}


def register() -> None:
    for cls in _CLASSES:
        make_overridable(cls)
        bpy.utils.register_class(cls)
    for owner, group in _OWNERS.items():
        owner.bodydouble = PointerProperty(type=group, override={"LIBRARY_OVERRIDABLE"})


def unregister() -> None:
    for owner in _OWNERS:
        del owner.bodydouble
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
