"""Rendering many takes side by side on the mannequin, each in a cell that follows it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from demo_render import render
from PIL import Image
from scipy.spatial import KDTree

from bodydouble.blender_addon.rigging import mannequin
from bodydouble.blender_addon.rigging.surfaces import Surface
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import FloatArray
from bodydouble.rigs.motion import Motion

# A cell's width and height in metres, and how far above its lower edge the floor is.
CELL, _FLOOR = np.array([1.9, 2.5]), 0.38
_VIEW = rot.about("X", np.radians(12)) @ rot.about("Z", np.radians(40))
_SHELL, _ACCENT, _DOT, _BACKGROUND = (0.8, 0.66, 0.48), (0.3, 0.2, 0.14), (0.45, 0.5, 0.56), 0.82
_DOT_SPACING, _DOTS, _DOT_SIZE = 0.4, 3, 0.05
# At this size the rest of the faces are smaller than a pixel, and only slow the render.
_FACES_KEPT = 0.09
# The fingers, too small to see here, rest on the body's joints.
_CARRIERS = [
    max(j for j in mannequin.SKELETON.path(joint) if j < len(smpl.NAMES))
    for joint in range(len(mannequin.SKELETON))
]


class Mannequins:
    """A scene with a grid of cells. Dots on each cell's floor show how its take travels."""

    def __init__(self, columns: int, rows: int, pixels_a_metre: int) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        rest, weights, faces, materials, start = [], [], [], [], 0
        for part in mannequin.parts():
            vertices, own = _decimated(part.surface)
            rest.append(vertices)
            weights.append(part.weights[KDTree(part.surface.vertices).query(vertices)[1]])
            faces += [[start + index for index in face] for face in own]
            materials, start = materials + [int(part.accent)] * len(own), start + len(vertices)
        self._rest, self._weights = np.vstack(rest), np.vstack(weights)
        faces += (start + np.arange(4 * _DOTS**2).reshape(-1, 4)).tolist()
        materials += [2] * _DOTS**2

        scene, self._cells = bpy.context.scene, []
        mesh = bpy.data.meshes.new("Cell")
        mesh.from_pydata(self._vertices(smpl.standing()).tolist(), [], faces)
        for colour in (_SHELL, _ACCENT, _DOT):
            mesh.materials.append(bpy.data.materials.new("Paint"))
            mesh.materials[-1].diffuse_color = (*colour, 1)
        mesh.polygons.foreach_set("material_index", materials)
        mesh.shade_smooth()
        for row, column in np.ndindex(rows, columns):
            cell = bpy.data.objects.new("Cell", mesh.copy())
            cell.location = ((column + 0.5) * CELL[0], 0, _FLOOR - (row + 1) * CELL[1])
            scene.collection.objects.link(cell)
            self._cells.append(cell)

        width, height = CELL * (columns, rows)
        bpy.ops.object.camera_add(
            location=(width / 2, -20, -height / 2), rotation=(np.pi / 2, 0, 0)
        )
        scene.camera = bpy.context.object
        scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", max(width, height)
        scene.world = bpy.data.worlds.new("Sky")
        scene.world.color = (_BACKGROUND,) * 3
        scene.render.engine, scene.render.dither_intensity = "BLENDER_WORKBENCH", 0
        scene.render.resolution_x = round(width * pixels_a_metre)
        scene.render.resolution_y = round(height * pixels_a_metre)
        scene.render.image_settings.file_format = "BMP"
        scene.view_settings.view_transform, scene.display.render_aa = "Standard", "FXAA"

    def picture(self, poses: Sequence[Motion]) -> Image.Image:
        """One pose in each cell, row by row. Cells that are left over are empty."""
        for index, cell in enumerate(self._cells):
            cell.hide_render = index >= len(poses)
            if not cell.hide_render:
                cell.data.vertices.foreach_set(
                    "co", self._vertices(poses[index]).astype("f").ravel()
                )
                cell.data.update()
        with tempfile.TemporaryDirectory() as folder:
            render(Path(folder, "cells.bmp"), write_still=True)
            return Image.open(Path(folder, "cells.bmp")).convert("RGB")

    def _vertices(self, pose: Motion) -> FloatArray:
        turns, below = pose.world_rotations[0], pose.root[0] * [1, 1, 0]
        shifts = pose.positions[0] - below - rot.rotate(turns, smpl.SKELETON.rest_positions)
        turns, shifts = turns[_CARRIERS], shifts[_CARRIERS]
        blended = (self._weights @ turns.reshape(-1, 9)).reshape(-1, 3, 3)
        body = np.einsum("vij,vj->vi", blended, self._rest) + self._weights @ shifts
        grid = np.indices((_DOTS, _DOTS)).reshape(2, -1).T - _DOTS / 2
        centres = grid * _DOT_SPACING + -below[:2] % _DOT_SPACING
        corners = centres[:, None] + _DOT_SIZE * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return np.vstack([body, np.pad(corners.reshape(-1, 2), ((0, 0), (0, 1)))]) @ _VIEW.T


def _decimated(surface: Surface) -> tuple[FloatArray, list[list[int]]]:
    mesh = bpy.data.meshes.new("Part")
    faces = [*surface.quads.tolist(), *surface.triangles.tolist()]
    mesh.from_pydata(surface.vertices.tolist(), [], faces)
    part = bpy.data.objects.new("Part", mesh)
    bpy.context.scene.collection.objects.link(part)
    part.modifiers.new("Fewer", "DECIMATE").ratio = _FACES_KEPT
    fewer = part.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    found = np.array([each.co for each in fewer.vertices]), [[*f.vertices] for f in fewer.polygons]
    bpy.data.objects.remove(part)
    return found
