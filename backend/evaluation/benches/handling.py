"""The bench's part on handling props, over random layouts and with default settings."""

from collections.abc import Callable, Iterator

import numpy as np

from ....bridge.directions import Task
from ....bridge.shot import Beat, Prop, Shot
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from ...scene.ground import UP
from ...takes import Backend

LAYOUTS = 25
_CARRIED, _PLACED = 3.0, 0.05
_MOST_TIPPED, _UPRIGHT = np.radians(25), np.radians(5)
_OPENED = np.radians(60)


def _at(bearing: float, distance: float, height: float = 0.0) -> FloatArray:
    return distance * rot.forward(bearing) + (0, 0, height)


def _table(name: str, under: FloatArray, facing: float, height: float, inset: float) -> Prop:
    """One whose near edge is so far before a point, for a body that faces this way."""
    centre = under * [1, 1, 0] + _at(facing, 0.35 - inset, height / 2)
    return Prop(name, "box", tuple(centre), (1.0, 0.7, height), (0, 0, np.degrees(facing)))


def _fetching(seed: int, prop: Prop, place: FloatArray, among: tuple[Prop, ...]) -> Shot:
    beats = (
        Beat("pick it up", (1, 300), Task("pick_up", prop=prop.name)),
        Beat("put it down", (301, 570), Task("put_down", tuple(place), prop.name)),
    )
    return Shot((1, 570), seed=seed, beats=beats, props=(prop, *among))


def cup_shot(seed: int) -> Shot:
    """From a table 1-2 m away in any direction, to another that is 3 m from there."""
    rng = np.random.default_rng([seed, 1])
    bearing, (high, other) = rng.uniform(-np.pi, np.pi), rng.uniform(0.6, 1.1, 2)
    start = _at(bearing, rng.uniform(1, 2), high + 0.05)
    onward = bearing + rng.choice([-1, 1]) * rng.uniform(0.55, 0.85) * np.pi
    end = start * [1, 1, 0] + _at(onward, _CARRIED, other + 0.05)
    tables = (
        _table("Table", start, bearing + rng.uniform(-0.5, 0.5), high, rng.uniform(0.1, 0.25)),
        _table("Other", end, onward + rng.uniform(-0.5, 0.5), other, rng.uniform(0.1, 0.25)),
    )
    cup = Prop("Cup", "cylinder", tuple(start), (0.08, 0.08, 0.1), mass=0.3)
    return _fetching(seed, cup, end, tables)


def box_shot(seed: int) -> Shot:
    """From the floor 1-2 m away, turned any way, to the floor 3 m from there."""
    rng = np.random.default_rng([seed, 2])
    size = rng.uniform((0.35, 0.25, 0.25), (0.5, 0.35, 0.4))
    start = _at(rng.uniform(-np.pi, np.pi), rng.uniform(1, 2), size[2] / 2)
    end, turn = start + _at(rng.uniform(-np.pi, np.pi), _CARRIED), rng.uniform(-180, 180)
    return _fetching(seed, Prop("Box", "box", tuple(start), tuple(size), (0, 0, turn), 10), end, ())


def door_shot(seed: int) -> Shot:
    """In a wall 1.2-2.2 m away in any direction, hinged on either side."""
    rng = np.random.default_rng([seed, 3])
    bearing, width = rng.uniform(-np.pi, np.pi), rng.uniform(0.85, 1.0)
    middle, facing = _at(bearing, rng.uniform(1.2, 2.2)), bearing + rng.uniform(-0.5, 0.5)
    turn, along = (0, 0, np.degrees(facing)), rot.about("Z", facing)[:, 0]
    hinge = (rng.choice([-1, 1]) * width / 2, 0, 0)
    door = Prop("Door", "box", tuple(middle + 1.02 * UP), (width, 0.04, 2), turn, 20, hinge=hinge)
    walls = (
        Prop(name, "box", tuple(middle + way * along + 1.2 * UP), (2, 0.12, 2.4), turn)
        for name, way in (("Left", 1.01 + width / 2), ("Right", -1.01 - width / 2))
    )
    beat = Beat("open the door", (1, 300), Task("open", prop="Door"))
    return Shot((1, 300), seed=seed, beats=(beat,), props=(door, *walls))


def is_delivered(shot: Shot, take: Take) -> bool:
    """Whether it ends on its place and upright, was never tipped, and had the hands it needs."""
    prop, task = shot.props[0], shot.beats[-1].task
    assert task and task.position
    path, hands = take.props[prop.name], {hold.joint for hold in take.report.holds}
    tilts = np.arccos(path.rotations[:, 2, 2].clip(-1, 1))
    placed = np.linalg.norm(path.positions[-1] - task.position) < _PLACED and tilts[-1] < _UPRIGHT
    let_go = all(hold.frames[1] < shot.frames[1] for hold in take.report.holds)
    needed = 2 if prop.shape == "box" else 1
    return bool(placed and let_go and tilts.max() < _MOST_TIPPED and len(hands) == needed)


def is_passed(shot: Shot, take: Take) -> bool:
    """Whether a hand swung the door, and the body ends half a metre beyond the wall."""
    door, rotations = shot.props[0], take.props["Door"].rotations
    held = [rotations[hold.frames[1] - 1] for hold in take.report.holds]
    swung = any(rot.angle_between(rotations[0], each) > _OPENED for each in held)
    return bool(swung and (take.motion.root[-1] - door.position) @ rotations[0][:, 1] < -0.5)


SHOTS: dict[str, tuple[Callable[[int], Shot], Callable[[Shot, Take], bool]]] = {
    "cup": (cup_shot, is_delivered),
    "box": (box_shot, is_delivered),
    "door": (door_shot, is_passed),
}


def handling_success(
    backend: Backend, kind: str, layouts: int | None = None
) -> Iterator[tuple[str, dict[str, float]]]:
    (layout, is_done), layouts = SHOTS[kind], layouts or LAYOUTS
    takes = ((shot, backend.make_take(shot)) for shot in map(layout, range(layouts)))
    done, physical = np.array([(is_done(s, take), take.report.physical) for s, take in takes]).T
    figures = {"layouts": layouts, "done": done.sum(), "and physical": (done & physical).sum()}
    yield f"handling {kind}", {name: float(value) for name, value in figures.items()}
