"""Checks on how the parts of a shot fit together."""

from itertools import combinations, pairwise

from ..rigs.errors import InputError, shown
from ..rigs.motion import Motion
from . import _limits as limits
from ._body_checks import check_character, check_poses
from ._fields import ShotFields
from .beats import Beat
from .directions import HANDLING
from .meshes import check_triangles
from .parts import clash
from .targets import Target


def check_shot(shot: ShotFields) -> None:
    if shot.frame_count > limits.MAX_SECONDS * shot.fps:
        raise InputError(
            f"The shot has {shot.frame_count} frames at {shot.fps:g} fps. The limit is "
            f"{limits.MAX_SECONDS // 60} minutes, or {int(limits.MAX_SECONDS * shot.fps)} "
            "frames. Split it into shorter shots."
        )
    _check_beats(shot)
    _check_targets(shot)
    _check_props(shot)
    check_character(shot.character)
    for what, motion in (("history", shot.history), ("future", shot.future)):
        if motion is not None:
            check_poses(motion, what, shot.character, shot.fps, limits.MAX_HISTORY)
    _check_directions(shot)
    _check_holding(shot)
    _check_paths(shot)
    _check_looks(shot)
    _check_keys(shot)
    _check_clip(shot)
    if shot.lock is not None:
        _check_lock(shot, shot.lock.motion)
    if shot.motion is not None:
        _check_motion(shot, shot.motion)


def _check_beats(shot: ShotFields) -> None:
    def described(beat: Beat) -> str:
        return f"{shown(beat.text)} (frames {beat.frames[0]} to {beat.frames[1]})"

    first, last = shot.frames
    for beat in shot.beats:
        if beat.frames[0] < first or beat.frames[1] > last:
            raise InputError(
                f"The beat {described(beat)} reaches outside the shot. "
                f"Use frames {first} to {last}."
            )
    running: list[Beat] = []
    for beat in sorted(shot.beats, key=lambda beat: beat.frames):
        running = [before for before in running if before.frames[1] >= beat.frames[0]]
        for before in running:
            if clash(before.parts, beat.parts):
                raise InputError(
                    f"The beats {described(before)} and {described(beat)} overlap. Ranges include "
                    "their last frame. To do both at once, give them different parts of the body."
                )
        running.append(beat)


def _check_looks(shot: ShotFields) -> None:
    for one, other in combinations(shot.looks, 2):
        (_, end), (start, _) = sorted((one.frames, other.frames))
        if start <= end and clash([one.part], [other.part]):
            raise InputError(
                f"The looks {shown(one.label)} and {shown(other.label)} both turn the "
                f"same part on frame {start}. Ranges include their last frame; shorten one."
            )
    points = sum(len(look.positions) for look in shot.looks)
    if points > limits.MAX_PATH_POINTS:
        raise InputError(
            f"The looks have {points} positions in all. The limit is {limits.MAX_PATH_POINTS}."
        )


def _check_targets(shot: ShotFields) -> None:
    first, last = shot.frames
    asked: dict[tuple[int, str], tuple[float, Target]] = {}
    for target in shot.targets:
        if not first <= target.frame <= last:
            raise InputError(
                f"The frame of target {shown(target.label)} is {target.frame}, outside the "
                f"shot. Use frames {first} to {last}."
            )
        if target.prop not in (None, *(prop.name for prop in shot.props)):
            raise InputError(
                f"The target {shown(target.label)} is on {shown(target.prop)}, which is none of "
                "the shot's props."
            )
        if target.is_anchored:
            continue
        parts = [f"the {axis} of {target.joint}" for axis in "xyz"] + ["the heading"]
        heading = None if target.heading is None else target.heading % 360
        for part, value in zip(parts, (*target.position, heading), strict=True):
            if value is None:
                continue
            earlier, other = asked.setdefault((target.frame, part), (value, target))
            if abs(earlier - value) > 1e-3:
                raise InputError(
                    f"The targets {shown(other.label)} and {shown(target.label)} "
                    f"disagree on {part} on frame {target.frame}. Move one to another frame."
                )


def _check_props(shot: ShotFields) -> None:
    for name, following in pairwise(sorted(prop.name for prop in shot.props)):
        if name == following:
            raise InputError(f"Two props are named {shown(name)}. Give each its own name.")
    if (animated := sum(prop.animation is not None for prop in shot.props)) > limits.MAX_ANIMATED:
        raise InputError(f"{animated} props are animated. The limit is {limits.MAX_ANIMATED}.")
    check_triangles(sum(len(prop.faces) for prop in shot.props))
    vertices = sum(len(prop.vertices) for prop in shot.props)
    if vertices > limits.MAX_VERTICES:
        raise InputError(
            f"The props have {vertices} vertices in all. The limit is {limits.MAX_VERTICES}."
        )


def _check_directions(shot: ShotFields) -> None:
    first, last = shot.frames
    timed = [("A push", (push.frame, push.frame)) for push in shot.pushes]
    timed += [("A key", (key.frame, key.frame)) for key in shot.keys]
    timed += [(f"The path {shown(path.label)}", path.frames) for path in shot.paths]
    timed += [(f"The look {shown(look.label)}", look.frames) for look in shot.looks]
    timed += [("A velocity", velocity.frames) for velocity in shot.velocities]
    timed += [("A limp range", each.frames) for each in shot.limp]
    timed += [("A hand shape", each.frames) for each in shot.hands]
    for what, (start, end) in timed + [("An assist range", frames) for frames in shot.assist]:
        if start < first or end > last:
            outside = start if start < first else end
            raise InputError(
                f"{what} is on frame {outside}, outside the shot. Use frames {first} to {last}."
            )
    props = {prop.name: prop for prop in shot.props}
    for beat in shot.beats:
        if beat.task is None or beat.task.prop is None:
            continue
        owner, name = f"The task of beat {shown(beat.text)}", shown(beat.task.prop)
        if beat.task.prop not in props:
            listed = ", ".join(map(shown, list(props)[:10])) or "none"
            raise InputError(f"{owner} names the prop {name}. The shot's props are: {listed}.")
        if beat.task.kind == "strike" and props[beat.task.prop].mass is None:
            raise InputError(f"{owner} is to topple {name}, which is fixed. Give it a mass.")
        if beat.task.kind in set(HANDLING) - {"open"} and props[beat.task.prop].hinge:
            raise InputError(f"{owner} is to move {name}, which is on a hinge. Open it instead.")


def _check_holding(shot: ShotFields) -> None:
    loose = {prop.name for prop in shot.props if not prop.hinge}
    if len({each.joint for each in shot.holding}) < len(shot.holding):
        raise InputError("One hand is listed twice as holding a prop. Keep one entry.")
    for each in shot.holding:
        if each.prop not in loose:
            raise InputError(
                f"A hand holds {shown(each.prop)}, which is none of the shot's props that can be "
                "carried."
            )


def _check_motion(shot: ShotFields, motion: Motion) -> None:
    if len(motion) != shot.frame_count or len(motion) < 2:
        raise InputError(
            f"The motion has {len(motion)} poses and the shot {shot.frame_count} frames. "
            "Give one pose for each frame, and 2 or more."
        )
    check_poses(motion, "motion", shot.character, shot.fps, shot.frame_count)
    if shot.beats or shot.history is not None:
        raise InputError("A shot with its own motion plans nothing. Remove its beats and history.")
    if shot.paths or shot.velocities or (shot.loop and not shot.trim) or shot.future is not None:
        raise InputError(
            "A shot with its own motion takes no paths, velocities or future, and loops only "
            'with "trim". Remove them.'
        )
    if shot.physics == "off" and not shot.loop:
        raise InputError("A shot with its own motion needs physics. Use auto or final.")


def _check_clip(shot: ShotFields) -> None:
    if shot.speed is not None and not (shot.trim and shot.loop):
        raise InputError('A "speed" is for a cycle. Set "loop" and "trim" too, or remove it.')
    if not shot.trim:
        return
    timed = ("targets", "paths", "velocities", "keys", "looks", "pushes", "assist", "limp")
    if given := [
        name for name in (*timed, "hands", "lock", "future", "others") if getattr(shot, name)
    ]:
        raise InputError(f'A shot with "trim" finds its own length, so it takes no "{given[0]}".')
    is_plain = [beat == type(beat)(beat.text, beat.frames) for beat in shot.beats] == [True]
    if not (is_plain or (shot.motion is not None and shot.loop)):
        raise InputError(
            'A shot with "trim" needs one beat, with only a text and frames. '
            'Or give it "motion" and "loop".'
        )


def _check_lock(shot: ShotFields, motion: Motion) -> None:
    if len(motion) != shot.frame_count:
        raise InputError(
            f"The lock has {len(motion)} poses and the shot {shot.frame_count} frames. "
            "Give one pose for each frame."
        )
    check_poses(motion, "lock", shot.character, shot.fps, shot.frame_count)
    if shot.loop:
        raise InputError("A loop changes the ends of every part, so it takes no lock. Remove one.")


def _check_paths(shot: ShotFields) -> None:
    claims = sorted(
        [(path.joint, path.frames, f"the path {shown(path.label)}") for path in shot.paths]
        + [("pelvis", each.frames, "a velocity") for each in shot.velocities]
    )
    for (joint, before, what), (same, after, other) in pairwise(claims):
        if joint == same and after[0] <= before[1]:
            raise InputError(
                f"On frame {after[0]} both {what} and {other} lead the {joint}. "
                "Ranges include their last frame; shorten one."
            )
    points = sum(len(path.positions) for path in shot.paths)
    if points > limits.MAX_PATH_POINTS:
        raise InputError(
            f"The paths have {points} positions in all. The limit is {limits.MAX_PATH_POINTS}."
        )


def _check_keys(shot: ShotFields) -> None:
    for key in shot.keys:
        check_poses(key.pose, f"key on frame {key.frame}", shot.character, shot.fps, 1)
    for frame, following in pairwise(sorted(key.frame for key in shot.keys)):
        if frame == following:
            raise InputError(f"Two keys are on frame {frame}. A frame takes one.")
    if shot.loop and (shot.future is not None or shot.frame_count < 4):
        raise InputError("A loop needs 4 or more frames, and has no future: its start follows it.")
