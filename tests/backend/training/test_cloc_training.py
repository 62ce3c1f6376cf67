from types import SimpleNamespace

import numpy as np
import pytest

from bodydouble.backend.cloc.controller import ClocController, Guidance
from bodydouble.backend.cloc.model import load_cloc
from bodydouble.backend.diffusion.weights import read_about
from bodydouble.backend.physics.policy import observation
from bodydouble.backend.physics.policy.crowd import Crowd
from bodydouble.backend.physics.policy.sensor import sense_poses
from bodydouble.backend.physics.world import World
from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.takes import Backend
from bodydouble.backend.training.control.augmentation import leaps, stooped
from bodydouble.backend.training.control.library import load_library
from bodydouble.backend.training.control.rollouts import load_rollouts
from bodydouble.backend.training.corpus.locomotion import kind_of
from bodydouble.backend.training.corpus.pack import Clip, Pack, save_pack
from bodydouble.bridge.paths import Velocity
from bodydouble.bridge.shot import Shot, Target
from bodydouble.rigs import smpl


@pytest.fixture(scope="module")
def walk():
    shot = Shot((1, 100), engine="cloc", velocities=(Velocity((20, 100), 1.0, 30),))
    return Backend(device="cpu").make_take(shot).motion


def write_pack(path, *clips):
    save_pack(Pack(clips), path)


def test_mirrored_senses_are_those_of_the_mirrored_pose(walk):
    own, mirrored = (sense_poses(each[60::10])[0] for each in (walk, smpl.mirrored(walk)))
    assert observation.mirrored(own) == pytest.approx(mirrored, abs=1e-6)
    assert np.abs(own - mirrored).max() > 0.2


def test_the_cheap_crowd_moves_as_a_takes_body_does():
    policy = SimpleNamespace(step=lambda *_: SimpleNamespace(targets=targets[None]))
    controller = ClocController(policy, smpl.standing(), ground_of(()))
    world, crowd = World(), Crowd(1)
    body = world.add(controller, smpl.standing())
    start, _ = controller.sense(body.state)
    crowd.place(np.array([0]), start[None])
    targets = start[observation.ANGLES]
    targets += 0.2 * np.array(["knee" in servo or "elbow" in servo for servo in observation.SERVOS])
    for _ in range(8):
        world.step([Guidance(None, None)])
        crowd.step(targets[None], np.zeros((1, 3)))
    end, _ = controller.sense(body.state)
    assert np.abs(end - start)[observation.POSE].max() > 0.15
    assert crowd.senses[0, observation.POSE] == pytest.approx(end[observation.POSE], abs=0.03)


@pytest.mark.parametrize(
    "caption, kind",
    [
        ("Walk", "walk"),
        ("walk, veer left", "turn"),
        ("forward jump", "jump"),
        ("walk on hands", None),
    ],
)
def test_captions_choose_plain_locomotion(caption, kind):
    assert kind_of(caption) == kind


def test_a_stoop_lowers_the_head_and_keeps_the_steps(walk):
    low, feet = stooped(walk, np.linspace(0, 1, len(walk))), smpl.ANKLES + smpl.TOES
    assert low.positions[0] == pytest.approx(walk.positions[0], abs=1e-3)
    assert low.positions[:, feet] == pytest.approx(walk.positions[:, feet], abs=5e-3)
    assert low.positions[-1, smpl.HEAD, 2] < 1


@pytest.mark.parametrize("pace, found", [(1.2, 1), (0.2, 0), (3.0, 0)])
def test_a_leap_is_a_long_jump_from_a_walk_with_its_feet_drawn_up(pace, found):
    seconds = np.arange(120) / 30 - 2
    rise = np.maximum(0.4 - 4.9 * seconds**2, 0)
    jump = smpl.standing(frames=120).moved(np.column_stack([0 * rise, -pace * seconds, rise]))
    tops = [each.positions[:, smpl.ANKLES, 2].max() for each in leaps(jump)]
    assert tops == pytest.approx([jump.positions[:, smpl.ANKLES, 2].max() + 0.2] * found, abs=0.01)


def test_collecting_and_training_give_weights_that_make_a_take(run, tmp_path, walk):
    stand = Clip("b", "train", "stand", 1.0, smpl.standing(frames=90))
    held_out = Clip("c", "test", "walk", 1.0, walk.moved((0, 0, 5)))
    shot = Shot((1, 75), engine="cloc", targets=(Target("pelvis", 75, (0, 0, None), 180),))
    turn = Clip("d", "train", "turn left 180", 1.0, Backend(device="cpu").make_take(shot).motion)
    write_pack(tmp_path / "pack.npz", Clip("a", "train", "walk", 1.0, walk), stand, held_out, turn)
    status, said = run("collect", "pack.npz", "-o", "data", "--steps", 2, "--frames", 12_000)
    assert status == 0, said
    rollouts = load_rollouts(tmp_path / "data" / "rollouts.safetensors")
    going = np.flatnonzero(rollouts.left > 0)
    assert len(going) > 2000
    assert np.abs(rollouts.spots[going + 1, :2] - rollouts.spots[going, :2]).max() < 0.15
    assert rollouts.senses[:, 0].min() > 0.4
    assert load_library(tmp_path / "data" / "library.safetensors").can_swivel

    status, said = run("collect", "pack.npz", "-o", "data", "--seed", 1)
    assert (status, "another pack, length or seed" in said) == (2, True)

    (tmp_path / "small.toml").write_text("width = 16\nlayers = 2\nreflex = 32\nbatch = 32\n")
    command = "train", "data", "--engine", "cloc", "--config", "small.toml", "-o", "my.safetensors"
    status, said = run(*command, "--steps", 20)
    assert status == 0, said
    provenance = read_about(tmp_path / "my.safetensors")["provenance"]
    assert (provenance["rollouts"]["steps"], provenance["relabelled"]["steps"]) == (8, 12)
    assert load_cloc(tmp_path / "my.safetensors").config.width == 16
    take = Backend(tmp_path / "my.safetensors", "cpu").make_take(Shot((1, 4), engine="cloc"))
    assert not take.report.fell

    (tmp_path / "small.toml").write_text("relabel = 1.0\n")
    status, said = run(*command[:-1], "more.safetensors", "--steps", 2)
    assert (status, "Add --from" in said) == (2, True)
    status, said = run(*command[:-1], "more.safetensors", "--steps", 2, "--from", "my.safetensors")
    assert status == 0, said
    base, tuned = (load_cloc(tmp_path / f"{n}.safetensors").state_dict() for n in ("my", "more"))
    changed = {name.split(".")[0] for name in base if not base[name].equal(tuned[name])}
    assert changed == {"reflex"}


def test_a_pack_with_no_locomotion_and_a_folder_with_no_data_are_refused(run, tmp_path, walk):
    write_pack(tmp_path / "pack.npz", Clip("a", "train", "juggle", 1.0, walk))
    status, said = run("collect", "pack.npz", "-o", "data")
    assert (status, "plain locomotion" in said) == (2, True)
    status, said = run("train", "pack.npz", "--engine", "cloc", "-o", "my.safetensors")
    assert (status, "bodydouble collect" in said) == (2, True)
