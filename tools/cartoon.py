"""A character with a huge head, a pot belly, mittens and long heels, for trying the fitted body."""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from bodydouble.blender_addon.rigging.character import add_armature, skin
from bodydouble.blender_addon.rigging.surfaces import Surface, ball, loft
from bodydouble.rigs import smpl

_TRUNK = (
    (0.60, -0.14, 0.14, -0.12, 0.12),
    (0.68, -0.27, 0.27, -0.26, 0.20),
    (0.86, -0.30, 0.30, -0.34, 0.21),
    (1.04, -0.21, 0.21, -0.20, 0.16),
    (1.19, -0.16, 0.16, -0.10, 0.11),
    (1.22, -0.08, 0.08, -0.06, 0.07),
)
_HEAD = (
    (1.27, -0.16, 0.16, -0.20, 0.12),
    (1.36, -0.32, 0.32, -0.33, 0.27),
    (1.66, -0.36, 0.36, -0.32, 0.33),
    (1.90, -0.24, 0.24, -0.22, 0.24),
)


def add_cartoon() -> Object:
    """It is 1.9 m tall, and a third of that is head."""
    offsets = smpl.SKELETON.offsets.copy()
    offsets[smpl.KNEES + smpl.ANKLES, 2] = -0.28
    offsets[smpl.PELVIS, 2] = 0.705
    skeleton = replace(smpl.SKELETON, offsets=offsets)
    at = skeleton.rest_positions
    y, z = at[smpl.SHOULDERS[0], 1:]

    def arm(start: float, stop: float, radius: float) -> Surface:
        rows = [(x, y - radius, y + radius, z - radius, z + radius) for x in (start, stop)]
        return loft("X", np.linspace(*rows, 4))

    def leg(start: float, stop: float, radius: float) -> Surface:
        rows = [(h, 0.09 - radius, 0.09 + radius, -radius, radius) for h in (start, stop)]
        return loft("Z", np.linspace(*rows, 4))

    def shoe(start: float, stop: float) -> Surface:
        return loft("Y", np.linspace(*[(a, 0.02, 0.16, 0, 0.09) for a in (start, stop)], 4), 5)

    left = {
        "left_shoulder": arm(0.17, 0.48, 0.055),
        "left_elbow": arm(0.45, 0.72, 0.06),
        "left_wrist": ball((0.81, y, z), (0.11, 0.085, 0.06)),
        "left_hip": leg(0.34, 0.66, 0.08),
        "left_knee": leg(0.07, 0.37, 0.065),
        "left_ankle": shoe(-0.15, 0.12),
        "left_foot": shoe(-0.25, -0.14),
    }
    rigid = [(loft("Z", _HEAD, 2.8), "head"), (ball((0, -0.35, 1.5), (0.06, 0.08, 0.06)), "head")]
    for name, surface in left.items():
        mirrored = surface.transformed(np.diag([-1.0, 1, 1]))
        rigid += [(surface, name), (mirrored, name.replace("left", "right"))]
    trunk, spine = loft("Z", _TRUNK, 2.3), [smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
    bending = np.zeros((len(trunk.vertices), len(at)))
    for joint, share in zip(spine, np.eye(4), strict=True):
        bending[:, joint] = np.interp(trunk.vertices[:, 2], at[spine, 2] + 0.05, share)

    surfaces, faces, first = [trunk, *(surface for surface, _ in rigid)], [], 0
    for surface in surfaces:
        faces += (surface.quads + first).tolist() + (surface.triangles + first).tolist()
        first += len(surface.vertices)
    mesh = bpy.data.meshes.new("Cartoon")
    mesh.from_pydata(np.vstack([surface.vertices for surface in surfaces]).tolist(), [], faces)
    weights = [np.tile(np.equal(smpl.NAMES, name), (len(s.vertices), 1)) for s, name in rigid]
    rig = add_armature(bpy.context, "Cartoon", skeleton)
    bpy.context.collection.objects.link(skin(rig, mesh, smpl.NAMES, np.vstack([bending, *weights])))
    bpy.context.scene.bodydouble.character = rig
    return rig
