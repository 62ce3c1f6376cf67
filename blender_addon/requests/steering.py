"""Turn the live panel's settings into revisions of one character's running shot."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...bridge.directions import Push
from ...bridge.engines import TRAITS
from ...bridge.paths import Velocity
from ...bridge.shot import Beat, Shot, Target
from ...bridge.take import Chunk
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..blender.scene import in_scene
from ..blender.units import place_of
from ..read.paths import arrow_heading

# Time to set off or to turn round, and the least time between two revisions.
_START_SECONDS, REVISION_SECONDS = 1.0, 0.1
# The backend may have made a chunk that has not come yet, and a push on those frames would be lost.
_PUSH_DELAY_SECONDS = 0.6
# In metres: a body that has come this far is under way, and a target this far up is upstairs.
_GOING, _STOREY = 0.3, 1.8
_MOVED, _NEAR = 0.02, 0.5


@dataclass
class LiveSteering:
    """A live shot as it was last sent. It holds no Blender data.

    Attributes:
        frame: The last one that the backend has performed, which left the feet at ``place``.
        goal: Where the target was. Both are in the shot, whose z = 0 is at the world's ``floor``.
        timed_from: Where the feet were when the way there was last given its time.
        arrival: The frame on which it gets there, if the text is how to get there.
        heading: The way that the body faced on ``frame``, in radians.
    """

    shot: Shot
    frame: int
    place: FloatArray
    goal: FloatArray | None = None
    arrival: int | None = None
    speed: float = 0.0
    sent: float = -math.inf
    heading: float = 0.0
    floor: float = 0.0
    timed_from: FloatArray | None = None

    def observe(self, chunk: Chunk) -> None:
        seconds = chunk.start + (len(chunk.motion) - 1) / chunk.motion.fps
        self.frame = self.shot.frames[0] - 1 + round(seconds * self.shot.fps)
        self.place, self.heading = _feet(chunk.motion[-1:]), chunk.motion[-1:].headings[0]

    def push(self, newtons: float, degrees: float) -> None:
        """Push the chest as soon as can be, this far round to the left from the way it faces."""
        frame = self.frame + math.ceil(_PUSH_DELAY_SECONDS * self.shot.fps)
        way = self.heading + math.radians(degrees)
        force = newtons * math.sin(way), -newtons * math.cos(way), 0.0
        push = Push("spine3", min(frame, self.shot.frames[1]), force)
        self.shot = replace(self.shot, pushes=(*self.shot.pushes, push))

    def revise(self, rig: Object) -> bool:
        """Take up the panel's text, and its target or arrow. True if that changed the shot."""
        if time.monotonic() < self.sent + REVISION_SECONDS:
            return False
        live, shot = rig.bodydouble.live, self.shot
        targets, is_new_text = shot.targets, not shot.beats or shot.beats[0].text != live.text
        if is_new_text and self.arrival is not None and self.frame >= self.arrival:
            self.arrival = None
        marker = live.arrow if live.steer == "velocity" else live.empty
        is_steered = any(in_scene(marker, scene) for scene in rig.users_scene)
        velocities: tuple[Velocity, ...] = ()
        if is_steered and live.steer == "velocity":
            velocities = self._velocities(live.speed, arrow_heading(marker))
        if velocities or not is_steered:
            self.goal, self.arrival, targets = None, None, ()
        else:
            goal = place_of(live.empty) - (0, 0, self.floor)
            # With no props there is one storey, and every way is straight.
            goal[2] *= bool(shot.props)
            is_new = self.goal is None or math.dist(goal, self.goal) > _MOVED
            if is_new or live.speed != self.speed or self._is_on_a_detour(goal):
                self.goal, self.speed, self.timed_from = goal, live.speed, self.place
                targets = self._targets(goal, live.empty.name)
                if self.arrival is not None or self._distance(goal) > _NEAR:
                    self.arrival = targets[0].frame
        beats = self._beats(live.text)
        if (beats, targets, velocities) == (shot.beats, shot.targets, shot.velocities):
            return False
        self.shot = replace(shot, beats=beats, targets=targets, velocities=velocities)
        self.sent = time.monotonic()
        return True

    def _distance(self, goal: FloatArray) -> float:
        """Height counts only between storeys, as an empty may float over its floor."""
        rise = goal[2] - self.place[2]
        return math.hypot(math.dist(goal[:2], self.place[:2]), rise * (abs(rise) > _STOREY))

    def _is_on_a_detour(self, goal: FloatArray) -> bool:
        """Whether it is under way round something, and has too little time left for the rest."""
        if not self.shot.props or self.arrival is None or self.timed_from is None:
            return False
        left, distance = (self.arrival - self.frame) / self.shot.fps, self._distance(goal)
        is_going = math.dist(self.place, self.timed_from) > _GOING
        return is_going and left > 0 and distance > max(self.speed * left, 2 * _GOING)

    def _velocities(self, speed: float, heading: float) -> tuple[Velocity, ...]:
        """From now until the end."""
        held, last = self.shot.velocities, self.shot.frames[1]
        if held and (held[0].speed, held[0].heading) == (speed, heading):
            return held
        return (Velocity((min(self.frame + 1, last), last), speed, heading),)

    def _beats(self, text: str) -> tuple[Beat, ...]:
        """A body that is told to walk while it is held on the spot leans ever further forward."""
        first, last = self.shot.frames
        if not text.strip() or not TRAITS[self.shot.engine].has_beats:
            return ()
        if self.arrival is None or self.arrival >= last:
            return (Beat(text, (first, last)),)
        return Beat(text, (first, self.arrival)), Beat("stand still", (self.arrival + 1, last))

    def _targets(self, goal: FloatArray, name: str) -> tuple[Target, ...]:
        """Get there at the chosen speed, and stay until the end."""
        seconds, last = (
            _START_SECONDS + self._distance(goal) / self.speed,
            self.shot.frames[1],
        )
        frames = sorted({min(self.frame + round(seconds * self.shot.fps), last), last})
        place, floor = (goal[0], goal[1], None), float(goal[2]) if self.shot.props else None
        return tuple(Target("pelvis", frame, place, name=name, floor=floor) for frame in frames)


def _feet(pose: Motion) -> FloatArray:
    """The place on the ground that the pelvis is over."""
    return np.append(pose.root[0, :2], smpl.sole_positions(pose)[..., 2].min())


def begin_steering(rig: Object, shot: Shot, floor: float = 0.0) -> LiveSteering:
    assert shot.history is not None
    start = shot.history[-1:]
    steering = LiveSteering(
        shot, shot.frames[0] - 1, _feet(start), heading=start.headings[0], floor=floor
    )
    steering.revise(rig)
    return steering
