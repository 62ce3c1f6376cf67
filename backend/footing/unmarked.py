"""A character that stands on something which the shot does not have, such as a set not marked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...bridge.props import Prop
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.contacts import lowest_point
from ..scene.ground import ground_of
from ..scene.props import Box
from ..scene.riding import as_if_still
from .soles import OFF_THE_FLOOR, height_over

# A history shows its ground within its last seconds, on so many frames, to within so many metres.
_RECENT, _STEADY_FRAMES, _STEADY = 0.6, 3, 0.02
# In metres for the default character: how high a standing pelvis is at the least.
_STANDING = 0.7


def unmarked_floor(shot: Shot) -> float:
    """The height at which a shot's history stands on nothing, unless a key goes lower. Else 0."""
    if shot.history is None or shot.motion is not None:
        return 0.0
    start, size = shot.history[-max(round(_RECENT * shot.fps), 1) :], smpl.size(shot.character)
    start = as_if_still(shot.props, start, (1 - len(start)) / shot.fps)
    lowest, margin = lowest_point(start), OFF_THE_FLOOR * size
    height = float(lowest.min())
    steady = np.count_nonzero(lowest < height + _STEADY * size) >= min(_STEADY_FRAMES, len(start))
    stands = steady and start.root[-1, 2] - height > _STANDING * size
    later = [key.pose for key in shot.keys if key.is_whole] + [shot.future or start]
    if not stands or any(lowest_point(pose[:1])[0] < height - margin for pose in later):
        return 0.0
    return 0.0 if abs(height_over(ground_of(shot.props), start).min()) < margin else height


def covered(props: Sequence[Prop], floor: float) -> tuple[Prop, ...]:
    """The props, of which those that lie under such a floor are no longer to be walked on."""
    return tuple(
        replace(prop, avoid=True)
        if floor and not prop.mass and Box.placed(prop).top < floor
        else prop
        for prop in props
    )
