"""Takes in which no one falls and no force helps, and which still could not happen."""

import re
from dataclasses import replace

import numpy as np
import pytest
from key_poses import posed, shifted_over_feet

from bodydouble.bridge.shot import Actor, Prop, Shot
from bodydouble.rigs import smpl
from bodydouble.rigs.ik import reach
from bodydouble.rigs.motion import concatenate

STAND = posed()


def performed(backend, *poses, frames, physics="final", **settings):
    ease = (1 - np.cos(np.linspace(0, np.pi, frames))) / 2
    motion = concatenate(poses).sample(ease * (len(poses) - 1))
    return backend.make_take(Shot((1, frames), physics=physics, motion=motion, **settings)).report


def spans(report, kind):
    return [span for span in report.spans if span.kind == kind]


def test_a_clip_that_ends_on_its_way_down_to_no_seat_is_toppling(backend):
    shares = np.linspace(0, 1, 24) ** 2
    sinking = concatenate([shifted_over_feet(STAND, (0, 0.45 * s, -0.35 * s)) for s in shares])
    shot = Shot((1, 24), physics="final", motion=sinking)
    report = backend.make_take(shot).report
    assert not report.physical and not report.fell
    assert spans(report, "toppling")[0].frames[1] == 24

    seat = Prop("Seat", "box", (0, 0.6, 0.2), (0.5, 0.5, 0.4))
    assert not spans(backend.make_take(replace(shot, props=(seat,))).report, "toppling")


def test_a_hand_inside_a_thigh_is_named(backend):
    hip, knee = STAND.positions[0, [smpl.HIPS[0], smpl.KNEES[0]]]
    bent = posed(spine1=(0, 25, 0))
    inside = reach(bent, smpl.WRISTS[0], (0.8 * hip + 0.2 * knee)[None])
    report = performed(backend, STAND, inside, inside, frames=30, physics="preview")
    (span,) = spans(report, "penetration")
    assert not report.physical and span.frames[0] > 5
    assert re.match("The left (hand|forearm) is up to [78] cm inside the left thigh", span.text)


def test_hands_in_one_place_are_named_unless_the_limbs_collide(backend):
    joined = STAND
    for wrist in smpl.WRISTS:
        joined = reach(joined, wrist, STAND.positions[:, smpl.SPINE2] + (0, -0.3, 0))
    (span,) = spans(
        performed(backend, STAND, joined, joined, frames=30, physics="preview"), "penetration"
    )
    assert re.match("The right (hand|forearm) is up to [456] cm inside the left", span.text)
    assert performed(backend, STAND, joined, joined, frames=30, physics="auto").physical


def test_a_head_inside_a_prop_on_a_few_frames_is_named(backend):
    lamp = Prop("Lamp", "box", (0, 0.05, 1.7), (0.4, 0.2, 0.2))
    report = performed(backend, STAND, STAND, frames=45, physics="preview", props=(lamp,))
    assert not report.physical
    assert "The head is up to" in (span := spans(report, "penetration")[0]).text
    assert '"Lamp"' in span.text and span.frames[1] < 10


@pytest.mark.parametrize(("apart", "physical"), [(0.2, False), (1.5, True)])
def test_bodies_inside_each_other_are_not_physical(backend, apart, physical):
    other = Actor("Ann", history=posed((0, -apart, 0), 180, spine1=(20, 0, 0)))
    take = backend.make_take(Shot((1, 10), engine="amdm", others=(other,)))
    for each in take.by_name.values():
        assert each.report.physical == physical
        assert physical or "cm in each other" in spans(each.report, "collision")[0].text
