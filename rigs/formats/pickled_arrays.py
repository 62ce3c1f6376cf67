"""Arrays from a pickle, such as SMPL's own model file, without running any of it.

No name in the file is imported. Each becomes a stand-in that only keeps what it is given, and the
arrays are then built here from those numbers and bytes.
"""

import pickle  # noqa: TID251
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import shown

_KNOWN = re.compile(
    r"numpy(\._?core\.(multiarray|numeric))?\.(ndarray|dtype|scalar|_reconstruct|_frombuffer)"
    r"|scipy\.sparse(\.\w+)*\.(csc|csr|coo)_(matrix|array)"
    r"|chumpy(\.\w+)*\.(Ch|Select)"
    r"|(__builtin__|builtins)\.(object|set|bytes)|copy_?reg\._reconstructor|_codecs\.encode"
)
_NUMBERS = re.compile(r"[biuf]\d{1,2}")
# A sparse matrix can claim any size. SMPL-X's largest has 576,125 entries.
_MOST_ENTRIES = 20_000_000


class _Saved:
    """Stands in for a class or a function of the name ``kind``, and for what calling it gives."""

    kind: str
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "_Saved":
        saved = super().__new__(cls)
        saved.arguments = arguments
        return saved

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Saved]:
        if not _KNOWN.fullmatch(f"{module}.{name}"):
            raise pickle.UnpicklingError(
                f"it asks for {shown(f'{module}.{name}')}, which is no array and could run code"
            )
        # A class of its own each time, since a pickle can set attributes on whatever it is given.
        return type("Saved", (_Saved,), {"kind": name})


def load_arrays(path: Path, names: Iterable[str]) -> dict[str, NDArray[Any]]:
    """Those of these entries that a pickled dictionary has. They may be numpy, scipy or chumpy's.

    Raises `ValueError` for a file that is anything else.
    """
    with path.open("rb") as file:
        try:
            # Python 2 saved bytes as text, and Latin-1 gives each back.
            saved = _Unpickler(file, encoding="latin1").load()
            if not isinstance(saved, dict):
                raise pickle.UnpicklingError("it holds no named arrays")
            return {name: _array(saved[name]) for name in names if name in saved}
        except pickle.UnpicklingError as error:
            raise ValueError(str(error)) from None
        # A damaged pickle shows as nearly any error.
        except Exception as error:
            raise ValueError("it is damaged, or holds other things than numbers") from error


def _array(saved: Any) -> NDArray[Any]:
    # Protocols 0 and 1 make an object by a helper, whose first argument is the class.
    kind = saved.arguments[0].kind if saved.kind == "_reconstructor" else saved.kind
    match kind:
        case "_reconstruct":
            _, shape, dtype, is_fortran, data = saved.state
            return _dense(data, dtype, shape, "F" if is_fortran else "C")
        case "_frombuffer":
            return _dense(*saved.arguments)
        case "Ch":
            return _array(saved.state["x"])
        case "Select":
            chosen = _array(saved.state["a"]).ravel()[_array(saved.state["idxs"])]
            return chosen.reshape(saved.state.get("preferred_shape", -1))
    return _sparse(kind.partition("_")[0], saved.state)


def _dense(data: Any, dtype: Any, shape: tuple[int, ...], order: Any) -> NDArray[Any]:
    if isinstance(data, _Saved):
        # Python 3 writes bytes for Python 2 as a call on their text, or on nothing if it is empty.
        data = data.arguments[0] if data.arguments else b""
    if not _NUMBERS.fullmatch(code := dtype.arguments[0]):
        raise TypeError(code)
    data = data.encode("latin1") if isinstance(data, str) else data
    byte_order = ">" if dtype.state[1] == ">" else "<"
    return np.frombuffer(data, byte_order + code).reshape(shape, order=order)


def _sparse(layout: str, state: dict[str, Any]) -> NDArray[Any]:
    rows, columns = map(int, state["_shape"])
    if rows * columns > _MOST_ENTRIES:
        raise pickle.UnpicklingError(f"it has a sparse matrix of {rows} by {columns}")
    if layout == "coo":
        places = tuple(map(_array, state.get("coords") or (state["row"], state["col"])))
    else:
        inner = _array(state["indices"])
        outer = np.searchsorted(_array(state["indptr"]), np.arange(len(inner)), "right") - 1
        places = {"csr": (outer, inner), "csc": (inner, outer)}[layout]
    dense = np.zeros((rows, columns))
    np.add.at(dense, places, _array(state["data"]))
    return dense
