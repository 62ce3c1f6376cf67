"""A further character of a shot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..rigs import smpl
from ..rigs.errors import InputError, shown
from ..rigs.motion import Motion
from ..rigs.skeleton import Skeleton
from . import _checks as check
from . import _limits as limits
from .beats import Beat
from .directions import Limp, Push
from .hand_shapes import HandShape
from .handling import Held
from .keys import Key
from .locks import Lock
from .looks import Look
from .paths import JointPath, Velocity
from .targets import Target


@dataclass(frozen=True, eq=False)
class Actor:
    """A character besides the shot's own. Its fields mean what the `Shot`'s of those names do.

    How they fit the shot's frames, rate and props is checked when the shot is built.

    Attributes:
        name: Its take and its chunks go by this.
        history: This also places it, as ``smpl.standing(character, fps=fps).moved(...)`` does.
        animation: Poses from the shot's first frame on, which make it a partner. The others
            walk round it and can touch it, but it is not changed, so it takes no directions.
    """

    name: str
    character: Skeleton = smpl.SKELETON
    history: Motion | None = None
    beats: tuple[Beat, ...] = ()
    targets: tuple[Target, ...] = ()
    paths: tuple[JointPath, ...] = ()
    velocities: tuple[Velocity, ...] = ()
    keys: tuple[Key, ...] = ()
    pushes: tuple[Push, ...] = ()
    looks: tuple[Look, ...] = ()
    lock: Lock | None = None
    limp: tuple[Limp, ...] = ()
    hands: tuple[HandShape, ...] = ()
    animation: Motion | None = None
    holding: tuple[Held, ...] = ()

    def __post_init__(self) -> None:
        if not check.text(self.name, "A character's name", limits.MAX_NAME).strip():
            raise InputError("A character's name is empty. Give it one, so that its take has it.")
        for field, limit in limits.PER_CAST.items():
            what = f"The list of {field} of {described(self.name)}"
            check.store(self, **{field: check.items(getattr(self, field), what, limit)})
        for field in ("history", "lock", *limits.PER_CAST) if self.animation is not None else ():
            if getattr(self, field):
                raise InputError(
                    f"The animation of {described(self.name)} is kept as it is, so the character "
                    f"takes no {field}. Remove one or the other."
                )


def described(name: str) -> str:
    """What messages call the character that goes by this name. The shot's own has none."""
    return f"the character {shown(name)}" if name else "the shot's own character"


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Name the character in an `InputError`, unless it is the shot's own."""
    try:
        yield
    except InputError as error:
        if not name:
            raise
        raise InputError(f"For {described(name)}: {error}") from None
