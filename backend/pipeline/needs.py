"""How little time each of a line's actions can do with, for warning before a take is made."""

from dataclasses import replace

from ...bridge.blocking import Blocking
from ...bridge.shot import Beat, Shot
from ..diffusion.features import FPS
from ..engine.planning import PlanningEngine
from ..script.beats import Script
from ..script.timeline import Timeline
from .loop import play
from .models import Models


def with_needs(blocking: Blocking, models: Models) -> Blocking:
    """Gaits, tasks and changes of posture get none: any time will show some of them."""
    glosses = []
    for beat, gloss in zip(blocking.beats, blocking.glosses, strict=True):
        is_whole = gloss.action and not (beat.task or beat.is_layer)
        if is_whole and models.prompts().kind(beat.text) in ("once", "repeat"):
            gloss = replace(gloss, least_seconds=_least_frames(beat.text, models) / FPS)
        glosses.append(gloss)
    return replace(blocking, glosses=tuple(glosses))


def _least_frames(text: str, models: Models) -> int:
    """What the planner asks for when it is given next to no time."""
    shot = Shot((1, 2), physics="off", beats=(Beat(text, (1, 2)),))
    engine = PlanningEngine([models.planner("dip")])
    list(play(engine, [Script(Timeline(shot))]))
    return max((each.attempt.needed for each in engine.outcomes()[0].acted), default=0)
