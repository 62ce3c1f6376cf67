"""Compare what Blender plays with the take that was keyed, and name the cause if they differ."""

import math
from collections.abc import Mapping

import numpy as np
from bpy.types import Object, Scene

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..blender.curves import channel_of
from ..blender.scene import evaluating, go_to, visiting_frames
from ..blender.units import in_metres
from ..read.role import Role
from ..rigging.binding import body_poses, to_poses, world_matrices
from ..rigging.mechanism import upstream
from ..rigging.tree import is_on, is_rigify
from .request import Written

# In metres for the default character, and in radians. IK solvers end well within these.
_FARTHEST, _MOST_TURNED = 0.02, math.radians(10)
# Each frame costs an evaluation of the whole scene, so a long take is sampled.
_MOST_FRAMES = 150


def check_played(
    scene: Scene, rig: Object, role: Role, written: Written, props: Mapping[Object, FloatArray]
) -> None:
    """Raises `InputError`. The rig and the props must have their new Actions.

    Args:
        props: The world matrix that each should have on each of the shot's frames.
    """
    binding, shot = role.binding, role.shot
    step, asked = len(written.times) // _MOST_FRAMES + 1, {t.frame for t in shot.targets}
    times = {i: time for i, time in written.times.items() if i % step == 0 or time in asked}
    if not times:
        return
    played, places = [], []
    with evaluating(scene, [rig, *props]), visiting_frames(scene):
        for time in times.values():
            go_to(scene, time)
            played.append(world_matrices(rig, binding))
            places.append([in_metres(item.matrix_world) for item in props])

    frames, most = list(times.values()), _FARTHEST * smpl.size(binding.skeleton)
    seen, wanted = (
        body_poses(binding, np.array(played)),
        to_poses(binding, written.motion, role.joins),
    )
    joints, rows = sorted({joint for joint in binding.fit.joints if joint is not None}), list(times)
    metres = np.linalg.norm(seen.positions - wanted.positions[rows], axis=-1)[:, joints]
    angles = rot.angle_between(seen.rotations, wanted.rotations[rows])[:, joints]
    if (faulty := (metres > most) | (angles > _MOST_TURNED)).any():
        # Parents come first, so this is where the fault starts.
        joint = int(faulty.any(axis=0).argmax())
        row = int(np.maximum(metres / most, angles / _MOST_TURNED)[:, joint].argmax())
        bone, way, angle = (
            binding.fit.body.names[joints[joint]],
            metres[row, joint],
            angles[row, joint],
        )
        amount = f"{way:.2f} m" if way > most else f"{math.degrees(angle):.0f} degrees"
        bones = [
            binding.fit.body.names[joints[each]] for each in np.flatnonzero(faulty.any(axis=0))
        ]
        cause = _cause(rig, upstream(rig, bones), role)
        raise _refusal(f'the bone "{bone}" of "{rig.name}" is {amount}', frames[row], cause)

    whole = [row for row, time in enumerate(frames) if time % 1 == 0 and time <= shot.frames[1]]
    for index, (item, matrices) in enumerate(props.items()):
        corners = np.c_[np.array(item.bound_box), np.ones(8)].T
        for row in whole:
            apart = (places[row][index] - matrices[int(frames[row]) - shot.frames[0]]) @ corners
            if (way := np.linalg.norm(apart, axis=0).max()) > most:
                what = f'the prop "{item.name}" is {way:.2f} m'
                raise _refusal(what, frames[row], _cause(item, {""}, role))


def _refusal(what: str, frame: float, cause: str) -> InputError:
    return InputError(
        f"Blender would not play the take as it was made: on frame {frame:g}, {what} off. "
        f"{cause} Nothing was baked."
    )


def _cause(item: Object, bones: set[str], role: Role) -> str:
    """What overrides keys on these bones. The object itself is ``""``."""
    driven = filter(
        None, (channel_of(each) for each in item.animation_data.drivers if not each.mute)
    )
    if names := ", ".join(
        dict.fromkeys(f'"{bone or item.name}"' for bone, _ in driven if bone in bones)
    ):
        return f"Drivers override the keys on {names}. Delete or mute those drivers."
    off = set(role.binding.overrides)
    acting = [
        f'"{each.name}" on "{bone}"'
        for bone in sorted(bones - {""})
        for each in item.pose.bones[bone].constraints
        if is_on(each)
        and (bone, each.name) not in off
        and (each.type == "IK" or not is_rigify(item))
    ]
    if acting:
        return f"The constraint {', '.join(acting[:3])} cannot follow it. Free it, or turn it off."
    return f'Something other than its keys moves "{item.name}", such as a parent or a handler.'
