import sys

import pytest

from bodydouble.bridge import process
from bodydouble.bridge.client import Client


@pytest.fixture
def make_process(faulty_launcher, monkeypatch):
    monkeypatch.setattr(process, "LAUNCHER", faulty_launcher)
    made = []

    def make(python=sys.executable, **options):
        made.append(process.BackendProcess(python, **options))
        return made[-1]

    yield make
    for backend in made:
        backend.stop()


@pytest.fixture
def make_client():
    made = []

    def make(backend):
        made.append(Client(backend))
        return made[-1]

    yield make
    for client in made:
        client.close()


@pytest.fixture
def server(make_process):
    return make_process()


@pytest.fixture
def client(make_client, server):
    return make_client(server)
