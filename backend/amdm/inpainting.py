"""Inpainting: what is asked for replaces the model's own estimate on every denoising step."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ..diffusion import features
from ..diffusion.features import HEADING
from ..pin.goals import Goal
from .model import Edit
from .rollout import Pilot
from .space import COURSE, HORIZONS, OUTLOOK, ROOT, StepSpace
from .waypoints import Waypoints

# In standard deviations of the guess's error. More would only tear the pose apart.
_FARTHEST, _RISING = 4.0, 2.0
_LOWEST_PELVIS, _LOWEST_HEAD, _HIGHEST_WRIST = 0.9, 1.49, 1.15
_HIGHEST_PELVIS, _WIDEST_TOE = 1.02, 0.35
# A limb only partly follows its outlook, so that is led on by what the limb lags.
_INSISTENCE = 1.5
_ENDS = [smpl.PELVIS, smpl.HEAD, *smpl.WRISTS, *smpl.TOES]
_APPROACH_FRAMES = 3


def along(space: StepSpace, course: Waypoints) -> Pilot:
    """Inpaint the root's course."""

    def pilot(index: int, recent: Tensor) -> Edit:
        now = torch.full((len(recent),), index - 1, device=recent.device)
        return with_course(space, course.wanted(now, recent))

    return pilot


def with_course(space: StepSpace, wanted: Tensor) -> Edit:
    """Inpaint one frame's outlook on its course. What is NaN is left to the model."""
    free = wanted.isnan()

    def edit(code: Tensor, step: int, guess: Tensor) -> Tensor:
        painted = space.outlook_code(wanted, guess, slice(0, COURSE), _FARTHEST)
        return torch.cat([code[:, :COURSE].where(free, painted), code[:, COURSE:]], dim=1)

    return edit


def upright(space: StepSpace, root: Pilot | None) -> Pilot:
    """Keep the body up, the wrists down and the feet under it, after whatever leads the root.

    Nothing else would stop a character that waits on its target from squatting or gesturing, or get
    one up that lies on the floor.
    """
    low, high = (space.scale.new_full((space.code_size,), sign * torch.inf) for sign in (-1, 1))
    low[COURSE], low[COURSE + 3] = _LOWEST_PELVIS, _LOWEST_HEAD
    high[[COURSE + 6, COURSE + 9]] = _HIGHEST_WRIST
    high[COURSE] = _HIGHEST_PELVIS
    low[[COURSE + 10, COURSE + 13]], high[[COURSE + 10, COURSE + 13]] = -_WIDEST_TOE, _WIDEST_TOE
    scale = nn.functional.pad(space.scale, (0, space.frame_size), value=1)
    farthest = _RISING * space.spread

    def pilot(index: int, recent: Tensor) -> Edit:
        first = root(index, recent) if root else None
        limits: list[Tensor] = []

        def edit(code: Tensor, step: int, guess: Tensor) -> Tensor:
            # All the steps of a frame have the same guess.
            if not limits:
                limits.append(((low - guess) / scale).minimum(farthest))
                limits.append(((high - guess) / scale).maximum(-farthest))
            return (first(code, step, guess) if first else code).clamp(*limits)

        return edit

    return pilot


def end_places(goals: Iterable[Goal], frames: int) -> FloatArray:
    """Where each end should be on each frame that the outlook sees, as `with_ends` takes it."""
    places = np.full((frames + HORIZONS[0], len(_ENDS), 3), np.nan)
    rows = [
        [goal.frame + index, _ENDS.index(goal.joint), *position]
        for goal in goals
        for index, position in enumerate(goal.positions.tolist())
        if goal.frame + index < len(places) and not np.isnan(position).all()
    ]
    table = np.array(sorted(rows, key=lambda row: row[0])).reshape(-1, 5)
    at, end = table[:, :2].round().astype(int).T
    # The outlook has passed a goal before the body gets there, so each one lingers.
    for offset in (*range(HORIZONS[0] - 1, 0, -1), *range(-_APPROACH_FRAMES, 1)):
        within = (at + offset >= 0) & (at + offset < len(places))
        places[at[within] + offset, end[within]] = table[within, 2:]
    places[:, 0, :2] = np.nan
    return places


def with_ends(space: StepSpace, ends: Tensor, root: Pilot | None) -> Pilot:
    """Inpaint the pelvis's height, the head, wrists and toes, after whatever leads the root.

    Args:
        ends: Their positions on each frame, NaN where free, shape (frames, 6, 3).
    """
    free = ends.isnan().flatten(1).all(dim=1).tolist()

    def pilot(index: int, recent: Tensor) -> Edit | None:
        first, places = root(index, recent) if root else None, ends[index - 1 + HORIZONS[0]]
        if free[index - 1 + HORIZONS[0]]:
            return first
        now = recent[:, 1]
        have = nn.functional.pad(space.body(now), (2, 0)).unflatten(1, (-1, 3))
        behind = (_seen(ends[index], now[:, None]) - have).nan_to_num()
        ahead = _seen(places, now[:, None]) + _INSISTENCE * behind

        def edit(code: Tensor, step: int, guess: Tensor) -> Tensor:
            code = first(code, step, guess) if first else code
            then = (guess[:, :ROOT] + code[:, :ROOT] * space.scale[:ROOT])[:, None]
            wanted = _seen(ahead, then).flatten(1)[:, 2:]
            painted = space.outlook_code(wanted, guess, slice(COURSE, OUTLOOK), _FARTHEST)
            painted = torch.where(wanted.isnan(), code[:, COURSE:OUTLOOK], painted)
            return torch.cat([code[:, :COURSE], painted, code[:, OUTLOOK:]], dim=1)

        return edit

    return pilot


def _seen(points: Tensor, root: Tensor) -> Tensor:
    """Points as seen from a root's ground position and heading."""
    ground = features.turned(points[..., :2] - root[..., :2], -root[..., HEADING])
    return torch.cat([ground, points[..., 2:].expand(*ground.shape[:-1], 1)], dim=-1)
