"""A running job, and the characters that it poses. It holds no Blender data.

Undo and loading replace every Blender object, so a job finds its rigs again each time.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ..bridge.client import Client
from ..bridge.shot import Shot
from ..bridge.take import Chunk, PropMotion, Take
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from .bake.props import displacements, present_props
from .bake.request import Request
from .blender.pose import Pose, Values, read_pose, read_values, write_pose, write_values
from .blender.scene import find_object
from .blender.units import in_metres
from .read.changes import Fingerprint
from .read.role import Role
from .read.shot import check_animatable
from .requests.lead import lead_shot, with_lead
from .requests.live import LiveShot
from .requests.steering import LiveSteering
from .rigging.binding import bind, check_bones, show

# A backend that is faster than real time is followed at its own pace, this far behind.
_MAX_LAG_SECONDS = 1.0


class Playback:
    """A playhead that runs in real time, and waits where the chunks end."""

    def __init__(self) -> None:
        self._chunks: deque[Chunk] = deque()
        self._seconds = 0.0

    def add(self, chunk: Chunk) -> None:
        # A take may go back a little to try again, or go through the shot a second time.
        while self._chunks and chunk.start <= self._chunks[-1].start:
            self._chunks.pop()
            self._seconds = min(self._seconds, chunk.start)
        self._chunks.append(chunk)

    def advance(self, elapsed: float) -> Motion | None:
        """The pose that is due ``elapsed`` seconds after the last, if any chunk has come."""
        if not self._chunks:
            return None
        newest = self._chunks[-1]
        end = newest.start + (len(newest.motion) - 1) / newest.motion.fps
        self._seconds = min(max(self._seconds + elapsed, end - _MAX_LAG_SECONDS), end)
        while len(self._chunks) > 1 and self._chunks[1].start <= self._seconds:
            self._chunks.popleft()
        return self._chunks[0].motion.sample([self._frame])

    @property
    def props(self) -> dict[str, PropMotion]:
        """Each for the one frame that is nearest to that pose."""
        chunk = self._chunks[0]
        at = [min(max(round(self._frame), 0), len(chunk.motion) - 1)]
        return {n: PropMotion(p.positions[at], p.rotations[at]) for n, p in chunk.props.items()}

    @property
    def _frame(self) -> float:
        return (self._seconds - self._chunks[0].start) * self._chunks[0].motion.fps


@dataclass
class Preview:
    """Shows one character of a job as its poses arrive.

    Attributes:
        pose: The rig's pose before the preview took it over, on the scene's frame ``frame``.
        shown: A fingerprint of each pose that the preview has shown.
        places: The own values of the props that it has moved, by their ``session_uid``.
    """

    role: Role
    name: str
    pose: Pose
    frame: int
    playback: Playback = field(default_factory=Playback)
    shown: set[int] = field(default_factory=set)
    places: dict[int, Values] = field(default_factory=dict)

    def checked_rig(self) -> Object:
        """Raises `InputError` if it can no longer be given its take."""
        rig = find_object(self.role.rig_uid)
        if rig is None or not rig.users_scene:
            raise InputError(f'The character "{self.name}" was deleted.')
        check_animatable(rig)
        check_bones(rig, self.role.binding)
        return rig

    def advance(self, rig: Object, elapsed: float, is_live: bool) -> None:
        if (pose := self.playback.advance(elapsed)) is not None:
            show(rig, self.role.binding, pose)
            self.shown.add(_fingerprint(rig))
            # Any other job would take a prop that moves for a change, and start again.
            if is_live:
                self._show_props(self.playback.props)

    def _show_props(self, moved: dict[str, PropMotion]) -> None:
        given = {prop.name: prop for prop in self.role.shot.props if prop.name in moved}
        for moving, item in present_props(self.role).items():
            if prop := given.get(moving.name):
                self.places.setdefault(moving.uid, read_values(item))
                (shift,) = displacements(prop, moved[prop.name], self.role.binding.floor)
                matrix = np.linalg.solve(in_metres(np.eye(4)), shift @ moving.start)
                item.matrix_world = Matrix(matrix.tolist())

    def restore(self) -> None:
        for uid, values in self.places.items():
            if item := find_object(uid):
                write_values(item, values)
        if self.shown and (rig := find_object(self.role.rig_uid)):
            write_pose(rig, self.pose)
            if any(scene.frame_current != self.frame for scene in rig.users_scene):
                rig.update_tag(refresh={"TIME"})

    def shows_a_preview(self) -> bool:
        rig = find_object(self.role.rig_uid)
        return rig is not None and _fingerprint(rig) in self.shown


@dataclass
class PartnerPreview:
    """Plays a partner in step with a live take, during which the scene's frame stands still."""

    preview: Preview
    animation: Motion

    @staticmethod
    def all_of(scene: Scene, request: Request) -> list["PartnerPreview"]:
        found, own = [], request.roles[0]
        for name, animation in request.shot.partners.items():
            rig = scene.objects[name]
            binding = replace(bind(rig), floor=own.binding.floor)
            role = replace(own, rig_uid=rig.session_uid, binding=binding, props=())
            preview = Preview(role, name, read_pose(rig), scene.frame_current)
            found.append(PartnerPreview(preview, animation))
        return found

    def follow(self, chunk: Chunk) -> None:
        seconds = chunk.start + np.arange(len(chunk.motion)) / chunk.motion.fps
        poses = self.animation.sample(seconds * self.animation.fps - 1)
        self.preview.playback.add(replace(chunk, motion=replace(poses, fps=chunk.motion.fps)))

    def advance(self, elapsed: float) -> None:
        """The take does not need it, so one that has been deleted or changed is just not shown."""
        if rig := find_object(self.preview.role.rig_uid):
            with suppress(InputError):
                check_bones(rig, self.preview.role.binding)
                self.preview.advance(rig, elapsed, False)


@dataclass
class Job:
    """One press of a button that makes takes.

    Attributes:
        again: Starts a new job, for the scene as it is then.
        snapshot: Of the scene that the request was read from.
        previewed: By what each goes by in the shot.
        shots: One for each variation. They are generated in turn, and baked together.
        live: Steers it, if it is live.
        leads: Those that the last of the takes still needs. The first is being made.
        restarted: The change for which it was started again, if it was.
    """

    request: Request
    again: Callable[[], None]
    snapshot: Fingerprint
    previewed: dict[str, Preview]
    shots: tuple[Shot, ...]
    client: Client
    live: LiveShot | None = None
    partners: list[PartnerPreview] = field(default_factory=list)
    takes: list[Take] = field(default_factory=list)
    leads: list[tuple[Role, Shot]] = field(default_factory=list)
    status: str = "Starting"
    restarted: str = ""
    progress: float = 0.0
    ticked: float = field(default_factory=time.monotonic)

    def note(self, chunk: Chunk) -> None:
        """A take that is made again has the bar go through its share again."""
        done, shot = chunk.progress, self.shots[len(self.takes)]
        if chunk.retake:
            self.status = chunk.retake
            done = min(chunk.start / shot.seconds(shot.frames[1]), 1)
        self.progress = (len(self.takes) + done) / len(self.shots)

    def receive(self, take: Take) -> Shot | None:
        """Gives the next shot to send, or None when the takes are complete."""
        if self.leads:
            self.takes[-1] = with_lead(self.takes[-1], *self.leads.pop(0), take)
        else:
            seed = self.shots[len(self.takes)].seed
            self.takes.append(take)
            leads_on = self.request.writer.leads_on and not take.fell
            for role in self.request.roles if leads_on else ():
                if lead := lead_shot(role, take, seed):
                    self.leads.append((role, lead))
        if self.leads:
            return self.leads[0][1]
        return self.shots[len(self.takes)] if len(self.takes) < len(self.shots) else None

    @property
    def posed(self) -> list[Preview]:
        """Of every rig that it poses."""
        return [*self.previewed.values(), *(each.preview for each in self.partners)]

    @property
    def previews(self) -> set[int]:
        """Those of the shot's own character."""
        return self.previewed[""].shown

    @property
    def steering(self) -> LiveSteering | None:
        """That of the shot's own character, if the job is live."""
        return self.live.steerings[""] if self.live else None


def _fingerprint(rig: Object) -> int:
    return hash(tuple(read_pose(rig).values()))
