"""Obstacles as outlines on the floor, and the shortest way between them."""

import heapq
from dataclasses import dataclass

import numpy as np

from ...bridge.report import Span
from ...bridge.shot import Prop, Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.motion import Motion
from .props import Box, Scene

_SIDES = 12
_ROUND = np.arange(_SIDES) * 2 * np.pi / _SIDES
# A route is sought among this many obstacles, those nearest to the straight way.
_MOST_CONSIDERED = 40
# A joint must be this deep in an obstacle, in metres, to count as passing through it.
_GRAZE = 0.02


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

    def blocks(self, start: FloatArray, ends: FloatArray) -> BoolArray:
        """Whether the way to each end goes deeper into an obstacle than both of its ends are."""
        first, last = self.room(start), self.room(ends)
        allowed = np.maximum(np.maximum(first.min(axis=-1), last.min(axis=-1)), 0)[..., None] + 1e-4
        change = np.where(np.abs(last - first) < 1e-12, 1e-12, last - first)
        crossing = (allowed - first) / change
        enters = np.where(change > 0, crossing, 0).max(axis=-1, initial=0)
        leaves = np.where(change < 0, crossing, 1).min(axis=-1, initial=1)
        return np.asarray((enters < leaves).any(axis=-1))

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


def route(outlines: Outlines, start: FloatArray, end: FloatArray) -> FloatArray | None:
    """The corners of the shortest way, with both its ends, or None if there is no way."""
    nearness = outlines.depths(np.linspace(start, end, 32)).max(axis=0)
    outlines = outlines.only(nearness >= np.sort(nearness)[-_MOST_CONSIDERED:][0])
    corners = outlines.corners()
    places = np.vstack([start, corners[outlines.depths(corners).max(axis=1) < 1e-6], end])
    left, best = np.linalg.norm(places - end, axis=1), np.full(len(places), np.inf)
    queue: list[tuple[float, float, list[int]]] = [(0.0, 0.0, [0])]
    while queue:
        _, covered, way = heapq.heappop(queue)
        if way[-1] == len(places) - 1:
            return places[way]
        if covered > best[way[-1]]:
            continue
        lengths = covered + np.linalg.norm(places - places[way[-1]], axis=1)
        nearer = np.flatnonzero(lengths < best)
        for index in nearer[~outlines.blocks(places[way[-1]], places[nearer])].tolist():
            best[index] = lengths[index]
            heapq.heappush(queue, (lengths[index] + left[index], lengths[index], [*way, index]))
    return None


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
        shape = outline(prop, scene.placed_box(prop.name))
        through = shape.depths(motion.root[:, :2])[:, 0] > -1.2 * smpl.size(motion.skeleton)
        if through.any():
            joints, (bottom, top) = motion.positions[through], shape.heights[0]
            joints = joints if prop.avoid else joints[:, [smpl.PELVIS, smpl.SPINE3]]
            level = np.minimum(joints[..., 2] - bottom, top - joints[..., 2])
            depths = np.minimum(shape.depths(joints[..., :2])[..., 0], level)
            through[through] = depths.max(axis=1) > min(_GRAZE, min(prop.size) / 4)
        text = (
            f'The character passes through the obstacle "{prop.name}". '
            "Leave more room or time to go round it, or move what leads into it."
        )
        if not prop.avoid:
            text = (
                f'The character passes through "{prop.name}". '
                "Mark that as an obstacle to have it walked round, or move it out of the way."
            )
        first = shot.frames[0]
        spans += [Span((first + a, first + b - 1), "obstacle", text) for a, b in runs(through)]
    return sorted(spans, key=lambda span: span.frames)
