"""Several bodies in one simulation."""

import mujoco
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from bodydouble.backend.physics.conditions import Conditions, Force
from bodydouble.backend.physics.plant import held
from bodydouble.backend.physics.policy.sensor import default_body
from bodydouble.backend.physics.simulator import Mujoco
from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.physics.trajectory import Reaction, join
from bodydouble.backend.physics.world import World
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate

STANDING = smpl.standing(frames=2)


class Rigid:
    """Holds a T-pose, more or less."""

    assists = self_collision = False
    model = default_body()

    def controls(self, state, reference):
        return held(np.zeros(self.model.nu))


def stand(trackers, frames):
    plans = [each.latest.motion[-1:].sample(np.zeros(40)) for each in trackers]
    turns = [Tracker.perform_together(trackers, plans, 10) for _ in range(frames // 10)]
    return [join(own) for own in zip(*turns, strict=True)]


def test_one_who_is_thrown_against_another_makes_it_stagger_and_the_record_replays_both():
    world, child = World(record=True), smpl.SKELETON.scaled(0.8)
    ball = [Prop("Ball", "sphere", (3, 0, 0.5), (0.2, 0.2, 0.2), mass=1)]
    thrown = Conditions(pushes=(Force("spine2", 0.0, 0.25, (0, -520, 0)),))
    victim = Tracker(smpl.standing(child, 2).moved((0, -0.4, 0)), ball, "final", world=world)
    other = Tracker(STANDING, ball, "final", conditions=thrown, world=world)
    hit, hitter = stand([victim, other], 30)
    first = next(at for at, frame in enumerate(hit.meetings) if frame)
    assert {(m.theirs, m.part) for m in hit.meetings[first]} == {
        (m.part, m.theirs) for m in hitter.meetings[first]
    }
    assert (hit.meetings[first][0].other, hitter.meetings[first][0].other) == (1, 0)
    assert not hit.reactions[:first].any() and Reaction.STAGGER in hit.reactions
    assert abs(hit.motion.root[first - 1, 1] + 0.4) < 0.02 and hit.motion.root[-1, 1] < -0.55
    assert_array_equal(hit.props["Ball"].positions, hitter.props["Ball"].positions)

    record = world.record
    model = mujoco.MjModel.from_xml_string(record.mjcf)
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = record.qpos0, record.qvel0
    for data.ctrl[:] in record.ctrl:
        mujoco.mj_step(model, data)
    mujoco.mj_kinematics(model, data)
    assert_allclose(data.body("pelvis").xpos, hit.motion.root[-1], atol=1e-9)
    assert_allclose(data.body("1/pelvis").xpos, hitter.motion.root[-1], atol=1e-9)


def test_a_partner_goes_its_way_through_whatever_it_meets():
    way = concatenate([smpl.standing().moved((0, 0.6 - frame / 30, 0)) for frame in range(21)])
    box = [Prop("Post", "box", (0, 0.4, 0.2), (1, 0.05, 0.4))]
    world = World(partners=[way])
    body = world.add(Rigid(), STANDING, box)
    met = set()
    for _ in range(20):
        world.step([None])
        met |= {each.other for each in body.moment.meetings}
    assert_allclose(body.plant.state[0][default_body().nq :][:3], way.root[-1], atol=0.01)
    assert met == {1} and body.state.qpos[1] < -0.2


def test_another_simulator_holds_each_body_apart_with_its_own_pushes():
    world, push = World(Mujoco()), Conditions(pushes=(Force("spine2", 0.0, 0.2, (0, -300, 0)),))
    ahead = world.add(Rigid(), STANDING.moved((0, -0.22, 0)))
    behind = world.add(Rigid(), STANDING, (), push)
    for _ in range(12):
        world.step([None, None])
    assert behind.state.qpos[1] < -0.1 and abs(ahead.state.qpos[1] + 0.22) < 0.02


def test_a_resized_body_moves_as_the_default_one_does():
    world, push = World(), Conditions(pushes=(Force("head", 0.0, 0.2, (60, 0, 0)),))
    sizes = {0.0: 1.0, 20.0: 0.5, -20.0: 2.0}
    bodies = [
        world.add(Rigid(), STANDING.moved((0, y, 0)), (), push, scale) for y, scale in sizes.items()
    ]
    for _ in range(12):
        world.step([None] * 3)
    ends = [body.state.qpos[:7] - np.eye(7)[1] * y for body, y in zip(bodies, sizes, strict=True)]
    assert ends[0][0] > 0.02
    assert_allclose(ends[1:], [ends[0]] * 2, atol=0.003)
    assert not any(body.moment.overloaded for body in bodies)
