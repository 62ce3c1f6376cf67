"""Teaching DiP one action from one clip, in about a minute on a CPU."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from ....rigs import smpl
from ....rigs.errors import InputError, shown
from ....rigs.motion import Motion
from ...diffusion.features import FPS
from ...dip.config import DipConfig
from ...dip.library import Library, taught_folder
from ...dip.model import Dip, save_dip
from ...pipeline.performances import performed
from ...script import grammar
from ...script.cues import Casting
from ...script.repertoire import IDLE, TAUGHT, Action, Performance, Repertoire
from ..corpus.cleaning import SHORTEST, clean
from ..corpus.performances import LONGEST, captioned
from ..descent import Objective, optimise
from ..loop import Budget, Progress
from .batches import Batches
from .windows import PerformanceWindows

BUDGET = Budget(minutes=1.25, steps=2500)
_CONFIG = DipConfig(
    width=192, depth=2, hidden=256, prefix_size=96, coefficients=96, batch=96, learning_rate=4e-3
)
_CODE_SIZE, _FIT_WINDOWS, _FEWEST_FRAMES, _LONGEST_NAME = 64, 4000, 8, 100
# So many of the main model's performances, and as many idles and walks, show what may come before.
_LEADING_IN = 24


def file_of(name: str) -> Path:
    """Where an action of this name is kept."""
    key = grammar.plain(name)
    stem = "-".join(re.findall(r"[a-z0-9]+", key))[:40] or "action"
    return taught_folder() / f"{stem}-{hashlib.sha256(key.encode()).hexdigest()[:6]}.safetensors"


def check_length(frames: int) -> None:
    if not _FEWEST_FRAMES <= frames <= LONGEST:
        raise InputError(
            f"The motion lasts {frames / FPS:.1f} s. An action takes from "
            f"{_FEWEST_FRAMES / FPS:.1f} to {LONGEST / FPS:.0f} s, so give a range of its frames."
        )


def teach(
    library: Library,
    motion: Motion,
    name: str,
    wordings: Sequence[str] = (),
    kind: str | None = None,
) -> Iterator[Progress]:
    """Learn the motion, and write `file_of` the name when that is done.

    Args:
        motion: Of the default character at 30 fps, with the floor at any height.
        kind: By default it is a gait if it travels steadily, and otherwise it happens once.
    """
    name, *wordings = (grammar.plain(text) for text in (name, *wordings))
    for text in (name, *wordings):
        if not grammar.stems(grammar.words(text)) or len(text) > _LONGEST_NAME:
            raise InputError(
                f"{shown(text)} cannot name an action. Use up to {_LONGEST_NAME} characters, with "
                "a word that says what is done."
            )
    check_length(len(motion))
    padded = motion.sample(np.arange(max(len(motion), SHORTEST)))
    ((_, cleaned),) = clean(padded, vetted=[(0, len(padded))])
    own = captioned(f"taught:{name}", name, cleaned[: len(motion)], kind)
    side = 1 if own.performance.limb in (smpl.WRISTS[0], smpl.TOES[0]) else -1
    own = replace(own, performance=replace(own.performance, side=side))

    torch.manual_seed(0)
    repertoire = Repertoire((Action(name, TAUGHT, tuple(wordings)),), (own.performance,))
    model, frames = Dip(_CONFIG, "", _CODE_SIZE, repertoire), _CONFIG.prefix_frames
    others, motions = zip(*_leading_in(library, own.performance.start), strict=True)
    windows = PerformanceWindows(
        [own.performance, *others],
        [own.motion, *motions],
        frames,
        _CONFIG.future_frames,
        torch.device("cpu"),
        learned=1,
    )
    travels = own.performance.kind == "travel"
    drawn = windows.gaits(_FIT_WINDOWS, steered=True) if travels else windows.timed(_FIT_WINDOWS)
    model.space.fit(drawn.rows[:, :frames], drawn.rows[:, frames:][:, : _CONFIG.future_frames])
    model.space.half().float()
    loss = Batches(model, _CONFIG.batch, windows).loss
    objective = Objective(model, loss, _CONFIG.batch, _CONFIG.learning_rate)
    with TemporaryDirectory() as scratch:
        for report in optimise(objective, BUDGET, Path(scratch, "checkpoint"), {}):
            yield report.training
    save_dip(model, file_of(name), {"taught_frames": len(motion)})


def _leading_in(library: Library, posture: str) -> Iterator[tuple[Performance, Motion]]:
    """Motion that ends in a posture. The library's weights hold none, so they act it."""
    casting, rng = Casting(library.repertoire), np.random.default_rng(0)
    own = [index for index, each in enumerate(casting.performances) if each.end == posture]
    everyday = [i for i in own if casting.performances[i].action in (IDLE, "walk", "run")]
    chosen = [*rng.permutation(everyday)[:_LEADING_IN], *rng.permutation(own)[:_LEADING_IN]] or [0]
    for index in map(int, chosen):
        motion, each = performed(library, casting, index), casting.performances[index]
        yield replace(each, frames=len(motion) - each.loops), motion
