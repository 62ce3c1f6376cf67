"""A folder of mocap as its tables describe it: files, captions, splits and flags."""

import tarfile
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....rigs.errors import InputError, shown
from .pack import ADDED, SPLITS
from .tables import Row, read_table


@dataclass(frozen=True)
class Caption:
    """Text for the time from ``start`` to ``end`` seconds."""

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Trial:
    """One BVH or AMASS file.

    Attributes:
        sample_hz: How many real samples a second it holds, if it was resampled upward.
        glitches: Frames of the file that are known to be bad.
        loops: Its last frame repeats its first pose.
        replaces: It takes the place of the trial of its name in an earlier folder.
    """

    name: str
    path: Path
    captions: tuple[Caption, ...]
    split: str = "train"
    flags: frozenset[str] = frozenset()
    sample_hz: float = 30.0
    glitches: tuple[int, ...] = ()
    loops: bool = False
    replaces: bool = False

    @property
    def is_amass(self) -> bool:
        return self.path.suffix.lower() == ".npz"


def read_trials(folders: Sequence[Path], scratch: Path) -> list[Trial]:
    """The captioned trials. Archives at each folder's top are unpacked into ``scratch``."""
    trials: dict[str, Trial] = {}
    for index, folder in enumerate(folders):
        for trial in _read_folder(folder, scratch / str(index), trials):
            if trial.name in trials and not trial.replaces:
                raise InputError(
                    f"The clip {shown(trial.name)} of {folder} is in an earlier folder too. Rename "
                    "it, or fill in its replaces column in clips.csv."
                )
            added = ADDED in trials[trial.name].flags if trial.name in trials else index > 0
            trials[trial.name] = replace(trial, flags=trial.flags | {ADDED}) if added else trial
    return list(trials.values())


def _read_folder(folder: Path, scratch: Path, earlier: dict[str, Trial]) -> list[Trial]:
    captions: defaultdict[str, list[Caption]] = defaultdict(list)
    for row in read_table(folder / "captions.csv", ("clip", "text")):
        start, end = row.number("start_s", 0), row.number("end_s", float("inf"))
        if not row["text"] or not start < end:
            raise InputError(f"{row.place} needs text, and a start_s before its end_s.")
        captions[row["clip"]].append(Caption(row["text"], start, end))

    listed: dict[str, Row] = {}
    if (folder / "clips.csv").exists():
        for row in read_table(folder / "clips.csv", ("clip", "file")):
            if listed.setdefault(row["clip"], row).cells != row.cells:
                raise InputError(f"{row.place} lists {shown(row['clip'])} again. Keep one row.")
    for name, row in listed.items():
        if row["replaces"] and name in earlier and name not in captions:
            captions[name] = list(earlier[name].captions)
    for archive in sorted([*folder.glob("*.tar.xz"), *folder.glob("*.tar.bz2")]):
        try:
            with tarfile.open(archive) as opened:
                opened.extractall(scratch, filter="data")
        except (tarfile.TarError, EOFError, OSError) as error:
            raise InputError(f"Cannot unpack {archive}: {error}") from error
    bvh, amass = (_by_name((folder, scratch), suffix) for suffix in (".bvh", ".npz"))

    trials = []
    for name, texts in captions.items():
        row = listed.get(name, Row("", {"file": name}))
        file = row["file"].replace("\\", "/")
        # A take that was written in both formats is one clip.
        found = bvh[file] or amass[file]
        if len(found) != 1:
            raise InputError(
                f"The clip {shown(name)} matches {len(bvh[file])} BVH files and {len(amass[file])} "
                f"AMASS files in {folder}; it must match one. Name a file by its stem, or by its "
                "path in the folder."
            )
        split = row["split"].lower() or "train"
        if split not in SPLITS:
            raise InputError(
                f"{row.place} has the split {shown(split)}. Use one of: {', '.join(SPLITS)}."
            )
        flags, rate = frozenset(row["flags"].lower().split()), row.number("sample_hz", 30)
        glitches = tuple(map(int, row.numbers("glitch_frames")))
        marks = row.number("loop", 0) > 0, bool(row["replaces"])
        trials.append(Trial(name, found[0], tuple(texts), split, flags, rate, glitches, *marks))
    return trials


def _by_name(tops: tuple[Path, ...], suffix: str) -> defaultdict[str, list[Path]]:
    """The files of one type, under every name that a table may give them."""
    files = defaultdict(list)
    for top in tops:
        for path in sorted(top.rglob("*")):
            if path.suffix.lower() == suffix:
                inner = path.relative_to(top)
                for key in {
                    path.stem,
                    path.name,
                    inner.as_posix(),
                    inner.with_suffix("").as_posix(),
                }:
                    files[unicodedata.normalize("NFC", key)].append(path)
    return files
