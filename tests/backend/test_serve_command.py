"""``bodydouble serve`` and the add-on's own backend process, with the real engine."""

import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

from bodydouble.bridge.client import Address, Client
from bodydouble.bridge.process import BackendProcess
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.bridge.take import Chunk, Take

SERVE = [sys.executable, "-m", "bodydouble.backend", "serve"]
WALK = Shot(
    (-5, 42),
    fps=23.976,
    seed=2**40,
    physics="off",
    beats=(Beat("walk forward", (-5, 42)),),
    targets=(Target("pelvis", 42, (0.0, -1.5, None), name="Door"),),
)


def run(client, shot):
    client.submit(shot)
    events, deadline = [], time.monotonic() + 300
    while client.busy:
        assert time.monotonic() < deadline
        events += client.poll()
        time.sleep(0.02)
    return events


def test_a_take_through_the_socket_is_the_take_made_in_process(backend):
    process = BackendProcess(sys.executable)
    try:
        *earlier, take = run(Client(process), WALK)
    finally:
        process.stop()
    assert isinstance(take, Take), take
    *chunks, direct = backend.generate(WALK)
    progress = [event.progress for event in earlier if isinstance(event, Chunk)]
    assert progress == [chunk.progress for chunk in chunks]
    assert [target.name for target in take.report.targets] == ["Door"]
    np.testing.assert_allclose(take.motion.positions, direct.motion.positions, atol=1e-3)


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [*SERVE, "--port", str(port)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert f"Port {port} is in use" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_serve_prints_its_port_and_a_token_and_ends_on_ctrl_c():
    with subprocess.Popen(
        SERVE,
        env={**os.environ, "BODYDOUBLE_TOKEN": ""},
        stdout=subprocess.PIPE,
        text=True,
        # A test run that was started in the background ignores SIGINT, and so would its child.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            token = server.stdout.readline().split()[-1]
            assert "refused the token" in run(Client(Address(port, "")), WALK)[0].message
            events = run(Client(Address(port, token)), WALK)
            assert isinstance(events[-1], Take), events[-1]
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()
