"""Whole shots. Random weights go nowhere, so steering is tested on stand-ins for the network."""

import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import tiny_checkpoint
from numpy.testing import assert_allclose
from poses import stepping
from tiny_checkpoint import features_of

from bodydouble.backend.closd import body, humanml, targets
from bodydouble.backend.closd.model import Closd
from bodydouble.backend.diffusion.text import DEFAULT_ENCODER
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.steering.directions import Directions
from bodydouble.backend.steering.waypoints import Gait
from bodydouble.backend.takes import Backend
from bodydouble.bridge.client import Client
from bodydouble.bridge.directions import Task
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.process import BackendProcess
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

SMALL = smpl.SKELETON.scaled(0.7)
NAN = np.nan


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(tiny_checkpoint.write_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="module")
def published(tmp_path_factory, encoder):
    return Backend(tiny_checkpoint.write(tmp_path_factory.mktemp("multi")), "cpu", encoder)


@pytest.fixture
def obedient(published, monkeypatch):
    """The network is replaced by one that walks evenly to a ground target, turning as told."""

    def sample(self, prefix, text, target, noise):
        share = np.arange(41) / 39
        goal = (target[targets.GROUND] + target[0])[:3] * [1, 0, 1]
        walk = stepping(62, np.linalg.norm(goal) / 1.95).resampled(20)
        joints = body.joints_of(walk)
        joints -= joints[:, :1] * [1, 0, 1]
        headings = share * target[targets.HEADING, 0]
        joints = rot.rotate(rot.about("Y", headings)[:, None], joints) + share[:, None, None] * goal
        return humanml.encode(joints, headings)

    monkeypatch.setattr(Closd, "sample", sample)
    return published


def plan(backend, past, goals=(), text=None, seed=0):
    planner = backend.models.planner("dip")
    return planner.plan(past, Directions.to_act(text, 300, *goals), np.random.default_rng(seed))


@pytest.mark.parametrize("skeleton", [smpl.SKELETON, SMALL], ids=["default", "small"])
def test_a_network_that_knows_how_a_turning_walk_goes_on_continues_it(
    published, monkeypatch, skeleton
):
    walk = stepping(121)
    turns = rot.about("Z", np.linspace(0, 2, 121))
    walk.rotations[:, 0] = turns @ walk.rotations[:, 0]
    walk = replace(walk, root=rot.rotate(turns, walk.root)).moved((4, -2, 0), 2.5)
    own = replace(walk, skeleton=skeleton, root=walk.root * smpl.size(skeleton))
    joints = body.joints_of(walk.sample(np.arange(1.5, 121, 1.5)))

    def sample(self, prefix, text, target, noise):
        headings = humanml.smoothed_headings(joints[:40])
        rows = humanml.encode(joints, np.pad(headings, (0, 40), mode="edge"))
        assert_allclose(prefix[:, :67], rows[19:39, :67], atol=1e-6)
        return rows[39:]

    monkeypatch.setattr(Closd, "sample", sample)
    planned = plan(published, own[:61])
    assert planned.skeleton is skeleton and planned.fps == 30
    assert_allclose(planned.root, own.root[61:119], atol=0.002)
    assert_allclose(planned.positions, own.positions[61:119], atol=0.03)


def test_a_plan_ends_on_its_target_wherever_and_whoever_the_character_is(obedient):
    past = smpl.standing(SMALL, 60).moved((3, 2, 0), 2.0)
    # The shoulders then face away from the pelvis, and it is they that set the features' heading.
    past.rotations[:, smpl.SPINE2] = rot.about("Z", 0.3)
    planned = plan(obedient, replace(past), [Goal(0, 57, np.array([4, 2.5, NAN]), 1.5)])
    assert_allclose(planned.root[-1, :2], [4, 2.5], atol=0.015)
    assert planned.headings[-1] == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize(
    ("goals", "rows"),
    [
        ([], {}),
        ([(0, 90, (1, -2, NAN), 1)], {}),
        ([(0, 57, (1, -2, NAN), 0.4)], {6: (1, 0, 2), 7: (0.4, 0, 0)}),
        ([(0, 20, (NAN, NAN, NAN), 0.4)], {7: (0.4, 0, 0)}),
        ([(0, 28, (0, -1, NAN))], {6: (0, 0, 2)}),
        ([(0, 0, (0, -1, NAN))], {6: (0, 0, 1 + 57 * 0.05)}),
        ([(0, 28, (0, -1, NAN)), (0, 86, (2, -1, NAN))], {6: (1, 0, 1)}),
        ([(0, 28, (0, 0.3, 0.5)), (0, 57, (0, 0.3, NAN))], {0: (0, 0.5, -0.3)}),
        ([(10, 30, (0.1, -0.5, 0.4))], {1: (0.1, 0.4, 0.5)}),
        ([(21, 30, (0.3, -0.9, 1.2)), (0, 57, (0, 0, NAN))], {4: (0.3, 1.2, 0.9)}),
        ([(21, 30, (0.3, -0.9, 1.2)), (0, 57, (0, -2, NAN))], {6: (0, 0, 2)}),
        ([(15, 30, (0, -0.4, NAN))], {5: (0, 1.57, 0.4)}),
    ],
)
def test_goals_become_one_joint_and_a_heading_on_the_last_frame(goals, rows):
    assert_rows(goals, rows, targets.any_sets())


def assert_rows(goals, rows, sets, bearing=0.0):
    goals = [Goal(joint, frame, np.array(at, float), *rest) for joint, frame, at, *rest in goals]
    expected = np.zeros((8, 4))
    for row, value in rows.items():
        expected[row] = *value, 1
    pose = smpl.SKELETON.rest_positions
    assert_allclose(
        targets.target_rows(goals, 58, pose, Gait(1.5, bearing), 0.05, sets), expected, atol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "goals", "bearing", "rows"),
    [
        ("DIMP_FINAL", [(0, 57, (2, 0, NAN))], 0, {6: (2, 0, 0), 7: (np.pi / 2, 0, 0)}),
        ("DIMP_FINAL", [(0, 57, (0, 2, NAN))], np.pi, {6: (0, 0, -2), 7: (0, 0, 0)}),
        ("DIMP_FINAL", [(0, 20, (NAN, NAN, NAN), 0.4)], 0, {6: (0, 0, 0), 7: (0.4, 0, 0)}),
        ("DIMP_FINAL", [(21, 30, (0.3, -0.5, 1.2))], 0, {4: (0.3, 1.2, 0.5), 7: (0, 0, 0)}),
        ("DIMP_FINAL", [(15, 30, (0, -0.4, 1))], 0, {}),
        ("DIMP_FULL", [(15, 30, (0, -0.4, 1))], 0, {5: (0, 1, 0.4), 0: (0, 0.96, 0)}),
        ("DIMP_SLIM", [(21, 30, (0.3, -0.5, 1.2))], 0, {}),
        ("DIMP_BENCH", [(0, 57, (0, -2, NAN))], 0, {0: (0, 0.96, 2), 7: (0, 0, 0)}),
    ],
)
def test_the_network_is_told_only_sets_of_rows_that_it_was_trained_on(name, goals, bearing, rows):
    assert_rows(goals, rows, targets.NAMED_SETS[name], bearing)


def test_plans_with_no_goal_go_to_the_no_target_checkpoint(tmp_path, monkeypatch):
    folder = tiny_checkpoint.write(tmp_path / "DiP_multi-target", target_joint_names="DIMP_FULL")
    shot, sample, calls = Shot((1, 4), physics="off"), Closd.sample, set()
    assert "no no-target checkpoint" in Backend(folder).make_take(shot).report.warnings[0]

    def watched(self, prefix, text, target, noise):
        calls.add((self.source.weights.parent.name, int(target[:, 3].sum())))
        return sample(self, prefix, text, target, noise)

    monkeypatch.setattr(Closd, "sample", watched)
    tiny_checkpoint.write(tmp_path / "DiP_no-target", multi_target_cond=False, diffusion_steps=2)
    backend = Backend(folder)
    assert len(backend.make_take(shot).report.warnings) == 1
    plan(backend, smpl.standing(frames=60), [Goal(0, 57, np.array([0, -1, NAN]))])
    assert calls == {("DiP_no-target", 0), ("DiP_multi-target", 2)}


def test_the_network_hears_the_text_the_target_and_the_seed(published):
    past, goal = smpl.standing(frames=60), Goal(0, 57, np.array([0, -1, NAN]))
    asks = [{}, {"text": "walk"}, {"text": "wave"}, {"goals": [goal]}, {"seed": 1}]
    plans = [plan(published, past, **ask).root.tobytes() for ask in asks]
    assert len(set(plans)) == len(asks)
    assert plan(published, past, text="walk").root.tobytes() == plans[1]


@pytest.mark.parametrize("skeleton", [smpl.SKELETON, SMALL], ids=["default", "small"])
def test_far_and_near_targets_are_met(obedient, skeleton):
    aims = (Target("pelvis", 130, (1.5, -2, None), 60), Target("pelvis", 175, (2.2, -2.4, None)))
    take = obedient.make_take(Shot((1, 200), physics="off", targets=aims, character=skeleton))
    assert [target.met for target in take.report.targets] == [True, True]
    assert np.linalg.norm(np.diff(take.motion.root, axis=0), axis=1).max() * 30 < 1.6


def test_paths_velocities_tasks_and_keys_steer_it(obedient):
    def make(**asked):
        return obedient.make_take(Shot((1, 120), physics="off", engine="dip", **asked))

    path = JointPath("pelvis", (1, 120), ((0, 0, None), (0.5, -2.5, None)))
    assert make(paths=(path,)).report.paths[0].met
    held = make(velocities=(Velocity((1, 120), 0.8, 30),)).motion
    assert_allclose((held.root[-1] - held.root[-31])[:2], [0.4, -0.69], atol=0.1)
    beat = Beat("walk", (1, 120), Task("reach", position=(0.5, -1)))
    assert make(beats=(beat,)).report.tasks[0].done
    keyed = make(keys=(Key(120, smpl.standing().moved((1, -2, 0), 0.5)),))
    assert keyed.report.keys[0].met and "AMASS" in keyed.report.warnings[-1]
    assert np.linalg.norm(keyed.motion.root[60, :2]) > 0.7


def test_the_simulated_body_is_the_next_prefix_and_reaches_its_target(published, monkeypatch):
    prefixes, sample = [], Closd.sample

    def watched(self, prefix, *rest):
        prefixes.append(prefix)
        return sample(self, prefix, *rest)

    monkeypatch.setattr(Closd, "sample", watched)
    wrist = Target("right_wrist", 50, (-0.25, -0.3, 1.1))
    take = published.make_take(Shot((1, 50), targets=(wrist,)))
    assert take.report.physical and take.report.targets[0].error < 0.05
    assert "AMASS and SMPL" in take.report.warnings[-1]
    done = take.motion.sample(28 - 1.5 * np.arange(11)[::-1])
    assert_allclose(prefixes[1][-10:, 3], features_of(done)[:, 3], atol=1e-6)


def test_the_checkpoint_without_targets_is_only_pinned_and_says_so(tmp_path):
    backend = Backend(tiny_checkpoint.write(tmp_path, multi_target_cond=False, emb_policy="add"))
    shot = Shot((1, 40), physics="off")
    assert len(backend.make_take(shot).report.warnings) == 1
    wrist = Target("left_wrist", 30, (0.3, -0.3, 1.2))
    report = backend.make_take(replace(shot, targets=(wrist,))).report
    assert report.targets[0].met and "only pinning" in report.warnings[-1]


def test_takes_that_it_had_no_part_in_do_not_carry_its_licence(published):
    key = Key(6, smpl.standing().moved((0, -0.02, 0)))
    for asked in [{"engine": "amdm"}, {"keys": (key,)}, {"motion": smpl.standing(frames=6)}]:
        physics = "preview" if "motion" in asked else "off"
        warnings = published.make_take(Shot((1, 6), physics=physics, **asked)).report.warnings
        assert not any("AMASS" in warning for warning in warnings)


def test_the_shipped_models_text_encoder_is_refused(tmp_path):
    backend = Backend(tiny_checkpoint.write(tmp_path), "cpu", DEFAULT_ENCODER)
    with pytest.raises(InputError, match="distilbert-base-uncased"):
        backend.warm_up()


def test_a_server_makes_takes_with_it(tmp_path, encoder):
    server = BackendProcess(
        sys.executable, model=tiny_checkpoint.write(tmp_path), device="cpu", text_encoder=encoder
    )
    client, events = Client(server), []
    try:
        client.submit(Shot((1, 10), physics="off", beats=(Beat("wave", (1, 10)),)))
        # Only a test that has already failed waits this long.
        deadline = time.monotonic() + 180
        while client.busy and time.monotonic() < deadline:
            events += client.poll()
            time.sleep(0.02)
    finally:
        client.close()
        server.stop()
    assert len(events[-1].motion) == 10 and "AMASS" in events[-1].report.warnings[-1]
