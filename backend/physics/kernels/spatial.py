"""Vectors and spatial vectors as tuples, which compiled code keeps in registers.

A spatial vector has its rotation first, as in Featherstone's notation and in MuJoCo.
"""

import math

from .arrays import Doubles
from .jit import inner

Vector = tuple[float, float, float]
Spatial = tuple[Vector, Vector]


@inner
def vector(values: Doubles, at: int) -> Vector:
    return values[at], values[at + 1], values[at + 2]


@inner
def row(table: Doubles, index: int) -> Vector:
    return table[index, 0], table[index, 1], table[index, 2]


@inner
def put_row(table: Doubles, index: int, value: Vector) -> None:
    table[index, 0], table[index, 1], table[index, 2] = value


@inner
def add(a: Vector, b: Vector, factor: float) -> Vector:
    """``a + factor * b``."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inner
def scaled(a: Vector, factor: float) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inner
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def spatial(table: Doubles, index: int) -> Spatial:
    return row(table, index), (table[index, 3], table[index, 4], table[index, 5])


@inner
def put(table: Doubles, index: int, value: Spatial) -> None:
    put_row(table, index, value[0])
    table[index, 3], table[index, 4], table[index, 5] = value[1]


@inner
def plus(a: Spatial, b: Spatial, factor: float) -> Spatial:
    """``a + factor * b``."""
    return add(a[0], b[0], factor), add(a[1], b[1], factor)


@inner
def power(force: Spatial, motion: Spatial) -> float:
    return dot(force[0], motion[0]) + dot(force[1], motion[1])


@inner
def cross_motion(motion: Spatial, other: Spatial) -> Spatial:
    linear = add(cross(motion[0], other[1]), cross(motion[1], other[0]), 1.0)
    return cross(motion[0], other[0]), linear


@inner
def cross_force(motion: Spatial, force: Spatial) -> Spatial:
    moment = add(cross(motion[0], force[0]), cross(motion[1], force[1]), 1.0)
    return moment, cross(motion[0], force[1])


@inner
def at_point(motion: Spatial, point: Vector) -> Vector:
    """The velocity that a spatial velocity gives a point."""
    return add(motion[1], cross(motion[0], point), 1.0)


@inner
def times_inertia(inertias: Doubles, index: int, motion: Spatial) -> Spatial:
    """Each row is MuJoCo's ten numbers: xx, yy, zz, xy, xz, yz, the first moment and the mass."""
    (xx, yy, zz), (xy, xz, yz) = spatial(inertias, index)
    first = (inertias[index, 6], inertias[index, 7], inertias[index, 8])
    spin, speed = motion
    turning = (dot((xx, xy, xz), spin), dot((xy, yy, yz), spin), dot((xz, yz, zz), spin))
    return add(turning, cross(first, speed), 1.0), add(
        cross(spin, first), speed, inertias[index, 9]
    )


@inner
def put_inertia_rate(rates: Doubles, inertias: Doubles, index: int, motion: Spatial) -> None:
    """How fast a moving body's ten numbers change."""
    (xx, yy, zz), (xy, xz, yz) = spatial(inertias, index)
    c = (inertias[index, 6], inertias[index, 7], inertias[index, 8])
    spin, v = motion
    x, y, z = cross(spin, (xx, xy, xz)), cross(spin, (xy, yy, yz)), cross(spin, (xz, yz, zz))
    both = (dot(c, v), dot(c, v), dot(c, v))
    diagonal = add((x[0] - c[0] * v[0], y[1] - c[1] * v[1], z[2] - c[2] * v[2]), both, 1.0)
    beside = (
        x[1] + y[0] - c[0] * v[1] - c[1] * v[0],
        x[2] + z[0] - c[0] * v[2] - c[2] * v[0],
        y[2] + z[1] - c[1] * v[2] - c[2] * v[1],
    )
    put(rates, index, (scaled(diagonal, 2.0), beside))
    rates[index, 6], rates[index, 7], rates[index, 8] = add(cross(spin, c), v, inertias[index, 9])
    rates[index, 9] = 0.0


@inner
def put_series(table: Doubles, at: int, turn: Vector, once: float, twice: float) -> None:
    """Three rows of ``1 + once * K + twice * K @ K``, where K crosses ``turn`` with a vector."""
    for index, axis in enumerate(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))):
        crossed = cross(axis, turn)
        put_row(table, at + index, add(add(axis, crossed, once), cross(crossed, turn), twice))


@inner
def turn_between(first: Doubles, second: Doubles, at: int) -> Vector:
    """The rotation vector from one quaternion to another, in the first one's axes."""
    a, b = vector(first, at + 1), vector(second, at + 1)
    axis = add(add(cross(b, a), b, first[at]), a, -second[at])
    sine, cosine = math.sqrt(dot(axis, axis)), first[at] * second[at] + dot(a, b)
    angle = 2 * math.atan2(sine, abs(cosine))
    return scaled(axis, math.copysign(angle, cosine) / max(sine, 1e-300))
