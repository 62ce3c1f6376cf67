"""Motion and takes on the wire: some fields of a header, and frames of little-endian doubles."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError, shown
from ..rigs.hands import DIGITS, SIDES
from ..rigs.motion import Motion
from . import _checks as check
from . import _limits as limits
from ._typed import misfit
from .report import Report
from .take import PropMotion, Take

_DOUBLE = np.dtype("<f8")

_Encoded = tuple[dict[str, Any], list[bytes]]


def encode_take(take: Take) -> _Encoded:
    fields, arrays = _encode_one(take)
    for name, other in take.others.items():
        entry, more = _encode_one(other)
        fields.setdefault("others", []).append({"name": name, **entry})
        arrays += more
    return fields, arrays


def decode_take(header: dict[str, Any], arrays: Sequence[bytes]) -> Take:
    entries = check.items(header.get("others", []), "The take's others", limits.MAX_CHARACTERS - 1)
    others: dict[str, Take] = {}
    # From the end, so that frames too many or too few are counted against the first motion.
    for entry in reversed(entries):
        if not isinstance(entry, dict):
            raise InputError("Each of a take's others must be a JSON object.")
        name = check.text(entry.get("name"), "A character's name", limits.MAX_NAME)
        if name in others:
            raise InputError(f"The take has two characters named {shown(name)}.")
        count = 3 + 2 * len(_prop_names(entry))
        arrays, others[name] = arrays[:-count], _decode_one(entry, arrays[-count:])
    return replace(_decode_one(header, arrays), others=dict(reversed(others.items())))


def encode_motion(motion: Motion) -> _Encoded:
    fields = {"fps": float(motion.fps), "poses": len(motion)}
    return fields, _raw(motion.skeleton.offsets, motion.root, motion.rotations)


def decode_motion(header: dict[str, Any], arrays: Sequence[bytes]) -> Motion:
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


def encode_moving(motion: Motion, props: Mapping[str, PropMotion]) -> _Encoded:
    fields, arrays = encode_motion(motion)
    for prop in props.values():
        arrays += _raw(prop.positions, prop.rotations)
    return {**fields, "props": [*props]}, arrays


def decode_moving(
    header: dict[str, Any], arrays: Sequence[bytes]
) -> tuple[Motion, dict[str, PropMotion]]:
    names = _prop_names(header)
    motion = decode_motion(header, arrays[: max(0, len(arrays) - 2 * len(names))])
    return motion, {
        check.text(name, "A prop's name", limits.MAX_NAME): PropMotion(
            _array(positions, "prop positions", (len(motion), 3)),
            _array(rotations, "prop rotations", (len(motion), 3, 3)),
        )
        for name, positions, rotations in zip(names, arrays[3::2], arrays[4::2], strict=True)
    }


def _encode_one(take: Take) -> _Encoded:
    fields, arrays = encode_moving(take.motion, take.props)
    if take.hands is not None:
        # In the header, which a client that knows nothing of fingers can read all the same.
        fields["hands"] = base64.b64encode(_raw(take.hands)[0]).decode()
    return {**fields, "report": take.report.to_dict()}, arrays


def _decode_one(header: dict[str, Any], arrays: Sequence[bytes]) -> Take:
    motion, props = decode_moving(header, arrays)
    try:
        report = Report.from_dict(header["report"])
    except (KeyError, TypeError) as error:
        raise InputError(f"The take's report is malformed: {shown(str(error))}.") from None
    if field := misfit(report):
        raise InputError(f'The take\'s report is malformed: "{field}" has a wrong type, or NaN.')
    return Take(motion, report, props, hands=_hands(header.get("hands"), len(motion)))


def _hands(text: Any, poses: int) -> FloatArray | None:
    if text is None:
        return None
    try:
        data = base64.b64decode(text, validate=True)
    except (TypeError, ValueError):
        raise InputError("The take's hands are not base64 text.") from None
    return _array(data, "hands", (poses, len(SIDES), len(DIGITS), 4))


def _prop_names(header: dict[str, Any]) -> tuple[Any, ...]:
    return check.items(header.get("props", []), "The take's props", limits.MAX_PROPS)


def _raw(*arrays: FloatArray) -> list[bytes]:
    return [np.asarray(array, dtype=_DOUBLE).tobytes() for array in arrays]


def _array(data: bytes, name: str, shape: tuple[int, ...]) -> FloatArray:
    expected = math.prod(shape) * _DOUBLE.itemsize
    if len(data) != expected:
        raise InputError(f"The motion's {name} have {len(data)} bytes, not {expected}.")
    array = np.frombuffer(data, dtype=_DOUBLE).astype(np.float64).reshape(shape)
    if not np.isfinite(array).all():
        raise InputError(f"The motion's {name} hold NaN or infinity.")
    return array
