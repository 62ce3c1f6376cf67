"""Read the animator's keys as poses. Reading changes the frame."""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from .. import keyframes
from ..binding import Binding, read_key, to_motion, world_matrices
from ..curves import channel_of, own_curves
from ..directions import listed_beats
from ..guided.properties import is_guided
from ..pose import go_to, read_pose
from ..properties import action_of
from ..staging import outline, physics_for
from ..takes import silenced
from .constraints import overriding
from .gaps import Stop, signature
from .ledger import End, name_of
from .poses import Keyed, as_meant, keyed_frames

# For the default character, in metres: the least that counts as going somewhere else.
_TRAVEL = 0.3


def meant_keys(scene: Scene, rig: Object, binding: Binding) -> list[Keyed]:
    """Each key, with as much of the body as it holds. The Action must have no generated keys."""

    def place(key: Keyed) -> FloatArray:
        go_to(scene, key.time)
        return to_motion(binding, world_matrices(rig, binding)[None], 30, 0).root[0, :2]

    def travels(a: Keyed, b: Keyed) -> bool:
        return bool(np.linalg.norm(place(a) - place(b)) > _TRAVEL * smpl.size(binding.skeleton))

    holds, keys = rig.bodydouble.inbetween.holds, keyed_frames(rig, binding)
    return [key.whole() for key in keys] if holds == "pose" else as_meant(keys, travels)


def range_and_keys(scene: Scene, rig: Object, binding: Binding) -> tuple[Shot, list[Keyed]]:
    settings, keys = rig.bodydouble.inbetween, meant_keys(scene, rig, binding)
    loop, use_beats = (each and not is_guided(rig) for each in (settings.loop, settings.use_beats))
    if settings.use_range:
        first, last = settings.frame_start, settings.frame_end
        if last < first:
            raise InputError(f"The range to fill, frames {first} to {last}, runs backwards.")
    elif len(keys) < 2:
        found = f"only on frame {keys[0].frame}" if keys else "on no frame"
        raise InputError(
            f'In-between needs body keys on two frames or more, and "{rig.name}" has them {found}. '
            "Keys on fingers and the face do not count."
        )
    else:
        first, last = keys[0].frame, keys[-1].frame
    keys = [key for key in keys if first <= key.frame <= last]
    if loop:
        if not keys or keys[0].frame != first:
            raise InputError(f"A loop starts on a key, and frame {first} has none.")
        keys[0] = keys[0].whole()
    frames = range(first, last + 1)
    shot = outline(
        scene,
        rig,
        (first, last),
        physics=settings.physics,
        beats=listed_beats(rig, frames) if use_beats else (),
        loop=loop,
        variation=round(settings.variation, 6),
        snap=settings.snap and physics_for(rig, settings.physics) != "off",
    )
    return replace(shot, character=binding.skeleton), keys


def read_stops(
    scene: Scene, rig: Object, binding: Binding, shot: Shot, keys: list[Keyed]
) -> list[Stop]:
    """Keys inside a run of keyed frames border no gap, so they are not looked at."""
    whole, stops = {key.frame for key in keys if key.is_whole}, []
    switches = switches_of(rig, binding)
    for key in keys:
        beside = {max(key.frame - 1, shot.frames[0]), key.frame, min(key.frame + 1, shot.frames[1])}
        if beside <= whole and not shot.loop:
            stops.append(Stop(key, End(key.time, True, np.empty(0))))
            continue
        go_to(scene, key.time)
        seen = read_key(rig, binding)
        pose = to_motion(binding, seen.matrices[None], shot.fps, 0)
        on = frozenset(path for path in switches if key.is_whole and rig.path_resolve(path))
        end = End(key.time, key.is_whole, signature(key, pose, seen))
        stops.append(Stop(key, end, pose, seen, read_pose(rig) if key.is_whole else None, on))
    return stops


def with_open_ends(
    scene: Scene, rig: Object, binding: Binding, shot: Shot, stops: list[Stop]
) -> list[Stop]:
    """Where the range does not end on a key, the frame just outside it ends the gap."""

    def outside(frame: int) -> list[Stop]:
        go_to(scene, frame)
        pose = world_matrices(rig, binding).ravel()
        return [Stop(Keyed(frame), End(frame, False, pose), is_open=True)]

    (first, last), keyed = shot.frames, {stop.key.frame for stop in stops}
    before = [] if first in keyed else outside(first - 1)
    if last in keyed:
        return before + stops
    if shot.loop:
        return [
            *stops,
            Stop(Keyed(last + 1), End(last + 1, False, stops[0].end.pose), is_open=True),
        ]
    return before + stops + outside(last + 1)


def object_curves(rig: Object, keys: list[Keyed]) -> dict[str, FloatArray]:
    """Each of the object's own curves, on its keys and on the body's."""
    found = {}
    for curve in own_curves(rig):
        if (channel := channel_of(curve)) and not channel[0] and not curve.mute:
            times = np.union1d(keyframes.points(curve)[:, 0], [key.time for key in keys])
            if len(curve.keyframe_points):
                found[name_of(curve)] = np.array([(t, curve.evaluate(t)) for t in times.tolist()])
    return found


def switches_of(rig: Object, binding: Binding) -> list[str]:
    acting = [constraint.path_from_id("enabled") for _, constraint in overriding(rig, binding)]
    return list(dict.fromkeys(acting + silenced(rig, action_of(rig))))
