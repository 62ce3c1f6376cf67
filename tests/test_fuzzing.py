"""The first cases of tools/fuzz.py, and valid shots at the limits."""

import runpy
from pathlib import Path

import pytest

from bodydouble.bridge import wire
from bodydouble.bridge.directions import Push
from bodydouble.bridge.shot import Prop, Shot
from bodydouble.rigs import smpl

FUZZ = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "fuzz.py"))


@pytest.mark.parametrize(("reader", "cases"), [("bvh", 100), ("shot", 500), ("message", 1000)])
def test_damaged_input_is_read_or_refused(reader, cases, tmp_path):
    accepted = sum(FUZZ["attempt"](reader, case, tmp_path / "input") for case in range(cases))
    assert 0.03 * cases < accepted < 0.97 * cases


EXTREMES = {
    "a push of 100 kN": {"pushes": (Push("left_hand", 2, (1e5, 1e5, -1e5)),)},
    "a start inside a 10 km box": {"props": (Prop("<a>&", "box", (0, 0, 0), (1e4, 1e4, 1e4)),)},
    "a history that leaps 90 km": {
        "history": smpl.standing(frames=2).moved([(9e4, 0, 0), (0, 0, 0)])
    },
}


@pytest.mark.parametrize("driver", [{}, {"engine": "cloc"}, {"tracker": "policy"}], ids=str)
@pytest.mark.parametrize("extreme", EXTREMES)
def test_a_valid_shot_that_blows_up_is_reported_and_can_be_sent(backend, extreme, driver):
    for event in backend.generate(Shot((1, 10), **EXTREMES[extreme], **driver)):
        _, take = wire.decode_event(wire.encode_event(1, event))
    assert take.report.fell and "unstable" in [span.kind for span in take.report.spans]
