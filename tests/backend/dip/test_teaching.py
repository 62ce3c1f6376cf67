"""Teaching an action from a file, through the command and the real weights."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bodydouble.backend.evaluation.benches.repertoire import likeness
from bodydouble.backend.training.dip import teaching
from bodydouble.backend.training.loop import Budget
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.formats.bvh import bvh_from_motion, write_bvh


@pytest.fixture
def semaphore(tmp_path, monkeypatch):
    """One arm goes up sideways and comes down, and then the other."""
    monkeypatch.setenv("BODYDOUBLE_ACTIONS", str(tmp_path / "actions"))
    motion = smpl.standing(frames=90)
    for side, shoulder in enumerate(smpl.SHOULDERS):
        lift = np.sin(np.clip(np.arange(90) - 5 - 35 * side, 0, 45) * np.pi / 45) ** 2
        turn = rot.about("Y", (2 * side - 1) * 2.2 * lift)
        motion.rotations[:, shoulder] = turn @ motion.rotations[:, shoulder]
    write_bvh(bvh_from_motion(motion[:]), tmp_path / "flags.bvh")
    return motion[:]


def take(backend, text):
    return backend.make_take(Shot((1, 110), physics="off", beats=(Beat(text, (1, 110)),)))


def test_a_running_backend_acts_what_is_taught_and_forgets_nothing(
    run, backend, semaphore, monkeypatch
):
    monkeypatch.setattr(teaching, "BUDGET", Budget(60, 400))
    before = take(backend, "bow").motion
    assert take(backend, "semaphore").report.understood[0].action is None
    status, said = run("teach", "flags.bvh", "Semaphore", "--wording", "signal with flags")
    assert status == 0, said

    made = take(backend, "The sailor signals with his flags")
    assert made.report.understood[0].action == "semaphore"
    assert likeness(made.motion, semaphore)[0] < 0.05
    assert (made.motion.positions[:, smpl.WRISTS, 2].max(axis=0) > 1.6).all()
    assert_array_equal(take(backend, "bow").motion.root, before.root)
    assert "taught (1)\n  semaphore" in run("actions")[1]

    assert "--replace" in run("teach", "flags.bvh", "semaphore")[1]
    teaching.file_of("semaphore").unlink()
    assert take(backend, "semaphore").report.understood[0].action is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["the"], "cannot name an action"),
        (["flags", "--frames", 1, 4], "lasts 0.1 s"),
        (["flags", "--frames", 50, 200], "from 1 to 90"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_stored(run, semaphore, tmp_path, arguments, cause):
    status, said = run("teach", "flags.bvh", *arguments)
    assert status == 2 and cause in said
    assert not (tmp_path / "actions").exists()
