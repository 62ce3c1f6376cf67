"""The skills' experts: which of a pack's clips each is made from."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....rigs.arrays import runs
from ....rigs.motion import Motion
from ...physics.policy.observation import columns
from ...physics.policy.regulator import regulate
from ...physics.simulate import prepared
from ..corpus.pack import Clip
from .augmentation import on_palms
from .experts import Expert, looped
from .skill_commands import CrawlEnvironment, RunEnvironment
from .skill_environment import SkillEnvironment

_WRISTS = columns("place_left_wrist_z", "place_right_wrist_z")
# In metres: a body is on all fours with its wrists below the first, and up with its pelvis over
# the second.
_HANDS_DOWN, _UP = 0.2, 0.87
# In frames: how much of a crawl's walk is kept on either side, and how near its end its loop ends.
_WALK_IN, _WALK_OUT, _LAST = 42, 10, 16
# A crawl is played so much faster, which leaves less time to topple on the way down.
_BRISK = 1.3
# In m/s: the paces of the runs to use, and the one that they are played at.
_PACES, _PACE = (3.0, 3.5), 3.25
# The frames at either end of a run that are not steady.
_UNSTEADY = 20
# A clip goes on for so many frames after the body is fit to be handed back.
_ENDING = 12


def crawl_expert(motion: Motion) -> Expert | None:
    """From a clip that walks, gets down, crawls, gets up and walks on."""
    if not (clip := regulate(on_palms(_quickened(motion, _BRISK)), hands=False)):
        return None
    down = runs(clip.senses[:, _WRISTS].max(axis=1) < _HANDS_DOWN)
    start, stop = max(down, key=lambda span: span[1] - span[0], default=(0, 0))
    up = np.flatnonzero(clip.senses[:, 0] > _UP)
    if not (len(up) and up[0] < start < stop < up[-1]):
        return None
    kept = slice(max(up[up < start][-1] - _WALK_IN, 0), up[up > stop][0] + _WALK_OUT + _ENDING)
    return looped(clip, range(start, stop), range(stop - _LAST, stop), kept, _ENDING)


def run_expert(motion: Motion) -> Expert | None:
    """From a clip that runs straight, at a steady pace."""
    pace = float(np.linalg.norm(motion.root[-1] - motion.root[0])) * motion.fps / len(motion)
    steady = len(motion) > 4 * _UNSTEADY and _PACES[0] < pace < _PACES[1]
    if not (steady and (clip := regulate(_quickened(motion, _PACE / pace)))):
        return None
    frames = range(_UNSTEADY, len(clip.senses) - _UNSTEADY)
    return looped(clip, frames, frames, None)


@dataclass(frozen=True)
class Recipe:
    captions: str
    expert: Callable[[Motion], Expert | None]
    environment: type[SkillEnvironment]


RECIPES = {
    "crawl": Recipe(r"walk,? (to )?crawl.*", crawl_expert, CrawlEnvironment),
    "run": Recipe("run neutral", run_expert, RunEnvironment),
}


def expert_of(recipe: Recipe, clips: tuple[Clip, ...]) -> Expert | None:
    """From the cleanest clip that will do. A policy that is shown two ways takes their mean."""
    named = [clip for clip in clips if re.fullmatch(recipe.captions, clip.caption.lower().strip())]
    experts = (recipe.expert(clip.motion) for clip in sorted(named, key=lambda clip: -clip.weight))
    return next(filter(None, experts), None)


def _quickened(motion: Motion, factor: float) -> Motion:
    return prepared(motion.sample(np.arange(0, len(motion) - 1, factor)))
