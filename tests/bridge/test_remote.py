"""A backend for other machines, served on this one's loopback."""

import json
import os
import select
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from link_helpers import run, wait_until

from bodydouble.backend.server.serving import serve
from bodydouble.bridge.address import Address
from bodydouble.bridge.client import Failure, Status
from bodydouble.bridge.ping import Ping
from bodydouble.bridge.take import Take
from bodydouble.rigs.errors import InputError

KEY = bytes(range(32))
SERVE = """
import runpy, sys, typer
runpy.run_path(sys.argv.pop(1))["_load_package"]()
from bodydouble.backend.commands.serve import serve_command
typer.run(serve_command)
"""


@contextmanager
def serving(launcher, *options):
    command = [sys.executable, "-c", SERVE, launcher, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env={**os.environ, "BODYDOUBLE_TOKEN": ""}, **pipes) as server:
        try:
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="module")
def address(faulty_launcher):
    with serving(faulty_launcher, "--host", "127.0.0.1") as server:
        yield Address.from_pairing([server.stdout.readline() for _ in range(3)][-1])


def ping(address):
    answers = []
    with closing(Ping(address)) as question:
        wait_until(lambda: answers.append(question.poll()) or answers[-1])
    return answers[-1]


def test_the_printed_string_is_all_that_a_client_needs(address, make_client):
    assert isinstance(run(make_client(address))[-1], Take)
    assert ping(address) == Status("Ready on cpu")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"key": KEY}, "did not accept the key"),
        ({"key": None}, "closed or stopped answering"),
        ({"token": "wrong"}, "refused the token"),
    ],
)
def test_both_the_key_and_the_token_are_needed(address, make_client, change, words):
    (failure,) = run(make_client(replace(address, **change)))
    assert words in failure.message
    assert ping(replace(address, **change)) == Failure(failure.message)


def test_neither_the_token_nor_the_prompt_travels_in_the_clear(address, make_client):
    seen = bytearray()

    def relay():
        near = door.accept()[0]
        with near, socket.create_connection(("127.0.0.1", address.port)) as far:
            while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                seen.extend(data)
                (far if source is near else near).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=relay, daemon=True).start()
        client = make_client(replace(address, port=door.getsockname()[1]))
        assert isinstance(run(client, "a private prompt")[-1], Take)
    assert b"CURVE" in seen
    assert address.token.encode() not in seen and b"private prompt" not in seen


def test_a_secrets_file_outlasts_a_restart_and_keeps_them_out_of_the_log(faulty_launcher, tmp_path):
    file, addresses = tmp_path / "密钥.json", []
    for _ in range(2):
        with serving(faulty_launcher, "--host", "127.0.0.1", "--secrets", file) as server:
            log = server.stdout.readline() + server.stdout.readline()
            addresses.append(Address.from_pairing(json.loads(file.read_text())["pairing"]))
            assert isinstance(ping(addresses[0]), Status)
        assert file.name in log and "bodydouble://" not in log and addresses[0].token not in log
    assert os.name != "posix" or file.stat().st_mode & 0o777 == 0o600


def test_another_kind_of_file_is_refused_and_left_alone(faulty_launcher, tmp_path):
    file = tmp_path / "notes.json"
    file.write_text(
        json.dumps({"pairing": Address(1, "a", key=KEY).pairing(), "secret_key": "short"})
    )
    with serving(faulty_launcher, "--host", "127.0.0.1", "--secrets", file) as server:
        assert "cannot be read" in server.stdout.read() and server.wait() == 2
    assert "short" in file.read_text()


def test_a_ping_tells_of_a_model_that_did_not_load(make_process):
    server = make_process(environment={"FAIL_WARM_UP": "1"})
    server.start()
    wait_until(lambda: "No text encoder" in server.log)
    assert "No text encoder" in ping(server.address).message
    assert server.device is None


def test_nothing_but_the_loopback_goes_without_a_key(monkeypatch):
    monkeypatch.setattr("zmq.Context", lambda: pytest.fail("a socket was about to be opened"))
    with pytest.raises(InputError, match="needs a CURVE key"):
        Address(5599, "token", "studio.example")
    with pytest.raises(InputError, match="needs a CURVE key"):
        serve(None, "token", 0, print, host="studio.example")


@given(st.text(min_size=1), st.integers(1, 65535), st.binary(min_size=32, max_size=32))
def test_a_pairing_string_survives_being_wrapped(token, port, key):
    address = Address(port, token, "render-01.example", key)
    text = address.pairing()
    assert Address.from_pairing(f" {text[:40]}\n{text[40:]}\n") == address


def test_a_pairing_string_cut_short_is_refused_without_being_shown():
    text = Address(5599, "hush-hush", "studio.example", KEY).pairing()
    for length in range(len(text)):
        with pytest.raises(InputError, match="not a whole pairing string") as raised:
            Address.from_pairing(text[:length])
        assert "hush" not in str(raised.value)
