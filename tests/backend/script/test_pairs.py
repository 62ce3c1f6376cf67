"""Paired beats."""

from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.evaluation.benches.together import frames_together, shoved
from bodydouble.backend.pipeline.cast import _without_jolts
from bodydouble.backend.script.shoving import Shove
from bodydouble.bridge.directions import Task
from bodydouble.bridge.keys import Key
from bodydouble.bridge.report import Report, Span, Touch
from bodydouble.bridge.shot import Actor, Beat, Shot
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

CHILD = smpl.SKELETON.scaled(0.65)
BEN = Actor("Ben", history=smpl.standing().moved((0, -2, 0), 2.0))


def paired(kind, other=BEN, last=240, **fields):
    beats = [Beat(kind, (1, last), Task(kind, character="Ben"))]
    return Shot((1, last), **{"physics": "off", "beats": beats, "others": [other], **fields})


def askew(one, other, frame):
    """How far a character faces from another, in degrees."""
    way = other.motion.root[frame] - one.motion.root[frame]
    return abs(np.degrees(rot.wrap(rot.bearing(way[:2]) - one.motion.headings[frame])))


@pytest.fixture(scope="module")
def handshake(backend):
    child = Actor("Ben", CHILD, smpl.standing(CHILD).moved((0, -2, 0), 2.0))
    return backend.make_take(paired("shake_hands", child))


def test_an_adult_and_a_child_meet_and_shake_hands(handshake):
    (task,), ben = handshake.report.tasks, handshake.others["Ben"]
    assert task.done and task.frames[1] < 240 and frames_together(handshake) >= 30
    during = task.frames[1] - 45
    assert max(askew(handshake, ben, during), askew(ben, handshake, during)) < 35
    assert handshake.motion.root[during, 1] < -0.3 and ben.motion.root[during, 1] > -1.7
    for each in (handshake, ben):
        left, right = np.abs(each.hands[during] - each.hands[0]).max(axis=(1, 2))
        assert right > 2 * left
    assert not handshake.report.spans and not ben.report.spans


def test_a_partner_is_met_where_and_when_it_holds_out_its_hand(backend, handshake):
    animation = handshake.others["Ben"].motion
    shot = paired("shake_hands", Actor("Ben", CHILD, animation=animation), seed=3)
    take = backend.make_take(shot)
    assert take.report.tasks[0].done and frames_together(take) >= 30
    assert np.array_equal(take.others["Ben"].motion.rotations, animation.rotations)


def test_two_who_name_each_other_do_it_once_and_then_go_on(backend):
    beats = Beat("high five", (1, 200), Task("high_five", character="")), Beat("wave", (201, 240))
    shot = paired("high_five", replace(BEN, beats=beats))
    take = backend.make_take(shot_from_dict(shot_to_dict(shot)))
    (own,), (ben,) = (each.report.tasks for each in take.by_name.values())
    assert own.done and ben.done and own.frames == ben.frames and frames_together(take) < 20


@pytest.mark.parametrize(("size", "physics"), [(1, "auto"), (2, "off")])
def test_a_shove_moves_its_victim_and_a_big_one_is_meant_to_fell_it(backend, size, physics):
    near = replace(BEN, history=smpl.standing().moved((0, -1.3, 0), np.pi))
    beats = [Beat("shove", (1, 110), Task("shove", character="Ben"), size=size)]
    take = backend.make_take(paired("shove", near, 110, physics=physics, beats=beats))
    ben = take.others["Ben"]
    assert take.report.tasks[0].done and not (take.report.fell or ben.report.fell)
    assert (ben.motion.root[-1, 2] < 0.4) == (size == 2) and take.motion.root[-1, 2] > 0.8
    if physics != "off":
        assert shoved(take) > 0.2 and ben.report.physical
        assert take.report.touches[0].joint.endswith(("wrist", "elbow"))
        assert not any(span.kind == "touch" for span in take.report.spans)


def test_a_shover_walks_on_into_the_shove(backend):
    far = replace(BEN, history=smpl.standing().moved((0, -3, 0), np.pi))
    beats = [Beat("shove", (1, 220), Task("shove", character="Ben"))]
    take = backend.make_take(paired("shove", far, 220, physics="off", beats=beats))
    gone = -take.motion.root[:, 1]
    under_way = gone[np.argmax(gone > 0.5) : np.argmax(gone > 2.3)]
    assert take.report.tasks[0].done and (under_way[10:] - under_way[:-10]).min() > 0.08


def test_one_who_is_felled_is_driven_back_before_its_legs_give(backend):
    near = replace(BEN, history=smpl.standing().moved((0, -1.3, 0), np.pi))
    beats = [Beat("shove", (1, 75), Task("shove", character="Ben"), size=2)]
    take = backend.make_take(paired("shove", near, 75, physics="auto", beats=beats))
    root = take.others["Ben"].motion.root
    sinks = np.argmax(root[:, 2] < root[0, 2] - 0.1)
    assert root[-1, 2] < 0.4 and root[0, 1] - root[sinks, 1] > 0.25


def test_a_beat_with_no_time_to_meet_is_reported(backend):
    take = backend.make_take(
        paired("talk", replace(BEN, history=BEN.history.moved((0, -9, 0))), 20)
    )
    assert not take.report.tasks[0].done and "more frames" in take.report.warnings[0]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"other": replace(BEN, name="Bo")}, 'with "Ben", which is no other character'),
        ({"keys": [Key(9, smpl.standing())]}, "can have no keys"),
        (
            {"other": Actor("Ben", animation=BEN.history.sample(np.zeros(240)))},
            '"Ben" to hold its right hand out on frames 1 to 240',
        ),
    ],
)
def test_a_pair_that_cannot_be_is_refused(backend, fields, words):
    with pytest.raises(InputError, match=words):
        backend.make_take(paired("shake_hands", **fields))


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("Anna shakes hands with Ben", ["shake_hands"]),
        ("walks to Ben and shakes his hand", [None, "shake_hands"]),
        ("gives Ben a high five, then shoves Ben", ["high_five", "shove"]),
        ("Anna and Ben shake hands", ["shake_hands"]),
        ("Anna shoves Ben and falls over", ["shove", None]),
        ("chats with Ben", ["talk"]),
        ("talks about Ben", [None]),
        ("shake hands", [None]),
    ],
)
def test_a_sentence_that_names_the_other_is_a_paired_beat(backend, line, kinds):
    beats = backend.block(line, Shot((1, 1), others=[BEN])).beats
    assert [beat.task for beat in beats] == [kind and Task(kind, character="Ben") for kind in kinds]


@pytest.mark.parametrize(
    ("line", "size"),
    [
        ("Anna shoves Ben. Ben falls", 2),
        ("Anna shoves Ben and he falls over", 2),
        ("Anna shoves him, knocking him down", 2),
        ("knocks Ben down", 2),
        ("gives Ben a hard shove", 1.3),
        ("Anna shoves Ben. He staggers back", 1),
        ("pushes Ben gently", 0.7),
    ],
)
def test_what_a_line_tells_of_the_victim_is_the_size_of_the_shove(backend, line, size):
    (beat,) = backend.block(line, Shot((1, 1), others=[BEN])).beats
    assert (beat.task.kind, beat.size) == ("shove", size)


def test_a_walk_up_to_a_shove_stops_where_the_run_at_the_victim_begins(backend):
    ben = replace(BEN, history=smpl.standing().moved((0, -4, 0), np.pi))
    shot = backend.block(
        "Anna walks up to Ben and shoves him hard", Shot((1, 1), others=[ben])
    ).shot
    needed = Shove(shot.beats[1].size).apart(smpl.standing(), ben.history)
    assert needed < 4 + shot.targets[0].position[1] < needed + 0.3


def test_the_jolt_of_a_touch_that_was_asked_for_is_not_straying():
    spans = tuple(Span(frames, "strayed", "It strays.") for frames in ((10, 20), (52, 58)))
    report = Report(False, True, 0, 0, tuple(s.sentence for s in spans), (), "dip", "auto", 0)
    touch = Touch("Ben", "left_wrist", "spine3", (50, 54))
    report = replace(report, spans=spans, touches=(touch,))
    assert _without_jolts(report, []) == report
    kept = _without_jolts(report, [("Ben", (40, 90))])
    assert (kept.spans, kept.warnings) == (spans[:1], report.warnings[:1])
