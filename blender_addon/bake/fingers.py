"""Key a take's hand track on the fingers, wherever the animator's own keys leave room."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...bridge.take import Take
from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray, runs, smoothstep
from ...rigs.hands import SIDES
from ..blender import keyframes
from ..blender.curves import channel_of, ensure_curve, own_curves, remove_curve, strip_curves
from ..blender.keyframes import coincide
from ..blender.pose import REST, TRANSFORMS
from ..blender.units import key_time
from ..read.role import Role
from ..rigging.binding import in_own_mode
from ..rigging.fingers import RigHand
from ..takes.ledger import Ledger, name_of
from .bezier import fit, put
from .grasps import fitted_track

# How long a finger takes between the take and what it plays beside that, and how long it
# stays the animator's on either side of a key of theirs, in seconds.
_JOINING, _OWN = 0.25, 0.4
# How far all of a hand's bones together may be from the track, and a key from rest, in radians.
_TOLERANCE, _AT_REST = math.radians(5), math.radians(2)


@dataclass(frozen=True, eq=False)
class _Column:
    """One curve's values on the span's frames, and the stretches on which it is to play them."""

    curve: FCurve
    values: FloatArray
    stretches: FloatArray
    scale: float


def key_fingers(
    rig: Object,
    role: Role,
    take: Take,
    ledger: Ledger,
    gaps: Sequence[tuple[float, float]] | None = None,
) -> None:
    """A simulation of existing motion leaves the fingers alone.

    Args:
        gaps: The spans that in-betweens fill. Otherwise the take has all of its frames, and the
            body must not have been keyed yet.
    """
    shot, scene, track = role.shot, bpy.context.scene, take.hands
    if shot.motion is not None:
        return
    if not rig.bodydouble.use_fingers:
        _remove_generated(rig, list(filter(ledger.is_finger, own_curves(rig))))
        return
    if track is None:
        return
    first, last = shot.frames[0], shot.frames[0] + len(track) - 1
    whole = (first - (first > scene.frame_start), last + (role.after is not None))
    for side, hand in enumerate(role.binding.hands):
        if shot.lock and f"{SIDES[side]}_arm" in shot.lock.regions:
            continue
        digits = list(_free_digits(rig, role, hand, takes_over=gaps is None))
        turns = hand.hand.turns(fitted_track(role, take, side)) if digits else {}
        turns = {hand.controls[bone]: values for bone, values in turns.items()}
        for start, stop in ([whole] if gaps is None else gaps) if digits else ():
            frames = np.arange(math.ceil(start), math.floor(stop) + 1)
            if len(frames) > 1:
                rows = np.clip(frames, first, last) - first
                own = [{bone: turns[bone][rows] for bone in digit} for digit in digits]
                _key_hand(rig, role, own, frames.astype(float), ledger)
        ledger.fingers = sorted({*ledger.fingers, *hand.controls.values()}.union(*hand.others))


def _free_digits(rig: Object, role: Role, hand: RigHand, takes_over: bool) -> Iterator[list[str]]:
    """The controls of each digit that is not wholly the animator's.

    Args:
        takes_over: Keys that only hold a digit at rest, along with the whole body, are replaced as
            the body's are. An imported character often comes with those.
    """
    curves, drivers = _by_bone(own_curves(rig)), _by_bone(list(rig.animation_data.drivers))
    below = _by_bone(strip_curves(rig, role.shot.frames))
    posed = _own_times(curves[role.binding.layout.controls.travel])
    for digit, others in zip(hand.hand.digits, hand.others, strict=True):
        bones = [hand.controls[bone] for bone in digit.bones]
        own = [curve for bone in bones for curve in curves[bone]]
        beside = [curve for bone in others for curve in curves[bone]]
        is_generated = any(keyframes.is_generated(curve).any() for curve in own)
        if any(drivers[bone] for bone in bones) or any(c.mute or c.modifiers for c in own):
            continue
        if not all(map(_rests, beside)):
            # Another control poses it now, and an earlier take's keys would add to that.
            _remove_generated(rig, own)
            continue
        if not is_generated:
            keyed = own + beside + [curve for bone in (*bones, *others) for curve in below[bone]]
            is_moot = takes_over and coincide(_own_times(own + beside), posed).all()
            if keyed and not (is_moot and all(map(_rests, keyed))):
                continue
            for curve in own:
                remove_curve(rig, curve)
        yield bones


def _remove_generated(rig: Object, curves: list[FCurve]) -> None:
    for curve in curves:
        if keyframes.is_generated(curve).all():
            remove_curve(rig, curve)


def _key_hand(
    rig: Object, role: Role, digits: list[dict[str, FloatArray]], frames: FloatArray, ledger: Ledger
) -> None:
    """All of a hand's keys are on the same frames."""
    columns = [column for turns in digits for column in _columns(rig, role, turns, frames, ledger)]
    if columns:
        needed = coincide(frames, np.concatenate([each.stretches.ravel() for each in columns]))
        values = np.stack([each.values for each in columns], axis=1)
        fitted = fit(frames, values, np.array([each.scale for each in columns]), needed)
        for index, each in enumerate(columns):
            put(each.curve, fitted.keys(index, True, each.stretches.ravel()), each.stretches)


def _columns(
    rig: Object, role: Role, turns: dict[str, FloatArray], frames: FloatArray, ledger: Ledger
) -> Iterator[_Column]:
    """One digit's curves. They ease in from what it played before, and out to what follows."""
    made = []
    for name, values in turns.items():
        bone = rig.pose.bones[name]
        rest = np.array(bone.bone.matrix_local)[:3, :3]
        channel, own = in_own_mode(bone, rot.to_quaternion(rest.T @ values @ rest))
        for index, column in enumerate(own.T):
            curve = ensure_curve(rig, bone.path_from_id(channel), index, name)
            if not len(curve.keyframe_points):
                ledger.unkeyed[name_of(curve)] = role.before.poses[-1][name, channel][index]
                _carry_strips(curve, role)
            made.append((curve, column, (2 if len(own.T) == 4 else 1) / _TOLERANCE))
    is_free = np.all(
        [_is_free(curve, frames, _OWN * role.shot.fps) for curve, _, _ in made], axis=0
    )
    slices = [(a, b) for a, b in runs(is_free) if b - a > 1]
    stretches = frames[np.array(slices, int).reshape(-1, 2) - (0, 1)]
    at, scene = keyframes.points(made[0][0])[:, 0], bpy.context.scene
    weights, holds = np.zeros(len(frames)), role.after is None
    # At an end beyond which nothing plays, there is nothing to ease from.
    opens = frames[0] <= scene.frame_start and not (at < frames[0]).any()
    closes = holds or (frames[-1] >= scene.frame_end and not (at > frames[-1]).any())
    for a, b in slices:
        since = frames[a:b] - (-np.inf if a == 0 and opens else frames[a])
        until = (np.inf if b == len(frames) and closes else frames[b - 1]) - frames[a:b]
        weights[a:b] = smoothstep(np.minimum(since, until) / (_JOINING * role.shot.fps))
    for curve, column, scale in made if slices else ():
        old, eased = column.copy(), weights < 1
        old[eased] = ledger.unkeyed.get(name_of(curve), 0.0)
        if len(curve.keyframe_points):
            old[eased] = keyframes.sampled(curve, frames[eased])
            _cut(curve, stretches.ravel(), frames[~eased], frames[-1] if holds else np.inf)
        yield _Column(curve, old + weights * (column - old), stretches, scale)


def _is_free(curve: FCurve, frames: FloatArray, reach: float) -> BoolArray:
    """The animator has the curve between their keys, and so many frames towards a generated one."""
    is_own = np.r_[False, ~keyframes.is_generated(curve), False]
    at = np.r_[-np.inf, keyframes.points(curve)[:, 0], np.inf]
    before = np.searchsorted(at, frames + keyframes.SAME_FRAME) - 1
    after = np.searchsorted(at, frames - keyframes.SAME_FRAME)
    taken = is_own[before] & is_own[after]
    for near, far in ((before, after), (after, before)):
        taken |= is_own[near] & ((np.abs(frames - at[near]) < reach) | np.isinf(at[far]))
    return np.asarray(~taken)


def _cut(curve: FCurve, ends: FloatArray, replaced: FloatArray, last: float) -> None:
    """Split the curve at the ends, and remove the generated keys on or beyond the open ones."""
    at, is_open = keyframes.points(curve)[:, 0], coincide(ends, replaced)
    for frame in ends[~is_open & ~coincide(ends, at)].tolist():
        # Blender keeps the shape of the segment that it splits, unless its handles are automatic.
        after = int(np.searchsorted(keyframes.points(curve)[:, 0], frame))
        for point in curve.keyframe_points[max(after - 1, 0) : after + 1]:
            point.handle_left_type = point.handle_right_type = "FREE"
        value = keyframes.evaluate(curve, frame)
        curve.keyframe_points.insert(key_time(frame), value, keyframe_type="GENERATED")
    keys = keyframes.read(curve)
    at, made = keys["co"][:, 0], keys["type"] == keyframes.GENERATED
    for name in keyframes.SELECTION:
        keys[name] &= ~made
    stale = made & (coincide(at, ends[is_open]) | ((at > last) & made[at > last].all()))
    keyframes.write(curve, keyframes.picked(keys, ~stale))


def _carry_strips(curve: FCurve, role: Role) -> None:
    """A new curve covers the NLA strips on every frame, so it has to play what they did."""
    first, channel = role.shot.frames[0], channel_of(curve)
    assert channel
    before, after = role.before.poses, role.after.poses if role.after else ()
    frames = first + np.r_[-len(before) : 0, len(role.placements) + np.arange(len(after))]
    values = np.array([pose[channel][curve.array_index] for pose in (*before, *after)])
    if np.ptp(values) > 0:
        inner = (frames == first - 1) | (frames == first + len(role.placements))
        keyframes.write(curve, keyframes.linear(np.stack([frames, values], axis=1), inner))


def _by_bone(curves: list[FCurve]) -> defaultdict[str, list[FCurve]]:
    found = defaultdict(list)
    for curve in curves:
        if (channel := channel_of(curve)) and channel[1] in TRANSFORMS:
            found[channel[0]].append(curve)
    return found


def _own_times(curves: list[FCurve]) -> FloatArray:
    times = (keyframes.points(curve)[~keyframes.is_generated(curve), 0] for curve in curves)
    return np.concatenate([np.empty(0), *times])


def _rests(curve: FCurve) -> bool:
    rest = REST[curve.data_path.rpartition(".")[2]][curve.array_index]
    return bool((np.abs(keyframes.points(curve)[:, 1] - rest) < _AT_REST / 2).all())
