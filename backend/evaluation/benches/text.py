"""The bench's part on text match, FID and diversity, in the evaluator's space."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist

from ....bridge.shot import Beat, Shot
from ....rigs.arrays import FloatArray, IntArray
from ....rigs.contacts import speeds
from ....rigs.motion import Motion
from ...diffusion.text import TextEncoder
from ...takes import Backend
from ...training.corpus.pack import Clip, Pack, load_pack
from ..evaluator import SECONDS, Evaluator
from ..suite import wording

_CHOICES, _TOP, _DRAWS, _SEEDS = 32, 3, 20, 2
# Captions whose frozen features have this cosine, as "walk" and "normal walk" do, mean the same.
_SAME = 0.65


def text_match(backend: Backend, pack: Path | None) -> Iterator[tuple[str, dict[str, float]]]:
    """Each test trial's caption as a prompt. Without a pack there is nothing to measure."""
    if pack is None:
        return
    loaded = load_pack(pack)
    if not (trials := excerpts(loaded.clips, "test")):
        return
    encode = TextEncoder(loaded.text_encoder).encode
    captions, answers = np.unique([caption for caption, _ in trials], return_inverse=True)
    pools = draw_pools(encode(captions.tolist()).double().numpy())
    if pools is None:
        return
    evaluator, trained = Evaluator(loaded.clips, encode), training_wordings(loaded)
    texts, real = evaluator.texts(captions.tolist()), evaluator.motions(m for _, m in trials)
    absent = np.array([wording(caption) not in trained for caption, _ in trials])
    others = [motion for _, motion in excerpts(loaded.clips, "val")]
    del loaded

    def figures(sets: list[FloatArray]) -> dict[str, float]:
        found = np.mean([retrieved(each @ texts.T, answers, pools) for each in sets], axis=0)
        scores = {f"top 3 of {_CHOICES}, %": 100 * float(found.mean())}
        for name, kept in (("absent from training", absent), ("in training", ~absent)):
            if kept.any():
                scores[f"the {kept.sum()} {name}, %"] = 100 * float(found[kept].mean())
        return scores | {"diversity": float(np.mean([pdist(each).mean() for each in sets]))}

    mocap = figures([real])
    baseline = (
        {"FID of validation mocap": frechet(evaluator.motions(others), real)} if others[1:] else {}
    )
    yield "text match, test mocap", {"trials": len(trials)} | mocap | baseline
    sets = [
        evaluator.motions(
            _take(backend, *trial, seed * len(trials) + i) for i, trial in enumerate(trials)
        )
        for seed in range(_SEEDS)
    ]
    made, top = figures(sets), next(iter(mocap))
    made["FID"] = float(np.mean([frechet(each, real) for each in sets]))
    made["top 3 over mocap's"] = made[top] / mocap[top]
    yield "text match, physics off", {"takes": _SEEDS * len(trials)} | made


def _take(backend: Backend, caption: str, like: Motion, seed: int) -> Motion:
    """From a standing start, so that nothing of the recording but its length is given away."""
    frames = (1, len(like))
    shot = Shot(frames, seed=seed, physics="off", beats=(Beat(caption, frames),))
    return backend.make_take(shot).motion


def excerpts(clips: Sequence[Clip], split: str) -> list[tuple[str, Motion]]:
    """Each trial's caption and busiest seconds, since a caption seldom describes all of a trial."""
    ordered = sorted((c for c in clips if c.split == split), key=lambda clip: len(clip.motion))
    found = []
    for _, clip in sorted({clip.name: clip for clip in ordered}.items()):
        motion, frames = clip.motion[:], min(round(SECONDS * clip.motion.fps), len(clip.motion))
        busy = speeds(motion.positions, motion.fps).mean(axis=1)
        start = int(np.convolve(busy, np.ones(frames), "valid").argmax())
        if frames >= motion.fps:
            found.append((clip.caption, motion[start : start + frames]))
    return found


def training_wordings(pack: Pack) -> set[str]:
    captions = (clip.caption for clip in pack.clips if clip.split == "train")
    phrases = (text for text, action in pack.repertoire.phrases if action)
    return {*map(wording, captions), *map(wording, phrases)}


def draw_pools(features: FloatArray) -> IntArray | None:
    """For each caption, draws of 31 rivals that differ in meaning from it and from each other.

    Returns:
        Shape (captions, draws, rivals), or None if the captions have too few meanings.
    """
    alike, rng = features @ features.T >= _SAME, np.random.default_rng(0)
    pools = np.zeros((len(features), _DRAWS, _CHOICES - 1), dtype=np.int64)
    for caption, draw in np.ndindex(pools.shape[:2]):
        taken, rivals = alike[caption].copy(), []
        for rival in rng.permutation(len(features)):
            if not taken[rival]:
                taken |= alike[rival]
                rivals.append(rival)
        if len(rivals) < _CHOICES - 1:
            return None
        pools[caption, draw] = rivals[: _CHOICES - 1]
    return pools


def retrieved(scores: FloatArray, answers: IntArray, pools: IntArray) -> FloatArray:
    """For each motion, the share of its pools in which its own caption is among the best three.

    Args:
        scores: Shape (motions, captions). A tie counts against the motion.
    """
    rows = np.arange(len(scores))
    ahead = scores[rows[:, None, None], pools[answers]] >= scores[rows, answers][:, None, None]
    return (ahead.sum(axis=-1) < _TOP).mean(axis=-1)


def frechet(ours: FloatArray, theirs: FloatArray) -> float:
    """The squared Fréchet distance between the Gaussians that fit two sets of embeddings."""
    one, other = np.cov(ours.T), np.cov(theirs.T)
    shared = np.sqrt(np.linalg.eigvals(one @ other).real.clip(min=0)).sum()
    apart = np.square(ours.mean(axis=0) - theirs.mean(axis=0)).sum()
    return float(apart + np.trace(one + other) - 2 * shared)
