"""Wordings, the reader, transitions, and the warning about unknown prompts."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.diffusion import features
from bodydouble.backend.diffusion.text import TextEncoder
from bodydouble.backend.training.actions import ACTIONS
from bodydouble.backend.training.labels import Labels
from bodydouble.backend.training.lexicon import LEXICON
from bodydouble.backend.training.transitions import match
from bodydouble.backend.training.trials import Caption
from bodydouble.backend.training.wordings import wordings
from bodydouble.backend.vocabulary import Vocabulary
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl


def prompt_spans(backend, *texts, engine="dip"):
    beats = tuple(Beat(text, (2 * at + 1, 2 * at + 2)) for at, text in enumerate(texts))
    shot = Shot((1, 2 * len(texts)), physics="off", engine=engine, beats=beats)
    return [span for span in backend.make_take(shot).report.spans if span.kind == "prompt"]


def test_every_action_is_worded_and_no_wording_has_two_meanings():
    assert {action.name for action in ACTIONS} == set(LEXICON)
    meanings = {}
    for name in LEXICON:
        for side in (0, 1, -1):
            for text in wordings(name, side):
                assert meanings.setdefault(text, (name, side)) == (name, side), text
                assert not set(text) & set("()/|~=")


def test_the_side_is_taken_from_the_motion_and_swapped_in_its_mirror_image():
    motion, labels = smpl.standing(frames=90), Labels()
    motion.rotations[40:, smpl.SHOULDERS[1]] = rot.about("Y", 1.4)
    assert motion[:].positions[-1, smpl.WRISTS[1], 2] > 1.8
    labels.add(0, motion[:], [Caption("signals", 0, np.inf)])
    rows, meanings, texts = labels.finish({0})
    sided = [(row, meanings[row[4]]) for row in rows if meanings[row[4]].side]
    assert {(row[1], meaning.side, meaning.action) for row, meaning in sided} == {
        (0, -1, "raise a hand"),
        (1, 1, "raise a hand"),
    }
    for row, meaning in sided:
        assert 10 < row[2] < 40
        assert all(("right", "left")[row[1]] in texts[text] for text in meaning.texts)


def test_a_transition_keeps_its_past_and_ends_in_the_other_motion():
    still, walk = smpl.standing(frames=120).moved((5, 5, 0), 2.0), stepping(120, 0.9)
    rows = torch.from_numpy(np.vstack([features.encode(still), features.encode(walk)])).float()
    now, ahead = torch.tensor([20]), torch.arange(-11, 33)[None]
    found = match(rows, now, torch.arange(130, 180), torch.tensor([[0, 50]]), 32)
    assert found.smooth.item() and found.visible.item()
    own = features.relative(rows[now[:, None] + ahead], rows[now])
    mixed = found.transitions.over(own, rows, torch.tensor([0]), ahead)[0]
    assert_allclose(mixed[:12], own[0, :12], atol=1e-6)
    assert_allclose(mixed[-1, 3:], rows[found.transitions.into.item() + 32, 3:], atol=1e-5)
    speeds = -30 * mixed[11:, 1].diff()
    assert speeds[0] < 0.2 and speeds[-1] == pytest.approx(0.9, abs=0.01)


def test_the_reader_tells_sides_apart_better_than_wordings(backend):
    texts = [
        "kick with the left foot",
        "a left-footed kick at the ball",
        "kick with the right foot",
    ]
    plain = TextEncoder().encode(texts)
    read = torch.nn.functional.normalize(backend.engines._dip.reader(plain))
    assert plain[0] @ plain[1] < plain[0] @ plain[2]
    assert read[0] @ read[1] > read[0] @ read[2] + 0.2


def test_an_unknown_prompt_is_named_with_its_frames_and_the_nearest_known(backend):
    (span,) = prompt_spans(backend, "a tired man walks home", "play the violin", "Jump!")
    assert span.frames == (3, 4) and '"play the violin" is far from' in span.text
    offers = span.text.partition("The nearest it knows: ")[2].split('"')[1::2]
    assert len(set(offers)) == 3 and not prompt_spans(backend, *offers)


def test_the_nearest_phrase_comes_first():
    vocabulary = Vocabulary(["sit down", "kick a ball", "wave"], TextEncoder().encode)
    assert vocabulary.offers("score a goal in the cup final")[0] == "kick a ball"
    assert vocabulary.offers("She is kicking the ball.") == ()


def test_prompts_that_no_model_reads_are_not_looked_up(backend):
    assert not prompt_spans(backend, "play the violin", engine="amdm")
