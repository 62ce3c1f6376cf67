"""Move a character's travel from its hips to its root, or take it out, in the Action that it plays.

Only the curves that have to change are rewritten: the root's, and those of the bones that hang
from it. Everything else, fingers and faces too, stays as it was keyed.
"""

import re
from dataclasses import replace

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ...rigs.travel import travel_of
from ..blender.curves import channel_of, own_curves, replace_keys
from ..blender.pose import TRANSFORMS
from ..blender.scene import ancestors, evaluating, scene_fps, visiting_frames
from ..blender.units import in_metres
from ..rigging.binding import Binding, in_own_mode, to_motion, world_matrices
from ..rigging.mechanism import Mechanism, compose, read_bones, rotation_of, scale_of
from ..rigging.tree import is_on, is_rigify
from ..takes.playing import keep_home

# Unreal's helper bones, each with the bone that it has to stay on.
_UNREAL = {f"ik_{end}_{side}": f"{end}_{side}" for end in ("foot", "hand") for side in "lr"}
_UNREAL["ik_hand_gun"] = "hand_r"
_ROOT = re.compile(r"(.*[:|_. -])?root", re.IGNORECASE)
# A root that is this near to the body, in metres at the default size and in radians, starts where
# it is. Any other starts under the body.
_NEAR, _NEARLY = 0.2, np.radians(45)
_SAME = 1e-6


def root_bone(rig: Object, binding: Binding) -> PoseBone | None:
    """The bone above the hips that carries the whole character. With none, the object does."""
    bones = rig.pose.bones
    above = (
        [bones.get("root")]
        if is_rigify(rig)
        else bones[binding.layout.controls.travel].parent_recursive
    )
    free = [bone for bone in above if bone and not any(map(is_on, bone.constraints))]
    return next((bone for bone in free if _ROOT.fullmatch(bone.name)), free[-1] if free else None)


def home_of(rig: Object, binding: Binding) -> tuple[FloatArray, float]:
    """Where the root now is on the floor, and which way the rest pose would face on it."""
    carrier = rest = in_metres(rig.matrix_world)
    if root := root_bone(rig, binding):
        carrier = rest @ np.array(root.matrix)
        rest = carrier @ np.linalg.inv(np.array(root.bone.matrix_local))
    heading = to_motion(binding, (rest @ binding.rest)[None], 30, 0).headings[0]
    return carrier[:3, 3] * [1, 1, 0], float(heading)


def key_travel(
    scene: Scene,
    rig: Object,
    binding: Binding,
    frames: range,
    in_place: bool,
    centred: bool = False,
) -> Motion:
    """Gives the motion that the rig then plays.

    Args:
        binding: As on the first of the frames.
        centred: Also move it all to start at the world's origin, facing -Y. The object's keys
            are then in the world, for when it has been taken from any parent.
    """
    bones, root = rig.pose.bones, root_bone(rig, binding)
    if not root:
        _check_skin(scene, rig)
    keyed = filter(None, map(channel_of, own_curves(rig)))
    names = {bone for bone, name in keyed if name in TRANSFORMS and bone in bones}
    names |= binding.layout.written.keys()
    helpers = {ik: own for ik, own in _UNREAL.items() if ik in bones and own in bones}
    helpers = {ik: own for ik, own in helpers.items() if ik not in binding.layout.written}
    names |= {*helpers, *helpers.values(), *([root.name] if root else [])}
    order, samples = sorted(names), []
    with evaluating(scene, [rig]), visiting_frames(scene):
        for frame in frames:
            scene.frame_set(frame)
            if frame == frames[0]:
                home, mechanism = home_of(rig, binding), read_bones(rig, names)
            own = [[bones[name].matrix, bones[name].matrix_basis] for name in order]
            outer = [in_metres(rig.matrix_world), np.array(rig.matrix_basis)]
            samples.append((world_matrices(rig, binding), np.array(own), np.array(outer)))
    body, posed, placed = map(np.array, zip(*samples, strict=True))
    motion, (before, object_bases) = (
        to_motion(binding, body, scene_fps(scene), 0),
        placed.swapaxes(0, 1),
    )
    worlds = {name: before @ posed[:, index, 0] for index, name in enumerate(order)}
    bases = {name: posed[:, index, 1] for index, name in enumerate(order)}

    carry, shift = _carry(motion, *home), np.tile(np.eye(4), (len(frames), 1, 1))
    if in_place:
        shift = carry[0] @ np.linalg.inv(carry)
    if centred:
        shift = np.linalg.inv(carry[0] @ _planar(*home)) @ shift
    # The motion is measured from the floor, and what is centred comes to stand on z = 0.
    lift = compose(np.eye(3), np.array([0, 0, binding.floor]))
    moved = (np.eye(4) if centred else lift) @ shift @ np.linalg.inv(lift)
    carried = moved @ lift @ carry @ np.linalg.inv(lift)
    goals = {name: moved @ world for name, world in worlds.items()}
    after = carried @ before[0]
    if root:
        goals[root.name] = carried @ worlds[root.name][0]
        after = after[:1].repeat(len(frames), axis=0) if centred else before
        after[:, :2, 3] *= not centred
    for ik, leader in helpers.items():
        offset = rotation_of(mechanism[leader].rest).T @ rotation_of(mechanism[ik].rest)
        goals[ik] = goals[leader] @ compose(offset, np.zeros(3))

    # What the mechanism gets wrong of a rig, it gets wrong both times, so only the change is used.
    old = Mechanism(mechanism, before, worlds, bases).solve()
    new = Mechanism(mechanism, after, goals, bases).solve()
    for name, moves, turns in zip(
        order, new[0] - old[0], new[1] @ rot.inverse(old[1]), strict=True
    ):
        is_root, basis = root is not None and name == root.name, bases[name]
        if is_root or np.abs(moves).max() > _SAME:
            key_transform(rig, bones[name], frames, basis[:, :3, 3] + moves, None)
        if is_root or np.abs(turns - np.eye(3)).max() > _SAME:
            key_transform(rig, bones[name], frames, None, turns @ rotation_of(basis))
    if centred or not root:
        space = in_metres(np.eye(4)) if centred else before @ np.linalg.inv(object_bases)
        basis = np.linalg.inv(space) @ after
        key_transform(rig, rig, frames, basis[:, :3, 3], rotation_of(basis))
        for index, scale in enumerate(scale_of(basis[0]) if centred else ()):
            replace_keys(rig, "scale", index, "", np.array([[frames[0], scale]]))
    rotations = motion.rotations.copy()
    rotations[:, 0] = shift[:, :3, :3] @ rotations[:, 0]
    root_places = rot.rotate(shift[:, :3, :3], motion.root) + shift[:, :3, 3]
    return replace(motion, root=root_places, rotations=rotations)


def _check_skin(scene: Scene, rig: Object) -> None:
    for item in scene.objects:
        is_skin = any(each.type == "ARMATURE" and each.object == rig for each in item.modifiers)
        if is_skin and rig not in ancestors(item):
            raise InputError(
                f'"{rig.name}" has no root bone, so the object travels, and "{item.name}" would '
                "stay behind. Parent it to the armature."
            )


def _carry(motion: Motion, place: FloatArray, heading: float) -> FloatArray:
    """What takes the root from its home along the motion's travel, shape (frames, 4, 4)."""
    places, headings = travel_of(motion)
    if np.linalg.norm((places[0] - place)[:2]) < _NEAR * smpl.size(motion.skeleton):
        place = places[0] * [1, 1, 0]
    if abs(rot.wrap(headings[0] - heading)) < _NEARLY:
        heading = headings[0]
    return _planar(places, headings) @ np.linalg.inv(_planar(place, heading))


def _planar(places: FloatArray, headings: FloatArray | float) -> FloatArray:
    return compose(rot.about("Z", headings), places)


def key_transform(
    rig: Object,
    owner: Object | PoseBone,
    frames: range,
    locations: FloatArray | None,
    rotations: FloatArray | None,
) -> None:
    channels = [] if locations is None else [("location", locations)]
    channels += [] if rotations is None else [in_own_mode(owner, rot.to_quaternion(rotations))]
    bone = "" if owner == rig else owner.name
    group = bone or "Object Transforms"
    keep_home(rig, bone)
    for name, values in channels:
        for index, column in enumerate(values.T):
            points = np.stack([frames, column], axis=1)
            replace_keys(rig, owner.path_from_id(name), index, group, points)
