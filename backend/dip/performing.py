"""Planning one cue: the network is shown the body mirrored and retimed as its performance was."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch

from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from ..pin.easing import join
from ..pin.goals import Goal
from ..script.cues import Cue
from ..script.stances import FADE_OVERLAP
from ..steering.directions import UNDIRECTED, Directions
from .elbows import unbent
from .library import Library
from .planner import plan

_PAST_FRAMES = 60
# A cue that starts in the last frames of a plan waits for the next plan.
_LATEST_CHANGE = 0.8


def perform(
    library: Library,
    past: Motion,
    cue: Cue,
    now: int,
    rng: np.random.Generator,
    asked: Directions = UNDIRECTED,
) -> Motion:
    """The frames from the take's frame ``now`` on. A hurried cue gives fewer.

    Args:
        cue: Its index may also be `ANY` or `LOCOMOTION`. With a key it must be at its own tempo
            and size.
    """
    model, index = library.locate(cue.index)
    # The past's last frame, and then the plan's.
    clocks = np.full(1 + model.config.future_frames, np.nan)
    if index >= 0 and (own := library.repertoire.performances[cue.index]).kind != "travel":
        clocks[:] = [own.clock(cue.frame(now - 1) + ahead) for ahead in range(len(clocks))]
    device = model.space.spread.device
    with torch.no_grad():
        clock = torch.tensor(clocks[:1]).float().to(device)
        code = model.codes(torch.tensor([index], device=device), clock)
        if cue.mix:
            other = torch.tensor([library.locate(cue.mix[0])[1]], device=device)
            code = code.lerp(model.codes(other, clock), cue.mix[1])
    seen = past
    if cue.tempo != 1:
        seen = past.sample(len(past) - 1 - np.arange(_PAST_FRAMES // 2)[::-1] / cue.tempo)
    if cue.sizing:
        seen = seen[-_PAST_FRAMES // 2 :]
        seen = cue.sizing.of(seen, cue.frame(now - 1) + 1 - len(seen), undone=True)
    goals = [_as_seen(goal, cue, past) for goal in asked.goals]
    if cue.mirrored:
        seen, asked = (
            smpl.mirrored(seen),
            replace(asked, key=asked.key and smpl.mirrored(asked.key)),
        )
    asked = replace(asked, goals=goals)
    arriving = np.count_nonzero(~(clocks[1:] > FADE_OVERLAP))
    planned = plan(model, seen, code, asked, rng, settled=cue.index >= 0, arriving=arriving)
    if model.high_band and not np.isnan(clocks[0]) and asked.key is None:
        planned = model.high_band.laid_over(seen, planned, index, clocks[1:])
    whole = concatenate([seen[-1:], planned])
    whole = smpl.mirrored(whole) if cue.mirrored else whole
    whole = cue.sizing.of(whole, cue.frame(now - 1)) if cue.sizing else whole
    return unbent(whole.sample(np.arange(1, int(len(planned) / cue.tempo) + 1) * cue.tempo))


def at(cues: Sequence[Cue], now: int) -> Cue:
    """The cue that is being acted on a frame."""
    return next((cue for cue in reversed(cues) if cue.start <= now), cues[0])


def through(
    cues: Sequence[Cue],
    past: Motion,
    now: int,
    frames: int,
    step: Callable[[Motion, Cue, int], Motion],
) -> Motion:
    """So many frames, across the cues that start within them.

    Args:
        step: Plans on from a past under one cue, from a frame of the take.
    """
    pieces: list[Motion] = []
    begun, latest = now, now + _LATEST_CHANGE * frames
    while now < begun + frames:
        piece = step(past, at(cues, now), now)
        stop = min((c.start for c in cues if now < c.start < latest), default=begun + frames)
        pieces.append((join(past, piece) if pieces else piece)[: stop - now])
        now += len(pieces[-1])
        if now < begun + frames:
            past = concatenate([past, pieces[-1]])[-_PAST_FRAMES:]
    return concatenate(pieces)


def _as_seen(goal: Goal, cue: Cue, past: Motion) -> Goal:
    """A goal as the network must be shown it, at the performance's own tempo, size and side."""
    frame, position = goal.frame + (goal.frame + 1) * (cue.tempo - 1), goal.position
    if cue.sizing:
        position = past.root[-1] + (position - past.root[-1]) / [*[cue.sizing.travel] * 2, 1]
    if cue.mirrored:
        return Goal(smpl.OPPOSITE[goal.joint], frame, position * [-1, 1, 1], -goal.heading)
    return Goal(goal.joint, frame, position, goal.heading)
