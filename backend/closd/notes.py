"""What the report of a take says when a published checkpoint planned it."""

from dataclasses import replace

from ...bridge.report import Report
from ...bridge.shot import Shot
from .model import Closd

_LICENCE = (
    "This take was planned by {name}, a CLoSD checkpoint. Those are trained on HumanML3D, so the "
    "licences of AMASS and SMPL apply, which do not allow commercial use."
)
_UNSTEERED = (
    "This checkpoint takes no targets, so only pinning moves the body toward the shot's targets, "
    "paths, velocities, keys and tasks, and it is not steered round obstacles. The multi-target "
    "checkpoint is steered."
)
_ALWAYS_TARGETED = (
    "This checkpoint was always trained with a target, and no no-target checkpoint was found, so "
    "its plans with no goal may be poor. Put the authors' no-target folder beside its own, or let "
    "it be downloaded."
)


def noted(model: Closd, shot: Shot, report: Report) -> Report:
    notes = [_LICENCE.format(name=model.source.weights.name)]
    if not (model.knows_no_target or model.untargeted):
        notes.insert(0, _ALWAYS_TARGETED)
    directed = shot.targets or shot.paths or shot.velocities or shot.keys or shot.future
    routed = any(beat.task for beat in shot.beats) or any(prop.avoid for prop in shot.props)
    if (directed or routed or shot.loop) and not model.takes_targets:
        notes.append(_UNSTEERED)
    return replace(report, warnings=(*report.warnings, *notes))
