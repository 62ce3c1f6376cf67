from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.cloc import retrying
from bodydouble.backend.cloc.passages import Passages
from bodydouble.backend.live import Live
from bodydouble.backend.pin.goals import Goal
from bodydouble.backend.scene.props import Scene
from bodydouble.backend.steering.course import Course
from bodydouble.backend.steering.routes import Router
from bodydouble.backend.takes import Backend
from bodydouble.bridge.paths import JointPath
from bodydouble.bridge.shot import Prop, Shot, Target
from bodydouble.rigs import smpl

HURDLE = Prop("It", "box", (0, -2.2, 0.1), (10, 0.1, 0.2), avoid=True)
BAR = replace(HURDLE, position=(0, -2.2, 1.4))
SHORT_BAR = replace(BAR, size=(2, 0.1, 0.2))
CORRIDOR = (
    *(Prop(f"Side {x}", "box", (x, -2, 1), (0.1, 6, 2)) for x in (-1, 1)),
    Prop("End", "box", (0, 1, 1), (2, 0.1, 2)),
)
COURSES = {
    "goal": Course([Goal(smpl.PELVIS, 150, np.array([0, -4.5, np.nan]))], [], None),
    "velocity": Course([], [], np.array([0, -1.2])),
}
PATH = JointPath("pelvis", (1, 150), ((0, 0, None), (0, -4.5, None)))
SHOT = Shot((1, 150), engine="cloc", targets=(Target("pelvis", 150, (0, -4, None)),))


@pytest.fixture(scope="module")
def backend():
    return Backend(device="cpu")


@pytest.mark.parametrize("course", COURSES)
@pytest.mark.parametrize(
    "props, taken",
    [
        ((HURDLE,), True),
        ((BAR,), True),
        ((SHORT_BAR, *CORRIDOR), True),
        ((replace(BAR, position=(0, -2.2, 1)),), True),
        ((SHORT_BAR,), False),
        ((replace(HURDLE, position=(0, -2.2, 0.7)),), False),
        ((replace(HURDLE, position=(0, 2.2, 0.1)),), False),
        ((replace(HURDLE, mass=5),), False),
    ],
)
def test_it_goes_over_or_under_only_where_that_saves_a_long_way(props, taken, course):
    passages = Passages(Router)
    passages.look(Scene(smpl.standing(), props), 0.0, COURSES[course])
    assert passages.taken == ({"It"} if taken else set())


def test_it_does_not_crawl_to_a_goal_that_leaves_no_room_to_get_up():
    passages, low = Passages(Router), replace(BAR, position=(0, -3.9, 1))
    passages.look(Scene(smpl.standing(), (low,)), 0.0, COURSES["goal"])
    assert not passages.taken


class Walker:
    """Meets trouble in the turn that ends on frame 120, unless its pace is a lucky one."""

    # A snapshot keeps the state of this package's objects alone.
    __module__ = retrying.__name__

    def __init__(self, near, lucky):
        self.frame, self.pace, self.refused, self.trouble = 0, 1.0, frozenset(), 0
        self.near, self.lucky, self.passing = frozenset(near), lucky, frozenset()

    def turn(self):
        self.frame += 8
        self.passing = self.near - self.refused if 80 <= self.frame <= 160 else frozenset()
        meets = self.frame == 120 and self.pace != self.lucky and not self.refused
        self.trouble = np.inf if meets else 0
        return [(self.frame, self.trouble)] if self.frame <= 240 else None

    def vary(self, sample, pace):
        self.pace = pace

    def refuse(self, names):
        self.refused |= names


@pytest.mark.parametrize(
    "near, lucky, refused, troubled",
    [
        (["It"], 1.2, set(), False),
        (["It"], 9, {"It"}, False),
        ([], 0.7, set(), False),
        ([], 1.2, set(), True),
    ],
)
def test_trouble_is_tried_again_and_then_gone_round_or_left(near, lucky, refused, troubled):
    walker = Walker(near, lucky)
    turns = dict(
        t for (t,) in retrying.retried(walker.turn, lambda: walker.frame, [walker], walker, ())
    )
    assert sorted(turns) == list(range(8, 241, 8))
    assert (walker.refused, any(turns.values()), walker.pace) == (refused, troubled, 1)


class Aimer(Walker):
    """Misses a key on frame 120, by less the faster it goes. At its fastest it then falls."""

    __module__ = retrying.__name__

    def turn(self):
        self.frame += 8
        self.trouble = {120: 2 - self.pace, 136: np.inf if self.pace > 1.2 else 0}.get(
            self.frame, 0
        )
        return [(self.frame, self.trouble)] if self.frame <= self.lucky else None


@pytest.mark.parametrize("last, least", [(240, 0.85), (120, 0.7)])
def test_a_missed_key_keeps_the_nearest_try_that_stays_on_its_feet(last, least):
    aimer = Aimer((), last)
    turns = dict(
        t for (t,) in retrying.retried(aimer.turn, lambda: aimer.frame, [aimer], aimer, ())
    )
    assert sorted(turns) == list(range(8, last + 1, 8))
    assert (sum(turns.values()), aimer.pace) == (pytest.approx(least), 1)


def touched(take):
    return any(contact.prop == "It" for frame in take.report.frames for contact in frame.contacts)


def test_it_ducks_under_a_bar_across_the_only_way(backend):
    take = backend.make_take(replace(SHOT, props=(SHORT_BAR, *CORRIDOR)))
    assert (take.report.fell, touched(take)) == (False, False)
    assert take.motion.root[-1, 1] < -2.6


@pytest.mark.parametrize("live, fields", [(None, {}), (Live(), {"targets": (), "paths": (PATH,)})])
def test_it_stops_before_what_it_cannot_clear_and_says_so(backend, monkeypatch, live, fields):
    monkeypatch.setattr(retrying, "_PACES", ())
    slab = replace(HURDLE, position=(0, -2.8, 0.2), size=(2, 1.6, 0.39))
    shot = replace(SHOT, props=(slab, *CORRIDOR), targets=(Target("pelvis", 150, (0, -4.5, None)),))
    *_, take = backend.generate(replace(shot, **fields), live=live)
    assert (take.report.fell, touched(take)) == (False, False)
    assert any('over or under "It"' in s.text for s in take.report.spans if s.kind == "blocked")
