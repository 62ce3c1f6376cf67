"""Reading prompts with the shipped repertoire, and what the report and `actions` say of them."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bodydouble.backend.diffusion.text import TextEncoder
from bodydouble.backend.dip.vocabulary import Vocabulary
from bodydouble.backend.script import grammar
from bodydouble.backend.script.repertoire import TAUGHT, Action, Repertoire, combined
from bodydouble.backend.script.words import Words
from bodydouble.backend.training.corpus.labels import SHIPPED_LABELS, read_labels
from bodydouble.bridge.report import Report, Understood
from bodydouble.bridge.shot import Beat, Shot


def report_of(backend, *texts, engine="dip"):
    beats = tuple(Beat(text, (2 * at + 1, 2 * at + 2)) for at, text in enumerate(texts))
    shot = Shot((1, 2 * len(texts)), physics="off", engine=engine, beats=beats)
    return backend.make_take(shot).report


def test_the_shipped_weights_have_the_shipped_tables(backend):
    labels, repertoire = read_labels(SHIPPED_LABELS), backend.models.dip.repertoire
    own = (each.performance for trial in labels.by_trial.values() for each in trial)
    labelled = {(each.source, each.size, each.layered) for each in own}
    assert {(each.source, each.size, each.layered) for each in repertoire.performances} == labelled
    assert {action.name: action for action in repertoire.actions} == labels.actions
    assert repertoire.unknown == labels.unknown
    assert len(repertoire.actions) >= 400 and len(labelled) >= 900
    assert min(len(action.wordings) for action in repertoire.actions) >= 5


def test_every_action_is_read_by_its_name(backend):
    names = [action.name for action in backend.models.dip.repertoire.actions]
    assert [name for name in names if backend.models.words.read(name).action != name] == []


@pytest.mark.parametrize(
    ("prompt", "action", "side"),
    [
        ("claps her hands", "clap", 0),
        ("Nods.", "nod", 0),
        ("The butler raps twice on the door", "knock on door", 0),
        ("When the curtain falls, Margaret applauds the cast", "clap", 0),
        ("wave with the left hand", "wave", 1),
        ("a right-footed kick", "kick", -1),
        ("sit down right now", "sit down", 0),
        ("don't jump", "idle", 0),
        ("DON\N{RIGHT SINGLE QUOTATION MARK}T run", "idle", 0),
        ("stop dancing", "idle", 0),
        ("he doesn't run, he walks", "walk", 0),
        ("walk without waving", "walk", 0),
        ("she can't stop laughing", "laugh", 0),
        ("climb the stairs", "walk", 0),
        ("milks a cow", None, 0),
        ("走路", None, 0),
        ("...", None, 0),
    ],
)
def test_a_prompt_is_read_as_its_action(backend, prompt, action, side):
    reading = backend.models.words.read(prompt)
    assert (reading.action, reading.side) == (action, side)


@settings(max_examples=25)
@given(st.text(max_size=60))
def test_any_text_is_an_action_or_is_offered_three(backend, text):
    reading = backend.models.words.read(text)
    assert (
        reading.action in backend.models.casting.repertoire.by_action or len(reading.nearest) == 3
    )


def test_the_forms_of_a_word_share_a_stem():
    for forms in ("run runs running ran", "dance dances dancing danced", "cry cries crying cried"):
        assert len(set(grammar.stems(forms.split()))) == 1


@pytest.mark.parametrize(
    ("text", "predicate", "gist"),
    [
        ("she slowly waves at the train", "waves at the train", "waves"),
        ("the old man's guards wave", "wave", "wave"),
        ("when the curtain falls, ann claps", "claps", "claps"),
        ("jack throws the ball to the dog", "throws the ball to the dog", "throws the ball"),
        ("throw stones", "throw stones", "throw stones"),
        ("a fall on ice", "a fall on ice", "a fall on ice"),
        ("...", "", ""),
    ],
)
def test_the_predicate_starts_at_the_main_verb(text, predicate, gist):
    verbs = grammar.openers(["waves", "falls", "claps", "throws", "jacks up", "guards", "stones"])
    found = grammar.predicate(text, verbs)
    assert (found, grammar.gist(found)) == (predicate.split(), gist)


def test_being_punched_is_not_punching():
    done, suffered, got = (
        grammar.stems(text.split()) for text in ("he punched", "he is punched", "gets punched")
    )
    assert done != suffered == got


def test_a_small_repertoire_without_wordings_reads_sentences_and_refuses_the_rest():
    repertoire = Repertoire(tuple(map(Action, ("wave", "jump", "sit down"))))
    encode = TextEncoder().encode
    words = Words(repertoire, encode([text for text, _ in repertoire.phrases]), encode)
    prompts = ("the girl waves happily", "Tom sits down slowly", "milks a cow", "don't jump")
    assert [words.read(prompt).action for prompt in prompts] == ["wave", "sit down", None, "idle"]


def test_a_taught_action_is_found_by_its_name_alone(backend):
    library, encode = backend.models.library, backend.models.encoder.encode
    repertoire = combined(library.repertoire, Repertoire((Action("salute", TAUGHT),)))
    texts = (text for text, _ in library.repertoire.phrases)
    features = dict(zip(texts, library.phrase_features(encode), strict=True))
    words = Words(repertoire, torch.stack([features[t] for t, _ in repertoire.phrases]), encode)
    assert words.read("the guard salutes as the king rides by").action == "salute"
    assert words.read("the guard waves to the king").action == "wave"


def test_no_unknown_thing_is_worded_as_an_action():
    labels = read_labels(SHIPPED_LABELS)
    known = [text for each in labels.actions.values() for text in (each.name, *each.wordings)]
    stems = {grammar.stems(grammar.words(text)) for text in known}
    assert [text for text in labels.unknown if grammar.stems(grammar.words(text)) in stems] == []


def test_the_report_says_what_was_understood_and_offers_the_nearest_to_the_rest(backend):
    report = report_of(backend, "applauds", "climb a rope")
    understood = (
        Understood("applauds", (1, 2), "clap"),
        Understood("climb a rope", (3, 4), None),
    )
    assert report.understood == understood == Report.from_dict(report.to_dict()).understood
    (span,) = [each for each in report.spans if each.kind == "prompt"]
    assert (span.kind, span.frames) == ("prompt", (3, 4)) and "idles" in span.text
    offers = span.text.partition("The nearest it knows: ")[2].split('"')[1::2]
    assert [each.action for each in report_of(backend, *offers).understood] == offers


def test_prompts_that_no_model_reads_are_not_looked_up(backend):
    report = report_of(backend, "climb a rope", engine="amdm")
    assert (report.understood, report.spans) == ((), ())


def test_the_command_lists_every_action_or_the_nearest(run, backend):
    status, listed = run("actions")
    assert status == 0
    assert all(action.name in listed for action in backend.models.dip.repertoire.actions)
    assert run("actions", "round", "of", "applause")[1].startswith("clap ")
    assert "not a known action" in run("actions", "milk a cow")[1]


def test_version_1_weights_offer_their_nearest_phrase_first():
    vocabulary = Vocabulary(["sit down", "kick a ball", "wave"], TextEncoder().encode)
    assert vocabulary.offers("score a goal in the cup final")[0] == "kick a ball"
    assert vocabulary.offers("She is kicking the ball.") == ()
