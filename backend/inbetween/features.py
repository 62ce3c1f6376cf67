"""A batch of gaps as the estimator sees them, from the last known pose's place and heading.

Motion in a gap is told in channels of three numbers: the root's position, both ankles' positions,
and each joint's turn. What is estimated is each channel's offset from plain interpolation.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from ...rigs import smpl
from . import kinematics as fk

# The known poses: frames up to the gap's start, then its key, then a later pose.
HISTORY = range(-9, 1)
START, KEY, LATER = len(HISTORY) - 1, len(HISTORY), len(HISTORY) + 1
# Toes and hands follow interpolation.
TURNED = [joint for joint in range(len(smpl.NAMES)) if joint not in smpl.TOES + smpl.HANDS]
PLACED = [smpl.PELVIS, *smpl.ANKLES]
CHANNELS = len(PLACED) + len(TURNED)
_WATCHED = [smpl.HEAD, *smpl.WRISTS, *smpl.TOES, *smpl.KNEES, *smpl.ELBOWS]
_POSE = 3 * (CHANNELS + len(_WATCHED))
LINEAR_SIZE = 2 * _POSE + 5 * 3 * CHANNELS
SIZE = 7 * _POSE + 3 * 3 * CHANNELS
TIMING_SIZE = 5


@dataclass(frozen=True)
class Gaps:
    """Times are in frames at 30 fps, and may be fractional.

    Attributes:
        roots: Of the known poses, shape (poses, 3, batch).
        turns: Their local rotations, shape (poses, 24, 4, batch).
        span: From the start to the key.
        has_history: 1 where the poses before the start are known, and else 0.
        later: From the key to the later pose, or infinity where there is none.
    """

    roots: Tensor
    turns: Tensor
    span: Tensor
    has_history: Tensor
    later: Tensor


class GapView:
    """What follows from the known poses.

    Attributes:
        heading: The start's, in the world.
        key_heading: The key's, from the start's.
        places: The known poses' joints, shape (poses, 24, 3, batch).
        linear: The input of the linear estimate, shape (batch, LINEAR_SIZE).
        features: The network's, shape (batch, SIZE).
        timing: Shape (batch, TIMING_SIZE).
    """

    def __init__(self, gaps: Gaps) -> None:
        self.heading = fk.heading(gaps.turns[START, 0])
        self._origin = gaps.roots[START] * gaps.roots.new_tensor([[1], [1], [0]])
        turns, places = self.seen(gaps.roots, gaps.turns)
        self._start, self.places = turns[START], places
        self.span, self.has_history, self.later = gaps.span, gaps.has_history, gaps.later
        self.key_heading = fk.heading(turns[KEY, 0])
        swings = fk.to_rotvec(fk.multiply(fk.inverse(turns[START]), turns))
        self._swing, self._ends = swings[KEY], places[START : KEY + 1, PLACED]
        moves = torch.cat([places[:, PLACED], swings[:, TURNED], places[:, _WATCHED]], dim=1)

        chord = moves[KEY] - moves[START]
        steady = chord / gaps.span
        ninth, sixth, third, second, last, now = (moves[START - n] for n in (9, 6, 3, 2, 1, 0))
        speed, known = now - last, gaps.has_history
        history = [
            speed - steady,
            now - 2 * last + second,
            now - 3 * last + 3 * second - third,
            (third - sixth) / 3 - speed,
            (sixth - ninth) / 3 - speed,
        ]
        surplus, bend, jerk, before, long_before = (known * part for part in history)
        onward = moves[LATER] - moves[KEY]
        turn_on = fk.multiply(fk.inverse(turns[KEY, TURNED]), turns[LATER, TURNED])
        onward[len(PLACED) : CHANNELS] = fk.to_rotvec(turn_on)
        # A spline through three poses bends toward the third by this share.
        share = gaps.span / (gaps.span + gaps.later)
        onward = (onward / gaps.later - steady) * share

        poses = [_pose(turns[index], places[index]) for index in (START, KEY)]
        linear = [part[:CHANNELS] for part in (chord, surplus, bend, jerk, onward)]
        self.linear = torch.cat([*poses, *linear]).flatten(0, 1).T
        slow = [part[:CHANNELS] for part in (jerk, before, long_before)]
        parts = [*poses, chord, steady, surplus, bend, onward, *slow]
        self.features = torch.cat(parts).flatten(0, 1).T
        timing = [(gaps.span / 16).log(), gaps.span / 16 - 1, known, share, 1 / gaps.later.sqrt()]
        self.timing = torch.stack(timing, dim=1)

    def seen(self, roots: Tensor, turns: Tensor) -> tuple[Tensor, Tensor]:
        """Poses' local rotations and joint positions in this view, with the frames first."""
        pelvis = fk.multiply(fk.about_z(-self.heading), turns[:, :1])
        turns = torch.cat([pelvis, turns[:, 1:]], dim=1)
        return turns, _positions(fk.turned(roots - self._origin, -self.heading), turns)

    def interpolated(self, shares: Tensor) -> tuple[Tensor, Tensor]:
        """Local rotations and placed joints at shares of the span, of shape (times, batch)."""
        shares = shares[:, None, None]
        turns = fk.multiply(self._start, fk.from_rotvec(shares * self._swing))
        return turns, self._ends[0] + shares * (self._ends[1] - self._ends[0])

    def plain(self, shares: Tensor) -> Tensor:
        """Every joint's position under interpolation."""
        turns, placed = self.interpolated(shares)
        return _positions(placed[:, 0], turns)

    def offsets(self, shares: Tensor, turns: Tensor, places: Tensor) -> Tensor:
        """From interpolation to poses as `seen` gives them, shape (times, CHANNELS, 3, batch)."""
        plain, placed = self.interpolated(shares)
        swings = fk.to_rotvec(fk.multiply(fk.inverse(plain[:, TURNED]), turns[:, TURNED]))
        return torch.cat([places[:, PLACED] - placed, swings], dim=1)

    def posed(self, shares: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Every joint's position by forward kinematics, and the ankles' by their own channels."""
        turns, placed = self.interpolated(shares)
        placed = placed + offsets[:, : len(PLACED)]
        turns[:, TURNED] = fk.multiply(turns[:, TURNED], fk.from_rotvec(offsets[:, len(PLACED) :]))
        return _positions(placed[:, 0], turns), placed[:, 1:]


def _positions(roots: Tensor, turns: Tensor) -> Tensor:
    flat = fk.positions(roots.permute(1, 0, 2).flatten(1), turns.permute(1, 2, 0, 3).flatten(2))
    return flat.unflatten(2, (len(roots), -1)).permute(2, 0, 1, 3)


def _pose(turns: Tensor, places: Tensor) -> Tensor:
    """One pose in its own place and heading, but for the root's row, which has that heading."""
    heading = fk.heading(turns[0])
    ground = places[0] * places.new_tensor([[1], [1], [0]])
    local = fk.turned(places[PLACED + _WATCHED] - ground, -heading)
    local[0, 0], local[0, 1] = heading.sin(), heading.cos()
    tilt = fk.multiply(fk.about_z(-heading), turns[:1])
    return torch.cat([local, fk.to_rotvec(torch.cat([tilt, turns[TURNED[1:]]]))])
