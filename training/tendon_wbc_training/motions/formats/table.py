"""A text table of numbers, as programs and spreadsheets save it."""

import csv
import re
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
    numbered = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    lines = [(number, line) for number, line in numbered if line.strip(' \t,;"')]
    data = [line for _, line in lines if not _COMMENT.match(line)]
    if not data:
        raise InputError(f"{path}: is empty")
    delimiter = next((mark for mark in ";\t," if mark in data[len(data) // 2]), " ")

    above: list[list[str]] = []
    rows: list[list[float]] = []
    for number, line in lines:
        comment = _COMMENT.match(line)
        try:
            text = line.lstrip("# ") if comment else line
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        cells = [cell.strip().replace("−", "-") for cell in cells]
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
