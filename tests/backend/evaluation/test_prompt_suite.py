"""The prompt suite, and the bench's parts that run it."""

from poses import stepping

from bodydouble.backend.evaluation.benches import prompts
from bodydouble.backend.evaluation.checks import CHECKS
from bodydouble.backend.evaluation.suite import (
    SuitePrompt,
    shot_of,
    shows,
    suite,
    word_runs,
    wording,
)
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate


def test_the_suite_is_wide_and_names_only_checks_and_actions_that_exist(backend):
    known = [line for line in suite() if line.check]
    assert len({wording(line.text) for line in suite()}) == len(suite())
    assert len(known) >= 150 and len(suite()) - len(known) >= 60
    assert {line.check for line in known} <= set(CHECKS)
    actions = backend.models.dip.repertoire.by_action
    # The suite is frozen. An action that is dropped from the repertoire fails its line.
    assert {name for line in known for name in line.actions} - set(actions) <= {"cross arms"}
    assert all(line.actions for line in known)


def test_three_word_runs_ignore_case_and_punctuation():
    assert word_runs("Claps, her HANDS twice") & word_runs("claps her hands!")
    assert not word_runs("claps hands")


def test_a_line_is_judged_on_its_own_frames():
    line, walk = SuitePrompt("go", "walk", seconds=3, start="seated"), stepping(90, 1.0)
    shot, still = shot_of(line, 0), smpl.standing(frames=105)
    assert [beat.frames for beat in shot.beats] == [(1, 105), (106, 195)] and shot.props
    assert shows(line, concatenate([still, walk]))
    assert not shows(line, concatenate([walk, still]))


def test_the_bench_counts_passes_and_silent_wrongs(backend, monkeypatch):
    lines = (
        SuitePrompt("walk forward", "walk", ("walk",)),
        SuitePrompt("stand still", "run", ("run",), 2),
        SuitePrompt("climb a rope"),
        SuitePrompt("wave"),
    )
    monkeypatch.setattr(prompts, "suite", lambda: lines)
    totals, failures, slide = dict(prompts.prompts(backend, "off")).values()
    assert (totals["takes"], totals["passed, %"], failures) == (6, 50, {"stand still": 0})
    assert (slide["flightless"], slide["travelling"]) == (6, 3)
    assert slide["travelling, slide, worst, cm/s"] < 3
    (read,) = dict(prompts.words(backend)).values()
    assert (read["read rightly, %"], read["unknown and acted, %"]) == (50, 50)
    assert read["silent wrong, % of all"] == 50


def test_a_long_take_goes_on_and_stays_on_the_floor(backend, monkeypatch):
    assert {shot.frames for shot in prompts.long_shots()} == {(1, 1800)}
    walk = Shot((1, 1800), beats=(Beat("walk", (1, 1800)),))
    monkeypatch.setattr(prompts, "long_shots", lambda: [walk])
    (figures,) = dict(prompts.endurance(backend, "off")).values()
    assert (figures["froze"], figures["exploded"], figures["left the floor"]) == (0, 0, 0)
    assert figures["right action, last 5 s"] == 1
