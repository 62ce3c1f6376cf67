"""Compare what Blender plays with the take that was keyed, and name the cause if they differ."""

import math
from collections.abc import Mapping

import numpy as np
from bpy.types import Object, Scene

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.retarget.transfer import LIMBS
from ..blender.curves import channel_of
from ..blender.pose import TRANSFORMS
from ..blender.scene import evaluating, go_to, visiting_frames
from ..blender.units import in_metres
from ..read.role import Role
from ..rigging.binding import Binding, body_poses, to_poses, world_matrices
from ..rigging.mechanism import scale_of, upstream
from ..rigging.rigify import is_rigifys
from ..rigging.tree import is_on
from .request import Written

# In metres for the default character, and in radians. A stretched IK limb ends some 3 cm off.
_FARTHEST, _MOST_TURNED = 0.05, math.radians(15)
# IK solvers and the animator's poles place knees and elbows, so those bones get this much more.
_BENDING, _MORE = [joint for limb in LIMBS for joint in limb[:2]], 4
# Each frame costs an evaluation of the whole scene, so a long take is sampled.
_MOST_FRAMES = 150
_MOST_STRETCHED = 0.1


def check_played(
    scene: Scene, rig: Object, role: Role, written: Written, props: Mapping[Object, FloatArray]
) -> None:
    """Raises `InputError`. The rig and the props must have their new Actions.

    Args:
        props: The world matrix that each should have on each of the shot's frames.
    """
    binding, (first, last) = role.binding, role.shot.frames
    step, asked = len(written.times) // _MOST_FRAMES + 1, {t.frame for t in role.shot.targets}
    times = {i: time for i, time in written.times.items() if i % step == 0 or time in asked}
    most, played = _FARTHEST * smpl.size(binding.skeleton), []
    with evaluating(scene, [rig, *props]), visiting_frames(scene):
        for time in times.values():
            go_to(scene, time)
            played.append(world_matrices(rig, binding))
            for item, matrices in props.items() if time % 1 == 0 and time <= last else ():
                _check_prop(item, matrices[int(time) - first], time, most)
    if played:
        wanted, rows = to_poses(binding, written.motion, role.joins), list(times)
        seen = body_poses(binding, np.array(played))
        metres = np.linalg.norm(seen.positions - wanted.positions[rows], axis=-1)
        angles = rot.angle_between(seen.rotations, wanted.rotations[rows])
        _check_body(rig, role, list(times.values()), metres, angles, most)


def _check_body(
    rig: Object,
    role: Role,
    frames: list[float],
    metres: FloatArray,
    angles: FloatArray,
    most: float,
) -> None:
    """The errors have a row for each frame, and a column for each of the body's bones."""
    binding = role.binding
    names, allowed = binding.fit.body.names, np.full(len(binding.fit.body), np.inf)
    for joint, bone in enumerate(binding.fit.joints):
        if bone is not None:
            allowed[bone] = _MORE if joint in _BENDING else 1
    excess = np.maximum(metres / most, angles / _MOST_TURNED) / allowed
    if faulty := np.flatnonzero(excess.max(axis=0) > 1).tolist():
        # Parents come first, so this is where the fault starts.
        worst = int(excess[:, faulty[0]].argmax()), faulty[0]
        way, degrees = metres[worst], math.degrees(angles[worst])
        amount = f"{way:.2f} m" if way > most else f"{degrees:.0f} degrees"
        what = f'the bone "{names[faulty[0]]}" of "{rig.name}" is {amount}'
        bones = upstream(rig, (names[bone] for bone in faulty))
        cause = _drivers(rig, bones) or _constraints(rig, bones, binding) or _stretches(bones, role)
        raise _refusal(rig, what, frames[worst[0]], cause)


def _check_prop(item: Object, wanted: FloatArray, frame: float, most: float) -> None:
    corners = np.c_[np.array(item.bound_box), np.ones(8)].T
    way = np.linalg.norm((in_metres(item.matrix_world) - wanted) @ corners, axis=0).max()
    if way > most:
        raise _refusal(item, f'the prop "{item.name}" is {way:.2f} m', frame, _drivers(item, {""}))


def _refusal(item: Object, what: str, frame: float, cause: str) -> InputError:
    cause = (
        cause or f'Something besides its keys moves "{item.name}", such as a parent or a script.'
    )
    return InputError(
        f"Blender would not play the take as it was made: on frame {frame:g}, {what} off. "
        f"{cause} Nothing was baked."
    )


def _drivers(item: Object, bones: set[str]) -> str:
    """The cause, if drivers set the transforms of these bones. The object itself is ``""``."""
    channels = (channel_of(each) for each in item.animation_data.drivers if not each.mute)
    driven = [
        f'"{bone or item.name}"'
        for bone, name in filter(None, channels)
        # Rigify drives its own mechanism.
        if bone in bones and name.removeprefix("delta_") in TRANSFORMS and bone[:4] != "MCH-"
    ]
    names = ", ".join(dict.fromkeys(driven))
    return names and f"Drivers override the keys on {names}. Delete or mute those drivers."


def _stretches(bones: set[str], role: Role) -> str:
    """The cause, if a pose that the take has to meet stretches some of these bones."""
    stretched = {
        f'"{bone}"'
        for key in role.joins.values()
        for bone in bones & key.bases.keys()
        if np.ptp(scale_of(key.bases[bone])) > _MOST_STRETCHED
    }
    names = ", ".join(sorted(stretched))
    return names and f"The scale of {names} shears the bones below. Clear it, and its keys."


def _constraints(rig: Object, bones: set[str], binding: Binding) -> str:
    """The cause, if the take is played through constraints on these bones."""
    acting = [
        f'"{each.name}" on "{bone}"'
        for bone in sorted(bones)
        for each in rig.pose.bones[bone].constraints
        if is_on(each) and (bone, each.name) not in binding.overrides
        if not is_rigifys(rig, bone, each)
    ]
    names = ", ".join(acting[:3])
    return names and f"These constraints do not follow it: {names}. Free them, or turn them off."
