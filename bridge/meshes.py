"""A mesh prop's vertices and faces, checked and carried as whole arrays."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError, shown
from . import _checks as check
from . import _limits as limits

# A table with more rows than this is written as base64 text.
_MOST_LISTED = 1000
_POINTS, _INDICES = "<f8", "<i4"


class Rows:
    """A table with three columns that acts as a tuple of tuples, but is quick to compare.

    ``np.asarray`` gives its array, which cannot be written to.
    """

    def __init__(self, array: NDArray[Any]) -> None:
        kind = _INDICES if array.dtype.kind in "iu" else _POINTS
        self._array = np.array(array, kind, order="C").reshape(-1, 3)
        self._array.flags.writeable = False

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self._array.tobytes()).hexdigest()[:32]

    @cached_property
    def bounds(self) -> FloatArray:
        """The least and the greatest of each column, or zeros if there are no rows."""
        rows = self._array if len(self) else np.zeros((1, 3))
        return np.array([rows.min(axis=0), rows.max(axis=0)])

    def to_json(self) -> Any:
        if len(self) <= _MOST_LISTED:
            return self._array.tolist()
        return base64.b64encode(self._array.tobytes()).decode()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self._array.astype(dtype or self._array.dtype, copy=bool(copy))

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return map(tuple, self._array.tolist())

    def __getitem__(self, index: Any) -> Any:
        rows = self._array[index].tolist()
        return tuple(map(tuple, rows) if isinstance(index, slice) else rows)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, tuple):
            return len(self) == len(other) and tuple(self) == other
        return isinstance(other, Rows) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<{len(self)} rows, {self.digest[:12]}>"


NO_ROWS = Rows(np.empty((0, 3)))


def checked_points(value: Any, entry: str, owner: str, reach: float, limit: int) -> Rows:
    """Args:
    entry: What messages call one of them, such as "vertex".
    """
    rows = _table(value, f"The {entry} list of {owner}", _POINTS, limit)
    if rows is not None and (np.abs(rows.bounds) <= reach).all():
        return rows
    named = ((f"{entry.capitalize()} {at} of {owner}", v) for at, v in enumerate(rows or value))
    return Rows(np.array([check.vector(point, what, -reach, reach) for what, point in named]))


def checked_faces(value: Any, owner: str, vertices: Rows) -> Rows:
    """The faces as triangles."""
    what, last = f"The face list of {owner}", len(vertices) - 1
    rows = _table(value, what, _INDICES, limits.MAX_TRIANGLES)
    if rows is not None and not (rows and (rows.bounds.min() < 0 or rows.bounds.max() > last)):
        return rows
    if not vertices:
        raise InputError(f"The {owner} has faces, but no vertices. Only a mesh takes faces.")
    by_length: dict[int, list[Any]] = {}
    for at, face in enumerate(rows or value):
        corners = check.items(face, f"Face {at} of {owner}", limits.MAX_CORNERS)
        if len(corners) < 3:
            raise InputError(f"Face {at} of {owner} is {shown(face)}. List 3 or more vertices.")
        if not all(type(each) is int and 0 <= each <= last for each in corners):
            named = f"A vertex of face {at} of {owner}"
            corners = tuple(check.integer(each, named, 0, last) for each in corners)
        by_length.setdefault(len(corners), []).append(corners)
    check_triangles(sum((length - 2) * len(faces) for length, faces in by_length.items()))
    points = np.asarray(vertices)
    return Rows(np.vstack([_triangles(points, np.array(each)) for each in by_length.values()]))


def check_triangles(count: int) -> None:
    if count > limits.MAX_TRIANGLES:
        raise InputError(
            f"The props have {count:,} triangles or more. The limit is {limits.MAX_TRIANGLES:,}. "
            "Leave out what the character never comes near, or use simpler meshes."
        )


def _table(value: Any, what: str, kind: str, limit: int) -> Rows | None:
    """``None`` for a list that must be read entry by entry."""
    if isinstance(value, str):
        try:
            packed = np.frombuffer(base64.b64decode(value, validate=True), kind)
            value = Rows(packed.reshape(-1, 3))
        except ValueError:
            raise InputError(f"{what} is {shown(value)}. Use a list, or base64 text.") from None
    if isinstance(value, Rows) and np.asarray(value).dtype == kind and len(value) <= limit:
        return value
    plain = {int} if kind == _INDICES else {int, float}
    if isinstance(value, np.ndarray) and value.shape[1:] == (3,) and len(value) <= limit:
        fits = value.dtype.kind in ("iu" if kind == _INDICES else "iuf")
    else:
        value = check.items(tuple(value) if isinstance(value, Rows) else value, what, limit)
        fits = all(type(row) in (list, tuple) and len(row) == 3 for row in value)
        fits = fits and set(map(type, chain.from_iterable(value))) <= plain
    if not len(value):
        return NO_ROWS
    try:
        array = np.asarray(value, float) if fits else None
    except OverflowError:
        return None
    return None if array is None or not np.abs(array).max() < 2**31 else Rows(array.astype(kind))


def _triangles(points: FloatArray, polygons: NDArray[Any]) -> NDArray[Any]:
    """Polygons of one length as triangles: a fan for each that is convex, else its ears."""
    corners = points[polygons] - points[polygons[:, :1]]
    sides = np.roll(corners, -1, axis=1) - corners
    normals = np.cross(corners, sides).sum(axis=1)
    turns = np.einsum("pcx,px->pc", np.cross(np.roll(sides, 1, axis=1), sides), normals)
    convex = (turns >= 0).all(axis=1)
    fan = [(0, at, at + 1) for at in range(1, polygons.shape[1] - 1)]
    hollow = zip(polygons[~convex], normals[~convex], strict=True)
    ears = [each[_ears(points[each], normal)] for each, normal in hollow]
    return np.vstack([polygons[convex][:, fan].reshape(-1, 3), *ears])


def _ears(corners: FloatArray, normal: FloatArray) -> NDArray[Any]:
    left, found, at, tried = list(range(len(corners))), [], 0, 0
    while len(left) > 2:
        ear = [left[(at + step) % len(left)] for step in range(3)]
        own = corners[ear]
        inward = np.cross(normal, own[[1, 2, 0]] - own)
        depths = np.einsum("pcx,cx->pc", corners[left][:, None] - own, inward)
        others = (corners[left][:, None] != own).any(axis=2).all(axis=1)
        empty = not (depths[others] >= 0).all(axis=1).any()
        # A polygon that crosses itself may have no ear.
        if (empty and inward[0] @ (own[2] - own[0]) >= 0) or tried > len(left):
            found.append(ear)
            left.remove(ear[1])
            tried = 0
        else:
            at, tried = at + 1, tried + 1
    return np.array(found)
