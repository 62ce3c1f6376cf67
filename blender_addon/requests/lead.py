"""The in-betweens that lead from a take into the animation that comes after it.

They are asked for once the take is there. In one shot with the beats, the later pose would be their
goal, and a character whose next key is where it stands would never walk forward.
"""

import math
from dataclasses import replace

import numpy as np
from mathutils import Matrix

from ...bridge.handling import Held
from ...bridge.shot import Shot
from ...bridge.take import PropMotion, Take
from ...bridge.timing import timing_warnings
from ...rigs import smpl
from ...rigs.motion import concatenate
from ..read.role import Role
from ..rigging.binding import to_motion
from ..takes.reports import joined_holds, without

# The least time for changing from one pose to another, and a jog for the default character in m/s.
_LEAST_SECONDS, _FASTEST = 0.75, 2.5


def lead_shot(role: Role, whole: Take, seed: int) -> Shot | None:
    """None if nothing follows the character's take, or if no body could get there in time.

    Where the later animation begins too soon, the lead takes the place of the take's last frames.
    """
    shot, (first, last), take = role.shot, role.shot.frames, whole.by_name[role.actor]
    if role.after is None or shot.future is not None or shot.motion is not None:
        return None
    resume = first + len(role.placements)
    start = min(last + 1, resume - round(_LEAST_SECONDS * shot.fps))
    # A task, a push or a limp range is the simulation's to finish.
    busy = [beat.frames[1] for beat in shot.beats if beat.task] + [p.frame for p in shot.pushes]
    busy += [each.frames[1] for each in shot.limp_ranges]
    start = max(start, (first + last) // 2 + 1, *(frame + 1 for frame in busy))
    if start >= resume:
        return None
    history = take.motion[max(start - first - math.ceil(shot.fps), 0) : start - first]
    future = to_motion(role.binding, role.after.matrices, shot.fps, 0)
    way = np.linalg.norm((future.root[0] - history.root[-1])[:2])
    if way > _FASTEST * smpl.size(shot.character) * (resume - start + 1) / shot.fps:
        return None
    lead = Shot(
        (start, resume - 1),
        shot.fps,
        seed,
        physics="off",
        props=tuple(prop for prop in shot.props if prop.mass is None),
        character=shot.character,
        history=history,
        future=future,
    )
    holds = [h for h in take.report.holds if h.frames[0] < start <= h.frames[1] + 1]
    for prop in (p for p in shot.props if p.name in {h.prop for h in holds} and not p.hinge):
        path, at = whole.props[prop.name], start - first - 1
        turns = np.degrees(Matrix(path.rotations[at].tolist()).to_euler("XYZ")[:])
        placed = replace(prop, position=tuple(path.positions[at]), rotation=tuple(turns))
        held = (Held(hold.prop, hold.joint) for hold in holds if hold.prop == prop.name)
        lead = replace(lead, props=(*lead.props, placed), holding=(*lead.holding, *held))
    if start <= last:
        part = shot.within(range(start, last + 1))
        # A beat that has begun would start its action again. The history carries its manner.
        beats = tuple(beat for beat in shot.beats if beat.frames[0] >= start)
        asked = ("targets", "paths", "velocities", "looks")
        lead = replace(lead, beats=beats, **{name: getattr(part, name) for name in asked})
    return None if timing_warnings(lead) else lead


def with_lead(take: Take, role: Role, shot: Shot, lead: Take) -> Take:
    """The take, in which this character's part goes on with the take of its `lead_shot`."""
    own, start = take.by_name[role.actor], shot.frames[0]
    report = replace(
        own.report,
        physical=own.report.physical and start > role.shot.frames[1],
        frames=tuple(each for each in own.report.frames if each.frame < start),
        targets=(*(t for t in own.report.targets if t.frame < start), *lead.report.targets),
        holds=joined_holds((*without(own.report, start, math.inf).holds, *lead.report.holds)),
        spans=(*own.report.spans, *lead.report.spans),
        warnings=(*own.report.warnings, *(span.sentence for span in lead.report.spans)),
    )
    motion = concatenate([own.motion[: start - role.shot.frames[0]], lead.motion])
    own, props = replace(own, motion=motion, report=report), dict(take.props)
    for name, path in lead.props.items():
        pairs = zip(vars(props[name]).values(), vars(path).values(), strict=True)
        kept = start - role.shot.frames[0]
        props[name] = PropMotion(*(np.concatenate([old[:kept], new]) for old, new in pairs))
    whole = replace(take, others={**take.others, role.actor: own}) if role.actor else own
    return replace(whole, props=props)
