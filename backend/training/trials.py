"""A folder of mocap as its tables describe it: files, captions, splits and flags."""

import csv
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...rigs.errors import InputError
from .pack import SPLITS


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
    """

    name: str
    path: Path
    captions: tuple[Caption, ...]
    split: str = "train"
    flags: frozenset[str] = frozenset()
    sample_hz: float = 30.0
    glitches: tuple[int, ...] = ()

    @property
    def is_amass(self) -> bool:
        return self.path.suffix.lower() == ".npz"


def read_trials(folder: Path, scratch: Path) -> list[Trial]:
    """The captioned trials. Archives at the folder's top are unpacked into ``scratch``."""
    captions = defaultdict(list)
    for place, row in _rows(folder / "captions.csv", ("clip", "text")):
        start = _number(place, row.get("start_s") or "0")
        end = _number(place, row.get("end_s") or "inf")
        if not row["text"] or not start < end:
            raise InputError(f"{place} needs text, and a start_s before its end_s.")
        captions[row["clip"]].append(Caption(row["text"], start, end))

    listed = {}
    if (folder / "clips.csv").exists():
        listed = {
            row["clip"]: (at, row) for at, row in _rows(folder / "clips.csv", ("clip", "file"))
        }
    for archive in sorted([*folder.glob("*.tar.xz"), *folder.glob("*.tar.bz2")]):
        try:
            with tarfile.open(archive) as opened:
                opened.extractall(scratch, filter="data")
        except (tarfile.TarError, EOFError, OSError) as error:
            raise InputError(f"Cannot unpack {archive}: {error}") from error
    bvh, amass = (_by_name((folder, scratch), suffix) for suffix in (".bvh", ".npz"))

    trials = []
    for name, texts in captions.items():
        place, row = listed.get(name, ("", {}))
        file = row.get("file", name).replace("\\", "/")
        # A take that was written in both formats is one clip.
        found = bvh[file] or amass[file]
        if len(found) != 1:
            raise InputError(
                f'The clip "{name}" matches {len(bvh[file])} BVH files and {len(amass[file])} '
                f"AMASS files in {folder}; it must match one. Name a file by its stem, or by its "
                "path in the folder."
            )
        split = row.get("split") or "train"
        if split not in SPLITS:
            raise InputError(f'{place} has the split "{split}". Use one of: {", ".join(SPLITS)}.')
        flags = frozenset(row.get("flags", "").split())
        rate = _number(place, row.get("sample_hz") or "30")
        glitches = tuple(int(_number(place, f)) for f in row.get("glitch_frames", "").split())
        trials.append(Trial(name, found[0], tuple(texts), split, flags, rate, glitches))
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
                    files[key].append(path)
    return files


def _rows(path: Path, required: tuple[str, ...]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not blank, with its place in the file for messages."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, skipinitialspace=True, strict=True)
            lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"Cannot read {path} as comma-separated UTF-8: {error}") from error
    lines = [(number, cells) for number, cells in lines if any(cells)]
    header = [re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in lines[0][1]] if lines else []
    if not set(required) <= set(header):
        raise InputError(
            f"The first row of {path} must name the columns {' and '.join(required)}, separated "
            f"by commas. It has: {', '.join(lines[0][1]) if lines else 'nothing'}."
        )
    for column in header:
        # Ignoring a column of times would stretch its captions over whole clips.
        if column.startswith(("start", "end")) and column not in ("start_s", "end_s"):
            raise InputError(f'{path} has a column "{column}". Give seconds as start_s and end_s.')
    for number, cells in lines[1:]:
        place = f"Line {number} of {path}"
        if any(cells[len(header) :]):
            raise InputError(f"{place} has more cells than columns. Quote text that has commas.")
        yield place, dict(zip(header, cells + [""] * len(header), strict=False))


def _number(place: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f'{place} has "{text}" where a number such as 1.5 belongs.') from None
