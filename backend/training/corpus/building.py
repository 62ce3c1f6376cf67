"""Turning folders of captioned BVH or AMASS files into a training pack."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ....rigs.contacts import lowest_point, speeds
from ....rigs.errors import InputError, shown
from ....rigs.motion import Motion
from ...diffusion.features import FPS
from ...diffusion.text import DEFAULT_ENCODER, TextEncoder
from ...inbetween.laps import repeated
from ...script.repertoire import Action, Repertoire
from .cleaning import SHORTEST, clean
from .cycles import repeat_stride
from .labels import SHIPPED_LABELS, Label, Labels, read_labels
from .pack import RECORDED, Clip, Pack
from .performances import LONGEST, Cut, captioned, cut
from .recordings import retargeted
from .trials import Trial, read_trials

_UNEVEN = "not-flat-ground"
_UNUSABLE = {"swimming", "root-suspect"}
# Takes start from a held pose, so a clip that starts or ends at rest has that pose held a while.
_HOLD_FRAMES, _AT_REST = 12, 0.45
# A short cycle is cleaned as several passes, so that its ends are treated as its middle is.
_CYCLE_FRAMES = 150

_Stretches = list[tuple[int, Motion]]


def build_pack(
    folders: Sequence[Path],
    up: str = "Y",
    text_encoder: str = DEFAULT_ENCODER,
    tables: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pack:
    """Retarget and clean every trial that is fit for a flat floor, and cut out its performances.

    Trials are also kept as they were recorded: in-betweens must suit such motion, stairs and noise
    included, and are measured on it.

    Args:
        up: The BVH files' up axis, Y or Z.
        tables: A folder with a repertoire's tables. Without one, each caption is a performance.
    """
    labels = read_labels(tables) if tables else Labels({}, {}, ())
    clips: list[Clip] = []
    recorded: list[Clip] = []
    cuts: list[Cut] = []
    with TemporaryDirectory() as scratch:
        # Without markers there are no hands or toes to retarget.
        trials = [t for t in read_trials(folders, Path(scratch)) if "markerless" not in t.flags]
        _check_labels(labels, trials)
        encoder = TextEncoder(text_encoder)
        for done, trial in enumerate(trials, start=1):
            own = labels.by_trial.get(trial.name, [])
            whole, rate = retargeted(trial, up)
            caption, weight = trial.captions[0].text, min(trial.sample_hz / FPS, 1) ** 1.5
            # Of ordinary training trials every other is enough, and keeps the pack small.
            if trial.split != "train" or done % 2 or _UNEVEN in trial.flags:
                grounded = whole.moved((0, 0, -float(np.percentile(lowest_point(whole), 15))))
                split, flags = RECORDED[trial.split], tuple(sorted(trial.flags))
                recorded.append(Clip(trial.name, split, caption, weight, grounded, flags))
            stretches = _stretches(trial, whole, rate, own) if own or _usable(trial) else []
            for _, stretch in stretches if _usable(trial) else ():
                # Keyframed clips are exaggerated, and no guide to how people move in general.
                if "keyframed" not in trial.flags:
                    clips.append(Clip(trial.name, trial.split, caption, weight, _padded(stretch)))
            if tables:
                cuts += [_labelled(trial, label, len(whole), stretches) for label in own]
            elif trial.split == "train":
                cuts += _captioned(trial, len(whole), stretches)
            progress(done, len(trials))
    if not cuts:
        named = " and ".join(map(str, folders))
        raise InputError(f"{named} has no captioned motion of a second or more on a flat floor.")
    names = dict.fromkeys(each.performance.action for each in cuts)
    actions = tuple(labels.actions.get(name, Action(name)) for name in names)
    repertoire = Repertoire(actions, tuple(each.performance for each in cuts), labels.unknown)
    return Pack(
        (*clips, *recorded),
        repertoire,
        tuple(each.motion for each in cuts),
        encoder.encode([text for text, _ in repertoire.phrases]).double().numpy(),
        text_encoder,
        complete=tables == SHIPPED_LABELS,
    )


def _check_labels(labels: Labels, trials: Sequence[Trial]) -> None:
    splits = {trial.name: trial.split for trial in trials}
    for name, (label, *_) in labels.by_trial.items():
        if name not in splits:
            raise InputError(f"{label.place} names {shown(name)}, which no captions.csv has.")
        if splits[name] != "train":
            raise InputError(f"{label.place} names {shown(name)}, which is held out of training.")


def _usable(trial: Trial) -> bool:
    # Stools are flagged as uneven ground too, and the corpus has little other sitting.
    sits = any(re.match(r"sit\b", caption.text) for caption in trial.captions)
    return not trial.flags & _UNUSABLE and (sits or _UNEVEN not in trial.flags)


def _stretches(trial: Trial, motion: Motion, rate: float, labels: list[Label]) -> _Stretches:
    """The trial's clean stretches, each with its first frame, which may lie before the trial's."""
    lead, period = 0, len(motion) - 1
    if trial.loops and 0 < period < _CYCLE_FRAMES:
        passes = max(-(-_CYCLE_FRAMES // period), 3)
        motion, lead = repeated(motion, passes), passes // 2 * period
    elif labels and len(motion) < SHORTEST:
        motion = motion.sample(np.arange(SHORTEST))
    glitches = [lead + round(frame * FPS / rate) for frame in trial.glitches]
    vetted = [(lead + label.first, lead + label.last + 1) for label in labels]
    return [(start - lead, stretch) for start, stretch in clean(motion, glitches, vetted)]


def _padded(stretch: Motion) -> Motion:
    longer = repeat_stride(stretch)
    fastest = speeds(longer.positions, FPS).max(axis=1)
    before, after = (_HOLD_FRAMES * (end.mean() < _AT_REST) for end in (fastest[:3], fastest[-3:]))
    return longer.sample(np.arange(-before, len(longer) + after))


def _labelled(trial: Trial, label: Label, length: int, stretches: _Stretches) -> Cut:
    if label.last >= length:
        raise InputError(f"{label.place} ends after its clip's last frame, which is {length - 1}.")
    start, stretch = next(each for each in reversed(stretches) if each[0] <= label.first)
    is_cycle = trial.loops and (label.first, label.last) == (0, length - 1)
    return cut(label.performance, stretch[label.first - start : label.last + 1 - start], is_cycle)


def _captioned(trial: Trial, length: int, stretches: _Stretches) -> Iterator[Cut]:
    for caption in trial.captions:
        for start, stretch in stretches:
            first = max(round(caption.start * FPS), start)
            stop = min(round(min(caption.end * FPS + 1, length)), start + len(stretch))
            if stop - first >= SHORTEST:
                pieces = -(-(stop - first) // LONGEST)
                for frames in np.array_split(np.arange(first, stop), pieces):
                    source = f"{trial.name}:{frames[0]}-{frames[-1]}"
                    yield captioned(source, caption.text, stretch.sample(frames - start))
