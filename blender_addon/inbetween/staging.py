"""Read the animator's keys into a shot that covers only the gaps that need generating."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...bridge.keys import Key
from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..binding import Binding, bind, read_key, to_motion
from ..curves import assign, own_curves, slot_of
from ..directions import directed, directions_within
from ..pose import go_to
from ..properties import action_of, stored_report
from ..props import prop_warnings, read_movers
from ..staging import Staging, lead_in, lead_out, placements_on, reading
from ..takes import unfollowed
from .constraints import as_seen
from .filling import Filling
from .gaps import Stop, digest, joined, plan_stretches
from .ledger import Gap, Ledger, load
from .ownership import claim_edits, strip
from .poses import Keyed
from .stops import object_curves, range_and_keys, read_stops, switches_of, with_open_ends
from .writing import carry, trim


class NothingToDo(InputError):
    """Every gap already has in-betweens for the keys as they are."""


def stage_inbetweens(scene: Scene, rig: Object, everything: bool = False) -> Staging:
    """Raises `InputError` for keys that cannot be in-betweened, and changes nothing in the scene.

    Args:
        everything: Redo the gaps whose keys have not changed as well.
    """
    settings = rig.bodydouble.inbetween
    if action_of(rig) is None:
        raise InputError(f'"{rig.name}" has no keys. Pose it and press I, on two frames or more.')
    with reading(scene, rig), scratch(rig):
        ledger = load(action_of(rig))
        damaged = claim_edits(rig, ledger)
        with scratch(rig):
            strip(rig, load(action_of(rig)))
            go_to(scene, settings.frame_start if settings.use_range else _first_key(scene, rig))
            binding = bind(rig)
            shot, keys = range_and_keys(scene, rig, binding)
            stops = read_stops(scene, rig, binding, shot, keys)
            carried = object_curves(rig, keys)
        limits = (-math.inf, math.inf) if settings.use_range else (keys[0].time, keys[-1].time)
        trim(rig, ledger, limits)
        stops = with_open_ends(scene, rig, binding, shot, stops)
        shot = directed(scene, rig, shot, binding, clip=True)
        gaps = [Gap(a.end, b.end, digest(shot, a.key, b.key)) for a, b in pairwise(stops)]
        earlier = [] if everything or shot.physics != "off" else ledger.gaps
        stops, stretches, needed = plan_stretches(stops, gaps, earlier, damaged, shot)
        if not stretches:
            if not needed:
                raise InputError("Every frame has a key, so there is no gap. Delete some keys.")
            raise NothingToDo(
                "Nothing has changed since these gaps were filled. "
                "Change a key or the seed, or press Redo All."
            )
        apart = [
            gap
            for gap in ledger.gaps
            if settings.use_range
            and (gap.end.time <= shot.frames[0] or gap.start.time >= shot.frames[1])
        ]
        own = [stop for stop in stops if not stop.is_open]
        first, last = stops[0].key.frame + stops[0].is_open, stops[-1].key.frame - stops[-1].is_open
        times = np.union1d(np.arange(first, last + 1), [stop.key.time for stop in own])
        filling = Filling(
            tuple(stop.key for stop in own),
            times,
            stretches,
            {stop.key.time: stop.values for stop in own if stop.values},
            {name: np.interp(times, *points.T) for name, points in carried.items()},
            {
                path: frozenset(stop.key.time for stop in own if path in stop.switched_on)
                for path in switches_of(rig, binding)
            },
            (*apart, *needed),
            limits,
        )
        whole = (first, last) == shot.frames
        shot = replace(
            shot, loop=shot.loop and whole, **directions_within(shot, range(first, last + 1))
        )
        staging = _staged(scene, rig, binding, shot, own, filling, ledger)
    is_all = whole and not settings.use_range
    return staging if is_all else replace(staging, amends=stored_report(action_of(rig)))


def _staged(
    scene: Scene,
    rig: Object,
    binding: Binding,
    shot: Shot,
    stops: list[Stop],
    filling: Filling,
    ledger: Ledger,
) -> Staging:
    """Add what the Action plays now: the frames that are kept, and those on either side."""
    (first, last), times = shot.frames, filling.times
    written = np.concatenate([stretch.times for stretch in filling.stretches])
    by_frame = {stop.key.frame: stop for stop in stops}
    keys, joins = [], {}
    for frame in range(first, last + 1):
        stop = by_frame.get(frame)
        time = stop.key.time if stop else frame
        if stop and stop.pose and stop.rig_key and time in written:
            key, pose, seen = stop.key, stop.pose, stop.rig_key
        elif stop or time not in written:
            go_to(scene, time)
            key, seen = Keyed(time), read_key(rig, binding)
            pose = to_motion(binding, seen.matrices[None], shot.fps, 0)
        else:
            continue
        keys.append(Key(frame, pose, key.parts, key.pins))
        joins[int(np.searchsorted(times, time))] = seen

    ends = {key.frame: key.pose for key in keys if key.is_whole}
    before, poses_in = lead_in(scene, rig, binding, first)
    if first not in ends:
        joins[-1] = read_key(rig, binding)
    after, poses_out = lead_out(scene, rig, binding, last)
    if last not in ends and not shot.loop:
        go_to(scene, last + 1)
        joins[len(times)] = read_key(rig, binding)
    history = joined(
        to_motion(binding, before[::-1], shot.fps, 0), ends.get(first), first > scene.frame_start
    )
    future = joined(to_motion(binding, after, shot.fps, 0), ends.get(last), last < scene.frame_end)
    shot = replace(
        shot,
        keys=tuple(keys),
        history=None if history is None or shot.loop else history[::-1],
        future=None if shot.loop else future,
    )
    carry(rig, filling, ledger)
    frames = range(first, last + 1)
    return Staging(
        shot,
        binding,
        placements_on(scene, rig, times[0], times.tolist()),
        poses_in,
        poses_out,
        read_movers(scene, rig, first - 1, frames) if shot.physics != "off" else (),
        tuple(prop_warnings(scene, rig, frames)) if shot.physics != "off" else (),
        {index: as_seen(rig, binding, key) for index, key in joins.items()},
        filling,
    )


@contextmanager
def scratch(rig: Object, source: Action | None = None) -> Iterator[None]:
    """Let the rig play a copy of its Action or another, to be changed and then thrown away."""
    action, slot = action_of(rig), slot_of(rig)
    copy = cast(Action, (source or action).copy())
    states = [(each, each.enabled) for bone in rig.pose.bones for each in bone.constraints]
    with unfollowed():
        assign(rig, copy, slot)
        try:
            yield
        finally:
            assign(rig, action, slot)
            bpy.data.actions.remove(copy)
            for constraint, enabled in states:
                if constraint.enabled != enabled:
                    constraint.enabled = enabled


def _first_key(scene: Scene, rig: Object) -> float:
    return action_of(rig).curve_frame_range[0] if own_curves(rig) else scene.frame_start
