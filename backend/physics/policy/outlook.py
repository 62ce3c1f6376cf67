"""What a plan's next half second asks of the body's balance, as the tracking policy is told it."""

from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ..anatomy import GRAVITY, MASS
from ..plant import FPS
from .observation import SIDES, columns, turned
from .sensor import sole_heights

GLANCES = np.array([2, 5, 9, 14])
_CENTRE, _PACE, _MOMENTUM = columns("place_centre"), columns("speed_centre"), columns("momentum")
FEET = np.array([columns(f"place_{side}_{end}") for side in SIDES for end in ("heel", "foot")])
# In metres: a sole may bear weight up to this height. This share of it, at either end, is spare.
_BEARING, _MARGIN = 0.025, 0.12
_ONE, _OTHER = np.array(list(combinations(range(len(FEET)), 2))).T
# In frames: how soon the shortfalls that are summed fade.
_FADES = np.array([3.0, 9.0])
_MIRROR = np.array([-1, 1, 1] * (len(_FADES) + len(GLANCES)) + [1, -1, -1] * len(GLANCES))
OUTLOOK = len(_MIRROR)


def outlook(senses: FloatArray, spots: FloatArray, flipped: BoolArray) -> FloatArray:
    """For each frame of one plan, in the frame of its heading, shape (frames, OUTLOOK).

    It has the shortfalls to come, and where the centre of mass will be and how it will spin.
    """
    headings, count = spots[:, 2], len(spots)
    later = np.minimum(np.arange(count)[:, None] + np.arange(GLANCES[-1] + 1), count - 1)
    fading = np.exp(-np.arange(GLANCES[-1] + 1) / _FADES[:, None]) / _FADES[:, None]
    coming = turned(fading @ _shortfalls(senses, headings)[later], -headings[:, None])
    seen = balanced_outlook(senses, later)
    seen[:, : coming[0].size] = coming.reshape(count, -1)
    return np.where(flipped[:, None], _MIRROR * seen, seen)


def balanced_outlook(senses: FloatArray, later: IntArray) -> FloatArray:
    """With no shortfall. ``later`` has a row for each frame, of it and those that follow."""
    glimpses = [senses[later[:, GLANCES, None], each] for each in (_CENTRE, _MOMENTUM)]
    return np.hstack([np.zeros((len(later), len(_FADES), 3)), *glimpses]).reshape(len(later), -1)


def lasting_shortfall(outlooks: FloatArray, spots: FloatArray, flipped: BoolArray) -> FloatArray:
    """The slowest to fade, over the ground in the world's axes.

    It fades as a body topples, so the capture point must be this far back from the plan's.
    """
    own = np.where(flipped[:, None], _MIRROR * outlooks, outlooks)
    return turned(own.reshape(len(own), -1, 3)[:, len(_FADES) - 1] * [1, 1, 0], spots[:, 2])


def _shortfalls(senses: FloatArray, headings: FloatArray) -> FloatArray:
    """What the plan needs and its feet cannot give, in the world's axes.

    Over the ground, that is from the feet to the centre of pressure that the plan needs, in metres
    under the body's weight. Upward, it is the weights that hold the body up with no foot down.
    """

    def rate(part: FloatArray) -> FloatArray:
        return gaussian_filter1d(turned(part, headings), 1.0, 0, order=1, mode="nearest") * FPS

    force = turned(rate(senses[:, _PACE]), -headings) / GRAVITY + [0, 0, 1]
    moment = turned(rate(senses[:, _MOMENTUM]), -headings) / GRAVITY / MASS
    load, centre = np.maximum(force[:, 2:], 0.2), senses[:, _CENTRE]
    pressure = centre[:, :2] + (moment[:, 1::-1] * [-1, 1] - centre[:, 2:] * force[:, :2]) / load
    heights, feet = sole_heights(senses).reshape(-1, len(FEET)), senses[:, FEET[:, :2]]
    feet, bears = feet + _MARGIN * (feet[:, [1, 0, 3, 2]] - feet), heights < _BEARING
    firmest = feet[np.arange(len(feet)), heights.argmin(axis=1), None]
    feet = np.where(bears[..., None], feet, firmest) - pressure[:, None]

    start, along = feet[:, _ONE], feet[:, _OTHER] - feet[:, _ONE]
    share = -(start * along).sum(axis=2) / (np.square(along).sum(axis=2) + 1e-9)
    nearest = start + share.clip(0, 1)[..., None] * along
    way = nearest[np.arange(len(feet)), np.square(nearest).sum(axis=2).argmin(axis=1)]
    # From among the feet, some lie on the far side of any way.
    outside = ((feet @ way[..., None]) > 0).all(axis=1)
    stands = bears.any(axis=1, keepdims=True)
    return turned(np.hstack([-way * load * outside * stands, force[:, 2:] * ~stands]), headings)
