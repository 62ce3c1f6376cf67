"""Read the scene into a shot, with what is needed to bring the take back into the scene."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..bridge.shot import Beat, Shot, Target
from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError
from .binding import Binding, bind, to_motion, uniform_scale, world_matrices
from .curves import all_curves
from .pose import Pose, evaluating, read_pose, visiting_frames
from .properties import check_version, in_scene, joint_label

_HISTORY_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Staging:
    """A shot and its place in the scene. It holds no Blender data, so it outlives an undo.

    Attributes:
        placements: The armature's world matrix on each of the shot's frames.
        lead_in: The bones' own values on the frames up to the one before the shot.
        warnings: What in the scene will keep the baked take from playing as it was generated.
    """

    shot: Shot
    binding: Binding
    placements: FloatArray
    lead_in: tuple[Pose, ...]
    warnings: tuple[str, ...]


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def stage(scene: Scene, rig: Object) -> Staging:
    """Raises `InputError` for a scene that cannot be generated, and changes nothing in it."""
    check_version(rig)
    check_animatable(rig)
    settings, fps = rig.bodydouble, scene_fps(scene)
    beats = tuple(Beat(beat.text, (beat.frame_start, beat.frame_end)) for beat in settings.beats)
    if not beats:
        raise InputError('There is no beat. Add one and say what happens, such as "walk forward".')
    first, last = min(beat.frames[0] for beat in beats), max(beat.frames[1] for beat in beats)
    # This refuses a range that is too long before any time is spent on visiting its frames.
    Shot((first, last), fps, beats=beats)

    empties = [target.empty for target in settings.targets if in_scene(target.empty, scene)]
    with evaluating(scene, [rig, *empties]), visiting_frames(scene):
        scene.frame_set(first - 1)
        binding = bind(rig)
        matrices, lead_in = _lead_in(scene, rig, first)
        targets = tuple(_target(scene, target, binding.floor) for target in settings.targets)
        placements = _placements(scene, rig, range(first, last + 1))
    shot = Shot(
        (first, last),
        fps,
        seed=settings.seed,
        physics=settings.physics,
        beats=beats,
        targets=targets,
        character=binding.skeleton,
        history=to_motion(binding, matrices, fps),
    )
    return Staging(shot, binding, placements, lead_in, _warnings(rig))


def check_animatable(rig: Object) -> None:
    animation = rig.animation_data
    if rig.library:
        problem = "is linked from another file. Make it local, or make a library override"
    elif rig.mode == "EDIT":
        problem = "is in Edit Mode. Switch to Object Mode or Pose Mode"
    elif rig.data.pose_position == "REST":
        problem = "shows its Rest Position. Choose Pose Position in its armature properties"
    elif animation and animation.use_tweak_mode:
        problem = "has an NLA strip in Tweak Mode. Leave that mode with Tab in the NLA editor"
    elif animation and (animation.action_blend_type != "REPLACE" or animation.action_influence < 1):
        problem = "blends its Action. In the NLA editor, set Blending to Replace and Influence to 1"
    else:
        return
    raise InputError(f'"{rig.name}" {problem}.')


def facing(marker: Object) -> float:
    """The heading of an object's -Y axis, in radians."""
    matrix = marker.matrix_world
    return math.atan2(-matrix[0][1], matrix[1][1])


def _is_animated(item: Object) -> bool:
    bones = item.pose.bones if item.pose else ()
    return bool(item.animation_data) or any(bone.constraints for bone in bones) or _may_move(item)


def _may_move(item: Object) -> bool:
    """Whether the object's own place, as opposed to its pose, can depend on the frame."""
    if item.constraints or (item.parent and _is_animated(item.parent)):
        return True
    return item.animation_data is not None and any(
        not curve.data_path.startswith("pose.") for curve in all_curves(item.animation_data)
    )


def _lead_in(scene: Scene, rig: Object, first: int) -> tuple[FloatArray, tuple[Pose, ...]]:
    """The history's world matrices, and the poses that the new Action must keep playing."""
    count = math.ceil(_HISTORY_SECONDS * scene_fps(scene)) if _is_animated(rig) else 1
    start = first - count
    if rig.animation_data and rig.animation_data.nla_tracks:
        # The new Action covers the strips, so it has to carry what they did before the shot.
        start = min(start, scene.frame_start)
    matrices, poses = [], []
    for frame in range(start, first):
        scene.frame_set(frame)
        matrices.append(world_matrices(rig))
        poses.append(read_pose(rig))
    # A held pose is sent as one pose, whether or not keys hold it. The first take keys the pose
    # it started from, and the same seed must give the same take after that too.
    still = np.allclose(matrices[-count:], matrices[-1], rtol=0, atol=1e-6)
    return np.array(matrices[-1:] if still else matrices[-count:]), tuple(poses)


def _placements(scene: Scene, rig: Object, frames: range) -> FloatArray:
    scene.frame_set(frames[0] - 1)
    placements = np.tile(np.array(rig.matrix_world), (len(frames), 1, 1))
    if _may_move(rig):
        scale = uniform_scale(rig, placements[0])
        for index, frame in enumerate(frames):
            scene.frame_set(frame)
            placements[index] = rig.matrix_world
            if not math.isclose(uniform_scale(rig, placements[index]), scale, rel_tol=1e-3):
                raise InputError(
                    f'"{rig.name}" changes scale on frame {frame}. Keep one scale for the shot.'
                )
    return placements


def _target(scene: Scene, target: Any, floor: float) -> Target:
    if not in_scene(target.empty, scene):
        raise InputError(
            f"The empty of the {joint_label(target.joint).lower()} target on frame {target.frame} "
            "was deleted. Pick another for it, or remove the target from the list."
        )
    scene.frame_set(target.frame)
    marker = target.empty
    x, y, z = marker.matrix_world.translation
    return Target(
        target.joint,
        target.frame,
        (x, y, z - floor if target.use_height else None),
        math.degrees(facing(marker)) if target.use_facing else None,
        target.empty.name,
    )


def _warnings(rig: Object) -> tuple[str, ...]:
    constrained = [
        name
        for name in smpl.NAMES
        if any(item.enabled and item.influence > 0 for item in rig.pose.bones[name].constraints)
    ]
    if not constrained:
        return ()
    return (f"Constraints act on top of the take, which ignores them: {', '.join(constrained)}.",)
