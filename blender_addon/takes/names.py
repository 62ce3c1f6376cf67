"""The names of takes' Actions."""

import re
from collections.abc import Iterable

from bpy.types import Action, Object

from ...bridge.actor import described
from ...bridge.shot import Beat
from ..blender.curves import action_of
from ..properties.shot import engine_of

# Blender 4 cuts names at 63 bytes, which would lose the words that mark a fall.
_MAX_BYTES = 38
_ENDINGS = re.compile(r"( \((in-betweens|physics|fell|baked|in place|cycle)\))+(\.\d+)?$")


def short_name(source: Action | Object) -> str:
    """With room for the words that say what kind of take is made of it."""
    return cut_name(_ENDINGS.sub("", source.name))


def kind_of(name: str) -> str:
    """The last of the words that say what kind of take has this name, if there are any."""
    found = _ENDINGS.search(name)
    return found[2] if found else ""


def name_from(rig: Object, beats: Iterable[Beat]) -> str:
    """What the beats say, or with none, what the rig is called or plays."""
    if not engine_of(rig).has_beats:
        return cut_name(rig.name, _MAX_BYTES - len(", guided")) + ", guided"
    texts = [beat.text.strip() for beat in sorted(beats, key=lambda beat: beat.frames)]
    return cut_name(", ".join(texts)) or short_name(action_of(rig) or rig)


def cut_name(text: str, size: int = _MAX_BYTES) -> str:
    return text.encode()[:size].decode(errors="ignore")


def with_name(text: str, first: Object) -> str:
    """A shot's own character has no name, but an armature has."""
    return text.replace(described(""), described(first.name))
