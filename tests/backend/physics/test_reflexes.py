"""Staggers, falls and limpness, on a shot's own motion so that no model's weights matter."""

from pathlib import Path

import numpy as np
import pytest
from keyed_plans import replay

from bodydouble.backend.evaluation.benches.reactions import GROUNDS
from bodydouble.backend.footing.laying import put_on
from bodydouble.backend.footing.soles import clearance
from bodydouble.backend.footing.warp import Warp
from bodydouble.backend.physics.reflexes.footholds import Footing, best_steps
from bodydouble.backend.physics.reflexes.terrain import Terrain
from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.takes import Backend
from bodydouble.bridge.directions import Limp, Push
from bodydouble.bridge.shot import Shot
from bodydouble.rigs import smpl

BACKEND = Backend(Path("no such weights"), "cpu", "no such encoder")


def stand(frames, record=False, arm_out=False, **settings):
    motion = smpl.standing(frames=frames)
    if arm_out:
        motion.rotations[:, smpl.SHOULDERS] = np.eye(3)
    shot = Shot((1, frames), motion=motion, **{"physics": "final", **settings})
    return BACKEND.make_take(shot, record)


def head_blow(take):
    """How fast the head is coming down when it first meets the floor."""
    touches = [any(c.joint == "head" for c in frame.contacts) for frame in take.report.frames]
    heights = take.motion.positions[: touches.index(True) if any(touches) else 0, smpl.HEAD, 2]
    return 30 * (heights[-2] - heights[-1]) if len(heights) else 0.0


@pytest.mark.parametrize("way", [(0, -1), (0, 1), (1, 0), (-0.7, 0.7)])
def test_steps_go_the_way_of_the_fall_and_never_cross(way):
    feet, timings = np.array([[0.1, 0], [-0.1, 0]]), [(0.65, 0.65), (1.0, 1.0)]
    calm, shoved = (
        best_steps(Footing(np.zeros(2), far * np.array(way), feet, 0 * feet), (0, 1), timings, True)
        for far in (0.02, 0.45)
    )
    assert not calm.times
    assert shoved.places[-2:].mean(axis=0) @ way > 0.45
    places = np.vstack([feet[1 - shoved.first], shoved.places])
    sides = (-1.0) ** (shoved.first + np.arange(len(shoved.times)))
    assert (sides * np.diff(places[:, 0]) > 0.1).all()


def test_a_shove_is_caught_with_steps_and_no_assist_and_the_motion_goes_on_from_there():
    take = stand(80, physics="preview", pushes=(Push("spine3", 4, (0, 400, 0)),))
    soles = smpl.sole_positions(take.motion)
    assert not take.report.fell and take.report.assist_peak == 0
    assert (soles[-1, ..., 1] > 0.4).all() and (soles[..., 2].min(axis=2).max(axis=0) > 0.02).all()
    assert np.median([frame.slide for frame in take.report.frames]) < 0.02
    assert take.motion.root[-1, 2] > 0.9 and np.ptp(take.motion.root[-8:], axis=0).max() < 0.03
    assert any("staggers" in span.text for span in take.report.spans)


@pytest.mark.parametrize(("name", "way"), [("on a ramp", 1), ("on a ramp", -1), ("by a kerb", -1)])
def test_a_stagger_and_the_motion_after_it_are_on_the_ground_that_is_there(name, way):
    ground = ground_of(GROUNDS[name])
    floor = Warp.level(float(ground.under((0, 0, 0), np.inf).height), 1)
    motion = put_on(ground, smpl.standing(frames=100), floor)[30:]
    pushes = (Push("spine3", 3, (0, 300 * way, 0)),)
    take = BACKEND.make_take(Shot((1, 70), motion=motion, props=GROUNDS[name], pushes=pushes))
    assert take.report.physical and abs(take.motion.root[-1, 2] - motion.root[-1, 2]) > 0.1
    assert np.abs(clearance(ground, take.motion[-5:])).max() < 0.02
    assert take.motion.root[-1, 2] - ground.under(take.motion.root[-1]).height > 0.85


def test_a_stagger_s_foot_lands_whole_on_a_tread_and_never_over_a_drop():
    terrain = Terrain(ground_of(GROUNDS["on stairs"]), smpl.SKELETON, 0.0)
    for y in np.linspace(-0.4, 0.4, 9):
        _, found, z = terrain.foothold(np.array([0, y]), 1.7, np.nan)
        tread = round(z / 0.17)
        assert z == pytest.approx(0.17 * tread) and abs(found - y) < 0.25
        assert abs(found - 0.3 * (10 - tread)) < 0.1
    assert terrain.foothold(np.array([4.1, 0]), 1.7, np.nan)[0] < 4
    assert terrain.foothold(np.array([5.0, 0]), 1.7, np.nan) is None


def test_a_blow_is_a_fall_that_is_put_down_to_the_push_unless_a_limp_range_asks_for_it():
    blow = (Push("spine3", 3, (0, -900, 0)),)
    knocked = stand(40, pushes=blow)
    (fall,) = [span for span in knocked.report.spans if span.kind == "fall"]
    assert knocked.report.fell and "push knocks" in fall.text
    at = knocked.motion.positions
    assert at[-1, smpl.HEAD, 2] < 0.5 and at[-1, smpl.HEAD, 1] < at[-1, smpl.PELVIS, 1] < -0.5
    meant = stand(40, pushes=blow, limp=(Limp((3, 40), protect=True),))
    assert not meant.report.fell and meant.motion.root[-1, 2] < 0.4


def test_a_limp_body_falls_stays_down_is_physical_and_replays(tmp_path):
    take = stand(80, record=True, limp=(Limp((4, 70)),))
    at = take.motion.positions
    assert take.report.physical and not any(frame.fallen for frame in take.report.frames)
    assert at[2, smpl.HEAD, 2] > 1.5 and at[-15:, [smpl.PELVIS, smpl.HEAD], 2].max() < 0.3
    assert [span.frames for span in take.report.spans if "stays down" in span.text] == [(71, 80)]
    take.record.save(tmp_path / "record.npz")
    *_, end = replay(tmp_path / "record.npz")
    assert end.body("pelvis").xpos == pytest.approx(at[-1, 0], abs=1e-4)


def test_protecting_itself_softens_the_blow_to_the_head():
    shove = (Push("spine3", 3, (0, 300, 0)),)
    slack, guarded = (
        head_blow(stand(50, pushes=shove, limp=(Limp((3, 50), protect=protect),)))
        for protect in (False, True)
    )
    assert slack > 1.5 and guarded < 0.6 * slack


def test_one_arm_droops_by_degrees_while_the_rest_of_the_body_holds():
    takes = [
        stand(24, arm_out=True, limp=(Limp((2, 24), amount, parts=("left_arm",)),))
        for amount in (0.3, 1)
    ]
    some, whole = (np.ptp(take.motion.positions[:, smpl.WRISTS, 2], axis=0) for take in takes)
    assert 0.03 < some[0] < whole[0] - 0.15 and max(some[1], whole[1]) < 0.08
    assert all(take.report.physical and not take.report.spans for take in takes)
