"""A take's report in an animator's words."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...bridge.report import Report, Span, TaskResult
from ...rigs.errors import shown

_MAX_PROMPTS = 6
_CLASHES = {"collision": "Passes through another character.", "obstacle": "Runs into an obstacle."}
# What each kind of problem is called. Causes come before what they lead to, and the least last.
_TITLES = {
    "prompt": "not understood",
    "timing": "too little time",
    "impossible": "defies gravity",
    "unsupported": "nothing to stand on",
    "blocked": "walks into a prop",
    "fall": "falls",
    "unstable": "simulation failed",
    "missed": "missed",
    "collision": "hits a character",
    "touch": "touches another",
    "obstacle": "hits an obstacle",
    "toppling": "ends off balance",
    "penetration": "passes through",
    "assist": "held up",
    "overloaded": "too weak",
    "strayed": "goes its own way",
    "join": "does not join up",
}


@dataclass(frozen=True)
class Line:
    text: str
    icon: str
    alert: bool = False


def summary_lines(report: Report) -> list[Line]:
    """The verdict, any clash, the counts of keys, targets and paths met, and how each task went."""
    lines = [_verdict(report)]
    kinds = {span.kind for span in report.spans}
    lines += [Line(text, "ERROR", alert=True) for kind, text in _CLASHES.items() if kind in kinds]
    asked = {"Keys": report.keys, "Targets": report.targets, "Paths": report.paths}
    for name, results in asked.items():
        met, total = sum(result.met for result in results), len(results)
        if met < total:
            lines.append(Line(f"{name} missed: {total - met} of {total}.", "ERROR", alert=True))
        elif total and not report.fell:
            lines.append(Line(f"{name} met: {met} of {total}.", "CHECKMARK"))
    return lines + [_task(task) for task in report.tasks]


def prompt_lines(report: Report) -> list[Line]:
    """What each different prompt was read as. Of many, the unknown ones are shown first."""
    read = list(dict.fromkeys((each.text, each.action) for each in report.understood))
    if len(read) > _MAX_PROMPTS:
        read.sort(key=lambda pair: pair[1] is not None)
    lines = [
        Line(f"{shown(text)} was read as {shown(action)}.", "SYNTAX_OFF")
        if action
        else Line(f"{shown(text)} is not a known action.", "QUESTION")
        for text, action in read[:_MAX_PROMPTS]
    ]
    more = len(read) - len(lines)
    return lines + [Line(f"And {more} more.", "BLANK1")] * bool(more)


def general_warnings(report: Report) -> list[Line]:
    """Those that are not about a range of frames."""
    ranged = tuple({span.text for span in report.spans})
    return [Line(text, "ERROR") for text in report.warnings if not text.endswith(ranged)]


def by_weight(spans: Iterable[Span]) -> list[Span]:
    """The one to put right first comes first."""
    ranks = {kind: rank for rank, kind in enumerate(_TITLES)}
    return sorted(spans, key=lambda span: (ranks.get(span.kind, len(ranks)), span.frames))


def title(span: Span) -> str:
    return f"{frames_label(span.frames)}: {_TITLES.get(span.kind, span.kind)}"


def frames_label(frames: tuple[int, int]) -> str:
    first, last = frames
    return f"Frame {first}" if first == last else f"Frames {first} to {last}"


def _task(task: TaskResult) -> Line:
    if task.done:
        return Line(f"Done on frame {task.frames[1]}: {task.text}", "CHECKMARK")
    return Line(f"Not done: {task.text}", "ERROR", alert=True)


def _verdict(report: Report) -> Line:
    if report.fell:
        return Line("The character fell.", "CANCEL", alert=True)
    if report.physics == "off":
        return Line("Not simulated.", "INFO")
    if report.physical:
        if any(span.kind == "strayed" for span in report.spans):
            return Line("Physical, but it strays.", "ERROR")
        return Line("Physical, with no help.", "CHECKMARK")
    if not report.assist_peak:
        return Line("Not physical.", "ERROR")
    return Line(f"Simulated with help, of up to {report.assist_peak:.0%} of its weight.", "INFO")
