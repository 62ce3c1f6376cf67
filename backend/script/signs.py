"""What tells that a performance has been acted."""

from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.contacts import lowest_point
from ...rigs.motion import Motion
from . import stances
from .repertoire import Performance

# In metres for the default character: a smaller departure from rest tells nothing, as in a nod.
_TELLING = 0.25
# A body that is this far off the floor is in the air, and that counts so many times its height.
_ALOFT, _FLIGHT_WEIGHT = 0.05, 8.0
# A flight that clears that by less is a skip in the course of something else.
_HOP = 0.06
# Shares of the largest departure: those that count with it, and where it begins and is full.
_SALIENT, _ONSET, _FULL = 0.6, 0.15, 0.85
# The share of its signs that a take must show.
_SHOWN = 0.45
_FLIGHT = 0


@dataclass(frozen=True, eq=False)
class Signs:
    """The largest departures from rest in one performance. Frames are its own.

    Attributes:
        columns: Which of the body's figures depart. There are none in a slight action.
        rest: Their values at rest.
        departures: How far each goes from that, with its sign.
        onset: The frame on which the body begins to move.
        moment: The frame on which the largest is first full.
        release: The frame by which that has died down again.
    """

    columns: list[int]
    rest: FloatArray
    departures: FloatArray
    onset: int
    moment: int
    release: int

    @property
    def flies(self) -> bool:
        return _FLIGHT in self.columns

    def are_in(self, motion: Motion, size: float = 1.0, share: float = _SHOWN) -> bool:
        """Whether the motion, of any character and at any rate, goes far enough the same ways.

        Args:
            size: The share of the performance's amplitude that was asked for.
            share: How much of that is enough.
        """
        if not self.columns:
            return True
        shares = ((_figures(motion)[:, self.columns] - self.rest) / self.departures).max(axis=0)
        if self.flies and shares[self.columns.index(_FLIGHT)] <= 0:
            return False
        return bool(shares.clip(0, 1).mean() >= share * min(size, 1))


def signs_in(acted: Motion, own: Performance) -> Signs:
    """The signs of a performance, from its own frames as the default character acts them."""
    figures = _figures(acted)
    if own.lowest < own.opening[stances.HEIGHT] / 2 or own.start != "standing":
        # A plan on the floor hovers until it is pinned.
        figures[:, _FLIGHT] = 0
    rest = _figures(smpl.standing())[0] if own.start == "standing" else figures[0]
    away = figures - rest
    departures = away[np.abs(away).argmax(axis=0), range(len(rest))]
    sizes = np.abs(departures)
    salient = sizes >= max(_SALIENT * sizes[_FLIGHT + 1 :].max(), _TELLING)
    salient[_FLIGHT] = sizes[_FLIGHT] >= _FLIGHT_WEIGHT * _HOP
    columns = np.flatnonzero(salient).tolist()
    largest = _FLIGHT if salient[_FLIGHT] else int(sizes.argmax())
    shares = away[:, largest] / departures[largest]
    moment = int(np.argmax(shares >= _FULL))
    moved = np.abs(figures - figures[0]).max(axis=1)
    return Signs(
        columns,
        rest[columns],
        departures[columns],
        onset=min(int(np.argmax(moved >= _ONSET * min(moved.max(), 1))), moment),
        moment=moment,
        release=moment + int(np.argmax(np.append(shares[moment:], 0) < _ONSET)),
    )


def _figures(motion: Motion) -> FloatArray:
    """Flight, the pelvis's height, and the head, wrists and ankles as seen from the pelvis.

    Upper limbs are seen so whether the body stands, sits or walks. Ankles keep their own heights.
    """
    size = smpl.size(motion.skeleton)
    joints = [smpl.HEAD, *smpl.WRISTS, *smpl.ANKLES]
    around = motion.positions[:, joints] - motion.root[:, None]
    around[:, -2:, 2] += motion.root[:, None, 2]
    around = rot.rotate(rot.about("Z", -motion.headings)[:, None], around)
    flight = _FLIGHT_WEIGHT * np.maximum(lowest_point(motion) - _ALOFT * size, 0)
    return np.column_stack([flight, motion.root[:, 2], around.reshape(len(motion), -1)]) / size
