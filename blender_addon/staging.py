"""Read the scene into a shot, with what is needed to bring the take back into the scene."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..bridge.report import Report
from ..bridge.shot import Shot
from ..rigs.arrays import FloatArray
from ..rigs.errors import InputError
from .binding import (
    Binding,
    RigKey,
    bind,
    body_mass,
    read_key,
    to_motion,
    uniform_scale,
    world_matrices,
)
from .directions import assist_ranges, directed, listed_beats, markers
from .guided.properties import is_guided
from .inbetween.filling import Filling
from .pose import Pose, evaluating, go_to, is_animated, may_move, read_pose, visiting_frames
from .properties import action_of, check_version, in_scene, stored_report
from .props import Mover, prop_warnings, read_movers
from .takes import follow, moved_props

_HISTORY_SECONDS, _FUTURE_SECONDS = 1.0, 0.5


@dataclass(frozen=True, eq=False)
class Staging:
    """A shot and its place in the scene. It holds no Blender data, so it outlives an undo.

    Attributes:
        placements: The armature's world matrix on each of the shot's frames.
        lead_in: The bones' own values on the frames up to the one before the shot.
        lead_out: The same from the frame after it, if those frames are to be kept.
        warnings: What in the scene will keep the baked take from playing as it was generated.
        joins: The rig's poses that the take has to meet, by their index in it.
        filling: Where in-betweens go. Any other take replaces all of its frames.
        settings: The panel's, for the take to remember.
        amends: The report of the take of which this redoes a part.
        roles: Everyone in the shot, if it has several characters. The rest is then the first's.
    """

    shot: Shot
    binding: Binding
    placements: FloatArray
    lead_in: tuple[Pose, ...]
    lead_out: tuple[Pose, ...]
    movers: tuple[Mover, ...]
    warnings: tuple[str, ...]
    joins: Mapping[int, RigKey] = field(default_factory=dict)
    filling: Filling | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    amends: Report | None = None
    roles: tuple["Role", ...] = ()


@dataclass(frozen=True, eq=False)
class Role:
    """One character's part in a shot.

    Attributes:
        actor: What it goes by in the shot, which stays when the armature is renamed.
        staging: Its own, as if it were alone.
    """

    rig_uid: int
    actor: str
    staging: Staging


def roles_in(staging: Staging, rig: Object) -> tuple[Role, ...]:
    return staging.roles or (Role(rig.session_uid, "", staging),)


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
    with reading(scene, rig):
        # This refuses a range that is too long before any time is spent on visiting its frames.
        if existing:
            first, last = simulated_range(scene, rig)
            if last <= first:
                raise InputError(f"Bake Physics needs 2 or more frames, and has {first} to {last}.")
            return _stage_animation(scene, rig, outline(scene, rig, (first, last), physics="final"))
        beats = listed_beats(rig)
        spans = [beat.frames for beat in beats]
        spans += [(path.frame_start, path.frame_end) for path in rig.bodydouble.paths]
        if not spans:
            raise InputError(
                'There is no beat. Add one and say what happens, such as "walk forward".'
            )
        frames = min(map(min, spans)), max(map(max, spans))
        return stage_plan(scene, rig, outline(scene, rig, frames, beats=beats))


@contextmanager
def reading(scene: Scene, rig: Object) -> Iterator[None]:
    """Make the rig and its markers readable on any frame, and then put everything back."""
    check_version(rig)
    check_animatable(rig)
    follow(rig)
    items = [item for item in (*markers(rig), *moved_props(rig)) if in_scene(item, scene)]
    with evaluating(scene, [rig, *items]), visiting_frames(scene):
        yield


def outline(scene: Scene, rig: Object, frames: tuple[int, int], **fields: Any) -> Shot:
    """As much of a shot as is known without going to another frame."""
    settings = rig.bodydouble
    fields["physics"] = physics_for(rig, fields.get("physics", settings.physics))
    return Shot(
        frames,
        scene_fps(scene),
        seed=settings.seed,
        engine=settings.engine,
        control=settings.control if settings.engine == "amdm" else "auto",
        guidance=_typed(settings.guidance) if is_guided(rig) else 1.0,
        simulator=settings.simulator,
        tracker=settings.tracker if has_tracker_choice(rig) else "auto",
        gravity=_typed(settings.gravity),
        strength=_typed(settings.strength),
        mass=body_mass(rig) if settings.use_auto_mass else _typed(settings.mass),
        assist=assist_ranges(rig, range(frames[0], frames[1] + 1)),
        **fields,
    )


def has_tracker_choice(rig: Object) -> bool:
    """Isaac Gym has only the policy, and Diffuse-CLoC needs no tracker."""
    return rig.bodydouble.simulator == "mujoco" and not is_guided(rig)


def physics_for(rig: Object, chosen: str) -> str:
    """Diffuse-CLoC always simulates. The setting, which the panel then hides, is left as it is."""
    return "preview" if chosen == "off" and is_guided(rig) else chosen


def stage_plan(
    scene: Scene, rig: Object, shot: Shot, clip: bool = False, goes_on: bool = False
) -> Staging:
    """Complete an `outline` that is to be planned. Call it while `reading`.

    Args:
        clip: As for `directed`.
        goes_on: The frames after it are kept, and it has to lead into them.
    """
    first, last = shot.frames
    scene.frame_set(first - 1)
    binding = bind(rig)
    history, before = lead_in(scene, rig, binding, first)
    joins = {-1: read_key(rig, binding)}
    shot = replace(shot, character=binding.skeleton, history=to_motion(binding, history, shot.fps))
    after: tuple[Pose, ...] = ()
    if goes_on:
        future, after = lead_out(scene, rig, binding, last)
        shot = replace(shot, future=to_motion(binding, future, shot.fps, 0))
        scene.frame_set(last + 1)
        joins[shot.frame_count] = read_key(rig, binding)
    shot = directed(scene, rig, shot, binding, clip)
    return _placed(scene, rig, shot, binding, (before, after), joins)


def _stage_animation(scene: Scene, rig: Object, shot: Shot) -> Staging:
    first, last = shot.frames
    scene.frame_set(first)
    binding = bind(rig)
    _, before = lead_in(scene, rig, binding, first)
    joins = {-1: read_key(rig, binding)}
    matrices = []
    for frame in range(first, last + 1):
        scene.frame_set(frame)
        matrices.append(world_matrices(rig, binding))
    _, after = lead_out(scene, rig, binding, last, seconds=0)
    scene.frame_set(last + 1)
    joins[shot.frame_count] = read_key(rig, binding)
    motion = to_motion(binding, np.array(matrices), shot.fps, len(matrices))
    shot = replace(shot, character=binding.skeleton, motion=motion)
    # The lists may be meant for more frames than are simulated now.
    shot = directed(scene, rig, shot, binding, clip=True)
    return _placed(scene, rig, shot, binding, (before, after), joins)


def _placed(
    scene: Scene,
    rig: Object,
    shot: Shot,
    binding: Binding,
    around: tuple[tuple[Pose, ...], tuple[Pose, ...]],
    joins: Mapping[int, RigKey],
) -> Staging:
    frames = range(shot.frames[0], shot.frames[1] + 1)
    start = frames[0] - (shot.motion is None)
    placements = placements_on(scene, rig, start, frames)
    movers = read_movers(scene, rig, start, frames)
    warnings = (*binding.warnings, *prop_warnings(scene, rig, frames))
    return Staging(shot, binding, placements, *around, movers, warnings, joins)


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


def lead_in(
    scene: Scene, rig: Object, binding: Binding, first: int
) -> tuple[FloatArray, tuple[Pose, ...]]:
    """The history's world matrices, and the poses that the new Action must keep playing.

    It leaves the scene on the frame before the first.
    """
    count = math.ceil(_HISTORY_SECONDS * scene_fps(scene)) if is_animated(rig) else 1
    start = first - count
    if _has_strips(rig):
        # The new Action covers the strips, so it has to carry what they did before the shot.
        start = min(start, scene.frame_start)
    matrices, poses = _played(scene, rig, binding, range(start, first))
    # A held pose is sent as one pose, whether or not keys hold it. The first take keys the pose
    # it started from, and the same seed must give the same take after that too.
    still = np.allclose(matrices[-count:], matrices[-1], rtol=0, atol=1e-6)
    return matrices[-1:] if still else matrices[-count:], poses


def lead_out(
    scene: Scene, rig: Object, binding: Binding, last: int, seconds: float = _FUTURE_SECONDS
) -> tuple[FloatArray, tuple[Pose, ...]]:
    """The future's world matrices, and the later poses that the new Action must keep playing."""
    count = max(1, math.ceil(seconds * scene_fps(scene)))
    end = max(last + count, scene.frame_end) if _has_strips(rig) else last + count
    matrices, poses = _played(scene, rig, binding, range(last + 1, end + 1))
    return matrices[:count], poses


def _has_strips(rig: Object) -> bool:
    return bool(rig.animation_data and rig.animation_data.nla_tracks)


def _played(
    scene: Scene, rig: Object, binding: Binding, frames: range
) -> tuple[FloatArray, tuple[Pose, ...]]:
    matrices, poses = [], []
    for frame in frames:
        scene.frame_set(frame)
        matrices.append(world_matrices(rig, binding))
        poses.append(read_pose(rig))
    return np.array(matrices), tuple(poses)


def placements_on(scene: Scene, rig: Object, start: float, times: Sequence[float]) -> FloatArray:
    """The armature's world matrix at each time. Its scale must stay what it is at ``start``."""
    go_to(scene, start)
    placements = np.tile(np.array(rig.matrix_world), (len(times), 1, 1))
    if may_move(rig):
        scale = uniform_scale(rig, placements[0])
        for index, time in enumerate(times):
            go_to(scene, time)
            placements[index] = rig.matrix_world
            if not math.isclose(uniform_scale(rig, placements[index]), scale, rel_tol=1e-3):
                raise InputError(
                    f'"{rig.name}" changes scale on frame {time:g}. Keep one scale for the shot.'
                )
    return placements
