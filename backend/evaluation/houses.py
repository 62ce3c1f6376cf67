"""Sets for the bench and the example: furniture, and a house of two storeys, in random sizes.

Each object is one closed, concave mesh, as a modeller would make it. A seat's front is its -Y side
until it is turned.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray

# The least and the greatest x, then y, then z.
_Block = tuple[float, float, float, float, float, float]
SEATS = ("chair", "armchair", "sofa", "bench", "box")
_WALL, _SLAB, _DOOR_HEIGHT, _RAIL = 0.14, 0.2, 2.05, 0.95


@dataclass(frozen=True)
class House:
    """A character at the origin is in the street before it.

    Attributes:
        spot: The place on the upper floor that is just in front of the prop "Chair".
    """

    props: tuple[Prop, ...]
    spot: tuple[float, float, float]


def carved(name: str, blocks: Sequence[_Block], holes: Sequence[_Block] = ()) -> Prop:
    """The skin of what is in a block and in no hole."""
    boxes = np.reshape([*blocks, *holes], (-1, 3, 2)).round(4)
    lines = [np.unique(boxes[:, axis]) for axis in range(3)]
    filled = np.zeros([len(line) + 1 for line in lines], np.int8)
    for index, box in enumerate(boxes):
        ranges = (np.searchsorted(line, ends) + 1 for line, ends in zip(lines, box, strict=True))
        filled[tuple(slice(*each) for each in ranges)] = index < len(blocks)
    quads = []
    for axis in range(3):
        a, b = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        for sign in (-1, 1):
            corners = np.argwhere(np.diff(filled, axis=axis) == sign)
            quads.append(corners[:, None] - np.array([a + b, b, 0 * a, a])[::-sign])
    points, faces = np.unique(np.vstack(quads).reshape(-1, 3), axis=0, return_inverse=True)
    vertices = np.column_stack([line[at] for line, at in zip(lines, points.T, strict=True)])
    return Prop(name, "mesh", (0, 0, 0), (1, 1, 1), vertices=vertices, faces=faces.reshape(-1, 4))


def seat(kind: str, rng: np.random.Generator, name: str = "Seat") -> Prop:
    """One of `SEATS`, standing on the origin."""
    widths = {"armchair": (0.55, 0.65), "sofa": (1.4, 2.0), "bench": (1.2, 1.8)}
    x, top = rng.uniform(*widths.get(kind, (0.42, 0.5))) / 2, rng.uniform(0.4, 0.5)
    y = rng.uniform(*(0.5, 0.6) if kind in ("armchair", "sofa") else (0.38, 0.46)) / 2
    if kind == "box":
        return Prop(name, "box", (0, 0, top / 2), (2 * x, 2 * y, top))
    back = top + rng.uniform(0.35, 0.5)
    if kind in ("armchair", "sofa"):
        body, arms = (-x - 0.16, x + 0.16), top + rng.uniform(0.15, 0.22)
        blocks = [(*body, -y, y, 0.08, arms), (*body, y, y + 0.2, 0.08, back)]
        return carved(name, [*blocks, *_legs(x, y, 0.08)], [(-x, x, -y, y, top, arms)])
    blocks = [(-x, x, -y, y, top - 0.04, top), *_legs(x, y, top)]
    if kind == "chair":
        posts = [(at, at + 0.04, y, y + 0.04, top - 0.04, back) for at in (-x, x - 0.04)]
        blocks += [*posts, (-x, x, y, y + 0.04, top + 0.16, back)]
    return carved(name, blocks)


def table(name: str, width: float, depth: float, height: float) -> Prop:
    x, y = width / 2, depth / 2
    return carved(name, [(-x, x, -y, y, height - 0.04, height), *_legs(x, y, height)])


def placed(prop: Prop, shift: FloatArray | Sequence[float], degrees: float) -> Prop:
    """An upright prop, turned about the origin and then moved."""
    x, y, z = rot.rotate(rot.about("Z", np.radians(degrees)), prop.position) + shift
    return replace(prop, position=(x, y, z), rotation=(0, 0, prop.rotation[2] + degrees))


def house(seed: int) -> House:
    """A doorstep, a front room and a hall; straight or turning stairs; a landing and a bedroom."""
    rng = np.random.default_rng([seed, 19])
    width, split, hall = rng.uniform([7.6, 3.2, 3.2], [9.0, 4.0, 3.7])
    ground, storey, flight = rng.uniform([0.1, 2.6, 1.0], [0.18, 2.9, 1.2])
    depth, upper = split + hall, ground + storey
    front, inner, bedroom = rng.uniform(1.0, width - 1.0, 3)
    stairs, well, rails = _stairs(rng, depth, flight, ground, upper)

    def door(x: float, y: float, floor: float) -> _Block:
        half = rng.uniform(0.8, 1.0) / 2
        return x - half, x + half, y - _WALL, y, floor, floor + _DOOR_HEIGHT

    shell = (-_WALL, width + _WALL, -_WALL, depth + _WALL)
    holes = [door(front, 0, ground), door(inner, split, ground), door(bedroom, split, upper), *well]
    for low, high in ((ground, upper - _SLAB), (upper, upper + 2.4)):
        holes += [(0, width, 0, split - _WALL, low, high), (0, width, split, depth, low, high)]
        holes += [(-_WALL, width + _WALL, 1.0, 2.2, low + 0.9, low + 2.0)]
    doorstep = (front - 0.9, front + 0.9, -1.0, 0, 0, ground)
    # The furniture keeps out of the doorways, and the coffee table is on the way between them.
    far, side = (width - 0.6, -90) if bedroom < width / 2 else (0.6, 90)
    chair = np.array([bedroom + np.sign(side) * -rng.uniform(1.0, 1.6), 0.6, upper])
    turn = 180 + rng.uniform(-25, 25)
    low_table = table("Coffee Table", 1.0, 0.55, rng.uniform(0.3, 0.45))
    sofa = (width - 0.55, -90) if front + inner < width else (0.55, 90)
    props = [
        carved("House", [(*shell, 0, upper + 2.4), doorstep], holes),
        carved("Stairs", stairs),
        carved("Banister", rails),
        placed(low_table, [(front + inner) / 2, split / 2, ground], rng.uniform(-20, 20)),
        placed(seat("sofa", rng, "Sofa"), [sofa[0], split / 2, ground], sofa[1]),
        placed(table("Desk", 1.4, 0.7, 0.75), [far, split / 2, upper], side),
        placed(seat("chair", rng, "Chair"), chair, turn),
    ]
    degrees = rng.uniform(-180, 180)
    axes = rot.about("Z", np.radians(degrees))
    street = axes @ [front + rng.uniform(-2, 2), -rng.uniform(2.2, 3.2), 0]
    x, y, z = axes @ (chair + 0.6 * rot.forward(np.radians(turn))) - street
    return House(tuple(placed(prop, -street, degrees) for prop in props), (x, y, z))


def _legs(x: float, y: float, top: float) -> list[_Block]:
    return [(a, a + 0.04, b, b + 0.04, 0, top) for a in (-x, x - 0.04) for b in (-y, y - 0.04)]


def _stairs(
    rng: np.random.Generator, depth: float, width: float, ground: float, upper: float
) -> tuple[list[_Block], list[_Block], list[_Block]]:
    """A flight along the back wall, which may turn; its well; and the rail round that."""
    count, tread = round((upper - ground) / rng.uniform(0.165, 0.19)), rng.uniform(0.26, 0.3)
    tops, near = np.linspace(ground, upper, count + 1)[1:], depth - width
    steps: list[_Block] = []
    start = 1.3
    if rng.random() < 0.5:
        steps = [(0, width, near - (3 - at) * tread, depth, ground, tops[at]) for at in range(4)]
        start = width
    end = start + (count - len(steps)) * tread
    for at, top in enumerate(tops[len(steps) :]):
        steps.append((start + at * tread, end, near, depth, ground, top))
    left, edge = (0.0, near - 3 * tread) if start == width else (start, near)
    wells = [(left, end, near, depth), (left, start + 0.01, edge, depth)]
    rails = [(start, end, near - 0.05, near), (start, start + 0.05, edge - 0.05, near)]
    rails.append((0, start, edge - 0.05, edge) if left == 0 else (start - 0.05, start, near, depth))
    return (
        steps,
        [(*each, upper - _SLAB, upper) for each in wells],
        [(*each, upper, upper + _RAIL) for each in rails],
    )
