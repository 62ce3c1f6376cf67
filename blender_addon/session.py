"""The running job and the backend behind it. None of this is saved in the .blend."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..bridge.client import Client, Failure, Status
from ..bridge.report import Span
from ..bridge.take import Chunk, Take
from ..bridge.timing import brief_beats, timing_warnings
from ..rigs.errors import InputError
from . import preferences
from .bake.request import Reader, Request
from .bake.transaction import bake
from .blender.pose import read_pose
from .blender.scene import find_object, in_scene_of, select_only
from .install import link
from .job import Job, PartnerPreview, Playback, Preview
from .properties.directions import least_seconds
from .properties.group import acting, group_of
from .properties.markers import markers
from .properties.scene import character_of
from .read.changes import Fingerprint
from .requests.inbetween import NothingToDo
from .requests.live import LiveShot

_TICK_SECONDS = 1 / 30
# A whole number in Blender has 32 bits.
SEEDS = 2**31


@dataclass(frozen=True)
class Notice:
    """Why the last job gave no take."""

    text: str
    is_error: bool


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


def prepare(scene: Scene, rig: Object, read: Reader) -> Request:
    """Read a shot, and leave its timing warnings or its `InputError` for the panel to show."""
    for each in group_of(scene, rig):
        state.timing.pop(each.session_uid, None)
    try:
        request = read(scene, rig)
    except InputError as error:
        state.notice = Notice(str(error), is_error=not isinstance(error, NothingToDo))
        raise
    state.notice = None
    for role in request.roles:
        needs = least_seconds(find_object(role.rig_uid))
        state.timing[role.rig_uid] = timing_warnings(role.shot) + brief_beats(role.shot, needs)
    return request


def late(scene: Scene, rig: Object) -> list[str]:
    """The timing warnings of all who act with the rig."""
    return [
        span.text if each == rig else f"{each.name}: {span.text}"
        for each in acting(scene, rig)
        for span in state.timing.get(each.session_uid, ())
    ]


def run(scene: Scene, request: Request, read: Reader, count: int, is_live: bool = False) -> None:
    """Start generating ``count`` variations, on the shot's seed and those after it.

    Args:
        read: What built the request. It is called again if the scene changes in the meantime.
        is_live: Keep to the clock, and steer by each rig's live settings until `finish`.
    """
    shot, previewed = request.shot, {}
    shots = (shot, *(replace(shot, seed=(shot.seed + step) % SEEDS) for step in range(1, count)))
    rigs = {role.actor: find_object(role.rig_uid) for role in request.roles}
    for role, rig in zip(request.roles, rigs.values(), strict=True):
        previewed[role.actor] = Preview(role, rig.name, read_pose(rig), scene.frame_current)
    try:
        live = LiveShot.begin(request, rigs) if is_live else None
        partners = PartnerPreview.all_of(scene, request) if is_live else []
        client = link.connect()
        client.submit((live and live.revision(rigs)) or shot, live=is_live)
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)
        raise

    def again() -> None:
        now, rig = bpy.context.scene, find_object(request.roles[0].rig_uid)
        run(now, prepare(now, rig, read), read, count)

    snapshot = Fingerprint.of(scene, rigs.values(), is_whole=not is_live)
    state.job = Job(request, again, snapshot, previewed, shots, client, live, partners)
    if not bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.register(_on_timer)


def tick() -> bool:
    """Take in what the backend has sent, and pose or bake the rig. False once the job is over.

    It never waits. Blender's timer calls it; a script, where timers do not run, calls it itself.
    """
    if state.job is None:
        return False
    try:
        rigs = {actor: preview.checked_rig() for actor, preview in state.job.previewed.items()}
        with in_scene_of(rigs[""]):
            _advance(state.job, rigs)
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
    """Take the preview off the rigs, until the next tick."""
    if state.job is not None:
        _restore(state.job)


def clear_stale_preview() -> None:
    """An edit made in mid-job puts a preview pose into its undo step. Take it out again."""
    for preview in state.ended.posed if state.ended else ():
        if preview.shows_a_preview():
            preview.restore()


def forget() -> None:
    """Drop all that refers to the open file."""
    cancel()
    state.ended = state.notice = None
    state.timing.clear()


def shut_down() -> None:
    forget()
    if bpy.app.timers.is_registered(_on_timer):
        bpy.app.timers.unregister(_on_timer)


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                area.tag_redraw()


def _advance(job: Job, rigs: dict[str, Object]) -> None:
    if not job.snapshot.is_whole and (change := job.snapshot.change(bpy.context.scene)):
        raise InputError(f"{change} The performance no longer fits the scene, and was not kept.")
    for event in job.client.poll():
        match event:
            case Status():
                job.status = event.text
            case Chunk() if not job.leads:
                job.note(event)
                job.previewed[event.actor].playback.add(event)
                if job.live:
                    job.live.steerings[event.actor].observe(event)
                for partner in () if event.actor else job.partners:
                    partner.follow(event)
            case Failure():
                _end(Notice(preferences.with_advice(event.message), is_error=True))
                return
            case Take():
                if job.snapshot.is_whole and (change := job.snapshot.change(bpy.context.scene)):
                    _end(None)
                    job.again()
                    state.job.restarted = change
                    return
                if job.live:
                    scene, count = bpy.context.scene, len(event.motion)
                    job.request, job.live = (
                        job.live.performed(scene, job.request, rigs, count),
                        None,
                    )
                if (shot := job.receive(event)) is None:
                    _bake(job, rigs)
                    return
                for preview in job.previewed.values():
                    preview.playback = Playback()
                job.client.submit(shot)
    if job.live:
        _steer(job.live, job.client, rigs)
    now = time.monotonic()
    for actor, preview in job.previewed.items():
        preview.advance(rigs[actor], now - job.ticked, job.live is not None)
    for partner in job.partners:
        partner.advance(now - job.ticked)
    job.ticked = now


def _steer(live: LiveShot, client: Client, rigs: dict[str, Object]) -> None:
    """A slip of the hand is shown, and does not cost the performance."""
    try:
        if (shot := live.revision(rigs)) is not None:
            client.update(shot)
            state.notice = None
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)


def _bake(job: Job, rigs: dict[str, Object]) -> None:
    _end(None)
    request, scene = job.request, bpy.context.scene
    for role in request.roles:
        # The take's own report says what came of them.
        state.timing.pop(role.rig_uid, None)
    bake(scene, request, {shot.seed: take for shot, take in zip(job.shots, job.takes, strict=True)})
    if not all(take.fell for take in job.takes):
        _reveal_keys(list(rigs.values()))
    following = request.then(rigs[""]) if request.then else None
    operators: Any = bpy.ops
    operators.bodydouble.take_baked("EXEC_DEFAULT", True)
    if following:
        run(scene, prepare(scene, rigs[""], following), following, 1)


def _reveal_keys(rigs: list[Object]) -> None:
    """The timeline shows only selected bones. Select the rig's, unless the user has moved on."""
    context, ours = bpy.context, set()
    for each in rigs:
        live = each.bodydouble.live
        ours |= {each, *each.children, *markers(each), live.empty, live.arrow}
    rig = picked if (picked := character_of(context.scene)) in rigs else rigs[0]
    if context.mode == "OBJECT" and rig.visible_get() and ours >= set(context.selected_objects):
        select_only(context, rig)
        for bone in rig.pose.bones if bpy.app.version >= (5, 0) else rig.data.bones:
            bone.select = True


def _end(notice: Notice | None) -> None:
    state.notice = notice
    if state.job is not None:
        state.ended, state.job = state.job, None
        state.ended.client.close()
        _restore(state.ended)


def _restore(job: Job) -> None:
    for preview in job.posed:
        preview.restore()


def _on_timer() -> float | None:
    try:
        return _TICK_SECONDS if tick() else None
    finally:
        redraw()
