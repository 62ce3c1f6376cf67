import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

CHECKOUT = Path(__file__).resolve().parents[1]

# Property tests draw the same examples on every run, and a busy machine cannot fail them.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _nothing_taught(tmp_path_factory):
    """The actions that whoever runs the tests has taught are neither used nor changed."""
    os.environ["BODYDOUBLE_ACTIONS"] = str(tmp_path_factory.mktemp("actions"))


@pytest.fixture(scope="session")
def backend():
    """The real backend with the shipped weights, warm."""
    from bodydouble.backend.takes import Backend

    backend = Backend()
    backend.warm_up()
    return backend


@pytest.fixture(scope="session")
def shared():
    """The folder of motion capture and samples beside the checkout, which a clone may lack."""
    folder = CHECKOUT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("there is no ../shared beside the checkout")
    return folder


@pytest.fixture(scope="session")
def faulty_launcher(tmp_path_factory):
    """The launcher of a copy of the package whose only change is the engine.

    The package is also installed, so the faulty engine answers only if it is loaded by path.
    """
    root = tmp_path_factory.mktemp("copy") / "扩展 body-double"
    for folder in ("backend", "bridge", "rigs"):
        shutil.copytree(CHECKOUT / folder, root / folder, ignore=shutil.ignore_patterns("weights"))
    shutil.copy(CHECKOUT / "__init__.py", root)
    shutil.copy(CHECKOUT / "tests" / "bridge" / "faulty_takes.py", root / "backend" / "takes.py")
    return root / "backend" / "server" / "launcher.py"


@pytest.fixture(scope="session")
def python38(tmp_path_factory):
    """Makes a real Python 3.8 that has numpy, pyzmq and MuJoCo, and these folders on its path."""
    base = CHECKOUT / "build" / "python38"
    if not (base / "installed").exists():
        stop = pytest.fail if os.environ.get("BODYDOUBLE_NEEDS_PYTHON38") else pytest.skip
        stop("`make python38` found no Python 3.8")

    def make(*folders):
        root, packages = tmp_path_factory.mktemp("python é 38"), "lib/python3.8/site-packages"
        subprocess.run([base / "bin/python", "-m", "venv", "--without-pip", root], check=True)
        lines = [f"{folder}\n" for folder in (*folders, base / packages)]
        (root / packages / "folders.pth").write_text("".join(lines))
        return root / "bin" / "python"

    return make


@pytest.fixture(scope="session")
def gym_python(python38):
    """One whose Isaac Gym is the test double."""
    return python38(CHECKOUT / "tests" / "backend" / "physics" / "isaac" / "double")
