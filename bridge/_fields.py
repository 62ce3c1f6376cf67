"""What a shot holds, apart from its checks, which read this."""

from dataclasses import dataclass

import numpy as np

from ..rigs import smpl
from ..rigs.motion import Motion
from ..rigs.skeleton import Skeleton
from .actor import Actor
from .beats import Beat
from .directions import Limp, Push
from .hand_shapes import HandShape
from .handling import Held, handled_by
from .keys import Key
from .locks import Lock
from .looks import Look
from .paths import JointPath, Velocity
from .props import Prop
from .targets import Target


@dataclass(frozen=True, eq=False)
class ShotFields:
    """The fields of a `Shot`, and what follows from them.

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
            ``future``, ``motion`` and ``mass``, which are the shot's own character's.
        tracker: What keeps the simulated body to the plan. Only the policy runs in Isaac Gym.
        lock: Parts that are kept from existing motion. Physics only aims at them, unless ``snap``.
        holding: What the hands have hold of on the history's last pose.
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
    hands: tuple[HandShape, ...] = ()
    holding: tuple[Held, ...] = ()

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
    def handled(self) -> set[str]:
        """The props that its own character's hands start with, or take hold of."""
        return handled_by(self.beats) | {each.prop for each in self.holding}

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

    @property
    def partners(self) -> dict[str, Motion]:
        """The animation of each other character that is not to be changed, by its name.

        It has a pose for each frame, since the last one holds.
        """
        return {
            actor.name: Motion(actor.character, self.fps, own.root[rows], own.rotations[rows])
            for actor in self.others
            if (own := actor.animation)
            for rows in [np.minimum(np.arange(self.frame_count), len(own) - 1)]
        }
