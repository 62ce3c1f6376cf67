"""The shot: what the animator asks for.

Space is Blender's: metres, Z up, the floor at z = 0. Everything here is checked on construction
and raises `InputError`, so a shot that exists is valid.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..rigs import smpl
from ..rigs.errors import InputError
from ..rigs.motion import Motion
from ..rigs.skeleton import Skeleton
from . import _checks as check
from . import _limits as limits
from ._body_checks import check_character, check_poses
from .directions import Push, Task

# SMPL's joints, so a foot is the ball of the foot.
TARGET_JOINTS = ("pelvis", "head", "left_wrist", "right_wrist", "left_foot", "right_foot")
SHAPES = ("box", "cylinder", "sphere", "mesh")
ENGINES = ("auto", "dip", "amdm", "cloc")
PHYSICS = ("off", "preview", "final")

_Vector = tuple[float, float, float]
_WORLD = (-limits.MAX_DISTANCE, limits.MAX_DISTANCE)
_ANGLES = (-limits.MAX_ANGLE, limits.MAX_ANGLE)


@dataclass(frozen=True)
class Beat:
    """What the character does over an inclusive range of frames.

    A beat with a ``task`` ends as soon as that is done, and the next beat then starts early.
    """

    text: str
    frames: tuple[int, int]
    task: Task | None = None

    def __post_init__(self) -> None:
        text = check.text(self.text, "A beat's prompt", limits.MAX_PROMPT)
        first, last = check.frame_range(self.frames, f"beat {check.shown(text)}")
        if not text.strip():
            raise InputError(
                f"The prompt for frames {first} to {last} is empty. "
                'Say what the character does, such as "walk forward".'
            )
        check.store(self, frames=(first, last))


@dataclass(frozen=True)
class Target:
    """Where a joint should be on a frame.

    Attributes:
        position: In the world. ``None`` leaves a coordinate free.
        heading: The way the body faces, in degrees about +Z. 0 faces -Y.
    """

    joint: str
    frame: int
    position: tuple[float | None, float | None, float | None] = (None, None, None)
    heading: float | None = None
    name: str = ""

    def __post_init__(self) -> None:
        check.text(self.name, "A target's name", limits.MAX_NAME)
        owner = f"target {check.shown(self.name)}" if self.name else "a target"
        check.choice(self.joint, f"The joint of {owner}", TARGET_JOINTS)
        check.store(self, frame=check.frame(self.frame, f"The frame of {owner}"))

        owner = f"target {check.shown(self.label)}"
        what = f"The position of {owner}"
        position = tuple(
            None if part is None else check.number(part, f"{what} in {axis}", *_WORLD)
            for axis, part in zip("xyz", check.exactly(self.position, what, "xyz"), strict=True)
        )
        check.store(self, position=position)
        if self.heading is not None:
            check.store(
                self, heading=check.number(self.heading, f"The heading of {owner}", *_ANGLES)
            )
        elif position == (None, None, None):
            raise InputError(f"The {owner} asks for nothing. Give it a position or a heading.")

    @property
    def label(self) -> str:
        """What messages call this target: its name, or else its joint and frame."""
        return self.name or f"{self.joint} on frame {self.frame}"


@dataclass(frozen=True)
class Prop:
    """A solid object that the character can touch.

    Attributes:
        size: The full extent along the prop's own axes. A mesh's is set from its vertices.
        rotation: Degrees, as Blender's XYZ Euler.
        mass: Kilograms. A prop with no mass is fixed.
        vertices: A mesh's points in the prop's frame, in metres. Its shape is their convex hull.
    """

    name: str
    shape: str
    position: _Vector
    size: _Vector
    rotation: _Vector = (0.0, 0.0, 0.0)
    mass: float | None = None
    vertices: tuple[_Vector, ...] = ()

    def __post_init__(self) -> None:
        if not check.text(self.name, "A prop's name", limits.MAX_NAME).strip():
            raise InputError("A prop's name is empty. Give it one, so that reports can name it.")
        owner = f"prop {check.shown(self.name)}"
        check.choice(self.shape, f"The shape of {owner}", SHAPES)
        check.store(
            self,
            vertices=self._checked_vertices(owner),
            position=check.vector(self.position, f"The position of {owner}", *_WORLD),
            size=check.vector(self.size, f"The size of {owner}", limits.MIN_SIZE, limits.MAX_SIZE),
            rotation=check.vector(self.rotation, f"The rotation of {owner}", *_ANGLES),
        )
        if self.vertices:
            extent = np.maximum(np.ptp(self.vertices, axis=0), limits.MIN_SIZE)
            check.store(self, size=tuple(extent.tolist()))
        if self.mass is not None:
            what = f"The mass of {owner}"
            check.store(self, mass=check.number(self.mass, what, limits.MIN_MASS, limits.MAX_MASS))

    def _checked_vertices(self, owner: str) -> tuple[_Vector, ...]:
        listed = check.items(self.vertices, f"The vertex list of {owner}", limits.MAX_VERTICES)
        if self.shape != "mesh":
            if listed:
                raise InputError(f"The {owner} is a {self.shape}. Only a mesh takes vertices.")
            return ()
        reach = limits.MAX_SIZE / 2
        vertices = tuple(
            check.vector(vertex, f"Vertex {index} of {owner}", -reach, reach)
            for index, vertex in enumerate(listed)
        )
        points = np.array(vertices)
        if len(points) < 4 or np.linalg.matrix_rank(points - points[0], tol=1e-5) < 3:
            raise InputError(
                f"The {owner} has no volume. A mesh needs 4 or more vertices, not all in one plane."
            )
        return vertices


@dataclass(frozen=True, eq=False)
class Shot:
    """Everything needed to generate a take.

    Attributes:
        frames: The first and last frame, inclusive.
        beats: They may not overlap. Frames with no beat are generated without text.
        character: SMPL's 24 joints in a T-pose facing -Y, soles on z = 0, with any bone lengths.
        history: The motion that leads in, at ``fps`` on ``character``. Its last pose is the frame
            before the first. One pose means standing still in it, and ``None`` means
            ``smpl.standing(character)``.
        motion: Existing motion, with a pose for each frame, to simulate in place of planning.
        gravity: In m/s^2.
        strength: A factor on every joint's torque limit.
        mass: The character's, in kilograms. ``None`` takes it from the character's size.
        assist: Inclusive ranges of frames on which ``final`` physics may use assist.
    """

    frames: tuple[int, int]
    fps: float = 30.0
    seed: int = 0
    engine: str = "auto"
    physics: str = "preview"
    beats: tuple[Beat, ...] = ()
    targets: tuple[Target, ...] = ()
    props: tuple[Prop, ...] = ()
    character: Skeleton = smpl.SKELETON
    history: Motion | None = None
    motion: Motion | None = None
    gravity: float = 9.81
    strength: float = 1.0
    mass: float | None = None
    pushes: tuple[Push, ...] = ()
    assist: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        check.store(
            self,
            frames=check.frame_range(self.frames, "the shot"),
            fps=check.number(self.fps, "The shot's fps", limits.MIN_FPS, limits.MAX_FPS),
            seed=check.integer(self.seed, "The seed", 0, limits.MAX_SEED),
            engine=check.choice(self.engine, "The engine", ENGINES),
            physics=check.choice(self.physics, "The physics setting", PHYSICS),
            beats=check.items(self.beats, "The list of beats", limits.MAX_BEATS),
            targets=check.items(self.targets, "The list of targets", limits.MAX_TARGETS),
            props=check.items(self.props, "The list of props", limits.MAX_PROPS),
            gravity=check.number(self.gravity, "The gravity", *limits.GRAVITY),
            strength=check.number(self.strength, "The strength", *limits.STRENGTH),
            pushes=check.items(self.pushes, "The list of pushes", limits.MAX_PUSHES),
            assist=tuple(
                check.frame_range(frames, "an assist range")
                for frames in check.items(
                    self.assist, "The list of assist ranges", limits.MAX_BEATS
                )
            ),
        )
        if self.mass is not None:
            check.store(
                self, mass=check.number(self.mass, "The character's mass", *limits.BODY_MASS)
            )
        if self.frame_count > limits.MAX_SECONDS * self.fps:
            raise InputError(
                f"The shot has {self.frame_count} frames at {self.fps:g} fps. The limit is "
                f"{limits.MAX_SECONDS // 60} minutes, or {int(limits.MAX_SECONDS * self.fps)} "
                "frames. Split it into shorter shots."
            )
        _check_beats(self)
        _check_targets(self)
        _check_props(self)
        check_character(self.character)
        if self.history is not None:
            check_poses(self.history, "history", self.character, self.fps, limits.MAX_HISTORY)
        _check_directions(self)
        if self.motion is not None:
            _check_motion(self, self.motion)

    @property
    def frame_count(self) -> int:
        return self.frames[1] - self.frames[0] + 1

    def seconds(self, frame: float) -> float:
        """The time of a frame. Zero is the history's last pose, one frame before the first."""
        return (frame - self.frames[0] + 1) / self.fps


def _check_beats(shot: Shot) -> None:
    def described(beat: Beat) -> str:
        return f"{check.shown(beat.text)} (frames {beat.frames[0]} to {beat.frames[1]})"

    first, last = shot.frames
    for beat in shot.beats:
        if beat.frames[0] < first or beat.frames[1] > last:
            raise InputError(
                f"The beat {described(beat)} reaches outside the shot. "
                f"Use frames {first} to {last}."
            )
    for before, after in pairwise(sorted(shot.beats, key=lambda beat: beat.frames)):
        if after.frames[0] <= before.frames[1]:
            raise InputError(
                f"The beats {described(before)} and {described(after)} overlap. "
                "Ranges include their last frame, and a frame takes one beat."
            )


def _check_targets(shot: Shot) -> None:
    first, last = shot.frames
    asked: dict[tuple[int, str], tuple[float, Target]] = {}
    for target in shot.targets:
        if not first <= target.frame <= last:
            raise InputError(
                f"The frame of target {check.shown(target.label)} is {target.frame}, outside the "
                f"shot. Use frames {first} to {last}."
            )
        parts = [f"the {axis} of {target.joint}" for axis in "xyz"] + ["the heading"]
        heading = None if target.heading is None else target.heading % 360
        for part, value in zip(parts, (*target.position, heading), strict=True):
            if value is None:
                continue
            earlier, other = asked.setdefault((target.frame, part), (value, target))
            if abs(earlier - value) > 1e-3:
                raise InputError(
                    f"The targets {check.shown(other.label)} and {check.shown(target.label)} "
                    f"disagree on {part} on frame {target.frame}. Move one to another frame."
                )


def _check_props(shot: Shot) -> None:
    for name, following in pairwise(sorted(prop.name for prop in shot.props)):
        if name == following:
            raise InputError(f"Two props are named {check.shown(name)}. Give each its own name.")
    vertices = sum(len(prop.vertices) for prop in shot.props)
    if vertices > limits.MAX_VERTICES:
        raise InputError(
            f"The props have {vertices} vertices in all. The limit is {limits.MAX_VERTICES}."
        )


def _check_directions(shot: Shot) -> None:
    first, last = shot.frames
    timed = [("A push", (push.frame, push.frame)) for push in shot.pushes]
    for what, (start, end) in timed + [("An assist range", frames) for frames in shot.assist]:
        if start < first or end > last:
            outside = start if start < first else end
            raise InputError(
                f"{what} is on frame {outside}, outside the shot. Use frames {first} to {last}."
            )
    props = {prop.name: prop for prop in shot.props}
    for beat in shot.beats:
        if beat.task is None or beat.task.prop is None:
            continue
        owner, name = f"The task of beat {check.shown(beat.text)}", check.shown(beat.task.prop)
        if beat.task.prop not in props:
            listed = ", ".join(map(check.shown, list(props)[:10])) or "none"
            raise InputError(f"{owner} names the prop {name}. The shot's props are: {listed}.")
        if beat.task.kind == "strike" and props[beat.task.prop].mass is None:
            raise InputError(f"{owner} is to topple {name}, which is fixed. Give it a mass.")


def _check_motion(shot: Shot, motion: Motion) -> None:
    if len(motion) != shot.frame_count or len(motion) < 2:
        raise InputError(
            f"The motion has {len(motion)} poses and the shot {shot.frame_count} frames. "
            "Give one pose for each frame, and 2 or more."
        )
    check_poses(motion, "motion", shot.character, shot.fps, shot.frame_count)
    if shot.beats or shot.history is not None:
        raise InputError("A shot with its own motion plans nothing. Remove its beats and history.")
    if shot.physics == "off":
        raise InputError("A shot with its own motion needs physics. Use preview or final.")
