"""Changing the keys that a take was made from, in a copy of their Action."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Action, Object

from ...bridge.engines import NO_ENGINE
from ...rigs.errors import InputError
from ..blender.curves import action_of, assign_copy
from ..properties.take import guard_pointers, is_take, stored_report
from ..takes.ledger import load_ledger
from ..takes.names import short_name
from ..takes.ownership import claim_edits, strip
from ..takes.playing import demote, follow, play, restorer
from ..takes.retiming import Retiming
from ..takes.settings import remembered


def is_simulation(take: Action) -> bool:
    """Whether Bake Physics made it."""
    report = stored_report(take)
    return report is not None and report.engine == NO_ENGINE


def keyed_source(take: Action | None) -> Action | None:
    """The Action with the keys that a take was made from. A generated take has none."""
    if take is None or is_simulation(take):
        return take and take.bodydouble.previous
    return take if take.bodydouble.has_gaps else None


@contextmanager
def copied_keys(rig: Object, take: Action) -> Iterator[None]:
    """Have the rig play a copy of those keys from now on. An `InputError` changes nothing."""
    restore, earlier = restorer([rig]), set(bpy.data.actions)
    try:
        play(rig, keyed_source(take))
        guard_pointers(assign_copy(rig, f"{short_name(take).removesuffix(', fixed')}, fixed"))
        if is_take(action_of(rig)):
            follow(rig)
            if not is_simulation(take):
                claim_edits(rig, ledger := load_ledger(action_of(rig)))
                strip(rig, ledger)
            demote(rig)
        yield
    except InputError:
        restore()
        follow(rig)
        bpy.data.batch_remove(set(bpy.data.actions) - earlier)
        raise
    rig.bodydouble.fallen = None


def follow_keys(rig: Object, take: Action, retiming: Retiming) -> None:
    """Move the panel's frames as the keys have been moved."""
    retiming.with_moves(rig, remembered(take) or {}).move_panel(rig)
    own_range = rig.bodydouble if is_simulation(take) else rig.bodydouble.inbetween
    if own_range.use_range and own_range.frame_end >= retiming.last:
        own_range.frame_end += retiming.by
