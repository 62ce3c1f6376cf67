from dataclasses import replace
from functools import partial

import mujoco
import numpy as np
import pytest

from bodydouble.backend.diffusion.weights import SHIPPED
from bodydouble.backend.physics.policy import observation
from bodydouble.backend.physics.policy.controller import PolicyController
from bodydouble.backend.physics.policy.network import (
    TrackingError,
    TrackingPolicy,
    amounts,
    load_policy,
    save_policy,
)
from bodydouble.backend.physics.policy.reference import ReferenceBuilder
from bodydouble.backend.physics.simulate import simulate
from bodydouble.bridge.directions import Push
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

FRAMES = (1, 100)
WALK = Shot(
    FRAMES, beats=(Beat("walk forward", FRAMES),), targets=(Target("pelvis", 100, (1, -2, None)),)
)


@pytest.fixture(scope="module")
def policy():
    return load_policy(SHIPPED / "tracker.safetensors")


@pytest.fixture(scope="module")
def walk(backend):
    return backend.make_take(replace(WALK, physics="off")).motion


def performed(motion, policy, quality):
    return list(simulate(motion, quality=quality, controller=partial(PolicyController, policy)))[-1]


def test_the_policy_walks_unaided_where_plain_pd_falls(walk, policy):
    learned, plain = (performed(walk, each, "final") for each in (policy, None))
    assert learned.verdict.physical and plain.verdict.fell
    assert learned.trajectory.errors.mean() < 0.1


def test_with_assist_it_needs_less_than_plain_pd(walk, policy):
    learned, plain = (performed(walk, each, "preview") for each in (policy, None))
    assert learned.verdict.assist_mean < min(0.05, plain.verdict.assist_mean / 2)
    assert learned.trajectory.errors.mean() < 0.06


@pytest.mark.parametrize("size", [0.7, 1.3])
def test_a_character_of_another_size_reaches_its_target(backend, size):
    character = replace(smpl.SKELETON, offsets=smpl.SKELETON.offsets * size)
    goal = Target("pelvis", 100, (size, -2 * size, None))
    report = backend.make_take(
        replace(WALK, character=character, targets=(goal,), tracker="policy", physics="preview")
    ).report
    assert not report.fell and report.targets[0].error < 0.15 and report.assist_mean < 0.1


def test_assist_is_capped_reported_and_replayed_and_final_has_it_only_where_allowed(backend):
    shove = Push("spine3", 10, (500, 0, 0))
    shot = Shot((1, 45), motion=smpl.standing(frames=45), pushes=(shove,), tracker="policy")
    take = backend.make_take(replace(shot, assist=((1, 45),)), record=True)
    assist = np.array([frame.assist for frame in take.report.frames])
    assert not assist[:9].any() and 0.2 < assist.max() <= 1 + 1e-9 and not take.report.physical
    assert amounts(take.record.ctrl[::16, :6]) == pytest.approx(assist[1:])

    model = mujoco.MjModel.from_xml_string(take.record.mjcf)
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = take.record.qpos0, take.record.qvel0
    for data.ctrl[:] in take.record.ctrl:
        mujoco.mj_step(model, data)
    assert data.qpos[:3] == pytest.approx(take.motion.root[-1], abs=1e-6)

    frames = backend.make_take(replace(shot, physics="final", assist=((12, 22),))).report.frames
    helped = np.flatnonzero([frame.assist for frame in frames]) + 1
    assert len(helped) and helped.min() >= 12 and helped.max() <= 22


def test_a_mirrored_body_on_a_mirrored_plan_sees_the_same(walk):
    builder, seen = ReferenceBuilder(smpl.SKELETON), []
    for plan, sign in ((walk, 1), (smpl.mirrored(walk), -1)):
        reference = builder.build(plan)[40:70]
        nudge = np.random.default_rng(0).normal(0, 0.05, reference.senses.shape)
        off = reference.senses + (nudge if sign > 0 else observation.mirrored(nudge))
        now = TrackingError(
            off, reference.spots + np.array([0.1 * sign, 0.05, 0.2 * sign]), reference
        )
        seen.append(now.observed(np.ones(30)))
        assert 0 < reference.flipped.mean() < 1
    assert seen[0] == pytest.approx(seen[1], abs=0.01)


def test_the_choices_are_stored_only_when_they_are_made():
    chosen = replace(WALK, simulator="isaacgym", tracker="policy")
    again = shot_from_dict(shot_to_dict(chosen))
    assert (again.simulator, again.tracker) == ("isaacgym", "policy")
    assert not {"simulator", "tracker"} & set(shot_to_dict(WALK))
    with pytest.raises(InputError, match="mujoco, isaacgym"):
        replace(WALK, simulator="/bin/sh")


def test_weights_of_the_wrong_shape_are_refused(policy, tmp_path):
    cut = TrackingPolicy(policy.tensors | {"mean": policy.tensors["mean"][:-1]})
    save_policy(cut, tmp_path / "cut.safetensors", {})
    with pytest.raises(InputError, match="do not match"):
        load_policy(tmp_path / "cut.safetensors")
