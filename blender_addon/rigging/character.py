"""Build the default character: the mannequin, on an armature of SMPL's joints and fingers."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Material, Mesh, Object
from mathutils import Vector

from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.skeleton import Skeleton
from ..blender.overrides import add_to
from ..blender.scene import select_only
from ..blender.units import metres_per_unit
from . import mannequin

_Tips = Mapping[str, Any]

_SHELL = ("Body Double Shell", (0.86, 0.58, 0.33, 1.0), 0.45)
_JOINTS = ("Body Double Joints", (0.055, 0.065, 0.085, 1.0), 0.35)


def add_character(context: Context) -> Object:
    """Add the character in its rest pose at the 3D cursor, and make it the only selection."""
    rig = add_armature(context, "Body Double", mannequin.SKELETON, mannequin.TIPS)
    add_to(context.collection, _mannequin(rig))
    return rig


def add_armature(
    context: Context, name: str, skeleton: Skeleton, tips: _Tips = smpl.TIPS
) -> Object:
    armature = bpy.data.armatures.new(name)
    armature.display_type = "WIRE"
    rig = bpy.data.objects.new(name, armature)
    rig.show_in_front = True
    rig.location, rig.scale = context.scene.cursor.location, [1 / metres_per_unit()] * 3
    add_to(context.collection, rig)
    place_bones(context, rig, skeleton, tips)
    return rig


def place_bones(context: Context, rig: Object, skeleton: Skeleton, tips: _Tips = smpl.TIPS) -> None:
    """Make or move a bone for each joint. The rig is left as the only selection."""
    select_only(context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for joint, name in enumerate(skeleton.names):
        reach = Vector(tips[name] if name in tips else _reach(skeleton, joint))
        bone = bones.get(name) or bones.new(name)
        bone.head = Vector(skeleton.rest_positions[joint])
        bone.tail = bone.head + reach
        bone.align_roll((0, 0, 1) if abs(reach.y) > abs(reach.z) else (0, -1, 0))
        if joint != smpl.PELVIS:
            bone.parent = bones[skeleton.names[skeleton.parents[joint]]]
            bone.use_connect = (bone.head - bone.parent.tail).length < 1e-5
    bpy.ops.object.mode_set(mode="OBJECT")


def skin(rig: Object, mesh: Mesh, names: Sequence[str], weights: FloatArray) -> Object:
    """An object for the mesh that follows the named bones. It is in no collection yet."""
    body = bpy.data.objects.new(mesh.name, mesh)
    body.parent = rig
    for name, column in zip(names, weights.T, strict=True):
        group = body.vertex_groups.new(name=name)
        members: dict[float, list[int]] = {}
        for vertex in np.flatnonzero(column > 0).tolist():
            members.setdefault(float(column[vertex]), []).append(vertex)
        for weight, vertices in members.items():
            group.add(vertices, weight, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = rig
    # A click on the body would otherwise pick the mesh, and moving that tears it off its bones.
    for lock in ("lock_location", "lock_rotation", "lock_scale"):
        setattr(body, lock, (True, True, True))
    return body


def shell_material() -> Material:
    return _material(*_SHELL)


def _reach(skeleton: Skeleton, joint: int) -> Sequence[float]:
    """From a bone's head to its tail."""
    ends = skeleton.offsets[skeleton.children(joint)].tolist()
    if not ends:
        return (0.025 * unit(skeleton.offsets[joint])).tolist()
    # The trunk goes on along its middle, and a wrist to its farthest knuckle.
    return (max if joint in smpl.WRISTS else min)(ends, key=lambda offset: abs(offset[0]))


def _mannequin(rig: Object) -> Object:
    parts = mannequin.parts()
    faces: list[list[int]] = []
    accents: list[bool] = []
    first = 0
    for part in parts:
        for polygons in (part.surface.quads, part.surface.triangles):
            faces += (polygons + first).tolist()
            accents += [part.accent] * len(polygons)
        first += len(part.surface.vertices)

    mesh = bpy.data.meshes.new("Mannequin")
    mesh.from_pydata(np.vstack([part.surface.vertices for part in parts]).tolist(), [], faces)
    mesh.materials.append(shell_material())
    mesh.materials.append(_material(*_JOINTS))
    mesh.polygons.foreach_set("material_index", accents)
    mesh.shade_smooth()
    return skin(rig, mesh, mannequin.SKELETON.names, np.vstack([part.weights for part in parts]))


def _material(name: str, colour: Any, roughness: float) -> Material:
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = colour, roughness
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = colour
    shader.inputs["Roughness"].default_value = roughness
    return material
