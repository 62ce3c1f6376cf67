"""What two characters do with each other, once they stand face to face.

Lengths are in metres for the default character.
"""

from abc import ABC, abstractmethod

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs, smoothstep, unit
from ...rigs.contacts import speeds
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..steering.directions import ActionSpan, Directions
from .palms import REACHING, Surface, laid_on, palm, palm_gaps, solid

STAND = "stand still"
_UP, _RIGHT = np.array([0.0, 0.0, 1.0]), smpl.WRISTS[1]
# Palms that are this near, in metres, have met.
MET = 0.03
# The frames for the arms to come down again.
_LOWERING = 14


class Paired(ABC):
    """One kind of paired beat. Its first character is the one whose beat it is.

    Attributes:
        distance: Between the pelvises of two default characters.
        frames: How many it needs once they are there.
        offer: What an unchanged partner has to do for it, if anything.
    """

    distance: float
    frames: int
    offer = ""

    def apart(self, one: Motion, other: Motion) -> float:
        """How far from each other two characters stand for it."""
        sizes = smpl.size(one.skeleton), smpl.size(other.skeleton)
        return self.distance * sum(sizes) / 2

    @abstractmethod
    def acts(self, one: Motion, other: Motion, left: int, simulated: bool) -> list[Directions]:
        """For each, from their latest frames and those that the beat has left."""

    def cue(self, partner: Motion) -> int | None:
        """The frame of an unchanged partner's motion on which to begin, if that decides it."""
        return None

    def answers(self, one: Motion, partner: Motion, left: int) -> Directions:
        """For the first, when the other goes on so whatever happens."""
        return self.acts(one, partner[:1], left, True)[0]

    @abstractmethod
    def has_happened(self, one: Motion, other: Motion) -> bool:
        """Whether the frames since they began show it."""


class _PalmToPalm(Paired):
    """Attributes:
    rise: From the line between the shoulders to where the palms meet, in lengths of an arm.
    gap: As for `laid_on`.
    least: For how many frames the palms must be together.
    """

    rise: float
    gap: float
    least: int
    # Each palm is aimed so far into the other, since neither is quite where it is aimed.
    _PRESS = 0.003

    @abstractmethod
    def _axes(self, toward: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The ways that a right palm faces and that its fingers point."""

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

    def acts(self, one: Motion, other: Motion, left: int, simulated: bool) -> list[Directions]:
        here, there = (each.positions[-1, smpl.SHOULDERS[1]] for each in (one, other))
        arms = [smpl.limb_length(each.skeleton, _RIGHT) for each in (one, other)]
        rise = max(abs(self.rise) * min(arms) - abs(there[2] - here[2]) / 4, 0)
        middle = here + (there - here) * arms[0] / sum(arms) + np.copysign(rise, self.rise) * _UP
        points, steps = middle + np.outer(min(arms) * self._sway(), _UP), []
        for body, way in ((one, there - here), (other, here - there)):
            facing, fingers = self._axes(unit(way * [1, 1, 0]))
            pressed = points + self._PRESS * simulated * facing
            steps.append(self._step(body, Surface(pressed, 0 * points - facing), fingers))
        return steps

    def cue(self, partner: Motion) -> int | None:
        offers = self._offers(partner)
        return max(offers, key=np.ptp)[0] - REACHING if offers else None

    def answers(self, one: Motion, partner: Motion, left: int) -> Directions:
        start, stop = max(self._offers(partner), key=np.ptp, default=(0, 0))
        if start == stop:
            return Directions.to_act(STAND, left)
        start = min(max(start, REACHING // 2), stop - 1)
        _, fingers = self._axes(unit((partner.root[0] - one.root[-1]) * [1, 1, 0]))
        return self._step(one, palm(partner[start:stop], _RIGHT), fingers, start)

    def has_happened(self, one: Motion, other: Motion) -> bool:
        return any(stop - start >= self.least for start, stop in runs(palm_gaps(one, other) < MET))

    def _offers(self, partner: Motion) -> list[tuple[int, int]]:
        """The starts and stops of the frames on which a partner holds its right hand out for it."""
        points, arm = palm(partner, _RIGHT).points, smpl.limb_length(partner.skeleton, _RIGHT)
        hand = points - partner.positions[:, smpl.SHOULDERS[1]]
        own = rot.rotate(rot.about("Z", -partner.headings), hand) * [1, -1, 1] / arm
        is_steady = speeds(points, FPS) < 2 * arm if len(partner) > 1 else True
        return runs((self._is_offered(own) > 0) & is_steady)

    def _step(
        self, body: Motion, surface: Surface, fingers: FloatArray, lead: int = REACHING
    ) -> Directions:
        path = laid_on(body, _RIGHT, surface, fingers, self.gap * smpl.size(body.skeleton), lead)
        return Directions([ActionSpan(STAND, path.stop + _LOWERING)], paths=[path])


class _Handshake(_PalmToPalm):
    distance, frames, rise, gap, least = 0.86, 96, -0.62, 0.05, FPS
    offer = "hold its right hand out"

    def _axes(self, toward: FloatArray) -> tuple[FloatArray, FloatArray]:
        # Hands that dip cross each other, which keeps the fingers off the other's forearm.
        return np.cross(_UP, toward), toward - 0.35 * _UP

    def _sway(self) -> FloatArray:
        share = np.linspace(0, 1, 54)
        return np.asarray(0.06 * np.sin(np.pi * share) * np.sin(6 * np.pi * share))

    def _is_offered(self, hand: FloatArray) -> FloatArray:
        return np.minimum(hand[:, 1] - 0.45, 0.6 - hand[:, 2])


class _HighFive(_PalmToPalm):
    distance, frames, rise, gap, least = 0.8, 50, 0.4, 0.14, 1
    offer = "hold its right hand up"

    def _axes(self, toward: FloatArray) -> tuple[FloatArray, FloatArray]:
        return toward, _UP + 0.25 * np.cross(_UP, toward)

    def _sway(self) -> FloatArray:
        return np.zeros(7)

    def _is_offered(self, hand: FloatArray) -> FloatArray:
        return np.minimum(hand[:, 1] - 0.2, hand[:, 2])


class _Shove(Paired):
    """Both hands are driven through the chest. Under physics the other is told nothing."""

    distance, frames = 0.58, 96
    _DRIVE, _DRIVING, _HOLDING, _SHOVED = 0.3, 8, 3, 0.2

    def acts(self, one: Motion, other: Motion, left: int, simulated: bool) -> list[Directions]:
        size, chest = smpl.size(one.skeleton), solid(other.skeleton, smpl.SPINE3)
        centre = other.positions[-1, smpl.SPINE3]
        centre = centre + other.world_rotations[-1, smpl.SPINE3] @ chest.ends.mean(axis=0)
        way = unit((centre - one.root[-1]) * [1, 1, 0])
        centre[2] = min(centre[2], one.positions[-1, smpl.SHOULDERS[1], 2] + 0.1 * size)
        driven = smoothstep(np.arange(self._DRIVING + self._HOLDING) / self._DRIVING)
        points = centre + np.outer(self._DRIVE * size * driven - chest.radius - 0.02 * size, way)
        aside = np.cross(_UP, way) * (np.linalg.norm(np.ptp(chest.ends, axis=0)) / 2 + 0.02 * size)
        paths = [
            laid_on(one, wrist, Surface(points + side * aside, 0 * points - way), _UP, 0.03 * size)
            for wrist, side in zip(smpl.WRISTS, (1, -1), strict=True)
        ]
        whole = [ActionSpan(STAND, self.frames)]
        acted = [ActionSpan(STAND, REACHING - 4), ActionSpan("get knocked back", self.frames)]
        return [Directions(whole, paths=paths), Directions(whole if simulated else acted)]

    def has_happened(self, one: Motion, other: Motion) -> bool:
        """A hand has been on the trunk. Only the simulation or the action moves the other."""
        trunk = (smpl.SPINE1, smpl.SPINE2, smpl.SPINE3)
        hands = np.stack([palm(one, wrist).points for wrist in smpl.WRISTS], axis=1)
        gaps = np.linalg.norm(hands[:, :, None] - other.positions[:, None, trunk], axis=-1)
        return bool(gaps.min() < solid(other.skeleton, smpl.SPINE3).radius + self._SHOVED / 2)


class _Talk(Paired):
    """They take turns until the beat ends."""

    distance, frames = 1.15, 60
    _TURN, _ASKEW = 100, np.radians(40)

    def acts(self, one: Motion, other: Motion, left: int, simulated: bool) -> list[Directions]:
        turns = np.diff(np.linspace(0, left, max(round(left / self._TURN), 1) + 1).round())
        return [
            Directions([ActionSpan(texts[at % 2], int(turn)) for at, turn in enumerate(turns)])
            for texts in (("talk", "listen"), ("listen", "talk"))
        ]

    def answers(self, one: Motion, partner: Motion, left: int) -> Directions:
        return Directions.to_act("talk", left)

    def has_happened(self, one: Motion, other: Motion) -> bool:
        way = (other.root[0] - one.root[0])[:2]
        faces = abs(rot.wrap(rot.bearing(way) - one.headings[0])) < self._ASKEW
        return bool(faces and np.linalg.norm(way) < 1.5 * self.apart(one, other))


KINDS: dict[str, Paired] = {
    "shake_hands": _Handshake(),
    "high_five": _HighFive(),
    "shove": _Shove(),
    "talk": _Talk(),
}
