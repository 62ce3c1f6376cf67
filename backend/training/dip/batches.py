"""DiP's batches: what share of them teaches what, and the targets and keys that windows meet."""

import math

import torch
from torch import Tensor

from ...dip import slots
from ...dip.codes import ANY, LOCOMOTION
from ...dip.keys import Keys
from ...dip.model import Dip
from ...pin.goals import FARTHEST
from .windows import ClipWindows, PerformanceWindows, Windows

# Shares of a batch: free motion with keys, plain locomotion with targets, and free motion with any
# targets or none. Performances have the rest.
_KEYED, _STEERED, _FREE = 7 / 64, 0.09, 0.02
# The share of a gait's windows that are steered.
_STEERED_GAITS = 0.6
# The chance that a free window has targets at all, and then that each slot is among them.
_TARGETED = 0.8
_SLOT_CHANCES = (0.2, 0.07, 0.12, 0.12, 0.07, 0.07, 0.5, 0.45)
# Of the keyed windows, the share whose key is beyond the plan, and that may have targets before it.
_FAR_KEYS, _KEYED_TARGETS = 0.3, 0.4
_KEY_GROUP = 8


class Batches:
    """Args:
    clips: Free motion, if any clip is long enough.
    locomotion: Which of the clips are plain locomotion.
    only_keys: Every window has a key.
    """

    def __init__(
        self,
        model: Dip,
        size: int,
        performances: PerformanceWindows | None,
        clips: ClipWindows | None = None,
        locomotion: tuple[bool, ...] | None = None,
        only_keys: bool = False,
    ) -> None:
        self._model, self._size, self._locomotion = model, size, locomotion
        self._performances, self._clips, self._only_keys = performances, clips, only_keys

    def loss(self) -> Tensor:
        size, clips, performances = self._size, self._clips, self._performances
        plain: list[tuple[Windows, slots.Targets]] = []
        keyed: list[Windows] = []
        if clips and self._only_keys:
            keyed = [clips.draw(size, ANY)]
        elif clips:
            scale = size / (1 if performances else _KEYED + _STEERED + _FREE)
            keys, steered, free = (math.ceil(scale * s) for s in (_KEYED, _STEERED, _FREE))
            walking = clips.draw(steered, LOCOMOTION, self._locomotion)
            anything = clips.draw(free, ANY)
            plain = [(walking, self._targets(walking, True)), (anything, self._targets(anything))]
            keyed = [clips.draw(keys, ANY)] if self._model.key_adapter else []
        count = sum(len(each.rows) for each in (*keyed, *(windows for windows, _ in plain)))
        if performances and count < size:
            plain += self._of_performances(performances, size - count)
        total = torch.zeros((), device=self._model.space.spread.device)
        if plain:
            batch, targets = zip(*plain, strict=True)
            joined = map(torch.cat, zip(*(vars(each).values() for each in targets), strict=True))
            total = total + self._loss(list(batch), slots.Targets(*joined), None)
        if keyed:
            total = total + self._loss(keyed, *self._keys(keyed[0]))
        return total / size

    def _of_performances(
        self, source: PerformanceWindows, count: int
    ) -> list[tuple[Windows, slots.Targets]]:
        gaits = round(source.gait_share * count)
        steered = int(_STEERED_GAITS * gaits)
        free = [source.timed(count - gaits)] if gaits < count else []
        free += [source.gaits(gaits - steered, steered=False)] if steered < gaits else []
        drawn = [(windows, slots.no_targets(windows.rows)) for windows in free]
        if steered:
            windows = source.gaits(steered, steered=True)
            drawn.append((windows, self._targets(windows, True)))
        return drawn

    def _loss(self, batch: list[Windows], targets: slots.Targets, keys: Keys | None) -> Tensor:
        model, config = self._model, self._model.config
        length = config.prefix_frames + config.future_frames
        rows = torch.cat([each.rows[:, :length] for each in batch])
        code = rows.new_zeros(len(rows), model.text_size)
        index = torch.cat([each.codes for each in batch])
        if model.repertoire:
            code = model.codes(index, torch.cat([each.clocks for each in batch]))
        return len(rows) * model.loss(rows, code, targets, keys, index >= 0)

    def _ahead(self, windows: Windows, frames: Tensor) -> Tensor:
        """The rows so many frames after each prefix, for ``frames`` of shape (batch, count)."""
        batch = torch.arange(len(frames), device=frames.device)[:, None]
        return windows.rows[batch, frames + self._model.config.prefix_frames - 1]

    def _targets(self, windows: Windows, steered: bool = False) -> slots.Targets:
        """Random targets that each window's own future meets. Steered ones are on the ground."""

        def chance(*shape: int) -> Tensor:
            return torch.rand(len(windows.rows), *shape, device=windows.rows.device)

        used = chance(slots.SLOTS) < windows.rows.new_tensor(_SLOT_CHANCES)
        used &= chance(1) < (0.25 if steered else _TARGETED)
        if steered:
            used[:, slots.GROUND], used[:, slots.HEADING] = chance() < 0.95, chance() < 0.8
            used[:, slots.HEADING] |= ~used[:, slots.GROUND]

        # Most windows' slots share one moment: within the plan, on its last frame as waypoints
        # are, or beyond it.
        moment = torch.where(chance(1) < 0.75, chance(1), chance(slots.SLOTS))
        # The pelvis's slot also serves as a second ground target, at a time of its own.
        second = used[:, slots.GROUND] & (chance() < 0.25)
        moment[:, slots.GROUND] *= torch.where(second, 0.45, 1)
        moment[:, 0] = torch.where(second, 0.5, moment[:, 0])
        horizon, farthest = self._model.config.future_frames, windows.remaining[:, None]
        near = horizon * (moment / 0.45).clamp(max=1) ** 0.7
        far = (farthest.clamp(max=FARTHEST) - horizon) * ((moment - 0.8) / 0.2).clamp(min=0)
        frames = (near + far).ceil().clamp(min=1)

        values = slots.own_values(self._ahead(windows, frames.long()))
        valid = used[..., None].repeat(1, 1, 3)
        part = chance(slots.GROUND)
        valid[:, : slots.GROUND, 2] &= part > 0.08
        valid[:, : slots.GROUND, :2] &= part[..., None] < 0.92
        valid[:, slots.GROUND, 2] = False
        valid[:, 0, 2] &= ~second
        valid[:, 0, :2] |= second[:, None]
        # A heading is asked for the short way round, so longer turns do not teach the angle.
        valid[:, slots.HEADING, 2] &= values[:, slots.HEADING, 2].abs() < torch.pi
        return slots.Targets(values, valid.float(), frames)

    def _keys(self, windows: Windows) -> tuple[slots.Targets, Keys]:
        """A pose of each window's future, with the targets it implies and at times earlier ones."""
        count, device = len(windows.rows), windows.rows.device
        horizon, group = self._model.config.future_frames, math.gcd(count, _KEY_GROUP)
        near, far, beyond = torch.rand(3, count // group, device=device).repeat_interleave(group, 1)
        frames = 1 + (horizon * near**0.6).long().clamp(max=horizon - 1)
        later = horizon + 1 + ((FARTHEST - horizon) * far).long()
        frames = torch.where(beyond < _FAR_KEYS, later, frames)
        # A clip may end before a far key. One that ends with the plan has it a frame late.
        ahead = frames.minimum(windows.remaining)
        rows = self._ahead(windows, ahead[:, None])[:, 0]
        frames = torch.where(frames > horizon, ahead.clamp(min=horizon + 1), frames)

        own = self._targets(windows)
        earlier = (own.frames < frames[:, None]) & own.valid.any(dim=-1)
        earlier &= torch.rand(count, 1, device=device) < _KEYED_TARGETS
        values, valid = slots.slot_values(rows), torch.zeros_like(own.valid)
        valid[:, [0, slots.HEADING]] = valid[:, slots.GROUND, :2] = 1
        targets = slots.Targets(
            torch.where(earlier[..., None], own.values, values),
            torch.where(earlier[..., None], own.valid, valid),
            torch.where(earlier, own.frames, frames[:, None]),
        )
        return targets, Keys(rows, frames, group)
