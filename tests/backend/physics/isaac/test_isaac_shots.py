"""Whole shots through Isaac Gym's worker, under a real Python 3.8, on the double."""

import json
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from link_helpers import events_until, finish, wait_until

from bodydouble.backend.physics.isaac import link
from bodydouble.bridge.client import Client, Failure
from bodydouble.bridge.process import BackendProcess
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import save_shot
from bodydouble.bridge.take import Chunk, Take
from bodydouble.bridge.wire import ISAAC_VARIABLE
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.amass import read_amass

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Isaac Gym needs Linux")
STANDING = Shot((1, 12), motion=smpl.standing(frames=12), simulator="isaacgym")


@pytest.fixture
def gym(gym_python, monkeypatch):
    monkeypatch.setenv(ISAAC_VARIABLE, str(gym_python))


def workers(parent):
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    children = [int(pid) for each in lists for pid in each.read_text().split()]
    return [pid for pid in children if b"worker.py" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


@pytest.mark.parametrize("simulator", ["mujoco", "isaacgym"])
def test_legs_that_are_keyed_through_each_other_meet_in_a_take(backend, gym, simulator):
    turns, aloft = smpl.standing(frames=12).rotations.copy(), (0, 0, 20)
    angles = np.linspace(0, 0.25, 12)
    turns[:, smpl.HIPS] = np.stack([rot.about("Y", angles), rot.about("Y", -angles)], axis=1)
    crossing = replace(STANDING.motion, rotations=turns).moved(aloft)
    shot = replace(STANDING, motion=crossing, simulator=simulator, tracker="policy", gravity=0.1)
    left, right = backend.make_take(shot).motion.positions[-1, smpl.ANKLES, 0]
    assert np.diff(crossing.positions[-1, smpl.ANKLES, 0]) > 0.1 and left - right > 0.03


def test_a_shot_runs_from_the_command_line(run, gym):
    crate = Prop("Crate", "box", (2, 0, 0.6), (0.3, 0.3, 0.3), mass=3)
    goal = Target("pelvis", 90, (0.4, -1.6, None))
    shot = Shot((1, 90), beats=(Beat("walk forward", (1, 90)),), targets=(goal,), props=(crate,))
    save_shot(shot, "shot.json")
    status, said = run(
        "run", "shot.json", "--simulator", "isaacgym", "-o", "a.npz", "--report", "r"
    )
    report, motion = json.loads(Path("r").read_text()), read_amass(Path("a.npz"))
    assert status == 0, said
    assert report["targets"][0]["error"] < 0.15 and report["assist_mean"] < 0.1
    assert np.linalg.norm(motion.root[-1, :2] - motion.root[0, :2]) > 1.4
    touches = [{each["joint"] for each in frame["contacts"]} for frame in report["frames"]]
    assert {"left_ankle"} in touches and {"right_ankle"} in touches
    assert not workers(os.getpid())


def test_diffuse_cloc_walks_two_characters(backend, gym):
    other = Actor("Ann", history=smpl.standing().moved((2, 0, 0)))
    goal = Target("pelvis", 75, (0, -1.2, None))
    shot = Shot((1, 75), engine="cloc", targets=(goal,), others=(other,), simulator="isaacgym")
    take = backend.make_take(shot)
    assert [each.report.physical for each in take.by_name.values()] == [True, True]
    assert take.report.targets[0].error < 0.4 and "cannot touch" in take.report.warnings[-1]


def test_what_is_missing_is_named_with_how_to_get_it(run, python38, monkeypatch, tmp_path):
    causes = {"": "none is named", tmp_path / "a/b": "Cannot run", python38(): 'module "isaacgym"'}
    for python, cause in causes.items():
        monkeypatch.setenv(ISAAC_VARIABLE, str(python))
        status, said = run("generate", "walk", "--simulator", "isaacgym", "-o", "a.bvh")
        assert (status, cause in said, "developer.nvidia.com/isaac-gym" in said) == (2, True, True)
        status, said = run("doctor", "--simulator", "isaacgym")
        assert (status, cause in said) == (1, True)
    assert not Path("a.bvh").exists()


def test_what_needs_mujoco_is_refused(backend, gym):
    with pytest.raises(InputError, match="needs MuJoCo's derivatives"):
        backend.make_take(replace(STANDING, tracker="ilqr"))
    with pytest.raises(InputError, match="replays in MuJoCo"):
        backend.make_take(STANDING, record=True)


def test_a_worker_that_hangs_is_ended(backend, gym, monkeypatch):
    events = backend.generate(Shot((1, 900), simulator="isaacgym"))
    next(events)
    monkeypatch.setattr(link, "ANSWER_SECONDS", 0.3)
    (worker,) = workers(os.getpid())
    os.kill(worker, signal.SIGSTOP)
    with pytest.raises(InputError, match=r"did not answer for 0\.3 seconds"):
        list(events)
    assert not is_running(worker)


def test_the_backend_outlives_a_worker_and_no_worker_outlives_its_job(gym):
    process = BackendProcess(sys.executable)
    client = Client(process)

    def start():
        client.submit(Shot((1, 9000), simulator="isaacgym"))
        events_until(client, lambda event: isinstance(event, Chunk))
        (worker,) = workers(process.pid)
        return worker

    try:
        os.kill(start(), signal.SIGSEGV)
        pid, failure = process.pid, finish(client)[-1]
        assert isinstance(failure, Failure)
        assert failure.message.startswith("Isaac Gym's worker stopped: signal 11")
        client.submit(STANDING)
        assert isinstance(finish(client)[-1], Take) and process.pid == pid

        for end in (client.cancel, process.stop):
            worker = start()
            end()
            wait_until(lambda worker=worker: not is_running(worker))
    finally:
        client.close()
        process.stop()
