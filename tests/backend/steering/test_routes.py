"""The router on its own: doors, stairs, storeys and furniture, and what it says of no way."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sets import mesh, plane, stairs

from bodydouble.backend.evaluation.houses import carved, house, placed, table
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.scene.ground import UP, ground_of
from bodydouble.backend.scene.props import Scene
from bodydouble.backend.steering.barriers import barrier
from bodydouble.backend.steering.routes import Router
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

HOUSE = house(100)


def router(*props, size=1.0):
    return Router(Scene(smpl.standing(smpl.SKELETON.scaled(size)), props))


def goal(x, y, z=np.nan, joint=smpl.PELVIS, floor=np.nan):
    return Goal(joint, 0, np.array([x, y, z], float), floor=floor)


def room(door, height=2.1):
    """Closed but for a door in the wall at y = -2, whose middle is at x = 1."""
    holes = [(-2, 2, -5, -2.1, -1, 3), (1 - door / 2, 1 + door / 2, -2.1, -2, -1, height)]
    return carved("Room", [(-2.1, 2.1, -5.1, -2, 0, 2.5)], holes)


def dense(route):
    return route.at(np.linspace(0, route.length, 400))


def test_the_way_upstairs_is_on_the_ground_and_clear_of_walls():
    route = router(*HOUSE.props).route(goal(*HOUSE.spot[:2], floor=HOUSE.spot[2]))
    ground, around = ground_of(HOUSE.props), rot.forward(np.arange(16) * np.pi / 8)
    assert route.end == pytest.approx(HOUSE.spot, abs=0.01)
    assert np.abs(ground.under(route.points).height - route.points[:, 2]).max() < 0.2
    assert np.abs(np.diff(route.points[:, 2])).max() < 0.21
    assert ground.cast(route.points[:, None] + 1.35 * UP, around).distance.min() > 0.3
    assert route.seconds(1.0) > route.length + 3


def test_a_height_or_a_floor_names_the_storey_and_with_neither_it_is_the_nearest():
    (x, y, upper), finder = HOUSE.spot, router(*HOUSE.props)
    goals = goal(x, y), goal(x, y, floor=0), goal(x, y, floor=upper + 1), goal(x, y, upper + 0.9)
    assert [finder.route(each).end[2] > 2 for each in goals] == [False, False, True, True]


@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_a_door_is_passed_through_its_middle(degrees):
    axes = rot.about("Z", np.radians(degrees))
    route = router(placed(room(0.75), (0, 0, 0), degrees)).route(goal(*(axes @ [-1, -4, 0])[:2]))
    own = dense(route) @ axes
    assert own[np.abs(own[:, 1] + 2.05).argmin(), 0] == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("degrees", [0, 22])
def test_wide_stairs_are_taken_squarely(degrees):
    steps = [(-2, 2, -6, -2 - 0.3 * at, 0, 0.17 * (at + 1)) for at in range(6)]
    axes, flight = rot.about("Z", np.radians(degrees)), carved("Stairs", steps)
    route = router(placed(flight, (0, 0, 0), degrees)).route(goal(*(axes @ [1.5, -5, 0])[:2]))
    own = dense(route) @ axes
    assert np.ptp(own[(own[:, 1] < -2) & (own[:, 1] > -3.5), 0]) < 0.15


def test_a_run_has_slowed_by_the_first_riser_and_no_harder_than_a_body_can():
    route = router(stairs(6, position=(0, -5, 0))).route(goal(0, -6.6))
    speeds = route.speeds(3.0)
    assert speeds[0] == pytest.approx(3) and speeds[route.points[:, 2] > 0][0] < 0.9
    assert np.max(-np.diff(speeds**2) / np.diff(route.distances) / 2) < 1.5


def test_stairs_may_lead_down_from_the_floor():
    cellar = stairs(6, position=(0, -4, -1.02), rotation=(0, 0, 180))
    route = router(cellar, plane("Cellar", -1.02, 2, position=(0, -5, 0))).route(goal(0, -5))
    assert route.end[2] == pytest.approx(-1.02)


def test_a_low_table_is_gone_round_and_a_kerb_or_a_rug_is_not():
    low = placed(table("Table", 1.2, 0.7, 0.24), (0, -2, 0), 0)
    kerb = Prop("Kerb", "box", (0, -2, 0.1), (12, 0.7, 0.2))
    assert router(low).route(goal(0, -4)).points[:, 2].max() < 0.01
    assert np.abs(router(kerb).route(goal(0, -4)).points[:, 0]).max() < 0.1
    assert router(replace(kerb, avoid=True)).route(goal(0, -4)).length > 12
    assert router(Prop("Rug", "box", (0, -2, 0), (2, 2, 0.01))).route(goal(0, -4)).is_direct


def test_a_wall_with_no_thickness_is_a_wall_and_its_end_is_the_shortest_way():
    corners = [(-5, -1, 0), (1, -1.6, 0), (1, -1.6, 2), (-5, -1, 2)]
    route = router(mesh("Sheet", corners, [(0, 1, 2, 3)])).route(goal(0, -3))
    assert 1.35 < route.points[:, 0].max() < 1.7


def test_a_hand_reaches_from_its_own_side_of_a_wall():
    stand = router(room(0.9)).stand(np.array([-1, -2.5, 1.2]))
    assert stand[1] < -2.3 and np.linalg.norm(stand[:2] - [-1, -2.5]) < 0.5


def test_a_far_goal_on_an_endless_set_is_headed_for():
    wall = Prop("Wall", "box", (0, -3, 1), (3, 0.2, 2))
    route = router(plane("Plain", 0, 5000), wall).route(goal(0, -300))
    assert route.length == pytest.approx(300, abs=2) and np.abs(route.points[:, 0]).max() > 1.8


@pytest.mark.parametrize(
    ("prop", "there", "said"),
    [
        (
            room(0.4),
            goal(0, -4),
            r'gap past "Room" at \([01]\.\d, -2\.\d, 0\.0\) m is about (3[5-9]|4[0-4]) cm',
        ),
        (room(0.9, 1.4), goal(0, -4), 'shut off by "Room"'),
        (plane("Loft", 3), goal(0, 0, floor=3), "floor that is 3.0 m from .* Add stairs"),
    ],
    ids=["narrow", "low", "no stairs"],
)
def test_where_there_is_no_way_the_cause_is_named(prop, there, said):
    assert router(prop).route(there) is None
    assert re.search(said, barrier(router(prop), there))


def test_a_small_character_passes_where_an_adult_cannot():
    assert router(room(0.4, 1.4), size=0.5).route(goal(0, -4)).end == pytest.approx(
        [0, -4, 0], abs=1e-6
    )
