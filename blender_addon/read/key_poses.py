"""Read the animator's keys as the ends of gaps. Reading changes the frame."""

import numpy as np
from bpy.types import Object, Scene

from ...bridge.shot import Shot
from ...rigs.arrays import FloatArray
from ..blender import keyframes
from ..blender.curves import action_of, channel_of, own_curves
from ..blender.pose import read_pose
from ..blender.scene import go_to
from ..rigging.binding import Binding, read_key, to_motion, world_matrices
from ..rigging.constraints import overriding
from ..takes.ledger import End, name_of
from ..takes.playing import silenced
from .gaps import Boundary, signature
from .keys import KeyedFrame


def read_boundaries(
    scene: Scene, rig: Object, binding: Binding, shot: Shot, keys: list[KeyedFrame]
) -> list[Boundary]:
    """Keys inside a run of keyed frames border no gap, so they are not looked at."""
    whole, ends = {key.frame for key in keys if key.is_whole}, []
    switches = switches_of(rig, binding)
    for key in keys:
        beside = {max(key.frame - 1, shot.frames[0]), key.frame, min(key.frame + 1, shot.frames[1])}
        if beside <= whole and not shot.loop:
            ends.append(Boundary(key, End(key.time, True, np.empty(0))))
            continue
        go_to(scene, key.time)
        seen = read_key(rig, binding)
        pose = to_motion(binding, seen.matrices[None], shot.fps, 0)
        on = frozenset(path for path in switches if key.is_whole and rig.path_resolve(path))
        end = End(key.time, key.is_whole, signature(key, pose, seen))
        ends.append(Boundary(key, end, pose, seen, read_pose(rig) if key.is_whole else None, on))
    return ends


def with_open_ends(
    scene: Scene, rig: Object, binding: Binding, shot: Shot, ends: list[Boundary]
) -> list[Boundary]:
    """Where the range does not end on a key, the frame just outside it ends the gap."""

    def outside(frame: int) -> list[Boundary]:
        go_to(scene, frame)
        pose = world_matrices(rig, binding).ravel()
        return [Boundary(KeyedFrame(frame), End(frame, False, pose), is_open=True)]

    (first, last), keyed = shot.frames, {stop.key.frame for stop in ends}
    before = [] if first in keyed else outside(first - 1)
    if last in keyed:
        return before + ends
    if shot.loop:
        return [
            *ends,
            Boundary(KeyedFrame(last + 1), End(last + 1, False, ends[0].end.pose), is_open=True),
        ]
    return before + ends + outside(last + 1)


def object_curves(rig: Object, keys: list[KeyedFrame]) -> dict[str, FloatArray]:
    """Each of the object's own curves, on its keys and on the body's."""
    found = {}
    for curve in own_curves(rig):
        if (channel := channel_of(curve)) and not channel[0] and not curve.mute:
            times = np.union1d(keyframes.points(curve)[:, 0], [key.time for key in keys])
            if len(curve.keyframe_points):
                found[name_of(curve)] = np.array(
                    [(t, keyframes.evaluate(curve, t)) for t in times.tolist()]
                )
    return found


def switches_of(rig: Object, binding: Binding) -> list[str]:
    acting = [constraint.path_from_id("enabled") for _, constraint in overriding(rig, binding)]
    return list(dict.fromkeys(acting + silenced(rig, action_of(rig))))
