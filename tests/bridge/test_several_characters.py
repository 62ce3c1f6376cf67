"""Shots with several characters and a guidance strength: built, saved, and sent."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from link_helpers import events_until, finish
from numpy.testing import assert_allclose, assert_array_equal
from poses import tumbling

from bodydouble.bridge import wire
from bodydouble.bridge.client import Failure
from bodydouble.bridge.directions import Push
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.report import Report
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import load_shot, save_shot, shot_from_dict, shot_to_dict
from bodydouble.bridge.take import Chunk, PropMotion, Take
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

REPORT = Report(False, True, 0.0, 0.0, (), (), "cloc", "preview", 0)
CHILD = smpl.SKELETON.scaled(0.6)
SHOVE = Push("head", 1, (1, 0, 0))


def actor(name="Ann", x=2, z=0, **fields):
    return Actor(name, history=smpl.standing().moved((x, 0, z)), **fields)


def cast(*others, **fields):
    return Shot(**{"frames": (1, 10), **fields}, others=others)


def test_a_solo_has_its_characters_directions_and_the_shots_stage():
    post, wave = Prop("Post", "box", (5, 5, 1), (1, 1, 2)), Beat("wave", (1, 5))
    shared = {"props": (post,), "gravity": 3.0, "engine": "cloc", "guidance": 0.5}
    own = {"targets": (Target("head", 3, heading=9),), "mass": 90.0, "future": smpl.standing()}
    shot = cast(actor(beats=[wave]), **shared, **own)
    first, ann = shot.solos()
    assert (shot.names, first.others, ann.others) == (("", "Ann"), (), ())
    assert {name: getattr(first, name) for name in shared | own} == shared | own
    assert {name: getattr(ann, name) for name in shared} == shared
    assert (ann.beats, ann.targets, ann.mass, ann.future) == ((wave,), (), None, None)
    assert (first.beats, first.history, ann.history.root[0, 0]) == ((), None, 2)


def test_a_characters_seed_follows_the_shots_whoever_else_is_there():
    def seeds(shot):
        return dict(zip(shot.names, (solo.seed for solo in shot.solos()), strict=True))

    two, three = seeds(cast(actor(), seed=7)), seeds(cast(actor("Bo", 4), actor(), seed=7))
    assert two == {"": 7, "Ann": three["Ann"]} and len(set(three.values())) == 3
    assert seeds(cast(actor(), seed=2**63 - 1))["Ann"] != two["Ann"]


FAULTS = {
    "The guidance is 2.5. Use a number from 0 to 2": lambda: cast(guidance=2.5),
    "The guidance is nan": lambda: cast(guidance=float("nan")),
    "name is empty": lambda: actor(" "),
    "name has 257 characters": lambda: actor("n" * 257),
    'others is "Ann". Use an Actor': lambda: cast("Ann"),
    'Two characters are named "Ann"': lambda: cast(actor(), actor(x=4)),
    "has 16 entries. The limit is 15": lambda: cast(*(actor(f"{x}", x) for x in range(1, 17))),
    'own character and the character "Ann" start at x = 0.00': lambda: cast(Actor("Ann")),
    '"Ann" and the character "Bo" start at x = 2.10': lambda: cast(actor(), actor("Bo", 2.1)),
    'For the character "Ann": A push is on frame 1, outside': lambda: cast(
        actor(pushes=[SHOVE]), frames=(2, 9)
    ),
    'For the character "Ann": The history is at 30 fps': lambda: cast(actor(), fps=24),
    'For the character "Ann": The history is on another': lambda: cast(actor(character=CHILD)),
    '110 pushes in all, 60 of them on the character "Ann"': lambda: cast(
        actor(pushes=[SHOVE] * 60), pushes=[SHOVE] * 50
    ),
    "9 characters on 54000 frames": lambda: cast(
        *(actor(f"{x}", x) for x in range(1, 9)), frames=(1, 54000)
    ),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_cast_is_refused_with_its_cause(words):
    with pytest.raises(InputError, match=re.escape(words)):
        FAULTS[words]()


def test_a_character_may_start_above_another_or_on_its_first_key():
    keyed = Actor("Bo", keys=[Key(1, smpl.standing().moved((3, 0, 0)))])
    assert cast(actor(x=0, z=2.5), keyed).names == ("", "Ann", "Bo")


def test_a_saved_cast_loads_as_it_was(tmp_path):
    pose = replace(tumbling(3, skeleton=CHILD), fps=24).moved((9, 0, 0))
    lists = {
        "beats": (Beat("走", (1, 9)),),
        "targets": (Target("pelvis", 9, (0, None, 0), name="Door"),),
        "paths": (JointPath("head", (1, 9), ((0, 0, 1), (1, 0, 1))),),
        "velocities": (Velocity((2, 8), 1.0, 90),),
        "pushes": (SHOVE,),
    }
    zoe = Actor("Zoë", CHILD, pose, keys=[Key(5, pose[:1])], **lists)
    save_shot(cast(zoe, fps=24, guidance=0), tmp_path / "shot.json")
    shot = load_shot(tmp_path / "shot.json")
    (loaded,) = shot.others
    assert (shot.guidance, shot.beats, loaded.name, loaded.keys[0].frame) == (0, (), "Zoë", 5)
    assert {name: getattr(loaded, name) for name in lists} == lists
    assert_allclose(loaded.history.positions, pose.positions, atol=1e-9)
    assert_allclose(loaded.keys[0].pose.positions, pose.positions[:1], atol=1e-9)


def test_a_shot_that_uses_neither_is_written_as_an_older_reader_expects():
    assert not {"guidance", "others", "start"} & set(shot_to_dict(cast()))


def read(**fields):
    return shot_from_dict({"version": 1, "frames": [1, 9], **fields})


def test_a_start_stands_a_character_at_a_place_and_a_heading():
    ann = {"name": "Ann", "start": {"position": [0, 0, 0.5], "heading": 90}}
    shot = read(fps=24, start={"position": [1, -2]}, others=[ann])
    own, other = shot.history, shot.others[0].history
    assert (len(own), own.fps, *own.root[0, :2], own.headings[0]) == (1, 24, 1, -2, 0)
    assert np.degrees(other.headings[0]) == pytest.approx(90)
    assert smpl.sole_positions(other)[..., 2].min() == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("Ann", "others[0]: The character must be an object"),
        ({}, 'lacks the field "name"'),
        ({"name": 7}, "name is 7. Use text"),
        ({"name": "A", "mass": 60}, 'unknown field "mass"'),
        ({"name": "A", "others": []}, 'unknown field "others"'),
        ({"name": "A", "start": {"at": [1, 1]}}, 'unknown field "at"'),
        ({"name": "A", "start": {"position": [1]}}, "position of the start is [1]"),
        ({"name": "A", "start": {"position": [1, "2"]}}, 'start in y is "2"'),
        ({"name": "A", "start": {"heading": float("inf")}}, "heading of the start is inf"),
        ({"name": "A", "start": {}, "history": {"poses": [{"root": [2, 0, 1]}]}}, "Keep one"),
        ({"name": "A", "beats": [{"text": "run"}]}, 'For the character "A": beats[0]: '),
    ],
)
def test_a_faulty_character_in_a_file_is_refused_with_its_cause(other, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read(others=[other])


def crowded_take():
    def props(seed, *names):
        paths = {name: tumbling(2, seed + index) for index, name in enumerate(names)}
        return {name: PropMotion(path.root, path.rotations[:, 0]) for name, path in paths.items()}

    others = {
        "Zoë": Take(tumbling(2, 1, CHILD), replace(REPORT, fell=True), props(5, "Bag", "Ball")),
        "Ann": Take(tumbling(2, 2), replace(REPORT, seed=3)),
    }
    return Take(tumbling(2), REPORT, props(9, "Bag"), others)


def test_every_characters_take_crosses_the_wire_bit_for_bit():
    sent = crowded_take()
    _, take = wire.decode_event(wire.encode_event(1, sent))
    assert list(take.by_name) == ["", "Zoë", "Ann"]
    for got, wanted in zip(take.by_name.values(), sent.by_name.values(), strict=True):
        assert (got.report, list(got.props)) == (wanted.report, list(wanted.props))
        assert_array_equal(got.motion.positions, wanted.motion.positions)
        for name, prop in wanted.props.items():
            assert_array_equal(got.props[name].positions, prop.positions)
            assert_array_equal(got.props[name].rotations, prop.rotations)


def test_a_chunk_names_its_character_unless_that_is_the_shots_own():
    own, other = (wire.encode_event(1, Chunk(tumbling(2), 0, 0, name)) for name in ("", "Zoë"))
    assert "actor" not in json.loads(own[0])
    assert [wire.decode_event(frames)[1].actor for frames in (own, other)] == ["", "Zoë"]


def test_a_take_with_frames_or_names_amiss_is_refused():
    header, *arrays = wire.encode_event(1, crowded_take())
    broken = [[header, *arrays[:count]] for count in range(len(arrays))]
    broken += [[header, *arrays, arrays[-1]], [header.replace(b"Zo\\u00eb", b"Ann"), *arrays]]
    for others in (7, [7], [{}]):
        broken.append([json.dumps(json.loads(header) | {"others": others}).encode(), *arrays])
    for frames in broken:
        with pytest.raises(InputError):
            wire.decode_event(frames)


def live_cast(seed, names=("Ann", "Bo"), chunk_frames=3):
    others = [actor(name, 2 + index) for index, name in enumerate(names)]
    return cast(*others, frames=(1, 54000), seed=seed, beats=[Beat(f"{chunk_frames}", (1, 54000))])


def test_a_live_cast_is_steered_together_and_keeps_its_characters(client):
    client.submit(live_cast(1), live=True)
    for names in (("Ann",), ("Bo", "Ann")):
        with pytest.raises(InputError, match='keeps its own, in order: "Ann", "Bo"'):
            client.update(live_cast(2, names))
    client.update(live_cast(2))
    events = events_until(client, lambda e: isinstance(e, Chunk) and e.motion.root[0, 0] == 2)
    client.finish()
    *events, take = events + finish(client)
    for name, each in take.by_name.items():
        chunks = [e for e in events if isinstance(e, Chunk) and e.actor == name]
        assert each.motion.root[:, 0].tolist() == [x for c in chunks for x in c.motion.root[:, 0]]
        assert each.motion.root[-1, 0] == 2 and len(each.motion) < 54000


def test_the_clock_holds_back_a_whole_round_of_chunks_and_no_part_of_one(client):
    client.submit(live_cast(0, chunk_frames=3000), live=True)
    events = events_until(client, lambda event: isinstance(event, Chunk) and event.actor == "Bo")
    client.finish()
    events += finish(client)
    assert [event.actor for event in events if isinstance(event, Chunk)] == ["", "Ann", "Bo"]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [("walk", 'lacks the character "Ann"'), ("stranger", '"Eve", who is not in the shot')],
)
def test_a_reply_about_other_characters_than_the_shots_is_a_failure(client, prompt, words):
    client.submit(cast(actor(), beats=[Beat(prompt, (1, 10))]))
    last = finish(client)[-1]
    assert isinstance(last, Failure) and words in last.message
