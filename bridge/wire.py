"""The messages between client and backend. docs/protocol.md describes them.

A message is a list of ZeroMQ frames: a JSON header, then any arrays as raw little-endian doubles.
Decoding raises `InputError` for anything else.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from . import _checks as check
from . import _json
from . import _limits as limits
from .shot import Shot
from .shot_json import shot_from_dict, shot_to_dict
from .take import Chunk, PropMotion, Report, Take

VERSION = 1
HOST = "127.0.0.1"
TOKEN_VARIABLE = "BODYDOUBLE_TOKEN"
# The backend prints this, then its port, once it is bound.
ANNOUNCEMENT = f"Body Double is serving on tcp://{HOST}:"
# And this, then its device, once its model is loaded. Or else the other, then the cause.
READY, UNREADY = "Ready on ", "The model is not loaded. "

# Limits on one frame. The second holds the rotations of the longest shot at the highest rate.
MAX_REQUEST_BYTES = limits.MAX_SHOT_BYTES
MAX_REPLY_BYTES = 2**30

# The job number of a reply to a request that was too broken to have one.
NO_JOB = 0
_MAX_JOB = 2**53
# Each type of request, with the fields that it must and may have beyond the envelope's.
_REQUESTS = {
    "generate": (("shot",), ("live",)),
    "cancel": ((), ()),
    "update": (("shot",), ()),
    "finish": ((), ()),
    "ping": ((), ()),
}
_DOUBLE = np.dtype("<f8")


@dataclass(frozen=True)
class Status:
    """What a job is waiting for or doing, in a few words."""

    text: str


@dataclass(frozen=True)
class Failure:
    """The end of a job that gave no take. The message is fit to show as it is."""

    message: str


Event = Status | Chunk | Take | Failure


@dataclass(frozen=True)
class Request:
    """A request whose envelope is sound. The shot is still unchecked JSON."""

    kind: str
    job: int
    shot_json: Any = None
    live: bool = False

    def shot(self) -> Shot:
        return shot_from_dict(self.shot_json)


def encode_generate(job: int, shot: Shot, live: bool = False) -> bytes:
    # Left out unless it is set, since an older backend refuses fields that it does not know.
    return _with_shot("generate", job, shot, **({"live": True} if live else {}))


def encode_update(job: int, shot: Shot) -> bytes:
    return _with_shot("update", job, shot)


def encode_finish(job: int) -> bytes:
    return _header("finish", job)


def encode_cancel(job: int) -> bytes:
    return _header("cancel", job)


def encode_ping() -> bytes:
    return _header("ping", 1)


def check_update(running: Shot, revised: Shot) -> None:
    """Refuse an update that would put a live job on another clock."""
    if (revised.frames, revised.fps) != (running.frames, running.fps):
        raise InputError(
            f"The update has frames {list(revised.frames)} at {revised.fps:g} fps. "
            f"A live take keeps its own: {list(running.frames)} at {running.fps:g} fps."
        )


def decode_request(frames: Sequence[bytes]) -> Request:
    """Read the frames that follow the token."""
    header, kind, job = _open(frames, tuple(_REQUESTS))
    required, optional = _REQUESTS[kind]
    check.fields(header, "The request", ["version", "type", "job", *required], optional)
    if len(frames) != 1:
        raise InputError("A request has two frames: the token and a header.")
    job = check.integer(job, "The job number", 1, _MAX_JOB)
    live = check.flag(header.get("live", False), 'The request\'s "live"')
    return Request(kind, job, header.get("shot"), live)


def encode_event(job: int, event: Event) -> list[bytes]:
    if isinstance(event, Status):
        return [_header("status", job, text=event.text)]
    if isinstance(event, Failure):
        return [_header("failure", job, message=event.message)]
    motion = event.motion
    shape = {"fps": float(motion.fps), "poses": len(motion)}
    arrays = [motion.skeleton.offsets, motion.root, motion.rotations]
    if isinstance(event, Chunk):
        timing = {"start": float(event.start), "progress": float(event.progress)}
        header = _header("chunk", job, **shape, **timing)
    else:
        header = _header("take", job, **shape, report=event.report.to_dict(), props=[*event.props])
        arrays += [
            part for prop in event.props.values() for part in (prop.positions, prop.rotations)
        ]
    return [header, *(np.asarray(array, dtype=_DOUBLE).tobytes() for array in arrays)]


def decode_event(frames: Sequence[bytes]) -> tuple[int, Event]:
    """Read a reply into its job number and event."""
    header, kind, job = _open(frames, ("status", "failure", "chunk", "take"))
    if kind == "status":
        return job, Status(_sentence(header, "text"))
    if kind == "failure":
        return job, Failure(_sentence(header, "message"))
    names = check.items(header.get("props", []), "The take's props", limits.MAX_PROPS)
    motion = _motion(header, frames[1 : len(frames) - 2 * len(names)])
    if kind == "chunk":
        span = 2 * limits.MAX_SECONDS
        start = check.number(header.get("start"), "The chunk's start", -span, span)
        progress = check.number(header.get("progress"), "The chunk's progress", 0, 1)
        return job, Chunk(motion, start, progress)
    props = {
        check.text(name, "A prop's name", limits.MAX_NAME): PropMotion(
            _array(positions, "prop positions", (len(motion), 3)),
            _array(rotations, "prop rotations", (len(motion), 3, 3)),
        )
        for name, positions, rotations in zip(names, frames[4::2], frames[5::2], strict=True)
    }
    try:
        return job, Take(motion, Report.from_dict(header["report"]), props)
    except (KeyError, TypeError) as error:
        raise InputError(f"The take's report is malformed: {error}.") from None


def _with_shot(kind: str, job: int, shot: Shot, **body: Any) -> bytes:
    header = _header(kind, job, shot=shot_to_dict(shot), **body)
    if len(header) > MAX_REQUEST_BYTES:
        raise InputError(
            f"The shot is over {MAX_REQUEST_BYTES >> 20} MiB. "
            "Simplify its props, or simulate fewer frames."
        )
    return header


def _header(kind: str, job: int, **body: Any) -> bytes:
    header = {"version": VERSION, "type": kind, "job": job, **body}
    return json.dumps(header, separators=(",", ":"), allow_nan=False).encode()


def _open(frames: Sequence[bytes], kinds: Sequence[str]) -> tuple[dict[str, Any], str, int]:
    header = _json.parse(frames[0]) if frames else None
    if not isinstance(header, dict):
        raise InputError("A message's header must be a JSON object.")
    version = header.get("version")
    if type(version) is not int or version != VERSION:
        raise InputError(
            f"A message came in protocol version {check.shown(version)}, not {VERSION}. "
            "Use the same release of Body Double for the add-on and the backend."
        )
    kind = check.choice(header.get("type"), "The message's type", kinds)
    return header, kind, check.integer(header.get("job"), "The job number", NO_JOB, _MAX_JOB)


def _sentence(header: dict[str, Any], field: str) -> str:
    value = header.get(field)
    if not isinstance(value, str):
        raise InputError(f'The message lacks the text field "{field}".')
    return value


def _motion(header: dict[str, Any], arrays: Sequence[bytes]) -> Motion:
    fps = check.number(header.get("fps"), "The motion's fps", limits.MIN_FPS, limits.MAX_FPS)
    most = limits.MAX_SECONDS * limits.MAX_FPS
    poses = check.integer(header.get("poses"), "The number of poses", 1, most)
    if len(arrays) != 3:
        raise InputError(f"A motion has 3 array frames, not {len(arrays)}.")
    joints = len(smpl.NAMES)
    return Motion(
        replace(smpl.SKELETON, offsets=_array(arrays[0], "offsets", (joints, 3))),
        fps,
        _array(arrays[1], "root positions", (poses, 3)),
        _array(arrays[2], "rotations", (poses, joints, 3, 3)),
    )


def _array(data: bytes, name: str, shape: tuple[int, ...]) -> FloatArray:
    expected = math.prod(shape) * _DOUBLE.itemsize
    if len(data) != expected:
        raise InputError(f"The motion's {name} have {len(data)} bytes, not {expected}.")
    array = np.frombuffer(data, dtype=_DOUBLE).astype(np.float64).reshape(shape)
    if not np.isfinite(array).all():
        raise InputError(f"The motion's {name} hold NaN or infinity.")
    return array
