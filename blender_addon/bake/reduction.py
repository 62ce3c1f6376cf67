"""Make the curves that a rig plays editable: few Bezier keys, on frames that a limb shares."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from bpy.types import Action, FCurve, Object

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, IntArray, runs
from ...rigs.hands import SIDES
from ...rigs.motion import Motion
from ..blender import keyframes
from ..blender.curves import action_of, channel_of, own_curves, remove_curve, strip_ranges
from ..blender.keyframes import SAME_FRAME, coincide
from ..blender.pose import REST, TRANSFORMS, Channel
from ..blender.units import metres_per_unit
from ..rigging.binding import Binding
from ..takes.ledger import Ledger, load_ledger, store_ledger
from ..takes.ownership import claim_edits
from .bezier import Excess, Fitted, fit, fit_on, put, within
from .footing import carrier_of, contacts, footing_of
from .strays import GROUPS, Strays, Values

# More keys than this in a row, with one on every frame, were baked and not posed.
_BAKED = 8
# For the default character, in metres: roughly how far the turn of a bone in each group reaches.
_REACHES = {"hips": 0.6, "leg": 0.4, "spine": 0.5, "head": 0.15, "arm": 0.35, "hand": 0.05}
# As shares of the tolerance: movement that is none, and a swing whose extremes get keys.
_STILL, _SWING = 0.01, 8
# Likewise: how far off a minor curve is on its group's first keys, and the most that may leave.
_MINOR, _CROWDED = 0.3, 0.9


@dataclass(frozen=True, eq=False)
class _Curve:
    """
    Attributes:
        stretches: Rows of two keys that stay, between which the others may go.
        values: What it plays at each of the take's times.
    """

    curve: FCurve
    channel: Channel
    stretches: FloatArray
    is_posed: bool
    values: FloatArray


def make_editable(
    rig: Object,
    binding: Binding,
    motion: Motion,
    planted: BoolArray,
    first: int,
    tolerance: float,
    posed: Mapping[str, list[float]] | None = None,
) -> None:
    """Replace the generated and baked keys of the rig's Action. The animator's stay as they are.

    Args:
        motion: What it plays from frame ``first`` on.
        planted: Shape (frames, feet).
        tolerance: How far a joint may end up from where it is now, in metres.
        posed: By bone, more frames that keep their keys exactly.
    """
    action, frames = cast(Action, action_of(rig)), first + np.arange(len(motion))
    claim_edits(rig, ledger := load_ledger(action))
    times, curves = _read(rig, ledger, frames)
    rows = np.clip(np.rint(times).astype(int) - first, 0, len(motion) - 1)
    strays = Strays(
        rig, binding, _values(rig, curves, [c.values for c in curves]), planted[rows], tolerance
    )
    carriers = strays.worlds[carrier_of(rig, binding)][coincide(times, frames)]
    action.bodydouble.footing = footing_of(binding, first, motion, planted, carriers)

    groups = _grouped(binding, strays, curves)
    waiting = {name: {each.channel[0] for each in own} for name, own in groups.items()}
    for name, own in groups.items():
        bones, values = waiting.pop(name), np.stack([each.values for each in own], axis=1)
        scales = np.array([_scale(binding, each.channel, name) for each in own]) / tolerance
        needed = coincide(times, np.concatenate([each.stretches.ravel() for each in own]))
        needed |= coincide(times, [at for bone in bones for at in (posed or {}).get(bone, ())])
        needed |= contacts(planted[rows][:, strays.feet_of(bones)])
        turning = [each.channel[1].startswith("rotation") for each in own]
        needed |= _extremes((values * scales)[:, turning], needed)
        free = np.stack([within(times, each.stretches) for each in own], axis=1)
        excess: Excess | None = None
        sparse, is_minor = fit_on(times, values, needed), np.zeros(len(own), bool)
        if name in GROUPS:
            excess = partial(_excess, rig, own, strays.judge(bones, waiting.values()))
            is_minor = _shifts(own, sparse.played - values) * scales < _MINOR
            eased = np.where(free & is_minor, sparse.played, values)
            moved = np.flatnonzero((np.abs(eased - values) * scales).max(axis=1) > _STILL)
            is_minor &= not len(moved) or excess(moved, eased[moved]).max() < _CROWDED
            values = np.where(is_minor, eased, values)
        fitted = fit(times, values, scales, needed, excess, free)
        if name in ("hips", "spine"):
            strays.settle(_values(rig, own, list(fitted.played.T)), bones)
        _write(rig, own, [sparse if each else fitted for each in is_minor], _STILL / scales)
    store_ledger(action, own_curves(rig), ledger)


def _read(rig: Object, ledger: Ledger, frames: IntArray) -> tuple[FloatArray, list[_Curve]]:
    """The frames with the subframes of the animator's keys, and the transforms' curves on those."""
    found = []
    # The key that leads into a take and the one that holds its last pose are no poses.
    guards = [frame for each in ledger.passages for frame in (each.first - 1, each.last)]
    for curve in own_curves(rig):
        channel = channel_of(curve)
        if curve.mute or curve.modifiers or not len(curve.keyframe_points):
            continue
        if (
            channel
            and channel[1] in TRANSFORMS
            and (not channel[0] or channel[0] in rig.pose.bones)
        ):
            found.append((curve, channel, *_stretches(curve, guards)))
        else:
            _drop_repeats(curve)
    ends = np.unique(np.concatenate([np.empty(0), *(each[2].ravel() for each in found)]))
    times = np.union1d(frames, ends[~coincide(ends, frames)]).astype(float)
    return times, [_Curve(*each, keyframes.sampled(each[0], times)) for each in found]


def _stretches(curve: FCurve, guards: list[int]) -> tuple[FloatArray, bool]:
    """The curve's `_Curve.stretches`, and whether the animator has posed it."""
    at, is_own = keyframes.points(curve)[:, 0].astype(float), ~keyframes.is_generated(curve)
    for start, stop in runs(is_own[:-1] & is_own[1:] & (np.diff(at) < 1 + SAME_FRAME)):
        is_own[start : stop + 1] = stop - start < _BAKED
    steps = keyframes.field(curve, "interpolation") == keyframes.CONSTANT
    stays = is_own | steps | np.roll(steps, 1)
    stays[[0, -1]] = True
    kept = np.flatnonzero(stays)
    stretches = np.stack([at[kept[:-1]], at[kept[1:]]], axis=1)[np.diff(kept) > 1]
    return stretches, bool((is_own & ~coincide(at, guards)).any())


def _drop_repeats(curve: FCurve) -> None:
    """From a switch, such as a constraint's that a take keys off on every frame."""
    keys = keyframes.read(curve)
    changes = np.diff(keys["co"][:, 1], prepend=np.nan, append=np.nan) != 0
    kept = changes[:-1] | changes[1:] | (keys["type"] != keyframes.GENERATED)
    if not kept.all():
        keyframes.write(curve, keyframes.picked(keys, kept))


def _grouped(binding: Binding, strays: Strays, curves: list[_Curve]) -> dict[str, list[_Curve]]:
    """Those that have keys to spare: the body's groups in order, each hand, and each other bone."""
    names = {
        bone: f"{side}_hand"
        for side, hand in zip(SIDES, binding.hands, strict=True)
        for bone in hand.controls.values()
    }
    groups: dict[str, list[_Curve]] = {name: [] for name in GROUPS}
    for each in curves:
        if len(each.stretches):
            name = strays.group_of(bone := each.channel[0]) or names.get(bone, f"bone {bone}")
            groups.setdefault(name, []).append(each)
    return {name: own for name, own in groups.items() if own}


def _scale(binding: Binding, channel: Channel, group: str) -> float:
    """Roughly how many metres a change of 1 in the channel moves a joint."""
    if channel[1] == "location":
        return binding.size if channel[0] else metres_per_unit()
    reach = _REACHES.get(group.removeprefix("left_").removeprefix("right_"), _REACHES["arm"])
    return reach * smpl.size(binding.skeleton) * (2 if channel[1] == "rotation_quaternion" else 1)


def _shifts(curves: list[_Curve], errors: FloatArray) -> FloatArray:
    """Each curve's largest error. That in a quaternion's W counts as far as the bone is turned."""
    for index, each in enumerate(curves):
        if (each.channel[1], each.curve.array_index) == ("rotation_quaternion", 0):
            errors[:, index] *= np.sqrt(np.abs(1 - each.values**2))
    return np.asarray(np.abs(errors).max(axis=0))


def _extremes(swings: FloatArray, needed: BoolArray) -> BoolArray:
    """Where a group's main swing turns back, unless a key is needed close by in any case."""
    found = np.zeros(len(swings), bool)
    if not swings.size:
        return found
    centred = swings - swings.mean(axis=0)
    swing = (centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]).tolist()
    way, peak = 0.0, 0
    for index, value in enumerate(swing):
        if way * (value - swing[peak]) > 0:
            peak = index
        elif abs(value - swing[peak]) > _SWING:
            found[peak], way, peak = True, value - swing[peak], index
    return found & (np.convolve(needed, np.ones(5))[2:-2] == 0)


def _excess(
    rig: Object,
    curves: list[_Curve],
    judge: Callable[[IntArray, Values], FloatArray],
    rows: IntArray,
    fitted: FloatArray,
) -> FloatArray:
    return judge(rows, _values(rig, curves, list(fitted.T)))


def _write(rig: Object, curves: list[_Curve], fits: list[Fitted], slight: FloatArray) -> None:
    """A curve that does not move gets one key, and a channel that stays at rest gets none."""
    own = json.loads(rig.bodydouble.own_rest or "{}").get("bones", {})
    resting: dict[Channel, list[FCurve]] = defaultdict(list)
    for index, each in enumerate(curves):
        keys, (bone, name) = fits[index].keys(index, True, each.stretches.ravel()), each.channel
        if each.is_posed or np.ptp(each.values) > slight[index]:
            put(each.curve, keys, each.stretches)
        else:
            keyframes.write(each.curve, keyframes.picked(keys, np.arange(1)))
            # Without a key it plays the character's own pose, any strip, or an engine's rest pose.
            axis = each.curve.array_index
            values = [REST[name][axis], own[bone][name][axis] if bone in own else np.inf]
            if np.abs(each.values[0] - values).max() < slight[index] and not strip_ranges(rig):
                resting[each.channel].append(each.curve)
    for (bone, name), unneeded in resting.items():
        if len(unneeded) == len(REST[name]):
            for curve in unneeded:
                remove_curve(rig, curve)
            setattr(rig.pose.bones[bone], name, own[bone][name])


def _values(rig: Object, curves: list[_Curve], columns: list[FloatArray]) -> Values:
    values: dict[Channel, FloatArray] = {}
    for each, column in zip(curves, columns, strict=True):
        bone, name = each.channel
        if each.channel not in values:
            own = getattr(rig.pose.bones[bone] if bone else rig, name)
            values[each.channel] = np.tile(own[:], (len(column), 1))
        values[each.channel][:, each.curve.array_index] = column
    return values
