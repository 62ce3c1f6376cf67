"""Turning a folder of captioned BVH into a training pack."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...rigs.bvh import read_bvh
from ...rigs.contacts import speeds
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ...rigs.retarget import to_smpl
from ..diffusion.features import FPS
from ..diffusion.text import DEFAULT_ENCODER, TextEncoder
from .cleaning import clean
from .labels import Labels
from .pack import Clip, Pack
from .trials import Trial, read_trials

_UNUSABLE = {"swimming", "root-suspect"}
# Takes start from a held pose, so a clip that starts or ends at rest has that pose held a while.
_HOLD_FRAMES, _AT_REST = 12, 0.45


def build_pack(
    folder: Path,
    up: str = "Y",
    text_encoder: str = DEFAULT_ENCODER,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pack:
    """Retarget, clean and label every trial that is fit for a flat floor.

    Args:
        up: The files' up axis, Y or Z.
    """
    clips: list[Clip] = []
    labels = Labels()
    with TemporaryDirectory() as scratch:
        trials = [trial for trial in read_trials(folder, Path(scratch)) if _usable(trial)]
        encoder = TextEncoder(text_encoder)
        for done, trial in enumerate(trials, start=1):
            for start, motion in _stretches(trial, up):
                captions = [
                    replace(caption, start=caption.start - start, end=caption.end - start)
                    for caption in map(lambda c: replace(c, start=c.start or -np.inf), trial.captions)
                ]
                labels.add(len(clips), motion, captions)
                weight = min(trial.sample_hz / FPS, 1) ** 1.5
                kept = Motion(motion.skeleton, FPS, motion.root, motion.rotations)
                clips.append(Clip(trial.name, trial.split, trial.captions[0].text, weight, kept))
            progress(done, len(trials))
    rows, meanings, texts = labels.finish()
    if not len(rows):
        raise InputError(f"{folder} has no captioned motion of a second or more on a flat floor.")
    text_features = encoder.encode(texts).double().numpy()
    return Pack(tuple(clips), rows, meanings, texts, text_features, text_encoder)


def _usable(trial: Trial) -> bool:
    # Stools are flagged as uneven ground too, and the corpus has little other sitting.
    sits = any(re.match(r"sit\b", caption.text) for caption in trial.captions)
    return not trial.flags & _UNUSABLE and (sits or "not-flat-ground" not in trial.flags)


def _stretches(trial: Trial, up: str) -> Iterator[tuple[float, Motion]]:
    """The trial's clean stretches, each with the time in the trial at which it starts."""
    bvh = read_bvh(trial.path)
    try:
        motion = to_smpl(bvh.rig_motion(up)).resampled(FPS)
    except InputError as error:
        raise InputError(f'The clip "{trial.name}": {error}') from error
    for start, stretch in clean(motion, [round(f * FPS / bvh.fps) for f in trial.glitches]):
        fastest = speeds(stretch.positions, FPS).max(axis=1)
        before, after = (_HOLD_FRAMES * (end.mean() < _AT_REST) for end in (fastest[:3], fastest[-3:]))
        yield (start - before) / FPS, stretch.sample(np.arange(-before, len(stretch) + after))
