"""Saying so when what drove the body has learned only level ground, and fell on some other."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...bridge.report import Span
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.errors import shown
from ...rigs.motion import Motion
from ..footing.footholds import HIGHEST_STEP
from ..scene.ground import ground_of

# In metres for the default character: ground this near to a foot, and this much higher or lower.
_AROUND = 0.15 * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
_UNEVEN = 0.03
# In seconds: a body is down so soon after it has tripped.
_STUMBLE = 2.0


def spans(shot: Shot, motion: Motion, is_acted: bool, others: Sequence[Span]) -> Iterator[Span]:
    """A ``blocked`` span from where it met that ground, if its first fall follows."""
    ground, size = ground_of(shot.props), smpl.size(shot.character)
    falls = [span.frames for span in others if span.kind == "fall"]
    if ground.is_flat or shot.pushes or not falls or not (is_acted or shot.tracker == "policy"):
        return
    down = min(falls)[0] - shot.frames[0]
    since = max(down - round(_STUMBLE * shot.fps), 0)
    points = motion.positions[since : down + 1, smpl.TOES, None] + size * _AROUND
    found = ground.under(points.reshape(len(points), -1, 3), HIGHEST_STEP * size)
    if (uneven := np.ptp(found.height, axis=1) > _UNEVEN * size).any():
        first = int(uneven.argmax())
        name = shown(ground.props[found.prop[first].max()].name)
        who = "Diffuse-CLoC" if is_acted else "The tracking policy"
        text = (
            f"{who} has learned only level ground, and falls at the step or slope of {name}. "
            f"Use the {'engine' if is_acted else 'tracker'} auto."
        )
        yield Span((shot.frames[0] + since + first, min(falls)[1]), "blocked", text)
