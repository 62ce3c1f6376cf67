from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping, tumbling

from bodydouble.backend.evaluation import measures
from bodydouble.backend.evaluation.benches.keys import windows
from bodydouble.backend.inbetween import kinematics as fk
from bodydouble.backend.inbetween.estimate import estimate
from bodydouble.backend.inbetween.estimator import CURVES, curves
from bodydouble.backend.inbetween.features import START
from bodydouble.backend.inbetween.fitting import nudged
from bodydouble.backend.inbetween.gap import Gap
from bodydouble.backend.takes import Backend
from bodydouble.backend.training.corpus.pack import RECORDED, Clip, Pack, save_pack
from bodydouble.backend.training.gaps.draws import GapDraws
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def pack_of(*clips):
    clips = tuple(Clip("clip", split, "", 1.0, motion) for split, motion in clips)
    return Pack(clips)


def test_torch_kinematics_agree_with_numpy():
    motion = tumbling()
    turns = torch.tensor(rot.to_quaternion(motion.rotations)).float().permute(1, 2, 0)
    found = fk.positions(torch.tensor(motion.root.T).float(), turns)
    assert_allclose(found.permute(2, 0, 1), motion.positions, atol=1e-5)
    assert_allclose(
        fk.to_rotvec(-turns).permute(2, 0, 1), rot.to_rotvec(motion.rotations), atol=1e-5
    )
    assert_allclose(fk.from_rotvec(fk.to_rotvec(turns)), turns, atol=1e-5)
    assert_allclose(rot.wrap(fk.heading(turns[0]).numpy() - motion.headings), 0, atol=1e-5)


def test_the_curves_are_orthonormal_and_zero_on_the_keys():
    values = curves(torch.linspace(0, 1, 1001, dtype=torch.float64))
    assert_allclose(values.T @ values / 1000, np.eye(CURVES), atol=1e-4)
    assert not values[[0, -1]].any()


def test_an_estimate_is_the_same_anywhere_and_at_any_size(backend):
    def filled(walk):
        return estimate(backend.models.estimator, Gap(walk[:20], walk[40:41], 21))

    walk = stepping(41)
    giant = replace(walk, skeleton=walk.skeleton.scaled(3), root=3 * walk.root)
    back = filled(giant.moved((5000, -70, 0), 2.5)).moved((-5000, 70, 0)).moved(turn=-2.5)
    assert_allclose(back.positions, 3 * filled(walk).positions, atol=1e-3)


def test_a_mirrored_gap_gets_the_mirrored_estimate(backend):
    def filled(walk):
        return estimate(backend.models.estimator, Gap(walk[:20], walk[40:41], 21))

    walk = stepping(41).moved((1, 2, 0), 0.7)
    found, wanted = filled(smpl.mirrored(walk)), smpl.mirrored(filled(walk))
    assert_allclose(found.positions, wanted.positions, atol=1e-4)


def test_a_nudge_finds_a_pose_near_by_and_leaves_one_that_is_there():
    motion, rng = tumbling(), np.random.default_rng(0)
    turns = rot.from_rotvec(rng.normal(0, 0.03, motion.rotations.shape[:-1]))
    goals = replace(motion, root=motion.root + 0.02, rotations=motion.rotations @ turns).positions
    before, after = (
        goals - motion.positions,
        goals - nudged(motion, goals - motion.positions).positions,
    )
    assert np.abs(after).mean() < 0.1 * np.abs(before).mean()
    assert_allclose(nudged(motion, 0 * before).rotations, motion.rotations, atol=1e-9)


def test_draws_come_from_their_own_split_and_its_mirror_image():
    walk = stepping(80)
    pack = pack_of((RECORDED["train"], walk), ("test", walk.moved((0, 0, 5))))
    torch.manual_seed(0)
    gaps, _, _ = GapDraws(pack, "train", torch.device("cpu")).draw(
        torch.full((40,), 9.0), torch.zeros(0, 40)
    )
    roots, turns = gaps.roots[START].T.numpy(), gaps.turns[START].permute(2, 0, 1).numpy()
    frames = np.rint(-roots[:, 1] / 0.8 * 30).astype(int)
    drawn = rot.from_quaternion(turns)[2:]
    own, mirrored = (
        np.abs(drawn - each.rotations[frames[2:]]).max(axis=(1, 2, 3)) < 1e-4
        for each in (walk, smpl.mirrored(walk))
    )
    assert roots[:, 2].max() < 1 and (own ^ mirrored).all() and own.any() and mirrored.any()


def test_a_trained_estimator_learns_its_corpus_and_is_used(run, tmp_path):
    walks = [("train", stepping(300, speed)) for speed in (0.5, 0.7, 0.9)]
    save_pack(pack_of(*walks), tmp_path / "pack.npz")
    sizes = dict(width=16, depth=1, hidden=16, inputs=8, joint_width=16, joint_depth=1, batch=16)
    (tmp_path / "tiny.toml").write_text("\n".join(f"{k} = {v}" for k, v in sizes.items()))
    options = ("--engine", "gaps", "--config", "tiny.toml", "--steps", 200)
    assert run("train", "pack.npz", "-o", "own/gaps.safetensors", *options)[0] == 0
    own = Backend(tmp_path / "own")
    assert own.models.estimator.config.width == 16 and own.weights == Backend().weights
    (window,) = windows([stepping(80, 0.8)], 15, 1)
    assert window.error(own.make_take(window.shot).motion) < 0.5 * window.error(
        window.gap.interpolated()
    )
    with pytest.raises(InputError, match='holds "checkpoint"'):
        Backend(tmp_path / "own" / "gaps.safetensors.checkpoint").make_take(window.shot)


def test_pop_sees_a_jolt_only_beside_it():
    walk = stepping(200)
    jolted = walk.moved(np.outer(np.arange(200) == 50, [0.4, 0, 0]))
    assert measures.pop(jolted, [53]) > 3 and measures.pop(jolted, [53], walk) > 3
    assert measures.pop(jolted, [54], walk) == pytest.approx(1)
