"""Planning the next second of a character's motion with DiP."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...rigs import smpl
from ...rigs.ik import straighten_hinges
from ...rigs.motion import Motion
from ..diffusion import features
from ..diffusion.view import View, posed
from ..pin.goals import Goal, key_goals
from ..planning import NO_AIMS, Aims
from . import targets as slots
from .keys import Keys
from .leading import is_mid_stride
from .model import Dip
from .steering import Gait, gait_of
from .targets import Targets

_CANDIDATES = 4
_KEYED_GUIDANCE = 2.5
# Stronger guidance exaggerates a motion beyond what a simulated body can balance through.
_SIMULATED_GUIDANCE = 2.0
_SETTING_OFF_PLANS = 3


def plan(
    model: Dip,
    past: Motion,
    text: Tensor | None,
    goals: Sequence[Goal],
    rng: np.random.Generator,
    text_leads: bool = False,
    aims: Aims = NO_AIMS,
) -> Motion:
    """The frames that follow ``past``, on its skeleton and before pinning.

    With goals, several candidates are sampled and the one that best meets them is kept.

    Args:
        past: At 30 fps. Its first pose holds if it is shorter than the model's prefix.
        goals: On the plan's clock, where frame 0 follows the last of ``past``.
        text_leads: Guide as strongly as for text alone, because the goals need not be met exactly.
        aims: Its trails and velocity do not count here, nor a key too far off to be seen.
    """
    config, device = model.config, model.space.spread.device
    past = past.sample(np.arange(len(past) - config.prefix_frames, len(past)))
    past = past if aims.key else posed(past)
    view = View(past)
    prefix = torch.from_numpy(features.encode(view.motion_in(past))).float()[None].to(device)
    goals, key = [view.goal_in(goal) for goal in goals], None
    targets = _targets(goals, prefix)
    count = _CANDIDATES if targets.valid.any() else 1
    if aims.key and aims.key_frame < slots.FARTHEST:
        pose = view.motion_in(aims.key)
        goals += key_goals(pose, aims.key_frame)[: 1 if model.takes_keys else None]
        row, frame = prefix.new_tensor(features.encode(pose)), aims.key_frame + 1
        key = Keys(row, torch.tensor([frame], device=device), 1, not is_mid_stride(pose))
        targets = _targets(goals, prefix)
    # Noise comes from numpy so that a seed means the same thing on every device.
    noise = rng.standard_normal((config.diffusion_steps, count, model.space.size), np.float32)
    guidance = config.guidance if text_leads or count == 1 else config.target_guidance
    guidance = min(guidance, _SIMULATED_GUIDANCE) if aims.simulated else guidance
    scaled = torch.from_numpy(noise).to(device) * aims.variation
    futures = model.sample(prefix, text, targets, scaled, _KEYED_GUIDANCE if key else guidance, key)
    best = futures[_costs(futures, targets).argmin() if count > 1 else 0]
    return view.motion_out(straighten_hinges(features.decode(best.cpu().double().numpy())))


def natural_gait(model: Dip, text: Tensor | None) -> Gait:
    """How the model travels under a text, found by letting it set off from standing."""
    if text is None:
        return Gait(1.0, 0.0)
    going, rng = smpl.standing(), np.random.default_rng(0)
    for _ in range(_SETTING_OFF_PLANS):
        going = plan(model, going, text, (), rng)
    return gait_of(going)


def _targets(goals: Sequence[Goal], like: Tensor) -> Targets:
    """Fill each slot from the earliest goal that concerns it and is near enough to be seen."""
    values, frames = np.full((slots.SLOTS, 3), np.nan), np.ones(slots.SLOTS)
    seen = [goal for goal in goals if goal.frame < slots.FARTHEST]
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
