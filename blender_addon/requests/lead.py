"""The in-betweens that lead from a take into the animation that comes after it.

They are asked for once the take is there. In one shot with the beats, the later pose would be their
goal, and a character whose next key is where it stands would never walk forward.
"""

import math
from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...bridge.take import Take
from ...bridge.timing import timing_warnings
from ...rigs import smpl
from ...rigs.motion import concatenate
from ..read.role import Role
from ..rigging.binding import to_motion

# The least time for changing from one pose to another, and a jog for the default character in m/s.
_LEAST_SECONDS, _FASTEST = 0.75, 2.5


def lead_shot(role: Role, take: Take, seed: int) -> Shot | None:
    """None if nothing follows the character's take, or if no body could get there in time.

    Where the later animation begins too soon, the lead takes the place of the take's last frames.
    """
    shot, (first, last) = role.shot, role.shot.frames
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
        spans=(*own.report.spans, *lead.report.spans),
        warnings=(*own.report.warnings, *(span.sentence for span in lead.report.spans)),
    )
    motion = concatenate([own.motion[: start - role.shot.frames[0]], lead.motion])
    own = replace(own, motion=motion, report=report)
    return replace(take, others={**take.others, role.actor: own}) if role.actor else own
