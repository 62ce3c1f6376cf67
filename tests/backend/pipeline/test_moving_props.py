"""Lifts, doors and dragged obstacles."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
from sets import extruded, mesh

from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.scene.props import poses_of
from bodydouble.backend.scene.riding import as_if_still
from bodydouble.bridge.animation import Animation
from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

FRAMES = (1, 50)
EASED = (1 - np.cos(np.linspace(0, np.pi, 30)))[:, None] / 2


def deck(offset=(0, 0, 0), turn=(0, 0, 0)):
    """It starts flush with the floor."""
    animation = Animation((5, 50), EASED * offset, EASED * turn)
    return Prop("Deck", "box", (0, -1, -0.1), (4, 6, 0.2), animation=animation)


def standing_on(prop, physics, **fields):
    return Shot(FRAMES, physics=physics, beats=(Beat("stand", FRAMES),), props=(prop,), **fields)


@pytest.mark.parametrize("physics", ["off", "auto"])
@pytest.mark.parametrize("prop", [deck((0, 0, -0.8)), deck((0.3, 0, 0), (0, 0, 15))])
def test_one_who_stands_rides_along(backend, prop, physics):
    shot = standing_on(prop, physics)
    take = backend.make_take(shot)
    (position,), (axes,) = poses_of(shot.props[0], np.array([50 / 30]))
    feet = (smpl.sole_positions(take.motion)[-1] - position) @ axes
    np.testing.assert_allclose(feet, smpl.sole_positions(take.motion)[0] - prop.position, atol=0.03)
    assert take.report.physical == (physics == "auto") and not take.report.warnings


def test_a_target_is_met_where_the_lift_will_be(backend):
    target = Target("right_wrist", 50, (-0.2, -0.4, 2.2))
    shot = standing_on(deck((0, 0, 1)), "off", targets=(target,))
    take = backend.make_take(shot)
    assert take.report.targets[0].met
    soles = smpl.sole_positions(as_if_still(shot.props, take.motion, 1 / 30))
    assert np.abs(soles[..., 2].min(axis=(1, 2))).max() < 0.02


def on_deck(shot, motion):
    """The soles in the axes of the shot's first prop, from its top."""
    positions, axes = poses_of(shot.props[0], np.arange(1, len(motion) + 1) / shot.fps)
    soles = smpl.sole_positions(motion).reshape(len(motion), -1, 3)
    return (soles - positions[:, None]) @ axes - (0, 0, 0.1)


def key_on(prop, frame, x=0.0, y=0.0):
    """Standing where the prop has taken this place by then."""
    (position,), (axes,) = poses_of(Shot(FRAMES, props=(prop,)).props[0], np.array([frame / 30]))
    place = position + axes @ (np.array([x, y, 0]) - prop.position)
    return Key(frame, smpl.standing().moved(place, np.arctan2(axes[1, 0], axes[0, 0])))


@pytest.mark.parametrize("prop", [deck((0, 0, -2)), deck((1.5, 0, 0.5), (0, 0, 70))])
def test_keys_that_are_equal_on_a_platform_hold_on_it(backend, prop):
    keys = key_on(prop, 1), key_on(prop, 22), key_on(prop, 50)
    shot = Shot(FRAMES, physics="off", keys=keys, props=(prop,))
    *chunks, take = backend.generate(shot)
    assert np.ptp(on_deck(shot, take.motion), axis=0).max() < 0.002
    shown = np.vstack([chunk.motion.root for chunk in chunks])
    np.testing.assert_allclose(shown[-40:], take.motion.root[-40:], atol=0.002)


def test_a_keyed_walk_on_a_lift_meets_its_target_with_its_feet_on_the_deck(backend):
    lift = deck((0.5, 0, 1.5))
    halfway = key_on(lift, 28, 0.1, -0.5).pose.root[0]
    target = Target("pelvis", 28, (*halfway[:2], None))
    keys = key_on(lift, 1), key_on(lift, 50, y=-1)
    shot = Shot(FRAMES, physics="off", keys=keys, targets=(target,), props=(lift,))
    take = backend.make_take(shot)
    assert take.report.targets[0].met and all(key.met for key in take.report.keys)
    assert np.abs(on_deck(shot, take.motion)[..., 2].min(axis=1)).max() < 0.03


def test_in_betweens_on_a_fast_lift_are_physical(backend):
    lift = replace(deck(), animation=Animation((-20, 60), [(0, 0, 0), (0, 0, 6)]))
    start = smpl.standing(frames=4).moved(np.outer(np.arange(-3, 1), (0, 0, 6 / 80)))
    shot = Shot((1, 30), keys=(key_on(lift, 30),), history=start, props=(lift,))
    report = backend.make_take(shot).report
    assert report.physical and not report.warnings


def test_between_keys_one_boards_a_lift_before_it_leaves_and_gets_off_when_it_has_stopped(backend):
    rise = Animation((50, 90), EASED * (0, 0, 2))
    lift = Prop("Lift", "box", (0, -1.4, -0.1), (2, 1.6, 0.2), animation=rise)
    landing = Prop("Landing", "box", (0, -3.2, 1.9), (2, 2, 0.2))
    upstairs = Key(140, smpl.standing().moved((0, -2.7, 2)))
    keys = Key(1, smpl.standing()), key_on(lift, 70, y=-1.4), upstairs
    shot = Shot((1, 140), physics="off", keys=keys, props=(lift, landing))
    soles = on_deck(shot, backend.make_take(shot).motion)
    assert np.ptp(soles[52:88], axis=0).max() < 0.01
    assert np.abs(soles[..., 2].min(axis=1)).max() < 0.03


def test_one_who_is_to_stand_on_a_lift_does_not_set_off_for_the_next_target(backend):
    beats = Beat("walk", (1, 60)), Beat("stand still", (61, 130)), Beat("walk", (131, 190))
    targets = Target("pelvis", 60, (0, -1.5, None)), Target("pelvis", 190, (0, -3.2, None))
    lift = replace(deck(), animation=Animation((65, 125), EASED * (0, 0, 2)))
    shot = Shot((1, 190), physics="off", beats=beats, targets=targets, props=(lift,))
    assert np.ptp(backend.make_take(shot).motion.root[60:120, 1]) < 0.3


def test_a_door_that_is_about_to_open_is_waited_for_out_of_its_way(backend):
    swing = Animation((70, 100), turns=EASED * (0, 0, 95))
    leaf = mesh("Door", *extruded([(0, 0), (1, 0), (1, 2), (0, 2)], 0.04), (-0.5, -2, 0))
    walls = [Prop(f"Wall {x}", "box", (x, -2, 1.2), (4, 0.1, 2.4)) for x in (-2.5, 2.5)]
    frames, props = (1, 200), (replace(leaf, rotation=(0, 0, -90), animation=swing), *walls)
    target = Target("pelvis", 200, (0, -3.4, None))
    beats = (Beat("walk", frames),)
    take = backend.make_take(
        Shot(frames, physics="off", beats=beats, targets=(target,), props=props)
    )
    x, y, _ = take.motion.root.T
    assert np.abs(x).max() < 0.4 and y[:85].min() > -1
    assert take.report.targets[0].met and not take.report.warnings


def test_a_target_with_no_way_is_refused_beside_a_door_but_not_beside_a_lift(backend):
    loft, swing = Prop("Loft", "box", (0, -6, 2), (3, 3, 0.2)), deck(turn=(0, 0, 90)).animation
    door = Prop("Door", "box", (3, 0, 1), (1, 0.05, 2), animation=swing)
    target = Target("pelvis", 50, (0, -6, None), floor=2.1)
    shot = Shot(FRAMES, physics="off", targets=(target,), props=(loft, door))
    with pytest.raises(InputError, match="no way to the target"):
        next(backend.generate(shot))
    assert next(backend.generate(replace(shot, props=(loft, deck((0, 0, 2.1))))))


def test_a_door_knocks_a_box_away_and_the_record_replays_it():
    swing = Animation((0, 20), turns=[(0, 0, 0), (0, 0, 90)])
    leaf = mesh("Door", *extruded([(0, 0), (1, 0), (1, 2), (0, 2)], 0.05), (3, 0, 0))
    box = Prop("Box", "box", (2.6, 0.7, 0.15), (0.3, 0.3, 0.3), mass=3)
    plan = smpl.standing(frames=24)
    tracker = Tracker(plan[:2], [replace(leaf, animation=swing), box], record=True)
    assert tracker.perform(plan, 24).props["Box"].positions[-1, 1] < 0.1
    record = tracker.record
    model = mujoco.MjModel.from_xml_string(record.mjcf)
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = record.qpos0, record.qvel0
    for data.ctrl[:] in record.ctrl:
        mujoco.mj_step(model, data)
    np.testing.assert_array_equal(data.qpos, tracker.body.plant.state[0])
    np.testing.assert_allclose(data.qpos[-7:], (3, 0, 0, 0.5**0.5, 0, 0, 0.5**0.5), atol=0.002)


def test_a_dragged_obstacle_is_solid_where_it_is_now_but_never_in_a_body():
    table = Prop("Table", "box", (3, 0, 0.25), (1, 1, 0.5), avoid=True)
    low = Prop("Low", "box", (3, 0, 0.6), (0.2,) * 3, mass=1)
    high = replace(low, name="High", position=(-3, 0, 0.7))
    plan = smpl.standing(frames=16)
    tracker = Tracker(plan[:2], [table, low, high])
    tracker.body.revise_props([replace(table, position=(-3, 0, 0.25)), low, high])
    ends = {n: p.positions[-1, 2] for n, p in tracker.perform(plan, 16).props.items()}
    assert ends == pytest.approx({"Low": 0.1, "High": 0.6}, abs=0.03)
    tracker.body.revise_props([replace(table, position=(0, 0, 0.25)), low, high])
    assert tracker.perform(plan, 8).errors.max() < 0.01


def test_a_closed_box_round_the_character_is_a_room(backend):
    room = mesh("Room", *extruded([(-3, 0), (3, 0), (3, 2.5), (-3, 2.5)], 6))
    take = backend.make_take(standing_on(room, "auto").within(range(1, 13)))
    assert take.report.physical and not take.report.warnings


def test_a_part_of_a_shot_starts_with_the_prop_where_it_then_is():
    lift = Prop(
        "Lift", "box", (0, 0, 0), (1, 1, 1), animation=Animation((0, 50), [(0, 0, 0), (0, 0, 5)])
    )
    part = Shot(FRAMES, props=(lift,)).within(range(21, 41))
    for shot in (part, shot_from_dict(shot_to_dict(part))):
        assert poses_of(shot.props[0], np.array([0, 0.5, 9]))[0][:, 2] == pytest.approx([2, 3.5, 5])
    with pytest.raises(InputError, match="both a mass and an animation"):
        replace(lift, mass=3)
    with pytest.raises(InputError, match="2 or more offsets"):
        Animation((1, 9), [(0, 0, 1)])
