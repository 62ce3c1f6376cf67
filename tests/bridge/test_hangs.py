"""Jobs that give no chunk: each is stopped, and the next one works."""

import json
import os
import signal
import subprocess
import sys

import pytest
import zmq
from link_helpers import PATIENCE, events_until, finish, run, shot, wait_until

from bodydouble.bridge.client import Address
from bodydouble.bridge.take import Chunk, Take

posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and the C library")


@pytest.fixture
def impatient(make_process):
    return make_process(environment={"SILENCE": "1"})


def test_cancel_breaks_into_a_stage_that_gives_no_chunk(make_process, make_client):
    server = make_process(environment={"SILENCE": "1000"})
    client = make_client(server)
    client.submit(shot("spin", 4))
    events_until(client, lambda event: isinstance(event, Chunk))
    pid = server.pid
    assert isinstance(run(client)[-1], Take)
    assert "closed 4" in server.log and server.pid == pid


def test_cancel_lets_an_import_finish(client, server, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time\nprint('importing')\nfor _ in range(100): time.sleep(0.01)\nprint('imported')"
    )
    client.submit(shot(f"import {tmp_path}"))
    wait_until(lambda: client.poll() is None or "importing" in server.log)
    assert isinstance(run(client)[-1], Take)
    wait_until(lambda: "imported" in server.log)


def test_an_endless_loop_fails_its_job_and_no_other(impatient, make_client):
    first, second = make_client(impatient), make_client(impatient)
    first.submit(shot("spin"))
    events_until(first, lambda event: isinstance(event, Chunk))
    assert isinstance(run(second)[-1], Take)
    assert "made no progress" in finish(first)[-1].message
    wait_until(lambda: "in generate" in impatient.log)


@posix
def test_a_hang_outside_python_ends_the_process(impatient, make_client):
    client = make_client(impatient)
    assert run(client, "stuck")[-1].message.startswith("The backend hung")
    assert isinstance(run(client)[-1], Take)


@pytest.mark.parametrize("prompt", ["slow", "starved"])
def test_a_long_job_that_gives_chunks_or_waits_for_a_core_goes_on(impatient, make_client, prompt):
    assert isinstance(run(make_client(impatient), prompt)[-1], Take)


FROZEN = """
import sys
from bodydouble.bridge import _connection
from bodydouble.bridge.client import Address, Client
from link_helpers import start_streaming

_connection._HEARTBEAT_MS, _connection._SILENCE_MS = 100, 1000
client = Client(Address(int(sys.argv[1]), sys.argv[2]))
start_streaming(client, 9)
print(flush=True)
sys.stdin.read()
"""


@posix
def test_a_client_that_freezes_with_its_socket_open_loses_its_job(server, client):
    run(client)
    command = [sys.executable, "-c", FROZEN, str(server.address.port), server.address.token]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=os.path.dirname(__file__), **pipes) as other:
        try:
            assert other.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                other.wait(0.5)
            other.send_signal(signal.SIGSTOP)
            assert isinstance(run(client)[-1], Take)
        finally:
            other.kill()
    assert "closed 9" in server.log


def test_a_backend_of_another_protocol_version_is_named(make_client):
    with zmq.Context() as context, context.socket(zmq.ROUTER) as newer:
        newer.linger = 0
        client = make_client(Address(newer.bind_to_random_port("tcp://127.0.0.1"), "token"))
        client.submit(shot())
        assert newer.poll(1000 * PATIENCE)
        newer.send_multipart([newer.recv_multipart()[0], json.dumps({"version": 2}).encode()])
        assert "Use the same release" in finish(client)[-1].message
