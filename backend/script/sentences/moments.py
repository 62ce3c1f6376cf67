"""A line's steps, and how those that are asked for at once share the body."""

import statistics
from dataclasses import dataclass, field, replace

from ....bridge.parts import clash
from ....rigs.errors import shown
from ..repertoire import IDLE
from .modifiers import Measures
from .names import Mention
from .wording import Wording


@dataclass
class Step:
    """One thing that the line has the character do.

    Attributes:
        text: For its beat. `Words` reads it as the same action and side.
        action: None if it is unknown.
        is_own: False for a look or a stop, which is no action of its own.
        looks: Whether it is a look at its first mention.
        parts: Those that do it, if it rides on its moment's first step.
        notes: What the animator should know, each with a `Span`'s kind.
        said: Its words in the line.
    """

    text: str
    action: str | None
    side: int = 0
    measures: Measures = field(default_factory=Measures)
    speed: float = 1.0
    size: float = 1.0
    mentions: list[Mention] = field(default_factory=list)
    is_own: bool = True
    looks: bool = False
    parts: tuple[str, ...] = ()
    notes: list[tuple[str, str]] = field(default_factory=list)
    said: str = ""


# The first step leads the body, and any others happen during it.
Moment = list[Step]


def layered(wording: Wording, steps: list[Step]) -> list[Moment]:
    """Steps that one body cannot do at once follow in turn."""
    if len(steps) < 2:
        return [steps] * len(steps)
    steps = [replace(step, parts=_parts(wording, step)) for step in steps]
    main = min(steps, key=lambda step: (step.looks, bool(step.parts), step.action is None))
    main.parts, moment = (), [main]
    before: list[Moment] = []
    after: list[Moment] = []
    for step in (step for step in steps if step is not main):
        taken = (other.parts for other in moment if other.parts)
        if step.action and step.is_own and (step.action, step.side) == (main.action, main.side):
            # "Thinks, stroking his chin" says one thing twice.
            main.mentions += step.mentions
        elif step.looks or (step.parts and not any(clash(step.parts, own) for own in taken)):
            moment.append(step)
        elif (main.action == "walk" and wording.travels(step.action)) or _only_stands(main):
            # "Comes in limping" is one gait.
            moment[0] = replace(step, mentions=main.mentions + step.mentions, parts=())
        elif step.action == "walk" and wording.travels(main.action):
            main.mentions += step.mentions
        elif step.action != IDLE:
            both = f"{shown(step.text)} and {shown(main.text)}"
            step.notes.append(("prompt", f"{both} need the same parts, so they follow in turn."))
            is_first = steps.index(step) < steps.index(main)
            (before if is_first else after).append([replace(step, parts=())])
    if _only_stands(moment[0]) and len(moment) == 2:
        moment = [replace(moment[1], parts=())]
    return [*before, moment, *after]


def _only_stands(step: Step) -> bool:
    is_bare = not step.mentions and step.measures == Measures()
    return step.action == IDLE and is_bare and not step.text.startswith("wait")


def _parts(wording: Wording, step: Step) -> tuple[str, ...]:
    """Those with which it could ride on another action. There are none if it needs the legs."""
    if step.action is None:
        return ("upper_body",)
    gestures = [each for each in wording.performances(step.action) if each.is_gesture]
    if step.action == IDLE or not gestures:
        return ()
    usual = statistics.mode(frozenset(each.parts) for each in gestures)
    if "upper_body" in usual:
        return ("upper_body",)
    arms = usual & {"left_arm", "right_arm"}
    if len(arms) == 1:
        usual = usual - arms | {"left_arm" if step.side > 0 else "right_arm"}
    return tuple(sorted(usual))
