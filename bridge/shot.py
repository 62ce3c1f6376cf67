"""The shot: what the animator asks for.

Space is Blender's: metres, Z up, the floor at z = 0. Everything here is checked on construction
and raises `InputError`, so a shot that exists is valid.
"""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..rigs import smpl
from ..rigs.errors import InputError, shown
from ..rigs.motion import Motion
from ..rigs.skeleton import Skeleton
from . import _checks as check
from . import _limits as limits
from ._body_checks import on_own_character
from ._cast_checks import check_cast
from ._shot_checks import check_shot
from .actor import Actor as Actor
from .actor import blaming
from .directions import Limp, Push, Task
from .engines import TRAITS
from .keys import Key
from .locks import Lock
from .looks import Look
from .parts import PARTS, is_layer
from .paths import TARGET_JOINTS, JointPath, Velocity

SHAPES = ("box", "cylinder", "sphere", "mesh")
ENGINES = tuple(TRAITS)
SIMULATORS = ("mujoco", "isaacgym")
TRACKERS = ("auto", "ilqr", "policy")
CONTROLS = ("auto", "controller", "search", "inpaint")
PHYSICS = ("auto", "off", "preview", "final")

_Vector = tuple[float, float, float]
_WORLD = (-limits.MAX_DISTANCE, limits.MAX_DISTANCE)
_ANGLES = (-limits.MAX_ANGLE, limits.MAX_ANGLE)


@dataclass(frozen=True)
class Beat:
    """What the character does over an inclusive range of frames.

    A beat with a ``task`` ends as soon as that is done, and the next beat then starts early.

    Attributes:
        parts: The parts of the body that do it. With none, the whole body does. A beat without
            the legs is a layer: it rides on whatever the rest of the body is doing.
        count: How many times it is done. ``None`` leaves that to the action.
        speed: A factor on the performance's tempo.
        size: A factor on its amplitude.
        limp: How limp its parts are, as a `Limp` range's amount.
    """

    text: str
    frames: tuple[int, int]
    task: Task | None = None
    parts: tuple[str, ...] = ()
    count: int | None = None
    speed: float = 1.0
    size: float = 1.0
    limp: float = 0.0

    def __post_init__(self) -> None:
        text = check.text(self.text, "A beat's prompt", limits.MAX_PROMPT)
        first, last = check.frame_range(self.frames, f"beat {shown(text)}")
        if not text.strip():
            raise InputError(
                f"The prompt for frames {first} to {last} is empty. "
                'Say what the character does, such as "walk forward".'
            )
        owner = f"beat {shown(text)}"
        parts = check.items(self.parts, f"The parts of {owner}", len(PARTS))
        check.store(
            self,
            frames=(first, last),
            parts=tuple(check.choice(part, f"A part of {owner}", PARTS) for part in parts),
            speed=check.number(self.speed, f"The speed of {owner}", *limits.NOTE),
            size=check.number(self.size, f"The size of {owner}", *limits.NOTE),
            limp=check.number(self.limp, f'The "limp" of {owner}', 0, 1),
        )
        if self.count is not None:
            what = f"The count of {owner}"
            check.store(self, count=check.integer(self.count, what, 1, limits.MAX_COUNT))
        if self.task is not None and self.is_layer:
            raise InputError(f"The {owner} has a task, which needs the legs. Remove its parts.")

    @property
    def is_layer(self) -> bool:
        return is_layer(self.parts)


@dataclass(frozen=True)
class Target:
    """Where a joint should be on a frame.

    Attributes:
        position: In the world. ``None`` leaves a coordinate free.
        heading: The way the body faces, in degrees about +Z. 0 faces -Y.
        rotation: Of a hand or a foot from the T-pose, in degrees as Blender's XYZ Euler.
        prop: A prop that it sits on. The three above are then in that prop's own axes.
        character: Likewise another character, of which it sits ``on`` one of SMPL's joints. The
            shot's own goes by ``""``.
    """

    joint: str
    frame: int
    position: tuple[float | None, float | None, float | None] = (None, None, None)
    heading: float | None = None
    name: str = ""
    rotation: _Vector | None = None
    prop: str | None = None
    character: str | None = None
    on: str = "pelvis"

    def __post_init__(self) -> None:
        check.text(self.name, "A target's name", limits.MAX_NAME)
        owner = f"target {shown(self.name)}" if self.name else "a target"
        check.choice(self.joint, f"The joint of {owner}", TARGET_JOINTS)
        check.store(self, frame=check.frame(self.frame, f"The frame of {owner}"))

        owner = f"target {shown(self.label)}"
        position = check.position(self.position, f"The position of {owner}", limits.MAX_DISTANCE)
        check.store(self, position=position)
        self._check_anchor(owner)
        if self.rotation is not None:
            if self.joint in ("pelvis", "head"):
                raise InputError(
                    f"The {owner} is for the {self.joint}, and only a hand or a foot takes a "
                    "rotation. Use a heading or a look."
                )
            what = f"The rotation of {owner}"
            check.store(self, rotation=check.vector(self.rotation, what, *_ANGLES))
        if self.heading is not None:
            check.store(
                self, heading=check.number(self.heading, f"The heading of {owner}", *_ANGLES)
            )
        elif self.position == (None, None, None) and self.rotation is None:
            raise InputError(f"The {owner} asks for nothing. Give it a position or a heading.")

    def _check_anchor(self, owner: str) -> None:
        check.choice(self.on, f'The "on" of {owner}', smpl.NAMES)
        named = [name for name in (self.prop, self.character) if name is not None]
        for name in named:
            check.text(name, f"What {owner} sits on", limits.MAX_NAME)
        if len(named) > 1:
            raise InputError(f"The {owner} is on both a prop and a character. Keep one.")
        if self.on != Target.on and self.character is None:
            raise InputError(f'The {owner} is "on" a joint. Name its "character" too.')
        if named and self.position == (None, None, None):
            check.store(self, position=(0.0, 0.0, 0.0))
        elif named and None in self.position:
            raise InputError(f"The {owner} sits on something, so it leaves no coordinate free.")

    @property
    def is_anchored(self) -> bool:
        return self.prop is not None or self.character is not None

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
        avoid: Whether the character is steered round it.
    """

    name: str
    shape: str
    position: _Vector
    size: _Vector
    rotation: _Vector = (0.0, 0.0, 0.0)
    mass: float | None = None
    vertices: tuple[_Vector, ...] = ()
    avoid: bool = False

    def __post_init__(self) -> None:
        if not check.text(self.name, "A prop's name", limits.MAX_NAME).strip():
            raise InputError("A prop's name is empty. Give it one, so that reports can name it.")
        owner = f"prop {shown(self.name)}"
        check.choice(self.shape, f"The shape of {owner}", SHAPES)
        check.flag(self.avoid, f'The "avoid" of {owner}')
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
        beats: Only those on different parts may overlap. Frames with no beat are generated without
            text.
        character: SMPL's 24 joints in a T-pose facing -Y, soles on z = 0, with any bone lengths.
        history: The motion that leads in, at ``fps`` on ``character``. Its last pose is the frame
            before the first. One pose means standing still in it, and ``None`` means
            ``smpl.standing(character)``.
        motion: Existing motion, with a pose for each frame, to simulate in place of planning.
        gravity: In m/s^2.
        strength: A factor on every joint's torque limit.
        mass: The character's, in kilograms. ``None`` takes it from the character's size.
        assist: Inclusive ranges of frames on which ``final`` physics may use assist, and ``auto``
            does so without first trying again.
        keys: In any order. With a whole key on the first frame, ``None`` as the history means
            that nothing is known of what leads in.
        future: The motion that the take leads into. Its first pose is the frame after the last.
        loop: The last frame repeats the first, and the motion goes on smoothly from one to the
            other.
        trim: The take is a clip, which lasts only as long as its action, or as one period of a
            loop. It has one beat, whose text may be a sentence, or is cut from ``motion``.
        speed: Of such a loop, in m/s, in place of its own.
        variation: How far in-betweens may stray from the likeliest motion, from 0 to 1.
        snap: After physics, ease the take onto its keys. It is then no longer physical.
        control: How A-MDM is led to targets, paths and velocities.
        guidance: How strongly Diffuse-CLoC is guided, from 0, which is not at all, to 2.
        others: Further characters. They share every field that an `Actor` does not have, except
            ``future`` and ``mass``, which are the shot's own character's.
        tracker: What keeps the simulated body to the plan. Only the policy runs in Isaac Gym.
        lock: Parts that are kept from existing motion. Physics only aims at them, unless ``snap``.
    """

    frames: tuple[int, int]
    fps: float = 30.0
    seed: int = 0
    engine: str = "auto"
    physics: str = "auto"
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
    keys: tuple[Key, ...] = ()
    future: Motion | None = None
    loop: bool = False
    variation: float = 0.5
    snap: bool = False
    paths: tuple[JointPath, ...] = ()
    velocities: tuple[Velocity, ...] = ()
    control: str = "auto"
    guidance: float = 1.0
    others: tuple[Actor, ...] = ()
    simulator: str = "mujoco"
    tracker: str = "auto"
    looks: tuple[Look, ...] = ()
    lock: Lock | None = None
    limp: tuple[Limp, ...] = ()
    trim: bool = False
    speed: float | None = None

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
            keys=check.items(self.keys, "The list of keys", limits.MAX_KEYS),
            loop=check.flag(self.loop, 'The shot\'s "loop"'),
            trim=check.flag(self.trim, 'The shot\'s "trim"'),
            variation=check.number(self.variation, "The variation", 0, 1),
            snap=check.flag(self.snap, 'The shot\'s "snap"'),
            paths=check.items(self.paths, "The list of paths", limits.MAX_PATHS),
            velocities=check.items(self.velocities, "The list of velocities", limits.MAX_BEATS),
            looks=check.items(self.looks, "The list of looks", limits.MAX_LOOKS),
            limp=check.items(self.limp, "The list of limp ranges", limits.MAX_BEATS),
            control=check.choice(self.control, "The control", CONTROLS),
            simulator=check.choice(self.simulator, "The simulator", SIMULATORS),
            tracker=check.choice(self.tracker, "The tracker", TRACKERS),
            guidance=check.number(self.guidance, "The guidance", *limits.GUIDANCE),
            others=check.items(
                self.others, "The list of other characters", limits.MAX_CHARACTERS - 1
            ),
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
        if self.speed is not None:
            check.store(self, speed=check.number(self.speed, "The speed", 0.01, limits.MAX_SPEED))
        check_shot(self)
        check.store(self, **on_own_character(self))
        if self.others:
            check_cast(self)

    @property
    def frame_count(self) -> int:
        return self.frames[1] - self.frames[0] + 1

    @property
    def is_keyed(self) -> bool:
        """Whether it has poses to pass through or to end on."""
        return bool(self.keys or self.future or self.loop)

    @property
    def limp_ranges(self) -> tuple[Limp, ...]:
        """Its own, and those of its beats."""
        beats = [Limp(b.frames, b.limp, parts=b.parts) for b in self.beats if b.limp]
        return (*self.limp, *beats)

    @property
    def layers(self) -> list[Beat]:
        return [beat for beat in self.beats if beat.is_layer]

    @property
    def locks_legs(self) -> bool:
        return self.lock is not None and "legs" in self.lock.regions

    def seconds(self, frame: float) -> float:
        """The time of a frame. Zero is the history's last pose, one frame before the first."""
        return (frame - self.frames[0] + 1) / self.fps

    @property
    def names(self) -> tuple[str, ...]:
        """What each character goes by, in the order of `solos`. The shot's own goes by ``""``."""
        return ("", *(actor.name for actor in self.others))

    def solos(self) -> list["Shot"]:
        """A one-character shot for the shot's own character, and then for each of the others."""
        if not self.others:
            return [self]
        return [replace(self, others=()), *map(self._solo, self.others)]

    def within(self, frames: range) -> "Shot":
        """The shot on those of its frames alone, for every character.

        What is asked for on other frames is left out, and what reaches past an end is cut there.
        The history, the future and the loop stay only where the ends that they join do.
        """
        first, last = max(frames[0], self.frames[0]), min(frames[-1], self.frames[1])
        if (first, last) == self.frames:
            return self

        def shared(span: tuple[int, int]) -> tuple[int, int] | None:
            start, end = max(span[0], first), min(span[1], last)
            return (start, end) if start <= end else None

        def cut(owner: "Shot | Actor") -> dict[str, Any]:
            fields: dict[str, Any] = {"history": owner.history if first == self.frames[0] else None}
            for name in ("targets", "pushes", "keys"):
                fields[name] = [
                    each for each in getattr(owner, name) if first <= each.frame <= last
                ]
            for name in ("beats", "velocities", "limp"):
                parts = ((each, shared(each.frames)) for each in getattr(owner, name))
                fields[name] = [replace(each, frames=part) for each, part in parts if part]
            fields["paths"] = [
                path_part(each, on) for each in owner.paths if (on := shared(each.frames))
            ]
            fields["looks"] = [
                _look_part(each, on) for each in owner.looks if (on := shared(each.frames))
            ]
            fields["lock"] = owner.lock and replace(owner.lock, motion=owner.lock.motion[poses])
            return fields

        poses = slice(first - self.frames[0], last - self.frames[0] + 1)
        return replace(
            self,
            frames=(first, last),
            motion=self.motion and self.motion[poses],
            future=self.future if last == self.frames[1] else None,
            loop=False,
            trim=False,
            speed=None,
            assist=tuple(filter(None, map(shared, self.assist))),
            others=tuple(replace(actor, **cut(actor)) for actor in self.others),
            **cut(self),
        )

    def _solo(self, actor: Actor) -> "Shot":
        # By name, so that adding or removing a character leaves the others' seeds as they were.
        # The result fits Blender's integers.
        seed = (self.seed + 1 + zlib.crc32(actor.name.encode()) % (2**31 - 1)) % 2**31
        own = {field: value for field, value in vars(actor).items() if field != "name"}
        with blaming(actor.name):
            return replace(self, others=(), future=None, mass=None, seed=seed, **own)


def _look_part(look: Look, frames: tuple[int, int]) -> Look:
    moving = look.at(range(frames[0], frames[1] + 1)).tolist() if look.positions else ()
    return replace(look, frames=frames, positions=moving)


def path_part(path: JointPath, frames: tuple[int, int]) -> JointPath:
    """The stretch of a path that is on these of its frames, inclusive."""
    if frames == path.frames:
        return path
    points = path.at(range(frames[0], frames[1] + 1))
    listed = np.where(np.isnan(points), np.array(None), points).tolist()
    return replace(path, frames=frames, positions=listed)
