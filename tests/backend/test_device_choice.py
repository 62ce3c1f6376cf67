"""Choosing a device, on the results of probes and on cards that are made up."""

import warnings

import pytest
import torch

from bodydouble.backend import devices
from bodydouble.backend.devices import Probe, best_device, choose_device
from bodydouble.rigs.errors import InputError

FAST, SLOW, BROKEN = Probe(0.002), Probe(0.015), Probe(failure="no kernel image")


@pytest.mark.parametrize(
    ("gpus", "cpu", "chosen", "why"),
    [
        ({}, None, "cpu", ""),
        ({"cuda": FAST, "mps": FAST}, Probe(0.02), "cuda", ""),
        ({"cuda": BROKEN, "mps": FAST}, Probe(0.02), "mps", ""),
        ({"cuda": BROKEN}, None, "cpu", "CUDA does not work here: no kernel image."),
        ({"mps": SLOW}, Probe(0.02), "cpu", "15 ms against 20 ms"),
        ({"mps": SLOW}, None, "mps", ""),
    ],
)
def test_a_gpu_is_taken_where_it_works_and_is_faster(gpus, cpu, chosen, why):
    device, reason = best_device(gpus, cpu)
    assert (device, bool(reason), why in reason) == (chosen, bool(why), True)


@pytest.fixture
def card(monkeypatch):
    """Sets what torch says when it is asked for CUDA, and what a product there does."""
    real = devices._time_products

    def fit(is_available, product=None):
        monkeypatch.setattr(devices, "_probe", devices._probe.__wrapped__)
        monkeypatch.setattr(torch.cuda, "is_available", is_available)
        monkeypatch.setattr(torch.mps, "is_available", lambda: False)
        monkeypatch.setattr(
            devices, "_time_products", lambda kind: product() if kind == "cuda" else real(kind)
        )

    return fit


def old_card():
    raise RuntimeError("CUDA error: no kernel image is available\nCompile with more checks.")


def old_driver():
    warnings.warn("CUDA initialization: The NVIDIA driver is too old.", stacklevel=1)
    return False


@pytest.mark.parametrize(
    ("fitted", "cause"),
    [((lambda: True, old_card), "no kernel image is available"), ((old_driver,), "is too old")],
)
def test_a_card_that_cannot_multiply_leaves_the_cpu_and_the_reason(card, caplog, fitted, cause):
    card(*fitted)
    assert choose_device("auto").type == "cpu"
    assert cause in caplog.text and "Compile" not in caplog.text
    with pytest.raises(InputError, match=cause):
        choose_device("cuda")


def test_no_card_is_nothing_to_report(card, caplog):
    card(lambda: False)
    assert (choose_device("auto").type, caplog.text) == ("cpu", "")
    with pytest.raises(InputError, match="finds no CUDA"):
        choose_device("cuda")


def test_a_slow_card_is_still_taken_by_name_and_for_training(card):
    card(lambda: True, lambda: 60.0)
    chosen = choose_device("auto"), choose_device("cuda"), choose_device("auto", training=True)
    assert [device.type for device in chosen] == ["cpu", "cuda", "cuda"]
