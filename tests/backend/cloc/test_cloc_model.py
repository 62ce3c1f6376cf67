import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from bodydouble.backend.cloc.config import PRESETS, ClocConfig
from bodydouble.backend.cloc.model import Cloc, load_cloc, save_cloc
from bodydouble.backend.cloc.network import Network, attention_mask
from bodydouble.backend.cloc.noising import Noising, emphasis_projection
from bodydouble.backend.cloc.plan import total
from bodydouble.backend.cloc.rolling import Rolling
from bodydouble.backend.cloc.states import ROOT, SIZE, in_world, seen_from
from bodydouble.backend.physics.policy.observation import ARMS, NAMES, SERVOS
from bodydouble.rigs.errors import InputError

SMALL = ClocConfig(width=16, layers=2, reflex=16)
FRAMES = torch.arange(2, 32, 4)


def model_of(config=SMALL):
    torch.manual_seed(0)
    return Cloc(config).requires_grad_(False)


def inputs():
    torch.manual_seed(1)
    sensed, levels = torch.randn(1, len(NAMES) + 1), torch.full((1, 12), 10)
    return sensed, FRAMES, torch.randn(1, 8, 2 * SIZE), torch.randn(1, 4, len(SERVOS)), levels


def nudged(model, argument, token):
    """Which states and actions change when one noisy token does."""
    given = list(inputs())
    before = model(*given)
    given[argument][0, token] += 1
    after = model(*given)
    return [
        (getattr(after, part) != getattr(before, part)).any(dim=-1)[0].tolist()
        for part in ("states", "actions")
    ]


@pytest.mark.parametrize("states, actions", [([0, 2, 6, 10], 4), (list(range(33)), 16)])
def test_the_mask_follows_the_papers_rules(states, actions):
    tokens = [("state", frame) for frame in states] + [("action", f) for f in range(actions)]
    expected = []
    for kind, frame in tokens:
        if kind == "state":
            expected.append([other == "state" for other, _ in tokens])
        else:
            expected.append([when <= frame for _, when in tokens])
    assert attention_mask(torch.tensor(states), torch.arange(actions)).tolist() == expected


def test_an_action_reaches_no_state_and_no_earlier_action():
    assert nudged(model_of(), 3, 2) == [[False] * 8, [False, False, True, True]]


def test_the_future_reaches_an_action_only_through_the_present_state_and_the_reflex():
    one_layer = model_of(replace(SMALL, layers=1))
    # The first action's reflex reads the present state, and the state on frame 2 is past for two.
    assert nudged(one_layer, 2, 0) == [[True] * 8, [True, False, True, True]]
    assert nudged(one_layer, 2, 7) == [[True] * 8, [True, False, False, False]]
    assert nudged(model_of(), 2, 7) == [[True] * 8, [True] * 4]


def test_the_estimate_is_the_gaussian_posterior_mean_and_a_clean_token_is_kept():
    torch.manual_seed(0)
    noising = Noising(emphasis_projection(6, slice(0, 2), 4.0), 20)
    clean, noise = torch.randn(1, 3, 6), torch.randn(1, 3, 12)
    levels = torch.tensor([[0, 5, 15]])
    noisy = noising.noised(clean, levels, noise)
    estimate, p = noising.estimate(noisy, levels), noising.projection.double().numpy()
    for token in (1, 2):
        angles = [(t / 20 + 0.008) / 1.008 * math.pi / 2 for t in (int(levels[0, token]), 0)]
        kept = (math.cos(angles[0]) / math.cos(angles[1])) ** 2
        covariance = kept * p @ p.T + (1 - kept) * np.eye(12)
        mean = kept**0.5 * p.T @ np.linalg.solve(covariance, noisy[0, token].numpy())
        assert estimate[0, token].numpy() == pytest.approx(mean, abs=1e-4)
    corrected = noising.corrected(estimate, levels, torch.randn(1, 3, 6))
    assert torch.allclose(corrected[0, 0], clean[0, 0], atol=1e-4)


def test_the_projection_emphasises_the_root_and_keeps_a_plain_copy():
    projection = model_of().state_noise.projection
    lengths = projection[:SIZE].norm(dim=0)
    assert lengths[ROOT].mean() / lengths[ROOT.stop :].mean() == pytest.approx(4, rel=0.15)
    assert torch.allclose(projection[SIZE:], torch.eye(SIZE) / 2**0.5, atol=1e-3)


@pytest.mark.parametrize("config", [SMALL, replace(SMALL, states=32, stride=1, actions=16)])
def test_the_rolling_schedule_is_a_queue_whose_noise_falls_with_distance(config):
    model, seen = model_of(config), []
    model.register_forward_pre_hook(lambda _, given: seen.append(given))
    rolling = Rolling(model, 1, np.random.default_rng(0))
    queue = list(range(config.stride, 33, config.stride))
    for now in range(12):
        rolling.step(np.zeros((1, len(NAMES))), np.zeros((1, 3)), total([], rolling.plan))
        ahead, last = [frame - now for frame in queue], config.actions - 1
        levels = [20 if frames == 32 else 10 + (frames + 4) // 8 for frames in ahead]
        levels += [round(16 + 3 * frames / last) for frames in range(last)] + [20]
        assert seen[now][1].tolist() == ahead
        assert seen[now][4][0].tolist() == (levels if now else [20] * len(levels))
        if queue[0] == now + 1:
            queue = [*queue[1:], queue[-1] + config.stride]


def test_a_whole_key_is_inpainted_with_no_noise_and_a_partial_one_keeps_its_level():
    model, seen = model_of(), []
    model.register_forward_pre_hook(lambda _, given: seen.append(given[4][0].tolist()))
    rolling, keys = Rolling(model, 1, np.random.default_rng(0)), np.full((1, 8, SIZE), np.nan)
    keys[0, 3], keys[0, 5, :2] = np.linspace(0, 1, SIZE), 1
    for _ in range(2):
        rolling.step(np.zeros((1, len(NAMES))), np.zeros((1, 3)), total([], rolling.plan), keys)
    assert [level == 0 for level in seen[1]] == [index == 3 for index in range(12)]
    assert rolling.plan.points[0, 3, 0] == pytest.approx(keys[0, 3, [0, 1, 3]], abs=1e-4)


def test_states_are_seen_from_the_body():
    ahead, spots = np.zeros((1, 1, SIZE)), np.array([[5.0, 7.0, np.pi / 2]])
    ahead[..., :3] = 6, 7, np.pi / 2 + 0.1
    assert seen_from(spots, ahead)[0, 0, :3] == pytest.approx([0, -1, 0.1])
    assert in_world(spots, seen_from(spots, ahead)) == pytest.approx(ahead)


def test_saved_weights_denoise_as_they_did(tmp_path):
    model = model_of()
    save_cloc(model, tmp_path / "small.safetensors", {})
    loaded = load_cloc(tmp_path / "small.safetensors")
    assert torch.allclose(loaded(*inputs()).states, model(*inputs()).states, atol=0.01)


def test_the_paper_preset_has_the_papers_size():
    with torch.device("meta"):
        count = sum(each.numel() for each in Network(PRESETS["paper"]).parameters())
    assert count == pytest.approx(19.95e6, rel=0.03)


@pytest.mark.parametrize(
    "change", [{"heads": 3}, {"states": 2}, {"relabel": 1.1}, {"levels": 0}, {"skill": "fly"}]
)
def test_a_config_that_cannot_work_is_refused(change):
    with pytest.raises(InputError):
        ClocConfig(**change)


def test_a_released_reflex_acts_as_it_did():
    model = model_of()
    tensors, roots = model.state_dict(), (SMALL.states - 1) * ROOT.stop
    tensors["reflex.layers.0.weight"] = tensors["reflex.layers.0.weight"][:, roots:]
    cues = torch.randn(5, model.reflex.cue_count)
    change = model.reflex.layers(cues * (torch.arange(cues.shape[1]) >= roots))
    change[:, ARMS] = 0
    loaded = Cloc(SMALL)
    loaded.load_state_dict(tensors)
    assert torch.allclose(loaded.reflex(cues), cues[:, -len(SERVOS) :] + change, atol=1e-6)
