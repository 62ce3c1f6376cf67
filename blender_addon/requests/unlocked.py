"""Keep some parts of the animation as it plays, and generate the others again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...bridge.locks import Lock
from ...bridge.parts import PARTS
from ...rigs.errors import InputError
from ..bake.request import Request
from ..bake.splice import SpliceWriter
from ..blender.curves import action_of
from ..blender.pose import is_animated
from ..properties.take import stored_report
from ..read.directions import listed_beats
from ..read.later import resume_frame
from ..read.role import read_planned
from ..read.shot import read_settings, reading
from ..rigging.binding import bind, read_key, to_motion
from ..rigging.constraints import as_seen
from .simulate import action_range


def request_unlocked(scene: Scene, rig: Object) -> Request:
    """What the Lock panel asks. Raises `InputError`, and changes nothing in the scene."""
    settings, beats = rig.bodydouble.lock, listed_beats(rig)
    frames = action_range(scene, rig)
    if settings.use_range:
        frames = settings.frame_start, settings.frame_end
    elif beats:
        frames = min(beat.frames[0] for beat in beats), max(beat.frames[1] for beat in beats)
    if not settings.parts:
        raise InputError("Nothing is locked. Choose the parts to keep, or press Generate.")
    return request_around(scene, rig, [part for part in PARTS if part in settings.parts], frames)


def request_around(
    scene: Scene, rig: Object, locked: Sequence[str], frames: tuple[int, int]
) -> Request:
    """A take with physics off, in which those parts play on these frames as they do now."""
    if not is_animated(rig):
        raise InputError("There is no animation to keep a part of. Press Generate, or set keys.")
    with reading(scene, rig):
        shot = read_settings(scene, rig, frames, physics="off", beats=listed_beats(rig, frames))
        scene.frame_set(frames[0] - 1)
        is_followed = resume_frame(scene, rig, bind(rig), frames[1]) is not None
        role = read_planned(scene, rig, shot, clip=True, is_followed=is_followed)
        binding, keys = role.binding, []
        for frame in range(frames[0], frames[1] + 1):
            scene.frame_set(frame)
            keys.append(as_seen(rig, binding, read_key(rig, binding)))
    motion = to_motion(binding, np.array([key.matrices for key in keys]), shot.fps, 0)
    shot = replace(role.shot, lock=Lock(tuple(locked), motion))
    # With a join on every frame, the rig gets back all that its poses lose on SMPL's joints.
    role = replace(role, shot=shot, joins={**role.joins, **dict(enumerate(keys))})
    return Request.solo(role, SpliceWriter(stored_report(action_of(rig)), is_followed))
