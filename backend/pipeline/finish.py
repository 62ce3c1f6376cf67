"""The end of every character's take: snapping it to its keys, judging it and reporting on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...bridge.report import GapResult, TaskResult
from ...bridge.shot import Shot
from ...bridge.take import Take
from ...rigs.motion import Motion
from ..inbetween.snap import on_keys, snapped
from ..physics.record import Record
from ..report.frames import Staged
from ..report.making import make_report
from ..script.attempts import Acted
from .models import Engines


@dataclass(frozen=True)
class RecordedTake(Take):
    """A take with what it needs to be replayed in plain MuJoCo."""

    record: Record = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Draft:
    """One character's motion on its shot's frames, and how it came about.

    Attributes:
        staged: Its simulation, unless physics is off.
        reference: The whole motion that the simulation followed, if there was one beforehand.
        acted: What the planner cast for the beats.
    """

    shot: Shot
    motion: Motion
    staged: Staged | None = None
    record: Record | None = None
    reference: Motion | None = None
    tasks: Sequence[TaskResult] = ()
    gaps: Sequence[GapResult] = ()
    acted: Sequence[Acted] = ()


def finish(draft: Draft, engines: Engines) -> Take:
    shot, motion, staged, reference = draft.shot, draft.motion, draft.staged, draft.reference
    if shot.snap and staged:
        motion = snapped(shot, motion, reference) if reference else on_keys(shot, motion)
    report = make_report(
        shot, motion, staged, draft.tasks, draft.gaps, engines.prompts, draft.acted
    )
    if motion is not draft.motion:
        report = replace(report, physical=False)
    report, props = engines.annotated(shot, report), staged.props() if staged else {}
    if draft.record:
        return RecordedTake(motion, report, props, record=draft.record)
    return Take(motion, report, props)


def cut_short(shot: Shot, count: int) -> Shot:
    """What a report needs of a one-character shot that was ended after this many frames."""
    first, last = shot.frames[0], shot.frames[0] + count - 1
    if count == shot.frame_count:
        return shot
    return replace(
        shot,
        frames=(first, last),
        beats=tuple(
            replace(beat, frames=(beat.frames[0], min(beat.frames[1], last)))
            for beat in shot.beats
            if beat.frames[0] <= last
        ),
        targets=tuple(target for target in shot.targets if target.frame <= last),
        paths=tuple(path for path in shot.paths if path.frames[1] <= last),
        pushes=tuple(push for push in shot.pushes if push.frame <= last),
        assist=tuple((start, min(end, last)) for start, end in shot.assist if start <= last),
        keys=tuple(key for key in shot.keys if key.frame <= last),
        velocities=(),
        future=None,
    )
