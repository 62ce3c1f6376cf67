"""One character's part in a shot, with what is needed to bring its take back into the scene."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...bridge.shot import Shot
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ...rigs.retarget.stance import stood_up
from ..blender.curves import strip_ranges
from ..blender.pose import Pose, is_animated, may_move, read_pose
from ..blender.scene import go_to, scene_fps
from ..blender.units import in_metres
from ..rigging.binding import Binding, bind, read_key, to_motion, uniform_scale, world_matrices
from ..rigging.constraints import as_seen
from ..rigging.solve import RigKey
from ..takes.names import name_from
from ..takes.retiming import Retiming
from ..takes.settings import remember
from .directions import with_directions
from .later import resume_frame
from .props import MovingProp, prop_warnings, read_moving_props
from .sets import HISTORY_SECONDS

_FUTURE_SECONDS = 0.5
_ON_ITS_SIDE = (
    "The armature is on its side, as after an import with the wrong up axis, so the take starts "
    "it on its feet. Rotate the object to stand its other animation up too."
)


@dataclass(frozen=True, eq=False)
class Lead:
    """What the rig plays on the frames that lead into a shot, or out of it.

    Attributes:
        matrices: The body's world matrices on the nearest of them, in order.
        poses: The bones' own values on all that a new Action must keep playing.
        key: All of the pose on the frame next to the shot.
    """

    matrices: FloatArray
    poses: tuple[Pose, ...]
    key: RigKey


@dataclass(frozen=True, eq=False)
class Role:
    """It holds no Blender data, so it outlives an undo.

    Attributes:
        shot: Its own, as if it were alone.
        name: For its take's Action.
        placements: The armature's world matrix on each frame that gets keys. They go on past
            the shot as far as any later animation.
        after: None if the take's last pose holds.
        joins: The rig's poses that the take has to meet, by their index in it.
        props: Those that get their Actions with its take.
        warnings: What in the scene is not as the shot has it.
        settings: The panel's, for the take to remember.
        actor: What it goes by in the shot, which stays when the armature is renamed.
        retiming: What has to be done to the animation first. The rest was read after that.
    """

    rig_uid: int
    shot: Shot
    name: str
    binding: Binding
    placements: FloatArray
    before: Lead
    after: Lead | None
    joins: Mapping[int, RigKey]
    props: tuple[MovingProp, ...]
    warnings: tuple[str, ...]
    settings: Mapping[str, Any]
    actor: str = ""
    retiming: Retiming | None = None


def read_role(
    scene: Scene,
    rig: Object,
    binding: Binding,
    shot: Shot,
    resume: int | None,
    times: Sequence[float] = (),
) -> Role:
    """Read the frames round the shot, and what moves during it. Call it while `reading`.

    Args:
        resume: The frame from which the rig plays as it does now, if the take is not to hold.
        times: Those that get keys, if not just the shot's frames.
    """
    frames = range(shot.frames[0], shot.frames[1] + 1 if resume is None else resume)
    start = frames[0] - (shot.motion is None)
    before = _lead_in(scene, rig, binding, frames[0])
    after = _lead_out(scene, rig, binding, frames[-1]) if resume is not None else None
    return Role(
        rig.session_uid,
        shot,
        name_from(rig, shot.beats),
        binding,
        _placements(scene, rig, times[0] if times else start, times or frames),
        before,
        after,
        {-1: before.key} | ({len(times or frames): after.key} if after else {}),
        read_moving_props(scene, rig, start, frames),
        (*binding.warnings, *prop_warnings(rig)),
        remember(rig),
    )


def read_planned(
    scene: Scene, rig: Object, shot: Shot, clip: bool = False, is_followed: bool = False
) -> Role:
    """The role in a shot that is to be planned, from `read_settings` and the beats.

    Args:
        clip: As for `with_directions`.
        is_followed: The very next frame is kept, and the shot has to end there.
    """
    scene.frame_set(shot.frames[0] - 1)
    binding = bind(rig)
    shot = with_directions(scene, rig, replace(shot, character=binding.skeleton), binding, clip)
    first, last = shot.frames
    resume = last + 1 if is_followed else resume_frame(scene, rig, binding, last, first)
    role = read_role(scene, rig, binding, shot, resume)
    history = to_motion(binding, role.before.matrices, shot.fps)
    if (upright := stood_up(history, binding.up)) is not None:
        history, role = upright, replace(role, warnings=(*role.warnings, _ON_ITS_SIDE))
    if is_followed and role.after:
        future = to_motion(binding, role.after.matrices, shot.fps, 0)
        shot = replace(shot, future=future, snap=shot.physics != "off")
    return replace(role, shot=replace(shot, history=history))


def _lead_in(scene: Scene, rig: Object, binding: Binding, first: int) -> Lead:
    count = math.ceil(HISTORY_SECONDS * scene_fps(scene)) if is_animated(rig) else 1
    # The new Action covers the strips, so it has to carry what they did round the shot.
    start = min(first - count, scene.frame_start) if strip_ranges(rig) else first - count
    matrices, poses = _played(scene, rig, binding, range(start, first))
    # A held pose is sent as one pose, whether or not keys hold it. The first take keys the pose
    # it started from, and the same seed must give the same take after that too.
    still = np.allclose(matrices[-count:], matrices[-1], rtol=0, atol=1e-6)
    return Lead(
        matrices[-1 if still else -count :], poses, as_seen(rig, binding, read_key(rig, binding))
    )


def _lead_out(scene: Scene, rig: Object, binding: Binding, last: int) -> Lead:
    count = math.ceil(_FUTURE_SECONDS * scene_fps(scene))
    ends = [math.ceil(max(end, scene.frame_end)) for _, end in strip_ranges(rig)]
    end = max([last + count, *ends])
    matrices, poses = _played(scene, rig, binding, range(last + 1, end + 1))
    scene.frame_set(last + 1)
    return Lead(matrices[:count], poses, as_seen(rig, binding, read_key(rig, binding)))


def _played(
    scene: Scene, rig: Object, binding: Binding, frames: range
) -> tuple[FloatArray, tuple[Pose, ...]]:
    matrices, poses = [], []
    for frame in frames:
        scene.frame_set(frame)
        matrices.append(world_matrices(rig, binding))
        poses.append(read_pose(rig))
    return np.array(matrices), tuple(poses)


def _placements(scene: Scene, rig: Object, start: float, times: Sequence[float]) -> FloatArray:
    """The armature's world matrix at each time. Its scale must stay what it is at ``start``."""
    go_to(scene, start)
    placements = np.tile(in_metres(rig.matrix_world), (len(times), 1, 1))
    if may_move(rig):
        scale = uniform_scale(rig, placements[0])
        for index, time in enumerate(times):
            go_to(scene, time)
            placements[index] = in_metres(rig.matrix_world)
            if not math.isclose(uniform_scale(rig, placements[index]), scale, rel_tol=1e-3):
                raise InputError(
                    f'"{rig.name}" changes scale on frame {time:g}. Keep one scale for the shot.'
                )
    return placements
