"""What an Action stores when it is a take: its report, and its props' parts."""

import json
import uuid

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from ...bridge._limits import MAX_CHARACTERS
from ...bridge.report import Report
from ..blender.curves import action_of

# Blender does not save a property that is still at its default, so this is always set by hand.
DATA_VERSION = 1

# One redraw shows the report of everyone in a group.
_REPORTS_KEPT = MAX_CHARACTERS + 1
_reports: dict[tuple[int, str], Report] = {}


class BodyDoublePart(PropertyGroup):
    """A prop's part in a take."""

    object: PointerProperty(type=Object)
    action: PointerProperty(type=Action)
    slot: StringProperty()


class BodyDoubleTake(PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    report: StringProperty(options={"HIDDEN"})
    # It changes with the report, which is too long to read on every redraw.
    stamp: StringProperty(options={"HIDDEN"})
    previous: PointerProperty(type=Action, options={"HIDDEN"})
    props: CollectionProperty(type=BodyDoublePart, options={"HIDDEN"})
    seed: StringProperty(options={"HIDDEN"})
    # The same on each character's part in a group's take, and otherwise empty.
    together: StringProperty(options={"HIDDEN"})
    # JSON: the panel's settings, what was generated, and the constraints that are keyed off.
    shot: StringProperty(options={"HIDDEN"})
    ledger: StringProperty(options={"HIDDEN"})
    silenced: StringProperty(options={"HIDDEN"})
    # A digest of the Action as it was generated, which tells a draft from the animator's work.
    draft: StringProperty(options={"HIDDEN"})
    # JSON: where the feet were planted before any edit.
    footing: StringProperty(options={"HIDDEN"})
    # An adjustment layer adds to the `previous` take, which plays under it in this slot.
    is_adjustment: BoolProperty(options={"HIDDEN"})
    slot_under: StringProperty(options={"HIDDEN"})
    # JSON: the own values of the object and the bones that its root motion is keyed on.
    home: StringProperty(options={"HIDDEN"})
    # In metres a second, if it was made as a cycle that travels.
    cycle_speed: FloatProperty(options={"HIDDEN"})
    has_gaps: BoolProperty(options={"HIDDEN"})
    is_prop: BoolProperty(options={"HIDDEN"})
    floor: FloatProperty(options={"HIDDEN"})
    # The armature's world matrix at the bake, in metres, or zeros if that was animated.
    placement: FloatVectorProperty(size=16, options={"HIDDEN"})


class BodyDoubleListedTake(PropertyGroup):
    action: PointerProperty(type=Action)
    is_kept: BoolProperty(
        name="Keep", description="Spare this take when the others are discarded", options=set()
    )


def store_report(action: Action, report: Report) -> None:
    action.bodydouble.version = DATA_VERSION
    action.bodydouble.seed = str(report.seed)
    action.bodydouble.stamp = uuid.uuid4().hex
    # `to_dict` copies every value, which would take longer than writing the keys does.
    action.bodydouble.report = json.dumps(report, default=vars)


def guard_pointers(action: Action) -> None:
    """Have Blender clear the take's pointers to Actions that are deleted.

    Blender 5.0 looks for them only in an Action that has a group of custom properties, even an
    empty one. In any other they are left dangling, and the next copy of the take crashes.
    """
    action.id_properties_ensure()


def is_take(action: Action | None) -> bool:
    return action is not None and 0 < action.bodydouble.version <= DATA_VERSION


def is_adjustment(action: Action | None) -> bool:
    return action is not None and action.bodydouble.is_adjustment


def take_under(action: Action | None) -> Action | None:
    """The take that the Action is, or that it is an adjustment layer over."""
    take = action.bodydouble.previous if is_adjustment(action) else action
    return take if is_take(take) else None


def stored_report(action: Action | None) -> Report | None:
    """The take's report, which is parsed once however often it is drawn."""
    if not is_take(action):
        return None
    key = (action.session_uid, action.bodydouble.stamp)
    report = _reports.pop(key, None) or Report.from_dict(json.loads(action.bodydouble.report))
    _reports[key] = report
    if len(_reports) > _REPORTS_KEPT:
        del _reports[next(iter(_reports))]
    return report


def reported_action(rig: Object) -> Action | None:
    """The take whose report is on show: the last one if it fell, or else the assigned one."""
    return rig.bodydouble.fallen or action_of(rig)
