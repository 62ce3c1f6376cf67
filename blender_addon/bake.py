"""Write a finished take to new Actions: the character's, and one for each prop that it moves."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter

import bpy
import numpy as np
from bpy.types import Action, Object

from ..bridge.take import Report, Take
from ..rigs.arrays import FloatArray
from ..rigs.motion import Motion
from .binding import to_channels
from .curves import assign_copy, ensure_curve, own_curves, slot_of, splice_curve
from .inbetween import ledger as ledgers
from .inbetween.ownership import claim_edits
from .inbetween.writing import write_inbetweens
from .pose import find_object, may_move, read_values, write_pose, write_values
from .properties import action_of, is_take, store_report
from .props import Mover, displacements, is_still, local_matrices, prop_channels
from .review.memory import with_seed
from .review.reports import amended
from .staging import Staging
from .takes import follow, keep_own, play, plays_a_take, put_back, read_rest, silenced, unfollowed

# Blender 4 cuts names at 63 bytes, which would lose the words that mark a fall.
_MAX_NAME_BYTES = 38
_FILLED, _SIMULATED, _FELL = " (in-betweens)", " (physics)", " (fell)"
_GUIDED = ", guided"
_ENDINGS = re.compile(r"( \((in-betweens|physics|fell|baked|in place)\))+(\.\d+)?$")


def bake_all(
    rig: Object, variations: list[tuple[Staging, Take]], falls: Sequence[bool] = ()
) -> list[Action]:
    """Bake each on the animation that the rig has now, and play the first that did not fall.

    Args:
        falls: For each, whether any character in it fell.
    """
    source, slot = action_of(rig), slot_of(rig)
    falls, actions = falls or [take.report.fell for _, take in variations], []
    for (staging, take), fell in zip(variations, falls, strict=True):
        play(rig, source, slot)
        actions.append(bake(rig, staging, take, fell))
    standing = (action for action, fell in zip(actions, falls, strict=True) if not fell)
    play(rig, next(standing, source))
    return actions


def bake(rig: Object, staging: Staging, take: Take, anyone_fell: bool = False) -> Action:
    """Make the take's Actions and assign them. After a fall they are kept, but not assigned."""
    follow(rig)
    found = {mover: find_object(mover.uid) for mover in staging.movers}
    props = {mover: item for mover, item in found.items() if item and item.users_scene}
    items = [rig, *props.values()]
    with all_or_nothing(items) as restore:
        action = _bake_rig(rig, staging, take)
        _bake_props(action, props, staging, take)
    list_take(rig, action)
    if take.report.fell or anyone_fell:
        restore()
        rig.bodydouble.fallen = action
    else:
        rig.bodydouble.followed, rig.bodydouble.fallen = action, None
        for item in items:
            item.update_tag(refresh={"TIME"})
    return action


@contextmanager
def all_or_nothing(items: list[Object]) -> Iterator[Callable[[], None]]:
    """After an error the objects are as they were, and no new Action is left.

    It gives a function that only puts the objects back.
    """
    earlier = set(bpy.data.actions)
    unkept = [action for action in earlier if not action.use_fake_user and not action.library]
    restore = _restorer(items)
    try:
        yield restore
    except Exception:
        bpy.data.batch_remove(set(bpy.data.actions) - earlier)
        for action in unkept:
            action.use_fake_user = False
        for item in items:
            _unlist_deleted(item)
        restore()
        raise


def list_take(rig: Object, action: Action) -> None:
    _unlist_deleted(rig)
    rig.bodydouble.takes.add().action = action


def _unlist_deleted(rig: Object) -> None:
    takes = rig.bodydouble.takes
    for index in reversed(range(len(takes))):
        if takes[index].action is None:
            takes.remove(index)


def short_name(source: Action | Object) -> str:
    """With room for the words that say what kind of take is made of it."""
    return _cut(_ENDINGS.sub("", source.name), _MAX_NAME_BYTES)


def kind_of(name: str) -> str:
    """The last of the words that say what kind of take has this name, if there are any."""
    found = _ENDINGS.search(name)
    return found[2] if found else ""


def _restorer(items: list[Object]) -> Callable[[], None]:
    """A function that gives the objects back the Actions and the values that they have now."""
    saved = [(item, action_of(item), read_rest(item), read_values(item)) for item in items]
    shown = [(item, item.bodydouble.followed, item.bodydouble.fallen) for item in items]

    def restore() -> None:
        for item, followed, fallen in shown:
            item.bodydouble.followed, item.bodydouble.fallen = followed, fallen
        # Blender evaluates a newly assigned Action over changes that are not keyed yet.
        for _ in range(2):
            for item, action, rest, values in saved:
                put_back(item, action, rest)
                write_values(item, values)
            bpy.context.view_layer.update()

    return restore


def _bake_rig(rig: Object, staging: Staging, take: Take) -> Action:
    earlier = action_of(rig)
    if not is_take(earlier):
        keep_own(rig)
    ledger, switches = ledgers.load(earlier), silenced(rig, earlier)
    # Rotations go on from the bones' current values, which must be those before the shot.
    write_pose(rig, staging.lead_in[-1])
    with unfollowed():
        action = assign_copy(rig, _name(rig, staging) + _ending(staging, take))
        claim_edits(rig, ledger)
        if staging.filling:
            write_inbetweens(rig, staging, take.motion, ledger)
            switches += staging.filling.switches
        else:
            _splice(rig, staging, take.motion, switches)
            ledger.gaps, ledger.has_take = [], True

    action.property_unset("bodydouble")
    ledgers.store(action, own_curves(rig), ledger)
    store_report(action, _report(staging, take))
    stored = action.bodydouble
    stored.previous, stored.floor = earlier, staging.binding.floor
    if staging.settings:
        stored.shot = json.dumps(with_seed(staging.settings, staging.shot.seed))
    stored.silenced = json.dumps(sorted(set(switches)))
    if not may_move(rig):
        stored.placement = staging.placements[0].ravel().tolist()
    return action


def _splice(rig: Object, staging: Staging, motion: Motion, switches: list[str]) -> None:
    first = staging.shot.frames[0]
    channels = to_channels(rig, staging.binding, motion, staging.placements, staging.joins)
    for (bone, name), values in channels.items():
        path = rig.pose.bones[bone].path_from_id(name)
        lead_in = np.array([pose[bone, name] for pose in staging.lead_in])
        lead_out = np.array([pose[bone, name] for pose in staging.lead_out])
        for index in range(values.shape[1]):
            curve = ensure_curve(rig, path, index, bone)
            after = lead_out[:, index] if staging.lead_out else None
            splice_curve(curve, first, values[:, index], lead_in[:, index], after)
    # Earlier in-betweens left these on at their keys only, which would show as jolts.
    for path in switches:
        curve, on = ensure_curve(rig, path, 0, "Constraints"), np.ones(1)
        splice_curve(curve, first, np.zeros(len(motion)), on, on if staging.lead_out else None)


def _report(staging: Staging, take: Take) -> Report:
    report = replace(take.report, warnings=take.report.warnings + staging.warnings)
    start: float = staging.shot.frames[0]
    last = staging.shot.frames[1] if staging.lead_out else math.inf
    if filling := staging.filling:
        # Frames that were only kept went to the backend as keys too.
        own = {key.frame for key in filling.keys}
        report = replace(report, keys=tuple(key for key in report.keys if key.frame in own))
        # What lay beyond the outermost keys is gone.
        start = -math.inf if filling.times[0] <= filling.limits[0] else start
        last = math.inf if filling.times[-1] >= filling.limits[1] else last
    return amended(staging.amends, report, start, last) if staging.amends else report


def _bake_props(action: Action, props: dict[Mover, Object], staging: Staging, take: Take) -> None:
    shot = staging.shot
    given = {prop.name: prop for prop in shot.props}
    shifts: dict[int, FloatArray] = {}
    for mover, item in sorted(props.items(), key=lambda pair: len(pair[0].ancestors)):
        carriers = [shifts[uid] for uid in mover.ancestors if uid in shifts]
        if mover.name in take.props:
            prop, motion = given[mover.name], take.props[mover.name]
            if is_still(motion, prop) and not may_move(item):
                continue
            shifts[mover.uid] = displacements(prop, motion, staging.binding.floor)
        elif plays_a_take(item):
            # An earlier take moved it, and this one does not.
            shifts[mover.uid] = np.tile(np.eye(4), (shot.frame_count, 1, 1))
        else:
            continue
        matrices = local_matrices(mover, shifts[mover.uid], carriers)
        name = f"{_cut(item.name, 20)}: {_cut(action.name.removesuffix(_FELL), 28)}"
        part = action.bodydouble.props.add()
        part.action = _bake_prop(item, mover, matrices, staging, name + _FELL * take.report.fell)
        part.object, part.slot = item, slot_of(item)


def _bake_prop(
    item: Object, mover: Mover, matrices: FloatArray, staging: Staging, name: str
) -> Action:
    if not plays_a_take(item):
        keep_own(item)
    write_values(item, mover.lead_in[-1])
    channels = prop_channels(item, matrices)
    action = assign_copy(item, name)
    action.property_unset("bodydouble")
    action.bodydouble.is_prop = True
    first, last = staging.shot.frames
    curves = {
        (path, index): ensure_curve(item, path, index, "Object Transforms")
        for path, values in channels.items()
        for index in range(values.shape[1])
    }
    # What was knocked over stays down, unless it has keys of its own to go on with.
    goes_on = bool(staging.lead_out) and any(
        len(curve.keyframe_points) and curve.keyframe_points[-1].co.x > last
        for curve in curves.values()
    )
    for (path, index), curve in curves.items():
        lead_in = np.array([values[path][index] for values in mover.lead_in])
        after = lead_in[-1:] if goes_on else None
        splice_curve(curve, first, channels[path][:, index], lead_in, after)
    return action


def _name(rig: Object, staging: Staging) -> str:
    beats = sorted(staging.shot.beats, key=lambda beat: beat.frames)
    if staging.shot.engine == "cloc" and not staging.filling and staging.shot.motion is None:
        return f"{_cut(rig.name, _MAX_NAME_BYTES - len(_GUIDED))}{_GUIDED}"
    if not beats or (staging.amends and staging.filling):
        return short_name(action_of(rig) or rig)
    if staging.amends:
        beats = sorted(rig.bodydouble.beats, key=attrgetter("frame_start"))
    return _cut(", ".join(beat.text.strip() for beat in beats), _MAX_NAME_BYTES)


def _ending(staging: Staging, take: Take) -> str:
    kind = _FILLED if staging.filling else _SIMULATED * (staging.shot.motion is not None)
    return kind + _FELL * take.report.fell


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
