"""A text table of numbers, as programs and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import require_size
from tendon_wbc.signals import Array

MAX_BYTES = 256 * 2**20
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NO_VALUE = re.compile(r"-?nan|-?inf|#N/A|#[A-Z/0]+[!?]", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
"""Not a spreadsheet's error value, such as #REF!, in a row's first cell."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    """The last line above the numbers that names each column differently, comment or not."""
    values: Array


def read_text(path: Path) -> str:
    try:
        require_size(path, path.stat().st_size, MAX_BYTES)
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_table(path: Path) -> Table:
    """Cells are parted by commas, semicolons, tabs or spaces; beside the last three, a comma is a
    decimal point. Blank lines, `#` comments and lines of words above the numbers are passed over.
    """
    above: list[list[str]] = []
    rows: list[list[float]] = []
    for number, comment, cells in _lines(path):
        while cells and not cells[-1]:
            cells.pop()
        wrong = [column for column, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)]
        words = [column for column in wrong if not _NO_VALUE.fullmatch(cells[column])]
        if not rows and 2 * len(words) > len(cells):
            above.append(cells)
        elif comment:
            continue
        elif wrong:
            raise InputError(
                f"{path}: line {number}, column {wrong[0] + 1}: "
                f"{cells[wrong[0]][:20]!r} is not a finite number"
            )
        elif rows and len(cells) != len(rows[0]):
            raise InputError(
                f"{path}: line {number} has {len(cells)} values where the lines before have "
                f"{len(rows[0])}; is the file cut short?"
            )
        else:
            rows.append([float(cell.replace(",", ".")) for cell in cells])
    if not rows:
        raise InputError(f"{path}: has no rows of numbers")
    if len(rows[0]) > 2 and rows[0] == list(range(len(rows[0]))):
        del rows[0]  # pandas names unnamed columns 0, 1, 2, ...
    values = np.array(rows, ndmin=2)
    if not np.isfinite(values).all():
        raise InputError(f"{path}: holds a number too large to be finite")
    headers = [cells for cells in above if len(cells) == len(set(cells)) == values.shape[1]]
    return Table(headers[-1] if headers else [], values)


class Columns:
    """A table whose columns are found by name. Those that nobody asks for may hold anything."""

    def __init__(self, path: Path, headings: list[str], rows: dict[int, list[str]]) -> None:
        """`rows` are by their line's number."""
        self.headings = headings
        self._path, self._rows = path, rows

    def words(self, heading: str) -> list[str]:
        """Empty if there is no such column. Case counts only where it tells two apart."""
        places = [k for k, own in enumerate(self.headings) if own == heading]
        places = places or [k for k, own in enumerate(self.headings) if own.lower() == heading]
        if len(places) > 1:
            raise InputError(f"{self._path}: has the column {heading} twice")
        return [row[k] for k in places for row in self._rows.values()]

    def numbers(self, heading: str) -> Array:
        """NaN where a cell is blank, or says that it has no value."""
        values = np.full(len(self._rows), np.nan)
        for k, (line, cell) in enumerate(zip(self._rows, self.words(heading), strict=True)):
            if _NUMBER.fullmatch(cell):
                values[k] = float(cell.replace(",", "."))
            elif cell.lower() not in ("", "na", "n/a", "none") and not _NO_VALUE.fullmatch(cell):
                raise InputError(
                    f"{self._path}: line {line}, column {heading}: {cell[:20]!r} is not a number"
                )
        return values


def read_columns(path: Path, key: str) -> Columns:
    """The headings are on the first line that has `key`, and come again where files were joined."""
    headings: list[str] = []
    rows = {}
    for number, comment, cells in _lines(path):
        if not headings:
            headings = cells if key in map(str.lower, cells) else []
        elif not comment and cells != headings:
            named = max(k for k, heading in enumerate(headings) if heading) + 1
            if len(cells) < named or any(cells[len(headings) :]):
                raise InputError(
                    f"{path}: line {number} has {len(cells)} values under {named} headings"
                    + ("; is the file cut short?" if len(cells) < named else "")
                )
            rows[number] = cells + [""] * (len(headings) - len(cells))
    if not headings:
        raise InputError(f"{path}: has no line of headings with a column named {key}")
    if not rows:
        raise InputError(f"{path}: has no rows of numbers")
    return Columns(path, headings, rows)


def _lines(path: Path) -> Iterator[tuple[int, bool, list[str]]]:
    """Of each line that is not blank: its number, whether it is a comment, and its cells."""
    numbered = enumerate(read_text(path).splitlines(), 1)
    lines = [(number, line.strip(" ")) for number, line in numbered if line.strip(' \t,;"')]
    data = [line for _, line in lines if not _COMMENT.match(line.lstrip())]
    if not data:
        raise InputError(f"{path}: is empty")
    delimiter = next((mark for mark in ";\t," if mark in data[len(data) // 2].strip()), " ")
    for number, line in lines:
        comment = _COMMENT.match(line.lstrip())
        text = line.lstrip("# \t") if comment else line if delimiter == "\t" else line.strip()
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        yield number, bool(comment), [cell.strip().replace("−", "-") for cell in cells]
