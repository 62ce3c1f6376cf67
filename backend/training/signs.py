"""Geometric tests for the frames from which an action comes next. All of them are model-labelled.

Each looks about a second ahead, as a plan does. Those about one side are about the left.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray
from .cues import Cues


def window(values: NDArray[Any], first: int, last: int) -> NDArray[Any]:
    """For each frame, the values from ``first`` to ``last`` frames ahead; the end holds."""
    padded = np.pad(values, (0, last), mode="edge")
    return sliding_window_view(padded[first:], last - first + 1)


def soon(mask: BoolArray, first: int = 4, last: int = 28) -> BoolArray:
    return np.asarray(window(mask, first, last).any(axis=1))


def stays(mask: BoolArray, first: int = 22, last: int = 32) -> BoolArray:
    return np.asarray(window(mask, first, last).all(axis=1))


def lately(mask: BoolArray, frames: int) -> BoolArray:
    return soon(mask[::-1], 0, frames)[::-1]


def mean(values: NDArray[Any], first: int = 8, last: int = 32) -> FloatArray:
    return np.asarray(window(values, first, last).mean(axis=1))


def swing(values: FloatArray, first: int = 0, last: int = 32) -> FloatArray:
    return np.asarray(np.ptp(window(values, first, last), axis=1))


def turn(c: Cues, frames: int = 32) -> FloatArray:
    """In degrees, to the left."""
    return np.asarray(np.degrees(window(c.turn, frames, frames)[:, 0] - c.turn))


def going(c: Cues, slowest: float, fastest: float) -> BoolArray:
    along = (c.forward > slowest) & (c.forward < fastest)
    return stays(along & (np.abs(c.leftward) < 0.4 * c.forward))


def straight(c: Cues, slowest: float, fastest: float) -> BoolArray:
    return going(c, slowest, fastest) & (np.abs(turn(c)) < 15)


def onward(c: Cues, slowest: float = 0.35, most_turn: float = 25) -> BoolArray:
    """Getting ahead on average, however unevenly a style does it."""
    ahead = mean(c.forward, 14, 36)
    return (ahead > slowest) & (np.abs(mean(c.leftward)) < ahead) & (np.abs(turn(c)) < most_turn)


def on_the_spot(c: Cues, fastest: float = 0.35) -> BoolArray:
    return (mean(c.speed) < fastest) & (np.abs(turn(c)) < 35)


def standing(c: Cues) -> BoolArray:
    return on_the_spot(c) & stays((c.height > 0.82) & (c.trunk > 0.8), 8, 32)


def busy_hands(c: Cues, slowest: float) -> BoolArray:
    return mean(c.hand_speeds.max(axis=1)) > slowest


def sidesteps(c: Cues) -> BoolArray:
    aside = mean(c.leftward) > 0.3 + 1.5 * np.abs(mean(c.forward))
    return aside & (np.abs(turn(c)) < 15) & stays(c.upright, 0)


def stopping(c: Cues) -> BoolArray:
    return stays(c.upright & (c.speed < 0.12), 26, 36) & soon(c.still, 24, 45) & ~c.still


def flies(c: Cues, share: float = 0.18) -> BoolArray:
    """A run that shows daylight under both feet."""
    return mean(c.lowest > 0.025, 12, 32) > share


def leaps(c: Cues) -> BoolArray:
    """From the wind-up to the landing."""
    high = c.airborne & stays(c.airborne, 0, 5) & soon(c.lowest > 0.12, 0, 8)
    return soon(high, 0, 28) | lately(high, 10) & (c.lowest > 0.02)


def jumps_up(c: Cues) -> BoolArray:
    slow = c.speed < 0.85
    return leaps(c) & stays(slow, 0, 32) & ~lately(~slow, 14) & (np.abs(turn(c)) < 30)


def hops(c: Cues) -> BoolArray:
    """On the left foot."""
    return stays(c.feet[:, 1] > c.feet[:, 0] + 0.04, 16, 32) & soon(c.feet[:, 0] > 0.03, 16, 32)


def jumping_jacks(c: Cues) -> BoolArray:
    apart = c.body[:, smpl.ANKLES[0], 0] - c.body[:, smpl.ANKLES[1], 0]
    return (swing(apart) > 0.25) & (swing(c.arms[..., 2].min(axis=1)) > 0.6) & on_the_spot(c)


def runs_in_place(c: Cues) -> BoolArray:
    lead = c.feet[:, 0] - c.feet[:, 1]
    return soon(lead > 0.1, 10, 32) & soon(lead < -0.1, 10, 32) & standing(c)


def sits(c: Cues) -> BoolArray:
    return stays(c.seated, 42, 48) & ((c.speed < 0.5) & (np.abs(turn(c)) < 45) | c.seated)


def rises(c: Cues) -> BoolArray:
    low = (c.height < 0.8) & ~lately(c.airborne, 20) & ~soon(c.airborne, 0, 40)
    gains = window(c.height, 32, 32)[:, 0] > c.height + 0.12
    return low & (stays(c.upright, 38, 44) | (c.height < 0.5) & gains & soon(c.upright, 30, 90))


def crouches(c: Cues) -> BoolArray:
    knees_up = c.body[:, smpl.KNEES, 2].min(axis=1) > 0.17
    return stays(c.crouched & knees_up & (c.trunk > 0.4), 26, 32)


def kneels(c: Cues) -> BoolArray:
    down = (c.body[:, smpl.KNEES, 2].min(axis=1) < 0.14) & (c.height > 0.28) & (c.trunk > 0.75)
    return stays(down & (np.ptp(c.body[:, smpl.ANKLES, 1], axis=1) < 0.85), 34, 44)


def on_all_fours(c: Cues) -> BoolArray:
    hands_down = c.body[:, smpl.WRISTS, 2].min(axis=1) < 0.2
    return hands_down & (c.trunk < 0.5) & (c.height > 0.3) & (c.height < 0.75)


def sinks(c: Cues) -> BoolArray:
    levels = c.body[:, smpl.HEAD, 2] + c.height
    return np.asarray(window(levels, 32, 32)[:, 0] < levels - 0.15)


def flat(c: Cues) -> BoolArray:
    return (c.height < 0.25) & (c.body[:, smpl.HEAD, 2] < 0.4)


def bends(c: Cues) -> BoolArray:
    return stays((c.trunk < 0.35) & (c.height > 0.78), 26, 32) & on_the_spot(c)


def picks_up(c: Cues) -> BoolArray:
    """From the reach down until the hand is on its way back."""
    hand = c.body[:, smpl.WRISTS, 2].min(axis=1)
    return (soon(hand < 0.38, 0, 30) | lately(hand < 0.38, 14)) & (mean(c.speed) < 0.45)


def lunges(c: Cues) -> BoolArray:
    stride = np.ptp(c.body[:, smpl.ANKLES, 1], axis=1)
    return soon((stride > 0.58) & (c.height < 0.75), 0, 30)


def kicks(c: Cues) -> BoolArray:
    ankle = c.body[:, smpl.ANKLES[0]]
    out = (np.linalg.norm(ankle - c.body[:, smpl.HIPS[0]], axis=1) > 0.68) & (ankle[:, 2] > 0.55)
    grounded = stays(~c.airborne & (c.height > 0.7) & (c.feet[:, 1] < 0.3), 0, 32)
    kick = out & lately(c.kicking, 3)
    return (soon(kick, 0, 24) | lately(kick, 8)) & grounded & (np.abs(turn(c)) < 70)


def punches(c: Cues) -> BoolArray:
    """The left fist goes out, and the right is not the one that goes farther."""
    reach = np.linalg.norm(c.arms[..., :2], axis=-1)
    left, right = (window(reach[:, side], 0, 30).max(axis=1) for side in (0, 1))
    return soon(c.punching, 0, 26) & (left > right + 0.03)


def throws(c: Cues) -> BoolArray:
    ahead = np.gradient(c.arms[:, 0, 1]) * 30 > 1.5
    drawn = (c.arms[:, 0, 2] > 0.05) & (c.arms[:, 0, 1] < 0.1)
    whips = ahead & (c.hand_speeds[:, 0] > 1.8) & lately(drawn, 8)
    leads = c.hand_speeds[:, 0] > 1.15 * c.hand_speeds[:, 1]
    thrown = whips & leads
    return (soon(thrown, 0, 32) | lately(thrown, 8)) & (mean(c.speed) < 1.2)


def arm_held(c: Cues, held: BoolArray) -> BoolArray:
    """The left arm comes to be as ``held`` has it, while the right stays low."""
    return stays(held & (c.arms[:, 1, 2] < -0.25), 24, 32) & standing(c)


def arms_out(c: Cues) -> BoolArray:
    return np.asarray(((c.arms[..., 0] * [1, -1] > 0.38) & (np.abs(c.arms[..., 2]) < 0.22)).all(1))


def flaps(c: Cues) -> BoolArray:
    together = stays(np.abs(c.arms[:, 0, 2] - c.arms[:, 1, 2]) < 0.15, 8, 32)
    return together & soon(arms_out(c)) & (swing(c.arms[:, 0, 2], 8) > 0.3) & (mean(c.speed) < 0.6)


def dribbles(c: Cues) -> BoolArray:
    pumps = np.abs(np.gradient(c.arms[..., 2], axis=0)) * 30
    one_handed = mean(pumps[:, 0]) > np.maximum(0.35, 1.8 * mean(pumps[:, 1]))
    return one_handed & stays(c.arms[:, 0, 2] < 0, 8) & (mean(c.speed) < 1.2)


def limps(c: Cues) -> BoolArray:
    """The left foot's steps are the longer. With one side only, a take cannot change legs."""
    lead = window(np.diff(c.body[:, smpl.ANKLES[::-1], 1])[:, 0], 0, 50)
    return onward(c, 0.25) & (lead.max(axis=1) + lead.min(axis=1) > 0.17)


def hangs_head(c: Cues) -> BoolArray:
    return mean(c.body[:, smpl.HEAD, 1] - c.body[:, smpl.NECK, 1]) > 0.047


def hand_at_face(c: Cues) -> BoolArray:
    return np.asarray(
        np.linalg.norm(c.body[:, smpl.HANDS[0]] - c.body[:, smpl.HEAD], axis=1) < 0.26
    )
