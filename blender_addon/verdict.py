"""A take's report in an animator's words."""

from dataclasses import dataclass

from ..bridge.take import Report, TargetResult


@dataclass(frozen=True)
class Line:
    text: str
    icon: str
    alert: bool = False


def report_lines(report: Report) -> list[Line]:
    """The verdict first, then missed targets, then warnings."""
    missed = [_missed(target) for target in report.targets if not target.met]
    met = len(report.targets) - len(missed)
    lines = [_verdict(report), *missed]
    if met and not report.fell:
        lines.append(Line(f"Targets met: {met} of {len(report.targets)}.", "CHECKMARK"))
    return lines + [Line(warning, "ERROR") for warning in report.warnings]


def _verdict(report: Report) -> Line:
    if report.fell:
        advice = "Try another seed, more time for the targets, or Physics Off."
        return Line(f"The character fell. {advice}", "CANCEL", alert=True)
    if report.physics == "off":
        return Line("Not simulated.", "INFO")
    if report.physical:
        return Line("Physical: simulated with no help.", "CHECKMARK")
    return Line(
        f"Simulated with help: {report.assist_mean:.0%} of body weight on average, "
        f"{report.assist_peak:.0%} at most.",
        "INFO",
    )


def _missed(target: TargetResult) -> Line:
    turn = "" if target.heading_error is None else f" and {abs(target.heading_error):.0f} degrees"
    text = f'Missed "{target.name}" on frame {target.frame} by {target.error * 100:.0f} cm{turn}.'
    return Line(text, "ERROR", alert=True)
