"""Shots as JSON, in files and on the wire. docs/reference/shot-format.md describes the schema."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..rigs import smpl
from ..rigs.errors import InputError, shown
from ..rigs.formats.files import replacing
from . import _checks as check
from . import _json
from . import _limits as limits
from ._body_checks import check_character
from ._body_json import (
    character_from_dict,
    character_to_dict,
    key_from_dict,
    key_to_dict,
    poses_from_dict,
    poses_to_dict,
    start_from_dict,
)
from .actor import blaming
from .animation import Animation
from .directions import Limp, Push, Task
from .hand_shapes import HandShape
from .handling import Held
from .locks import Lock
from .looks import Look
from .meshes import Rows
from .paths import JointPath, Velocity
from .props import SHAPES
from .shot import Actor, Beat, Prop, Shot, Target

VERSION = 1

_SETTINGS = (
    *("fps", "seed", "engine", "control", "variation", "loop"),
    *("physics", "gravity", "strength", "mass", "assist", "snap"),
)
# Left out unless they are set, since an older reader refuses fields that it does not know.
_RARE = ("guidance", "simulator", "tracker")
# Rare too, and checked against the beats and the motion, so they are read with those.
_CLIP = ("trim", "speed")
_LISTS = ("beats", "targets", "paths", "velocities", "pushes")
_POSES = ("history", "future", "motion")
# Those that have a pose for each frame.
_WHOLE = ("motion", "animation")
_T = TypeVar("_T")


def load_shot(path: str | Path) -> Shot:
    """Read a shot file. Any fault raises `InputError`, with the file's name and the cause."""
    try:
        with open(path, "rb") as file:
            data = file.read(limits.MAX_SHOT_BYTES + 1)
        if len(data) > limits.MAX_SHOT_BYTES:
            raise InputError(f"A shot file may have {limits.MAX_SHOT_BYTES >> 20} MiB at most.")
        return shot_from_dict(_json.parse(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def save_shot(shot: Shot, path: str | Path) -> None:
    """Write a shot file. A failure leaves what was at ``path`` as it was."""
    text = json.dumps(shot_to_dict(shot), indent=2, ensure_ascii=False) + "\n"
    with replacing(Path(path)) as file:
        file.write_text(text, encoding="utf-8")


def shot_from_dict(data: Any, known: Sequence[Prop] = ()) -> Shot:
    """Build a shot from parsed JSON, refusing by name whatever the schema does not know.

    Args:
        known: Props for which a name alone may stand.
    """
    # The version comes first, since it explains a newer file's unknown fields.
    if isinstance(data, dict) and "version" in data:
        _check_version(data["version"])
    optional = [*_SETTINGS, *_RARE, *_LISTS, "keys", "character", "start", *_POSES, "others"]
    optional += ["props", "looks", "lock", "limp", "hands", "holding", *_CLIP]
    given = check.fields(data, "The shot", ["version", "frames"], optional)
    shot = Shot(
        frames=given["frames"],
        **{name: given[name] for name in (*_SETTINGS, *_RARE) if name in given},
    )
    others = _each(given, "others", limits.MAX_CHARACTERS - 1, partial(_actor, shot=shot))
    props = _each(
        given, "props", limits.MAX_PROPS, partial(_prop, known={p.name: p for p in known})
    )
    clip = {name: given[name] for name in _CLIP if name in given}
    return replace(shot, props=props, others=others, **_part(given, shot), **clip)


def shot_to_dict(shot: Shot, known: Sequence[Prop] = ()) -> dict[str, Any]:
    """The inverse of `shot_from_dict`, in JSON's own types."""
    data = {
        "version": VERSION,
        "frames": list(shot.frames),
        **{name: _listed(getattr(shot, name)) for name in _SETTINGS},
        **_part_to_dict(shot),
    }
    large = {prop for prop in known if prop.faces or prop.animation}
    data["props"] = [prop.name if prop in large else _entry(prop) for prop in shot.props]
    data |= {k: getattr(shot, k) for k in _RARE + _CLIP if getattr(shot, k) != getattr(Shot, k)}
    if shot.others:
        data["others"] = [{"name": actor.name, **_part_to_dict(actor)} for actor in shot.others]
    return data


def _actor(data: Any, shot: Shot) -> Actor:
    optional = ("character", "start", "history", "animation", "lock", *limits.PER_CAST)
    given = check.fields(data, "The character", ["name"], optional)
    actor = Actor(given["name"])
    with blaming(actor.name):
        return replace(actor, **_part(given, shot))


def _part(given: dict[str, Any], shot: Shot) -> dict[str, Any]:
    """The fields that belong to one character, be it the shot's own or another."""
    character = smpl.SKELETON
    if given.get("character") is not None:
        character = character_from_dict(given["character"])
        check_character(character)
    readers: dict[str, Callable[[Any], object]] = {
        "beats": _beat,
        "targets": _target,
        "paths": _path,
        "velocities": _velocity,
        "pushes": _push,
        "looks": _look,
        "limp": _limp,
        "hands": _hand_shape,
        "holding": lambda data: Held(**check.fields(data, "The held prop", ["prop", "joint"])),
        "keys": partial(key_from_dict, character=character, fps=shot.fps),
    }
    part: dict[str, Any] = {
        name: _each(given, name, limits.PER_CAST[name], read) for name, read in readers.items()
    }
    for name in (*_POSES, "animation"):
        if given.get(name) is not None:
            most = shot.frame_count if name in _WHOLE else limits.MAX_HISTORY
            part[name] = poses_from_dict(given[name], name, character, shot.fps, most)
    if given.get("lock") is not None:
        lock = check.fields(given["lock"], "The lock", ["parts", "poses"])
        parts = lock.pop("parts")
        kept = poses_from_dict(lock, "lock", character, shot.fps, shot.frame_count)
        part["lock"] = Lock(parts, kept)
    if given.get("start") is not None:
        for name in ("history", *_WHOLE):
            if name in part:
                raise InputError(f'Both "start" and "{name}" place the character. Keep one.')
        part["history"] = start_from_dict(given["start"], character, shot.fps)
    return {"character": character, **part}


def _part_to_dict(owner: Shot | Actor) -> dict[str, Any]:
    held = vars(owner)
    data: dict[str, Any] = {name: [*map(_entry, held[name])] for name in _LISTS if name in held}
    data["keys"] = [key_to_dict(key) for key in owner.keys]
    if owner.looks:
        data["looks"] = [_look_to_dict(look) for look in owner.looks]
    if owner.lock:
        data["lock"] = {"parts": list(owner.lock.parts), **poses_to_dict(owner.lock.motion)}
    rare = (name for name in ("limp", "hands", "holding") if held[name])
    data |= {name: [*map(_entry, held[name])] for name in rare}
    if owner.character.shape or not np.array_equal(owner.character.offsets, smpl.SKELETON.offsets):
        data["character"] = character_to_dict(owner.character)
    poses = (name for name in (*_POSES, "animation") if held.get(name) is not None)
    return data | {name: poses_to_dict(held[name]) for name in poses}


def _check_version(value: Any) -> None:
    if type(value) is int and value > VERSION:
        raise InputError(
            f"The shot has version {shown(value)}, from a newer Body Double. "
            f"This one reads version {VERSION}. Update Body Double."
        )
    if isinstance(value, bool) or value != VERSION:
        raise InputError(f"The shot's version is {shown(value)}. Use the number {VERSION}.")


def _each(
    given: dict[str, Any], field: str, limit: int, build: Callable[[Any], _T]
) -> tuple[_T, ...]:
    built = []
    for index, entry in enumerate(check.items(given.get(field, []), f'"{field}"', limit)):
        try:
            built.append(build(entry))
        except InputError as error:
            raise InputError(f"{field}[{index}]: {error}") from None
    return tuple(built)


def _beat(data: Any) -> Beat:
    optional = ["task", "parts", "count", "speed", "size", "limp"]
    given = check.fields(data, "The beat", ["text", "frames"], optional)
    if given.get("task") is not None:
        known = [field.name for field in fields(Task)]
        task = check.fields(given["task"], "The task", known[:1], known[1:])
        given["task"] = Task(**task)
    return Beat(**given)


def _push(data: Any) -> Push:
    return Push(**check.fields(data, "The push", ["joint", "frame", "force"], ["seconds"]))


def _limp(data: Any) -> Limp:
    optional = ["amount", "seconds", "parts", "protect"]
    return Limp(**check.fields(data, "The limp range", ["frames"], optional))


def _hand_shape(data: Any) -> HandShape:
    return HandShape(**check.fields(data, "The hand shape", ["frames", "shape"], ["hand"]))


def _target(data: Any) -> Target:
    optional = ["position", "heading", "name", "rotation", "prop", "character", "on", "floor"]
    return Target(**check.fields(data, "The target", ["joint", "frame"], optional))


def _path(data: Any) -> JointPath:
    return JointPath(**check.fields(data, "The path", ["joint", "frames", "positions"], ["name"]))


def _look(data: Any) -> Look:
    optional = ["position", "positions", "character", "part", "name"]
    return Look(**check.fields(data, "The look", ["frames"], optional))


def _look_to_dict(look: Look) -> dict[str, Any]:
    held = vars(look).items()
    return {name: _listed(value) for name, value in held if value != getattr(Look, name, None)}


def _velocity(data: Any) -> Velocity:
    return Velocity(**check.fields(data, "The velocity", ["frames", "speed"], ["heading"]))


def _prop(data: Any, known: Mapping[str, Prop]) -> Prop:
    if isinstance(data, str) and data in known:
        return known[data]
    optional = ["size", "rotation", "mass", "vertices", "faces", "avoid", "hinge", "animation"]
    given = check.fields(data, "The prop", ["name", "shape", "position"], optional)
    if given.get("animation") is not None:
        own = check.fields(given["animation"], "The animation", ["frames"], ["offsets", "turns"])
        given["animation"] = Animation(**own)
    if given["shape"] == "mesh":
        return _mesh(given)
    if "size" not in given and given["shape"] in SHAPES:
        raise InputError('The prop lacks the field "size".')
    return Prop(**{"size": (1, 1, 1), **given})


def _mesh(given: dict[str, Any]) -> Prop:
    """A mesh's size follows from its vertices. Another size would be ignored, so it is refused."""
    prop = Prop(**{"size": (1, 1, 1), **given})
    if "size" in given and not np.allclose(given["size"], prop.size, rtol=0.01, atol=0.001):
        span = [round(extent, 4) for extent in prop.size]
        raise InputError(
            f"The size of prop {shown(prop.name)} is {given['size']}, but its vertices span "
            f'{span}. Scale the vertices, and leave "size" out.'
        )
    return prop


def _entry(
    entry: Beat | Target | JointPath | Velocity | Prop | Push | Limp | Task | HandShape | Held,
) -> dict[str, Any]:
    filled = {name: value for name, value in vars(entry).items() if value not in (None, "", ())}
    if isinstance(entry, Task) and entry.character is not None:
        filled["character"] = entry.character
    if isinstance(entry, Beat):
        filled = {k: value for k, value in filled.items() if value != getattr(Beat, k, None)}
    if isinstance(entry, Target):
        del filled["on"]
        if entry.character is not None:
            filled |= {"character": entry.character, "on": entry.on}
    return {name: _listed(value) for name, value in filled.items()}


def _listed(value: Any) -> Any:
    if isinstance(value, Animation):
        parts = {"frames": value.frames, "offsets": value.offsets, "turns": value.turns}
        return {name: _listed(part) for name, part in parts.items() if part}
    if isinstance(value, Rows):
        return value.to_json()
    if isinstance(value, Task):
        return _entry(value)
    return [_listed(part) for part in value] if isinstance(value, tuple) else value
