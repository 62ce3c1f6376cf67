"""A take's report: targets measured on the finished motion, and the simulation's verdict."""

import numpy as np

from ..bridge.shot import Shot, Target
from ..bridge.take import Report, TargetResult
from ..rigs.motion import Motion
from .physics.verdict import Verdict
from .timeline import Timeline, goal_for

# A target is met within this many metres and degrees.
_MET_DISTANCE, _MET_HEADING = 0.10, 20.0


def make_report(timeline: Timeline, motion: Motion, verdict: Verdict | None) -> Report:
    """Report on ``motion``, which is at the shot's rate. Without physics there is no verdict."""
    shot = timeline.shot
    verdict = verdict or Verdict(False, False, 0.0, 0.0, ())
    warnings = [
        f"Frames {timeline.shot_frame(span.start)} to {timeline.shot_frame(span.end)}: {span.text}"
        for span in verdict.warnings
    ]
    results = tuple(_measure(shot, target, motion) for target in shot.targets)
    warnings += [_describe_miss(result) for result in results if not result.met]
    if shot.props and shot.physics == "off":
        warnings.append("Props are ignored while physics is off.")
    return Report(
        verdict.fell,
        verdict.physical,
        verdict.assist_mean,
        verdict.assist_peak,
        tuple(warnings),
        results,
        engine="dip",
        physics=shot.physics,
        seed=shot.seed,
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
        f'Frame {result.frame}: the target "{result.name}" was missed by {" and ".join(amounts)}. '
        "Give it more time, bring it nearer, or try another seed."
    )
