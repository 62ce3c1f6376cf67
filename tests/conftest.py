import shutil
from pathlib import Path

import pytest
from hypothesis import settings

CHECKOUT = Path(__file__).resolve().parents[1]

# Property tests draw the same examples on every run, and a busy machine cannot fail them.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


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
    return root / "backend" / "_launcher.py"
