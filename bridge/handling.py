"""Which props a shot's characters handle, and what they weigh if the shot does not say."""

from collections.abc import Iterable
from dataclasses import replace

from . import _limits as limits
from .beats import Beat
from .directions import HANDLING
from .props import Prop

# In kilograms for a square metre of its outside. Most things that are handled are hollow, so a mug
# comes to 0.3 kg, a carton to 4 kg and a door to 25 kg.
_USUAL_DENSITY = 6.5


def handled_by(beats: Iterable[Beat]) -> set[str]:
    return {b.task.prop or "" for b in beats if b.task and b.task.kind in HANDLING}


def weighed(props: Iterable[Prop], handled: set[str]) -> tuple[Prop, ...]:
    """With a mass for each that is handled or hinged, and has none."""

    def usual(prop: Prop) -> Prop:
        x, y, z = prop.size
        mass = _USUAL_DENSITY * 2 * (x * y + y * z + z * x)
        return replace(prop, mass=min(max(mass, limits.MIN_MASS), limits.MAX_MASS))

    return tuple(usual(p) if not p.mass and (p.name in handled or p.hinge) else p for p in props)
