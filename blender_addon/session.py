"""The running job and the backend behind it. None of this is saved in the .blend."""

# Blender's stubs make the context's scene optional, which here it never is.
# mypy: no-strict-optional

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
from .character import select_only
from .directions import markers
from .group.baking import anyone_fell, bake_group
from .group.members import acting, group_of
from .guided.staging import stage_generate
from .inbetween.staging import NothingToDo
from .job import Job, Performer
from .live.director import Director
from .live.steering import begin, cut_short
from .playback import Playback
from .pose import find_object, read_pose
from .properties import character_of
from .review.memory import remember
from .staging import Staging, roles_in, stage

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


def start(scene: Scene, rig: Object, existing: bool = False) -> None:
    """Send the rig's shot to the backend. Raises `InputError`, which the panel then shows too.

    Args:
        existing: Simulate the rig's animation, in place of planning its beats.
    """

    def read() -> Staging:
        return stage(scene, rig, existing=True) if existing else stage_generate(scene, rig)

    run(scene, rig, prepare(rig, read))


def prepare(rig: Object, read: Callable[[], Staging]) -> Staging:
    """Read a shot, and leave its timing warnings or its `InputError` for the panel to show."""
    for each in group_of(bpy.context.scene, rig):
        state.timing.pop(each.session_uid, None)
    try:
        staging = read()
    except InputError as error:
        state.notice = Notice(str(error), is_error=not isinstance(error, NothingToDo))
        raise
    state.notice = None
    for role in roles_in(staging, rig):
        state.timing[role.rig_uid] = timing_warnings(role.staging.shot)
    return staging


def late(scene: Scene, rig: Object) -> list[str]:
    """The timing warnings of all who act with the rig."""
    return [
        span.text if each == rig else f"{each.name}: {span.text}"
        for each in acting(scene, rig)
        for span in state.timing.get(each.session_uid, ())
    ]


def run(scene: Scene, rig: Object, staging: Staging, count: int = 1, live: bool = False) -> None:
    """Start generating ``count`` variations, on the shot's seed and those after it.

    Args:
        live: Keep to the clock, and steer by each rig's live settings until `finish`.
    """
    shot, roles = staging.shot, roles_in(staging, rig)
    shots = (shot, *(replace(shot, seed=(shot.seed + step) % SEEDS) for step in range(1, count)))
    rigs, performers, director = {}, {}, None
    for role in roles:
        each = rigs[role.actor] = find_object(role.rig_uid)
        role = replace(role, staging=replace(role.staging, settings=remember(each)))
        performers[role.actor] = Performer(role, each.name, read_pose(each), scene.frame_current)
    try:
        if live:
            steerings = {role.actor: begin(rigs[role.actor], role.staging.shot) for role in roles}
            props = {prop.name: prop for prop in shot.props}
            director = Director(steerings, props, staging.binding.floor)
            shot = director.revision(rigs) or shot
        client = preferences.connect()
        client.submit(shot, live=live)
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)
        raise
    state.job = Job(performers, shots, client, director)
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
    """Take the preview off the rigs, until the next tick."""
    if state.job is not None:
        _restore(state.job)


def clear_stale_preview() -> None:
    """An edit made in mid-job puts a preview pose into its undo step. Take it out again."""
    for performer in state.ended.performers.values() if state.ended else ():
        if performer.shows_a_preview():
            performer.restore()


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
    rigs = {actor: performer.checked_rig() for actor, performer in job.performers.items()}
    for event in job.client.poll():
        match event:
            case Status():
                job.status = event.text
            case Chunk():
                job.progress = (len(job.takes) + event.progress) / len(job.shots)
                job.performers[event.actor].playback.add(event)
                if job.director:
                    job.director.steerings[event.actor].observe(event)
            case Failure():
                _end(Notice(preferences.with_advice(event.message), is_error=True))
                return
            case Take():
                job.takes.append(event)
                if len(job.takes) == len(job.shots):
                    _bake(job, rigs)
                    return
                for performer in job.performers.values():
                    performer.playback = Playback()
                job.client.submit(job.shots[len(job.takes)])
    if job.director:
        _steer(job.director, job.client, rigs)
    now = time.monotonic()
    for actor, performer in job.performers.items():
        performer.preview(rigs[actor], now - job.ticked)
    job.ticked = now


def _steer(director: Director, client: Client, rigs: dict[str, Object]) -> None:
    """A slip of the hand is shown, and does not cost the performance."""
    try:
        if (shot := director.revision(rigs)) is not None:
            client.update(shot)
            state.notice = None
    except InputError as error:
        state.notice = Notice(str(error), is_error=True)


def _bake(job: Job, rigs: dict[str, Object]) -> None:
    _end(None)
    cast = []
    for actor, performer in job.performers.items():
        role = performer.role
        # The take's own report says what came of them.
        state.timing.pop(role.rig_uid, None)
        if job.director:
            shot = job.director.steerings[actor].shot
            role = replace(role, staging=cut_short(role.staging, shot, len(job.takes[0].motion)))
        cast.append((rigs[actor], role))
    bake_group(cast, [(shot.seed, take) for shot, take in zip(job.shots, job.takes, strict=True)])
    if not all(map(anyone_fell, job.takes)):
        _reveal_keys(list(rigs.values()))
    operators: Any = bpy.ops
    operators.bodydouble.take_baked("EXEC_DEFAULT", True)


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
    for performer in job.performers.values():
        performer.restore()


def _on_timer() -> float | None:
    try:
        return _TICK_SECONDS if tick() else None
    finally:
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
                    area.tag_redraw()
