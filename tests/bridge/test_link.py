"""The client against a real server process, through real sockets."""

import json
import socket
from dataclasses import replace
from pathlib import Path

import pytest
import zmq
from link_helpers import PATIENCE, events_until, finish, run, shot, start_streaming, wait_until

from bodydouble.bridge import wire
from bodydouble.bridge.client import Address, Failure, Status
from bodydouble.bridge.take import Chunk, Take


def seeds(events):
    return {event.motion.root[0, 0] for event in events if isinstance(event, Chunk | Take)}


@pytest.fixture
def raw(server):
    """A bare socket to the server, as someone's own client would open."""
    server.start()
    wait_until(lambda: server.address)
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.linger, dealer.rcvtimeo = 0, PATIENCE * 1000
        dealer.connect(f"tcp://127.0.0.1:{server.address.port}")
        yield dealer


def test_a_job_streams_status_then_chunks_then_the_take(client):
    assert client.submit(shot(seed=2**40)) == 1
    *statuses, first, second, take = finish(client)
    assert (statuses[0], statuses[-1]) == (Status("Starting the backend"), Status("Generating"))
    assert [(chunk.start, chunk.progress) for chunk in (first, second)] == [(0, 0.25), (0.5, 1)]
    assert (len(take.motion), take.report.seed) == (10, 2**40)
    assert client.poll() == []
    assert client.submit(shot()) == 2


def test_the_server_answers_while_the_model_loads(make_process, make_client, tmp_path):
    client = make_client(make_process(environment={"WARM_WHEN": str(tmp_path / "warm")}))
    client.submit(shot())
    events = events_until(client, lambda event: event == Status("Loading the model"))
    assert events[-1] == Status("Loading the model")
    (tmp_path / "warm").touch()
    assert isinstance(finish(client)[-1], Take)


def test_a_failed_warm_up_leaves_jobs_that_do_not_need_it_working(make_process, make_client):
    server = make_process(environment={"FAIL_WARM_UP": "1"})
    assert isinstance(run(make_client(server))[-1], Take)
    wait_until(lambda: "No text encoder." in server.log)


def test_cancel_stops_the_engine_and_the_events(client, server):
    start_streaming(client, seed=1)
    client.cancel()
    wait_until(lambda: "closed 1" in server.log)
    assert (client.busy, client.poll()) == (False, [])


def test_no_pose_of_a_replaced_job_reaches_the_next(client):
    for seed in range(1, 40, 2):
        start_streaming(client, seed)
        events = run(client, "walk", seed + 1)
        assert isinstance(events[-1], Take)
        assert seeds(events) == {seed + 1}


def test_a_burst_of_replaced_jobs_leaves_the_last_one_working(client):
    run(client)
    for seed in range(100):
        client.submit(shot("endless", seed))
    assert run(client, "walk", 100)[-1].report.seed == 100


def test_errors_arrive_as_messages_and_the_server_lives_on(client, server):
    run(client)
    pid = server.pid
    assert run(client, "refuse")[-1] == Failure("No engine can do [this].")
    for prompt, words in {
        "bug": "unexpected error. KeyError: 'knee'",
        "memory": "ran out of memory",
        "no take": "without a take",
        "nan": "NaN or infinity",
        "short": "9 poses, not 10",
    }.items():
        assert words in run(client, prompt)[-1].message
    assert isinstance(run(client)[-1], Take)
    assert server.pid == pid
    wait_until(lambda: "Traceback" in server.log)


def test_a_second_client_waits_its_turn(client, server, make_client):
    start_streaming(client, seed=1)
    second, third = make_client(server.address), make_client(server.address)
    waiting = Status("Waiting for another take to finish")
    for other, prompt, seed in [(third, "endless", 3), (second, "walk", 2)]:
        other.submit(shot(prompt, seed))
        assert events_until(other, lambda event: True) == [waiting]
    # All three jobs are number 1, and a cancel must find its sender's.
    third.cancel()
    assert seeds(events_until(client, lambda event: True)) == {1}
    client.cancel()
    events = finish(second)
    assert isinstance(events[-1], Take)
    assert seeds(events) == {2}


def test_a_client_that_reads_late_loses_nothing_and_delays_nobody(client, server, make_client):
    run(client)
    client.submit(shot("flood"))
    wait_until(lambda: "flooded" in server.log)
    assert isinstance(run(make_client(server.address))[-1], Take)
    events = finish(client)
    assert sum(isinstance(event, Chunk) for event in events) == 3002
    assert isinstance(events[-1], Take)


def test_the_job_of_a_vanished_client_is_cancelled(server, raw):
    raw.send_multipart([server.address.token.encode(), wire.encode_generate(1, shot("endless", 5))])
    while not isinstance(wire.decode_event(raw.recv_multipart())[1], Chunk):
        pass
    raw.close()
    wait_until(lambda: "closed 5" in server.log)


def test_a_wrong_token_gets_a_refusal_and_no_motion(client, server, make_client):
    run(client)
    for token in ("", "wrong", server.address.token[:-1]):
        (failure,) = run(make_client(replace(server.address, token=token)))
        assert "refused the token" in failure.message


def test_bad_requests_are_answered_and_the_server_lives_on(server, raw, client):
    good = json.loads(wire.encode_generate(4, shot()))
    backwards = {"version": 1, "frames": [9, 1]}
    for headers, job, words in [
        ([], 0, "must be a JSON object"),
        (["walk"], 0, "must be a JSON object"),
        ([{**good, "version": 2}], 0, "protocol version 2, not 1"),
        ([{**good, "type": "train"}], 0, "Use one of: generate, cancel"),
        ([{**good, "model": "other"}], 0, 'unknown field "model"'),
        ([good, good], 0, "two frames"),
        ([{**good, "shot": backwards}], 4, "runs backwards"),
    ]:
        frames = [json.dumps(header).encode() for header in headers]
        raw.send_multipart([server.address.token.encode(), *frames])
        number, failure = wire.decode_event(raw.recv_multipart())
        assert number == job
        assert words in failure.message
    assert isinstance(run(client)[-1], Take)


def test_an_oversized_request_ends_only_its_own_connection(server, raw, client):
    with raw.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        raw.send_multipart([server.address.token.encode(), bytes(wire.MAX_REQUEST_BYTES + 1)])
        assert monitor.poll(PATIENCE * 1000)
        raw.disable_monitor()
    assert isinstance(run(client)[-1], Take)


def test_a_port_with_no_backend_is_named(make_client):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        (failure,) = run(make_client(Address(port, "token")))
    assert f"port {port}" in failure.message


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's socket table")
def test_the_server_listens_on_loopback_only_and_hides_its_token(client, server):
    run(client)
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    port = f":{server.address.port:04X}"
    listening = [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"]
    assert listening == [f"0100007F{port}"]
    visible = Path(f"/proc/{server.pid}/cmdline").read_text() + server.log + repr(server.address)
    assert server.address.token not in visible
