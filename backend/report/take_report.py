"""A take's report: targets measured on the finished motion, and the simulation's verdict."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...bridge.engines import NO_ENGINE, TRAITS, chosen, has_read_text
from ...bridge.report import GapResult, Hold, Report, Span, TaskResult
from ...bridge.shot import Beat, Shot
from ...bridge.take import PropMotion
from ...bridge.timing import timing_warnings
from ...rigs.motion import Motion
from ..physics.support import blocked, explain
from ..physics.verdict import Problem, Verdict, judge
from ..scene.obstacles import obstacle_spans
from ..scene.props import as_from
from ..scene.riding import as_if_still
from ..script.attempts import Acted
from ..script.prompts import Prompts
from ..steering.directions import Notes
from . import actions, ground, handling, looks, misses, reactions
from .causes import ANOTHER_SEED
from .frames import Simulated


def make_report(
    shot: Shot,
    motion: Motion,
    simulated: Simulated | None,
    tasks: Sequence[TaskResult] = (),
    gaps: Sequence[GapResult] = (),
    prompts: Callable[[], Prompts] | None = None,
    acted: Sequence[Acted] = (),
    moved: Mapping[str, PropMotion] | None = None,
    holds: Sequence[Hold] = (),
) -> Report:
    """Report on ``motion``, which is at the shot's rate. Without physics nothing was simulated.

    Args:
        prompts: Loads what read the shot's prompts.
        acted: What the planner cast for the beats.
        moved: What the props did, as the take has it.
    """
    verdict, spans = Verdict(False, False, 0.0, 0.0, ()), []
    if simulated:
        take = simulated.trajectory
        verdict = judge([take], simulated.floor_allowed, simulated.shot.props)
        if is_acted(shot):
            problems = [problem for problem in verdict.warnings if problem.kind != "strayed"]
            problems[:0] = simulated.problems
        else:
            # Its plan starts a frame after the props do.
            props = as_from(simulated.shot.props, 1 / take.plan.fps)
            causes = explain(take.plan, props, take.props, shot.gravity, shot.fps)
            walls = blocked(take, props, verdict.warnings)
            problems = [
                *walls,
                *(_put_down_to(walls, each) for each in (*causes, *verdict.warnings)),
            ]
        spans = reactions.told(simulated, [_span(simulated, problem) for problem in problems])
    targets, keys = misses.of_targets(shot, motion), misses.of_keys(shot, motion)
    paths = misses.of_paths(shot, motion)
    late = timing_warnings(shot)
    spans += [*misses.spans(shot, motion, targets, keys, paths, [*spans, *late]), *late]
    spans += obstacle_spans(shot, motion)
    spans += [Span(t.frames, "missed", _describe_undone(t)) for t in tasks if not t.done]
    spans[:0] = ground.spans(shot, motion, is_acted(shot), spans)
    beats = list(_read_beats(shot, gaps))
    understood, unknown = prompts().account(beats) if prompts and beats else ([], [])
    stopped = verdict.fell or any(span.kind == "blocked" for span in spans)
    spans += unknown
    spans += () if verdict.fell else handling.spans(shot, moved or {}, holds, tasks, acted)
    own = as_if_still(shot.props, motion, shot.seconds(shot.frames[0]))
    unacted = reactions.unexcused(simulated, actions.spans(shot, own, acted))
    spans += [span for span in unacted if span.kind == "timing" or not stopped]
    return Report(
        verdict.fell,
        verdict.physical,
        verdict.assist_mean,
        verdict.assist_peak,
        (
            *(span.sentence for span in spans),
            *_ignored(shot, simulated, moved or ()),
            *looks.lock_warnings(shot, motion),
        ),
        targets,
        engine=_engine(shot, gaps),
        physics=shot.physics,
        seed=shot.seed,
        tasks=tuple(tasks),
        spans=tuple(spans),
        frames=simulated.frame_reports() if simulated else (),
        keys=keys,
        gaps=tuple(gaps),
        paths=paths,
        understood=tuple(understood),
        holds=tuple(holds),
    )


def is_acted(shot: Shot) -> bool:
    """Whether Diffuse-CLoC made the take, so that it had no plan to track and no assist."""
    return TRAITS[shot.engine].needs_physics and shot.motion is None


def _engine(shot: Shot, gaps: Sequence[GapResult]) -> str:
    if shot.motion is not None:
        return NO_ENGINE
    used = {gap.engine for gap in gaps} - {"hold"}
    if len(used) == 1:
        return used.pop()
    return shot.engine if (shot.keys and not shot.locks_legs) or used else chosen(shot.engine)


def _read_beats(shot: Shot, gaps: Sequence[GapResult]) -> Iterator[Beat]:
    """Only prompts that were read are looked up, so that other takes need no text encoder."""
    read = [gap.frames for gap in gaps if has_read_text(gap.engine)]
    if (shot.locks_legs or not shot.is_keyed) and has_read_text(_engine(shot, gaps)):
        read = [shot.frames]
    for beat in sorted(shot.beats, key=lambda beat: beat.frames):
        is_read = any(first <= beat.frames[1] and beat.frames[0] <= last for first, last in read)
        if is_read or (beat.is_layer and TRAITS[shot.engine].knows_actions):
            yield beat


def _put_down_to(walls: Sequence[Problem], problem: Problem) -> Problem:
    """Help that comes while a prop stops the body is not for want of support."""
    texts = {
        "assist": "An outside force held the body up against the prop.",
        "strayed": "The prop keeps the body from the plan.",
    }
    during = any(wall.start <= problem.end and problem.start <= wall.end for wall in walls)
    return replace(problem, text=texts.get(problem.kind, problem.text)) if during else problem


def _span(simulated: Simulated, problem: Problem) -> Span:
    shot, text = simulated.shot, problem.text
    first, last = simulated.frames_of(problem.start, problem.end)
    if is_acted(shot):
        text += " Try another seed, or ask for less speed." * (problem.kind == "fall")
    elif shot.physics != "preview" and problem.kind == "assist":
        if shot.physics == "final" or any(start <= first <= end for start, end in shot.assist):
            text += " The shot allows assist here."
    elif shot.physics == "final" and problem.kind in ("fall", "strayed"):
        allowed = any(start < first and last <= end for start, end in shot.assist)
        text += "" if allowed else " You may allow assist here, from a little before."
    return Span((first, last), problem.kind, text, problem.rise, problem.arc)


def _ignored(shot: Shot, simulated: Simulated | None, moved: Collection[str]) -> list[str]:
    unread = []
    if shot.beats and not TRAITS[shot.engine].reads_text:
        name = TRAITS[shot.engine].label
        unread = [f"{name} reads no text, so the prompts are ignored. Use the engine auto or dip."]
    if TRAITS[shot.engine].is_remote and any(Notes.on(beat) != Notes() for beat in shot.beats):
        unread.append("A server takes no count, speed or size. Say those in the prompt.")
    if shot.looks and is_acted(shot):
        unread.append("Diffuse-CLoC drives the whole body itself, so the looks are ignored.")
    if shot.assist and is_acted(shot):
        unread.append("Diffuse-CLoC is never assisted, so the assist ranges are ignored.")
    if shot.limp_ranges and is_acted(shot):
        unread.append("Diffuse-CLoC cannot go limp, so that is ignored. Use another engine.")
    if shot.tracker != "auto" and is_acted(shot):
        unread.append("Diffuse-CLoC drives the body itself, so the choice of tracker is ignored.")
    if simulated:
        return unread
    asked = {
        "Props with a mass are": any(
            prop.mass and not (prop.avoid or prop.name in moved) for prop in shot.props
        ),
        "Pushes are": shot.pushes,
        "Limpness is": shot.limp_ranges,
        "Gravity is": shot.gravity != Shot.gravity and not shot.handled,
        "Strength is": shot.strength != Shot.strength and not shot.handled,
        "The character's mass is": shot.mass,
        "The simulator is": shot.simulator != Shot.simulator,
        "Assist ranges are": shot.assist,
    }
    return unread + [
        f"{what} ignored while physics is off." for what, given in asked.items() if given
    ]


def _describe_undone(task: TaskResult) -> str:
    return (
        f'The {task.kind} task of "{task.text}" was not completed. '
        f"{task.cause or f'Give its beat more frames, {ANOTHER_SEED}'}"
    )
