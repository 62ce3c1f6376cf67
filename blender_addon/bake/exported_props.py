"""Make the props that clips move part of the exported character: a bone and a skin for each.

A game takes a clip as one skeleton's animation, and FBX gives each object's Action its own clip.
"""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np
from bpy.types import Action, Object, Scene
from mathutils import Matrix

from ...rigs.arrays import FloatArray
from ..blender.curves import assign, replace_keys
from ..blender.scene import ancestors, evaluating, in_scene, select_only, visiting_frames
from ..rigging.character import skin
from ..rigging.mechanism import rotation_of
from ..takes.playing import restorer
from .travel import key_transform

# Neither format animates visibility, so a prop has this scale in the clips that do not move it.
_HIDDEN = 1e-3
_SOLID = {"MESH", "CURVE", "SURFACE", "FONT"}


def prop_paths(
    scene: Scene, double: Object, hips: str, take: Action, frames: range
) -> dict[Object, FloatArray]:
    """The matrices of the props that the take moves, as seen from the hips, which is the same
    wherever the clip is moved to. The double must be playing the take."""
    parts = [p for p in take.bodydouble.props if p.action and in_scene(p.object, scene)]
    if not (props := [part.object for part in parts]):
        return {}
    with evaluating(scene, props), visiting_frames(scene):
        restore = restorer(props)
        try:
            for part in parts:
                assign(part.object, part.action, part.slot)
            seen = _sampled(scene, double, hips, props, frames)
        finally:
            restore()
    return {
        prop: np.linalg.inv(seen[:, 0]) @ seen[:, index]
        for index, prop in enumerate(props, 1)
        if np.ptp(seen[:, index], axis=0).max() > 1e-5
    }


def add_prop_bones(
    scene: Scene, double: Object, parent: str, props: Sequence[Object]
) -> tuple[dict[Object, str], dict[str, Object]]:
    """Each rests where its prop is now. It changes the armature and the selection.

    Gives the props' bones, and the new meshes by the names of the objects that they stand for.
    """
    names, skins = dict[Object, str](), dict[str, Object]()
    if not props:
        return names, skins
    with evaluating(scene, props):
        select_only(bpy.context, double)
        bpy.ops.object.mode_set(mode="EDIT")
        bones, inward = double.data.edit_bones, double.matrix_world.inverted()
        length = float(np.median([bone.length for bone in bones]))
        for prop in props:
            bone = bones.new(f"prop_{prop.name}")
            place, turn, _ = (inward @ prop.matrix_world).decompose()
            bone.tail = bone.head + Matrix.Identity(3)[1] * length
            bone.matrix, bone.parent = Matrix.LocRotScale(place[:], turn, None), bones.get(parent)
            names[prop] = bone.name
        bpy.ops.object.mode_set(mode="OBJECT")
        graph = bpy.context.evaluated_depsgraph_get()
        for item in [each for each in scene.objects if each.type in _SOLID and each.visible_get()]:
            if owner := next((each for each in (item, *ancestors(item)) if each in names), None):
                mesh = bpy.data.meshes.new_from_object(item.evaluated_get(graph))
                mesh.transform(matrix := inward @ item.matrix_world)
                if matrix.is_negative:
                    mesh.flip_normals()
                skins[item.name] = skin(
                    double, mesh, [names[owner]], np.ones((len(mesh.vertices), 1))
                )
                double.users_collection[0].objects.link(skins[item.name])
    return names, skins


def key_prop_bones(
    scene: Scene,
    double: Object,
    hips: str,
    bones: Mapping[Object, str],
    paths: Mapping[Object, FloatArray],
    frames: range,
) -> None:
    """In the Action that the double plays, from that clip's `prop_paths`."""
    for prop, name in bones.items():
        bone, bases = double.pose.bones[name], np.tile(np.eye(4), (len(frames), 1, 1))
        if prop in paths:
            spaces, goals = [], []
            for frame, seen in zip(frames, paths[prop], strict=True):
                scene.frame_set(frame)
                above = (
                    bone.parent.matrix @ bone.parent.bone.matrix_local.inverted()
                    if bone.parent
                    else Matrix()
                )
                spaces.append(np.array(above @ bone.bone.matrix_local))
                goals.append(np.array(double.pose.bones[hips].matrix) @ seen)
            bases = np.linalg.inv(spaces) @ goals
            # A mirrored prop's bone has all its axes the other way, as `decompose` leaves them.
            bases[:, :3, :3] *= np.sign(np.linalg.det(bases))[:, None, None]
        key_transform(double, bone, frames, bases[:, :3, 3], rotation_of(bases))
        for axis in range(3):
            key = np.array([[frames[0], 1 if prop in paths else _HIDDEN]])
            replace_keys(double, bone.path_from_id("scale"), axis, name, key)


def _sampled(
    scene: Scene, double: Object, hips: str, props: Sequence[Object], frames: range
) -> FloatArray:
    """World matrices on each frame: the hips', and then each prop's."""
    found = []
    for frame in frames:
        scene.frame_set(frame)
        own = double.matrix_world @ double.pose.bones[hips].matrix
        found.append(np.array([own, *(prop.matrix_world for prop in props)]))
    return np.array(found)
