"""Drawing DiP's training windows, with the joins and the steering that recordings lack."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.contacts import speeds
from ....rigs.motion import Motion
from ...diffusion import features
from ...pin.goals import FARTHEST
from ...script import stances
from ...script.repertoire import IDLE, POSTURES, WRAP_DELAY, Performance
from ..corpus.pack import Clip
from .blends import blended, eased
from .tracks import clip_tracks, performance_tracks, steps_of

# The shares of windows that arrive from another motion, and that recover from a wrong pose.
_ARRIVING, _RECOVERING = 0.3, 0.35
_MOST_WRONG, _RECOVERY_FRAMES = 0.55, 15
_PARTNERS, _PARTNERS_TRIED = 40_000, 3
# In frames, and in m/s.
_LONGEST_STRIDE, _AT_REST = 56, 0.3
_ANKLES = features.columns(*smpl.ANKLES)
# How much more often than others these are drawn: nearly every shot has one of them.
_EVERYDAY = {IDLE: 2.0, "walk": 4.0, "jog": 2.0, "run": 2.0, "sit down": 2.0, "stand up": 2.0}
# In radians a frame, and in m/s^2: a fast gait cannot turn as tightly as a slow one.
_TURN_SPREAD, _MOST_TURN, _MOST_SWERVE = np.radians(1.8), np.radians(4.5), 4.0
_LEGS = [features.HEIGHT, *features.columns_of(smpl.HIPS + smpl.KNEES + smpl.ANKLES + smpl.TOES)]


@dataclass(frozen=True)
class Windows:
    """A batch, as seen from the last frame of each prefix.

    Attributes:
        rows: The prefix and what follows it, shape (batch, frames, columns).
        remaining: How many of the frames after the prefix are real.
        codes: As `Codes` takes them, with ``clocks``.
    """

    rows: Tensor
    remaining: Tensor
    codes: Tensor
    clocks: Tensor


class ClipWindows:
    """Windows of whole clips, mirrored or not, more often where the body is busy."""

    def __init__(self, clips: Sequence[Clip], prefix: int, future: int, device: torch.device):
        self._tracks, self._prefix = clip_tracks([clip.motion for clip in clips], device), prefix
        interest = [clip.weight * _interest(clip.motion[:], prefix, future) for clip in clips]
        self._odds = [torch.from_numpy(each).to(device) for each in interest]
        self._sums: dict[tuple[bool, ...] | None, Tensor] = {}

    def draw(self, count: int, code: int, among: tuple[bool, ...] | None = None) -> Windows:
        """Args:
        among: Which clips to draw from, if not all.
        """
        if among not in self._sums:
            kept = among or [True] * len(self._odds)
            odds = torch.cat([each * use for each, use in zip(self._odds, kept, strict=True)])
            self._sums[among] = odds.cumsum(0) / odds.sum()
        sums, tracks = self._sums[among], self._tracks
        row = torch.searchsorted(sums, torch.rand(count, device=sums.device).to(sums) * sums[-1])
        track = torch.searchsorted(tracks.starts, row, right=True) - 1
        now = row - tracks.starts[track]
        ahead = torch.arange(1 - self._prefix, FARTHEST + 1, device=row.device)
        rows = tracks.gather(track, (now[:, None] + ahead).clamp(min=0))
        rows[::2] = features.mirrored(rows[::2])
        remaining = tracks.lengths[track] - 1 - now
        rows = features.integrate_(rows, self._prefix - 1)
        return Windows(rows, remaining, torch.full_like(row, code), row * torch.nan)


class PerformanceWindows:
    """Windows of performances. They are never mirrored: the planner mirrors the body instead.

    Args:
        learned: How many of the performances, from the first, are drawn. The rest only lead in.
    """

    def __init__(
        self,
        performances: Sequence[Performance],
        motions: Sequence[Motion],
        prefix: int,
        future: int,
        device: torch.device,
        learned: int | None = None,
    ) -> None:
        self._prefix, self._future, self._device = prefix, future, device
        rest = Performance("", IDLE, "hold", frames=1)
        performances, motions = [*performances, rest], [*motions, smpl.standing(frames=2)]
        self._tracks = performance_tracks(performances, motions, 2 * FARTHEST, device)
        self._ankles = self._tracks.rows[:, _ANKLES]

        def column(values: Sequence[float | Sequence[float]]) -> Tensor:
            return torch.tensor(values, device=device)

        self._frames = column([each.frames for each in performances])
        self._postures = column(
            [[POSTURES.index(p) for p in (e.start, e.end)] for e in performances]
        )
        self._velocities = column([list(each.velocity) for each in performances])
        self._askew = column([list(each.askew) for each in performances])
        travels = column([each.kind == "travel" for each in performances])
        odds = column([_odds(*pair) for pair in zip(performances, motions, strict=True)])
        odds[len(performances) - 1 if learned is None else learned :] = 0
        self._timed_odds, self._gait_odds = odds * ~travels, odds * travels
        self._rests = torch.stack([_rest(*p) for p in zip(performances, motions, strict=True)])
        self._rests = self._rests.to(device)
        self._partners = _partners(performances).to(device)

    @cached_property
    def gait_share(self) -> float:
        return float(self._gait_odds.sum() / (self._gait_odds + self._timed_odds).sum())

    def free(self, count: int) -> Tensor:
        """The rows of windows of every kind that have no targets."""
        gaits = round(self.gait_share * count)
        drawn = [self.timed(count - gaits)] if gaits < count else []
        drawn += [self.gaits(gaits, steered=False)] if gaits else []
        return torch.cat([each.rows for each in drawn])

    def timed(self, count: int) -> Windows:
        """Windows of performances that have a clock."""
        track = torch.multinomial(self._timed_odds, count, replacement=True)
        ahead = torch.arange(1 - self._prefix, self._future + 1, device=self._device)
        arriving, recovering = int(_ARRIVING * count), int(_RECOVERING * count)
        now = (self._chance(count) * (self._frames[track] + WRAP_DELAY + 5)).long() - 4

        first = track[:arriving]
        opening = stances.of_steps(self._tracks.gather(first, torch.ones_like(first)[:, None]))[
            :, 0
        ]
        partner, leaving, fade = self._partner(self._postures[first, 0], opening)
        age = self._age(fade)
        early = (fade - stances.FADE_OVERLAP + 3 * torch.randn_like(fade)).clamp(min=0).long()
        now[:arriving] = age - early

        rows = self._tracks.gather(track, now[:, None] + ahead)
        share = (age[:, None] + ahead) / fade[:, None]
        before = self._partner_rows(partner, (leaving + age)[:, None] + ahead)
        rows[:arriving] = blended(before, rows[:arriving], eased(share), share)
        rows[:arriving, 1:, features.HEADING] += self._turn(partner, first) * eased(share).diff()
        part = slice(arriving, arriving + recovering)
        rows[part] = self._recovering(rows[part], track[part], now[part], ahead)
        clocks = now + self._chance(count) * 0.6 - 0.3
        rows = features.integrate_(rows, self._prefix - 1)
        return Windows(rows, torch.full_like(now, self._future), track, clocks)

    def gaits(self, count: int, steered: bool) -> Windows:
        """Windows of gaits. Steered ones turn and change pace, which only targets can foretell."""
        track = torch.multinomial(self._gait_odds, count, replacement=True)
        length = FARTHEST if steered else self._future
        ahead = torch.arange(1 - self._prefix, length + 1, device=self._device)
        arriving, recovering = int(_ARRIVING * count), int(_RECOVERING * count)
        now = (self._chance(count) * self._frames[track]).long()

        first = track[:arriving]
        usual = stances.of_steps(self._tracks.gather(first, now[:arriving, None]))[:, 0]
        partner, leaving, fade = self._partner(self._postures[first, 0], usual)
        age = self._age(fade)
        before = self._partner_rows(partner, (leaving + age)[:, None] + ahead)
        middle = (self._prefix - 1 - age + fade.long() // 3).clamp(0, len(ahead) - 1)
        seen = before[torch.arange(arriving, device=self._device), middle]
        now[:arriving] = self._in_step(first, seen) - ahead[middle]

        if steered:
            rows = self._steered(track, now, ahead)
        else:
            rows = self._tracks.gather(track, now[:, None] + ahead)
        weight = eased((age[:, None] + ahead) / fade[:, None])
        rows[:arriving] = blended(before, rows[:arriving], weight)
        rows[:arriving, 1:, features.HEADING] += self._turn(partner, first) * weight.diff()
        part = slice(arriving, arriving + recovering)
        rows[part] = self._recovering(rows[part], track[part], None, ahead)
        rows = features.integrate_(rows, self._prefix - 1)
        return Windows(rows, torch.full_like(now, length), track, now * torch.nan)

    def _chance(self, *shape: int) -> Tensor:
        return torch.rand(*shape, device=self._device)

    def _age(self, fade: Tensor) -> Tensor:
        """How many frames ago each fade began. Most often it is about to."""
        age = self._chance(len(fade)) * (fade + self._prefix / 2)
        return age.long() * (self._chance(len(fade)) > 0.45)

    def _partner(self, posture: Tensor, stance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Motions from which stances can be reached: their tracks, frames and fade lengths."""
        picks = torch.randint(_PARTNERS, (len(posture), _PARTNERS_TRIED), device=self._device)
        track, frame = self._partners[posture[:, None], picks].unbind(-1)
        seen = stances.of_steps(self._tracks.rows[self._tracks.starts[track] + frame])
        seen[::2] = stances.mirrored(seen[::2])
        fades = stances.fade_frames(seen, stance[:, None])
        best = fades.clamp(min=stances.LONGEST_FADE).argmin(dim=1, keepdim=True)
        track, frame, fade = (each.gather(1, best)[:, 0] for each in (track, frame, fades))
        return track, frame, fade.clamp(max=stances.LONGEST_FADE)

    def _partner_rows(self, track: Tensor, frames: Tensor) -> Tensor:
        rows = self._tracks.gather(track, frames)
        rows[::2] = features.mirrored(rows[::2])
        return rows

    def _turn(self, partner: Tensor, track: Tensor) -> Tensor:
        """How far the pelvis turns in each fade, so that the body goes on facing the same way."""
        before = self._askew[partner, 1]
        before[::2] *= -1
        return (before - self._askew[track, 0])[:, None]

    def _in_step(self, track: Tensor, rows: Tensor) -> Tensor:
        """The frame of each gait whose feet are most like a row's. From rest, the left leads."""
        frames = torch.arange(_LONGEST_STRIDE, device=self._device)
        own = self._ankles[self._tracks.starts[track, None] + frames]
        gaps = (own - rows[:, None, _ANKLES]).square().sum(dim=-1)
        resting = rows[:, :2].norm(dim=-1, keepdim=True) * features.FPS < _AT_REST
        apart = ((own[..., :2] - own[..., 3:5]) * self._velocities[track, None]).sum(dim=-1)
        return (gaps[:, :-1] + (resting & (apart.diff() < 0))).argmin(dim=1)

    def _recovering(self, rows: Tensor, track: Tensor, now: Tensor | None, ahead: Tensor) -> Tensor:
        """The same windows after a prefix that is off in pose, in pace and against its clock."""
        count, present = len(rows), rows[:, self._prefix - 1]
        late = now is not None and now > self._frames[track] // 2
        posture = self._postures[track, late * torch.ones_like(track)]
        partner, frame, _ = self._partner(posture, stances.of_steps(present))
        offset = self._partner_rows(partner, frame[:, None]) - present[:, None]
        offset[..., : features.HEIGHT] *= 0.3
        offset *= _MOST_WRONG * self._chance(count, 1, 1) ** 1.5
        wrong = rows
        if now is not None:
            lag = (1.5 * torch.randn(count, device=self._device)).round().long()
            wrong = self._tracks.gather(track, (now - lag)[:, None] + ahead)
        share = (ahead / _RECOVERY_FRAMES).expand(count, -1)
        return blended(wrong + offset, rows, eased(share))

    def _steered(self, track: Tensor, now: Tensor, ahead: Tensor) -> Tensor:
        count = len(track)

        def changing(values: Tensor) -> Tensor:
            start, frames = self._chance(count, 1) * 60 - 25, 14 + self._chance(count, 1) * 22
            return values[:, :1].lerp(values[:, 1:], eased((ahead - start) / frames))

        kind, any_stride = self._chance(count, 2), 0.3 + 0.85 * self._chance(count, 2)
        stride = changing(torch.where(kind < 0.35, 1, any_stride * (kind < 0.85)))
        rate = (0.8 + 0.2 * stride) * (0.92 + 0.25 * self._chance(count, 1) ** 2)
        phase = rate.cumsum(dim=1)
        rows = self._tracks.gather(track, now[:, None] + phase - phase[:, self._prefix - 1, None])
        rows[..., : features.HEIGHT] *= rate[..., None]
        rows = blended(self._rests[track, None].expand_as(rows), rows, stride)

        pace = self._velocities[track].norm(dim=1, keepdim=True) * stride
        most = (_MOST_SWERVE / features.FPS / pace.clamp(min=0.1)).clamp(max=_MOST_TURN)
        turns = _TURN_SPREAD * torch.randn(count, 2, device=self._device)
        turns = changing(turns * (self._chance(count, 2) < 0.7)).clamp(-most, most)
        rows[..., features.HEADING] += turns * (stride / 0.3).clamp(max=1)
        crab = changing(0.1 * torch.randn(count, 2, device=self._device))
        rows[..., :2] = features.turned(rows[..., :2], crab)
        return rows


def _odds(performance: Performance, motion: Motion) -> float:
    """Long, busy and sudden performances have more to learn."""
    limbs = speeds(motion[:].positions - motion.root[:, None], motion.fps)
    busy = float(np.clip(limbs.mean() + 0.01 * limbs.max() ** 2, 0.07, 2))
    return _EVERYDAY.get(performance.action, 1.0) * (len(motion) + 30) ** 0.7 * busy**0.55


def _rest(performance: Performance, motion: Motion) -> Tensor:
    """The pose in which a gait stops: its own mean, on straight legs if it is upright."""
    row = steps_of(motion).mean(dim=0)
    if performance.start == "standing" and row[features.HEIGHT] > 0.85:
        standing = steps_of(smpl.standing())[0]
        raised = features.columns(smpl.HEAD, *smpl.WRISTS, *smpl.ELBOWS)[2::3]
        row[raised] += standing[features.HEIGHT] - row[features.HEIGHT]
        row[_LEGS] = standing[_LEGS]
    row[: features.HEIGHT] = 0
    return row


def _partners(performances: Sequence[Performance]) -> Tensor:
    """For each posture, tracks and frames from which a body may be asked for something else."""
    rng, pools = np.random.default_rng(0), []
    for posture in POSTURES:
        own = [i for i, each in enumerate(performances) if each.end == posture]
        own = own or list(range(len(performances)))
        everyday = [i for i in own if performances[i].action in _EVERYDAY] or own
        # The last is the pose that a rig stands in before it has any motion.
        groups = (own, own, everyday, everyday, own[-1:] if posture == "standing" else own)
        track = np.concatenate([rng.choice(each, _PARTNERS // len(groups)) for each in groups])
        frames = np.array([each.frames for each in performances])[track]
        steady = np.array([e.steady if e.loops else e.frames - 1 for e in performances])[track]
        # Some are cut short by the next beat.
        settled = np.array([each.start == each.end for each in performances])[track]
        earliest = steady * ~(settled & (rng.random(len(track)) < 0.25))
        pools.append(np.stack([track, rng.integers(earliest, np.maximum(frames, earliest + 1))], 1))
    return torch.from_numpy(np.stack(pools))


def _interest(motion: Motion, prefix: int, future: int) -> FloatArray:
    """How often to draw the window whose prefix ends on each frame; 0 where none fits."""
    sums = np.cumsum(np.pad(speeds(motion.positions, motion.fps).mean(axis=1), (1, 0)))
    now = np.arange(prefix - 1, len(motion) - future)
    before = (sums[now + 1] - sums[now + 1 - prefix]) / prefix
    after = (sums[now + 1 + future] - sums[now + 1]) / future
    # Setting off is rare in mocap, and is how nearly every take begins.
    onset = (before < 0.2) & (after > 2 * before + 0.05)
    interest = np.zeros(len(motion))
    interest[now] = np.clip(after, 0.08, 0.6) ** 0.7 * np.where(onset, 5, 1)
    return interest
