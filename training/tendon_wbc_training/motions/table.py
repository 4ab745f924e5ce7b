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
_NO_VALUE = {"nan", "-nan", "inf", "-inf", "#n/a"}


@dataclass(frozen=True)
class Table:
    header: list[str]
    """The last line above the numbers, if it has a name for each column."""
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
    lines = [
        (number, line.strip())
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if line.strip(' \t,;"') and not line.lstrip().startswith("#")
    ]
    if not lines:
        raise InputError(f"{path}: is empty")
    middle = lines[len(lines) // 2][1]
    delimiter = next((mark for mark in ";\t," if mark in middle), " ")

    header: list[str] = []
    rows: list[list[float]] = []
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{path}: line {number}: {error}") from None
        cells = [cell.strip().replace("−", "-") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        wrong = [column for column, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)]
        words = [column for column in wrong if cells[column].lower() not in _NO_VALUE]
        if not rows and 2 * len(words) > len(cells):
            header = cells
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
    return Table(header if len(header) == values.shape[1] else [], values)
