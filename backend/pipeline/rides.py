"""Keys on ground that moves. A gap is filled as if that stood still, and is then carried along."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...bridge.keys import Key
from ...bridge.paths import JointPath
from ...bridge.shot import Prop, Shot, Target
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, runs
from ...rigs.motion import Motion
from ..inbetween.gap import Gap
from ..inbetween.strip import Strip
from ..scene.props import from_degrees, to_degrees
from ..scene.riding import Ride, as_if_still, carriers

# Ground that is slower than this, in m/s and radians a second, can be stepped on and off.
_AT_REST = 0.02
# In seconds: a shorter stop is no use for that.
_STOP = 0.4


def props_on(shot: Shot, frame: int) -> tuple[Prop, ...]:
    """Each where it is on a frame, with its clock started there."""
    return tuple(prop.as_from(frame, shot.fps) for prop in shot.props)


def ride_of(shot: Shot, gap: Gap, start: int) -> Ride | None:
    """How the ground carries the body from ``start`` to the key, if it does or has just done so."""
    if not any(prop.animation for prop in shot.props):
        return None
    props = props_on(shot, start)
    first, last = _carriers(props, gap)
    ride = Ride.taken(props, gap.interpolated(), 1 / shot.fps, first if first == last else None)
    had = not np.allclose(led_in(shot, gap.before, start).root, gap.before.root)
    return ride if ride or had else None


def led_in(shot: Shot, before: Motion, start: int) -> Motion:
    """The frames up to ``start``, had what they end on always stood where it then does."""
    props = props_on(shot, start)
    (on,) = carriers(props, before[-1:])
    still = Ride.taken(props, before, (1 - len(before)) / shot.fps, on).undone(before)
    return still.moved(before.root[-1] - still.root[-1])


def held_still(shot: Shot, gap: Gap, start: int, ride: Ride) -> tuple[Shot, Gap]:
    """A gap and what is asked in it, had all the props stayed as they are on its first pose."""
    props, end, back = props_on(shot, start), start + gap.steps, ride.inverse
    after = gap.after and as_if_still(props_on(shot, end), gap.after, gap.wait / shot.fps)
    last = back.shifts[-1], back.turns[-1]
    before = led_in(shot, gap.before, start)
    still = Gap(before, gap.key.moved(*last), gap.steps, after and after.moved(*last), gap.wait)

    def on(frames: Sequence[int]) -> Ride:
        at = np.clip(np.subtract(frames, start + 1), 0, gap.steps - 1)
        return Ride(back.shifts[at], back.turns[at])

    def path(own: JointPath) -> JointPath:
        frames = range(own.frames[0], own.frames[1] + 1)
        return replace(own, positions=_carried(own.at(frames), on(frames)))

    asked = replace(
        shot,
        props=tuple(replace(prop, animation=None) for prop in props),
        targets=tuple(_target(each, on([each.frame])) for each in shot.targets),
        paths=tuple(map(path, shot.paths)),
        keys=tuple(replace(key, pose=on([key.frame]).over(key.pose)) for key in shot.keys),
    )
    return asked, still


def with_stops(shot: Shot) -> Shot:
    """With keys that have the body wait for a lift to stop, step on or off it, and ride on."""
    if not any(prop.animation for prop in shot.props):
        return shot
    strip, keys = Strip(shot), [key for key in shot.keys if key.is_whole]
    for first, stop in runs(~strip.known):
        if stop < len(strip.known):
            keys += _stops(shot, strip.gap(first, stop), first - 1 + strip.first_frame)
    return replace(shot, keys=tuple(keys))


def _stops(shot: Shot, gap: Gap, start: int) -> Iterator[Key]:
    """The gap's two poses, each carried to an end of the stop that brings them nearest."""
    props = props_on(shot, start)
    first, last = _carriers(props, gap)
    if first == last:
        return
    frames, poses, moves = np.zeros(gap.steps + 1), [], np.zeros(gap.steps, bool)
    for pose, on, frame in ((gap.before[-1:], first, 0), (gap.key, last, gap.steps)):
        held = pose.sample(frames)
        ride = Ride.of(props_on(shot, start + frame), held, -frame / shot.fps, on)
        poses.append(ride.over(held))
        changes = np.diff(np.column_stack([poses[-1].root, ride.turns]), axis=0)
        moves |= np.linalg.norm(changes, axis=1) * shot.fps > _AT_REST
    stops = [(a, b) for a, b in runs(~moves) if b - a >= _STOP * shot.fps]
    if stops:
        gaps = [np.linalg.norm(poses[0].root[a] - poses[1].root[b]).round(1) for a, b in stops]
        _, _, *ends = min((far, a - b, a, b) for far, (a, b) in zip(gaps, stops, strict=True))
        for at, own in zip(ends, poses, strict=True):
            if 0 < at < gap.steps:
                yield Key(start + int(at), own[at : at + 1])


def _carriers(props: Sequence[Prop], gap: Gap) -> tuple[int, int]:
    """What the body is on at each end, as `carriers` gives it."""
    (first,), (last,) = carriers(props, gap.before[-1:]), carriers(props, gap.key, gap.seconds)
    return int(first), int(last)


def _target(target: Target, ride: Ride) -> Target:
    if target.is_anchored:
        return target
    (position,), turn = _carried(np.array([target.position], float), ride), float(ride.turns[0])
    return replace(
        target,
        position=position,
        heading=None if target.heading is None else target.heading + np.degrees(turn),
        floor=None if target.floor is None else target.floor + ride.shifts[0, 2],
        rotation=target.rotation
        and to_degrees(rot.about("Z", turn) @ from_degrees(target.rotation)),
    )


def _carried(points: FloatArray, ride: Ride) -> Any:
    """A point for each of its frames. Coordinates that are free stay so."""
    moved = rot.rotate(rot.about("Z", ride.turns), np.nan_to_num(points)) + ride.shifts
    return [[None if np.isnan(x) else x for x in point] for point in (moved + 0 * points).tolist()]
