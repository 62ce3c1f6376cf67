"""Concave meshes for tests."""

import numpy as np

from bodydouble.bridge.shot import Prop


def mesh(name, vertices, faces, position=(0, 0, 0), **fields):
    return Prop(name, "mesh", position, (1, 1, 1), vertices=vertices, faces=faces, **fields)


def extruded(profile, width):
    """The vertices and faces of a solid, from its anticlockwise outline in Y and Z."""
    count = len(profile)
    vertices = [(x, y, z) for x in (-width / 2, width / 2) for y, z in profile]
    sides = [(a, (a + 1) % count, (a + 1) % count + count, a + count) for a in range(count)]
    return vertices, [*sides, list(range(count))[::-1], list(range(count, 2 * count))]


def stairs(steps=4, riser=0.17, tread=0.3, **fields):
    """One solid that rises towards -Y from its origin."""
    profile = [(-tread * (at // 2), riser * ((at + 1) // 2)) for at in range(2 * steps + 1)]
    return mesh("Stairs", *extruded([*profile, (-tread * steps, 0)], 1.2), **fields)


def sheet(name, heights, size, **fields):
    """A single-sided square with these heights on a grid."""
    count = len(heights)
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, count)] * 2, indexing="ij")
    first = np.arange(count**2).reshape(count, count)[:-1, :-1].reshape(-1, 1, 1)
    faces = first + np.array([(0, count, count + 1), (0, count + 1, 1)])
    return mesh(name, np.dstack([x, y, heights]).reshape(-1, 3), faces.reshape(-1, 3), **fields)


def plane(name, height, size=4.0, **fields):
    return sheet(name, np.full((2, 2), float(height)), size, **fields)


def mug(scale=1.0, sides=24, **fields):
    """A closed cup, 8 cm across and 10 cm high, whose origin is under it."""
    profile = [(0, 0), (0.04, 0), (0.04, 0.1), (0.035, 0.1), (0.035, 0.008), (0, 0.008)]
    turns = np.arange(sides) * 2 * np.pi / sides
    vertices = [(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in turns]
    faces = [
        np.add((at, (at + 1) % sides, (at + 1) % sides + sides, at + sides), ring * sides).tolist()
        for ring in range(len(profile) - 1)
        for at in range(sides)
    ]
    return mesh("Mug", scale * np.array(vertices), faces, **fields)
