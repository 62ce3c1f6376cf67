"""A running job, and the characters that it poses. It holds no Blender data.

Undo and loading replace every Blender object, so a job finds its rigs again each time.
"""

import time
from dataclasses import dataclass, field

from bpy.types import Object

from ..bridge.client import Client
from ..bridge.shot import Shot
from ..bridge.take import Take
from ..rigs.errors import InputError
from .binding import check_bones, show
from .live.director import Director
from .live.steering import Steering
from .playback import Playback
from .pose import Pose, find_object, read_pose, write_pose
from .staging import Role, check_animatable


@dataclass
class Performer:
    """One character of a job.

    Attributes:
        pose: The rig's pose before the preview took it over, on the scene's frame ``frame``.
        previews: A fingerprint of each pose that the preview has shown.
    """

    role: Role
    name: str
    pose: Pose
    frame: int
    playback: Playback = field(default_factory=Playback)
    previews: set[int] = field(default_factory=set)

    def checked_rig(self) -> Object:
        """Raises `InputError` if it can no longer be given its take."""
        rig = find_object(self.role.rig_uid)
        if rig is None or not rig.users_scene:
            raise InputError(f'The character "{self.name}" was deleted.')
        check_animatable(rig)
        check_bones(rig, self.role.staging.binding)
        return rig

    def preview(self, rig: Object, elapsed: float) -> None:
        if (pose := self.playback.advance(elapsed)) is not None:
            show(rig, self.role.staging.binding, pose)
            self.previews.add(_fingerprint(rig))

    def restore(self) -> None:
        if self.previews and (rig := find_object(self.role.rig_uid)):
            write_pose(rig, self.pose)
            if any(scene.frame_current != self.frame for scene in rig.users_scene):
                rig.update_tag(refresh={"TIME"})

    def shows_a_preview(self) -> bool:
        rig = find_object(self.role.rig_uid)
        return rig is not None and _fingerprint(rig) in self.previews


@dataclass
class Job:
    """One press of a button that makes takes.

    Attributes:
        performers: By what each goes by in the shot.
        shots: One for each variation. They are generated in turn, and baked together.
        director: Steers it, if it is live.
    """

    performers: dict[str, Performer]
    shots: tuple[Shot, ...]
    client: Client
    director: Director | None = None
    takes: list[Take] = field(default_factory=list)
    status: str = "Starting"
    progress: float = 0.0
    ticked: float = field(default_factory=time.monotonic)

    @property
    def previews(self) -> set[int]:
        """Those of the shot's own character."""
        return self.performers[""].previews

    @property
    def steering(self) -> Steering | None:
        """That of the shot's own character, if the job is live."""
        return self.director.steerings[""] if self.director else None


def _fingerprint(rig: Object) -> int:
    return hash(tuple(read_pose(rig).values()))
