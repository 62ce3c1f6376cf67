"""The bench's parts on the prompt suite, its takes' foot slide, and takes of a minute."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from ....bridge.shot import Beat, Shot
from ....rigs.contacts import lowest_point, speeds
from ....rigs.motion import Motion
from ...takes import Backend
from .. import measures
from ..checks import CHECKS
from ..suite import SuitePrompt, shot_of, shows, suite, word_runs
from .amdm import exploded, froze, left_the_floor

_Figures = dict[str, float]
_Cases = Iterator[tuple[str, _Figures]]
_SEEDS, _LONG_SECONDS, _BEAT_SECONDS = 3, 60, 5
_FLIGHT, _TRAVELLING = 0.04, 0.5
# Actions that go on for as long as they are asked for. Each is also the name of its check.
_LASTING = ("walk", "run", "sneak", "dance")


def prompts(backend: Backend, physics: str, seeds: int = _SEEDS) -> _Cases:
    """Every known line with every seed. A take that falls does not pass."""
    lines, passes = [line for line in suite() if line.check], Counter[SuitePrompt]()
    motions, reports = [], []
    for index, line in enumerate(lines):
        # Prompts that shared their seeds would share their luck.
        for seed in range(_SEEDS * index, _SEEDS * index + seeds):
            take = backend.make_take(replace(shot_of(line, seed), physics=physics))
            passes[line] += shows(line, take.motion) and not take.report.fell
            motions.append(take.motion[:])
            reports.append(take.report)
    figures = {"prompts": len(lines), "takes": len(motions)}
    shares = {"passed, %": 100 * passes.total() / len(motions)}
    if physics != "off":
        shares["fell, %"] = 100 * float(np.mean([report.fell for report in reports]))
        shares["physical, %"] = 100 * float(np.mean([report.physical for report in reports]))
    yield f"prompt suite, physics {physics}", {**figures, **shares}
    missed = {line.text: passes[line] for line in lines if passes[line] < seeds}
    yield f"prompt suite, physics {physics}, passes of {seeds} where any failed", {**missed}
    yield f"foot slide, prompt suite, physics {physics}", _sliding(motions)


def words(backend: Backend) -> _Cases:
    """How the suite's lines are read. One that is read as another action is silently wrong."""
    lines, phrases = suite(), backend.models.library.repertoire.phrases
    read = {line: backend.models.words.read(line.text).action for line in lines}
    known, unknown = ([line for line in lines if bool(line.check) == is_] for is_ in (True, False))
    wrong = [line for line in lines if read[line] and read[line] not in line.actions]
    runs = {run for text, action in phrases if action for run in word_runs(text)}
    yield (
        "words",
        {
            "known prompts": len(known),
            "sharing three words with a wording, %": _share(
                known, lambda e: word_runs(e.text) & runs
            ),
            "read rightly, %": _share(known, lambda line: read[line] in line.actions),
            "reported as unknown, %": _share(known, lambda line: read[line] is None),
            "unknown prompts": len(unknown),
            "unknown and acted, %": _share(unknown, lambda line: read[line]),
            "silent wrong, % of all": 100 * len(wrong) / len(lines),
        },
    )


def _share(lines: Sequence[SuitePrompt], holds: Callable[[SuitePrompt], object]) -> float:
    return 100 * sum(bool(holds(line)) for line in lines) / len(lines)


def _pace(motion: Motion) -> float:
    return float(speeds(motion.root[:, :2], motion.fps).mean())


def _sliding(motions: Sequence[Motion]) -> _Figures:
    """Motion on the spot hardly slides, so that which travels is also given by itself."""
    grounded = [motion for motion in motions if lowest_point(motion).max() <= _FLIGHT]
    groups = {"flightless": grounded, "travelling": [m for m in grounded if _pace(m) > _TRAVELLING]}
    figures: _Figures = {}
    for name, group in groups.items():
        figures[name] = len(group)
        if group:
            slides = [100 * measures.foot_slide(motion) for motion in group]
            figures[f"{name}, slide, median, cm/s"] = float(np.median(slides))
            figures[f"{name}, slide, worst, cm/s"] = max(slides)
            figures[f"{name}, float, median, cm"] = 100 * float(
                np.median([*map(measures.floating, group)])
            )
    return figures


def long_shots() -> list[Shot]:
    """Each lasting action for a minute, and then all of those in turn."""
    frames, beat = _LONG_SECONDS * 30, _BEAT_SECONDS * 30
    turns = zip(cycle(_LASTING), range(0, frames, beat), strict=False)
    beats: list[tuple[Beat, ...]] = [(Beat(text, (1, frames)),) for text in _LASTING]
    beats.append(tuple(Beat(text, (start + 1, start + beat)) for text, start in turns))
    return [Shot((1, frames), seed=seed, beats=each) for seed, each in enumerate(beats)]


def endurance(backend: Backend, physics: str) -> _Cases:
    """Takes of a minute, judged by the faults that A-MDM's are."""
    shots = long_shots()
    takes = [backend.make_take(replace(shot, physics=physics)) for shot in shots]
    motions = [take.motion for take in takes]
    faults = {"froze": froze, "exploded": exploded, "left the floor": left_the_floor}
    figures: _Figures = {"takes": len(takes)}
    figures |= {name: sum(map(fault, motions)) for name, fault in faults.items()}
    count = round(_BEAT_SECONDS * motions[0].fps)
    for name, beat, frames in (("first", 0, slice(count)), ("last", -1, slice(-count, None))):
        right = (CHECKS[s.beats[beat].text](m[frames]) for s, m in zip(shots, motions, strict=True))
        figures[f"right action, {name} {_BEAT_SECONDS} s"] = sum(right)
    figures |= {} if physics == "off" else {"falls": sum(take.report.fell for take in takes)}
    yield f"DiP for {_LONG_SECONDS} s, physics {physics}", figures
