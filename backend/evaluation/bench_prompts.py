"""The bench's parts on the prompt suite, its takes' foot slide, and takes of a minute."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from ...rigs.contacts import lowest_point, speeds
from ...rigs.motion import Motion
from ..takes import Backend
from ..training.pack import Pack, load_pack
from . import measures
from .bench_amdm import exploded, froze, left_the_floor
from .checks import CHECKS
from .prompts import SUITE, Line, Prompt, shot_of, shows, wording

_Figures = dict[str, float]
_Cases = Iterator[tuple[str, _Figures]]
_SEEDS, _LONG_SECONDS, _BEAT_SECONDS = 3, 60, 5
_FLIGHT, _TRAVELLING = 0.04, 0.5
# Actions that go on for as long as they are asked for.
_LASTING = ("walk", "run", "sneak", "dance", "punch")


def suite(backend: Backend, pack: Path | None, physics: str, seeds: int = _SEEDS) -> _Cases:
    """Every prompt with every seed. A take that falls does not pass."""
    if pack:
        loaded = load_pack(pack, ("test",))
        seen = seen_wordings(loaded)
        yield (
            "prompt suite, wordings",
            {"among the pack's texts": len(seen)} | dict.fromkeys(seen, 1),
        )
        yield "foot slide, test mocap", _sliding([clip.motion for clip in loaded.clips])
    passes: Counter[Prompt] = Counter()
    motions, falls, flagged = [], 0, set()
    for index, prompt in enumerate(SUITE):
        # Prompts that shared their seeds would share their luck.
        for seed in range(_SEEDS * index, _SEEDS * index + seeds):
            take = backend.make_take(shot_of(prompt, physics, seed))
            passes[prompt] += shows(prompt, take.motion) and not take.report.fell
            falls += take.report.fell
            motions.append(take.motion[:])
            if any(span.kind == "prompt" for span in take.report.spans):
                flagged.add(prompt)

    def rate(prompts: Sequence[Prompt]) -> float:
        return 100 * sum(passes[prompt] for prompt in prompts) / (seeds * len(prompts))

    figures = {
        "prompts": len(SUITE),
        "takes": len(motions),
        "passed, %": rate(SUITE),
        "of one beat, %": rate([prompt for prompt in SUITE if len(prompt) == 1]),
        "of changes, %": rate([prompt for prompt in SUITE if len(prompt) > 1]),
        "prompts warned of as unknown": len(flagged),
    }
    figures |= {"of those, %": rate([*flagged])} if flagged else {}
    figures |= {} if physics == "off" else {"falls": falls}
    yield f"prompt suite, physics {physics}", figures
    missed = {" / ".join(line.text for line in p): passes[p] for p in SUITE if passes[p] < seeds}
    yield f"prompt suite, physics {physics}, passes of {seeds} where any failed", {**missed}
    yield f"foot slide, prompt suite, physics {physics}", _sliding(motions)


def seen_wordings(pack: Pack) -> list[str]:
    """The suite's texts that the pack has too, in any split."""
    texts = {wording(text) for text in pack.texts}
    return [line.text for prompt in SUITE for line in prompt if wording(line.text) in texts]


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


def long_prompts(seconds: int = _LONG_SECONDS) -> list[Prompt]:
    """The suite's first wording of each lasting action, and then all of those in turn."""
    texts = {line.check: line.text for line, *rest in reversed(SUITE) if not rest}
    turns = islice(cycle(_LASTING), seconds // _BEAT_SECONDS)
    return [
        *((Line(texts[check], check, seconds),) for check in _LASTING),
        tuple(Line(texts[check], check, _BEAT_SECONDS) for check in turns),
    ]


def endurance(backend: Backend, physics: str) -> _Cases:
    """Takes of a minute, judged by the faults that A-MDM's are."""
    prompts = long_prompts()
    takes = [backend.make_take(shot_of(p, physics, seed)) for seed, p in enumerate(prompts)]
    motions = [take.motion for take in takes]
    faults = {"froze": froze, "exploded": exploded, "left the floor": left_the_floor}
    figures: _Figures = {"takes": len(takes)}
    figures |= {name: sum(map(fault, motions)) for name, fault in faults.items()}
    count = round(_BEAT_SECONDS * motions[0].fps)
    for name, line, frames in (("first", 0, slice(count)), ("last", -1, slice(-count, None))):
        right = (CHECKS[p[line].check](m[frames]) for p, m in zip(prompts, motions, strict=True))
        figures[f"right action, {name} {_BEAT_SECONDS} s"] = sum(right)
    figures |= {} if physics == "off" else {"falls": sum(take.report.fell for take in takes)}
    yield f"DiP for {_LONG_SECONDS} s, physics {physics}", figures
