"""The text-motion evaluator and the measures in its space."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from poses import stepping
from scipy.linalg import sqrtm

from bodydouble.backend.diffusion.text import DEFAULT_ENCODER, TextEncoder
from bodydouble.backend.evaluation.benches import text
from bodydouble.backend.evaluation.benches.text import draw_pools, excerpts, frechet, retrieved
from bodydouble.backend.evaluation.evaluator import Evaluator, swap_sides
from bodydouble.backend.training.corpus.pack import Clip, Pack, save_pack
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate


def clips(split, speed):
    walk, still = stepping(60, speed), smpl.standing(frames=60)
    bounce = np.outer(speed * 0.2 * np.sin(np.arange(60) / 5).clip(min=0), [0, 0, 1])
    motions = {
        "walk": walk,
        "back away": walk[::-1],
        "stand still": still,
        "jump": still.moved(bounce),
    }
    return [Clip(f"{name} {speed}", split, name, 1.0, motion) for name, motion in motions.items()]


TRAINING, TEST = clips("train", 0.7) + clips("train", 1.0), clips("test", 0.85)
CAPTIONS = [clip.caption for clip in TEST]


@pytest.fixture(scope="module")
def encode():
    return TextEncoder().encode


@pytest.fixture(scope="module")
def evaluator(encode):
    return Evaluator(TRAINING, encode, steps=30)


def test_it_matches_unseen_motion_to_its_caption_wherever_that_happens(evaluator):
    motions = evaluator.motions(clip.motion for clip in TEST)
    assert (motions @ evaluator.texts(CAPTIONS).T).argmax(axis=1).tolist() == [0, 1, 2, 3]
    elsewhere = evaluator.motions(clip.motion.moved((9, 4, 0), turn=2) for clip in TEST)
    assert_allclose(elsewhere, motions, atol=1e-3)


def test_it_depends_on_the_training_split_alone_and_leaves_the_seed_as_it_was(evaluator, encode):
    state = torch.manual_seed(5).get_state()
    again = Evaluator([*TEST, *TRAINING, *clips("val", 0.5)], encode, steps=30)
    assert_array_equal(again.texts(CAPTIONS), evaluator.texts(CAPTIONS))
    assert torch.equal(torch.get_rng_state(), state)


def test_rivals_differ_in_meaning_from_the_caption_and_from_each_other():
    twins = np.repeat(np.eye(33), 2, axis=0)
    meanings = draw_pools(twins) // 2
    for caption, pools in enumerate(meanings):
        assert all(len({caption // 2, *pool}) == 32 for pool in pools)
    assert draw_pools(twins[:62]) is None


def test_retrieval_wants_the_top_three_and_gives_nothing_for_ties():
    pools, answers = draw_pools(np.eye(32)), np.arange(32)
    ranked = np.tile(-np.arange(32.0), (32, 1))
    assert retrieved(ranked, answers, pools).tolist() == [1] * 3 + [0] * 29
    assert not retrieved(np.zeros((32, 32)), answers, pools).any()


def test_the_frechet_distance_is_that_of_the_matrix_root():
    rng = np.random.default_rng(0)
    one, other = (rng.normal(size=(50, 6)) @ rng.normal(size=(6, 6)) + shift for shift in (0, 1))
    a, b = np.cov(one.T), np.cov(other.T)
    apart = np.sum((one.mean(axis=0) - other.mean(axis=0)) ** 2)
    assert frechet(one, other) == pytest.approx(apart + np.trace(a + b - 2 * sqrtm(a @ b).real))
    assert frechet(one, one) == pytest.approx(0, abs=1e-6)


def test_a_trial_is_judged_once_on_its_busiest_seconds():
    late = concatenate([stepping(1).sample(np.zeros(200)), stepping(200)])
    pieces = [Clip("a", "test", "walk", 1, motion) for motion in (late, late[:40])]
    ((_, motion),) = excerpts([*pieces, *TRAINING], "test")
    assert len(motion) == 180
    assert motion.root[0, 1] - motion.root[-1, 1] == pytest.approx(0.8 * 179 / 30)


def test_the_bench_scores_takes_beside_mocap(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_CHOICES", 3)
    monkeypatch.setattr(text, "_TOP", 1)
    monkeypatch.setattr(text, "Evaluator", lambda *given: Evaluator(*given, steps=30))
    unseen = Clip("new", "test", "stroll", 1.0, stepping(60, 0.9))
    pack = Pack((*TRAINING, *TEST, unseen), text_encoder=DEFAULT_ENCODER)
    save_pack(pack, tmp_path / "pack.npz")
    mocap, made = dict(text.text_match(backend, tmp_path / "pack.npz")).values()
    assert (mocap["trials"], mocap["the 4 in training, %"]) == (5, 100)
    assert "the 1 absent from training, %" in made
    assert made["takes"] == 10
    assert made["FID"] > 0
    assert made["top 3 over mocap's"] == made["top 3 of 3, %"] / mocap["top 3 of 3, %"] > 0


def test_mirrored_captions_swap_sides():
    said = "Left hand, right foot, counter-clockwise, upright, right angle"
    assert swap_sides(said) == "right hand, left foot, clockwise, upright, right angle"
