"""Checks of what the head does. A side is 0 for the left and 1 for the right."""

import numpy as np

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from .observed import UP, Observed, swings, toward


def _bearing(body: Observed) -> FloatArray:
    """How far the face has turned to the left of where the hips began."""
    return np.degrees(np.unwrap(rot.wrap(rot.bearing(body.gaze) - body.motion.headings[0])))


def _quiet(body: Observed) -> bool:
    """It keeps within 0.4 m, the head within 0.1 m of one height, and the wrists low."""
    return body.strays < 0.4 and np.ptp(body.head) < 0.1 and np.median(body.arms[..., UP]) < -0.25


def looks_around(body: Observed) -> bool:
    """The face swings 50 degrees against the hips and back, or sweeps through 100."""
    scans = swings(body.yaw, 50) >= 2 or np.ptp(body.yaw) > 100
    return bool(scans and body.strays < 1 and np.ptp(body.head) < 0.1)


def looks_aside(body: Observed, side: int) -> bool:
    """The face is 40 degrees to that side of the hips for 0.3 s, and never as far to the other."""
    aside = toward(side) * body.yaw
    return body.longest(aside > 40) >= 0.3 and aside.min() > -40 and _quiet(body)


def looks_back(body: Observed) -> bool:
    """The face gets 60 degrees round, while the hips turn less than 90."""
    return np.abs(_bearing(body)).max() > 60 and np.ptp(body.turn) < 90 and _quiet(body)


def looks_up(body: Observed) -> bool:
    """The face is 20 degrees above level for 0.4 s."""
    return body.longest(body.pitch > 20) >= 0.4 and _quiet(body)


def looks_down(body: Observed) -> bool:
    """The face is 30 degrees below level for 0.5 s, with the wrists hanging."""
    hanging = (body.arms[..., UP] < -0.35).all(axis=1)
    return body.longest((body.pitch < -30) & hanging) >= 0.5 and body.stays


def nods(body: Observed) -> bool:
    """The face tips 10 degrees and back, more than it turns."""
    return bool(
        swings(body.pitch, 10) >= 2 and np.ptp(body.pitch) > np.ptp(body.yaw) and _quiet(body)
    )


def shakes_head(body: Observed) -> bool:
    """The face swings 15 degrees 3 times, at 60 degrees a second, more than it tips."""
    shaken = swings(body.yaw, 15) >= 3 and np.abs(body.rate(body.yaw)).max() > 60
    return bool(shaken and np.ptp(body.pitch) < np.ptp(body.yaw) < 100 and _quiet(body))
