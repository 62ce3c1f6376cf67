"""Put a take's in-betweens round the animator's keys, in the rig's active Action."""

import math
from dataclasses import dataclass, replace
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...bridge.report import Report
from ...bridge.take import Take
from ...rigs.arrays import BoolArray, FloatArray
from ...rigs.motion import Motion
from ..blender import keyframes
from ..blender.curves import action_of, channel_of, ensure_curve, frames_of, own_curves
from ..blender.keyframes import CONSTANT, LINEAR, SAME_FRAME, coincide
from ..blender.pose import Pose
from ..read.gaps import GapRun
from ..read.keys import KeyedFrame
from ..read.role import Role
from ..rigging.binding import to_channels
from ..takes.ledger import FilledGap, Ledger, load_ledger, name_of
from ..takes.ownership import borrow, claim_edits, restore_values, strip
from ..takes.reports import amended
from .fingers import key_fingers
from .request import Writer, Written, record
from .spelling import through_keys
from .splice import as_it_plays

_STILL = 1e-5


@dataclass(frozen=True, eq=False)
class InbetweenWriter(Writer):
    """Where the in-betweens go.

    Attributes:
        keys: The animator's, in the shot.
        times: Every frame of the shot and every key's subframe. The placements are on these.
        poses: The bones' own values on each whole key, by its time.
        carried: The values of the object's own keyed curves on ``times``, by their `name_of`.
        switches: The path of each constraint's switch, and the whole keys on which it is on.
        gaps: All that the Action will hold.
        limits: Generated keys beyond these times belong to no gap any more.
        amends: The report of the take of which this redoes a part.
    """

    keys: tuple[KeyedFrame, ...]
    times: FloatArray
    gap_runs: tuple[GapRun, ...]
    poses: dict[float, Pose]
    carried: dict[str, FloatArray]
    switches: dict[str, frozenset[float]]
    gaps: tuple[FilledGap, ...]
    limits: tuple[float, float]
    amends: Report | None

    def write(self, rig: Object, role: Role, take: Take) -> Written:
        ledger, (first, last) = load_ledger(action_of(rig)), role.shot.frames
        claim_edits(rig, ledger)
        motion = _on_times(take.motion, first, self)
        _write(rig, role, motion, self, ledger)
        key_fingers(rig, role, take, ledger, [run.span for run in self.gap_runs])
        # Frames that were only kept went to the backend as keys too.
        own = {key.frame for key in self.keys}
        report = replace(take.report, keys=tuple(k for k in take.report.keys if k.frame in own))
        # What lay beyond the outermost keys is gone.
        start = -math.inf if self.times[0] <= self.limits[0] else first
        end = math.inf if self.times[-1] >= self.limits[1] else last
        record(rig, role, amended(self.amends, report, start, end), ledger, self.switches)
        # On the animator's keys it is they that play, and the report says if the take missed them.
        filled = coincide(self.times, np.concatenate([run.times for run in self.gap_runs]))
        filled &= ~coincide(self.times, [key.time for key in self.keys])
        return Written(
            motion, {index: self.times[index] for index in np.flatnonzero(filled).tolist()}
        )


def _write(
    rig: Object, role: Role, motion: Motion, writer: InbetweenWriter, ledger: Ledger
) -> None:
    shot = role.shot
    assert role.after is not None
    # A simulation that is not eased back onto the keys has to take their place for now.
    exact = shot.physics == "off" or shot.snap
    trim(rig, ledger, writer.limits)
    for run in writer.gap_runs:
        restore_values(rig, ledger, run.span)
    channels = to_channels(rig, role.binding, motion, role.placements, role.joins)

    written = set()
    for (bone, name), values in channels.items():
        owner = rig.pose.bones[bone]
        path = owner.path_from_id(name)
        curves = [ensure_curve(rig, path, index, bone) for index in range(values.shape[1])]
        if not name.startswith("rotation") and all(map(_stays, curves, values.T)):
            continue
        before = np.array([pose[bone, name] for pose in role.before.poses])
        after = np.array([pose[bone, name] for pose in role.after.poses])
        for index, curve in enumerate(curves):
            if not len(curve.keyframe_points):
                ledger.unkeyed[name_of(curve)] = before[-1, index]
            written.add(name_of(curve))
        for run in writer.gap_runs:
            part = values[coincide(writer.times, run.times)]
            given = np.full_like(part, np.nan)
            if exact:
                for time, pose in writer.poses.items():
                    given[run.times == time] = pose[bone, name]
                _add_own_keys(given, run.times, curves)
            lead = [
                keyframes.evaluate(curve, run.times[0] - 1) if len(curve.keyframe_points) else value
                for curve, value in zip(curves, before[-1], strict=True)
            ]
            part, steps = through_keys(owner, name, part, given, np.array(lead))
            for index, curve in enumerate(curves):
                around = before[:, index], after[:, index]
                _fill(curve, run, part[:, index], steps, around, ledger, exact)

    on = np.ones(1)
    for path, times in writer.switches.items():
        curve = ensure_curve(rig, path, 0, "Constraints")
        if not len(curve.keyframe_points):
            ledger.unkeyed[name_of(curve)] = 1
        written.add(name_of(curve))
        for run in writer.gap_runs:
            states = coincide(run.times, list(times) if exact else [])
            _fill(curve, run, states * on, np.ones_like(states), (on, on), ledger, exact)
    written |= carry(rig, writer, ledger)
    for curve in own_curves(rig):
        if name_of(curve) not in written and channel_of(curve) and not ledger.is_finger(curve):
            _clear(curve, writer)
    ledger.gaps = list(writer.gaps)


def trim(rig: Object, ledger: Ledger, limits: tuple[float, float]) -> None:
    """Remove the generated keys that lie beyond these times."""
    first, last = frames_of(cast(Action, action_of(rig)), keyed=True)
    if first < limits[0] - SAME_FRAME:
        strip(rig, ledger, last=limits[0] - 2 * SAME_FRAME)
    if last > limits[1] + SAME_FRAME:
        strip(rig, ledger, first=limits[1] + 2 * SAME_FRAME)


def carry(rig: Object, writer: InbetweenWriter, ledger: Ledger) -> set[str]:
    """Move the object evenly between its keys, so that the bones need not undo its steps."""
    for curve in own_curves(rig):
        if (values := writer.carried.get(name_of(curve))) is not None:
            for run in writer.gap_runs:
                part = values[coincide(writer.times, run.times)]
                steps = np.zeros(len(part), bool)
                _fill(curve, run, part, steps, (part[:1], part[-1:]), ledger, True)
    return set(writer.carried)


def _on_times(motion: Motion, first: int, writer: InbetweenWriter) -> Motion:
    """The take meets a key on the nearest frame, so it is stretched to meet it on its subframe."""
    if all(key.time == key.frame for key in writer.keys):
        return motion
    ends = first - 1, first + len(motion)
    times = [ends[0], *(key.time for key in writer.keys), ends[1]]
    frames = [ends[0], *(key.frame for key in writer.keys), ends[1]]
    return motion.sample(np.interp(writer.times, times, frames) - first)


def _stays(curve: FCurve, values: FloatArray) -> bool:
    """Whether the curve holds these values already, as the scale does where all is keyed."""
    keyed = keyframes.points(curve)[:, 1]
    if not len(keyed) or keyframes.is_generated(curve).any():
        return False
    return bool(np.ptp(np.concatenate([keyed, values])) < _STILL)


def _add_own_keys(given: FloatArray, times: FloatArray, curves: list[FCurve]) -> None:
    for index, curve in enumerate(curves):
        own = keyframes.points(curve)[~keyframes.is_generated(curve)]
        here = coincide(times, own[:, 0])
        if here.any():
            given[here, index] = own[np.searchsorted(own[:, 0], times[here] - SAME_FRAME), 1]


def _fill(
    curve: FCurve,
    run: GapRun,
    values: FloatArray,
    steps: BoolArray,
    around: tuple[FloatArray, FloatArray],
    ledger: Ledger,
    exact: bool,
) -> None:
    """Key the values wherever the animator has no key. Frames outside play as ever.

    Args:
        around: What the property is on the frames before and after, if the curve has no keys.
    """
    times, keys = run.times, keyframes.read(curve)
    at, own = keys["co"][:, 0], keys["type"] != keyframes.GENERATED
    interpolation = np.where(steps, CONSTANT, LINEAR)
    if (leaving := coincide(at, times[-1:])).any():
        interpolation[-1] = keys["interpolation"][leaving][0]
    guards, frozen = _guards(curve, at, own, times, values, around)

    before = keyframes.picked(keys, own)
    slots = np.minimum(np.searchsorted(times, at - SAME_FRAME), len(times) - 1)
    met = own & coincide(at, times)
    # A curved key is left as it is: over the one frame to its neighbour, it makes no difference.
    changed = met & (steps[slots] | (keys["interpolation"] == CONSTANT))
    keys["interpolation"][changed] = interpolation[slots[changed]]
    if not exact:
        keys["co"][met, 1] = values[slots[met]]
    for side in keyframes.HANDLE_TYPES:
        keys[side][frozen] = keyframes.FREE
    borrow(ledger, name_of(curve), before, keyframes.picked(keys, own))

    new = keyframes.linear(np.stack([times, values], axis=1))
    new["interpolation"][:] = interpolation
    kept = keyframes.picked(keys, own | ~_within(at, run.span))
    new = keyframes.picked(new, ~coincide(times, at[own]))
    keyframes.write(curve, keyframes.merged(kept, new, keyframes.linear(guards)))


def _guards(
    curve: FCurve,
    at: FloatArray,
    own: BoolArray,
    times: FloatArray,
    values: FloatArray,
    around: tuple[FloatArray, FloatArray],
) -> tuple[FloatArray, BoolArray]:
    """Keys that make the frames on both sides play as they do, and keys whose handles must stay."""
    scene, guards, frozen = bpy.context.scene, [np.empty((0, 2))], np.zeros(len(at), bool)
    slopes = curve.extrapolation != "CONSTANT" and not curve.modifiers
    for way, edge, unkeyed in ((-1, 0, around[0]), (1, -1, around[1])):
        distances = way * (at - times[edge])
        beyond, here = distances > SAME_FRAME, own & (np.abs(distances) < SAME_FRAME)
        nearest = math.floor(way * times[edge] + SAME_FRAME) + 1
        if beyond.any():
            reach = distances[beyond].min()
            count = math.ceil(way * times[edge] + reach - SAME_FRAME) - nearest
            if count > 0:
                frozen |= here if here.any() else own & (distances == reach)
            if count < 1 or here.any():
                continue
        else:
            border = scene.frame_start if way < 0 else scene.frame_end
            count = max(1, way * border - nearest + 1) if slopes else len(unkeyed)
        frames = np.sort(way * (nearest + np.arange(count)))
        start = nearest if way > 0 else 1 - nearest - len(unkeyed)
        points = as_it_plays(curve, frames, start, unkeyed)
        if beyond.any() or slopes or (points[:, 1] != np.float32(values[edge])).any():
            guards.append(points)
    return np.vstack(guards), frozen


def _clear(curve: FCurve, writer: InbetweenWriter) -> None:
    """Remove an earlier take's keys from a channel that this one has no use for."""
    at, made = keyframes.points(curve)[:, 0], keyframes.is_generated(curve)
    stale = made & np.any([_within(at, each.span) for each in writer.gap_runs], axis=0)
    if stale.any():
        keyframes.write(curve, keyframes.picked(keyframes.read(curve), ~stale))


def _within(at: FloatArray, span: tuple[float, float]) -> BoolArray:
    return (at > span[0] - SAME_FRAME) & (at < span[1] + SAME_FRAME)
