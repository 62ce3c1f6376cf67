"""Acting with the upper body while the rest sits or walks."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...bridge.parts import mirrored, regions
from ...rigs.motion import Motion
from ..pin.layers import ARMS, Layer, Underneath
from ..script.cues import Casting, Cue
from ..script.repertoire import IDLE
from .library import Library
from .performing import perform, through


class Gesture:
    """A beat that the legs cannot join in, as a layer over their own plans.

    Args:
        cues: An unseen body performs them.
        unseen: That body's past.
    """

    def __init__(
        self,
        library: Library,
        cues: Sequence[Cue],
        unseen: Motion,
        now: int,
        rng: np.random.Generator,
    ) -> None:
        step, horizon = partial(perform, library, rng=rng), library.main.config.future_frames
        plan = partial(through, cues, frames=horizon, step=step)
        self._layer = Layer(plan, unseen, ["upper_body"], max(cues[0].start, now))
        self._underneath = Underneath()

    def without(self, past: Motion, now: int) -> Motion:
        """The real body's past as it would have been with no gesture."""
        return self._underneath.undone(past, now - len(past))

    def over(self, planned: Motion, now: int) -> Motion:
        """A plan that was made from `without`, with the gesture."""
        laid = self._layer.over(planned, now + np.arange(len(planned), dtype=float))
        self._underneath.note(planned, laid, now)
        return laid


class LayerCasting(Casting):
    """Offers those of an action's performances that some parts of the body can show the most of."""

    def __init__(self, casting: Casting, parts: Sequence[str]) -> None:
        vars(self).update(vars(casting))
        self._regions = regions(parts)
        left, right = (arm in self._regions for arm in ARMS)
        self._side = left - right

    def options(self, action: str, side: int = 0) -> list[int]:
        if action == IDLE:
            return super().options(action, side)
        every = super().options(action, self._side or side)
        best = min(map(self._unsuited, every), default=None)
        return [option for option in every if self._unsuited(option) == best]

    def _unsuited(self, option: int) -> tuple[bool, int]:
        own = self.performances[option // 2]
        used = regions(mirrored(own.parts) if option % 2 else own.parts)
        return own.start != "standing", len(used - self._regions)
