"""A folder's tables, as editors and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ....rigs.errors import InputError, shown

_SEPARATORS = ",;\t"
_MAX_BYTES, _MAX_CELL, _TITLE_ROWS = 64 * 2**20, 10_000, 20
_NUMBER = re.compile(r"\+?(\d{1,9}\.?\d*|\.\d+)([eE][-+]?0?\d)?")


@dataclass(frozen=True)
class Row:
    """A column that the table lacks reads as empty.

    Attributes:
        place: Where it is, for messages.
        decimal_comma: The table is separated by semicolons, as it is where 1,5 is a number.
    """

    place: str
    cells: dict[str, str]
    decimal_comma: bool = False

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, default: float) -> float:
        return self._number(column, self[column]) if self[column] else default

    def numbers(self, column: str) -> list[float]:
        return [self._number(column, word) for word in self[column].split()]

    def _number(self, column: str, text: str) -> float:
        plain = text.replace(",", ".") if self.decimal_comma else text
        if not (_NUMBER.fullmatch(plain) or (column, text) == ("end_s", "inf")):
            raise InputError(
                f"{self.place} has {shown(text)} where a number belongs. "
                f"Give {column} as 0 or more, such as 1.5."
            )
        return float(plain)


def read_table(path: Path, required: tuple[str, ...]) -> Iterator[Row]:
    """The rows under the header, which is the first row that names the required columns."""
    text = _text(path)
    for separator in _SEPARATORS:
        lines = _lines(text, separator, strict=False)
        for number, cells in islice(lines, _TITLE_ROWS):
            if set(required) <= set(header := _header(cells)):
                _check_header(path, header, required)
                return _rows(path, text, separator, number, header)
    first = text.strip().partition("\n")[0].strip()
    raise InputError(
        f"{path} needs a row that names the columns {' and '.join(required)}, separated by commas, "
        f"semicolons or tabs. It starts with {shown(first)}."
    )


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path} is over the limit of {_MAX_BYTES >> 20} MiB.")
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def _lines(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line on which it ends."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        for row in reader:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        if strict:
            raise csv.Error(f"line {reader.line_num}: {error}") from None


def _header(cells: list[str]) -> list[str]:
    return [re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in cells]


def _check_header(path: Path, header: list[str], required: tuple[str, ...]) -> None:
    for column in filter(None, header):
        # Ignoring a column of times would stretch its captions over whole clips.
        if column.startswith(("start", "end")) and column not in ("start_s", "end_s", *required):
            raise InputError(
                f"{path} has a column {shown(column)}. Give seconds as start_s and end_s."
            )
        if header.count(column) > 1:
            raise InputError(f"{path} has two columns named {shown(column)}. Keep one.")


def _rows(path: Path, text: str, separator: str, after: int, header: list[str]) -> Iterator[Row]:
    try:
        for number, cells in _lines(text, separator, strict=True):
            place = f"Line {number} of {path}"
            # Tables that were joined end to end repeat their header.
            if number <= after or _header(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    f"{place} has more cells than columns. Quote text that has {shown(separator)}."
                )
            if max(map(len, cells)) > _MAX_CELL:
                raise InputError(f"{place} has a cell of over {_MAX_CELL} characters.")
            yield Row(place, dict(zip(header, cells, strict=False)), separator == ";")
    except csv.Error as error:
        raise InputError(f"Cannot read {path}. Check its quotes, up to {error}.") from None
