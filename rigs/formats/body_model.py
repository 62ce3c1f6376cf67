"""The user's own SMPL, SMPL-H or SMPL-X model file: its mesh, its joints and its shapes."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray, IntArray
from ..errors import InputError
from .pickled_arrays import load_arrays

SHAPES = 10
_ARRAYS = ("v_template", "f", "shapedirs", "J_regressor", "weights", "kintree_table")
_FINGERS = tuple(
    f"{side}_{finger}{number}"
    for side in ("left", "right")
    for finger in ("index", "middle", "pinky", "ring", "thumb")
    for number in (1, 2, 3)
)
_BODY = smpl.NAMES[:22]
_KINDS = {
    24: ("SMPL", smpl.NAMES),
    52: ("SMPL-H", (*_BODY, *_FINGERS)),
    55: ("SMPL-X", (*_BODY, "jaw", "left_eye_smplhf", "right_eye_smplhf", *_FINGERS)),
}
# Of a whole human body, in kg/m3.
_DENSITY = 985.0


@dataclass(frozen=True, eq=False)
class BodyModel:
    """A body in metres with Z up, facing -Y, whose soles stay on z = 0 in every shape.

    Attributes:
        vertices: The mean body's, then what one unit of each shape adds: (1 + shapes, vertices, 3).
        joints: The same for the joints.
        weights: How much each vertex follows each joint.
    """

    kind: str
    names: tuple[str, ...]
    parents: tuple[int, ...]
    vertices: FloatArray
    joints: FloatArray
    triangles: IntArray
    weights: FloatArray


def read_body_model(path: Path) -> BodyModel:
    """Read a pkl or an npz file. Its pose correctives and expressions are not used."""
    try:
        if path.suffix.lower() == ".pkl":
            found = load_arrays(path, _ARRAYS)
        else:
            with np.load(path, allow_pickle=False) as file:
                found = {name: file[name] for name in _ARRAYS if name in file}
        if missing := [name for name in _ARRAYS if name not in found]:
            raise ValueError(f"it lacks {', '.join(missing)}")
        arrays = {name: found[name].astype(float, order="C") for name in _ARRAYS}
    except (OSError, ValueError, TypeError, EOFError, BadZipFile, ZlibError) as error:
        raise InputError(
            f"Cannot read {path} as a body model: {str(error).rstrip('.')}. "
            f"Use the model's own .pkl, or an .npz with the plain arrays {', '.join(_ARRAYS)}."
        ) from error
    _check(path, arrays)
    template, faces, shapes, regressor, weights, tree = arrays.values()
    vertices = np.concatenate([template[None], np.moveaxis(shapes[..., :SHAPES], -1, 0)])
    vertices = vertices @ rot.Y_UP_TO_Z_UP.T
    joints = regressor @ vertices
    origin = np.hstack([joints[:, 0, :2], vertices[:, vertices[0, :, 2].argmin(), 2:]])[:, None]
    kind, names = _KINDS[len(regressor)]
    parents = (-1, *tree[0, 1:].astype(int).tolist())
    triangles = faces.astype(np.int64)
    return BodyModel(kind, names, parents, vertices - origin, joints - origin, triangles, weights)


def mass_of(vertices: FloatArray, triangles: IntArray) -> float:
    """The mass in kg of a body that fills this mesh."""
    corners = (vertices - vertices.mean(axis=0))[triangles]
    return _DENSITY * abs(float(np.linalg.det(corners).sum())) / 6


def _check(path: Path, arrays: dict[str, FloatArray]) -> None:
    def refuse(problem: str) -> InputError:
        return InputError(f"{path.name} is no SMPL, SMPL-H or SMPL-X model: {problem}.")

    regressor = arrays["J_regressor"]
    if regressor.ndim != 2 or len(regressor) not in _KINDS:
        raise refuse(f"J_regressor has the shape {regressor.shape}, not (24, 52 or 55, vertices)")
    joints, count = regressor.shape
    wanted = {
        "v_template": (count, 3),
        "f": (None, 3),
        "shapedirs": (count, 3, None),
        "J_regressor": (joints, count),
        "weights": (count, joints),
        "kintree_table": (2, joints),
    }
    for name, shape in wanted.items():
        array = arrays[name]
        sizes = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or not array.size or any(a not in (None, b) for a, b in sizes):
            expected = ", ".join(str(size or "any") for size in shape)
            raise refuse(f"{name} has the shape {array.shape}, not ({expected})")
        if not np.isfinite(array).all():
            raise refuse(f"{name} holds NaN or infinity")
    if not 0 <= arrays["f"].min() <= arrays["f"].max() < count:
        raise refuse(f"f names a vertex outside 0 to {count - 1}")
    parents = arrays["kintree_table"][0, 1:]
    in_order = ((parents >= 0) & (parents < np.arange(1, joints))).all()
    if not in_order or (parents[:21] != smpl.PARENTS[1:22]).any():
        raise refuse("kintree_table is not SMPL's hierarchy")
