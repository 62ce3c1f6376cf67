"""The first cases of tools/fuzz.py."""

import runpy
from pathlib import Path

import pytest

FUZZ = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "fuzz.py"))


@pytest.mark.parametrize(("reader", "cases"), [("bvh", 100), ("shot", 500), ("message", 1000)])
def test_damaged_input_is_read_or_refused(reader, cases, tmp_path):
    accepted = sum(FUZZ["attempt"](reader, case, tmp_path / "input") for case in range(cases))
    assert 0.03 * cases < accepted < 0.97 * cases
