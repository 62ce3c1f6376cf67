"""What two characters do with each other, once they stand face to face.

Lengths are in metres for the default character.
"""

from abc import ABC, abstractmethod

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs, unit
from ...rigs.contacts import speeds
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..pin.goals import Goal
from ..steering.directions import ActionSpan, Directions
from .palms import REACHING, Surface, frames_on, laid_on, palm, palm_gaps

STAND = "stand still"
_UP, _RIGHT = np.array([0.0, 0.0, 1.0]), smpl.WRISTS[1]
# Palms that are this near, in metres, have met.
MET = 0.03
# In lengths of an arm, which ends at the wrist: a palm that has to go farther needs a stoop, and
# a way that is better reached across than walked.
_STRETCHED, _SHORT_OF_A_STEP = 1.06, 0.3


class Paired(ABC):
    """One kind of paired beat. Its first character is the one whose beat it is.

    Attributes:
        distance: Between the pelvises of two default characters.
        frames: How many it needs once they are there.
        offer: What an unchanged partner has to do for it, if anything.
        shape: That of a hand while it is on the other.
        charges: Whether the first walks on into it, where others come to a stand.
    """

    distance: float
    frames: int
    offer, shape, charges = "", "open", False

    def sized(self, size: float) -> "Paired":
        """As it is done in a beat of this size."""
        return self

    def apart(self, one: Motion, other: Motion) -> float:
        """How far from each other two characters stand for it, by the lengths of their arms."""
        return (
            self.distance * (_arm(one) + _arm(other)) / 2 / smpl.limb_length(smpl.SKELETON, _RIGHT)
        )

    def can_begin(self, one: Motion, other: Motion, apart: float) -> bool:
        """Whether this distance will do. Bodies sent less than a step only lean, and sway back."""
        return 0 < apart - self.apart(one, other) < _SHORT_OF_A_STEP * (_arm(one) + _arm(other))

    @abstractmethod
    def acts(self, one: Motion, other: Motion, frames: range, simulated: bool) -> list[Directions]:
        """For each, from their latest poses and the take's frames that the beat has left."""

    def cue(self, partner: Motion) -> int | None:
        """The frame of an unchanged partner's motion on which to begin, if that decides it."""
        return None

    def answers(self, one: Motion, partner: Motion, frames: range) -> Directions:
        """For the first, when the other goes on so whatever happens."""
        return self.acts(one, partner[:1], frames, True)[0]

    @abstractmethod
    def has_happened(self, one: Motion, other: Motion) -> bool:
        """Whether the frames since they began show it."""

    def has_told(self, other: Motion) -> bool:
        """Whether those of the other, unless it is a partner, show what that was to do to it."""
        return True


class _PalmToPalm(Paired):
    """Attributes:
    rise: From the line between the shoulders to where the palms meet, in lengths of an arm.
    gap: As for `laid_on`.
    least: For how many frames the palms must be together.
    press: How far a simulated palm is aimed into the other, since it lags behind its aim.
    """

    rise: float
    gap: float
    least: float
    press: float

    @abstractmethod
    def _axes(self, toward: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Where a right palm faces and its fingers point, from the way to the other's shoulder."""

    @abstractmethod
    def _sway(self) -> FloatArray:
        """How far up both palms go on each frame."""

    @abstractmethod
    def _is_offered(self, hand: FloatArray) -> FloatArray:
        """From how far a palm is to the left of its shoulder, ahead of it and above it."""

    def apart(self, one: Motion, other: Motion) -> float:
        """What the arms spend on a difference in height, they cannot on the distance."""
        level = super().apart(one, other)
        heights = [each.skeleton.rest_positions[smpl.SHOULDERS[1], 2] for each in (one, other)]
        return float(np.sqrt(max(level**2 - np.ptp(heights) ** 2 / 2, (0.75 * level) ** 2)))

    def acts(self, one: Motion, other: Motion, frames: range, simulated: bool) -> list[Directions]:
        here, there = _shoulder(one), _shoulder(other)
        arms = _arm(one), _arm(other)
        rise = max(abs(self.rise) * min(arms) - abs(there[2] - here[2]) / 4, 0)
        middle = here + (there - here) * arms[0] / sum(arms) + np.copysign(rise, self.rise) * _UP
        points, steps = middle + np.outer(min(arms) * self._sway(), _UP), []
        for body, way in ((one, there - here), (other, here - there)):
            facing, fingers = self._axes(way)
            pressed = points + self.press * simulated * facing
            surface = Surface(pressed, 0 * points - facing)
            steps.append(
                self._step(body, surface, fingers, range(frames.start, frames.start + REACHING))
            )
        return steps

    def cue(self, partner: Motion) -> int | None:
        offers = self._offers(partner)
        return max(offers, key=np.ptp)[0] - REACHING if offers else None

    def answers(self, one: Motion, partner: Motion, frames: range) -> Directions:
        start, stop = max(self._offers(partner), key=np.ptp, default=(0, 0))
        if start == stop:
            return Directions.to_act(STAND, len(frames))
        start = min(max(start, REACHING // 2), stop - 1)
        _, fingers = self._axes(_shoulder(partner[:1]) - _shoulder(one))
        return self._step(one, palm(partner[start:stop]), fingers, frames[:start])

    def has_happened(self, one: Motion, other: Motion) -> bool:
        return any(stop - start >= self.least for start, stop in runs(palm_gaps(one, other) < MET))

    def _offers(self, partner: Motion) -> list[tuple[int, int]]:
        """The starts and stops of the frames on which a partner holds its right hand out for it."""
        points, arm = palm(partner).points, _arm(partner)
        hand = points - partner.positions[:, smpl.SHOULDERS[1]]
        own = rot.rotate(rot.about("Z", -partner.headings), hand) * [1, -1, 1] / arm
        is_steady = speeds(points, FPS) < 2 * arm if len(partner) > 1 else True
        return runs((self._is_offered(own) > 0) & is_steady)

    def _step(self, body: Motion, on: Surface, fingers: FloatArray, rising: range) -> Directions:
        gap = self.gap * smpl.size(body.skeleton)
        far = np.linalg.norm(on.points[0] - _shoulder(body)) / _arm(body)
        hands = laid_on(body.skeleton, {_RIGHT: on}, fingers, gap, rising, bool(far > _STRETCHED))
        frames, spot = frames_on(hands) - rising.start, body.root[-1] * [1, 1, np.nan]
        # An idle body would sway back out of reach.
        stays = [Goal(smpl.PELVIS, at, spot) for at in range(REACHING, frames, REACHING)]
        return Directions([ActionSpan(STAND, frames)], stays, handlings=hands)


class Handshake(_PalmToPalm):
    distance, frames, rise, gap, least, press = 0.86, 100, -0.55, 0.05, FPS, 0.003
    offer, shape = "hold its right hand out", "grip"

    def _axes(self, toward: FloatArray) -> tuple[FloatArray, FloatArray]:
        # Hands that dip cross each other, which keeps the fingers off the other's forearm.
        return unit(np.cross(_UP, toward)), unit(toward) - 0.35 * _UP

    def _sway(self) -> FloatArray:
        share = np.linspace(0, 1, 54)
        return np.asarray(0.06 * np.sin(np.pi * share) * np.sin(6 * np.pi * share))

    def _is_offered(self, hand: FloatArray) -> FloatArray:
        return np.minimum(hand[:, 1] - 0.45, 0.6 - hand[:, 2])


class HighFive(_PalmToPalm):
    distance, frames, rise, gap, least, press = 0.85, 54, 0.4, 0.14, 1, 0.012
    offer = "hold its right hand up"

    def _axes(self, toward: FloatArray) -> tuple[FloatArray, FloatArray]:
        facing = unit(toward * [1, 1, 0.5])
        return facing, _UP + 0.45 * np.cross(_UP, facing)

    def _sway(self) -> FloatArray:
        return np.zeros(7)

    def _is_offered(self, hand: FloatArray) -> FloatArray:
        return np.minimum(hand[:, 1] - 0.2, hand[:, 2])


def _arm(body: Motion) -> float:
    return smpl.limb_length(body.skeleton, _RIGHT)


def _shoulder(body: Motion) -> FloatArray:
    """Where the right one settles: a body that has just arrived may still be leaning."""
    rest = body.skeleton.rest_positions
    place = body.root[-1] + rot.about("Z", body.headings[-1]) @ (rest[smpl.SHOULDERS[1]] - rest[0])
    return np.append(place[:2], body.positions[-1, smpl.SHOULDERS[1], 2])


class Talk(Paired):
    """They take turns until the beat ends."""

    distance, frames = 1.15, 60
    _TURN, _ASKEW = 100, np.radians(40)

    def acts(self, one: Motion, other: Motion, frames: range, simulated: bool) -> list[Directions]:
        count = max(round(len(frames) / self._TURN), 1)
        turns = np.diff(np.linspace(0, len(frames), count + 1).round())
        return [
            Directions([ActionSpan(texts[at % 2], int(turn)) for at, turn in enumerate(turns)])
            for texts in (("talk", "listen"), ("listen", "talk"))
        ]

    def answers(self, one: Motion, partner: Motion, frames: range) -> Directions:
        return Directions.to_act("talk", len(frames))

    def has_happened(self, one: Motion, other: Motion) -> bool:
        way = (other.root[0] - one.root[0])[:2]
        faces = abs(rot.wrap(rot.bearing(way) - one.headings[0])) < self._ASKEW
        return bool(faces and np.linalg.norm(way) < 1.5 * self.apart(one, other))
