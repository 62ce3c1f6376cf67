"""The bench's parts on a house, on seats and on leaning, over random layouts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ....bridge.directions import Task
from ....bridge.paths import JointPath
from ....bridge.shot import Beat, Prop, Shot, Target
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ...scene.ground import ground_of
from ...scene.props import Scene
from ...scene.seats import seats_on
from ...steering.furniture import standing_at
from ...steering.routes import ROUTE_PACE, Router
from ...takes import Backend
from .. import houses
from .timing import timed

_Cases = Iterator[tuple[str, dict[str, float]]]
_LAYOUTS, _TIMED, _FPS = 25, 5, 30
# The seconds that a walk is given besides what its route needs.
_SPARE = 2.5
# A way is smoothed over so many frames, to lose the sway of the steps.
_SWAY = 8
# In metres: this near to where it stands, a body has arrived; and this near to its height, sat.
_ARRIVED, _SAT = 0.3, 0.03
_SITTING_FRAMES, _SEATED_FRAMES, _RISING_FRAMES, _LEANING_FRAMES = 330, 30, 110, 270


def house_shot(seed: int) -> Shot:
    """One beat and one target, from the street to just before a chair upstairs."""
    made = houses.house(seed)
    route = Router(Scene(smpl.standing(), made.props)).route(standing_at(np.array(made.spot)))
    assert route
    last, (x, y, floor) = round(_FPS * (route.seconds(ROUTE_PACE) + _SPARE)), made.spot
    target = Target("pelvis", last, (x, y, None), name="By the chair", floor=floor)
    beats = (Beat("walk", (1, last)),)
    return Shot((1, last), seed=seed, beats=beats, targets=(target,), props=made.props)


def house(backend: Backend, physics: str = "auto", sample: int | None = None) -> _Cases:
    """The first few are made again with no set: along their own ways, and along a straight one."""
    shots = [replace(house_shot(seed), physics=physics) for seed in range(sample or _LAYOUTS)]
    backend.make_take(_on_the_flat(shots[0], 2))
    takes, seconds = zip(*(timed(backend.make_take, shot) for shot in shots), strict=True)
    few = list(zip(shots, takes, strict=True))[:_TIMED]
    same = sum(timed(backend.make_take, _along_its_way(*each))[1] for each in few)
    straight = sum(timed(backend.make_take, _on_the_flat(shot))[1] for shot, _ in few)
    arrived = [has_arrived(shot, take) for shot, take in zip(shots, takes, strict=True)]
    clean = [not take.report.spans for take in takes]
    yield (
        f"house, physics {physics}",
        {
            "layouts": len(shots),
            "arrived": sum(arrived),
            "arrived and physical": sum(np.array(arrived) & [t.report.physical for t in takes]),
            "arrived with no warning": sum(np.array(arrived) & clean),
            "length, mean, s": float(np.mean([shot.frame_count for shot in shots])) / _FPS,
            "CPU time, of the same way on a flat floor": sum(seconds[:_TIMED]) / same,
            "CPU time, of a straight way on a flat floor": sum(seconds[:_TIMED]) / straight,
        },
    )


def has_arrived(shot: Shot, take: Take) -> bool:
    """On its target and on the upper floor, having neither fallen nor gone through anything."""
    is_up = abs(Scene(take.motion, ()).feet[2] - (shot.targets[0].floor or 0)) < 0.1
    through = any(span.kind == "obstacle" for span in take.report.spans)
    return bool(take.report.targets[0].met and is_up and not (take.report.fell or through))


def seat_shot(seed: int) -> Shot:
    """To sit on a seat that is 1.5 to 2.5 m away and faces any way, and to get up again."""
    rng = np.random.default_rng([seed, 20])
    seat = houses.seat(houses.SEATS[seed % len(houses.SEATS)], rng)
    place = rng.uniform(1.5, 2.5) * rot.forward(rng.uniform(-np.pi, np.pi))
    seated = _SITTING_FRAMES + _SEATED_FRAMES
    beats = (
        Beat("sit down", (1, _SITTING_FRAMES), Task("sit", prop=seat.name)),
        Beat("stand up", (seated + 1, seated + _RISING_FRAMES), Task("get_up")),
    )
    props = (houses.placed(seat, place, rng.uniform(-180, 180)),)
    return Shot((1, beats[-1].frames[1]), seed=seed, beats=beats, props=props)


def sitting(shot: Shot, take: Take) -> tuple[float, float]:
    """The seconds from arriving to sitting, and how far the pelvis then is from the front edge."""
    root = take.motion.root[: take.report.tasks[0].frames[1]]
    seats = seats_on(shot.props[0], ground_of(shot.props), 1.0)
    feet = Scene(take.motion[: len(root)], ()).feet
    seat = min(seats, key=lambda seat: (seat.rank, np.linalg.norm(seat.stand - feet)))
    arrives = (np.linalg.norm((root - seat.stand)[:, :2], axis=1) < _ARRIVED).argmax()
    sits = (root[:, 2] < root[-1, 2] + _SAT).argmax()
    return (sits - arrives) / _FPS, float(
        seat.depth - (root[-1] - seat.place) @ rot.forward(seat.heading)
    )


def seats(backend: Backend, physics: str = "auto", sample: int | None = None) -> _Cases:
    shots = [replace(seat_shot(seed), physics=physics) for seed in range(sample or _LAYOUTS)]
    takes = [backend.make_take(shot) for shot in shots]
    sat = [sitting(s, t) for s, t in zip(shots, takes, strict=True) if t.report.tasks[0].done]
    seconds, depths = np.array(sat or [(np.nan, np.nan)]).T
    yield (
        f"seats, physics {physics}",
        {
            "layouts": len(shots),
            "sat": len(sat),
            "sat within 3 s of arriving": int((seconds <= 3).sum()),
            "sat and got up": sum(all(task.done for task in t.report.tasks) for t in takes),
            "physical": sum(take.report.physical for take in takes),
            "arriving to sitting, median, s": float(np.median(seconds)),
            "pelvis from the edge, median, cm": 100 * float(np.median(depths)),
            "pelvis from the edge, least, cm": 100 * float(depths.min()),
        },
    )


def lean_shot(seed: int) -> Shot:
    """To lean on a wall or on a table, which is 1.5 to 2.2 m away and turned any way."""
    rng = np.random.default_rng([seed, 21])
    prop = Prop("Wall", "box", (0, 0, 1.2), (2, 0.15, 2.4))
    prop = houses.table("Table", 1.4, 0.8, rng.uniform(0.72, 0.95)) if seed % 2 else prop
    place = rng.uniform(1.5, 2.2) * rot.forward(rng.uniform(-np.pi, np.pi))
    beat = Beat("lean", (1, _LEANING_FRAMES), Task("lean", prop=prop.name))
    props = (houses.placed(prop, place, rng.uniform(-180, 180)),)
    return Shot(beat.frames, seed=seed, beats=(beat,), props=props)


def leaning(backend: Backend, physics: str = "auto", sample: int | None = None) -> _Cases:
    shots = [replace(lean_shot(seed), physics=physics) for seed in range(sample or _LAYOUTS)]
    reports = [backend.make_take(shot).report for shot in shots]
    touching = [
        any(c.prop for c in report.frames[-1].contacts) for report in reports if report.frames
    ]
    yield (
        f"leaning, physics {physics}",
        {
            "layouts": len(shots),
            "leaning at the end": sum(report.tasks[0].done for report in reports),
            "touching it at the end": sum(touching),
            "physical": sum(report.physical for report in reports),
        },
    )


def _on_the_flat(shot: Shot, frames: int | None = None) -> Shot:
    last = frames or shot.frames[1]
    target = Target("pelvis", last, (0, -0.85 * last / _FPS, None))
    beats = (Beat("walk", (1, last)),)
    return replace(shot, frames=(1, last), beats=beats, targets=(target,), props=())


def _along_its_way(shot: Shot, take: Take) -> Shot:
    """The same turns at the same pace, with no set."""
    way = gaussian_filter1d(take.motion.root[:, :2], _SWAY, axis=0, mode="nearest")
    path = JointPath("pelvis", shot.frames, tuple((x, y, None) for x, y in way.tolist()))
    return replace(shot, targets=(), paths=(path,), props=())
