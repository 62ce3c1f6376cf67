"""Where hands take hold of a prop, where to stand for that, and where the prop is then carried."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from ..physics.geoms import Capsule, geoms_of
from ..scene.ground import UP, ground_of
from ..scene.meshes import hull_points
from ..scene.props import Box, Scene
from ..steering.furniture import floor_under
from ..steering.handling import Placer, blended, pose, pose_of
from ..steering.routes import Router

# Each wrist's pose in a prop's axes.
Grasp = dict[int, FloatArray]

# In metres for the default character: the widest thing that one hand goes round, and two.
ONE_HAND, TWO_HANDS = 0.14, 0.9
_LOWEST_SIDE, _TOED_IN = 0.06, 0.25
_HEADINGS = np.linspace(-np.pi, np.pi, 24, endpoint=False)
# How much room a standing body needs round it, and before its toes, and how high.
_ROOM, _TOES, _HEADROOM = 0.24, 0.34, 1.5
_FOOTPRINT = np.vstack([_ROOM * rot.forward(_HEADINGS[::3]), [(0, 0, 0), (0, -_TOES, 0)]])
# A metre of reaching is as bad as so many of walking.
_REACH_COST = 10.0
_FROM_BELOW = 1.3


def side_of(wrist: int) -> int:
    """1 for the left, and -1 for the right."""
    return 1 if wrist == smpl.WRISTS[0] else -1


def prop_pose(scene: Scene, name: str) -> FloatArray:
    if (motion := scene.moved.get(name)) is not None:
        return pose(motion.positions[-1], motion.rotations[-1])
    prop = scene.prop(name)
    return pose(prop.position, Box.placed(prop).axes)


def held(scene: Scene, name: str) -> Grasp:
    """How the hands that hold a prop really have it."""
    own = np.linalg.inv(prop_pose(scene, name))
    wrists = sorted(wrist for wrist, prop in scene.grips.items() if prop == name)
    return {wrist: own @ pose_of(scene.body, wrist)[-1] for wrist in wrists}


def upright(axes: FloatArray) -> FloatArray:
    """With the one that is nearest to vertical made so."""
    nearest = axes[:, np.abs(axes[2]).argmax()]
    return rot.between(nearest * np.sign(nearest[2]), UP) @ axes


def extents(prop: Prop, placed: FloatArray, axes: FloatArray) -> FloatArray:
    """The least and the greatest that a prop in a pose has along each column, shape (2, n)."""
    along = (_hull(prop)[0] @ placed[:3, :3].T + placed[:3, 3]) @ axes
    return np.array([along.min(axis=0), along.max(axis=0)])


@lru_cache(maxsize=16)
def _hull(prop: Prop) -> tuple[FloatArray, FloatArray]:
    """Its corners, and the planes of its faces."""
    hull = ConvexHull(points := hull_points(prop), qhull_options="QJ")
    return points[hull.vertices], hull.equations


def surface(
    prop: Prop, placed: FloatArray, point: FloatArray, way: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Where a line through a point leaves the prop's hull, with the normal there."""
    planes, axes = _hull(prop)[1], placed[:3, :3]
    rates = planes[:, :3] @ (way @ axes)
    gaps = -planes @ np.append((point - placed[:3, 3]) @ axes, 1)
    distances = np.where(rates > 1e-3, gaps / np.maximum(rates, 1e-3), np.inf)
    return point + distances.min() * way, axes @ planes[distances.argmin(), :3]


def palm(skeleton: Skeleton, wrist: int) -> tuple[FloatArray, float, float]:
    """The middle of a hand from its wrist, how far its tips go beyond, and half its thickness."""
    solid = geoms_of(skeleton).fitted[smpl.NAMES[wrist]]
    assert isinstance(solid, Capsule)
    half = float(np.linalg.norm(np.diff(solid.ends, axis=0))) / 2
    return solid.ends.mean(axis=0), half + solid.radius, solid.radius


def hand_on(
    skeleton: Skeleton, wrist: int, point: FloatArray, normal: FloatArray, fingers: FloatArray
) -> FloatArray:
    """The wrist's pose that lays its palm on a surface, with the fingers nearest to a direction."""
    along = side_of(wrist) * unit(fingers - normal * (fingers @ normal))
    axes, (middle, _, thickness) = (
        rot.from_axes(along, np.cross(normal, along)),
        palm(skeleton, wrist),
    )
    return pose(point + thickness * normal - axes @ middle, axes)


def grasp_for(
    scene: Scene, name: str, wrists: Sequence[int], heading: float, grip: FloatArray | None = None
) -> Grasp:
    """From the side where the prop is tall enough for that, and otherwise from above.

    Args:
        grip: A point in the prop's axes, as near to which as can be the palms lie.
    """
    prop, placed, body = scene.prop(name), prop_pose(scene, name), scene.body
    if len(wrists) == 2 and len(squared := headings_at(prop, placed)) < len(_HEADINGS):
        heading = squared[np.abs(rot.wrap(squared - heading)).argmin()]
    facing, size, skeleton = rot.about("Z", heading), scene.size, body.skeleton
    low, high = extents(prop, placed, facing)
    point = facing @ ((low + high) / 2)
    shoulders = smpl.sole_positions(body)[-1, ..., 2].min() + skeleton.rest_positions[smpl.NECK, 2]
    # On a high shelf it is taken near its top, so that the forearm clears the edge.
    best = shoulders - 0.4 * size if low[2] < shoulders - 0.2 * size else high[2]
    point[2] += np.clip(best - point[2], *(0.25 * (high - low)[2] * np.array([-1, 1])))
    if len(wrists) == 2:
        # A deep box is taken nearer than its middle.
        point += facing[:, 1] * np.clip((high - low)[1] / 2 - 0.15 * size, 0, 0.15 * size)
    point = point if grip is None else placed[:3, :3] @ grip + placed[:3, 3]
    is_flat = high[2] - low[2] < _LOWEST_SIDE * size
    from_above = len(wrists) == 1 and (is_flat or (grip is not None and point[2] > high[2] - 0.005))
    # The lower it is, the more steeply the fingers point down, as the arm does, or else up.
    dip = np.clip((shoulders - point[2]) / size - 0.42, 0, 0.8 if len(wrists) == 1 else 0.55)
    dip -= np.clip(2 * ((point[2] - shoulders) / size + 0.15), 0, 0.55)
    grasp = {}
    for wrist in wrists:
        _, tips, thickness = palm(skeleton, wrist)
        way = UP if from_above else side_of(wrist) * facing[:, 0]
        if len(wrists) == 1 and not from_above:
            way = rot.about("Z", side_of(wrist) * 0.25) @ way
            if (
                grip is not None
                and np.linalg.norm(out := (point - facing @ (low + high) / 2)[:2]) > 0.02
            ):
                way = np.append(unit(out), 0)
        lowest = low[2] + (tips - thickness) * abs(np.sin(dip)) + thickness + 0.015 * size
        at = np.append(point[:2], np.clip(max(point[2], lowest), None, high[2] - 0.005))
        at, normal = surface(prop, placed, at, way)
        fingers = -facing[:, 1] * np.cos(dip) - UP * np.sin(dip) * (not from_above)
        if not from_above and abs(normal @ facing[:, 1]) > 0.9:
            fingers = fingers - side_of(wrist) * facing[:, 0] * np.cos(dip)
        if len(wrists) == 2:
            # The wrists stand off a box's sides, so that the forearms clear its edges.
            at = at + (tips - thickness) * _TOED_IN * normal
            normal = unit(normal + _TOED_IN * fingers)
        grasp[wrist] = np.linalg.inv(placed) @ hand_on(skeleton, wrist, at, normal, fingers)
    return grasp


def gap(prop: Prop, placed: FloatArray, skeleton: Skeleton, wrist: int, hand: FloatArray) -> float:
    """About how far a hand is from a prop's hull, given the poses of both."""
    middle, tips, thickness = palm(skeleton, wrist)
    line = middle + np.outer(np.linspace(-1, 1, 9), [tips - thickness, 0, 0])
    points = np.column_stack([line, np.ones(len(line))]) @ (np.linalg.inv(placed) @ hand).T
    return float((points @ _hull(prop)[1].T).max(axis=1).min() - thickness)


def opened(grasp: Mapping[int, FloatArray], aside: float, back: float = 0.0) -> Grasp:
    """With each hand so many metres off the surface, and drawn back along its fingers."""
    return {w: own @ pose((-side_of(w) * back, 0, aside), np.eye(3)) for w, own in grasp.items()}


def headings_at(prop: Prop, placed: FloatArray) -> FloatArray:
    """The ways that a body may face to have a side of the prop for each hand."""
    if prop.shape == "sphere" or (prop.shape == "cylinder" and abs(placed[2, 2]) > 0.9):
        return _HEADINGS
    level = placed[:3, np.abs(placed[2, :3]).argmin()]
    return rot.bearing(level) + np.arange(4) * np.pi / 2


def stance(
    scene: Scene, point: FloatArray, headings: FloatArray | None, least: FloatArray, aside: float
) -> tuple[FloatArray, float] | None:
    """Where to stand, and facing which way, to reach a point. None if there is no room.

    Args:
        headings: Those to choose from. By default, any.
        least: For each of them, the least distance from it.
        aside: How far to the body's left it is to be.
    """
    ground, size = ground_of(scene.props), scene.size
    headings = _HEADINGS if headings is None else headings
    floor = float(np.quantile(ground.under(point + size * rot.forward(_HEADINGS), 0.0).height, 0.2))
    # What is on a landing is taken from below only by one who is down there, and can reach it.
    if point[2] - floor > _FROM_BELOW * size or scene.feet[2] - floor > 0.1 * size:
        floor = floor_under(Router(scene), ground, point, floor)
    further = size * np.arange(0, 0.45, 0.04)
    facing = rot.about("Z", headings)[:, None]
    offsets = np.stack(np.broadcast_arrays(-aside, least[..., None] + further, 0.0), axis=-1)
    spots = point + rot.rotate(facing, offsets)
    spots[..., 2] = floor
    prints = spots[:, :, None] + size * rot.rotate(facing[:, :, None], _FOOTPRINT)
    under = ground.under(prints, 0.1 * size)
    clear = ((under.headroom > _HEADROOM * size) & (under.height > floor - 0.1 * size)).all(axis=-1)
    chest = spots + 1.2 * size * UP
    clear &= ground.cast(chest, point + 0.04 * UP - chest).distance > 1
    clear &= (ground.cast(chest[:, :, None], prints - spots[:, :, None]).distance > 1).all(axis=-1)
    for prop in (p for p in scene.props if p.mass and p.name not in scene.grips.values()):
        box = scene.box(prop.name)
        if box.top > floor and 2 * box.centre[2] - box.top < floor + _HEADROOM * size:
            inside = np.abs(box.local(prints * [1, 1, 0] + box.centre[2] * UP)) < box.half
            clear &= ~inside.all(axis=-1).any(axis=-1)
    ways = spots[..., :2] - scene.here
    walks = np.linalg.norm(ways, axis=-1)
    courses = np.where(walks > 0.6 * size, rot.bearing(ways), scene.body.headings[-1])
    costs = (
        walks
        + _REACH_COST * offsets[..., 1]
        + 0.4 * size * np.abs(rot.wrap(headings[:, None] - courses))
    )
    if not clear.any():
        return None
    best = np.unravel_index(np.where(clear, costs, np.inf).argmin(), costs.shape)
    return spots[best], float(headings[best[0]])


def carrier(
    prop: Prop, placed: FloatArray, grasp: Grasp, skeleton: Skeleton, load: float
) -> Placer:
    """It keeps a prop upright before the body, with the elbows by the sides."""
    size, wrists = smpl.size(skeleton), list(grasp)
    axes = upright(placed[:3, :3])
    hands = np.array([pose((0, 0, 0), axes) @ grasp[wrist] for wrist in wrists])
    fingers = np.mean([side_of(w) * hand[:3, 0] for w, hand in zip(wrists, hands, strict=True)], 0)
    if len(wrists) == 2:
        turn = -np.arctan2(*(hands[0] - hands[1])[1::-1, 3])
    else:
        turn = -rot.bearing(fingers) - side_of(wrists[0]) * 0.25
    own = pose((0, 0, 0), rot.about("Z", turn) @ axes)
    upper, lower = np.linalg.norm(skeleton.offsets[[smpl.ELBOWS[0], smpl.WRISTS[0]]], axis=1)
    dip = max(-np.arcsin(np.clip(fingers[2], -1, 1)) * (0.8 if len(wrists) == 1 else 0.15), 0.1)
    rest = skeleton.rest_positions
    wanted = rest[np.subtract(wrists, 4)].mean(axis=0) - rest[smpl.SPINE3]
    wanted += (0, -lower * np.cos(dip), -0.97 * upper - lower * np.sin(dip))
    own[:3, 3] = wanted - np.mean([(own @ grasp[wrist])[:3, 3] for wrist in wrists], axis=0)
    trunk = [geoms_of(skeleton).fitted[name] for name in ("pelvis", "spine1", "spine2")]
    belly = max(each.radius - each.ends[:, 1].min() for each in trunk if isinstance(each, Capsule))
    own[1, 3] -= max(extents(prop, own, np.eye(3))[1, 1] + belly + 0.12 * size, 0)
    # The chest goes back against a load, and takes it along.
    own[1, 3] += 0.45 * load * size
    return lambda plan: _chest(plan) @ own


def carrier_like(body: Motion, grasp: Mapping[int, FloatArray]) -> Placer:
    """It keeps a prop where the hands of one pose would have it."""
    each = [pose_of(body, wrist) @ np.linalg.inv(own) for wrist, own in grasp.items()]
    own = np.linalg.inv(_chest(body)) @ blended(each[0], each[-1], np.full(1, 0.5))
    return lambda plan: _chest(plan) @ own


def _chest(plan: Motion) -> FloatArray:
    """Its place, with level axes."""
    chest = np.unwrap(rot.heading(plan.world_rotations[:, smpl.SPINE3]))
    facing = rot.about("Z", plan.headings + rot.wrap(chest - plan.headings) / 2)
    return pose(plan.positions[:, smpl.SPINE3], facing)
