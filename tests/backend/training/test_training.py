import subprocess
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.diffusion import features
from bodydouble.backend.dip.config import DipConfig
from bodydouble.backend.dip.model import load_dip
from bodydouble.backend.evaluation.measures import floating, foot_slide
from bodydouble.backend.script.repertoire import Performance
from bodydouble.backend.takes import Backend
from bodydouble.backend.training import loop
from bodydouble.backend.training.corpus.building import build_pack
from bodydouble.backend.training.corpus.cleaning import clean
from bodydouble.backend.training.corpus.cycles import repeat_stride
from bodydouble.backend.training.corpus.pack import ADDED, RECORDED, SPLITS, load_pack, save_pack
from bodydouble.backend.training.corpus.performances import cut
from bodydouble.backend.training.corpus.trials import read_trials
from bodydouble.backend.training.dip.blends import blended, eased
from bodydouble.backend.training.dip.tracks import steps_of
from bodydouble.backend.training.dip.train import train_dip
from bodydouble.backend.training.dip.windows import PerformanceWindows
from bodydouble.backend.training.loop import Budget
from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh
from bodydouble.rigs.ik import reach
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
    (folder / "captions.csv").write_text("clip,text\na,walk\nb,amble\nc,held out\n")
    (folder / "clips.csv").write_text("clip,file,split\nc,c.bvh,test\n")
    return folder


@pytest.fixture(scope="module")
def pack(folder):
    return build_pack([folder])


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


def test_cleaning_keeps_a_leap_and_a_throw_and_what_was_vetted():
    leap, times = smpl.standing(frames=120), np.linspace(0, 1, 31)
    leap.root[45:76, 2] += 4.9 * times * (1 - times)
    swing = 20 * np.cumsum(np.exp(-(((np.arange(120) - 95) / 2.5) ** 2))) / 30 * 2
    leap.rotations[:, smpl.SHOULDERS[1]] = rot.about("X", swing) @ leap.rotations[:, 17]
    ((start, whole),) = clean(leap[:])
    assert (start, len(whole)) == (0, 120)
    assert np.ptp(whole.root[:, 2]) == pytest.approx(1.22, abs=0.05)
    assert [len(each) for _, each in clean(stepping(200), [100], [(90, 110)])] == [200]


def test_a_flip_keeps_its_heading():
    angles, flip = np.linspace(0, 2 * np.pi, 40), smpl.standing(frames=40)
    flip.rotations[:, 0] = rot.about("Z", 1.0) @ rot.about("X", angles) @ rot.about("Y", 0.05)
    assert_allclose(flip[:].headings, 1.0, atol=0.2)


def test_each_training_caption_is_a_performance_and_a_steady_walk_is_a_gait(pack):
    found = {each.action: each for each in pack.repertoire.performances}
    assert {name: each.kind for name, each in found.items()} == {"walk": "once", "amble": "travel"}
    assert found["amble"].velocity == pytest.approx((0, -0.6), abs=0.02)
    loop = pack.motions[1].rotations
    assert_allclose(loop[0], loop[-1], atol=1e-6)


@pytest.mark.parametrize(("part", "width"), [("upper_body", 0.44), ("whole_body", 0.8)])
def test_a_gesture_on_wide_feet_is_narrowed_though_one_steps(part, width):
    motion = smpl.standing(frames=60)
    ankles = motion.positions[:, smpl.ANKLES].copy()
    ankles[..., 0] = 0.4 * np.sign(ankles[..., 0])
    share = np.clip((np.arange(60) - 40) / 10, 0, 1)
    ankles[:, 0, 1] -= 0.25 * share
    ankles[:, 0, 2] += 0.08 * np.sin(np.pi * share)
    motion = motion.moved((0, 0, -0.15))
    for side, ankle in enumerate(smpl.ANKLES):
        motion = reach(motion, ankle, ankles[:, side])
    label = Performance("clip", "slash", "once", 0, (part,), "standing", "standing")
    after = cut(label, motion).motion.positions[:, smpl.ANKLES]
    assert np.linalg.norm(after[0, 0] - after[0, 1]) == pytest.approx(width, abs=0.01)
    assert_allclose(after[..., 2], ankles[..., 2], atol=0.002)
    assert np.ptp(after[:, 1], axis=0).max() < 0.002


def write_tables(folder, row):
    folder.mkdir()
    (folder / "performances.csv").write_text(f"action,clip,first,last,kind,start,end\n{row}\n")
    (folder / "actions.csv").write_text("action,category,wordings\ngo,walk,set off | stride\n")
    return folder


def test_tables_cut_performances_out_of_several_folders(folder, tmp_path):
    (tmp_path / "b.bvh").write_text(format_bvh(bvh_from_motion(stepping(90, 0.8))))
    (tmp_path / "captions.csv").write_text("clip,text\nb,faster\n")
    with pytest.raises(InputError, match=r'"b" .* earlier folder'):
        build_pack([folder, tmp_path])
    (tmp_path / "captions.csv").write_text("clip,text\n")
    (tmp_path / "clips.csv").write_text("clip,file,replaces\nb,b.bvh,b.bvh\n")
    tables = write_tables(tmp_path / "tables", "go,b,5,85,travel,standing,standing")
    made = build_pack([folder, tmp_path], tables=tables)
    (performance,) = made.repertoire.performances
    assert performance.velocity[1] == pytest.approx(-0.8, abs=0.02)
    assert [text for text, _ in made.repertoire.phrases] == ["go", "set off", "stride"]
    assert [c.caption for c in made.clips if c.name == "b" and c.split == "train"] == ["amble"]


def test_only_trials_that_the_first_folder_lacks_are_flagged_as_added(folder, tmp_path):
    for name in ("b", "new"):
        (tmp_path / f"{name}.bvh").write_text("")
    (tmp_path / "captions.csv").write_text("clip,text\nnew,walk\n")
    (tmp_path / "clips.csv").write_text("clip,file,replaces\nb,b.bvh,b.bvh\n")
    trials = read_trials([folder, tmp_path], tmp_path / "scratch")
    assert [trial.name for trial in trials if ADDED in trial.flags] == ["new"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("go,c,5,80,once,standing,standing", "held out"),
        ("go,z,5,80,once,standing,standing", "no captions.csv has"),
        ("go,b,5,90,once,standing,standing", "last frame, which is 89"),
        ("go,b,50,40,once,standing,standing", "frames after its first"),
        ("go,b,5,80,twice,standing,standing", "once, hold, repeat, travel"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(folder, tmp_path, row, cause):
    with pytest.raises(InputError, match=f"Line 2 .*{cause}"):
        build_pack([folder], tables=write_tables(tmp_path / "tables", row))


def test_uneven_ground_is_kept_as_recorded(tmp_path):
    (tmp_path / "on.bvh").write_text(format_bvh(bvh_from_motion(stepping(200))))
    (tmp_path / "up.bvh").write_text(format_bvh(bvh_from_motion(stepping(60))))
    (tmp_path / "captions.csv").write_text("clip,text\non,walk\nup,stairs\n")
    (tmp_path / "clips.csv").write_text("clip,file,flags\nup,up.bvh,not-flat-ground\n")
    save_pack(build_pack([tmp_path]), tmp_path / "pack.npz")
    *_, stairs = load_pack(tmp_path / "pack.npz", (RECORDED["train"],)).clips
    assert (stairs.caption, stairs.flags) == ("stairs", ("not-flat-ground",))


def test_a_pack_survives_its_file(pack, pack_file):
    loaded = load_pack(pack_file, (*SPLITS, *RECORDED.values()))
    assert loaded.repertoire == pack.repertoire
    ours, theirs = ([*(c.motion for c in each.clips), *each.motions] for each in (loaded, pack))
    for one, other in zip(ours, theirs, strict=True):
        assert_allclose(one.positions, other.positions, atol=0.005)


def test_stepwise_rows_mirror_and_integrate_as_the_motion_does():
    motion = stepping(40, 0.9).moved((2, 1, 0), 0.7)
    motion.rotations[:, 0] @= rot.about("Z", np.linspace(0, 1, 40)) @ rot.about("Y", 0.2)
    rows = torch.from_numpy(features.encode(smpl.mirrored(motion[:])))[None].float()
    made = features.integrate_(features.mirrored(steps_of(motion))[None], 11)
    assert_allclose(made, features.relative(rows, rows[:, 11]), atol=1e-4)


def test_a_blend_keeps_its_past_and_sets_off_into_the_other_motion():
    still, walk = steps_of(smpl.standing(frames=44))[None], steps_of(stepping(44, 0.9))[None]
    mixed = blended(still, walk, eased((torch.arange(44) - 11) / 20)[None])[0]
    assert_allclose(mixed[:12], still[0, :12], atol=1e-6)
    assert_allclose(mixed[32:], walk[0, 32:], atol=1e-6)
    made = features.decode(features.integrate_(mixed[None], 0)[0].double().numpy())
    assert foot_slide(made[11:32]) < 0.1


def test_steered_gaits_turn_and_stop_and_free_ones_do_not(pack):
    torch.manual_seed(0)
    windows = PerformanceWindows(pack.repertoire.performances, pack.motions, 12, 32, CPU)
    free, steered = (windows.gaits(200, each).rows[:, 43] for each in (False, True))
    assert free[:, features.HEADING].abs().max() < 0.05 < steered[:, features.HEADING].std()
    assert steered[:, :2].norm(dim=1).min() < 0.02 and free[:, 1].max() < -0.3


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
