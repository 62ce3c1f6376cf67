"""A take's report: targets measured on the finished motion, and the simulation's verdict."""

from collections.abc import Sequence

import numpy as np

from ..bridge.report import Span, TaskResult
from ..bridge.shot import Shot, Target
from ..bridge.take import Report, TargetResult
from ..rigs.motion import Motion
from .physics.support import explain
from .physics.verdict import Problem, Verdict, judge
from .staging import Staged
from .timeline import goal_for

# A target is met within this many metres and degrees.
_MET_DISTANCE, _MET_HEADING = 0.10, 20.0


def make_report(
    shot: Shot, motion: Motion, staged: Staged | None, tasks: Sequence[TaskResult] = ()
) -> Report:
    """Report on ``motion``, which is at the shot's rate. Without physics nothing was staged."""
    verdict, spans = Verdict(False, False, 0.0, 0.0, ()), []
    if staged:
        take = staged.performance
        verdict = judge([take], staged.floor_allowed)
        causes = explain(take.plan, shot.props, take.props, shot.gravity, shot.fps)
        spans = [_span(staged, problem) for problem in (*causes, *verdict.warnings)]
    results = tuple(_measure(shot, target, motion) for target in shot.targets)
    spans += [Span((r.frame, r.frame), "missed", _describe_miss(r)) for r in results if not r.met]
    spans += [Span(t.frames, "missed", _describe_undone(t)) for t in tasks if not t.done]
    return Report(
        verdict.fell,
        verdict.physical,
        verdict.assist_mean,
        verdict.assist_peak,
        (*map(_sentence, spans), *(() if staged else _ignored(shot))),
        results,
        engine="dip" if shot.motion is None else "none",
        physics=shot.physics,
        seed=shot.seed,
        tasks=tuple(tasks),
        spans=tuple(spans),
        frames=staged.frame_reports() if staged else (),
    )


def _span(staged: Staged, problem: Problem) -> Span:
    shot, text = staged.shot, problem.text
    first, last = staged.frames_of(problem.start, problem.end)
    if shot.physics == "final" and problem.kind == "assist":
        text += " The shot allows assist here."
    elif shot.physics == "final" and problem.kind in ("fall", "strayed"):
        allowed = any(start < first and last <= end for start, end in shot.assist)
        text += "" if allowed else " You may allow assist here, from a little before."
    return Span((first, last), problem.kind, text)


def _sentence(span: Span) -> str:
    first, last = span.frames
    return (f"Frame {first}: " if first == last else f"Frames {first} to {last}: ") + span.text


def _ignored(shot: Shot) -> list[str]:
    asked = {
        "Props are": shot.props,
        "Pushes are": shot.pushes,
        "Gravity is": shot.gravity != Shot.gravity,
        "Strength is": shot.strength != Shot.strength,
        "The character's mass is": shot.mass,
        "Assist ranges are": shot.assist,
    }
    return [f"{what} ignored while physics is off." for what, given in asked.items() if given]


def _describe_undone(task: TaskResult) -> str:
    return (
        f'The {task.kind} task of "{task.text}" was not completed. '
        "Give its beat more frames, or try another seed."
    )


def _measure(shot: Shot, target: Target, motion: Motion) -> TargetResult:
    goal = goal_for(target, target.frame - shot.frames[0])
    error, turn = (
        float(np.linalg.norm(goal.miss(motion))),
        abs(float(np.degrees(goal.turn(motion)))),
    )
    met = error <= _MET_DISTANCE and turn <= _MET_HEADING
    heading_error = None if target.heading is None else turn
    return TargetResult(target.label, target.joint, target.frame, error, heading_error, met)


def _describe_miss(result: TargetResult) -> str:
    amounts = [f"{result.error * 100:.0f} cm"] if result.error > _MET_DISTANCE else []
    if (result.heading_error or 0) > _MET_HEADING:
        amounts.append(f"{result.heading_error:.0f} degrees")
    return (
        f'The target "{result.name}" was missed by {" and ".join(amounts)}. '
        "Give it more time, bring it nearer, or try another seed."
    )
