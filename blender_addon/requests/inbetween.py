"""Read the animator's keys into a shot that covers only the gaps that need generating."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np
from bpy.types import Action, Object, Scene

from ...bridge.keys import Key
from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..bake.inbetweens import InbetweenWriter, carry, trim
from ..bake.request import Request
from ..blender.curves import action_of, frames_of, own_curves
from ..blender.scene import go_to
from ..properties.shot import engine_of
from ..properties.take import stored_report
from ..read.directions import listed_beats, with_directions
from ..read.gaps import Boundary, digest, smooth_part, stale_runs, without_acted
from ..read.key_poses import object_curves, read_boundaries, switches_of, with_open_ends
from ..read.keys import KeyedFrame, meant_keys
from ..read.role import Role, read_role
from ..read.shot import physics_for, read_settings, reading
from ..rigging.binding import Binding, bind, read_key, to_motion
from ..rigging.constraints import as_seen
from ..takes.ledger import FilledGap, Ledger, load_ledger
from ..takes.names import short_name
from ..takes.ownership import claim_edits, strip
from ..takes.playing import scratch
from .group import among_others


class NothingToDo(InputError):
    """Every gap already has in-betweens for the keys as they are."""


def request_inbetweens(scene: Scene, rig: Object, everything: bool = False) -> Request:
    """Raises `InputError` for keys that cannot be in-betweened, and changes nothing in the scene.

    Args:
        everything: Redo the gaps whose keys have not changed as well.
    """
    settings = rig.bodydouble.inbetween
    if (action := action_of(rig)) is None:
        raise InputError(f'"{rig.name}" has no keys. Pose it and press I, on two frames or more.')
    with reading(scene, rig), scratch(rig):
        ledger = load_ledger(action_of(rig))
        damaged = claim_edits(rig, ledger)
        with scratch(rig):
            strip(rig, load_ledger(action_of(rig)))
            go_to(scene, settings.frame_start if settings.use_range else _first_key(scene, rig))
            binding = bind(rig)
            shot, keys = _range_and_keys(scene, rig, binding)
            ends = read_boundaries(scene, rig, binding, shot, keys)
            carried = object_curves(rig, keys)
        limits = (-math.inf, math.inf) if settings.use_range else (keys[0].time, keys[-1].time)
        trim(rig, ledger, limits)
        ends = with_open_ends(scene, rig, binding, shot, ends)
        shot = with_directions(scene, rig, shot, binding, clip=True)
        gaps = [FilledGap(a.end, b.end, digest(shot, a.key, b.key)) for a, b in pairwise(ends)]
        earlier = [] if everything or shot.physics != "off" or shot.handled else ledger.gaps
        ends, gap_runs, needed = stale_runs(ends, gaps, earlier, damaged, shot)
        if not gap_runs:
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
        kept = [gap for gap in (*apart, *needed) if not any(run.meets(gap) for run in gap_runs)]
        shot = without_acted(shot, listed_beats(rig), kept, stored_report(action))
        own = [stop for stop in ends if not stop.is_open]
        first, last = ends[0].key.frame + ends[0].is_open, ends[-1].key.frame - ends[-1].is_open
        times = np.union1d(np.arange(first, last + 1), [stop.key.time for stop in own])
        is_all = (first, last) == shot.frames and not settings.use_range
        writer = InbetweenWriter(
            tuple(stop.key for stop in own),
            times,
            gap_runs,
            {stop.key.time: stop.values for stop in own if stop.values},
            {name: np.interp(times, *points.T) for name, points in carried.items()},
            {
                path: frozenset(stop.key.time for stop in own if path in stop.switched_on)
                for path in switches_of(rig, binding)
            },
            (*apart, *needed),
            limits,
            None if is_all else stored_report(action),
        )
        role = _read(scene, rig, binding, shot.within(range(first, last + 1)), own, writer, ledger)
    name = role.name if role.shot.beats and not writer.amends else short_name(action)
    request = Request.solo(replace(role, name=f"{name} (in-betweens)"), writer)
    return among_others(scene, request, [rig])


def _read(
    scene: Scene,
    rig: Object,
    binding: Binding,
    shot: Shot,
    ends: list[Boundary],
    writer: InbetweenWriter,
    ledger: Ledger,
) -> Role:
    """Add what the Action plays now: the frames that are kept, and those on either side."""
    (first, last), times = shot.frames, writer.times
    written = np.concatenate([stretch.times for stretch in writer.gap_runs])
    by_frame = {stop.key.frame: stop for stop in ends}
    keys, joins = [], {}
    for frame in range(first, last + 1):
        stop = by_frame.get(frame)
        time = stop.key.time if stop else frame
        if stop and stop.pose and stop.rig_key and time in written:
            key, pose, seen = stop.key, stop.pose, stop.rig_key
        elif stop or time not in written:
            go_to(scene, time)
            key, seen = KeyedFrame(time), read_key(rig, binding)
            pose = to_motion(binding, seen.matrices[None], shot.fps, 0)
        else:
            continue
        keys.append(Key(frame, pose, key.parts, key.pins))
        joins[int(np.searchsorted(times, time))] = seen

    carry(rig, writer, ledger)
    role = read_role(scene, rig, binding, shot, last + 1, times.tolist())
    assert role.after is not None
    whole = {key.frame: key.pose for key in keys if key.is_whole}
    if first not in whole:
        joins[-1] = role.before.key
    if last not in whole and not shot.loop:
        joins[len(times)] = role.after.key
    before = to_motion(binding, role.before.matrices[::-1], shot.fps, 0)
    after = to_motion(binding, role.after.matrices, shot.fps, 0)
    history = smooth_part(before, whole.get(first), first > scene.frame_start)
    future = smooth_part(after, whole.get(last), last < scene.frame_end)
    shot = replace(
        shot,
        keys=tuple(keys),
        history=None if history is None or shot.loop else history[::-1],
        future=None if shot.loop else future,
    )
    joins = {index: as_seen(rig, binding, key) for index, key in joins.items()}
    role = replace(role, shot=shot, joins=joins)
    report = stored_report(action_of(rig))
    has_held = report and any(h.frames[0] <= last and first <= h.frames[1] for h in report.holds)
    moves_props = shot.physics != "off" or shot.handled or has_held
    return role if moves_props else replace(role, props=(), warnings=())


def _first_key(scene: Scene, rig: Object) -> float:
    return (
        frames_of(cast(Action, action_of(rig)), keyed=True)[0]
        if own_curves(rig)
        else scene.frame_start
    )


def _range_and_keys(scene: Scene, rig: Object, binding: Binding) -> tuple[Shot, list[KeyedFrame]]:
    settings, keys = rig.bodydouble.inbetween, meant_keys(scene, rig, binding)
    engine = engine_of(rig)
    loop, use_beats = settings.loop and engine.loops, settings.use_beats and engine.has_beats
    if settings.use_range:
        first, last = settings.frame_start, settings.frame_end
        if last < first:
            raise InputError(f"The range to fill, frames {first} to {last}, runs backwards.")
    elif len(keys) < 2:
        found = f"only on frame {keys[0].frame}" if keys else "on no frame"
        raise InputError(
            f'In-between needs body keys on two frames or more, and "{rig.name}" has them {found}. '
            "Keys on fingers and the face do not count."
        )
    else:
        first, last = keys[0].frame, keys[-1].frame
    keys = [key for key in keys if first <= key.frame <= last]
    if loop:
        if not keys or keys[0].frame != first:
            raise InputError(f"A loop starts on a key, and frame {first} has none.")
        keys[0] = keys[0].whole()
    shot = read_settings(
        scene,
        rig,
        (first, last),
        physics=settings.physics,
        beats=listed_beats(rig, (first, last)) if use_beats else (),
        loop=loop,
        variation=round(settings.variation, 6),
        snap=settings.snap and physics_for(rig, settings.physics) != "off",
    )
    return replace(shot, character=binding.skeleton), keys
