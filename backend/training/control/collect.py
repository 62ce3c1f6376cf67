"""Collecting Diffuse-CLoC's data: a coach and the skills' experts are made, and rolled out."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....rigs.arrays import BoolArray, FloatArray
from ....rigs.errors import InputError
from ....rigs.motion import Motion
from ...diffusion.weights import read_about
from ...physics.policy.crowd import Crowd
from ...physics.policy.network import TrackingPolicy, load_policy
from ...physics.policy.reference import PolicyReference
from ...physics.policy.regulator import BALANCING, Regulated, regulate
from ...physics.simulate import prepared
from ..corpus.pack import Clip, load_pack
from ..loop import Budget, run_on
from . import selection
from .coach_environment import CoachEnvironment
from .cores import on_every_core
from .experts import save_expert
from .library import ClipLibrary, load_library, make_library, save_library
from .references import reference_of
from .rollouts import COACH, LIBRARY, ROLLOUTS, Rollouts, files_of, save_rollouts
from .skills import RECIPES, expert_of
from .train_coach import train_coach

_VERSION = 3
_BODIES, _LIFE = 128, 300
# The largest spread of a rollout's action noise, in radians, and push, in newtons.
_NOISE, _PUSH = 0.05, 250.0
# What led to a fall is no example, so these last frames before one are dropped.
_DOOMED = 30
# A skill is rolled out for this many times fewer frames than the coach.
_SKILL_SHARE = 6


def collect(
    pack_path: Path, folder: Path, seconds: float, budget: Budget, frames: int, seed: int = 0
) -> Iterator[tuple[float, str]]:
    """Fill a folder, yielding the present stage's progress and a line. The same call resumes.

    Args:
        seconds: How much of the pack's motion to use.
        budget: The coach's.
        frames: How many frames to roll out.
    """
    run = run_on(pack_path, seed) | {"seconds": seconds, "version": _VERSION}
    if not (folder / LIBRARY).exists():
        yield from _prepare(pack_path, folder / LIBRARY, run)
    if read_about(folder / LIBRARY)["run"] != run:
        raise InputError(
            f"{folder} was collected from another pack, length or seed, or by an earlier Body "
            "Double. Use the same ones to resume it, or another folder to start afresh."
        )
    library = load_library(folder / LIBRARY)
    for progress in train_coach(library, folder / COACH, budget, run):
        yield progress.training.spent, str(progress)
    yield from roll_out(library, load_policy(folder / COACH), folder / ROLLOUTS, frames, seed)
    clips = load_pack(pack_path, ("train",)).clips
    for name in RECIPES:
        yield from collect_skill(name, clips, folder, frames // _SKILL_SHARE, seed)


def _prepare(pack_path: Path, output: Path, run: dict[str, Any]) -> Iterator[tuple[float, str]]:
    clips, kinds, ready = load_pack(pack_path, ("train",)).clips, list(selection.SHARES), []
    if not (chosen := selection.choose(clips, run["seconds"])):
        raise InputError(
            f"{pack_path} has no training clip whose caption is plain locomotion, such as "
            '"walk", "run" or "jump".'
        )
    references = on_every_core(_reference, chosen)
    for done, ((kind, _), reference) in enumerate(zip(chosen, references, strict=True), start=1):
        ready += [(kinds.index(kind), reference)] if reference else []
        yield done / len(chosen), f"prepared {done} clips"
    save_library(make_library(ready, selection.gestures(clips)), output, {"run": run})


def _reference(piece: tuple[str, Motion]) -> PolicyReference | Regulated | None:
    plan = prepared(piece[1])
    return regulate(plan) if piece[0] in selection.REGULATED else reference_of(plan)[1:]


def roll_out(
    library: ClipLibrary, coach: TrackingPolicy, output: Path, frames: int, seed: int
) -> Iterator[tuple[float, str]]:
    env = CoachEnvironment(library, _BODIES, seed, torch.get_num_threads())
    following, env.push = env.following, _PUSH

    def right() -> FloatArray:
        return following.targets(*env.state, coach.act(following.observe(*env.state)))

    def move(targets: FloatArray) -> tuple[BoolArray, BoolArray]:
        env.move(targets)
        fell = following.judge(*env.state)[1]
        ended = fell | (env.ages >= _LIFE)
        env.restart(np.flatnonzero(ended))
        env.steer()
        return fell, ended

    return _record(env.crowd, right, move, env.rng, output, frames)


def collect_skill(
    name: str, clips: tuple[Clip, ...], folder: Path, frames: int, seed: int
) -> Iterator[tuple[float, str]]:
    """Find a skill's expert and roll it out, if the clips have one for it."""
    recipe, (own, rollouts) = RECIPES[name], files_of(name)
    if expert := expert_of(recipe, clips):
        save_expert(expert, folder / own)
        env = recipe.environment(expert, _BODIES, seed, torch.get_num_threads())
        yield from _record(env.crowd, env.right, env.practise, env.rng, folder / rollouts, frames)


def _record(
    crowd: Crowd,
    right: Callable[[], FloatArray],
    move: Callable[[FloatArray], tuple[BoolArray, BoolArray]],
    rng: np.random.Generator,
    output: Path,
    frames: int,
) -> Iterator[tuple[float, str]]:
    """Act with noise, and keep the actions that were meant. ``move`` says who fell, and ended."""
    length, spreads = -(-frames // _BODIES), np.linspace(0, _NOISE, _BODIES)[:, None]
    senses, targets = (
        np.empty((_BODIES, length, like.shape[1]), np.float16)
        for like in (crowd.senses, crowd.efforts)
    )
    spots = np.empty((_BODIES, length, 3), np.float32)
    fell, ended = np.zeros((2, _BODIES, length), bool)
    for frame in range(length):
        senses[:, frame], spots[:, frame] = crowd.senses, crowd.spots
        targets[:, frame] = taken = right()
        taken[:, BALANCING] += spreads * rng.standard_normal((_BODIES, len(BALANCING)))
        fell[:, frame], ended[:, frame] = move(taken)
        yield (frame + 1) / length, f"rolled out {(frame + 1) * _BODIES} frames"
    ended[:, -1] = True
    index, ends = np.arange(ended.size), np.flatnonzero(ended)
    end = ends[np.searchsorted(ends, index)]
    left = end - index - _DOOMED * fell.ravel()[end]
    kept = [each.reshape(ended.size, -1)[left >= 0] for each in (senses, spots, targets)]
    save_rollouts(Rollouts(kept[0], kept[1], kept[2], left[left >= 0].astype(np.int16)), output)
