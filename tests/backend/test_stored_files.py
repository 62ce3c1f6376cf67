"""Weights and a pack that each format version wrote, and damaged ones.

The fixtures are never made again. Their networks are tiny, and hold a pattern in place of training.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping
from safetensors.torch import load_file, save_file

from bodydouble.backend.amdm.controller import load_controller
from bodydouble.backend.amdm.model import load_amdm
from bodydouble.backend.cloc.model import load_cloc
from bodydouble.backend.diffusion.weights import FORMAT_VERSION, read_about, save_weights
from bodydouble.backend.dip.model import load_dip
from bodydouble.backend.inbetween.estimator import load_estimator
from bodydouble.backend.training.pack import load_pack
from bodydouble.rigs.errors import InputError

FIXTURES = Path(__file__).with_name("fixtures")
LOADERS = {
    "dip": load_dip,
    "amdm": load_amdm,
    "amdm_controller": load_controller,
    "gaps": load_estimator,
    "cloc": load_cloc,
}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    shutil.unpack_archive(FIXTURES / "weights_v1.zip", folder)
    return folder


def test_the_present_version_has_a_fixture():
    assert (FIXTURES / f"weights_v{FORMAT_VERSION}.zip").is_file()


@pytest.mark.parametrize("kind", LOADERS)
def test_version_1_weights_open_whole(weights, kind):
    path = weights / f"{kind}.safetensors"
    loaded = LOADERS[kind](path).state_dict()
    assert all(torch.equal(loaded[name], saved.float()) for name, saved in load_file(path).items())


def test_a_version_1_pack_opens_whole():
    pack = load_pack(FIXTURES / "pack_v1.npz")
    assert (pack.texts, pack.labels.shape, pack.meanings[0].texts) == (("shuffle",), (4, 6), (0,))
    assert_allclose(pack.clips[1].motion.positions, stepping(120, 0.9).positions, atol=0.01)
    assert np.linalg.norm(pack.text_features) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"version": FORMAT_VERSION + 1, "kind": "dip"}, "newer Body Double"),
        ({"version": "1", "kind": "dip"}, "not one of Body Double's"),
        ({"version": 1}, "not one of Body Double's"),
        ([], "not one of Body Double's"),
        ({"version": 1, "kind": "dip"}, "do not match their settings"),
    ],
)
def test_weights_with_another_header_are_refused(tmp_path, header, cause):
    save_file({}, tmp_path / "w", {"bodydouble": json.dumps(header)})
    with pytest.raises(InputError, match=cause):
        load_dip(tmp_path / "w")


def test_weights_that_are_cut_short_or_hold_nan_are_refused(weights, tmp_path):
    source, damaged = weights / "dip.safetensors", tmp_path / "w"
    damaged.write_bytes(source.read_bytes()[:-1])
    with pytest.raises(InputError, match="Cannot read the weights"):
        load_dip(damaged)
    tensors = load_file(source)
    tensors["network.leave.bias"][1] = torch.nan
    save_weights(damaged, "dip", tensors, read_about(source))
    with pytest.raises(InputError, match=r'"network\.leave\.bias" .* NaN'):
        load_dip(damaged)
