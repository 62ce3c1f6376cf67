"""A doll or a giant is simulated as a scale model of an adult."""

import numpy as np
import pytest
from keyed_plans import replay
from numpy.testing import assert_allclose

from bodydouble.backend.scene.scaling import Scaling
from bodydouble.bridge.directions import Push
from bodydouble.bridge.locks import Lock
from bodydouble.bridge.report import Span
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.contacts import lowest_point

FRAMES = (1, 20)


def staged(size):
    """A reach on a stage, with a push and a crate that drops beside it."""
    character = smpl.SKELETON.scaled(size)
    stage = Prop("Stage", "box", (0, 0, 0.25 * size), (6 * size, 6 * size, 0.5 * size))
    crate = Prop("Crate", "box", (size, 0, 0.8 * size), (0.4 * size,) * 3, mass=20 * size**3)
    return Shot(
        FRAMES,
        physics="preview",
        character=character,
        history=smpl.standing(character).moved((0, 0, 0.5 * size)),
        beats=(Beat("stand still", FRAMES),),
        targets=(Target("right_wrist", 20, tuple(size * np.array([-0.3, -0.2, 1.5]))),),
        props=(stage, crate),
        pushes=(Push("spine3", 3, (60 * size**4, 0, 0)),),
    )


@pytest.fixture(scope="module")
def adult(backend):
    return backend.make_take(staged(1))


@pytest.mark.parametrize("size", [0.06, 6])
def test_it_does_what_an_adult_does_at_its_own_size(backend, adult, size, tmp_path):
    shot = staged(size)
    *chunks, take = backend.generate(shot, record=True)
    assert take.motion.skeleton is shot.character and not take.report.fell
    assert_allclose(take.motion.positions / size, adult.motion.positions, atol=0.01)
    assert_allclose(chunks[-1].motion.positions[-1], take.motion.positions[-1], atol=0.01 * size)
    assert_allclose(take.props["Crate"].positions[-1] / size, (1, 0, 0.7), atol=0.01)

    (target,), last = take.report.targets, take.report.frames[-1]
    miss = take.motion.positions[-1, smpl.WRISTS[1]] - shot.targets[0].position
    assert target.error == pytest.approx(np.linalg.norm(miss))
    assert_allclose([each.position[2] / size for each in last.contacts], 0.5, atol=0.01)
    assert_allclose(np.divide(last.centre_of_mass, size), take.motion.root[-1] / size, atol=0.15)

    take.record.save(tmp_path / "record.npz")
    *_, end = replay(tmp_path / "record.npz")
    scale = np.load(tmp_path / "record.npz")["scale"]
    assert_allclose(scale * end.body("pelvis").xpos, take.motion.root[-1], atol=1e-3 * size)


def test_a_doll_is_simulated_beside_an_adult(backend):
    doll = smpl.SKELETON.scaled(0.1)
    ann = Actor("Ann", doll, smpl.standing(doll).moved((2, 0, 0)))
    take = backend.make_take(Shot((1, 6), physics="preview", others=(ann,))).others["Ann"]
    assert_allclose(take.motion.root, np.tile(ann.history.root, (6, 1)), atol=0.01)
    assert_allclose(lowest_point(take.motion), 0, atol=0.003)


def test_locked_legs_stay_on_the_stage_that_they_are_on(backend):
    start = smpl.standing().moved((0, 0, 2))
    lock = Lock(("legs",), start.sample(np.zeros(20)))
    shot = Shot(FRAMES, physics="off", history=start, beats=(Beat("wave", FRAMES),), lock=lock)
    assert_allclose(backend.make_take(shot).motion.root, lock.motion.root, atol=1e-6)


def test_a_warning_gives_lengths_in_the_characters_own_world():
    text = 'The target "2 m mark" was missed by {} cm and 25 degrees.'
    assert Scaling(0.1).of(Span(FRAMES, "missed", text.format(48))).text == text.format(4.8)
