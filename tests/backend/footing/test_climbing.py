"""Takes on ground that is not level, through the shipped weights."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sets import sheet, stairs

from bodydouble.backend.evaluation.benches.climbing import climbing_shot, foot_faults, has_arrived
from bodydouble.backend.footing.soles import clearance, sole_points
from bodydouble.backend.footing.warp import measured
from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.scene.scaling import Scaling
from bodydouble.bridge.keys import Key
from bodydouble.bridge.locks import Lock
from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import runs
from bodydouble.rigs.contacts import speeds

RISER, TOP = 0.17, 4 * 0.17
FLIGHT = (stairs(position=(0, -1, 0)), Prop("Landing", "box", (0, -6.2, TOP / 2), (4, 8, TOP)))


def walk(frames, props, text="walk", **fields):
    beats = (Beat(text, (1, frames)),)
    return Shot((1, frames), beats=beats, props=props, **{"physics": "off"} | fields)


def standing(x, y, z, turn=0.0):
    return smpl.standing().moved((x, y, z), turn)


def treads(motion):
    """The heights that the feet come to rest flat on, in order."""
    soles = sole_points(motion)
    rests = speeds(soles, motion.fps).max(axis=-1) < 0.1
    found = sorted((a, soles[a, side, 3, 2]) for side in (0, 1) for a, _ in runs(rests[:, side]))
    return np.array([height for _, height in found])


@pytest.mark.parametrize("down", [False, True])
def test_a_walk_with_no_target_takes_every_tread(backend, down):
    start = standing(0, -3, TOP, np.pi) if down else standing(0, 0, 0)
    motion = backend.make_take(walk(180, FLIGHT, history=start)).motion
    assert set(np.round(treads(motion) / RISER)) == {0, 1, 2, 3, 4}
    assert max(foot_faults(FLIGHT, motion)) < 0.02
    assert motion.root[-1, 2] == pytest.approx(0.92 + TOP * (not down), abs=0.06)


@pytest.mark.parametrize(("size", "engine"), [(0.6, "dip"), (1, "amdm")])
def test_any_size_and_either_planner_reaches_a_target_upstairs(backend, size, engine):
    target = Target("pelvis", 150, (0, -3, TOP + 0.95))
    shot = Scaling(size).of(walk(150, FLIGHT, targets=(target,), engine=engine))
    take = backend.make_take(shot)
    assert take.report.targets[0].met and max(foot_faults(shot.props, take.motion)) < 0.025


@pytest.mark.parametrize("kind", ["ramps", "kerbs"])
def test_a_simulated_body_climbs(backend, kind):
    shot = climbing_shot(kind, 100)
    take = backend.make_take(shot)
    assert has_arrived(shot, take) and take.report.physical


def test_soles_lie_along_a_slope(backend):
    hill = (sheet("Hill", np.array([[3.0, 0], [3.0, 0]]), 10, position=(0, -5.5, 0)),)
    motion = backend.make_take(walk(120, hill)).motion
    soles = sole_points(motion)[-45:]
    over = soles[..., 2] - ground_of(hill).under(soles).height
    assert motion.root[-1, 2] > 1.3 and np.abs(over).max(axis=-1).min(axis=0).max() < 0.01
    level = measured(ground_of(hill), motion).undone(motion)
    assert_allclose(smpl.sole_positions(level)[..., 2].min(axis=(1, 2)), 0, atol=0.03)


def test_a_body_lies_along_a_slope_and_a_made_up_start_stands_on_it(backend):
    hill = (sheet("Hill", np.array([[3.0, 0], [3.0, 0]]), 10, position=(0, 0, -1.4)),)
    motion = backend.make_take(walk(150, hill, "lie down")).motion
    trunk = motion.positions[:, [smpl.PELVIS, smpl.NECK]]
    over = trunk[..., 2] - ground_of(hill).under(trunk).height
    assert over.min() > 0.03 and over.max(axis=1).min() < 0.3
    assert max(foot_faults(hill, motion[:10])) < 0.015


def test_a_low_thing_is_cleared(backend):
    beam = (Prop("Beam", "box", (0, -1.3, 0.1), (3, 0.1, 0.2)),)
    motion = backend.make_take(walk(120, beam)).motion
    assert motion.root[-1, 1] < -2 and max(foot_faults(beam, motion)) < 0.02
    assert treads(motion).max() < 0.03


def test_a_walk_stays_on_a_high_ledge_and_a_jump_goes_down_from_it(backend):
    ledge, start = (Prop("Ledge", "box", (0, 1, 0.35), (2, 2.6, 0.7)),), standing(0, 0, 0.7)
    walked = backend.make_take(walk(75, ledge, history=start)).motion
    assert treads(walked).min() > 0.68 and max(foot_faults(ledge, walked)) < 0.03
    jumped = backend.make_take(walk(90, ledge, "jump forward", history=start)).motion
    assert jumped.root[-1, 2] < 1 and foot_faults(ledge, jumped)[0] < 0.03


@pytest.mark.parametrize("physics", ["off", "auto"])
def test_two_keys_give_a_climb(backend, physics):
    keys = (Key(1, standing(0, -0.4, 0)), Key(140, standing(0, -2.7, TOP)))
    take = backend.make_take(Shot((1, 140), physics=physics, keys=keys, props=FLIGHT))
    assert all(key.met for key in take.report.keys) and not take.report.fell
    assert len(set(np.round(treads(take.motion) / RISER))) >= 4
    assert foot_faults(FLIGHT, take.motion)[0] < 0.02
    assert clearance(ground_of(FLIGHT), take.motion).min(axis=1).max() < 0.04


def test_a_hand_reaches_over_a_table_upstairs_and_the_action_is_seen(backend):
    storey = Prop("Upstairs", "box", (0, 0, 2.9), (6, 6, 0.2))
    props = (storey, Prop("Table", "box", (0, -0.9, 3.72), (1, 0.8, 0.05)))
    shot = walk(60, props, "jump", history=standing(0, 0, 3))
    assert not backend.make_take(shot).report.warnings
    target = Target("right_wrist", 50, (-0.2, -0.6, 4.1))
    take = backend.make_take(replace(shot, beats=(), targets=(target,)))
    assert take.report.targets[0].met
    assert_allclose(smpl.sole_positions(take.motion)[-1, ..., 2].min(), 3, atol=0.02)


def test_the_upper_body_is_redone_alike_over_locked_legs_on_any_storey(backend):
    def redone(height, props):
        legs = smpl.standing(frames=45).moved((0, 0, height))
        shot = walk(45, props, "wave", history=legs[:2], lock=Lock(("legs",), legs))
        return backend.make_take(shot).motion.positions - (0, 0, height)

    storey = Prop("Upstairs", "box", (0, 0, 2.9), (6, 6, 0.2))
    assert_allclose(redone(3, (storey,)), redone(0, ()), atol=0.01)
