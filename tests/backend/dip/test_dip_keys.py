"""DiP's way to a key, through the shipped weights and before the in-betweener lands it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bodydouble.backend.diffusion.weights import SHIPPED, load_weights, save_weights
from bodydouble.backend.engine.planning import PlanningEngine
from bodydouble.backend.evaluation.benches.tasks import _seated
from bodydouble.backend.evaluation.measures import foot_slide, footsteps, travel
from bodydouble.backend.pipeline.loop import play
from bodydouble.backend.script.beats import Script
from bodydouble.backend.script.timeline import Timeline
from bodydouble.backend.steering.leading import is_mid_stride
from bodydouble.backend.takes import Backend
from bodydouble.bridge.paths import Velocity
from bodydouble.bridge.shot import Prop, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate

WEIGHTS = SHIPPED / "dip.safetensors"


@pytest.fixture(scope="module")
def shipped(backend):
    return backend.models


@pytest.fixture(scope="module")
def without_adapter(tmp_path_factory):
    tensors, about = load_weights(WEIGHTS, "dip")
    older = {name: tensor for name, tensor in tensors.items() if "key_adapter" not in name}
    assert len(older) < len(tensors)
    path = tmp_path_factory.mktemp("weights") / "older.safetensors"
    save_weights(path, "dip", older, about)
    return Backend(path).models


def played(models, frames, key=None, **settings):
    timeline = Timeline(Shot((1, frames), physics="off", **settings))
    steps = play(PlanningEngine([models.planner("dip")]), [Script(timeline, key)])
    return concatenate([piece.motion for (piece,) in steps])


def miss(motion, key):
    return np.linalg.norm(motion.positions[-1] - key.positions[0], axis=-1).max()


def last_speed(motion):
    return travel(motion[-3:]) * 15


@pytest.mark.parametrize(
    ("frames", "key"),
    [
        (150, smpl.standing().moved((1, 3, 0), 1.5)),
        (75, smpl.standing().moved((-1.5, -1, 0), -2)),
        (150, _seated(0.42, 0.38).moved((2, -2, 0), 3)),
    ],
    ids=["behind", "aside", "seated"],
)
def test_it_walks_to_a_far_key_and_comes_to_rest_on_it(shipped, frames, key):
    motion = played(shipped, frames, key)
    assert len(motion) == frames
    assert miss(motion, key) < 0.07
    assert last_speed(motion) < 0.4
    assert footsteps(motion) >= 2
    assert foot_slide(motion) < 0.05


def test_it_does_not_brake_for_a_key_in_mid_stride(shipped):
    run = played(shipped, 100, velocities=(Velocity((1, 100), 3.0),))
    key = run[-1:].moved((0.5, 0.3, 0))
    assert is_mid_stride(key)
    motion = played(shipped, 40, key, history=run[:60])
    assert miss(motion, key) < 0.08
    assert last_speed(motion) == pytest.approx(3, abs=0.8)


def test_with_no_text_it_waits_upright_for_a_distant_key(shipped):
    assert played(shipped, 150, smpl.standing().moved(turn=0.3)).root[:, 2].min() > 0.88


def test_a_key_is_reached_at_any_place_and_size(shipped):
    character = smpl.SKELETON.scaled(0.6)
    start = smpl.standing(character).moved((300, -200, 0), 2)
    key = smpl.standing(character).moved((300.8, -199.5, 0), 1)
    assert miss(played(shipped, 70, key, character=character, history=start), key) < 0.04


def test_a_target_and_an_obstacle_on_the_way_to_a_key(shipped):
    key, target = smpl.standing().moved((1, -4.5, 0)), Target("pelvis", 50, (1, -0.8, None))
    crate = Prop("Crate", "box", (1, -2.7, 0.5), (0.6, 0.6, 1), avoid=True)
    motion = played(shipped, 190, key, targets=(target,), props=(crate,))
    assert_allclose(motion.root[49, :2], (1, -0.8), atol=0.02)
    assert np.abs(motion.root[:, :2] - (1, -2.7)).max(axis=1).min() > 0.55
    assert miss(motion, key) < 0.07


def test_variation_is_how_far_seeds_differ(shipped):
    key = smpl.standing().moved((0, -0.8, 0))

    def spread(variation):
        takes = [played(shipped, 45, key, seed=s, variation=variation).positions for s in range(5)]
        return np.linalg.norm(np.diff(takes, axis=0), axis=-1).mean()

    assert spread(0) == 0
    assert spread(1) > max(spread(0.3), 0.02)


def test_the_adapter_changes_nothing_without_a_key(shipped, without_adapter):
    targets = (Target("pelvis", 50, (1, -1, None)),)
    ours, older = (played(each, 50, targets=targets) for each in (shipped, without_adapter))
    assert_array_equal(ours.positions, older.positions)


def test_weights_without_an_adapter_still_reach_a_key(shipped, without_adapter):
    key = smpl.standing().moved((0.3, -1, 0), 0.5)
    ours, older = (played(each, 50, key) for each in (shipped, without_adapter))
    assert miss(older, key) < 0.07
    assert np.abs(ours.positions - older.positions).max() > 0.01
