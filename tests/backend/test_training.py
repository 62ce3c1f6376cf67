import subprocess
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.dip.config import DipConfig
from bodydouble.backend.dip.model import load_dip
from bodydouble.backend.evaluation.measures import floating, foot_slide
from bodydouble.backend.takes import Backend
from bodydouble.backend.training import loop
from bodydouble.backend.training.cleaning import clean
from bodydouble.backend.training.corpus import build_pack
from bodydouble.backend.training.cycles import repeat_stride
from bodydouble.backend.training.labels import swap_sides
from bodydouble.backend.training.loop import Budget
from bodydouble.backend.training.pack import RECORDED, SPLITS, load_pack, save_pack
from bodydouble.backend.training.train_dip import draw_targets, train_dip
from bodydouble.backend.training.windows import draw_windows
from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.bvh import bvh_from_motion, format_bvh
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.motion import concatenate

CPU = torch.device("cpu")
TINY = DipConfig(
    width=32, depth=1, hidden=32, prefix_size=16, coefficients=18, batch=32, learning_rate=0.01
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mocap")
    waits = concatenate([stepping(1).sample(np.zeros(90)), stepping(150, 0.9)])
    for name, motion in {"a": waits, "b": stepping(90, 0.6), "c": stepping(90, 0.7)}.items():
        (folder / f"{name}.bvh").write_text(format_bvh(bvh_from_motion(motion.moved((0, 0, 0.3)))))
    (folder / "captions.csv").write_text("clip,text\na,walk\nb,bend the left arm\nc,held out\n")
    (folder / "clips.csv").write_text("clip,file,split\nc,c.bvh,test\n")
    return folder


@pytest.fixture(scope="module")
def pack(folder):
    return build_pack(folder)


@pytest.fixture(scope="module")
def pack_file(pack, folder):
    save_pack(pack, folder / "pack.npz")
    return folder / "pack.npz"


def test_cleaning_grounds_plants_and_cuts_glitches():
    walk = stepping(200)
    dirty = replace(walk, root=walk.root * [1, 1.2, 1] + [0, 0, 0.4])
    dirty.root[100] += 0.5
    (first, before), (second, after) = clean(dirty)
    assert (first, len(before), second) == (0, 97, 104)
    for stretch in (before, after):
        assert foot_slide(stretch) < 0.01
        assert floating(stretch) == pytest.approx(0.02, abs=0.004)


def test_a_short_run_is_lengthened_and_a_short_walk_is_not():
    quick = replace(stepping(120, 0.9).sample(np.arange(0, 95, 2.5)), fps=30.0)
    longer = repeat_stride(quick)
    assert len(longer) >= 110
    assert_allclose(np.diff(longer.root[:, 1]) * 30, -2.25, atol=0.2)
    assert len(repeat_stride(stepping(50))) == 50


def test_mirrored_captions_swap_sides():
    text = "Left hand, right foot, counter-clockwise, upright, right angle"
    assert swap_sides(text) == "right hand, left foot, clockwise, upright, right angle"


def spans(pack, text):
    meanings = [i for i, m in enumerate(pack.meanings) if pack.texts.index(text) in m.texts]
    return [row[:4] for row in pack.labels.tolist() if row[4] in meanings and not row[5]]


def test_labels_cover_the_action_and_not_the_wait_before_it(pack):
    ((_, _, start, stop), _) = spans(pack, "walk forward")
    assert 70 < start < 102
    assert stop > 200
    assert [row[:2] for row in spans(pack, "bend the left arm")] == [[1, 0]]
    assert [row[:2] for row in spans(pack, "bend the right arm")] == [[1, 1]]


def test_a_pack_survives_its_file(pack, pack_file):
    loaded = load_pack(pack_file, (*SPLITS, *RECORDED.values()))
    assert (loaded.texts, loaded.meanings) == (pack.texts, pack.meanings)
    for ours, theirs in zip(loaded.clips, pack.clips, strict=True):
        assert_allclose(ours.motion.positions, theirs.motion.positions, atol=0.005)


def test_the_test_split_is_never_drawn(pack):
    windows = draw_windows(pack, "train", 12, 32, CPU)
    assert len(windows.rows) == 2 * sum(len(c.motion) for c in pack.clips if c.split == "train")
    assert pack.texts.index("held out") not in windows.draws[:, 1]


def test_drawn_targets_stay_inside_their_clip(pack):
    windows = draw_windows(pack, "train", 12, 32, CPU)
    torch.manual_seed(0)
    drawn, _, steered = windows.draw(500).T
    frames = draw_targets(windows, drawn, steered.bool()).frames
    assert (frames <= windows.remaining[drawn, None]).all()
    assert frames.min() >= 1
    assert frames.max() > 60


@pytest.mark.parametrize(
    "config",
    [
        TINY,
        replace(TINY, network="transformer"),
        replace(TINY, network="transformer", space="frames"),
    ],
    ids=["mlp", "transformer", "transformer on frames"],
)
def test_each_network_learns_and_its_weights_make_a_take(pack_file, tmp_path, config):
    output = tmp_path / "w.safetensors"
    losses = [p.training.loss for p in train_dip(pack_file, output, config, Budget(60, 150), CPU)]
    assert losses[-1] < losses[30]
    assert load_dip(output).config == config
    beat, target = Beat("walk", (1, 20)), Target("pelvis", 20, (0, -0.2, None))
    take = Backend(output).make_take(Shot((1, 20), physics="off", beats=(beat,), targets=(target,)))
    assert take.report.targets[0].met
    key = Key(20, smpl.standing().moved((0, -0.2, 0)))
    take = Backend(output).make_take(Shot((1, 20), physics="off", beats=(beat,), keys=(key,)))
    assert [gap.engine for gap in take.report.gaps] == ["dip"]


def test_keys_are_learned_from_scratch_or_alone_for_existing_weights(pack_file, tmp_path):
    first, second, budget = tmp_path / "first", tmp_path / "second", Budget(60, 20)
    list(train_dip(pack_file, first, TINY, budget, CPU))
    list(train_dip(pack_file, second, DipConfig(batch=32), budget, CPU, keys_for=first))
    before, after = (load_dip(path).state_dict() for path in (first, second))
    for state in (before, after):
        assert state["key_adapter.leave.weight"].any()
    for name in before:
        assert torch.equal(before[name], after[name]) != name.startswith("key_adapter."), name


def test_a_resumed_run_ends_where_an_unbroken_one_does(pack_file, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    whole, broken, budget = tmp_path / "whole", tmp_path / "broken", Budget(1e6, 12)
    list(train_dip(pack_file, whole, TINY, budget, CPU))
    list(islice(train_dip(pack_file, broken, TINY, budget, CPU), 5))
    assert [p.training.step for p in train_dip(pack_file, broken, TINY, budget, CPU)] == [
        *range(6, 13)
    ]
    for name, tensor in load_dip(whole).state_dict().items():
        assert torch.equal(tensor, load_dip(broken).state_dict()[name]), name
    with pytest.raises(InputError, match="another pack, config or seed"):
        next(train_dip(pack_file, broken, replace(TINY, depth=2), budget, CPU))


def test_training_needs_only_torch_numpy_and_safetensors(pack_file, tmp_path):
    script = (
        "import runpy, sys\n"
        "names = 'scipy transformers huggingface_hub typer rich mujoco zmq matplotlib'\n"
        "sys.modules.update(dict.fromkeys(names.split()))\n"
        "runpy.run_module('bodydouble.backend.training')"
    )
    arguments = [pack_file, "-o", tmp_path / "w", "--minutes", "0.01", "--device", "cpu"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, cwd=tmp_path)
    assert load_dip(tmp_path / "w").config == DipConfig()
