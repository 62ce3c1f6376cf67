"""Read the scene into a shot, with what is needed to bring the take back into the scene."""

import math
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ..bridge.shot import Beat, Shot
from ..rigs import smpl
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError
from .binding import Binding, bind, to_motion, uniform_scale, world_matrices
from .directions import assist_ranges, markers, read_push, read_target, read_task
from .pose import Pose, evaluating, is_animated, may_move, read_pose, visiting_frames
from .properties import action_of, check_version, in_scene, stored_report
from .props import Mover, prop_warnings, read_movers, read_prop
from .takes import follow, moved_props

_HISTORY_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Staging:
    """A shot and its place in the scene. It holds no Blender data, so it outlives an undo.

    Attributes:
        placements: The armature's world matrix on each of the shot's frames.
        lead_in: The bones' own values on the frames up to the one before the shot.
        lead_out: The same from the frame after it, if those frames are to be kept.
        warnings: What in the scene will keep the baked take from playing as it was generated.
    """

    shot: Shot
    binding: Binding
    placements: FloatArray
    lead_in: tuple[Pose, ...]
    lead_out: tuple[Pose, ...]
    movers: tuple[Mover, ...]
    warnings: tuple[str, ...]


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def simulated_range(scene: Scene, rig: Object) -> tuple[int, int]:
    """The frames that Bake Physics works on."""
    settings, action = rig.bodydouble, action_of(rig)
    if settings.use_range:
        return settings.frame_start, settings.frame_end
    if action is None or action.frame_range[0] == action.frame_range[1]:
        return scene.frame_start, scene.frame_end
    first, last = math.floor(action.frame_range[0]), math.ceil(action.frame_range[1])
    if (report := stored_report(action)) and report.engine == "none" and report.frames:
        # The keys just outside a simulation are the original's, which may be far from it.
        first += first + 1 == report.frames[0].frame
        last -= last - 1 == report.frames[-1].frame
    return first, last


def stage(scene: Scene, rig: Object, existing: bool = False) -> Staging:
    """Raises `InputError` for a scene that cannot be generated, and changes nothing in it.

    Args:
        existing: Simulate the rig's animation, in place of planning its beats.
    """
    check_version(rig)
    check_animatable(rig)
    follow(rig)
    settings = rig.bodydouble
    # This refuses a range that is too long before any time is spent on visiting its frames.
    shot = _outline(scene, rig, existing)
    frames = range(shot.frames[0], shot.frames[1] + 1)
    start = frames[0] if existing else frames[0] - 1
    # The lists may be meant for more frames than are simulated now.
    targets = [entry for entry in settings.targets if entry.frame in frames or not existing]
    pushes = [entry for entry in settings.pushes if entry.frame in frames or not existing]

    items = [item for item in (*markers(rig), *moved_props(rig)) if in_scene(item, scene)]
    with evaluating(scene, [rig, *items]), visiting_frames(scene):
        scene.frame_set(start)
        binding = bind(rig)
        props = tuple(read_prop(scene, rig, entry, binding.floor) for entry in settings.props)
        history, lead_in = _lead_in(scene, rig, frames[0])
        placements = _placements(scene, rig, start, frames)
        shot = replace(
            shot,
            targets=tuple(read_target(scene, entry, binding.floor) for entry in targets),
            pushes=tuple(read_push(scene, entry) for entry in pushes),
            props=props,
            character=binding.skeleton,
        )
        if existing:
            matrices, lead_out = _animation(scene, rig, frames)
            shot = replace(shot, motion=to_motion(binding, matrices, shot.fps, len(frames)))
        else:
            tasks = [read_task(scene, beat) for beat in settings.beats]
            beats = [replace(beat, task=task) for beat, task in zip(shot.beats, tasks, strict=True)]
            shot = replace(shot, beats=tuple(beats), history=to_motion(binding, history, shot.fps))
            lead_out = ()
        movers = read_movers(scene, rig, start, frames)
        warnings = (*_warnings(rig), *prop_warnings(scene, rig, frames))
    return Staging(shot, binding, placements, lead_in, lead_out, movers, warnings)


def _outline(scene: Scene, rig: Object, existing: bool) -> Shot:
    """As much of the shot as is known without going to another frame."""
    settings = rig.bodydouble
    listed = () if existing else settings.beats
    beats = tuple(Beat(beat.text, (beat.frame_start, beat.frame_end)) for beat in listed)
    if existing:
        first, last = simulated_range(scene, rig)
        if last <= first:
            raise InputError(f"Bake Physics needs 2 or more frames, and has {first} to {last}.")
    elif beats:
        first, last = min(beat.frames[0] for beat in beats), max(beat.frames[1] for beat in beats)
    else:
        raise InputError('There is no beat. Add one and say what happens, such as "walk forward".')
    return Shot(
        (first, last),
        scene_fps(scene),
        seed=settings.seed,
        physics="final" if existing else settings.physics,
        beats=beats,
        gravity=_typed(settings.gravity),
        strength=_typed(settings.strength),
        mass=None if settings.use_auto_mass else _typed(settings.mass),
        assist=assist_ranges(rig, range(first, last + 1)),
    )


def _typed(value: float) -> float:
    """Blender keeps single precision, in which 9.81 is not the shot's default."""
    return float(f"{value:.6g}")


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


def _lead_in(scene: Scene, rig: Object, first: int) -> tuple[FloatArray, tuple[Pose, ...]]:
    """The history's world matrices, and the poses that the new Action must keep playing."""
    count = math.ceil(_HISTORY_SECONDS * scene_fps(scene)) if is_animated(rig) else 1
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


def _animation(scene: Scene, rig: Object, frames: range) -> tuple[FloatArray, tuple[Pose, ...]]:
    """The world matrices on the frames, and the later poses that the new Action must keep."""
    matrices, poses = [], []
    for frame in frames:
        scene.frame_set(frame)
        matrices.append(world_matrices(rig))
    has_strips = rig.animation_data and rig.animation_data.nla_tracks
    end = max(frames.stop, scene.frame_end) if has_strips else frames.stop
    for frame in range(frames.stop, end + 1):
        scene.frame_set(frame)
        poses.append(read_pose(rig))
    return np.array(matrices), tuple(poses)


def _placements(scene: Scene, rig: Object, start: int, frames: range) -> FloatArray:
    scene.frame_set(start)
    placements = np.tile(np.array(rig.matrix_world), (len(frames), 1, 1))
    if may_move(rig):
        scale = uniform_scale(rig, placements[0])
        for index, frame in enumerate(frames):
            scene.frame_set(frame)
            placements[index] = rig.matrix_world
            if not math.isclose(uniform_scale(rig, placements[index]), scale, rel_tol=1e-3):
                raise InputError(
                    f'"{rig.name}" changes scale on frame {frame}. Keep one scale for the shot.'
                )
    return placements


def _warnings(rig: Object) -> tuple[str, ...]:
    constrained = [
        name
        for name in smpl.NAMES
        if any(item.enabled and item.influence > 0 for item in rig.pose.bones[name].constraints)
    ]
    if not constrained:
        return ()
    return (f"Constraints act on top of the take, which ignores them: {', '.join(constrained)}.",)
