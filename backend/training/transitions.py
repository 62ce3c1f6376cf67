"""Windows that leave one motion for another.

In recorded motion the past nearly always tells what comes next, so a model can ignore its text, and
then never starts what a beat asks for. A transition has the past of one window, and a future that
fades into the best matching window of some other meaning, as a game's motion matching would.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..diffusion import features

_CANDIDATES = 24
_COMPARED_FRAMES = (2, 8, 14)
_CHUNK = 8192
_PLACED = slice(features.POSITIONS, features.POSITIONS + 21)
_HEAD, _WRISTS, _TOES, _ANKLES = 0, slice(1, 3), slice(3, 5), slice(5, 7)
# In metres and m/s. Beyond these a fade would float the body up, or pass an arm through itself.
_MOST_RISE, _MOST_DROP, _MOST_HEAD_GAP, _MOST_HAND_GAP, _MOST_SPEED_GAP = 0.25, 0.4, 0.7, 0.95, 4.0
_ALOFT, _VISIBLE = 0.25, 0.2


@dataclass(frozen=True)
class Transitions:
    """Fades that begin on a window's present.

    Attributes:
        into: The row at which each one's second motion stands when the fade begins.
        fade: Its length in frames.
        course: The root's ground position and heading from then on, shape (count, frames, 3).
    """

    into: Tensor
    fade: Tensor
    course: Tensor

    def over(self, own: Tensor, rows: Tensor, which: Tensor, ahead: Tensor) -> Tensor:
        """The first motion's rows ``own``, ``ahead`` frames on, with the fades applied."""
        coming = ahead.clamp(min=0)
        weight = _eased(coming / self.fade[which, None])[..., None]
        mixed = own.lerp(rows[self.into[which, None] + coming], weight)
        course = self.course[which[:, None], coming]
        mixed[..., :3] = torch.where(ahead[..., None] > 0, course, own[..., :3])
        return mixed

    def to(self, device: torch.device) -> "Transitions":
        return Transitions(self.into.to(device), self.fade.to(device), self.course.to(device))


@dataclass(frozen=True)
class Matches:
    """For each first motion, the way into the nearest of its candidates.

    Attributes:
        smooth: The fade looks like something that a body could do.
        visible: The body ends up doing something else than holding its pose.
        on_its_way: The first motion is rising toward a second that is too high to fade into.
    """

    transitions: Transitions
    smooth: Tensor
    visible: Tensor
    on_its_way: Tensor


def match(rows: Tensor, now: Tensor, pool: Tensor, spans: Tensor, frames: int) -> Matches:
    """Fade from each row ``now`` into a row of ``pool``.

    Args:
        spans: For each, the start and the length of its candidates' part of the pool.
        frames: How many rows must follow each of them in its clip.
    """
    signs, generator = _signs(rows), torch.Generator().manual_seed(0)
    compared = torch.tensor(_COMPARED_FRAMES).clamp(max=frames - 1)
    parts = []
    for first, span in zip(now.split(_CHUNK), spans.split(_CHUNK), strict=True):
        picks = torch.rand(len(first), _CANDIDATES, generator=generator) * span[:, 1:]
        candidates = pool[span[:, :1] + picks.long().minimum(span[:, 1:] - 1)]
        gaps = signs[candidates[..., None] + compared] - signs[first[:, None, None] + compared]
        second = candidates.gather(1, gaps.square().sum(dim=(2, 3)).argmin(1, keepdim=True))[:, 0]
        ahead, columns = torch.arange(frames + 1), rows[:, : _PLACED.stop]
        fades = _fades(columns[first[:, None] + ahead], columns[second[:, None] + ahead])
        parts.append((second, *fades))
    into, fade, course, *flags = (torch.cat(each) for each in zip(*parts, strict=True))
    return Matches(Transitions(into, fade, course), *flags)


def _eased(share: Tensor) -> Tensor:
    share = share.clamp(max=1)
    return share * share * (3 - 2 * share)


def _joints(rows: Tensor) -> Tensor:
    return rows[..., _PLACED].unflatten(-1, (-1, 3))


def _steps(rows: Tensor) -> Tensor:
    """From each frame to the next, along its own heading: two distances and a turn."""
    change, heading = rows[..., :3].diff(dim=-2), rows[..., :-1, features.HEADING]
    return torch.cat([features.turned(change[..., :2], -heading), change[..., 2:]], dim=-1)


def _signs(rows: Tensor) -> Tensor:
    """What two frames must share for a fade between them to pass unseen. The feet count most."""
    joints = _joints(rows[:-1])
    parts = [
        (joints[:, _ANKLES] * torch.tensor([1.0, 1.0, 2.0])).flatten(1),
        0.3 * joints[:, _WRISTS].flatten(1),
        1.5 * rows[:-1, features.HEIGHT, None],
        _steps(rows) * torch.tensor([4.0, 4.0, 1.5]),
    ]
    return torch.cat(parts, dim=1)


def _fades(first: Tensor, second: Tensor) -> tuple[Tensor, ...]:
    """Each pair's fade, its course, and the three flags of `Matches`."""
    frames = first.shape[1] - 1
    middle = min(_COMPARED_FRAMES[1], frames - 1)
    ours, theirs, our_steps, their_steps = (
        *map(_joints, (first, second)),
        *map(_steps, (first, second)),
    )
    apart = (theirs - ours)[:, middle].norm(dim=-1)
    hands, head = apart[:, _WRISTS].amax(dim=1), apart[:, _HEAD]
    rise = (second - first)[:, middle, features.HEIGHT]
    speed = (their_steps - our_steps)[:, middle, :2].norm(dim=-1) * features.FPS
    fade = (11 + torch.stack([14 * hands, 30 * head, 7 * speed]).amax(dim=0)).clamp(max=frames)

    weight = _eased(torch.arange(frames + 1) / fade[:, None])[..., None]
    steps = our_steps.lerp(their_steps, weight[:, 1:])
    # The fade moves the feet under the body. The body moves instead, over the foot that carries it.
    our_feet, their_feet = (
        (each[:, 1:, _TOES] + each[:, 1:, _ANKLES]) / 2 for each in (ours, theirs)
    )
    carries = (our_feet[..., 2].lerp(their_feet[..., 2], weight[:, 1:]) / -0.02).softmax(dim=-1)
    slip = ((their_feet - our_feet)[..., :2] * carries[..., None]).sum(dim=2) * weight.diff(dim=1)
    heading = steps[..., 2].cumsum(dim=1)
    ground = features.turned(steps[..., :2] - slip, heading - steps[..., 2]).cumsum(dim=1)
    course = torch.nn.functional.pad(torch.cat([ground, heading[..., None]], dim=-1), (0, 0, 1, 0))

    lowest = torch.maximum(*(each[:, :middle, _TOES, 2].amin(dim=2) for each in (ours, theirs)))
    smooth = (rise < _MOST_RISE) & (rise > -_MOST_DROP) & (lowest.amax(dim=1) < _ALOFT)
    smooth &= (head < _MOST_HEAD_GAP) & (hands < _MOST_HAND_GAP) & (speed < _MOST_SPEED_GAP)
    moved = (theirs[:, middle:] - ours[:, :1]).norm(dim=-1).amax(dim=(1, 2))
    visible = torch.maximum(moved, course[:, -1].norm(dim=-1)) > _VISIBLE
    risen = (first[:, -1] - first[:, 0])[:, features.HEIGHT]
    return fade, course, smooth, visible, (rise >= _MOST_RISE) & (risen > 0.15)
