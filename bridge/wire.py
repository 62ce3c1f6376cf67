"""The messages between client and backend. docs/reference/protocol.md describes them.

A message is a list of ZeroMQ frames: a JSON header, then any arrays as raw little-endian doubles.
Decoding raises `InputError` for anything else.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _json
from . import _limits as limits
from ._take_frames import decode_moving, decode_take, encode_moving, encode_take
from .blocking import Blocking
from .shot import Beat, Prop, Shot
from .shot_json import shot_from_dict, shot_to_dict
from .take import Chunk, Take

VERSION = 1
HOST = "127.0.0.1"
TOKEN_VARIABLE = "BODYDOUBLE_TOKEN"
# Names the Python that has Isaac Gym.
ISAAC_VARIABLE = "BODYDOUBLE_ISAAC_PYTHON"
# Holds the address of a MotionMCP server. No shot and no message does.
MOTIONMCP_VARIABLE = "BODYDOUBLE_MOTIONMCP"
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
    "block": (("shot", "text", "frames"), ()),
}


@dataclass(frozen=True)
class Status:
    """What a job is waiting for or doing, in a few words."""

    text: str


@dataclass(frozen=True)
class Failure:
    """The end of a job that gave no take. The message is fit to show as it is."""

    message: str


Event = Status | Chunk | Take | Blocking | Failure


@dataclass(frozen=True)
class Envelope:
    """A request whose envelope is sound. The shot is still unchecked JSON."""

    kind: str
    job: int
    shot_json: Any = None
    live: bool = False
    line: Beat | None = None

    def shot(self, known: Sequence[Prop] = ()) -> Shot:
        return shot_from_dict(self.shot_json, known)


def encode_generate(job: int, shot: Shot, live: bool = False) -> bytes:
    # Left out unless it is set, since an older backend refuses fields that it does not know.
    return _with_shot("generate", job, shot, (), **({"live": True} if live else {}))


def encode_block(job: int, shot: Shot, line: Beat) -> bytes:
    return _with_shot("block", job, shot, text=line.text, frames=line.frames)


def encode_update(job: int, shot: Shot, known: Sequence[Prop] = ()) -> bytes:
    """Meshes and animated props that are as the job began with them go by their names alone."""
    return _with_shot("update", job, shot, known)


def encode_finish(job: int) -> bytes:
    return _header("finish", job)


def encode_cancel(job: int) -> bytes:
    return _header("cancel", job)


def encode_ping() -> bytes:
    return _header("ping", 1)


def check_update(running: Shot, revised: Shot) -> None:
    """Refuse an update that would put a live job on another clock, or change who is in it."""
    if (revised.frames, revised.fps) != (running.frames, running.fps):
        raise InputError(
            f"The update has frames {list(revised.frames)} at {revised.fps:g} fps. "
            f"A live take keeps its own: {list(running.frames)} at {running.fps:g} fps."
        )
    if revised.names != running.names:
        new, old = (", ".join(map(shown, s.names[1:])) or "none" for s in (revised, running))
        raise InputError(
            f"The update's other characters are: {new}. A live take keeps its own, in order: {old}."
        )


def decode_request(frames: Sequence[bytes]) -> Envelope:
    """Read the frames that follow the token."""
    header, kind, job = _open(frames, tuple(_REQUESTS))
    required, optional = _REQUESTS[kind]
    check.fields(header, "The request", ["version", "type", "job", *required], optional)
    if len(frames) != 1:
        raise InputError("A request has two frames: the token and a header.")
    job = check.integer(job, "The job number", 1, _MAX_JOB)
    live = check.flag(header.get("live", False), 'The request\'s "live"')
    line = Beat(header["text"], header["frames"]) if kind == "block" else None
    return Envelope(kind, job, header.get("shot"), live, line)


def encode_event(job: int, event: Event) -> list[bytes]:
    if isinstance(event, Status):
        return [_header("status", job, text=event.text)]
    if isinstance(event, Failure):
        return [_header("failure", job, message=event.message)]
    if isinstance(event, Blocking):
        return [_header("blocking", job, **event.to_dict())]
    if isinstance(event, Chunk):
        timing = {"start": float(event.start), "progress": float(event.progress)}
        whose = {"actor": event.actor} if event.actor else {}
        whose |= {"retake": event.retake} if event.retake else {}
        fields, arrays = encode_moving(event.motion, event.props)
        return [_header("chunk", job, **fields, **timing, **whose), *arrays]
    fields, arrays = encode_take(event)
    return [_header("take", job, **fields), *arrays]


def decode_event(frames: Sequence[bytes]) -> tuple[int, Event]:
    """Read a reply into its job number and event."""
    header, kind, job = _open(frames, ("status", "failure", "chunk", "take", "blocking"))
    if kind == "status":
        return job, Status(_sentence(header, "text"))
    if kind == "failure":
        return job, Failure(_sentence(header, "message"))
    if kind == "blocking":
        return job, Blocking.from_dict(header)
    if kind == "take":
        return job, decode_take(header, frames[1:])
    (motion, props), span = decode_moving(header, frames[1:]), 2 * limits.MAX_SECONDS
    start = check.number(header.get("start"), "The chunk's start", -span, span)
    progress = check.number(header.get("progress"), "The chunk's progress", 0, 1)
    actor = check.text(header.get("actor", ""), "The chunk's actor", limits.MAX_NAME)
    retake = _sentence(header, "retake") if "retake" in header else ""
    return job, Chunk(motion, start, progress, actor, props, retake)


def _with_shot(kind: str, job: int, shot: Shot, known: Sequence[Prop] = (), **body: Any) -> bytes:
    header = _header(kind, job, shot=shot_to_dict(shot, known), **body)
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
            f"A message came in protocol version {shown(version)}, not {VERSION}. "
            "Use the same release of Body Double for the add-on and the backend."
        )
    kind = check.choice(header.get("type"), "The message's type", kinds)
    return header, kind, check.integer(header.get("job"), "The job number", NO_JOB, _MAX_JOB)


def _sentence(header: dict[str, Any], field: str) -> str:
    value = header.get(field)
    if not isinstance(value, str):
        raise InputError(f'The message lacks the text field "{field}".')
    return value
