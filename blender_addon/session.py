"""The running job and the backend behind it. None of this is saved in the .blend.

Undo and loading replace every Blender object, so a job finds its rig again on each `tick`.
"""

import time
from dataclasses import dataclass, field

import bpy
from bpy.types import Object, Scene

from ..bridge.client import Client, Failure, Status
from ..bridge.process import BackendProcess
from ..bridge.take import Chunk, Take
from ..rigs.errors import InputError
from .bake import bake
from .binding import check_bones, show
from .character import select_only
from .directions import markers
from .playback import Playback
from .pose import Pose, find_object, read_pose, write_pose
from .preferences import BackendChoice, backend_choice, with_advice
from .staging import Staging, check_animatable, stage

_TICK_SECONDS = 1 / 30


@dataclass(frozen=True)
class Notice:
    """Why the last job gave no take."""

    text: str
    is_error: bool


@dataclass
class Job:
    """One press of Generate or Bake Physics.

    Attributes:
        pose: The rig's pose before the preview took it over, on the scene's frame ``frame``.
        previews: A fingerprint of each pose that the preview has shown.
    """

    rig_uid: int
    staging: Staging
    pose: Pose
    frame: int
    status: str = "Starting"
    progress: float = 0.0
    playback: Playback = field(default_factory=Playback)
    previews: set[int] = field(default_factory=set)
    ticked: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class _Backend:
    choice: BackendChoice
    process: BackendProcess
    client: Client


@dataclass
class _State:
    job: Job | None = None
    ended: Job | None = None
    notice: Notice | None = None
    backend: _Backend | None = None


state = _State()


def start(scene: Scene, rig: Object, existing: bool = False) -> None:
    """Send the rig's shot to the backend. Raises `InputError`, which the panel then shows too.

    Args:
        existing: Simulate the rig's animation, in place of planning its beats.
    """
    try:
        staging = stage(scene, rig, existing)
        _client().submit(staging.shot)
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)
        raise
    state.job = Job(rig.session_uid, staging, read_pose(rig), scene.frame_current)
    state.notice = None
    if not bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.register(_on_timer)


def tick() -> bool:
    """Take in what the backend has sent, and pose or bake the rig. False once the job is over.

    It never waits. Blender's timer calls it; a script, where timers do not run, calls it itself.
    """
    if state.job is None:
        return False
    try:
        _advance(state.job)
    except InputError as error:
        _end(Notice(f"Stopped. {error}", is_error=True))
    except Exception as error:
        _end(Notice(f"Stopped by an unexpected error: {error!r}", is_error=True))
        raise
    return state.job is not None


def cancel(reason: str = "Cancelled.") -> None:
    if state.job is not None:
        _end(Notice(f"{reason} Nothing was baked.", is_error=False))


def restore_pose() -> None:
    """Take the preview off the rig, until the next tick."""
    if state.job is not None:
        _restore(state.job)


def clear_stale_preview() -> None:
    """An edit made in mid-job puts a preview pose into its undo step. Take it out again."""
    job = state.ended
    if job is not None and (rig := _rig(job)) and _fingerprint(rig) in job.previews:
        _restore(job)


def forget() -> None:
    """Drop all that refers to the open file."""
    cancel()
    state.ended = state.notice = None


def shut_down() -> None:
    forget()
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)
    _stop_backend()


def _client() -> Client:
    choice = backend_choice()
    if state.backend is None or state.backend.choice != choice:
        _stop_backend()
        environment = {} if choice.online else {"HF_HUB_OFFLINE": "1"}
        process = BackendProcess(choice.python, device=choice.device, environment=environment)
        state.backend = _Backend(choice, process, Client(process))
    return state.backend.client


def _stop_backend() -> None:
    if state.backend is not None:
        state.backend.client.close()
        state.backend.process.stop()
        state.backend = None


def _advance(job: Job) -> None:
    assert state.backend is not None
    rig = _rig(job)
    if rig is None or not rig.users_scene:
        raise InputError("The character was deleted.")
    check_animatable(rig)
    check_bones(rig)
    for event in state.backend.client.poll():
        match event:
            case Status():
                job.status = event.text
            case Chunk():
                job.progress = event.progress
                job.playback.add(event)
            case Failure():
                _end(Notice(with_advice(event.message), is_error=True))
                return
            case Take():
                _end(None)
                bake(rig, job.staging, event)
                if not event.report.fell:
                    _reveal_keys(rig)
                planned = job.staging.shot.motion is None
                bpy.ops.ed.undo_push(message="Generate Take" if planned else "Bake Physics")
                return
    _preview(job, rig)


def _reveal_keys(rig: Object) -> None:
    """The timeline shows only selected bones. Select the rig's, unless the user has moved on."""
    context = bpy.context
    ours = {rig, *rig.children, *markers(rig)}
    if context.mode == "OBJECT" and rig.visible_get() and ours >= set(context.selected_objects):
        select_only(context, rig)
        for bone in rig.pose.bones if bpy.app.version >= (5, 0) else rig.data.bones:
            bone.select = True


def _preview(job: Job, rig: Object) -> None:
    now = time.monotonic()
    pose = job.playback.advance(now - job.ticked)
    job.ticked = now
    if pose is not None:
        show(rig, job.staging.binding, pose)
        job.previews.add(_fingerprint(rig))


def _end(notice: Notice | None) -> None:
    state.notice = notice
    if state.job is not None and state.backend is not None:
        state.ended, state.job = state.job, None
        state.backend.client.cancel()
        _restore(state.ended)


def _restore(job: Job) -> None:
    if job.previews and (rig := _rig(job)):
        write_pose(rig, job.pose)
        if any(scene.frame_current != job.frame for scene in rig.users_scene):
            rig.update_tag(refresh={"TIME"})


def _rig(job: Job) -> Object | None:
    return find_object(job.rig_uid)


def _fingerprint(rig: Object) -> int:
    return hash(tuple(read_pose(rig).values()))


def _on_timer() -> float | None:
    try:
        return _TICK_SECONDS if tick() else None
    finally:
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                    area.tag_redraw()
