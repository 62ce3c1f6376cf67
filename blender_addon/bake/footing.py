"""Remember where a take's feet are planted, and plant them there again after an edit."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, interpolate, runs
from ...rigs.contacts import speeds, stance_mask
from ...rigs.errors import InputError
from ...rigs.ik import reach
from ...rigs.motion import Motion
from ..blender import keyframes
from ..blender.curves import action_of, ensure_curve
from ..blender.keyframes import coincide
from ..blender.pose import REST, Channel, rotation_name, write_pose
from ..blender.scene import evaluating, scene_fps, visiting_frames
from ..blender.units import in_metres
from ..rigging.binding import Binding, bind, read_key, to_channels, to_motion
from ..rigging.constraints import as_seen
from ..rigging.mechanism import compose
from ..rigging.solve import RigKey
from ..takes.ledger import packed, unpacked
from .bezier import fit

# For the default character: a sole this slow, in m/s, stands on something at any height.
_STANDING = 0.08
# In metres: how closely the legs' new keys follow them, and the length that a turn is judged at.
_CLOSELY, _LEG = 0.0015, 0.6


@dataclass(frozen=True, eq=False)
class Played:
    binding: Binding
    keys: list[RigKey]
    motion: Motion
    carriers: FloatArray
    values: dict[Channel, FloatArray]


def planted_feet(motion: Motion) -> BoolArray:
    """Shape (frames, feet)."""
    soles = smpl.sole_positions(motion) / smpl.size(motion.skeleton)
    return stance_mask(motion) | (speeds(soles, motion.fps).min(axis=-1) < _STANDING)


def contacts(planted: BoolArray) -> BoolArray:
    """The frames on which a foot comes down, and the last before it lifts."""
    around = np.pad(planted, ((1, 1), (0, 0)))
    return np.asarray((planted & ~(around[:-2] & around[2:])).any(axis=1))


def carrier_of(rig: Object, binding: Binding) -> str:
    """The bone that takes the hips along, and the footprints too. The object itself is ``""``."""
    parent = rig.pose.bones[binding.layout.controls.travel].parent
    return parent.name if parent else ""


def footing_of(
    binding: Binding, first: int, motion: Motion, planted: BoolArray, carriers: FloatArray
) -> str:
    """As an Action stores it. ``carriers`` are the world matrices of the rig's `carrier_of`."""
    matrices = np.concatenate([_ankles(binding, motion), carriers[:, None]], axis=1)
    stored = {"first": first, "planted": packed(planted), "matrices": packed(matrices)}
    return json.dumps(stored)


def read_footing(scene: Scene, rig: Object, frames: range) -> str:
    """From what the rig plays now."""
    played = read_played(scene, rig, frames)
    planted = planted_feet(played.motion)
    return footing_of(played.binding, frames[0], played.motion, planted, played.carriers)


def plant_again(scene: Scene, rig: Object) -> float:
    """Key the legs in the active Action, be it a layer or not. Gives the worst miss in metres.

    A foot goes back to its footprint. One in IK has moved only if the animator moved it, so that
    is held still where it now is.
    """
    if not ((action := action_of(rig)) and action.bodydouble.footing):
        raise InputError(
            "Nothing records where the feet were. Before you edit, bake the take with Editable "
            "Curves or add an adjustment layer."
        )
    stored = json.loads(action.bodydouble.footing)
    planted = unpacked(stored["planted"]).reshape(-1, 2) > 0
    before = unpacked(stored["matrices"]).reshape(-1, 3, 4, 4).astype(float)
    frames = range(stored["first"], stored["first"] + len(planted))
    played = read_played(scene, rig, frames)
    binding, motion, worst = played.binding, played.motion, 0.0
    now, every = _ankles(binding, motion), np.arange(len(frames))
    in_ik = {c.limb: c.bone for c in binding.layout.controls.controls}
    for side in np.flatnonzero(planted.any(axis=0)).tolist():
        goals, on, ankle = before[:, side].copy(), planted[:, side], smpl.ANKLES[side]
        for start, stop in runs(on):
            at = (start + stop) // 2
            is_own = side in in_ik and in_ik[side] not in played.keys[at].idle
            new, old = (
                (now[at, side], goals[at]) if is_own else (played.carriers[at], before[at, 2])
            )
            goals[start:stop] = new @ np.linalg.inv(old) @ goals[start:stop]
        # A swinging foot goes evenly from one correction to the next.
        turns = rot.to_rotvec(goals[on, :3, :3] @ rot.inverse(now[on, side, :3, :3]))
        moves = interpolate(every, every[on], np.c_[(goals - now[:, side])[on, :3, 3], turns])
        places = motion.positions[:, ankle] + moves[:, :3]
        turned = rot.from_rotvec(moves[:, 3:]) @ motion.world_rotations[:, ankle]
        motion = reach(motion, ankle, places, turned)
        worst = max(worst, np.linalg.norm(motion.positions[:, ankle] - places, axis=1)[on].max())
    _key_legs(rig, played, motion, np.array(frames, float), contacts(planted))
    return float(worst)


def _ankles(binding: Binding, motion: Motion) -> FloatArray:
    places = motion.positions[:, smpl.ANKLES] + (0, 0, binding.floor)
    return compose(motion.world_rotations[:, smpl.ANKLES], places)


def read_played(scene: Scene, rig: Object, frames: range) -> Played:
    with evaluating(scene, [rig]), visiting_frames(scene):
        scene.frame_set(frames[0])
        binding, bones, keys, carriers, rows = bind(rig), rig.pose.bones, [], [], []
        carrier = carrier_of(rig, binding)
        channels = [
            (bone, name)
            for bone in binding.bones
            for name in ("location", rotation_name(bones[bone]))
        ]
        for frame in frames:
            scene.frame_set(frame)
            keys.append(as_seen(rig, binding, read_key(rig, binding)))
            own = np.array(bones[carrier].matrix) if carrier else np.eye(4)
            carriers.append(in_metres(rig.matrix_world) @ own)
            rows.append([getattr(bones[bone], name)[:] for bone, name in channels])
    motion = to_motion(binding, np.array([key.matrices for key in keys]), scene_fps(scene), 0)
    values = dict(zip(channels, map(np.array, zip(*rows, strict=True)), strict=True))
    return Played(binding, keys, motion, np.array(carriers), values)


def _key_legs(
    rig: Object, played: Played, motion: Motion, frames: FloatArray, needed: BoolArray
) -> None:
    """Add the change from what is played to that motion to the Action's own curves."""
    binding, is_adjustment = played.binding, rig.animation_data.action_blend_type == "COMBINE"
    write_pose(rig, {channel: tuple(values[0]) for channel, values in played.values.items()})
    placements = np.array([key.placement for key in played.keys])
    old, new = (
        to_channels(rig, binding, each, placements, dict(enumerate(played.keys)))
        for each in (played.motion, motion)
    )
    curves, columns, scales = list[Any](), list[Any](), list[Any]()
    for bone, name in new.keys() & played.values.keys():
        scale = binding.size if name == "location" else _LEG * smpl.size(binding.skeleton)
        scale *= (2 if name == "rotation_quaternion" else 1) / _CLOSELY
        if np.abs(new[bone, name] - old[bone, name]).max() * scale < 0.3:
            continue
        path = rig.pose.bones[bone].path_from_id(name)
        own = (
            np.tile(REST[name], (len(frames), 1)) * 1.0
            if is_adjustment
            else played.values[bone, name].copy()
        )
        made = [ensure_curve(rig, path, index, bone) for index in range(own.shape[1])]
        for index, curve in enumerate(made):
            if len(curve.keyframe_points):
                own[:, index] = keyframes.sampled(curve, frames)
                needed = needed | coincide(frames, keyframes.points(curve)[:, 0])
        if name == "rotation_quaternion":
            turn, was, wanted = map(rot.from_quaternion, (own, old[bone, name], new[bone, name]))
            turned = rot.to_quaternion(turn @ rot.inverse(was) @ wanted)
            own = rot.continuous(np.vstack([own[0], turned]))[1:]
        else:
            own += new[bone, name] - old[bone, name]
        curves, columns, scales = curves + made, [*columns, own], scales + [scale] * len(made)
    if curves:
        fitted = fit(frames, np.hstack(columns), np.array(scales), needed)
        for index, curve in enumerate(curves):
            keys = keyframes.read(curve)
            outside = (keys["co"][:, 0] < frames[0] - 0.5) | (keys["co"][:, 0] > frames[-1] + 0.5)
            kept = keyframes.picked(keys, outside)
            keyframes.write(curve, keyframes.merged(kept, fitted.keys(index, generated=False)))
    rig.update_tag(refresh={"TIME"})
