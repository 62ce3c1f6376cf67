"""The skills' experts: which of a pack's clips each is made from."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....rigs import smpl
from ....rigs.arrays import runs
from ....rigs.motion import Motion
from ...physics.policy.observation import columns
from ...physics.policy.regulator import regulate
from ...physics.simulate import prepared
from ..corpus.pack import Clip
from .augmentation import on_palms
from .experts import Expert, joined, looped, played
from .skill_commands import CrawlEnvironment, RunEnvironment, SwivelEnvironment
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
# A swivel lasts while it is this far from its first and last headings, in radians. In frames: how
# long its first and last poses are held, and how much is kept before it and after it.
_TURNING, _REST, _WINDING_UP, _SETTLING = 0.09, (6, 30), 12, 10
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
    pace = np.linalg.norm(motion.root[-1] - motion.root[0]) * motion.fps / len(motion)
    steady = len(motion) > 4 * _UNSTEADY and _PACES[0] < pace < _PACES[1]
    if not (steady and (clip := regulate(_quickened(motion, _PACE / pace)))):
        return None
    frames = range(_UNSTEADY, len(clip.senses) - _UNSTEADY)
    return looped(clip, frames, frames, None)


def swivel_expert(motion: Motion) -> Expert | None:
    """From a clip that turns on the spot, and from its mirror image."""
    rested = motion.sample(np.arange(-_REST[0], len(motion) + _REST[1]).clip(0, len(motion) - 1))
    found = []
    for each in (rested, smpl.mirrored(rested)):
        if not (clip := regulate(prepared(each))):
            return None
        gone = np.unwrap(clip.spots[:, 2])
        turning = np.flatnonzero(np.abs(gone[:, None] - gone[[0, -1]]).min(axis=1) > _TURNING)
        if not len(turning):
            return None
        kept = slice(max(turning[0] - _WINDING_UP, 0), turning[-1] + _SETTLING + _ENDING)
        found.append(played(clip, kept, gone[kept][-1], _ENDING))
    return joined(found)


@dataclass(frozen=True)
class Recipe:
    """Attributes:
    captions: One clip is taken for each, since a policy that is shown two ways takes their mean.
    """

    captions: tuple[str, ...]
    expert: Callable[[Motion], Expert | None]
    environment: type[SkillEnvironment]


RECIPES = {
    "crawl": Recipe((r"walk,? (to )?crawl.*",), crawl_expert, CrawlEnvironment),
    "run": Recipe(("run neutral",), run_expert, RunEnvironment),
    "swivel": Recipe(
        tuple(f"turn left {angle}" for angle in (60, 120, 180)), swivel_expert, SwivelEnvironment
    ),
}


def expert_of(recipe: Recipe, clips: tuple[Clip, ...]) -> Expert | None:
    """From the cleanest clips that will do."""
    found, ranked = [], sorted(clips, key=lambda clip: -clip.weight)
    for caption in recipe.captions:
        named = [clip for clip in ranked if re.fullmatch(caption, clip.caption.lower().strip())]
        if expert := next(filter(None, (recipe.expert(clip.motion) for clip in named)), None):
            found.append(expert)
    return joined(found) if found else None


def _quickened(motion: Motion, factor: float) -> Motion:
    return prepared(motion.sample(np.arange(0, len(motion) - 1, factor)))
