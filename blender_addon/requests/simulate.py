"""What Bake Physics sends: the character's animation, as it plays."""

import math
from dataclasses import replace

from bpy.types import Object, Scene

from ...bridge.engines import NO_ENGINE
from ...bridge.keys import Key
from ...rigs.errors import InputError
from ..bake.request import Request
from ..bake.splice import SpliceWriter
from ..blender.curves import action_of, frames_of
from ..properties.take import stored_report
from ..read.directions import with_directions
from ..read.later import resume_frame
from ..read.role import read_role
from ..read.shot import read_settings, reading
from ..rigging.binding import bind, read_motion
from ..takes.names import short_name
from .group import among_others

_EASED = "It is eased onto the animation beside its range, and is not physical at those joins."


def request_simulation(scene: Scene, rig: Object) -> Request:
    """Raises `InputError` for a scene that cannot be simulated, and changes nothing in it."""
    first, last = simulated_range(scene, rig)
    if last <= first:
        raise InputError(f"Bake Physics needs 2 or more frames, and has {first} to {last}.")
    physics = "auto" if rig.bodydouble.physics == "auto" else "final"
    with reading(scene, rig):
        # This refuses a range that is too long before any time is spent on visiting its frames.
        shot = read_settings(scene, rig, (first, last), physics=physics)
        scene.frame_set(first)
        binding = bind(rig)
        motion = read_motion(scene, rig, binding, shot.frames)
        shot = replace(shot, character=binding.skeleton, motion=motion)
        # The lists may be meant for more frames than are simulated now.
        shot = with_directions(scene, rig, shot, binding, clip=True)
        goes_on = resume_frame(scene, rig, binding, last) is not None
        joins = (
            {first, first + 1} if rig.bodydouble.use_range and first > scene.frame_start else set()
        )
        # Two keys at an end give it the animation's speed there, as well as its pose.
        joins |= {last - 1, last} if goes_on else set()
        keys = tuple(Key(at, motion[at - first : at - first + 1]) for at in sorted(joins))
        shot = replace(shot, keys=keys, snap=bool(keys))
        role = read_role(scene, rig, binding, shot, last + 1 if goes_on else None)
    warnings = role.warnings + (_EASED,) * shot.snap
    name = f"{short_name(action_of(rig) or rig)} (physics)"
    role = replace(role, name=name, warnings=warnings)
    return among_others(scene, Request.solo(role, SpliceWriter(keeps_rest=goes_on)), [rig])


def simulated_range(scene: Scene, rig: Object) -> tuple[int, int]:
    """The frames that Bake Physics works on."""
    if (settings := rig.bodydouble).use_range:
        return settings.frame_start, settings.frame_end
    return action_range(scene, rig)


def action_range(scene: Scene, rig: Object) -> tuple[int, int]:
    """The frames of the rig's Action, or of the scene if that is no more than a pose."""
    action = action_of(rig)
    if action is None or frames_of(action)[0] == frames_of(action)[1]:
        return scene.frame_start, scene.frame_end
    first, last = math.floor(frames_of(action)[0]), math.ceil(frames_of(action)[1])
    if (report := stored_report(action)) and report.engine == NO_ENGINE and report.frames:
        # The keys just outside a simulation are the original's, which may be far from it.
        first += first + 1 == report.frames[0].frame
        last -= last - 1 == report.frames[-1].frame
    return first, last
