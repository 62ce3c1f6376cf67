"""How a backend process starts, and every way in which it can end."""

import os
import select
import signal
import subprocess
import sys
import venv

import pytest
from link_helpers import PATIENCE, finish, run, shot, start_streaming, wait_until

from bodydouble.bridge import _connection
from bodydouble.bridge import client as client_module
from bodydouble.bridge.take import Take
from bodydouble.rigs.errors import InputError

posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and pipes")


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.fixture
def short_silence(monkeypatch):
    monkeypatch.setattr(_connection, "_HEARTBEAT_MS", 100)
    monkeypatch.setattr(_connection, "_SILENCE_MS", 1000)


def test_options_reach_the_engine(make_process, make_client):
    server = make_process(model="模型 1.safetensors", device="cpu", text_encoder="encoder")
    run(make_client(server))
    wait_until(lambda: "options: 模型 1.safetensors cpu encoder" in server.log)


@pytest.mark.parametrize(("device", "visible"), [("cpu", "-1"), ("auto", "0")])
def test_choosing_the_cpu_hides_every_graphics_card(
    make_process, make_client, monkeypatch, device, visible
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    server = make_process(device=device)
    run(make_client(server))
    wait_until(lambda: server.device)
    assert f"cards: {visible}" in server.log


def test_blenders_python_settings_do_not_reach_the_backend(client, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "C")
    assert isinstance(run(client)[-1], Take)


def test_a_missing_python_is_named(make_process, make_client, tmp_path):
    client = make_client(make_process(tmp_path / "python"))
    with pytest.raises(InputError, match="Cannot run the backend's Python"):
        client.submit(shot())
    assert not client.busy


@posix
def test_death_at_start_shows_the_end_of_the_log(make_process, make_client, tmp_path):
    venv.create(tmp_path, symlinks=True)
    message = run(make_client(make_process(tmp_path / "bin" / "python")))[-1].message
    assert message.startswith("The backend stopped while starting: exit status 1.")
    assert message.splitlines()[-1].startswith("ModuleNotFoundError: No module named")


@posix
def test_a_backend_that_never_binds_is_ended(make_process, make_client, tmp_path, monkeypatch):
    monkeypatch.setattr(client_module, "_START_SECONDS", 0.2)
    stuck = tmp_path / "python"
    stuck.write_text("#!/bin/sh\nread line\n")
    stuck.chmod(0o755)
    server = make_process(stuck)
    assert "did not start" in run(make_client(server))[-1].message
    assert not server.running


def test_a_crash_in_mid_job_is_explained_and_the_next_job_works(client):
    message = run(client, "exit")[-1].message
    assert message.startswith("The backend stopped: exit status 7.")
    assert message.endswith("last words")
    assert isinstance(run(client)[-1], Take)


@posix
def test_a_killed_backend_is_explained_to_every_client(client, server, make_client):
    start_streaming(client)
    address = server.address
    guest = make_client(address)
    guest.submit(shot())
    wait_until(guest.poll)
    os.kill(server.pid, signal.SIGKILL)
    assert "it was killed" in finish(client)[-1].message
    assert f"port {address.port} closed" in finish(guest)[-1].message
    assert isinstance(run(client)[-1], Take)
    assert server.address.token != address.token


@posix
def test_a_backend_that_died_while_idle_is_replaced(client, server):
    run(client)
    os.kill(server.pid, signal.SIGKILL)
    wait_until(lambda: not server.running)
    assert isinstance(run(client)[-1], Take)


@posix
def test_a_frozen_backend_is_ended_and_replaced(client, server, short_silence):
    start_streaming(client)
    frozen = server.pid
    os.kill(frozen, signal.SIGSTOP)
    assert "stopped answering" in finish(client)[-1].message
    wait_until(lambda: is_gone(frozen))
    assert isinstance(run(client)[-1], Take)


@posix
def test_a_busy_backend_is_not_taken_for_a_frozen_one(client, short_silence):
    assert isinstance(run(client, "busy")[-1], Take)


@posix
def test_stop_ends_the_process_and_its_job(client, server):
    start_streaming(client)
    pid = server.pid
    server.stop()
    assert finish(client)[-1].message == "The backend was stopped."
    wait_until(lambda: is_gone(pid))


PARENT = """
import sys
from bodydouble.bridge import process
from bodydouble.bridge.client import Client
from link_helpers import start_streaming

process.LAUNCHER = sys.argv[1]
backend = process.BackendProcess(sys.executable)
client = Client(backend)
start_streaming(client)
print(backend.pid, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="waits on a process that is no child")
@pytest.mark.parametrize("killed", [True, False])
def test_the_backend_does_not_outlive_its_parent(faulty_launcher, killed):
    command = [sys.executable, "-c", PARENT, faulty_launcher]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=os.path.dirname(__file__), **pipes) as parent:
        backend = os.pidfd_open(int(parent.stdout.readline()))
        assert not select.select([backend], [], [], 0)[0]
        if killed:
            parent.kill()
        parent.stdin.close()
        assert parent.wait(PATIENCE) == (-signal.SIGKILL if killed else 0)
    assert select.select([backend], [], [], PATIENCE)[0]
    os.close(backend)
