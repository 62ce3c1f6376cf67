import json
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodydouble.bridge import wire
from bodydouble.bridge.report import Report, TargetResult
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.bridge.take import Chunk, Take
from bodydouble.rigs import rotations, smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.motion import Motion

DOOR = TargetResult("Door", "pelvis", 9, 0.25, None, False)
REPORT = Report(False, True, 0.0, 0.5, ("Missed",), (DOOR,), "dip", "preview", 2**40)


def random_motion(poses, seed=0):
    random = np.random.default_rng(seed)
    turns = rotations.from_rotvec(random.normal(size=(poses, 24, 3)))
    return Motion(smpl.SKELETON.scaled(1.1), 23.976, random.normal(size=(poses, 3)), turns)


def with_header(frames, **changes):
    return [json.dumps({**json.loads(frames[0]), **changes}).encode(), *frames[1:]]


CHUNK = wire.encode_event(1, Chunk(random_motion(2), 0.0, 0.5))
TAKE = wire.encode_event(1, Take(random_motion(2), REPORT))


@given(st.integers(1, 40), st.integers(0, 2**32), st.integers(1, 2**53))
def test_a_take_crosses_bit_for_bit(poses, seed, job):
    sent = random_motion(poses, seed)[::-1]
    number, take = wire.decode_event(wire.encode_event(job, Take(sent, REPORT)))
    assert (number, take.report, take.motion.fps) == (job, REPORT, 23.976)
    np.testing.assert_array_equal(take.motion.rotations, sent.rotations)
    np.testing.assert_array_equal(take.motion.root, sent.root)
    np.testing.assert_array_equal(take.motion.skeleton.offsets, sent.skeleton.offsets)


@given(st.text())
def test_any_text_crosses(text):
    for event in (wire.Status(text), wire.Failure(text)):
        assert wire.decode_event(wire.encode_event(3, event)) == (3, event)


def test_a_report_made_of_numpy_values_crosses():
    door = replace(DOOR, frame=np.int64(9), error=np.float32(0.25), met=np.False_)
    report = replace(REPORT, fell=np.False_, assist_peak=np.float32(0.5), targets=(door,))
    assert (
        wire.decode_event(wire.encode_event(1, Take(random_motion(1), report)))[1].report == REPORT
    )


def test_a_shot_crosses_with_its_history():
    motion = random_motion(5)
    beats = (Beat("走", (1, 9)),)
    shot = Shot((1, 9), motion.fps, beats=beats, character=motion.skeleton, history=motion)
    arrived = wire.decode_request([wire.encode_generate(1, shot)]).shot()
    assert arrived.beats == beats
    np.testing.assert_allclose(arrived.history.positions, motion.positions, atol=1e-12)


def test_version_1_messages_are_read():
    """Spelled out byte by byte, so that a change to the encoder cannot hide a change of format."""
    request = b'{"version":1,"type":"generate","job":7,"shot":{"version":1,"frames":[1,2]}}'
    assert wire.decode_request([request]).shot().frames == (1, 2)
    assert wire.decode_request([b'{"version":1,"type":"cancel","job":7}']).kind == "cancel"

    arrays = [
        struct.pack("<72d", *[0, 0, 0.5] * 24),
        struct.pack("<3d", 1, 2, 3),
        struct.pack("<216d", *[0, -1, 0, 1, 0, 0, 0, 0, 1] * 24),
    ]
    header = b'{"version":1,"type":"chunk","job":7,"fps":30,"poses":1,"start":0.5,"progress":0.25}'
    job, chunk = wire.decode_event([header, *arrays])
    assert (job, chunk.start, chunk.progress) == (7, 0.5, 0.25)
    assert chunk.motion.positions[0, 1].tolist() == [1, 2, 3.5]
    assert chunk.motion.headings[0] == pytest.approx(np.pi / 2)

    header = b"""{"version":1,"type":"take","job":7,"fps":30,"poses":1,"report":{"fell":false,
        "physical":true,"assist_mean":0,"assist_peak":0.5,"warnings":["Missed"],"targets":[{"name":
        "Door","joint":"pelvis","frame":9,"error":0.25,"heading_error":null,"met":false}],
        "engine":"dip","physics":"preview","seed":1099511627776}}"""
    assert wire.decode_event([header, *arrays])[1].report == REPORT


def test_a_whole_version_1_take_is_read():
    with np.load(Path(__file__).with_name("fixtures") / "take_v1.npz") as saved:
        frames = [frame.tobytes() for frame in saved.values()]
    job, take = wire.decode_event(frames)
    sent = json.loads(frames[0])["report"]
    sent["gaps"] = [gap | {"once": []} for gap in sent["gaps"]]
    assert job == 7 and {name: take.report.to_dict()[name] for name in sent} == sent
    assert take.report.frames[1].contacts[1].prop == "Seat"
    assert take.props["Seat"].positions.tolist() == [[4, 4, 4]] * 2
    assert take.others["Ann"].motion.root[0, :2].tolist() == [3, 2]


def with_report(**changes):
    return with_header(TAKE, report=REPORT.to_dict() | changes)


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ([], "must be a JSON object"),
        ([b"hello"], "not valid JSON"),
        (with_header(CHUNK, version=2), "protocol version 2, not 1"),
        (with_header(CHUNK, type="generate"), "Use one of: status"),
        (with_header(CHUNK, poses=3), "48 bytes, not 72"),
        (with_header(CHUNK, poses=10**12), "number of poses"),
        (with_header(TAKE, report={}), "report is malformed"),
        (with_report(fell="no"), '"fell" has a wrong type'),
        (with_report(assist_peak=float("nan")), '"assist_peak" has a wrong type, or NaN'),
        (with_report(warnings="Missed"), '"warnings"'),
        (with_report(spans=[{"frames": [1], "kind": "fall", "text": ""}]), '"spans"'),
        (CHUNK[:3], "3 array frames, not 2"),
        ([*CHUNK[:2], np.full(6, np.nan).tobytes(), CHUNK[3]], "NaN or infinity"),
    ],
)
def test_a_broken_reply_is_refused(frames, words):
    with pytest.raises(InputError, match=words):
        wire.decode_event(frames)


@given(st.data())
def test_a_damaged_header_is_refused_or_read_whole(draws):
    header = bytearray(TAKE[0])
    at = draws.draw(st.integers(0, len(header)))
    header[at : at + draws.draw(st.integers(0, 3))] = draws.draw(st.binary(max_size=3))
    try:
        _, take = wire.decode_event([bytes(header), *TAKE[1:]])
    except InputError:
        return
    assert take.motion.rotations.shape == (2, 24, 3, 3)
