"""Turning a folder of captioned BVH or AMASS files into a training pack."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...rigs.contacts import lowest_point, speeds
from ...rigs.errors import InputError
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..diffusion.text import DEFAULT_ENCODER, TextEncoder
from .cleaning import clean
from .cycles import repeat_stride
from .grafts import RISE_FRAME, graft_gestures
from .labels import Labels
from .pack import RECORDED, Clip, Pack
from .recordings import retargeted
from .trials import Caption, Trial, read_trials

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

    Trials are also kept as they were recorded: in-betweens must suit such motion, stairs and noise
    included, and are measured on it.

    Args:
        up: The BVH files' up axis, Y or Z.
    """
    clips: list[Clip] = []
    recorded: list[Clip] = []
    labels = Labels()
    with TemporaryDirectory() as scratch:
        trials = read_trials(folder, Path(scratch))
        encoder = TextEncoder(text_encoder)
        for done, trial in enumerate(trials, start=1):
            # Every other training trial is enough, and keeps the pack small.
            as_recorded = trial.split != "train" or done % 2
            if not (as_recorded or _usable(trial)):
                continue
            whole, rate = retargeted(trial, up)
            weight = min(trial.sample_hz / FPS, 1) ** 1.5
            if as_recorded:
                grounded = whole.moved((0, 0, -float(np.percentile(lowest_point(whole), 15))))
                split, caption = RECORDED[trial.split], trial.captions[0].text
                recorded.append(Clip(trial.name, split, caption, weight, grounded))
            for motion, captions in _stretches(trial, whole, rate) if _usable(trial) else ():
                labels.add(len(clips), motion, captions)
                # A slice, so that the clip does not keep its kinematics cached.
                clips.append(Clip(trial.name, trial.split, captions[0].text, weight, motion[:]))
            progress(done, len(trials))
    for clip in list(graft_gestures(clips)):
        labels.add(len(clips), clip.motion[:], [Caption(clip.caption, RISE_FRAME / FPS, np.inf)])
        clips.append(clip)
    rows, meanings, texts = labels.finish({i for i, c in enumerate(clips) if c.split == "train"})
    if not len(rows):
        raise InputError(f"{folder} has no captioned motion of a second or more on a flat floor.")
    text_features = encoder.encode(texts).double().numpy()
    return Pack((*clips, *recorded), rows, meanings, texts, text_features, text_encoder)


def _usable(trial: Trial) -> bool:
    # Stools are flagged as uneven ground too, and the corpus has little other sitting.
    sits = any(re.match(r"sit\b", caption.text) for caption in trial.captions)
    return not trial.flags & _UNUSABLE and (sits or "not-flat-ground" not in trial.flags)


def _stretches(trial: Trial, motion: Motion, rate: float) -> Iterator[tuple[Motion, list[Caption]]]:
    """The trial's clean stretches, each with the captions on its own clock."""
    for start, stretch in clean(motion, [round(f * FPS / rate) for f in trial.glitches]):
        longer = repeat_stride(stretch)
        fastest = speeds(longer.positions, FPS).max(axis=1)
        before, after = (
            _HOLD_FRAMES * (end.mean() < _AT_REST) for end in (fastest[:3], fastest[-3:])
        )
        held = longer.sample(np.arange(-before, len(longer) + after))
        # A caption that reaches either end of the stretch also covers what was added there.
        times = start / FPS + np.array([0.1, len(stretch) / FPS - 0.1])
        own = times + (before - start) / FPS
        captions = []
        for caption in trial.captions:
            first, last = (
                float(np.interp(time, times, own, -np.inf, np.inf))
                for time in (caption.start, caption.end)
            )
            captions.append(replace(caption, start=first, end=last))
        yield held, captions
