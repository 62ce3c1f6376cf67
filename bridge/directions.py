"""What a shot may ask of the simulated body besides motion: tasks, pushes and limpness."""

from dataclasses import dataclass

from ..rigs import smpl
from ..rigs.errors import InputError
from . import _checks as check
from . import _limits as limits
from .parts import PARTS

HANDLING = ("pick_up", "put_down", "throw", "hand_over", "push", "pull", "open")
TASKS = ("reach", "strike", "sit", "get_up", "lean")
STRIKING_JOINTS = ("left_wrist", "right_wrist", "left_foot", "right_foot")
_NEEDS = {"reach": {"position"}, "strike": {"prop", "joint"}, "sit": {"prop"}, "get_up": set()}
_NEEDS |= {kind: {"prop"} for kind in ("lean", *HANDLING)}
_NEEDS |= {"put_down": {"prop", "position"}, "hand_over": {"prop", "character"}}
_ALLOWS = {kind: {"joint", "grip"} for kind in HANDLING}
_ALLOWS |= {"throw": {"joint", "grip", "position"}, "push": {"position"}, "pull": {"position"}}
_ALLOWS |= {"open": {"joint", "grip", "swing"}}
# What two characters do together.
PAIRED = ("shake_hands", "high_five", "shove", "talk")
# The least size of a shove whose victim is meant to fall.
KNOCKS_DOWN = 1.5
_NEEDS |= {kind: {"character"} for kind in PAIRED}


@dataclass(frozen=True)
class Task:
    """Something to get done. Its beat ends as soon as it is.

    Attributes:
        kind: ``reach`` a ground ``position``; ``strike`` a ``prop`` with a ``joint`` until it
            topples; ``sit`` or ``lean`` on a ``prop``; or ``get_up``. Or one of `HANDLING`,
            on a ``prop``: ``put_down`` with its centre at a ``position`` in space, ``throw``,
            ``push`` or ``pull`` to one on the ground, or ``hand_over`` to a ``character``.
        joint: For handling, the one hand to use. By default the prop decides.
        character: For that or one of `PAIRED`, the other's name. The shot's own goes by ``""``.
        floor: For a position, a height in the storey that is meant, as a target has it.
        grip: Where to take hold of the prop, in its own axes.
        swing: A door opens ``away`` from the character, as by default, or ``toward`` it.
    """

    kind: str
    position: tuple[float, ...] | None = None
    prop: str | None = None
    joint: str | None = None
    floor: float | None = None
    character: str | None = None
    grip: tuple[float, float, float] | None = None
    swing: str | None = None

    def __post_init__(self) -> None:
        needs = _NEEDS[check.choice(self.kind, "A task's kind", (*TASKS, *PAIRED, *HANDLING))]
        for name in ("position", "prop", "joint", "character", "grip", "swing"):
            is_allowed = name in _ALLOWS.get(self.kind, ())
            if not is_allowed and (getattr(self, name) is None) == (name in needs):
                verb = "needs a" if name in needs else "takes no"
                raise InputError(f'A "{self.kind}" task {verb} {name}.')
        if self.position is not None:
            what, reach = f"The position of a {self.kind} task", limits.MAX_DISTANCE
            parts = check.exactly(self.position, what, "xyz" if self.kind == "put_down" else "xy")
            check.store(self, position=tuple(check.number(p, what, -reach, reach) for p in parts))
        if self.floor is not None:
            what, reach = "A task's floor", limits.MAX_DISTANCE
            check.store(self, floor=check.number(self.floor, what, -reach, reach))
        if self.character is not None:
            check.text(self.character, "A task's character", limits.MAX_NAME)
        if self.prop is not None:
            check.text(self.prop, "A task's prop", limits.MAX_NAME)
        if self.grip is not None:
            most = limits.MAX_SIZE
            check.store(self, grip=check.vector(self.grip, "A task's grip", -most, most))
        if self.swing is not None:
            check.choice(self.swing, "A door's swing", ("away", "toward"))
        if self.joint is not None and self.kind in HANDLING:
            check.choice(self.joint, "The hand to use", STRIKING_JOINTS[:2])
        elif self.joint is not None:
            check.choice(self.joint, "The joint to strike with", STRIKING_JOINTS)


@dataclass(frozen=True)
class Push:
    """A steady force, in newtons in the world, on the body part that a joint moves."""

    joint: str
    frame: int
    force: tuple[float, float, float]
    seconds: float = 0.2

    def __post_init__(self) -> None:
        check.choice(self.joint, "The joint of a push", smpl.NAMES)
        most = limits.MAX_FORCE
        check.store(
            self,
            frame=check.frame(self.frame, "The frame of a push"),
            force=check.vector(self.force, "The force of a push", -most, most),
            seconds=check.number(self.seconds, "The seconds of a push", 0.01, limits.MAX_SECONDS),
        )


@dataclass(frozen=True)
class Limp:
    """An inclusive range of frames on which the muscles let go. A fall in it was asked for.

    Attributes:
        amount: From 0, which changes nothing, to 1, which is a ragdoll.
        seconds: How long the muscles take to let go.
        parts: The parts of the body that go limp. With none, the whole body does.
        protect: Whether a falling body puts its hands out and keeps its head from the ground.
    """

    frames: tuple[int, int]
    amount: float = 1.0
    seconds: float = 0.2
    parts: tuple[str, ...] = ()
    protect: bool = False

    def __post_init__(self) -> None:
        owner = "a limp range"
        parts = check.items(self.parts, f"The parts of {owner}", len(PARTS))
        check.store(
            self,
            frames=check.frame_range(self.frames, owner),
            amount=check.number(self.amount, f"The amount of {owner}", 0, 1),
            seconds=check.number(self.seconds, f"The seconds of {owner}", 0, limits.MAX_SECONDS),
            parts=tuple(check.choice(part, f"A part of {owner}", PARTS) for part in parts),
            protect=check.flag(self.protect, f'The "protect" of {owner}'),
        )
