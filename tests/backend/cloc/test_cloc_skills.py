import numpy as np
import pytest
import torch

from bodydouble.backend.cloc.model import load_cloc
from bodydouble.backend.diffusion.weights import SHIPPED
from bodydouble.backend.evaluation import measures
from bodydouble.backend.takes import Backend
from bodydouble.backend.training.control.collect import collect_skill
from bodydouble.backend.training.control.skills import crawl_expert
from bodydouble.backend.training.corpus.pack import Clip
from bodydouble.bridge.paths import Velocity
from bodydouble.bridge.shot import Prop, Shot
from bodydouble.rigs import smpl


def take_of(frames, velocity, *props):
    shot = Shot((1, frames), engine="cloc", velocities=(velocity,), props=props)
    return Backend(device="cpu").make_take(shot)


@pytest.fixture(scope="module")
def crawl():
    return take_of(
        290, Velocity((1, 290), 1.1), Prop("Bar", "box", (0, -2.7, 1), (10, 0.1, 0.2), avoid=True)
    )


@pytest.fixture(scope="module")
def sprint():
    return take_of(270, Velocity((1, 210), 3.4))


def test_it_crawls_under_a_low_bar_on_flat_palms_and_gets_up(crawl):
    assert (crawl.report.fell, crawl.report.assist_peak) == (False, 0)
    assert not any(contact.prop for frame in crawl.report.frames for contact in frame.contacts)
    _, y, z = crawl.motion.root.T
    under = crawl.motion.positions[np.abs(y + 2.7) < 0.3]
    for joints in (smpl.WRISTS, smpl.KNEES):
        assert np.median(under[:, joints, 2].min(axis=1)) < 0.08
    assert (y[-1] < -3.5, z[-1] > 0.8) == (True, True)


def test_it_sets_off_upright_runs_fast_and_stops(sprint):
    assert measures.lean(sprint.motion[:45]) < 24
    assert not sprint.report.fell
    assert measures.travel(sprint.motion[150:211]) / 2 > 2.9
    assert measures.travel(sprint.motion[-11:]) * 3 < 1.5


def test_a_crawls_expert_needs_a_clip_that_gets_down_and_up(crawl):
    expert = crawl_expert(crawl.motion)
    forks = np.flatnonzero(np.ptp(expert.onward, axis=1))
    first, last = forks + 1
    assert expert.senses[first:last, 0].max() < 0.6 < 0.8 < expert.senses[[0, -1], 0].min()
    assert expert.onward[forks].tolist() == [[last, first]] * 2
    assert crawl_expert(crawl.motion[:30]) is None


def test_a_skill_is_collected_and_trained_and_the_rest_is_left_alone(run, tmp_path, sprint):
    (tmp_path / "data").mkdir()
    (tmp_path / "run.toml").write_text('skill = "run"\nbatch = 16\n')
    command = "train", "data", "--engine", "cloc", "--config", "run.toml", "-o", "my.safetensors"
    status, said = run(*command, "--from", "shipped")
    assert (status, "no run.rollouts" in said) == (2, True)

    clips = (Clip("a", "train", "run neutral", 1.0, sprint.motion[120:210]),)
    list(collect_skill("run", clips, tmp_path / "data", 5000, 0))
    status, said = run(*command)
    assert (status, "Add --from" in said) == (2, True)
    status, said = run(*command, "--from", "shipped", "--steps", 4)
    assert status == 0, said
    base, tuned = map(load_cloc, (SHIPPED / "cloc.safetensors", tmp_path / "my.safetensors"))
    pairs = zip(base.state_dict().items(), tuned.state_dict().values(), strict=True)
    changed = {tuple(name.split(".")[:3]) for (name, a), b in pairs if not torch.equal(a, b)}
    assert {each[:2] for each in changed} == {("held", "run")}
    assert {"network", "reflex", "gate"} <= {each[2] for each in changed}
    assert not tuned.config.skill
