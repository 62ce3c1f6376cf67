"""Saying so when what drove the body has learned only level ground, and met some other."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...bridge.report import Span
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.errors import shown
from ...rigs.motion import Motion
from ..footing.footholds import HIGHEST_STEP
from ..footing.warp import measured
from ..scene.ground import ground_of

# In metres for the default character: ground this near to a foot, and this much higher or lower.
_AROUND = 0.15 * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
_UNEVEN = 0.03


def spans(shot: Shot, motion: Motion, is_acted: bool, others: Sequence[Span]) -> Iterator[Span]:
    """A ``blocked`` span from where it met that ground, if there is trouble from there on."""
    ground, size = ground_of(shot.props), smpl.size(shot.character)
    if ground.is_flat or not (is_acted or (shot.tracker == "policy" and shot.physics != "off")):
        return
    floor = measured(ground, motion[:1]).floor[0]
    points = motion.positions[:, smpl.TOES, None] * [1, 1, 0] + size * _AROUND + [0, 0, floor]
    found = ground.under(points.reshape(len(motion), -1, 3), HIGHEST_STEP * size)
    uneven = np.abs(found.height - floor) > _UNEVEN * size
    first = shot.frames[0] + int(uneven.any(axis=1).argmax())
    ends = [s.frames[1] for s in others if s.kind in ("fall", "missed", "assist", "strayed")]
    if uneven.any() and max(ends, default=-np.inf) >= first:
        name = shown(ground.props[found.prop[first - shot.frames[0]].max()].name)
        who = "Diffuse-CLoC" if is_acted else "The tracking policy"
        text = (
            f"{who} has learned only level ground, and cannot take the step or slope of {name}. "
            f"Use the {'engine' if is_acted else 'tracker'} auto."
        )
        yield Span((first, max(ends)), "blocked", text)
