import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
import torch

from bodydouble.backend.diffusion.weights import SHIPPED, load_weights, read_about
from bodydouble.backend.physics.policy.network import OBSERVED, TrackingPolicy, load_policy
from bodydouble.backend.physics.policy.observation import ANGLES, SERVOS
from bodydouble.backend.physics.policy.outlook import OUTLOOK
from bodydouble.backend.physics.policy.regulator import BALANCING
from bodydouble.backend.script.repertoire import Repertoire
from bodydouble.backend.takes import Backend
from bodydouble.backend.training.control import planned_episodes, references
from bodydouble.backend.training.control.difficulty import SPAN, Difficulty, draw_rows
from bodydouble.backend.training.control.learner import advantages
from bodydouble.backend.training.control.soft_crowd import SoftCrowd
from bodydouble.backend.training.control.student import Student
from bodydouble.backend.training.control.tracker_environment import FRAMES, TrackerEnvironment
from bodydouble.backend.training.control.train_tracker import TrackerConfig, share_cores
from bodydouble.backend.training.control.workers import Settings, Workers, practise
from bodydouble.backend.training.corpus.pack import Clip, Pack, save_pack
from bodydouble.backend.training.corpus.performances import captioned
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

CPU, POLICY = torch.device("cpu"), SHIPPED / "tracker.safetensors"


@pytest.fixture(scope="module")
def walk(backend):
    shot = Shot((1, 60), beats=(Beat("walk forward", (1, 60)),), physics="off")
    return backend.make_take(shot).motion


@pytest.fixture(scope="module")
def prepared(walk, tmp_path_factory):
    """A clip of 60 frames, and two performances of which one is on the feet."""
    cut, path = captioned("a", "walk", walk[:40], "once"), tmp_path_factory.mktemp("l") / "a.leads"
    both = Repertoire((), (cut.performance, replace(cut.performance, source="b", end="lying")))
    pack = Pack((Clip("a", "train", "walk", 1.0, walk),), both, (cut.motion,) * 2)
    list(references.prepare(pack, 100, 0, path, 1))
    return path


@pytest.fixture
def settings(prepared):
    odds = Difficulty(references.load_references(prepared).hardness).odds()
    return Settings(load_policy(POLICY), 0.3, False, 0.2, 1.0, odds)


def test_references_hold_the_clips_and_the_performances_on_the_feet(prepared, tmp_path):
    loaded = references.load_references(prepared)
    assert loaded.left[: loaded.size].tolist() == [*range(39, -1, -1), *range(59, -1, -1)]
    (tmp_path / "cut.leads").write_bytes(prepared.read_bytes()[:-1])
    with pytest.raises(InputError, match="damaged"):
        references.load_references(tmp_path / "cut.leads")


def test_every_trial_gives_a_piece_before_any_gives_another():
    motions = [smpl.standing(frames=frames) for frames in (400, 35, 36)]
    found = references.pieces(motions, 111, 40, np.random.default_rng(0))
    assert sorted(map(len, found)) == [35, 36, 40]


def test_what_sometimes_fails_is_drawn_most_and_what_never_does_least():
    difficulty, rows = Difficulty(np.zeros(3 * SPAN)), np.arange(3 * SPAN)
    for _ in range(30):
        difficulty.note(np.tile(rows, 2), np.append(rows[SPAN:], rows[2 * SPAN :]))
    drawn = draw_rows(difficulty.odds(), len(rows), 4000, np.random.default_rng(0))
    never, sometimes, always = np.bincount(drawn // SPAN)
    assert 0 < 3 * never < always < sometimes


def test_falls_are_blamed_on_rows_that_the_fallen_were_on(prepared, settings):
    env, wild = (
        TrackerEnvironment(references.load_references(prepared), 6, 0),
        replace(settings, noise=8.0),
    )
    stretches = [practise(env, wild) for _ in range(2)]
    visited, doomed = (
        np.bincount(np.concatenate([getattr(each, name) for each in stretches]), minlength=120)
        for name in ("visited", "doomed")
    )
    assert doomed.any() and (doomed <= visited).all()


def test_dip_plans_from_what_a_body_did_and_leaves_the_shared_file_alone(
    prepared, settings, monkeypatch
):
    pasts, pin, before = [], planned_episodes.pinned, prepared.read_bytes()
    monkeypatch.setattr(
        planned_episodes, "pinned", lambda *given: pasts.append(given[0]) or pin(*given)
    )
    env = TrackerEnvironment(references.load_references(prepared), 4, 0)
    for _ in range(2):
        practise(env, replace(settings, with_dip=True))
    # The simulated body's neck is straight, and a plan's never is.
    assert len(pasts) > 4 and np.ptp(pasts[1].root, axis=0).max() > 1e-3
    assert np.allclose(pasts[1].rotations[:, smpl.NECK], np.eye(3))
    assert prepared.read_bytes() == before


def test_a_widened_policy_acts_as_it_did_and_its_new_units_learn(prepared, settings):
    student = Student(540, CPU)
    student.adopt(load_weights(POLICY, "tracker")[0])
    seen = np.random.default_rng(0).normal(size=(5, OBSERVED)).astype(np.float32)
    wide = student.policy()
    assert wide.act(seen) == pytest.approx(settings.policy.act(seen), abs=1e-4)

    done = practise(TrackerEnvironment(references.load_references(prepared), 4, 0), settings)
    first, second = (student.learn(done, 1e-3) for _ in range(2))
    assert second < first
    assert (student.policy().tensors["weight0"] != wide.tensors["weight0"]).any(axis=1).all()


def test_a_policy_that_reads_no_outlook_is_adopted_whole(settings):
    own = settings.policy.tensors
    older = own | {name: own[name][..., :-OUTLOOK] for name in ("mean", "spread", "weight0")}
    student = Student(len(own["bias0"]), CPU)
    student.adopt({name: torch.from_numpy(each) for name, each in older.items()})
    seen = np.random.default_rng(0).normal(size=(5, OBSERVED)).astype(np.float32)
    assert student.policy().act(seen) == pytest.approx(TrackingPolicy(older).act(seen), abs=1e-4)


@pytest.mark.parametrize("servo", ["right_knee_x", "left_hip_y", "spine1_x"])
def test_the_teacher_takes_back_a_policys_bad_habit(prepared, settings, servo):
    habit, own = np.array(SERVOS)[BALANCING] == servo, settings.policy.tensors
    bad = TrackingPolicy(own | {"bias2": own["bias2"] + np.float32(0.7) * habit})
    env = TrackerEnvironment(references.load_references(prepared), 4, 0)
    done = practise(env, replace(settings, policy=bad, noise=0.05))
    advice = (done.actions - bad.act_on_scaled(done.observed)).mean(axis=0)
    assert habit[advice.argmin()] and advice.min() < -0.1


def test_a_frames_slopes_are_those_of_the_simulation(prepared):
    row, crowd = references.load_references(prepared).reference[[70] * 2], SoftCrowd(2, 1)
    crowd.place(np.arange(2), row.senses, row.spots)
    nudge, targets = (
        np.random.default_rng(0).normal(0, 1e-5, len(BALANCING)),
        row.targets.astype(float),
    )
    targets[1, BALANCING] += nudge
    crowd.step(targets, np.zeros((2, 3)))
    slopes, planned = next(crowd.slopes()), crowd.body.planned
    own = np.searchsorted(planned, crowd.dofs[BALANCING])
    moved = np.diff(crowd.senses[:, ANGLES[BALANCING]], axis=0)[0]
    assert slopes.steps[0][np.ix_(own, own - 6)] @ nudge == pytest.approx(
        moved, abs=0.1 * np.abs(moved).max()
    )


def test_a_fall_is_worth_nothing_after_it_and_an_ending_what_it_was():
    values, lost, ended = torch.ones(3, 3), torch.zeros(2, 3), torch.zeros(2, 3)
    values[1:], lost[0, 0], ended[0, 1] = 2, 1, 1
    gains = advantages(torch.zeros(2, 3), values, lost, ended)
    assert gains[0].tolist() == pytest.approx([-1, -0.02, 0.96 - 0.98 * 0.92 * 0.04], abs=1e-6)


def test_a_workers_error_reaches_the_learner(settings, tmp_path):
    workers = Workers(1, tmp_path / "missing.leads", 2, 0, settings)
    with pytest.raises(FileNotFoundError):
        workers.gather()
    workers.close()


def test_cores_are_shared_and_settings_checked():
    assert [share_cores(cores, CPU) for cores in (1, 2, 12)] == [(1, 1), (1, 1), (7, 5)]
    assert share_cores(12, torch.device("cuda")) == (11, 1)
    for wrong in ({"cores": -1}, {"dip_share": 2}, {"width": 0}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            TrackerConfig(**wrong)


def test_training_resumes_with_its_optimiser_and_gives_weights_that_make_a_take(
    run, tmp_path, walk
):
    save_pack(Pack((Clip("a", "train", "walk", 1.0, walk),)), tmp_path / "pack.npz")
    settings, mine = "width=32\nseconds=1\ncharacters=6\n", tmp_path / "mine.st"
    command = ("train", "pack.npz", "--engine", "tracker", "--config", "small.toml")
    running = set(multiprocessing.active_children())
    for cores, steps in ((1, 2), (4, 3)):
        (tmp_path / "small.toml").write_text(f"{settings}cores={cores}")
        status, said = run(*command, "-o", mine, "--steps", steps)
        assert status == 0, said
    assert set(multiprocessing.active_children()) <= running
    assert read_about(mine)["provenance"]["frames"] == 6 * FRAMES * (2 + 2)
    saved, _ = load_weights(tmp_path / "mine.st.checkpoint", "checkpoint")
    assert saved["optimiser/0/step"] >= 2 + 2

    shot, weights = Shot((1, 10), motion=walk[:10], tracker="policy"), tmp_path / "a.safetensors"
    own, shipped = (Backend(m).make_take(shot) for m in (mine.rename(weights), None))
    assert not own.report.fell and np.abs(own.motion.root - shipped.motion.root).max() > 1e-4

    status, said = run(*command, "-o", "narrow.safetensors", "--from", "shipped")
    assert status != 0 and "Use no less" in said
