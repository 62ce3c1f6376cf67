"""The prompt suite, and the bench's parts that run it."""

import csv
from types import SimpleNamespace

from poses import stepping

from bodydouble.backend.evaluation import bench_prompts
from bodydouble.backend.evaluation.checks import CHECKS
from bodydouble.backend.evaluation.prompts import SUITE, Line, shot_of, shows, wording
from bodydouble.backend.training.wordings import every_wording
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate

LINES = [line for prompt in SUITE for line in prompt]
WALK_THEN_STOP = (Line("walk forward", "walk", 3), Line("stand still", "stop", 2))


def test_the_suite_is_wide_and_uses_every_check():
    assert len({wording(line.text) for line in LINES}) == len(LINES) >= len(SUITE) >= 60
    assert {line.check for line in LINES} == set(CHECKS)
    assert sum(len(prompt) > 1 for prompt in SUITE) >= 10


def test_no_prompt_is_a_training_wording():
    assert bench_prompts.seen_wordings(SimpleNamespace(texts=list(every_wording()))) == []
    shouted = LINES[0].text.upper().replace(",", "") + "!"
    assert bench_prompts.seen_wordings(SimpleNamespace(texts=[shouted])) == [LINES[0].text]


def test_no_prompt_is_a_caption_of_the_corpus(shared):
    with (shared / "data/mocap/captions.csv").open(encoding="utf-8") as file:
        captions = [row["text"] for row in csv.DictReader(file)]
    assert bench_prompts.seen_wordings(SimpleNamespace(texts=captions)) == []


def test_standing_or_walking_throughout_passes_only_the_prompts_that_ask_for_it():
    for check, motion in (("stand", smpl.standing(frames=180)), ("walk", stepping(180, 1.0))):
        passed = [prompt for prompt in SUITE if shows(prompt, motion)]
        assert passed == [p for p in SUITE if [line.check for line in p] == [check]]


def test_each_beat_is_judged_on_its_own_frames():
    walk = stepping(90, 1.0)
    still = smpl.standing(frames=60).moved(walk.root[-1] * [1, 1, 0])
    assert [beat.frames for beat in shot_of(WALK_THEN_STOP, "off", 0).beats] == [(1, 90), (91, 150)]
    assert shows(WALK_THEN_STOP, concatenate([walk, still]))
    assert not shows(WALK_THEN_STOP, concatenate([still, walk]))


def test_the_bench_counts_passes_names_failures_and_measures_slide(backend, monkeypatch):
    monkeypatch.setattr(bench_prompts, "SUITE", (WALK_THEN_STOP, (Line("stand still", "run", 2),)))
    totals, failures, slide = dict(bench_prompts.suite(backend, None, "off")).values()
    assert (totals["takes"], totals["passed, %"], totals["of one beat, %"]) == (6, 50, 0)
    assert failures == {"stand still": 0}
    assert (slide["flightless"], slide["travelling"]) == (6, 3)
    assert slide["travelling, slide, worst, cm/s"] < 3


def test_a_long_take_goes_on_and_stays_on_the_floor(backend, monkeypatch):
    monkeypatch.setattr(bench_prompts, "long_prompts", lambda: [(Line("walk", "walk", 60),)])
    (figures,) = dict(bench_prompts.endurance(backend, "off")).values()
    assert (figures["froze"], figures["exploded"], figures["left the floor"]) == (0, 0, 0)
    assert figures["right action, last 5 s"] == 1


def test_the_long_prompts_last_a_minute():
    assert {shot_of(prompt, "off", 0).frames for prompt in bench_prompts.long_prompts()} == {
        (1, 1800)
    }
