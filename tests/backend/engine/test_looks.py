"""Looking, pointing and aiming at things."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import STOUT

from bodydouble.bridge.keys import Key
from bodydouble.bridge.looks import Look
from bodydouble.bridge.parts import joints_of
from bodydouble.bridge.paths import Velocity
from bodydouble.bridge.shot import Actor, Beat, Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import unit
from bodydouble.rigs.errors import InputError

FRAMES = (1, 90)
STANDING = Shot(FRAMES, physics="off")
WALK = replace(STANDING, beats=(Beat("walk forward", FRAMES),))


def degrees(one, other):
    return np.degrees(np.arccos(np.sum(unit(one) * unit(other), axis=-1).clip(-1, 1)))


def gaze(motion):
    return motion.world_rotations[:, smpl.HEAD] @ [0, -1.0, 0]


def off(motion, points):
    return degrees(gaze(motion), np.asarray(points) - motion.positions[:, smpl.HEAD])


def twist(motion, lower, upper):
    world = motion.world_rotations
    return np.degrees(rot.heading(rot.inverse(world[:, lower]) @ world[:, upper]))


@pytest.mark.parametrize(("engine", "fps"), [("dip", 30), ("amdm", 24)])
def test_a_look_holds_and_eases_in_and_out_on_the_same_path(backend, engine, fps):
    shot, point = replace(WALK, engine=engine, fps=fps), (4, -3, 2)
    if engine == "amdm":
        shot = replace(shot, velocities=(Velocity(shot.frames, 1.0),))
    plain = backend.make_take(shot).motion
    motion = backend.make_take(replace(shot, looks=(Look((30, 60), point),))).motion
    changed = np.degrees(rot.angle_between(motion.rotations, plain.rotations))
    assert off(motion[29:60], point).max() < 3 < 30 < off(plain[29:60], point).min()
    assert changed[45, [smpl.SPINE1, smpl.SPINE3, smpl.NECK, smpl.HEAD]].min() > 2
    assert np.abs(motion.root - plain.root).max() < 1e-6
    assert changed[:, joints_of(["legs"])].max() < 1e-3 and changed[[10, 80]].max() < 1e-3
    assert degrees(gaze(motion)[1:], gaze(motion)[:-1]).max() < 12


def test_a_point_that_goes_round_behind_is_lost_within_limits_and_reported(backend):
    around = np.linspace(0, 2 * np.pi, 150)
    points = 3 * rot.forward(around) + (0, 0, 1.6)
    look = Look((1, 150), positions=points.tolist(), name="Fly")
    take = backend.make_take(Shot((1, 150), physics="off", looks=(look,)))
    motion, (span,) = take.motion, take.report.spans
    assert off(motion, points)[np.r_[:45, 120:150]].max() < 3
    assert np.abs(twist(motion, smpl.PELVIS, smpl.SPINE3)).max() < 57
    assert np.abs(twist(motion, smpl.SPINE3, smpl.HEAD)).max() < 80
    assert degrees(gaze(motion)[1:], gaze(motion)[:-1]).max() < 14
    assert span.kind == "missed" and '"Fly"' in span.text and span.frames[0] < 75 < span.frames[1]


def test_one_look_follows_another_and_a_nod_rides_on_it(backend):
    looks = (Look((1, 40), (2, -1, 1.6)), Look((41, 150), (-2, -2, 1.6)))
    nod = Beat("nod", (70, 150), parts=("head",))
    take = backend.make_take(Shot((1, 150), physics="off", looks=looks, beats=(nod,)))
    assert off(take.motion[:40], (2, -1, 1.6)).max() < 3 and take.report.warnings == ()
    assert off(take.motion[56:69], (-2, -2, 1.6)).max() < 3
    assert np.ptp(gaze(take.motion)[70:, 2]) > 0.1


@pytest.mark.parametrize(
    ("text", "part"), [("walk forward", "left_arm"), ("aim pistol", "upper_body")]
)
def test_an_arm_points_and_a_pistol_aims(backend, text, part):
    point, beats = np.array([3, -7, 3.0]), (Beat(text, FRAMES),)
    take = backend.make_take(replace(WALK, beats=beats, looks=(Look((60, 90), point, part=part),)))
    at, sides = take.motion.positions[59:], slice(0, 1 + (part == "upper_body"))
    shoulder, wrist = (at[:, pair[sides]].mean(axis=1) for pair in (smpl.SHOULDERS, smpl.WRISTS))
    assert degrees(wrist - shoulder, point - shoulder).max() < 10 and take.report.warnings == ()


def test_a_stout_characters_arm_is_not_splayed_off_its_point(backend):
    look = Look((20, 40), (3, -3, 0), part="left_arm")
    take = backend.make_take(Shot((1, 40), physics="off", character=STOUT, looks=(look,)))
    shoulder, wrist = take.motion.positions[19:, [smpl.SHOULDERS[0], smpl.WRISTS[0]]].swapaxes(0, 1)
    assert degrees(wrist - shoulder, look.position - shoulder).max() < 3


def test_two_characters_look_at_each_other_as_one_walks_by(backend):
    history = smpl.standing().moved((2, -4, 0), np.pi)
    ben = Actor("Ben", history=history, looks=(Look((20, 90), character=""),))
    shot = replace(WALK, others=(ben,), looks=(Look((20, 90), character="Ben"),))
    events = list(backend.generate(shot))
    progress, (anna, ben) = [chunk.progress for chunk in events[:-1]], events[-1].by_name.values()
    assert progress == sorted(progress) and progress[-1] == 1
    for one, other in ((anna, ben), (ben, anna)):
        assert off(one.motion, other.motion.positions[:, smpl.HEAD])[19:].max() < 5


def test_a_look_is_held_on_a_raised_floor_and_between_keys(backend):
    pose, point = smpl.standing().moved((0, 0, 3)), (2, -2, 4)
    keys = tuple(Key(frame, pose) for frame in FRAMES)
    take = backend.make_take(
        replace(STANDING, history=pose, keys=keys, looks=(Look((30, 90), point),))
    )
    assert off(take.motion[29:70], point).max() < 3 and all(key.met for key in take.report.keys)
    assert "The keys there" in take.report.warnings[0]


@pytest.mark.parametrize("name", ["Nobody", ""])
def test_a_look_at_no_other_character_is_refused(backend, name):
    with pytest.raises(InputError, match="no other character"):
        backend.make_take(replace(STANDING, looks=(Look(FRAMES, character=name),)))
