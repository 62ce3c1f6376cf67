"""The shape that an action, a look or the animator asks of each hand, and on which frames."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing

from ...bridge.hand_shapes import HandShape
from ...bridge.parts import regions
from ...bridge.shot import Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs
from ...rigs.hands import SIDES
from ...rigs.motion import Motion
from ..script.attempts import Acted

# A hand is raised once it is this far from where it hangs, in the arm's lengths, and this share of
# the farthest that it gets. It stays so through a dip of up to this many seconds.
_RAISED, _RAISED_SHARE, _DIP = 0.25, 0.55, 0.8
# How long a hand stays open before it takes hold and after it lets go, in seconds.
OPEN_SECONDS = 0.35


@dataclass(frozen=True)
class Habit:
    """A row of actions.csv, which is model-labelled.

    Attributes:
        lead: The shape of the hand that leads the action. "open>grip" changes from one to another.
        other: That of the other hand.
        when: ``always``, or while that hand is ``raised``. A change comes at the hand's farthest
            ``reach`` or its fastest ``swing``.
    """

    lead: str
    other: str
    when: str


@cache
def habits() -> dict[str, Habit]:
    with Path(__file__).with_name("actions.csv").open(encoding="utf-8", newline="") as file:
        return {action: Habit(*row) for action, *row in list(csv.reader(file))[1:]}


def chosen_shapes(shot: Shot, motion: Motion, acted: Iterable[Acted]) -> Iterator[HandShape]:
    """Each is for one hand, and overrides those before it."""
    for each in sorted(acted, key=lambda each: (each.layer is not None, each.frames)):
        yield from _of_action(shot, motion, each)
    for side in SIDES:
        arm = f"{side}_arm"
        yield from (
            HandShape(look.frames, "point", side) for look in shot.looks if look.part == arm
        )
        limp = [each for each in shot.limp_ranges if arm in regions(each.parts)]
        yield from (HandShape(each.frames, "relaxed", side) for each in limp if each.amount > 0.5)


def _of_action(shot: Shot, motion: Motion, acted: Acted) -> Iterator[HandShape]:
    own, start = acted.attempt.performance, shot.frames[0]
    first, last = max(acted.frames[0], start), min(acted.frames[1], start + len(motion) - 1)
    if last < first:
        return
    habit = habits().get(own.action, Habit("relaxed", "relaxed", "always"))
    part = motion[first - start : last - start + 1]
    arms = [i for i, side in enumerate(SIDES) if _acts(acted, f"{side}_arm")]
    away = _away(part)
    side = own.side * (-1 if acted.attempt.cue.mirrored else 1)
    lead = int(side < 0) if side else int(away.mean(axis=0).argmax())
    for hand in arms:
        shapes = (habit.lead if hand == lead or len(arms) == 1 else habit.other).split(">")
        for shape, (a, b) in _timed(shapes, habit.when, part, away[:, hand], hand):
            if a < b and (shape != "relaxed" or acted.layer):
                yield HandShape((first + a, first + b - 1), shape, SIDES[hand])


def _acts(acted: Acted, arm: str) -> bool:
    """A layer leaves a hand to what is under it, unless both its parts and its action have it."""
    return acted.layer is None or arm in regions(acted.layer.parts) & acted.attempt.regions


def _timed(
    shapes: list[str], when: str, motion: Motion, away: FloatArray, hand: int
) -> list[tuple[str, tuple[int, int]]]:
    """Each shape with its slice of the motion's frames."""
    count, wrist = len(motion), motion.positions[:, smpl.WRISTS[hand]]
    if len(shapes) > 1:
        speeds = np.linalg.norm(np.diff(wrist, axis=0, prepend=wrist[:1]), axis=1)
        reaches = np.linalg.norm(wrist - wrist[0], axis=1)
        at = int((speeds if when == "swing" else reaches).argmax())
        brief, change = round(OPEN_SECONDS * motion.fps), round(0.1 * motion.fps)
        if shapes[0] == "open":
            return [("open", (max(at - brief, 0), at - change)), (shapes[1], (at + change, count))]
        return [(shapes[0], (0, at - change)), (shapes[1], (at + change, min(at + brief, count)))]
    if when != "raised":
        return [(shapes[0], (0, count))]
    is_up, dip = away > max(_RAISED, _RAISED_SHARE * away.max()), round(_DIP * motion.fps) + 1
    is_up = binary_closing(np.pad(is_up, dip), np.ones(dip))[dip:-dip]
    return [(shapes[0], frames) for frames in runs(is_up)]


def _away(motion: Motion) -> FloatArray:
    """How far each wrist is from where it would hang by the trunk, shape (frames, hands)."""
    arms = motion.positions[:, smpl.WRISTS] - motion.positions[:, smpl.SHOULDERS]
    own = rot.rotate(rot.inverse(motion.world_rotations[:, [smpl.SPINE3]]), arms)
    length = smpl.limb_length(motion.skeleton, smpl.WRISTS[0])
    return np.linalg.norm(own / length - (0, 0, -0.97), axis=-1)
