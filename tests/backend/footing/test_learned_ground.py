"""The policies that have learned only a level floor, on other ground."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sets import extruded, mesh, stairs

from bodydouble.backend.footing.laying import put_on
from bodydouble.backend.footing.warp import Warp
from bodydouble.backend.physics.policy.levelling import Levelling
from bodydouble.backend.physics.policy.observation import columns
from bodydouble.backend.physics.policy.reference import ReferenceBuilder
from bodydouble.backend.physics.policy.sensor import Sensor, default_body
from bodydouble.backend.physics.poses import to_qpos
from bodydouble.backend.physics.world import State
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.pipeline.ground_limits import check_ground
from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.scene.props import Scene
from bodydouble.backend.steering.routes import Router
from bodydouble.backend.takes import Backend
from bodydouble.bridge.engines import TRAITS
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath
from bodydouble.bridge.shot import Prop, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.ik import reach

TERRACE = Prop("Terrace", "box", (0, -5, 0.1), (8, 4, 0.2))
ON_IT = Target("pelvis", 60, (0, -4.5, None))


def ramp(run, top=0.2, x=2.5):
    """It ends at the terrace."""
    return mesh("Ramp", *extruded([(run, 0), (0, top), (0, 0)], 1.6), position=(x, -3, 0))


def on_a_slope():
    """A body with bent knees on the floor, the ground of a slope, and that body on it."""
    pose = smpl.standing(frames=12)
    level = pose.moved((0, 0, -0.03))
    for ankle in smpl.ANKLES:
        level = reach(level, ankle, pose.positions[:, ankle], pose.world_rotations[:, ankle])
    ground = ground_of((mesh("Hill", *extruded([(5, 0), (-5, 2), (-5, 0)], 4)),))
    laid = put_on(ground, level.sample(np.zeros(60)), Warp.level(1, 1))[-12:]
    return level, ground, laid


def test_a_body_on_a_slope_is_sensed_as_on_the_level_and_its_ankles_get_the_slope_back():
    (level, ground, laid), model = on_a_slope(), default_body()
    levelling, sensor, still = Levelling(model, ground), Sensor(model), np.zeros(model.nv)
    qpos, qvel = levelling.level(State(to_qpos(model, laid)[-1], still, ()), 0)
    seen, wanted = sensor.of(np.array([qpos, to_qpos(model, level)[0]]), np.array([qvel, still]))[0]
    assert_allclose(seen[columns("place")], wanted[columns("place")], atol=0.03)
    assert seen[columns("touch")].min() > 0.7
    ankle = levelling.offsets[model.actuator("left_ankle_x").id]
    assert ankle == pytest.approx(-np.arctan(0.2), abs=0.04)


def test_the_tracking_policy_s_soles_feel_a_slope_and_its_legs_bear_the_weight_there():
    level, ground, laid = on_a_slope()
    own = ReferenceBuilder(smpl.SKELETON, ground=ground).build(laid)
    usual = ReferenceBuilder(smpl.SKELETON).build(level)
    assert own.senses[:, columns("touch")].min() > 0.7
    assert_allclose(own.foresight[5], usual.foresight[5], atol=0.3)


def test_a_route_within_limits_goes_round_a_kerb_by_a_gentle_ramp():
    props, goal = (TERRACE, ramp(1.6)), Goal(smpl.PELVIS, 0, np.array(ON_IT.position, float))
    scene = Scene(smpl.standing(), props)
    assert np.abs(Router(scene).route(goal).points[:, 0]).max() < 0.1
    points = Router(scene, limits=TRAITS["cloc"].ground).route(goal).points
    assert np.abs(np.diff(points[:, 2])).max() < 0.03
    assert_allclose(points[-1], (0, -4.5, 0.2), atol=0.01)
    check_ground(Shot((1, 60), engine="cloc", props=props, targets=(ON_IT,)))


@pytest.mark.parametrize(
    ("props", "fields", "named"),
    [
        ((TERRACE,), {"targets": (ON_IT,)}, r'target .* over "Terrace" at \(-?0.0, -[23]\.'),
        ((TERRACE, ramp(0.4, x=0)), {"targets": (ON_IT,)}, '"(Ramp|Terrace)"'),
        ((TERRACE,), {"keys": (Key(60, smpl.standing().moved((0, -4, 0.2))),)}, "key on frame 60"),
        (
            (TERRACE, ramp(1.6)),
            {"paths": (JointPath("pelvis", (1, 2), ((0, 0, None), (0, -4, None))),)},
            "path",
        ),
        (
            (stairs(position=(0, -1, 0)),),
            {"targets": (Target("pelvis", 60, (0, -2, None)),)},
            "Stairs",
        ),
    ],
)
def test_diffuse_cloc_refuses_what_it_cannot_climb(props, fields, named):
    with pytest.raises(InputError, match=f"{named}.*Use the engine auto"):
        Backend().make_take(Shot((1, 60), engine="cloc", props=props, **fields))
