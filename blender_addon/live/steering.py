"""Turn the live panel's text and target into revisions of a running shot."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ...bridge.shot import Beat, Shot, Target
from ...bridge.take import Chunk
from ...rigs.arrays import FloatArray
from ..directions import directions_within
from ..properties import in_scene
from ..staging import Staging, outline, reading, scene_fps, stage_plan

LONGEST_SECONDS = 120
# Time to set off or to turn round, and the least time between two revisions.
_START_SECONDS, _REVISION_SECONDS = 1.0, 0.1
_MOVED, _NEAR = 0.02, 0.5


@dataclass
class Steering:
    """A live shot as it was last sent. It holds no Blender data.

    Attributes:
        frame: The last one that the backend has performed, which left the pelvis over ``place``.
        goal: Where the target was.
        arrival: The frame on which it gets there, if the text is how to get there.
    """

    shot: Shot
    frame: int
    place: FloatArray
    goal: FloatArray | None = None
    arrival: int | None = None
    speed: float = 0.0
    sent: float = -math.inf

    def observe(self, chunk: Chunk) -> None:
        seconds = chunk.start + (len(chunk.motion) - 1) / chunk.motion.fps
        self.frame = self.shot.frames[0] - 1 + round(seconds * self.shot.fps)
        self.place = chunk.motion.root[-1, :2]

    def revise(self, rig: Object) -> bool:
        """Take up the panel's text and target. True if that changed the shot."""
        if time.monotonic() < self.sent + _REVISION_SECONDS:
            return False
        live, shot = rig.bodydouble.live, self.shot
        targets, is_new_text = shot.targets, not shot.beats or shot.beats[0].text != live.text
        if is_new_text and self.arrival is not None and self.frame >= self.arrival:
            self.arrival = None
        if not any(in_scene(live.empty, scene) for scene in rig.users_scene):
            self.goal, self.arrival, targets = None, None, ()
        else:
            goal = np.array(live.empty.matrix_world.translation.xy)
            if self.goal is None or math.dist(goal, self.goal) > _MOVED or live.speed != self.speed:
                self.goal, self.speed = goal, live.speed
                targets = self._targets(goal, live.empty.name)
                if self.arrival is not None or math.dist(goal, self.place) > _NEAR:
                    self.arrival = targets[0].frame
        beats = self._beats(live.text)
        if (beats, targets) == (shot.beats, shot.targets):
            return False
        self.shot, self.sent = replace(shot, beats=beats, targets=targets), time.monotonic()
        return True

    def _beats(self, text: str) -> tuple[Beat, ...]:
        """A body that is told to walk while it is held on the spot leans ever further forward."""
        first, last = self.shot.frames
        if not text.strip():
            return ()
        if self.arrival is None or self.arrival >= last:
            return (Beat(text, (first, last)),)
        return Beat(text, (first, self.arrival)), Beat("stand still", (self.arrival + 1, last))

    def _targets(self, goal: FloatArray, name: str) -> tuple[Target, ...]:
        """Get there at the chosen speed, and stay until the end."""
        seconds, last = (
            _START_SECONDS + math.dist(goal, self.place) / self.speed,
            self.shot.frames[1],
        )
        frames = sorted({min(self.frame + round(seconds * self.shot.fps), last), last})
        return tuple(
            Target("pelvis", frame, (goal[0], goal[1], None), name=name) for frame in frames
        )


def stage_live(scene: Scene, rig: Object) -> Staging:
    """A shot from the current frame on, with the props and pushes but nothing that steers."""
    first = scene.frame_current
    frames = first, first + round(LONGEST_SECONDS * scene_fps(scene)) - 1
    # Final physics cannot keep up with the clock.
    physics = "off" if rig.bodydouble.physics == "off" else "preview"
    with reading(scene, rig):
        staging = stage_plan(scene, rig, outline(scene, rig, frames, physics=physics), clip=True)
    return replace(staging, shot=replace(staging.shot, targets=(), paths=(), velocities=()))


def begin(rig: Object, shot: Shot) -> Steering:
    assert shot.history is not None
    steering = Steering(shot, shot.frames[0] - 1, shot.history.root[-1, :2])
    steering.revise(rig)
    return steering


def cut_short(staging: Staging, shot: Shot, count: int) -> Staging:
    """The staging for a performance of this shot that ended after ``count`` frames."""
    frames = range(shot.frames[0], shot.frames[0] + count)
    return replace(
        staging,
        shot=replace(shot, **directions_within(shot, frames)),
        placements=staging.placements[:count],
        movers=tuple(replace(mover, spaces=mover.spaces[: count + 1]) for mover in staging.movers),
    )
