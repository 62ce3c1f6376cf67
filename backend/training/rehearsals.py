"""DiP in the tracking policy's loop: it plans from what a practising body has really done."""

import numpy as np
import torch

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError
from ..closed_loop import pinned
from ..dip.model import Dip
from ..dip.planner import plan
from ..physics.lead import Lead
from ..physics.senses import straightened
from ..physics.sensor import sense_poses, sensed_motion
from ..planning import Aims
from .lessons import default_leader
from .pack import Pack

_AIMS = Aims(simulated=True)
# As in a take, half of each plan is performed.
TURN_FRAMES = 16
_TURNS_PER_BEAT = 6


class Prompts:
    """The pack's texts, drawn as often as they are in DiP's training."""

    def __init__(self, pack: Pack, model: Dip) -> None:
        if pack.text_features.shape[1] != model.text_size:
            raise InputError(
                f'The pack\'s texts were encoded by "{pack.text_encoder}", but DiP reads '
                f'"{model.text_encoder}". Make the pack with that.'
            )
        meanings = [each for each in pack.meanings if each.action] or pack.meanings
        self._features = torch.tensor(pack.text_features[[m.texts[0] for m in meanings]]).float()
        self._odds = np.array([meaning.share for meaning in meanings])

    def draw(self, rng: np.random.Generator) -> torch.Tensor:
        return self._features[rng.choice(len(self._odds), p=self._odds / self._odds.sum())][None]


class Rehearsal:
    """One take, from a standing start at the origin.

    Attributes:
        senses: The body's, on each frame so far.
        spots: Likewise.
    """

    def __init__(self, model: Dip, prompts: Prompts, rng: np.random.Generator) -> None:
        self._model, self._prompts, self._rng = model, prompts, rng
        senses, spots = sense_poses(smpl.standing())
        self.senses: list[FloatArray] = list(senses)
        self.spots: list[FloatArray] = list(spots)

    @property
    def is_due(self) -> bool:
        return (len(self.senses) - 1) % TURN_FRAMES == 0

    def replan(self) -> Lead:
        """The next plan's lead, whose first row is now."""
        if (len(self.senses) - 1) % (TURN_FRAMES * _TURNS_PER_BEAT) == 0:
            self._text = self._prompts.draw(self._rng)
        count = self._model.config.prefix_frames
        past = sensed_motion(np.array(self.senses[-count:]), np.array(self.spots[-count:]))
        past = past.sample(np.arange(len(past) - count, len(past)))
        planned = plan(self._model, past, self._text, (), self._rng, aims=_AIMS)
        return default_leader().lead(straightened(pinned(past, planned, [], _AIMS)))
