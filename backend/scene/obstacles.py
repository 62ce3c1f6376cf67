"""Obstacles as outlines on the floor, and the frames on which a take passes through a prop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from ...bridge.report import Span
from ...bridge.shot import Prop, Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.motion import Motion
from .ground import Ground, ground_of
from .meshes import hull_points
from .props import Box, Scene, prop_axes
from .riding import uncarried_points

_SIDES = 12
_ROUND = np.arange(_SIDES) * 2 * np.pi / _SIDES
# A joint must be this deep in an obstacle, in metres, to count as passing through it.
_GRAZE = 0.02
_TRUNK = [smpl.PELVIS, smpl.SPINE3]


@dataclass(frozen=True, eq=False)
class Outlines:
    """Convex shapes on the floor. Each holds the points with ``normals @ point <= reaches``.

    Attributes:
        normals: Shape (obstacles, sides, 2), in turn round each shape.
        reaches: Shape (obstacles, sides).
        heights: The bottom and the top of each, shape (obstacles, 2).
    """

    normals: FloatArray
    reaches: FloatArray
    heights: FloatArray

    def grown(self, margin: float) -> "Outlines":
        return Outlines(self.normals, self.reaches + margin, self.heights)

    def only(self, chosen: BoolArray) -> "Outlines":
        return Outlines(self.normals[chosen], self.reaches[chosen], self.heights[chosen])

    def room(self, points: FloatArray) -> FloatArray:
        """How far points of shape (..., 2) are inside each side, shape (..., obstacles, sides)."""
        return self.reaches - np.tensordot(points, self.normals, axes=(-1, -1))

    def depths(self, points: FloatArray) -> FloatArray:
        """How deep points are in each obstacle; negative outside."""
        return np.asarray(self.room(points).min(axis=-1))

    def corners(self) -> FloatArray:
        pairs = np.stack([self.normals, np.roll(self.normals, 1, axis=1)], axis=2)
        reaches = np.stack([self.reaches, np.roll(self.reaches, 1, axis=1)], axis=2)
        return np.linalg.solve(pairs, reaches[..., None]).reshape(-1, 2)


def outline(prop: Prop, box: Box) -> Outlines:
    """One prop, where its box is, seen from above."""
    if prop.vertices:
        points = np.array(prop.vertices)
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
    elif prop.shape == "box":
        points = box.half * (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1)
    else:
        levels = np.linspace(-1, 1, 9)[:, None, None]
        radii = np.sqrt(1 - levels**2) if prop.shape == "sphere" else 1
        ring = rot.forward(np.linspace(0, 2 * np.pi, 24))
        points = box.half * (radii * ring + levels * [0, 0, 1]).reshape(-1, 3)
    points = box.centre + points @ box.axes.T
    # The sides are turned to fit most tightly, so that a long wall stays thin at any angle.
    turns = rot.heading(box.axes) + np.linspace(0, _ROUND[1], 1 if len(points) == 8 else 15, False)
    normals = rot.forward(turns[:, None] + _ROUND)[..., :2]
    reaches = np.array([(points[:, :2] @ each.T).max(axis=0) for each in normals])
    best, heights = [reaches.sum(axis=1).argmin()], [points[:, 2].min(), points[:, 2].max()]
    return Outlines(normals[best], reaches[best], np.array([heights]))


def outlines_of(scene: Scene, props: Sequence[Prop]) -> Outlines:
    """Some of a scene's props, where they are now."""
    shapes = [outline(prop, scene.box(prop.name)) for prop in props]
    parts = zip(*((each.normals, each.reaches, each.heights) for each in shapes), strict=True)
    return Outlines(*map(np.concatenate, parts))


def obstacle_spans(shot: Shot, motion: Motion) -> list[Span]:
    """The frames on which a take, at the shot's rate, passes through a prop that it should avoid.

    With physics off, so does a trunk that passes through any fixed prop.
    A prop that a task uses is meant to be touched, and under physics a loose one gives way.
    """
    used = {beat.task.prop for beat in shot.beats if beat.task}
    scene, spans, simulated = Scene(motion, shot.props), [], shot.physics != "off"
    for prop in shot.props:
        heeded = prop.avoid or not (prop.mass or simulated)
        if not heeded or prop.name in used or (prop.mass and simulated):
            continue
        joints = motion.positions if prop.avoid else motion.positions[:, _TRUNK]
        if prop.animation:
            seconds = shot.seconds(shot.frames[0]) + np.arange(len(motion)) / motion.fps
            joints = uncarried_points(prop, joints, seconds[:, None])
        if prop.faces and not prop.mass:
            through = _through_mesh(ground_of(shot.props), prop, joints)
        else:
            through = _through_hull(scene, prop, joints)
        text = (
            f'The character passes through {"the obstacle " * prop.avoid}"{prop.name}". '
            "Leave more room or time to go round it, or move what leads into it."
        )
        first = shot.frames[0]
        spans += [Span((first + a, first + b - 1), "obstacle", text) for a, b in runs(through)]
    return sorted(spans, key=lambda span: span.frames)


def _through_hull(scene: Scene, prop: Prop, joints: FloatArray) -> BoolArray:
    if prop.shape == "box":
        box = scene.placed_box(prop.name)
        depths = (box.half - np.abs(box.local(joints))).min(axis=-1)
    else:
        planes = ConvexHull(hull_points(prop)).equations
        own = (joints - prop.position) @ prop_axes(prop)
        near = (np.abs(own) < np.abs(hull_points(prop)).max(axis=0)).all(axis=-1)
        depths = np.zeros(near.shape)
        depths[near] = -(own[near] @ planes[:, :3].T + planes[:, 3]).max(axis=-1)
    return np.asarray(depths.max(axis=1) > min(_GRAZE, min(prop.size) / 4))


def _through_mesh(ground: Ground, prop: Prop, joints: FloatArray) -> BoolArray:
    """A joint is inside it, or crosses a sheet of it on its way to the next frame."""
    steps = np.diff(joints, axis=0, append=joints[-1:]) + 1e-9
    hits = ground.cast(joints, steps)
    deep = hits.inside & (hits.distance * np.linalg.norm(steps, axis=-1) > _GRAZE)
    crossing = ~hits.solid & (hits.distance <= 1)
    return np.asarray(((deep | crossing) & (hits.prop == ground.props.index(prop))).any(axis=1))
