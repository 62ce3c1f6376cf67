"""The running job and the backend behind it. None of this is saved in the .blend.

Undo and loading replace every Blender object, so a job finds its rig again on each `tick`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..bridge.client import Client, Failure, Status
from ..bridge.report import Span
from ..bridge.take import Chunk, Take
from ..bridge.timing import timing_warnings
from ..rigs.errors import InputError
from . import preferences
from .bake import bake_all
from .binding import check_bones, show
from .character import select_only
from .directions import markers
from .inbetween.staging import NothingToDo
from .live.steering import Steering, begin, cut_short
from .playback import Playback
from .pose import Pose, find_object, read_pose, write_pose
from .review.memory import remember
from .staging import Staging, check_animatable, stage

_TICK_SECONDS = 1 / 30
# A whole number in Blender has 32 bits.
SEEDS = 2**31


@dataclass(frozen=True)
class Notice:
    """Why the last job gave no take."""

    text: str
    is_error: bool


@dataclass
class Job:
    """One press of a button that makes takes.

    Attributes:
        stagings: One for each variation. They are generated in turn, and baked together.
        pose: The rig's pose before the preview took it over, on the scene's frame ``frame``.
        previews: A fingerprint of each pose that the preview has shown.
    """

    rig_uid: int
    stagings: tuple[Staging, ...]
    client: Client
    pose: Pose
    frame: int
    steering: Steering | None = None
    takes: list[Take] = field(default_factory=list)
    status: str = "Starting"
    progress: float = 0.0
    playback: Playback = field(default_factory=Playback)
    previews: set[int] = field(default_factory=set)
    ticked: float = field(default_factory=time.monotonic)

    @property
    def staging(self) -> Staging:
        return self.stagings[min(len(self.takes), len(self.stagings) - 1)]


@dataclass
class _State:
    """
    Attributes:
        timing: What cannot be done in time in the last shot that was read, by its rig's uid.
    """

    job: Job | None = None
    ended: Job | None = None
    notice: Notice | None = None
    timing: dict[int, tuple[Span, ...]] = field(default_factory=dict)


state = _State()


def start(scene: Scene, rig: Object, existing: bool = False) -> None:
    """Send the rig's shot to the backend. Raises `InputError`, which the panel then shows too.

    Args:
        existing: Simulate the rig's animation, in place of planning its beats.
    """
    run(scene, rig, prepare(rig, lambda: stage(scene, rig, existing)))


def prepare(rig: Object, read: Callable[[], Staging]) -> Staging:
    """Read a shot, and leave its timing warnings or its `InputError` for the panel to show."""
    state.timing.pop(rig.session_uid, None)
    try:
        staging = replace(read(), settings=remember(rig))
    except InputError as error:
        state.notice = Notice(str(error), is_error=not isinstance(error, NothingToDo))
        raise
    state.notice, state.timing[rig.session_uid] = None, timing_warnings(staging.shot)
    return staging


def run(scene: Scene, rig: Object, staging: Staging, count: int = 1, live: bool = False) -> None:
    """Start generating ``count`` variations, on the shot's seed and those after it.

    Args:
        live: Keep to the clock, and steer by the rig's live text and target until `finish`.
    """
    shot = staging.shot
    others = [replace(shot, seed=(shot.seed + step) % SEEDS) for step in range(1, count)]
    try:
        steering = begin(rig, shot) if live else None
        client = preferences.connect()
        client.submit(steering.shot if steering else shot, live=live)
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)
        raise
    stagings = (staging, *(replace(staging, shot=other) for other in others))
    state.job = Job(
        rig.session_uid, stagings, client, read_pose(rig), scene.frame_current, steering
    )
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


def finish() -> None:
    """End a live job, and bake what has been performed once that has come."""
    if state.job is not None and state.job.steering is not None:
        state.job.client.finish()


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
    state.timing.clear()


def shut_down() -> None:
    forget()
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)


def _advance(job: Job) -> None:
    rig = _rig(job)
    if rig is None or not rig.users_scene:
        raise InputError("The character was deleted.")
    check_animatable(rig)
    check_bones(rig, job.staging.binding)
    for event in job.client.poll():
        match event:
            case Status():
                job.status = event.text
            case Chunk():
                job.progress = (len(job.takes) + event.progress) / len(job.stagings)
                job.playback.add(event)
                if job.steering:
                    job.steering.observe(event)
            case Failure():
                _end(Notice(preferences.with_advice(event.message), is_error=True))
                return
            case Take():
                job.takes.append(event)
                if len(job.takes) == len(job.stagings):
                    _bake(job, rig)
                    return
                job.playback = Playback()
                job.client.submit(job.staging.shot)
    if job.steering:
        _steer(job.steering, job.client, rig)
    _preview(job, rig)


def _steer(steering: Steering, client: Client, rig: Object) -> None:
    """A slip of the hand is shown, and does not cost the performance."""
    try:
        if steering.revise(rig):
            client.update(steering.shot)
            state.notice = None
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)


def _bake(job: Job, rig: Object) -> None:
    _end(None)
    # The take's own report says what came of them.
    state.timing.pop(job.rig_uid, None)
    if job.steering:
        job.stagings = (cut_short(job.staging, job.steering.shot, len(job.takes[0].motion)),)
    bake_all(rig, list(zip(job.stagings, job.takes, strict=True)))
    if not all(take.report.fell for take in job.takes):
        _reveal_keys(rig)
    operators: Any = bpy.ops
    operators.bodydouble.take_baked("EXEC_DEFAULT", True)


def _reveal_keys(rig: Object) -> None:
    """The timeline shows only selected bones. Select the rig's, unless the user has moved on."""
    context = bpy.context
    ours = {rig, *rig.children, *markers(rig), rig.bodydouble.live.empty}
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
    if state.job is not None:
        state.ended, state.job = state.job, None
        state.ended.client.close()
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
