"""Reads text tables of numbers, as programs and spreadsheets save them.

Cells are separated by commas, semicolons, tabs or spaces. With the last three, a comma is a decimal
point. Blank lines and `#` comments are skipped.
"""

import csv
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tendon_wbc.errors import InputError
from tendon_wbc.files import require_size
from tendon_wbc.signals import Array

MAX_BYTES = 256 * 2**20
MAX_TITLE_CELLS = 6
"""A line of words with no more cells than this may be a title, and not a header that is wrong."""
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NO_VALUE = re.compile(r"-?nan|-?inf|#N/A|#[A-Z/0]+[!?]", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
"""A `#` that does not begin a spreadsheet's error value, such as #REF!, in a row's first cell."""


@dataclass(frozen=True)
class NumberTable:
    """A table in which every cell is a finite number."""

    header: list[str]
    """The column names: the last line above the numbers with a distinct name for each column.

    That line may be a comment. The list is empty if there is no such line.
    """
    values: Array
    """The numbers, (rows, columns)."""


class _Line(NamedTuple):
    number: int
    is_comment: bool
    cells: list[str]


def read_text(path: Path) -> str:
    """Return the text of a UTF-8 file of at most `MAX_BYTES`."""
    try:
        require_size(path, path.stat().st_size, MAX_BYTES)
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def read_table(path: Path) -> NumberTable:
    """Read a table of finite numbers. Lines of words above the numbers may hold its header."""
    text_lines: list[_Line] = []
    rows: list[list[float]] = []
    for number, is_comment, cells in _read_lines(path):
        while cells and not cells[-1]:
            cells.pop()
        non_numeric = [column for column, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)]
        words = [column for column in non_numeric if not _NO_VALUE.fullmatch(cells[column])]
        is_mostly_words = 2 * len(words) > len(cells)
        if not rows and is_mostly_words:
            text_lines.append(_Line(number, is_comment, cells))
        elif is_comment:
            continue
        elif non_numeric:
            column = non_numeric[0]
            raise InputError(
                f"{path}: line {number}, column {column + 1}: "
                f"{reprlib.repr(cells[column])} is not a finite number"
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
    return NumberTable(_header_among(text_lines, values.shape[1], path), values)


def _header_among(lines: list[_Line], width: int, path: Path) -> list[str]:
    """Return the last line with a distinct name for each column, or nothing if there is none.

    A header that does not fit is refused, since the columns would else be read by position.
    """
    for line in reversed(lines):
        # Programs often separate the names in a comment by spaces, whatever the numbers use.
        cells = line.cells[0].split() if len(line.cells) == 1 else line.cells
        if len(cells) == len(set(cells)) == width:
            return cells
    for number, is_comment, cells in reversed(lines):
        if not is_comment and len(cells) == width:
            repeated = next(name for name in cells if cells.count(name) > 1)
            raise InputError(f"{path}: line {number} has the heading {repeated!r} twice")
        if not is_comment and len(cells) > max(width / 2, MAX_TITLE_CELLS):
            raise InputError(f"{path}: line {number} has {len(cells)} headings for {width} columns")
    return []


class NamedColumns:
    """A table whose columns are found by name. Those that nobody asks for may hold anything."""

    def __init__(self, path: Path, headings: list[str], rows: dict[int, list[str]]) -> None:
        """`rows` holds the cells of each line, by the line's number."""
        self.headings = headings
        self.line_numbers = list(rows)
        self._path = path
        self._rows = rows

    def cells(self, heading: str) -> list[str]:
        """Return a column's cells as text, or an empty list if there is no such column.

        Case counts only where it tells two headings apart.
        """
        columns = [i for i, name in enumerate(self.headings) if name == heading]
        if not columns:
            columns = [i for i, name in enumerate(self.headings) if name.lower() == heading.lower()]
        if not columns:
            return []
        if len(columns) > 1:
            raise InputError(f"{self._path}: has the column {heading} twice")
        return [cells[columns[0]] for cells in self._rows.values()]

    def numbers(self, heading: str) -> Array:
        """Return a column as numbers, with NaN where a cell is blank or says it has no value."""
        values = np.full(len(self._rows), np.nan)
        for row, (line, cell) in enumerate(zip(self._rows, self.cells(heading), strict=True)):
            if _NUMBER.fullmatch(cell):
                values[row] = float(cell.replace(",", "."))
            elif cell.lower() not in ("", "na", "n/a", "none") and not _NO_VALUE.fullmatch(cell):
                raise InputError(
                    f"{self._path}: line {line}, column {heading}: "
                    f"{reprlib.repr(cell)} is not a number"
                )
        return values


def read_columns(path: Path, key: str) -> NamedColumns:
    """Read a table whose headings are on the first line that has the cell `key`.

    The headings may come again where files were joined.
    """
    headings: list[str] = []
    rows = {}
    for number, is_comment, cells in _read_lines(path, key):
        if not headings:
            if key in map(str.lower, cells):
                headings = cells
        elif not is_comment and cells != headings:
            width = max(column for column, heading in enumerate(headings) if heading) + 1
            if len(cells) < width or any(cells[len(headings) :]):
                hint = "; is the file cut short?" if len(cells) < width else ""
                raise InputError(
                    f"{path}: line {number} has {len(cells)} values under {width} headings{hint}"
                )
            rows[number] = cells + [""] * (len(headings) - len(cells))
    if not headings:
        raise InputError(f"{path}: has no line of headings with a column named {key}")
    if not rows:
        raise InputError(f"{path}: has no rows of numbers")
    return NamedColumns(path, headings, rows)


def _read_lines(path: Path, heading: str | None = None) -> Iterator[_Line]:
    """Yield each line that is not blank, split at the delimiter that the middle line uses.

    A cell of text may hold another delimiter. If the table is known to have a `heading`, only a
    delimiter that stands beside it counts.
    """
    content = read_text(path)
    numbered = enumerate(content.splitlines(), 1)
    lines = [(number, line.strip(" ")) for number, line in numbered if line.strip(' \t,;"')]
    data = [line for _, line in lines if not _COMMENT.match(line.lstrip())]
    if not data:
        raise InputError(f"{path}: is empty")
    marks = [mark for mark in ";\t," if mark in data[len(data) // 2].strip()]
    if heading and len(marks) > 1:
        marks = [mark for mark in marks if _has_cell(content, heading, mark)]
    delimiter = marks[0] if marks else " "
    for number, line in lines:
        is_comment = bool(_COMMENT.match(line.lstrip()))
        if is_comment:
            text = line.lstrip("# \t")
        elif delimiter == "\t":
            text = line  # A leading tab is an empty cell.
        else:
            text = line.strip()
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        yield _Line(number, is_comment, [cell.strip().replace("−", "-") for cell in cells])


def _has_cell(content: str, cell: str, delimiter: str) -> bool:
    """Return whether some line, split at this delimiter, has this cell in any case."""
    pattern = f'(^|{delimiter})[#" ]*{re.escape(cell)}[" ]*({delimiter}|$)'
    return bool(re.search(pattern, content, re.IGNORECASE | re.MULTILINE))
