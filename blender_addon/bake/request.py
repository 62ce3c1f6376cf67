"""What a button asks for, and how the answer is keyed. It holds no Blender data."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import cast

from bpy.types import Action, Object, Scene

from ...bridge.report import Report
from ...bridge.shot import Shot
from ...bridge.take import Take
from ...rigs.motion import Motion
from ..blender.curves import action_of, own_curves
from ..blender.pose import may_move
from ..blender.units import metres_per_unit
from ..properties.take import store_report
from ..read.role import Role
from ..takes.ledger import Ledger, store_ledger
from ..takes.settings import with_seed


@dataclass(frozen=True, eq=False)
class Written:
    """What Blender must now play.

    Attributes:
        times: When it must show each of the motion's poses, by their index.
    """

    motion: Motion
    times: Mapping[int, float]


class Writer(ABC):
    """One way of keying a take.

    Attributes:
        is_draft: Whether Discard Others may delete what it writes.
        leads_on: Whether it keys the frames from the take's end to any later animation too.
    """

    is_draft, leads_on = True, False

    @abstractmethod
    def write(self, rig: Object, role: Role, take: Take) -> Written:
        """Key it in the rig's active Action, which starts as a copy of what the rig played."""


@dataclass(frozen=True, eq=False)
class Request:
    """Every button that makes a take builds one of these, and `transaction.bake` completes it.

    Attributes:
        roles: One for each character, in the order of `Shot.names`.
        then: Is given the first rig once that plays its take, and may give what to make next.
    """

    shot: Shot
    roles: tuple[Role, ...]
    writer: Writer
    then: "Callable[[Object], Reader | None] | None" = None

    @staticmethod
    def solo(role: Role, writer: Writer) -> "Request":
        return Request(role.shot, (role,), writer)


def record(rig: Object, role: Role, report: Report, ledger: Ledger, off: Iterable[str]) -> None:
    """Have the rig's new take keep what the panel and later edits need.

    Args:
        off: The switches of the constraints that it keys off.
    """
    action = cast(Action, action_of(rig))
    store_ledger(action, own_curves(rig), ledger)
    store_report(action, report)
    stored = action.bodydouble
    stored.shot = json.dumps(with_seed(role.settings, role.shot.seed))
    stored.silenced, stored.floor = (
        json.dumps(sorted(set(off))),
        role.binding.floor / metres_per_unit(),
    )
    stored.placement = (role.placements[0].ravel() * (not may_move(rig))).tolist()


# What a button does to build its request from the scene and the character.
Reader = Callable[[Scene, Object], Request]
