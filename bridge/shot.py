"""The shot: what the animator asks for.

Space is Blender's: metres, Z up, the floor at z = 0. Everything here is checked on construction
and raises `InputError`, so a shot that exists is valid.
"""

import zlib
from dataclasses import dataclass, replace
from typing import Any

from . import _checks as check
from . import _limits as limits
from ._body_checks import on_own_character
from ._cast_checks import check_cast, check_starts
from ._fields import ShotFields
from ._shot_checks import check_shot
from .actor import Actor as Actor
from .actor import blaming
from .beats import Beat as Beat
from .engines import TRAITS
from .handling import made_ready
from .looks import look_part
from .paths import path_part
from .props import Prop as Prop
from .targets import Target as Target

ENGINES = tuple(TRAITS)
SIMULATORS = ("mujoco", "isaacgym")
TRACKERS = ("auto", "ilqr", "policy")
CONTROLS = ("auto", "controller", "search", "inpaint")
PHYSICS = ("auto", "off", "preview", "final")


@dataclass(frozen=True, eq=False)
class Shot(ShotFields):
    """Everything needed to generate a take. `ShotFields` says what each field means."""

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
            hands=check.items(self.hands, "The list of hand shapes", limits.MAX_BEATS),
            holding=check.items(self.holding, "The list of held props", 2),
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
        start = self.frames[0] - (self.motion is None)
        check.store(self, props=tuple(prop.timed(start, self.fps) for prop in self.props))
        beats = [beat for actor in self.others for beat in getattr(actor, "beats", ())]
        holding = [each for actor in (self, *self.others) for each in getattr(actor, "holding", ())]
        check.store(self, props=made_ready(self.props, [*self.beats, *beats], holding))
        check_shot(self)
        check.store(self, **on_own_character(self))
        if self.others:
            check_cast(self)
            check_starts(self.names, self.solos())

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
            fields["holding"] = owner.holding if first == self.frames[0] else ()
            for name in ("targets", "pushes", "keys"):
                fields[name] = [
                    each for each in getattr(owner, name) if first <= each.frame <= last
                ]
            for name in ("beats", "velocities", "limp", "hands"):
                parts = ((each, shared(each.frames)) for each in getattr(owner, name))
                fields[name] = [replace(each, frames=part) for each, part in parts if part]
            fields["paths"] = [
                path_part(each, on) for each in owner.paths if (on := shared(each.frames))
            ]
            fields["looks"] = [
                look_part(each, on) for each in owner.looks if (on := shared(each.frames))
            ]
            fields["lock"] = owner.lock and replace(owner.lock, motion=owner.lock.motion[poses])
            return fields

        poses = slice(first - self.frames[0], last - self.frames[0] + 1)
        kept = {name: animation[poses] for name, animation in self.partners.items()}
        return replace(
            self,
            frames=(first, last),
            motion=self.motion and self.motion[poses],
            future=self.future if last == self.frames[1] else None,
            loop=False,
            trim=False,
            speed=None,
            assist=tuple(filter(None, map(shared, self.assist))),
            others=tuple(
                replace(actor, animation=kept.get(actor.name), **cut(actor))
                for actor in self.others
            ),
            **cut(self),
        )

    def _solo(self, actor: Actor) -> "Shot":
        # By name, so that adding or removing a character leaves the others' seeds as they were.
        # The result fits Blender's integers.
        seed = (self.seed + 1 + zlib.crc32(actor.name.encode()) % (2**31 - 1)) % 2**31
        own = {k: value for k, value in vars(actor).items() if k not in ("name", "animation")}
        own["history"] = actor.history or (actor.animation and actor.animation[:1])
        with blaming(actor.name):
            return replace(self, others=(), future=None, motion=None, mass=None, seed=seed, **own)
