"""Planning the next second of a character's motion with DiP."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import runs, smoothstep
from ...rigs.ik import straighten_hinges
from ...rigs.motion import Motion
from ..diffusion import features
from ..diffusion.view import View, posed
from ..pin.goals import FARTHEST, Goal, key_goals
from ..steering.directions import Directions
from ..steering.leading import is_mid_stride
from . import slots
from .keys import Keys
from .model import Dip
from .slots import Targets

_CANDIDATES = 4
# A rotation that is less sure than the first is lost, from and until it is as sure as the second.
_LOST, _SURE = 0.4, 0.9


def plan(
    model: Dip,
    past: Motion,
    code: Tensor,
    asked: Directions,
    rng: np.random.Generator,
    guidance: float | None = None,
    settled: bool = False,
    arriving: int = 0,
) -> Motion:
    """The frames that follow ``past``, on its skeleton and before pinning.

    With goals, several candidates are sampled and the one that best meets them is kept.

    Args:
        past: At 30 fps. Its first pose holds if it is shorter than the model's prefix.
        code: As `Dip.sample` takes it.
        asked: Only its goals count here, and a key that is near enough to be seen.
        guidance: By default there is none but that on targets.
        settled: The code is a performance's, so the plan is recalled and not sampled.
        arriving: For so many frames the body is on its way into that performance.
    """
    config, device = model.config, model.space.spread.device
    # A body that is upside down has its heading from before it turned over.
    upright = (past.rotations[-config.prefix_frames :, 0, 2, 2] > 0).all()
    seen = config.prefix_frames if upright else max(len(past), config.prefix_frames)
    past = past.sample(np.arange(len(past) - seen, len(past)))
    past = past if asked.key else posed(past)
    view = View(past)
    rows = features.encode(view.motion_in(past))[-config.prefix_frames :]
    rows[:, features.HEADING] -= rows[-1, features.HEADING]
    prefix = torch.from_numpy(rows).float()[None].to(device)
    goals, key = [view.goal_in(goal) for goal in asked.goals], None
    targets = _targets(goals, prefix)
    count = _CANDIDATES if targets.valid.any() else 1
    if asked.key and asked.key_frame < FARTHEST:
        pose = view.motion_in(asked.key)
        goals += key_goals(pose, asked.key_frame)[: 1 if model.takes_keys else None]
        row, frame = prefix.new_tensor(features.encode(pose)), asked.key_frame + 1
        key = Keys(row, torch.tensor([frame], device=device), 1, not is_mid_stride(pose))
        targets = targets if settled else _targets(goals, prefix)
    if settled:
        return _motion(view, model.recall(prefix, code, targets, key)[0], arriving)
    # Noise comes from numpy so that a seed means the same thing on every device.
    noise = rng.standard_normal((config.diffusion_steps, count, model.space.size), np.float32)
    if guidance is None:
        guidance = config.target_guidance if count > 1 and not key else 1.0
    scaled = torch.from_numpy(noise).to(device) * asked.variation
    futures = model.sample(prefix, code, targets, scaled, guidance, key)
    return _motion(view, futures[_costs(futures, targets).argmin() if count > 1 else 0])


def _motion(view: View, planned: Tensor, arriving: int = 0) -> Motion:
    """An arm that must turn right round to arrive, as from overhead, would do so in one frame."""
    rows = planned.cpu().double().numpy()
    motion = straighten_hinges(features.decode(rows))
    rotations = motion.rotations.copy()
    for arm in (list(chain[1:4]) for chain in smpl.ARMS):
        sure = features.sureness(rows, arm[:2])
        for start, stop in runs(sure < _SURE):
            if sure[start:stop].min() < _LOST and start + sure[start:stop].argmin() < arriving:
                first, last = max(start - 1, 0), min(stop, len(rows) - 1)
                even = np.linspace(0, 1, last - first + 1)[:, None]
                ends, shares = rotations[[first, last]][:, None, arm], (even + smoothstep(even)) / 2
                rotations[first : last + 1, arm] = rot.slerp(ends[0], ends[1], shares)
    return view.motion_out(replace(motion, rotations=rotations))


def _targets(goals: Sequence[Goal], like: Tensor) -> Targets:
    """Fill each slot from the earliest goal that concerns it and is near enough to be seen."""
    values, frames = np.full((slots.SLOTS, 3), np.nan), np.ones(slots.SLOTS)
    seen = [goal for goal in goals if goal.frame < FARTHEST]
    for goal in sorted(seen, key=lambda goal: -goal.frame):
        wanted = {slots.HEADING: [np.cos(goal.heading), np.sin(goal.heading), goal.heading]}
        if goal.joint == smpl.PELVIS:
            wanted[slots.GROUND] = [*goal.position[:2], np.nan]
            # A later ground target that this one displaces moves to the pelvis's slot if free.
            if np.isnan(values[0]).all() and not np.isnan(goal.position[0]):
                values[0], frames[0] = values[slots.GROUND], frames[slots.GROUND]
        if goal.joint != smpl.PELVIS or not np.isnan(goal.position[2]):
            wanted[slots.JOINTS.index(goal.joint)] = [*goal.position]
        for slot, value in wanted.items():
            if not np.isnan(value).all():
                values[slot], frames[slot] = value, max(goal.frame + 1, 1)
    parts = (np.nan_to_num(values), ~np.isnan(values), frames)
    return Targets(*(like.new_tensor(part)[None] for part in parts))


def _costs(futures: Tensor, targets: Targets) -> Tensor:
    """How far each candidate is from the targets within it, roughly in metres."""
    missed = slots.misses(futures, targets).norm(dim=-1)
    missed[:, slots.HEADING] *= 0.2
    return missed.sum(dim=1)
