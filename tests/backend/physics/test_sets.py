"""Meshes with faces in the simulation."""

from dataclasses import replace

import keyed_plans as plans
import numpy as np
import pytest
from keyed_plans import track
from sets import extruded, mesh, mug, plane, stairs

from bodydouble.backend.physics.isaac.plant import IsaacGym
from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.overlaps import overlaps
from bodydouble.backend.physics.plant import MujocoPlant
from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.physics.verdict import judge
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

TILE = plane("Tile", 0.5, 0.3)
TILES = [
    replace(TILE, name=f"Tile {x} {y}", position=(0.3 * x + 0.07, -0.3 * y, 0))
    for x in range(-2, 2)
    for y in range(-1, 30)
]


def left_to_itself(props, frames, push=0.0):
    """Where the last prop is on each frame, with the body far off."""
    plant = MujocoPlant(write_mjcf(smpl.SKELETON, props, 1 / 480, False, False), props, ())
    qpos, qvel = plant.model.qpos0.copy(), np.zeros(plant.model.nv)
    qpos[:3], qvel[-5] = (30, 0, 5), push
    plant.reset(qpos, qvel)
    places = []
    for _ in range(frames):
        assert plant.run(np.zeros((16, plant.model.nu)))
        places.append(plant.close_frame()[0].qpos[-7:-4])
    return np.array(places)


def test_a_walk_over_tiles_holds_only_the_near_ones_and_its_record_replays(tmp_path):
    plan = plans.walk(66).moved((0, 0, 0.5))
    tracker = Tracker(plan[:2], TILES, "final", record=True)
    first = tracker.body.opening and tracker.body.plant.model
    take = tracker.perform(plan[2:], 60)
    assert judge([take], props=TILES).physical and take.errors.mean() < 0.02
    assert (
        first is not tracker.body.plant.model and tracker.body.plant.model.ngeom < len(TILES) - 30
    )
    assert all(each.prop.startswith("Tile") for frame in take.contacts for each in frame)
    tracker.record.save(tmp_path / "record.npz")
    *_, data = plans.replay(tmp_path / "record.npz")
    np.testing.assert_array_equal(data.qpos, tracker.body.plant.state[0])


def test_a_sliding_box_does_not_catch_on_seams():
    box = Prop("Box", "box", (0, 0, 0.53), (0.1, 0.25, 0.06), mass=20)
    whole, tiled = (left_to_itself([*on, box], 25, -6) for on in ([plane("P", 0.5, 20)], TILES))
    assert whole[-1, 1] < -1.5 and tiled[-1] == pytest.approx(whole[-1], abs=0.15)


def test_a_chair_of_one_mesh_holds_the_body_in_its_hollow():
    side = [(0.27, 0), (0.75, 0), (0.75, 1), (0.7, 1), (0.7, 0.45), (0.27, 0.45)]
    chair = mesh("Chair", *extruded(side, 0.6))
    take = track(plans.sit(), [chair])
    assert np.linalg.norm(take.motion.root[-1] - take.plan.root[-1]) < 0.06
    assert not take.assist[-15:].any() and take.penetration.mean() < 0.005
    assert ("pelvis", "Chair") in {(each.joint, each.prop) for each in take.contacts[-1]}
    assert max(depth.max() for o, depth in overlaps(take.motion, [chair]).items() if o.prop) < 0.02


def test_a_ball_falls_into_a_mug_that_stands_on_a_stair():
    cup = mug(position=(0, -0.45, 0.34), mass=0.3)
    ball = Prop("Ball", "sphere", (0.005, -0.45, 0.47), (0.05,) * 3, mass=0.02)
    assert left_to_itself([stairs(), cup, ball], 20)[-1, 2] == pytest.approx(0.373, abs=0.004)


def test_a_thing_falls_through_the_open_floor_only_over_a_cellar():
    for x, height in ((0.8, -0.95), (1.2, 0.05)):
        ball = Prop("Ball", "sphere", (x, 0, 0.1), (0.1,) * 3, mass=1)
        cellars = [plane("Cellar", -1, 2), plane("Deeper", -2, 1, position=(9, 0, 0))]
        assert left_to_itself([*cellars, ball], 30)[-1, 2] == pytest.approx(height, abs=0.005)


def test_isaac_gym_refuses_what_it_cannot_hold(tmp_path):
    pit = Prop("Pit", "box", (0, 0, -2), (1, 1, 1))
    for prop in (stairs(), pit):
        with pytest.raises(InputError, match="Use the simulator mujoco"):
            IsaacGym(tmp_path).load("", [prop], ())
