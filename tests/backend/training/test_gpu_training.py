"""Training steps can be recorded as CUDA graphs, and a GPU learns what the CPU does."""

from itertools import islice

import pytest
import torch
from gpus import GPUS, Tape
from small_sources import write_pack, write_rollouts

from bodydouble.backend.diffusion import graphs
from bodydouble.backend.diffusion.weights import read_about
from bodydouble.backend.training.gradients import SentOnce
from bodydouble.backend.training.launching import train
from bodydouble.backend.training.loop import Budget

CPU = torch.device("cpu")
SMALL = "width = 64\nhidden = 64\ndepth = 1\nbatch = 64\n"
ON_THE_HOST = {"_local_scalar_dense", "nonzero", "_unique2", "masked_select", "lift_fresh"}


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    return write_pack(tmp_path_factory.mktemp("pack") / "pack.npz")


def started(engine, source, output, device, steps, settings=SMALL):
    config = output.with_suffix(".toml")
    config.write_text(settings)
    return train(engine, source, output, str(config), Budget(60, steps), device)


def test_numbers_that_are_sent_once_index_and_fill_as_they_did():
    def work(rows):
        rows[:, [0, 2]] = 1
        rows[1] = rows[0, [2, 1, 1]] * rows.new_tensor([1, -1, 2]).mul_(3)
        return rows

    mode, expected = SentOnce(), work(torch.arange(6.0).view(2, 3))
    for _ in range(2):
        with mode:
            assert work(torch.arange(6.0).view(2, 3)).equal(expected)


@pytest.mark.parametrize("engine", ["dip", "amdm", "gaps"])
def test_a_recorded_step_reads_nothing_on_the_host(pack, tmp_path, monkeypatch, engine):
    tape = Tape()

    def record(step, buffers):
        with monkeypatch.context() as patch:
            patch.setattr(torch.Tensor, "is_cpu", False)
            step()
            with tape:
                loss = step()
        return lambda: loss

    monkeypatch.setattr(graphs, "can_record", lambda tensor: True)
    monkeypatch.setattr(graphs, "record", record)
    next(started(engine, pack, tmp_path / "model.safetensors", CPU, 5))
    names = {operation.overloadpacket.__name__ for operation, *_ in tape.operations}
    assert "silu_backward" in names
    assert not names & ON_THE_HOST


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("engine", ["dip", "amdm", "gaps"])
def test_a_gpu_learns_as_the_cpu_does_and_resumes(pack, tmp_path, device, engine):
    def losses(kind, steps):
        output = tmp_path / f"{kind}.safetensors"
        updates = started(engine, pack, output, torch.device(kind), steps)
        return [update.training.loss for update in updates]

    expected, got = losses("cpu", 150), losses(device, 150)
    assert got[-1] < got[10]
    assert got[-1] == pytest.approx(expected[-1], rel=0.15)
    assert len(losses(device, 160)) == 10
    assert read_about(tmp_path / f"{device}.safetensors")["provenance"]["device"] == device


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_learns_diffuse_clocs_rollouts(tmp_path, device):
    output, source = tmp_path / "cloc.safetensors", write_rollouts(tmp_path)
    updates = started("cloc", source, output, torch.device(device), 300, "batch = 16")
    losses = [update.training.loss for update in islice(updates, 100)]
    assert losses[-1] < losses[10]
