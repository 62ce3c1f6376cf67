import shutil
import sys
from pathlib import Path

import pytest

from bodydouble.bridge import process
from bodydouble.bridge.client import Client

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def faulty_launcher(tmp_path_factory):
    """The launcher of a copy of the package whose only change is the engine.

    The package is also installed, so the faulty engine answers only if it is loaded by path.
    """
    root = tmp_path_factory.mktemp("copy") / "扩展 body-double"
    for folder in ("backend", "bridge", "rigs"):
        shutil.copytree(CHECKOUT / folder, root / folder, ignore=shutil.ignore_patterns("weights"))
    shutil.copy(CHECKOUT / "__init__.py", root)
    shutil.copy(Path(__file__).with_name("faulty_takes.py"), root / "backend" / "takes.py")
    return root / "backend" / "_launcher.py"


@pytest.fixture
def make_process(faulty_launcher, monkeypatch):
    monkeypatch.setattr(process, "_LAUNCHER", faulty_launcher)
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
