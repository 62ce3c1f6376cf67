"""DiP in the tracking policy's loop: it plans from what a practising body has really done."""

from collections import Counter

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ...diffusion.weights import SHIPPED
from ...dip.director import Director
from ...dip.library import Library
from ...dip.model import load_dip
from ...engine.planning import pinned
from ...physics.policy.reference import PolicyReference
from ...physics.policy.sensor import sense_poses, sensed_motion
from ...script.cues import Casting
from ...script.words import Reading
from ...steering.directions import ActionSpan, Directions
from .references import TURN_FRAMES, on_the_feet, reference_of

_BEAT_FRAMES = 6 * TURN_FRAMES


class RandomBeats:
    """The actions that are done on the feet, drawn as often as they have performances."""

    def __init__(self) -> None:
        library = Library(load_dip(SHIPPED / "dip.safetensors"))
        self._library, self._casting = library, Casting(library.repertoire)
        counts = Counter(
            each.action for each in library.repertoire.performances if on_the_feet(each)
        )
        self._names, self._odds = list(counts), np.array([*counts.values()]) / counts.total()

    def director(self) -> Director:
        return Director(self._library, self._casting, Reading)

    def draw(self, rng: np.random.Generator) -> str:
        return str(rng.choice(self._names, p=self._odds))


class PlannedEpisode:
    """One take, from a standing start at the origin.

    Attributes:
        senses: The body's, on each frame so far.
        spots: Likewise.
    """

    def __init__(self, beats: RandomBeats, rng: np.random.Generator) -> None:
        self._beats, self._director, self._rng = beats, beats.director(), rng
        senses, spots = sense_poses(smpl.standing())
        self.senses: list[FloatArray] = list(senses)
        self.spots: list[FloatArray] = list(spots)

    @property
    def is_due(self) -> bool:
        return (len(self.senses) - 1) % TURN_FRAMES == 0

    def replan(self) -> PolicyReference:
        """The next plan's reference, whose first row is now."""
        now = len(self.senses) - 1
        if now % _BEAT_FRAMES == 0:
            self._action = self._beats.draw(self._rng)
        past = sensed_motion(*(np.array(each[-TURN_FRAMES:]) for each in (self.senses, self.spots)))
        past = past.sample(np.arange(len(past) - TURN_FRAMES, len(past)))
        spans = [ActionSpan(self._action, _BEAT_FRAMES - now % _BEAT_FRAMES)]
        asked = Directions(spans, simulated=True, now=now)
        planned = self._director.plan(past, asked, self._rng)
        return reference_of(pinned(past, planned, asked))
