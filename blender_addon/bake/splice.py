"""Key a take on a range of frames, in place of all that was there."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...bridge.report import Report, Span
from ...bridge.take import Take
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, smoothstep
from ...rigs.motion import Motion, concatenate
from ..blender import keyframes
from ..blender.curves import action_of, ensure_curve, own_curves
from ..read.key_poses import switches_of
from ..read.role import Role
from ..rigging.binding import to_channels, to_motion
from ..takes.ledger import Passage, load_ledger, pose_digest
from ..takes.ownership import claim_edits
from ..takes.reports import amended
from .fingers import key_fingers
from .request import Writer, Written, record
from .spelling import spelled_apart

# For the default character, in metres: more than this is no blend, but a glide.
_MOST_BLENDED = 0.3


@dataclass(frozen=True, eq=False)
class SpliceWriter(Writer):
    """
    Attributes:
        amends: The report of the take of which this redoes a part.
        keeps_rest: What follows is still part of the same take.
    """

    amends: Report | None = None
    keeps_rest: bool = False
    leads_on = True

    def write(self, rig: Object, role: Role, take: Take) -> Written:
        ledger = load_ledger(action_of(rig))
        claim_edits(rig, ledger)
        if role.retiming:
            role.retiming.move_keys(rig)
            role.retiming.move_passages(ledger)
        key_fingers(rig, role, take, ledger)
        motion, report = _blended_on(role, take)
        first, last = role.shot.frames[0], role.shot.frames[0] + len(motion) - 1
        channels = to_channels(rig, role.binding, motion, role.placements, role.joins)
        for (bone, name), values in channels.items():
            path = rig.pose.bones[bone].path_from_id(name)
            before = np.array([pose[bone, name] for pose in role.before.poses])
            after = np.array([pose[bone, name] for pose in role.after.poses] if role.after else [])
            # Later keys may spell the same rotation another way, and must not be turned towards.
            is_turn = len(after) > 0 and name.startswith("rotation")
            steps = is_turn and spelled_apart(name, after[0], values[-1], values[-2:][0])
            for index, column in enumerate(values.T):
                curve = ensure_curve(rig, path, index, bone)
                later = after[:, index] if role.after else None
                splice_curve(curve, first, column, before[:, index], later, steps)
        switches = switches_of(rig, role.binding)
        key_off(rig, switches, range(first, last + 1), role.after is not None)

        redone = ledger.overlapping(first, last if role.after else math.inf)
        end = max([last, *(each.last for each in redone if self.keeps_rest)])
        start = min([first, *(each.first for each in redone)])
        ledger.gaps, ledger.passages = [], [each for each in ledger.passages if each not in redone]
        if role.shot.motion is None or redone:
            ledger.passages.append(Passage(start, end, pose_digest(own_curves(rig), end)))
        if role.shot.motion is not None:
            # Its keys only joined the simulation to the frames round it.
            report = replace(report, keys=())
        report = amended(self.amends, report, first, last if self.keeps_rest else math.inf)
        record(rig, role, report, ledger, switches)
        return Written(motion, dict(enumerate(range(first, last + 1))))


def _blended_on(role: Role, take: Take) -> tuple[Motion, Report]:
    """The take with the frames from its end to the later animation, if no lead has made those."""
    motion, report = take.motion, take.report
    count, last = len(role.placements) - len(motion), role.shot.frames[1]
    is_led = role.shot.future is not None or role.shot.snap or len(motion) > role.shot.frame_count
    if role.after is None or is_led:
        return motion, report
    ends = concatenate(
        [motion[-1:], to_motion(role.binding, role.after.matrices[:1], motion.fps, 0)]
    )
    # With no frames to blend over, another pose in the same place is a jump too.
    way = np.linalg.norm(np.diff(ends.root if count else ends.positions, axis=0), axis=-1).max()
    if way > _MOST_BLENDED * smpl.size(motion.skeleton):
        text = (
            f"The take ends {way:.1f} m from where your later animation begins, so the character "
            f"{'glides' if count else 'jumps'} there. Move that later, or end the take nearer."
        )
        span = Span((last, last + count + 1), "join", text)
        report = replace(
            report, spans=(*report.spans, span), warnings=(*report.warnings, span.sentence)
        )
    if count:
        motion = concatenate(
            [motion, ends.sample(smoothstep(np.arange(1, count + 1) / (count + 1)))]
        )
    return motion, report


def key_off(item: Object, switches: Iterable[str], frames: range, goes_on: bool) -> None:
    """A take is made from what constraints do, so they must not act on it a second time."""
    for path in switches:
        curve, on = ensure_curve(item, path, 0, "Constraints"), np.ones(1)
        splice_curve(curve, frames[0], np.zeros(len(frames)), on, on if goes_on else None)


def splice_curve(
    curve: FCurve,
    first: int,
    values: FloatArray,
    lead_in: FloatArray,
    lead_out: FloatArray | None,
    steps: bool = False,
) -> None:
    """Put generated keys on the curve from frame ``first`` on. Earlier frames play as ever.

    Args:
        lead_in: The property's values on the frames before ``first``, for a curve with no keys.
        lead_out: The same for the frames after the new keys, which then play as ever too.
            With ``None``, the last new key holds. That one is an ordinary key.
        steps: The last new key holds until the next frame.
    """
    scene, key_frames = bpy.context.scene, keyframes.points(curve)[:, 0]
    after, later = first + len(values), 0 if lead_out is None else len(lead_out)
    start, stop = first - len(lead_in), after + later
    if curve.modifiers or curve.extrapolation != "CONSTANT" or curve.mute:
        # These would act on the take as well, so what they did around it becomes plain keys.
        head, tail = 0, len(key_frames)
        start = int(min(start, scene.frame_start, *key_frames[:1]))
        stop = int(max(stop, scene.frame_end + 1, *key_frames[-1:] + 1))
    else:
        head = int(np.searchsorted(key_frames, first - 1))
        tail = int(np.searchsorted(key_frames, after, side="right"))
        start = int(np.floor(key_frames[head - 1])) + 1 if head else start
        stop = int(np.ceil(key_frames[tail])) if tail < len(key_frames) else stop
        # A key of the animator's that is next to the take stays as it is, and so does its curve.
        own = key_frames[~keyframes.is_generated(curve)]
        if first - 1 in own:
            head, start = head + 1, first
        if after in own:
            tail, stop = tail - 1, after
    parts = [
        as_it_plays(curve, np.arange(start, first), first - len(lead_in), lead_in),
        np.stack([np.arange(first, after), values], axis=1),
    ]
    if not head and len(parts[0]) > 1 and parts[0][0, 1] == parts[0][1, 1]:
        # At either end of the curve, a hold needs only its inner key.
        parts[0] = parts[0][1:]
    if lead_out is None:
        tail = len(key_frames)
    else:
        parts.append(as_it_plays(curve, np.arange(after, stop), after, lead_out))
        if tail == len(key_frames) and len(parts[2]) > 1 and parts[2][-1, 1] == parts[2][-2, 1]:
            parts[2] = parts[2][:-1]

    while curve.modifiers:
        curve.modifiers.remove(curve.modifiers[0])
    curve.mute, curve.extrapolation = False, "CONSTANT"
    points = np.vstack(parts)
    generated = (points[:, 0] >= first) & (points[:, 0] < after - (lead_out is None))
    new = keyframes.linear(points, generated)
    new["interpolation"][(points[:, 0] == after - 1) & steps] = keyframes.CONSTANT
    _rewrite(curve, head, new, tail)


def as_it_plays(curve: FCurve, frames: IntArray, start: int, unkeyed: FloatArray) -> FloatArray:
    """Linear keys for these frames. A curve with no keys plays ``unkeyed`` from ``start`` on."""
    if len(curve.keyframe_points) and not curve.mute:
        values = np.array([keyframes.evaluate(curve, frame) for frame in frames.tolist()])
    else:
        values = np.interp(frames, start + np.arange(len(unkeyed)), unkeyed)
    # A hold needs no keys but its ends.
    changes = np.diff(values, prepend=np.nan, append=np.nan) != 0
    return np.stack([frames, values], axis=1)[changes[:-1] | changes[1:]]


def _rewrite(curve: FCurve, head: int, new: keyframes.Keys, tail: int) -> None:
    """Put new keys in place of those from ``head`` up to ``tail``, and keep the others."""
    count = len(curve.keyframe_points)
    if head or tail < count:
        old = keyframes.picked(keyframes.read(curve), np.r_[:head, tail:count])
        # Automatic handles follow their neighbours, so they would reshape what is outside the take.
        for side in keyframes.HANDLE_TYPES:
            old[side][:] = keyframes.FREE
        new = keyframes.merged(old, new)
    keyframes.write(curve, new)
