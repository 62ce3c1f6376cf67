"""A take's report in an animator's words."""

from dataclasses import dataclass

from ..bridge.take import Report


@dataclass(frozen=True)
class Line:
    text: str
    icon: str
    alert: bool = False


def report_lines(report: Report) -> list[Line]:
    """The verdict, the count of targets met, then the warnings, which describe each miss."""
    lines = [_verdict(report)]
    met, total = sum(target.met for target in report.targets), len(report.targets)
    if met < total:
        lines.append(Line(f"Targets missed: {total - met} of {total}.", "ERROR", alert=True))
    elif total and not report.fell:
        lines.append(Line(f"Targets met: {met} of {total}.", "CHECKMARK"))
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
