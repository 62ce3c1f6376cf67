"""Which props a shot's characters handle, and what is taken for granted about those."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from . import _checks as check
from . import _limits as limits
from .beats import Beat
from .directions import HANDLING, STRIKING_JOINTS
from .props import Prop

# In kilograms for a square metre of its outside. Most things that are handled are hollow, so a mug
# comes to 0.3 kg, a carton to 4 kg and a door to 25 kg.
_USUAL_DENSITY = 6.5


@dataclass(frozen=True)
class Held:
    """A prop that a hand, named by its wrist, has hold of as the shot begins."""

    prop: str
    joint: str

    def __post_init__(self) -> None:
        check.text(self.prop, "A held prop's name", limits.MAX_NAME)
        check.choice(self.joint, "The hand that holds a prop", STRIKING_JOINTS[:2])


def handled_by(beats: Iterable[Beat], kinds: Collection[str] = HANDLING) -> set[str]:
    return {beat.task.prop or "" for beat in beats if beat.task and beat.task.kind in kinds}


def made_ready(
    props: Iterable[Prop], beats: Sequence[Beat], holding: Iterable[Held]
) -> tuple[Prop, ...]:
    """With a mass for each that is handled or hinged, and a hinge for each that is opened."""
    handled, opened = handled_by(beats) | {h.prop for h in holding}, handled_by(beats, ["open"])

    def ready(prop: Prop) -> Prop:
        x, y, z = prop.size
        if prop.name in opened and prop.hinge is None:
            middle = prop.vertices.bounds.mean(axis=0)
            edge = middle - ((x / 2, 0, 0) if x > y else (0, y / 2, 0))
            prop = replace(prop, hinge=tuple(edge))
        if prop.mass is None and (prop.name in handled or prop.hinge):
            mass = _USUAL_DENSITY * 2 * (x * y + y * z + z * x)
            prop = replace(prop, mass=min(max(mass, limits.MIN_MASS), limits.MAX_MASS))
        return prop

    return tuple(map(ready, props))
