"""What a model knows: actions, their wordings, and the performances that it learned of each."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

KINDS = ("once", "hold", "repeat", "travel")
POSTURES = ("standing", "seated", "crouched", "lying")
SIDES = {"left": 1, "right": -1, "": 0}
IDLE = "idle"
# The category of the actions that an animator has taught.
TAUGHT = "taught"
# A looping performance's clock wraps this many frames into its second pass. By then the network's
# prefix is all loop, as it is on the frame that the clock goes back to.
WRAP_DELAY = 12


@dataclass(frozen=True)
class Action:
    """Something that an animator can ask for.

    Attributes:
        wordings: Other ways to ask for it than by its name.
    """

    name: str
    category: str = ""
    wordings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Performance:
    """One actor doing one action: a few seconds that the network knows by a code and a clock.

    Lengths are for the default character, and frames are at 30 fps.

    Attributes:
        source: The trial and the frames that it was cut from, which identify it.
        kind: One of `KINDS`. All but ``once`` end in a loop.
        side: 1 if the left leads, -1 if the right does, and otherwise 0.
        start: The posture that it starts in.
        end: The posture that it ends or loops in.
        frames: Its length, with one pass of its loop.
        steady: The frame on which its loop starts.
        opening: Its first stance, as `stances.stances` gives it.
        closing: Its last.
        velocity: Its mean ground velocity along its own heading, in m/s.
        travel: Its last place on the ground and its last heading, as seen from its start.
        limb: The wrist or the toe that moves farthest.
        climax: The frame on which that limb is farthest out.
        reach: Where the limb is then, as seen from its start.
        askew: How far it faces to the left of its pelvis at its start and at its end, in radians,
            as a boxer does.
        lowest: The least height of its pelvis.
        size: The size at which it is acted, as a factor on a beat's own. A slight one needs more.
        layered: Whether its actor stood so badly that it is acted over the legs of an idle.
    """

    source: str
    action: str
    kind: str = "once"
    side: int = 0
    parts: tuple[str, ...] = ("whole_body",)
    start: str = "standing"
    end: str = "standing"
    frames: int = 0
    steady: int = 0
    opening: tuple[float, ...] = ()
    closing: tuple[float, ...] = ()
    velocity: tuple[float, ...] = (0.0, 0.0)
    travel: tuple[float, ...] = (0.0, 0.0, 0.0)
    limb: int = 0
    climax: int = 0
    reach: tuple[float, ...] = (0.0, 0.0, 0.0)
    askew: tuple[float, ...] = (0.0, 0.0)
    lowest: float = 1.0
    size: float = 1.0
    layered: bool = False

    @property
    def loops(self) -> bool:
        return self.kind != "once"

    @property
    def is_gesture(self) -> bool:
        """Whether it could be done by the upper body alone."""
        return self.start == self.end and not {"legs", "whole_body"} & set(self.parts)

    @property
    def rests(self) -> bool:
        """Whether it sits or lies in one place throughout."""
        x, y, turn = self.travel
        down = self.start == self.end and self.start in ("seated", "lying")
        return down and self.kind != "travel" and math.hypot(x, y) < 0.1 and abs(turn) < 0.3

    def clock(self, frame: float) -> float:
        """What the network is told on one of its frames, counted through any number of passes."""
        if not self.loops:
            return min(frame, self.frames + WRAP_DELAY)
        wrapped = self.steady + WRAP_DELAY
        return frame if frame < wrapped else wrapped + (frame - wrapped) % self.period

    @property
    def period(self) -> int:
        return self.frames - self.steady


@dataclass(frozen=True)
class Repertoire:
    """Attributes:
    unknown: Things that animators ask for and that no action shows. A prompt that is nearer to
        one of them than to any action is not acted.
    """

    actions: tuple[Action, ...] = ()
    performances: tuple[Performance, ...] = ()
    unknown: tuple[str, ...] = ()

    @cached_property
    def phrases(self) -> list[tuple[str, str | None]]:
        """Every name, wording and unknown thing, with its action. Features follow this order."""
        known = [(text, a.name) for a in self.actions for text in (a.name, *a.wordings)]
        return [*known, *((text, None) for text in self.unknown)]

    @cached_property
    def by_action(self) -> dict[str, list[int]]:
        """The indices of each action's performances."""
        found = defaultdict(list)
        for index, performance in enumerate(self.performances):
            found[performance.action].append(index)
        return dict(found)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Repertoire":
        def frozen(fields: dict[str, Any]) -> dict[str, Any]:
            return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}

        return cls(
            tuple(Action(**frozen(each)) for each in saved["actions"]),
            tuple(Performance(**frozen(each)) for each in saved["performances"]),
            tuple(saved["unknown"]),
        )


def combined(old: Repertoire, new: Repertoire) -> Repertoire:
    """Both, with the new performances first. They replace the old of their action and postures."""
    replaced = {(each.action, each.start, each.end) for each in new.performances}
    kept = [p for p in old.performances if (p.action, p.start, p.end) not in replaced]
    actions = {action.name: action for action in old.actions}
    for action in new.actions:
        before = actions.get(action.name, action)
        wordings = tuple(dict.fromkeys([*before.wordings, *action.wordings]))
        actions[action.name] = Action(action.name, before.category or action.category, wordings)
    known = {text for action in new.actions for text in (action.name, *action.wordings)}
    unknown = [text for text in dict.fromkeys([*old.unknown, *new.unknown]) if text not in known]
    return Repertoire(tuple(actions.values()), (*new.performances, *kept), tuple(unknown))
