"""Caption tables as editors and spreadsheets save them."""

import unicodedata

import pytest

from bodydouble.backend.training.corpus.trials import Caption, read_trials
from bodydouble.rigs.errors import InputError

CLEAN = 'clip,start_s,end_s,text\nsauté,0.5,2,"hop, sit"\nsauté,,,rest\n'


@pytest.fixture
def read(tmp_path):
    # As macOS spells it.
    (tmp_path / unicodedata.normalize("NFD", "sauté.BVH")).touch()

    def read(captions, clips=None):
        data = captions if isinstance(captions, bytes) else captions.encode()
        (tmp_path / "captions.csv").write_bytes(data)
        if clips:
            (tmp_path / "clips.csv").write_text(clips, "utf-8")
        return read_trials([tmp_path], tmp_path / "scratch")

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", ",\r\n,,,,\r\n").title().replace("Saut", "saut").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        "Captions, 2nd \"pass'\n\n" + CLEAN,
        CLEAN.replace("sauté,,", "clip,start_s,end_s,text\nsauté,,"),
        "sep=;\nclip;start_s;end_s;text\nsauté;0,5;2;hop, sit\nsauté;;;rest",
        "Text\tClip\tEnd (s)\tStart (s)\nhop, sit\tsauté\t2.00\t.5\nrest\tsauté",
        'clip, start_s, end_s, text\nsauté\xa0, 5E-01, 2, "hop,\nsit"\n"sauté","","inf","rest"\n',
    ],
)
def test_each_gives_the_clean_tables_captions(read, saved):
    (trial,) = read(saved)
    lowered = [Caption(each.text.lower(), each.start, each.end) for each in trial.captions]
    assert lowered == [Caption("hop, sit", 0.5, 2), Caption("rest", 0, float("inf"))]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "names the columns clip and text"),
        ("clip|text\nsauté|walk\n", "separated by commas"),
        ("clip,Start Frame,text\nsauté,30,walk\n", "Give seconds as start_s"),
        ("clip,text,text\nsauté,a,b\n", 'two columns named "text"'),
        ("clip,text\nz,walk\n", '"z" matches 0 BVH files'),
        ("clip,text\nsauté,walk, then stop\n", "Line 2 .* more cells"),
        ('clip,text\nsauté,"walk\nsauté,run\n', "Check its quotes"),
        ('clip,start_s,text\nsauté,"1,5",walk\n', '"1,5" where a number'),
        ("clip;start_s;text\nsauté;1.000,5;walk\n", '"1.000,5" where a number'),
        ("clip,start_s,text\nsauté,0:05,walk\n", '"0:05" where a number'),
        ("clip,start_s,end_s,text\nsauté,3,1,walk\n", "start_s before its end_s"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param("clip,text\nsauté," + "a" * 20_000, "over 10000 characters", id="long"),
    ],
)
def test_a_bad_captions_table_names_its_fault(read, table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


def test_a_clips_table_is_read_in_any_case(read):
    (trial,) = read(CLEAN, "Clip;File;Split;Flags;Sample Hz\nsauté;sauté;Test;Swimming;12,5")
    assert (trial.split, trial.flags, trial.sample_hz) == ("test", {"swimming"}, 12.5)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("sauté,sauté,train,nan", '"nan" where a number'),
        ("sauté,sauté,holdout,", 'split "holdout"'),
        ("sauté,sauté,test,\nsauté,sauté,train,", 'Line 3 .* lists "sauté" again'),
    ],
)
def test_a_bad_clips_table_names_its_fault(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, f"clip,file,split,glitch_frames\n{rows}")
