"""A shot that starts above or below z = 0 is made at the level that its character stands on."""

from dataclasses import dataclass, replace

import numpy as np

from ...bridge.report import Span
from ...bridge.shot import Prop, Shot
from ...bridge.take import Take
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.contacts import lowest_point
from ...rigs.errors import shown
from .obstacles import outline
from .props import Box

# In metres for the default character: a body this far off the floor is on something, or in flight.
OFF_THE_FLOOR = 0.06
# A history shows its ground within its last seconds, on so many frames, to within so many metres.
_RECENT, _STEADY_FRAMES, _STEADY = 0.6, 3, 0.02
# How high a standing pelvis is at the least, and how far past an edge it can be held up.
_STANDING, _OVERHANG = 0.7, 0.15


@dataclass(frozen=True)
class Level:
    """Attributes:
    stage: The fixed prop whose top it is. With none, the floor itself is at that height.
    """

    height: float = 0.0
    stage: Prop | None = None


def level_of(shot: Shot) -> Level:
    """What the character starts on, unless the shot has it go lower or gives all its motion."""
    keys = [key for key in shot.keys if key.is_whole]
    start = shot.history or next((k.pose for k in keys if k.frame == shot.frames[0]), None)
    if start is None or shot.motion is not None:
        return Level()
    start, size = start[-max(round(_RECENT * shot.fps), 1) :], smpl.size(shot.character)
    lowest, margin = lowest_point(start), OFF_THE_FLOOR * size
    height = float(lowest.min())
    steady = np.count_nonzero(lowest < height + _STEADY * size) >= min(_STEADY_FRAMES, len(start))
    if abs(height) < margin or not steady:
        return Level()
    later = [key.pose for key in keys] + ([shot.future[:1]] if shot.future else [])
    if any(lowest_point(pose)[0] < height - margin for pose in later):
        return Level()
    for prop, top, over in _tops(shot, start.root[-1:], height):
        if over[0] and top > 0:
            return Level(top, prop)
    stands = shot.history is not None and start.root[-1, 2] - height > _STANDING * size
    return Level(height if stands else 0.0)


def off_stage(take: Take, shot: Shot, level: Level) -> Take:
    """The take, with a warning for each time that it goes over the edge of its stage."""
    if level.stage is None:
        return take
    held = np.any([over for _, _, over in _tops(shot, take.motion.root, level.height)], axis=0)
    text = (
        f"The character goes over the edge of {shown(level.stage.name)}, and cannot step down. "
        "Keep it on top with a target, or make the beat shorter."
    )
    first, report = shot.frames[0], take.report
    spans = [Span((first + a, first + b - 1), "unsupported", text) for a, b in runs(~held)]
    warnings = (*(span.sentence for span in spans), *report.warnings)
    return replace(take, report=replace(report, spans=(*spans, *report.spans), warnings=warnings))


def _tops(shot: Shot, points: FloatArray, height: float) -> list[tuple[Prop, float, BoolArray]]:
    """The fixed props that reach this height, each with its top and which points are over it."""
    size, found = smpl.size(shot.character), []
    for prop in (prop for prop in shot.props if not prop.mass):
        shape = outline(prop, Box.placed(prop))
        if abs((top := float(shape.heights[0, 1])) - height) < OFF_THE_FLOOR * size:
            found.append((prop, top, shape.depths(points[:, :2])[:, 0] > -_OVERHANG * size))
    return found
