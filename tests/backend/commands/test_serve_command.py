"""``bodydouble serve`` and the add-on's own backend process, with the real engine."""

import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from bodydouble.bridge.client import Address, Client
from bodydouble.bridge.process import BackendProcess
from bodydouble.bridge.shot import Actor, Beat, Shot, Target
from bodydouble.bridge.take import Chunk, Take
from bodydouble.rigs import smpl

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


@pytest.fixture(scope="module")
def process():
    process = BackendProcess(sys.executable)
    yield process
    process.stop()


def test_a_take_through_the_socket_is_the_take_made_in_process(backend, process):
    *earlier, take = run(Client(process), WALK)
    assert isinstance(take, Take), take
    *chunks, direct = backend.generate(WALK)
    progress = [event.progress for event in earlier if isinstance(event, Chunk)]
    assert progress == [chunk.progress for chunk in chunks]
    assert [target.name for target in take.report.targets] == ["Door"]
    np.testing.assert_allclose(take.motion.positions, direct.motion.positions, atol=1e-3)


def test_two_live_characters_take_up_a_revision_and_end_together(process):
    ann = Actor("Ann", history=smpl.standing(fps=24).moved((3, 0, 0)))
    shot = Shot((1, 40000), fps=24, engine="cloc", others=(ann,))
    door = Target("pelvis", 2, (3, -0.1, None), name="Door")
    client, events, deadline = Client(process), [], time.monotonic() + 300
    client.submit(shot, live=True)
    client.update(replace(shot, others=(replace(ann, targets=(door,)),)))
    while client.busy:
        assert time.monotonic() < deadline
        events += client.poll()
        if sum(isinstance(event, Chunk) for event in events) >= 6:
            client.finish()
        time.sleep(0.02)
    take, shown = events[-1], [event.actor for event in events if isinstance(event, Chunk)]
    assert isinstance(take, Take), take
    assert shown == ["", "Ann"] * (len(shown) // 2)
    assert 12 < len(take.motion) == len(take.others["Ann"].motion) < 40000
    assert [len(each.report.targets) for each in take.by_name.values()] == [0, 1]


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
