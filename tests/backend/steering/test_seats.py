"""Finding seats and things to lean on, and using them."""

from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.evaluation import houses
from bodydouble.backend.evaluation.benches.sets import lean_shot, seat_shot, sitting
from bodydouble.backend.scene.ground import ground_of
from bodydouble.backend.scene.props import Scene
from bodydouble.backend.scene.seats import seats_on
from bodydouble.backend.steering.furniture import best_seat
from bodydouble.backend.steering.routes import Router
from bodydouble.bridge.directions import Task
from bodydouble.bridge.shot import Beat, Prop, Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def made(kind):
    return houses.seat(kind, np.random.default_rng(1))


def chosen(*props):
    return best_seat(Router(Scene(smpl.standing(), props)), ground_of(props), props[0])


@pytest.mark.parametrize("kind", ["chair", "armchair", "sofa"])
def test_a_seat_faces_away_from_its_back_though_its_turn_is_applied(kind):
    own, axes = made(kind), rot.about("Z", 2.0)
    prop = replace(own, vertices=np.asarray(own.vertices) @ axes.T, position=(0, -2, 0))
    seat, height = chosen(prop), ground_of([own]).under([0, 0, 1]).height
    assert seat.heading == pytest.approx(2.0, abs=0.03)
    assert seat.place[2] == pytest.approx(height, abs=0.005)
    back = ground_of([prop]).cast(np.add(seat.place, (0, 0, 0.25)), -rot.forward(2.0)).distance
    assert 0.12 < back < 0.33 and seat.depth > 0.2


def test_a_bench_is_sat_on_from_its_nearer_long_side_and_a_box_from_its_front():
    bench, box = (houses.placed(made(kind), (0, -2, 0), 0) for kind in ("bench", "box"))
    assert abs(chosen(bench).heading) == pytest.approx(np.pi)
    assert chosen(box).heading == pytest.approx(0)
    wall = Prop("Wall", "box", (0, -2.35, 1), (3, 0.1, 2))
    assert abs(chosen(box, wall).heading) == pytest.approx(np.pi)


def test_a_back_and_a_cushion_may_be_props_of_their_own():
    bench = houses.placed(made("bench"), (0, -2, 0), 0)
    top = ground_of([bench]).under([0, -2, 1]).height
    back = Prop("Back", "box", (0, -1.74, 0.6), (2, 0.04, 0.6))
    seat = chosen(bench, back, Prop("Cushion", "box", (0, -2, top + 0.04), (2, 0.4, 0.08)))
    assert (seat.heading, seat.place[2]) == pytest.approx((0, top + 0.08))


def test_a_sofa_has_several_places_and_none_is_on_an_arm():
    sofa = made("sofa")
    heights = [s.place[2] for s in seats_on(sofa, ground_of([sofa]), 1.0) if not s.rank[1]]
    assert len(heights) > 1 and max(heights) < 0.51


@pytest.mark.parametrize(
    ("kind", "props", "said"),
    [
        ("sit", [houses.table("Seat", 1, 1, 1.1)], '"Seat" has no seat'),
        (
            "sit",
            [made("chair"), houses.placed(houses.table("Desk", 1.4, 0.8, 0.75), (0, -0.65, 0), 0)],
            "no room to stand",
        ),
        ("lean", [made("bench")], "can be leaned on"),
    ],
)
def test_what_cannot_be_used_is_refused_before_generating(backend, kind, props, said):
    props = tuple(houses.placed(prop, (0, -2, 0), 0) for prop in props)
    shot = Shot((1, 90), beats=(Beat("rest", (1, 90), Task(kind, prop="Seat")),), props=props)
    with pytest.raises(InputError, match=said):
        next(backend.generate(shot))


@pytest.mark.parametrize("seed", [100, 102])
def test_it_sits_well_back_soon_after_arriving_and_gets_up(backend, seed):
    shot = replace(seat_shot(seed), physics="off")
    take = backend.make_take(shot)
    seconds, depth = sitting(shot, take)
    assert [task.done for task in take.report.tasks] == [True, True]
    assert seconds < 3.5 and depth > 0.18


@pytest.mark.parametrize(("seed", "joints"), [(100, [smpl.PELVIS, smpl.HEAD]), (101, smpl.WRISTS)])
def test_it_leans_on_a_wall_or_a_table_until_its_beat_ends(backend, seed, joints):
    shot = replace(lean_shot(seed), physics="off")
    take = backend.make_take(shot)
    assert [(task.done, task.frames) for task in take.report.tasks] == [(True, shot.frames)]
    way = [0, 0, -1] if seed % 2 else -rot.forward(take.motion.headings[-1])
    assert ground_of(shot.props).cast(take.motion.positions[-30:, joints], way).distance.max() < 0.2


def test_a_line_gives_the_stairs_their_time_and_names_the_storey(backend):
    house = houses.house(100)
    line = "walks to the desk, leans on the desk, then sits on the chair"
    shot = backend.block(line, Shot((1, 1), props=house.props)).shot
    assert [beat.task and beat.task.kind for beat in shot.beats] == [None, "lean", "sit"]
    assert shot.targets[0].floor == pytest.approx(house.spot[2], abs=0.01)
    assert shot.beats[0].frames[1] > 30 * 20
