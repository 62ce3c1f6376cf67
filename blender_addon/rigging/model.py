"""A character built from the user's body model: its mesh, its shape keys and bones that follow."""

import json
from collections.abc import Sequence
from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Context, Object, ShapeKey

from ...rigs.arrays import FloatArray
from ...rigs.formats.body_model import SHAPES, BodyModel, mass_of
from ...rigs.skeleton import Skeleton
from ..blender.overrides import add_to
from ..blender.scene import keeping_selection
from ..blender.units import in_metres
from .character import add_armature, place_bones, shell_material, skin
from .skin import shaped_vertices

MOST_SHAPE = 5.0
# A custom property of the mesh, so that the model's file is needed only once.
_JOINTS = "bodydouble_joints"


def add_model(context: Context, model: BodyModel) -> Object:
    """Add the mean body in its rest pose at the 3D cursor, and make it the only selection."""
    rig = add_armature(context, model.kind, _skeleton(model.names, model.parents, model.joints[0]))
    mesh = bpy.data.meshes.new(f"{model.kind} Body")
    mesh.from_pydata(model.vertices[0].tolist(), [], model.triangles.tolist())
    mesh.materials.append(shell_material())
    mesh.shade_smooth()
    mesh[_JOINTS] = json.dumps([model.names, model.parents, model.joints.tolist()])
    body = skin(rig, mesh, model.names, model.weights)
    body.shape_key_add(name="Basis")
    for index, shape in enumerate(model.vertices[1:]):
        key = body.shape_key_add(name=_key_name(index), from_mix=False)
        key.data.foreach_set("co", (model.vertices[0] + shape).ravel())
        key.slider_min, key.slider_max, key.value = -MOST_SHAPE, MOST_SHAPE, 0
    add_to(context.collection, body)
    return rig


def shape_keys(rig: Object) -> dict[int, ShapeKey]:
    """The model's shapes by their number from 0. Other characters have none."""
    body = _body(rig)
    blocks = body.data.shape_keys.key_blocks if body and body.data.shape_keys else {}
    return {i: blocks[_key_name(i)] for i in range(SHAPES) if _key_name(i) in blocks}


def read_shape(rig: Object) -> list[float]:
    keys = shape_keys(rig)
    return [keys[index].value if index in keys else 0.0 for index in range(SHAPES)]


def set_shape(rig: Object, values: Sequence[float]) -> None:
    for index, key in shape_keys(rig).items():
        key.value = values[index]


def fit_bones(context: Context, rig: Object) -> None:
    """Move the rest pose's joints to where the shape has them."""
    if (body := _body(rig)) is None or rig.data.library:
        return
    names, parents, rows = json.loads(body.data.get(_JOINTS))
    joints = np.tensordot([1, *read_shape(rig)][: len(rows)], np.array(rows), 1)
    with keeping_selection(context), ExitStack() as undo:
        # Bones move only in Edit Mode, which a hidden object cannot enter.
        stand_in = bpy.data.objects.new(rig.name, rig.data)
        undo.callback(bpy.data.objects.remove, stand_in)
        context.scene.collection.objects.link(stand_in)
        place_bones(context, stand_in, _skeleton(names, parents, joints))


def body_mass(rig: Object) -> float | None:
    """In kg, for a character that was built from a body model: that of its mesh's volume."""
    if (body := _body(rig)) is None:
        return None
    mesh = body.data
    corners = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    scaled = shaped_vertices(body) @ in_metres(body.matrix_world)[:3, :3].T
    return mass_of(scaled, corners.reshape(-1, 3).astype(np.int64))


def _body(rig: Object) -> Object | None:
    return next((c for c in rig.children if c.type == "MESH" and c.data.get(_JOINTS)), None)


def _key_name(index: int) -> str:
    return f"Shape {index + 1}"


def _skeleton(names: Sequence[str], parents: Sequence[int], joints: FloatArray) -> Skeleton:
    offsets = np.vstack([joints[0], joints[1:] - joints[list(parents[1:])]])
    return Skeleton(tuple(names), tuple(parents), offsets)
