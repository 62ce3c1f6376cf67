"""The first steps of tools/soak_scene.py."""

import runpy
from pathlib import Path

SOAK = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "soak_scene.py"))


def test_random_work_during_and_between_jobs_harms_nothing_of_the_animators(real_backend):
    faults, seen = SOAK["soak"](steps=60, seed=0)
    assert not faults
    assert seen["takes"] >= 3 and seen["during a job"] >= 10
