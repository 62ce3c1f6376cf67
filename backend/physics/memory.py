"""An ``MjData``'s memory as arrays, so that compiled code can read a step's constraints.

The bindings make a new array for each field on each step, which takes a third as long as the step.
"""

import ctypes
from functools import cache
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from .kernels.stepping import Memory

_PLAIN = {
    "mjtNum": np.float64,
    "double": np.float64,
    "int": np.int32,
    "mjtSize": np.int64,
    "size_t": np.uintp,
    "uintptr_t": np.uintp,
    "uint64_t": np.uint64,
    "mjtBool": np.bool_,
}
_HEADER = "ncon nl arena efc_id efc_force efc_D efc_vel efc_aref efc_KBIP"
_CONTACT = "pos frame friction dim geom efc_address"


def memory_of(data: mujoco.MjData) -> Memory:
    """Views that are good for as long as ``data`` lives."""
    header_type, contact_type = _wanted("mjData", _HEADER), _wanted("mjContact", _CONTACT)
    header = _bytes_at(data._address, header_type.itemsize).view(header_type)
    arena = _bytes_at(int(header["arena"][0]), data.narena)
    views = [
        arena[: len(arena) - len(arena) % kind.itemsize].view(kind)
        for kind in (np.dtype(np.float64), np.dtype(np.int32), contact_type)
    ]
    return Memory._make([*(getattr(data, name) for name in Memory._fields[:-4]), header, *views])


def _bytes_at(address: int, count: int) -> NDArray[np.uint8]:
    return np.frombuffer(memoryview((ctypes.c_uint8 * count).from_address(address)), np.uint8)


@cache
def _wanted(struct: str, names: str) -> np.dtype[Any]:
    whole: Any = _layout(struct)
    formats, offsets = zip(*(whole.fields[name] for name in names.split()), strict=True)
    spec: Any = {"names": names.split(), "formats": formats, "offsets": offsets}
    return np.dtype(spec | {"itemsize": whole.itemsize}, align=True)


def _layout(struct: str) -> np.dtype[Any]:
    """A C structure, from MuJoCo's own description of its headers."""
    from mujoco.introspect import ast_nodes, structs

    def kind(declared: Any) -> np.dtype[Any]:
        if isinstance(declared, ast_nodes.PointerType):
            return np.dtype(np.intp)
        if isinstance(declared, ast_nodes.ArrayType):
            return np.dtype((kind(declared.inner_type), declared.extents))
        return np.dtype(_PLAIN.get(declared.name) or _layout(declared.name))

    return np.dtype([(f.name, kind(f.type)) for f in structs.STRUCTS[struct].fields], align=True)
