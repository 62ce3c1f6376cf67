"""What a line of direction becomes: ordinary beats, targets and looks, and how each was read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from ..rigs.errors import InputError
from . import _checks as check
from . import _limits as limits
from ._typed import misfit
from .shot import Beat, Shot
from .shot_json import shot_from_dict, shot_to_dict


@dataclass(frozen=True)
class Gloss:
    """How one beat was read.

    Attributes:
        action: ``None`` if it is unknown, or if the model has no list of actions.
        notes: What the animator should know before generating.
        is_marked: Whether some of its words were not understood, or not surely.
        least_seconds: How long its action needs from standing, in a hurry. 0 if any time will do.
    """

    action: str | None = None
    notes: tuple[str, ...] = ()
    is_marked: bool = False
    least_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Blocking:
    """Attributes:
    shot: The one that was given, with the line's beats, targets and looks last in their lists.
        The props that it must walk round have become obstacles.
    glosses: One for each of the line's beats.
    actions: The names of all that the model knows, by category.
    """

    shot: Shot
    glosses: tuple[Gloss, ...]
    actions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def beats(self) -> tuple[Beat, ...]:
        """The line's own."""
        return self.shot.beats[-len(self.glosses) :]

    def to_dict(self) -> dict[str, Any]:
        glosses = [asdict(gloss) for gloss in self.glosses]
        return {"shot": shot_to_dict(self.shot), "glosses": glosses, "actions": self.actions}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Blocking":
        shot, actions = shot_from_dict(data.get("shot")), data.get("actions")
        glosses = tuple(map(_gloss, check.items(data.get("glosses"), "Glosses", len(shot.beats))))
        if not glosses or not isinstance(actions, dict):
            raise InputError("The blocking lacks its glosses or its actions.")
        return cls(shot, glosses, {kind: _names(names) for kind, names in actions.items()})


def _gloss(data: Any) -> Gloss:
    given = check.fields(data, "A gloss", ["action", "notes", "is_marked"], ["least_seconds"])
    gloss = Gloss(**{**given, "notes": check.items(given["notes"], "Notes", limits.MAX_PROMPT)})
    if wrong := misfit(gloss):
        raise InputError(f'The "{wrong}" of a gloss has the wrong type.')
    check.number(gloss.least_seconds, "The least seconds of a gloss", 0, limits.MAX_SECONDS)
    return gloss


def _names(data: Any) -> tuple[str, ...]:
    names = check.items(data, "A list of actions", limits.MAX_TARGETS)
    return tuple(check.text(name, "An action's name", limits.MAX_PROMPT) for name in names)
