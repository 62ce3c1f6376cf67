"""Live jobs on the wire: updates, an early finish, and the pace."""

import json
from dataclasses import replace

import pytest
from link_helpers import events_until, finish, run, shot, start_streaming

from bodydouble.backend.server.pacing import Pacer
from bodydouble.bridge import wire
from bodydouble.bridge.client import Status
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.bridge.take import Chunk, Take
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def long_shot(seed=0, chunk_frames=3):
    """Half an hour, which no test could wait for if it were paced to its end."""
    return Shot((1, 54000), seed=seed, beats=[Beat(f"{chunk_frames}", (1, 54000))])


def at(x):
    return lambda event: isinstance(event, Chunk) and event.motion.root[0, 0] == x


def test_an_update_steers_the_take_and_finish_keeps_what_was_performed(client):
    client.submit(long_shot(seed=1), live=True)
    events = events_until(client, at(1))
    client.update(long_shot(seed=2))
    events += events_until(client, at(2))
    client.finish()
    client.update(long_shot(seed=3))
    *events, take = events + finish(client)

    shown = [x for e in events if isinstance(e, Chunk) for x in e.motion.root[:, 0]]
    assert take.motion.root[:, 0].tolist() == shown
    assert (shown[0], shown[-1]) == (1, 2)
    assert len(shown) < 54000
    client.update(long_shot())
    client.finish()
    assert not client.busy


def test_requests_made_while_the_backend_starts_are_kept_in_order(client):
    client.submit(long_shot(seed=1), live=True)
    for seed in range(2, 200):
        client.update(long_shot(seed))
    assert any(map(at(199), events_until(client, at(199))))


@pytest.mark.parametrize("ending", ["finish", "cancel"])
def test_a_job_that_waits_for_the_clock_ends_at_once(client, ending):
    client.submit(long_shot(chunk_frames=3000), live=True)
    events = events_until(client, at(0))
    getattr(client, ending)()
    events += finish(client)

    assert sum(isinstance(event, Chunk) for event in events) == 1
    assert isinstance(events[-1], Take) == (ending == "finish")
    assert isinstance(run(client)[-1], Take)


def test_a_refused_update_leaves_the_job_running(client):
    start_streaming(client)
    with pytest.raises(InputError, match="not live"):
        client.update(shot())
    client.submit(long_shot(), live=True)
    with pytest.raises(InputError, match=r"keeps its own: \[1, 54000\] at 30 fps"):
        client.update(replace(long_shot(), fps=60))

    bad = json.loads(wire.encode_update(2, shot()))
    client._job.connection.send(json.dumps(bad).encode())
    client._job.connection.send(json.dumps({**bad, "shot": {"version": 1}}).encode())
    events = events_until(client, lambda e: isinstance(e, Status) and 'frames"' in e.text)
    assert sum("was ignored" in e.text for e in events if isinstance(e, Status)) == 2
    client.finish()
    assert isinstance(finish(client)[-1], Take)


def test_a_job_that_is_not_live_is_sent_as_an_older_backend_expects():
    assert set(json.loads(wire.encode_generate(1, shot()))) == {"version", "type", "job", "shot"}


def paced(costs, starts=None):
    """When each half-second chunk is sent, if making it takes these many seconds."""
    pacer, now, sent, motion = Pacer(), 100.0, [], smpl.standing(frames=15)
    for index, cost in enumerate(costs):
        begun, now = now, now + cost
        sent.append(now - 100)
        now += pacer.delay(Chunk(motion, starts[index] if starts else index / 2, 0), begun, now)
    return sent


@pytest.mark.parametrize("cost", [0.01, 0.3])
def test_each_chunk_arrives_just_before_it_is_played(cost):
    sent = paced([cost] * 100)
    early = [sent[0] + index / 2 - when for index, when in enumerate(sent)][1:]
    assert min(early) > 0.1 and max(early) < 0.3


def test_a_stall_is_not_followed_by_a_sprint():
    sent = paced([0.01, 10, *[0.01] * 10])
    assert sent[-1] - sent[1] > 4.5


def test_a_slow_engine_and_a_second_pass_are_not_held_back():
    assert paced([0.8] * 5)[-1] == pytest.approx(4)
    first, again = (paced([0.01] * 8, [0, 0.5, 1, 1.5] * 2)[index] for index in (4, 7))
    assert again - first == pytest.approx(0.03)
