"""The end of every character's take: snapping it to its keys, judging it and reporting on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...bridge.report import GapResult, Hold, TaskResult
from ...bridge.shot import Shot
from ...bridge.take import PropMotion, Take
from ...rigs.motion import Motion
from ..hands.track import hand_track
from ..inbetween.snap import on_keys, snapped
from ..physics.record import Record
from ..report.frames import Simulated
from ..report.take_report import make_report
from ..scene.anchors import as_played
from ..script.attempts import Acted
from .in_hand import in_hand
from .models import Models


@dataclass(frozen=True)
class RecordedTake(Take):
    """A take with what it needs to be replayed in plain MuJoCo."""

    record: Record = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class Draft:
    """One character's motion on its shot's frames, and how it came about.

    Attributes:
        simulated: Its simulation, unless physics is off.
        reference: The whole motion that the simulation followed, if there was one beforehand.
        acted: What the planner cast for the beats.
        others: The motion of each character that was made in step with it, by its name.
        carried: What the props that were handled did, if nothing was simulated.
    """

    shot: Shot
    motion: Motion
    simulated: Simulated | None = None
    record: Record | None = None
    reference: Motion | None = None
    tasks: Sequence[TaskResult] = ()
    gaps: Sequence[GapResult] = ()
    acted: Sequence[Acted] = ()
    others: Mapping[str, Motion] = field(default_factory=dict)
    holds: Sequence[Hold] = ()
    carried: Mapping[str, PropMotion] = field(default_factory=dict)


def finish(draft: Draft, models: Models) -> Take:
    shot, motion, simulated, reference = draft.shot, draft.motion, draft.simulated, draft.reference
    if shot.snap and simulated:
        motion = snapped(shot, motion, reference) if reference else on_keys(shot, motion)
    is_snapped = motion is not draft.motion
    if shot.lock and (shot.snap or not simulated):
        motion, is_snapped = shot.lock.over(motion), True
    props = simulated.props() if simulated else draft.carried
    if is_snapped:
        props = in_hand(shot, props, draft.holds, draft.motion, motion)
    played = as_played(shot, props, draft.others)
    report = make_report(
        played,
        motion,
        simulated,
        draft.tasks,
        draft.gaps,
        models.prompts,
        draft.acted,
        props,
        draft.holds,
    )
    if is_snapped:
        report = replace(report, physical=False)
    report = models.annotated(shot, report)
    hands = hand_track(shot, motion, draft.acted, report.holds, props)
    if draft.record:
        return RecordedTake(motion, report, props, hands=hands, record=draft.record)
    return Take(motion, report, props, hands=hands)
