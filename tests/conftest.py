from pathlib import Path

import pytest
from hypothesis import settings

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
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("there is no ../shared beside the checkout")
    return folder
