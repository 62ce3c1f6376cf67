"""SMPL's own .pkl. The files are made up, in its layout, and by Python 2's spelling too."""

import io
import os
import pickle  # noqa: TID251
import struct
import sys
from types import ModuleType

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.body_model import read_body_model

RNG = np.random.default_rng(0)
ARRAYS = {
    "v_template": RNG.normal(size=(30, 3)).astype(">f4"),
    "f": RNG.integers(0, 30, (40, 3)).astype(np.uint32),
    "shapedirs": RNG.normal(size=(30, 3, 10)),
    "J_regressor": RNG.random((24, 30)) * (RNG.random((24, 30)) < 0.1),
    "weights": np.asfortranarray(RNG.random((30, 24))),
    "kintree_table": np.array([[2**32 - 1, *smpl.PARENTS[1:]], range(24)]),
}


class Ch:
    __module__ = "chumpy.ch"

    def __init__(self, **terms):
        vars(self).update(terms, _dirty_vars={"x"}, _itr=None, _depends_on_deps={})


class Select(Ch):
    __module__ = "chumpy.ch"


class Python2(pickle._Pickler):
    """It had one type for bytes and text."""

    def save_string(self, text):
        data = text if isinstance(text, bytes) else text.encode()
        self.write(pickle.BINSTRING + struct.pack("<i", len(data)) + data)

    dispatch = pickle._Pickler.dispatch | {bytes: save_string, str: save_string}


def pickled(model, pickler=pickle.Pickler, protocol=2):
    """chumpy exists only while the file is written."""
    chumpy = ModuleType("chumpy.ch")
    chumpy.Ch, chumpy.Select = Ch, Select
    with pytest.MonkeyPatch.context() as patch, io.BytesIO() as file:
        for name in ("chumpy", "chumpy.ch"):
            patch.setitem(sys.modules, name, chumpy)
        pickler(file, protocol).dump(model)
        return file.getvalue()


@pytest.mark.parametrize("matrix", [sparse.csc_matrix, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize(
    "writer", [(Python2, 1), (Python2, 2), *((pickle.Pickler, number) for number in (0, 2, 4, 5))]
)
def test_a_pickle_gives_the_body_that_its_arrays_do(tmp_path, writer, matrix):
    more = np.pad(ARRAYS["shapedirs"], ((0, 0), (0, 0), (0, 5)))
    first_ten = np.arange(more.size).reshape(more.shape)[..., :10]
    model = ARRAYS | {
        "J_regressor": matrix(ARRAYS["J_regressor"]),
        "weights": Ch(x=ARRAYS["weights"]),
        "shapedirs": Select(a=Ch(x=more), idxs=first_ten.ravel(), preferred_shape=(30, 3, 10)),
        "bs_style": "lbs",
        "joint2num": np.array({"Pelvis": np.int64(0)}),
    }
    (tmp_path / "SMPL.PKL").write_bytes(pickled(model, *writer))
    np.savez(tmp_path / "a.npz", **ARRAYS)
    read, expected = (read_body_model(tmp_path / name) for name in ("SMPL.PKL", "a.npz"))
    for field, value in vars(expected).items():
        assert_array_equal(getattr(read, field), value)


@pytest.mark.parametrize("function", [os.mkdir, np.save, eval])
def test_a_pickle_cannot_run_code(tmp_path, monkeypatch, function):
    class Trap:
        def __reduce__(self):
            text = "open('sprung', 'w')" if function is eval else "sprung"
            return function, (text, 0o700) if function is np.save else (text,)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.pkl").write_bytes(pickled(ARRAYS | {"extra": Trap()}))
    with pytest.raises(InputError, match=f"{function.__name__}.*could run code"):
        read_body_model(tmp_path / "a.pkl")
    assert os.listdir() == ["a.pkl"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (pickled(ARRAYS)[:900], "truncated"),
        (pickled([1]), "no named arrays"),
        (pickled({}), "it lacks v_template"),
        (pickled(ARRAYS | {"f": np.array([{}])}), "other things than numbers"),
        (pickled(ARRAYS | {"J_regressor": sparse.coo_matrix((10**6, 10**6))}), "sparse matrix of"),
    ],
    ids=["empty", "cut", "list", "no arrays", "objects", "huge"],
)
def test_a_pickle_that_is_no_model_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "a.pkl").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_body_model(tmp_path / "a.pkl")
