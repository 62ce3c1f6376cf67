"""What a GPU needs, checked on the CPU and on the meta device; and then on a GPU, if any."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from gpus import GPUS, Tape
from numpy.testing import assert_allclose, assert_array_equal
from torch.overrides import TorchFunctionMode

from bodydouble.backend.amdm import inpainting
from bodydouble.backend.amdm.rollout import STEERED, draw_noise, roll
from bodydouble.backend.amdm.space import FrameState
from bodydouble.backend.amdm.waypoints import Waypoints
from bodydouble.backend.devices import half_precision
from bodydouble.backend.diffusion import features, graphs
from bodydouble.backend.diffusion.schedule import NoiseSchedule
from bodydouble.backend.diffusion.weights import SHIPPED
from bodydouble.backend.dip import slots
from bodydouble.backend.dip.config import PRESETS
from bodydouble.backend.dip.keys import Keys
from bodydouble.backend.dip.model import Dip, load_dip
from bodydouble.backend.dip.networks import Conditioning
from bodydouble.backend.live import Live
from bodydouble.backend.pipeline import out_of_memory
from bodydouble.backend.takes import Backend
from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Actor, Beat, Shot, Target
from bodydouble.rigs import smpl

WALK = Shot((1, 50), physics="off", targets=(Target("pelvis", 50, (0.2, -0.8, None)),))
SHOTS = {
    "dip": WALK,
    "acted": Shot((1, 60), physics="off", beats=(Beat("wave", (1, 60)),)),
    "simulated": Shot((1, 20), physics="preview", beats=(Beat("walk forward", (1, 20)),)),
    "dip keys": Shot(
        (1, 50), physics="off", engine="dip", keys=(Key(50, smpl.standing().moved((0, -0.2, 0))),)
    ),
    "amdm": replace(WALK, engine="amdm"),
    "keys": Shot(
        (1, 16),
        physics="off",
        keys=tuple(Key(at, smpl.standing().moved((0, -0.01 * at, 0))) for at in (8, 16)),
    ),
    "cloc": Shot((1, 12), engine="cloc"),
}
CUDA_FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")


@pytest.fixture(scope="module")
def dip():
    return load_dip(SHIPPED / "dip.safetensors")


@pytest.fixture(scope="module")
def transformer():
    torch.manual_seed(0)
    model = Dip(replace(PRESETS["paper"], width=32, hidden=32, depth=2), "any", 384).eval()
    torch.nn.init.normal_(model.network.leave.weight, std=0.1)
    return model


def question(model, count, seed=0, device="cpu"):
    """Arguments for `Dip.sample`."""
    torch.manual_seed(seed)
    config = model.config
    prefix = torch.from_numpy(features.encode(smpl.standing(frames=config.prefix_frames))).float()
    text = torch.nn.functional.normalize(torch.randn(1, model.text_size))
    valid = torch.zeros(1, slots.SLOTS, 3)
    valid[0, slots.GROUND, :2] = 1
    targets = (0.3 * torch.randn_like(valid), valid, torch.full((1, slots.SLOTS), 30.0))
    noise = torch.randn(config.diffusion_steps, count, model.space.size)
    targets = slots.Targets(*(each.to(device) for each in targets))
    return prefix[None].to(device), text.to(device), targets, noise.to(device), 1.5 + seed / 2


@pytest.mark.parametrize("name", ["dip", "transformer"])
def test_sampling_in_one_batch_is_what_the_trained_denoiser_gives_a_pass_at_a_time(request, name):
    model = request.getfixturevalue(name)
    prefix, text, targets, noise, guidance = question(model, 3)
    got = model.sample(prefix, text, targets, noise, guidance)
    with torch.no_grad():
        code = model.space.encode_prefix(prefix)
        told = Conditioning(code, text, model._describe(targets, code))
        free = Conditioning(code, text * bool(model.repertoire), 0 * told.targets)

        def denoise(noisy, step):
            one, other = (model.denoise(noisy, torch.tensor([step]), each) for each in (free, told))
            return one + guidance * (other - one)

        for index, future in enumerate(got):
            clean = model.schedule.sample(denoise, noise[:, index, None])
            assert_allclose(future, model.space.decode(clean, code)[0], atol=2e-4)


def test_half_precision_is_for_gpus_only():
    with half_precision(torch.device("cpu")):
        assert not torch.is_autocast_enabled("cpu")
    with half_precision(torch.device("mps")):
        assert torch.is_autocast_enabled("mps")
        assert torch.get_autocast_dtype("mps") == torch.float16
        assert not torch.is_autocast_cache_enabled()


def test_half_precision_barely_changes_a_transformers_plan(transformer, monkeypatch):
    exact = transformer.sample(*question(transformer, 1))
    monkeypatch.setattr(
        "bodydouble.backend.dip.guidance.half_precision",
        lambda _: torch.autocast("cpu", torch.float16),
    )
    half = transformer.sample(*question(transformer, 1))
    assert half.dtype == torch.float32
    assert 0 < (half - exact).abs().max() < 0.01 * exact.abs().max()


def test_a_recorded_loop_answers_each_new_question_and_keeps_its_old_answers(dip, monkeypatch):
    questions = [question(dip, count, seed) for seed, count in enumerate([4, 1, 4, 1])]
    expected, tapes = [dip.sample(*each) for each in questions], []

    def record(function, buffers):
        with Tape() as tape:
            output = function(*buffers)
        tapes.append(tape)
        return lambda: tape.replay() or output

    monkeypatch.setattr(dip, "_graphs", graphs.Graphs())
    monkeypatch.setattr(graphs, "can_record", lambda tensor: True)
    monkeypatch.setattr(graphs, "record", record)
    for got, wanted in zip([dip.sample(*each) for each in questions], expected, strict=True):
        assert_allclose(got, wanted, atol=1e-5)
    assert len(tapes) == 2


class Transfers(TorchFunctionMode):
    """Notes the calls that would make a GPU wait for the host, or the host for a GPU."""

    NAMES = ("item", "tolist", "cpu", "numpy", "nonzero", "tensor", "new_tensor", "as_tensor")
    NAMES += ("__bool__", "__int__", "__float__", "__index__", "to")

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = function.__name__
        if name == "__getitem__":
            for index in args[1] if isinstance(args[1], tuple) else args[1:]:
                is_scalar = torch.is_tensor(index) and not index.ndim
                self.found += [name] * (is_scalar or isinstance(index, list))
        self.found += [name] * (name in self.NAMES)
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize(("name", "keyed"), [("dip", False), ("dip", True), ("transformer", False)])
def test_dips_steps_move_nothing_between_host_and_device(request, monkeypatch, name, keyed):
    model, watch, walk = request.getfixturevalue(name), Transfers(), NoiseSchedule.sample
    loops = []

    def watched(*arguments):
        with watch:
            loops.append(walk(*arguments))
        return loops[-1]

    monkeypatch.setattr(NoiseSchedule, "sample", watched)
    asked = question(model, 2)
    model.sample(*asked, Keys(asked[0][:, -1], torch.tensor([20]), 1) if keyed else None)
    assert (len(loops), watch.found) == (1, [])


def test_dip_samples_on_a_device_whose_values_cannot_be_read(dip):
    futures = deepcopy(dip).to("meta").sample(*question(dip, 4, device="meta"))
    assert (futures.device.type, futures.shape) == ("meta", (4, 32, features.SIZE))


@pytest.mark.parametrize("control", ["controller", "inpaint"])
def test_amdms_frames_move_nothing_between_host_and_device(backend, control):
    planner = deepcopy(backend.models.amdm)
    model, controller = planner.model.to("meta"), planner.controller.to("meta")
    course = Waypoints.holding(np.array([0.0, -1.0]), 8).to(torch.device("meta"))
    lead = inpainting.along(model.space, course)
    pilot = inpainting.upright(
        model.space, lead if control == "inpaint" else controller.pilot(model, course)
    )
    state = FrameState.free(torch.zeros(1, 2, model.space.frame_size, device="meta"))
    noise = draw_noise(model, np.random.default_rng(0), 1, 1, STEERED)
    roll(model, state, noise, pilot)
    with Transfers() as watch:
        frames, _ = roll(model, state, noise, pilot)
    assert (frames.device.type, watch.found) == ("meta", [])


def test_amdms_guess_is_the_same_when_its_bands_are_not_read(backend, monkeypatch):
    space = deepcopy(backend.models.amdm.model.space).cpu()
    recent = torch.randn(5, 2, space.frame_size, generator=torch.Generator().manual_seed(0)) / 50
    state = FrameState(recent, recent[:, 0], torch.tensor([0, 1, 7, 7, 64]))
    expected = space.guess(state)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    assert_allclose(space.guess(state), expected, atol=1e-5)


def pretend_gpu(name="cuda"):
    """A backend whose models are on the CPU, but which believes them to be on a GPU."""
    backend = Backend(device="cpu")
    backend.device = torch.device(name)
    return backend


def fail_once(monkeypatch, error):
    """Make the next layer of any network raise."""
    linear, errors = torch.nn.functional.linear, [error]

    def failing(*arguments):
        if errors:
            raise errors.pop()
        return linear(*arguments)

    monkeypatch.setattr(torch.nn.functional, "linear", failing)


@pytest.mark.parametrize("name", SHOTS)
def test_a_take_that_fills_the_gpu_halfway_is_made_on_the_cpu(name, monkeypatch, caplog):
    backend = pretend_gpu()
    events, models = backend.generate(SHOTS[name]), backend.models
    first = next(events)
    fail_once(monkeypatch, CUDA_FULL)
    *chunks, take = events
    progress = [chunk.progress for chunk in (first, *chunks)]
    assert progress == sorted(progress)
    assert (backend.device.type, backend.models is models) == ("cpu", False)
    assert "(cuda) ran out of memory" in take.report.warnings[-1]
    assert take.report.warnings[-1] in caplog.text
    later = backend.make_take(SHOTS[name])
    assert_array_equal(take.motion.rotations, later.motion.rotations)
    assert later.report.warnings == take.report.warnings[:-1]


def test_every_character_and_the_record_survive_the_retry(monkeypatch):
    history = smpl.standing().moved((2, 0, 0))
    shot = Shot((1, 4), others=(Actor("Other", history=history),))
    fail_once(monkeypatch, CUDA_FULL)
    take = pretend_gpu().make_take(shot, record=True)
    assert list(take.others) == ["Other"]
    assert len(take.record.ctrl) > 0


def test_a_live_take_keeps_its_steering_through_the_retry(monkeypatch):
    def steered(backend, fails):
        shot, live = Shot((1, 300), physics="off"), Live()
        events = backend.generate(shot, live=live)
        next(events)
        live.revise(replace(shot, targets=(Target("pelvis", 40, (0.6, 0, None)),)))
        next(events), next(events)
        if fails:
            fail_once(monkeypatch, CUDA_FULL)
        next(events)
        live.finish()
        return list(events)[-1]

    backend = pretend_gpu()
    take, expected = steered(backend, True), steered(backend, False)
    assert "ran out of memory" in take.report.warnings[-1]
    assert take.motion.root[39, 0] == pytest.approx(0.6, abs=0.05)
    assert_array_equal(take.motion.rotations, expected.motion.rotations)


@pytest.mark.parametrize(
    ("message", "retried"),
    [
        ("MPS backend out of memory (MPS allocated: 5.56 GB, max allowed: 6.80 GB).", True),
        ("CUDA error: out of memory", True),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_only_a_full_gpu_is_retried(monkeypatch, message, retried):
    backend, shot = pretend_gpu(), Shot((1, 2), physics="off")
    fail_once(monkeypatch, RuntimeError(message))
    if retried:
        assert "ran out of memory" in backend.make_take(shot).report.warnings[-1]
    else:
        with pytest.raises(RuntimeError, match="illegal"):
            backend.make_take(shot)
        assert backend.device.type == "cuda"


def test_torchs_own_failure_to_get_memory_is_a_memory_error():
    with pytest.raises(MemoryError), out_of_memory.plain_memory_errors():
        torch.empty(2**60, dtype=torch.uint8)


def test_the_command_says_when_the_computer_is_out_of_memory(run, monkeypatch, tmp_path):
    (tmp_path / "shot.json").write_text('{"version": 1, "frames": [1, 2], "physics": "off"}')
    fail_once(monkeypatch, RuntimeError("DefaultCPUAllocator: can't allocate memory"))
    status, said = run("run", "shot.json", "-o", "take.bvh", "--device", "cpu")
    assert (status, "ran out of memory" in said, "Traceback" in said) == (1, True, False)


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("name", ["dip", "transformer"])
def test_a_gpu_samples_as_the_cpu_does(request, device, name):
    model = request.getfixturevalue(name)
    moved = deepcopy(model).to(device)
    for seed, count in enumerate([4, 1, 4]):
        expected = model.sample(*question(model, count, seed))
        got = moved.sample(*question(model, count, seed, device)).cpu()
        assert_allclose(got, expected, atol=0.01 * float(expected.abs().max()))


@pytest.mark.parametrize("device", GPUS)
@pytest.mark.parametrize("name", SHOTS)
def test_a_gpu_makes_the_cpus_take_and_repeats_it(device, name):
    backend = Backend(device=device)
    take, again = backend.make_take(SHOTS[name]), backend.make_take(SHOTS[name])
    expected = Backend(device="cpu").make_take(SHOTS[name])
    assert backend.device.type == device
    assert_array_equal(take.motion.rotations, again.motion.rotations)
    assert_allclose(take.motion.positions, expected.motion.positions, atol=0.02)


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_that_is_really_full_hands_over_to_the_cpu(device):
    limit = torch.get_device_module(device).set_per_process_memory_fraction
    backend = Backend(device=device)
    torch.get_device_module(device).empty_cache()
    limit(1e-7)
    try:
        take = backend.make_take(WALK)
    finally:
        limit(1.0)
    assert "ran out of memory" in take.report.warnings[-1]
