"""Build the default character: an armature with SMPL's joints, and the mannequin on it."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Armature, Context, Material, Object
from mathutils import Vector

from ..rigs import smpl
from . import mannequin

_SHELL = ("Body Double Shell", (0.86, 0.58, 0.33, 1.0), 0.45)
_JOINTS = ("Body Double Joints", (0.055, 0.065, 0.085, 1.0), 0.35)


def add_character(context: Context) -> Object:
    """Add the character in its rest pose at the 3D cursor, and make it the only selection."""
    armature = bpy.data.armatures.new("Body Double")
    armature.display_type = "WIRE"
    rig = bpy.data.objects.new("Body Double", armature)
    rig.show_in_front = True
    rig.location = context.scene.cursor.location
    context.collection.objects.link(rig)
    select_only(context, rig)
    bpy.ops.object.mode_set(mode="EDIT")
    _add_bones(armature)
    bpy.ops.object.mode_set(mode="OBJECT")
    context.collection.objects.link(_mannequin(rig))
    return rig


def select_only(context: Context, chosen: Object) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for other in context.selected_objects:
        other.select_set(False)
    chosen.select_set(True)
    context.view_layer.objects.active = chosen


def _add_bones(armature: Armature) -> None:
    skeleton = smpl.SKELETON
    for joint, name in enumerate(smpl.NAMES):
        if name in smpl.TIPS:
            reach = Vector(smpl.TIPS[name])
        else:
            children = skeleton.children(joint)
            reach = Vector(min(skeleton.offsets[children], key=lambda offset: abs(offset[0])))
        bone = armature.edit_bones.new(name)
        bone.head = Vector(skeleton.rest_positions[joint])
        bone.tail = bone.head + reach
        bone.align_roll((0, 0, 1) if abs(reach.y) > abs(reach.z) else (0, -1, 0))
        if joint != smpl.PELVIS:
            bone.parent = armature.edit_bones[smpl.NAMES[smpl.PARENTS[joint]]]
            bone.use_connect = (bone.head - bone.parent.tail).length < 1e-5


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
    mesh.materials.append(_material(*_SHELL))
    mesh.materials.append(_material(*_JOINTS))
    mesh.polygons.foreach_set("material_index", accents)
    mesh.shade_smooth()

    body = bpy.data.objects.new("Mannequin", mesh)
    body.parent = rig
    weights = np.vstack([part.weights for part in parts])
    for name, column in zip(smpl.NAMES, weights.T, strict=True):
        group = body.vertex_groups.new(name=name)
        for weight in np.unique(column[column > 0]):
            group.add(np.flatnonzero(column == weight).tolist(), weight, "REPLACE")
    body.modifiers.new("Armature", "ARMATURE").object = rig
    # A click on the body would otherwise pick the mesh, and moving that tears it off its bones.
    for lock in ("lock_location", "lock_rotation", "lock_scale"):
        setattr(body, lock, (True, True, True))
    return body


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
