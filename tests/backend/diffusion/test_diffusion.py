from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping, tumbling
from safetensors.torch import save_file

from bodydouble.backend.diffusion import features
from bodydouble.backend.diffusion.bert import Bert, is_plain_bert
from bodydouble.backend.diffusion.schedule import NoiseSchedule
from bodydouble.backend.diffusion.settings import load_settings
from bodydouble.backend.diffusion.spaces import CompactSpace, FrameSpace
from bodydouble.backend.diffusion.text import (
    DEFAULT_ENCODER,
    AnyEncoder,
    TextEncoder,
    encoder_folder,
)
from bodydouble.backend.diffusion.weights import SHIPPED, load_weights, save_weights
from bodydouble.backend.dip import slots
from bodydouble.backend.dip.config import PRESETS
from bodydouble.backend.dip.model import Dip, load_dip
from bodydouble.rigs.errors import InputError


def rows_of(motion):
    return torch.from_numpy(features.encode(motion))


def test_features_keep_the_pose_twist_included():
    motion = tumbling()
    back = features.decode(features.encode(motion))
    assert_allclose(back.positions, motion.positions, atol=1e-9)
    assert_allclose(back.rotations[:, 12:], motion.rotations[:, 12:], atol=1e-9)


def test_a_window_looks_the_same_anywhere_in_the_world():
    here, there = rows_of(tumbling())[None], rows_of(tumbling().moved((40, -7, 0), 2.5))[None]
    assert_allclose(
        features.relative(here, here[:, 5]), features.relative(there, there[:, 5]), atol=1e-9
    )


def test_target_slots_agree_with_forward_kinematics():
    motion = tumbling()
    values = slots.slot_values(rows_of(motion))
    assert_allclose(values[:, : slots.GROUND], motion.positions[:, slots.JOINTS], atol=1e-9)
    assert_allclose(values[:, slots.HEADING, 2], motion.headings)


def test_a_target_is_missed_only_on_its_own_frame_and_valid_coordinates():
    future = rows_of(stepping(32))[None]
    frames = torch.tensor([[5.0, 9, 9, 32, 1, 1, 40, 7]])
    values = slots.slot_values(future)[0, frames[0].long().clamp(max=32) - 1, range(8)][None] + 0.5
    valid = torch.ones(1, 8, 3)
    valid[0, 1, 2] = valid[0, 4] = 0
    expected = 0.5 * valid
    expected[0, slots.GROUND] = 0
    assert_allclose(slots.misses(future, slots.Targets(values, valid, frames)), expected, atol=1e-9)


def test_sampling_with_the_ideal_denoiser_recovers_a_gaussian():
    schedule, mean, spread = NoiseSchedule(200), 3.0, 0.5

    def ideal(noisy, step):
        kept = schedule.kept[step]
        gain = kept.sqrt() * spread**2 / (kept * spread**2 + 1 - kept)
        return mean + gain * (noisy - kept.sqrt() * mean)

    noise = torch.randn(200, 4000, 1, generator=torch.Generator().manual_seed(0))
    samples = schedule.sample(ideal, noise)
    assert (samples.mean().item(), samples.std().item()) == pytest.approx((mean, spread), abs=0.03)


@pytest.mark.parametrize("space", [CompactSpace(4, 8, 12, 24), FrameSpace(4, 8)])
def test_a_space_gives_back_the_windows_it_was_fitted_to(space):
    rows = rows_of(stepping(200)).float().unfold(0, 12, 1).transpose(1, 2)
    prefix, future = features.relative(rows, rows[:, 3]).split([4, 8], dim=1)
    torch.manual_seed(0)
    space.fit(prefix, future)
    code = space.encode_prefix(prefix)
    assert_allclose(space.decode(space.encode(future, code), code), future, atol=0.02)


def test_the_paper_preset_is_the_papers_size():
    network = Dip(PRESETS["paper"], "any", 384).network
    layers = network.decoder.layers
    assert (len(layers), layers[0].self_attn.embed_dim, layers[0].self_attn.num_heads) == (
        8,
        512,
        4,
    )
    assert (network.prefix_tokens, network.tokens) == (20, 40)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("widht = 3", '"widht"'),
        ("depth = 0", "depth is 0"),
        ('network = "lstm"', "mlp or"),
        ("=", "TOML"),
    ],
)
def test_a_bad_config_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_settings(str(tmp_path / "c.toml"), PRESETS)


def test_the_shipped_weights_are_small_half_precision_and_say_where_they_came_from():
    tensors, about = load_weights(SHIPPED / "dip.safetensors", "dip")
    assert (SHIPPED / "dip.safetensors").stat().st_size <= 32 * 2**20
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) <= 60e6
    assert {tensor.dtype for tensor in tensors.values()} == {torch.float16}
    assert about["provenance"]["samples"] > 1e6


def test_files_that_are_not_dip_weights_are_refused(tmp_path):
    path = tmp_path / "w.safetensors"
    for write, cause in [
        (lambda: None, "Cannot read"),
        (lambda: torch.save({"a": torch.ones(1)}, path), "Cannot read"),
        (lambda: save_file({"a": torch.ones(1)}, path), "not one of Body Double's"),
        (lambda: save_weights(path, "checkpoint", {}, {}), 'holds "checkpoint"'),
        (lambda: save_weights(path, "dip", {}, {"version": 99}), "newer"),
        (lambda: save_weights(path, "dip", {}, {}), "do not match"),
    ]:
        write()
        with pytest.raises(InputError, match=cause):
            load_dip(path)


def test_text_features_follow_meaning_and_ignore_padding():
    encoder = TextEncoder()
    walk, stroll, punch = encoder.encode(["walk", "a person strolls along the street", "punch"])
    assert walk @ stroll > punch @ stroll + 0.1
    assert_allclose(encoder.encode(["walk"])[0], walk, atol=1e-5)
    assert np.linalg.norm(walk) == pytest.approx(1)


@torch.no_grad()
def test_the_default_encoder_gives_what_transformers_gives():
    folder = Path(encoder_folder(DEFAULT_ENCODER))
    assert is_plain_bert(folder)
    for texts in (["", "Walks, then JUMPS (twice)!", "écrase 跳"], ["step " * 600]):
        (states, mask), (wanted, wanted_mask) = Bert(folder)(texts), AnyEncoder(folder)(texts)
        assert torch.equal(mask, wanted_mask)
        assert_allclose(states[mask], wanted[mask], atol=1e-4)


def test_a_folder_that_holds_no_encoder_is_named(tmp_path):
    with pytest.raises(InputError, match="Cannot load the text encoder"):
        TextEncoder(str(tmp_path))
