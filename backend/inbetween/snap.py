"""Snap to keys: easing a simulated take back onto what the animator posed."""

from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...rigs.motion import Motion, extrapolate
from .landing import eased_onto
from .overlay import overlay

_EASE_SECONDS = 0.5


def snapped(shot: Shot, simulated: Motion, wanted: Motion) -> Motion:
    """The take with the poses that it was asked for on its keys' frames and at its joins."""
    frames = {key.frame - shot.frames[0] for key in shot.keys}
    if shot.future or shot.loop:
        frames |= {len(wanted) - 2, len(wanted) - 1}
    if shot.history or shot.loop:
        frames |= {0, 1}
    if not frames:
        return simulated
    at = np.array(sorted(frames))
    return eased_onto(simulated, at, wanted.sample(at), max(round(_EASE_SECONDS * shot.fps), 1))


def on_keys(shot: Shot, simulated: Motion) -> Motion:
    """The take eased onto its keys, and onto the start of its future."""
    wanted = replace(simulated, root=simulated.root.copy(), rotations=simulated.rotations.copy())
    poses = {}
    if shot.future:
        first = shot.future[:1]
        last = extrapolate(shot.future.sample([1]), first)
        poses = {max(len(wanted) - 2, 0): extrapolate(first, last), len(wanted) - 1: last}
    poses |= {key.frame - shot.frames[0]: key.pose for key in shot.keys if key.is_whole}
    for at, pose in poses.items():
        wanted.root[at], wanted.rotations[at] = pose.root[0], pose.rotations[0]
    wanted = overlay(wanted, shot.keys, shot.frames[0])
    return snapped(replace(shot, history=None), simulated, wanted)
