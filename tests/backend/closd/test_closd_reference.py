"""Against what the authors' code gives for random weights, and HumanML3D's own check clip."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from bodydouble.backend.closd import body, humanml
from bodydouble.backend.closd.model import Closd
from bodydouble.backend.closd.sources import find_source
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


@pytest.fixture(params=["multi-target", "no-target"])
def case(request, shared):
    folder = shared / "data" / "dip-checkpoints" / request.param
    expected, target = dict(np.load(folder / "expected.npz")), np.zeros((8, 4))
    if "target" in expected:
        target = np.column_stack([expected["target"], expected["target_valid"]])
    return Closd(find_source(folder), torch.device("cpu")), expected, target


@pytest.fixture
def clip(shared):
    folder = shared / "data" / "humanml3d"
    return [np.load(folder / f"012314_{part}.npy").astype(float) for part in ("features", "joints")]


def test_the_network_gives_the_authors_estimates(case):
    model, expected, target = case
    noisy, prefix, text = (torch.tensor(expected[k]) for k in ("x_T", "prefix", "text_features"))
    with torch.no_grad():
        clean = model.network(
            noisy, 9, prefix, torch.stack([text, 0 * text]), torch.tensor(target).float()
        )
    assert_allclose(clean[0], expected["x0_step9_text"], atol=2e-5)
    assert_allclose(clean[1], expected["x0_step9_no_text"], atol=2e-5)


def test_sampling_gives_the_authors_sample(case):
    model, expected, target = case
    mean, std = np.load(model.source.mean), np.load(model.source.std)
    # Theirs are in the order of use, and the last is drawn but not used.
    noise = np.concatenate([expected["step_noise"][-2::-1], expected["x_T"][None]])
    prefix, text = expected["prefix"].astype(float), torch.tensor(expected["text_features"])
    sample = model.sample(prefix * std + mean, text, target, noise)
    assert_allclose((sample - mean) / std, expected["sample"], atol=5e-5)


def test_the_check_clip_decodes_to_its_joints(clip):
    features, joints = clip
    assert_allclose(humanml.decode(features), joints, atol=1e-5)


def test_the_check_clip_encodes_to_its_features(clip):
    features, joints = clip
    recorded = np.append(0, -2 * np.cumsum(features[:-1, 0]))
    assert_allclose(humanml.encode(joints, recorded), features[:-1], atol=2e-5)
    # The data set zeroes the first heading, and smoothed the last 80 with a frame that it dropped.
    headings = np.append(0, humanml.smoothed_headings(joints)[1:])
    assert_allclose(humanml.encode(joints, headings)[:88], features[:88], atol=2e-5)
    assert np.abs(rot.wrap(headings - recorded)).max() < 0.05


def test_rotations_fitted_to_the_check_clip_give_its_joints_back(clip):
    _, joints = clip
    motion = body.fit(joints)
    errors = np.linalg.norm(body.joints_of(motion) - joints, axis=-1)
    assert errors.mean() < 0.015 and errors.max() < 0.06
    # Its arm snaps straight and its feet go up on their toes, where positions show no twist.
    turns = np.degrees(rot.angle_between(motion.rotations[1:], motion.rotations[:-1]))
    assert turns[:, smpl.ANKLES].max() < 70 and turns.max() < 100
    standing = joints[:, smpl.TOES, 1].max(axis=1) < 0.015
    soles = smpl.sole_positions(motion)[standing, ..., 2]
    assert abs(np.median(soles.min(axis=-1))) < 0.02
