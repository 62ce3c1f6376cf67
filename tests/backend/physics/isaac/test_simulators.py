"""The conformance suite, on MuJoCo and on Isaac Gym's worker with its double."""

import shutil
import subprocess
from contextlib import closing
from itertools import combinations
from pathlib import Path

import mujoco
import numpy as np
import pytest

from bodydouble.backend.physics.conformance import CHECKS, conformance
from bodydouble.backend.physics.contacts import probe, starting_state
from bodydouble.backend.physics.isaac.assets import write_assets
from bodydouble.backend.physics.isaac.link import explained
from bodydouble.backend.physics.isaac.plant import IsaacGym
from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.plant import held
from bodydouble.backend.physics.policy.sensor import default_body
from bodydouble.backend.physics.poses import to_qpos
from bodydouble.backend.physics.simulator import MUJOCO
from bodydouble.backend.physics.vicinity import Revision
from bodydouble.bridge.shot import Prop
from bodydouble.bridge.wire import ISAAC_VARIABLE
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

DOUBLE = Path(__file__).with_name("double")


@pytest.mark.parametrize("name", ["mujoco", "isaacgym"])
def test_doctor_passes_the_suite(run, request, monkeypatch, name):
    if name == "isaacgym":
        python = request.getfixturevalue("gym_python")
        assert subprocess.check_output([python, "-V"]).startswith(b"Python 3.8.")
        monkeypatch.setenv(ISAAC_VARIABLE, str(python))
    status, said = run("doctor", "--simulator", name)
    assert status == 0, said
    assert [line.split(":")[0] for line in said.splitlines()] == [f"ok    {c}" for c in CHECKS]


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("free fall", "params.gravity.values()", "(0, 0, -9)"),
        ("a PD step", 'driven * each["damping"]', 'driven * each["damping"] * 2'),
        ("standing", 'body.set("mocap", "true")', 'body.attrib.update(mocap="true", pos="9 0 0")'),
        ("friction", "_text(shape.friction)", "_text(2)"),
        ("a push", "self.data.xfrc_applied[1:] =", "self.data.xfrc_applied[1:] = 0.8 *"),
        ("joint order", "self.targets.array.ravel()", "np.roll(self.targets.array, 1)"),
        ("quaternion order", "*np.roll(pose[3:], -1)", "*pose[3:]"),
    ],
)
def test_each_check_finds_a_simulator_that_is_wrong(python38, tmp_path, check, right, wrong):
    source = shutil.copytree(DOUBLE, tmp_path / "double") / "isaacgym" / "_sim.py"
    assert source.read_text().count(right) == 1
    source.write_text(source.read_text().replace(right, wrong))
    with closing(IsaacGym(python38(tmp_path / "double"))) as simulator:
        assert not next(passed for name, passed, _ in conformance(simulator) if name == check)


def test_props_of_every_shape_end_where_they_do_in_mujoco(gym_python):
    wedge = [(x, y, z) for x in (0, 0.4) for y, z in ((0, 0), (0.5, 0), (0, 0.2))]
    props = (
        Prop("Ramp", "mesh", (2, 0, 0), (1, 1, 1), vertices=wedge, rotation=(0, 0, 90)),
        Prop("Ball", "sphere", (-2, 0, 0.4), (0.3, 0.3, 0.3), mass=1),
        Prop("Egg", "sphere", (-2, 2, 0.2), (0.6, 0.4, 0.2), mass=1),
        Prop("Can", "cylinder", (0, 2, 0.3), (0.3, 0.3, 0.4), mass=2),
        Prop("Wedge", "mesh", (0, -3, 0.1), (1, 1, 1), vertices=wedge, rotation=(0, 0, 40), mass=2),
        Prop("Shelf", "box", (4, 4, 0.25), (1, 1, 0.5)),
        Prop("Book", "box", (4, 4, 0.55), (0.2, 0.3, 0.1), mass=1),
    )
    mjcf, ends = write_mjcf(smpl.SKELETON, props, 1 / 480, False, False), []
    (pose,) = to_qpos(default_body(), smpl.standing())
    for simulator in (MUJOCO, IsaacGym(gym_python)):
        with closing(simulator):
            plant = simulator.load(mjcf, props, ())
            plant.reset(*starting_state(plant.model, pose, pose, 1))
            heights = []
            for frame in range(30):
                plant.revise_props(Revision(frozenset({"Shelf"} if frame >= 10 else ())))
                assert plant.run(held(np.zeros(49)))
                heights.append(plant.close_frame()[0].qpos[-5])
            assert [heights[9], heights[-1]] == pytest.approx([0.55, 0.05], abs=0.01)
            ends.append(plant.state[0][len(pose) :].reshape(-1, 7).copy())
    assert ends[1][:, :3] == pytest.approx(ends[0][:, :3], abs=0.02)
    assert rot.from_quaternion(ends[1][:, 3:]) == pytest.approx(
        rot.from_quaternion(ends[0][:, 3:]), abs=0.1
    )
    assert ends[1][:4, 2] == pytest.approx([0.15, 0.1, 0.2, 0], abs=0.01)


@pytest.mark.parametrize("self_collision", [False, True])
def test_the_parts_that_collide_are_the_scenes_pairs(tmp_path, self_collision):
    wall = Prop("Wall", "box", (2, 0, 1), (1, 1, 2))
    mjcf = write_mjcf(smpl.SKELETON, [wall], 1 / 480, False, self_collision)
    model = mujoco.MjModel.from_xml_string(mjcf)
    body, prop = (each["filters"] for each in write_assets(mjcf, model, 1, tmp_path)["actors"])
    colliding = {frozenset(two) for two in combinations(body, 2) if not body[two[0]] & body[two[1]]}
    pairs = zip(model.pair_geom1, model.pair_geom2, strict=True)
    assert colliding == {frozenset(model.geom(geom).name for geom in pair) for pair in pairs}
    assert bool(colliding) == self_collision
    assert all(bits < 2**31 and not bits & prop["prop0"] for bits in body.values())


def test_legs_that_are_driven_together_meet_and_do_not_cross(gym_python):
    (pose,), gaps = to_qpos(default_body(), smpl.standing().moved((0, 0, 20))), []
    for self_collision in (False, True):
        with closing(IsaacGym(gym_python)) as simulator:
            mjcf = write_mjcf(smpl.SKELETON, (), 1 / 480, False, self_collision)
            plant, targets = simulator.load(mjcf, (), ()), np.zeros(49)
            plant.reset(*starting_state(plant.model, pose, pose, 1))
            targets[[plant.model.actuator(f"{s}_hip_y").id for s in ("left", "right")]] = 0.2, -0.2
            for _ in range(10):
                assert plant.run(held(targets))
            data = probe(plant.model, *plant.state)
            gaps.append(data.body("left_ankle").xpos[0] - data.body("right_ankle").xpos[0])
    assert gaps[0] < -0.1 and gaps[1] > 0.05


@pytest.mark.parametrize(
    "log",
    [
        "RuntimeError: Ninja is required to load C++ extensions",
        "CalledProcessError: Command '['which', 'c++']' returned non-zero exit status 1.",
        "fatal error: Python.h: No such file\nRuntimeError: Error building extension 'gymtorch'",
    ],
)
def test_a_first_start_that_cannot_compile_says_what_it_needs(log):
    assert "needs g++, ninja" in explained(Path("python"), "stopped", log)
    assert "g++" not in explained(Path("python"), "stopped", "Building extension module gymtorch")
